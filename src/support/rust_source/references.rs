//! Finds the places where a source names other files.

use super::ScannedSource;

/// The macros whose first argument is the path of a file.
const INCLUDE_CALLS: [&str; 3] = ["include !", "include_str !", "include_bytes !"];

/// A place in a source that names another file.
#[derive(Debug, PartialEq)]
pub(crate) enum Reference<'a> {
    /// The string of an `include!`, `include_str!` or `include_bytes!`, or of a top-level
    /// `#[path]`. A relative path starts at the folder of the source.
    Path {
        /// Where the path starts in the source, in bytes. This is after the opening quote.
        offset: usize,
        path: &'a str,
    },
    /// A top-level module without `#[path]`: either `mod NAME;`, or a `mod NAME { … }` that has
    /// such a declaration inside. [`super::ModuleFolders`] says where its files are.
    Module {
        /// Where the item starts in the source, in bytes. This is before its attributes.
        offset: usize,
        name: &'a str,
        is_inline: bool,
    },
}

impl<'a> ScannedSource<'a> {
    /// Returns the places that name other files: first the includes, and then the modules.
    pub(crate) fn references(&self) -> Vec<Reference<'a>> {
        let mut references = Vec::new();
        for pattern in INCLUDE_CALLS {
            for call in self.find(pattern) {
                if let Some(reference) = self.included_path(call) {
                    references.push(reference);
                }
            }
        }
        for keyword in self.find("mod") {
            if self.is_top_level(keyword) && self.module_needs_files(keyword) {
                references.extend(self.module_references(keyword));
            }
        }
        references
    }

    /// Returns whether the tokens from `index` on are `mod NAME;`.
    pub(crate) fn declares_file_module(&self, index: usize) -> bool {
        self.token(index) == "mod" && self.token(index + 2) == ";"
    }

    /// Returns the path in the include macro whose name is at the index `call`. For a `concat!`,
    /// this is the first part. `None` means that the argument does not start with a string.
    fn included_path(&self, call: usize) -> Option<Reference<'a>> {
        /// The name, the `!` and the bracket come before a macro's first argument.
        const TOKENS_BEFORE_ARGUMENT: usize = 3;

        let mut argument = call + TOKENS_BEFORE_ARGUMENT;
        if self.token(argument) == "concat" {
            argument += TOKENS_BEFORE_ARGUMENT;
        }
        self.path_in_string(argument)
    }

    /// Returns the content of the token at `index` as a path, or `None` if the token is no string.
    fn path_in_string(&self, index: usize) -> Option<Reference<'a>> {
        let (raw_prefix, after_quote) = self.token(index).split_once('"')?;
        let (path, _) = after_quote.rsplit_once('"')?;
        // The path starts after any prefix such as `r#`, and after the opening quote.
        let offset = self.range(index).start + raw_prefix.len() + 1;
        Some(Reference::Path { offset, path })
    }

    /// Returns whether the module whose `mod` is at the index `keyword`, or a module inside that
    /// module, is in a file of its own.
    fn module_needs_files(&self, keyword: usize) -> bool {
        // In `mod NAME { … }`, the brace is two tokens after `mod`.
        let brace = keyword + 2;
        self.declares_file_module(keyword)
            || self
                .inside_bracket(brace)
                .any(|index| self.declares_file_module(index))
    }

    /// Returns each `path = "…"` in the attributes of the top-level module whose `mod` is at the
    /// index `keyword`. If there is no `path`, returns the module itself.
    fn module_references(&self, keyword: usize) -> Vec<Reference<'a>> {
        let item_start = self.top_level_item_start(keyword);
        let path_keys: Vec<usize> = (item_start..keyword)
            .filter(|&index| self.matches_at(index, "path ="))
            .collect();
        // The tokens from `keyword` on are `mod`, the name, and `;` or `{`. The tokens from each
        // key on are `path`, `=` and the string.
        if path_keys.is_empty() {
            return vec![Reference::Module {
                offset: self.range(item_start).start,
                name: self.token(keyword + 1).trim_start_matches("r#"),
                is_inline: self.token(keyword + 2) == "{",
            }];
        }
        path_keys
            .into_iter()
            .filter_map(|key| self.path_in_string(key + 2))
            .collect()
    }

    /// Returns the index of the first token, attributes included, of the top-level item whose
    /// keyword is at the index `keyword`.
    fn top_level_item_start(&self, keyword: usize) -> usize {
        for index in (0..keyword).rev() {
            let ends_earlier_code = match self.token(index) {
                ";" | "}" => self.is_top_level(index),
                "]" => self.closes_file_attribute(index),
                _ => false,
            };
            if ends_earlier_code {
                return index + 1;
            }
        }
        0
    }

    /// Returns whether the `]` at the index `close` ends a `#![…]` of the file itself.
    fn closes_file_attribute(&self, close: usize) -> bool {
        if !self.is_top_level(close) {
            return false;
        }
        // All tokens between the brackets are nested, so the previous top-level token is the `[`.
        let open = (0..close).rfind(|&index| self.is_top_level(index));
        open.is_some_and(|open| self.token_before(open, 1) == "!")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn references_are_found_where_they_start() {
        let text = r#"#![allow(x)] #[macro_use] mod a; mod b { mod c; } mod d {}
            #[path = "e.rs"] mod e; const F: &str = include_str!(concat!(r"first", "g"));"#;
        let offset_of = |part| text.find(part).unwrap();
        let expected = [
            Reference::Path {
                offset: offset_of("first"),
                path: "first",
            },
            Reference::Module {
                offset: offset_of("#[macro_use]"),
                name: "a",
                is_inline: false,
            },
            Reference::Module {
                offset: offset_of("mod b"),
                name: "b",
                is_inline: true,
            },
            Reference::Path {
                offset: offset_of("e.rs"),
                path: "e.rs",
            },
        ];
        assert_eq!(ScannedSource::new(text).references(), expected);
    }
}
