//! A working folder that the runner fills before a program starts, and reads once it has ended.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io;
use std::path::Path;

use tempfile::TempDir;

use super::{Program, backend};
use crate::support::{Blob, files, text};

/// It is removed when this is dropped. Most programs need none, and start in an empty folder.
pub(crate) struct Desk(TempDir);

impl Desk {
    /// One that has copies of the program's own files, if it has any.
    pub(crate) fn of(program: &Program) -> io::Result<Self> {
        let desk = Self(
            tempfile::Builder::new()
                .prefix("casebook-desk-")
                .tempdir()?,
        );
        for file in program.own_files() {
            let copy = desk.path().join(&file.name);
            fs::create_dir_all(copy.parent().unwrap_or(desk.path()))?;
            files::copy(&file.original, &copy)?;
        }
        Ok(desk)
    }

    pub(crate) fn path(&self) -> &Path {
        self.0.path()
    }

    /// The names of what is in it, as far as a program has left that readable.
    pub(crate) fn names(&self) -> BTreeSet<String> {
        let name = |entry: fs::DirEntry| text::lossless(entry.file_name().as_encoded_bytes());
        fs::read_dir(self.path())
            .into_iter()
            .flatten()
            .flatten()
            .map(name)
            .collect()
    }

    pub(crate) fn put(&self, name: &str, content: &Blob) -> io::Result<()> {
        io::copy(
            &mut content.reader(),
            &mut File::create(self.path().join(name))?,
        )
        .map(drop)
    }

    /// Takes away the regular file of this name that `author` has left, if there is one.
    pub(crate) fn take(&self, name: &str, author: &Program) -> io::Result<Option<Blob>> {
        let path = self.path().join(name);
        if !path.symlink_metadata().is_ok_and(|about| about.is_file()) {
            return Ok(None);
        }
        let content = Blob::collect(backend::as_written(File::open(&path)?, author.traits()))?;
        fs::remove_file(path).map(|()| Some(content))
    }
}
