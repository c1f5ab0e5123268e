//! Reads decimal numbers from text, and decides whether two of them are within a tolerance.

use crate::model::Tolerance;

/// From this size on, an `f64` no longer holds every integer.
const FIRST_INEXACT_SIZE: f64 = (1_u64 << 53) as f64;

/// The allowance for rounding is never more than this share of the tolerance.
const MAX_ROUNDING_SHARE: f64 = 1e-3;

/// Returns the value of `token` if it is a finite decimal number. Rust's parser alone would also
/// accept `inf` and `nan`.
pub(super) fn parse_finite(token: &str) -> Option<f64> {
    let number: f64 = token.parse().ok()?;
    if number.is_finite() {
        Some(number)
    } else {
        None
    }
}

/// The exact value of a decimal number, which is the same for all its spellings. The default is 0.
#[derive(Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Decimal {
    is_negative: bool,
    /// The digits, with no zero at either end. So the number 0 has no digits.
    digits: String,
    /// The power of ten by which the digits are multiplied.
    exponent: i64,
}

impl Decimal {
    /// Returns the exact value of `number`, which must be a valid decimal number such as `-1.5e3`.
    /// Returns `None` if its exponent does not fit in an `i64`.
    pub(super) fn parse(number: &str) -> Option<Self> {
        let (mantissa, exponent_text) = number.split_once(['e', 'E']).unwrap_or((number, "0"));
        let unsigned = mantissa.trim_start_matches(['+', '-']);
        let (integer_part, fraction_part) = unsigned.split_once('.').unwrap_or((unsigned, ""));

        let all_digits = [integer_part, fraction_part].concat();
        let without_trailing_zeros = all_digits.trim_end_matches('0');
        if without_trailing_zeros.is_empty() {
            return Some(Self::default());
        }

        // Each dropped zero raises the exponent by one, and each digit of the fraction lowers it.
        let trailing_zeros = all_digits.len() - without_trailing_zeros.len();
        let exponent_change = trailing_zeros as i64 - fraction_part.len() as i64;
        let written_exponent: i64 = exponent_text.parse().ok()?;
        Some(Self {
            is_negative: mantissa.starts_with('-'),
            digits: without_trailing_zeros.trim_start_matches('0').to_owned(),
            exponent: written_exponent.checked_add(exponent_change)?,
        })
    }

    /// Returns the value as an integer. Returns `None` if the value has a fraction, does not fit in
    /// an `i128` (about 38 digits), or is 0, which has no digits to parse.
    fn to_integer(&self) -> Option<i128> {
        let exponent = u32::try_from(self.exponent).ok()?;
        let power_of_ten = 10_i128.checked_pow(exponent)?;
        let digits: i128 = self.digits.parse().ok()?;
        let magnitude = digits.checked_mul(power_of_ten)?;
        if self.is_negative {
            Some(-magnitude)
        } else {
            Some(magnitude)
        }
    }
}

/// Returns how far a number may be from `expected`: the larger of the absolute and the relative
/// error that `tolerance` allows.
pub(super) fn allowed_error(expected: f64, tolerance: Tolerance) -> f64 {
    let absolute_error = tolerance.absolute.unwrap_or(0.0);
    let relative_error = tolerance.relative.unwrap_or(0.0) * expected.abs();
    absolute_error.max(relative_error)
}

/// Returns true if both tokens are finite numbers, and `found` is within `tolerance` of `expected`.
pub(super) fn is_close(expected: &str, found: &str, tolerance: Tolerance) -> bool {
    let Some(expected_value) = parse_finite(expected) else {
        return false;
    };
    let Some(found_value) = parse_finite(found) else {
        return false;
    };

    let magnitude = expected_value.abs().max(found_value.abs());
    let mut error = expected_value - found_value;
    // Two different large integers can round to the same `f64`, so they are subtracted exactly.
    if magnitude >= FIRST_INEXACT_SIZE
        && let Some(exact_error) = integer_difference(expected, found)
    {
        error = exact_error as f64;
    }

    let allowed = allowed_error(expected_value, tolerance);
    // Parsing rounds both numbers. An error of exactly the tolerance must pass all the same.
    let rounding_allowance = (f64::EPSILON * magnitude).min(allowed * MAX_ROUNDING_SHARE);
    error.abs() <= allowed + rounding_allowance
}

/// Returns `left - right` exactly, or `None` unless both are integers other than 0 and everything
/// fits in an `i128`.
fn integer_difference(left: &str, right: &str) -> Option<i128> {
    let left_value = Decimal::parse(left)?.to_integer()?;
    let right_value = Decimal::parse(right)?.to_integer()?;
    left_value.checked_sub(right_value)
}
