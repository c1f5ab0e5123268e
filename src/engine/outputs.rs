//! Saves what solutions print, beside the inputs, for a visualiser.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::Task;
use crate::archive::Archive;
use crate::archive::layout::files_under;
use crate::model::MAIN;
use crate::support::files::{create_new, replace_from};
use crate::support::{Blob, paths};

/// The file that says that all in its folder may be replaced.
const MARKER: &str = ".casebook-outputs";

/// The folder of `--save-outputs`.
#[derive(Clone)]
pub(crate) struct Outputs(pub PathBuf);

impl Outputs {
    /// Makes the folder ours, unless it holds something else or would be read as cases.
    pub(super) fn claim(&self, archive: &Archive) -> Result<()> {
        let claim = || {
            let folder = paths::real(&self.0).or_else(|_| std::path::absolute(&self.0))?;
            let is_read = [archive.cases_dir(), archive.problems_dir()]
                .iter()
                .any(|it| folder.starts_with(it));
            ensure!(
                !is_read,
                "its files would be taken for cases or problems; choose a folder elsewhere"
            );
            let is_empty = folder.read_dir().map_or(true, |mut entries| entries.next().is_none());
            ensure!(
                is_empty || folder.join(MARKER).exists(),
                "it holds files that casebook did not write; choose a new folder"
            );
            create_new(&folder.join(MARKER), &b"casebook replaces the files in this folder.\n"[..])
        };
        claim()
            .map(drop)
            .with_context(|| format!("--save-outputs: cannot use {}", self.0.display()))
    }

    /// Removes what an earlier run has saved of a problem, which could pass for this one's.
    pub(super) fn clear(&self, id: &str) -> Result<()> {
        let is_ours = |file: &PathBuf| file.extension().is_some_and(|it| it == "in" || it == "out");
        let folder = Some(self.0.join(paths::portable(id))).filter(|it| it.is_dir());
        folder.iter().flat_map(|it| files_under(it)).filter(is_ours).try_for_each(|file| {
            fs::remove_file(&file).with_context(|| format!("cannot replace {}", file.display()))
        })
    }

    /// Writes `ID/CASE.in`, and `ID/CASE.out` or for another solution `ID/CASE.NAME.out`.
    pub(super) fn save(
        &self,
        Task { built, solution, case }: Task<'_>,
        input: &Blob,
        output: Option<&Blob>,
    ) -> Result<()> {
        let name = format!("{}/{}", built.problem.id, case.name);
        let parts =
            name.split('/').map(|part| if matches!(part, "" | "." | "..") { "_" } else { part });
        let file = |ending: &str| {
            self.0.join(paths::portable(&format!(
                "{}.{ending}",
                Vec::from_iter(parts.clone()).join("/")
            )))
        };
        let ending = match &*solution.name {
            MAIN => "out".into(),
            name => format!("{}.out", name.trim_start_matches(['.', '/']).replace('/', "_")),
        };
        replace_from(&file("in"), input.reader())?;
        output.map_or(Ok(()), |output| replace_from(&file(&ending), output.reader()))
    }
}
