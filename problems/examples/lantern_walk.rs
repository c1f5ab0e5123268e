//! Lantern Walk, a problem in two parts.
//!
//! Each line is a walk along a street, such as `R 3` or `L 12`, from where the one before has ended.
//! The first starts at lantern 0, and each step reaches the next lantern.
//!
//! 1. How far from lantern 0 does the last walk end?
//! 2. How often does a step reach lantern 0?

use casebook::prelude::*;

/// Each walk as its start and its end.
fn walks(input: &mut Input) -> Vec<(i64, i64)> {
    let (text, mut place) = (input.rest(), 0);
    let walk = |line: &str| {
        let (side, steps): (char, i64) = Input::from(line).read();
        let start = place;
        place += if side == 'R' { steps } else { -steps };
        (start, place)
    };
    text.lines().map(walk).collect()
}

struct Distance;

impl Problem for Distance {
    fn solve(&self, input: &mut Input, out: &mut Output) {
        writeln!(
            out,
            "{}",
            walks(input).last().map_or(0, |(_, end)| end.abs())
        );
    }
}

struct Visits;

impl Problem for Visits {
    fn solve(&self, input: &mut Input, out: &mut Output) {
        let visits = |(start, end): &(i64, i64)| *start != 0 && start.signum() != end.signum();
        writeln!(out, "{}", walks(input).into_iter().filter(visits).count());
    }
}

register!(solution = Distance, name = "part1");
register!(solution = Visits, name = "part2");
