//! The bytes on their way to standard output. They are global so that `Input` can flush them before
//! it blocks, and so that an exit handler can flush them after `process::exit`, from any thread.
//!
//! A lock at each write would cost as much as the write. So the only `Writer` only ever appends,
//! and a flush reads only the bytes that the writer has finished.
//!
//! Bundles contain this file: it uses only `std`, and compiles as edition 2021 on Rust 1.75.

#![allow(unsafe_code)]

use std::cell::UnsafeCell;
use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::*};
use std::sync::{Mutex, PoisonError};
#[cfg(not(casebook_bundle))]
use std::sync::{OnceLock, atomic::AtomicU64};

const CAPACITY: usize = 1 << 16;

struct Buffer(UnsafeCell<[u8; CAPACITY]>);

// SAFETY: the writer touches only the bytes from `END` on, and a flush only the bytes before `END`.
// `END` moves back only under the lock of `SENT`, which every flush holds.
unsafe impl Sync for Buffer {}

static BUFFER: Buffer = Buffer(UnsafeCell::new([0; CAPACITY]));

/// How many bytes of the buffer have been written.
static END: AtomicUsize = AtomicUsize::new(0);

/// How many bytes of the buffer have been sent to standard output.
static SENT: Mutex<usize> = Mutex::new(0);

/// How many bytes this process has flushed in all. If standard output got more bytes, then
/// something other than `Output` wrote to it too.
#[cfg(not(casebook_bundle))]
pub(crate) static FLUSHED_BYTES: AtomicU64 = AtomicU64::new(0);

/// The function that ends the process when output cannot be written. If none is set, the process
/// aborts.
#[cfg(not(casebook_bundle))]
pub(crate) static ON_WRITE_ERROR: OnceLock<fn() -> !> = OnceLock::new();

/// The right to append to the buffer. A process has at most one `Writer`.
pub(crate) struct Writer(());

impl Writer {
    /// Returns the only `Writer`. Panics if it is called a second time.
    pub(crate) fn acquire() -> Self {
        static TAKEN: AtomicBool = AtomicBool::new(false);
        assert!(!TAKEN.swap(true, Relaxed));
        Self(())
    }

    /// Appends `bytes` to the buffer, and flushes first if they do not fit.
    #[inline]
    pub(crate) fn push(&mut self, bytes: &[u8]) {
        let end = END.load(Relaxed);
        if bytes.len() > CAPACITY - end {
            self.flush_and_push(bytes);
            return;
        }
        // SAFETY: the bytes fit from `END` on, and only this writer touches that part.
        unsafe {
            let free = BUFFER.0.get().cast::<u8>().add(end);
            match *bytes {
                // Most pieces are a single space or newline, for which calling `memcpy` is slow.
                [byte] => *free = byte,
                _ => free.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()),
            }
        }
        END.store(end + bytes.len(), Release);
    }

    /// Appends `bytes` of any length, in pieces that fit. Empties the buffer before each piece.
    #[cold]
    fn flush_and_push(&mut self, bytes: &[u8]) {
        for piece in bytes.chunks(CAPACITY) {
            let mut sent = SENT.lock().unwrap_or_else(PoisonError::into_inner);
            send(&mut sent);
            *sent = 0;
            END.store(0, Relaxed);
            self.push(piece);
        }
    }
}

/// Sends the pending bytes to standard output. Does nothing if another flush is under way: that
/// flush could be further up this thread's own stack, so waiting could never end.
pub(crate) fn flush_pending() {
    if let Ok(mut sent) = SENT.try_lock() {
        send(&mut sent);
    }
}

/// Writes the buffer from `sent` to `END` to standard output, and advances `sent`, which is the
/// locked content of `SENT`. Ends the process if the write fails.
fn send(sent: &mut usize) {
    let len = END.load(Acquire) - *sent;
    if len == 0 {
        return;
    }
    // SAFETY: these bytes lie before `END`, and the caller holds the lock that keeps them there.
    let bytes = unsafe { std::slice::from_raw_parts(BUFFER.0.get().cast::<u8>().add(*sent), len) };
    *sent += len;

    let mut stdout = io::stdout().lock();
    let written = stdout.write_all(bytes).and_then(|()| stdout.flush());
    #[cfg(not(casebook_bundle))]
    FLUSHED_BYTES.fetch_add(len as u64, Relaxed);

    if let Err(error) = written {
        // Neither a panic nor `process::exit` is allowed here: this may be the exit handler.
        let _ = writeln!(io::stderr(), "cannot write the output: {error}");
        #[cfg(not(casebook_bundle))]
        if let Some(end_process) = ON_WRITE_ERROR.get() {
            end_process();
        }
        std::process::abort();
    }
}
