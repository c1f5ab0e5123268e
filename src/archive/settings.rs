//! The limits and the comparison that hold for one case, once every level has had its say.

use std::time::Duration;

use serde::Deserialize;

/// Resolved settings. The default is the built-in level.
#[derive(Clone, Debug, Default)]
pub(crate) struct Settings {
    pub limits: Limits,
    pub rule: Rule,
    pub checker_args: Vec<String>,
    pub validator_args: Vec<String>,
}

/// A level of configuration, which sets some settings and leaves the rest.
pub(crate) trait Layer {
    fn apply_to(&self, settings: &mut Settings);
}

/// What a program may use. Sizes are bytes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Limits {
    pub time: Duration,
    pub memory: u64,
    pub output: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self { time: Duration::from_secs(2), memory: 256 << 20, output: 256 << 20 }
    }
}

impl Limits {
    /// How long a program may sleep or block, in all.
    pub(crate) fn wall_deadline(&self) -> Duration {
        self.time + self.time.max(Duration::from_secs(1))
    }

    /// The limits of the checker, validator, generator or interactor of a case with these limits.
    pub(crate) fn for_helpers(&self) -> Self {
        Self {
            time: (2 * self.time).max(Duration::from_secs(5)),
            memory: self.memory.max(2 << 30),
            output: self.output.max(1 << 30),
        }
    }
}

/// How an output is held against an answer.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Rule {
    pub compare: Compare,
    pub ignore_case: bool,
    pub tolerance: Option<Tolerance>,
    pub raw_files: bool,
}

/// How much whitespace matters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Compare {
    #[default]
    Tokens,
    Lines,
    Exact,
    None,
}

/// The errors that a number may have. Meeting either is enough.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tolerance {
    pub absolute: f64,
    pub relative: f64,
}
