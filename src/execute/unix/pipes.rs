//! The runner's ends of a child's streams, which never block.

use std::fs::File;
use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::sync::{PoisonError, RwLock};

use crate::plugin::host::unix::{Interest, set_nonblocking};

/// macOS marks a new pipe as private only in a second call. A host that was started between the two
/// would keep that pipe open for good, so starting one takes this for writing.
pub(super) static INHERITANCE: RwLock<()> = RwLock::new(());

/// Once a pipe has given this much, it is made larger.
const LONG: usize = 1 << 16;

fn pipe() -> io::Result<(PipeReader, PipeWriter)> {
    let _none_starts = INHERITANCE.read().unwrap_or_else(PoisonError::into_inner);
    io::pipe()
}

/// What a child writes.
pub(in crate::execute) struct Outlet {
    pipe: PipeReader,
    given: usize,
    is_wide: bool,
    /// Whether the last read took all that was there, and that was something.
    is_emptied: bool,
}

impl Outlet {
    /// With the child's end.
    pub(super) fn new() -> io::Result<(Self, PipeWriter)> {
        let (pipe, theirs) = pipe()?;
        set_nonblocking(&pipe).map(|()| {
            (
                Self {
                    pipe,
                    given: 0,
                    is_wide: false,
                    is_emptied: false,
                },
                theirs,
            )
        })
    }

    pub(in crate::execute) fn interest(&self) -> Interest<'_> {
        Interest::Read(self.pipe.as_fd())
    }

    /// Whether the child can write on for a while, with nobody reading.
    pub(in crate::execute) fn can_wait(&self) -> bool {
        self.is_wide && self.is_emptied
    }

    /// Reads what is there. `None` is the end: once the child has `ended`, an empty pipe is a
    /// finished one, whoever else may still hold it open.
    pub(in crate::execute) fn read(
        &mut self,
        buffer: &mut [u8],
        ended: bool,
    ) -> io::Result<Option<usize>> {
        self.is_emptied = false;
        let count = match self.pipe.read(buffer) {
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                return Ok((!ended).then_some(0));
            }
            count => count?,
        };
        if self.given < LONG && self.given + count >= LONG {
            self.is_wide = self.widen();
        }
        self.is_emptied = count < buffer.len();
        self.given = self.given.saturating_add(count);
        Ok((count > 0).then_some(count))
    }

    /// Lets it hold more, if the kernel allows, so that both ends switch less often.
    fn widen(&self) -> bool {
        #[cfg(target_os = "linux")]
        if !crate::plugin::host::unix::is_portable() {
            let pipe = std::os::fd::AsRawFd::as_raw_fd(&self.pipe);
            // SAFETY: the call takes no pointer, and the descriptor is open.
            return unsafe { libc::fcntl(pipe, libc::F_SETPIPE_SZ, 1 << 20) } != -1;
        }
        false
    }
}

/// What a child reads.
pub(in crate::execute) struct Inlet(PipeWriter);

impl Inlet {
    /// With the child's end first.
    pub(in crate::execute) fn new() -> io::Result<(File, Self)> {
        let (theirs, ours) = pipe()?;
        set_nonblocking(&ours).map(|()| (OwnedFd::from(theirs).into(), Self(ours)))
    }

    pub(in crate::execute) fn interest(&self) -> Interest<'_> {
        Interest::Write(self.0.as_fd())
    }
}

impl Write for Inlet {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
