//! Tic-Tac-Toe-Tomek: the state of a game on a 4×4 board, where a `T` counts for either player.
//!
//! Only ten lines can win: four rows, four columns and two diagonals. The board comes from legal
//! play, so at most one player owns a line, and the order in which we ask does not matter. With no
//! winner, the game goes on for as long as a cell is empty, even if its outcome is forced.
//!
//! A board takes constant time.

use casebook::prelude::*;

use crate::lib::code_jam;

mod brute;
mod inputs;
#[cfg(test)]
mod tests;
mod wrong;

const SIDE: usize = 4;

type Board = [[u8; SIDE]; SIDE];

struct TicTacToeTomek;

impl Problem for TicTacToeTomek {
    fn solve(&self, input: &mut Input, out: &mut Output) {
        code_jam(input, out, |input| {
            let board = read_board(input);
            if has_won(&board, b'X') {
                "X won"
            } else if has_won(&board, b'O') {
                "O won"
            } else if board.iter().any(|row| row.contains(&b'.')) {
                "Game has not completed"
            } else {
                "Draw"
            }
        });
    }
}

register!(TicTacToeTomek);

fn has_won(board: &Board, player: u8) -> bool {
    let owns = |row: usize, column: usize| [player, b'T'].contains(&board[row][column]);
    (0..SIDE).any(|row| (0..SIDE).all(|column| owns(row, column)))
        || (0..SIDE).any(|column| (0..SIDE).all(|row| owns(row, column)))
        || (0..SIDE).all(|i| owns(i, i))
        || (0..SIDE).all(|i| owns(i, SIDE - 1 - i))
}

fn read_board(input: &mut Input) -> Board {
    std::array::from_fn(|_| {
        let token = input.bytes();
        parse_row(input, &token)
    })
}

fn parse_row(input: &mut Input, text: &[u8]) -> [u8; SIDE] {
    match text.try_into() {
        Ok(row) if text.iter().all(|cell| b"XOT.".contains(cell)) => row,
        _ => input.fail("expected a row of four cells, each `X`, `O`, `T` or `.`"),
    }
}
