//! Saves what solutions print, beside the inputs, for a visualiser.
//!
//! Each problem's folder has a list of the files that casebook wrote there, with their digests. No
//! other file is ever replaced or removed, and neither is one of those that has since been changed.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::Task;
use crate::archive::Archive;
use crate::model::{MAIN, Problem};
use crate::support::files::create_new;
use crate::support::{Blob, Digest, paths};

/// The file that says that a folder is meant for outputs.
const MARKER: &str = ".casebook-outputs";

/// The list in a problem's folder. Each line is a JSON pair of a digest and a name.
const WRITTEN: &str = ".casebook-written";

/// The folder of `--save-outputs`.
#[derive(Clone)]
pub(crate) struct Outputs(pub PathBuf);

impl Outputs {
    /// Marks the folder, unless it is meant for something else or would be read as cases.
    pub(super) fn claim(&self, archive: &Archive) -> Result<()> {
        let claim = || {
            let folder = self.outside_of(&archive.cases_dir())?;
            self.outside_of(&archive.problems_dir())?;
            let is_empty = folder
                .read_dir()
                .map_or(true, |mut entries| entries.next().is_none());
            ensure!(
                is_empty || folder.join(MARKER).exists(),
                "it holds files that casebook did not write; choose a new folder"
            );
            create_new(
                &folder.join(MARKER),
                &b"casebook saves outputs in this folder.\n"[..],
            )
        };
        claim().map(drop).with_context(|| self.unusable())
    }

    /// The whole path of the folder, which must not lie in one that is read.
    fn outside_of(&self, read: &Path) -> Result<PathBuf> {
        let folder = paths::real(&self.0).or_else(|_| std::path::absolute(&self.0))?;
        ensure!(
            !folder.starts_with(read),
            "its files would be taken for cases or problems; choose a folder elsewhere"
        );
        Ok(folder)
    }

    fn unusable(&self) -> String {
        format!("--save-outputs: cannot use {}", self.0.display())
    }

    fn folder_of(&self, problem: &Problem) -> PathBuf {
        self.0.join(inside(&problem.id))
    }

    /// Removes what an earlier run has saved of a problem, which could pass for this one's. It leaves
    /// alone a folder among the problem's cases, which `save` refuses.
    pub(super) fn clear(&self, problem: &Problem) -> Result<()> {
        if self.outside_of(&problem.searched).is_err() {
            return Ok(());
        }
        let folder = self.folder_of(problem);
        let list = folder.join(WRITTEN);
        let Ok(written) = fs::read_to_string(&list) else {
            return Ok(());
        };
        for line in written.lines() {
            let Ok((digest, name)) = serde_json::from_str::<(Digest, String)>(line) else {
                continue;
            };
            let file = folder.join(inside(&name));
            if has_content(&file, digest) {
                fs::remove_file(&file)
                    .with_context(|| format!("cannot replace {}", file.display()))?;
            }
        }
        fs::remove_file(&list).with_context(|| format!("cannot replace {}", list.display()))
    }

    /// Writes `ID/CASE.in`, and `ID/CASE.out` or for another solution `ID/CASE.NAME.out`.
    pub(super) fn save(&self, task: Task<'_>, input: &Blob, output: Option<&Blob>) -> Result<()> {
        let problem = &task.built.problem;
        self.outside_of(&problem.searched)
            .with_context(|| self.unusable())?;
        let folder = self.folder_of(problem);
        let case = &task.case.name;
        write_new(&folder, &format!("{case}.in"), input)?;
        let Some(output) = output else { return Ok(()) };
        let ending = match &*task.solution.name {
            MAIN => "out".into(),
            name => format!(
                "{}.out",
                name.trim_start_matches(['.', '/']).replace('/', "_")
            ),
        };
        write_new(&folder, &format!("{case}.{ending}"), output)
    }
}

/// A name as a relative path that stays inside its folder, on every system.
fn inside(name: &str) -> PathBuf {
    let parts = name.split('/').map(|part| {
        if matches!(part, "" | "." | "..") {
            "_"
        } else {
            part
        }
    });
    paths::portable(&parts.collect::<Vec<_>>().join("/")).into()
}

/// Whether this is a regular file, and no link, with that content.
fn has_content(file: &Path, digest: Digest) -> bool {
    file.symlink_metadata()
        .is_ok_and(|metadata| metadata.is_file())
        && Digest::of_file(file).is_ok_and(|found| found == digest)
}

/// Makes the file `name` in a problem's folder. One that is there must have this content already.
fn write_new(folder: &Path, name: &str, content: &Blob) -> Result<()> {
    let file = folder.join(inside(name));
    let digest = content.digest()?;
    if file.symlink_metadata().is_err() {
        // It is listed first, so that a run that is killed leaves no file of ours unlisted.
        let list = || {
            fs::create_dir_all(folder)?;
            let mut list = File::options()
                .create(true)
                .append(true)
                .open(folder.join(WRITTEN))?;
            list.write_all((serde_json::to_string(&(digest, name))? + "\n").as_bytes())
        };
        list().with_context(|| format!("cannot write in {}", folder.display()))?;
        if create_new(&file, content.reader())? {
            return Ok(());
        }
    }
    ensure!(
        has_content(&file, digest),
        "--save-outputs: {} is not as casebook wrote it, and is left as it is; \
         move it away, or delete the folder, or choose another",
        file.display()
    );
    Ok(())
}
