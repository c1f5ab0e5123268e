//! Keeps a program's standard error within bounds.

/// How much of standard error is kept from its start, and again from its end.
const LOG_HALF: usize = 32 << 10;

/// Ends the line that stands for the middle of a long log.
pub(crate) const LEFT_OUT: &str = " bytes left out";

/// The start and the end of a stream of any length.
#[derive(Default)]
pub(super) struct Log {
    bytes: Vec<u8>,
    dropped: usize,
}

impl Log {
    pub(super) fn push(&mut self, piece: &[u8]) {
        self.bytes.extend_from_slice(piece);
        if self.bytes.len() > 8 * LOG_HALF {
            self.drop_middle();
        }
    }

    fn drop_middle(&mut self) {
        if self.bytes.len() > 2 * LOG_HALF {
            self.dropped += self
                .bytes
                .drain(LOG_HALF..self.bytes.len() - LOG_HALF)
                .len();
        }
    }

    pub(super) fn into_bytes(mut self) -> Vec<u8> {
        self.drop_middle();
        if self.dropped > 0 {
            let gap = format!("\n… {}{LEFT_OUT}\n", self.dropped);
            self.bytes.splice(LOG_HALF..LOG_HALF, gap.bytes());
        }
        self.bytes
    }
}
