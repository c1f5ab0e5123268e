//! Text for people: escaping, counting, figures and suggestions.

use std::cmp::Ordering;
use std::fmt::Write;
use std::time::Duration;

/// One line of safe text: control characters and bytes that are not UTF-8 become escapes.
pub(crate) fn escape(bytes: impl AsRef<[u8]>) -> String {
    let mut text = String::new();
    for chunk in bytes.as_ref().utf8_chunks() {
        for character in chunk.valid().chars() {
            let code = u32::from(character);
            let _ = match character {
                '\n' | '\r' | '\t' => write!(text, "{}", character.escape_default()),
                '\0'..='\x1f' | '\x7f' => write!(text, "\\x{code:02x}"),
                _ if is_invisible(character) => write!(text, "\\u{{{code:x}}}"),
                _ => write!(text, "{character}"),
            };
        }
        for byte in chunk.invalid() {
            let _ = write!(text, "\\x{byte:02x}");
        }
    }
    text
}

/// Characters that look like nothing or like a space, or that reorder their neighbours.
fn is_invisible(character: char) -> bool {
    matches!(character, '\u{80}'..='\u{a0}' | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202f}'
        | '\u{2060}'..='\u{2069}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

/// As [`escape`], but it keeps the line breaks, apart from those at the end.
pub(crate) fn escape_lines(bytes: impl AsRef<[u8]>) -> String {
    let lines = bytes.as_ref().trim_ascii_end().split(|&byte| byte == b'\n');
    lines.map(escape).collect::<Vec<_>>().join("\n")
}

/// At most `max` characters, with an ellipsis if there were more.
pub(crate) fn clip(text: &str, max: usize) -> String {
    match text.char_indices().nth(max) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.into(),
    }
}

/// At most `max` short lines: the start and the end, and how many lie between.
pub(crate) fn abridge(text: &str, max: usize) -> String {
    let mut lines: Vec<String> = text.lines().map(|line| clip(line, 200)).collect();
    if lines.len() > max {
        let (head, left_out) = (max / 2, lines.len() - max + 1);
        lines.splice(head..head + left_out, [format!("… {left_out} more lines")]);
    }
    lines.join("\n")
}

/// `1 case`, `2 cases`.
pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// A measured time, to about three digits.
pub(crate) fn time(time: Duration) -> String {
    match time.as_secs_f64() * 1e3 {
        millis if millis < 9.995 => format!("{millis:.2} ms"),
        millis if millis < 99.95 => format!("{millis:.1} ms"),
        millis if millis < 999.5 => format!("{millis:.0} ms"),
        millis => format!("{:.2} s", millis / 1e3),
    }
}

/// A time limit, exactly.
pub(crate) fn time_limit(limit: Duration) -> String {
    match limit.as_micros() as f64 / 1e3 {
        millis if millis < 1e3 => format!("{millis} ms"),
        millis => format!("{} s", millis / 1e3),
    }
}

/// A number of bytes, in binary units.
pub(crate) fn size(bytes: u64) -> String {
    let units = [(1 << 30, "GiB"), (1 << 20, "MiB"), (1 << 10, "KiB")];
    match units.into_iter().find(|&(unit, _)| bytes >= unit) {
        Some((unit, name)) if bytes.is_multiple_of(unit) => format!("{} {name}", bytes / unit),
        Some((unit, name)) => format!("{:.1} {name}", bytes as f64 / unit as f64),
        None => format!("{bytes} B"),
    }
}

/// A share of a limit.
pub(crate) fn percent(share: f64) -> String {
    match share * 100.0 {
        percent if percent < 0.1 => "under 0.1%".into(),
        percent if percent < 10.0 => format!("{percent:.1}%"),
        percent => format!("{percent:.0}%"),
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
    let near = candidates.into_iter().filter_map(|name| Some((distance(name)?, name)));
    near.min().map(|(_, name)| format!("; did you mean `{}`?", escape(name))).unwrap_or_default()
}

/// One argument as a POSIX shell needs it.
pub(crate) fn shell_quote(word: &str) -> String {
    let plain = |character: char| character.is_alphanumeric() || "_-./:=+,@%".contains(character);
    if !word.is_empty() && word.chars().all(plain) {
        word.into()
    } else if word.chars().any(|character| character.is_control() || is_invisible(character)) {
        let bytes = word.bytes().flat_map(std::ascii::escape_default).map(char::from);
        format!("$'{}'", bytes.collect::<String>())
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}

/// A total order in which `2` comes before `10`, and a folder's names stay together.
pub(crate) fn natural_order(left: &str, right: &str) -> Ordering {
    fn pieces(text: &str) -> impl Iterator<Item = (u8, usize, &[u8])> {
        let numbers = text.as_bytes().chunk_by(|a, b| a.is_ascii_digit() && b.is_ascii_digit());
        numbers.map(|piece| match piece[0] {
            b'0'..=b'9' => {
                let digits = &piece[piece.iter().take_while(|&&digit| digit == b'0').count()..];
                (b'0', digits.len(), digits)
            }
            b'/' => (0, 0, piece),
            other => (other, 0, piece),
        })
    }
    pieces(left).cmp(pieces(right)).then_with(|| left.cmp(right))
}

/// Whether `name` is `folder` or lies below it.
pub(crate) fn is_within(name: &str, folder: &str) -> bool {
    name.strip_prefix(folder).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_what_a_terminal_would_obey_or_hide() {
        assert_eq!(escape(b"\x1b[2J\xff\r\n"), r"\x1b[2J\xff\r\n");
        assert_eq!(escape("é\u{202e}\u{a0}\u{9b}"), r"é\u{202e}\u{a0}\u{9b}");
        assert_eq!(escape(escape(b"\x1b")), r"\x1b");
    }

    #[test]
    fn orders_numbers_by_value() {
        let sorted = ["01", "1", "2", "10", "99999999999999999999999", "a/2", "a/10", "a-1", "b"];
        let mut names = sorted;
        names.reverse();
        names.sort_by(|a, b| natural_order(a, b));
        assert_eq!(names, sorted);
    }

    #[test]
    fn suggests_only_what_is_near() {
        assert_eq!(suggest("tresure", ["sum", "gcj/treasure"]), "; did you mean `gcj/treasure`?");
        assert_eq!(suggest("zebra", ["sum", "gcj/treasure"]), "");
    }

    #[test]
    fn quotes_for_a_shell() {
        assert_eq!(shell_quote("sum::a/1"), "sum::a/1");
        assert_eq!(shell_quote("it's [1]"), r"'it'\''s [1]'");
        assert_eq!(shell_quote("a\x1b'"), r"$'a\x1b\''");
    }

    #[test]
    fn abridges_to_the_number_of_lines_asked_for() {
        assert_eq!(abridge("1\n2\n3\n4\n5\n6", 4), "1\n2\n… 3 more lines\n6");
    }
}
