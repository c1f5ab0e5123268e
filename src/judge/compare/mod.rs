//! Holds an output against an answer as both stream by, in constant memory.
//!
//! Both are read as gaps of whitespace and tokens in turn. Where the bytes agree, which is nearly
//! everywhere, they are passed over at the speed of `memcmp`. After a difference the walk goes on to
//! count the wrong lines, for as long as each line of the output has one of the answer to go with.

mod gap;
pub(super) mod json;
mod number;
#[cfg(test)]
mod tests;
mod window;

use std::io::{self, Read};

use self::gap::Gap;
use self::window::{MARGIN, Window, breaks_in};
use crate::model::{
    Compare, Difference, DifferenceKind as Kind, Rule, Snippet, Tolerance, WrongLines,
};
use crate::plugin::api::input::is_blank;

/// Numbers that agree this well earn a hint.
const NEARLY: Tolerance = Tolerance {
    absolute: Some(1e-6),
    relative: Some(1e-6),
};

/// `None` if the output passes. It may leave the rest of a wrong output unread.
pub(crate) fn compare(
    answer: impl Read,
    output: impl Read,
    rule: Rule,
) -> io::Result<Option<Difference>> {
    let (answer, output, lines) = (
        Window::new(answer),
        Window::new(output),
        Some(WrongLines::default()),
    );
    let mut walk = Walk {
        answer,
        output,
        rule,
        first: None,
        lines,
        line: 1,
        last_line: 0,
    };
    walk.run()?;
    let lines = walk.lines.filter(|lines| lines.count > 0);
    Ok(walk.first.map(|first| Difference { lines, ..first }))
}

struct Walk<A, O> {
    answer: Window<A>,
    output: Window<O>,
    rule: Rule,
    first: Option<Difference>,
    /// `None` once the two are seen to be laid out differently.
    lines: Option<WrongLines>,
    /// From the first difference on: the output's line at the cursor, and that of the token before.
    line: u64,
    last_line: u64,
}

impl<A: Read, O: Read> Walk<A, O> {
    fn run(&mut self) -> io::Result<()> {
        // At the top of the loop, both windows are at the start of a line or just after a token.
        let mut at_start = true;
        while !self.is_settled() || self.lines.is_some() {
            self.fill()?;
            let agreed = agreed_tokens(self.answer.unread(), self.output.unread());
            if self.first.is_some() {
                self.line += breaks_in(&self.output.unread()[..agreed]);
            }
            self.answer.consume(agreed);
            self.output.consume(agreed);
            at_start &= agreed == 0;

            let (expected, found) = (Gap::take(&mut self.answer)?, Gap::take(&mut self.output)?);
            self.last_line = if at_start { self.last_line } else { self.line };
            self.line += found.breaks;
            if self.answer.unread().is_empty() || self.output.unread().is_empty() {
                return self.end(&expected, &found, at_start);
            }
            let is_spaced_alike = self.compare_gaps(&expected, &found);
            let one_line_ends = !at_start && (expected.breaks == 0) != (found.breaks == 0);
            at_start = one_line_ends
                && (self.is_settled() || self.piece_mismatch(true) == Some(Kind::Token));
            if at_start {
                self.compare_piece(true);
                self.finish_line(&found)?;
            } else {
                self.lines.take_if(|_| one_line_ends || !is_spaced_alike);
                self.compare_tokens()?;
            }
        }
        Ok(())
    }

    /// Whether no later difference can change what is said of the first.
    fn is_settled(&self) -> bool {
        self.first
            .as_ref()
            .is_some_and(|first| !first.only_kind || first.kind == Kind::Token)
    }

    /// Where a line has too many tokens or too few, this brings both sides to the start of the next.
    fn finish_line(&mut self, found: &Gap) -> io::Result<()> {
        if found.breaks > 0 {
            self.mark_short(found);
            self.answer.skip_line()?;
            Gap::take(&mut self.answer)?;
        } else {
            self.mark(self.line, 0);
            self.output.skip_line()?;
            (self.last_line, self.line) =
                (self.line, self.line + Gap::take(&mut self.output)?.breaks);
        }
        Ok(())
    }

    /// One side has ended after these gaps, or both have.
    fn end(&mut self, expected: &Gap, found: &Gap, at_start: bool) -> io::Result<()> {
        let is_first = self.first.is_none();
        let was_wrong = self.lines.as_ref().is_some_and(|lines| lines.count > 0);
        let sign = if self.output.unread().is_empty() {
            -1
        } else {
            1
        };
        let unmatched = if !self.output.unread().is_empty() {
            self.differ(Kind::Surplus, 0, 0);
            self.mark(self.line, 0);
            Some((self.line, self.output.drain()?))
        } else if !self.answer.unread().is_empty() {
            self.differ(Kind::CutShort, 0, 0);
            // At the end of the output there is no token to point at.
            if let Some(first) = self.first.as_mut().filter(|_| is_first) {
                first.found.word = Snippet::default();
                self.last_line = if at_start {
                    0
                } else {
                    self.line - found.breaks
                };
            }
            if expected.breaks == 0 && !at_start {
                self.mark_short(found);
            }
            Some((
                self.last_line + expected.breaks.max(at_start.into()),
                self.answer.drain()?,
            ))
        } else {
            self.compare_ends(expected, found, at_start);
            None
        };
        if let Some(lines) = &mut self.lines {
            unmatched.inspect(|&(first, more)| lines.add(first..=first + more));
            if let Some((first, more)) = unmatched.filter(|_| was_wrong) {
                lines.shift = sign * (more + u64::from(first > self.last_line)) as i64;
            }
            lines.total = unmatched.map_or(self.last_line, |(first, more)| first + more);
        }
        Ok(())
    }

    /// Counts the line that ended before the gap that was `found`.
    fn mark_short(&mut self, found: &Gap) {
        self.last_line = self.line - found.breaks;
        self.mark(self.last_line, found.whole.len);
    }

    /// Counts a line, which is wrong at the cursor's token or else `back` bytes before it.
    fn mark(&mut self, line: u64, back: u64) {
        if let Some(lines) = &mut self.lines {
            if lines.count == 0 {
                lines.span = self.output.span(back);
            }
            lines.add(line..=line);
        }
    }

    fn fill(&mut self) -> io::Result<()> {
        self.answer.fill()?;
        self.output.fill()
    }

    /// Records a difference at these offsets from the two cursors.
    fn differ(&mut self, kind: Kind, in_answer: isize, in_output: isize) {
        match &mut self.first {
            Some(first) => first.only_kind &= first.kind == kind || first.kind == Kind::Token,
            None => {
                let exact = self.rule.compare == Compare::Exact;
                let (expected, found) = (
                    self.answer.spot(in_answer, exact),
                    self.output.spot(in_output, exact),
                );
                self.first = Some(Difference {
                    kind,
                    expected,
                    found,
                    only_kind: true,
                    lines: None,
                });
                self.line = self.output.line();
            }
        }
    }

    /// True if they agree.
    fn compare_gaps(&mut self, expected: &Gap, found: &Gap) -> bool {
        match self.rule.compare {
            Compare::Exact if expected.whole != found.whole => self.differ_in_gaps(expected, found),
            Compare::Rows | Compare::Lines if expected.breaks != found.breaks => {
                self.differ_in_gaps(expected, found)
            }
            Compare::Lines if expected.indent != found.indent => self.differ(Kind::Spacing, 0, 0),
            _ => return true,
        }
        false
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
        let gaps = self
            .answer
            .behind(expected.whole.len)
            .zip(self.output.behind(found.whole.len));
        let (in_answer, in_output) = gaps.map_or((0, 0), |(expected, found)| {
            let agreed = common_prefix(expected, found) as isize;
            (
                agreed - expected.len() as isize,
                agreed - found.len() as isize,
            )
        });
        self.differ(Kind::Spacing, in_answer, in_output);
    }

    /// A token longer than the window's margin is compared piece by piece, as text.
    fn compare_tokens(&mut self) -> io::Result<()> {
        let mut first_piece = true;
        loop {
            if self.compare_piece(first_piece) {
                self.mark(self.line, 0);
                if self.is_settled() {
                    return self.answer.skip_line().and(self.output.skip_line());
                }
            }
            let lens = (self.answer.word().len(), self.output.word().len());
            self.answer.consume(lens.0);
            self.output.consume(lens.1);
            if lens.0 < MARGIN || lens.1 < MARGIN {
                return Ok(());
            }
            self.fill()?;
            first_piece = false;
        }
    }

    fn piece_mismatch(&self, first_piece: bool) -> Option<Kind> {
        let (expected, found) = (self.answer.word(), self.output.word());
        self.mismatch(
            expected,
            found,
            first_piece && expected.len().max(found.len()) < MARGIN,
        )
    }

    /// Records how the pieces at the cursors differ. True if they do.
    fn compare_piece(&mut self, first_piece: bool) -> bool {
        let Some(kind) = self.piece_mismatch(first_piece) else {
            return false;
        };
        let (expected, found) = (self.answer.word(), self.output.word());
        let agreed = expected
            .iter()
            .zip(found)
            .take_while(|(a, b)| a == b || (self.rule.ignore_case && a.eq_ignore_ascii_case(b)));
        let agreed = agreed.count();
        let is_last = self.output.unread().len() == found.len() && found.len() < MARGIN;
        let cut = kind == Kind::Token && agreed == found.len() && is_last;
        self.differ(
            if cut { Kind::CutShort } else { kind },
            agreed as isize,
            agreed as isize,
        );
        true
    }

    fn mismatch(&self, expected: &[u8], found: &[u8], whole: bool) -> Option<Kind> {
        let same_letters = expected.eq_ignore_ascii_case(found);
        if expected == found || (same_letters && self.rule.ignore_case) {
            return None;
        }
        let within = |tolerance| match (str::from_utf8(expected), str::from_utf8(found)) {
            (Ok(expected), Ok(found)) => whole && number::is_close(expected, found, tolerance),
            _ => false,
        };
        if self.rule.tolerance.is_some_and(within) {
            None
        } else if same_letters {
            Some(Kind::LetterCase)
        } else if within(NEARLY)
            && [expected, found]
                .concat()
                .iter()
                .any(|byte| b".eE".contains(byte))
        {
            Some(Kind::Precision)
        } else {
            Some(Kind::Token)
        }
    }
}

fn common_prefix(left: &[u8], right: &[u8]) -> usize {
    const BLOCK: usize = 512;
    let blocks = left.chunks_exact(BLOCK).zip(right.chunks_exact(BLOCK));
    let agreed = BLOCK * blocks.take_while(|(left, right)| left == right).count();
    agreed
        + left[agreed..]
            .iter()
            .zip(&right[agreed..])
            .take_while(|(a, b)| a == b)
            .count()
}

/// How many bytes agree, up to the end of the last token that is known to end in both.
fn agreed_tokens(left: &[u8], right: &[u8]) -> usize {
    let agreed = &left[..common_prefix(left, right)];
    let last_blank = agreed.iter().rposition(|&byte| is_blank(byte)).unwrap_or(0);
    agreed[..last_blank]
        .iter()
        .rposition(|&byte| !is_blank(byte))
        .map_or(0, |last| last + 1)
}
