//! Asks only that each of the lowest cells lies in a row or a column that is level.
//!
//! That settles a lawn of two heights, so it passes the small test set.

use casebook::prelude::*;

use super::read_lawn;
use crate::lib::code_jam;

struct LowestOnly;

impl Problem for LowestOnly {
    fn solve(&self, input: &mut Input, out: &mut Output) {
        code_jam(input, out, |input| {
            if looks_reachable(&read_lawn(input)) {
                "YES"
            } else {
                "NO"
            }
        });
    }
}

register!(solution = LowestOnly, name = "lowest_only", expect = WA);

fn looks_reachable(lawn: &[Vec<u8>]) -> bool {
    let lowest = lawn.iter().flatten().copied().fold(u8::MAX, u8::min);
    let column_is_level = |column: usize| lawn.iter().all(|row| row[column] == lowest);
    lawn.iter().all(|row| {
        row.iter().all(|&cell| cell == lowest)
            || (0..row.len()).all(|column| row[column] > lowest || column_is_level(column))
    })
}
