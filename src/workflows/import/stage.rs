//! Writes a [`Package`] as a case directory: all of it, or nothing.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use super::budget::Budget;
use super::package::Package;
use crate::archive::write::problem_toml;
use crate::model::{CaseData, Content, SavedAnswer};
use crate::support::{os, paths};

/// A hidden folder under `cases/` in which an import is put together. Dropping this value removes
/// the folder.
///
/// In that place the files are inside the archive, the runner does not see them, and one rename
/// moves them to their destination.
pub struct Staging {
    folder: TempDir,
}

impl Staging {
    /// Creates a staging folder in `cases_dir`, and `cases_dir` itself if it is missing.
    pub fn new(cases_dir: &Path) -> Result<Self> {
        let cannot_write = || format!("cannot write in {}", cases_dir.display());
        fs::create_dir_all(cases_dir).with_context(cannot_write)?;
        let folder = tempfile::Builder::new()
            .prefix(".import-")
            .tempdir_in(cases_dir)
            .with_context(cannot_write)?;
        Ok(Self { folder })
    }

    /// Returns the path of a folder, not yet created, into which a zip may be unpacked.
    pub fn folder_for_zip(&self) -> PathBuf {
        self.folder.path().join("unpacked")
    }

    /// Writes `package`, and then moves it to `destination`, which must not exist.
    pub fn install(self, package: &Package, destination: &Path) -> Result<()> {
        let staged = self.folder.path().join("staged");
        write_package(package, &staged, destination)?;

        // If another process fills the destination after this check, the rename fails.
        ensure!(
            destination.symlink_metadata().is_err(),
            "{} already exists",
            destination.display()
        );
        move_folder(&staged, destination)
            .with_context(|| format!("cannot create {}", destination.display()))
    }
}

/// Writes every file of `package` into `folder`. Errors name a file as if it were in `destination`.
fn write_package(package: &Package, folder: &Path, destination: &Path) -> Result<()> {
    let mut budget = Budget::default();
    let mut write = |name: &str, content: &Content| {
        write_file(folder, name, content, &mut budget)
            .with_context(|| format!("cannot write {}", destination.join(name).display()))
    };

    let description = Content::Text(problem_toml(&package.problem)?);
    write("problem.toml", &description)?;
    let mut case_names = HashSet::new();
    for case in &package.problem.cases {
        ensure!(
            case_names.insert(&case.name),
            "the package has two cases called `{}`",
            case.name
        );
        let CaseData::Stored { input, answer } = &case.data else {
            continue;
        };
        write(&format!("{}.in", case.name), input)?;
        if let SavedAnswer::Present(answer) = answer {
            write(&format!("{}.ans", case.name), answer)?;
        }
    }
    for (name, content) in &package.files {
        write(name, content)?;
    }
    Ok(())
}

/// Creates the new file `name` under `root`. Fails if `name` could lead outside `root`, if the file
/// exists already, or if `content` does not fit in `budget`.
fn write_file(root: &Path, name: &str, content: &Content, budget: &mut Budget) -> Result<()> {
    ensure!(
        name.split('/').all(|part| !matches!(part, "" | "." | "..")),
        "the name is not a plain path inside the case directory"
    );
    paths::check_portable(name)?;

    let path = root.join(name);
    fs::create_dir_all(path.parent().unwrap_or(root))?;
    let mut file = File::create_new(path)?;
    match content {
        Content::Nothing => {}
        Content::Text(text) => budget.copy(text.as_bytes(), &mut file)?,
        Content::File(original) => budget.copy(File::open(original)?, &mut file)?,
        Content::Joined(parts) => {
            for part in parts {
                budget.copy(File::open(part)?, &mut file)?;
            }
        }
    }
    Ok(())
}

/// Renames the folder `from` to `to`, after creating any missing folders above `to`.
fn move_folder(from: &Path, to: &Path) -> io::Result<()> {
    if let Some(parent) = to.parent() {
        fs::create_dir_all(parent)?;
    }
    os::rename(from, to)
}
