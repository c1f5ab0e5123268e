//! The runner's ends of a child's streams. An anonymous pipe cannot be polled, so each has a thread
//! that blocks on it and wakes the runner's.

use std::cell::RefCell;
use std::fs::File;
use std::io::{self, Cursor, Read, Write};
use std::os::windows::io::FromRawHandle;
use std::ptr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, SyncSender, TryRecvError};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use windows_sys::Win32::System::Pipes::CreatePipe;

use super::text_mode;
use crate::support::os::check;

/// How much a pipe holds, as on Linux.
const SIZE: usize = 1 << 16;

/// How long a pipe is waited for once its case has been killed, in case a process outside has it.
const LINGER: Duration = Duration::from_secs(10);

/// The ends for reading and for writing. Neither is inherited unless a `Command` is given it.
fn pipe() -> io::Result<(File, File)> {
    let (mut reader, mut writer) = (ptr::null_mut(), ptr::null_mut());
    // SAFETY: the pointers are to the live locals above, and both handles are new.
    unsafe {
        check(CreatePipe(
            &mut reader,
            &mut writer,
            ptr::null(),
            SIZE as u32,
        ))?;
        Ok((File::from_raw_handle(reader), File::from_raw_handle(writer)))
    }
}

/// What to wait for.
#[derive(Clone, Copy)]
pub(in crate::execute) enum Interest<'a> {
    Output(&'a Outlet),
    Flag(&'a Flag),
    Nothing,
}

/// Waits until some are ready, and says which. None are after a timeout.
pub(in crate::execute) fn poll<const N: usize>(
    interests: [Interest<'_>; N],
    timeout: Option<Duration>,
) -> io::Result<[bool; N]> {
    let start = Instant::now();
    loop {
        let ready = interests.map(|interest| match interest {
            Interest::Output(outlet) => outlet.is_ready(),
            Interest::Flag(flag) => flag.is_set(),
            Interest::Nothing => false,
        });
        let left = timeout.map_or(Duration::MAX, |timeout| {
            timeout.saturating_sub(start.elapsed())
        });
        if ready.contains(&true) || left.is_zero() {
            return Ok(ready);
        }
        thread::park_timeout(left);
    }
}

/// A state that the thread which made it can wait for.
#[derive(Clone)]
pub(in crate::execute) struct Flag(Arc<AtomicBool>, Thread);

impl Flag {
    pub(super) fn new() -> Self {
        Self(Arc::default(), thread::current())
    }

    pub(super) fn set(&self, state: bool) {
        self.0.store(state, Ordering::SeqCst);
        self.1.unpark();
    }

    fn is_set(&self) -> bool {
        self.0.load(Ordering::SeqCst)
    }
}

/// What a child writes.
pub(in crate::execute) struct Outlet {
    pieces: Receiver<Vec<u8>>,
    /// The piece that is being read.
    piece: RefCell<Cursor<Vec<u8>>>,
}

impl Outlet {
    /// With the child's end.
    pub(super) fn new(text_mode: bool) -> io::Result<(Self, File)> {
        let ((ours, theirs), (sender, pieces), runner) =
            (pipe()?, mpsc::sync_channel(1), thread::current());
        thread::Builder::new().spawn(move || {
            let (mut stream, mut buffer) = (text_mode::undone(ours, text_mode), vec![0; SIZE]);
            while let Ok(count @ 1..) = stream.read(&mut buffer)
                && sender.send(buffer[..count].to_vec()).is_ok()
            {
                runner.unpark();
            }
            drop(sender);
            runner.unpark();
        })?;
        Ok((
            Self {
                pieces,
                piece: RefCell::default(),
            },
            theirs,
        ))
    }

    pub(in crate::execute) fn interest(&self) -> Interest<'_> {
        Interest::Output(self)
    }

    /// Whether the child can write on for a while, with nobody reading.
    pub(in crate::execute) fn can_wait(&self) -> bool {
        false
    }

    /// Whether it has bytes to give, or has ended.
    fn is_ready(&self) -> bool {
        let mut piece = self.piece.borrow_mut();
        if piece.position() < piece.get_ref().len() as u64 {
            return true;
        }
        self.pieces
            .try_recv()
            .map(|next| *piece = Cursor::new(next))
            != Err(TryRecvError::Empty)
    }

    /// Reads what is there, and once the child has `ended`, what is on its way. `None` is the end.
    pub(in crate::execute) fn read(
        &mut self,
        buffer: &mut [u8],
        ended: bool,
    ) -> io::Result<Option<usize>> {
        match poll(
            [self.interest()],
            Some(if ended { LINGER } else { Duration::ZERO }),
        )? {
            [true] => Ok(Some(self.piece.get_mut().read(buffer)?).filter(|&count| count > 0)),
            [false] => Ok((!ended).then_some(0)),
        }
    }
}

/// What a child reads. When it is dropped, the child still gets what was written.
pub(in crate::execute) struct Inlet {
    pieces: SyncSender<Vec<u8>>,
    has_room: Flag,
}

impl Inlet {
    /// With the child's end first.
    pub(in crate::execute) fn new() -> io::Result<(File, Self)> {
        let ((theirs, mut ours), (pieces, receiver)) = (pipe()?, mpsc::sync_channel::<Vec<u8>>(1));
        let has_room = Flag::new();
        has_room.set(true);
        let flag = has_room.clone();
        thread::Builder::new().spawn(move || {
            while receiver
                .recv()
                .is_ok_and(|piece| ours.write_all(&piece).is_ok())
            {
                flag.set(true);
            }
            drop(receiver);
            flag.set(true);
        })?;
        Ok((theirs, Self { pieces, has_room }))
    }

    pub(in crate::execute) fn interest(&self) -> Interest<'_> {
        Interest::Flag(&self.has_room)
    }
}

impl Write for Inlet {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if !self.has_room.0.swap(false, Ordering::SeqCst) {
            return Err(io::ErrorKind::WouldBlock.into());
        }
        // In small pieces, so that each gulp of a slow reader shows.
        let piece = &bytes[..bytes.len().min(1 << 12)];
        self.pieces
            .send(piece.to_vec())
            .map(|()| piece.len())
            .map_err(|_| {
                self.has_room.set(true);
                io::ErrorKind::BrokenPipe.into()
            })
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
