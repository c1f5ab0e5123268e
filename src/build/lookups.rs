//! Finds where a compiler may have looked for a file, beyond the files that it lists as read.
//!
//! A new file in such a place changes a build as much as an edit does: it can hide a header,
//! satisfy a `__has_include`, or make a module ambiguous.
//!
//! The places follow from the command and from the files that were read, and not from the language.
//! A language of `runner.toml` may call any compiler, and is served in the same way.

use std::collections::BTreeSet;
use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::compiler_flags::{
    HEADER_FOLDER_FLAGS, flag_values, forced_header_names, with_nested_arguments,
};
use super::fingerprint::Fingerprint;
use super::includes::Includes;

/// The variables that add a folder to the search for headers.
const HEADER_FOLDER_VARIABLES: [&str; 3] = ["CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"];

/// The folders in which headers get installed for every compiler.
const INSTALLED_HEADER_FOLDERS: [&str; 2] = ["/usr/local/include", "/usr/include"];

/// Returns `files_read`, followed by every other path where the command `argv` may have looked
/// when it ran in `work_dir`. Returns `None` if those paths cannot be known.
pub(super) fn with_lookups(
    files_read: Vec<Fingerprint>,
    argv: &[OsString],
    work_dir: &Path,
) -> Option<Vec<Fingerprint>> {
    let arguments = with_nested_arguments(argv, work_dir);
    let mut includes = Includes::of_files(&files_read)?;
    includes.names.extend(forced_header_names(&arguments));
    let module_lookups = rust_module_lookups(&files_read);

    let mut fingerprints = files_read;
    fingerprints.extend(module_lookups);
    fingerprints.extend(header_lookups(&includes, &arguments, work_dir));
    fingerprints.extend(files_of_command(&arguments, work_dir));
    Some(fingerprints)
}

/// Records, for each Rust file among `files_read`, the other path that its module could have:
/// `a/mod.rs` for `a.rs`, and `a.rs` for `a/mod.rs`.
pub(super) fn rust_module_lookups(files_read: &[Fingerprint]) -> Vec<Fingerprint> {
    let mut lookups = Vec::new();
    for file in files_read.iter().filter_map(Fingerprint::file_read) {
        if file.ends_with("mod.rs") {
            let module_folder = file.parent().unwrap_or(file);
            let mut single_file = module_folder.as_os_str().to_owned();
            single_file.push(".rs");
            lookups.push(Fingerprint::presence(single_file));
        } else if file.extension().is_some_and(|extension| extension == "rs") {
            let module_folder = file.with_extension("");
            lookups.push(Fingerprint::presence(module_folder.join("mod.rs")));
        }
    }
    lookups
}

/// Records each path where a compiler may have looked for `includes`, when it ran with `arguments`
/// in `work_dir`.
fn header_lookups(
    includes: &Includes,
    arguments: &[OsString],
    work_dir: &Path,
) -> Vec<Fingerprint> {
    let mut folders = search_folders(
        arguments,
        &HEADER_FOLDER_FLAGS,
        &HEADER_FOLDER_VARIABLES,
        work_dir,
    );
    folders.extend(INSTALLED_HEADER_FOLDERS.map(PathBuf::from));

    let mut paths = BTreeSet::new();
    for folder in &folders {
        for name in &includes.names {
            paths.insert(path_up_to_first_missing(folder, name));
        }
    }
    for include in &includes.quoted {
        paths.insert(path_up_to_first_missing(&include.folder, &include.name));
    }

    let mut lookups = Vec::new();
    for path in paths {
        // GCC takes a precompiled header in place of the header, and then lists neither file.
        let precompiled_header = path.with_added_extension("gch");
        if precompiled_header.exists() {
            lookups.push(Fingerprint::stamp(precompiled_header));
        }
        lookups.push(Fingerprint::presence(path));
    }
    lookups
}

/// Records the files that a command's `arguments` name, such as an object file, and each library
/// that the command may link from the user's own folders. The files in `work_dir` are left out,
/// because the command has made them itself.
fn files_of_command(arguments: &[OsString], work_dir: &Path) -> Vec<Fingerprint> {
    let mut files: Vec<PathBuf> = arguments
        .iter()
        .skip(1)
        .map(|argument| work_dir.join(argument))
        .filter(|file| file.is_file() && !file.starts_with(work_dir))
        .collect();

    let library_names = flag_values(arguments, &["-l"]);
    for folder in search_folders(arguments, &["-L"], &["LIBRARY_PATH"], work_dir) {
        for name in &library_names {
            // `-l:FILE` gives the whole name of the library's file.
            if let Some(file_name) = name.strip_prefix(':') {
                files.push(folder.join(file_name));
            }
            for extension in ["a", env::consts::DLL_EXTENSION] {
                files.push(folder.join(format!("lib{name}.{extension}")));
            }
        }
    }
    files.into_iter().map(Fingerprint::of_file).collect()
}

/// Returns the folders that `flags` name in a command's `arguments`, and the folders in the
/// environment `variables`. The folders in `work_dir` are left out, since they are the build's own.
fn search_folders(
    arguments: &[OsString],
    flags: &[&str],
    variables: &[&str],
    work_dir: &Path,
) -> Vec<PathBuf> {
    let mut folders = Vec::new();
    for folder in flag_values(arguments, flags) {
        folders.push(work_dir.join(folder));
    }
    for value in variables.iter().filter_map(env::var_os) {
        for folder in env::split_paths(&value) {
            folders.push(work_dir.join(folder));
        }
    }
    folders.retain(|folder| !folder.starts_with(work_dir));
    folders
}

/// Returns the path of `name` in `folder`, cut off after the first part that does not exist. Many
/// names share one missing folder, so this keeps the list of paths short.
fn path_up_to_first_missing(folder: &Path, name: &str) -> PathBuf {
    let mut path = folder.to_owned();
    for part in Path::new(name).components() {
        if !path.exists() {
            break;
        }
        path.push(part);
    }
    path
}
