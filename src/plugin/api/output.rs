//! Buffered output that `write!` and `writeln!` accept without a `Result`.
//!
//! Bundles contain this file: it uses only `std`, and compiles as edition 2021 on Rust 1.75.

use std::fmt::{self, Display};
use std::io::{self, Write};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, OnceLock, PoisonError, TryLockError};

const FLUSH_AT: usize = 1 << 16;

/// Bytes on their way to standard output. They are global so that `Input` can flush them before it
/// blocks, and an exit handler after `process::exit`.
static PENDING: Mutex<Vec<u8>> = Mutex::new(Vec::new());

/// How many bytes were flushed. If standard output got more, something else wrote to it too.
pub(crate) static FLUSHED: AtomicU64 = AtomicU64::new(0);

/// Ends the process when output cannot be written. Without it, the process aborts.
pub(crate) static GIVE_UP: OnceLock<fn() -> !> = OnceLock::new();

/// Where a solution writes, with `write!` and `writeln!`.
///
/// It is flushed on return, on panic, on `process::exit` and before `Input` blocks.
/// `Output::default()` collects in memory instead, for a module's own tests.
pub struct Output {
    /// `None` stands for standard output.
    memory: Option<Vec<u8>>,
}

impl Default for Output {
    fn default() -> Self {
        Self { memory: Some(Vec::new()) }
    }
}

impl Output {
    /// Whoever calls this sees to it that `flush_pending` runs before the process ends.
    pub(crate) fn stdout() -> Self {
        Self { memory: None }
    }

    /// What `write!` and `writeln!` call.
    pub fn write_fmt(&mut self, arguments: fmt::Arguments<'_>) {
        /// Most pieces are a single space or newline, for which a call of `memcpy` is dear.
        struct Pieces<'a>(&'a mut Vec<u8>);
        impl fmt::Write for Pieces<'_> {
            fn write_str(&mut self, piece: &str) -> fmt::Result {
                match piece.as_bytes() {
                    &[byte] => self.0.push(byte),
                    bytes => self.0.extend_from_slice(bytes),
                }
                Ok(())
            }
        }
        self.append(|bytes| fmt::write(&mut Pieces(bytes), arguments).expect("a `Display` failed"));
    }

    /// Writes the items on one line, with a space between them.
    pub fn words(&mut self, items: impl IntoIterator<Item = impl Display>) {
        let mut separator = "";
        for item in items {
            write!(self, "{separator}{item}");
            separator = " ";
        }
        self.bytes(b"\n");
    }

    /// Writes bytes as they are.
    pub fn bytes(&mut self, bytes: &[u8]) {
        // In pieces, so that a huge slice is not held in memory twice.
        for piece in bytes.chunks(FLUSH_AT) {
            self.append(|buffer| buffer.extend_from_slice(piece));
        }
    }

    /// Sends what is buffered now.
    pub fn flush(&mut self) {
        flush_pending();
    }

    /// The text that an `Output::default()` collected.
    pub fn into_string(self) -> String {
        String::from_utf8_lossy(&self.memory.unwrap_or_default()).into_owned()
    }

    fn append(&mut self, write: impl FnOnce(&mut Vec<u8>)) {
        if let Some(memory) = &mut self.memory {
            return write(memory);
        }
        let mut pending = PENDING.lock().unwrap_or_else(PoisonError::into_inner);
        write(&mut pending);
        if pending.len() >= FLUSH_AT {
            send(&mut pending);
        }
    }
}

/// For library code that takes any writer.
impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.bytes(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        flush_pending();
        Ok(())
    }
}

/// Flushes unless a write is under way, which could be further up this very stack.
pub(crate) fn flush_pending() {
    match PENDING.try_lock() {
        Ok(mut pending) => send(&mut pending),
        Err(TryLockError::Poisoned(poisoned)) => send(&mut poisoned.into_inner()),
        Err(TryLockError::WouldBlock) => {}
    }
}

fn send(pending: &mut Vec<u8>) {
    if pending.is_empty() {
        return;
    }
    let mut stdout = io::stdout().lock();
    let sent = stdout.write_all(pending).and_then(|()| stdout.flush());
    FLUSHED.fetch_add(pending.len() as u64, Ordering::Relaxed);
    pending.clear();
    if let Err(error) = sent {
        // Neither a panic nor `process::exit` is allowed here: this may be the exit handler.
        let _ = writeln!(io::stderr(), "cannot write the output: {error}");
        if let Some(give_up) = GIVE_UP.get() {
            give_up();
        }
        std::process::abort();
    }
}
