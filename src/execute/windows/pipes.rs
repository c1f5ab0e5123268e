//! The runner's ends of the pipes to and from a child.
//!
//! Windows cannot poll an anonymous pipe. So each pipe has a thread that blocks on it, exchanges
//! chunks of bytes with the executor's thread over a channel, and wakes the executor's thread.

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
use crate::support::os::check_success;

/// How many bytes a pipe holds, which is the same as on Linux.
const PIPE_SIZE: usize = 1 << 16;

/// How many chunks can wait in the channel between a pipe's thread and the executor's thread.
const CHANNEL_CAPACITY: usize = 1;

/// The most bytes that are written to a child at a time. The chunks are small, so that the runner
/// notices each read of a slow child.
const MAX_INPUT_CHUNK: usize = 1 << 12;

/// How long the end of a pipe is waited for once its child has exited. The wait is limited because
/// a process outside the case may still hold the pipe open.
const TIMEOUT_AFTER_EXIT: Duration = Duration::from_secs(10);

/// The two ends of a new pipe.
struct PipeEnds {
    reader: File,
    writer: File,
}

/// Makes a pipe. A child inherits neither end, unless its `Command` is given that end.
fn new_pipe() -> io::Result<PipeEnds> {
    let mut reader = ptr::null_mut();
    let mut writer = ptr::null_mut();
    // SAFETY: the pointers are to live locals, or null.
    check_success(unsafe { CreatePipe(&mut reader, &mut writer, ptr::null(), PIPE_SIZE as u32) })?;
    // SAFETY: both handles are new, and nothing else owns them.
    unsafe {
        Ok(PipeEnds {
            reader: File::from_raw_handle(reader),
            writer: File::from_raw_handle(writer),
        })
    }
}

/// Something that [`poll`] can wait for.
#[derive(Clone, Copy)]
pub(in crate::execute) enum Interest<'a> {
    /// Ready when the pipe has bytes to read, or has ended.
    Output(&'a OutputPipe),
    /// Ready when the flag is set.
    Flag(&'a WakeFlag),
    /// Never ready.
    Nothing,
}

impl Interest<'_> {
    fn is_ready(self) -> bool {
        match self {
            Self::Output(pipe) => pipe.is_ready(),
            Self::Flag(flag) => flag.is_set(),
            Self::Nothing => false,
        }
    }
}

/// Waits until at least one of `interests` is ready, and returns for each whether it is. If the
/// `timeout` passes first, all are false. With no timeout, the wait has no limit.
pub(in crate::execute) fn poll<const N: usize>(
    interests: [Interest<'_>; N],
    timeout: Option<Duration>,
) -> io::Result<[bool; N]> {
    let start = Instant::now();
    loop {
        let ready = interests.map(Interest::is_ready);
        let time_left = match timeout {
            Some(timeout) => timeout.saturating_sub(start.elapsed()),
            None => Duration::MAX,
        };
        if ready.contains(&true) || time_left.is_zero() {
            return Ok(ready);
        }
        // Whichever thread makes an interest ready also unparks this thread.
        thread::park_timeout(time_left);
    }
}

/// A flag for which the thread that made it can wait with [`poll`]. Its clones share the flag.
#[derive(Clone)]
pub(in crate::execute) struct WakeFlag {
    is_set: Arc<AtomicBool>,
    waiting_thread: Thread,
}

impl WakeFlag {
    /// Makes a flag that is not set, and that wakes the calling thread.
    pub(super) fn new() -> Self {
        Self {
            is_set: Arc::new(AtomicBool::new(false)),
            waiting_thread: thread::current(),
        }
    }

    /// Sets the flag, and wakes the thread that made it.
    pub(super) fn set(&self) {
        self.is_set.store(true, Ordering::SeqCst);
        self.waiting_thread.unpark();
    }

    fn is_set(&self) -> bool {
        self.is_set.load(Ordering::SeqCst)
    }

    /// Clears the flag, and returns whether it was set.
    fn take(&self) -> bool {
        self.is_set.swap(false, Ordering::SeqCst)
    }
}

/// The runner's end of a pipe to which a child writes.
pub(in crate::execute) struct OutputPipe {
    /// The chunks that the pipe's thread has read. The channel closes at the end of the pipe.
    chunks: Receiver<Vec<u8>>,
    /// The chunk that is being read.
    current_chunk: RefCell<Cursor<Vec<u8>>>,
}

impl OutputPipe {
    /// Makes a pipe and starts its thread. Returns the runner's end and the child's end. If the
    /// child writes in `text_mode`, each `\r\n` is changed back to `\n`.
    pub(super) fn new(text_mode: bool) -> io::Result<(Self, File)> {
        let PipeEnds { reader, writer } = new_pipe()?;
        let (sender, chunks) = mpsc::sync_channel(CHANNEL_CAPACITY);
        let executor_thread = thread::current();
        thread::Builder::new().spawn(move || {
            let stream = text_mode::read_as_written(reader, text_mode);
            send_chunks(stream, sender, &executor_thread);
        })?;
        let pipe = Self {
            chunks,
            current_chunk: RefCell::default(),
        };
        Ok((pipe, writer))
    }

    /// Returns an interest that is ready when the pipe has bytes to read, or has ended.
    pub(in crate::execute) fn interest(&self) -> Interest<'_> {
        Interest::Output(self)
    }

    /// Returns whether the pipe has so much room that the child can go on writing for a while, with
    /// nobody reading. On Windows it never has, since a pipe is never made larger.
    pub(in crate::execute) fn can_gather(&self) -> bool {
        false
    }

    /// Returns whether the pipe has bytes to read, or has ended. If the current chunk is used up,
    /// this takes the next chunk from the channel.
    fn is_ready(&self) -> bool {
        let mut chunk = self.current_chunk.borrow_mut();
        let has_unread_bytes = chunk.position() < chunk.get_ref().len() as u64;
        if has_unread_bytes {
            return true;
        }
        match self.chunks.try_recv() {
            Ok(next_chunk) => {
                *chunk = Cursor::new(next_chunk);
                true
            }
            Err(TryRecvError::Disconnected) => true,
            Err(TryRecvError::Empty) => false,
        }
    }

    /// Reads the bytes that are waiting into `buffer`, and returns their number, which may be 0.
    /// Once the child has exited, this also waits for the bytes that are still on their way.
    ///
    /// Returns `None` at the end of the pipe.
    pub(in crate::execute) fn read(
        &mut self,
        buffer: &mut [u8],
        has_child_exited: bool,
    ) -> io::Result<Option<usize>> {
        let timeout = if has_child_exited {
            TIMEOUT_AFTER_EXIT
        } else {
            Duration::ZERO
        };
        let [is_ready] = poll([self.interest()], Some(timeout))?;
        if !is_ready {
            return Ok(if has_child_exited { None } else { Some(0) });
        }
        // A pipe that is ready and has no bytes has ended.
        match self.current_chunk.get_mut().read(buffer)? {
            0 => Ok(None),
            count => Ok(Some(count)),
        }
    }
}

/// The work of an [`OutputPipe`]'s thread. Sends what it reads from `stream` to `sender`, until the
/// stream ends or nobody receives. Wakes `executor_thread` after each chunk, and at the end.
fn send_chunks(mut stream: impl Read, sender: SyncSender<Vec<u8>>, executor_thread: &Thread) {
    let mut buffer = vec![0; PIPE_SIZE];
    loop {
        let count = match stream.read(&mut buffer) {
            Ok(0) | Err(_) => break,
            Ok(count) => count,
        };
        if sender.send(buffer[..count].to_vec()).is_err() {
            break;
        }
        executor_thread.unpark();
    }
    // The channel is closed first, so that the woken thread sees the end.
    drop(sender);
    executor_thread.unpark();
}

/// The runner's end of a pipe from which a child reads. When this value is dropped, the child still
/// gets all that was written.
pub(in crate::execute) struct InputPipe {
    /// The chunks for the pipe's thread to write.
    chunks: SyncSender<Vec<u8>>,
    /// Set while the pipe's thread has no chunk left to write.
    has_room: WakeFlag,
}

impl InputPipe {
    /// Does nothing. Only valgrind needs a pipe that holds one write, and Windows has no valgrind.
    pub(in crate::execute) fn hold_one_write(&mut self) -> io::Result<()> {
        Ok(())
    }

    /// Makes a pipe and starts its thread. Returns the runner's end and the child's end.
    pub(in crate::execute) fn new() -> io::Result<(Self, File)> {
        let PipeEnds { reader, writer } = new_pipe()?;
        let (chunks, receiver) = mpsc::sync_channel(CHANNEL_CAPACITY);
        let has_room = WakeFlag::new();
        has_room.set();
        let flag_for_thread = has_room.clone();
        thread::Builder::new().spawn(move || write_chunks(receiver, writer, &flag_for_thread))?;
        Ok((Self { chunks, has_room }, reader))
    }

    /// Returns an interest that is ready when the pipe has room, or the child has closed it.
    pub(in crate::execute) fn interest(&self) -> Interest<'_> {
        Interest::Flag(&self.has_room)
    }
}

impl Write for InputPipe {
    /// Hands up to [`MAX_INPUT_CHUNK`] of `bytes` to the pipe's thread, and returns their number.
    /// Fails with `WouldBlock` while that thread is still writing the previous chunk.
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let had_room = self.has_room.take();
        if !had_room {
            return Err(io::ErrorKind::WouldBlock.into());
        }
        let chunk = &bytes[..bytes.len().min(MAX_INPUT_CHUNK)];
        if self.chunks.send(chunk.to_vec()).is_err() {
            // The thread has ended. The flag is set again, so that later writes fail and do not
            // wait.
            self.has_room.set();
            return Err(io::ErrorKind::BrokenPipe.into());
        }
        Ok(chunk.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The work of an [`InputPipe`]'s thread. Writes each chunk from `receiver` to `pipe`, until the
/// channel or the pipe is closed. Sets `has_room` after each chunk, and at the end.
fn write_chunks(receiver: Receiver<Vec<u8>>, mut pipe: File, has_room: &WakeFlag) {
    while let Ok(chunk) = receiver.recv() {
        if pipe.write_all(&chunk).is_err() {
            break;
        }
        has_room.set();
    }
    // The channel is closed first, so that the next write of the woken thread fails.
    drop(receiver);
    has_room.set();
}
