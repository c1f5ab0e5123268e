//! Copies of a job's files on disk, for systems on which an open file has no path.

use std::fs::{self, File};
use std::io;
use std::path::PathBuf;

use super::job::FileAccess;
use super::{ProgramProperties, backend};
use crate::plugin::protocol::Note;
use crate::support::Blob;

/// The files that one program is given by their paths. They are removed when this value is dropped.
///
/// Even a file that is only to be read is copied. A checker that follows another protocol than its
/// settings say opens the wrong file for writing, and that must never be a file of the user's.
pub(super) struct FileCopies {
    folder: PathBuf,
    copies: Vec<FileCopy>,
    /// The file to which the program writes its notes, once that file has been made.
    notes_file: Option<PathBuf>,
}

struct FileCopy {
    path: PathBuf,
    /// The blob that gets the content of the copy afterwards. `None` for a read-only file.
    copy_back_to: Option<Blob>,
}

impl FileCopies {
    /// Returns an empty set of copies. Those that are added are made in `folder`.
    pub(super) fn new(folder: PathBuf) -> Self {
        Self {
            folder,
            copies: Vec::new(),
            notes_file: None,
        }
    }

    /// Copies `blob` to a new file, and returns the path of that file.
    pub(super) fn add(&mut self, blob: &Blob, access: FileAccess) -> io::Result<PathBuf> {
        let path = self.folder.join(self.copies.len().to_string());
        let copy_back_to = match access {
            FileAccess::ReadOnly => None,
            FileAccess::Writable => Some(blob.clone()),
        };
        // The copy is recorded first, so that it is removed even if writing it fails.
        self.copies.push(FileCopy {
            path: path.clone(),
            copy_back_to,
        });
        io::copy(&mut blob.reader(), &mut File::create(&path)?)?;
        Ok(path)
    }

    /// Makes the file to which the program writes its notes, with `content` in it, and returns the
    /// path of that file.
    pub(super) fn create_notes_file(&mut self, content: &[u8]) -> io::Result<PathBuf> {
        let path = self.folder.join("notes");
        self.notes_file = Some(path.clone());
        fs::write(&path, content)?;
        Ok(path)
    }

    /// Puts the content of each writable copy back into its blob. Call this once the program has
    /// ended. The program's `properties` say whether its line ends must be changed back.
    pub(super) fn copy_back(&self, properties: ProgramProperties) -> io::Result<()> {
        for copy in &self.copies {
            if let Some(blob) = &copy.copy_back_to {
                let file = File::open(&copy.path)?;
                blob.replace_content(backend::read_as_written(file, properties))?;
            }
        }
        Ok(())
    }

    /// Returns the notes that the program has written. There are none if the notes file was not
    /// made, or cannot be read.
    pub(super) fn read_notes(&self) -> Vec<Note> {
        let Some(path) = &self.notes_file else {
            return Vec::new();
        };
        let bytes = fs::read(path).unwrap_or_default();
        Note::decode_all(&bytes)
    }
}

impl Drop for FileCopies {
    fn drop(&mut self) {
        for copy in &self.copies {
            let _ = fs::remove_file(&copy.path);
        }
        if let Some(path) = &self.notes_file {
            let _ = fs::remove_file(path);
        }
    }
}
