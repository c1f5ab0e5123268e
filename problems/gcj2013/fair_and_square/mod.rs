//! Fair and Square: how many numbers in [A, B] are palindromes and squares of palindromes?
//!
//! Square a palindrome by long multiplication. The column sums read the same from both ends, so the
//! square is a palindrome if none of them carries; a carry always breaks that symmetry. The largest
//! column is the middle one, the sum of the squares of the root's digits. So the *fair roots* are
//! the palindromes for which that sum is at most 9, and one of L digits has a square of 2L - 1.
//!
//! Without carries, the first k digits of a square depend only on the first k digits of its root.
//! So the squares below a bound can be counted without listing them: choose the root's digits from
//! the outside in, keeping the square level with the bound. Whenever a digit would put the square
//! below the bound, every way to fill the inside of the root counts.
//!
//! A bound of D digits takes O(D²) time, with no arithmetic on big numbers.

use std::cmp::Ordering;

use casebook::prelude::*;

use crate::lib::code_jam;

mod brute;
mod inputs;
#[cfg(test)]
mod tests;
mod wrong;

/// The length of 10^100.
const MAX_DIGITS: usize = 101;
const MAX_ROOT_DIGITS: usize = MAX_DIGITS.div_ceil(2);
/// The most that the squares of a fair root's digits add up to.
const BUDGET: usize = 9;

struct FairAndSquare;

impl Problem for FairAndSquare {
    fn solve(&self, input: &mut Input, out: &mut Output) {
        let counter = Counter::new();
        code_jam(input, out, |input| {
            let (low, high) = read_range(input);
            let (below_low, _) = counter.rank(&low);
            let (below_high, high_is_fair) = counter.rank(&high);
            below_high + u32::from(high_is_fair) - below_low
        });
    }
}

register!(FairAndSquare);

struct Counter {
    /// `fillings[len][budget]`: the palindromes of `len` digits, leading zeros allowed, whose
    /// squared digits add up to at most `budget`.
    fillings: [[u32; BUDGET + 1]; MAX_ROOT_DIGITS + 1],
}

impl Counter {
    fn new() -> Self {
        let mut fillings = [[1; BUDGET + 1]; MAX_ROOT_DIGITS + 1];
        for len in 1..=MAX_ROOT_DIGITS {
            let inside = fillings[len.saturating_sub(2)];
            fillings[len] = std::array::from_fn(|budget| {
                outer_digits(len, budget)
                    .map(|(_, left)| inside[left])
                    .sum()
            });
        }
        Self { fillings }
    }

    /// How many fair roots have `len` digits: the fillings, less those that start with 0.
    fn roots(&self, len: usize) -> u32 {
        self.fillings[len][BUDGET] - self.fillings[len.saturating_sub(2)][BUDGET]
    }

    /// How many fair and square numbers lie below `bound`, and whether it is one itself.
    fn rank(&self, bound: &[u8]) -> (u32, bool) {
        let mut below = (1..=bound.len() / 2).map(|len| self.roots(len)).sum();
        if bound.len() & 1 == 0 {
            return (below, false);
        }

        let len = bound.len().div_ceil(2);
        let root = &mut [0; MAX_ROOT_DIGITS][..len];
        let mut budget = BUDGET;
        'places: for place in 0..len.div_ceil(2) {
            let open = len - 2 * place;
            // A root does not start with 0.
            for (digit, left) in outer_digits(open, budget).skip(usize::from(place == 0)) {
                (root[place], root[len - 1 - place]) = (digit, digit);
                match square_digit(root, place).cmp(&bound[place]) {
                    Ordering::Less => below += self.fillings[open.saturating_sub(2)][left],
                    Ordering::Equal => {
                        budget = left;
                        continue 'places;
                    }
                    Ordering::Greater => break,
                }
            }
            return (below, false);
        }

        // One root kept level with the bound all the way, so compare its square in full.
        let square = (0..bound.len()).map(|place| square_digit(root, place));
        let order = square.cmp(bound.iter().copied());
        (below + u32::from(order.is_lt()), order.is_eq())
    }
}

/// The digits that can stand at both ends of `len` digits, each with the budget that it leaves.
fn outer_digits(len: usize, budget: usize) -> impl Iterator<Item = (u8, usize)> {
    (0..=3).map_while(move |digit: u8| {
        let cost = len.min(2) * usize::from(digit * digit);
        Some((digit, budget.checked_sub(cost)?))
    })
}

/// One digit of the square of a fair root. Both are palindromes, so either end can be place 0.
fn square_digit(root: &[u8], place: usize) -> u8 {
    let column = &root[..=place.min(2 * root.len() - 2 - place)];
    column
        .iter()
        .zip(column.iter().rev())
        .map(|(a, b)| a * b)
        .sum()
}

fn read_range(input: &mut Input) -> (Vec<u8>, Vec<u8>) {
    let (low, high) = (read_digits(input), read_digits(input));
    if by_value(&low, &high).is_gt() {
        input.fail("B is less than A");
    }
    (low, high)
}

/// Reads a positive number as its digits, the most significant first.
fn read_digits(input: &mut Input) -> Vec<u8> {
    let mut digits = input.bytes();
    if digits.len() > MAX_DIGITS || digits[0] == b'0' || !digits.iter().all(u8::is_ascii_digit) {
        input.fail(format_args!(
            "expected a positive number of at most {MAX_DIGITS} digits"
        ));
    }
    digits.iter_mut().for_each(|digit| *digit -= b'0');
    digits
}

fn by_value(a: &[u8], b: &[u8]) -> Ordering {
    a.len().cmp(&b.len()).then_with(|| a.cmp(b))
}
