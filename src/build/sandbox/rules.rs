//! Turns what a program needs into rules on paths, which leave out the cases and the user's files.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{env, fs};

use super::installations::system_paths;
use super::{HiddenPaths, NeededPaths};
use crate::archive::Archive;
use crate::execute::{Grant, Right, Rules};
use crate::support::paths;

/// The usual devices, and the folder of shared memory.
const DEVICES: [&str; 6] = [
    "/dev/null",
    "/dev/zero",
    "/dev/full",
    "/dev/random",
    "/dev/urandom",
    "/dev/shm",
];

/// The real paths that matter to the rules of every program of an archive.
pub(super) struct CommonPaths {
    /// The files and folders of the system that every program may read.
    system: Vec<PathBuf>,
    devices: Vec<PathBuf>,
    /// The archive's folder of stored cases. `None` if the folder does not exist.
    cases_dir: Option<PathBuf>,
    /// The folders of stored cases and of generated cases.
    case_folders: HiddenPaths,
    /// The folders that no installation may bring with it: the user's home, the archive's `.git`,
    /// the temporary files and the builds.
    private_folders: HiddenPaths,
    /// The user's home folder alone.
    home: HiddenPaths,
    /// The archive's root folder alone.
    archive_root: HiddenPaths,
}

impl CommonPaths {
    /// Finds the paths that the sandbox of every program and every build of `archive` grants or
    /// hides. This makes the folder of generated cases if it is missing.
    pub(super) fn for_archive(archive: &Archive) -> Self {
        // A folder has to exist to be hidden.
        let _ = fs::create_dir_all(archive.generated_dir());
        let mut case_folders = HiddenPaths::default();
        case_folders.add(&archive.cases_dir());
        case_folders.add(&archive.generated_dir());

        let mut home = HiddenPaths::default();
        if let Some(home_dir) = env::home_dir() {
            home.add(&home_dir);
        }

        // The cache lies in cargo's target folder, or for loose files in the user's cache folder.
        let target_dir = archive.cache.parent().unwrap_or(&archive.cache);
        let mut private_folders = home.clone();
        private_folders.add(&archive.root.join(".git"));
        private_folders.add(&env::temp_dir());
        private_folders.add(target_dir);
        private_folders.add(&archive.cache);

        let mut archive_root = HiddenPaths::default();
        archive_root.add(&archive.root);

        Self {
            system: existing_real_paths(&system_paths()),
            devices: existing_real_paths(&DEVICES),
            cases_dir: paths::canonical(archive.cases_dir()).ok(),
            case_folders,
            private_folders,
            home,
            archive_root,
        }
    }

    /// Returns the rules for a program that has `needed` paths, in an archive whose `runner.toml`
    /// allows `configured` too.
    ///
    /// Paths are granted in three steps: the program's own files, the installations, and the
    /// system. Each step hides all that the step before it hides, and more.
    pub(super) fn rules_for(&self, needed: NeededPaths, configured: &Rules) -> Rules {
        let mut draft = DraftRules {
            hidden: needed.hidden,
            direct_grants: Vec::new(),
            readable: BTreeSet::new(),
            listable: BTreeSet::new(),
        };
        draft
            .listable
            .extend(existing_real_paths(&needed.listed_folders));

        draft.hidden.add_all(&self.case_folders);
        for path in existing_real_paths(&needed.own_paths) {
            draft.allow_reading_and_listing(path);
        }
        self.add_configured_grants(&mut draft, configured);

        draft.hidden.add_all(&self.private_folders);
        self.add_installations(&mut draft, &needed.installations);

        // An archive may lie among the system's files, as it often does in a container.
        draft.hidden.add_all(&self.archive_root);
        self.add_system(&mut draft);

        let mut grants = draft.into_grants();
        if let Some(cache) = needed.compiler_cache
            && let Ok(real_cache) = paths::canonical(cache)
        {
            grants.push(Grant {
                right: Right::Write,
                path: real_cache,
            });
        }
        Rules {
            grants,
            allows_network: configured.allows_network,
        }
    }

    /// Returns the grants for those paths of a tool's `installation` that are not the system's.
    pub(super) fn grants_for_tool(&self, installation: &[PathBuf]) -> Vec<Grant> {
        let mut draft = DraftRules {
            hidden: self.case_folders.clone(),
            direct_grants: Vec::new(),
            readable: BTreeSet::new(),
            listable: BTreeSet::new(),
        };
        draft.hidden.add_all(&self.private_folders);
        draft.hidden.add_all(&self.archive_root);
        for path in existing_real_paths(installation) {
            // A program's own rules already have as much of the system as that program may read.
            if !self.system.iter().any(|folder| path.starts_with(folder)) {
                draft.allow_reading(path);
            }
        }
        draft.into_grants()
    }

    /// Adds what `runner.toml` allows. A folder under `read` is granted without the hidden paths in
    /// it. But a path that is writable, is itself hidden, or lies among the cases is granted as a
    /// whole, because the user has named that very path.
    fn add_configured_grants(&self, draft: &mut DraftRules, configured: &Rules) {
        for Grant { right, path } in &configured.grants {
            let is_among_cases = self
                .cases_dir
                .as_ref()
                .is_some_and(|cases_dir| path.starts_with(cases_dir));
            if *right == Right::Read && !is_among_cases && !draft.hidden.contains(path) {
                draft.allow_reading_and_listing(path.clone());
            } else {
                draft.direct_grants.push(Grant {
                    right: *right,
                    path: path.clone(),
                });
            }
        }
    }

    /// Makes the `installations` readable, without the hidden paths in them.
    fn add_installations(&self, draft: &mut DraftRules, installations: &[PathBuf]) {
        for path in existing_real_paths(installations) {
            // The right to list a folder covers all folders below it. So a hidden folder does not
            // get that right, and neither does a folder around the user's home.
            if draft.hidden.contains(&path) || self.home.has_any_inside(&path) {
                draft.allow_reading(path);
            } else {
                draft.allow_reading_and_listing(path);
            }
        }
    }

    /// Makes the system's files readable and the usual devices usable, except for hidden paths.
    fn add_system(&self, draft: &mut DraftRules) {
        for path in &self.system {
            draft.allow_reading(path.clone());
        }
        for device in &self.devices {
            if !draft.hidden.has_any_at_or_inside(device) {
                draft.direct_grants.push(Grant {
                    right: Right::Use,
                    path: device.clone(),
                });
            }
        }
    }
}

/// The rules of one program while they are being collected.
struct DraftRules {
    /// What is left out of the folders that are made readable from now on.
    hidden: HiddenPaths,
    /// The grants that are made as they are, with nothing left out.
    direct_grants: Vec<Grant>,
    readable: BTreeSet<PathBuf>,
    listable: BTreeSet<PathBuf>,
}

impl DraftRules {
    /// Makes as much of `real_path` readable as is not hidden.
    fn allow_reading(&mut self, real_path: PathBuf) {
        self.hidden
            .collect_visible_parts(real_path, &mut self.readable);
    }

    /// Makes as much of `real_path` readable as is not hidden. If the folder has to be split for
    /// that, it can still be listed, because Python finds a module by listing a folder.
    fn allow_reading_and_listing(&mut self, real_path: PathBuf) {
        if self.hidden.has_any_inside(&real_path) {
            self.listable.insert(real_path.clone());
        }
        self.allow_reading(real_path);
    }

    /// Returns each right with the path that it is granted on.
    fn into_grants(self) -> Vec<Grant> {
        let mut grants = self.direct_grants;
        for path in outermost_paths(self.readable) {
            grants.push(Grant {
                right: Right::Read,
                path,
            });
        }
        for folder in outermost_paths(self.listable) {
            grants.push(Grant {
                right: Right::List,
                path: folder,
            });
        }
        grants
    }
}

/// Returns those of `paths` that lie in none of the others. A rule on a folder covers all that is
/// below the folder, and each further rule would cost every case a little time.
fn outermost_paths(paths: BTreeSet<PathBuf>) -> Vec<PathBuf> {
    // In the order of paths, whatever lies below a folder comes directly after the folder.
    let mut sorted_paths: Vec<PathBuf> = paths.into_iter().collect();
    sorted_paths.dedup_by(|path, earlier_path| path.starts_with(earlier_path));
    sorted_paths
}

/// Returns the absolute path, without links, of each of `candidates` that exists.
fn existing_real_paths(candidates: &[impl AsRef<Path>]) -> Vec<PathBuf> {
    candidates
        .iter()
        .filter_map(|path| paths::canonical(path).ok())
        .collect()
}
