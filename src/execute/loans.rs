//! Files that a program is given by their paths, where the system has no paths to open files.

use std::fs::{self, File};
use std::io;
use std::path::PathBuf;

use crate::plugin::protocol::Note;
use crate::support::Blob;

/// Each path holds until this is dropped. A checker of another protocol than its table says opens
/// the wrong one for writing, so none leads to a file of the user's.
pub(super) struct Loans {
    folder: PathBuf,
    /// Each with the file that it is copied back to, if it may be written.
    copies: Vec<(PathBuf, Option<Blob>)>,
    notes: Option<PathBuf>,
}

impl Loans {
    pub(super) fn new(folder: PathBuf) -> Self {
        Self {
            folder,
            copies: Vec::new(),
            notes: None,
        }
    }

    pub(super) fn lend(&mut self, blob: &Blob, writable: bool) -> io::Result<PathBuf> {
        let path = self.folder.join(self.copies.len().to_string());
        self.copies
            .push((path.clone(), writable.then(|| blob.clone())));
        io::copy(&mut blob.reader(), &mut File::create(&path)?).map(|_| path)
    }

    /// Makes the file to which the program writes its notes, with this in it.
    pub(super) fn notes_file(&mut self, content: &[u8]) -> io::Result<PathBuf> {
        let path = self.notes.insert(self.folder.join("notes"));
        fs::write(&path, content).map(|()| path.clone())
    }

    /// Once the program has ended: takes back what it has written, as `read` gives it, and its notes.
    pub(super) fn take_back(
        &self,
        read: impl Fn(File) -> Box<dyn io::Read>,
    ) -> io::Result<Vec<Note>> {
        for (path, blob) in &self.copies {
            blob.iter()
                .try_for_each(|blob| blob.refill(read(File::open(path)?)))?;
        }
        Ok(Note::all_in(
            &self
                .notes
                .as_ref()
                .and_then(|path| fs::read(path).ok())
                .unwrap_or_default(),
        ))
    }
}

impl Drop for Loans {
    fn drop(&mut self) {
        for path in self.copies.iter().map(|(path, _)| path).chain(&self.notes) {
            let _ = fs::remove_file(path);
        }
    }
}
