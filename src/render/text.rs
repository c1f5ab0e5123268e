//! Text that is safe to show, and figures.

use std::fmt::Write;
use std::time::Duration;

use crate::execute::LEFT_OUT;
use crate::model::{CaseId, MAIN};
pub(super) use crate::support::text::clip;
use crate::support::text::is_invisible;
use crate::support::{Diagnostic, Place};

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

/// As [`escape`], but it keeps the line breaks, apart from those at the end.
pub(crate) fn escape_lines(bytes: impl AsRef<[u8]>) -> String {
    let lines = bytes.as_ref().trim_ascii_end().split(|&byte| byte == b'\n');
    lines.map(escape).collect::<Vec<_>>().join("\n")
}

/// As [`escape`], cut to `max` characters.
pub(super) fn brief(text: &str, max: usize) -> String {
    clip(&escape(text), max)
}

/// A message made safe. Its first line is ours, and the rest may be a program's log.
pub(super) fn message(text: &str, max_lines: usize) -> String {
    let text = escape_lines(text);
    match text.split_once('\n') {
        Some((first, log)) => format!("{}\n{}", clip(first, 2000), abridge(log, max_lines)),
        None => clip(&text, 2000),
    }
}

/// A diagnostic as a report has it. The names stay as they are, for programs to use.
pub(super) fn tidy(raw: &Diagnostic) -> Diagnostic {
    let text = raw.place.text.as_deref().map(escape);
    let place = Box::new(Place {
        text,
        ..*raw.place.clone()
    });
    Diagnostic {
        problem: raw.problem.clone(),
        place,
        message: message(&raw.message, 60),
    }
}

/// A diagnostic as people read it.
pub(crate) fn diagnostic(raw: &Diagnostic) -> String {
    let mut shown = tidy(raw);
    [&mut shown.problem, &mut shown.place.file]
        .into_iter()
        .flatten()
        .for_each(|name| *name = escape(&name));
    shown.to_string()
}

/// At most `max` short lines: the start and the end, and how many lie between.
pub(super) fn abridge(text: &str, max: usize) -> String {
    let mut lines: Vec<String> = text.lines().map(|line| clip(line, 200)).collect();
    if lines.len() > max {
        let (head, left_out) = (max / 2, lines.len() - max + 1);
        let middle = head..head + left_out;
        let gap = match lines[middle.clone()]
            .iter()
            .any(|line| line.ends_with(LEFT_OUT))
        {
            true => "… more lines, of which not all were kept".into(),
            false => format!("… {left_out} more lines"),
        };
        lines.splice(middle, [gap]);
    }
    lines.join("\n")
}

/// `1 case`, `2 cases`.
pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// `200,000`.
pub(super) fn thousands(number: usize) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", thousands(number / 1000), number % 1000),
    }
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

/// Returns the same as [`percent`] for a narrow column.
pub(super) fn short_percent(share: f64) -> String {
    if share * 100.0 < 0.1 {
        return "<0.1%".into();
    }
    percent(share)
}

/// Returns what follows a problem's id to name a solution, as in ` (brute)`. For the main solution
/// that is nothing.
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

/// A time that may be only a lower bound.
pub(super) fn at_least(bound: bool, measured: Duration) -> String {
    format!("{}{}", if bound { "≥ " } else { "" }, time(measured))
}

pub(super) fn memory(kib: u64) -> String {
    format!("{:.1} MiB", kib as f64 / 1024.0)
}

/// Each noun with its count, but for those that there are none of.
pub(super) fn counts(all: &[(usize, &str)]) -> Vec<String> {
    all.iter()
        .filter(|it| it.0 > 0)
        .map(|(number, noun)| count(*number, noun))
        .collect()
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
    fn abridges_to_the_number_of_lines_asked_for() {
        assert_eq!(abridge("1\n2\n3\n4\n5\n6", 4), "1\n2\n… 3 more lines\n6");
        let cut = format!("1\n2\n… 9{LEFT_OUT}\n5\n6");
        assert_eq!(
            abridge(&cut, 4),
            "1\n2\n… more lines, of which not all were kept\n6"
        );
    }
}
