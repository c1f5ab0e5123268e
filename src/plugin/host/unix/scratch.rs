//! A host's scratch folder, which is the working directory and the `TMPDIR` of each child.

use std::fs::{DirBuilder, Permissions};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{env, fs, io};

/// The modification time that is given to an empty scratch folder. The system changes the time as
/// soon as a file is made in the folder.
const UNTOUCHED_TIME: SystemTime = SystemTime::UNIX_EPOCH;

/// The mode that gives the owner every right, and other users none.
const PRIVATE_MODE: u32 = 0o700;

/// The bits of a mode that say who may read, write and execute.
const PERMISSION_BITS: u32 = 0o777;

/// Returns the folder beside `scratch` in which the portable back end keeps the files that it
/// passes to children by their paths.
pub(crate) fn shared_files_folder(scratch: &Path) -> PathBuf {
    scratch.with_extension("files")
}

/// Makes an empty scratch folder. Fails if `path` exists, so that a host never removes files that
/// belong to someone else.
pub(crate) fn create(path: &Path) -> io::Result<()> {
    let result = DirBuilder::new()
        .mode(PRIVATE_MODE)
        .create(path)
        .and_then(|()| mark_untouched(path));
    result.map_err(|error| {
        let path = path.display();
        io::Error::other(format!(
            "cannot make {path}: {error}; set TMPDIR to a writable folder"
        ))
    })
}

/// A private folder that is empty when a child starts, and is removed when the host ends.
pub(super) struct ScratchFolder {
    path: PathBuf,
}

impl ScratchFolder {
    /// Takes over a folder that [`create`] has made, and makes it the working directory.
    pub(super) fn enter(path: PathBuf) -> io::Result<Self> {
        env::set_current_dir(&path)?;
        Ok(Self { path })
    }

    /// Removes everything that a child has left in the folder.
    ///
    /// The folder itself is made again only if the child has removed or replaced it, because the
    /// rules of the sandbox refer to this very folder and not to its path.
    pub(super) fn clear(&self) -> io::Result<()> {
        if self.is_untouched() {
            return Ok(());
        }

        if !is_real_folder(&self.path) {
            force_remove(&self.path);
            create(&self.path)?;
        }
        let _ = fs::set_permissions(&self.path, Permissions::from_mode(PRIVATE_MODE));
        for entry in fs::read_dir(&self.path)? {
            force_remove(&entry?.path());
        }
        if fs::read_dir(&self.path)?.next().is_some() {
            return Err(io::Error::other(format!(
                "cannot empty {}",
                self.path.display()
            )));
        }

        // If the folder cannot be marked as empty, the only cost is that it is listed again after
        // the next case.
        let _ = mark_untouched(&self.path);
        env::set_current_dir(&self.path)
    }

    /// Returns whether the folder still has the time and the mode that it was given when empty.
    ///
    /// Listing the folder would allocate, and each page of memory that a host writes to costs the
    /// host a page fault for every case.
    fn is_untouched(&self) -> bool {
        let Ok(metadata) = fs::metadata(&self.path) else {
            return false;
        };
        metadata.modified().is_ok_and(|time| time == UNTOUCHED_TIME)
            && metadata.permissions().mode() & PERMISSION_BITS == PRIVATE_MODE
    }
}

impl Drop for ScratchFolder {
    fn drop(&mut self) {
        force_remove(&self.path);
        force_remove(&shared_files_folder(&self.path));
    }
}

/// Sets the modification time of `folder` to the value which shows that the folder is empty.
fn mark_untouched(folder: &Path) -> io::Result<()> {
    fs::File::open(folder)?.set_modified(UNTOUCHED_TIME)
}

/// Returns whether `path` is a folder. A symbolic link to a folder does not count.
fn is_real_folder(path: &Path) -> bool {
    fs::symlink_metadata(path).is_ok_and(|metadata| metadata.is_dir())
}

/// Removes a file or a whole folder, even if a child has taken away the right to write to some
/// folders. A failure is ignored.
fn force_remove(path: &Path) {
    if fs::remove_file(path).is_ok() || fs::remove_dir_all(path).is_ok() {
        return;
    }
    make_folders_writable(path);
    let _ = fs::remove_dir_all(path);
}

/// Gives the owner every right to each folder at or below `path`. Failures are ignored.
fn make_folders_writable(path: &Path) {
    if !is_real_folder(path) {
        return;
    }
    let _ = fs::set_permissions(path, Permissions::from_mode(PRIVATE_MODE));
    let Ok(entries) = fs::read_dir(path) else {
        return;
    };
    for entry in entries.flatten() {
        make_folders_writable(&entry.path());
    }
}
