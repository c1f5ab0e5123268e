//! Tries every pair of squares with every replacement, by the letter of the rules.
//!
//! The checker uses these rules and this search, so that it shares no reasoning with `main`.

use casebook::prelude::*;

use super::{Board, Card, Corner, JOKERS, Solution, print};

pub struct Brute;

impl Problem for Brute {
    fn solve(&self, input: &mut Input, out: &mut Output) {
        print(search(&Board::read(input)), out);
    }
}

register!(solution = Brute, name = "brute");

pub fn search(board: &Board) -> Option<Solution> {
    let mut pairs = Vec::new();
    for first in board.corners() {
        let apart = |&second: &Corner| first < second && !overlap(board, first, second);
        pairs.extend(board.corners().filter(apart).map(|second| [first, second]));
    }
    all_replacements(board)
        .into_iter()
        .find_map(|replacements| {
            let board = replaced(board, &replacements);
            let &squares = pairs
                .iter()
                .find(|pair| pair.iter().all(|&at| obeys_the_rule(&board, at)))?;
            Some(Solution {
                replacements,
                squares,
            })
        })
}

fn all_replacements(board: &Board) -> Vec<Vec<(Card, Card)>> {
    let spare = board.spare_cards();
    match jokers(board)[..] {
        [] => vec![vec![]],
        [joker] => spare.iter().map(|&card| vec![(joker, card)]).collect(),
        _ => (spare
            .iter()
            .flat_map(|&a| spare.iter().map(move |&b| (a, b))))
        .filter(|(a, b)| a != b)
        .map(|(a, b)| vec![(JOKERS[0], a), (JOKERS[1], b)])
        .collect(),
    }
}

/// The jokers on the board, `J1` first.
pub fn jokers(board: &Board) -> Vec<Card> {
    JOKERS
        .into_iter()
        .filter(|joker| board.cards.contains(joker))
        .collect()
}

pub fn replaced(board: &Board, replacements: &[(Card, Card)]) -> Board {
    let mut board = board.clone();
    for &(joker, card) in replacements {
        board
            .cards
            .iter_mut()
            .filter(|cell| **cell == joker)
            .for_each(|cell| *cell = card);
    }
    board
}

pub fn overlap(board: &Board, first: Corner, second: Corner) -> bool {
    board
        .cells(first)
        .iter()
        .any(|cell| board.cells(second).contains(cell))
}

pub fn obeys_the_rule(board: &Board, corner: Corner) -> bool {
    let cards = board.square(corner);
    let pairs = || (1..9).flat_map(|i| (0..i).map(move |j| (cards[i], cards[j])));
    pairs().all(|(a, b)| a.suit == b.suit) || pairs().all(|(a, b)| a.rank != b.rank)
}
