//! The arithmetic of choosing sizes to measure, and of correcting the sizes of measured points.

use super::Point;
use super::fit::{MIN_SAMPLES, Sample};
use super::line::{Coordinates, Line};

/// The length of an input says something about its size only above this many bytes.
pub(super) const SHORT_INPUT_BYTES: u64 = 200;

/// Returns the size at which the time is expected to be twice the time at `size`. The result is at
/// least `size + 1`, and at most twice `size`. `significant` holds the times that stand out from
/// the noise so far, sorted by size.
pub(super) fn size_with_double_time(size: usize, significant: &[Sample]) -> usize {
    const MAX_EXPONENT: f64 = 30.0;

    // The time is assumed to grow like the size to the power of this exponent.
    let exponent = match significant {
        [.., previous, last] => (last.cost / previous.cost).ln() / (last.size / previous.size).ln(),
        [_] => 2.0,
        [] => 1.0,
    };
    let size_factor = exponent.clamp(1.0, MAX_EXPONENT).recip().exp2();
    let next_size = (size as f64 * size_factor) as usize;
    next_size.max(size.saturating_add(1))
}

/// Returns the middle of two sizes on a logarithmic axis. Returns `None` if the sizes differ by no
/// more than 1 or 5%, since a size between them would show nothing new.
pub(super) fn middle_size(lower: usize, upper: usize) -> Option<usize> {
    let negligible_gap = (lower / 20).max(1);
    if upper - lower <= negligible_gap {
        return None;
    }
    let geometric_mean = (lower as f64 * upper as f64).sqrt().round() as usize;
    Some(geometric_mean.clamp(lower + 1, upper - 1))
}

/// Returns the middle of the two neighbouring sizes that have the largest ratio. Among equal
/// ratios, the smallest sizes win. Returns `None` if no two neighbours have room between them.
pub(super) fn middle_of_widest_gap(sorted_sizes: &[usize]) -> Option<usize> {
    let mut widest_ratio = 0.0;
    let mut middle_of_widest = None;
    for neighbours in sorted_sizes.windows(2) {
        let lower = neighbours[0];
        let upper = neighbours[1];
        let ratio = upper as f64 / lower as f64;
        if ratio > widest_ratio
            && let Some(middle) = middle_size(lower, upper)
        {
            widest_ratio = ratio;
            middle_of_widest = Some(middle);
        }
    }
    middle_of_widest
}

/// Corrects the points of a generator that chooses its own size, up to the size that it is given.
/// A point whose input is too short for its size gets the size that the input's length suggests.
/// The points stay sorted by size, with one point for each size.
pub(super) fn correct_sizes_by_input_length(points: &mut Vec<Point>) {
    /// A size is corrected only if the suggested size is below this share of it.
    const CORRECT_BELOW_SHARE: f64 = 0.9;

    let has_long_input = |point: &Point| point.input_bytes > SHORT_INPUT_BYTES;
    let log_length_by_log_size: Vec<Coordinates> = points
        .iter()
        .filter(|point| has_long_input(point))
        .map(|point| Coordinates {
            x: (point.size as f64).ln(),
            y: (point.input_bytes as f64).ln(),
        })
        .collect();
    if log_length_by_log_size.len() < MIN_SAMPLES {
        return;
    }

    // The length is modelled as (factor * size) ^ power. The power is 1 for a list, and 2 for a
    // grid. The factor comes from the input that is longest for its size, because there the
    // generator has come nearest to the size that it was given.
    let power = Line::fit(&log_length_by_log_size).slope.round().max(1.0);
    let log_factor = log_length_by_log_size
        .iter()
        .map(|logs| logs.y / power - logs.x)
        .fold(f64::MIN, f64::max);

    for point in points.iter_mut().filter(|point| has_long_input(point)) {
        let log_length = (point.input_bytes as f64).ln();
        let suggested_size = (log_length / power - log_factor).exp();
        if suggested_size < CORRECT_BELOW_SHARE * point.size as f64 {
            point.size = (suggested_size.round() as usize).max(1);
        }
    }
    points.sort_by_key(|point| point.size);
    points.dedup_by_key(|point| point.size);
}
