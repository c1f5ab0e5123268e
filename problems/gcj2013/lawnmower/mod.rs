//! Lawnmower: can passes along whole rows and columns cut the grass to a given pattern?
//!
//! Grass does not grow back, so no pass may go below the tallest cell of its line. A pass at
//! exactly that height does no harm and cuts the most, so make it along every row and every column.
//! Each cell then ends at the lower of its row's and its column's maximum. The pattern is reachable
//! exactly when that is the height wanted everywhere.
//!
//! A lawn of N×M cells takes O(NM) time.

use casebook::prelude::*;

use crate::lib::code_jam;

mod brute;
mod inputs;
#[cfg(test)]
mod tests;
mod wrong;

const MAX_SIDE: usize = 100;
/// The height of uncut grass.
const UNCUT: u8 = 100;

struct Lawnmower;

impl Problem for Lawnmower {
    fn solve(&self, input: &mut Input, out: &mut Output) {
        code_jam(input, out, |input| {
            if is_reachable(&read_lawn(input)) {
                "YES"
            } else {
                "NO"
            }
        });
    }
}

register!(Lawnmower);

fn is_reachable(lawn: &[Vec<u8>]) -> bool {
    let column_passes: Vec<u8> = (0..lawn[0].len())
        .map(|column| tallest(lawn.iter().map(|row| row[column])))
        .collect();
    lawn.iter().all(|row| {
        let row_pass = tallest(row.iter().copied());
        row.iter()
            .zip(&column_passes)
            .all(|(&cell, &column_pass)| cell == row_pass.min(column_pass))
    })
}

fn tallest(line: impl Iterator<Item = u8>) -> u8 {
    line.fold(0, u8::max)
}

fn read_lawn(input: &mut Input) -> Vec<Vec<u8>> {
    let rows = input.read_in(1..=MAX_SIDE);
    let columns = input.read_in(1..=MAX_SIDE);
    (0..rows)
        .map(|_| (0..columns).map(|_| input.read_in(1..=UNCUT)).collect())
        .collect()
}
