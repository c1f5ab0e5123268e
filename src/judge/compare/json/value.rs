//! JSON values as slices of their text. No tree is built, so a large answer takes little memory.

use std::borrow::Cow;
use std::hash::{DefaultHasher, Hash, Hasher};

use serde::Deserialize;
use serde_json::Deserializer;
use serde_json::value::RawValue;

use crate::judge::compare::number::{self, Decimal};
use crate::model::{CompareRule, JsonFault};
use crate::support::text::clip;

/// Lists and objects may nest this deep.
const MAX_DEPTH: usize = 100;

/// A message shows this many characters of a value.
const PREVIEW_LEN: usize = 60;

/// The characters that can stand between two values in a text, a list or an object.
const SEPARATORS: [char; 6] = [' ', '\t', '\r', '\n', ',', ':'];

/// The text of one valid JSON value.
#[derive(Clone, Copy)]
pub(super) struct Value<'a> {
    text: &'a str,
}

/// An iterator over valid JSON values that follow each other: those of a whole text, or the items
/// of a list. It is `Copy`, so a loop over it leaves the original at its start.
#[derive(Clone, Copy)]
pub(super) struct Values<'a> {
    text: &'a str,
}

/// One key of an object, with its value.
pub(super) struct Member<'a> {
    pub key: Cow<'a, str>,
    pub value: Value<'a>,
}

/// The type of a JSON value.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    /// `true`, `false` or `null`.
    Literal,
    Number,
    String,
    List,
    Object,
}

/// The meaning of a literal, a number or a string, which is the same for all its spellings.
#[derive(PartialEq, Eq, Hash)]
pub(super) enum Scalar<'a> {
    Text(Cow<'a, str>),
    /// A number with a fraction, as the bits of the nearest `f64`. Programs print the same `f64`
    /// with more digits or with fewer.
    Fraction(u64),
    /// A number of which an `f64` would keep no fraction. Every digit counts.
    Exact(Decimal),
}

impl<'a> Values<'a> {
    /// Checks that `text` holds only valid JSON values, nested at most [`MAX_DEPTH`] deep, and
    /// returns those values.
    pub(super) fn parse(text: &'a [u8]) -> Result<Self, JsonFault> {
        for parsed in Deserializer::from_slice(text).into_iter::<&RawValue>() {
            if let Err(error) = parsed {
                return Err(JsonFault::Malformed(error.to_string()));
            }
        }
        if nesting_depth(text) > MAX_DEPTH {
            return Err(JsonFault::TooDeep(MAX_DEPTH));
        }
        match str::from_utf8(text) {
            Ok(text) => Ok(Self { text }),
            Err(error) => Err(JsonFault::Malformed(error.to_string())),
        }
    }

    /// Returns the only value, or `None` if there are no values or several.
    pub(super) fn single(mut self) -> Option<Value<'a>> {
        let first = self.next();
        let second = self.next();
        if second.is_none() { first } else { None }
    }

    /// Returns the offset in bytes at which `value` starts. It must be one of these values.
    ///
    /// Long lists store offsets, because an offset takes half the memory of a [`Value`].
    pub(super) fn offset_of(self, value: Value<'a>) -> usize {
        value.text.as_ptr().addr() - self.text.as_ptr().addr()
    }

    /// Returns the values from `offset` on. The offset must come from [`Self::offset_of`].
    fn starting_at(self, offset: usize) -> Self {
        Self {
            text: &self.text[offset..],
        }
    }

    /// Returns the value that starts at `offset`. The offset must come from [`Self::offset_of`].
    pub(super) fn value_at(self, offset: usize) -> Value<'a> {
        self.starting_at(offset)
            .next()
            .expect("a value starts at this offset")
    }
}

impl<'a> Iterator for Values<'a> {
    type Item = Value<'a>;

    fn next(&mut self) -> Option<Value<'a>> {
        let rest = self.text.trim_start_matches(SEPARATORS);
        // The text is known to be valid, so parsing fails only when no value is left.
        let raw_value = <&RawValue>::deserialize(&mut Deserializer::from_str(rest)).ok()?;
        let value_text = raw_value.get();
        self.text = &rest[value_text.len()..];
        Some(Value { text: value_text })
    }
}

impl<'a> Value<'a> {
    /// Returns the value as it is spelt in its text.
    pub(super) fn text(self) -> &'a str {
        self.text
    }

    /// Returns the start of the value's text, short enough for a message.
    pub(super) fn preview(self) -> String {
        clip(self.text, PREVIEW_LEN)
    }

    /// Returns the type of the value, which its first byte shows.
    pub(super) fn kind(self) -> Kind {
        match self.text.as_bytes()[0] {
            b'[' => Kind::List,
            b'{' => Kind::Object,
            b'"' => Kind::String,
            b't' | b'f' | b'n' => Kind::Literal,
            // Any other valid value starts with a digit or a minus sign.
            _ => Kind::Number,
        }
    }

    /// Returns the text of a list, an object or a string without its brackets or quotes.
    fn inner_text(self) -> &'a str {
        &self.text[1..self.text.len() - 1]
    }

    /// Returns the items of a list. For an object, returns its keys and its values in turn.
    pub(super) fn items(self) -> Values<'a> {
        Values {
            text: self.inner_text(),
        }
    }

    /// Returns the members of an object, sorted by their keys.
    pub(super) fn sorted_members(self) -> impl Iterator<Item = Member<'a>> {
        let keys_and_values = self.items();
        let keys = keys_and_values.step_by(2);
        let mut key_offsets: Vec<usize> = keys.map(|key| keys_and_values.offset_of(key)).collect();
        key_offsets.sort_by_key(|&offset| keys_and_values.value_at(offset).string_content());

        key_offsets.into_iter().filter_map(move |offset| {
            let mut from_key = keys_and_values.starting_at(offset);
            let key = from_key.next()?.string_content();
            let value = from_key.next()?;
            Some(Member { key, value })
        })
    }

    /// Returns the content of a string, with its escapes decoded. A string that has half of a
    /// surrogate pair cannot be decoded, and is returned as it is spelt.
    fn string_content(self) -> Cow<'a, str> {
        if !self.text.contains('\\') {
            return Cow::Borrowed(self.inner_text());
        }
        match serde_json::from_str(self.text) {
            Ok(decoded) => Cow::Owned(decoded),
            Err(_) => Cow::Borrowed(self.text),
        }
    }

    /// Returns the meaning of a value that is neither a list nor an object, in a form that can be
    /// compared with `==`. Strings are put in lower case if `rule` ignores case.
    pub(super) fn to_scalar(self, rule: CompareRule) -> Scalar<'a> {
        match self.kind() {
            Kind::String if rule.ignore_case => {
                Scalar::Text(Cow::Owned(self.string_content().to_ascii_lowercase()))
            }
            Kind::String => Scalar::Text(self.string_content()),
            Kind::Number => scalar_of_number(self.text),
            // The value is `true`, `false` or `null`, each of which has only one spelling.
            _ => Scalar::Text(Cow::Borrowed(self.text)),
        }
    }

    /// Returns a hash that is the same for all values that agree with this value under `rule`, if
    /// the rule's tolerance is left aside. The value lies inside `depth` lists and objects.
    pub(super) fn fingerprint(self, depth: usize, rule: CompareRule) -> u64 {
        let mut hasher = DefaultHasher::new();
        self.kind().hash(&mut hasher);
        match self.kind() {
            Kind::List if depth < rule.any_order => {
                // The order of this list is free, and a sum is the same in every order.
                let mut sum: u64 = 0;
                for item in self.items() {
                    sum = sum.wrapping_add(item.fingerprint(depth + 1, rule));
                }
                sum.hash(&mut hasher);
            }
            Kind::List => {
                for item in self.items() {
                    item.fingerprint(depth + 1, rule).hash(&mut hasher);
                }
            }
            Kind::Object => {
                for member in self.sorted_members() {
                    member.key.hash(&mut hasher);
                    member.value.fingerprint(depth + 1, rule).hash(&mut hasher);
                }
            }
            Kind::Literal | Kind::Number | Kind::String => self.to_scalar(rule).hash(&mut hasher),
        }
        hasher.finish()
    }
}

/// Returns the form in which the JSON number `text` is compared: its nearest `f64` if that has a
/// fraction, otherwise its exact digits, or its text if the exponent is too large to read.
fn scalar_of_number(text: &str) -> Scalar<'_> {
    if let Some(float) = number::parse_finite(text)
        && float.fract() != 0.0
    {
        return Scalar::Fraction(float.to_bits());
    }
    match Decimal::parse(text) {
        Some(decimal) => Scalar::Exact(decimal),
        None => Scalar::Text(Cow::Borrowed(text)),
    }
}

/// Returns how deep the lists and objects of `text` nest. The text must be valid JSON.
fn nesting_depth(text: &[u8]) -> usize {
    let mut depth = 0;
    let mut max_depth = 0;
    let mut in_string = false;
    let mut bytes = text.iter();
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => {
                // The escaped byte is skipped, because it may be a quote that ends no string.
                bytes.next();
            }
            b'"' => in_string = !in_string,
            b'[' | b'{' if !in_string => depth += 1,
            b']' | b'}' if !in_string => depth -= 1,
            _ => {}
        }
        max_depth = max_depth.max(depth);
    }
    max_depth
}
