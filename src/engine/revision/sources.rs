//! Tells whether two copies of a repository have the same sources for one solution, so that the
//! solution need be neither built nor timed in both.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use crate::archive::MARKER;
use crate::archive::modules::LIBRARY;
use crate::build::BuildInputs;
use crate::engine::Engine;
use crate::model::{Code, Problem};
use crate::support::{Digest, paths};

/// cargo and rustup look for these files in an archive's root, and in every folder above it.
const RUST_CONFIGURATION_FILES: [&str; 6] = [
    "Cargo.toml",
    "Cargo.lock",
    ".cargo/config",
    ".cargo/config.toml",
    "rust-toolchain",
    "rust-toolchain.toml",
];

/// All in a repository that one solution is built from, or that it can load while it runs. Each
/// path starts at the top of the repository. The absence of a file counts too.
#[derive(Clone, Default)]
pub(crate) struct Sources {
    /// Files, and folders with all that is in them.
    contents: BTreeSet<PathBuf>,
    /// The paths for which it matters only whether they exist.
    presences: BTreeSet<PathBuf>,
    /// Each of these files stands for all the files beside it that have its extension.
    neighbours: BTreeSet<PathBuf>,
}

impl Sources {
    /// Returns the sources of `code`, which `engine` has built for `problem`. `inputs` is what the
    /// engine's builds have read, and `top` is the top of the repository. Returns `None` if the
    /// sources are not known.
    pub(super) fn of(
        engine: &Engine<'_>,
        problem: &Problem,
        code: &Code,
        inputs: &BTreeMap<PathBuf, BuildInputs>,
        top: &Path,
    ) -> Option<Self> {
        let archive = engine.archive;
        let origin = match code.source() {
            Some(source) => &source.path,
            None => problem.module.as_ref()?,
        };
        let own_inputs = inputs.get(origin)?;

        let mut files: Vec<PathBuf> = own_inputs.files.iter().cloned().collect();
        files.extend(engine.builder.files_named_by(origin));
        files.push(archive.root.join(MARKER));
        files.push(problem.toml_path());
        for readable in &archive.config.sandbox.read {
            files.push(archive.root.join(paths::expand_home(readable.get_ref())));
        }
        if let Some(crate_inputs) = inputs.get(&archive.manifest_path())
            && own_inputs
                .files
                .iter()
                .any(|file| file.extension() == Some("rs".as_ref()))
        {
            files.extend(crate_inputs.files.iter().cloned());
            for folder in archive.root.ancestors() {
                files.extend(RUST_CONFIGURATION_FILES.map(|name| folder.join(name)));
            }
        }

        // A file that git does not reach is the same for every commit. But a solution that lies
        // there has no history to compare.
        within(top, origin)?;
        let library = archive.problems_dir().join(LIBRARY);
        let neighbours = own_inputs.neighbours.iter();
        Some(Self {
            contents: files.iter().filter_map(|file| within(top, file)).collect(),
            presences: within(top, &library).into_iter().collect(),
            neighbours: neighbours.filter_map(|file| within(top, file)).collect(),
        })
    }

    /// Returns whether these sources are the same in the copies of the repository at two tops.
    pub(crate) fn are_same_in(&self, top: &Path, other_top: &Path) -> bool {
        for path in &self.presences {
            if top.join(path).exists() != other_top.join(path).exists() {
                return false;
            }
        }
        let mut paths = self.contents.clone();
        for file in &self.neighbours {
            let folder = file.parent().unwrap_or(file);
            for name in names_in_either(&top.join(folder), &other_top.join(folder)) {
                if Path::new(&name).extension() == file.extension() {
                    paths.insert(folder.join(name));
                }
            }
        }
        paths
            .iter()
            .all(|path| has_same_content(&top.join(path), &other_top.join(path)))
    }
}

/// Returns the path from `top` to `path`, or `None` if `path` lies outside `top`.
pub(super) fn within(top: &Path, path: &Path) -> Option<PathBuf> {
    if let Ok(inner_path) = path.strip_prefix(top) {
        return Some(inner_path.into());
    }
    // The path may lead into `top` through a link, and its file may not exist.
    let real_folder = paths::canonical(path.parent()?).ok()?;
    Some(real_folder.strip_prefix(top).ok()?.join(path.file_name()?))
}

/// Returns whether two files have the same bytes, two folders hold the same, or neither exists.
fn has_same_content(path: &Path, other: &Path) -> bool {
    if path.is_file() && other.is_file() {
        return match (Digest::of_file(path), Digest::of_file(other)) {
            (Ok(digest), Ok(other_digest)) => digest == other_digest,
            _ => false,
        };
    }
    // A link to a folder could lead in a circle, so it is not followed, and counts as a difference.
    if path.is_dir() && other.is_dir() && !path.is_symlink() {
        return names_in_either(path, other)
            .iter()
            .all(|name| has_same_content(&path.join(name), &other.join(name)));
    }
    !path.exists() && !other.exists()
}

/// Returns the names of all that lies directly in one of two folders.
fn names_in_either(folder: &Path, other: &Path) -> BTreeSet<OsString> {
    let mut names = BTreeSet::new();
    for entries in [fs::read_dir(folder), fs::read_dir(other)]
        .into_iter()
        .flatten()
    {
        names.extend(entries.flatten().map(|entry| entry.file_name()));
    }
    names
}
