//! Knows no list of lines: it walks from every cell in every direction.

use casebook::prelude::*;

use super::{Board, SIDE, read_board};
use crate::lib::code_jam;

pub struct Brute;

impl Problem for Brute {
    fn solve(&self, input: &mut Input, out: &mut Output) {
        code_jam(input, out, |input| state(&read_board(input)));
    }
}

register!(solution = Brute, name = "brute");

fn state(board: &Board) -> &'static str {
    let mut state = "Draw";
    for start in (0..SIDE).flat_map(|row| (0..SIDE).map(move |column| (row, column))) {
        for direction in [(0, 1), (1, -1), (1, 0), (1, 1)] {
            let Some(mut cells) = walk(board, start, direction) else {
                continue;
            };
            cells.retain(|&cell| cell != b'T');
            cells.dedup();
            match cells[..] {
                [b'X'] => return "X won",
                [b'O'] => return "O won",
                _ if cells.contains(&b'.') => state = "Game has not completed",
                _ => {}
            }
        }
    }
    state
}

/// Four cells in a straight line, unless it leaves the board.
fn walk(board: &Board, start: (usize, usize), (down, right): (isize, isize)) -> Option<Vec<u8>> {
    let cell = |steps: isize| {
        let row = board.get(start.0.checked_add_signed(steps * down)?)?;
        row.get(start.1.checked_add_signed(steps * right)?).copied()
    };
    (0..SIDE as isize).map(cell).collect()
}
