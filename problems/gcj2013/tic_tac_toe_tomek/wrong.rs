//! Forgets the diagonal from the top right to the bottom left.

use casebook::prelude::*;

use super::{Board, SIDE, read_board};
use crate::lib::code_jam;

struct OneDiagonal;

impl Problem for OneDiagonal {
    fn solve(&self, input: &mut Input, out: &mut Output) {
        code_jam(input, out, |input| match read_board(input) {
            board if has_won(&board, b'X') => "X won",
            board if has_won(&board, b'O') => "O won",
            board if board.as_flattened().contains(&b'.') => "Game has not completed",
            _ => "Draw",
        });
    }
}

register!(solution = OneDiagonal, name = "one_diagonal", expect = WA);

fn has_won(board: &Board, player: u8) -> bool {
    let owns = |row: usize, column: usize| [player, b'T'].contains(&board[row][column]);
    (0..SIDE).any(|row| (0..SIDE).all(|column| owns(row, column)))
        || (0..SIDE).any(|column| (0..SIDE).all(|row| owns(row, column)))
        || (0..SIDE).all(|i| owns(i, i))
}
