//! Counts for generators. Each takes one random choice, and shrinks towards its lowest value.

use std::ops::RangeInclusive;

use casebook::prelude::*;

/// A number from `range` that is the highest one about a third of the time, to reach the limits.
pub fn count(rng: &mut Rng, range: RangeInclusive<usize>) -> usize {
    let (low, high) = range.into_inner();
    rng.range(low..=high + (high - low) / 2).min(high)
}

/// How many tests a file holds: a handful at most sizes, rising steeply to `limit` at size 100.
pub fn tests(rng: &mut Rng, size: usize, limit: usize) -> usize {
    let steep = (0..6).fold(limit, |most, _| most * size / 100);
    count(rng, 1..=steep.max(1 + size / 8).min(limit))
}
