//! Mows the lawn: tries every height on every line, and makes each pass that ruins no cell.

use casebook::prelude::*;

use super::{UNCUT, read_lawn};
use crate::lib::code_jam;

pub struct Brute;

impl Problem for Brute {
    fn solve(&self, input: &mut Input, out: &mut Output) {
        code_jam(input, out, |input| {
            let pattern = read_lawn(input);
            if mow(&pattern) == pattern {
                "YES"
            } else {
                "NO"
            }
        });
    }
}

register!(solution = Brute, name = "brute", max_size = 20);

fn mow(pattern: &[Vec<u8>]) -> Vec<Vec<u8>> {
    let (rows, columns) = (pattern.len(), pattern[0].len());
    let mut lines: Vec<Vec<(usize, usize)>> = Vec::new();
    lines.extend((0..rows).map(|row| (0..columns).map(|column| (row, column)).collect()));
    lines.extend((0..columns).map(|column| (0..rows).map(|row| (row, column)).collect()));

    let mut grass = vec![vec![UNCUT; columns]; rows];
    for height in 1..UNCUT {
        for line in &lines {
            if line
                .iter()
                .all(|&(row, column)| pattern[row][column] <= height)
            {
                for &(row, column) in line {
                    grass[row][column] = grass[row][column].min(height);
                }
            }
        }
    }
    grass
}
