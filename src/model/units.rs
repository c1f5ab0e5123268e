//! Limits as people type them, in TOML and in flags.

use std::fmt;
use std::marker::PhantomData;
use std::str::FromStr;
use std::time::Duration;

use serde::de::{self, Deserialize, Deserializer};
use serde::{Serialize, Serializer};

/// A time between 1 ms and 24 hours. A bare number is seconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Time(pub Duration);

/// A number of bytes, up to 1 TiB. Every unit is binary, and a bare number is MiB.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Size(pub u64);

/// A [`Size`] of at least 1 MiB, below which no process fits.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Memory(pub u64);

/// A finite number that is not negative.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Amount(pub f64);

/// A number from 1 to 1,000.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Factor(pub f64);

/// An [`Amount`], or `"none"`, which takes back the tolerance of an outer level.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct ErrorBound(pub Option<f64>);

/// The number and the unit, in lower case and without a plural ending.
fn split(text: &str) -> Option<(f64, String)> {
    let text = text.trim().to_lowercase();
    let number = text.trim_end_matches(char::is_alphabetic);
    let unit = &text[number.len()..];
    let unit = if unit.len() > 2 {
        unit.strip_suffix('s').unwrap_or(unit)
    } else {
        unit
    };
    Some((number.trim_end().parse().ok()?, unit.into()))
}

impl FromStr for Time {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let seconds = split(text).and_then(|(number, unit)| match unit.as_str() {
            "ms" | "msec" | "milli" | "millisecond" => Some(number / 1e3),
            "" | "s" | "sec" | "second" => Some(number),
            "m" | "min" | "minute" => Some(number * 60.0),
            "h" | "hour" => Some(number * 3600.0),
            _ => None,
        });
        match seconds {
            Some(seconds @ 0.001..=86_400.0) => {
                Ok(Self(Duration::from_micros((seconds * 1e6).round() as u64)))
            }
            Some(_) => Err(format!(
                "`{text}` is out of range; a time is from 1 ms to 24 hours"
            )),
            None => Err(format!(
                "`{text}` is not a time; write it as 2, \"1.5s\" or \"1500 ms\""
            )),
        }
    }
}

impl FromStr for Size {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let bytes = split(text).and_then(|(number, unit)| {
            let power = match unit.as_str() {
                "b" | "byte" => 0,
                "k" | "kb" | "kib" | "kilobyte" | "kibibyte" => 1,
                "" | "m" | "mb" | "mib" | "megabyte" | "mebibyte" => 2,
                "g" | "gb" | "gib" | "gigabyte" | "gibibyte" => 3,
                "t" | "tb" | "tib" | "terabyte" | "tebibyte" => 4,
                _ => return None,
            };
            Some(number * 1024_f64.powi(power))
        });
        match bytes {
            Some(bytes @ 1.0..=1_099_511_627_776.0) => Ok(Self(bytes.round() as u64)),
            Some(_) => Err(format!(
                "`{text}` is out of range; a size is above 0 and at most 1 TiB, and a bare number is MiB"
            )),
            None => Err(format!(
                "`{text}` is not a size; write it as 256, \"256 MB\" or \"1GiB\""
            )),
        }
    }
}

impl FromStr for Memory {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.parse()? {
            Size(bytes) if bytes >= 1 << 20 => Ok(Self(bytes)),
            _ => Err(format!(
                "`{text}` is too small; a memory limit is at least 1 MiB"
            )),
        }
    }
}

impl FromStr for Amount {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.trim().parse::<f64>() {
            Ok(number) if number.is_finite() && number >= 0.0 => Ok(Self(number)),
            _ => Err(format!(
                "`{text}` will not do; write a number that is 0 or more"
            )),
        }
    }
}

impl FromStr for Factor {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.trim().parse() {
            Ok(number @ 1.0..=1000.0) => Ok(Self(number)),
            _ => Err(format!(
                "`{text}` will not do; write a number from 1 to 1000"
            )),
        }
    }
}

impl FromStr for ErrorBound {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text == "none" {
            Ok(Self(None))
        } else {
            text.parse().map(|Amount(it)| Self(Some(it)))
        }
    }
}

/// Reads a TOML number or string through [`FromStr`].
struct Parsed<T>(PhantomData<T>);

impl<T: FromStr<Err = String>> de::Visitor<'_> for Parsed<T> {
    type Value = T;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a number or a string")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<T, E> {
        text.parse().map_err(E::custom)
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<T, E> {
        self.visit_str(&number.to_string())
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<T, E> {
        self.visit_str(&format!("{number:?}"))
    }
}

macro_rules! deserialize_by_parsing {
    ($($type:ty)*) => {$(
        impl<'de> Deserialize<'de> for $type {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                deserializer.deserialize_any(Parsed(PhantomData))
            }
        }
    )*};
}
deserialize_by_parsing!(Time Size Memory Amount Factor ErrorBound);

impl Serialize for Time {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match self.0.as_micros() {
            micros if micros % 1_000_000 == 0 => {
                to.collect_str(&format_args!("{}s", self.0.as_secs()))
            }
            micros => to.collect_str(&format_args!("{}ms", micros as f64 / 1e3)),
        }
    }
}

impl Serialize for Size {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let (unit, name) = if self.0.is_multiple_of(1 << 20) {
            (1 << 20, "MiB")
        } else {
            (1024, "KiB")
        };
        to.collect_str(&format_args!("{}{name}", self.0 as f64 / f64::from(unit)))
    }
}

impl Serialize for Memory {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        Size(self.0).serialize(to)
    }
}

impl Serialize for Amount {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let whole = self.0 as i64;
        if whole as f64 == self.0 {
            to.serialize_i64(whole)
        } else {
            to.serialize_f64(self.0)
        }
    }
}

impl Serialize for Factor {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        Amount(self.0).serialize(to)
    }
}

impl Serialize for ErrorBound {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Some(bound) => Amount(bound).serialize(to),
            None => to.serialize_str("none"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_times() {
        for text in [
            "1.5",
            "1.5s",
            "1500 ms",
            "1.5 seconds",
            " 1.5 Sec ",
            "1500 milliseconds",
        ] {
            assert_eq!(
                text.parse(),
                Ok(Time(Duration::from_millis(1500))),
                "{text}"
            );
        }
        for text in [
            "", "s", "0", "-1", "nan", "inf", "1e400", "2 MB", "1,5s", "25 hours",
        ] {
            assert!(text.parse::<Time>().is_err(), "{text}");
        }
    }

    #[test]
    fn reads_sizes_as_judges_mean_them() {
        for text in [
            "256",
            "256 MB",
            "256MiB",
            "256 megabytes",
            "0.25 GB",
            "262144k",
        ] {
            assert_eq!(text.parse(), Ok(Memory(256 << 20)), "{text}");
        }
        for text in ["0", "-5", "2 s", "268435456", "64 KB"] {
            assert!(text.parse::<Memory>().is_err(), "{text}");
        }
    }
}
