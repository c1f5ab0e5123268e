//! Gives the cases of a package names that every operating system allows and can tell apart.

use std::collections::{HashMap, HashSet};

use super::Package;
use super::names::first_unused;
use crate::support::paths;

/// Chooses a portable name for each path, and remembers its choices.
#[derive(Default)]
struct Renamer {
    /// The new path of each old path so far.
    new_paths: HashMap<String, String>,
    /// The new paths in lower case, since some file systems ignore case.
    taken_paths: HashSet<String>,
}

impl Renamer {
    /// Returns the portable form of `path`, which is the same at every call. Different paths get
    /// different results, and the paths of one folder stay together in one folder.
    fn rename(&mut self, path: &str) -> String {
        if let Some(new_path) = self.new_paths.get(path) {
            return new_path.clone();
        }
        let wanted_path = match path.rsplit_once('/') {
            Some((folder, name)) => format!("{}/{}", self.rename(folder), paths::to_portable(name)),
            None => paths::to_portable(path),
        };
        let new_path = first_unused(&wanted_path, |candidate| {
            self.taken_paths.contains(&candidate.to_lowercase())
        });
        self.taken_paths.insert(new_path.to_lowercase());
        self.new_paths.insert(path.into(), new_path.clone());
        new_path
    }
}

impl Package {
    /// Renames the cases and groups whose names are not portable. The files of a program refer to
    /// each other, so they keep their names and only get a note.
    pub(super) fn make_names_portable(&mut self) {
        let mut renamer = Renamer::default();
        self.rename_cases(&mut renamer);
        self.rename_groups(&mut renamer);
        self.note_unportable_files();
    }

    /// Gives each case its portable name, and notes the names that change.
    fn rename_cases(&mut self, renamer: &mut Renamer) {
        // The names that are portable already are reserved first, so that they stay as they are.
        for case in &self.problem.cases {
            if paths::to_portable(&case.name) == case.name {
                renamer.rename(&case.name);
            }
        }

        let mut changes = Vec::new();
        for case in &mut self.problem.cases {
            let new_name = renamer.rename(&case.name);
            if new_name != case.name {
                changes.push(format!("{} to {new_name}", case.name));
            }
            case.name = new_name;
        }
        self.note_all(
            "these cases were renamed, so that their names work on Windows and macOS",
            &changes,
        );
    }

    /// Gives each group its portable name, also where a group or a solution refers to it.
    fn rename_groups(&mut self, renamer: &mut Renamer) {
        for group in &mut self.problem.groups {
            for name in group.includes.iter_mut().chain(&mut group.requires) {
                *name = renamer.rename(name);
            }
            group.name = renamer.rename(&group.name);
        }
        for solution in &mut self.problem.programs.solutions {
            for (group_name, _expectation) in &mut solution.expectation.groups {
                *group_name = renamer.rename(group_name);
            }
        }
    }

    /// Notes the files of programs whose paths are not portable, or differ only in case.
    fn note_unportable_files(&mut self) {
        let mut lower_case_paths = HashSet::new();
        let mut unportable = Vec::new();
        for path in self.files.keys() {
            let is_unique = lower_case_paths.insert(path.to_lowercase());
            if !is_unique || paths::to_portable(path) != *path {
                unportable.push(path.clone());
            }
        }
        self.note_all(
            "these file names are not valid on Windows, or differ from another only in letter case",
            &unportable,
        );
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_stay_apart_and_folders_together() {
        let mut renamer = Renamer::default();
        assert_eq!(renamer.rename("big/a"), "big/a");
        assert_eq!(renamer.rename("big/A"), "big/A-2");
        assert_eq!(renamer.rename("Big/a"), "Big-2/a");
        assert_eq!(renamer.rename("Big/b"), "Big-2/b");
        assert_eq!(renamer.rename("a_b/1"), "a_b/1");
        assert_eq!(renamer.rename("a:b/1"), "a_b-2/1");
        assert_eq!(renamer.rename("aux/con"), "aux_/con_");
    }
}
