//! Lists folders for the survey, and finds where an installation keeps Python's packages.

use std::fs;
use std::path::{Path, PathBuf};

use super::snapshot::stamp_at;
use crate::execute::RunTimeFiles;
use crate::support::Digest;

/// Python derives the files in a folder of this name from the sources beside it.
const PYTHON_CACHE_FOLDER: &str = "__pycache__";

/// Returns up to `max_count` of the paths that lie directly in `folder`, sorted. Returns `None` if
/// the folder cannot be listed.
pub(super) fn children_of(folder: &Path, max_count: usize) -> Option<Vec<PathBuf>> {
    let mut children = Vec::new();
    for entry in fs::read_dir(folder).ok()? {
        let entry = entry.ok()?;
        if entry.file_name() != PYTHON_CACHE_FOLDER {
            children.push(entry.path());
        }
        if children.len() == max_count {
            break;
        }
    }
    children.sort_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
    Some(children)
}

fn all_children_of(folder: &Path) -> Vec<PathBuf> {
    children_of(folder, usize::MAX).unwrap_or_default()
}

/// Returns one digest of the names and the stamps of the libraries that lie directly in `folder`.
pub(super) fn stamps_of_libraries(folder: &Path) -> Digest {
    let mut digest = Digest::default();
    for library in all_children_of(folder) {
        digest = digest.followed_by(Digest::of(library.as_os_str().as_encoded_bytes()));
        digest = digest.followed_by(stamp_at(&library).unwrap_or_default());
    }
    digest
}

/// Returns the folders in which an `installation`, or a part of one, may keep Python's packages.
/// Some of them may not exist.
pub(super) fn package_folders_of(installation: &Path) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for lib_folder in lib_folders_of(installation) {
        let mut parents = all_children_of(&lib_folder);
        parents.retain(|child| is_named_after_python(child));
        // On Windows no folder is named after the version.
        parents.push(lib_folder);
        for parent in parents {
            found.extend(RunTimeFiles::PACKAGE_FOLDER_NAMES.map(|name| parent.join(name)));
        }
    }
    found
}

/// Returns the `lib` folders that belong to an `installation`, or to a part of one.
fn lib_folders_of(installation: &Path) -> Vec<PathBuf> {
    // The system's Python also has the packages that `pip` installs for all users.
    if installation == Path::new("/usr/lib") {
        return vec![installation.into(), "/usr/local/lib".into()];
    }
    let prefixes = match installation.file_name().and_then(|name| name.to_str()) {
        Some("lib" | "lib64") => return vec![installation.into()],
        Some("bin" | "include" | "libexec") => return Vec::new(),
        // pyenv and asdf keep an installation for each version.
        Some("versions") => all_children_of(installation),
        Some("installs") => all_children_of(&installation.join("python")),
        _ => vec![installation.into()],
    };
    prefixes.iter().map(|prefix| prefix.join("lib")).collect()
}

fn is_named_after_python(folder: &Path) -> bool {
    let name = folder.file_name().unwrap_or_default().as_encoded_bytes();
    name.starts_with(b"python") || name.starts_with(b"pypy")
}
