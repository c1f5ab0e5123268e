//! The rules of [`Input::strict`](super::input::Input::strict): one spelling for each input.
//!
//! Bundles contain this file: it uses only `std`, and compiles as edition 2021 on Rust 1.75.

use std::ops::Range;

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
pub(crate) fn is_plain_number(token: &[u8]) -> bool {
    let is_digits = |part: &[u8]| !part.is_empty() && part.iter().all(u8::is_ascii_digit);
    let mut parts = token.strip_prefix(b"-").unwrap_or(token).splitn(2, |&byte| byte == b'.');
    let whole = parts.next().unwrap_or_default();
    is_digits(whole)
        && (whole.len() == 1 || whole[0] != b'0')
        && parts.all(is_digits)
        && token != b"-0"
}

/// The first flaw in the layout of `text[span]`, and where it is.
pub(crate) fn flaw(text: &[u8], span: Range<usize>, seen: Seen) -> Option<(usize, &'static str)> {
    let may_be_empty = seen == Seen::Line && span.len() == 1;
    let in_spacing = span.clone().filter(|_| seen != Seen::Text).find_map(|at| {
        Some(match (if at == 0 { b'\n' } else { text[at - 1] }, text[at]) {
            (b' ', b' ') => (at, "two spaces in a row"),
            (b'\n', b' ') => (at, "a space at the start of the line"),
            (b' ', b'\n') => (at - 1, "a space at the end of the line"),
            (b'\n', b'\n') if !may_be_empty => (at, "a blank line"),
            (_, b'\r') => (at, "a carriage return"),
            (_, b'\t' | 0x0b | 0x0c) => (at, "a tab, or other whitespace that is no space"),
            _ => return None,
        })
    });
    let is_unended = span.end == text.len() && text.last().is_some_and(|&last| last != b'\n');
    in_spacing.or(is_unended.then_some((span.end, "the last line has no newline")))
}
