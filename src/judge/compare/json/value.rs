//! JSON values as pieces of their text. No tree is built, so a large answer takes little memory.

use std::borrow::Cow;
use std::hash::{DefaultHasher, Hash, Hasher};

use serde::Deserialize;
use serde_json::Deserializer;
use serde_json::value::RawValue;

use crate::judge::compare::number::{self, Decimal};
use crate::model::{JsonFault, Rule};

/// How deep lists and objects may nest.
const MAX_DEPTH: usize = 100;

/// The text of one valid value.
#[derive(Clone, Copy)]
pub(super) struct Value<'a>(&'a str);

/// Valid values one after the other: those of a whole text, or the items of a list.
#[derive(Clone, Copy)]
pub(super) struct Values<'a>(&'a str);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    /// `true`, `false` or `null`.
    Word,
    Number,
    String,
    List,
    Object,
}

/// What all the spellings of a word, a number or a string have in common.
#[derive(PartialEq, Eq, Hash)]
pub(super) enum Scalar<'a> {
    Text(Cow<'a, str>),
    /// The bits of the nearest `f64`, since programs print that with more digits or with fewer.
    Fraction(u64),
    /// A number of which an `f64` would keep no fraction. Every digit counts.
    Exact(Decimal),
}

impl<'a> Values<'a> {
    pub(super) fn parse(text: &'a [u8]) -> Result<Self, JsonFault> {
        for value in Deserializer::from_slice(text).into_iter::<&RawValue>() {
            value.map_err(|error| JsonFault::Malformed(error.to_string()))?;
        }
        if depth_of(text) > MAX_DEPTH {
            return Err(JsonFault::TooDeep(MAX_DEPTH));
        }
        str::from_utf8(text)
            .map(Self)
            .map_err(|error| JsonFault::Malformed(error.to_string()))
    }

    /// The value, if there is exactly one.
    pub(super) fn only(mut self) -> Option<Value<'a>> {
        let first = self.next();
        if self.next().is_none() { first } else { None }
    }

    /// Where one of these values starts, which takes half the room of the value.
    pub(super) fn offset_of(self, value: Value<'a>) -> usize {
        value.0.as_ptr().addr() - self.0.as_ptr().addr()
    }

    /// The values from such an offset on.
    pub(super) fn starting_at(self, offset: usize) -> Self {
        Self(&self.0[offset..])
    }

    /// The value at such an offset.
    pub(super) fn at(self, offset: usize) -> Value<'a> {
        self.starting_at(offset)
            .next()
            .expect("a value starts at this offset")
    }
}

impl<'a> Iterator for Values<'a> {
    type Item = Value<'a>;

    fn next(&mut self) -> Option<Value<'a>> {
        let rest = self.0.trim_start_matches([' ', '\t', '\r', '\n', ',', ':']);
        let value = <&RawValue>::deserialize(&mut Deserializer::from_str(rest))
            .ok()?
            .get();
        self.0 = &rest[value.len()..];
        Some(Value(value))
    }
}

impl<'a> Value<'a> {
    pub(super) fn text(self) -> &'a str {
        self.0
    }

    /// As much of it as a message shows.
    pub(super) fn start(self) -> String {
        crate::support::text::clip(self.0, 60)
    }

    pub(super) fn kind(self) -> Kind {
        match self.0.as_bytes()[0] {
            b'[' => Kind::List,
            b'{' => Kind::Object,
            b'"' => Kind::String,
            b't' | b'f' | b'n' => Kind::Word,
            _ => Kind::Number,
        }
    }

    /// The items of a list, or the keys and the values of an object in turn.
    pub(super) fn items(self) -> Values<'a> {
        Values(&self.0[1..self.0.len() - 1])
    }

    /// The keys and the values of an object, in the order of the keys.
    pub(super) fn members(self) -> impl Iterator<Item = (Cow<'a, str>, Value<'a>)> {
        let items = self.items();
        let mut keys: Vec<usize> = items.step_by(2).map(|key| items.offset_of(key)).collect();
        keys.sort_by_key(|&offset| items.at(offset).string());
        keys.into_iter().filter_map(move |offset| {
            let mut member = items.starting_at(offset);
            Some((member.next()?.string(), member.next()?))
        })
    }

    /// The content of a string. One with half of a surrogate pair stays as it is spelt.
    fn string(self) -> Cow<'a, str> {
        if !self.0.contains('\\') {
            return self.0[1..self.0.len() - 1].into();
        }
        serde_json::from_str(self.0).map_or(self.0.into(), Cow::Owned)
    }

    /// For a value that is no list and no object.
    pub(super) fn scalar(self, rule: Rule) -> Scalar<'a> {
        match self.kind() {
            Kind::String if rule.ignore_case => {
                Scalar::Text(self.string().to_ascii_lowercase().into())
            }
            Kind::String => Scalar::Text(self.string()),
            Kind::Number => match number::float(self.0) {
                Some(float) if float.fract() != 0.0 => Scalar::Fraction(float.to_bits()),
                _ => Decimal::of(self.0).map_or(Scalar::Text(self.0.into()), Scalar::Exact),
            },
            _ => Scalar::Text(self.0.into()),
        }
    }

    /// A hash that all values have in common which agree with this one with no tolerance. The value
    /// lies inside `depth` lists and objects.
    pub(super) fn fingerprint(self, depth: usize, rule: Rule) -> u64 {
        let mut hasher = DefaultHasher::new();
        self.kind().hash(&mut hasher);
        match self.kind() {
            Kind::List if depth < rule.any_order => {
                let each = self.items().map(|item| item.fingerprint(depth + 1, rule));
                each.fold(0, u64::wrapping_add).hash(&mut hasher);
            }
            Kind::List => {
                for item in self.items() {
                    item.fingerprint(depth + 1, rule).hash(&mut hasher);
                }
            }
            Kind::Object => {
                for (key, value) in self.members() {
                    (key, value.fingerprint(depth + 1, rule)).hash(&mut hasher);
                }
            }
            _ => self.scalar(rule).hash(&mut hasher),
        }
        hasher.finish()
    }
}

/// How deep the lists and objects of valid JSON nest.
fn depth_of(text: &[u8]) -> usize {
    let mut depth = 0;
    let mut deepest = 0;
    let mut in_string = false;
    let mut bytes = text.iter();
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => _ = bytes.next(),
            b'"' => in_string = !in_string,
            b'[' | b'{' if !in_string => depth += 1,
            b']' | b'}' if !in_string => depth -= 1,
            _ => {}
        }
        deepest = deepest.max(depth);
    }
    deepest
}
