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

/// Makes a scratch folder. Fails if `path` exists, so that nothing of anyone else's is ever removed.
pub(crate) fn create(path: &Path) -> io::Result<()> {
    let made = DirBuilder::new()
        .mode(PRIVATE)
        .create(path)
        .and_then(|()| mark_untouched(path));
    made.map_err(|error| {
        let path = path.display();
        io::Error::other(format!(
            "cannot make {path}: {error}; set TMPDIR to a writable folder"
        ))
    })
}

/// A private folder that is empty when a child starts, and removed when the host ends.
pub(super) struct Scratch(PathBuf);

impl Scratch {
    /// Takes over a folder from [`create`].
    pub(super) fn enter(path: PathBuf) -> io::Result<Self> {
        env::set_current_dir(&path)?;
        Ok(Self(path))
    }

    /// The folder itself stays if it can, since the rules of the sandbox name this very one.
    pub(super) fn clear(&self) -> io::Result<()> {
        // Listing the folder would allocate, and each page that a host writes costs it a fault a case.
        let untouched = |metadata: fs::Metadata| {
            metadata.modified().is_ok_and(|time| time == UNTOUCHED)
                && metadata.permissions().mode() & 0o777 == PRIVATE
        };
        if fs::metadata(&self.0).is_ok_and(untouched) {
            return Ok(());
        }
        if !fs::symlink_metadata(&self.0).is_ok_and(|metadata| metadata.is_dir()) {
            remove(&self.0);
            create(&self.0)?;
        }
        let _ = fs::set_permissions(&self.0, Permissions::from_mode(PRIVATE));
        for entry in fs::read_dir(&self.0)? {
            remove(&entry?.path());
        }
        if fs::read_dir(&self.0)?.next().is_some() {
            return Err(io::Error::other(format!(
                "cannot empty {}",
                self.0.display()
            )));
        }
        // Without the mark, the folder is only listed once more after the next case.
        let _ = mark_untouched(&self.0);
        env::set_current_dir(&self.0)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        remove(&self.0);
        remove(&side_folder(&self.0));
    }
}

fn mark_untouched(path: &Path) -> io::Result<()> {
    fs::File::open(path)?.set_modified(UNTOUCHED)
}

fn remove(path: &Path) {
    if fs::remove_file(path).is_err() && fs::remove_dir_all(path).is_err() {
        unlock(path);
        let _ = fs::remove_dir_all(path);
    }
}

/// Makes every folder at or below `path` writable again.
fn unlock(path: &Path) {
    if fs::symlink_metadata(path).is_ok_and(|metadata| metadata.is_dir()) {
        let _ = fs::set_permissions(path, Permissions::from_mode(PRIVATE));
        fs::read_dir(path)
            .into_iter()
            .flatten()
            .flatten()
            .for_each(|entry| unlock(&entry.path()));
    }
}
