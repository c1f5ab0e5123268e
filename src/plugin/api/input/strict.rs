//! [`Input::strict`]: the mode in which an input may be written in only one way.
//!
//! Bundles leave this file out.

use std::ops::Range;

use super::{Input, Position};

const VERTICAL_TAB: u8 = 0x0b;
const FORM_FEED: u8 = 0x0c;

/// The state of an [`Input`] that is in strict mode.
pub(super) struct StrictMode {
    /// Always [`check_latest_read`]. Through this pointer, a program links the checks only if it
    /// asks for strict mode.
    check: fn(&mut Input, JustRead),
    /// The layout of the buffer has been checked up to this index.
    checked_end: usize,
}

/// What an [`Input`] has just read, which decides what strict mode checks.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum JustRead {
    /// One number.
    Number,
    /// Tokens, with no line end after them.
    Tokens,
    /// The end of a line, after any number of tokens.
    LineEnd,
    /// Text, whose spaces are data.
    Text,
}

/// Something in the layout of an input that strict mode refuses.
struct Flaw {
    /// Where the flaw is in the input.
    index: usize,
    message: &'static str,
}

impl Input {
    /// Makes every later read refuse what other languages' readers might fail on. For validators.
    ///
    /// A number is then written plainly: not `+2`, `002`, `-0`, `.5` or `1e3`. Tokens have one
    /// space between them, no line starts or ends with a space, and the last line has its newline.
    /// What [`Input::line`] or [`Input::rest`] reads is text, whose spaces are data.
    ///
    /// # Panics
    /// If anything has been read already.
    #[track_caller]
    pub fn strict(&mut self) {
        let Position { line, column } = self.anchor_position;
        let is_nothing_read = self.start == 0 && line == 1 && column == 1;
        assert!(is_nothing_read, "call `strict` before the first read");
        // With the whole input in the buffer, no byte moves again, so indices stay true.
        while self.refill() {}
        self.strict_mode = Some(StrictMode {
            check: check_latest_read,
            checked_end: 0,
        });
    }

    /// In strict mode, fails if what has just been read is not written plainly.
    #[inline]
    pub(crate) fn check_if_strict(&mut self, just_read: JustRead) {
        if let Some(mode) = &self.strict_mode {
            (mode.check)(self, just_read);
        }
    }
}

/// Makes the checks of strict mode. After a number, fails if that number is not written plainly.
/// After any other read, fails if the whitespace has a flaw, such as two spaces in a row, in the
/// part of the input that has been read since the whitespace was last checked.
fn check_latest_read(input: &mut Input, just_read: JustRead) {
    if just_read == JustRead::Number {
        if !is_plain_number(&input.buffer[input.mark..input.start]) {
            input.fail_expecting("a number in its plain form");
        }
        return;
    }

    let Some(mode) = &mut input.strict_mode else {
        return;
    };
    let unchecked = mode.checked_end..input.start;
    mode.checked_end = input.start;
    if let Some(flaw) = first_flaw(&input.buffer[..input.end], unchecked, just_read) {
        // `fail` reports the position of `mark`, and counts lines from `anchor`. The flaw may lie
        // before `anchor`, so the count starts again at the start of the input.
        input.anchor = 0;
        input.anchor_position = Position { line: 1, column: 1 };
        input.mark = flaw.index;
        input.fail(flaw.message);
    }
}

/// Returns whether a number is written plainly: it has no `+`, no exponent and no needless zero in
/// front, it has digits on both sides of any point, and it is not `-0`.
fn is_plain_number(token: &[u8]) -> bool {
    if token == b"-0" {
        return false;
    }
    let unsigned = token.strip_prefix(b"-").unwrap_or(token);
    let mut parts = unsigned.splitn(2, |&byte| byte == b'.');
    let whole_part = parts.next().unwrap_or_default();
    let fraction = parts.next();

    let is_digits = |part: &[u8]| !part.is_empty() && part.iter().all(u8::is_ascii_digit);
    let has_needless_zero = whole_part.len() > 1 && whole_part[0] == b'0';
    is_digits(whole_part) && !has_needless_zero && fraction.is_none_or(is_digits)
}

/// Returns the first flaw in the whitespace of `text[span]`, where `text` is the whole input. If
/// the span was read as text, its spaces are data, and only a missing final newline is a flaw.
fn first_flaw(text: &[u8], span: Range<usize>, just_read: JustRead) -> Option<Flaw> {
    if just_read != JustRead::Text {
        // A line may be empty if `end_line` was called with nothing read from that line.
        let allows_blank_line = just_read == JustRead::LineEnd && span.len() == 1;
        for index in span.clone() {
            if let Some(flaw) = spacing_flaw_at(text, index, allows_blank_line) {
                return Some(flaw);
            }
        }
    }

    let lacks_final_newline = text.last().is_some_and(|&last| last != b'\n');
    if span.end == text.len() && lacks_final_newline {
        return Some(Flaw {
            index: span.end,
            message: "the last line has no newline",
        });
    }
    None
}

/// Returns the flaw that `text[index]` makes, alone or together with the byte before it.
fn spacing_flaw_at(text: &[u8], index: usize, allows_blank_line: bool) -> Option<Flaw> {
    let flaw = |index, message| Some(Flaw { index, message });
    // The start of the input counts as the start of a line.
    let previous = if index == 0 { b'\n' } else { text[index - 1] };
    match (previous, text[index]) {
        (b' ', b' ') => flaw(index, "two spaces in a row"),
        (b'\n', b' ') => flaw(index, "a space at the start of the line"),
        (b' ', b'\n') => flaw(index - 1, "a space at the end of the line"),
        (b'\n', b'\n') if !allows_blank_line => flaw(index, "a blank line"),
        (_, b'\r') => flaw(index, "a carriage return"),
        (_, b'\t' | VERTICAL_TAB | FORM_FEED) => {
            flaw(index, "a tab, or whitespace that is not a space")
        }
        _ => None,
    }
}
