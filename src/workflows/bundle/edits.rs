//! Writes a source again with some of its tokens replaced.

use std::collections::BTreeMap;
use std::ops::Range;

use super::source::SourceFile;

/// Changes to the tokens of one source.
#[derive(Default)]
pub(super) struct Edits {
    /// The new text of each token that changes, by the token's index. "" removes a token.
    new_texts: BTreeMap<usize, String>,
}

impl Edits {
    /// Puts `text` in place of the token at `index`.
    pub fn replace(&mut self, index: usize, text: impl Into<String>) {
        self.new_texts.insert(index, text.into());
    }

    /// Puts `text` in place of all the tokens at these indices.
    pub fn replace_range(&mut self, indices: Range<usize>, text: impl Into<String>) {
        let first = indices.start;
        self.remove_range(indices);
        self.replace(first, text);
    }

    /// Removes the token at `index`.
    pub fn remove(&mut self, index: usize) {
        self.replace(index, "");
    }

    /// Removes the tokens at these indices. The whitespace and comments between them stay.
    pub fn remove_range(&mut self, indices: Range<usize>) {
        for index in indices {
            self.remove(index);
        }
    }

    /// Returns whether the token at `index` has already been replaced or removed.
    pub fn is_edited(&self, index: usize) -> bool {
        self.new_texts.contains_key(&index)
    }

    /// Returns the edited text of `source`, with its layout and its comments.
    pub fn apply(&self, source: &SourceFile) -> String {
        let mut text = String::new();
        for index in 0..source.tokens.len() {
            text += source.gap_before(index);
            text += self.edited_token(source, index);
        }
        text + source.gap_before(source.tokens.len())
    }

    /// Returns the edited text of `source` without comments, blank lines, indentation or needless
    /// spaces, since judges limit a file's size. Lines of code stay separate.
    pub fn apply_compactly(&self, source: &SourceFile) -> String {
        let mut text = String::new();
        // The whitespace to write before the next token that has not been removed.
        let mut separator = "";
        for index in 0..source.tokens.len() {
            // The `$` of `$crate` is at the end of the gap before `crate`. Gaps are not copied, so
            // the `$` is moved to the token.
            let (gap, dollar) = match source.gap_before(index).strip_suffix('$') {
                Some(gap) => (gap, "$"),
                None => (source.gap_before(index), ""),
            };
            if gap.contains('\n') {
                separator = "\n";
            } else if separator.is_empty() && !gap.is_empty() {
                separator = " ";
            }

            let token = self.edited_token(source, index);
            if token.is_empty() {
                continue;
            }
            let token = format!("{dollar}{token}");
            if separator != " " || !can_omit_space(&text, &token) {
                text += separator;
            }
            separator = "";
            text += &token;
        }
        format!("{}\n", text.trim_start())
    }

    /// Returns the text that the token at `index` has after the edits.
    fn edited_token<'a>(&'a self, source: &'a SourceFile, index: usize) -> &'a str {
        match self.new_texts.get(&index) {
            Some(new_text) => new_text,
            None => &source.tokens[index].text,
        }
    }
}

/// Returns whether it is certain that the last token of `left` and the first token of `right` stay
/// two tokens without a space between them.
fn can_omit_space(left: &str, right: &str) -> bool {
    let is_delimiter = |character: char| ",;(){}[]".contains(character);
    let is_operator = |character: char| "=+-*/%<>&|^:!".contains(character);
    let is_wordlike = |character: char| character.is_alphanumeric() || "_\"".contains(character);

    left.ends_with(is_delimiter)
        || right.starts_with(is_delimiter)
        || (left.ends_with(is_wordlike) && right.starts_with(is_operator))
        || (left.ends_with(is_operator) && right.starts_with(is_wordlike))
}
