//! Writes the page to its file, and never replaces a file that is not such a page.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use maud::html;

use crate::render::Report;
use crate::support::{files, paths};

/// Every page starts with these lines, which tell it from a file that must not be replaced.
const PAGE_START: &str = "<!DOCTYPE html>\n<!-- casebook report -->\n";

/// Writes the page of a report in one step.
pub(crate) fn write(path: &Path, report: &Report) -> Result<()> {
    ensure_writable(path)?;
    let mut page = super::page(report).into_string();
    // A page is made to be shared, and any message or command in it may hold a path.
    for home in paths::home_spellings() {
        let home_in_page = html!((home)).into_string();
        page = paths::replace_with_tilde(&page, &home_in_page);
    }
    files::write_atomically(path, format!("{PAGE_START}{page}"))
}

/// Fails if a page could not be written at `path`, or would replace something else.
pub(crate) fn ensure_writable(path: &Path) -> Result<()> {
    check_destination(path).with_context(|| format!("--html: cannot write {}", path.display()))
}

fn check_destination(path: &Path) -> Result<()> {
    if path.is_dir() || path.to_string_lossy().ends_with('/') {
        bail!("it is a folder; give the path of a file");
    }
    match fs::metadata(path) {
        // A device or a pipe has nothing to lose.
        Ok(metadata) if !metadata.is_file() => return Ok(()),
        Ok(_) => ensure!(
            is_empty_or_a_page(path)?,
            "it exists and is not a casebook report; delete it, or choose another name"
        ),
        Err(error) if error.kind() == io::ErrorKind::NotFound => {}
        Err(error) => bail!(error),
    }

    // The page is first written to a temporary file beside its destination, so try making one.
    let destination = paths::canonical_once_created(path)?;
    let folder = destination.parent().unwrap_or(&destination);
    ensure!(
        folder.is_dir(),
        "its folder does not exist; create the folder first"
    );
    tempfile::tempfile_in(folder)?;
    Ok(())
}

fn is_empty_or_a_page(file: &Path) -> io::Result<bool> {
    let mut start = Vec::new();
    File::open(file)?
        .take(PAGE_START.len() as u64)
        .read_to_end(&mut start)?;
    Ok(start.is_empty() || start == PAGE_START.as_bytes())
}
