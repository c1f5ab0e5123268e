//! The keys of `runner.toml` and `problem.toml`, for reading and for writing.
//! `docs/configuration.md` describes them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::de::{self, Deserializer};
use serde::{Deserialize, Serialize, Serializer};
use toml::Spanned;

use crate::model::units::{Amount, ErrorBound, Memory, Size, Time};
use crate::model::{
    AnyOrder, Checksum, Compare, Edition, Protocol, Settings, Skip, Source, Tolerance, Verdict,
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
                Settings { $($key: self.$key.clone(),)* tolerance }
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
        pub group: Option<Vec<Spanned<GroupTable>>>,
        pub case: Option<Vec<Spanned<CaseTable>>>,
        pub checker: Option<Spanned<JudgeTable>>,
        pub interactor: Option<Spanned<JudgeTable>>,
        pub validator: Option<Vec<Spanned<JudgeTable>>>,
        pub generator: Option<Spanned<GeneratorTable>>,
        pub solution: Option<Vec<Spanned<SolutionTable>>>,
    }
});

settings_keys!(table_with_settings! {
    /// `[[group]]`.
    struct GroupTable {
        pub name: String,
        pub points: Option<Amount>,
    }
});

settings_keys!(table_with_settings! {
    /// `[[case]]`: an inline case, a generated one, or settings for one in files.
    struct CaseTable {
        pub name: Option<String>,
        pub part: Option<String>,
        pub input: Option<String>,
        pub output: Option<String>,
        pub seed: Option<u64>,
        pub size: Option<usize>,
        pub answer_from: Option<String>,
        pub checksum: Option<Checksum>,
    }
});

/// The name of the `[[case]]` at this index, if it states none.
pub(super) fn inline_name(index: usize) -> String {
    format!("inline/{}", index + 1)
}

/// The case directory and the edition of the problem that a program belongs to.
pub(super) type Home<'a> = (&'a Path, Option<Edition>);

/// Declares a table that names an outside program.
macro_rules! program_table {
    ($(#[$doc:meta])* struct $name:ident { $($fields:tt)* }) => {
        $(#[$doc])*
        #[derive(Debug, Serialize, Deserialize)]
        #[serde(deny_unknown_fields, expecting = "a table")]
        pub(crate) struct $name {
            pub file: PathBuf,
            pub language: Option<String>,
            pub include: Option<Vec<PathBuf>>,
            pub flags: Option<Vec<String>>,
            $($fields)*
        }

        impl $name {
            pub(super) fn source(&self, (folder, edition): Home<'_>, declared: Place) -> Source {
                Source {
                    path: folder.join(&self.file).components().collect(),
                    language: self.language.clone(),
                    include: self.include.iter().flatten().map(|it| folder.join(it)).collect(),
                    flags: self.flags.clone().unwrap_or_default(),
                    edition,
                    declared,
                }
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
        pub max_size: Option<usize>,
    }
}

program_table! {
    /// `[checker]`, `[interactor]` or `[[validator]]`.
    struct JudgeTable {
        pub protocol: Protocol,
        pub args: Option<Vec<String>>,
    }
}

program_table! {
    /// `[generator]`.
    struct GeneratorTable {
        pub args: Option<Vec<String>>,
        pub max_size: Option<usize>,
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
