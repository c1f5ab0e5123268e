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
    /// With none, it collects in `memory`.
    stdout: Option<Writer>,
    memory: Vec<u8>,
}

impl Output {
    /// Whoever calls this sees to it that `flush_pending` runs before the process ends.
    pub(crate) fn stdout() -> Self {
        Self {
            stdout: Some(Writer::only()),
            memory: Vec::new(),
        }
    }

    /// What `write!` and `writeln!` call.
    pub fn write_fmt(&mut self, arguments: fmt::Arguments<'_>) {
        struct Pieces<'a>(&'a mut Output);
        impl fmt::Write for Pieces<'_> {
            fn write_str(&mut self, piece: &str) -> fmt::Result {
                self.0.bytes(piece.as_bytes());
                Ok(())
            }
        }
        fmt::write(&mut Pieces(self), arguments).expect("a `Display` failed");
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

    /// The text that an `Output::default()` collected.
    pub fn into_string(self) -> String {
        String::from_utf8_lossy(&self.memory).into_owned()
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
