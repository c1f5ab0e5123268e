//! The crates under `[dependencies]` in `problems/Cargo.toml`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use toml_edit::{DocumentMut, Item};

use super::Archive;
use super::toml_file::TomlFile;
use crate::support::Diagnostic;

impl Archive {
    pub(crate) fn manifest(&self) -> PathBuf {
        self.problems_dir().join("Cargo.toml")
    }

    /// Its dependencies, apart from casebook.
    pub(crate) fn crates(&self) -> Result<toml::Table, Diagnostic> {
        let mut manifest: toml::Table = TomlFile::read(&self.manifest())?.parse()?;
        let crates = manifest
            .remove("dependencies")
            .and_then(|it| it.try_into().ok());
        let mut crates: toml::Table = crates.unwrap_or_default();
        crates.remove("casebook");
        Ok(crates)
    }

    /// Adds those of `crates` that it lacks.
    pub(crate) fn add_crates(&self, crates: &toml::Table) -> Result<()> {
        super::write::edit::<toml::Table>(&self.manifest(), |document: &mut DocumentMut| {
            let own = document
                .entry("dependencies")
                .or_insert(toml_edit::table())
                .as_table_like_mut();
            let own = own.context("problems/Cargo.toml: `dependencies` is not a table")?;
            for (name, value) in crates {
                own.entry(name)
                    .or_insert(Item::Value(value.to_string().parse()?));
            }
            Ok(())
        })
    }
}
