//! A buffer that slides along a stream, and can describe the text around its cursor.

use std::io::{self, Read};
use std::ops::Range;

use super::position::{Position, count_line_breaks};
use crate::model::{Snippet, TextPosition};
use crate::plugin::api::input::is_blank;

/// A window keeps this many bytes behind its cursor, and reads at least this many ahead of it.
/// Tests use tiny sizes, so that short texts cross every edge of the buffer.
pub(super) const MARGIN: usize = if cfg!(test) { 24 } else { 1 << 12 };

/// The buffer starts small, because most outputs are short, and grows by a factor up to a limit.
const MIN_BUFFER_SIZE: usize = MARGIN / 4;
const MAX_BUFFER_SIZE: usize = if cfg!(test) { 96 } else { 1 << 18 };
const BUFFER_GROWTH_FACTOR: usize = 4;

/// A [`TextPosition`] shows this many lines before its own line, and this many after.
const CONTEXT_LINES: u64 = 2;
/// A [`TextPosition`] shows this many bytes of each line.
const SHOWN_LINE_BYTES: usize = 72;
/// A line is shown from its start only if the described byte is at most in this column.
const LAST_COLUMN_SHOWN_FROM_START: usize = SHOWN_LINE_BYTES - 12;
/// A [`TextPosition`] shows at most this many bytes of its token on each side of the described byte.
const SHOWN_TOKEN_BYTES: usize = 30;
/// If the start of a token has to be cut off, this many bytes before the described byte are left.
const SHOWN_BYTES_AFTER_CUT: usize = 10;

/// The part of a stream that is near to a cursor.
pub(super) struct Window<R> {
    source: R,
    buffer: Vec<u8>,
    /// `buffer[..cursor]` has been consumed, and `buffer[cursor..end]` is unread.
    cursor: usize,
    end: usize,
    source_has_ended: bool,
    /// Where `buffer[0]` is in the stream.
    buffer_start: Position,
}

/// Whether a [`TextPosition`] should point out that the last line of a text has no newline.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum FinalNewline {
    Matters,
    Ignored,
}

impl<R: Read> Window<R> {
    /// Returns a window at the start of `source`. Nothing is read before [`Self::fill`].
    pub(super) fn new(source: R) -> Self {
        Self {
            source,
            buffer: Vec::new(),
            cursor: 0,
            end: 0,
            source_has_ended: false,
            buffer_start: Position::default(),
        }
    }

    /// Reads from the source until at least [`MARGIN`] bytes are unread, or the source has ended.
    #[inline]
    pub(super) fn fill(&mut self) -> io::Result<()> {
        while self.end - self.cursor < MARGIN && !self.source_has_ended {
            self.read_more()?;
        }
        Ok(())
    }

    /// Reads once from the source, after making room if the buffer is full.
    fn read_more(&mut self) -> io::Result<()> {
        if self.end == self.buffer.len() {
            self.make_room();
        }
        let count = self.source.read(&mut self.buffer[self.end..])?;
        self.end += count;
        self.source_has_ended = count == 0;
        Ok(())
    }

    /// Grows the full buffer. At its largest size, drops all but the last [`MARGIN`] consumed bytes
    /// instead.
    fn make_room(&mut self) {
        if self.end < MAX_BUFFER_SIZE {
            let size = (BUFFER_GROWTH_FACTOR * self.end).clamp(MIN_BUFFER_SIZE, MAX_BUFFER_SIZE);
            self.buffer.resize(size, 0);
            return;
        }
        let dropped_len = self.cursor - MARGIN;
        self.buffer_start = self.position_of(dropped_len);
        self.buffer.copy_within(dropped_len..self.end, 0);
        self.cursor -= dropped_len;
        self.end -= dropped_len;
    }

    /// Returns the buffered bytes from the cursor on. After [`Self::fill`], they are empty only at
    /// the end of the stream.
    pub(super) fn unread(&self) -> &[u8] {
        &self.buffer[self.cursor..self.end]
    }

    /// Returns the last `len` consumed bytes, or `None` if the buffer no longer has them all.
    pub(super) fn last_consumed(&self, len: u64) -> Option<&[u8]> {
        let len = usize::try_from(len).ok()?;
        let start = self.cursor.checked_sub(len)?;
        Some(&self.buffer[start..self.cursor])
    }

    /// Returns the bytes from the cursor to the end of its token, but at most [`MARGIN`] bytes.
    pub(super) fn token_piece(&self) -> &[u8] {
        let piece_limit = self.end.min(self.cursor + MARGIN);
        let ahead = &self.buffer[self.cursor..piece_limit];
        match ahead.iter().position(|&byte| is_blank(byte)) {
            Some(token_len) => &ahead[..token_len],
            None => ahead,
        }
    }

    /// Moves the cursor forward by `count` bytes, which must be in the buffer.
    pub(super) fn consume(&mut self, count: usize) {
        self.cursor += count;
    }

    /// Moves the cursor to the next line break, or to the end of the stream if there is none.
    pub(super) fn skip_to_line_end(&mut self) -> io::Result<()> {
        loop {
            self.fill()?;
            if let Some(line_break) = memchr::memchr(b'\n', self.unread()) {
                self.consume(line_break);
                return Ok(());
            }
            self.consume(self.unread().len());
            if self.source_has_ended {
                return Ok(());
            }
        }
    }

    /// Moves the cursor to the end of the stream. Returns how many of the skipped line breaks come
    /// before the last token, so that blank lines at the end do not count.
    pub(super) fn skip_to_end(&mut self) -> io::Result<u64> {
        let mut breaks_so_far = 0;
        let mut breaks_before_last_token = 0;
        loop {
            self.fill()?;
            let unread = self.unread();
            if unread.is_empty() {
                return Ok(breaks_before_last_token);
            }
            if let Some(last_token_byte) = unread.iter().rposition(|&byte| !is_blank(byte)) {
                breaks_before_last_token =
                    breaks_so_far + count_line_breaks(&unread[..last_token_byte]);
            }
            breaks_so_far += count_line_breaks(unread);
            self.consume(unread.len());
        }
    }

    /// Returns where `buffer[index]` is in the stream. This scans the buffer up to `index`.
    fn position_of(&self, index: usize) -> Position {
        self.buffer_start.after(&self.buffer[..index])
    }

    /// Returns the number of the cursor's line, counted from 1.
    pub(super) fn line_number(&self) -> u64 {
        self.position_of(self.cursor).line_number()
    }

    /// Returns the offsets in the stream from the start of the cursor's line to the end of the
    /// token at the cursor.
    pub(super) fn line_span_through_token(&self) -> Range<u64> {
        let position = self.position_of(self.cursor);
        let token_end = position.offset + self.token_piece().len() as u64;
        position.line_start..token_end
    }

    /// Returns the offsets in the stream of the line part that ends `bytes_back` bytes before the
    /// cursor, from the start of that line. Returns `None` if that end is no longer in the buffer.
    pub(super) fn line_span_before(&self, bytes_back: u64) -> Option<Range<u64>> {
        let skipped = self.last_consumed(bytes_back)?;
        let position = self.position_of(self.cursor - skipped.len());
        Some(position.line_start..position.offset)
    }

    /// Describes the byte that lies `offset` bytes from the cursor, for a report: its line, its
    /// token and the lines around it.
    pub(super) fn position_at(&self, offset: isize, final_newline: FinalNewline) -> TextPosition {
        let index = self.cursor.saturating_add_signed(offset).min(self.end);
        let position = self.position_of(index);
        TextPosition {
            line: position.line_number(),
            token: position.token_number(),
            word: token_around(&self.buffer[..self.end], index),
            context: self.lines_around(index, position.line_number(), final_newline),
        }
    }

    /// Returns the line that has `buffer[index]`, whose number is `line_number`, and up to
    /// [`CONTEXT_LINES`] lines on each side. Each line comes with its number. If the text ends
    /// before the line at `index` has any bytes, that line is `None`.
    fn lines_around(
        &self,
        index: usize,
        line_number: u64,
        final_newline: FinalNewline,
    ) -> Vec<(u64, Option<Snippet>)> {
        let text = &self.buffer[..self.end];
        let line_start = start_of_line(text, index);
        let column = index - line_start;

        let mut context_start = line_start;
        let mut first_number = line_number;
        while context_start > 0 && line_number - first_number < CONTEXT_LINES {
            context_start = start_of_line(text, context_start - 1);
            first_number -= 1;
        }

        let mut shown_lines = Vec::new();
        let mut lines = text[context_start..].split_inclusive(|&byte| byte == b'\n');
        for number in first_number..=line_number + CONTEXT_LINES {
            let Some(line) = lines.next() else {
                if number <= line_number {
                    shown_lines.push((number, None));
                }
                break;
            };
            // A long line is cut so that the described byte is in the middle of what is shown.
            let first_column = if number == line_number && column > LAST_COLUMN_SHOWN_FROM_START {
                column - SHOWN_LINE_BYTES / 2
            } else {
                0
            };
            let snippet = self.line_snippet(line, first_column, final_newline);
            shown_lines.push((number, Some(snippet)));
        }
        shown_lines
    }

    /// Returns up to [`SHOWN_LINE_BYTES`] bytes of `line` from `first_column` on, without the
    /// newline at the end of `line`.
    fn line_snippet(
        &self,
        line: &[u8],
        first_column: usize,
        final_newline: FinalNewline,
    ) -> Snippet {
        let content = line.strip_suffix(b"\n").unwrap_or(line);
        let end_column = content.len().min(first_column + SHOWN_LINE_BYTES);
        let mut snippet = snippet_of(content, first_column..end_column);

        // Until the source has ended, a line without a newline is only cut off by the buffer.
        let lacks_newline = !line.ends_with(b"\n") && self.source_has_ended;
        snippet.lacks_newline = lacks_newline && final_newline == FinalNewline::Matters;
        snippet
    }
}

/// Returns the index at which the line that has `text[index]` starts.
fn start_of_line(text: &[u8], index: usize) -> usize {
    match memchr::memrchr(b'\n', &text[..index]) {
        Some(line_break) => line_break + 1,
        None => 0,
    }
}

/// Returns the token of `text` that touches `index`. A long token is cut to the part near `index`.
fn token_around(text: &[u8], index: usize) -> Snippet {
    let is_token_byte = |byte: &&u8| !is_blank(**byte);
    let len_before = text[..index].iter().rev().take_while(is_token_byte).count();
    let len_after = text[index..].iter().take_while(is_token_byte).count();
    let token = &text[index - len_before..index + len_after];

    // The described byte is at the index `len_before` of the token.
    let shown_start = if len_before > SHOWN_TOKEN_BYTES {
        len_before - SHOWN_BYTES_AFTER_CUT
    } else {
        0
    };
    let shown_end = len_before + len_after.min(SHOWN_TOKEN_BYTES);
    snippet_of(token, shown_start..shown_end)
}

/// Returns `bytes[range]` as a snippet. The range is widened so that it cuts no UTF-8 character.
fn snippet_of(bytes: &[u8], range: Range<usize>) -> Snippet {
    // A UTF-8 character has at most three bytes after its first.
    const MAX_WIDENING: usize = 3;

    let mut start = range.start;
    while start > 0 && range.start - start < MAX_WIDENING && is_inside_character(bytes, start) {
        start -= 1;
    }
    let mut end = range.end;
    while end - range.end < MAX_WIDENING && is_inside_character(bytes, end) {
        end += 1;
    }

    Snippet {
        bytes: bytes[start..end].to_vec(),
        cut_before: start > 0,
        cut_after: end < bytes.len(),
        lacks_newline: false,
    }
}

/// Returns true if `bytes[index]` exists and is a UTF-8 continuation byte, `10xxxxxx` in binary.
fn is_inside_character(bytes: &[u8], index: usize) -> bool {
    bytes
        .get(index)
        .is_some_and(|byte| byte & 0b1100_0000 == 0b1000_0000)
}
