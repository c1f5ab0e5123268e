//! Counts the lines and the tokens before a byte of a stream.

use crate::plugin::api::input::is_blank;

/// Where a byte is in a stream. The default is the start of the stream.
#[derive(Clone, Copy, Default)]
pub(super) struct Position {
    /// The offset of the byte from the start of the stream.
    pub offset: u64,
    /// The offset at which the byte's line starts.
    pub line_start: u64,
    /// How many line breaks come before the byte.
    line_breaks: u64,
    /// How many tokens of the byte's line start before the byte.
    tokens_started: u64,
    /// Whether the byte before this one belongs to a token.
    follows_token_byte: bool,
}

impl Position {
    /// Returns the number of the line at this position, counted from 1.
    pub(super) fn line_number(self) -> u64 {
        self.line_breaks + 1
    }

    /// Returns the number, counted from 1 within the line, of the token that touches this position
    /// or else of the next token.
    pub(super) fn token_number(self) -> u64 {
        if self.follows_token_byte {
            self.tokens_started
        } else {
            self.tokens_started + 1
        }
    }

    /// Returns the position just after `bytes`, which start at this position.
    pub(super) fn after(self, bytes: &[u8]) -> Self {
        let Some(last_break) = memchr::memrchr(b'\n', bytes) else {
            return self.after_part_of_line(bytes);
        };
        let line_start = self.offset + last_break as u64 + 1;
        let start_of_last_line = Self {
            offset: line_start,
            line_start,
            line_breaks: self.line_breaks + count_line_breaks(bytes),
            tokens_started: 0,
            follows_token_byte: false,
        };
        start_of_last_line.after_part_of_line(&bytes[last_break + 1..])
    }

    /// Returns the position just after `bytes`, which start at this position and have no line
    /// break.
    fn after_part_of_line(mut self, bytes: &[u8]) -> Self {
        let (Some(&first_byte), Some(&last_byte)) = (bytes.first(), bytes.last()) else {
            return self;
        };
        if !self.follows_token_byte && !is_blank(first_byte) {
            self.tokens_started += 1;
        }
        self.tokens_started += count_tokens_after_blanks(bytes);
        self.follows_token_byte = !is_blank(last_byte);
        self.offset += bytes.len() as u64;
        self
    }
}

/// Returns how many line breaks `bytes` has.
pub(super) fn count_line_breaks(bytes: &[u8]) -> u64 {
    memchr::memchr_iter(b'\n', bytes).count() as u64
}

/// Returns how often a blank byte is followed by a byte of a token. `bytes` must not be empty.
fn count_tokens_after_blanks(bytes: &[u8]) -> u64 {
    // The count for one chunk fits in a `u8`, and `&` has no branch where `&&` has one. Both let
    // the compiler count many bytes in one instruction.
    const CHUNK_SIZE: usize = 128;
    let next_bytes = &bytes[1..];
    let mut count = 0;
    for (chunk, next_chunk) in bytes.chunks(CHUNK_SIZE).zip(next_bytes.chunks(CHUNK_SIZE)) {
        let count_in_chunk: u8 = chunk
            .iter()
            .zip(next_chunk)
            .map(|(&byte, &next_byte)| u8::from(is_blank(byte) & !is_blank(next_byte)))
            .sum();
        count += u64::from(count_in_chunk);
    }
    count
}
