//! The editions of Rust.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "toml::Value", into = "String")]
pub(crate) enum Edition {
    E2015 = 2015,
    E2018 = 2018,
    E2021 = 2021,
    E2024 = 2024,
}

impl Edition {
    /// The newest first.
    pub(crate) const ALL: [Self; 4] = [Self::E2024, Self::E2021, Self::E2018, Self::E2015];

    /// The argument of `rustc`.
    pub(crate) fn flag(self) -> String {
        format!("--edition={self}")
    }
}

impl fmt::Display for Edition {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        (*self as u16).fmt(formatter)
    }
}

impl FromStr for Edition {
    type Err = &'static str;

    fn from_str(year: &str) -> Result<Self, Self::Err> {
        let known = Self::ALL
            .into_iter()
            .find(|edition| edition.to_string() == year);
        known.ok_or("an edition is 2015, 2018, 2021 or 2024")
    }
}

impl TryFrom<toml::Value> for Edition {
    type Error = &'static str;

    fn try_from(value: toml::Value) -> Result<Self, Self::Error> {
        value
            .as_str()
            .map_or_else(|| value.to_string().parse(), str::parse)
    }
}

impl From<Edition> for String {
    fn from(edition: Edition) -> Self {
        edition.to_string()
    }
}
