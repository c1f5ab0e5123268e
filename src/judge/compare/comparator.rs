//! The loop that reads an answer and an output side by side, and records where they differ.
//!
//! In this file, `expected` is always a part of the answer, and `found` a part of the output.

use std::io::{self, Read};

use super::position::count_line_breaks;
use super::token::{self, Extent};
use super::whitespace::Whitespace;
use super::window::{FinalNewline, MARGIN, Window};
use crate::model::{Compare, CompareRule, Difference, DifferenceKind, Snippet, WrongLines};
use crate::plugin::api::input::is_blank;

/// The state of one comparison of an output with an answer.
pub(super) struct Comparator<A, O> {
    answer: Window<A>,
    output: Window<O>,
    rule: CompareRule,
    first_difference: Option<Difference>,
    /// The wrong lines so far. This becomes `None` if the two texts turn out to break their lines
    /// in different places, because their lines cannot be matched then.
    wrong_lines: Option<WrongLines>,
    /// True if both cursors are at the start of a line, and false if both are just after a token.
    at_line_start: bool,
    /// The number of the output's line at the cursor. It is right only from the first difference
    /// on, because a correct output should not pay for counting lines.
    output_line: u64,
    /// The number of the output's line that has the last token before the cursor. It too is right
    /// only from the first difference on.
    previous_token_line: u64,
}

/// Which piece of a token is at the cursor. A token longer than [`MARGIN`] has several pieces.
#[derive(Clone, Copy, PartialEq)]
enum Piece {
    First,
    Later,
}

/// Where a line of the output goes wrong.
#[derive(Clone, Copy)]
enum WrongAt {
    /// At the token under the cursor.
    CurrentToken,
    /// At the end of the line, which lies this many bytes before the cursor.
    LineEnd { bytes_back: u64 },
}

impl<A: Read, O: Read> Comparator<A, O> {
    /// Returns a comparator that has read nothing yet.
    pub(super) fn new(answer: A, output: O, rule: CompareRule) -> Self {
        Self {
            answer: Window::new(answer),
            output: Window::new(output),
            rule,
            first_difference: None,
            wrong_lines: Some(WrongLines::default()),
            at_line_start: true,
            output_line: 1,
            previous_token_line: 0,
        }
    }

    /// Compares the texts until one of them ends, or until more reading cannot change the result.
    pub(super) fn run(&mut self) -> io::Result<()> {
        while !self.is_first_difference_final() || self.wrong_lines.is_some() {
            self.skip_equal_tokens()?;

            let expected = Whitespace::read(&mut self.answer)?;
            let found = Whitespace::read(&mut self.output)?;
            if !self.at_line_start {
                self.previous_token_line = self.output_line;
            }
            self.output_line += found.line_breaks;

            if self.answer.unread().is_empty() || self.output.unread().is_empty() {
                return self.compare_ends(&expected, &found);
            }
            self.compare_whitespace_and_next_tokens(&expected, &found)?;
        }
        Ok(())
    }

    /// Returns the first difference with the count of wrong lines, or `None` if the texts agree.
    pub(super) fn into_difference(self) -> Option<Difference> {
        let mut difference = self.first_difference?;
        difference.lines = self.wrong_lines.filter(|lines| lines.count > 0);
        Some(difference)
    }

    /// Returns true if a difference was found, and no later difference can change its description.
    ///
    /// A near miss, such as wrong letter case, is not final while all differences are of its kind:
    /// a later difference of another kind would show that the output is more than a near miss.
    fn is_first_difference_final(&self) -> bool {
        match &self.first_difference {
            Some(first) => !first.only_kind || first.kind == DifferenceKind::Token,
            None => false,
        }
    }

    fn fill_windows(&mut self) -> io::Result<()> {
        self.answer.fill()?;
        self.output.fill()
    }

    /// Moves both cursors past the buffered tokens that are byte for byte equal in the two texts.
    fn skip_equal_tokens(&mut self) -> io::Result<()> {
        self.fill_windows()?;
        let equal_len = equal_tokens_len(self.answer.unread(), self.output.unread());
        if self.first_difference.is_some() {
            self.output_line += count_line_breaks(&self.output.unread()[..equal_len]);
        }
        self.answer.consume(equal_len);
        self.output.consume(equal_len);
        if equal_len > 0 {
            self.at_line_start = false;
        }
        Ok(())
    }

    /// Compares the whitespace that was just read from each text, and then the tokens that follow.
    fn compare_whitespace_and_next_tokens(
        &mut self,
        expected: &Whitespace,
        found: &Whitespace,
    ) -> io::Result<()> {
        let whitespace_agrees = self.compare_whitespace(expected, found);
        let answer_line_ends = expected.line_breaks > 0;
        let output_line_ends = found.line_breaks > 0;
        let only_one_line_ends = !self.at_line_start && answer_line_ends != output_line_ends;

        // A line that ends in only one text has too many tokens or too few, unless the output
        // merely wraps its lines in other places. With other wrapping, the next tokens still agree.
        let has_wrong_token_count = only_one_line_ends
            && (self.is_first_difference_final()
                || self.piece_difference(Piece::First) == Some(DifferenceKind::Token));
        if has_wrong_token_count {
            self.at_line_start = true;
            // This call only records the difference between the two tokens, if there is one.
            self.compare_pieces(Piece::First);
            return self.skip_rest_of_longer_line(found);
        }

        self.at_line_start = false;
        if only_one_line_ends || !whitespace_agrees {
            // The texts are laid out differently, so their lines cannot be matched and counted.
            self.wrong_lines = None;
        }
        self.compare_tokens()
    }

    /// Counts an output line that has too many tokens or too few as wrong, and brings both cursors
    /// to the start of the next line. `found` is the whitespace just read from the output.
    fn skip_rest_of_longer_line(&mut self, found: &Whitespace) -> io::Result<()> {
        let output_line_has_ended = found.line_breaks > 0;
        if output_line_has_ended {
            self.count_short_line(found);
            self.answer.skip_to_line_end()?;
            Whitespace::read(&mut self.answer)?;
        } else {
            self.count_wrong_line(self.output_line, WrongAt::CurrentToken);
            self.output.skip_to_line_end()?;
            let after_line = Whitespace::read(&mut self.output)?;
            self.previous_token_line = self.output_line;
            self.output_line += after_line.line_breaks;
        }
        Ok(())
    }

    /// Compares two runs of whitespace between tokens, and records a difference if the rule does
    /// not allow it. Returns true if they agree under the rule.
    fn compare_whitespace(&mut self, expected: &Whitespace, found: &Whitespace) -> bool {
        match self.rule.compare {
            Compare::Exact if expected.whole != found.whole => {
                self.record_whitespace_difference(expected, found);
                false
            }
            Compare::Rows | Compare::Lines if expected.line_breaks != found.line_breaks => {
                self.record_whitespace_difference(expected, found);
                false
            }
            Compare::Lines if expected.after_last_break != found.after_last_break => {
                self.record_difference(DifferenceKind::Spacing);
                false
            }
            // The runs are equal, or differ only in a way that the rule ignores.
            _ => true,
        }
    }

    /// Compares the tokens at the two cursors, records any difference, and moves past them.
    ///
    /// A token longer than [`MARGIN`] is compared piece by piece, as text. After a difference that
    /// is final, the rest of the line is skipped, since the line is already counted as wrong.
    fn compare_tokens(&mut self) -> io::Result<()> {
        let mut piece = Piece::First;
        loop {
            let pieces_agree = self.compare_pieces(piece);
            if !pieces_agree {
                self.count_wrong_line(self.output_line, WrongAt::CurrentToken);
                if self.is_first_difference_final() {
                    self.answer.skip_to_line_end()?;
                    return self.output.skip_to_line_end();
                }
            }

            let expected_len = self.answer.token_piece().len();
            let found_len = self.output.token_piece().len();
            self.answer.consume(expected_len);
            self.output.consume(found_len);
            let token_has_ended = expected_len < MARGIN || found_len < MARGIN;
            if token_has_ended {
                return Ok(());
            }
            self.fill_windows()?;
            piece = Piece::Later;
        }
    }

    /// Returns how the tokens at the two cursors differ, or `None` if they agree. Only a piece of
    /// at most [`MARGIN`] bytes of each token is compared, and `piece` says whether it is the
    /// token's first. Only tokens that fit in one piece can be read as numbers.
    fn piece_difference(&self, piece: Piece) -> Option<DifferenceKind> {
        let expected = self.answer.token_piece();
        let found = self.output.token_piece();
        let extent = if piece == Piece::First && expected.len() < MARGIN && found.len() < MARGIN {
            Extent::WholeTokens
        } else {
            Extent::PartsOfTokens
        };
        token::difference(expected, found, extent, &self.rule)
    }

    /// Compares the tokens at the two cursors, up to [`MARGIN`] bytes of each (one piece), and
    /// records a difference at the first byte that differs. Returns true if the pieces agree. The
    /// cursors do not move.
    fn compare_pieces(&mut self, piece: Piece) -> bool {
        let Some(mut kind) = self.piece_difference(piece) else {
            return true;
        };
        let expected = self.answer.token_piece();
        let found = self.output.token_piece();
        let matching_len = token::matching_prefix_len(expected, found, &self.rule);

        // An output that stops in the middle of a correct token was cut short.
        let output_ends_here = self.output.unread().len() == found.len() && found.len() < MARGIN;
        if kind == DifferenceKind::Token && matching_len == found.len() && output_ends_here {
            kind = DifferenceKind::CutShort;
        }

        let offset = matching_len as isize;
        self.record_difference_at(kind, offset, offset);
        false
    }

    /// Finishes the comparison when at least one text has ended. `expected` and `found` are the
    /// whitespace that was just read from the answer and from the output.
    fn compare_ends(&mut self, expected: &Whitespace, found: &Whitespace) -> io::Result<()> {
        if !self.output.unread().is_empty() {
            return self.record_surplus_output();
        }
        if !self.answer.unread().is_empty() {
            return self.record_missing_output(expected, found);
        }

        self.compare_final_whitespace(expected, found);
        if let Some(wrong_lines) = &mut self.wrong_lines {
            wrong_lines.total = self.previous_token_line;
        }
        Ok(())
    }

    /// Compares the whitespace at the end of the two texts, which matters only to an exact
    /// comparison. If the answer lacks its final newline, the output may still have one.
    fn compare_final_whitespace(&mut self, expected: &Whitespace, found: &Whitespace) {
        if self.rule.compare != Compare::Exact || found.whole == expected.whole {
            return;
        }
        let answer_ends_with_token = expected.whole.len == 0 && !self.at_line_start;
        let answer_lacks_newline = expected.after_last_break.len > 0 || answer_ends_with_token;
        let output_only_adds_newline = found.whole == expected.whole.followed_by(b'\n');
        let is_allowed = answer_lacks_newline && output_only_adds_newline && !self.rule.raw_files;
        if !is_allowed {
            self.record_whitespace_difference(expected, found);
        }
    }

    /// Records that the output goes on after the answer has ended, and counts the rest of the
    /// output as wrong lines.
    fn record_surplus_output(&mut self) -> io::Result<()> {
        let had_wrong_lines = self.has_wrong_lines();
        self.record_difference(DifferenceKind::Surplus);
        self.count_wrong_line(self.output_line, WrongAt::CurrentToken);

        let first_line = self.output_line;
        let last_line = first_line + self.output.skip_to_end()?;
        self.count_unmatched_lines(first_line, last_line);
        // One surplus line may have shifted all later lines, and so have made them wrong.
        if had_wrong_lines {
            let surplus_lines = self.whole_lines_among(first_line, last_line);
            self.set_line_shift(surplus_lines);
        }
        Ok(())
    }

    /// Records that the answer goes on after the output has ended, and counts the rest of the
    /// answer as wrong lines. `expected` and `found` are the whitespace that was just read.
    fn record_missing_output(
        &mut self,
        expected: &Whitespace,
        found: &Whitespace,
    ) -> io::Result<()> {
        let had_wrong_lines = self.has_wrong_lines();
        let is_first_difference = self.first_difference.is_none();
        self.record_difference(DifferenceKind::CutShort);
        if is_first_difference && let Some(difference) = &mut self.first_difference {
            // At the end of the output there is no token to point at.
            difference.found.word = Snippet::default();
            // Lines were not counted before the first difference, so this number is not set yet.
            self.previous_token_line = if self.at_line_start {
                0
            } else {
                self.output_line - found.line_breaks
            };
        }

        let answer_line_goes_on = expected.line_breaks == 0 && !self.at_line_start;
        let first_line = if answer_line_goes_on {
            self.count_short_line(found);
            self.previous_token_line
        } else {
            self.previous_token_line + expected.line_breaks.max(1)
        };
        let last_line = first_line + self.answer.skip_to_end()?;
        self.count_unmatched_lines(first_line, last_line);
        // One missing line may have shifted all later lines, and so have made them wrong.
        if had_wrong_lines {
            let missing_lines = self.whole_lines_among(first_line, last_line);
            self.set_line_shift(-missing_lines);
        }
        Ok(())
    }

    /// Records a difference at the two cursors.
    fn record_difference(&mut self, kind: DifferenceKind) {
        self.record_difference_at(kind, 0, 0);
    }

    /// Records a difference at the first byte where two runs of whitespace differ. Both runs lie
    /// just before the cursors. If one is no longer buffered, the difference is put at the cursors.
    fn record_whitespace_difference(&mut self, expected: &Whitespace, found: &Whitespace) {
        if let Some(expected_bytes) = self.answer.last_consumed(expected.whole.len)
            && let Some(found_bytes) = self.output.last_consumed(found.whole.len)
        {
            let equal_len = common_prefix_len(expected_bytes, found_bytes) as isize;
            // Each cursor is just after its run, so the offsets count backwards.
            let answer_offset = equal_len - expected_bytes.len() as isize;
            let output_offset = equal_len - found_bytes.len() as isize;
            self.record_difference_at(DifferenceKind::Spacing, answer_offset, output_offset);
        } else {
            self.record_difference(DifferenceKind::Spacing);
        }
    }

    /// Records a difference at the given offsets, in bytes, from the two cursors.
    ///
    /// Only the first difference is kept. If that is a near miss, such as wrong letter case, a
    /// later difference of another kind clears its `only_kind`. A plainly wrong token is no near
    /// miss.
    fn record_difference_at(
        &mut self,
        kind: DifferenceKind,
        answer_offset: isize,
        output_offset: isize,
    ) {
        if let Some(first) = &mut self.first_difference {
            if first.kind != kind && first.kind != DifferenceKind::Token {
                first.only_kind = false;
            }
            return;
        }

        let final_newline = if self.rule.compare == Compare::Exact {
            FinalNewline::Matters
        } else {
            FinalNewline::Ignored
        };
        self.first_difference = Some(Difference {
            kind,
            expected: self.answer.position_at(answer_offset, final_newline),
            found: self.output.position_at(output_offset, final_newline),
            only_kind: true,
            lines: None,
        });
        self.output_line = self.output.line_number();
    }

    fn has_wrong_lines(&self) -> bool {
        self.wrong_lines
            .as_ref()
            .is_some_and(|lines| lines.count > 0)
    }

    /// Counts an output line that has too few tokens as wrong. `found` is the whitespace after the
    /// last token of that line, which was just read.
    fn count_short_line(&mut self, found: &Whitespace) {
        self.previous_token_line = self.output_line - found.line_breaks;
        let wrong_at = WrongAt::LineEnd {
            bytes_back: found.whole.len,
        };
        self.count_wrong_line(self.previous_token_line, wrong_at);
    }

    /// Counts the output line with the number `line` as wrong, unless lines are no longer counted.
    /// For the first wrong line, this also stores the range of offsets in the output from the start
    /// of that line to the place `wrong_at`.
    fn count_wrong_line(&mut self, line: u64, wrong_at: WrongAt) {
        let Some(wrong_lines) = &mut self.wrong_lines else {
            return;
        };
        if wrong_lines.count == 0 {
            wrong_lines.span = match wrong_at {
                WrongAt::CurrentToken => Some(self.output.line_span_through_token()),
                WrongAt::LineEnd { bytes_back } => self.output.line_span_before(bytes_back),
            };
        }
        wrong_lines.add(line..=line);
    }

    /// Counts the final lines of the longer text as wrong. `last_line` is then the total as well.
    fn count_unmatched_lines(&mut self, first_line: u64, last_line: u64) {
        if let Some(wrong_lines) = &mut self.wrong_lines {
            wrong_lines.add(first_line..=last_line);
            wrong_lines.total = last_line;
        }
    }

    /// Returns how many of the lines `first_line..=last_line`, which end the longer text, the
    /// shorter text lacks entirely. `first_line` does not count if the shorter text has its last
    /// token on that line.
    fn whole_lines_among(&self, first_line: u64, last_line: u64) -> i64 {
        let mut count = last_line - first_line;
        if first_line > self.previous_token_line {
            count += 1;
        }
        count as i64
    }

    /// Stores how many more lines the output has than the answer. Fewer lines are a negative shift.
    fn set_line_shift(&mut self, shift: i64) {
        if let Some(wrong_lines) = &mut self.wrong_lines {
            wrong_lines.shift = shift;
        }
    }
}

/// Returns how many bytes at the start of `left` and `right` are equal.
fn common_prefix_len(left: &[u8], right: &[u8]) -> usize {
    // Whole blocks are compared first, because `==` on slices is a fast `memcmp`.
    const BLOCK_SIZE: usize = 512;
    let equal_blocks = left
        .chunks_exact(BLOCK_SIZE)
        .zip(right.chunks_exact(BLOCK_SIZE))
        .take_while(|(left_block, right_block)| left_block == right_block)
        .count();
    let blocks_len = equal_blocks * BLOCK_SIZE;

    let equal_bytes_after_blocks = left[blocks_len..]
        .iter()
        .zip(&right[blocks_len..])
        .take_while(|(left_byte, right_byte)| left_byte == right_byte)
        .count();
    blocks_len + equal_bytes_after_blocks
}

/// Returns the length of the common prefix of `left` and `right`, up to the end of its last
/// complete token. A token is known to be complete only if whitespace follows it in that prefix.
fn equal_tokens_len(left: &[u8], right: &[u8]) -> usize {
    let prefix = &left[..common_prefix_len(left, right)];
    let Some(last_blank) = prefix.iter().rposition(|&byte| is_blank(byte)) else {
        return 0;
    };
    let before_blank = &prefix[..last_blank];
    match before_blank.iter().rposition(|&byte| !is_blank(byte)) {
        Some(last_token_byte) => last_token_byte + 1,
        None => 0,
    }
}
