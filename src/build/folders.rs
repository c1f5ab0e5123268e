//! Small helpers for files and folders that many kinds of build share.

use std::fs::{self, DirEntry};
use std::io;
use std::path::{Path, PathBuf};

/// Returns the entries of `folder` that can be read. A missing folder has no entries.
pub(super) fn entries_of(folder: &Path) -> Vec<DirEntry> {
    match fs::read_dir(folder) {
        Ok(entries) => entries.filter_map(Result::ok).collect(),
        Err(_) => Vec::new(),
    }
}

/// Returns the paths of all that lies directly in `folder`. A missing folder has nothing in it.
pub(super) fn children_of(folder: &Path) -> Vec<PathBuf> {
    entries_of(folder).iter().map(DirEntry::path).collect()
}

/// Returns whether `entry` is known to be a symbolic link.
pub(super) fn is_link(entry: &DirEntry) -> bool {
    entry.file_type().is_ok_and(|kind| kind.is_symlink())
}

/// Returns the text of `file`, with a replacement character for whatever is not UTF-8. A file that
/// cannot be read counts as empty, because the compiler will report that fault.
pub(super) fn read_lossy(file: &Path) -> String {
    let bytes = fs::read(file).unwrap_or_default();
    String::from_utf8_lossy(&bytes).into_owned()
}

/// Returns the name of `file` without its extension.
pub(super) fn stem_of(file: &Path) -> String {
    let stem = file.file_stem().unwrap_or_default();
    stem.to_string_lossy().into_owned()
}

/// Makes the folder in which `file` is to be written, and all folders above that folder.
pub(super) fn create_parent_folder(file: &Path) -> io::Result<()> {
    match file.parent() {
        Some(folder) => fs::create_dir_all(folder),
        None => Ok(()),
    }
}

/// Returns the message for a `file` that cannot be written.
pub(super) fn cannot_write(file: &Path) -> String {
    format!("cannot write {}", file.display())
}

/// Returns the message for a `folder` in which nothing can be written.
pub(super) fn cannot_write_in(folder: &Path) -> String {
    format!("cannot write in {}", folder.display())
}
