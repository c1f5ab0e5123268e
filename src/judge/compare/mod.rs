//! Holds an output against an answer as both stream by, in constant memory.
//!
//! Both are read as gaps of whitespace and tokens in turn. Where the bytes agree, which is nearly
//! everywhere, they are passed over at the speed of `memcmp`.

pub(super) mod json;
#[cfg(test)]
mod tests;
mod window;

use std::io::{self, Read};

use self::window::{MARGIN, Window};
use crate::model::{Compare, Difference, DifferenceKind as Kind, Rule, Snippet, Tolerance};
use crate::plugin::api::input::is_blank;

/// Numbers that agree this well earn a hint.
const NEARLY: Tolerance = Tolerance { absolute: Some(1e-6), relative: Some(1e-6) };

/// `None` if the output passes. It may leave the rest of a wrong output unread.
pub(crate) fn compare(
    answer: impl Read,
    output: impl Read,
    rule: Rule,
) -> io::Result<Option<Difference>> {
    let mut walk =
        Walk { answer: Window::new(answer), output: Window::new(output), rule, first: None };
    walk.run()?;
    Ok(walk.first)
}

struct Walk<A, O> {
    answer: Window<A>,
    output: Window<O>,
    rule: Rule,
    first: Option<Difference>,
}

impl<A: Read, O: Read> Walk<A, O> {
    fn run(&mut self) -> io::Result<()> {
        let mut at_start = true;
        // At the top of the loop, both windows are at the start or just after a token.
        while self.first.as_ref().is_none_or(|first| first.only_kind && first.kind != Kind::Token) {
            self.fill()?;
            let agreed = agreed_tokens(self.answer.unread(), self.output.unread());
            self.answer.consume(agreed);
            self.output.consume(agreed);
            at_start &= agreed == 0;

            let gaps = (Gap::take(&mut self.answer)?, Gap::take(&mut self.output)?);
            match (self.answer.unread().is_empty(), self.output.unread().is_empty()) {
                (true, true) => {
                    self.compare_ends(&gaps.0, &gaps.1, at_start);
                    break;
                }
                (false, false) => self.compare_gaps(&gaps.0, &gaps.1),
                (answer_ended, _) => {
                    let kind = if answer_ended { Kind::Surplus } else { Kind::CutShort };
                    // At the end of the output there is no token to point at.
                    let fresh = self.first.is_none();
                    self.differ(kind, 0, 0);
                    if let Some(first) = self.first.as_mut().filter(|_| fresh && !answer_ended) {
                        first.found.word = Snippet::default();
                    }
                    break;
                }
            }
            self.compare_tokens()?;
            at_start = false;
        }
        Ok(())
    }

    fn fill(&mut self) -> io::Result<()> {
        self.answer.fill()?;
        self.output.fill()
    }

    /// Records a difference at these offsets from the two cursors.
    fn differ(&mut self, kind: Kind, in_answer: isize, in_output: isize) {
        match &mut self.first {
            Some(first) => first.only_kind &= first.kind == kind,
            None => {
                let exact = self.rule.compare == Compare::Exact;
                let (expected, found) =
                    (self.answer.spot(in_answer, exact), self.output.spot(in_output, exact));
                self.first = Some(Difference { kind, expected, found, only_kind: true });
            }
        }
    }

    fn compare_gaps(&mut self, expected: &Gap, found: &Gap) {
        match self.rule.compare {
            Compare::Exact if expected.whole != found.whole => self.differ_in_gaps(expected, found),
            Compare::Lines if expected.breaks != found.breaks => {
                self.differ_in_gaps(expected, found)
            }
            Compare::Lines if expected.indent != found.indent => self.differ(Kind::Spacing, 0, 0),
            _ => {}
        }
    }

    /// An answer that lacks its final newline is matched with one too.
    fn compare_ends(&mut self, expected: &Gap, found: &Gap, blank: bool) {
        let unended = expected.indent.len > 0 || (expected.whole.len == 0 && !blank);
        let mended = unended && !self.rule.raw_files && found.whole == expected.whole.with(b'\n');
        let passes = found.whole == expected.whole || mended;
        if self.rule.compare == Compare::Exact && !passes {
            self.differ_in_gaps(expected, found);
        }
    }

    fn differ_in_gaps(&mut self, expected: &Gap, found: &Gap) {
        let gaps = self.answer.behind(expected.whole.len).zip(self.output.behind(found.whole.len));
        let (in_answer, in_output) = gaps.map_or((0, 0), |(expected, found)| {
            let agreed = common_prefix(expected, found) as isize;
            (agreed - expected.len() as isize, agreed - found.len() as isize)
        });
        self.differ(Kind::Spacing, in_answer, in_output);
    }

    /// A token longer than the window's margin is compared piece by piece, as text.
    fn compare_tokens(&mut self) -> io::Result<()> {
        let mut first_piece = true;
        loop {
            let (expected, found) = (self.answer.word(), self.output.word());
            let lens = (expected.len(), found.len());
            let last_piece = lens.0 < MARGIN || lens.1 < MARGIN;
            let whole = first_piece && lens.0 < MARGIN && lens.1 < MARGIN;
            if let Some(kind) = self.mismatch(expected, found, whole) {
                let agreed = expected.iter().zip(found).take_while(|(a, b)| {
                    a == b || (self.rule.ignore_case && a.eq_ignore_ascii_case(b))
                });
                let agreed = agreed.count();
                let is_last = self.output.unread().len() == lens.1 && lens.1 < MARGIN;
                let cut = kind == Kind::Token && agreed == lens.1 && is_last;
                self.differ(
                    if cut { Kind::CutShort } else { kind },
                    agreed as isize,
                    agreed as isize,
                );
            }
            self.answer.consume(lens.0);
            self.output.consume(lens.1);
            if last_piece {
                return Ok(());
            }
            self.fill()?;
            first_piece = false;
        }
    }

    fn mismatch(&self, expected: &[u8], found: &[u8], whole: bool) -> Option<Kind> {
        let same_letters = expected.eq_ignore_ascii_case(found);
        if expected == found || (same_letters && self.rule.ignore_case) {
            return None;
        }
        let numbers = number(expected).filter(|_| whole).zip(number(found));
        let integers = numbers.and_then(|_| integer(expected)?.checked_sub(integer(found)?));
        let within =
            |tolerance| numbers.is_some_and(|numbers| is_close(numbers, integers, tolerance));
        if self.rule.tolerance.is_some_and(within) {
            None
        } else if same_letters {
            Some(Kind::LetterCase)
        } else if within(NEARLY)
            && [expected, found].concat().iter().any(|byte| b".eE".contains(byte))
        {
            Some(Kind::Precision)
        } else {
            Some(Kind::Token)
        }
    }
}

/// A finite decimal number. Rust's parser would also take `inf` and `nan`.
fn number(token: &[u8]) -> Option<f64> {
    std::str::from_utf8(token).ok()?.parse().ok().filter(|number: &f64| number.is_finite())
}

fn integer(token: &[u8]) -> Option<i128> {
    std::str::from_utf8(token).ok()?.parse().ok()
}

/// Two integers come with their `exact` difference, which an `f64` loses above 2^53.
fn is_close((expected, found): (f64, f64), exact: Option<i128>, tolerance: Tolerance) -> bool {
    let allowed =
        tolerance.absolute.unwrap_or(0.0).max(tolerance.relative.unwrap_or(0.0) * expected.abs());
    // Reading rounds both numbers, which must not fail an error of exactly the tolerance.
    let rounding = (f64::EPSILON * expected.abs().max(found.abs())).min(allowed * 1e-3);
    exact.map_or(expected - found, |exact| exact as f64).abs() <= allowed + rounding
}

fn common_prefix(left: &[u8], right: &[u8]) -> usize {
    const BLOCK: usize = 512;
    let blocks = left.chunks_exact(BLOCK).zip(right.chunks_exact(BLOCK));
    let agreed = BLOCK * blocks.take_while(|(left, right)| left == right).count();
    agreed + left[agreed..].iter().zip(&right[agreed..]).take_while(|(a, b)| a == b).count()
}

/// How many bytes agree, up to the end of the last token that is known to end in both.
fn agreed_tokens(left: &[u8], right: &[u8]) -> usize {
    let agreed = &left[..common_prefix(left, right)];
    let last_blank = agreed.iter().rposition(|&byte| is_blank(byte)).unwrap_or(0);
    agreed[..last_blank].iter().rposition(|&byte| !is_blank(byte)).map_or(0, |last| last + 1)
}

/// A run of whitespace of any length.
#[derive(Default)]
struct Gap {
    whole: Fingerprint,
    breaks: u64,
    /// What follows the last line break.
    indent: Fingerprint,
}

impl Gap {
    /// Consumes the gap at the cursor, and leaves the window filled.
    fn take(window: &mut Window<impl Read>) -> io::Result<Self> {
        let mut gap = Self::default();
        loop {
            window.fill()?;
            let blanks = window.unread().iter().take_while(|&&byte| is_blank(byte));
            let count = blanks.inspect(|&&byte| gap.push(byte)).count();
            if count == 0 {
                return Ok(gap);
            }
            window.consume(count);
        }
    }

    fn push(&mut self, byte: u8) {
        self.whole = self.whole.with(byte);
        self.breaks += u64::from(byte == b'\n');
        self.indent = if byte == b'\n' { Fingerprint::default() } else { self.indent.with(byte) };
    }
}

/// Stands for some whitespace, by its length and a 64-bit hash.
#[derive(Clone, Copy, Default, PartialEq)]
struct Fingerprint {
    len: u64,
    hash: u64,
}

impl Fingerprint {
    fn with(self, byte: u8) -> Self {
        let hash =
            (self.hash ^ u64::from(byte)).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29);
        Self { len: self.len + 1, hash }
    }
}
