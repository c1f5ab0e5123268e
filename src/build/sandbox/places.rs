//! Turns what a program needs into rules on paths, which leave out the cases and the user's files.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{env, fs};

use super::{Hidden, Needs, installations};
use crate::archive::Archive;
use crate::execute::{Right, Rules};
use crate::support::paths;

/// The usual devices, and shared memory.
const DEVICES: [&str; 6] = [
    "/dev/null",
    "/dev/zero",
    "/dev/full",
    "/dev/random",
    "/dev/urandom",
    "/dev/shm",
];

/// The real paths that matter to every program of an archive.
pub(super) struct Places {
    system: Vec<PathBuf>,
    devices: Vec<PathBuf>,
    cases_dir: Option<PathBuf>,
    /// The folders of stored and of generated cases.
    cases: Hidden,
    /// The other folders that no library may bring with it.
    private: Hidden,
    home: Hidden,
    root: Hidden,
}

impl Places {
    pub(super) fn of(archive: &Archive) -> Self {
        // A folder has to exist to be left out.
        let _ = fs::create_dir_all(archive.generated_dir());
        let target = archive.cache.parent().unwrap_or(&archive.cache);
        let home = Hidden::default().and(env::home_dir());
        let private = [
            &archive.root.join(".git"),
            &env::temp_dir(),
            target,
            &archive.cache,
        ];
        Self {
            system: real(installations::of_system()).collect(),
            devices: real(DEVICES).collect(),
            cases_dir: paths::real(archive.cases_dir()).ok(),
            cases: Hidden::default().and([archive.cases_dir(), archive.generated_dir()]),
            private: home.clone().and(private),
            home,
            root: Hidden::default().and([&archive.root]),
        }
    }

    /// The rules for a program with these `needs`, in an archive that has `allowed` more.
    pub(super) fn rules_for(&self, needs: Needs, allowed: &Rules) -> Rules {
        let mut rules = Rules {
            grants: Vec::new(),
            allows_network: allowed.allows_network,
        };
        let mut readable = BTreeSet::new();
        // A folder that is split can still be listed, since Python finds a module in that way.
        let mut listed: BTreeSet<PathBuf> = real(needs.listed).collect();

        let hidden = needs.hidden.with(&self.cases);
        let mut wanted: Vec<PathBuf> = real(needs.own).collect();
        for (right, path) in &allowed.grants {
            let is_among_cases = self
                .cases_dir
                .as_ref()
                .is_some_and(|top| path.starts_with(top));
            if *right == Right::Read && !is_among_cases && !hidden.has(path) {
                wanted.push(path.clone());
            } else {
                rules.grants.push((*right, path.clone()));
            }
        }
        for path in wanted {
            if hidden.has_any_inside(&path) {
                listed.insert(path.clone());
            }
            hidden.add_rest_of(path, &mut readable);
        }

        let hidden = hidden.with(&self.private);
        for path in real(needs.surroundings) {
            if hidden.has_any_inside(&path)
                && !hidden.has(&path)
                && !self.home.has_any_inside(&path)
            {
                listed.insert(path.clone());
            }
            hidden.add_rest_of(path, &mut readable);
        }

        // An archive may lie among the system's files, as it often does in a container.
        let hidden = hidden.with(&self.root);
        for path in &self.system {
            hidden.add_rest_of(path.clone(), &mut readable);
        }
        for path in &self.devices {
            if !hidden.has_any_at_or_inside(path) {
                rules.grants.push((Right::Use, path.clone()));
            }
        }

        rules
            .grants
            .extend(outermost(readable).map(|path| (Right::Read, path)));
        rules
            .grants
            .extend(outermost(listed).map(|folder| (Right::List, folder)));
        rules
            .grants
            .extend(real(needs.cache).map(|folder| (Right::Write, folder)));
        rules
    }
}

/// Those that lie in none of the others. Each rule costs every case a little, and one on a folder
/// covers all that is below it.
fn outermost(paths: BTreeSet<PathBuf>) -> impl Iterator<Item = PathBuf> {
    let mut paths: Vec<PathBuf> = paths.into_iter().collect();
    paths.dedup_by(|path, earlier| path.starts_with(earlier));
    paths.into_iter()
}

/// The real paths of those that exist.
fn real(paths: impl IntoIterator<Item: AsRef<Path>>) -> impl Iterator<Item = PathBuf> {
    paths.into_iter().filter_map(|path| paths::real(path).ok())
}
