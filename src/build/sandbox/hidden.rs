//! Grants a folder without the files and folders in it that a program must not read.
//!
//! Landlock has no rule that takes a right away. So such a folder is split, and each of its other
//! entries is granted by itself.

use std::collections::BTreeSet;
use std::fs;
use std::ops::Bound::{Excluded, Unbounded};
use std::path::{Path, PathBuf};

use crate::archive::layout::files_under;
use crate::model::{Problem, Source};
use crate::support::paths;

/// The real paths of files and folders that no grant of a folder around them brings with it.
#[derive(Clone, Default)]
pub(crate) struct Hidden(BTreeSet<PathBuf>);

impl Hidden {
    /// The cases of a problem. Its `problem.toml` may hold some.
    pub(crate) fn cases_of(problem: &Problem) -> Self {
        let mut files = Vec::new();
        // Thousands of cases may share one folder, whose real path is found once.
        for neighbours in problem
            .case_files
            .chunk_by(|one, other| one.parent() == other.parent())
        {
            let Ok(folder) = paths::real(neighbours[0].with_file_name(".")) else {
                continue;
            };
            for file in neighbours {
                if file.is_symlink() {
                    files.extend(paths::real(file));
                } else {
                    files.extend(file.file_name().map(|name| folder.join(name)));
                }
            }
        }
        Self(files.into_iter().collect()).and([problem.toml_path()])
    }

    /// What is kept from one outside program of a problem: the cases, and from a solution also the
    /// source of its interactor.
    pub(crate) fn from_program(problem: &Problem, source: &Source) -> Self {
        let mut hidden = Self::cases_of(problem);
        let mut helpers = problem
            .programs
            .helpers()
            .filter_map(|(_, helper)| helper.code.source());
        if !helpers.any(|helper| helper.path == source.path)
            && let Some(interactor) = &problem.programs.interactor
            && let Some(interactor) = interactor.code.source()
        {
            hidden = hidden.and(files_under(&interactor.path));
        }
        hidden
    }

    /// These, and those of `more` that exist.
    pub(super) fn and(mut self, more: impl IntoIterator<Item: AsRef<Path>>) -> Self {
        for path in more {
            self.0.extend(paths::real(path));
        }
        self
    }

    /// These and the `others`.
    pub(super) fn with(mut self, others: &Self) -> Self {
        self.0.extend(others.0.iter().cloned());
        self
    }

    /// Whether `path` leads to one of them.
    pub(crate) fn has(&self, path: &Path) -> bool {
        paths::real(path).is_ok_and(|real| self.0.contains(&real))
    }

    /// Whether one of them lies below this real path. In their order, it would come next.
    pub(super) fn has_any_inside(&self, folder: &Path) -> bool {
        let mut later = self.0.range::<Path, _>((Excluded(folder), Unbounded));
        later.next().is_some_and(|next| next.starts_with(folder))
    }

    /// Whether one of them is this real path, or lies below it.
    pub(super) fn has_any_at_or_inside(&self, path: &Path) -> bool {
        self.0.contains(path) || self.has_any_inside(path)
    }

    /// Adds a real path to `readable`, or as much of it as is not hidden.
    pub(super) fn add_rest_of(&self, path: PathBuf, readable: &mut BTreeSet<PathBuf>) {
        if self.0.contains(&path) {
            return;
        }
        if !self.has_any_inside(&path) {
            readable.insert(path);
            return;
        }
        for entry in fs::read_dir(&path).into_iter().flatten().flatten() {
            // A rule on a link would be one on whatever it leads to.
            if !entry.file_type().is_ok_and(|kind| kind.is_symlink()) {
                self.add_rest_of(entry.path(), readable);
            }
        }
    }
}
