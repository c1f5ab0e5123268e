//! Reads the whitespace between two tokens.

use std::io::{self, Read};

use super::window::Window;
use crate::plugin::api::input::is_blank;

/// A summary of one run of whitespace. It takes constant memory, however long the run is.
#[derive(Default)]
pub(super) struct Whitespace {
    /// The fingerprint of the whole run.
    pub whole: Fingerprint,
    pub line_breaks: u64,
    /// The fingerprint of the part after the last line break, or of the whole run if it has none.
    pub after_last_break: Fingerprint,
}

impl Whitespace {
    /// Consumes the whitespace at the cursor of `window`, which may be empty, and returns its
    /// summary. The window is filled afterwards.
    pub(super) fn read(window: &mut Window<impl Read>) -> io::Result<Self> {
        let mut whitespace = Self::default();
        loop {
            window.fill()?;
            let mut blank_count = 0;
            for &byte in window.unread() {
                if !is_blank(byte) {
                    break;
                }
                whitespace.push(byte);
                blank_count += 1;
            }
            if blank_count == 0 {
                return Ok(whitespace);
            }
            window.consume(blank_count);
        }
    }

    /// Adds one byte to the end of the run.
    fn push(&mut self, byte: u8) {
        self.whole = self.whole.followed_by(byte);
        if byte == b'\n' {
            self.line_breaks += 1;
            self.after_last_break = Fingerprint::default();
        } else {
            self.after_last_break = self.after_last_break.followed_by(byte);
        }
    }
}

/// Identifies a sequence of bytes by its length and a 64-bit hash.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Fingerprint {
    pub len: u64,
    hash: u64,
}

impl Fingerprint {
    /// Returns the fingerprint of the same bytes with `byte` added at the end.
    pub(super) fn followed_by(self, byte: u8) -> Self {
        // This is 2^64 divided by the golden ratio, a usual multiplier for mixing bits.
        const MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;
        const ROTATION_BITS: u32 = 29;
        let hash = (self.hash ^ u64::from(byte))
            .wrapping_mul(MULTIPLIER)
            .rotate_left(ROTATION_BITS);
        Self {
            len: self.len + 1,
            hash,
        }
    }
}
