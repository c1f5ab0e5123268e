//! A YAML document whose values know their line, so that errors can name it.
//!
//! Scalars stay text: the reader of each key knows whether `1e-6` or `01` is a number.

use std::collections::HashMap;
use std::fmt::Display;
use std::rc::Rc;

use anyhow::{Error, Result, anyhow};
use yaml_rust2::parser::{Event, Parser};
use yaml_rust2::scanner::TScalarStyle;

use super::package::Package;
use crate::support::text;

const MAX_DEPTH: usize = 32;

/// How large a document may be with its aliases expanded, in bytes.
const MAX_WEIGHT: usize = 64 << 20;

/// A value in a document. A missing key reads as null.
#[derive(Clone, Default)]
pub struct Node {
    file: Rc<str>,
    line: usize,
    value: Value,
    is_quoted: bool,
}

#[derive(Clone, Default)]
enum Value {
    #[default]
    Null,
    Text(Rc<str>),
    List(Rc<[Node]>),
    Map(Rc<[(Rc<str>, Node)]>),
}

/// Parses the first document in `text`, which must be a map or empty. Errors call it `file`.
pub fn parse(text: &str, file: &str) -> Result<Node> {
    let parser = Parser::new_from_str(text);
    let mut loader = Loader {
        parser,
        file: file.into(),
        anchors: HashMap::new(),
        weight: 0,
    };
    let root = loader.next(0)?.unwrap_or_else(|| Node {
        file: file.into(),
        ..Node::default()
    });
    root.entries()?;
    Ok(root)
}

impl Node {
    /// The value of `key` in this map.
    pub fn get(&self, key: &str) -> Node {
        let found = self
            .entries()
            .ok()
            .and_then(|all| all.iter().rfind(|(k, _)| **k == *key));
        found.map_or_else(
            || Node {
                value: Value::Null,
                ..self.clone()
            },
            |(_, node)| node.clone(),
        )
    }

    /// This value, or `other` if it is null.
    pub fn or(self, other: Node) -> Node {
        if self.is_null() { other } else { self }
    }

    /// Whether it is null or missing.
    pub fn is_null(&self) -> bool {
        matches!(self.value, Value::Null)
    }

    /// Whether it has keys.
    pub fn is_map(&self) -> bool {
        matches!(self.value, Value::Map(_))
    }

    /// Whether it is a scalar that is text even if it looks like a number.
    pub fn is_quoted(&self) -> bool {
        self.is_quoted
    }

    /// Its text, if it is a scalar.
    pub fn as_text(&self) -> Option<&str> {
        if let Value::Text(text) = &self.value {
            Some(text)
        } else {
            None
        }
    }

    /// Reads a scalar with `parse`. The error says that `wanted` was expected.
    pub fn read<T>(&self, wanted: &str, parse: impl Fn(&str) -> Option<T>) -> Result<Option<T>> {
        if self.is_null() {
            return Ok(None);
        }
        let parsed = self.as_text().and_then(parse);
        parsed
            .map(Some)
            .ok_or_else(|| self.error(format_args!("expected {wanted}")))
    }

    /// The items of a list.
    pub fn items(&self) -> Result<&[Node]> {
        match &self.value {
            Value::Null => Ok(&[]),
            Value::List(items) => Ok(items),
            _ => Err(self.error("expected a list")),
        }
    }

    /// The keys and values of a map, in order.
    pub fn entries(&self) -> Result<&[(Rc<str>, Node)]> {
        match &self.value {
            Value::Null => Ok(&[]),
            Value::Map(entries) => Ok(entries),
            _ => Err(self.error("expected lines of `key: value`")),
        }
    }

    /// The words of a scalar, or the scalars of a list.
    pub fn words(&self) -> Result<Vec<String>> {
        if let Some(text) = self.as_text() {
            return Ok(text.split_whitespace().map(String::from).collect());
        }
        let word = |item: &Node| {
            item.as_text()
                .map(String::from)
                .ok_or_else(|| item.error("expected a word"))
        };
        self.items()?.iter().map(word).collect()
    }

    /// Notes each key of this map that is none of the words of `known`.
    pub fn note_unknown_keys(&self, known: &str, package: &mut Package) {
        const SHOWN: usize = 16;
        let keys = self
            .entries()
            .unwrap_or_default()
            .iter()
            .map(|(key, _)| &**key);
        let mut unknown = keys.filter(|key| !known.split(' ').any(|word| word == *key));
        for key in unknown.by_ref().take(SHOWN) {
            let near = text::suggest(key, known.split(' '));
            package.note(format!(
                "{}: the unknown key `{key}` was ignored{near}",
                self.file
            ));
        }
        if let more @ 1.. = unknown.count() {
            package.note(format!("{}: and so were {more} more", self.file));
        }
    }

    /// An error at this value's line.
    pub fn error(&self, message: impl Display) -> Error {
        anyhow!("{}:{}: {message}", self.file, self.line.max(1))
    }
}

struct Loader<'a> {
    parser: Parser<std::str::Chars<'a>>,
    file: Rc<str>,
    /// Each anchored value, with the weight that an alias of it adds.
    anchors: HashMap<usize, (Value, usize)>,
    weight: usize,
}

impl Loader<'_> {
    /// The next value, or `None` at the end of the list, map or document.
    fn next(&mut self, depth: usize) -> Result<Option<Node>> {
        let (event, marker) = self.parser.next_token().map_err(|error| {
            anyhow!(
                "{}:{}: this is not YAML: {}",
                self.file,
                error.marker().line(),
                error.info()
            )
        })?;
        let mut node = Node {
            file: self.file.clone(),
            line: marker.line(),
            ..Node::default()
        };
        if depth > MAX_DEPTH {
            return Err(node.error(format_args!("values nest more than {MAX_DEPTH} deep")));
        }
        let weight_before = self.weight;
        self.weight += size_of::<Node>();
        let anchor = match event {
            Event::Nothing | Event::StreamStart | Event::DocumentStart => return self.next(depth),
            Event::StreamEnd | Event::DocumentEnd | Event::SequenceEnd | Event::MappingEnd => {
                return Ok(None);
            }
            Event::Alias(anchor) => {
                let (value, weight) = self.anchors.get(&anchor).cloned().unwrap_or_default();
                node.value = value;
                self.weight += weight;
                0
            }
            Event::Scalar(text, style, anchor, _) => {
                self.weight += text.len();
                node.is_quoted = style != TScalarStyle::Plain;
                if node.is_quoted || !matches!(&*text, "" | "~" | "null") {
                    node.value = Value::Text(text.into());
                }
                anchor
            }
            Event::SequenceStart(anchor, _) => {
                let items = std::iter::from_fn(|| self.next(depth + 1).transpose());
                node.value = Value::List(items.collect::<Result<_>>()?);
                anchor
            }
            Event::MappingStart(anchor, _) => {
                node.value = self.map(depth + 1)?;
                anchor
            }
        };
        if self.weight > MAX_WEIGHT {
            let limit = MAX_WEIGHT >> 20;
            return Err(node.error(format_args!(
                "the document expands to more than {limit} MiB"
            )));
        }
        if anchor != 0 {
            self.anchors
                .insert(anchor, (node.value.clone(), self.weight - weight_before));
        }
        Ok(Some(node))
    }

    fn map(&mut self, depth: usize) -> Result<Value> {
        let mut entries = Vec::new();
        while let Some(key) = self.next(depth)? {
            let value = self.next(depth)?.unwrap_or_default();
            match key.as_text() {
                // Merged entries go first, since the last of equal keys is the one that counts.
                Some("<<") => drop(entries.splice(0..0, value.entries()?.iter().cloned())),
                Some(name) => entries.push((name.into(), value)),
                None => return Err(key.error("expected a word as the key")),
            }
        }
        Ok(Value::Map(entries.into()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn error(text: &str) -> String {
        parse(text, "a.yaml").err().expect("an error").to_string()
    }

    #[test]
    fn scalars_keep_their_spelling_and_line() {
        let root = parse("a: 01\nb:\n  c: [1e-6, x y]\nd: ~\n", "a.yaml").unwrap();
        assert_eq!(root.get("a").as_text(), Some("01"));
        assert_eq!(root.get("b").get("c").words().unwrap(), ["1e-6", "x y"]);
        assert_eq!(
            root.get("b").get("c").error("no").to_string(),
            "a.yaml:3: no"
        );
        assert!(root.get("d").is_null() && root.get("e").get("f").is_null());
    }

    #[test]
    fn a_merged_map_gives_way_to_the_keys_beside_it() {
        let root = parse("a: &base {x: 1, y: 2}\nb: {y: 3, <<: *base}\n", "a.yaml").unwrap();
        assert_eq!(root.get("b").get("x").as_text(), Some("1"));
        assert_eq!(root.get("b").get("y").as_text(), Some("3"));
    }

    #[test]
    fn aliases_and_nesting_are_bounded() {
        let mut text = "a0: &a0 [x, x]\n".to_owned();
        for n in 1..60 {
            text += &format!("a{n}: &a{n} [*a{0}, *a{0}]\n", n - 1);
        }
        assert!(error(&text).contains("expands to more than"));
        assert!(error(&format!("a:\n  {}x", "- ".repeat(10_000))).contains("nest more than"));
    }
}
