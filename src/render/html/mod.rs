//! A report as one page that needs no other file, no network and no script.
//!
//! The templates escape markup. A name also goes through `escape`, for its control characters.

mod chart;
mod failures;
mod growth;
mod page;
mod tables;

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use maud::{Markup, PreEscaped, html};

pub(crate) use self::page::Page;
use self::page::Solved;
use super::overview::gravity;
use super::text::{brief, escape};
use crate::model::MAIN;
use crate::support::{files, paths};

/// How every page starts, and so how one is told from a file that must not be replaced.
const START: &str = "<!DOCTYPE html>\n<!-- casebook report -->\n";

/// With more problems than this, each starts folded.
const OPEN_UP_TO: usize = 12;

/// Fails if a page could not be written at `path`, or would replace something else.
pub(crate) fn check(path: &Path) -> Result<()> {
    let check = || {
        ensure!(
            !path.is_dir() && !path.to_string_lossy().ends_with('/'),
            "it is a folder; name a file in it"
        );
        match fs::metadata(path) {
            // A device or a pipe has nothing to lose.
            Ok(metadata) if !metadata.is_file() => return Ok(()),
            Ok(_) => {
                let mut start = Vec::new();
                File::open(path)?
                    .take(START.len() as u64)
                    .read_to_end(&mut start)?;
                ensure!(
                    start.is_empty() || start == START.as_bytes(),
                    "it exists and is not a casebook report; delete it, or choose another name"
                );
            }
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            Err(error) => bail!(error),
        }
        let target = paths::real(path).or_else(|_| std::path::absolute(path))?;
        let folder = target.parent().unwrap_or(&target);
        ensure!(
            folder.is_dir(),
            "its folder does not exist; make that first"
        );
        Ok(tempfile::tempfile_in(folder).map(drop)?)
    };
    check().with_context(|| format!("--html: cannot write {}", path.display()))
}

/// Writes the page in one step.
pub(crate) fn write(path: &Path, page: &Page<'_>) -> Result<()> {
    check(path)?;
    files::write_atomically(path, START.to_owned() + &document(page).into_string())
}

fn document(page: &Page<'_>) -> Markup {
    let (command, word) = (
        if page.is_bench { "bench" } else { "run" },
        page.conclusion.word(),
    );
    let open = page.problems().count() <= OPEN_UP_TO;
    let sections = [
        ("Errors", failures::diagnostics(page.errors)),
        (
            "Growth",
            html!(@for finding in page.growth { (growth::card(finding)) }),
        ),
        ("Overview", tables::overview(page)),
        ("Slowdowns", tables::slowdowns(page)),
        ("Failures", failures::all(page)),
        ("Warnings", failures::diagnostics(page.warnings)),
        (
            "Problems",
            html!(@for solutions in page.problems() { (problem(page, solutions, open)) }),
        ),
    ];
    let sections = Vec::from_iter(sections.iter().filter(|(_, body)| !body.0.is_empty()));
    html! {
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy"
                    content="default-src 'none'; style-src 'unsafe-inline'";
                title { (word) ": casebook " (command) }
                style { "\n" (PreEscaped(include_str!("page.css"))) }
            }
            body {
                header {
                    p.dim { "casebook " (command) }
                    h1 class=(word.to_lowercase()) { (word) }
                    p { (page.counts) }
                    @if let Some(fact) = &page.fact { p.dim { (escape(fact)) } }
                    (tables::verdict_bar(page))
                    nav { @for (name, _) in &sections { a href={ "#" (name) } { (name) } } }
                }
                main {
                    @for (name, body) in sections {
                        "\n" section id=(name) { h2 { (name) } "\n" (body) }
                    }
                }
            }
        }
        "\n"
    }
}

fn problem(page: &Page<'_>, solutions: &[Solved<'_>], open: bool) -> Markup {
    let heading = solutions[0].heading;
    let worst = solutions
        .iter()
        .map(|it| it.standing.verdict)
        .max_by_key(|&it| gravity(it));
    html! {
        details.card open[open] {
            summary {
                @if let Some(worst) = worst { (tables::badge(worst)) }
                " " b { (escape(&heading.problem)) } " "
                span.dim { (brief(heading.title.as_deref().unwrap_or_default(), 200)) }
            }
            div.inside id={ "p" (solutions[0].number) } {
                @if let Some(url) = heading.web_address() {
                    p { a href=(escape(url)) rel="noreferrer" { "Statement" } }
                }
                (tables::side_by_side(solutions))
                @if let Some(chart) = chart::time_by_size(solutions) { (chart) }
                @for (place, part) in solutions.iter().enumerate() {
                    @if solutions.len() > 1 || part.heading.solution != MAIN {
                        @let id = (place > 0).then(|| format!("p{}", part.number));
                        h3 id=[id] { (escape(&part.heading.solution)) }
                    }
                    (tables::cases(page, part))
                }
            }
        }
        "\n"
    }
}
