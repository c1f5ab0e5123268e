//! Records the state of what a build has read, so that the cache can tell when to build again.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{env, fs};

use serde::{Deserialize, Serialize};

use crate::support::{Digest, os};

/// The variables that tell compilers where to look for headers and libraries.
const SEARCH_PATH_VARIABLES: [&str; 5] = [
    "CPATH",
    "C_INCLUDE_PATH",
    "CPLUS_INCLUDE_PATH",
    "LIBRARY_PATH",
    "CLASSPATH",
];

/// The folders that hold only files of the system.
const SYSTEM_FOLDERS: [&str; 3] = ["/usr/lib", "/usr/lib64", "/nix/store"];

/// How the paths of a toolchain's folders end, wherever the toolchain is installed.
const TOOLCHAIN_FOLDER_ENDINGS: [&str; 10] = [
    "usr/include",
    "x86_64-w64-mingw32/include",
    "mingw64/include",
    "ucrt64/include",
    "include/c++",
    "lib/gcc",
    "lib/clang",
    "lib/rustlib",
    "sysroot/usr",
    ".cargo/registry",
];

/// The state of one thing that a build depends on. The cache stores these values as JSON.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Fingerprint {
    /// A file and the digest of its content. `None` if there is no such file to read.
    Content(PathBuf, Option<Digest>),
    /// A file, its size and the time of its last change. `None` if there is no such file. This is
    /// for files that would take too long to read: large files, and the system's many headers.
    Stamp(PathBuf, Option<(u64, SystemTime)>),
    /// A path where a compiler may have looked, and whether anything is there.
    Presence(PathBuf, bool),
    /// An environment variable and its value. `None` if the variable is not set.
    Variable(String, Option<OsString>),
}

impl Fingerprint {
    /// Records the present content of the file at `path`.
    pub(super) fn content(path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        let digest = if path.is_file() {
            Digest::of_file(&path).ok()
        } else {
            None
        };
        Self::Content(path, digest)
    }

    /// Records the present size and change time of the file at `path`.
    pub(super) fn stamp(path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        let size_and_time = match fs::metadata(&path) {
            Ok(metadata) => Some((metadata.len(), os::changed_at(&path, &metadata))),
            Err(_) => None,
        };
        Self::Stamp(path, size_and_time)
    }

    /// Records a file of the system by its size and change time, which is quicker than reading it,
    /// and any other file by its content.
    pub(super) fn of_file(path: PathBuf) -> Self {
        if is_system_file(&path) {
            Self::stamp(path)
        } else {
            Self::content(path)
        }
    }

    /// Records whether anything is at `path`.
    pub(super) fn presence(path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        let exists = path.exists();
        Self::Presence(path, exists)
    }

    /// Records the present value of the environment variable `name`.
    pub(super) fn variable(name: &str) -> Self {
        Self::Variable(name.into(), env::var_os(name))
    }

    /// Returns the path of a file that a user may edit or add: one that is recorded by its content,
    /// or one that was looked for and not found. Returns `None` for any other fingerprint.
    pub(super) fn user_file(&self) -> Option<&Path> {
        match self {
            Self::Content(path, _) => Some(path),
            Self::Presence(path, exists) if !exists => Some(path),
            _ => None,
        }
    }

    /// Returns the path of a file that exists and that the build has read. Returns `None` for a
    /// missing file, a path that was only looked at, and a variable.
    pub(super) fn file_read(&self) -> Option<&Path> {
        match self {
            Self::Content(path, Some(_)) | Self::Stamp(path, Some(_)) => Some(path),
            _ => None,
        }
    }

    /// Returns whether the file or the variable is still in the recorded state.
    pub(super) fn is_current(&self) -> bool {
        let present_state = match self {
            Self::Content(path, _) => Self::content(path),
            Self::Stamp(path, _) => Self::stamp(path),
            Self::Presence(path, _) => Self::presence(path),
            Self::Variable(name, _) => Self::variable(name),
        };
        *self == present_state
    }

    /// Returns whether the file has changed or gone since `build_start`. Fingerprints are taken
    /// after a build, so the build may then have read something other than what is recorded.
    pub(super) fn has_changed_since(&self, build_start: SystemTime) -> bool {
        let path = match self {
            Self::Content(path, Some(_)) => path,
            // The other stamps are of files that a build itself may write, such as `Cargo.lock`.
            Self::Stamp(path, Some(_)) if is_system_file(path) => path,
            Self::Presence(path, exists) if *exists && path.is_file() => path,
            // A missing file, a folder, a variable and any other stamp never count as changed.
            _ => return false,
        };
        match fs::metadata(path) {
            Ok(metadata) => os::changed_at(path, &metadata) >= build_start,
            Err(_) => true,
        }
    }
}

/// Records the variables that tell compilers where to look for headers and libraries.
pub(super) fn search_path_fingerprints() -> Vec<Fingerprint> {
    SEARCH_PATH_VARIABLES.map(Fingerprint::variable).into()
}

/// Returns whether the file at `path` came with the system or with a toolchain.
pub(crate) fn is_system_file(path: &Path) -> bool {
    if SYSTEM_FOLDERS.iter().any(|folder| path.starts_with(folder)) {
        return true;
    }
    path.ancestors().any(|folder| {
        TOOLCHAIN_FOLDER_ENDINGS
            .iter()
            .any(|ending| folder.ends_with(ending))
    })
}

/// Reads the Makefile-style dependency `file` that rustc or gcc has written, and records each file
/// and each variable that it lists. Relative paths start at `base`.
///
/// Returns `None` if `file` cannot be read or understood. It also returns `None` if a listed file
/// cannot be found, because a change of that file would go unnoticed.
pub(super) fn read_dep_info(file: &Path, base: &Path) -> Option<Vec<Fingerprint>> {
    // A backslash at the end of a line continues the rule.
    let text = fs::read_to_string(file)
        .ok()?
        .replace("\r\n", "\n")
        .replace("\\\n", " ");
    let first_rule = text.lines().find(|line| !line.starts_with('#'))?;
    let (_target, prerequisites) = first_rule.split_once(": ")?;

    let mut fingerprints = Vec::new();
    for name in split_file_names(prerequisites) {
        fingerprints.push(Fingerprint::of_file(find_listed_file(&name, base)?));
    }
    // rustc lists each variable that `env!` has read as `# env-dep:NAME` or `# env-dep:NAME=VALUE`.
    for line in text.lines() {
        if let Some(assignment) = line.strip_prefix("# env-dep:") {
            let name = assignment.split('=').next().unwrap_or_default();
            fingerprints.push(Fingerprint::variable(name));
        }
    }
    Some(fingerprints)
}

/// Splits the right side of a Makefile rule at its spaces. A space after a backslash is part of a
/// file's name.
fn split_file_names(prerequisites: &str) -> Vec<String> {
    // No path can hold this character, so it can stand in for the escaped spaces.
    const ESCAPED_SPACE: &str = "\0";

    prerequisites
        .replace("\\ ", ESCAPED_SPACE)
        .split(' ')
        .filter(|name| !name.is_empty())
        .map(|name| name.replace(ESCAPED_SPACE, " "))
        .collect()
}

/// Returns the existing file that `name` in a dependency file means, starting at `base`. gcc
/// escapes `#` and `$` in a name but rustc does not, so both readings are tried.
fn find_listed_file(name: &str, base: &Path) -> Option<PathBuf> {
    let as_written = base.join(name);
    let unescaped = base.join(name.replace("\\#", "#").replace("$$", "$"));
    [as_written, unescaped]
        .into_iter()
        .find(|path| path.exists())
}
