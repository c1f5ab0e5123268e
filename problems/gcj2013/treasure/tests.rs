use casebook::prelude::*;

use super::Treasure;
use super::brute::Brute;
use super::inputs::{generate, validate};
use crate::lib::testing::{assert_valid, inputs, solve};

#[test]
fn agrees_with_the_brute_force_on_valid_inputs() {
    for input in inputs(generate, (1..=12).cycle().take(300)) {
        assert_valid(validate, &input);
        assert_eq!(solve(Treasure, &input), solve(Brute, &input), "{input}");
    }
}

#[test]
fn a_type_may_run_out_once_its_chests_are_open() {
    assert_eq!(solve(Treasure, "1\n2 2\n1 3\n1 0\n3 0\n"), "Case #1: 1 2\n");
}

#[test]
fn the_last_key_is_kept_for_the_chest_that_returns_it() {
    assert_eq!(solve(Treasure, "1\n1 2\n1\n1 0\n1 1 1\n"), "Case #1: 2 1\n");
}

#[test]
fn the_validator_counts_the_keys_in_chests() {
    let input = format!("1\n1 1\n1\n1 400{}\n", " 1".repeat(400));
    assert!(
        validate(&mut Input::from(&*input))
            .unwrap_err()
            .contains("401 keys in all")
    );
}

#[test]
#[should_panic(expected = "line 4, column 5: expected a value in 1..=200, found `201`")]
fn an_unknown_type_is_named() {
    solve(Treasure, "1\n1 1\n1\n1 1 201\n");
}
