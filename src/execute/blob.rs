//! Bytes in an open file, which a child can be given as they are.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::os::fd::{AsFd, BorrowedFd};

use super::sys;
use crate::files::Digest;

/// An input, an answer or an output. It is never held in the runner's own memory.
pub(crate) struct Blob {
    file: File,
    len: u64,
}

impl Blob {
    pub(crate) fn new(file: File, len: u64) -> Self {
        Self { file, len }
    }

    pub(crate) fn empty() -> io::Result<Self> {
        Ok(Self::new(sys::memory_file()?, 0))
    }

    /// All that `source` gives, in a file without a name.
    pub(crate) fn collect(mut source: impl Read) -> io::Result<Self> {
        let mut file = sys::memory_file()?;
        let len = io::copy(&mut source, &mut file)?;
        Ok(Self { file, len })
    }

    /// The same file, after a child has written to it.
    pub(crate) fn written(self) -> io::Result<Self> {
        Ok(Self { len: self.file.metadata()?.len(), ..self })
    }

    /// A second handle. The two share a position, so only one may be with a child at a time.
    pub(crate) fn duplicate(&self) -> io::Result<Self> {
        Ok(Self::new(self.file.try_clone()?, self.len))
    }

    /// The same bytes in a file that nothing can change, for a program that gets its path.
    pub(crate) fn sealed(&self) -> io::Result<Self> {
        if sys::seal(&self.file).is_ok() {
            return self.duplicate();
        }
        let copy = Self::collect(self.reader())?;
        sys::seal(&copy.file).map(|()| copy)
    }

    pub(crate) fn len(&self) -> u64 {
        self.len
    }

    /// Reads from the start, whatever a child is doing with the file.
    pub(crate) fn reader(&self) -> impl Read {
        self.reader_from(0)
    }

    /// Where the last child left the file's position.
    pub(crate) fn position(&self) -> io::Result<u64> {
        (&self.file).stream_position()
    }

    /// Up to `max` bytes from the start.
    pub(crate) fn head(&self, max: usize) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.reader().take(max as u64).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    pub(crate) fn digest(&self) -> io::Result<Digest> {
        Digest::of_reader(self.reader())
    }

    /// The file at its start, for a child.
    pub(crate) fn rewound(&self) -> io::Result<BorrowedFd<'_>> {
        (&self.file).rewind()?;
        Ok(self.file.as_fd())
    }

    pub(crate) fn into_file(mut self) -> io::Result<File> {
        self.file.rewind()?;
        Ok(self.file)
    }

    pub(crate) fn reader_from(&self, offset: u64) -> impl Read {
        Reader { blob: self, offset }
    }
}

struct Reader<'a> {
    blob: &'a Blob,
    offset: u64,
}

impl Read for Reader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.offset >= self.blob.len {
            return Ok(0);
        }
        let count = sys::read_at(&self.blob.file, buffer, self.offset)?;
        self.offset += count as u64;
        Ok(count)
    }
}
