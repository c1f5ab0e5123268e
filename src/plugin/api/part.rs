//! Prints what a function in `register!(parts = […])` returns.
//!
//! Bundles contain this file: it uses only `std`, and compiles as edition 2021 on Rust 1.75.

use std::fmt::{Debug, Display};

use super::output::Output;

// The two shapes of an answer. They are aliases and not structs, because the bundler drops an
// `impl` whose header has a struct that no other code names.
type Plain = [(); 0];
type Wrapped = [(); 1];

/// A type that the function of a part can return.
///
/// `Shape` is [`Plain`] or [`Wrapped`]. Without it, the `impl` for every type that prints would
/// overlap with the `impl`s for `Option` and `Result`.
// Rust 1.75 refuses `diagnostic` attributes.
#[cfg_attr(
    not(casebook_bundle),
    diagnostic::on_unimplemented(
        message = "a part cannot return `{Self}`, because casebook cannot print it",
        label = "a function in `parts` returns `{Self}`",
        note = "return a number, a string or another type with `Display`, or an `Option` or a \
                `Result` of one"
    )
)]
pub trait PartAnswer<Shape> {
    /// Writes the answer on a line of its own. Panics for `None` and `Err`, which are no answers.
    #[track_caller]
    fn write_answer(&self, out: &mut Output);
}

impl<T: Display> PartAnswer<Plain> for T {
    fn write_answer(&self, out: &mut Output) {
        writeln!(out, "{self}");
    }
}

impl<T: Display> PartAnswer<Wrapped> for Option<T> {
    fn write_answer(&self, out: &mut Output) {
        match self {
            Some(answer) => writeln!(out, "{answer}"),
            None => panic!("the part returned `None` instead of an answer"),
        }
    }
}

impl<T: Display, E: Debug> PartAnswer<Wrapped> for Result<T, E> {
    fn write_answer(&self, out: &mut Output) {
        match self {
            Ok(answer) => writeln!(out, "{answer}"),
            Err(error) => panic!("the part returned an error instead of an answer: {error:?}"),
        }
    }
}
