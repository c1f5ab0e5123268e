//! A working folder that the runner fills before a program starts, and reads once it has ended.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io;
use std::path::Path;

use tempfile::TempDir;

use super::{Program, backend};
use crate::support::{Blob, files, text};

/// A temporary working folder, which is removed when this value is dropped. Most programs need no
/// `WorkDir`, and start in an empty folder that the back end provides.
pub(crate) struct WorkDir {
    folder: TempDir,
}

impl WorkDir {
    pub(crate) fn empty() -> io::Result<Self> {
        let folder = tempfile::Builder::new()
            .prefix("casebook-work-")
            .tempdir()?;
        Ok(Self { folder })
    }

    /// Makes a folder that holds copies of the program's own files, if the program has any.
    pub(crate) fn for_program(program: &Program) -> io::Result<Self> {
        let folder = Self::empty()?;
        for file in program.own_files() {
            let copy = folder.path().join(&file.name);
            fs::create_dir_all(copy.parent().unwrap_or(folder.path()))?;
            files::copy(&file.original, &copy)?;
        }
        Ok(folder)
    }

    pub(crate) fn path(&self) -> &Path {
        self.folder.path()
    }

    /// Returns the names of the files and folders that are directly in the folder. A program may
    /// have made the folder unreadable, so whatever cannot be listed is left out.
    pub(crate) fn entry_names(&self) -> BTreeSet<String> {
        let Ok(entries) = fs::read_dir(self.path()) else {
            return BTreeSet::new();
        };
        entries
            .filter_map(Result::ok)
            .map(|entry| text::escape_invalid_utf8(entry.file_name().as_encoded_bytes()))
            .collect()
    }

    /// Writes `content` to the file `name` in the folder.
    pub(crate) fn write_file(&self, name: &str, content: &Blob) -> io::Result<()> {
        let mut file = File::create(self.path().join(name))?;
        io::copy(&mut content.reader(), &mut file)?;
        Ok(())
    }

    /// Removes the file `name` from the folder and returns its content, or returns `None` if there
    /// is no regular file of that name. `author` is the program that wrote the file. On Windows,
    /// the line ends that its runtime has changed are changed back.
    pub(crate) fn take_file(&self, name: &str, author: &Program) -> io::Result<Option<Blob>> {
        let path = self.path().join(name);
        let is_regular_file = path
            .symlink_metadata()
            .is_ok_and(|metadata| metadata.is_file());
        if !is_regular_file {
            return Ok(None);
        }

        let file = File::open(&path)?;
        let content = Blob::from_reader(backend::read_as_written(file, author.properties()))?;
        fs::remove_file(path)?;
        Ok(Some(content))
    }
}
