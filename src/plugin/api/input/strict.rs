//! [`Input::strict`]: one spelling for each input.

use std::ops::Range;

use super::Input;

/// The check of strict mode, which a program links only if it asks for that mode, and how much of
/// the buffer has passed it.
pub(super) struct Vet {
    check: fn(&mut Input, Seen),
    passed: usize,
}

impl Input {
    /// Makes every later read refuse what other languages' readers might trip on. For validators.
    ///
    /// A number is then written plainly: not `+2`, `002`, `-0`, `.5` or `1e3`. Tokens have one space
    /// between them, no line starts or ends with one, and the last line has its newline. What
    /// [`Input::line`] or [`Input::rest`] reads is text, whose spaces are data.
    ///
    /// # Panics
    /// If anything has been read already.
    #[track_caller]
    pub fn strict(&mut self) {
        assert!(
            self.start == 0 && self.origin == (1, 1),
            "call `strict` before the first read"
        );
        // With all of it in the buffer, no byte moves again.
        while self.refill() {}
        self.strict = Some(Vet { check, passed: 0 });
    }

    /// In strict mode, checks what has just been read.
    #[inline]
    pub(crate) fn saw(&mut self, seen: Seen) {
        if let Some(vet) = &self.strict {
            (vet.check)(self, seen);
        }
    }
}

fn check(input: &mut Input, seen: Seen) {
    if seen == Seen::Number {
        if !is_plain_number(&input.buffer[input.mark..input.start]) {
            input.expected("a number in its plain form");
        }
    } else if let Some(vet) = &mut input.strict {
        let span = std::mem::replace(&mut vet.passed, input.start)..input.start;
        if let Some((at, flaw)) = flaw(&input.buffer[..input.end], span, seen) {
            (input.origin, input.anchor, input.mark) = ((1, 1), 0, at);
            input.fail(flaw);
        }
    }
}

/// What has just been read.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Seen {
    Number,
    /// Tokens, up to here.
    Tokens,
    /// Tokens, or none, and the end of their line.
    Line,
    /// Text, whose spaces are data.
    Text,
}

/// Whether a number has no `+`, no exponent, no needless zero in front and digits around its point.
fn is_plain_number(token: &[u8]) -> bool {
    let is_digits = |part: &[u8]| !part.is_empty() && part.iter().all(u8::is_ascii_digit);
    let mut parts = token
        .strip_prefix(b"-")
        .unwrap_or(token)
        .splitn(2, |&byte| byte == b'.');
    let whole = parts.next().unwrap_or_default();
    is_digits(whole)
        && (whole.len() == 1 || whole[0] != b'0')
        && parts.all(is_digits)
        && token != b"-0"
}

/// The first flaw in the layout of `text[span]`, and where it is.
fn flaw(text: &[u8], span: Range<usize>, seen: Seen) -> Option<(usize, &'static str)> {
    let may_be_empty = seen == Seen::Line && span.len() == 1;
    let in_spacing = span.clone().filter(|_| seen != Seen::Text).find_map(|at| {
        Some(
            match (if at == 0 { b'\n' } else { text[at - 1] }, text[at]) {
                (b' ', b' ') => (at, "two spaces in a row"),
                (b'\n', b' ') => (at, "a space at the start of the line"),
                (b' ', b'\n') => (at - 1, "a space at the end of the line"),
                (b'\n', b'\n') if !may_be_empty => (at, "a blank line"),
                (_, b'\r') => (at, "a carriage return"),
                (_, b'\t' | 0x0b | 0x0c) => (at, "a tab, or other whitespace that is no space"),
                _ => return None,
            },
        )
    });
    let is_unended = span.end == text.len() && text.last().is_some_and(|&last| last != b'\n');
    in_spacing.or(is_unended.then_some((span.end, "the last line has no newline")))
}
