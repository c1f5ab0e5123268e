//! Treasure: the lexicographically smallest order that opens every chest, when each key works once.
//!
//! Call a type of key *obtainable* if one is in hand, or lies in a closed chest whose own type is
//! obtainable. All chests can be opened exactly when (a) each type has as many keys in the world as
//! it has chests, and (b) each type that still has a closed chest is obtainable. Both are plainly
//! needed. They are enough because a useful key in hand can always be spent without breaking them:
//! if its type will be needed again, (a) promises another such key and (b) a chain of chests that
//! leads to it. Spend the key on that chain if the chain needs it, and on any chest otherwise.
//!
//! So open, again and again, the smallest chest that keeps them. No move changes (a), and a move
//! can break (b) only by cutting off the type that it spends, so one search decides. Nothing has to
//! be checked at the start: if there is no order, we simply get stuck.
//!
//! With N chests and K keys there are at most N² searches, of O(K) time each.

use casebook::prelude::*;

use crate::lib::code_jam;

mod brute;
mod inputs;
#[cfg(test)]
mod tests;
mod wrong;

const MAX_CHESTS: usize = 200;
const MAX_KEYS: usize = 400;
const MAX_TYPE: usize = 200;

struct Treasure;

impl Problem for Treasure {
    fn solve(&self, input: &mut Input, out: &mut Output) {
        code_jam(input, out, |input| {
            let (keys, chests) = read_test(input);
            describe(smallest_order(&keys, &chests))
        });
    }
}

register!(Treasure);

struct Chest {
    /// The type of key that opens it.
    lock: usize,
    keys: Vec<usize>,
}

fn smallest_order(keys: &[usize], chests: &[Chest]) -> Option<Vec<usize>> {
    let mut hunt = Hunt::new(keys, chests);
    let mut closed: Vec<usize> = (0..chests.len()).collect();
    let mut order = Vec::new();
    while !closed.is_empty() {
        let first_safe = closed.iter().position(|&chest| hunt.open_if_safe(chest))?;
        order.push(closed.remove(first_safe));
    }
    Some(order)
}

/// The state of play. The arrays are indexed by the type of key.
struct Hunt<'a> {
    chests: &'a [Chest],
    is_open: Vec<bool>,
    in_hand: [i32; MAX_TYPE + 1],
    closed_locks: [i32; MAX_TYPE + 1],
    /// The chests that hold, or held, such a key.
    holders: [Vec<usize>; MAX_TYPE + 1],
}

impl<'a> Hunt<'a> {
    fn new(keys: &[usize], chests: &'a [Chest]) -> Self {
        let mut hunt = Self {
            chests,
            is_open: vec![false; chests.len()],
            in_hand: [0; MAX_TYPE + 1],
            closed_locks: [0; MAX_TYPE + 1],
            holders: std::array::from_fn(|_| Vec::new()),
        };
        keys.iter().for_each(|&key| hunt.in_hand[key] += 1);
        for (index, chest) in chests.iter().enumerate() {
            hunt.closed_locks[chest.lock] += 1;
            chest
                .keys
                .iter()
                .for_each(|&key| hunt.holders[key].push(index));
        }
        hunt
    }

    /// Opens the chest if we hold its key and spending it strands no other chest.
    fn open_if_safe(&mut self, chest: usize) -> bool {
        let lock = self.chests[chest].lock;
        if self.in_hand[lock] == 0 {
            return false;
        }
        self.set_open(chest, true);
        let is_safe = self.closed_locks[lock] == 0 || self.is_obtainable(lock);
        if !is_safe {
            self.set_open(chest, false);
        }
        is_safe
    }

    /// Opens a closed chest, or takes that move back.
    fn set_open(&mut self, chest: usize, open: bool) {
        let Chest { lock, keys } = &self.chests[chest];
        let change = if open { 1 } else { -1 };
        self.is_open[chest] = open;
        self.closed_locks[*lock] -= change;
        self.in_hand[*lock] -= change;
        keys.iter().for_each(|&key| self.in_hand[key] += change);
    }

    fn is_obtainable(&self, key: usize) -> bool {
        self.leads_to_hand(key, &mut [false; MAX_TYPE + 1])
    }

    /// Searches backwards, from a key to the locks of the closed chests that hold one.
    fn leads_to_hand(&self, key: usize, seen: &mut [bool]) -> bool {
        if std::mem::replace(&mut seen[key], true) {
            return false;
        }
        let mut closed = self.holders[key]
            .iter()
            .filter(|&&chest| !self.is_open[chest]);
        self.in_hand[key] > 0
            || closed.any(|&chest| self.leads_to_hand(self.chests[chest].lock, seen))
    }
}

/// Reads the keys in hand and the chests.
fn read_test(input: &mut Input) -> (Vec<usize>, Vec<Chest>) {
    let (key_count, chest_count) = (input.read_in(1..=MAX_KEYS), input.read_in(1..=MAX_CHESTS));
    let keys = read_keys(input, key_count);
    (keys, (0..chest_count).map(|_| read_chest(input)).collect())
}

fn read_chest(input: &mut Input) -> Chest {
    let (lock, key_count) = (input.read_in(1..=MAX_TYPE), input.read_in(0..=MAX_KEYS));
    Chest {
        lock,
        keys: read_keys(input, key_count),
    }
}

fn read_keys(input: &mut Input, count: usize) -> Vec<usize> {
    (0..count).map(|_| input.read_in(1..=MAX_TYPE)).collect()
}

fn describe(order: Option<Vec<usize>>) -> String {
    let Some(order) = order else {
        return "IMPOSSIBLE".into();
    };
    order
        .iter()
        .map(|chest| (chest + 1).to_string())
        .collect::<Vec<_>>()
        .join(" ")
}
