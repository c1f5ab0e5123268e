//! Never asks whether the root is a palindrome, and so counts 676 = 26².
//!
//! It aims at the first two test sets only, and looks no further than their limit.

use casebook::prelude::*;

use crate::lib::code_jam;

const LIMIT: f64 = 1e14;

struct AnyRoot;

impl Problem for AnyRoot {
    fn solve(&self, input: &mut Input, out: &mut Output) {
        let mut squares = Vec::new();
        let mut root = 1;
        code_jam(input, out, |input| {
            let [low, high] = input
                .read::<[f64; 2]>()
                .map(|bound| bound.min(LIMIT) as u64);
            while root * root <= high {
                if is_palindrome(root * root) {
                    squares.push(root * root);
                }
                root += 1;
            }
            squares
                .iter()
                .filter(|square| (low..=high).contains(square))
                .count()
        });
    }
}

register!(solution = AnyRoot, name = "any_root", expect = WA);

fn is_palindrome(number: u64) -> bool {
    let (mut rest, mut reversed) = (number, 0);
    while rest > 0 {
        (rest, reversed) = (rest / 10, 10 * reversed + rest % 10);
    }
    reversed == number
}
