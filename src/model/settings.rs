//! The keys that the archive, a problem, a group and a case share, and what follows from them.

use std::num::NonZeroU32;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::units::{Memory, Size, Time};
use super::{Objective, Scale, Variables};
use crate::support::paths;

/// Calls a macro with some tokens and then each key that every level spells as it is here.
macro_rules! settings_keys {
    ($then:ident! $tokens:tt) => {
        $then! {
            $tokens
            time_limit: Time, memory_limit: Memory, output_limit: Size, compare: Compare,
            ignore_case: bool, any_order: AnyOrder, raw_files: bool, trim_input: bool, skip: Skip, optional: bool,
            checker_args: Vec<String>, validator_args: Vec<String>, input_file: FileName,
            output_file: FileName, passes: NonZeroU32, full_score: Scale, valid_answers: bool, env: Variables
        }
    };
}
pub(crate) use settings_keys;

macro_rules! settings {
    ({$($own:tt)*} $($key:ident: $type:ty),*) => { settings!($($own)*, $($key: $type),*); };
    ($($key:ident: $type:ty),*) => {
        /// What one level says, or several together. `None` leaves a key to the level above.
        #[derive(Clone, Debug, Default, PartialEq)]
        pub(crate) struct Settings {
            $(pub $key: Option<$type>,)*
        }

        impl Settings {
            /// These settings, with their gaps filled from `outer`.
            pub(crate) fn or(&self, outer: &Self) -> Self {
                let mut all = Self { $($key: self.$key.as_ref().or(outer.$key.as_ref()).cloned(),)* };
                if let (Some(inner), Some(outer)) = (&self.env, &outer.env) {
                    all.env = Some(inner.or(outer));
                }
                if let (Some(inner), Some(outer)) = (&self.env_in_files, &outer.env_in_files) {
                    all.env_in_files = Some(inner.or(outer));
                }
                all
            }

            /// The keys on which `other` does, or does not, `agree`.
            pub(crate) fn where_agreeing(&self, other: &Self, agree: bool) -> Self {
                Self { $($key: self.$key.clone().filter(|_| (self.$key == other.$key) == agree),)* }
            }
        }
    };
}
settings_keys!(
    settings! { tolerance: Tolerance, objective: Objective, group: String, env_in_files: Variables }
);

impl Settings {
    pub(crate) fn limits(&self) -> Limits {
        Limits {
            time: self
                .time_limit
                .map_or(Duration::from_secs(2), |limit| limit.0),
            memory: self.memory_limit.map_or(256 << 20, |limit| limit.0),
            output: self.output_limit.map_or(256 << 20, |limit| limit.0),
        }
    }

    /// The settings of a solution that gives an answer. It does not get the variables of a flag,
    /// since that answer has to hold for every later command too.
    pub(crate) fn for_answering(&self) -> Self {
        Self {
            env: self.env_in_files.clone(),
            ..self.clone()
        }
    }

    pub(crate) fn rule(&self) -> Rule {
        let any_order = self.any_order.map_or(0, |it| it.0);
        let compare = self.compare.unwrap_or_default();
        Rule {
            compare: if any_order > 0 && compare != Compare::None {
                Compare::Json
            } else {
                compare
            },
            any_order,
            ignore_case: self.ignore_case == Some(true),
            tolerance: self
                .tolerance
                .filter(|it| it.absolute.or(it.relative).is_some()),
            raw_files: self.raw_files == Some(true),
        }
    }

    /// What the number from a checker means.
    pub(crate) fn scale(&self) -> Scale {
        self.full_score
            .or(self.objective.map(|_| Scale::Raw))
            .unwrap_or(Scale::OutOf(1.0))
    }

    /// How often a solution may run on one case.
    pub(crate) fn passes(&self) -> u32 {
        self.passes.map_or(1, NonZeroU32::get)
    }

    pub(crate) fn skips(&self) -> bool {
        matches!(self.skip, Some(Skip(Some(_))))
    }

    /// States a whole comparison, so that no outer level changes a part of it.
    pub(crate) fn set_comparison(&mut self, rule: Rule) {
        (self.compare, self.ignore_case) = (Some(rule.compare), Some(rule.ignore_case));
        self.tolerance = Some(rule.tolerance.unwrap_or_default());
    }
}

/// The value of `skip`: a reason, or `false`, which takes back that of an outer level.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "toml::Value")]
pub(crate) struct Skip(pub Option<String>);

impl TryFrom<toml::Value> for Skip {
    type Error = &'static str;

    fn try_from(value: toml::Value) -> Result<Self, Self::Error> {
        match value {
            toml::Value::String(why) if !why.trim().is_empty() => Ok(Self(Some(why))),
            toml::Value::Boolean(false) => Ok(Self(None)),
            _ => Err("say why, as in `skip = \"not solved yet\"`, or write `skip = false`"),
        }
    }
}

/// The name of a file in a solution's own folder.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct FileName(pub String);

impl TryFrom<String> for FileName {
    type Error = &'static str;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        let is_plain =
            !name.is_empty() && !name.contains(['/', '\\']) && paths::portable(&name) == name;
        is_plain
            .then_some(Self(name))
            .ok_or("write a file's name with no folder, such as \"sum.in\"")
    }
}

/// The value of `any_order`: in how many levels of lists the order is free. `true` is one.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "toml::Value")]
pub(crate) struct AnyOrder(pub usize);

impl TryFrom<toml::Value> for AnyOrder {
    type Error = &'static str;

    fn try_from(value: toml::Value) -> Result<Self, Self::Error> {
        let levels = value
            .as_bool()
            .map(usize::from)
            .or_else(|| value.try_into().ok());
        levels
            .map(Self)
            .ok_or("write `true` for the outermost list, or 2 for the lists in it too")
    }
}

/// What a program may use. Sizes are bytes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Limits {
    pub time: Duration,
    pub memory: u64,
    pub output: u64,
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
    /// In how many levels of JSON lists the order is free.
    pub any_order: usize,
}

impl Rule {
    /// The rule for the results of a function: spaces are no part of a value.
    pub(crate) fn for_functions(self) -> Self {
        if self.compare == Compare::Tokens {
            Self {
                compare: Compare::Json,
                ..self
            }
        } else {
            self
        }
    }
}

impl From<Compare> for Rule {
    fn from(compare: Compare) -> Self {
        Self {
            compare,
            ..Self::default()
        }
    }
}

/// How much of the spelling matters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Compare {
    #[default]
    Tokens,
    /// The tokens of each line.
    Rows,
    Lines,
    Exact,
    Json,
    None,
}

/// The errors that a number may have. Meeting either is enough; with neither, numbers are text.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Tolerance {
    pub absolute: Option<f64>,
    pub relative: Option<f64>,
}

impl Tolerance {
    /// What is wrong and what was probably meant, if it is so large that it seems to be a slip. With
    /// a relative error of 1, the output 0 passes for every number.
    pub(crate) fn slip(self) -> Option<String> {
        let bound = match (self.relative, self.absolute) {
            (Some(relative), _) if relative >= 1.0 => relative,
            (_, Some(absolute)) if absolute >= 1000.0 => absolute,
            _ => return None,
        };
        // It is a count of decimals, or else a power of ten that has lost its minus sign.
        let decimals = if bound <= 18.0 {
            bound.round()
        } else {
            bound.log10().round()
        };
        Some(format!(
            "a tolerance of {bound} accepts almost any number; did you mean 1e-{decimals}?"
        ))
    }
}
