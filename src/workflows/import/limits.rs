//! Converts the numbers of a package to limits and points. Each function goes through the parser of
//! `problem.toml`, and returns `None` for a value that `problem.toml` would not allow.

use crate::model::units::{Amount, Memory, Time};

/// What [`memory`] accepts, for error messages.
pub const SIZE_RANGE: &str = "a size from 1 MiB to 1 TiB";

/// What [`time`] accepts, for error messages.
pub const TIME_RANGE: &str = "a time from 1 ms to 24 hours";

const BYTES_PER_KIB: u64 = 1024;

/// Returns a limit on memory or output of `mib` mebibytes, rounded up to whole KiB.
pub fn memory(mib: f64) -> Option<Memory> {
    let Memory(bytes) = mib.to_string().parse().ok()?;
    Some(Memory(bytes.next_multiple_of(BYTES_PER_KIB)))
}

/// Returns a time limit of `seconds`, rounded to whole milliseconds.
pub fn time(seconds: f64) -> Option<Time> {
    format!("{seconds:.3}").parse().ok()
}

/// Parses a number that is not negative, such as a tolerance or a number of points.
pub fn amount(text: &str) -> Option<f64> {
    let Amount(number) = text.parse().ok()?;
    Some(number)
}

/// Parses a number of mebibytes as a limit on memory or output.
pub fn parse_mib(text: &str) -> Option<Memory> {
    memory(amount(text)?)
}

/// Parses a number of seconds as a time limit.
pub fn parse_seconds(text: &str) -> Option<Time> {
    time(amount(text)?)
}
