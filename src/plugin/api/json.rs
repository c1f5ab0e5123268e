//! The arguments and results of functions, as JSON.
//!
//! Bundles contain this file: it uses only `std`, and compiles as edition 2021 on Rust 1.75.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::str::FromStr;

use super::input::{Input, is_blank};
use super::output::Output;

/// A type that a registered function can take or return. Implement it for your own by way of another:
///
/// ```
/// use casebook::json::Json;
/// use casebook::prelude::*;
///
/// struct Point(i32, i32);
///
/// impl Json for Point {
///     fn read_json(input: &mut Input) -> Self {
///         let (x, y) = Json::read_json(input);
///         Point(x, y)
///     }
///
///     fn write_json(&self, out: &mut Output) {
///         (self.0, self.1).write_json(out);
///     }
/// }
///
/// let mut out = Output::default();
/// Vec::<Point>::read_json(&mut Input::from("[[1, 2]]")).write_json(&mut out);
/// assert_eq!(out.into_string(), "[[1,2]]");
/// ```
pub trait Json: Sized {
    /// Reads one value, or stops through [`Input::fail`].
    #[track_caller]
    fn read_json(input: &mut Input) -> Self;

    /// Writes the value, with no line break.
    fn write_json(&self, out: &mut Output);

    /// How `None` is written.
    #[doc(hidden)]
    const NONE: &'static str = "null";

    /// Whether it is `()`.
    #[doc(hidden)]
    const IS_NOTHING: bool = false;

    /// How many levels of it are plain lists. In a linked list or a tree, the order is the value.
    #[doc(hidden)]
    const LIST_LEVELS: usize = 0;

    #[doc(hidden)]
    #[track_caller]
    fn read_optional_json(input: &mut Input) -> Option<Self> {
        if input.peek() == Some(b'n') {
            <()>::read_json(input);
            return None;
        }
        Some(Self::read_json(input))
    }
}

/// Fails because what comes next is not what was `wanted`.
#[track_caller]
pub(crate) fn unwanted(input: &mut Input, wanted: &str) -> ! {
    let taken = Cell::new(0);
    let is_part = |byte| !is_blank(byte) && taken.replace(taken.get() + 1) < 40;
    let found = match String::from_utf8_lossy(input.take(is_part)) {
        text if text.is_empty() => "the end".to_owned(),
        text => format!("`{text}`"),
    };
    input.fail(format_args!("expected {wanted}, found {found}"))
}

/// Passes over this mark, if it comes next.
fn passes(input: &mut Input, mark: u8) -> bool {
    let is_next = input.peek() == Some(mark);
    let is_first = Cell::new(is_next);
    input.take(|_| is_first.replace(false));
    is_next
}

#[track_caller]
fn expect(input: &mut Input, mark: u8, wanted: &str) {
    if !passes(input, mark) {
        unwanted(input, wanted);
    }
}

/// Reads a number, `true`, `false` or `null`.
#[track_caller]
fn word<T>(input: &mut Input, wanted: &str, parse: impl Fn(&str) -> Option<T>) -> T {
    input.peek();
    let word = input.take(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(&byte));
    match std::str::from_utf8(word).ok().and_then(parse) {
        Some(value) => value,
        None => unwanted(input, wanted),
    }
}

fn number<T: FromStr>(word: &str) -> Option<T> {
    word.parse()
        .ok()
        .filter(|_| word.ends_with(|last: char| last.is_ascii_digit()))
}

macro_rules! json_numbers {
    ($($number:ty)*) => {$(
        impl Json for $number {
            fn read_json(input: &mut Input) -> Self {
                word(input, stringify!($number), number)
            }

            fn write_json(&self, out: &mut Output) {
                write!(out, "{self:?}");
            }
        }
    )*};
}
json_numbers!(i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize f32 f64);

impl Json for bool {
    fn read_json(input: &mut Input) -> Self {
        word(input, "true or false", |word| word.parse().ok())
    }

    fn write_json(&self, out: &mut Output) {
        write!(out, "{self}");
    }
}

/// `null`.
impl Json for () {
    const IS_NOTHING: bool = true;

    fn read_json(input: &mut Input) {
        word(input, "null", |word| (word == "null").then_some(()))
    }

    fn write_json(&self, out: &mut Output) {
        out.bytes(b"null");
    }
}

/// Reads a string, and makes a `T` of it.
#[track_caller]
fn string<T>(input: &mut Input, wanted: &str, make: impl Fn(String) -> Option<T>) -> T {
    let (quotes, escaped) = (
        Cell::new(if input.peek() == Some(b'"') { 0 } else { 2 }),
        Cell::new(false),
    );
    let literal = input.take(|byte| {
        let is_inside = quotes.get() < 2 && byte != b'\n';
        quotes.set(quotes.get() + u8::from(byte == b'"' && !escaped.get()));
        escaped.set(byte == b'\\' && !escaped.get());
        is_inside
    });
    match std::str::from_utf8(literal)
        .ok()
        .filter(|_| quotes.get() > 1)
        .and_then(unescaped)
        .and_then(make)
    {
        Some(value) => value,
        None => unwanted(input, wanted),
    }
}

fn unescaped(literal: &str) -> Option<String> {
    let mut rest = literal.strip_prefix('"')?.strip_suffix('"')?;
    let mut text = String::new();
    while let Some(at) = rest.find('\\') {
        text += &rest[..at];
        rest = &rest[at..];
        let mut units = Vec::new();
        while rest.starts_with("\\u") {
            units.push(u16::from_str_radix(rest.get(2..6)?, 16).ok()?);
            rest = &rest[6..];
        }
        if units.is_empty() {
            units.push(b"\"\\/\x08\x0c\n\r\t"["\"\\/bfnrt".find(rest.get(1..2)?)?].into());
            rest = &rest[2..];
        }
        text += &String::from_utf16(&units).ok()?;
    }
    Some(text + rest)
}

impl Json for String {
    fn read_json(input: &mut Input) -> Self {
        string(input, "a string in double quotes", Some)
    }

    fn write_json(&self, out: &mut Output) {
        let mut literal = String::from('"');
        for character in self.chars() {
            match character {
                '"' | '\\' => literal.extend(['\\', character]),
                '\0'..='\x1f' => literal += &format!("\\u{:04x}", character as u32),
                _ => literal.push(character),
            }
        }
        write!(out, "{literal}\"");
    }
}

/// A string of one character.
impl Json for char {
    fn read_json(input: &mut Input) -> Self {
        string(input, "one character in double quotes", |text| {
            text.parse().ok()
        })
    }

    fn write_json(&self, out: &mut Output) {
        self.to_string().write_json(out);
    }
}

impl<T: Json> Json for Option<T> {
    const LIST_LEVELS: usize = T::LIST_LEVELS;

    fn read_json(input: &mut Input) -> Self {
        T::read_optional_json(input)
    }

    fn write_json(&self, out: &mut Output) {
        match self {
            Some(value) => value.write_json(out),
            None => out.bytes(T::NONE.as_bytes()),
        }
    }
}

fn write_list<T: Json>(values: &[T], out: &mut Output) {
    let mut before = "[";
    for value in values {
        out.bytes(std::mem::replace(&mut before, ",").as_bytes());
        value.write_json(out);
    }
    out.bytes(if values.is_empty() { b"[]" } else { b"]" });
}

impl<T: Json> Json for Vec<T> {
    const LIST_LEVELS: usize = T::LIST_LEVELS + 1;

    fn read_json(input: &mut Input) -> Self {
        let mut values = Vec::new();
        expect(input, b'[', "a list");
        while !passes(input, b']') {
            if !values.is_empty() {
                expect(input, b',', "`,` or `]`");
            }
            values.push(T::read_json(input));
        }
        values
    }

    fn write_json(&self, out: &mut Output) {
        write_list(self, out);
    }
}

impl<T: Json, const N: usize> Json for [T; N] {
    const LIST_LEVELS: usize = T::LIST_LEVELS + 1;

    fn read_json(input: &mut Input) -> Self {
        match std::convert::TryInto::<Self>::try_into(Vec::<T>::read_json(input)) {
            Ok(values) => values,
            Err(all) => input.fail(format_args!(
                "expected a list of {N}, found one of {}",
                all.len()
            )),
        }
    }

    fn write_json(&self, out: &mut Output) {
        write_list(self, out);
    }
}

/// An object.
impl<T: Json> Json for BTreeMap<String, T> {
    const LIST_LEVELS: usize = T::LIST_LEVELS + 1;

    fn read_json(input: &mut Input) -> Self {
        let mut object = Self::new();
        expect(input, b'{', "an object");
        while !passes(input, b'}') {
            if !object.is_empty() {
                expect(input, b',', "`,` or `}`");
            }
            let key = String::read_json(input);
            expect(input, b':', "`:`");
            object.insert(key, T::read_json(input));
        }
        object
    }

    fn write_json(&self, out: &mut Output) {
        out.bytes(b"{");
        for (index, (key, value)) in self.iter().enumerate() {
            out.bytes(if index == 0 { b"" } else { b"," });
            key.write_json(out);
            out.bytes(b":");
            value.write_json(out);
        }
        out.bytes(b"}");
    }
}

macro_rules! json_tuples {
    ($(($($part:ident $index:tt)*))*) => {$(
        /// A list.
        impl<$($part: Json),*> Json for ($($part,)*) {
            fn read_json(input: &mut Input) -> Self {
                let values = ($({
                    let (mark, wanted) = if $index == 0 { (b'[', "a list") } else { (b',', "`,`") };
                    expect(input, mark, wanted);
                    $part::read_json(input)
                },)*);
                expect(input, b']', "`]`");
                values
            }

            fn write_json(&self, out: &mut Output) {
                $(
                    out.bytes(if $index == 0 { b"[" } else { b"," });
                    self.$index.write_json(out);
                )*
                out.bytes(b"]");
            }
        }
    )*};
}
json_tuples!((A 0 B 1) (A 0 B 1 C 2) (A 0 B 1 C 2 D 3));
