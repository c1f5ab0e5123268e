//! Short excerpts of inputs, outputs, answers and backtraces, which explain a failure.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use super::text::{self, clip, escape};
use crate::model::{
    Backtrace, Detail, Excerpt, Frame, Outcome, Passage, Reason, Snippet, Speaker, TextPosition,
    Transcript,
};

/// The titles of the lines around a difference, in the answer and in the output.
pub(super) const EXPECTED: &str = "expected";
pub(super) const FOUND: &str = "found";

/// A text is shown whole up to this many lines.
const MAX_WHOLE_LINES: usize = 20;

/// This many lines are shown of a text that is too long to show whole.
const PREVIEW_LINES: usize = 5;

/// A line of a preview, of a passage or of a transcript is cut after this many characters.
const MAX_LINE_CHARS: usize = 100;

const MAX_COMPILER_WARNING_LINES: usize = 12;
const MAX_BACKTRACE_ROWS: usize = 12;
const MAX_FUNCTION_NAME_CHARS: usize = 60;

/// Returns every excerpt that was kept of a failure, in the order in which they are shown.
pub(super) fn all_details(outcome: &Outcome) -> Vec<Detail> {
    let evidence = &outcome.evidence;
    let mut details = source_details(outcome);

    // The passage is the part of the input with the test that failed. If there is a passage, the
    // start of a long input is left out, since it would show another test.
    if let Some(input) = &evidence.input
        && (evidence.passage.is_none() || is_shown_whole(input))
    {
        details.push(text_detail("input", input));
    }
    if let Some(passage) = &evidence.passage {
        details.push(passage_detail(passage));
    }
    details.extend(difference_details(outcome));
    if let Some(answer) = &evidence.answer {
        details.push(text_detail("answer", answer));
    }
    if let Some(output) = &evidence.output {
        details.push(text_detail("output", output));
    }
    if let Some(transcript) = &evidence.transcript {
        details.push(transcript_detail(transcript));
    }
    details
}

/// Returns a text under `title`: the whole text if it is small, or else its start and its size.
pub(super) fn text_detail(title: &str, excerpt: &Excerpt) -> Detail {
    if is_shown_whole(excerpt) {
        Detail::new(title, whole_text(&excerpt.head))
    } else {
        Detail::new(title, preview(excerpt))
    }
}

/// Returns whether the excerpt holds all of its text, and has few enough lines to show them all.
fn is_shown_whole(excerpt: &Excerpt) -> bool {
    excerpt.len <= Excerpt::SIZE as u64 && lines_of(&excerpt.head).count() <= MAX_WHOLE_LINES
}

/// Returns the lines of a text, each with its line break.
fn lines_of(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    bytes.split_inclusive(|&byte| byte == b'\n')
}

/// Returns a line escaped, without whitespace at its end, and cut if it is long.
fn short_line(line: &[u8]) -> String {
    clip(&escape(line.trim_ascii_end()), MAX_LINE_CHARS)
}

/// Returns the first lines of a long text, and then the size of the whole text.
fn preview(excerpt: &Excerpt) -> String {
    let mut first_lines = String::new();
    for line in lines_of(&excerpt.head).take(PREVIEW_LINES) {
        first_lines += &short_line(line);
        first_lines += "\n";
    }
    format!("{first_lines}… {} in total", text::size(excerpt.len))
}

/// Returns all of a text, escaped. Blank lines at its end could not be seen, so a last line counts
/// them.
fn whole_text(bytes: &[u8]) -> String {
    if bytes.is_empty() {
        return "(nothing)".into();
    }
    let content = bytes.trim_ascii_end();
    let blank_line_count = lines_of(bytes).count() - lines_of(content).count();
    if blank_line_count == 0 {
        return text::escape_lines(content);
    }

    let remark = format!("({})", text::count(blank_line_count, "blank line"));
    if content.is_empty() {
        return remark;
    }
    format!("{}\n{remark}", text::escape_lines(content))
}

/// Returns the excerpts that point into the solution's source: the backtrace and the compiler's
/// warnings, if the outcome has them.
pub(super) fn source_details(outcome: &Outcome) -> Vec<Detail> {
    let mut details = Vec::new();
    if let Some(backtrace) = &outcome.evidence.backtrace {
        details.push(backtrace_detail(backtrace));
    }
    if let Some(warnings) = &outcome.evidence.warnings {
        let abridged = text::abridge(&text::escape_lines(warnings), MAX_COMPILER_WARNING_LINES);
        details.push(Detail::new("compiler warnings", abridged));
    }
    details
}

/// The two columns that show one call, or one whole recursion.
struct BacktraceRow {
    places: String,
    functions: String,
}

/// Returns the innermost calls of a backtrace in two aligned columns.
fn backtrace_detail(backtrace: &Backtrace) -> Detail {
    let mut rows = Vec::new();
    for (index, calls) in backtrace.rows.iter().enumerate().take(MAX_BACKTRACE_ROWS) {
        let mut functions = function_names(&calls.frames);
        if calls.count > 1 {
            // A cut backtrace has lost its outermost calls, which may belong to the last row.
            let is_lower_bound = backtrace.is_truncated && index + 1 == backtrace.rows.len();
            let over = if is_lower_bound { "over " } else { "" };
            functions += &format!(" (recursion, {over}{} calls)", calls.count);
        }
        rows.push(BacktraceRow {
            places: source_places(&calls.frames),
            functions,
        });
    }

    let widths = rows.iter().map(|row| row.places.chars().count());
    let width = widths.max().unwrap_or(0);
    let mut lines: Vec<String> = rows
        .iter()
        .map(|row| format!("{:width$}  {}", row.places, row.functions))
        .collect();
    if backtrace.rows.len() > MAX_BACKTRACE_ROWS {
        lines.push("…".into());
    }
    Detail::new("backtrace", lines.join("\n"))
}

/// Returns the functions of the frames, each named once, as in `even, odd`.
fn function_names(frames: &[Frame]) -> String {
    let mut names = Vec::new();
    for frame in frames {
        let name = text::escape_and_clip(&frame.function, MAX_FUNCTION_NAME_CHARS);
        if !names.contains(&name) {
            names.push(name);
        }
    }
    names.join(", ")
}

/// Returns the files and lines of the frames, as in `a.rs:3, 7; b.rs:12`.
fn source_places(frames: &[Frame]) -> String {
    let mut lines_by_file: BTreeMap<&PathBuf, BTreeSet<usize>> = BTreeMap::new();
    for frame in frames {
        let Some((file, line)) = &frame.place else {
            continue;
        };
        let lines = lines_by_file.entry(file).or_default();
        // Line 0 means that the optimiser has lost the line.
        if *line > 0 {
            lines.insert(*line);
        }
    }

    let mut places = Vec::new();
    for (file, lines) in lines_by_file {
        let file_name = escape(&*file.to_string_lossy());
        if lines.is_empty() {
            places.push(file_name);
        } else {
            let numbers: Vec<String> = lines.iter().map(usize::to_string).collect();
            places.push(format!("{file_name}:{}", numbers.join(", ")));
        }
    }
    places.join("; ")
}

/// Returns the numbered lines of input that the solution read for its first wrong line of output.
/// A row with `…` stands where lines are left out.
fn passage_detail(passage: &Passage) -> Detail {
    let mut rows = Vec::new();
    let mut previous_number = None;
    for (number, line) in &passage.lines {
        if previous_number.is_some_and(|previous| previous + 1 < *number) {
            rows.push("     …".to_owned());
        }
        rows.push(format!(" {number:>5} | {}", short_line(line)));
        previous_number = Some(*number);
    }

    let title_ending = if passage.has_earlier {
        ", and for the line before it"
    } else {
        ""
    };
    let title = format!("input that was read for the first wrong line{title_ending}");
    Detail::new(&title, rows.join("\n"))
}

/// Returns the lines around the first difference, in the answer and in the output. Returns nothing
/// if the outcome has another reason than a difference between texts.
pub(super) fn difference_details(outcome: &Outcome) -> Vec<Detail> {
    let Reason::Differs(difference) = &outcome.reason else {
        return Vec::new();
    };
    vec![
        Detail::new(EXPECTED, lines_around(&difference.expected)),
        Detail::new(FOUND, lines_around(&difference.found)),
    ]
}

/// Returns the last lines that a solution and an interactor exchanged.
pub(super) fn transcript_detail(transcript: &Transcript) -> Detail {
    let mut rows = Vec::new();
    if transcript.dropped > 0 {
        let earlier_lines = text::count(transcript.dropped, "earlier line");
        rows.push(format!("… {earlier_lines}"));
    }
    for (speaker, line) in &transcript.lines {
        let marker = match speaker {
            Speaker::Solution => '>',
            Speaker::Interactor => '<',
        };
        rows.push(format!("{marker} {}", short_line(line)));
    }
    if rows.is_empty() {
        rows.push("(nothing)".into());
    }
    Detail::new("transcript (> solution, < interactor)", rows.join("\n"))
}

/// Returns the token at a place in an output or an answer, escaped. The text is empty at
/// whitespace and at the end.
pub(super) fn token_at(position: &TextPosition) -> String {
    with_ellipses(&position.word, &escape(&position.word.bytes))
}

/// Returns `shown_text`, which shows `snippet`, with `…` on each side where the snippet was cut.
fn with_ellipses(snippet: &Snippet, shown_text: &str) -> String {
    let before = if snippet.cut_before { "…" } else { "" };
    let after = if snippet.cut_after { "…" } else { "" };
    format!("{before}{shown_text}{after}")
}

/// Returns the numbered lines around a place in an output or an answer. `>` marks the line of the
/// place itself.
fn lines_around(position: &TextPosition) -> String {
    let mut rows = Vec::new();
    for (number, line) in &position.context {
        let marker = if *number == position.line { '>' } else { ' ' };
        let content = match line {
            Some(snippet) if snippet.lacks_newline => {
                with_visible_spaces(snippet) + " (no newline)"
            }
            Some(snippet) => with_visible_spaces(snippet),
            None => "(the end)".into(),
        };
        rows.push(format!("{marker}{number:>5} | {content}"));
    }
    rows.join("\n")
}

/// Returns a part of a line, escaped, with `·` for each space that is easy to miss: one at the
/// start or the end of the line, or next to another space.
fn with_visible_spaces(snippet: &Snippet) -> String {
    let characters: Vec<char> = escape(&snippet.bytes).chars().collect();
    let mut shown_text = String::new();
    for (index, &character) in characters.iter().enumerate() {
        let is_first = index == 0;
        let is_last = index + 1 == characters.len();
        let is_at_line_edge = (is_first && !snippet.cut_before) || (is_last && !snippet.cut_after);
        let is_next_to_space = (!is_first && characters[index - 1] == ' ')
            || (!is_last && characters[index + 1] == ' ');
        if character == ' ' && (is_at_line_edge || is_next_to_space) {
            shown_text.push('·');
        } else {
            shown_text.push(character);
        }
    }
    with_ellipses(snippet, &shown_text)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn snippet(bytes: &[u8]) -> Snippet {
        Snippet {
            bytes: bytes.into(),
            ..Snippet::default()
        }
    }

    /// Returns how a small text is shown.
    fn shown(text: &str) -> String {
        let excerpt = Excerpt {
            head: text.into(),
            len: text.len() as u64,
        };
        text_detail("", &excerpt).text
    }

    #[test]
    fn unusual_whitespace_is_visible() {
        let line_without_newline = Snippet {
            lacks_newline: true,
            ..snippet(b"d")
        };
        let position = TextPosition {
            line: 2,
            token: 1,
            word: Snippet::default(),
            context: vec![
                (1, Some(snippet(b"a b"))),
                (2, Some(snippet(b"b  c\t "))),
                (3, Some(line_without_newline)),
            ],
        };
        assert_eq!(
            lines_around(&position),
            "     1 | a b\n>    2 | b··c\\t·\n     3 | d (no newline)"
        );
    }

    #[test]
    fn blank_lines_at_the_end_are_counted() {
        assert_eq!(shown(""), "(nothing)");
        assert_eq!(shown("\n"), "(1 blank line)");
        assert_eq!(shown("a\n"), "a");
        assert_eq!(shown("a\n\n\n"), "a\n(2 blank lines)");
    }
}
