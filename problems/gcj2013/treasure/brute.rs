//! Backtracks through the orders, smallest first.
//!
//! It turns back early only where that is plainly right, so its answers do not rest on the claim
//! that enough obtainable keys always suffice.

use casebook::prelude::*;

use super::{Chest, MAX_TYPE, describe, read_test};
use crate::lib::code_jam;

pub struct Brute;

impl Problem for Brute {
    fn solve(&self, input: &mut Input, out: &mut Output) {
        code_jam(input, out, |input| {
            let (keys, chests) = read_test(input);
            describe(search(&keys, &chests, &Vec::from_iter(0..chests.len())))
        });
    }
}

register!(solution = Brute, name = "brute", max_size = 20);

/// The smallest order in which `keys` open the `closed` chests.
fn search(keys: &[usize], chests: &[Chest], closed: &[usize]) -> Option<Vec<usize>> {
    if closed.is_empty() {
        return Some(Vec::new());
    }
    let remaining: Vec<&Chest> = closed.iter().map(|&chest| &chests[chest]).collect();
    if too_few_keys(keys, &remaining) || stuck_even_with_reusable_keys(keys, remaining) {
        return None;
    }
    closed.iter().find_map(|&chest| {
        let spent = keys.iter().position(|&key| key == chests[chest].lock)?;
        let keys = [&keys[..spent], &keys[spent + 1..], &chests[chest].keys].concat();
        let others: Vec<usize> = closed
            .iter()
            .copied()
            .filter(|&other| other != chest)
            .collect();
        Some([vec![chest], search(&keys, chests, &others)?].concat())
    })
}

fn too_few_keys(keys: &[usize], chests: &[&Chest]) -> bool {
    let mut spare = [0; MAX_TYPE + 1];
    keys.iter()
        .chain(chests.iter().flat_map(|chest| &chest.keys))
        .for_each(|&key| spare[key] += 1);
    chests.iter().for_each(|chest| spare[chest.lock] -= 1);
    spare.iter().any(|&count| count < 0)
}

fn stuck_even_with_reusable_keys(keys: &[usize], mut closed: Vec<&Chest>) -> bool {
    let mut held = [false; MAX_TYPE + 1];
    keys.iter().for_each(|&key| held[key] = true);
    while let Some(index) = closed.iter().position(|chest| held[chest.lock]) {
        closed
            .swap_remove(index)
            .keys
            .iter()
            .for_each(|&key| held[key] = true);
    }
    !closed.is_empty()
}
