//! Finds which lines of the input a solution reads for some bytes of its output.
//!
//! `Input` flushes before each read of its source. So a source that gives one line at a time sees
//! how much had been written when each line was first needed, and neither type pays for that.

use std::io::{self, BufRead, Read};
use std::ops::Range;
use std::sync::atomic::Ordering;

use super::call::note;
use crate::plugin::api::pending::FLUSHED;
use crate::plugin::protocol::Note;

/// Standard input, a line at a time. It ends the process once the bytes have been written.
pub(super) struct Paced {
    bytes: Range<u64>,
    /// How much had been written at the latest read.
    written: u64,
    /// The offset and the line of the next byte.
    next: (u64, u64),
    /// The same for the start of what was last read between two writes, or for those bytes.
    first: (u64, u64),
    /// What `first` was before that.
    earlier: (u64, u64),
    last_line: u64,
}

impl Paced {
    pub(super) fn new(bytes: Range<u64>) -> Self {
        Self {
            bytes,
            written: 0,
            next: (0, 1),
            first: (0, 1),
            earlier: (0, 1),
            last_line: 0,
        }
    }

    /// Notes the passage with the test before it, and then alone.
    fn report(&self) {
        for (offset, first) in [self.earlier, self.first] {
            note(&Note::Passage {
                offset,
                first,
                last: self.last_line,
            });
        }
    }
}

impl Read for Paced {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (mut stdin, written) = (io::stdin().lock(), FLUSHED.load(Ordering::Relaxed));
        let Some(line) = stdin
            .fill_buf()?
            .split_inclusive(|&byte| byte == b'\n')
            .next()
        else {
            return Ok(0);
        };
        if written >= self.bytes.end {
            self.report();
            std::process::exit(0);
        }
        if written != self.written && self.written < self.bytes.start {
            (self.earlier, self.first) = (self.first, self.next);
        }
        let count = (&*line).read(buffer)?;
        stdin.consume(count);
        (self.written, self.last_line) = (written, self.next.1);
        let ends_line = buffer[..count].ends_with(b"\n");
        self.next = (
            self.next.0 + count as u64,
            self.next.1 + u64::from(ends_line),
        );
        Ok(count)
    }
}

/// A solution that has read all its input before it wrote anything shows nothing.
impl Drop for Paced {
    fn drop(&mut self) {
        if self.first.0 > 0 {
            self.report();
        }
    }
}
