//! The parts of inputs, outputs and answers that explain a failure, kept short.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use super::text::{self, clip, escape};
use crate::model::{
    Backtrace, Calls, Detail, Excerpt, Outcome, Passage, Reason, Snippet, Speaker, Spot, Transcript,
};

/// The titles of the lines around a difference.
pub(super) const EXPECTED: &str = "expected";
pub(super) const FOUND: &str = "found";

/// A text is shown whole up to this many lines.
const SMALL_LINES: usize = 20;

impl Detail {
    /// A text whole if it is small, or else its start.
    pub(super) fn of(title: &str, Excerpt { head, len }: &Excerpt) -> Self {
        let lines = head.split_inclusive(|&byte| byte == b'\n');
        let text = if *len > Excerpt::SIZE as u64 || lines.clone().count() > SMALL_LINES {
            let start = lines
                .take(5)
                .map(|line| clip(&escape(line.trim_ascii_end()), 100) + "\n");
            format!("{}… {} in all", start.collect::<String>(), text::size(*len))
        } else {
            let (body, count) = (text::escape_lines(head), lines.count());
            match count - body.lines().count() {
                _ if head.is_empty() => "(nothing)".into(),
                0 => body,
                blank => format!("{body}\n({})", text::count(blank, "blank line"))
                    .trim_start_matches('\n')
                    .into(),
            }
        };
        Self::new(title, text)
    }
}

/// All that was kept of a failure.
pub(super) fn details(outcome: &Outcome) -> Vec<Detail> {
    let evidence = &outcome.evidence;
    let [input, answer, output] = [
        ("input", &evidence.input),
        ("answer", &evidence.answer),
        ("output", &evidence.output),
    ]
    .map(|(title, excerpt)| excerpt.as_ref().map(|it| Detail::of(title, it)));
    let passage = evidence.passage.as_ref().map(passage);
    // The start of a long input shows some other test.
    let input = input.filter(|it| passage.is_none() || !it.text.ends_with(" in all"));
    of_the_code(outcome)
        .chain(input)
        .chain(passage)
        .chain(difference(outcome))
        .chain(answer)
        .chain(output)
        .chain(evidence.transcript.as_ref().map(dialogue))
        .collect()
}

/// What points into the solution's source.
pub(super) fn of_the_code(Outcome { evidence, .. }: &Outcome) -> impl Iterator<Item = Detail> {
    let warnings = |words| {
        Detail::new(
            "compiler warnings",
            text::abridge(&text::escape_lines(words), 12),
        )
    };
    evidence
        .backtrace
        .as_ref()
        .map(backtrace)
        .into_iter()
        .chain(evidence.warnings.as_ref().map(warnings))
}

fn backtrace(Backtrace { rows, is_cut }: &Backtrace) -> Detail {
    const ROWS: usize = 12;
    let row = |(index, Calls { frames, count }): (usize, &Calls)| {
        let (mut places, mut functions) = (BTreeMap::<_, BTreeSet<_>>::new(), Vec::new());
        for frame in frames {
            let name = text::brief(&frame.function, 60);
            functions.extend((!functions.contains(&name)).then_some(name));
            if let Some((file, line)) = &frame.place {
                places
                    .entry(file)
                    .or_default()
                    .extend(Some(line).filter(|line| **line > 0));
            }
        }
        let place = |(file, lines): (&PathBuf, BTreeSet<&usize>)| {
            let lines = Vec::from_iter(lines.iter().map(|line| line.to_string())).join(", ");
            format!("{}:{lines}", escape(&*file.to_string_lossy()))
                .trim_end_matches(':')
                .to_owned()
        };
        let at_least = if *is_cut && index + 1 == rows.len() {
            "over "
        } else {
            ""
        };
        let recursion = (*count > 1).then(|| format!(" (recursion, {at_least}{count} calls)"));
        (
            Vec::from_iter(places.into_iter().map(place)).join("; "),
            functions.join(", ") + &recursion.unwrap_or_default(),
        )
    };
    let shown = Vec::from_iter(rows.iter().enumerate().take(ROWS).map(row));
    let width = shown
        .iter()
        .map(|it| it.0.chars().count())
        .max()
        .unwrap_or(0);
    let lines = shown
        .iter()
        .map(|(place, functions)| format!("{place:width$}  {functions}"));
    let more = (rows.len() > ROWS).then(|| "…".into());
    Detail::new("backtrace", Vec::from_iter(lines.chain(more)).join("\n"))
}

fn passage(Passage { lines, has_earlier }: &Passage) -> Detail {
    let mut rows = Vec::new();
    for (index, (number, line)) in lines.iter().enumerate() {
        if index > 0 && lines[index - 1].0 + 1 < *number {
            rows.push("     …".to_owned());
        }
        rows.push(format!(
            " {number:>5} | {}",
            clip(&escape(line.trim_ascii_end()), 100)
        ));
    }
    let earlier = if *has_earlier {
        ", and for the one before"
    } else {
        ""
    };
    Detail::new(
        &format!("input that was read for the first wrong line{earlier}"),
        rows.join("\n"),
    )
}

/// The lines around the place at which an output is wrong.
pub(super) fn difference(outcome: &Outcome) -> Vec<Detail> {
    let Reason::Differs(it) = &outcome.reason else {
        return Vec::new();
    };
    vec![
        Detail::new(EXPECTED, context(&it.expected)),
        Detail::new(FOUND, context(&it.found)),
    ]
}

pub(super) fn dialogue(transcript: &Transcript) -> Detail {
    let lines = transcript.lines.iter().map(|(speaker, line)| {
        let mark = if *speaker == Speaker::Solution {
            '>'
        } else {
            '<'
        };
        format!("{mark} {}", clip(&escape(line.trim_ascii_end()), 100))
    });
    let earlier = text::counts(&[(transcript.dropped, "earlier line")])
        .into_iter()
        .map(|it| format!("… {it}"));
    let text = earlier
        .chain(lines)
        .reduce(|a, b| a + "\n" + &b)
        .unwrap_or("(nothing)".into());
    Detail::new("transcript (> solution, < interactor)", text)
}

pub(super) fn word(spot: &Spot) -> String {
    dotted(&spot.word, escape(&spot.word.bytes))
}

fn dotted(part: &Snippet, shown: String) -> String {
    let dots = |cut: bool| if cut { "…" } else { "" };
    format!("{}{shown}{}", dots(part.cut_before), dots(part.cut_after))
}

fn context(spot: &Spot) -> String {
    let rows = spot.context.iter().map(|(number, line)| {
        let marker = if *number == spot.line { '>' } else { ' ' };
        let ending = if line.as_ref().is_some_and(|it| it.unended) {
            " (no newline)"
        } else {
            ""
        };
        format!(
            "{marker}{number:>5} | {}{ending}",
            line.as_ref().map_or("(the end)".into(), visible)
        )
    });
    Vec::from_iter(rows).join("\n")
}

/// Part of a line, with a dot for each space but a single one between tokens.
fn visible(part: &Snippet) -> String {
    let characters: Vec<char> = escape(&part.bytes).chars().collect();
    let is_odd = |at: usize| {
        let before = at
            .checked_sub(1)
            .map_or(!part.cut_before, |before| characters[before] == ' ');
        before
            || characters
                .get(at + 1)
                .map_or(!part.cut_after, |&after| after == ' ')
    };
    let shown = characters
        .iter()
        .enumerate()
        .map(|(at, &it)| if it == ' ' && is_odd(at) { '·' } else { it });
    dotted(part, shown.collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn odd_whitespace_shows() {
        let line = |bytes: &[u8], unended| {
            Some(Snippet {
                bytes: bytes.into(),
                unended,
                ..Snippet::default()
            })
        };
        let lines = vec![
            (1, line(b"a b", false)),
            (2, line(b"b  c\t ", false)),
            (3, line(b"d", true)),
        ];
        let spot = Spot {
            line: 2,
            token: 1,
            word: Snippet::default(),
            context: lines,
        };
        assert_eq!(
            context(&spot),
            "     1 | a b\n>    2 | b··c\\t·\n     3 | d (no newline)"
        );
    }

    #[test]
    fn blank_lines_at_the_end_show() {
        let shown = |text: &str| {
            Detail::of(
                "",
                &Excerpt {
                    head: text.into(),
                    len: text.len() as u64,
                },
            )
            .text
        };
        assert_eq!(
            ["", "\n", "a\n", "a\n\n\n"].map(shown),
            ["(nothing)", "(1 blank line)", "a", "a\n(2 blank lines)"]
        );
    }
}
