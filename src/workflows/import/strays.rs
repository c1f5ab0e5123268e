//! Accounts for the files that lie among a package's cases, so that none is lost in silence.

use std::path::Path;

use anyhow::{Result, bail};

use super::names::extension;
use super::package::{Package, some_of};
use super::source::Source;
use crate::archive::layout::Files;

/// Extensions of what is kept beside cases, and is no test data: programs, prose and pictures.
const NOT_DATA: &[&str] = &[
    "c", "cc", "cpp", "h", "hpp", "java", "py", "rs", "sh", "lock", "md", "desc", "hint", "pdf",
    "jpeg", "jpg", "png", "svg",
];

/// Notes those of `paths`, none of which was taken, that may be test data.
pub fn note(package: &mut Package, paths: impl IntoIterator<Item = String>) {
    let is_data = |path: &String| !NOT_DATA.contains(&extension(path));
    let paths: Vec<_> = paths.into_iter().filter(is_data).collect();
    package.note_all(
        "these files were left out, as they are part of no case",
        &paths,
    );
}

/// Fails if there are any `answers`, each of which has no input.
pub fn refuse_answers(source: &Source, answers: &[String]) -> Result<()> {
    let Some((first, others)) = answers.split_first() else {
        return Ok(());
    };
    let others = match others {
        [] => String::new(),
        _ => format!("; so too for {}", some_of(others)),
    };
    bail!(
        "{}: this answer has no input; add the input, or remove the answer{others}",
        source.show(first)
    )
}

/// The paths of the input and the answer that the runner would take from `files`, or its error.
pub fn pair(source: &Source, files: Files) -> Result<(String, Option<String>)> {
    // The runner follows any link, so those that lead outside are refused before it reads.
    for path in files.inputs.iter().chain(&files.answers) {
        source.file(&source.relative(path))?;
    }
    let pair = files.pair().map_err(|mut error| {
        error.place.file = error
            .place
            .file
            .take()
            .map(|it| source.show(&source.relative(Path::new(&it))));
        error
    })?;
    Ok((
        source.relative(&pair.input),
        pair.answered.then(|| source.relative(&pair.answer)),
    ))
}
