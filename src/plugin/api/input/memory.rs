//! An `Input` that holds all its bytes from the start, for a call that is being timed.

use std::io;

use super::Input;

impl Input {
    /// Reads from a copy of `bytes`. No read has to fetch or move anything.
    pub(crate) fn in_memory(bytes: &[u8]) -> Self {
        Self {
            buffer: bytes.to_vec(),
            end: bytes.len(),
            exhausted: true,
            ..Self::new(io::empty())
        }
    }

    /// Returns the bytes of an [`Input::in_memory`] that have not been read yet.
    pub(crate) fn unread_bytes(&self) -> &[u8] {
        &self.buffer[self.start..self.end]
    }
}
