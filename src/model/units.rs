//! Times, sizes and other numbers as people type them, in TOML files and in flags.

use std::fmt;
use std::marker::PhantomData;
use std::str::FromStr;
use std::time::Duration;

use serde::de::{self, Deserialize, Deserializer};
use serde::{Serialize, Serializer};

// These are the numbers of bytes in the binary units of size.
const KIB: u64 = 1 << 10;
pub(super) const MIB: u64 = 1 << 20;
pub(super) const GIB: u64 = 1 << 30;
const TIB: u64 = 1 << 40;

/// A time between 1 ms and 24 hours. A number without a unit means seconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Time(pub Duration);

/// A number of bytes, up to 1 TiB. Every unit is binary, so `MB` means MiB. A number without a
/// unit means MiB too.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Size(pub u64);

/// A memory limit in bytes. It is a [`Size`] of at least 1 MiB, since no process fits in less.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Memory(pub u64);

/// A finite number that is not negative.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Amount(pub f64);

/// A multiplier from 1 to 1,000.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Factor(pub f64);

/// The value of a tolerance key. `Some` holds an [`Amount`]. `None` stands for `"none"`, which
/// cancels the tolerance of an outer level.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct ErrorBound(pub Option<f64>);

/// Splits a text such as `1.5 Seconds` into its number and its unit. The unit is returned in lower
/// case and in the singular, and may be empty. Returns `None` if there is no valid number.
fn split_number_and_unit(text: &str) -> Option<(f64, String)> {
    let text = text.trim().to_lowercase();
    let number_text = text.trim_end_matches(char::is_alphabetic);
    let number = number_text.trim_end().parse().ok()?;

    let mut unit = &text[number_text.len()..];
    // The `s` of the short units `s` and `ms` is not a plural ending.
    if unit.len() > "ms".len() {
        unit = unit.strip_suffix('s').unwrap_or(unit);
    }
    Some((number, unit.into()))
}

/// Returns the number of seconds that `text` states, or `None` if the text is not a time.
fn parse_seconds(text: &str) -> Option<f64> {
    let (number, unit) = split_number_and_unit(text)?;
    match unit.as_str() {
        "ms" | "msec" | "milli" | "millisecond" => Some(number / 1e3),
        "" | "s" | "sec" | "second" => Some(number),
        "m" | "min" | "minute" => Some(number * 60.0),
        "h" | "hour" => Some(number * 3600.0),
        _ => None,
    }
}

/// Returns the number of bytes that `text` states, or `None` if the text is not a size.
fn parse_bytes(text: &str) -> Option<f64> {
    let (number, unit) = split_number_and_unit(text)?;
    let bytes_per_unit = match unit.as_str() {
        "b" | "byte" => 1,
        "k" | "kb" | "kib" | "kilobyte" | "kibibyte" => KIB,
        "" | "m" | "mb" | "mib" | "megabyte" | "mebibyte" => MIB,
        "g" | "gb" | "gib" | "gigabyte" | "gibibyte" => GIB,
        "t" | "tb" | "tib" | "terabyte" | "tebibyte" => TIB,
        _ => return None,
    };
    Some(number * bytes_per_unit as f64)
}

impl FromStr for Time {
    type Err = String;

    /// Reads a time such as `2` or `1500 ms`, and rounds it to whole microseconds.
    fn from_str(text: &str) -> Result<Self, String> {
        const MIN_SECONDS: f64 = 0.001;
        const MAX_SECONDS: f64 = 24.0 * 3600.0;

        let Some(seconds) = parse_seconds(text) else {
            return Err(format!(
                "`{text}` is not a time; write it as 2, \"1.5s\" or \"1500 ms\""
            ));
        };
        if !(MIN_SECONDS..=MAX_SECONDS).contains(&seconds) {
            return Err(format!(
                "`{text}` is out of range; a time is from 1 ms to 24 hours"
            ));
        }
        let microseconds = (seconds * 1e6).round() as u64;
        Ok(Self(Duration::from_micros(microseconds)))
    }
}

impl FromStr for Size {
    type Err = String;

    /// Reads a size such as `256` or `1 GiB`, and rounds it to whole bytes.
    fn from_str(text: &str) -> Result<Self, String> {
        const MAX_BYTES: f64 = TIB as f64;

        let Some(bytes) = parse_bytes(text) else {
            return Err(format!(
                "`{text}` is not a size; write it as 256, \"256 MB\" or \"1GiB\""
            ));
        };
        if !(1.0..=MAX_BYTES).contains(&bytes) {
            return Err(format!(
                "`{text}` is out of range; a size is above 0 and at most 1 TiB, and a number \
                 without a unit means MiB"
            ));
        }
        Ok(Self(bytes.round() as u64))
    }
}

impl FromStr for Memory {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let Size(bytes) = text.parse()?;
        if bytes < MIB {
            return Err(format!(
                "`{text}` is too small; a memory limit is at least 1 MiB"
            ));
        }
        Ok(Self(bytes))
    }
}

impl FromStr for Amount {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.trim().parse::<f64>() {
            Ok(number) if number.is_finite() && number >= 0.0 => Ok(Self(number)),
            _ => Err(format!(
                "`{text}` is not valid; write a number that is 0 or more"
            )),
        }
    }
}

impl FromStr for Factor {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.trim().parse::<f64>() {
            Ok(number) if (1.0..=1000.0).contains(&number) => Ok(Self(number)),
            _ => Err(format!(
                "`{text}` is not valid; write a number from 1 to 1000"
            )),
        }
    }
}

impl FromStr for ErrorBound {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text == "none" {
            return Ok(Self(None));
        }
        let Amount(bound) = text.parse()?;
        Ok(Self(Some(bound)))
    }
}

/// A serde visitor that reads a `T` from a string or a number through [`FromStr`]. A number is
/// first converted to text, so that a TOML file and a flag accept the same values.
struct FromStrVisitor<T>(PhantomData<T>);

impl<T: FromStr<Err = String>> de::Visitor<'_> for FromStrVisitor<T> {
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
        // `Debug` writes a very large or small number with an exponent, which keeps errors short.
        self.visit_str(&format!("{number:?}"))
    }
}

/// Implements `Deserialize` for each of the listed types through its [`FromStr`].
macro_rules! deserialize_by_parsing {
    ($($type:ty),*) => {$(
        impl<'de> Deserialize<'de> for $type {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                deserializer.deserialize_any(FromStrVisitor(PhantomData))
            }
        }
    )*};
}
deserialize_by_parsing!(Time, Size, Memory, Amount, Factor, ErrorBound);

impl Serialize for Time {
    /// Writes a whole number of seconds as `2s`, and any other time as `1500ms`.
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self(duration) = self;
        if duration.subsec_micros() == 0 {
            serializer.collect_str(&format_args!("{}s", duration.as_secs()))
        } else {
            let milliseconds = duration.as_micros() as f64 / 1e3;
            serializer.collect_str(&format_args!("{milliseconds}ms"))
        }
    }
}

impl Serialize for Size {
    /// Writes a whole number of mebibytes as `256MiB`, and any other size as `1.5KiB`.
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self(bytes) = *self;
        if bytes.is_multiple_of(MIB) {
            serializer.collect_str(&format_args!("{}MiB", bytes as f64 / MIB as f64))
        } else {
            serializer.collect_str(&format_args!("{}KiB", bytes as f64 / KIB as f64))
        }
    }
}

impl Serialize for Memory {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Size(self.0).serialize(serializer)
    }
}

impl Serialize for Amount {
    /// Writes a whole number as an integer, so that 100 does not appear as `100.0`.
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self(number) = *self;
        let integer = number as i64;
        if integer as f64 == number {
            serializer.serialize_i64(integer)
        } else {
            serializer.serialize_f64(number)
        }
    }
}

impl Serialize for Factor {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Amount(self.0).serialize(serializer)
    }
}

impl Serialize for ErrorBound {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Some(bound) => Amount(bound).serialize(serializer),
            None => serializer.serialize_str("none"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_times() {
        let expected = Time(Duration::from_millis(1500));
        let spellings = [
            "1.5",
            "1.5s",
            "1500 ms",
            "1.5 seconds",
            " 1.5 Sec ",
            "1500 milliseconds",
        ];
        for text in spellings {
            assert_eq!(text.parse(), Ok(expected), "{text}");
        }

        let invalid = [
            "", "s", "0", "-1", "nan", "inf", "1e400", "2 MB", "1,5s", "25 hours",
        ];
        for text in invalid {
            assert!(text.parse::<Time>().is_err(), "{text}");
        }
    }

    #[test]
    fn reads_sizes_as_judges_mean_them() {
        let spellings = [
            "256",
            "256 MB",
            "256MiB",
            "256 megabytes",
            "0.25 GB",
            "262144k",
        ];
        for text in spellings {
            assert_eq!(text.parse(), Ok(Memory(256 * MIB)), "{text}");
        }

        let invalid = ["0", "-5", "2 s", "268435456", "64 KB"];
        for text in invalid {
            assert!(text.parse::<Memory>().is_err(), "{text}");
        }
    }
}
