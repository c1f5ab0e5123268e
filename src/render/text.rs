//! Makes text safe to show on a terminal, and formats numbers, times and sizes.

use std::fmt::Write;
use std::time::Duration;

use crate::execute::OMISSION_SUFFIX;
use crate::model::{CaseId, MAIN};
use crate::support::Diagnostic;
pub(super) use crate::support::text::clip;
use crate::support::text::is_invisible;

/// The first line of a message is cut after this many characters.
const MAX_FIRST_LINE_CHARS: usize = 2000;

/// [`abridge`] cuts each line after this many characters.
const MAX_ABRIDGED_LINE_CHARS: usize = 200;

/// A diagnostic keeps this many lines after its first.
const MAX_DIAGNOSTIC_LOG_LINES: usize = 60;

/// Returns the bytes as one line of safe text. Control characters, invisible characters and bytes
/// that are not UTF-8 become escapes.
pub(crate) fn escape(bytes: impl AsRef<[u8]>) -> String {
    let mut text = String::new();
    // Writing to a `String` cannot fail, so the results of `write!` are ignored.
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

/// Returns the bytes as safe text that keeps its line breaks, without whitespace at the end. Other
/// control characters, invisible characters and bytes that are not UTF-8 become escapes.
pub(crate) fn escape_lines(bytes: impl AsRef<[u8]>) -> String {
    let trimmed = bytes.as_ref().trim_ascii_end();
    let lines: Vec<String> = trimmed.split(|&byte| byte == b'\n').map(escape).collect();
    lines.join("\n")
}

/// Returns `text` as one line in which control characters and invisible characters are escaped, cut
/// after `max_chars` characters.
pub(super) fn escape_and_clip(text: &str, max_chars: usize) -> String {
    clip(&escape(text), max_chars)
}

/// Escapes and shortens a message. Its first line is casebook's own, and may be long. The other
/// lines may be a program's log, and are abridged to `max_log_lines`.
pub(super) fn safe_message(message: &str, max_log_lines: usize) -> String {
    let escaped = escape_lines(message);
    match escaped.split_once('\n') {
        Some((first_line, log)) => format!(
            "{}\n{}",
            clip(first_line, MAX_FIRST_LINE_CHARS),
            abridge(log, max_log_lines)
        ),
        None => clip(&escaped, MAX_FIRST_LINE_CHARS),
    }
}

/// Returns a copy of a diagnostic whose message and quoted source line are safe to show. The names
/// of the problem and the file stay as they are, since programs that read a report use them.
pub(super) fn diagnostic_for_report(raw: &Diagnostic) -> Diagnostic {
    let mut place = raw.place.clone();
    place.text = raw.place.text.as_deref().map(escape);
    Diagnostic {
        problem: raw.problem.clone(),
        place,
        message: safe_message(&raw.message, MAX_DIAGNOSTIC_LOG_LINES),
    }
}

/// Returns a diagnostic as text for people, in which every part is escaped.
pub(crate) fn diagnostic(raw: &Diagnostic) -> String {
    let mut escaped = diagnostic_for_report(raw);
    escaped.problem = escaped.problem.map(escape);
    escaped.place.file = escaped.place.file.map(escape);
    escaped.to_string()
}

/// Shortens a text to at most `max_lines` lines, and cuts long lines. The start and the end of the
/// text are kept, and one line between them says how many lines were removed.
pub(super) fn abridge(text: &str, max_lines: usize) -> String {
    let mut lines: Vec<String> = text
        .lines()
        .map(|line| clip(line, MAX_ABRIDGED_LINE_CHARS))
        .collect();
    if lines.len() <= max_lines {
        return lines.join("\n");
    }

    // One line more is removed, to make room for the line that stands for the removed ones.
    let removed_count = lines.len() - max_lines + 1;
    let first_removed = max_lines / 2;
    let removed = first_removed..first_removed + removed_count;
    // A long log lost its middle when it was captured, and then the true count is unknown.
    let is_count_unknown = lines[removed.clone()]
        .iter()
        .any(|line| line.ends_with(OMISSION_SUFFIX));
    let placeholder = if is_count_unknown {
        "… more lines, some of which were not kept".into()
    } else {
        format!("… {removed_count} more lines")
    };
    lines.splice(removed, [placeholder]);
    lines.join("\n")
}

/// Returns a number with its noun, as in `1 case` and `2 cases`.
pub(crate) fn count(number: usize, noun: &str) -> String {
    let plural_ending = if number == 1 { "" } else { "s" };
    format!("{number} {noun}{plural_ending}")
}

/// Returns a text such as `1 case` or `2 cases` for each pair of a number and a noun, but leaves
/// out the numbers that are 0.
pub(super) fn nonzero_counts(numbers_and_nouns: &[(usize, &str)]) -> Vec<String> {
    let mut counts = Vec::new();
    for &(number, noun) in numbers_and_nouns {
        if number > 0 {
            counts.push(count(number, noun));
        }
    }
    counts
}

/// Returns a number with commas between its thousands, as in `200,000`.
pub(super) fn thousands(number: usize) -> String {
    if number < 1000 {
        return number.to_string();
    }
    format!("{},{:03}", thousands(number / 1000), number % 1000)
}

/// Returns a measured time with about three digits, as in `1.23 ms`, `123 ms` and `1.23 s`.
pub(crate) fn time(time: Duration) -> String {
    let millis = time.as_secs_f64() * 1e3;
    // Each bound is the value from which rounding would give a fourth digit.
    if millis < 9.995 {
        format!("{millis:.2} ms")
    } else if millis < 99.95 {
        format!("{millis:.1} ms")
    } else if millis < 999.5 {
        format!("{millis:.0} ms")
    } else {
        format!("{:.2} s", millis / 1e3)
    }
}

/// Returns a measured time with about three digits, as in `12 ns`, `1.23 µs` and `1.23 ms`.
pub(crate) fn fine_time(measured: Duration) -> String {
    let nanos = measured.as_nanos();
    let micros = nanos as f64 / 1e3;
    if nanos < 1000 {
        format!("{nanos} ns")
    } else if micros < 9.995 {
        format!("{micros:.2} µs")
    } else if micros < 99.95 {
        format!("{micros:.1} µs")
    } else if micros < 999.5 {
        format!("{micros:.0} µs")
    } else {
        time(measured)
    }
}

/// Returns a measured time with about three digits, as in `1.23 s`. It has `≥` before it if the
/// true time may be longer, as for a program that was killed.
pub(super) fn time_or_lower_bound(is_lower_bound: bool, measured: Duration) -> String {
    let prefix = if is_lower_bound { "≥ " } else { "" };
    format!("{prefix}{}", time(measured))
}

/// Returns a time limit without rounding, as in `250 ms` and `1.5 s`.
pub(crate) fn time_limit(limit: Duration) -> String {
    let millis = limit.as_micros() as f64 / 1e3;
    if millis < 1e3 {
        format!("{millis} ms")
    } else {
        format!("{} s", millis / 1e3)
    }
}

/// Returns a number of bytes in the largest binary unit that it fills, as in `12 B`, `1.5 KiB` and
/// `256 MiB`.
pub(crate) fn size(bytes: u64) -> String {
    for (unit_bytes, unit_name) in [(1 << 30, "GiB"), (1 << 20, "MiB"), (1 << 10, "KiB")] {
        if bytes < unit_bytes {
            continue;
        }
        if bytes.is_multiple_of(unit_bytes) {
            return format!("{} {unit_name}", bytes / unit_bytes);
        }
        return format!("{:.1} {unit_name}", bytes as f64 / unit_bytes as f64);
    }
    format!("{bytes} B")
}

/// Returns an amount of memory, given in KiB, as in `1.5 MiB`.
pub(super) fn kib_as_mib(kib: u64) -> String {
    format!("{:.1} MiB", kib as f64 / 1024.0)
}

/// Returns a share, of which 1.0 is the whole, as in `under 0.1%`, `2.5%` and `25%`.
pub(crate) fn percent(share: f64) -> String {
    let percent = share * 100.0;
    if percent < 0.1 {
        "under 0.1%".into()
    } else if percent < 10.0 {
        format!("{percent:.1}%")
    } else {
        format!("{percent:.0}%")
    }
}

/// Returns a share, of which 1.0 is the whole, for a narrow column, as in `<0.1%`, `2.5%` and
/// `25%`.
pub(super) fn short_percent(share: f64) -> String {
    if share * 100.0 < 0.1 {
        return "<0.1%".into();
    }
    percent(share)
}

/// Returns what follows a problem's id to name a solution, as in ` (brute)`. For the main solution
/// that is an empty string.
pub(super) fn solution_suffix(solution: &str) -> String {
    if solution == MAIN {
        return String::new();
    }
    format!(" ({})", escape(solution))
}

/// Returns the name of a case as in `sum::1 (brute)`, safe to show.
pub(super) fn case_name(id: &CaseId) -> String {
    escape(format!("{}::{}", id.problem, id.case)) + &solution_suffix(&id.solution)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_what_a_terminal_would_obey_or_hide() {
        assert_eq!(escape(b"\x1b[2J\xff\r\n"), r"\x1b[2J\xff\r\n");
        assert_eq!(escape("é\u{202e}\u{a0}\u{9b}"), r"é\u{202e}\u{a0}\u{9b}");
    }

    #[test]
    fn escaping_twice_changes_nothing_more() {
        assert_eq!(escape(escape(b"\x1b")), r"\x1b");
    }

    #[test]
    fn abridges_to_the_number_of_lines_asked_for() {
        assert_eq!(abridge("1\n2\n3\n4\n5\n6", 4), "1\n2\n… 3 more lines\n6");
    }

    #[test]
    fn gives_no_count_of_lines_for_a_log_that_was_already_cut() {
        let cut_log = format!("1\n2\n… 9{OMISSION_SUFFIX}\n5\n6");
        assert_eq!(
            abridge(&cut_log, 4),
            "1\n2\n… more lines, some of which were not kept\n6"
        );
    }
}
