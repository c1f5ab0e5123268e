//! Frees the builds that nothing has a use for any more.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::Builder;
use super::cache::{product_in, sources_in};
use super::plugin::Listing;
use crate::support::Digest;

fn children(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

impl Builder<'_> {
    /// Removes the builds of problems that are not among `ids`, if those are all that the archive has,
    /// and of programs whose sources are gone. Then any shared plug-in that has no member left.
    pub(crate) fn sweep(&self, ids: Option<&[String]>) {
        let cache = &self.archive.cache;
        let names = ids.map(|ids| {
            HashSet::<String>::from_iter(ids.iter().map(|id| Digest::of(id).to_string()))
        });
        let is_kept = |slot: &PathBuf| {
            let name = slot.file_name().unwrap_or_default().to_string_lossy();
            names.as_ref().is_none_or(|names| names.contains(&*name))
        };
        let (kept, gone): (Vec<_>, Vec<_>) =
            children(&cache.join("plugins")).flat_map(|it| children(&it)).partition(is_kept);
        let is_orphan = |slot: &PathBuf| {
            let sources = sources_in(slot);
            !sources.is_empty()
                && !sources.iter().any(|file| file.exists() && !file.starts_with(cache))
        };
        let orphans =
            children(&cache.join("programs")).filter(|slot| ids.is_some() && is_orphan(slot));
        gone.into_iter().chain(orphans).for_each(|slot| self.cache.remove_slot(&slot));

        let shared = self.shared_folder();
        if shared.exists() {
            let used = kept.iter().filter_map(|slot| Listing::read(&product_in(slot)?)?.shared);
            let used = HashSet::<PathBuf>::from_iter(used);
            children(&shared)
                .filter(|it| !used.contains(it))
                .for_each(|it| self.cache.remove_product(&it));
        }
    }
}
