//! Makes one list of the crates that the binaries of many packages use.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use toml::{Table, Value};

use super::WorkspaceReport;
use super::manifest::{Manifest, dependency_table};
use super::packages::{Binary, Dependency, Workspace};
use crate::archive::Archive;
use crate::support::{paths, text};
use crate::workflows::import::package::short_list;

/// The crates that the imported binaries use.
#[derive(Default)]
pub(super) struct WantedCrates {
    /// What is asked of each crate that some source file names, by the crate's name.
    requests: BTreeMap<String, CrateRequest>,
    /// The names of all crates that the packages list, whether or not a source file names them.
    listed_names: BTreeSet<String>,
}

/// What all packages together ask of one crate.
#[derive(Default)]
struct CrateRequest {
    /// The different versions or places that are asked for. There is at least one.
    origins: Vec<Origin>,
    features: BTreeSet<String>,
    wants_default_features: bool,
}

/// Where some packages take a crate from.
struct Origin {
    /// The keys of the dependency that say where it comes from, such as `version` and `path`.
    table: Table,
    package_names: BTreeSet<String>,
}

/// The features that one dependency turns on.
struct Features {
    names: Vec<String>,
    has_defaults: bool,
}

impl WantedCrates {
    /// Adds those dependencies of the package of `binary` that are among the `names_in_source`. The
    /// other dependencies are left out, because a contest's template lists every crate that the
    /// judge has, which would take minutes to build.
    pub(super) fn add_used_by(
        &mut self,
        workspace: &Workspace,
        binary: &Binary,
        names_in_source: &BTreeSet<String>,
    ) {
        for (name, dependency) in &binary.package.dependencies {
            self.listed_names.insert(name.clone());
            let local_folder = local_folder_of(dependency, workspace);
            let is_used = possible_names_in_code(name, local_folder.as_deref())
                .iter()
                .any(|name_in_code| names_in_source.contains(name_in_code));
            if !is_used {
                continue;
            }

            let mut origin = dependency.table.clone();
            let features = take_features(&mut origin);
            if let Some(folder) = local_folder {
                origin.insert("path".into(), folder.to_string_lossy().as_ref().into());
            }
            let request = self.requests.entry(name.clone()).or_default();
            request.add(origin, features, &binary.package.name);
        }
    }

    /// Adds to the archive's dependencies the crates that it lacks, each in the newest version that
    /// is asked for. Tells `report` what was added, left out, or cannot be as a package asks.
    pub(super) fn add_to_archive(
        self,
        archive: &Archive,
        report: &mut WorkspaceReport,
    ) -> Result<()> {
        let existing_crates = archive.crates()?;
        let problems_dir = archive.problems_dir();
        let unused_names: Vec<String> = self
            .listed_names
            .into_iter()
            .filter(|name| !self.requests.contains_key(name) && !existing_crates.contains_key(name))
            .collect();
        let mut local_packages = LocalPackages::default();
        for dependency in existing_crates.values() {
            if let Some(path) = dependency.get("path").and_then(Value::as_str) {
                local_packages.add(&problems_dir.join(path));
            }
        }

        let mut new_crates = Table::new();
        for (name, mut request) in self.requests {
            request.make_paths_relative_to(&problems_dir);
            request.sort_newest_first();
            if let Some(existing) = existing_crates.get(&name) {
                request.compare_with_existing(&name, existing, report);
                continue;
            }

            let newest = &request.origins[0].table;
            if let Some(path) = newest.get("path").and_then(Value::as_str)
                && let Err(duplicate) = local_packages.try_add(&problems_dir.join(path))
            {
                report.crate_conflicts.push(format!(
                    "{name} was not added, because it needs a second copy of {duplicate}; \
                     make {name} use the first copy, then add it to problems/Cargo.toml"
                ));
            } else {
                if let Some(path) = newest.get("path") {
                    let note =
                        format!("{name} was not copied, and is used from its own folder: {path}");
                    report.notes.push(note);
                }
                new_crates.insert(name.clone(), request.to_dependency(newest));
            }
            request.warn_of_other_origins(&name, newest, report);
        }

        if !unused_names.is_empty() {
            report.notes.push(format!(
                "no source file uses these crates, so they were left out: {}",
                short_list(&unused_names)
            ));
        }
        report.crates = new_crates.keys().cloned().collect();
        archive.add_crates(&new_crates)
    }
}

impl CrateRequest {
    /// Records that the package `package_name` wants the crate from `origin`, with `features`.
    fn add(&mut self, origin: Table, features: Features, package_name: &str) {
        self.features.extend(features.names);
        self.wants_default_features |= features.has_defaults;
        if let Some(known) = self.origins.iter_mut().find(|known| known.table == origin) {
            known.package_names.insert(package_name.into());
        } else {
            self.origins.push(Origin {
                table: origin,
                package_names: BTreeSet::from([package_name.into()]),
            });
        }
    }

    /// Rewrites the absolute `path` of each origin so that it starts from `folder`.
    fn make_paths_relative_to(&mut self, folder: &Path) {
        for origin in &mut self.origins {
            if let Some(path) = origin.table.get_mut("path") {
                let absolute_path = Path::new(path.as_str().unwrap_or_default());
                *path = relative_path(folder, absolute_path).into();
            }
        }
    }

    fn sort_newest_first(&mut self) {
        self.origins
            .sort_by(|a, b| text::natural_order(&b.version_number(), &a.version_number()));
    }

    /// Warns in `report` if the archive's `existing` dependency on the crate `name` lacks a feature
    /// that this request wants, or comes from another version or place. The archive's dependency is
    /// never changed.
    fn compare_with_existing(&self, name: &str, existing: &Value, report: &mut WorkspaceReport) {
        let mut existing_origin = dependency_table(existing);
        let existing_features = take_features(&mut existing_origin);
        let missing_features: Vec<&str> = self
            .features
            .iter()
            .filter(|feature| !existing_features.names.contains(feature))
            .map(String::as_str)
            .collect();
        let missing_list = missing_features.join(", ");
        if !missing_list.is_empty() {
            report.crate_conflicts.push(format!(
                "problems/Cargo.toml keeps its own {name}, which lacks these features; \
                 add them there: {missing_list}"
            ));
        }
        let has_defaults = existing_features.has_defaults
            || existing_features
                .names
                .iter()
                .any(|feature| feature == "default");
        if self.wants_default_features && !has_defaults {
            report.crate_conflicts.push(format!(
                "problems/Cargo.toml keeps its own {name}, which lacks the default features; \
                 remove `default-features = false` there"
            ));
        }
        self.warn_of_other_origins(name, &existing_origin, report);
    }

    /// Warns in `report` of the packages that want the crate `name` from another origin than the
    /// archive's `chosen_origin`.
    fn warn_of_other_origins(
        &self,
        name: &str,
        chosen_origin: &Table,
        report: &mut WorkspaceReport,
    ) {
        for origin in &self.origins {
            if origin.table == *chosen_origin {
                continue;
            }
            let chosen = shortest_form(chosen_origin.clone());
            let asked = shortest_form(origin.table.clone());
            let package_names: Vec<String> = origin.package_names.iter().cloned().collect();
            let packages = short_list(&package_names);
            report.crate_conflicts.push(format!(
                "an archive can have only one version of a crate, and its {name} is {chosen}; \
                 these packages ask for {asked}: {packages}"
            ));
        }
    }

    /// Returns the dependency that takes the crate from `origin`, with every requested feature.
    fn to_dependency(&self, origin: &Table) -> Value {
        let mut table = origin.clone();
        if !self.features.is_empty() {
            let features: Vec<String> = self.features.iter().cloned().collect();
            table.insert("features".into(), features.into());
        }
        if !self.wants_default_features {
            table.insert("default-features".into(), Value::Boolean(false));
        }
        shortest_form(table)
    }
}

impl Origin {
    /// Returns the digits and dots of the version: `1.2` for `"=1.2"`, and "" for no version.
    fn version_number(&self) -> String {
        let Some(version) = self.table.get("version") else {
            return String::new();
        };
        let mut number = version.to_string();
        number.retain(|c| c.is_ascii_digit() || c == '.');
        number
    }
}

/// The packages that the archive reaches through dependencies with a `path`. Cargo refuses two
/// packages with the same name and version in different folders.
#[derive(Clone, Default)]
struct LocalPackages {
    /// The name and version of the package in each folder, as in `library 0.1.0`.
    id_by_folder: BTreeMap<PathBuf, String>,
}

impl LocalPackages {
    /// Adds the package in `folder`, and each package that it reaches by a path. A folder without a
    /// readable package is ignored.
    fn add(&mut self, folder: &Path) {
        let Ok(folder) = paths::canonical(folder) else {
            return;
        };
        let Some(manifest) = Manifest::in_folder(&folder) else {
            return;
        };
        let Some(package) = &manifest.package else {
            return;
        };

        let stated_version = package.version.as_ref().and_then(Value::as_str);
        let version = stated_version.unwrap_or("0.0.0");
        let id = format!("{} {version}", package.name);
        let was_known = self.id_by_folder.insert(folder.clone(), id).is_some();
        if was_known {
            return;
        }
        for dependency in manifest.dependencies.values() {
            if let Some(path) = dependency.get("path").and_then(Value::as_str) {
                self.add(&folder.join(path));
            }
        }
    }

    /// Adds the package in `folder`, and each package that it reaches by a path. If two folders
    /// would then hold the same name and version, nothing is added, and the error is that name and
    /// version.
    fn try_add(&mut self, folder: &Path) -> Result<(), String> {
        let mut extended = self.clone();
        extended.add(folder);

        let mut seen_ids = BTreeSet::new();
        for id in extended.id_by_folder.values() {
            if !seen_ids.insert(id) {
                return Err(id.clone());
            }
        }
        *self = extended;
        Ok(())
    }
}

/// Returns the absolute folder of a `dependency` that has a `path`, or `None` for any other.
fn local_folder_of(dependency: &Dependency, workspace: &Workspace) -> Option<PathBuf> {
    let path = dependency.table.get("path")?.as_str()?;
    let base_folder = workspace.source.root().join(&dependency.base_folder);
    let folder = base_folder.join(path);
    Some(paths::canonical(&folder).unwrap_or(folder))
}

/// Returns the names by which code may refer to the dependency `name`. Only the crate's own
/// manifest has the true name, and it can be read only for a crate in a `local_folder`. For other
/// crates the name is guessed: code often leaves out `rust_` and `_rs`.
fn possible_names_in_code(name: &str, local_folder: Option<&Path>) -> Vec<String> {
    let identifier = name.replace('-', "_");
    let shortened = identifier
        .trim_end_matches("_rs")
        .trim_start_matches("rust_")
        .to_owned();
    let mut names = vec![identifier, shortened];
    if let Some(stated_name) = local_folder.and_then(library_name) {
        names.push(stated_name);
    }
    names
}

/// Returns the name that the manifest in `folder` gives to its library, if it gives one.
fn library_name(folder: &Path) -> Option<String> {
    Manifest::in_folder(folder)?.lib?.name
}

/// Removes from `dependency` the keys that do not say where the crate comes from. Returns the
/// features that those keys turned on.
fn take_features(dependency: &mut Table) -> Features {
    dependency.remove("optional");
    let mut has_defaults = true;
    for key in ["default-features", "default_features"] {
        if dependency.remove(key) == Some(Value::Boolean(false)) {
            has_defaults = false;
        }
    }
    let names = match dependency.remove("features") {
        Some(list) => list.try_into().unwrap_or_default(),
        None => Vec::new(),
    };
    Features {
        names,
        has_defaults,
    }
}

/// Returns `dependency` as people write it: `{ version = "1.0" }` becomes `"1.0"`.
fn shortest_form(dependency: Table) -> Value {
    match dependency.get("version") {
        Some(version) if dependency.len() == 1 => version.clone(),
        _ => Value::Table(dependency),
    }
}

/// Returns the path that leads from the absolute folder `from` to the absolute folder `to`. Returns
/// `to` itself if the two have no common ancestor, as on different drives.
fn relative_path(from: &Path, to: &Path) -> String {
    let from = paths::canonical(from).unwrap_or(from.into());
    let mut way_up = PathBuf::new();
    for ancestor in from.ancestors() {
        if let Ok(way_down) = to.strip_prefix(ancestor) {
            return paths::with_forward_slashes(way_up.join(way_down));
        }
        way_up.push("..");
    }
    paths::with_forward_slashes(to)
}
