//! Wants every type of key to stay obtainable until the end, even one that no closed chest needs.

use casebook::prelude::*;

use super::{Chest, Hunt, describe, read_test};
use crate::lib::code_jam;

struct EveryType;

impl Problem for EveryType {
    fn solve(&self, input: &mut Input, out: &mut Output) {
        code_jam(input, out, |input| {
            let (keys, chests) = read_test(input);
            describe(smallest_order(&keys, &chests))
        });
    }
}

register!(solution = EveryType, name = "every_type", expect = WA);

fn smallest_order(keys: &[usize], chests: &[Chest]) -> Option<Vec<usize>> {
    let mut hunt = Hunt::new(keys, chests);
    let mut closed: Vec<usize> = (0..chests.len()).collect();
    let mut order = Vec::new();
    while !closed.is_empty() {
        let first_safe = closed.iter().position(|&chest| {
            if hunt.in_hand[chests[chest].lock] == 0 {
                return false;
            }
            hunt.set_open(chest, true);
            let is_safe =
                closed.len() == 1 || chests.iter().all(|any| hunt.is_obtainable(any.lock));
            if !is_safe {
                hunt.set_open(chest, false);
            }
            is_safe
        })?;
        order.push(closed.remove(first_safe));
    }
    Some(order)
}
