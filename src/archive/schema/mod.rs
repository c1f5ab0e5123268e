//! The keys of `runner.toml` and `problem.toml`, for reading and for writing.
//! `docs/configuration.md` describes them.

mod programs;

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use toml::Spanned;

pub(super) use self::programs::*;
use crate::model::units::{Amount, ErrorBound, Memory, Size, Time};
use crate::model::{
    AnyOrder, Checksum, Compare, Edition, FileName, Objective, OnReject, Scale, Scoring, Settings,
    Skip, TimeMargins, Tolerance, VariableNames, Variables, settings_keys,
};

/// The newest `format` of both files.
pub(super) const FORMAT: i64 = 1;

/// Declares a table that takes the settings keys beside its own. With `#[serde(flatten)]` an error
/// would lose its line, and an unknown key would pass.
macro_rules! table_with_settings {
    ({ $(#[$doc:meta])* struct $name:ident { $($fields:tt)* } } $($key:ident: $type:ty),*) => {
        $(#[$doc])*
        #[derive(Debug, Default, Serialize, Deserialize)]
        #[serde(deny_unknown_fields, expecting = "a table")]
        pub(crate) struct $name {
            $($fields)*
            $(pub $key: Option<$type>,)*
            pub tolerance: Option<ErrorBound>,
            pub absolute_tolerance: Option<ErrorBound>,
            pub relative_tolerance: Option<ErrorBound>,
        }

        #[allow(dead_code, reason = "`[defaults]` is never written")]
        impl $name {
            pub(super) fn settings(&self) -> Settings {
                let [absolute, relative] =
                    [self.absolute_tolerance, self.relative_tolerance].map(|it| it.or(self.tolerance));
                let tolerance = absolute.or(relative).map(|_| Tolerance {
                    absolute: absolute.and_then(|it| it.0),
                    relative: relative.and_then(|it| it.0),
                });
                let env_in_files = self.env.clone();
                Settings { $($key: self.$key.clone(),)* tolerance, env_in_files, ..Settings::default() }
            }

            /// A table that has only these settings.
            pub(super) fn with(settings: Settings) -> Self {
                let mut table = Self::default();
                $(table.$key = settings.$key;)*
                let bound = |bound: Option<f64>| bound.map(|it| ErrorBound(Some(it)));
                match settings.tolerance.map(|it| (it.absolute, it.relative)) {
                    Some((both, same)) if both == same => table.tolerance = Some(ErrorBound(both)),
                    Some((absolute, relative)) => {
                        table.absolute_tolerance = bound(absolute);
                        table.relative_tolerance = bound(relative);
                    }
                    None => {}
                }
                table
            }
        }
    };
}

/// `runner.toml`.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct RunnerFile {
    #[serde(rename = "format")]
    _format: Option<Format>,
    pub defaults: Defaults,
    build: BuildTable,
    pub bundle: BundleTable,
    pub submit: Option<SubmitTable>,
    pub sandbox: SandboxTable,
    pub languages: BTreeMap<String, LanguageTable>,
}

impl RunnerFile {
    pub(crate) fn build_time_limit(&self) -> Duration {
        self.build
            .time_limit
            .map_or(Duration::from_secs(60), |limit| limit.0)
    }

    pub(crate) fn bundle_size_limit(&self) -> u64 {
        self.bundle.size_limit.map_or(64 << 10, |limit| limit.0)
    }
}

settings_keys!(table_with_settings! {
    /// `[defaults]`.
    struct Defaults {
        pub edition: Option<Edition>,
    }
});

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct BuildTable {
    time_limit: Option<Time>,
}

/// `[bundle]`.
#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct BundleTable {
    /// Those that the judge has.
    pub crates: Option<Vec<String>>,
    pub edition: Option<Edition>,
    size_limit: Option<Size>,
}

/// `[sandbox]`.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table")]
pub(crate) struct SandboxTable {
    pub enabled: Option<bool>,
    pub read: Vec<Spanned<PathBuf>>,
    pub write: Vec<Spanned<PathBuf>>,
    pub env: VariableNames,
    pub network: bool,
}

/// `[submit]`.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct SubmitTable {
    pub command: Words,
}

/// A program and its arguments.
#[derive(Debug, Deserialize)]
#[serde(try_from = "toml::Value")]
pub(crate) struct Words(pub Vec<String>);

impl TryFrom<toml::Value> for Words {
    type Error = &'static str;

    fn try_from(value: toml::Value) -> Result<Self, Self::Error> {
        let words = value
            .try_into()
            .ok()
            .filter(|words: &Vec<String>| !words.is_empty());
        words
            .map(Self)
            .ok_or("no shell reads this, so write a list of words, such as [\"oj\", \"submit\"]")
    }
}

/// `[languages.NAME]`. For a built-in language, a key that is left out keeps its built-in value.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct LanguageTable {
    pub extensions: Option<Vec<String>>,
    pub build: Option<Vec<String>>,
    pub flags: Option<Vec<String>>,
    pub checked: Option<Vec<String>>,
    pub debug_flags: Option<Vec<String>>,
    pub run: Option<Vec<String>>,
}

settings_keys!(table_with_settings! {
    /// `problem.toml`.
    struct ProblemFile {
        pub(super) format: Option<Format>,
        pub title: Option<String>,
        pub url: Option<String>,
        pub tags: Option<Vec<String>>,
        pub edition: Option<Edition>,
        pub interactive: Option<bool>,
        pub imported: Option<bool>,
        pub parts: Option<Spanned<Vec<String>>>,
        pub unsupported: Option<Spanned<String>>,
        pub objective: Option<Objective>,
        pub seeds: Option<Spanned<Seeds>>,
        pub points: Option<Amount>,
        pub scoring: Option<Spanned<Scoring>>,
        pub on_reject: Option<OnReject>,
        pub aggregator_args: Option<Vec<String>>,
        pub time_margins: Option<TimeMargins>,
        pub group: Option<Vec<Spanned<GroupTable>>>,
        pub case: Option<Vec<Spanned<CaseTable>>>,
        pub checker: Option<Spanned<JudgeTable>>,
        pub interactor: Option<Spanned<JudgeTable>>,
        pub validator: Option<Vec<Spanned<JudgeTable>>>,
        pub generator: Option<Spanned<GeneratorTable>>,
        pub generators: Option<BTreeMap<String, Spanned<GeneratorTable>>>,
        pub aggregator: Option<Spanned<AggregatorTable>>,
        pub grader: Option<Vec<Spanned<GraderTable>>>,
        pub solution: Option<Vec<Spanned<SolutionTable>>>,
    }
});

/// Whether `problem.toml` has this key.
pub(super) fn is_top_level(key: &str) -> bool {
    let read = toml::Table::from_iter([(key.into(), false.into())]).try_into::<ProblemFile>();
    !read.is_err_and(|error| error.message().starts_with("unknown field"))
}

settings_keys!(table_with_settings! {
    /// `[[group]]`.
    struct GroupTable {
        pub name: String,
        pub points: Option<Amount>,
        pub scoring: Option<Scoring>,
        pub on_reject: Option<OnReject>,
        pub includes: Option<Vec<String>>,
        pub requires: Option<Vec<String>>,
        pub aggregator_args: Option<Vec<String>>,
    }
});

settings_keys!(table_with_settings! {
    /// `[[case]]`: an inline case, generated ones, or settings for one in files.
    struct CaseTable {
        pub name: Option<String>,
        pub part: Option<String>,
        pub input: Option<String>,
        pub output: Option<String>,
        pub seed: Option<u64>,
        pub seeds: Option<Seeds>,
        pub generator: Option<String>,
        pub args: Option<Vec<String>>,
        pub size: Option<usize>,
        pub answer_from: Option<String>,
        pub checksum: Option<Checksum>,
    }
});

impl CaseTable {
    pub(super) fn is_generated(&self) -> bool {
        self.seed.is_some()
            || self.seeds.is_some()
            || self.generator.is_some()
            || self.args.is_some()
    }
}

/// The value of `seeds`: a range, as Rust writes one.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "toml::Value")]
pub(crate) struct Seeds(pub RangeInclusive<u64>);

impl TryFrom<toml::Value> for Seeds {
    type Error = &'static str;

    fn try_from(value: toml::Value) -> Result<Self, Self::Error> {
        let read = || {
            let (first, end) = value.as_str()?.split_once("..")?;
            let number = |text: &str| text.trim().replace('_', "").parse::<u64>().ok();
            let last = end
                .strip_prefix('=')
                .map_or_else(|| number(end)?.checked_sub(1), number);
            Some(number(first)?..=last?).filter(|range| !range.is_empty())
        };
        match read() {
            Some(range) if range.end() - range.start() < 100_000 => Ok(Self(range)),
            Some(_) => Err("that is over 100,000 cases; take fewer seeds"),
            None => Err(
                "write a range in quotes: \"0..100\" and \"0..=99\" are both the seeds from 0 to 99",
            ),
        }
    }
}

/// The name of the `[[case]]` at this index, if it states none.
pub(super) fn inline_name(index: usize) -> String {
    format!("inline/{}", index + 1)
}

/// A `format` that this release reads.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(try_from = "i64")]
pub(super) struct Format(pub i64);

impl TryFrom<i64> for Format {
    type Error = String;

    fn try_from(format: i64) -> Result<Self, String> {
        match format {
            1..=FORMAT => Ok(Self(format)),
            ..1 => Err(format!(
                "there is no format {format}; write `format = {FORMAT}`"
            )),
            _ => Err(format!(
                "format {format} is newer than this casebook reads; upgrade casebook"
            )),
        }
    }
}
