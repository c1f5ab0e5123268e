//! Counts the jokers instead of reading their names, so a lone `J2` is called `J1`.

use casebook::prelude::*;

use super::{Board, JOKERS, print, search};

struct LoneJoker;

impl Problem for LoneJoker {
    fn solve(&self, input: &mut Input, out: &mut Output) {
        let mut solution = search(&mut Board::read(input), &JOKERS);
        if let Some(solution) = &mut solution {
            for ((joker, _), name) in solution.replacements.iter_mut().zip(JOKERS) {
                *joker = name;
            }
        }
        print(solution, out);
    }
}

register!(solution = LoneJoker, name = "lone_j2", expect = WA);
