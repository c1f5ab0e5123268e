//! A YAML document whose values know their line, so that errors can name the line.
//!
//! Scalars stay text, because only the reader of a key knows whether `1e-6` or `01` is a number.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fmt::Display;
use std::rc::Rc;

use anyhow::{Error, Result, anyhow, bail};
use yaml_rust2::parser::{Event, Parser};
use yaml_rust2::scanner::{Marker, TScalarStyle};

use super::package::Package;

/// How deep lists and maps may nest.
const MAX_DEPTH: usize = 32;

/// How large a document may be with its aliases expanded, in bytes.
const MAX_EXPANDED_SIZE: usize = 64 << 20;

/// The parser gives this anchor id to a value that has no anchor.
const NO_ANCHOR: usize = 0;

/// A value in a document. A missing key reads as null, so calls of [`Node::get`] can be chained.
#[derive(Clone, Default)]
pub struct Node {
    /// What messages call the document.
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

/// Parses the only document in `text`, which must be a map or empty. Errors call it `file`.
pub fn parse(text: &str, file: &str) -> Result<Node> {
    let mut loader = Loader {
        parser: Parser::new_from_str(text),
        file: file.into(),
        anchors: HashMap::new(),
        expanded_size: 0,
    };
    let root = match loader.next_node(0)? {
        Some(root) => {
            loader.ensure_no_further_document()?;
            root
        }
        None => Node {
            file: file.into(),
            ..Node::default()
        },
    };
    root.ensure_map_or_null()?;
    Ok(root)
}

impl Node {
    /// Returns the value of `key` in this map. Of equal keys, the last counts. If the key is
    /// missing, or this value is no map, returns a null that has the line of this value.
    pub fn get(&self, key: &str) -> Node {
        let entries = self.entries().unwrap_or_default();
        match entries.iter().rfind(|(name, _)| **name == *key) {
            Some((_, value)) => value.clone(),
            None => Node {
                value: Value::Null,
                ..self.clone()
            },
        }
    }

    /// Whether this value is a map that has `key`, even with null as the key's value.
    pub fn has_key(&self, key: &str) -> bool {
        let entries = self.entries().unwrap_or_default();
        entries.iter().any(|(name, _)| **name == *key)
    }

    /// Returns this value, or `fallback` if this value is null.
    pub fn or(self, fallback: Node) -> Node {
        if self.is_null() { fallback } else { self }
    }

    /// Whether this value is null or missing.
    pub fn is_null(&self) -> bool {
        matches!(self.value, Value::Null)
    }

    /// Whether this value is a map.
    pub fn is_map(&self) -> bool {
        matches!(self.value, Value::Map(_))
    }

    /// Whether this value is a scalar that is meant as text even if it looks like a number.
    pub fn is_quoted(&self) -> bool {
        self.is_quoted
    }

    /// Returns the text of a scalar, or `None` for a null, a list or a map.
    pub fn as_text(&self) -> Option<&str> {
        match &self.value {
            Value::Text(text) => Some(text),
            _ => None,
        }
    }

    /// Reads a scalar with `parse`. Returns `None` for a null. If this value is no scalar or
    /// `parse` refuses it, the error says that `wanted` was expected.
    pub fn read<T>(&self, wanted: &str, parse: impl Fn(&str) -> Option<T>) -> Result<Option<T>> {
        if self.is_null() {
            return Ok(None);
        }
        match self.as_text().and_then(parse) {
            Some(parsed) => Ok(Some(parsed)),
            None => Err(self.error(format_args!("expected {wanted}"))),
        }
    }

    /// Returns the items of a list. A null has no items, and any other value is an error.
    pub fn items(&self) -> Result<&[Node]> {
        match &self.value {
            Value::Null => Ok(&[]),
            Value::List(items) => Ok(items),
            _ => Err(self.error("expected a list")),
        }
    }

    /// Returns the keys and values of a map, in order. A null has no entries, and any other value
    /// is an error.
    pub fn entries(&self) -> Result<&[(Rc<str>, Node)]> {
        match &self.value {
            Value::Null => Ok(&[]),
            Value::Map(entries) => Ok(entries),
            _ => Err(self.error("expected lines of `key: value`")),
        }
    }

    /// Fails if this value is a scalar or a list.
    pub fn ensure_map_or_null(&self) -> Result<()> {
        self.entries()?;
        Ok(())
    }

    /// Returns the words of a scalar, or the items of a list of scalars. A null has no words.
    pub fn words(&self) -> Result<Vec<String>> {
        if let Some(text) = self.as_text() {
            return Ok(text.split_whitespace().map(String::from).collect());
        }
        let mut words = Vec::new();
        for item in self.items()? {
            let Some(word) = item.as_text() else {
                return Err(item.error("expected a word"));
            };
            words.push(word.to_owned());
        }
        Ok(words)
    }

    /// Tells `package` of the keys that this map repeats, and of each key that is not in
    /// `known_keys`, which is a list separated by spaces.
    pub fn note_ignored_keys(&self, known_keys: &str, package: &mut Package) {
        let entries = self.entries().unwrap_or_default();
        let keys = entries.iter().map(|(key, _)| &**key);
        package.note_unknown_keys(&self.file, keys, known_keys);

        // A repeated key is no error, because the tools of the formats take its last value too.
        let mut seen_keys = HashSet::new();
        let mut repeated_keys = BTreeSet::new();
        for (key, _) in entries {
            if !seen_keys.insert(key) {
                repeated_keys.insert(key.to_string());
            }
        }
        let repeated_keys: Vec<String> = repeated_keys.into_iter().collect();
        let summary = format!(
            "{}: only the last value of these repeated keys counts",
            self.file
        );
        package.note_all(&summary, &repeated_keys);
    }

    /// Returns an error that names the file and the line of this value.
    pub fn error(&self, message: impl Display) -> Error {
        anyhow!("{}:{}: {message}", self.file, self.line.max(1))
    }
}

/// Builds [`Node`]s from the events of the parser.
struct Loader<'a> {
    parser: Parser<std::str::Chars<'a>>,
    file: Rc<str>,
    /// The values that have an anchor, by the parser's id of the anchor.
    anchors: HashMap<usize, AnchoredValue>,
    /// How many bytes the document so far would take if each alias were a copy of its value.
    expanded_size: usize,
}

/// A value that aliases can refer to.
#[derive(Clone, Default)]
struct AnchoredValue {
    value: Value,
    /// How many bytes each alias of the value adds to the expanded document.
    expanded_size: usize,
}

impl Loader<'_> {
    /// Reads the next value, which lies inside `depth` lists and maps. Returns `None` at the end of
    /// the list, map or document. Fails if the document is too deep or too large.
    fn next_node(&mut self, depth: usize) -> Result<Option<Node>> {
        let (event, marker) = self.next_event()?;
        let mut node = Node {
            file: self.file.clone(),
            line: marker.line(),
            ..Node::default()
        };
        if depth > MAX_DEPTH {
            return Err(node.error(format_args!(
                "values are nested more than {MAX_DEPTH} levels deep"
            )));
        }

        let size_before = self.expanded_size;
        self.expanded_size += size_of::<Node>();
        let anchor_id = match event {
            Event::Nothing | Event::StreamStart | Event::DocumentStart => {
                return self.next_node(depth);
            }
            Event::StreamEnd | Event::DocumentEnd | Event::SequenceEnd | Event::MappingEnd => {
                return Ok(None);
            }
            Event::Alias(target_id) => {
                let target = self.anchors.get(&target_id).cloned().unwrap_or_default();
                node.value = target.value;
                self.expanded_size += target.expanded_size;
                NO_ANCHOR
            }
            Event::Scalar(text, style, anchor_id, _tag) => {
                self.expanded_size += text.len();
                node.is_quoted = style != TScalarStyle::Plain;
                if !is_null_scalar(&text, style) {
                    node.value = Value::Text(text.into());
                }
                anchor_id
            }
            Event::SequenceStart(anchor_id, _tag) => {
                node.value = self.read_list(depth + 1)?;
                anchor_id
            }
            Event::MappingStart(anchor_id, _tag) => {
                node.value = self.read_map(depth + 1)?;
                anchor_id
            }
        };
        self.ensure_not_too_large(&node)?;

        if anchor_id != NO_ANCHOR {
            let anchored = AnchoredValue {
                value: node.value.clone(),
                expanded_size: self.expanded_size - size_before,
            };
            self.anchors.insert(anchor_id, anchored);
        }
        Ok(Some(node))
    }

    /// Reads the rest of the text after the first document, and fails if it has another value.
    fn ensure_no_further_document(&mut self) -> Result<()> {
        loop {
            let (event, marker) = self.next_event()?;
            match event {
                Event::StreamEnd => return Ok(()),
                Event::DocumentStart | Event::DocumentEnd => {}
                // A final line of `---` starts an empty document, in which nothing is lost.
                Event::Scalar(text, style, ..) if is_null_scalar(&text, style) => {}
                _ => bail!(
                    "{}:{}: a second YAML document starts here; join it to the first, or remove it",
                    self.file,
                    marker.line()
                ),
            }
        }
    }

    /// Returns the parser's next event and its position. Fails at a syntax error.
    fn next_event(&mut self) -> Result<(Event, Marker)> {
        match self.parser.next_token() {
            Ok(token) => Ok(token),
            Err(error) => bail!(
                "{}:{}: this is not YAML: {}",
                self.file,
                error.marker().line(),
                error.info()
            ),
        }
    }

    /// Fails, at the line of `last_node`, if the document so far expands to too many bytes.
    fn ensure_not_too_large(&self, last_node: &Node) -> Result<()> {
        if self.expanded_size > MAX_EXPANDED_SIZE {
            let limit = MAX_EXPANDED_SIZE >> 20;
            let message = format!("the document expands to more than {limit} MiB");
            return Err(last_node.error(message));
        }
        Ok(())
    }

    /// Reads the items of a list that has just started. The items lie at `depth`.
    fn read_list(&mut self, depth: usize) -> Result<Value> {
        let mut items = Vec::new();
        while let Some(item) = self.next_node(depth)? {
            items.push(item);
        }
        Ok(Value::List(items.into()))
    }

    /// Reads the entries of a map that has just started. The entries lie at `depth`.
    fn read_map(&mut self, depth: usize) -> Result<Value> {
        let mut own_entries: Vec<(Rc<str>, Node)> = Vec::new();
        let mut merged_entries = Vec::new();
        while let Some(key) = self.next_node(depth)? {
            let value = self.next_node(depth)?.unwrap_or_default();
            match key.as_text() {
                // The key `<<` merges another map into this map. The entries of a later merge go to
                // the front, since the last of equal keys is the one that counts.
                Some("<<") => {
                    merged_entries.splice(0..0, value.entries()?.iter().cloned());
                }
                Some(name) => own_entries.push((name.into(), value)),
                None => return Err(key.error("expected a word as the key")),
            }
        }

        // A key that replaces a merged one does so on purpose, and must not look repeated.
        let own_keys: HashSet<&Rc<str>> = own_entries.iter().map(|(key, _)| key).collect();
        merged_entries.retain(|(key, _)| !own_keys.contains(key));
        Ok(Value::Map([merged_entries, own_entries].concat().into()))
    }
}

/// Whether a scalar with this `text`, written in this `style`, means null.
fn is_null_scalar(text: &str, style: TScalarStyle) -> bool {
    style == TScalarStyle::Plain && matches!(text, "" | "~" | "null")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse_error(text: &str) -> String {
        parse(text, "a.yaml").err().expect("an error").to_string()
    }

    #[test]
    fn scalars_keep_their_spelling_and_line() {
        let root = parse("a: 01\nb:\n  c: [1e-6, x y]\nd: ~\n", "a.yaml").unwrap();
        assert_eq!(root.get("a").as_text(), Some("01"));

        let list = root.get("b").get("c");
        assert_eq!(list.words().unwrap(), ["1e-6", "x y"]);
        assert_eq!(list.error("no").to_string(), "a.yaml:3: no");

        assert!(root.get("d").is_null());
        assert!(root.get("e").get("f").is_null());
    }

    #[test]
    fn a_merged_map_gives_way_to_the_keys_beside_it() {
        let root = parse("a: &base {x: 1, y: 2}\nb: {y: 3, <<: *base}\n", "a.yaml").unwrap();
        assert_eq!(root.get("b").get("x").as_text(), Some("1"));
        assert_eq!(root.get("b").get("y").as_text(), Some("3"));
    }

    #[test]
    fn a_repeated_key_gets_a_note_but_a_replaced_merged_key_does_not() {
        let text = "a: &base {x: 1, y: 2}\nb: {<<: *base, y: 3, z: 4, z: 5}\n";
        let map = parse(text, "a.yaml").unwrap().get("b");
        assert_eq!(map.get("z").as_text(), Some("5"));

        let mut package = Package::default();
        map.note_ignored_keys("x y z", &mut package);
        let note = "a.yaml: only the last value of these repeated keys counts: z";
        assert_eq!(package.notes, [note]);
    }

    #[test]
    fn a_second_document_is_refused_unless_it_is_empty() {
        assert!(parse_error("a: 1\n---\nb: 2\n").starts_with("a.yaml:3: a second YAML document"));
        assert!(parse_error("---\n---\nb: 2\n").contains("a second YAML document"));
        for text in [
            "",
            "# nothing\n",
            "---\na: 1\n...\n",
            "a: 1\n---\n# nothing\n",
        ] {
            assert!(parse(text, "a.yaml").is_ok(), "{text}");
        }
    }

    #[test]
    fn aliases_and_nesting_are_bounded() {
        // Each line doubles the size of the line before it.
        let mut doubling = "a0: &a0 [x, x]\n".to_owned();
        for n in 1..60 {
            doubling += &format!("a{n}: &a{n} [*a{0}, *a{0}]\n", n - 1);
        }
        assert!(parse_error(&doubling).contains("expands to more than"));

        let nested = format!("a:\n  {}x", "- ".repeat(10_000));
        assert!(parse_error(&nested).contains("nested more than"));
    }
}
