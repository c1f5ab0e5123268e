//! Reads a package of Codeforces Polygon, as its `problem.xml` describes it.

mod assets;
mod element;
mod groups;
mod path_pattern;
mod testset;

use anyhow::{Result, anyhow};
use roxmltree::{Document, ParsingOptions};

use self::element::Element;
use super::importer::{Importer, InErrors, InHelp, Reader};
use super::package::Package;
use super::source::Source;

const FORMAT: &str = "Polygon";
const DESCRIPTION_FILE: &str = "problem.xml";

/// How many XML nodes the description may have.
const MAX_NODES: u32 = 1_000_000;

inventory::submit! {
    Importer {
        name: FORMAT,
        readers: &[Reader::DescribedFolder { file: DESCRIPTION_FILE, read }],
        wins_over: &["CMS", "Library Checker"],
        in_errors: InErrors::FolderWith("problem.xml (Polygon)"),
        in_help: InHelp::PackagesOf(FORMAT),
    }
}

/// Reads the Polygon package in `source`.
fn read(source: &Source) -> Result<Package> {
    let text = source.text(DESCRIPTION_FILE)?;
    let file = source.display_path(DESCRIPTION_FILE);
    let options = ParsingOptions {
        nodes_limit: MAX_NODES,
        ..ParsingOptions::default()
    };
    let document = Document::parse_with_options(&text, options)
        .map_err(|error| anyhow!("{file}:{}: cannot read this XML: {error}", error.pos().row))?;
    let problem = Element::root(&document, &file);

    let mut package = Package::new(FORMAT);
    package.problem.title = title(problem).map(String::from);
    package.problem.url = problem.attribute("url").map(String::from);
    package.problem.tags = problem
        .find_all("tags/tag")
        .iter()
        .filter_map(|tag| tag.attribute("value"))
        .map(String::from)
        .collect();
    package.problem.interactive = problem.find("assets/interactor").is_some();

    let judging = problem.require("judging")?;
    read_how_solutions_run(judging, &mut package);
    let checker = assets::read(source, problem, &mut package)?;
    testset::read(source, judging, checker, &mut package)?;
    Ok(package)
}

/// Returns the name of `problem` in English, or else in the first language.
fn title(problem: Element<'_>) -> Option<&str> {
    let names = problem.find_all("names/name");
    let english = names
        .iter()
        .find(|name| name.attribute("language") == Some("english"));
    english.or(names.first())?.attribute("value")
}

/// Reads from the element `judging` which files solutions use, and how often they run on a case.
fn read_how_solutions_run(judging: Element, package: &mut Package) {
    let input_file = judging
        .attribute("input-file")
        .filter(|name| *name != "stdin");
    let output_file = judging
        .attribute("output-file")
        .filter(|name| *name != "stdout");
    package.use_files(input_file, output_file);

    if let Some(run_count) = judging.attribute("run-count")
        && run_count != "1"
    {
        package.cannot_judge("solutions run twice (`run-count`), and Polygon does not say how");
    }
}
