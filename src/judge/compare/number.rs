//! Numbers as outputs spell them: their exact values, and whether two are within a tolerance.

use crate::model::Tolerance;

/// From here on, an `f64` no longer holds every whole number.
const LARGE: f64 = (1_u64 << 53) as f64;

/// A finite decimal number. Rust's parser would also take `inf` and `nan`.
pub(super) fn float(token: &str) -> Option<f64> {
    token.parse().ok().filter(|number: &f64| number.is_finite())
}

/// The exact value of a decimal number, which is the same for all its spellings.
#[derive(Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Decimal {
    is_negative: bool,
    /// With no zero at either end, so zero has none.
    digits: String,
    /// The power of ten that the digits are multiplied by.
    exponent: i64,
}

impl Decimal {
    /// `None` if the exponent of this number has more than 18 digits.
    pub(super) fn of(number: &str) -> Option<Self> {
        let (mantissa, exponent) = number.split_once(['e', 'E']).unwrap_or((number, "0"));
        let unsigned = mantissa.trim_start_matches(['+', '-']);
        let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
        let all = [whole, fraction].concat();
        let kept = all.trim_end_matches('0');
        if kept.is_empty() {
            return Some(Self::default());
        }
        let shift = (all.len() - kept.len()) as i64 - fraction.len() as i64;
        Some(Self {
            is_negative: mantissa.starts_with('-'),
            digits: kept.trim_start_matches('0').into(),
            exponent: exponent.parse::<i64>().ok()?.checked_add(shift)?,
        })
    }

    /// Its value, if that is a whole number of up to 38 digits.
    fn whole(&self) -> Option<i128> {
        let scale = 10_i128.checked_pow(self.exponent.try_into().ok()?)?;
        let size = self.digits.parse::<i128>().ok()?.checked_mul(scale)?;
        Some(if self.is_negative { -size } else { size })
    }
}

/// How far a number may be from `expected`.
pub(super) fn allowed_error(expected: f64, tolerance: Tolerance) -> f64 {
    let relative = tolerance.relative.unwrap_or(0.0) * expected.abs();
    tolerance.absolute.unwrap_or(0.0).max(relative)
}

/// Whether both tokens are numbers, and `found` is near enough to `expected`.
pub(super) fn is_close(expected: &str, found: &str, tolerance: Tolerance) -> bool {
    let Some(wanted) = float(expected) else {
        return false;
    };
    let Some(given) = float(found) else {
        return false;
    };
    let size = wanted.abs().max(given.abs());
    let mut error = wanted - given;
    if size >= LARGE
        && let Some(exact) = whole_difference(expected, found)
    {
        error = exact as f64;
    }
    let allowed = allowed_error(wanted, tolerance);
    // Reading rounds both numbers, which must not fail an error of exactly the tolerance.
    let rounding = (f64::EPSILON * size).min(allowed * 1e-3);
    error.abs() <= allowed + rounding
}

fn whole_difference(left: &str, right: &str) -> Option<i128> {
    Decimal::of(left)?
        .whole()?
        .checked_sub(Decimal::of(right)?.whole()?)
}
