//! Holds names to their exact letters on a file system that ignores letter case, so that an archive
//! means there what it means on one that does not.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::MARKER;
use crate::support::Diagnostic;

pub(super) struct Spelling {
    pub is_blind: bool,
    /// The names in each folder that has been asked about.
    listings: HashMap<PathBuf, HashSet<String>>,
}

impl Spelling {
    pub(super) fn of(root: &Path) -> Self {
        Self {
            is_blind: root.join(MARKER.to_uppercase()).exists(),
            listings: HashMap::new(),
        }
    }

    /// An error if the path `inner` leads through something under `top` that is spelt otherwise.
    pub(super) fn check(&mut self, top: &Path, inner: &str) -> Option<Diagnostic> {
        let mut folder = PathBuf::from(Some(top).filter(|_| self.is_blind)?);
        for name in inner.split('/') {
            let names = self.listings.entry(folder.clone()).or_insert_with(|| {
                let entries = folder.read_dir().into_iter().flatten().flatten();
                entries
                    .map(|entry| entry.file_name().to_string_lossy().into())
                    .collect()
            });
            if !names.contains(name) {
                let lower = Some(name.to_lowercase()).filter(|_| folder.join(name).exists())?;
                let real = names.iter().find(|real| real.to_lowercase() == lower)?;
                let message = format!(
                    "this differs from `{name}` only in letter case, which other systems tell apart; spell them alike"
                );
                return Some(Diagnostic::in_file(&folder.join(real), message));
            }
            folder.push(name);
        }
        None
    }
}
