//! The names that a piece of code may refer to.
//!
//! A local variable looks like any other name here, so the answer errs on the side of too many.

use std::collections::BTreeSet;

use super::imports::{Import, NamePath};
use super::tokens::{Class, Token, after, text_at};

/// What a piece of code may refer to.
#[derive(Default)]
pub(super) struct Mentions {
    /// Paths, to be looked up where the code is. A bare name is a path too.
    pub paths: BTreeSet<NamePath>,
    /// The paths of the macros that it calls.
    pub macros: BTreeSet<NamePath>,
    /// Names that could be a method or an associated item, of whatever type.
    pub members: BTreeSet<String>,
    /// What its blocks import with `*`.
    pub globs: BTreeSet<NamePath>,
    /// Names that it binds itself, as variables, parameters, fields or inner functions.
    pub locals: BTreeSet<String>,
}

impl Mentions {
    /// Scans the tokens of an item.
    pub fn of(tokens: &[Token]) -> Self {
        let mut mentions = Self::default();
        let mut imports = Vec::new();
        let mut macro_end = 0;
        for (at, token) in tokens.iter().enumerate() {
            match token.word() {
                Some("use") if text_at(tokens, at + 1) != "<" => {
                    imports.extend(Import::parse(&tokens[at + 1..]));
                }
                Some("macro_rules") => macro_end = macro_end.max(after(tokens, at + 3)),
                Some(word) => {
                    // A macro may put any word that it is given after a dot.
                    if at < macro_end {
                        mentions.members.insert(word.to_owned());
                    }
                    if is_macro_call(tokens, at) {
                        macro_end = macro_end.max(after(tokens, at + 2));
                    }
                    mentions.add_word(tokens, at);
                }
                None if at < macro_end && token.class == Class::Literal => {
                    mentions
                        .paths
                        .extend(captures(&token.text).map(|name| vec![name.to_owned()]));
                }
                None => {}
            }
        }
        mentions.see_through(&imports);
        mentions
    }

    /// Every name in any of the paths, and every member.
    pub fn words(&self) -> impl Iterator<Item = &String> {
        self.paths
            .iter()
            .chain(&self.macros)
            .flatten()
            .chain(&self.members)
    }

    fn add_word(&mut self, tokens: &[Token], at: usize) {
        let word = &tokens[at].text;
        let before = text_at(tokens, at.wrapping_sub(1));
        if matches!(before, "let" | "mut" | "fn" | "for") || text_at(tokens, at + 1) == ":" {
            self.locals.insert(word.clone());
        }
        if matches!(before, "." | "::") {
            self.members.insert(word.clone());
        }
        let inside_path = before == "::" && at >= 2 && is_segment(&tokens[at - 2]);
        if inside_path || matches!(before, "." | "fn") {
            return;
        }
        let (mut path, mut last) = (vec![word.clone()], at);
        while text_at(tokens, last + 1) == "::"
            && let Some(segment) = tokens.get(last + 2).and_then(Token::word)
        {
            path.push(segment.to_owned());
            last += 2;
        }
        if is_macro_call(tokens, last) {
            &mut self.macros
        } else {
            &mut self.paths
        }
        .insert(path);
    }

    /// Adds what each path means if one of the code's own imports applies to it.
    fn see_through(&mut self, imports: &[Import]) {
        for import in imports.iter().rev() {
            let meaning = |path: &NamePath| match import.name() {
                None => Some([import.path(), path].concat()),
                Some(name) => (path[0] == name).then(|| [import.path(), &path[1..]].concat()),
            };
            for paths in [&mut self.paths, &mut self.macros, &mut self.globs] {
                // A glob supplies the first name of a path, and cannot supply `crate` or `std`.
                let open = paths.iter().filter(|path| !is_anchored(path));
                let meanings: Vec<_> = open.filter_map(meaning).collect();
                paths.extend(meanings);
            }
            self.paths.insert(import.path().to_vec());
            if import.is_glob() {
                self.globs.insert(import.path().to_vec());
            }
        }
    }
}

fn is_anchored(path: &[String]) -> bool {
    matches!(
        path[0].as_str(),
        "crate" | "self" | "super" | "std" | "casebook"
    )
}

/// Whether a `::` after this token continues a path, rather than starting one at the root.
pub(super) fn is_segment(token: &Token) -> bool {
    const KEYWORDS: [&str; 10] = [
        "as", "dyn", "else", "for", "if", "impl", "in", "match", "mut", "return",
    ];
    token.word().is_some_and(|word| !KEYWORDS.contains(&word))
}

pub(super) fn is_macro_call(tokens: &[Token], name: usize) -> bool {
    text_at(tokens, name + 1) == "!" && matches!(text_at(tokens, name + 2), "(" | "[" | "{")
}

/// The names that a format string may capture, as in `{LIMIT:WIDTH$}`.
fn captures(literal: &str) -> impl Iterator<Item = &str> {
    let fields = literal
        .split('{')
        .skip(1)
        .filter_map(|rest| Some(rest.split_once('}')?.0));
    let words = fields.flat_map(|field| field.split(|c: char| !c.is_alphanumeric() && c != '_'));
    words
        .map(|word| word.trim_start_matches('0'))
        .filter(|word| !word.is_empty())
}
