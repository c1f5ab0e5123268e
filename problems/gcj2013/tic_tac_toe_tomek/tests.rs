use casebook::prelude::*;

use super::TicTacToeTomek;
use super::brute::Brute;
use super::inputs::{generate, validate};
use crate::lib::testing::{assert_valid, inputs, solve};

#[test]
fn agrees_with_the_brute_force_on_valid_inputs() {
    for input in inputs(generate, (1..=50).chain([100])) {
        assert_valid(validate, &input);
        assert_eq!(
            solve(TicTacToeTomek, &input),
            solve(Brute, &input),
            "{input}"
        );
    }
}

#[test]
fn the_last_empty_line_is_optional() {
    assert_valid(validate, "1\nX...\n....\n....\n...T\n");
    assert_valid(validate, "1\nX...\n....\n....\n...T\n\n");
}

#[test]
fn the_validator_refuses_illegal_play() {
    for (board, reason) in [
        ("T..T\n....\n....\n....", "more than one T"),
        ("O...\n....\n....\n....", "taking turns"),
        ("XXXX\nOOO.\n...O\n....", "after a win"),
        ("XXXX\nOOOO\n....\n....", "after a win"),
    ] {
        let error = validate(&mut Input::from(&*format!("1\n{board}\n"))).unwrap_err();
        assert!(error.contains(reason), "{error}");
    }
}

#[test]
#[should_panic(expected = "line 3, column 1: expected a row of four cells")]
fn a_short_row_is_named() {
    solve(TicTacToeTomek, "1\nX...\n...\n....\n....\n");
}
