//! What the tokens of a Rust file show of it, even while it is half written: whether it is a program,
//! and what it asks of the crate around it.
//!
//! The build script of `problems/` has this file too, so it uses only `std`.

use std::ops::Range;

/// A word, a literal, `::` or any other single character.
struct Token {
    range: Range<usize>,
    /// How many brackets are open around it.
    depth: usize,
}

/// A source, and its tokens.
pub struct Shape<'a> {
    text: &'a str,
    tokens: Vec<Token>,
    /// Whether every bracket, string and comment is closed.
    pub is_whole: bool,
}

/// Something in a source that names another file, from the source's own folder on.
pub enum Reference<'a> {
    /// The string of an `include!` or its kin, or of a `#[path]`.
    Literal {
        /// Where the path starts, and what it is.
        at: usize,
        path: &'a str,
    },
    /// `mod NAME;`, or `mod NAME { … }` with one of those inside.
    Module {
        /// Where the item starts.
        at: usize,
        name: &'a str,
        is_inline: bool,
    },
}

impl<'a> Shape<'a> {
    /// Splits `text`, which need not be valid Rust.
    pub fn of(text: &'a str) -> Self {
        let mut at = text.len() - text.trim_start_matches('\u{feff}').len();
        if text[at..].starts_with("#!/") {
            at += text[at..].find('\n').unwrap_or(0);
        }
        let (mut tokens, mut depth, mut is_whole) = (Vec::new(), 0_usize, true);
        while at < text.len() {
            let rest = &text[at..];
            let Some(len) = length(rest) else {
                return Self {
                    text,
                    tokens,
                    is_whole: false,
                };
            };
            if rest.starts_with([')', ']', '}']) {
                is_whole &= depth > 0;
                depth = depth.saturating_sub(1);
            }
            if !(rest.starts_with(char::is_whitespace) || is_comment(rest)) {
                tokens.push(Token {
                    range: at..at + len,
                    depth,
                });
            }
            depth += usize::from(rest.starts_with(['(', '[', '{']));
            at += len;
        }
        Self {
            text,
            tokens,
            is_whole: is_whole && depth == 0,
        }
    }

    /// The text of a token, which is empty outside the list.
    pub fn token(&self, index: usize) -> &'a str {
        self.tokens
            .get(index)
            .map_or("", |token| &self.text[token.range.clone()])
    }

    /// The text of each token.
    pub fn tokens(&self) -> impl Iterator<Item = &'a str> {
        (0..self.tokens.len()).map(|index| self.token(index))
    }

    /// Where a token is, in bytes.
    pub fn range(&self, index: usize) -> Range<usize> {
        self.tokens[index].range.clone()
    }

    /// The index of each run of these tokens, which spaces divide.
    pub fn find<'s>(&'s self, run: &'s str) -> impl Iterator<Item = usize> + 's {
        let matches = move |start: &usize| {
            run.split(' ')
                .zip(*start..)
                .all(|(token, index)| self.token(index) == token)
        };
        (0..self.tokens.len()).filter(matches)
    }

    /// Whether there is such a run.
    pub fn has(&self, run: &str) -> bool {
        self.find(run).next().is_some()
    }

    /// Where each top-level `main` gets its name, and whether that is by a plain `use`. A `cfg` may
    /// choose between several.
    pub fn mains(&self) -> impl Iterator<Item = (Range<usize>, bool)> {
        let named = self
            .find("fn main")
            .chain(self.find("as main ;"))
            .map(|at| (at + 1, false));
        let all = named.chain(self.find(":: main ;").map(|at| (at + 1, true)));
        all.filter(|it| self.tokens[it.0].depth == 0)
            .map(|(at, is_import)| (self.range(at), is_import))
    }

    /// Whether it has a `fn main`, and does not itself register a main solution.
    pub fn is_program(&self) -> bool {
        let is_main = |call: usize| {
            let mut arguments = self.inside(call + 2);
            match arguments.find(|&at| self.token(at) == "name" && self.token(at + 1) == "=") {
                _ if self.token(call + 3) == "generator" && self.token(call + 4) == "=" => false,
                Some(name) => self.token(name + 2) == "\"main\"",
                None => self.token(call + 4) != "=" || self.token(call + 3) == "function",
            }
        };
        self.mains().next().is_some()
            && (self.has("macro_rules ! register") || !self.find("register !").any(is_main))
    }

    /// Whether `crate::lib` occurs, and can only mean the archive's library.
    pub fn wants_library(&self) -> bool {
        let is_own = |run| self.find(run).any(|at| self.tokens[at].depth == 0);
        let is_listed = |at: usize| {
            self.inside(at + 2)
                .any(|it| self.token(it) == "lib" && self.token(it - 1) != "::")
        };
        (self.has("crate :: lib") || self.find("crate :: {").any(is_listed))
            && !["mod lib", "as lib", "crate lib"].into_iter().any(is_own)
    }

    /// The other files that it names.
    pub fn references(&self) -> Vec<Reference<'a>> {
        let literal = |index: usize| {
            let (before, rest) = self.token(index).split_once('"')?;
            let at = self.range(index).start + before.len() + 1;
            Some(Reference::Literal {
                at,
                path: rest.rsplit_once('"')?.0,
            })
        };
        let calls = ["include !", "include_str !", "include_bytes !"].map(|it| self.find(it));
        let arguments = calls.into_iter().flatten().map(|call| call + 3);
        let arguments = arguments.map(|at| {
            if self.token(at) == "concat" {
                at + 3
            } else {
                at
            }
        });
        let mut all = Vec::from_iter(arguments.filter_map(literal));
        for keyword in self.find("mod").filter(|&at| self.tokens[at].depth == 0) {
            let is_inline = self.token(keyword + 2) == "{";
            let is_filed = |at: usize| self.token(at) == "mod" && self.token(at + 2) == ";";
            if !is_filed(keyword) && !self.inside(keyword + 2).any(is_filed) {
                continue;
            }
            let ends_item = |&at: &usize| {
                (self.tokens[at].depth == 0 && matches!(self.token(at), ";" | "}"))
                    || (self.token(at) == "]" && self.is_inner_attribute(at))
            };
            let start = (0..keyword).rfind(ends_item).map_or(0, |end| end + 1);
            let is_path = |&at: &usize| self.token(at) == "path" && self.token(at + 1) == "=";
            let paths = Vec::from_iter((start..keyword).filter(is_path));
            if paths.is_empty() {
                let name = self.token(keyword + 1).trim_start_matches("r#");
                all.push(Reference::Module {
                    at: self.range(start).start,
                    name,
                    is_inline,
                });
            }
            all.extend(paths.into_iter().filter_map(|at| literal(at + 2)));
        }
        all
    }

    /// Whether this `]` closes a `#![` of the file itself.
    fn is_inner_attribute(&self, close: usize) -> bool {
        let open = (0..close)
            .rfind(|&at| self.tokens[at].depth == 0)
            .unwrap_or(0);
        self.tokens[close].depth == 0 && self.token(open.wrapping_sub(1)) == "!"
    }

    /// The tokens inside the bracket that opens at this index.
    fn inside(&self, open: usize) -> impl Iterator<Item = usize> {
        let outer = self.tokens.get(open).map_or(0, |token| token.depth);
        (open + 1..self.tokens.len()).take_while(move |&at| self.tokens[at].depth > outer)
    }
}

fn is_letter(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

fn is_comment(text: &str) -> bool {
    text.starts_with("//") || text.starts_with("/*")
}

/// The length of the token, comment or space that `text` starts with. `None` if it never ends.
fn length(text: &str) -> Option<usize> {
    let word = |text: &str| text.len() - text.trim_start_matches(is_letter).len();
    let (prefix, rest) = text.split_at(word(text));
    let hashes = &rest[..rest.len() - rest.trim_start_matches('#').len()];
    if matches!(prefix, "r" | "br" | "cr") && rest[hashes.len()..].starts_with('"') {
        let start = prefix.len() + hashes.len() + 1;
        return Some(start + text[start..].find(&format!("\"{hashes}"))? + 1 + hashes.len());
    }
    let mut characters = text.chars();
    Some(
        match (characters.next()?, characters.next(), characters.next()) {
            ('r', Some('#'), _) => 2 + word(&text[2..]),
            _ if !prefix.is_empty() => prefix.len(),
            ('/', Some('/'), _) => text.find('\n').unwrap_or(text.len()),
            ('/', Some('*'), _) => comment_length(text.as_bytes())?,
            ('"', ..) | ('\'', Some('\\'), _) | ('\'', _, Some('\'')) => {
                quoted_length(text.as_bytes())?
            }
            (':', Some(':'), _) => 2,
            (other, ..) => other.len_utf8(),
        },
    )
}

fn comment_length(text: &[u8]) -> Option<usize> {
    let (mut at, mut depth) = (2, 1);
    while depth > 0 {
        (at, depth) = match text.get(at..at + 2)? {
            b"/*" => (at + 2, depth + 1),
            b"*/" => (at + 2, depth - 1),
            _ => (at + 1, depth),
        };
    }
    Some(at)
}

fn quoted_length(text: &[u8]) -> Option<usize> {
    let mut at = 1;
    while *text.get(at)? != text[0] {
        at += 1 + usize::from(text[at] == b'\\');
    }
    Some(at + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_top_level_main_makes_a_program() {
        let is_program = |text: &str| Shape::of(text).is_program();
        for before in [
            "\u{feff}#!/bin/sh it's\n",
            r##"const A: [&str; 2] = [r#""{"#, "\"{"]; /* /* { */ { */ // {"##,
            r"fn f<'a>(_: &'a u8) { let _ = ['{', '\'', b'(' as char, '大']; }",
            "register!(checker = check); register!(function = f, name = \"brute\");",
            "register!(generator = generate, name = \"main\");",
            "macro_rules! register { ($a:expr) => {} } register!(1);",
        ] {
            let text = format!("{before}\npub fn main() {{}}");
            assert!(is_program(&text) && Shape::of(&text).is_whole, "{text}");
        }
        for text in [
            "mod a { fn main() {} } // fn main() {}",
            "fn main() {} register!(Sum);",
            "fn main() {} casebook::register!(function = f);",
            "fn main() {} register!(solution = Sum, name = \"main\");",
        ] {
            assert!(!is_program(text), "{text}");
        }
        assert!(is_program("fn main() { \"") && !Shape::of("fn main() {").is_whole);
    }

    #[test]
    fn references_are_found_where_they_start() {
        let text = "#![allow(x)] #[macro_use] mod a; mod b { mod c; } mod d {} \
                    #[path = \"e.rs\"] mod e; const F: &str = include_str!(concat!(r\"f\", \"g\"));";
        let starts = Shape::of(text)
            .references()
            .into_iter()
            .map(|reference| match reference {
                Reference::Literal { at, .. } | Reference::Module { at, .. } => &text[at..at + 5],
            });
        assert_eq!(
            Vec::from_iter(starts),
            ["f\", \"", "#[mac", "mod b", "e.rs\""]
        );
    }
}
