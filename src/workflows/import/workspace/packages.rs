//! Finds the packages of a workspace, and the binaries that cargo-compete lists in them.

use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use toml::{Table, Value};

use super::WorkspaceReport;
use super::manifest::{Entry, Manifest, PackageTable, Target, WorkspaceTable, dependency_table};
use crate::archive::toml_file::TomlFile;
use crate::model::Edition;
use crate::support::{paths, text};
use crate::workflows::import::package::short_list;
use crate::workflows::import::source::{Source, join};

/// The configuration file of cargo-compete, which lies at the root of a workspace.
pub(super) const CONFIG: &str = "compete.toml";

/// Where a suite is, unless the configuration says otherwise.
const USUAL_SUITE_TEMPLATE: &str = "{{ manifest_dir }}/testcases/{{ bin_alias }}.yml";

/// A workspace of cargo-compete, or one of its packages that lies alone.
pub(super) struct Workspace {
    /// The folder that has the configuration, or else the folder that the user named.
    pub source: Source,
    /// The Liquid template for the path of a binary's test suite.
    pub suite_template: String,
    /// The path in `source` of the folder that the user named. Only its packages are imported.
    requested_folder: String,
}

/// One binary or example that solves a problem.
pub(super) struct Binary {
    pub package: Rc<CargoPackage>,
    /// The name of the target for cargo, such as `abc300-a`.
    pub name: String,
    /// The short name of the problem, such as `a`.
    pub alias: String,
    pub url: String,
    pub edition: Edition,
    /// The path of the root source file in the workspace, or `None` if none was found.
    path: Option<String>,
}

/// A package of cargo in the workspace.
pub(super) struct CargoPackage {
    pub name: String,
    /// The path of the package's folder in the workspace.
    pub folder: String,
    /// The dependencies by name. The package's own library is among them.
    pub dependencies: BTreeMap<String, Dependency>,
    edition: Edition,
}

/// One dependency of a package.
pub(super) struct Dependency {
    /// The keys that the manifest gives, such as `version`, `path` and `features`.
    pub table: Table,
    /// The folder of the workspace that the `path` in `table` is relative to.
    pub base_folder: String,
}

/// The contents of `compete.toml`.
#[derive(Deserialize)]
struct Config {
    #[serde(rename = "test-suite")]
    suite_template: Option<String>,
}

/// The values that a package can inherit from cargo's workspace, and that workspace's folder.
#[derive(Default)]
struct Inheritable {
    values: WorkspaceTable,
    folder: String,
}

impl Workspace {
    /// Opens the folder `path`. Returns `None` unless the folder has a `compete.toml`, or a
    /// `Cargo.toml` that mentions cargo-compete.
    pub(super) fn open(path: &Path) -> Result<Option<Self>> {
        let Ok(real_path) = paths::canonical(path) else {
            return Ok(None);
        };
        let manifest = TomlFile::read(&real_path.join("Cargo.toml")).unwrap_or_default();
        if !real_path.join(CONFIG).exists() && !manifest.text.contains("cargo-compete") {
            return Ok(None);
        }

        let root = real_path
            .ancestors()
            .find(|folder| folder.join(CONFIG).exists())
            .unwrap_or(&real_path);
        let shown_root = if root == real_path { path } else { root };
        let source = Source::open(root, shown_root)?;

        let mut stated_template = None;
        if source.has_file(CONFIG) {
            stated_template = parse_toml::<Config>(&source, CONFIG)?.suite_template;
        }
        Ok(Some(Self {
            requested_folder: source.relative(&real_path),
            suite_template: stated_template.unwrap_or(USUAL_SUITE_TEMPLATE.into()),
            source,
        }))
    }

    /// Returns the binaries of every package at any depth of the requested folder. A folder or a
    /// package that cannot be read becomes an error in `report`, and the search goes on.
    pub(super) fn find_binaries(&self, report: &mut WorkspaceReport) -> Vec<Binary> {
        let mut binaries = Vec::new();
        let mut unlisted_files = Vec::new();
        let mut pending_folders = vec![self.requested_folder.clone()];
        while let Some(folder) = pending_folders.pop() {
            match self.source_subfolders(&folder) {
                // The stack is filled backwards, so that the folders are visited in order.
                Ok(subfolders) => pending_folders.extend(subfolders.into_iter().rev()),
                Err(error) => {
                    report.errors.push(error.into());
                    continue;
                }
            }
            match self.read_package(&folder, &mut unlisted_files) {
                Ok(package_binaries) => binaries.extend(package_binaries),
                Err(error) => report.errors.push(error.into()),
            }
        }

        if !unlisted_files.is_empty() {
            report.notes.push(format!(
                "cargo-compete lists no problem for these files, so they were left out: {}",
                short_list(&unlisted_files)
            ));
        }
        binaries
    }

    /// Returns the paths of the subfolders of `folder`, without those that hold build output.
    fn source_subfolders(&self, folder: &str) -> Result<Vec<String>> {
        let mut subfolders = Vec::new();
        for entry in self.source.list(folder)? {
            if entry.is_folder
                && entry.name != "target"
                && !self.source.has_file(&join(&entry.path, "CACHEDIR.TAG"))
            {
                subfolders.push(entry.path);
            }
        }
        Ok(subfolders)
    }

    /// Returns the binaries that cargo-compete lists for the package in `folder`, if there is a
    /// package. Adds the other Rust files of its `src/bin` to `unlisted_files`.
    fn read_package(&self, folder: &str, unlisted_files: &mut Vec<String>) -> Result<Vec<Binary>> {
        let manifest_path = join(folder, "Cargo.toml");
        if !self.source.has_file(&manifest_path) {
            return Ok(Vec::new());
        }
        let manifest: Manifest = parse_toml(&self.source, &manifest_path)?;
        let Some(package_table) = &manifest.package else {
            return Ok(Vec::new());
        };

        let inheritable = self.find_inheritable(folder);
        let edition = package_edition(package_table, &inheritable)
            .with_context(|| self.source.display_path(&manifest_path))?;
        let mut dependencies = read_dependencies(&manifest, folder, &inheritable);
        if manifest.lib.is_some() || self.source.has_file(&join(folder, "src/lib.rs")) {
            dependencies.insert(package_table.name.clone(), own_library(folder));
        }
        let package = Rc::new(CargoPackage {
            name: package_table.name.clone(),
            folder: folder.into(),
            dependencies,
            edition,
        });

        let mut binaries = Vec::new();
        if let Some(listing) = &package_table.metadata.compete {
            for (key, entry) in &listing.bin {
                binaries.push(self.read_binary(&package, key, entry, &manifest.bin, "src/bin"));
            }
            for (key, entry) in &listing.example {
                let targets = &manifest.example;
                binaries.push(self.read_binary(&package, key, entry, targets, "examples"));
            }
        }
        binaries.sort_by(|a, b| text::natural_order(&a.alias, &b.alias));

        for file in self.source.list(&join(folder, "src/bin"))? {
            let is_listed = binaries
                .iter()
                .any(|binary| binary.path.as_ref() == Some(&file.path));
            if file.path.ends_with(".rs") && !is_listed {
                unlisted_files.push(file.path);
            }
        }
        Ok(binaries)
    }

    /// Returns the binary that cargo-compete lists as `entry` under `key`. `targets` are the
    /// manifest's tables for this kind of target, and cargo looks for such a target's source in
    /// `usual_folder` unless its table gives a path.
    fn read_binary(
        &self,
        package: &Rc<CargoPackage>,
        key: &str,
        entry: &Entry,
        targets: &[Target],
        usual_folder: &str,
    ) -> Binary {
        let alias = entry.alias.as_deref().unwrap_or(key);
        // In the older form of an entry, the key is the alias and `name` is the target.
        let name = match &entry.name {
            Some(name) if entry.alias.is_none() => name,
            _ => key,
        };

        let target = targets
            .iter()
            .find(|target| target.name.as_deref() == Some(name));
        let path = match target.and_then(|target| target.path.as_deref()) {
            Some(stated) => Some(join(&package.folder, stated.trim_start_matches("./"))),
            None => self.find_root_file(package, name, usual_folder),
        };
        let stated_edition = target.and_then(|target| target.edition);
        Binary {
            package: Rc::clone(package),
            name: name.into(),
            alias: alias.into(),
            url: entry.problem.url().into(),
            edition: stated_edition.unwrap_or(package.edition),
            path,
        }
    }

    /// Returns the root file of the target `name`, if it is in a place where cargo looks by itself.
    fn find_root_file(
        &self,
        package: &CargoPackage,
        name: &str,
        usual_folder: &str,
    ) -> Option<String> {
        let mut candidates = vec![
            format!("{usual_folder}/{name}.rs"),
            format!("{usual_folder}/{name}/main.rs"),
        ];
        if name == package.name {
            candidates.push("src/main.rs".into());
        }
        candidates
            .iter()
            .map(|candidate| join(&package.folder, candidate))
            .find(|path| self.source.has_file(path))
    }

    /// Returns the nearest `[workspace]` table in or above `package_folder`, or an empty table.
    fn find_inheritable(&self, package_folder: &str) -> Inheritable {
        for ancestor in Path::new(package_folder).ancestors() {
            let folder = paths::with_forward_slashes(ancestor);
            let manifest = parse_toml::<Manifest>(&self.source, &join(&folder, "Cargo.toml"));
            if let Ok(manifest) = manifest
                && let Some(values) = manifest.workspace
            {
                return Inheritable { values, folder };
            }
        }
        Inheritable::default()
    }
}

impl Binary {
    /// Returns the path of the binary's root source file in the workspace. Fails if there is none.
    pub(super) fn root_file(&self) -> Result<String> {
        self.path.clone().with_context(|| {
            let name = &self.name;
            format!(
                "{}: `{name}` has no source file; add a [[bin]] with a `path` for it",
                join(&self.package.folder, "Cargo.toml")
            )
        })
    }
}

fn parse_toml<T: DeserializeOwned>(source: &Source, path: &str) -> Result<T> {
    let file = TomlFile::new(source.display_path(path).into(), source.text(path)?);
    Ok(file.parse()?)
}

/// Returns the edition that `package` states or inherits. Without one, cargo uses the edition 2015.
fn package_edition(package: &PackageTable, inheritable: &Inheritable) -> Result<Edition> {
    let stated = match &package.edition {
        // A table can only be `edition.workspace = true`.
        Some(Value::Table(_)) => inheritable.values.package.get("edition"),
        own_edition => own_edition.as_ref(),
    };
    match stated {
        Some(value) => Edition::try_from(value.clone()).map_err(anyhow::Error::msg),
        None => Ok(Edition::E2015),
    }
}

/// Returns the dependencies of the package in `folder`, which has this `manifest`. An ordinary
/// dependency replaces a dev-dependency with the same name.
fn read_dependencies(
    manifest: &Manifest,
    folder: &str,
    inheritable: &Inheritable,
) -> BTreeMap<String, Dependency> {
    let mut dependencies = BTreeMap::new();
    for (name, value) in manifest
        .dev_dependencies
        .iter()
        .chain(&manifest.dependencies)
    {
        let mut own_table = dependency_table(value);
        let inherits = own_table.remove("workspace").is_some();
        let dependency = match inheritable.values.dependencies.get(name) {
            Some(inherited) if inherits => Dependency {
                table: with_features_of(dependency_table(inherited), &own_table),
                base_folder: inheritable.folder.clone(),
            },
            _ => Dependency {
                table: own_table,
                base_folder: folder.into(),
            },
        };
        dependencies.insert(name.clone(), dependency);
    }
    dependencies
}

/// Returns the `inherited` dependency, with the features of the package's `own_table` added.
fn with_features_of(mut inherited: Table, own_table: &Table) -> Table {
    let mut features = Vec::new();
    for table in [&inherited, own_table] {
        if let Some(Value::Array(more)) = table.get("features") {
            features.extend_from_slice(more);
        }
    }
    inherited.insert("features".into(), features.into());
    inherited
}

/// Returns a dependency on the library of the package in `folder`, which its binaries can use.
fn own_library(folder: &str) -> Dependency {
    let mut table = Table::new();
    table.insert("path".into(), ".".into());
    Dependency {
        table,
        base_folder: folder.into(),
    }
}
