//! Grants a folder without the files and folders in it that a program must not read.
//!
//! Landlock has no rule that takes a right away. So a folder that holds something hidden is split,
//! and each of its other entries is granted by itself.

use std::collections::BTreeSet;
use std::ops::Bound::{Excluded, Unbounded};
use std::path::{Path, PathBuf};

use crate::archive::layout::files_under;
use crate::build::folders::{entries_of, is_link};
use crate::model::{Problem, Source};
use crate::support::paths;

/// Files and folders that stay unreadable when a folder around them is granted.
#[derive(Clone, Default)]
pub(crate) struct HiddenPaths {
    /// Absolute paths without links.
    real_paths: BTreeSet<PathBuf>,
}

impl HiddenPaths {
    /// Returns the files that hold the cases of `problem`. Its `problem.toml` is among them,
    /// because that file may hold cases too.
    pub(crate) fn cases_of(problem: &Problem) -> Self {
        let mut real_files = Vec::new();
        // Thousands of cases may share one folder, so the real path of a folder is found only once.
        let by_folder = problem
            .case_files
            .chunk_by(|file, next_file| file.parent() == next_file.parent());
        for files_in_folder in by_folder {
            let Ok(real_folder) = paths::canonical(files_in_folder[0].with_file_name(".")) else {
                continue;
            };
            for file in files_in_folder {
                if file.is_symlink() {
                    if let Ok(link_target) = paths::canonical(file) {
                        real_files.push(link_target);
                    }
                } else if let Some(name) = file.file_name() {
                    real_files.push(real_folder.join(name));
                }
            }
        }

        let mut hidden = Self {
            real_paths: real_files.into_iter().collect(),
        };
        hidden.add(&problem.toml_path());
        hidden
    }

    /// Returns what is hidden from the outside program at `source`. The cases of `problem` are
    /// hidden from every program. The source of the interactor is hidden from a solution too.
    pub(crate) fn for_outside_program(problem: &Problem, source: &Source) -> Self {
        let mut hidden = Self::cases_of(problem);
        let is_helper = problem
            .outside_programs
            .helpers()
            .filter_map(|(_role, helper)| helper.code.source())
            .any(|helper_source| helper_source.path == source.path);
        if !is_helper
            && let Some(interactor) = &problem.outside_programs.interactor
            && let Some(interactor_source) = interactor.code.source()
        {
            for file in files_under(&interactor_source.path) {
                hidden.add(&file);
            }
        }
        hidden
    }

    /// Hides the file or folder that `path` leads to. Does nothing if `path` does not exist.
    pub(super) fn add(&mut self, path: &Path) {
        if let Ok(real_path) = paths::canonical(path) {
            self.real_paths.insert(real_path);
        }
    }

    /// Hides all the paths of `more` as well.
    pub(super) fn add_all(&mut self, more: &Self) {
        self.real_paths.extend(more.real_paths.iter().cloned());
    }

    /// Returns whether `path`, with its links followed, is itself one of the hidden paths.
    pub(crate) fn contains(&self, path: &Path) -> bool {
        paths::canonical(path).is_ok_and(|real_path| self.real_paths.contains(&real_path))
    }

    /// Returns whether a hidden path lies below `real_folder`.
    pub(super) fn has_any_inside(&self, real_folder: &Path) -> bool {
        // In the order of paths, whatever lies below a folder comes directly after the folder.
        let after_folder = (Excluded(real_folder), Unbounded);
        let next_path = self.real_paths.range::<Path, _>(after_folder).next();
        next_path.is_some_and(|path| path.starts_with(real_folder))
    }

    /// Returns whether `real_path` is hidden, or has a hidden path below it.
    pub(super) fn has_any_at_or_inside(&self, real_path: &Path) -> bool {
        self.real_paths.contains(real_path) || self.has_any_inside(real_path)
    }

    /// Adds `real_path` to `readable`, unless it is hidden. If something hidden lies below
    /// `real_path`, the other files and folders below it are added in its place.
    pub(super) fn collect_visible_parts(
        &self,
        real_path: PathBuf,
        readable: &mut BTreeSet<PathBuf>,
    ) {
        if self.real_paths.contains(&real_path) {
            return;
        }
        if !self.has_any_inside(&real_path) {
            readable.insert(real_path);
            return;
        }
        for entry in entries_of(&real_path) {
            // A rule on a link would be a rule on whatever the link leads to.
            if !is_link(&entry) {
                self.collect_visible_parts(entry.path(), readable);
            }
        }
    }
}
