//! The keys of `runner.toml` and `problem.toml`, for reading and for writing.
//! `docs/configuration.md` describes them.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::de::{self, Deserializer};
use serde::{Deserialize, Serialize, Serializer};
use toml::Spanned;

use crate::model::units::{Amount, ErrorBound, Memory, Size, Time};
use crate::model::{
    AnyOrder, Checksum, Compare, Edition, Expectation, ExpectedScore, FileName, Objective,
    OnReject, Protocol, Scale, Scoring, Settings, Skip, Source, TimeMargins, Tolerance, Verdict,
    settings_keys,
};
use crate::support::Place;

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
                Settings { $($key: self.$key.clone(),)* tolerance, ..Settings::default() }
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
    pub languages: BTreeMap<String, LanguageTable>,
}

impl RunnerFile {
    pub(crate) fn build_time_limit(&self) -> Duration {
        self.build.time_limit.map_or(Duration::from_secs(60), |limit| limit.0)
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
        let words = value.try_into().ok().filter(|words: &Vec<String>| !words.is_empty());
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
            let last = end.strip_prefix('=').map_or_else(|| number(end)?.checked_sub(1), number);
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

/// The case directory and the edition of the problem that a program belongs to.
pub(super) type Home<'a> = (&'a Path, Option<Edition>);

/// Declares a table that names an outside program.
macro_rules! program_table {
    ($(#[$doc:meta])* struct $name:ident { $(pub $key:ident: $type:ty,)* }) => {
        $(#[$doc])*
        #[derive(Debug, Serialize, Deserialize)]
        #[serde(deny_unknown_fields, expecting = "a table")]
        pub(crate) struct $name {
            pub file: PathBuf,
            pub language: Option<String>,
            pub include: Option<Vec<PathBuf>>,
            pub flags: Option<Vec<String>>,
            pub optional: Option<bool>,
            $(pub $key: $type,)*
        }

        impl $name {
            pub(super) fn source(&self, (folder, edition): Home<'_>, declared: Place) -> Source {
                Source {
                    path: folder.join(&self.file).components().collect(),
                    language: self.language.clone(),
                    include: self.include.iter().flatten().map(|it| folder.join(it)).collect(),
                    flags: self.flags.clone().unwrap_or_default(),
                    edition,
                    graders: Vec::new(),
                    is_optional: self.optional == Some(true),
                    declared,
                }
            }

            /// The table for a source whose paths are relative, given its other keys in order.
            #[allow(dead_code, reason = "no package brings a generator")]
            pub(super) fn of(source: Source, ($($key,)*): ($($type,)*)) -> Self {
                let Source { path: file, language, include, flags, is_optional, .. } = source;
                let (include, flags) = (some(include), some(flags));
                Self { file, language, include, flags, optional: is_optional.then_some(true), $($key,)* }
            }
        }
    };
}

program_table! {
    /// `[[solution]]`.
    struct SolutionTable {
        pub name: Option<String>,
        pub expect: Option<Verdicts>,
        pub allow: Option<Verdicts>,
        pub expect_score: Option<ExpectedScore>,
        pub expect_groups: Option<BTreeMap<String, InGroup>>,
        pub max_size: Option<usize>,
        pub sets_time_limit: Option<bool>,
    }
}

program_table! {
    /// `[checker]`, `[interactor]` or `[[validator]]`.
    struct JudgeTable {
        pub protocol: Protocol,
        pub args: Option<Vec<String>>,
        pub time_limit: Option<Time>,
        pub memory_limit: Option<Memory>,
    }
}

program_table! {
    /// `[generator]` or `[generators.NAME]`.
    struct GeneratorTable {
        pub args: Option<Vec<String>>,
        pub max_size: Option<usize>,
    }
}

program_table! {
    /// `[aggregator]`.
    struct AggregatorTable {
        pub args: Option<Vec<String>>,
    }
}

/// `[[grader]]`.
#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table")]
pub(crate) struct GraderTable {
    pub language: Option<String>,
    pub files: Vec<PathBuf>,
    pub solution_name: Option<FileName>,
}

/// A list, unless it is empty and so needs no key.
pub(super) fn some<T>(list: Vec<T>) -> Option<Vec<T>> {
    Some(list).filter(|list| !list.is_empty())
}

/// What is expected in one group, as a table. Verdicts alone stand for `expect`, and a number for
/// `expect_score`.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table")]
pub(crate) struct ExpectationTable {
    pub expect: Option<Verdicts>,
    pub allow: Option<Verdicts>,
    pub expect_score: Option<ExpectedScore>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(try_from = "toml::Value")]
pub(crate) struct InGroup(pub ExpectationTable);

impl TryFrom<toml::Value> for InGroup {
    type Error = String;

    fn try_from(value: toml::Value) -> Result<Self, String> {
        let is_score =
            |it: &toml::Value| it.is_integer() || it.is_float() || it.as_str() == Some("partial");
        let key = if is_score(value.get(0).unwrap_or(&value)) { "expect_score" } else { "expect" };
        let table = if value.is_table() {
            value
        } else {
            toml::Table::from_iter([(key.into(), value)]).into()
        };
        table.try_into().map(Self).map_err(|error| error.message().into())
    }
}

impl SolutionTable {
    pub(super) fn expectation(&self) -> Expectation {
        let of = |expect: &Option<Verdicts>, allow: &Option<Verdicts>, score| {
            let [expect, allow] = [expect, allow].map(|it| it.clone().unwrap_or_default().0);
            Expectation { score, ..Expectation::of(expect, allow) }
        };
        let groups = self.expect_groups.iter().flatten();
        let groups = groups
            .map(|(name, InGroup(it))| (name.clone(), of(&it.expect, &it.allow, it.expect_score)));
        Expectation { groups: groups.collect(), ..of(&self.expect, &self.allow, self.expect_score) }
    }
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
            ..1 => Err(format!("there is no format {format}; write `format = {FORMAT}`")),
            _ => {
                Err(format!("format {format} is newer than this casebook reads; upgrade casebook"))
            }
        }
    }
}

/// One verdict, several joined by `|`, or a list.
#[derive(Clone, Debug, Default)]
pub(crate) struct Verdicts(pub Vec<Verdict>);

impl<'de> Deserialize<'de> for Verdicts {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(untagged, expecting = "write a verdict such as \"WA\", or a list of them")]
        enum Written {
            One(String),
            Many(Vec<String>),
        }
        let text = match Written::deserialize(deserializer)? {
            Written::One(text) => text,
            Written::Many(texts) => texts.join("|"),
        };
        let names = text.split('|').map(str::trim).filter(|name| !name.is_empty());
        names.map(Verdict::named).collect::<Result<_, _>>().map(Self).map_err(de::Error::custom)
    }
}

impl Serialize for Verdicts {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        if let [only] = self.0[..] { only.serialize(to) } else { self.0.serialize(to) }
    }
}
