//! What an `impl` is about, and what a macro that is called among items may define.

use std::collections::BTreeSet;

use super::imports::NamePath;
use super::mentions::Mentions;
use super::tokens::{Token, TokenKind, find_outside_brackets, index_after, text_at};

/// The trait and the types that an `impl` names. The `impl` is needed only if all of them are.
#[derive(Default)]
pub(super) struct ImplHeader {
    /// The paths of the trait and the types, without the `impl`'s own generic parameters.
    pub paths: Vec<NamePath>,
    /// Whether a macro's variable stands for a part of the header.
    pub has_variables: bool,
}

impl ImplHeader {
    /// Reads the header of the first `impl` in `tokens`. The header is empty if there is no `impl`.
    pub fn parse(tokens: &[Token]) -> Self {
        let keyword = find_outside_brackets(tokens, 0, &["impl"]);
        if keyword == tokens.len() {
            return Self::default();
        }
        // The parts are `impl <generics> subject where … {`.
        let generics_start = keyword + 1;
        let subject_start = index_after_generics(tokens, generics_start);
        let subject_end = find_outside_brackets(tokens, subject_start, &["where", "{"]);
        let Some(subject) = tokens.get(subject_start..subject_end) else {
            return Self::default();
        };
        let generics = &tokens[generics_start..subject_start];

        let paths = Mentions::scan(subject).paths.into_iter();
        Self {
            paths: paths
                .filter(|path| !declares_parameter(generics, &path[0]))
                .collect(),
            has_variables: subject
                .iter()
                .any(|token| token.kind == TokenKind::Variable),
        }
    }
}

/// Returns whether the tokens of a `<…>` declare a generic parameter with this name.
fn declares_parameter(generics: &[Token], name: &str) -> bool {
    generics
        .windows(2)
        .any(|pair| matches!(&*pair[0].text, "<" | "," | "const") && pair[1].text == name)
}

/// Returns the index after the `<…>` that starts at `start`, or `start` if no `<` is there.
fn index_after_generics(tokens: &[Token], start: usize) -> usize {
    if text_at(tokens, start) != "<" {
        return start;
    }
    let mut depth = 1;
    let mut index = start + 1;
    while depth > 0 && index < tokens.len() {
        match text_at(tokens, index) {
            "<" => depth += 1,
            ">" => depth -= 1,
            _ => {}
        }
        index = index_after(tokens, index);
    }
    index
}

/// The items that can be seen in a macro's definition or in its arguments, without expanding it.
#[derive(Default)]
pub(super) struct Outline {
    /// The names of the items whose names are written out.
    pub names: BTreeSet<String>,
    /// Whether some item takes its name from the macro's arguments.
    pub has_variable_names: bool,
    /// The header of each `impl`.
    pub impls: Vec<ImplHeader>,
    /// Whether one of the items is a trait.
    pub has_trait: bool,
}

impl Outline {
    /// Adds the items that `tokens` define.
    pub fn add_items(&mut self, tokens: &[Token]) {
        let mut index = 0;
        while index < tokens.len() {
            let keyword = text_at(tokens, index);
            match keyword {
                "impl" => self.impls.push(ImplHeader::parse(&tokens[index..])),
                "const" | "enum" | "fn" | "mod" | "static" | "struct" | "trait" | "type" => {
                    self.add_name_after(tokens, index);
                }
                _ => {}
            }
            if keyword == "trait" {
                self.has_trait = true;
            }

            if matches!(keyword, "impl" | "trait" | "fn") {
                // What is defined in the body is not an item of the module.
                let body = find_outside_brackets(tokens, index, &["{", ";"]);
                index = index_after(tokens, body);
            } else {
                index += 1;
            }
        }
    }

    /// Adds the name of the item whose keyword is at the index `keyword`.
    fn add_name_after(&mut self, tokens: &[Token], keyword: usize) {
        let mut index = keyword + 1;
        // These words come before the name in `static mut`, and in lazy_static's `static ref`.
        if matches!(text_at(tokens, index), "mut" | "ref") {
            index += 1;
        }
        let Some(name) = tokens.get(index) else {
            return;
        };
        match name.kind {
            TokenKind::Word => {
                self.names.insert(name.text.clone());
            }
            TokenKind::Variable => self.has_variable_names = true,
            _ => {}
        }
    }
}
