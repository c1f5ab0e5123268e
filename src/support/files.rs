//! Writing files so that nothing is half written or lost, and fingerprints of content.

use std::fmt;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use super::os::{self, Turn};
use super::paths;

/// Replaces `path` in one step, making its folder if need be. Only for files that are ours.
pub(crate) fn write_atomically(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    replace_from(path, content.as_ref())
}

/// As [`write_atomically`], from a reader. A link is followed, and permissions are kept.
pub(crate) fn replace_from(path: &Path, content: impl Read) -> Result<()> {
    let target = paths::real(path).unwrap_or_else(|_| path.into());
    let write = || {
        let existing = fs::metadata(&target).ok();
        if existing
            .as_ref()
            .is_some_and(|metadata| !metadata.is_file())
        {
            // A device or a pipe, which a rename would destroy.
            return io::copy(&mut { content }, &mut File::create(&target)?).map(drop);
        }
        let staged = stage(&target, content)?;
        if let Some(metadata) = existing {
            staged.as_file().set_permissions(metadata.permissions())?;
        }
        // Unlike `persist`, this replaces a file that is open, on Windows too.
        let mut staged = staged.into_temp_path();
        os::rename(&staged, &target).map(|()| staged.disable_cleanup(true))
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// Makes `path` in one step. False, with nothing changed, if it exists.
pub(crate) fn create_new(path: &Path, content: impl Read) -> Result<bool> {
    let write = || match stage(path, content)?.persist_noclobber(path) {
        Ok(_) => Ok(true),
        Err(failure) if failure.error.kind() == io::ErrorKind::AlreadyExists => Ok(false),
        Err(failure) => Err(failure.error),
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// Copies a file's bytes and permissions. On macOS `fs::copy` makes a clone, which a watcher is told
/// of as a change of the original.
pub(crate) fn copy(original: &Path, copy: &Path) -> io::Result<()> {
    let mut original = File::open(original)?;
    let mut copy = File::create(copy)?;
    io::copy(&mut original, &mut copy)?;
    copy.set_permissions(original.metadata()?.permissions())
}

/// Waits until no other casebook is editing the files of `folder`, which is made if need be.
pub(crate) fn take_turn(folder: &Path) -> Result<Turn> {
    fs::create_dir_all(folder)
        .and_then(|()| Turn::take(folder))
        .with_context(|| format!("cannot write in {}", folder.display()))
}

fn stage(path: &Path, mut content: impl Read) -> io::Result<NamedTempFile> {
    let folder = path
        .parent()
        .filter(|parent| *parent != Path::new(""))
        .unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    // Made by `File`, so that it gets the usual permissions and not a temporary file's.
    let mut staged = tempfile::Builder::new()
        .prefix(".casebook-")
        .make_in(folder, |at| File::create_new(at))?;
    io::copy(&mut content, staged.as_file_mut())?;
    staged.flush()?;
    Ok(staged)
}

/// XXH3-64 of some content, written as 16 hex digits. Users store these, so it never changes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub(crate) struct Digest(pub u64);

impl Digest {
    pub(crate) fn of(bytes: impl AsRef<[u8]>) -> Self {
        Self(xxh3_64(bytes.as_ref()))
    }

    /// Of a value's debug form. For cache keys only, since that form may change.
    pub(crate) fn of_value(value: &impl fmt::Debug) -> Self {
        Self::of(format!("{value:?}"))
    }

    pub(crate) fn of_reader(mut reader: impl Read) -> io::Result<Self> {
        let (mut hasher, mut piece) = (Xxh3::new(), [0; 1 << 14]);
        loop {
            match reader.read(&mut piece)? {
                0 => return Ok(Self(hasher.digest())),
                count => hasher.update(&piece[..count]),
            }
        }
    }

    pub(crate) fn of_file(path: &Path) -> io::Result<Self> {
        Self::of_reader(File::open(path)?)
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:016x}", self.0)
    }
}

impl From<Digest> for String {
    fn from(digest: Digest) -> Self {
        digest.to_string()
    }
}

impl TryFrom<String> for Digest {
    type Error = std::num::ParseIntError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        u64::from_str_radix(&text, 16).map(Self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn digests_are_xxh3() {
        assert_eq!(Digest::of("").to_string(), "2d06800538d394c2");
        let long = "casebook".repeat(10_000);
        assert_eq!(
            Digest::of_reader(long.as_bytes()).unwrap(),
            Digest::of(&long)
        );
    }

    #[test]
    fn create_new_keeps_what_is_there() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a/b");
        assert!(create_new(&path, &b"first"[..]).unwrap());
        assert!(!create_new(&path, &b"second"[..]).unwrap());
        assert_eq!(fs::read_to_string(&path).unwrap(), "first");
        assert_eq!(fs::read_dir(folder.path().join("a")).unwrap().count(), 1);
    }
}
