//! The tables of `problem.toml` that name outside programs, and what is expected of a solution.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::de::{self, Deserializer};
use serde::{Deserialize, Serialize, Serializer};

use crate::model::units::{Memory, Time};
use crate::model::{Edition, Expectation, ExpectedScore, FileName, Protocol, Source, Verdict};
use crate::support::Place;

/// What a program has from the problem that it belongs to.
#[derive(Clone, Copy)]
pub(crate) struct Home<'a> {
    /// The case directory.
    pub folder: &'a Path,
    pub edition: Option<Edition>,
    pub is_imported: bool,
}

impl Home<'_> {
    pub(crate) fn package(self) -> Option<PathBuf> {
        self.is_imported.then(|| self.folder.into())
    }
}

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
            pub(crate) fn source(&self, home: Home<'_>, declared: Place) -> Source {
                let Home { folder, edition, .. } = home;
                Source {
                    path: folder.join(&self.file).components().collect(),
                    language: self.language.clone(),
                    include: self.include.iter().flatten().map(|it| folder.join(it)).collect(),
                    flags: self.flags.clone().unwrap_or_default(),
                    edition,
                    graders: Vec::new(),
                    is_optional: self.optional == Some(true),
                    declared,
                    package: home.package(),
                }
            }

            /// The table for a source whose paths are relative, given its other keys in order.
            #[allow(dead_code, reason = "no package brings a generator")]
            pub(crate) fn of(source: Source, ($($key,)*): ($($type,)*)) -> Self {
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
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<PathBuf>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub flags: Vec<String>,
    pub solution_name: Option<FileName>,
}

/// A list, unless it is empty and so needs no key.
pub(crate) fn some<T>(list: Vec<T>) -> Option<Vec<T>> {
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
    pub sets_time_limit: Option<bool>,
}

impl ExpectationTable {
    fn expectation(&self) -> Expectation {
        Expectation {
            expect: self.expect.clone().unwrap_or_default().0,
            allow: self.allow.clone().unwrap_or_default().0,
            score: self.expect_score,
            groups: Vec::new(),
            sets_time_limit: self.sets_time_limit,
        }
    }
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(try_from = "toml::Value")]
pub(crate) struct InGroup(pub ExpectationTable);

impl TryFrom<toml::Value> for InGroup {
    type Error = String;

    fn try_from(value: toml::Value) -> Result<Self, String> {
        let is_score =
            |it: &toml::Value| it.is_integer() || it.is_float() || it.as_str() == Some("partial");
        let key = if is_score(value.get(0).unwrap_or(&value)) {
            "expect_score"
        } else {
            "expect"
        };
        let table = if value.is_table() {
            value
        } else {
            toml::Table::from_iter([(key.into(), value)]).into()
        };
        table
            .try_into()
            .map(Self)
            .map_err(|error| error.message().into())
    }
}

impl SolutionTable {
    pub(crate) fn expectation(&self) -> Expectation {
        let whole = ExpectationTable {
            expect: self.expect.clone(),
            allow: self.allow.clone(),
            expect_score: self.expect_score,
            sets_time_limit: self.sets_time_limit,
        };
        let mut expectation = whole.expectation();
        for (name, InGroup(table)) in self.expect_groups.iter().flatten() {
            expectation.groups.push((name.clone(), table.expectation()));
        }
        expectation
    }
}

/// One verdict, several joined by `|`, or a list.
#[derive(Clone, Debug, Default)]
pub(crate) struct Verdicts(pub Vec<Verdict>);

impl<'de> Deserialize<'de> for Verdicts {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(
            untagged,
            expecting = "write a verdict such as \"WA\", or a list of them"
        )]
        enum Written {
            One(String),
            Many(Vec<String>),
        }
        let text = match Written::deserialize(deserializer)? {
            Written::One(text) => text,
            Written::Many(texts) => texts.join("|"),
        };
        let names = text
            .split('|')
            .map(str::trim)
            .filter(|name| !name.is_empty());
        names
            .map(Verdict::named)
            .collect::<Result<_, _>>()
            .map(Self)
            .map_err(de::Error::custom)
    }
}

impl Serialize for Verdicts {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        if let [only] = self.0[..] {
            only.serialize(to)
        } else {
            self.0.serialize(to)
        }
    }
}
