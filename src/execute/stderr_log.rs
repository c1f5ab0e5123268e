//! Keeps the start and the end of a program's standard error, however long that is.

/// How many bytes of standard error are kept from its start, and again from its end.
const KEPT_AT_EACH_END: usize = 32 << 10;

/// A log grows to this many bytes before its middle is cut out, so that bytes are seldom moved.
const CUT_ABOVE: usize = 8 * KEPT_AT_EACH_END;

/// The end of the line that stands in place of the middle of a long log.
pub(crate) const OMISSION_SUFFIX: &str = " bytes left out";

/// The start and the end of a program's standard error.
#[derive(Default)]
pub(super) struct StderrLog {
    bytes: Vec<u8>,
    /// How many bytes have been cut out of the middle.
    omitted: usize,
}

impl StderrLog {
    /// Appends bytes that the program has written.
    pub(super) fn push(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
        if self.bytes.len() > CUT_ABOVE {
            self.cut_middle();
        }
    }

    /// Returns the log. If its middle was cut out, a line in that place says how much is missing.
    pub(super) fn into_bytes(mut self) -> Vec<u8> {
        self.cut_middle();
        if self.omitted > 0 {
            let omission = format!("\n… {}{OMISSION_SUFFIX}\n", self.omitted);
            let after_start = KEPT_AT_EACH_END..KEPT_AT_EACH_END;
            self.bytes.splice(after_start, omission.bytes());
        }
        self.bytes
    }

    /// Removes all but [`KEPT_AT_EACH_END`] bytes at each end, and counts the removed bytes.
    fn cut_middle(&mut self) {
        if self.bytes.len() > 2 * KEPT_AT_EACH_END {
            let middle = KEPT_AT_EACH_END..self.bytes.len() - KEPT_AT_EACH_END;
            self.omitted += middle.len();
            self.bytes.drain(middle);
        }
    }
}
