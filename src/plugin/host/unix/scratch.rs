//! The folder that is a child's working directory and its `TMPDIR`.

use std::fs::{DirBuilder, Permissions};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{env, fs, io};

/// The modification time of the folder until something is made in it.
const UNTOUCHED: SystemTime = SystemTime::UNIX_EPOCH;

/// Every right for the owner, and none for others.
const PRIVATE: u32 = 0o700;

/// Where the portable back end keeps the files that it names to the children of a `scratch` folder.
pub(crate) fn side_folder(scratch: &Path) -> PathBuf {
    scratch.with_extension("files")
}

/// A private folder that is empty when a child starts, and removed when the host ends.
pub(super) struct Scratch(PathBuf);

impl Scratch {
    /// Fails if `path` exists, so that nothing of anyone else's is ever removed.
    pub(super) fn create(path: PathBuf) -> io::Result<Self> {
        enter_new(&path)?;
        Ok(Self(path))
    }

    pub(super) fn clear(&self) -> io::Result<()> {
        // Listing the folder would allocate, and each page that a host writes costs it a fault a case.
        let untouched = |metadata: fs::Metadata| {
            metadata.modified().is_ok_and(|time| time == UNTOUCHED)
                && metadata.permissions().mode() & 0o777 == PRIVATE
        };
        if fs::metadata(&self.0).is_ok_and(untouched) {
            return Ok(());
        }
        remove(&self.0);
        enter_new(&self.0)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        remove(&self.0);
        remove(&side_folder(&self.0));
    }
}

fn enter_new(path: &Path) -> io::Result<()> {
    let enter = || {
        DirBuilder::new().mode(PRIVATE).create(path)?;
        fs::File::open(path)?.set_modified(UNTOUCHED)?;
        env::set_current_dir(path)
    };
    enter().map_err(|error| {
        let path = path.display();
        io::Error::other(format!("cannot make {path}: {error}; set TMPDIR to a writable folder"))
    })
}

fn remove(path: &Path) {
    if fs::remove_dir_all(path).is_err() {
        unlock(path);
        let _ = fs::remove_dir_all(path);
    }
}

/// Makes every folder at or below `path` writable again.
fn unlock(path: &Path) {
    if fs::symlink_metadata(path).is_ok_and(|metadata| metadata.is_dir()) {
        let _ = fs::set_permissions(path, Permissions::from_mode(PRIVATE));
        fs::read_dir(path).into_iter().flatten().flatten().for_each(|entry| unlock(&entry.path()));
    }
}
