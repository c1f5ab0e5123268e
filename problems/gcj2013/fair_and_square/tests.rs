use casebook::prelude::*;

use super::FairAndSquare;
use super::brute::Brute;
use super::inputs::{generate, validate};
use crate::lib::testing::{assert_valid, inputs, solve};

#[test]
fn known_counts() {
    for (exponent, count) in [(3, 5), (14, 39), (100, 41_551)] {
        let input = format!("1\n1 1{}\n", "0".repeat(exponent));
        assert_eq!(solve(FairAndSquare, &input), format!("Case #1: {count}\n"));
    }
}

#[test]
fn follows_the_definition_around_the_square_of_every_small_palindrome() {
    let is_palindrome = |number: u64| {
        number
            .to_string()
            .bytes()
            .rev()
            .eq(number.to_string().bytes())
    };
    let mut count = 0;
    for root in (2..30_000).filter(|&root| is_palindrome(root)) {
        let square = root * root;
        let before = count;
        count += u32::from(is_palindrome(square));
        let input = format!("2\n2 {}\n2 {square}\n", square - 1);
        assert_eq!(
            solve(FairAndSquare, &input),
            format!("Case #1: {before}\nCase #2: {count}\n")
        );
    }
}

#[test]
fn agrees_with_the_brute_force_on_valid_inputs() {
    for input in inputs(generate, (1..=55).cycle().take(110)) {
        assert_valid(validate, &input);
        assert_eq!(
            solve(FairAndSquare, &input),
            solve(Brute, &input),
            "{input}"
        );
    }
}

#[test]
#[should_panic(expected = "B is above 10^14, the limit when T is 1001")]
fn the_validator_keeps_the_test_sets_apart() {
    let _ = validate(&mut Input::from("1001\n1 100000000000001\n"));
}

#[test]
#[should_panic(expected = "line 2, column 4: B is less than A")]
fn a_reversed_range_is_named() {
    solve(FairAndSquare, "1\n10 9\n");
}
