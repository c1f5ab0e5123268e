//! Tools for text and for names: decoding the files that people save, ordering names, and
//! suggesting a name for a misspelt one.

use std::cmp::Ordering;
use std::io::{self, BufRead, BufReader, Read, Write};

use encoding_rs_io::DecodeReaderBytesBuilder;

/// [`copy_normalized`] reads the text in pieces of this many bytes.
const BUFFER_SIZE: usize = 64 * 1024;

/// How many characters of a typed name are compared with the candidates for a suggestion.
const MAX_TYPED_CHARS: usize = 200;

/// A typed name of at least this many bytes is near any candidate that contains the name or that
/// the name contains.
const MIN_SUBSTRING_LEN: usize = 3;

/// A candidate is near a typed name if it takes at most one edit for this many bytes of the name.
const BYTES_PER_ALLOWED_EDIT: usize = 3;

/// Returns a reader that converts text with a byte-order mark, such as UTF-16, to UTF-8 without the
/// mark. Bytes that do not start with such a mark pass through unchanged.
pub(crate) fn utf8_reader(source: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(source)
}

/// Copies text from `source` to `destination`, converted to UTF-8 by [`utf8_reader`], and with `\n`
/// for each line end. A lone `\r` counts as a line end only in a text that has no `\n` at all.
pub(crate) fn copy_normalized(source: impl Read, destination: &mut dyn Write) -> io::Result<()> {
    let mut reader = BufReader::with_capacity(BUFFER_SIZE, utf8_reader(source));
    let mut rest_of_line = Vec::new();
    let mut has_seen_newline = false;
    loop {
        let buffered = reader.fill_buf()?;
        if buffered.is_empty() {
            return Ok(());
        }

        // The text before the next `\r` stays as it is. Copying it in one piece is about nine
        // times as fast as copying it line by line.
        let unchanged_len = memchr::memchr(b'\r', buffered).unwrap_or(buffered.len());
        if unchanged_len > 0 {
            let unchanged = &buffered[..unchanged_len];
            has_seen_newline = has_seen_newline || unchanged.contains(&b'\n');
            destination.write_all(unchanged)?;
            reader.consume(unchanged_len);
            continue;
        }

        reader.read_until(b'\n', &mut rest_of_line)?;
        has_seen_newline = has_seen_newline || rest_of_line.ends_with(b"\n");
        if has_seen_newline {
            remove_final_carriage_returns(&mut rest_of_line);
        } else {
            // `read_until` has reached the end, and the text has had no `\n`. So each `\r` ends a
            // line.
            for byte in &mut rest_of_line {
                if *byte == b'\r' {
                    *byte = b'\n';
                }
            }
        }
        destination.write_all(&rest_of_line)?;
        rest_of_line.clear();
    }
}

/// Removes each `\r` at the end of `line`, or just before its final `\n`.
fn remove_final_carriage_returns(line: &mut Vec<u8>) {
    let ends_with_newline = line.ends_with(b"\n");
    if ends_with_newline {
        line.pop();
    }
    while line.ends_with(b"\r") {
        line.pop();
    }
    if ends_with_newline {
        line.push(b'\n');
    }
}

/// Reads a small text into memory, converted as [`copy_normalized`] converts it: to UTF-8 without a
/// byte-order mark, and with `\n` for each line end.
pub(crate) fn read_normalized(source: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    copy_normalized(source, &mut bytes)?;
    Ok(bytes)
}

/// Converts any bytes to a string. Each byte that is not valid UTF-8 is written like `\xff`.
pub(crate) fn escape_invalid_utf8(bytes: impl AsRef<[u8]>) -> String {
    let mut text = String::new();
    for chunk in bytes.as_ref().utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().escape_ascii().map(char::from));
    }
    text
}

/// Returns whether a character beyond ASCII looks like nothing or like a space, or changes the
/// order in which its neighbours are shown.
pub(crate) fn is_invisible(character: char) -> bool {
    matches!(
        character,
        // Control characters, and the no-break space.
        '\u{80}'..='\u{a0}'
            // Characters of zero width, and marks of the writing direction.
            | '\u{200b}'..='\u{200f}'
            // Separators of lines, changes of the writing direction, and a narrow space.
            | '\u{2028}'..='\u{202f}'
            // The word joiner, invisible operators, and more changes of the writing direction.
            | '\u{2060}'..='\u{2069}'
            // The byte-order mark, and two code points that are not characters.
            | '\u{feff}'
            | '\u{fffe}'
            | '\u{ffff}'
    )
}

/// Returns the first `max_chars` characters of `text`, followed by `…` if the text is longer.
pub(crate) fn clip(text: &str, max_chars: usize) -> String {
    match text.char_indices().nth(max_chars) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// Returns the end of an error message, "; did you mean `x`?", for the candidate that is nearest to
/// the `typed` name. Returns an empty string if no candidate is near. Case is ignored, and of
/// equally near candidates the first in the order of strings is chosen.
pub(crate) fn did_you_mean<'a>(
    typed: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> String {
    let typed = clip(typed, MAX_TYPED_CHARS).to_lowercase();
    let mut near_candidates = Vec::new();
    for candidate in candidates {
        if let Some(distance) = distance_if_near(&typed, &candidate.to_lowercase()) {
            near_candidates.push((distance, candidate));
        }
    }
    match near_candidates.into_iter().min() {
        Some((_distance, name)) => format!("; did you mean `{name}`?"),
        None => String::new(),
    }
}

/// Returns how many edits turn `typed` into `candidate`, or into the part after the candidate's
/// last `/` if that takes fewer. Returns `None` if the two are too different for a suggestion.
fn distance_if_near(typed: &str, candidate: &str) -> Option<usize> {
    let last_name = candidate.rsplit('/').next().unwrap_or_default();
    let edits_to_whole = strsim::osa_distance(typed, candidate);
    let edits_to_last_name = strsim::osa_distance(typed, last_name);
    let edits = edits_to_whole.min(edits_to_last_name);

    let has_few_edits = edits <= typed.len().div_ceil(BYTES_PER_ALLOWED_EDIT);
    let is_substring = typed.len() >= MIN_SUBSTRING_LEN
        && (candidate.contains(typed) || typed.contains(candidate));
    if has_few_edits || is_substring {
        Some(edits)
    } else {
        None
    }
}

/// Compares two names so that `2` comes before `10`, and the names in one folder stay together.
/// Only identical names are equal: `01` and `1` are ordered as ordinary strings.
pub(crate) fn natural_order(left: &str, right: &str) -> Ordering {
    sort_keys(left)
        .cmp(sort_keys(right))
        .then_with(|| left.cmp(right))
}

/// Splits a name into runs of digits and single other bytes, and returns a key for each piece.
fn sort_keys(name: &str) -> impl Iterator<Item = NaturalSortKey<'_>> {
    name.as_bytes()
        .chunk_by(|byte, next_byte| byte.is_ascii_digit() && next_byte.is_ascii_digit())
        .map(NaturalSortKey::new)
}

/// The key by which [`natural_order`] compares one piece of a name. The fields are compared in the
/// order in which they are declared.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct NaturalSortKey<'a> {
    /// The piece's place among single bytes. Every number has the place of the digit `0`.
    rank: u8,
    /// How many digits a number has without its leading zeroes. More digits make a larger number.
    digit_count: usize,
    /// The bytes of the piece. A number's leading zeroes are left out.
    bytes: &'a [u8],
}

impl<'a> NaturalSortKey<'a> {
    /// Returns the key of a piece, which is either a run of digits or one other byte.
    fn new(piece: &'a [u8]) -> Self {
        let first_byte = piece[0];
        if first_byte.is_ascii_digit() {
            let leading_zeroes = piece.iter().take_while(|&&digit| digit == b'0').count();
            let digits = &piece[leading_zeroes..];
            return Self {
                rank: b'0',
                digit_count: digits.len(),
                bytes: digits,
            };
        }

        // A `/` comes first, so that `a-1` cannot come between `a` and `a/2`.
        let rank = if first_byte == b'/' { 0 } else { first_byte };
        Self {
            rank,
            digit_count: 0,
            bytes: piece,
        }
    }
}

/// Returns `name` and then each folder above it: for `a/b/c`, the names `a/b/c`, `a/b` and `a`.
pub(crate) fn name_and_ancestors(name: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(name), |current| {
        let (parent, _last_name) = current.rsplit_once('/')?;
        Some(parent)
    })
}

/// Returns whether `name` is `folder` or lies below `folder`. Both have `/` between their parts.
pub(crate) fn is_within(name: &str, folder: &str) -> bool {
    name.strip_prefix(folder)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn orders_numbers_by_value() {
        let sorted = [
            "01",
            "1",
            "2",
            "10",
            "99999999999999999999999",
            "a/2",
            "a/10",
            "a-1",
            "b",
        ];
        let mut names = sorted;
        names.reverse();
        names.sort_by(|left, right| natural_order(left, right));
        assert_eq!(names, sorted);
    }

    #[test]
    fn suggests_only_a_near_name() {
        let candidates = ["sum", "gcj/treasure"];
        assert_eq!(
            did_you_mean("tresure", candidates),
            "; did you mean `gcj/treasure`?"
        );
        assert_eq!(did_you_mean("zebra", candidates), "");
    }
}
