//! The limits and the comparison of an imported problem.

use std::time::Duration;

pub(super) use crate::archive::settings::Compare;
pub(super) use crate::archive::units::Size;
use crate::archive::units::{Amount, Memory, Time};

/// The keys that a problem, a group and a case share. `None` leaves a key to the level above.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Settings {
    pub time_limit: Option<Duration>,
    pub memory_limit: Option<Size>,
    pub output_limit: Option<Size>,
    pub comparison: Option<Comparison>,
    pub raw_files: Option<bool>,
    pub checker_args: Option<Vec<String>>,
    pub validator_args: Option<Vec<String>>,
}

/// How an output is held against the answer.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Comparison {
    pub mode: Compare,
    pub ignore_case: bool,
    pub absolute_tolerance: Option<f64>,
    pub relative_tolerance: Option<f64>,
}

/// Makes settings by applying one function to each pair of like fields.
macro_rules! zip_fields {
    ($a:expr, $b:expr, $function:ident) => {
        Settings {
            time_limit: $function(&$a.time_limit, &$b.time_limit),
            memory_limit: $function(&$a.memory_limit, &$b.memory_limit),
            output_limit: $function(&$a.output_limit, &$b.output_limit),
            comparison: $function(&$a.comparison, &$b.comparison),
            raw_files: $function(&$a.raw_files, &$b.raw_files),
            checker_args: $function(&$a.checker_args, &$b.checker_args),
            validator_args: $function(&$a.validator_args, &$b.validator_args),
        }
    };
}

impl Settings {
    /// These settings, with their gaps filled from `outer`.
    pub fn or(&self, outer: &Self) -> Self {
        fn either<T: Clone>(a: &Option<T>, b: &Option<T>) -> Option<T> {
            a.as_ref().or(b.as_ref()).cloned()
        }
        zip_fields!(self, outer, either)
    }

    /// These settings, less what `outer` says already.
    pub fn without(&self, outer: &Self) -> Self {
        fn unlike<T: Clone + PartialEq>(a: &Option<T>, b: &Option<T>) -> Option<T> {
            a.clone().filter(|_| a != b)
        }
        zip_fields!(self, outer, unlike)
    }

    /// What all of `many` agree on, or `None` if there are none.
    pub fn shared<'a>(mut many: impl Iterator<Item = &'a Self>) -> Option<Self> {
        fn alike<T: Clone + PartialEq>(a: &Option<T>, b: &Option<T>) -> Option<T> {
            a.clone().filter(|_| a == b)
        }
        let first = many.next()?.clone();
        Some(many.fold(first, |shared, next| zip_fields!(shared, next, alike)))
    }
}

impl Comparison {
    /// A comparison that heeds case and has no tolerance.
    pub fn plain(mode: Compare) -> Self {
        Self { mode, ..Self::default() }
    }

    /// Whether numbers are compared as numbers.
    pub fn has_tolerance(&self) -> bool {
        self.absolute_tolerance.is_some() || self.relative_tolerance.is_some()
    }
}

/// What [`size`] takes, for error messages.
pub const SIZE_RANGE: &str = "a size from 1 MiB to 1 TiB";

/// A limit on memory or output, if `problem.toml` allows it.
pub fn size(mib: f64) -> Option<Size> {
    mib.to_string().parse().ok().map(|Memory(bytes)| Size(bytes.next_multiple_of(1024)))
}

/// What [`time_limit`] takes, for error messages.
pub const TIME_RANGE: &str = "a time from 1 ms to 24 hours";

/// A time limit in whole milliseconds, if `problem.toml` allows it.
pub fn time_limit(seconds: f64) -> Option<Duration> {
    format!("{seconds:.3}").parse().ok().map(|Time(limit)| limit)
}

/// A tolerance or a number of points, if `problem.toml` allows it.
pub fn amount(text: &str) -> Option<f64> {
    text.parse().ok().map(|Amount(number)| number)
}
