//! The folder that is a child's working directory and its `TMPDIR`.

use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{env, fs, io};

use super::sys;

/// The modification time of the folder until something is made in it.
const UNTOUCHED: SystemTime = SystemTime::UNIX_EPOCH;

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
            metadata.modified().is_ok_and(|time| time == UNTOUCHED) && sys::is_private(&metadata)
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
    }
}

fn enter_new(path: &Path) -> io::Result<()> {
    let enter = || {
        sys::create_private_dir(path)?;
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
        let _ = sys::make_private(path);
        fs::read_dir(path).into_iter().flatten().flatten().for_each(|entry| unlock(&entry.path()));
    }
}
