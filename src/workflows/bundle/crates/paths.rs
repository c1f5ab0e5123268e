//! Changes the paths in one file so that they lead to the same items inside a bundle.

use std::collections::BTreeSet;
use std::ops::Range;

use super::rewriter::Rewriter;
use super::syntax;
use crate::model::Edition;
use crate::workflows::bundle::edits::Edits;
use crate::workflows::bundle::imports::Import;
use crate::workflows::bundle::tokens::{
    Token, TokenKind, find_outside_brackets, has_texts_at, index_after, is_macro_call,
    is_path_segment, text_at, text_before,
};

/// Returns the edits that a file with these `tokens` needs: to its paths, and in a crate also to
/// its syntax. Tells `rewriter` which crates the file uses, and which names it gives them.
pub(super) fn edits_for_file(rewriter: &mut Rewriter, tokens: &[Token]) -> Edits {
    let mut editor = FileEditor {
        rewriter,
        tokens,
        local_names: LocalNames::collect(tokens),
        edits: Edits::default(),
    };
    // The `extern crate` items are edited first, since an `extern crate … as …` applies to the code
    // above it too.
    for index in 0..tokens.len() {
        editor.remove_macro_use(index);
        editor.replace_extern_crate(index);
    }
    editor.rewrite_remaining_tokens();
    editor.edits
}

/// Returns the name of the crate, if `#[macro_use] extern crate NAME` starts at the index `start`.
/// Further attributes may come before the `extern`.
pub(super) fn macro_use_crate_at(tokens: &[Token], start: usize) -> Option<&str> {
    if !has_texts_at(tokens, start, &["#", "[", "macro_use"]) {
        return None;
    }
    let mut index = start;
    while matches!(text_at(tokens, index), "#" | "[" | "pub") {
        index = index_after(tokens, index);
    }
    if text_at(tokens, index) != "extern" {
        return None;
    }
    // The name follows the two words `extern crate`.
    Some(text_at(tokens, index + 2))
}

/// The names that one file defines, and that hide a crate or a crate's macro of the same name.
#[derive(Default)]
struct LocalNames {
    modules_and_imports: BTreeSet<String>,
    macros: BTreeSet<String>,
}

impl LocalNames {
    fn collect(tokens: &[Token]) -> Self {
        let mut names = Self::default();
        for (index, token) in tokens.iter().enumerate() {
            match token.word() {
                Some("mod") => {
                    let name = text_at(tokens, index + 1);
                    names.modules_and_imports.insert(name.to_owned());
                }
                Some("macro_rules") => {
                    // A `!` comes before the macro's name.
                    names.macros.insert(text_at(tokens, index + 2).to_owned());
                }
                Some("use") => names.add_imports(&tokens[index + 1..]),
                _ => {}
            }
        }
        names
    }

    /// Adds the names that a `use` brings into scope. `tokens` start after the keyword.
    fn add_imports(&mut self, tokens: &[Token]) {
        for import in Import::parse_all(tokens) {
            // `use memoise::memoise;` imports a function that does not hide its own crate.
            if let Some(name) = import.name()
                && name != import.first_segment()
            {
                self.modules_and_imports.insert(name.to_owned());
            }
        }
    }
}

/// A word that may be the first segment of a path.
struct PathStart<'a> {
    index: usize,
    word: &'a str,
    /// Whether the path starts with `::`.
    is_global: bool,
    /// Whether the word is inside a `use` declaration.
    is_in_use: bool,
    /// Whether a further segment follows the word.
    has_more_segments: bool,
    /// Whether the word is the whole path of an import, as in `use word;` or `use word as other;`.
    is_whole_import: bool,
}

impl<'a> PathStart<'a> {
    fn new(tokens: &'a [Token], index: usize, is_in_use: bool) -> Self {
        let previous = text_before(tokens, index, 1);
        let next = text_at(tokens, index + 1);
        let ends_import = matches!(next, ";" | "," | "}" | "as");
        Self {
            index,
            word: text_at(tokens, index),
            is_global: previous == "::",
            is_in_use,
            // `::<` starts generic arguments.
            has_more_segments: next == "::" && text_at(tokens, index + 2) != "<",
            is_whole_import: is_in_use && ends_import && previous != "as",
        }
    }

    /// Returns the indices of the word and of any `::` before it.
    fn indices(&self) -> Range<usize> {
        if self.is_global {
            self.index - 1..self.index + 1
        } else {
            self.index..self.index + 1
        }
    }

    /// Returns whether the word stands where the name of a crate or a module can stand.
    fn can_name_module(&self) -> bool {
        self.has_more_segments || self.is_whole_import
    }
}

/// Collects the edits for one file.
struct FileEditor<'a> {
    rewriter: &'a mut Rewriter,
    tokens: &'a [Token],
    local_names: LocalNames,
    edits: Edits,
}

impl FileEditor<'_> {
    /// Removes the attribute of a `#[macro_use] extern crate` that starts at `index`, unless the
    /// user's own code loads macros from one of the judge's crates with it.
    fn remove_macro_use(&mut self, index: usize) {
        let Some(crate_name) = macro_use_crate_at(self.tokens, index) else {
            return;
        };
        let is_in_crate = self.rewriter.crate_module.is_some();
        if is_in_crate || self.rewriter.crate_paths.contains_key(crate_name) {
            let attribute_end = index_after(self.tokens, index + 1);
            self.edits.remove_range(index..attribute_end);
        }
    }

    /// Turns an `extern crate NAME` that starts at `index` into a `use`, if the crate has another
    /// path in the bundle.
    fn replace_extern_crate(&mut self, index: usize) {
        if !has_texts_at(self.tokens, index, &["extern", "crate"]) {
            return;
        }
        let name_index = index + 2;
        let Some(path) = self.path_of_extern_crate(text_at(self.tokens, name_index)) else {
            return;
        };
        let has_alias = text_at(self.tokens, name_index + 1) == "as";
        let last_index = if has_alias {
            name_index + 2
        } else {
            name_index
        };
        let local_name = text_at(self.tokens, last_index);

        self.edits
            .replace_range(index..last_index + 1, format!("use {path} as {local_name}"));
        self.rewriter.used_crate_paths.insert(path.clone());
        if local_name != "_" {
            self.rewriter.crate_paths.insert(local_name.into(), path);
        }
    }

    /// Returns the path in the bundle of the crate that `extern crate name` means, or `None` if the
    /// item can stay as it is.
    fn path_of_extern_crate(&self, name: &str) -> Option<String> {
        match (name, &self.rewriter.crate_module) {
            ("self", Some(module)) => Some(format!("crate::{}", module.name)),
            // `std` has all that `alloc` has, under the same paths.
            ("alloc", Some(_)) => Some("::std".into()),
            _ => self.rewriter.crate_paths.get(name).cloned(),
        }
    }

    /// Rewrites the start of each path, and in a crate also its older syntax. Leaves the tokens
    /// alone that have been edited already.
    fn rewrite_remaining_tokens(&mut self) {
        let tokens = self.tokens;
        // For each bracket that is open, whether it continues a path, as in `a::{`.
        let mut bracket_continues_path = Vec::new();
        let mut is_in_use = false;
        for (index, token) in tokens.iter().enumerate() {
            let follows_segment = continues_path(tokens, index);
            match (token.kind, token.text.as_str()) {
                (TokenKind::Open { .. }, _) => bracket_continues_path.push(follows_segment),
                (TokenKind::Close, _) => {
                    bracket_continues_path.pop();
                }
                (_, "use") => is_in_use = true,
                (_, ";") => is_in_use = false,
                _ => {}
            }

            let previous = text_before(tokens, index, 1);
            // The `b` and the `c` of `a::{b, c}` each start a branch of a path, and not a new path.
            let starts_branch =
                bracket_continues_path.last() == Some(&true) && matches!(previous, "{" | ",");
            let may_start_path = token.kind == TokenKind::Word
                && !follows_segment
                && !starts_branch
                && previous != ".";
            if may_start_path && !self.edits.is_edited(index) {
                self.rewrite_path_start(&PathStart::new(tokens, index, is_in_use));
            }
            if let Some(module) = &self.rewriter.crate_module
                && !self.edits.is_edited(index)
            {
                syntax::adapt_token(tokens, index, module.edition, &mut self.edits);
            }
        }
    }

    /// Rewrites a word that may start a path, if the word would mean something else in the bundle.
    fn rewrite_path_start(&mut self, start: &PathStart<'_>) {
        if start.word == "crate" {
            self.rewrite_crate_keyword(start.index);
        } else if let Some(new_name) = self.new_name_of_defined_macro(start) {
            self.edits.replace(start.index, new_name);
        } else if is_macro_call(self.tokens, start.index) {
            if let Some(path) = self.path_of_called_macro(start.word) {
                self.edits.replace_range(start.indices(), path);
            }
        } else if let Some(path) = self.path_of_named_crate(start) {
            self.replace_crate_name(start, path);
        } else if let Some(path) = self.path_from_root_of_2015_crate(start) {
            self.edits.replace_range(start.indices(), path);
        }
    }

    /// Makes the keyword `crate` at `index` lead to the module that has taken the root's place.
    fn rewrite_crate_keyword(&mut self, index: usize) {
        let tokens = self.tokens;
        if text_before(tokens, index, 1) == "extern" {
            return;
        }
        // The shared library stays at the bundle's root.
        let next_segment = text_at(tokens, index + 2);
        let leads_to_shared_library =
            next_segment == "lib" && !self.local_names.modules_and_imports.contains("lib");
        let module_name = match (&self.rewriter.crate_module, self.rewriter.program_module) {
            (Some(module), _) => module.name.as_str(),
            (None, Some(name)) if !leads_to_shared_library => name,
            (None, _) => return,
        };

        // A visibility with a longer path needs `in`: `pub(crate)` becomes `pub(in crate::name)`.
        let is_visibility =
            index >= 2 && has_texts_at(tokens, index - 2, &["pub", "(", "crate", ")"]);
        let keyword = if is_visibility { "in " } else { "" };
        self.edits
            .replace(index, format!("{keyword}crate::{module_name}"));
    }

    /// Returns the name that a macro has in the bundle, if the word at `start` is the name in the
    /// `macro_rules!` of one of the crate's exported macros. Otherwise returns `None`.
    fn new_name_of_defined_macro(&self, start: &PathStart<'_>) -> Option<String> {
        let module = self.rewriter.crate_module.as_ref()?;
        let is_definition = text_before(self.tokens, start.index, 2) == "macro_rules";
        if !is_definition || !module.exported_macros.contains(start.word) {
            return None;
        }
        Some(module.renamed_macro(start.word))
    }

    /// Returns the path in the bundle of the macro that a call of `name!` means, or `None` if the
    /// call can stay as it is.
    fn path_of_called_macro(&self, name: &str) -> Option<String> {
        if let Some(module) = &self.rewriter.crate_module
            && module.exported_macros.contains(name)
        {
            return Some(module.macro_path(name));
        }
        if self.local_names.macros.contains(name) {
            return None;
        }
        self.rewriter.macro_paths.get(name).cloned()
    }

    /// Returns the path in the bundle of the crate that the word at `start` names. Returns `None`
    /// if the word names no crate whose path changes, or if a local name hides that crate.
    fn path_of_named_crate(&self, start: &PathStart<'_>) -> Option<String> {
        let is_hidden =
            !start.is_global && self.local_names.modules_and_imports.contains(start.word);
        if is_hidden || !start.can_name_module() {
            return None;
        }
        self.rewriter.crate_paths.get(start.word).cloned()
    }

    /// Puts `path` in place of the crate's name at `start`. An import of the crate itself keeps the
    /// old name through `as`.
    fn replace_crate_name(&mut self, start: &PathStart<'_>, path: String) {
        let tokens = self.tokens;
        let name = start.word;
        if start.is_whole_import && text_at(tokens, start.index + 1) != "as" {
            self.edits
                .replace_range(start.indices(), format!("{path} as {name}"));
        } else {
            self.edits.replace_range(start.indices(), path.clone());
        }

        // `name::{self}` imports the crate itself too.
        if has_texts_at(tokens, start.index + 1, &["::", "{"]) {
            let open = start.index + 2;
            let up_to_close = &tokens[..index_after(tokens, open)];
            let self_index = find_outside_brackets(up_to_close, open + 1, &["self"]);
            if text_at(tokens, self_index) == "self"
                && matches!(text_at(tokens, self_index + 1), "," | "}")
            {
                self.edits.replace(self_index, format!("self as {name}"));
            }
        }
        self.rewriter.used_crate_paths.insert(path);
    }

    /// Returns the path in the bundle of the word at `start`, if the crate has edition 2015 and the
    /// path starts at the crate's root. In that edition, every import and every `::path` starts
    /// there.
    fn path_from_root_of_2015_crate(&self, start: &PathStart<'_>) -> Option<String> {
        let module = self.rewriter.crate_module.as_ref()?;
        let starts_at_root = start.is_global || (start.is_in_use && start.can_name_module());
        let is_same_in_bundle = matches!(start.word, "self" | "super" | "std" | "core" | "use");
        if module.edition != Edition::E2015 || !starts_at_root || is_same_in_bundle {
            return None;
        }
        Some(format!("crate::{}::{}", module.name, start.word))
    }
}

/// Returns whether the token at `index` follows a `::` that is inside a path, and not at its start.
fn continues_path(tokens: &[Token], index: usize) -> bool {
    let [.., before_colons, colons] = &tokens[..index] else {
        return false;
    };
    if colons.text != "::" || before_colons.text == "use" {
        return false;
    }
    // `Vec<u8>::new` continues a path, but neither `=>::name` nor `a > ::name` does.
    let ends_generic_arguments = before_colons.text == ">"
        && text_before(tokens, index, 3) != "="
        && before_colons.range.end == colons.range.start;
    is_path_segment(before_colons)
        || before_colons.kind == TokenKind::Variable
        || ends_generic_arguments
}
