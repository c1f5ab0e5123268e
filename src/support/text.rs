//! Text as people save it, and the names in it: decoding, order and suggestions.

use std::cmp::Ordering;
use std::io::{self, BufRead, BufReader, Read, Write};

use encoding_rs_io::DecodeReaderBytesBuilder;

/// UTF-8 without a byte-order mark. Bytes without such a mark pass as they are.
pub(crate) fn utf8(saved: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(saved)
}

/// Copies saved text as [`utf8`], with `\n` for each line end. A lone `\r` ends lines only in a
/// text that has no `\n`.
pub(crate) fn decode(saved: impl Read, to: &mut dyn Write) -> io::Result<()> {
    let (mut lines, mut line, mut has_newline) = (BufReader::new(utf8(saved)), Vec::new(), false);
    while lines.read_until(b'\n', &mut line)? > 0 {
        let newline = line.pop_if(|last| *last == b'\n');
        has_newline |= newline.is_some();
        if !has_newline {
            line.iter_mut()
                .filter(|byte| **byte == b'\r')
                .for_each(|byte| *byte = b'\n');
        }
        while line.pop_if(|last| *last == b'\r').is_some() {}
        line.extend(newline);
        to.write_all(&line)?;
        line.clear();
    }
    Ok(())
}

/// All that [`decode`] makes of a small text.
pub(crate) fn decoded(saved: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    decode(saved, &mut bytes).map(|()| bytes)
}

/// Any bytes as a string, with `\xff` for each that is not UTF-8.
pub(crate) fn lossless(bytes: impl AsRef<[u8]>) -> String {
    let chunks = bytes.as_ref().utf8_chunks();
    chunks
        .map(|chunk| format!("{}{}", chunk.valid(), chunk.invalid().escape_ascii()))
        .collect()
}

/// Characters that look like nothing or like a space, or that reorder their neighbours.
pub(crate) fn is_invisible(character: char) -> bool {
    matches!(character, '\u{80}'..='\u{a0}' | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202f}'
        | '\u{2060}'..='\u{2069}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

/// At most `max` characters, with an ellipsis if there were more.
pub(crate) fn clip(text: &str, max: usize) -> String {
    match text.char_indices().nth(max) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.into(),
    }
}

/// "; did you mean `x`?" for the nearest candidate, or nothing if none is near.
pub(crate) fn suggest<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    let typed = clip(typed, 200).to_lowercase();
    let distance = |candidate: &str| {
        let candidate = candidate.to_lowercase();
        let last = candidate.rsplit('/').next().unwrap_or_default();
        let edits =
            strsim::osa_distance(&typed, &candidate).min(strsim::osa_distance(&typed, last));
        let part = typed.len() >= 3 && (candidate.contains(&typed) || typed.contains(&candidate));
        (part || edits <= typed.len().div_ceil(3)).then_some(edits)
    };
    let near = candidates
        .into_iter()
        .filter_map(|name| Some((distance(name)?, name)));
    near.min()
        .map(|(_, name)| format!("; did you mean `{name}`?"))
        .unwrap_or_default()
}

/// A total order in which `2` comes before `10`, and a folder's names stay together.
pub(crate) fn natural_order(left: &str, right: &str) -> Ordering {
    fn pieces(text: &str) -> impl Iterator<Item = (u8, usize, &[u8])> {
        let numbers = text
            .as_bytes()
            .chunk_by(|a, b| a.is_ascii_digit() && b.is_ascii_digit());
        numbers.map(|piece| match piece[0] {
            b'0'..=b'9' => {
                let digits = &piece[piece.iter().take_while(|&&digit| digit == b'0').count()..];
                (b'0', digits.len(), digits)
            }
            b'/' => (0, 0, piece),
            other => (other, 0, piece),
        })
    }
    pieces(left)
        .cmp(pieces(right))
        .then_with(|| left.cmp(right))
}

/// All that `name` [`is_within`], from itself outwards.
pub(crate) fn enclosing(name: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(name), |name| Some(name.rsplit_once('/')?.0))
}

/// Whether `name` is `folder` or lies below it.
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
        names.sort_by(|a, b| natural_order(a, b));
        assert_eq!(names, sorted);
    }

    #[test]
    fn suggests_only_what_is_near() {
        assert_eq!(
            suggest("tresure", ["sum", "gcj/treasure"]),
            "; did you mean `gcj/treasure`?"
        );
        assert_eq!(suggest("zebra", ["sum", "gcj/treasure"]), "");
    }
}
