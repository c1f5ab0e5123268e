//! Finds which lines of the input a solution reads in order to write some bytes of its output.
//!
//! `Input` flushes the output before each read of its source. So a source that gives one line at a
//! time sees how much output had been written when each line was first needed. Neither `Input` nor
//! `Output` needs any extra code for that, so ordinary runs are not slowed down.
//!
//! The input that a solution reads between two writes is called a *passage*. In a file with many
//! tests, a passage is usually one test.

use std::io::{self, BufRead, Read};
use std::ops::Range;
use std::sync::atomic::Ordering;

use super::call::send_note;
use crate::plugin::api::pending::FLUSHED_BYTES;
use crate::plugin::protocol::Note;

/// The position of a byte in the input.
#[derive(Clone, Copy)]
struct InputPosition {
    offset: u64,
    /// The number of the byte's line, counted from 1.
    line: u64,
}

impl InputPosition {
    const START: Self = Self { offset: 0, line: 1 };
}

/// Standard input, given out one line at a time. Once the solution has written the target bytes,
/// this reader reports the passage that was read for those bytes, and ends the process.
pub(super) struct PacedStdin {
    /// The bytes of the output whose passage is wanted.
    target: Range<u64>,
    /// How many bytes of output had been written at the latest read.
    written_at_last_read: u64,
    /// The position of the next byte to read.
    next: InputPosition,
    /// Where the latest passage starts. The position stays fixed once the output has reached the
    /// target bytes.
    passage_start: InputPosition,
    /// Where the passage before the latest passage starts.
    previous_passage_start: InputPosition,
    /// The number of the last line that was read.
    last_line: u64,
}

impl PacedStdin {
    /// Returns a reader that finds which lines of the input the solution reads in order to write
    /// the `target` bytes of its output.
    pub(super) fn new(target: Range<u64>) -> Self {
        Self {
            target,
            written_at_last_read: 0,
            next: InputPosition::START,
            passage_start: InputPosition::START,
            previous_passage_start: InputPosition::START,
            last_line: 0,
        }
    }

    /// Tells the runner two ranges of lines: first the latest passage together with the passage
    /// before it, and then the latest passage alone. A passage is the input that the solution read
    /// between two writes. The runner chooses which of the two ranges to show.
    fn report_passage(&self) {
        for start in [self.previous_passage_start, self.passage_start] {
            send_note(&Note::Passage {
                offset: start.offset,
                first: start.line,
                last: self.last_line,
            });
        }
    }
}

impl Read for PacedStdin {
    /// Reads at most one line. If the target bytes of the output have all been written, reports the
    /// lines that were read for those bytes (their passage), and exits instead.
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut stdin = io::stdin().lock();
        let written = FLUSHED_BYTES.load(Ordering::Relaxed);
        let buffered = stdin.fill_buf()?;
        let Some(mut line) = buffered.split_inclusive(|&byte| byte == b'\n').next() else {
            return Ok(0);
        };

        if written >= self.target.end {
            self.report_passage();
            std::process::exit(0);
        }

        // A read that follows a write starts a new passage, until the output reaches the target.
        let has_written_since_last_read = written != self.written_at_last_read;
        if has_written_since_last_read && self.written_at_last_read < self.target.start {
            self.previous_passage_start = self.passage_start;
            self.passage_start = self.next;
        }

        let count = line.read(buffer)?;
        stdin.consume(count);

        self.written_at_last_read = written;
        self.last_line = self.next.line;
        self.next.offset += count as u64;
        if buffer[..count].ends_with(b"\n") {
            self.next.line += 1;
        }
        Ok(count)
    }
}

impl Drop for PacedStdin {
    /// When the solution ends, reports the latest passage, which is the input that the solution
    /// read between two writes. If the solution read all its input before it wrote anything, the
    /// passage would be the whole input, so nothing is reported.
    fn drop(&mut self) {
        if self.passage_start.offset > 0 {
            self.report_passage();
        }
    }
}
