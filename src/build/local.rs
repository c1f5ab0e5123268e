//! Follows the crates that `problems/Cargo.toml` names by path, which can change at any time.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Deserialize;

use super::cache::{Ingredient, read_dep_info};
use super::lookups;
use super::reads::Trace;
use super::recipe::JUDGE_CFG;
use crate::support::Digest;
use crate::support::files::write_atomically;

/// A crate that cargo has built from a path, or the build script of one.
#[derive(Deserialize)]
pub(super) struct LocalCrate {
    package_id: String,
    manifest_path: PathBuf,
    target: Target,
    filenames: Vec<PathBuf>,
    /// Whether cargo kept an earlier build.
    fresh: bool,
    /// What it was compiled from. `None` if only cargo can tell.
    #[serde(skip)]
    sources: Option<Vec<Ingredient>>,
}

#[derive(Deserialize)]
struct Target {
    kind: Vec<String>,
    src_path: PathBuf,
}

impl LocalCrate {
    /// Those that cargo's JSON messages name, apart from the package of `own_manifest`.
    pub(super) fn all_in(messages: &[u8], own_manifest: &Path, root: &Path) -> Vec<Self> {
        messages
            .split(|&byte| byte == b'\n')
            .filter_map(|line| serde_json::from_slice::<Self>(line).ok())
            .filter(|it| it.package_id.starts_with("path+") && it.manifest_path != own_manifest)
            .map(|it| Self {
                sources: it.read_sources(root),
                ..it
            })
            .collect()
    }

    /// Notes as many of its files as are known.
    pub(super) fn add_to(&self, trace: &mut Trace) {
        trace.add(self.sources.as_deref().unwrap_or_default());
        trace
            .reads
            .files
            .extend([self.manifest_path.clone(), self.target.src_path.clone()]);
    }

    fn is_build_script(&self) -> bool {
        self.target.kind == ["custom-build"]
    }

    /// The file in which rustc has listed what it read.
    fn dep_info(&self) -> Option<PathBuf> {
        let built = self.filenames.first()?;
        if self.is_build_script() {
            let mut files = fs::read_dir(built.parent()?)
                .ok()?
                .flatten()
                .map(|entry| entry.path());
            return files.find(|file| file.extension() == Some("d".as_ref()));
        }
        let name = built.file_stem()?.to_str()?.strip_prefix("lib")?;
        Some(built.with_file_name(format!("{name}.d")))
    }

    /// The file without which cargo builds it again. It names only a link to that of a build script.
    fn product(&self) -> Option<PathBuf> {
        if self.is_build_script() {
            return Some(
                self.dep_info()?
                    .with_extension(std::env::consts::EXE_EXTENSION),
            );
        }
        self.filenames.first().cloned()
    }

    fn read_sources(&self, root: &Path) -> Option<Vec<Ingredient>> {
        let mut read = read_dep_info(&self.dep_info()?, root)?;
        read.extend(lookups::of_rust(&read));
        Some(read)
    }

    /// The files beside its sources that cargo reads or looks for: its manifest, a build script,
    /// and each manifest that may be its workspace's, from which it can inherit keys and features.
    fn cargo_files(&self) -> Vec<PathBuf> {
        let folder = self.manifest_path.with_file_name("");
        let mut files = vec![folder.join("build.rs")];
        files.extend(folder.ancestors().map(|above| above.join("Cargo.toml")));
        let manifest = fs::read_to_string(&self.manifest_path).unwrap_or_default();
        let manifest: toml::Table = manifest.parse().unwrap_or_default();
        let workspace = manifest
            .get("package")
            .and_then(|package| package.get("workspace"));
        if let Some(workspace) = workspace.and_then(toml::Value::as_str) {
            files.push(folder.join(workspace).join("Cargo.toml"));
        }
        files
    }
}

/// Removes each product that cargo kept although its files changed, and says if there was one.
///
/// cargo goes by modification times, so it misses an older copy that is moved into place. Nor does
/// it know what its wrapper adds to a command.
pub(super) fn discard_stale(crates: &[LocalCrate]) -> Result<bool> {
    let mut discarded = false;
    for local in crates {
        let (Some(sources), Some(product)) = (&local.sources, local.product()) else {
            continue;
        };
        let contents = sources.iter().filter_map(|source| match source {
            Ingredient::Content(_, digest) => *digest,
            _ => None,
        });
        let digest = Digest::of_value(&(JUDGE_CFG, contents.collect::<Vec<_>>())).to_string();
        let note = product.with_extension("sources");
        let noted = fs::read_to_string(&note).ok();
        if noted.as_ref() == Some(&digest) {
            continue;
        }
        if local.fresh && noted.is_some() {
            fs::remove_file(&product)
                .with_context(|| format!("cannot remove {}", product.display()))?;
            discarded = true;
        }
        write_atomically(&note, digest)?;
    }
    Ok(discarded)
}

/// All the files of these crates. `None` if only cargo can follow them.
pub(super) fn ingredients(crates: Vec<LocalCrate>) -> Option<Vec<Ingredient>> {
    let mut ingredients = Vec::new();
    for local in crates {
        // What a build script does may depend on anything.
        if local.is_build_script() {
            return None;
        }
        ingredients.extend(local.cargo_files().into_iter().map(Ingredient::content));
        ingredients.extend(local.sources?);
    }
    Some(ingredients)
}
