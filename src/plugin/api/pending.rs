//! The bytes on their way to standard output. They are global so that `Input` can flush them before
//! it blocks, and an exit handler after `process::exit`, from any thread.
//!
//! A lock at each write would cost as much as the write. So the one `Writer` only ever appends, and a
//! flush reads only what that has finished.
//!
//! Bundles contain this file: it uses only `std`, and compiles as edition 2021 on Rust 1.75.

#![allow(unsafe_code)]

use std::cell::UnsafeCell;
use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::*};
use std::sync::{Mutex, OnceLock, PoisonError};

const SIZE: usize = 1 << 16;

struct Buffer(UnsafeCell<[u8; SIZE]>);

// SAFETY: the writer touches only what lies from `END` on, and a flush only what lies before it. `END`
// moves back only under the lock of `SENT`, which every flush holds.
unsafe impl Sync for Buffer {}

static BUFFER: Buffer = Buffer(UnsafeCell::new([0; SIZE]));
static END: AtomicUsize = AtomicUsize::new(0);

/// How much of the buffer has been flushed.
static SENT: Mutex<usize> = Mutex::new(0);

/// How many bytes were flushed in all. If standard output got more, something else wrote to it too.
pub(crate) static FLUSHED: AtomicU64 = AtomicU64::new(0);

/// Ends the process when output cannot be written. Without it, the process aborts.
pub(crate) static GIVE_UP: OnceLock<fn() -> !> = OnceLock::new();

/// The right to append to the buffer.
pub(crate) struct Writer(());

impl Writer {
    pub(crate) fn only() -> Self {
        static TAKEN: AtomicBool = AtomicBool::new(false);
        assert!(!TAKEN.swap(true, Relaxed));
        Self(())
    }

    #[inline]
    pub(crate) fn push(&mut self, bytes: &[u8]) {
        let end = END.load(Relaxed);
        if bytes.len() > SIZE - end {
            return self.overflow(bytes);
        }
        // SAFETY: the bytes fit from `END` on, where only this writer goes.
        unsafe {
            let free = BUFFER.0.get().cast::<u8>().add(end);
            match *bytes {
                // Most pieces are a single space or newline, for which a call of `memcpy` is dear.
                [byte] => *free = byte,
                _ => free.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()),
            }
        }
        END.store(end + bytes.len(), Release);
    }

    #[cold]
    fn overflow(&mut self, bytes: &[u8]) {
        for piece in bytes.chunks(SIZE) {
            let mut sent = SENT.lock().unwrap_or_else(PoisonError::into_inner);
            send(&mut sent);
            *sent = 0;
            END.store(0, Relaxed);
            self.push(piece);
        }
    }
}

/// Flushes unless another flush is under way, which could be further up this very stack.
pub(crate) fn flush_pending() {
    if let Ok(mut sent) = SENT.try_lock() {
        send(&mut sent);
    }
}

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
    FLUSHED.fetch_add(len as u64, Relaxed);
    if let Err(error) = written {
        // Neither a panic nor `process::exit` is allowed here: this may be the exit handler.
        let _ = writeln!(io::stderr(), "cannot write the output: {error}");
        GIVE_UP
            .get()
            .map_or(std::process::abort as fn() -> !, |give_up| *give_up)();
    }
}
