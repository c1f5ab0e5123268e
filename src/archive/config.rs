//! The keys of `runner.toml` and `problem.toml`. `docs/configuration.md` describes them.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

use serde::de::{self, Deserializer};
use serde::{Deserialize, Serialize, Serializer};
use toml::Spanned;

use super::settings::{Compare, Layer, Settings, Tolerance};
use super::units::{Amount, Memory, Size, Slack, Time};
use crate::files::Digest;
use crate::plugin::verdict::Verdict;

/// The newest `format` of both files.
pub(crate) const FORMAT: i64 = 1;

/// Declares a table that takes the settings keys beside its own. With `#[serde(flatten)]` an error
/// would lose its line, and an unknown key would pass.
macro_rules! table_with_settings {
    ($(#[$doc:meta])* struct $name:ident { $($fields:tt)* }) => {
        $(#[$doc])*
        #[derive(Clone, Debug, Default, Deserialize)]
        #[serde(deny_unknown_fields, expecting = "a table")]
        pub(crate) struct $name {
            $($fields)*
            pub time_limit: Option<Time>,
            pub memory_limit: Option<Memory>,
            pub output_limit: Option<Size>,
            pub compare: Option<Compare>,
            pub ignore_case: Option<bool>,
            pub tolerance: Option<Slack>,
            pub absolute_tolerance: Option<Slack>,
            pub relative_tolerance: Option<Slack>,
            pub raw_files: Option<bool>,
            pub checker_args: Option<Vec<String>>,
            pub validator_args: Option<Vec<String>>,
        }

        impl Layer for $name {
            fn apply_to(&self, settings: &mut Settings) {
                let limits = &mut settings.limits;
                limits.time = self.time_limit.map_or(limits.time, |limit| limit.0);
                limits.memory = self.memory_limit.map_or(limits.memory, |limit| limit.0);
                limits.output = self.output_limit.map_or(limits.output, |limit| limit.0);
                let rule = &mut settings.rule;
                rule.compare = self.compare.unwrap_or(rule.compare);
                rule.ignore_case = self.ignore_case.unwrap_or(rule.ignore_case);
                rule.raw_files = self.raw_files.unwrap_or(rule.raw_files);
                let absolute = self.absolute_tolerance.or(self.tolerance).map(|slack| slack.0);
                let relative = self.relative_tolerance.or(self.tolerance).map(|slack| slack.0);
                if absolute.or(relative).is_some() {
                    let (absolute, relative) = (absolute.flatten(), relative.flatten());
                    rule.tolerance = absolute.or(relative).map(|_| Tolerance {
                        absolute: absolute.unwrap_or(0.0),
                        relative: relative.unwrap_or(0.0),
                    });
                }
                self.checker_args.iter().for_each(|args| settings.checker_args.clone_from(args));
                self.validator_args.iter().for_each(|args| settings.validator_args.clone_from(args));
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
    pub bundle: BundleTable,
    pub languages: BTreeMap<String, LanguageTable>,
}

table_with_settings! {
    /// `[defaults]`, and the flags that override every other level.
    struct Defaults {}
}

/// `[bundle]`.
#[derive(Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct BundleTable {
    pub size_limit: Size,
}

impl Default for BundleTable {
    fn default() -> Self {
        Self { size_limit: Size(64 << 10) }
    }
}

/// `[languages.NAME]`. For a built-in language, a key that is left out keeps its built-in value.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct LanguageTable {
    pub extensions: Option<Vec<String>>,
    pub build: Option<Vec<String>>,
    pub checked: Option<Vec<String>>,
    pub run: Option<Vec<String>>,
}

table_with_settings! {
    /// `problem.toml`.
    struct ProblemFile {
        #[serde(rename = "format")]
        _format: Option<Format>,
        pub title: Option<String>,
        pub url: Option<String>,
        #[serde(default)]
        pub tags: Vec<String>,
        #[serde(default)]
        pub interactive: bool,
        pub unsupported: Option<Spanned<String>>,
        #[serde(default, rename = "group")]
        pub groups: Vec<Spanned<GroupTable>>,
        #[serde(default, rename = "case")]
        pub cases: Vec<Spanned<CaseTable>>,
        #[serde(default, rename = "solution")]
        pub solutions: Vec<Spanned<SolutionTable>>,
        pub checker: Option<Spanned<JudgeTable>>,
        pub interactor: Option<Spanned<JudgeTable>>,
        #[serde(default, rename = "validator")]
        pub validators: Vec<Spanned<JudgeTable>>,
        pub generator: Option<Spanned<GeneratorTable>>,
    }
}

table_with_settings! {
    /// `[[group]]`.
    struct GroupTable {
        pub name: String,
        pub points: Option<Amount>,
    }
}

table_with_settings! {
    /// `[[case]]`: an inline case, a generated one, or settings for one in files.
    struct CaseTable {
        pub name: Option<String>,
        pub input: Option<String>,
        pub output: Option<String>,
        pub seed: Option<Spanned<u64>>,
        pub size: Option<usize>,
        pub answer_from: Option<String>,
        pub checksum: Option<Spanned<Checksum>>,
    }
}

/// Declares a table that names an outside program.
macro_rules! program_table {
    ($(#[$doc:meta])* struct $name:ident { $($fields:tt)* }) => {
        $(#[$doc])*
        #[derive(Clone, Debug, Deserialize)]
        #[serde(deny_unknown_fields, expecting = "a table")]
        pub(crate) struct $name {
            file: PathBuf,
            language: Option<String>,
            #[serde(default)]
            include: Vec<PathBuf>,
            $($fields)*
        }

        impl $name {
            /// The program, with its paths taken from `folder`.
            pub(crate) fn source(&self, folder: &std::path::Path) -> Source {
                Source {
                    path: folder.join(&self.file).components().collect(),
                    language: self.language.clone(),
                    include: self.include.iter().map(|include| folder.join(include)).collect(),
                }
            }
        }
    };
}

program_table! {
    /// `[[solution]]`.
    struct SolutionTable {
        name: Option<String>,
        #[serde(default)]
        pub expect: Verdicts,
        #[serde(default)]
        pub allow: Verdicts,
        pub max_size: Option<usize>,
    }
}

impl SolutionTable {
    pub(crate) fn name(&self) -> String {
        self.name.clone().unwrap_or_else(|| self.file.to_string_lossy().into())
    }
}

program_table! {
    /// `[checker]`, `[interactor]` or `[[validator]]`.
    struct JudgeTable {
        pub protocol: Protocol,
        #[serde(default)]
        pub args: Vec<String>,
    }
}

program_table! {
    /// `[generator]`.
    struct GeneratorTable {
        pub args: Option<Vec<String>>,
        pub max_size: Option<usize>,
    }
}

/// Where an outside program's source is.
#[derive(Clone, Debug, Default)]
pub(crate) struct Source {
    /// A file, or a folder of them.
    pub path: PathBuf,
    pub language: Option<String>,
    pub include: Vec<PathBuf>,
}

/// How an outside checker, validator or interactor is called, and how it answers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Protocol {
    Testlib,
    Kattis,
}

/// What a generated case was when it was recorded, written `INPUT-ANSWER`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Checksum {
    pub input: Digest,
    pub answer: Digest,
}

impl TryFrom<String> for Checksum {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let digest = |half: &str| Digest::try_from(half.to_owned()).ok();
        let halves = text.split_once('-');
        halves
            .and_then(|(input, answer)| {
                Some(Self { input: digest(input)?, answer: digest(answer)? })
            })
            .ok_or("this is not a checksum; remove the line, and `casebook record` writes it")
    }
}

impl fmt::Display for Checksum {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}-{}", self.input, self.answer)
    }
}

/// A `format` that this release reads.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "i64")]
pub(super) struct Format;

impl TryFrom<i64> for Format {
    type Error = String;

    fn try_from(format: i64) -> Result<Self, String> {
        match format {
            1..=FORMAT => Ok(Self),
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
        names.map(verdict).collect::<Result<_, _>>().map(Self)
    }
}

fn verdict<E: de::Error>(name: &str) -> Result<Verdict, E> {
    Verdict::ALL
        .into_iter()
        .find(|verdict| verdict.to_string().eq_ignore_ascii_case(name))
        .ok_or_else(|| {
            E::custom(format!("`{name}` is not a verdict; write AC, WA, TLE, MLE, OLE, RE or CE"))
        })
}

impl<'de> Deserialize<'de> for Verdict {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        verdict(&String::deserialize(deserializer)?)
    }
}

impl Serialize for Verdict {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
