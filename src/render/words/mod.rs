//! The words for each reason and hint. Every text that these functions return is safe to show.

mod calls;
mod counting;
mod differences;
mod expectations;
mod hints;
mod programs;
mod reasons;

pub(super) use self::expectations::{describe_expectation, describe_expected_score};
pub(super) use self::hints::{describe_hint, hint_lines, hints_of, warnings_of};
pub(super) use self::programs::{
    describe_compile_error, describe_failure_with_message, describe_malfunction, helper_message,
};
