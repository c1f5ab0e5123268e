//! Checks the exact letter case of names on a file system that ignores letter case. An archive then
//! means the same there as on a file system that does not ignore it.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::MARKER;
use crate::support::Diagnostic;

/// Compares paths with the names that the files really have.
pub(super) struct SpellingChecker {
    /// Whether the archive's file system ignores letter case.
    pub ignores_case: bool,
    /// The names in each folder that has been listed so far.
    listings: HashMap<PathBuf, HashSet<String>>,
}

impl SpellingChecker {
    /// Returns a checker for the archive at `root`.
    pub(super) fn new(root: &Path) -> Self {
        Self {
            // `RUNNER.TOML` is found only where letter case is ignored.
            ignores_case: root.join(MARKER.to_uppercase()).exists(),
            listings: HashMap::new(),
        }
    }

    /// Follows `relative_path` from the folder `base`. Returns an error for the first file or
    /// folder on the way whose real name differs from the path in letter case. A path that does
    /// not exist is no error.
    pub(super) fn find_mismatch(&mut self, base: &Path, relative_path: &str) -> Option<Diagnostic> {
        if !self.ignores_case {
            return None;
        }

        let mut folder = base.to_path_buf();
        for name in relative_path.split('/') {
            let real_names = self
                .listings
                .entry(folder.clone())
                .or_insert_with(|| list_names(&folder));
            if real_names.contains(name) {
                folder.push(name);
                continue;
            }
            if !folder.join(name).exists() {
                return None;
            }

            let lowercase_name = name.to_lowercase();
            let real_name = real_names
                .iter()
                .find(|real_name| real_name.to_lowercase() == lowercase_name)?;
            let message = format!(
                "this name differs from `{name}` only in letter case, which matters on other \
                 systems; use the same spelling"
            );
            return Some(Diagnostic::in_file(&folder.join(real_name), message));
        }
        None
    }
}

/// Returns the names in `folder`. A folder that cannot be read counts as empty.
fn list_names(folder: &Path) -> HashSet<String> {
    let Ok(entries) = folder.read_dir() else {
        return HashSet::new();
    };
    entries
        .filter_map(Result::ok)
        .map(|entry| entry.file_name().to_string_lossy().into_owned())
        .collect()
}
