//! Removes the builds for which nothing has a use any more.

use std::collections::HashSet;

use super::Builder;
use super::cache::recorded_user_files;
use super::folders::children_of;
use crate::support::Digest;

impl Builder<'_> {
    /// Removes the builds of deleted problems and of deleted outside programs. `problem_ids` must
    /// name every problem that the archive has.
    pub(crate) fn remove_unused_builds(&self, problem_ids: &[String]) {
        self.remove_plugins_except(problem_ids);
        self.remove_programs_without_sources();
    }

    /// Removes the plug-ins, in every profile, of all problems that are not among `problem_ids`.
    fn remove_plugins_except(&self, problem_ids: &[String]) {
        // The slot of a plug-in is named after the digest of its problem's id.
        let used_slot_names: HashSet<String> = problem_ids
            .iter()
            .map(|id| Digest::of(id).to_string())
            .collect();
        for profile_folder in children_of(&self.archive.cache.join("plugins")) {
            for slot in children_of(&profile_folder) {
                let slot_name = slot.file_name().unwrap_or_default().to_string_lossy();
                if !used_slot_names.contains(&*slot_name) {
                    self.cache.remove_slot(&slot);
                }
            }
        }
    }

    /// Removes the build of each outside program whose recorded sources are all gone. A copy in the
    /// cache does not count as a source.
    fn remove_programs_without_sources(&self) {
        let cache_folder = &self.archive.cache;
        for slot in children_of(&cache_folder.join("programs")) {
            let sources = recorded_user_files(&slot);
            let has_source_left = sources
                .iter()
                .any(|file| file.exists() && !file.starts_with(cache_folder));
            if !sources.is_empty() && !has_source_left {
                self.cache.remove_slot(&slot);
            }
        }
    }
}
