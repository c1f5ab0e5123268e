//! Decides which item the comments and blank lines between two items belong to.

use std::ops::Range;

/// An item with the text around it.
pub(super) struct Slot<'a> {
    /// What stands above it and apart from it: blank lines, and comments such as a heading.
    pub apart: &'a str,
    /// The comments directly above it, and its indentation.
    pub above: &'a str,
    /// The rest of its last line, if that holds no code.
    pub beside: &'a str,
}

impl Slot<'_> {
    /// Whether a comment stands apart above the item.
    pub fn has_heading(&self) -> bool {
        !self.apart.trim().is_empty()
    }
}

/// Divides the text around `items`, which lie in `body`. Also returns what follows the last slot.
pub(super) fn slots<'a>(
    text: &'a str,
    body: Range<usize>,
    items: impl Iterator<Item = Range<usize>>,
) -> (Vec<Slot<'a>>, &'a str) {
    let mut start = body.start;
    let slots = items.map(|item| {
        let gap = &text[start..item.start];
        let (apart, above) = gap.split_at(after_last_blank_line(gap));
        start = end_of_line(&text[..body.end], item.end);
        Slot {
            apart,
            above,
            beside: &text[item.end..start],
        }
    });
    (slots.collect(), &text[start..body.end])
}

/// The start of the next line, if this one holds only a plain comment from `at` on. Else `at`.
pub(super) fn end_of_line(text: &str, at: usize) -> usize {
    let Some((line, _)) = text[at..].split_once('\n') else {
        return at;
    };
    let rest = line.trim_start();
    let is_doc = rest.starts_with("///") && !rest.starts_with("////");
    if rest.is_empty() || (rest.starts_with("//") && !is_doc) {
        at + line.len() + 1
    } else {
        at
    }
}

/// `gap` holds only comments and whitespace. A blank line inside a block comment does not count.
fn after_last_blank_line(gap: &str) -> usize {
    let (mut depth, mut offset, mut found) = (0_usize, 0, 0);
    for line in gap.split_inclusive('\n') {
        offset += line.len();
        if depth == 0 && line.ends_with('\n') && line.trim().is_empty() {
            found = offset;
        }
        let mut rest = line.as_bytes();
        while !rest.is_empty() {
            (depth, rest) = match rest {
                [b'/', b'/', ..] if depth == 0 => break,
                [b'/', b'*', rest @ ..] => (depth + 1, rest),
                [b'*', b'/', rest @ ..] => (depth.saturating_sub(1), rest),
                _ => (depth, &rest[1..]),
            };
        }
    }
    found
}
