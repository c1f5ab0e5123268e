//! Follows the crates that `problems/Cargo.toml` names by path, which can change at any time.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Deserialize;

use super::fingerprint::{Fingerprint, read_dep_info};
use super::folders::children_of;
use super::inputs::InputLog;
use super::lookups::rust_module_lookups;
use super::recipe::parse_cargo_messages;
use super::wrapper::JUDGE_CFG_FLAG;
use crate::support::Digest;
use crate::support::files::write_atomically;

/// A crate that cargo has built from a path, or the build script of such a crate. The fields are
/// read from one of cargo's JSON messages.
#[derive(Deserialize)]
pub(super) struct LocalCrate {
    package_id: String,
    manifest_path: PathBuf,
    target: LocalTarget,
    /// The files that the build has produced.
    filenames: Vec<PathBuf>,
    /// Whether cargo has kept an earlier build, and has compiled nothing.
    #[serde(rename = "fresh")]
    was_reused: bool,
    /// What the crate was compiled from. `None` if only cargo can tell.
    #[serde(skip)]
    sources: Option<Vec<Fingerprint>>,
}

/// The library or the build script that a message of cargo is about.
#[derive(Deserialize)]
struct LocalTarget {
    kind: Vec<String>,
    src_path: PathBuf,
}

impl LocalCrate {
    /// Returns the crates from a path that cargo's JSON `messages` name, except for the package of
    /// `problems_manifest` itself. cargo has run in the folder `root`.
    pub(super) fn find_all(messages: &[u8], problems_manifest: &Path, root: &Path) -> Vec<Self> {
        let mut local_crates = Vec::new();
        for mut built in parse_cargo_messages::<Self>(messages) {
            if built.package_id.starts_with("path+") && built.manifest_path != problems_manifest {
                built.sources = built.read_sources(root);
                local_crates.push(built);
            }
        }
        local_crates
    }

    /// Tells `log` about as many of the crate's files as are known.
    pub(super) fn add_files_to(&self, log: &mut InputLog) {
        if let Some(sources) = &self.sources {
            log.add_fingerprints(sources);
        }
        log.inputs.files.insert(self.manifest_path.clone());
        log.inputs.files.insert(self.target.src_path.clone());
    }

    fn is_build_script(&self) -> bool {
        self.target.kind == ["custom-build"]
    }

    /// Returns the path of the `.d` file in which rustc has listed what it read for this crate.
    fn dep_info_path(&self) -> Option<PathBuf> {
        let built_file = self.filenames.first()?;
        if self.is_build_script() {
            // A build script has a folder to itself.
            return children_of(built_file.parent()?)
                .into_iter()
                .find(|file| file.extension() == Some("d".as_ref()));
        }
        // The list for `libNAME.rlib` is `NAME.d`.
        let name = built_file.file_stem()?.to_str()?.strip_prefix("lib")?;
        Some(built_file.with_file_name(format!("{name}.d")))
    }

    /// Returns the built file whose removal makes cargo build this crate again.
    fn built_file(&self) -> Option<PathBuf> {
        if self.is_build_script() {
            // cargo's message names only a link to the script. The real file is named like the
            // dependency file.
            let dep_info = self.dep_info_path()?;
            return Some(dep_info.with_extension(std::env::consts::EXE_EXTENSION));
        }
        self.filenames.first().cloned()
    }

    /// Records the files that rustc has read for this crate, and the other paths that its modules
    /// could have. Returns `None` if rustc's list cannot be read. Relative paths start at `root`.
    fn read_sources(&self, root: &Path) -> Option<Vec<Fingerprint>> {
        let mut sources = read_dep_info(&self.dep_info_path()?, root)?;
        sources.extend(rust_module_lookups(&sources));
        Some(sources)
    }

    /// Returns the files besides the sources that cargo reads or looks for: a build script, the
    /// crate's manifest, and each manifest that may be that of its workspace. A crate can inherit
    /// keys and features from its workspace.
    fn files_read_by_cargo(&self) -> Vec<PathBuf> {
        let crate_folder = self.manifest_path.with_file_name("");
        let mut files = vec![crate_folder.join("build.rs")];
        for folder in crate_folder.ancestors() {
            files.push(folder.join("Cargo.toml"));
        }

        // The key `package.workspace` names a workspace that is not above the crate.
        let text = fs::read_to_string(&self.manifest_path).unwrap_or_default();
        let manifest: toml::Table = text.parse().unwrap_or_default();
        if let Some(package) = manifest.get("package")
            && let Some(workspace) = package.get("workspace").and_then(toml::Value::as_str)
        {
            files.push(crate_folder.join(workspace).join("Cargo.toml"));
        }
        files
    }
}

/// Removes each build that cargo has reused although the crate's sources have changed. Returns
/// whether there was such a build, in which case cargo has to run again.
///
/// cargo goes by modification times, so it misses an older copy of a file that is moved into place.
/// Nor does cargo know which flag casebook's wrapper of `rustc` adds. So a digest of the sources
/// and that flag is kept in a `.sources` file beside each build, and this function brings those
/// files up to date.
pub(super) fn remove_stale_builds(local_crates: &[LocalCrate]) -> Result<bool> {
    let mut has_removed_any = false;
    for local_crate in local_crates {
        let Some(sources) = &local_crate.sources else {
            continue;
        };
        let Some(built_file) = local_crate.built_file() else {
            continue;
        };

        let present_digest = digest_of_sources(sources).to_string();
        let digest_file = built_file.with_extension("sources");
        let saved_digest = fs::read_to_string(&digest_file).ok();
        if saved_digest.as_ref() == Some(&present_digest) {
            continue;
        }

        // A crate that cargo has just compiled is current. Without a saved digest, nothing shows
        // that the sources have changed.
        if local_crate.was_reused && saved_digest.is_some() {
            fs::remove_file(&built_file)
                .with_context(|| format!("cannot remove {}", built_file.display()))?;
            has_removed_any = true;
        }
        write_atomically(&digest_file, present_digest)?;
    }
    Ok(has_removed_any)
}

/// Returns one digest for the content of all `sources` and for the flag that casebook's wrapper of
/// `rustc` adds to every crate.
fn digest_of_sources(sources: &[Fingerprint]) -> Digest {
    let mut content_digests = Vec::new();
    for source in sources {
        if let Fingerprint::Content(_path, Some(digest)) = source {
            content_digests.push(*digest);
        }
    }
    Digest::of_value(&(JUDGE_CFG_FLAG, content_digests))
}

/// Records all the files that `local_crates` are built from. Returns `None` if only cargo can
/// follow those files.
pub(super) fn fingerprints_of(local_crates: Vec<LocalCrate>) -> Option<Vec<Fingerprint>> {
    let mut fingerprints = Vec::new();
    for local_crate in local_crates {
        // What a build script does may depend on anything.
        if local_crate.is_build_script() {
            return None;
        }
        for file in local_crate.files_read_by_cargo() {
            fingerprints.push(Fingerprint::content(file));
        }
        fingerprints.extend(local_crate.sources?);
    }
    Some(fingerprints)
}
