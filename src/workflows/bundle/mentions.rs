//! The names that a piece of code may refer to.
//!
//! A local variable looks like any other name here, so the result may have too many names.

use std::collections::BTreeSet;

use super::imports::{Import, NamePath};
use super::tokens::{
    Token, TokenKind, index_after, is_macro_call, is_path_segment, text_at, text_before,
};

/// The first segments that no import can give another meaning.
const FIXED_PATH_STARTS: [&str; 5] = ["crate", "self", "super", "std", "casebook"];

/// What a piece of code may refer to.
#[derive(Default)]
pub(super) struct Mentions {
    /// Paths, to be looked up in the code's module. A bare name is a path too.
    pub paths: BTreeSet<NamePath>,
    /// The paths of the macros that the code calls.
    pub macros: BTreeSet<NamePath>,
    /// Names that could be a method or an associated item, of whatever type.
    pub members: BTreeSet<String>,
    /// The paths from which a `use` inside the code imports `*`.
    pub globs: BTreeSet<NamePath>,
    /// Names that the code binds itself, as variables, parameters, fields or inner functions.
    pub locals: BTreeSet<String>,
}

impl Mentions {
    /// Collects the paths, macros and members that the `tokens` of an item may refer to, and the
    /// names that the item binds itself.
    pub fn scan(tokens: &[Token]) -> Self {
        let mut mentions = Self::default();
        let mut imports = Vec::new();
        // The tokens before this index are inside a macro's definition or arguments.
        let mut macro_end = 0;
        for (index, token) in tokens.iter().enumerate() {
            let is_in_macro = index < macro_end;
            match token.word() {
                // `use<…>` lists what an `impl Trait` captures, and imports nothing.
                Some("use") if text_at(tokens, index + 1) != "<" => {
                    imports.extend(Import::parse_all(&tokens[index + 1..]));
                }
                Some("macro_rules") => {
                    // The `!` and the name come before the body.
                    macro_end = macro_end.max(index_after(tokens, index + 3));
                }
                Some(word) => {
                    // A macro may put any word that it is given after a dot.
                    if is_in_macro {
                        mentions.members.insert(word.to_owned());
                    }
                    if is_macro_call(tokens, index) {
                        // The `!` comes before the bracket with the arguments.
                        macro_end = macro_end.max(index_after(tokens, index + 2));
                    }
                    mentions.add_word(tokens, index);
                }
                None if is_in_macro && token.kind == TokenKind::Literal => {
                    mentions.add_format_captures(&token.text);
                }
                None => {}
            }
        }
        // A later import may go through an earlier import, but not the other way round.
        for import in imports.iter().rev() {
            mentions.add_meanings_through(import);
        }
        mentions
    }

    /// Returns every segment of every path and macro path, and every member.
    pub fn words(&self) -> impl Iterator<Item = &String> {
        let segments = self.paths.iter().chain(&self.macros).flatten();
        segments.chain(&self.members)
    }

    /// Adds the word at `index` as whatever it could be: a local, a member or the start of a path.
    fn add_word(&mut self, tokens: &[Token], index: usize) {
        let word = &tokens[index].text;
        let previous = text_before(tokens, index, 1);
        let may_bind_name =
            matches!(previous, "let" | "mut" | "fn" | "for") || text_at(tokens, index + 1) == ":";
        if may_bind_name {
            self.locals.insert(word.clone());
        }
        if matches!(previous, "." | "::") {
            self.members.insert(word.clone());
        }

        let continues_path = previous == "::" && index >= 2 && is_path_segment(&tokens[index - 2]);
        if !continues_path && !matches!(previous, "." | "fn") {
            self.add_path(tokens, index);
        }
    }

    /// Adds the path whose first segment is at the index `start`.
    fn add_path(&mut self, tokens: &[Token], start: usize) {
        let mut path = vec![tokens[start].text.clone()];
        let mut last = start;
        while text_at(tokens, last + 1) == "::"
            && let Some(segment) = tokens.get(last + 2).and_then(Token::word)
        {
            path.push(segment.to_owned());
            last += 2;
        }
        if is_macro_call(tokens, last) {
            self.macros.insert(path);
        } else {
            self.paths.insert(path);
        }
    }

    /// Adds the names that `literal` captures if it is a format string, as in `"{LIMIT:0WIDTH$}"`.
    fn add_format_captures(&mut self, literal: &str) {
        let is_separator = |character: char| !character.is_alphanumeric() && character != '_';
        for after_brace in literal.split('{').skip(1) {
            let Some((placeholder, _)) = after_brace.split_once('}') else {
                continue;
            };
            for word in placeholder.split(is_separator) {
                // A `0` before a width asks for padding with zeros.
                let name = word.trim_start_matches('0');
                if !name.is_empty() {
                    self.paths.insert(vec![name.to_owned()]);
                }
            }
        }
    }

    /// Adds the path of an `import` that is inside the code. For each path so far whose first
    /// segment the import may supply, also adds the longer path: `use a::b;` adds `a::b::c` for
    /// `b::c`.
    fn add_meanings_through(&mut self, import: &Import) {
        for paths in [&mut self.paths, &mut self.macros, &mut self.globs] {
            let meanings: Vec<NamePath> = paths
                .iter()
                .filter_map(|path| meaning_through(import, path))
                .collect();
            paths.extend(meanings);
        }
        self.paths.insert(import.path().to_vec());
        if import.is_glob() {
            self.globs.insert(import.path().to_vec());
        }
    }
}

/// Returns the longer path that `path` stands for if `import` supplies its first segment. `None`
/// means that the import cannot supply that segment.
fn meaning_through(import: &Import, path: &[String]) -> Option<NamePath> {
    let (first, rest) = path.split_first()?;
    if FIXED_PATH_STARTS.contains(&first.as_str()) {
        return None;
    }
    match import.name() {
        // A glob may supply any name.
        None => Some([import.path(), path].concat()),
        Some(name) if name == first => Some([import.path(), rest].concat()),
        Some(_) => None,
    }
}
