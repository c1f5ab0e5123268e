//! What an `impl` is about, and what a macro called among items may define.

use std::collections::BTreeSet;

use super::imports::NamePath;
use super::mentions::Mentions;
use super::tokens::{Class, Token, after, text_at};

/// The trait and the types that an `impl` names. It is of no use unless all of them are.
#[derive(Default)]
pub(super) struct Header {
    pub paths: Vec<NamePath>,
    /// Whether a macro's arguments fill in a part of it.
    pub has_variables: bool,
}

impl Header {
    /// Reads the header of the first `impl` in `tokens`.
    pub fn of(tokens: &[Token]) -> Self {
        let start = 1 + find(tokens, 0, &["impl"]);
        let subject = after_generics(tokens, start);
        let end = find(tokens, subject, &["where", "{"]);
        let (Some(generics), Some(subject)) =
            (tokens.get(start..subject), tokens.get(subject..end))
        else {
            return Self::default();
        };
        let is_parameter = |path: &NamePath| {
            let declares = |pair: &[Token]| matches!(&*pair[0].text, "<" | "," | "const");
            generics
                .windows(2)
                .any(|pair| declares(pair) && pair[1].text == path[0])
        };
        Self {
            paths: Mentions::of(subject)
                .paths
                .into_iter()
                .filter(|p| !is_parameter(p))
                .collect(),
            has_variables: subject.iter().any(|token| token.class == Class::Variable),
        }
    }
}

/// The items that can be seen in a macro's definition or in its arguments.
#[derive(Default)]
pub(super) struct Outline {
    /// The names of those that are spelled out.
    pub names: BTreeSet<String>,
    /// Whether some item takes its name from the macro's arguments.
    pub has_variable_names: bool,
    /// The header of each `impl`.
    pub impls: Vec<Header>,
    /// Whether one of the items is a trait.
    pub has_trait: bool,
}

impl Outline {
    /// Adds the items in `tokens`.
    pub fn scan(&mut self, tokens: &[Token]) {
        let mut at = 0;
        while at < tokens.len() {
            let keyword = text_at(tokens, at);
            match keyword {
                "impl" => self.impls.push(Header::of(&tokens[at..])),
                "const" | "enum" | "fn" | "mod" | "static" | "struct" | "trait" | "type" => {
                    let skip = usize::from(matches!(text_at(tokens, at + 1), "mut" | "ref"));
                    match tokens.get(at + 1 + skip) {
                        Some(name) if name.class == Class::Word => {
                            self.names.insert(name.text.clone());
                        }
                        Some(name) if name.class == Class::Variable => {
                            self.has_variable_names = true;
                        }
                        _ => {}
                    }
                }
                _ => {}
            }
            self.has_trait |= keyword == "trait";
            // What these hold is not an item of the module.
            let has_body = matches!(keyword, "impl" | "trait" | "fn");
            at = if has_body {
                after(tokens, find(tokens, at, &["{", ";"]))
            } else {
                at + 1
            };
        }
    }
}

/// The first of `texts` from `at` on that is in no deeper bracket, or the end of the tokens.
pub(super) fn find(tokens: &[Token], mut at: usize, texts: &[&str]) -> usize {
    while at < tokens.len() && !texts.contains(&text_at(tokens, at)) {
        at = after(tokens, at);
    }
    at.min(tokens.len())
}

/// The index after the `<...>` at `at`, if there is one.
fn after_generics(tokens: &[Token], mut at: usize) -> usize {
    let mut depth = 0;
    while at < tokens.len() && (depth > 0 || text_at(tokens, at) == "<") {
        depth += i32::from(text_at(tokens, at) == "<") - i32::from(text_at(tokens, at) == ">");
        at = after(tokens, at);
        if depth == 0 {
            break;
        }
    }
    at
}
