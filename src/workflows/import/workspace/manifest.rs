//! The parts of a `Cargo.toml` that the import of a workspace needs.
//!
//! Serde's errors show the names of these types to the user.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use toml::{Table, Value};

use crate::archive::toml_file::TomlFile;
use crate::model::Edition;

/// A whole `Cargo.toml`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub(super) struct Manifest {
    pub package: Option<PackageTable>,
    pub workspace: Option<WorkspaceTable>,
    pub lib: Option<Target>,
    pub bin: Vec<Target>,
    pub example: Vec<Target>,
    pub dependencies: Table,
    pub dev_dependencies: Table,
}

/// The table `[package]`.
#[derive(Deserialize)]
pub(super) struct PackageTable {
    pub name: String,
    /// A string, or a table if the version is inherited from the workspace.
    pub version: Option<Value>,
    /// A string, or a table if the edition is inherited from the workspace.
    pub edition: Option<Value>,
    #[serde(default)]
    pub metadata: Metadata,
}

/// The table `[workspace]`, with the values that packages can inherit.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct WorkspaceTable {
    pub package: Table,
    pub dependencies: Table,
}

/// The table `[package.metadata]`.
#[derive(Default, Deserialize)]
pub(super) struct Metadata {
    #[serde(rename = "cargo-compete")]
    pub compete: Option<Listing>,
}

/// The table `[package.metadata.cargo-compete]`, which lists the targets that solve problems.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Listing {
    pub bin: BTreeMap<String, Entry>,
    pub example: BTreeMap<String, Entry>,
}

/// One target in a [`Listing`]. The entry's key is the name of the target. In the older form, which
/// has `name` and no `alias`, the key is the alias.
#[derive(Deserialize)]
pub(super) struct Entry {
    pub name: Option<String>,
    pub alias: Option<String>,
    pub problem: Address,
}

/// The two ways to write the URL of a problem.
#[derive(Deserialize)]
#[serde(untagged, expecting = "write the problem's URL, or a table with `url`")]
pub(super) enum Address {
    Url(String),
    Table { url: String },
}

/// One of the tables `[lib]`, `[[bin]]` and `[[example]]`.
#[derive(Deserialize)]
pub(super) struct Target {
    pub name: Option<String>,
    pub path: Option<String>,
    pub edition: Option<Edition>,
}

impl Manifest {
    /// Reads the manifest in `folder`, which may lie outside the workspace. Returns `None` if the
    /// manifest is missing or invalid.
    pub(super) fn in_folder(folder: &Path) -> Option<Self> {
        let file = TomlFile::read(&folder.join("Cargo.toml")).ok()?;
        file.parse().ok()
    }
}

impl Address {
    pub(super) fn url(&self) -> &str {
        match self {
            Self::Url(url) | Self::Table { url } => url,
        }
    }
}

/// Returns a dependency as a table: the short form `"1.0"` becomes `{ version = "1.0" }`.
pub(super) fn dependency_table(dependency: &Value) -> Table {
    if let Ok(table) = dependency.clone().try_into() {
        return table;
    }
    let mut table = Table::new();
    table.insert("version".into(), dependency.clone());
    table
}
