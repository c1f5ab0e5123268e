//! Compares one token of an output with one token of an answer.

use super::number;
use crate::model::{CompareRule, DifferenceKind, Tolerance};

/// Two numbers that differ by no more than this tolerance get a hint about precision.
pub(super) const HINT_TOLERANCE: Tolerance = Tolerance {
    absolute: Some(1e-6),
    relative: Some(1e-6),
};

/// Whether the bytes to compare are two whole tokens. Only whole tokens can be read as numbers.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Extent {
    WholeTokens,
    PartsOfTokens,
}

/// Returns how the output's token `found` differs from the answer's token `expected`, or `None` if
/// the two agree under `rule`.
pub(super) fn difference(
    expected: &[u8],
    found: &[u8],
    extent: Extent,
    rule: &CompareRule,
) -> Option<DifferenceKind> {
    let has_same_letters = expected.eq_ignore_ascii_case(found);
    if expected == found || (has_same_letters && rule.ignore_case) {
        return None;
    }

    let may_be_numbers = extent == Extent::WholeTokens;
    if may_be_numbers
        && let Some(tolerance) = rule.tolerance
        && are_close_numbers(expected, found, tolerance)
    {
        return None;
    }

    if has_same_letters {
        return Some(DifferenceKind::LetterCase);
    }
    // Two integers that are close do not differ in precision: one of them is simply wrong.
    if may_be_numbers
        && are_close_numbers(expected, found, HINT_TOLERANCE)
        && (has_point_or_exponent(expected) || has_point_or_exponent(found))
    {
        return Some(DifferenceKind::Precision);
    }
    Some(DifferenceKind::Token)
}

/// Returns how many bytes at the start of two tokens match. Letter case counts as `rule` says.
pub(super) fn matching_prefix_len(expected: &[u8], found: &[u8], rule: &CompareRule) -> usize {
    expected
        .iter()
        .zip(found)
        .take_while(|(expected_byte, found_byte)| {
            expected_byte == found_byte
                || (rule.ignore_case && expected_byte.eq_ignore_ascii_case(found_byte))
        })
        .count()
}

/// Returns true if both tokens are numbers, and `found` is within `tolerance` of `expected`.
fn are_close_numbers(expected: &[u8], found: &[u8], tolerance: Tolerance) -> bool {
    match (str::from_utf8(expected), str::from_utf8(found)) {
        (Ok(expected), Ok(found)) => number::is_close(expected, found, tolerance),
        _ => false,
    }
}

fn has_point_or_exponent(number: &[u8]) -> bool {
    number.iter().any(|byte| matches!(byte, b'.' | b'e' | b'E'))
}
