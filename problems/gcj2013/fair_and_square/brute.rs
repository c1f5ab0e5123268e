//! Lists the numbers: squares palindromes in full, carries and all, and looks at the result.
//!
//! There are far too many palindromes to try, so it takes one thing on trust: once raising a digit
//! of the root has spoilt the square, raising more does not mend it.

use casebook::prelude::*;

use super::{by_value, read_range};
use crate::lib::code_jam;

pub struct Brute;

impl Problem for Brute {
    fn solve(&self, input: &mut Input, out: &mut Output) {
        let mut squares = Vec::new();
        let mut root_len = 0;
        code_jam(input, out, |input| {
            let (low, high) = read_range(input);
            while 2 * root_len < high.len() {
                root_len += 1;
                raise_digits(&mut vec![0; root_len], 0, &mut squares);
            }
            squares.partition_point(|square| by_value(square, &high).is_le())
                - squares.partition_point(|square| by_value(square, &low).is_lt())
        });
    }
}

register!(solution = Brute, name = "brute", max_size = 50);

/// Adds, in ascending order, the fair squares of roots that differ from this one only in the zeros
/// from `first` inwards.
fn raise_digits(root: &mut [u8], first: usize, squares: &mut Vec<Vec<u8>>) {
    let end = if first == 0 {
        1
    } else {
        root.len().div_ceil(2)
    };
    for place in (first..end).rev() {
        let mirror = root.len() - 1 - place;
        for digit in 1..=9 {
            (root[place], root[mirror]) = (digit, digit);
            let square = square(root);
            if !square.iter().eq(square.iter().rev()) {
                break;
            }
            squares.push(square);
            raise_digits(root, place + 1, squares);
        }
        (root[place], root[mirror]) = (0, 0);
    }
}

/// Long multiplication of a number by itself. Digits go from the most significant.
pub fn square(number: &[u8]) -> Vec<u8> {
    let mut product = vec![0; 2 * number.len()];
    for (i, &a) in number.iter().enumerate().rev().filter(|&(_, &a)| a != 0) {
        let mut carry = 0;
        for (j, &b) in number.iter().enumerate().rev() {
            let sum = product[i + j + 1] + a * b + carry;
            (carry, product[i + j + 1]) = (sum / 10, sum % 10);
        }
        product[i] = carry;
    }
    product
        .into_iter()
        .skip_while(|&digit| digit == 0)
        .collect()
}
