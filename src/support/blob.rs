//! Bytes in an open file, to be read here or given to a child.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Write};
use std::path::Path;
use std::sync::Arc;

use super::{Digest, os};

/// An input, an answer or an output. It is never held in the runner's own memory, and each reader,
/// here or in a child, has a position of its own.
#[derive(Clone, Debug)]
pub(crate) struct Blob {
    pub(super) file: Arc<File>,
    len: u64,
}

impl Blob {
    /// The regular file of this length at `path`.
    pub(crate) fn at(path: &Path, len: u64) -> io::Result<Self> {
        Ok(Self {
            file: File::open(path)?.into(),
            len,
        })
    }

    /// What a regular file holds now.
    pub(crate) fn of_file(file: impl Into<Arc<File>>) -> io::Result<Self> {
        let file = file.into();
        Ok(Self {
            len: file.metadata()?.len(),
            file,
        })
    }

    /// All that `write` writes, in a file without a name.
    pub(crate) fn written_by(
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<Self> {
        let mut file = BufWriter::new(os::nameless_file()?);
        write(&mut file)?;
        Self::of_file(file.into_inner()?)
    }

    pub(crate) fn collect(mut source: impl Read) -> io::Result<Self> {
        let mut file = os::nameless_file()?;
        Ok(Self {
            len: io::copy(&mut source, &mut file)?,
            file: file.into(),
        })
    }

    pub(crate) fn empty() -> io::Result<Self> {
        Self::collect(io::empty())
    }

    /// The same file, after a child has written to it.
    pub(crate) fn written(self) -> io::Result<Self> {
        Self::of_file(self.file)
    }

    pub(crate) fn len(&self) -> u64 {
        self.len
    }

    pub(crate) fn reader(&self) -> impl Read + use<> {
        self.reader_from(0)
    }

    pub(crate) fn reader_from(&self, offset: u64) -> impl Read + use<> {
        Reader {
            file: Arc::clone(&self.file),
            offset,
        }
        .take(self.len.saturating_sub(offset))
    }

    /// Up to `max` bytes from the start.
    pub(crate) fn head(&self, max: usize) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(self.len.min(max as u64) as usize);
        self.reader()
            .take(max as u64)
            .read_to_end(&mut bytes)
            .map(|_| bytes)
    }

    /// The same bytes in a new file without a name.
    pub(super) fn copied(&self) -> io::Result<Self> {
        Self::collect(BufReader::with_capacity(
            self.len.min(1 << 18) as usize,
            self.reader(),
        ))
    }

    /// Puts all of `source` in place of what the file holds.
    pub(crate) fn refill(&self, mut source: impl Read) -> io::Result<()> {
        let mut file = self.open_for_writing()?;
        file.set_len(0)?;
        io::copy(&mut source, &mut file).map(drop)
    }

    pub(crate) fn digest(&self) -> io::Result<Digest> {
        Digest::of_reader(self.reader())
    }
}

struct Reader {
    file: Arc<File>,
    offset: u64,
}

impl Read for Reader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        os::read_at(&self.file, buffer, self.offset).inspect(|&count| self.offset += count as u64)
    }
}
