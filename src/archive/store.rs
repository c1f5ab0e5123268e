//! Saves a new case, never over an existing one.

use std::path::Path;

use anyhow::{Result, ensure};

use super::bytes::{Answer, saved_input};
use super::layout::is_clutter;
use super::scaffold::ATTRIBUTES;
use super::{MARKER, settings_of, write};
use crate::model::Problem;
use crate::support::files::create_new;
use crate::support::{Blob, paths};

/// Saves a case as `FOLDER/N` with the first free number, and returns its name.
pub(crate) fn save_numbered(
    problem: &Problem,
    folder: &str,
    input: &Blob,
    answer: Option<&Blob>,
) -> Result<String> {
    for name in (1_u64..).map(|number| format!("{folder}/{number}")) {
        if save(problem, &name, input, answer)? {
            return Ok(name);
        }
    }
    unreachable!("no disk holds that many files")
}

/// Saves a case under this name. False, with nothing changed, if the name is taken.
pub(crate) fn save(
    problem: &Problem,
    name: &str,
    input: &Blob,
    answer: Option<&Blob>,
) -> Result<bool> {
    ensure!(
        name.split('/')
            .all(|part| !part.is_empty() && !is_clutter(part)),
        "`{name}` cannot name a case; use a relative path in which no part looks hidden or like a backup"
    );
    paths::vet(name)?;
    let file = |extension: &str| problem.folder.join(format!("{name}.{extension}"));
    let starts = problem
        .parts
        .iter()
        .map(|part| format!("{part}."))
        .chain([String::new()]);
    let mut answers =
        starts.flat_map(|start| ["ans", "out"].map(|end| file(&(start.clone() + end))));
    let taken = problem.cases.iter().any(|case| case.name == name)
        || answers.any(|it| it.symlink_metadata().is_ok());
    let answer_file = file(
        &problem
            .part
            .as_ref()
            .map_or("ans".into(), |part| format!("{part}.ans")),
    );
    if taken || !create_new(&file("in"), input.reader())? {
        return Ok(false);
    }
    if let Some(Err(error)) = answer.map(|answer| create_new(&answer_file, answer.reader())) {
        let _ = std::fs::remove_file(file("in"));
        return Err(error);
    }
    Ok(true)
}

/// Sees to it that the case `name`, which programs have made, is read back byte for byte.
/// True if that took settings of its own in `problem.toml`.
pub(crate) fn keep_exact(
    problem: &Problem,
    name: &str,
    input: &Blob,
    answer: Option<&Blob>,
) -> Result<bool> {
    let settings = settings_of(problem, name)?;
    let mut changes = saved_input(input.clone(), &settings)?.digest()? != input.digest()?;
    if let Some(answer) = answer {
        changes |= as_read(problem, &Answer::saved(answer.clone(), &settings)?)?.digest()?
            != answer.digest()?;
    }
    if changes {
        let switches = [("raw_files", true), ("trim_input", false)];
        let needed = 1 + usize::from(settings.trim_input == Some(true));
        write::set_switches(&problem.toml_path(), name, &switches[..needed])?;
        keep_line_ends(&problem.folder)?;
    }
    Ok(changes)
}

/// Keeps git from changing line ends in a case directory, unless its archive has rules of its own.
fn keep_line_ends(folder: &Path) -> Result<()> {
    let root = folder
        .ancestors()
        .find(|it| it.join(MARKER).exists())
        .unwrap_or(folder);
    if !root.join(".gitattributes").exists() {
        create_new(&folder.join(".gitattributes"), ATTRIBUTES.as_bytes())?;
    }
    Ok(())
}

/// The bytes of `answer` that decide a verdict. The comparison does without an added newline.
pub(crate) fn as_read(problem: &Problem, answer: &Answer) -> Result<Blob> {
    let Answer::Known(blob, len) = answer else {
        return Ok(Blob::empty()?);
    };
    let len = if problem.programs.checker.is_some() {
        blob.len()
    } else {
        *len
    };
    Ok(Blob::collect(std::io::Read::take(blob.reader(), len))?)
}
