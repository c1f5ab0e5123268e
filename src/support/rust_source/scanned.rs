//! What the tokens of a Rust file show, even while the file is half written: whether the file is a
//! program, and what it asks of the crate around it.

use std::ops::Range;

use super::lexer::{self, Lexed, Token};

/// The text of a source and its tokens. Methods name a token by its index.
pub(crate) struct ScannedSource<'a> {
    text: &'a str,
    tokens: Vec<Token>,
    is_balanced: bool,
}

/// A place where a program's top-level `main` gets its name.
pub(crate) struct MainName {
    /// Where the word `main` is, in bytes.
    pub range: Range<usize>,
    /// Whether the place is `use path::main;`, and not `fn main` or `use path as main;`.
    pub is_plain_import: bool,
}

impl<'a> ScannedSource<'a> {
    /// Splits `text` into tokens. The text need not be valid Rust, but must have no byte-order
    /// mark: [`super::read`] returns such text.
    pub(crate) fn new(text: &'a str) -> Self {
        let Lexed {
            tokens,
            is_balanced,
        } = lexer::lex(text);
        Self {
            text,
            tokens,
            is_balanced,
        }
    }

    /// Returns whether every bracket, string and comment is closed.
    pub(crate) fn is_balanced(&self) -> bool {
        self.is_balanced
    }

    /// Returns the text of the token at `index`, or "" if there is no such token.
    pub(crate) fn token(&self, index: usize) -> &'a str {
        match self.tokens.get(index) {
            Some(token) => &self.text[token.range.clone()],
            None => "",
        }
    }

    /// Returns the text of the token `distance` places before `index`, or "" if there is none.
    pub(crate) fn token_before(&self, index: usize, distance: usize) -> &'a str {
        match index.checked_sub(distance) {
            Some(earlier) => self.token(earlier),
            None => "",
        }
    }

    /// Returns the text of each token.
    pub(crate) fn tokens(&self) -> impl Iterator<Item = &str> {
        (0..self.tokens.len()).map(|index| self.token(index))
    }

    /// Returns where the token at `index` is in the text, in bytes.
    pub(crate) fn range(&self, index: usize) -> Range<usize> {
        self.tokens[index].range.clone()
    }

    /// Returns whether the tokens from `start` on are those of `pattern`. A pattern has a space
    /// between its tokens, as in `"crate :: lib"`.
    pub(super) fn matches_at(&self, start: usize, pattern: &str) -> bool {
        pattern
            .split(' ')
            .enumerate()
            .all(|(distance, expected)| self.token(start + distance) == expected)
    }

    /// Returns the index of the first token of each occurrence of `pattern`. A pattern has a space
    /// between its tokens, as in `"crate :: lib"`.
    pub(crate) fn find<'s>(&'s self, pattern: &'s str) -> impl Iterator<Item = usize> + 's {
        (0..self.tokens.len()).filter(move |&start| self.matches_at(start, pattern))
    }

    /// Returns whether the tokens of `pattern` occur in a row. A pattern has a space between its
    /// tokens, as in `"crate :: lib"`.
    pub(crate) fn has(&self, pattern: &str) -> bool {
        self.find(pattern).next().is_some()
    }

    /// Returns whether the token at `index` is outside every bracket.
    pub(super) fn is_top_level(&self, index: usize) -> bool {
        self.tokens[index].depth == 0
    }

    /// Returns the indices of the tokens inside the bracket at the index `open`. The range is empty
    /// if no bracket opens there.
    pub(super) fn inside_bracket(&self, open: usize) -> Range<usize> {
        let start = open + 1;
        let mut end = start;
        while end < self.tokens.len() && self.tokens[end].depth > self.tokens[open].depth {
            end += 1;
        }
        start..end
    }

    /// Returns each place where a top-level `main` gets its name, in the order of the text. There
    /// can be several places, since a `cfg` may choose between them.
    pub(crate) fn main_names(&self) -> Vec<MainName> {
        let mut names = Vec::new();
        for index in self.find("main") {
            let previous = self.token_before(index, 1);
            let ends_import = matches!(previous, "as" | "::") && self.token(index + 1) == ";";
            if self.is_top_level(index) && (previous == "fn" || ends_import) {
                names.push(MainName {
                    range: self.range(index),
                    is_plain_import: previous == "::",
                });
            }
        }
        names
    }

    /// Returns whether the source is a plain program: it has a top-level `main`, and does not
    /// itself register a main solution.
    pub(crate) fn is_program(&self) -> bool {
        if self.main_names().is_empty() {
            return false;
        }
        // A source that defines a `register!` of its own never calls casebook's macro by that name.
        if self.has("macro_rules ! register") {
            return true;
        }
        !self
            .find("register !")
            .any(|call| self.registers_main_solution(call))
    }

    /// Returns whether the `register!(…)` whose first token is at the index `call` registers the
    /// main solution.
    fn registers_main_solution(&self, call: usize) -> bool {
        // The tokens are `register`, `!`, the opening bracket and the arguments.
        let open = call + 2;
        let first_argument = open + 1;
        // The default generator has the name "main" too.
        if self.matches_at(first_argument, "generator =") {
            return false;
        }
        for index in self.inside_bracket(open) {
            if self.matches_at(index, "name =") {
                let name = self.token(index + 2);
                return name == "\"main\"";
            }
        }
        // Without a name, only `register!(Value)` and `register!(function = …)` are the main
        // solution.
        let starts_with_role = self.token(first_argument + 1) == "=";
        !starts_with_role || self.token(first_argument) == "function"
    }

    /// Returns whether the source names `crate::lib`, also as in `crate::{lib, …}`, and defines no
    /// top-level `lib` of its own. That name can then only mean the archive's shared library.
    pub(crate) fn uses_shared_library(&self) -> bool {
        // In `crate :: {`, the brace is two tokens after `crate`.
        let names_lib = self.has("crate :: lib")
            || self
                .find("crate :: {")
                .any(|start| self.import_list_has_lib(start + 2));
        let defines_lib = ["mod lib", "as lib", "crate lib"]
            .iter()
            .any(|pattern| self.find(pattern).any(|start| self.is_top_level(start)));
        names_lib && !defines_lib
    }

    /// Returns whether a path starts with `lib` inside the `{` at the index `open`.
    fn import_list_has_lib(&self, open: usize) -> bool {
        self.inside_bracket(open)
            .any(|index| self.token(index) == "lib" && self.token_before(index, 1) != "::")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_top_level_main_makes_a_program_whatever_comes_before_it() {
        for before in [
            "#!/bin/sh it's\n",
            r##"const A: [&str; 2] = [r#""{"#, "\"{"]; /* /* { */ { */ // {"##,
            r"fn f<'a>(_: &'a u8) { let _ = ['{', '\'', b'(' as char, '大']; }",
            "register!(checker = check); register!(function = f, name = \"brute\");",
            "register!(generator = generate, name = \"main\");",
            "macro_rules! register { ($a:expr) => {} } register!(1);",
        ] {
            let text = format!("{before}\npub fn main() {{}}");
            let source = ScannedSource::new(&text);
            assert!(source.is_program(), "{text}");
            assert!(source.is_balanced(), "{text}");
        }
    }

    #[test]
    fn an_inner_main_or_a_registered_main_solution_makes_no_program() {
        for text in [
            "mod a { fn main() {} } // fn main() {}",
            "fn main() {} register!(Sum);",
            "fn main() {} casebook::register!(function = f);",
            "fn main() {} register!(solution = Sum, name = \"main\");",
        ] {
            assert!(!ScannedSource::new(text).is_program(), "{text}");
        }
    }

    #[test]
    fn a_half_written_program_is_still_a_program() {
        for text in ["fn main() { \"", "fn main() {", "fn main() {} }"] {
            let source = ScannedSource::new(text);
            assert!(source.is_program(), "{text}");
            assert!(!source.is_balanced(), "{text}");
        }
    }

    #[test]
    fn a_source_with_its_own_lib_does_not_use_the_shared_library() {
        let uses_library = |text| ScannedSource::new(text).uses_shared_library();
        assert!(uses_library("use crate::lib::gcd;"));
        assert!(uses_library("use crate::{a, lib::gcd};"));
        assert!(!uses_library("use crate::{a::lib};"));
        assert!(!uses_library("mod lib {} use crate::lib::gcd;"));
    }
}
