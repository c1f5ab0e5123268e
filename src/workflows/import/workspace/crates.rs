//! Makes one list of the crates that the binaries of many packages use.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use toml::{Table, Value};

use super::Imported;
use super::manifest::{Binary, Workspace, add_packages, library_name};
use crate::archive::Archive;
use crate::support::{paths, text};
use crate::workflows::import::package::some_of;

#[derive(Default)]
pub(super) struct Wanted {
    crates: BTreeMap<String, Wishes>,
    /// Those that a package lists.
    listed: BTreeSet<String>,
}

/// What packages ask of one crate.
#[derive(Default)]
struct Wishes {
    /// Each table that says where it comes from, with the packages that have it.
    origins: Vec<(Table, BTreeSet<String>)>,
    features: BTreeSet<String>,
    has_defaults: bool,
}

/// Takes from a dependency all but where it comes from: its features, and whether it has the defaults.
fn take_features(table: &mut Table) -> (Vec<String>, bool) {
    table.remove("optional");
    let switches = ["default-features", "default_features"].map(|key| table.remove(key));
    let features = table.remove("features").and_then(|it| it.try_into().ok());
    (
        features.unwrap_or_default(),
        !switches.contains(&Some(false.into())),
    )
}

impl Wanted {
    /// Adds those crates of a binary's package that are among the `names` in its source. A contest's
    /// template lists all that the judge has, which would take minutes to build.
    pub(super) fn add(&mut self, workspace: &Workspace, binary: &Binary, names: &BTreeSet<String>) {
        for (key, (table, from)) in &binary.package.dependencies {
            self.listed.insert(key.clone());
            let folder = table
                .get("path")
                .and_then(Value::as_str)
                .map(|it| workspace.source.root().join(from).join(it));
            let folder = folder.map(|it| paths::real(&it).unwrap_or(it));
            // Only a crate's own manifest has its name in code, which often does without these.
            let plain = key.replace('-', "_");
            let short = plain
                .trim_end_matches("_rs")
                .trim_start_matches("rust_")
                .to_owned();
            let mut spellings = [plain, short]
                .into_iter()
                .chain(folder.as_deref().and_then(library_name));
            if !spellings.any(|name| names.contains(&name)) {
                continue;
            }
            let (mut origin, wishes) = (table.clone(), self.crates.entry(key.clone()).or_default());
            let (features, has_defaults) = take_features(&mut origin);
            origin
                .extend(folder.map(|it| ("path".to_owned(), it.to_string_lossy().as_ref().into())));
            wishes.features.extend(features);
            wishes.has_defaults |= has_defaults;
            let package = binary.package.name.clone();
            match wishes
                .origins
                .iter_mut()
                .find(|(known, _)| *known == origin)
            {
                Some((_, packages)) => drop(packages.insert(package)),
                None => wishes.origins.push((origin, [package].into())),
            }
        }
    }

    /// Adds to the archive's crates those that it lacks, each in the newest version that is asked for.
    pub(super) fn add_to(self, archive: &Archive, imported: &mut Imported) -> Result<()> {
        let (own, mut new) = (archive.crates()?, Table::new());
        let unused = Vec::from_iter(
            self.listed
                .into_iter()
                .filter(|it| !self.crates.contains_key(it) && !own.contains_key(it)),
        );
        let mut places = BTreeMap::new();
        let folder_of =
            |value: &Value| Some(archive.problems_dir().join(value.get("path")?.as_str()?));
        own.values()
            .filter_map(folder_of)
            .for_each(|folder| add_packages(&folder, &mut places));
        for (
            name,
            Wishes {
                mut origins,
                features,
                has_defaults,
            },
        ) in self.crates
        {
            for path in origins
                .iter_mut()
                .filter_map(|(origin, _)| origin.get_mut("path"))
            {
                *path = way(
                    &archive.problems_dir(),
                    path.as_str().unwrap_or_default().as_ref(),
                )
                .into();
            }
            let version = |origin: &Table| {
                origin.get("version").map(|it| {
                    it.to_string()
                        .replace(|it: char| !it.is_ascii_digit() && it != '.', "")
                })
            };
            origins.sort_by(|a, b| {
                text::natural_order(
                    &version(&b.0).unwrap_or_default(),
                    &version(&a.0).unwrap_or_default(),
                )
            });
            let mut chosen = origins[0].0.clone();
            if let Some(value) = own.get(&name) {
                chosen = value
                    .clone()
                    .try_into()
                    .unwrap_or_else(|_| Table::from_iter([("version".into(), value.clone())]));
                let present = take_features(&mut chosen).0;
                let lacking =
                    Vec::from_iter(features.into_iter().filter(|it| !present.contains(it)))
                        .join(", ");
                imported.clashes.extend((!lacking.is_empty()).then(|| {
                    format!("problems/Cargo.toml keeps its own {name}, which lacks these features; add them there: {lacking}")
                }));
            } else if let Some(twin) =
                folder_of(&chosen.clone().into()).and_then(|it| twin_in(&it, &mut places))
            {
                imported.clashes.push(format!("{name} was not added, since it would bring a second copy of {twin}; have it use the first, and add it to problems/Cargo.toml"));
            } else {
                let mut entry = chosen.clone();
                entry.extend(
                    (!features.is_empty())
                        .then(|| ("features".to_owned(), Vec::from_iter(features).into())),
                );
                entry
                    .extend((!has_defaults).then(|| ("default-features".to_owned(), false.into())));
                imported.notes.extend(chosen.get("path").map(|path| {
                    format!("{name} was not copied, and is used where it lies: {path}")
                }));
                new.insert(name.clone(), short(entry));
            }
            for (origin, packages) in origins.into_iter().filter(|(origin, _)| *origin != chosen) {
                let (chosen, asked, packages) = (
                    short(chosen.clone()),
                    short(origin),
                    some_of(&Vec::from_iter(packages)),
                );
                imported.clashes.push(format!("an archive has one version of a crate, and its {name} is {chosen}; these packages ask for {asked}: {packages}"));
            }
        }
        let note = format!(
            "no source names these crates, so they were left out: {}",
            some_of(&unused)
        );
        imported.notes.extend((!unused.is_empty()).then_some(note));
        imported.crates = new.keys().cloned().collect();
        archive.add_crates(&new)
    }
}

/// A package that the one in `folder` would bring, and that `places` has elsewhere. With none, all are added.
fn twin_in(folder: &Path, places: &mut BTreeMap<PathBuf, String>) -> Option<String> {
    let mut more = places.clone();
    add_packages(folder, &mut more);
    let mut seen = BTreeSet::new();
    let twin = more
        .values()
        .find(|package| !seen.insert(*package))
        .cloned();
    if twin.is_none() {
        *places = more;
    }
    twin
}

/// A dependency as people write it.
fn short(table: Table) -> Value {
    table
        .get("version")
        .filter(|_| table.len() == 1)
        .cloned()
        .unwrap_or(table.into())
}

/// The path that leads from one absolute folder to another.
fn way(from: &Path, to: &Path) -> String {
    let from = paths::real(from).unwrap_or(from.into());
    let found = from.ancestors().enumerate().find_map(|(steps, shared)| {
        Some(
            PathBuf::from_iter(std::iter::repeat_n("..", steps))
                .join(to.strip_prefix(shared).ok()?),
        )
    });
    paths::slashed(found.unwrap_or(to.into()))
}
