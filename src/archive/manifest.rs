//! Reads and adds the crates under `[dependencies]` in `problems/Cargo.toml`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use toml_edit::{DocumentMut, Item};

use super::toml_file::TomlFile;
use super::{Archive, write};
use crate::support::Diagnostic;

impl Archive {
    /// Returns the path of `problems/Cargo.toml`.
    pub(crate) fn manifest_path(&self) -> PathBuf {
        self.problems_dir().join("Cargo.toml")
    }

    /// Returns the `[dependencies]` of `problems/Cargo.toml`, apart from casebook itself.
    pub(crate) fn crates(&self) -> Result<toml::Table, Diagnostic> {
        let mut manifest: toml::Table = TomlFile::read(&self.manifest_path())?.parse()?;
        let mut crates: toml::Table = match manifest.remove("dependencies") {
            Some(dependencies) => dependencies.try_into().unwrap_or_default(),
            None => toml::Table::new(),
        };
        crates.remove("casebook");
        Ok(crates)
    }

    /// Adds `crates` to `problems/Cargo.toml`. A crate that is already listed there stays as it is.
    pub(crate) fn add_crates(&self, crates: &toml::Table) -> Result<()> {
        write::edit::<toml::Table>(&self.manifest_path(), |manifest| {
            add_dependencies(manifest, crates)
        })
    }
}

/// Adds each of `crates` that the `[dependencies]` of `manifest` lacks.
fn add_dependencies(manifest: &mut DocumentMut, crates: &toml::Table) -> Result<()> {
    let dependencies = manifest
        .entry("dependencies")
        .or_insert(toml_edit::table())
        .as_table_like_mut()
        .context("problems/Cargo.toml: `dependencies` is not a table")?;
    for (name, requirement) in crates {
        // `toml` and `toml_edit` have different types for a value, so the value goes through text.
        let value: toml_edit::Value = requirement.to_string().parse()?;
        dependencies.entry(name).or_insert(Item::Value(value));
    }
    Ok(())
}
