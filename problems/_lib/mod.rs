//! Code that problems share. They import it as `crate::lib`.

use std::fmt::Display;

use casebook::prelude::*;

pub mod draw;
#[cfg(test)]
pub mod testing;

/// The frame of a Code Jam file: reads the number of tests, and prints `Case #x: y` for each.
pub fn code_jam<T: Display>(
    input: &mut Input,
    out: &mut Output,
    mut answer: impl FnMut(&mut Input) -> T,
) {
    let tests: usize = input.read();
    for test in 1..=tests {
        let answer = answer(input);
        writeln!(out, "Case #{test}: {answer}");
    }
}
