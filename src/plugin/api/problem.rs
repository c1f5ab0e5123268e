//! What a problem implements.
//!
//! Bundles contain this file: it uses only `std`, and compiles as edition 2021 on Rust 1.75.

use super::input::Input;
use super::output::Output;

/// A solution. `register!` makes it known to the runner.
pub trait Problem {
    /// Reads one case from `input` and writes its answer to `out`.
    fn solve(&self, input: &mut Input, out: &mut Output);
}

/// What a checker, a validator or an interactor concludes: fine, or the reason why not.
pub type Check = Result<(), String>;

/// Returns `Err` with the formatted reason unless the condition holds.
#[macro_export]
macro_rules! ensure {
    ($condition:expr, $($reason:tt)+) => {
        // clippy would object to `if !condition` where the condition compares floats.
        if $condition {
        } else {
            return ::std::result::Result::Err(::std::format!($($reason)+));
        }
    };
}
