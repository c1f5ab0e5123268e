//! Reads a folder of cases: the folder of online-judge-tools (oj), or a folder in any layout that
//! the runner knows.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};

use super::importer::{Certainty, Importer, InErrors, InHelp, Reader};
use super::names::{extension, file_name};
use super::package::{Package, short_list};
use super::registry::Registry;
use super::source::Source;
use super::unused_files;
use crate::archive::layout::{self, CaseFiles};
use crate::model::{Case, Compare};

inventory::submit! {
    Importer {
        name: "oj",
        readers: &[
            Reader::Folder { certainty: Certainty::Likely, recognise: has_oj_layout, read },
            // Any other layout comes last, since every other format has files of cases too.
            Reader::Folder { certainty: Certainty::LastResort, recognise: |_| Ok(true), read },
        ],
        wins_over: &[],
        in_errors: InErrors::FolderWith("files of cases (oj)"),
        in_help: InHelp::Phrase("a test folder of oj"),
    }
}

/// What a folder holds, as far as the search for cases is concerned.
#[derive(Default)]
struct Contents {
    /// The paths of the files outside `skipped_folders`.
    files: BTreeSet<String>,
    /// The absolute paths of the subfolders in which no cases are looked for.
    skipped_folders: Vec<PathBuf>,
}

/// Whether there is a `NAME.in` where oj keeps its inputs: in `test`, or in the package itself.
fn has_oj_layout(source: &Source) -> Result<bool> {
    let mut entries = source.list("test")?;
    entries.extend(source.list("")?);
    Ok(entries
        .iter()
        .any(|entry| !entry.is_folder && extension(&entry.name).eq_ignore_ascii_case("in")))
}

/// Reads the cases at any depth of `source`. Returns `None` if there are none.
fn read(source: &Source) -> Result<Option<Package>> {
    let is_oj = has_oj_layout(source)?;
    let mut package = Package::new(if is_oj { "oj" } else { "folder of cases" });
    let contents = list_contents(source, is_oj, &mut package)?;
    ensure_no_inner_packages(source, &contents.files)?;

    let (files_by_case, errors) = layout::scan(source.root(), &contents.skipped_folders);
    if let Some(error) = errors.into_iter().next() {
        bail!(error.relative_to(source.root()));
    }
    if files_by_case.values().all(|files| files.inputs.is_empty()) {
        return Ok(None);
    }
    ensure_every_answer_has_input(source, &files_by_case)?;

    let mut unused = contents.files;
    for files in files_by_case.values() {
        for path in files.inputs.iter().chain(&files.answers) {
            unused.remove(&source.relative(path));
        }
    }
    package.problem.cases = make_cases(source, files_by_case)?;
    unused.retain(|path| !layout::is_compiler_output(&source.root().join(path)));
    unused_files::add_note(&mut package, unused);

    let stated_time_limit = None;
    package.limit_time(stated_time_limit, Package::USUAL_TIME_LIMIT);
    if is_oj {
        let settings = &mut package.problem.settings;
        settings.set_comparison(Compare::Exact.into());
        package.note(
            "outputs are compared exactly, as `oj test` does; \
             `compare = \"tokens\"` in problem.toml would ignore whitespace",
        );
    }
    Ok(Some(package))
}

/// Lists the files of `source`. The folder of oj is also where the user works, so it may hold
/// builds and links to libraries. A build folder is skipped. If `is_oj`, so is a subfolder other
/// than `test` that leads outside the package, and the user gets a note about it.
fn list_contents(source: &Source, is_oj: bool, package: &mut Package) -> Result<Contents> {
    let mut contents = Contents::default();
    for entry in source.list("")? {
        let full_path = source.root().join(&entry.path);
        let is_build_folder = source.has_file(&format!("{}/CACHEDIR.TAG", entry.path));
        if is_build_folder {
            contents.skipped_folders.push(full_path);
        } else if !entry.is_folder {
            contents.files.insert(entry.path);
        } else if is_oj && entry.name != "test" && source.open_subfolder(&entry.path).is_err() {
            package.note(format!(
                "{} was left out, because it points outside the package",
                entry.path
            ));
            contents.skipped_folders.push(full_path);
        } else {
            contents.files.extend(source.walk(&entry.path)?);
        }
    }
    Ok(contents)
}

/// Fails if one of `files` is the description of a package in a subfolder of `source`.
fn ensure_no_inner_packages(source: &Source, files: &BTreeSet<String>) -> Result<()> {
    let description_files = Registry::new().description_files();
    let mut package_folders = Vec::new();
    for path in files {
        if description_files.contains(&file_name(path))
            && let Some((folder, _name)) = path.rsplit_once('/')
        {
            package_folders.push(folder.to_owned());
        }
    }
    ensure!(
        package_folders.is_empty(),
        "{} contains packages; choose one of {} (if they are in a zip, unpack it first)",
        source.display_path(""),
        short_list(&package_folders)
    );
    Ok(())
}

fn ensure_every_answer_has_input(
    source: &Source,
    files_by_case: &BTreeMap<String, CaseFiles>,
) -> Result<()> {
    let answers_without_input: Vec<String> = files_by_case
        .values()
        .filter(|files| files.inputs.is_empty())
        .flat_map(|files| &files.answers)
        .map(|path| source.relative(path))
        .collect();
    unused_files::refuse_answers(source, &answers_without_input)
}

/// Makes a case of each entry of `files_by_case`. If all cases lie in `test/`, their names leave
/// that folder out.
fn make_cases(source: &Source, files_by_case: BTreeMap<String, CaseFiles>) -> Result<Vec<Case>> {
    let are_all_in_test = files_by_case.keys().all(|name| name.starts_with("test/"));
    let prefix = if are_all_in_test { "test/" } else { "" };

    let mut cases = Vec::new();
    for (name, files) in files_by_case {
        let (input_path, answer_path) = unused_files::input_and_answer_paths(source, files)?;
        let answer = match answer_path {
            Some(path) => Some(source.file(&path)?),
            None => None,
        };
        let input = source.file(&input_path)?;
        cases.push(Case::new(name[prefix.len()..].into(), input, answer));
    }
    Ok(cases)
}
