//! Writes a [`Package`] as a case directory: all of it, or nothing.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use super::budget::Budget;
use super::package::Package;
use crate::archive::write::problem_toml;
use crate::model::{CaseData, Content, SavedAnswer};
use crate::support::{os, paths};

/// A hidden folder under `cases/` where an import is put together. Dropping it removes it.
///
/// Being there, it is inside the archive, unseen by the runner, and one rename from its place.
pub struct Staging {
    folder: TempDir,
}

impl Staging {
    /// Makes one in the folder `cases`.
    pub fn new(cases: &Path) -> Result<Self> {
        fs::create_dir_all(cases)
            .and_then(|()| {
                tempfile::Builder::new()
                    .prefix(".import-")
                    .tempdir_in(cases)
            })
            .map(|folder| Self { folder })
            .with_context(|| format!("cannot write in {}", cases.display()))
    }

    /// Where a zip may be unpacked.
    pub fn unpacked(&self) -> PathBuf {
        self.folder.path().join("unpacked")
    }

    /// Writes `package` and moves it to `destination`, which must not exist.
    pub fn install(self, package: &Package, destination: &Path) -> Result<()> {
        let staged = self.folder.path().join("staged");
        let mut budget = Budget::default();
        let mut write = |name: &str, content: &Content| {
            write_file(&staged, name, content, &mut budget)
                .with_context(|| format!("cannot write {}", destination.join(name).display()))
        };
        write(
            "problem.toml",
            &Content::Text(problem_toml(&package.problem)?),
        )?;
        for case in &package.problem.cases {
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

        // Should a rival get there after this check, the rename fails on its files.
        ensure!(
            destination.symlink_metadata().is_err(),
            "{} exists",
            destination.display()
        );
        (destination.parent().map_or(Ok(()), fs::create_dir_all))
            .and_then(|()| os::rename(&staged, destination))
            .with_context(|| format!("cannot create {}", destination.display()))
    }
}

fn write_file(root: &Path, name: &str, content: &Content, budget: &mut Budget) -> Result<()> {
    ensure!(
        name.split('/').all(|part| !matches!(part, "" | "." | "..")),
        "the name is not a plain path inside the case directory"
    );
    paths::vet(name)?;
    let path = root.join(name);
    fs::create_dir_all(path.parent().unwrap_or(root))?;
    let mut file = File::create_new(path)?;
    match content {
        Content::Text(text) => budget.copy(text.as_bytes(), &mut file),
        Content::Nothing => Ok(()),
        Content::File(path) => budget.copy(File::open(path)?, &mut file),
        Content::Joined(parts) => parts
            .iter()
            .try_for_each(|part| budget.copy(File::open(part)?, &mut file)),
    }
}
