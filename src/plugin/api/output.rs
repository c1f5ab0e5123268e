//! Buffered output that `write!` and `writeln!` accept without a `Result`.
//!
//! Bundles contain this file: it uses only `std`, and compiles as edition 2021 on Rust 1.75.

use std::fmt::{self, Display};
use std::io::{self, Write};

use super::pending::{Writer, flush_pending};

/// Where a solution writes, with `write!` and `writeln!`.
///
/// It is flushed on return, on panic, on `process::exit` and before `Input` blocks.
/// `Output::default()` collects in memory instead, for a module's own tests.
#[derive(Default)]
pub struct Output {
    /// The writer of standard output. With `None`, the output is collected in `memory`.
    stdout: Option<Writer>,
    memory: Vec<u8>,
}

impl Output {
    /// Returns the `Output` that writes to standard output. A process may call this only once, and
    /// must make sure that `flush_pending` runs before the process ends.
    pub(crate) fn stdout() -> Self {
        Self {
            stdout: Some(Writer::acquire()),
            memory: Vec::new(),
        }
    }

    /// Writes formatted text. `write!` and `writeln!` call this method.
    pub fn write_fmt(&mut self, arguments: fmt::Arguments<'_>) {
        /// Gives an `Output` the `fmt::Write` that `fmt::write` needs.
        struct Adapter<'a>(&'a mut Output);
        impl fmt::Write for Adapter<'_> {
            fn write_str(&mut self, piece: &str) -> fmt::Result {
                self.0.bytes(piece.as_bytes());
                Ok(())
            }
        }

        fmt::write(&mut Adapter(self), arguments).expect("a `Display` failed");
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
    #[inline]
    pub fn bytes(&mut self, bytes: &[u8]) {
        match &mut self.stdout {
            Some(stdout) => stdout.push(bytes),
            None => self.memory.extend_from_slice(bytes),
        }
    }

    /// Sends what is buffered now.
    pub fn flush(&mut self) {
        flush_pending();
    }

    /// Returns the text that an `Output::default()` collected.
    pub fn into_string(self) -> String {
        String::from_utf8_lossy(&self.memory).into_owned()
    }
}

/// For the calls that are timed, whose output is collected in memory.
#[cfg(not(casebook_bundle))]
impl Output {
    /// Returns an `Output` that can collect `capacity` bytes without allocating again.
    pub(crate) fn with_capacity(capacity: usize) -> Self {
        Self {
            stdout: None,
            memory: Vec::with_capacity(capacity),
        }
    }

    pub(crate) fn collected(&self) -> &[u8] {
        &self.memory
    }

    pub(crate) fn clear(&mut self) {
        self.memory.clear();
    }
}

/// Lets an `Output` be passed to library code that takes any writer.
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
