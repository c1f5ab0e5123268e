//! The editions of Rust.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// An edition of Rust. The discriminant of each variant is its year.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "toml::Value", into = "String")]
pub(crate) enum Edition {
    E2015 = 2015,
    E2018 = 2018,
    E2021 = 2021,
    E2024 = 2024,
}

impl Edition {
    /// Every edition, with the newest first.
    pub(crate) const ALL: [Self; 4] = [Self::E2024, Self::E2021, Self::E2018, Self::E2015];

    /// Returns the argument that makes `rustc` use this edition.
    pub(crate) fn flag(self) -> String {
        format!("--edition={self}")
    }
}

impl fmt::Display for Edition {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let year = *self as u16;
        year.fmt(formatter)
    }
}

impl FromStr for Edition {
    type Err = &'static str;

    fn from_str(year: &str) -> Result<Self, Self::Err> {
        Self::ALL
            .into_iter()
            .find(|edition| edition.to_string() == year)
            .ok_or("an edition is 2015, 2018, 2021 or 2024")
    }
}

impl TryFrom<toml::Value> for Edition {
    type Error = &'static str;

    /// Reads the year from a string, as in `"2021"`, or from a bare number.
    fn try_from(value: toml::Value) -> Result<Self, Self::Error> {
        match value {
            toml::Value::String(year) => year.parse(),
            _ => value.to_string().parse(),
        }
    }
}

impl From<Edition> for String {
    fn from(edition: Edition) -> Self {
        edition.to_string()
    }
}
