//! Frees the builds that nothing has a use for any more.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::Builder;
use super::cache::sources_in;
use crate::support::Digest;

fn children(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
}

impl Builder<'_> {
    /// Removes the builds of problems that are not among `ids`, which are all that the archive has,
    /// and those of programs whose sources are gone.
    pub(crate) fn sweep(&self, ids: &[String]) {
        let cache = &self.archive.cache;
        let names: HashSet<String> = ids.iter().map(|id| Digest::of(id).to_string()).collect();
        for profile in children(&cache.join("plugins")) {
            for slot in children(&profile) {
                let name = slot.file_name().unwrap_or_default().to_string_lossy();
                if !names.contains(&*name) {
                    self.cache.remove_slot(&slot);
                }
            }
        }
        for slot in children(&cache.join("programs")) {
            let sources = sources_in(&slot);
            let has_source = sources
                .iter()
                .any(|file| file.exists() && !file.starts_with(cache));
            if !sources.is_empty() && !has_source {
                self.cache.remove_slot(&slot);
            }
        }
    }
}
