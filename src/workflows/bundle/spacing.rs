//! Decides which item the comments and blank lines between two items belong to.

use std::ops::Range;

/// The comments and whitespace that belong to one item, in the order of the text.
pub(super) struct Surroundings<'a> {
    /// What stands above the item and apart from it: the text up to the last blank line before the
    /// item. A comment here is a heading.
    pub detached: &'a str,
    /// The comments directly above the item, and the item's indentation.
    pub above: &'a str,
    /// The rest of the item's last line, or "" if more code follows on that line.
    pub beside: &'a str,
}

impl Surroundings<'_> {
    /// Returns whether a comment stands above the item, with a blank line between them.
    pub fn has_heading(&self) -> bool {
        !self.detached.trim().is_empty()
    }
}

/// Divides the text around items among those items. `body` and `items` are ranges of `text`, and
/// the items lie in `body` in order. Returns the surroundings of each item, and then the text at
/// the end of `body` that belongs to no item.
pub(super) fn divide_surroundings<'a>(
    text: &'a str,
    body: Range<usize>,
    items: impl Iterator<Item = Range<usize>>,
) -> (Vec<Surroundings<'a>>, &'a str) {
    let mut surroundings = Vec::new();
    let mut gap_start = body.start;
    for item in items {
        let gap = &text[gap_start..item.start];
        let (detached, above) = gap.split_at(end_of_last_blank_line(gap));
        gap_start = skip_rest_of_line(&text[..body.end], item.end);
        surroundings.push(Surroundings {
            detached,
            above,
            beside: &text[item.end..gap_start],
        });
    }
    (surroundings, &text[gap_start..body.end])
}

/// Returns the start of the next line, if the line holds at most a plain comment from `offset` on.
/// Otherwise returns `offset`, since code or a doc comment there belongs to the next item.
pub(super) fn skip_rest_of_line(text: &str, offset: usize) -> usize {
    let Some((rest_of_line, _)) = text[offset..].split_once('\n') else {
        return offset;
    };
    let content = rest_of_line.trim_start();
    let is_doc_comment = content.starts_with("///") && !content.starts_with("////");
    let is_plain_comment = content.starts_with("//") && !is_doc_comment;
    if content.is_empty() || is_plain_comment {
        offset + rest_of_line.len() + 1
    } else {
        offset
    }
}

/// Returns the offset after the last blank line of `gap`, or 0 if there is no blank line. `gap`
/// holds only comments and whitespace. A blank line inside a block comment does not count.
fn end_of_last_blank_line(gap: &str) -> usize {
    let mut end_of_blank_line = 0;
    let mut end_of_line = 0;
    let mut comment_depth = 0;
    for line in gap.split_inclusive('\n') {
        end_of_line += line.len();
        if comment_depth == 0 && line.ends_with('\n') && line.trim().is_empty() {
            end_of_blank_line = end_of_line;
        }
        comment_depth = comment_depth_after(line, comment_depth);
    }
    end_of_blank_line
}

/// Returns how many block comments are open after `line`, if `depth` of them are open before it.
fn comment_depth_after(line: &str, mut depth: usize) -> usize {
    let mut unread = line.as_bytes();
    while !unread.is_empty() {
        if depth == 0 && unread.starts_with(b"//") {
            break;
        } else if let Some(rest) = unread.strip_prefix(b"/*") {
            depth += 1;
            unread = rest;
        } else if let Some(rest) = unread.strip_prefix(b"*/") {
            depth = depth.saturating_sub(1);
            unread = rest;
        } else {
            unread = &unread[1..];
        }
    }
    depth
}
