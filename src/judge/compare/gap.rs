//! The whitespace between two tokens.

use std::io::{self, Read};

use super::window::Window;
use crate::plugin::api::input::is_blank;

/// A run of whitespace of any length.
#[derive(Default)]
pub(super) struct Gap {
    pub whole: Fingerprint,
    pub breaks: u64,
    /// What follows the last line break.
    pub indent: Fingerprint,
}

impl Gap {
    /// Consumes the gap at the cursor, and leaves the window filled.
    pub(super) fn take(window: &mut Window<impl Read>) -> io::Result<Self> {
        let mut gap = Self::default();
        loop {
            window.fill()?;
            let blanks = window.unread().iter().take_while(|&&byte| is_blank(byte));
            let count = blanks.inspect(|&&byte| gap.push(byte)).count();
            if count == 0 {
                return Ok(gap);
            }
            window.consume(count);
        }
    }

    fn push(&mut self, byte: u8) {
        self.whole = self.whole.with(byte);
        self.breaks += u64::from(byte == b'\n');
        self.indent = if byte == b'\n' {
            Fingerprint::default()
        } else {
            self.indent.with(byte)
        };
    }
}

/// Stands for some whitespace, by its length and a 64-bit hash.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Fingerprint {
    pub len: u64,
    hash: u64,
}

impl Fingerprint {
    pub(super) fn with(self, byte: u8) -> Self {
        let hash = (self.hash ^ u64::from(byte))
            .wrapping_mul(0x9e37_79b9_7f4a_7c15)
            .rotate_left(29);
        Self {
            len: self.len + 1,
            hash,
        }
    }
}
