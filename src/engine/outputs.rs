//! Saves what solutions print, beside the inputs, for a visualiser.
//!
//! Each problem's folder has a list of the files that casebook wrote there, with their digests. No
//! other file is ever replaced or removed, and neither is one of those that has since been changed.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::Task;
use crate::archive::Archive;
use crate::model::{MAIN, Problem};
use crate::support::files::create_if_absent;
use crate::support::{Blob, Digest, paths};

/// The file that says that a folder is meant for outputs.
const MARKER_FILE: &str = ".casebook-outputs";

/// The list in a problem's folder. Each line is a JSON pair of a digest and a file's name.
const LIST_FILE: &str = ".casebook-written";

/// The folder of `--save-outputs`.
pub(super) struct OutputFolder {
    /// The absolute path.
    path: PathBuf,
    /// The path as the user gave it, for messages.
    given_path: PathBuf,
}

impl OutputFolder {
    /// Marks the folder at `given_path`, which starts in `base`, as one for outputs. Fails if it is
    /// meant for something else, or if its files would be read as cases or problems.
    pub(super) fn claim(base: &Path, given_path: &Path, archive: &Archive) -> Result<Self> {
        let folder = Self {
            path: base.join(given_path),
            given_path: given_path.into(),
        };
        folder.mark(archive).with_context(|| folder.cannot_use())?;
        Ok(folder)
    }

    /// Writes the marker file that claims this folder for outputs. Fails if the folder lies among
    /// the archive's cases or problems, or if it has files but no marker.
    fn mark(&self, archive: &Archive) -> Result<()> {
        self.ensure_outside_of(&archive.cases_dir())?;
        self.ensure_outside_of(&archive.problems_dir())?;
        let has_files = self
            .path
            .read_dir()
            .is_ok_and(|mut entries| entries.next().is_some());
        let marker = self.path.join(MARKER_FILE);
        ensure!(
            !has_files || marker.exists(),
            "it contains files that casebook did not write; choose a new folder"
        );
        create_if_absent(&marker, &b"casebook saves outputs in this folder.\n"[..])?;
        Ok(())
    }

    /// Fails if this folder lies in one from which casebook reads cases or problems.
    fn ensure_outside_of(&self, read_folder: &Path) -> Result<()> {
        let path = paths::canonical_once_created(&self.path)?;
        ensure!(
            !path.starts_with(read_folder),
            "its files would be read as cases or problems; choose another folder"
        );
        Ok(())
    }

    fn cannot_use(&self) -> String {
        format!("--save-outputs: cannot use {}", self.given_path.display())
    }

    /// Removes what an earlier run has saved of a problem, which could be taken for this run's.
    pub(super) fn remove_earlier_files(&self, problem: &Problem) -> Result<()> {
        // A folder among the problem's cases is left alone. `save` refuses it.
        if self.ensure_outside_of(&problem.cases_folder).is_err() {
            return Ok(());
        }
        let folder = self.path.join(safe_relative_path(&problem.id));
        let list_file = folder.join(LIST_FILE);
        let Ok(list) = fs::read_to_string(&list_file) else {
            return Ok(());
        };
        for line in list.lines() {
            let Ok((digest, name)) = serde_json::from_str::<(Digest, String)>(line) else {
                continue;
            };
            let file = folder.join(safe_relative_path(&name));
            if is_file_with_digest(&file, digest) {
                remove(&file)?;
            }
        }
        remove(&list_file)
    }

    /// Writes `ID/CASE.in`, and the output as `ID/CASE.out`, or as `ID/CASE.NAME.out` for any
    /// solution but the main one.
    pub(super) fn save(&self, task: Task<'_>, input: &Blob, output: Option<&Blob>) -> Result<()> {
        self.ensure_outside_of(&task.problem.cases_folder)
            .with_context(|| self.cannot_use())?;
        let case = &task.case.name;
        self.write_new(task.problem, &format!("{case}.in"), input)?;
        let Some(output) = output else {
            return Ok(());
        };

        let solution = &task.solution.name;
        let file_name = if solution == MAIN {
            format!("{case}.out")
        } else {
            let flat_name = solution.trim_start_matches(['.', '/']).replace('/', "_");
            format!("{case}.{flat_name}.out")
        };
        self.write_new(task.problem, &file_name, output)
    }

    /// Makes the file `name` in a problem's folder. If it exists, it must have this content
    /// already.
    fn write_new(&self, problem: &Problem, name: &str, content: &Blob) -> Result<()> {
        let problem_path = safe_relative_path(&problem.id);
        let folder = self.path.join(&problem_path);
        let shown_folder = self.given_path.join(&problem_path);
        let file = folder.join(safe_relative_path(name));
        let digest = content.digest()?;
        if file.symlink_metadata().is_err() {
            // The file is listed first, so that a run that is killed leaves no file that casebook
            // wrote but did not list.
            add_to_list(&folder, name, digest)
                .with_context(|| format!("cannot write in {}", shown_folder.display()))?;
            if create_if_absent(&file, content.reader())? {
                return Ok(());
            }
        }
        ensure!(
            is_file_with_digest(&file, digest),
            "--save-outputs: {} was changed, or was not written by casebook, so it is not \
             replaced; move the file, delete the folder, or choose another folder",
            shown_folder.join(safe_relative_path(name)).display()
        );
        Ok(())
    }
}

/// Records in a problem's folder that casebook writes the file `name` there.
fn add_to_list(folder: &Path, name: &str, digest: Digest) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    let line = serde_json::to_string(&(digest, name))? + "\n";
    let mut list = File::options()
        .create(true)
        .append(true)
        .open(folder.join(LIST_FILE))?;
    list.write_all(line.as_bytes())
}

fn remove(file: &Path) -> Result<()> {
    fs::remove_file(file).with_context(|| format!("cannot replace {}", file.display()))
}

/// Turns a name into a relative path that stays inside its folder, on every system.
fn safe_relative_path(name: &str) -> PathBuf {
    let mut components = Vec::new();
    for component in name.split('/') {
        if matches!(component, "" | "." | "..") {
            components.push("_");
        } else {
            components.push(component);
        }
    }
    paths::to_portable(&components.join("/")).into()
}

/// Whether this is a regular file, and no link, whose content has this digest.
fn is_file_with_digest(file: &Path, digest: Digest) -> bool {
    file.symlink_metadata()
        .is_ok_and(|metadata| metadata.is_file())
        && Digest::of_file(file).is_ok_and(|found| found == digest)
}
