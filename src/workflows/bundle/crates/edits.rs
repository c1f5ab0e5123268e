//! Writes a source again with some of its tokens replaced.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::workflows::bundle::source::Source;
use crate::workflows::bundle::tokens::Class;

/// The new text of each token that changes, by its index.
#[derive(Default)]
pub struct Edits(BTreeMap<usize, String>);

impl Edits {
    pub(super) fn replace(&mut self, tokens: Range<usize>, text: impl Into<String>) {
        self.0.extend(tokens.clone().map(|at| (at, String::new())));
        self.0.insert(tokens.start, text.into());
    }

    pub(super) fn has(&self, token: usize) -> bool {
        self.0.contains_key(&token)
    }

    /// With its layout and its comments.
    pub(super) fn apply(&self, source: &Source) -> String {
        let mut text = source.text.clone();
        for (&at, new) in self.0.iter().rev() {
            text.replace_range(source.tokens[at].range.clone(), new);
        }
        text
    }

    /// Without comments, blank lines or needless spaces, since judges limit a file's size.
    /// Inside more than `most` brackets, lines are joined.
    pub fn apply_tightly(&self, source: &Source, most: usize) -> String {
        let mut depth = 0;
        let (mut text, mut space, mut end) = (String::new(), String::new(), 0);
        for (at, token) in source.tokens.iter().enumerate() {
            let gap = &source.text[std::mem::replace(&mut end, token.range.end)..token.range.start];
            // The `$` of `$crate` is no token.
            let (gap, dollar) = gap.strip_suffix('$').map_or((gap, ""), |gap| (gap, "$"));
            if let Some((_, line)) = gap.rsplit_once('\n').filter(|_| depth <= most) {
                let indent = &line[..line.len() - line.trim_start().len()];
                space = format!("\n{}", indent.replace("    ", "\t"));
            } else if space.is_empty() && !gap.is_empty() {
                space.push(' ');
            }
            depth += usize::from(matches!(token.class, Class::Open { .. }));
            depth -= usize::from(token.class == Class::Close);
            let new = self.0.get(&at).unwrap_or(&token.text);
            if let Some(first) = new.chars().next() {
                let last = text.chars().next_back().unwrap_or(' ');
                if space == " " && can_touch(last, dollar.chars().next().unwrap_or(first)) {
                    space.clear();
                }
                text.extend([&std::mem::take(&mut space), dollar, new]);
            }
        }
        format!("{}\n", text.trim_start())
    }
}

/// Whether two tokens that end and start with these characters stay two without a space.
fn can_touch(last: char, first: char) -> bool {
    let is_operator = |it: char| "=+-*/%<>&|^:!".contains(it);
    let is_word = |it: char| it.is_alphanumeric() || "_\"".contains(it);
    [last, first].iter().any(|it| ",;(){}[]".contains(*it))
        || (is_word(last) && is_operator(first))
        || (is_operator(last) && is_word(first))
}
