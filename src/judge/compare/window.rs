//! A sliding view of a stream, which knows its line and token and can keep its surroundings.

use std::io::{self, Read};
use std::ops::Range;

use crate::model::{Snippet, Spot};
use crate::plugin::api::input::is_blank;

/// How much stays in view behind the cursor, and is fetched ahead of it.
pub(super) const MARGIN: usize = if cfg!(test) { 24 } else { 1 << 12 };
const FULL_SIZE: usize = if cfg!(test) { 96 } else { 1 << 18 };

/// How many lines a spot keeps on each side, and how many bytes of each.
const CONTEXT_LINES: usize = 2;
const WIDTH: usize = 72;

pub(super) struct Window<R> {
    source: R,
    buffer: Vec<u8>,
    /// `buffer[cursor..end]` is unread.
    cursor: usize,
    end: usize,
    ended: bool,
    /// Where `buffer[0]` is in the stream.
    origin: Place,
}

/// How many lines, and then tokens, have begun before a byte.
#[derive(Clone, Copy, Default)]
struct Place {
    offset: u64,
    /// The offset at which its line starts.
    line_start: u64,
    breaks: u64,
    tokens: u64,
    in_token: bool,
    mid_line: bool,
}

impl Place {
    fn after(mut self, mut bytes: &[u8]) -> Self {
        let offset = self.offset + bytes.len() as u64;
        if let Some(last) = memchr::memrchr(b'\n', bytes) {
            let (line_start, breaks) = (
                self.offset + last as u64 + 1,
                self.breaks + breaks_in(bytes),
            );
            (self, bytes) = (
                Self {
                    line_start,
                    breaks,
                    ..Self::default()
                },
                &bytes[last + 1..],
            );
        }
        self.offset = offset;
        if let [first, .., last] | [first @ last] = bytes {
            self.tokens += u64::from(!self.in_token && !is_blank(*first));
            // Sums that fit a byte let the compiler count many bytes in one instruction.
            for (before, after) in bytes.chunks(128).zip(bytes[1..].chunks(128)) {
                let starts = before
                    .iter()
                    .zip(after)
                    .map(|(&a, &b)| u8::from(is_blank(a) & !is_blank(b)));
                self.tokens += u64::from(starts.sum::<u8>());
            }
            (self.in_token, self.mid_line) = (!is_blank(*last), true);
        }
        self
    }
}

impl<R: Read> Window<R> {
    pub(super) fn new(source: R) -> Self {
        Self {
            source,
            buffer: Vec::new(),
            cursor: 0,
            end: 0,
            ended: false,
            origin: Place::default(),
        }
    }

    /// Fetches until [`MARGIN`] bytes are in view, or all that there is.
    #[inline]
    pub(super) fn fill(&mut self) -> io::Result<()> {
        while self.end - self.cursor < MARGIN && !self.ended {
            self.fetch()?;
        }
        Ok(())
    }

    fn fetch(&mut self) -> io::Result<()> {
        if self.end == self.buffer.len() && self.end < FULL_SIZE {
            self.buffer
                .resize((4 * self.end).clamp(MARGIN / 4, FULL_SIZE), 0);
        } else if self.end == self.buffer.len() {
            let dropped = self.cursor - MARGIN;
            self.origin = self.origin.after(&self.buffer[..dropped]);
            self.buffer.copy_within(dropped..self.end, 0);
            (self.cursor, self.end) = (self.cursor - dropped, self.end - dropped);
        }
        let count = self.source.read(&mut self.buffer[self.end..])?;
        self.end += count;
        self.ended = count == 0;
        Ok(())
    }

    pub(super) fn unread(&self) -> &[u8] {
        &self.buffer[self.cursor..self.end]
    }

    /// The last `len` bytes that were consumed, if they are still in view.
    pub(super) fn behind(&self, len: u64) -> Option<&[u8]> {
        Some(&self.buffer[self.cursor.checked_sub(len.try_into().ok()?)?..self.cursor])
    }

    pub(super) fn consume(&mut self, count: usize) {
        self.cursor += count;
    }

    /// Consumes all up to the next line break.
    pub(super) fn skip_line(&mut self) -> io::Result<()> {
        loop {
            self.fill()?;
            let rest = memchr::memchr(b'\n', self.unread());
            self.consume(rest.unwrap_or(self.unread().len()));
            if rest.is_some() || self.ended {
                return Ok(());
            }
        }
    }

    /// Consumes all that is left, and counts the line breaks before its last token.
    pub(super) fn drain(&mut self) -> io::Result<u64> {
        let (mut all, mut before_last) = (0, 0);
        while let unread @ [_, ..] = self.fill().map(|()| self.unread())? {
            if let Some(last) = unread.iter().rposition(|&byte| !is_blank(byte)) {
                before_last = all + breaks_in(&unread[..last]);
            }
            all += breaks_in(unread);
            self.consume(unread.len());
        }
        Ok(before_last)
    }

    /// The number of the cursor's line.
    pub(super) fn line(&self) -> u64 {
        self.origin.after(&self.buffer[..self.cursor]).breaks + 1
    }

    /// The bytes from the start of a line to the end of its token at the cursor, or to `back` bytes
    /// before the cursor.
    pub(super) fn span(&self, back: u64) -> Option<Range<u64>> {
        let place = self
            .origin
            .after(&self.buffer[..self.cursor - self.behind(back)?.len()]);
        Some(
            place.line_start
                ..place.offset
                    + if back == 0 {
                        self.word().len() as u64
                    } else {
                        0
                    },
        )
    }

    /// The part of a token that starts at the cursor, up to [`MARGIN`] bytes.
    pub(super) fn word(&self) -> &[u8] {
        let ahead = &self.buffer[self.cursor..self.end.min(self.cursor + MARGIN)];
        &ahead[..ahead
            .iter()
            .position(|&byte| is_blank(byte))
            .unwrap_or(ahead.len())]
    }

    /// Describes the byte that lies `offset` from the cursor. A final newline matters if `exact`.
    pub(super) fn spot(&self, offset: isize, exact: bool) -> Spot {
        let view = &self.buffer[..self.end];
        let at = self.cursor.saturating_add_signed(offset).min(self.end);
        let place = self.origin.after(&view[..at]);
        let start = at
            - view[..at]
                .iter()
                .rev()
                .take_while(|&&byte| !is_blank(byte))
                .count();
        let end = at
            + view[at..]
                .iter()
                .take_while(|&&byte| !is_blank(byte))
                .count();
        let (from, to) = (
            if at - start > 30 { at - 10 } else { start },
            end.min(at + 30),
        );
        Spot {
            line: place.breaks + 1,
            token: place.tokens + u64::from(!place.in_token),
            word: cut(&view[start..end], from - start, to - start),
            context: self.context(at, place.breaks + 1, exact),
        }
    }

    fn context(&self, at: usize, line: u64, exact: bool) -> Vec<(u64, Option<Snippet>)> {
        let view = &self.buffer[..self.end];
        let line_start =
            |before: usize| memchr::memrchr(b'\n', &view[..before]).map_or(0, |at| at + 1);
        let (mut start, mut first) = (line_start(at), line);
        let column = at - start;
        while start > 0 && line - first < CONTEXT_LINES as u64 {
            (start, first) = (line_start(start - 1), first - 1);
        }
        let mut rows = Vec::new();
        let mut lines = view[start..].split_inclusive(|&byte| byte == b'\n');
        for number in first..=line + CONTEXT_LINES as u64 {
            let Some(text) = lines.next() else {
                rows.extend((number <= line).then_some((number, None)));
                break;
            };
            let (body, unended) = text
                .strip_suffix(b"\n")
                .map_or((text, self.ended), |it| (it, false));
            let from = if number == line && column > WIDTH - 12 {
                column - WIDTH / 2
            } else {
                0
            };
            let kept = cut(body, from, body.len().min(from + WIDTH));
            rows.push((
                number,
                Some(Snippet {
                    unended: unended && exact,
                    ..kept
                }),
            ));
        }
        rows
    }
}

pub(super) fn breaks_in(bytes: &[u8]) -> u64 {
    memchr::memchr_iter(b'\n', bytes).count() as u64
}

/// `bytes[from..to]`, widened to whole characters.
fn cut(bytes: &[u8], from: usize, to: usize) -> Snippet {
    let continues = |at: &usize| bytes.get(*at).is_some_and(|byte| byte & 0xc0 == 0x80);
    let from = from - (1..=from).rev().take(3).take_while(continues).count();
    let to = to + (to..).take(3).take_while(continues).count();
    let (cut_before, cut_after) = (from > 0, to < bytes.len());
    Snippet {
        bytes: bytes[from..to].into(),
        cut_before,
        cut_after,
        unended: false,
    }
}
