//! Numbers of a package, if `problem.toml` allows them.

use crate::model::units::{Amount, Memory, Time};

/// What [`memory`] and [`time`] take, for error messages.
pub const SIZE_RANGE: &str = "a size from 1 MiB to 1 TiB";
pub const TIME_RANGE: &str = "a time from 1 ms to 24 hours";

/// A limit on memory or output, in whole KiB.
pub fn memory(mib: f64) -> Option<Memory> {
    mib.to_string()
        .parse()
        .ok()
        .map(|Memory(bytes)| Memory(bytes.next_multiple_of(1024)))
}

/// A time limit in whole milliseconds.
pub fn time(seconds: f64) -> Option<Time> {
    format!("{seconds:.3}").parse().ok()
}

/// A tolerance or a number of points.
pub fn amount(text: &str) -> Option<f64> {
    text.parse().ok().map(|Amount(number)| number)
}
