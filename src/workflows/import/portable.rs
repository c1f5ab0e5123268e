//! Gives a package's cases names that every system can have, and can tell apart.

use std::collections::{HashMap, HashSet};

use super::Package;
use super::names::unused;
use crate::support::paths;

/// The new name of each path so far, and those that are taken, in lower case.
#[derive(Default)]
struct Renaming {
    new: HashMap<String, String>,
    taken: HashSet<String>,
}

impl Renaming {
    /// Whatever lies in one folder stays together.
    fn of(&mut self, path: &str) -> String {
        if let Some(new) = self.new.get(path) {
            return new.clone();
        }
        let wanted = match path.rsplit_once('/') {
            Some((folder, name)) => format!("{}/{}", self.of(folder), paths::portable(name)),
            None => paths::portable(path),
        };
        let new = unused(&wanted, |name| self.taken.contains(&name.to_lowercase()));
        self.taken.insert(new.to_lowercase());
        self.new.insert(path.into(), new.clone());
        new
    }
}

impl Package {
    /// Renames cases and their groups. A program's files refer to each other, so they keep their names.
    pub(super) fn make_names_portable(&mut self) {
        let (mut renaming, mut changes) = (Renaming::default(), Vec::new());
        // The names that are fine come first, so that they stay.
        for case in self
            .problem
            .cases
            .iter()
            .filter(|case| paths::portable(&case.name) == case.name)
        {
            renaming.of(&case.name);
        }
        for case in &mut self.problem.cases {
            let new = renaming.of(&case.name);
            changes.extend((new != case.name).then(|| format!("{} to {new}", case.name)));
            case.name = new;
        }
        let groups = self.problem.groups.iter_mut();
        let names = groups.flat_map(|it| {
            it.includes
                .iter_mut()
                .chain(&mut it.requires)
                .chain([&mut it.name])
        });
        let expected = self
            .problem
            .programs
            .solutions
            .iter_mut()
            .flat_map(|it| &mut it.expectation.groups);
        names
            .chain(expected.map(|it| &mut it.0))
            .for_each(|name| *name = renaming.of(name));
        self.note_all(
            "these cases are renamed, so that Windows and macOS can have them",
            &changes,
        );

        let mut seen = HashSet::new();
        let is_unfit =
            |name: &&String| !seen.insert(name.to_lowercase()) || paths::portable(name) != **name;
        let unfit = Vec::from_iter(self.files.keys().filter(is_unfit).cloned());
        self.note_all(
            "Windows cannot have these files under their names, or beside the others",
            &unfit,
        );
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_stay_apart_and_folders_together() {
        let mut renaming = Renaming::default();
        let new = [
            "big/a", "big/A", "Big/a", "Big/b", "a_b/1", "a:b/1", "aux/con",
        ]
        .map(|it| renaming.of(it));
        assert_eq!(
            new,
            [
                "big/a",
                "big/A-2",
                "Big-2/a",
                "Big-2/b",
                "a_b/1",
                "a_b-2/1",
                "aux_/con_"
            ]
        );
    }
}
