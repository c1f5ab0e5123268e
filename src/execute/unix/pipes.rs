//! The runner's ends of the pipes to and from a child. Reading or writing them never blocks.

use std::fs::File;
use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::sync::{PoisonError, RwLock, RwLockWriteGuard};
use std::time::Duration;

use crate::plugin::host::unix::{Interest, poll, set_nonblocking};

/// Keeps a host from being started while a pipe is being made. Making a pipe takes this lock for
/// reading, and starting a host on macOS takes it for writing.
///
/// macOS marks a new pipe as close-on-exec only in a second call. A host that was started between
/// the two calls would inherit the pipe, and keep it open for good.
static PIPE_CREATION: RwLock<()> = RwLock::new(());

/// Once this many bytes have been read from a pipe, the pipe is made larger.
const ENLARGE_AFTER: usize = 1 << 16;

/// How many bytes a pipe holds once it has been made larger.
#[cfg(target_os = "linux")]
const ENLARGED_SIZE: libc::c_int = 1 << 20;

/// On macOS, returns a guard that keeps other threads from making pipes. The caller holds the guard
/// while it starts a host. Other systems need no guard, and get `None`.
pub(super) fn block_new_pipes_on_macos() -> Option<RwLockWriteGuard<'static, ()>> {
    if !cfg!(target_os = "macos") {
        return None;
    }
    let lock_result = PIPE_CREATION.write();
    Some(lock_result.unwrap_or_else(PoisonError::into_inner))
}

/// Makes a pipe that no host inherits by accident.
fn new_pipe() -> io::Result<(PipeReader, PipeWriter)> {
    let _no_host_starts = PIPE_CREATION.read().unwrap_or_else(PoisonError::into_inner);
    io::pipe()
}

/// The runner's end of a pipe to which a child writes.
pub(in crate::execute) struct OutputPipe {
    reader: PipeReader,
    bytes_read: usize,
    is_enlarged: bool,
    /// Whether the last read succeeded, and took all that was in the pipe.
    was_emptied: bool,
}

impl OutputPipe {
    /// Makes a pipe, and returns the runner's end and the child's end.
    pub(super) fn new() -> io::Result<(Self, PipeWriter)> {
        let (reader, child_end) = new_pipe()?;
        set_nonblocking(&reader)?;
        let pipe = Self {
            reader,
            bytes_read: 0,
            is_enlarged: false,
            was_emptied: false,
        };
        Ok((pipe, child_end))
    }

    /// Returns an interest that is ready when the pipe has bytes to read, or has ended.
    pub(in crate::execute) fn interest(&self) -> Interest<'_> {
        Interest::Read(self.reader.as_fd())
    }

    /// Returns whether the pipe has so much room that the child can go on writing for a while, with
    /// nobody reading.
    pub(in crate::execute) fn can_gather(&self) -> bool {
        self.is_enlarged && self.was_emptied
    }

    /// Reads the bytes that are waiting into `buffer`, and returns their number, which may be 0.
    ///
    /// Returns `None` at the end of the pipe. Once the child has exited, an empty pipe has ended,
    /// even if some other process still holds it open.
    pub(in crate::execute) fn read(
        &mut self,
        buffer: &mut [u8],
        has_child_exited: bool,
    ) -> io::Result<Option<usize>> {
        self.was_emptied = false;
        let count = match self.reader.read(buffer) {
            Ok(count) => count,
            Err(error) if error.kind() != io::ErrorKind::WouldBlock => return Err(error),
            // The pipe is empty, and some process still holds its other end.
            Err(_) if has_child_exited => return Ok(None),
            Err(_) => return Ok(Some(0)),
        };

        let has_just_become_long =
            self.bytes_read < ENLARGE_AFTER && self.bytes_read + count >= ENLARGE_AFTER;
        if has_just_become_long {
            self.is_enlarged = self.try_to_enlarge();
        }
        self.was_emptied = count < buffer.len();
        self.bytes_read = self.bytes_read.saturating_add(count);

        if count == 0 {
            return Ok(None);
        }
        Ok(Some(count))
    }

    /// Asks the kernel to let the pipe hold more, so that the child and the runner take turns less
    /// often. Returns whether the kernel agreed. Only the back end of Linux asks.
    fn try_to_enlarge(&self) -> bool {
        #[cfg(target_os = "linux")]
        if !crate::plugin::host::unix::uses_portable_backend() {
            let descriptor = std::os::fd::AsRawFd::as_raw_fd(&self.reader);
            // SAFETY: the call takes no pointer, and the descriptor is open.
            let result = unsafe { libc::fcntl(descriptor, libc::F_SETPIPE_SZ, ENLARGED_SIZE) };
            return result != -1;
        }
        false
    }
}

/// The runner's end of a pipe from which a child reads. Writing to a full pipe fails with
/// `WouldBlock`.
pub(in crate::execute) struct InputPipe {
    writer: PipeWriter,
    /// Whether the pipe takes a write only when the child has read all of the write before.
    holds_one_write: bool,
}

impl InputPipe {
    /// Makes a pipe, and returns the runner's end and the child's end.
    pub(in crate::execute) fn new() -> io::Result<(Self, File)> {
        let (child_end, writer) = new_pipe()?;
        set_nonblocking(&writer)?;
        let child_end = File::from(OwnedFd::from(child_end));
        let pipe = Self {
            writer,
            holds_one_write: false,
        };
        Ok((pipe, child_end))
    }

    /// Makes the pipe count as full until the child has read all that is in it. Only Linux can do
    /// this: a pipe of the smallest size has one buffer, and is ready only when that buffer is free.
    pub(in crate::execute) fn hold_one_write(&mut self) -> io::Result<()> {
        #[cfg(target_os = "linux")]
        {
            let descriptor = std::os::fd::AsRawFd::as_raw_fd(&self.writer);
            // SAFETY: the call takes no pointer, and the descriptor is open.
            if unsafe { libc::fcntl(descriptor, libc::F_SETPIPE_SZ, 1) } == -1 {
                return Err(io::Error::last_os_error());
            }
        }
        self.holds_one_write = cfg!(target_os = "linux");
        Ok(())
    }

    /// Returns an interest that is ready when the pipe has room, or the child has closed it.
    pub(in crate::execute) fn interest(&self) -> Interest<'_> {
        Interest::Write(self.writer.as_fd())
    }
}

impl Write for InputPipe {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.holds_one_write && poll([self.interest()], Some(Duration::ZERO))? == [false] {
            return Err(io::ErrorKind::WouldBlock.into());
        }
        self.writer.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
