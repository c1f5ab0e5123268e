//! The options of the sanitizers in a checked program.

use std::env;
use std::ffi::OsString;

use crate::build::tool::EnvVars;

/// The address sanitizer aborts after an error, because a checker's protocol would take an exit
/// code for a verdict. It also reports every abort, so that each crash comes with its calls.
/// `judge/reports.rs` reads the calls in this format.
const ADDRESS_OPTIONS: &str = "detect_leaks=0:abort_on_error=1:handle_abort=1:handle_sigill=1:\
    quarantine_size_mb=64:print_legend=0:stack_trace_format='    #%n %f\t%s:%l'";

/// The sanitizer of undefined behaviour aborts for the same reason as the address sanitizer.
const UNDEFINED_BEHAVIOUR_OPTIONS: &str = "abort_on_error=1";

/// Returns the variables that give the sanitizers their options.
pub(super) fn variables() -> EnvVars {
    vec![
        with_user_options("ASAN_OPTIONS", ADDRESS_OPTIONS),
        with_user_options("UBSAN_OPTIONS", UNDEFINED_BEHAVIOUR_OPTIONS),
    ]
}

/// Returns the name and the value of `variable`. The value is casebook's `options` followed by the
/// user's own value of the variable, whose options win because they come last.
fn with_user_options(variable: &str, options: &str) -> (OsString, OsString) {
    let user_options = env::var(variable).unwrap_or_default();
    (variable.into(), format!("{options}:{user_options}").into())
}
