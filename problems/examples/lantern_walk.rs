//! Lantern Walk, a problem in two parts.
//!
//! Each line is a walk along a street, such as `R 3` or `L 12`, from where the one before has ended.
//! The first starts at lantern 0, and each step reaches the next lantern.
//!
//! 1. How far from lantern 0 does the last walk end?
//! 2. How often does a step reach lantern 0?

use casebook::prelude::*;

struct Walk {
    start: i64,
    end: i64,
}

fn parse(text: &str) -> Vec<Walk> {
    let mut walks = Vec::new();
    let mut start = 0;
    for line in text.lines() {
        let (side, steps) = line.split_once(' ').expect("a side and a number");
        let steps: i64 = steps.parse().expect("a number of steps");
        let end = match side {
            "R" => start + steps,
            _ => start - steps,
        };
        walks.push(Walk { start, end });
        start = end;
    }
    walks
}

fn part1(walks: &[Walk]) -> i64 {
    walks.last().map_or(0, |walk| walk.end.abs())
}

fn part2(walks: &[Walk]) -> usize {
    let reaches_zero = |walk: &&Walk| walk.start != 0 && walk.start.signum() != walk.end.signum();
    walks.iter().filter(reaches_zero).count()
}

register!(parse = parse, parts = [part1, part2]);
