//! Bytes in an open file, which the runner can read or give to a child.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::Path;
use std::sync::Arc;

use super::{Digest, os};

/// The size of the largest buffer through which a blob is copied, in bytes.
const MAX_COPY_BUFFER: u64 = 256 << 10;

/// The bytes of an input, an answer or an output. They stay in a file, and are never held in the
/// runner's own memory. Each reader, in the runner or in a child, has a position of its own.
///
/// The methods that depend on the system are in [`os`].
#[derive(Clone, Debug)]
pub(crate) struct Blob {
    pub(super) file: Arc<File>,
    len: u64,
}

/// What [`Blob::watch_for_reads`] returns.
pub(crate) struct WatchedUse<T> {
    /// The result of the function that used the blob.
    pub result: T,
    /// Whether it is certain that nothing read the blob. `false` if the system cannot tell.
    pub is_certainly_unread: bool,
}

impl Blob {
    /// Opens the regular file at `path`, whose length the caller already knows to be `len`.
    pub(crate) fn open(path: &Path, len: u64) -> io::Result<Self> {
        let file = Arc::new(File::open(path)?);
        Ok(Self { file, len })
    }

    /// Returns a blob of the bytes that an open regular file holds at this moment.
    pub(crate) fn from_file(file: impl Into<Arc<File>>) -> io::Result<Self> {
        let file = file.into();
        let len = file.metadata()?.len();
        Ok(Self { file, len })
    }

    /// Reads `source` to its end, and returns a blob of those bytes. The blob's file has no name.
    pub(crate) fn from_reader(mut source: impl Read) -> io::Result<Self> {
        let mut file = os::nameless_file()?;
        let len = io::copy(&mut source, &mut file)?;
        Ok(Self {
            file: Arc::new(file),
            len,
        })
    }

    /// Returns a blob without bytes, in a new file that has no name.
    pub(crate) fn empty() -> io::Result<Self> {
        Self::from_reader(io::empty())
    }

    /// Returns a blob of the same file with the file's current length. A blob does not notice by
    /// itself that a child has written to its file.
    pub(crate) fn with_current_len(self) -> io::Result<Self> {
        Self::from_file(self.file)
    }

    /// Returns the number of bytes.
    pub(crate) fn len(&self) -> u64 {
        self.len
    }

    /// Returns a new reader of all the bytes.
    pub(crate) fn reader(&self) -> impl Read + use<> {
        self.reader_from(0)
    }

    /// Returns a new reader of the bytes from `offset` on.
    pub(crate) fn reader_from(&self, offset: u64) -> impl Read + use<> {
        let reader = OffsetReader {
            file: Arc::clone(&self.file),
            offset,
        };
        reader.take(self.len.saturating_sub(offset))
    }

    /// Returns the first `max_len` bytes, or all the bytes if there are fewer.
    pub(crate) fn head(&self, max_len: usize) -> io::Result<Vec<u8>> {
        let max_len = max_len as u64;
        let mut bytes = Vec::with_capacity(self.len.min(max_len) as usize);
        self.reader().take(max_len).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    /// Returns a blob of the same bytes in a new file that has no name.
    pub(super) fn copy_to_new_file(&self) -> io::Result<Self> {
        let buffer_size = self.len.min(MAX_COPY_BUFFER) as usize;
        Self::from_reader(BufReader::with_capacity(buffer_size, self.reader()))
    }

    /// Replaces the content of the blob's file with all of `source`. The blob keeps its old length
    /// until [`Self::with_current_len`] is called.
    pub(crate) fn replace_content(&self, mut source: impl Read) -> io::Result<()> {
        let mut file = self.open_for_writing()?;
        file.set_len(0)?;
        io::copy(&mut source, &mut file)?;
        Ok(())
    }

    /// Reads all the bytes, and returns their digest.
    pub(crate) fn digest(&self) -> io::Result<Digest> {
        Digest::of_reader(self.reader())
    }
}

/// Reads a shared file from `offset` on, wherever the file's own position is.
struct OffsetReader {
    file: Arc<File>,
    offset: u64,
}

impl Read for OffsetReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = os::read_at(&self.file, buffer, self.offset)?;
        self.offset += count as u64;
        Ok(count)
    }
}
