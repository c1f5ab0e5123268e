//! `--readme`: rewrites the text between two markers in a file, and no other byte of the file.

use std::fs;
use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result, bail};
use pulldown_cmark::{Event, Parser};

use crate::render::{Report, Reporter, origin, text};
use crate::support::{Diagnostic, Place, files, paths};

const START_MARKER: &str = "<!-- casebook:start -->";
const END_MARKER: &str = "<!-- casebook:end -->";

const BYTE_ORDER_MARK: char = '\u{feff}';

/// After an empty line, Markdown takes a line with more spaces than this before it for code.
const MAX_INDENT: usize = 3;

/// Fails if the table could not be written into the file at `path`.
pub(crate) fn ensure_writable(path: &Path) -> Result<()> {
    Readme::read(path)?.table_range()?;
    // The file is replaced by a temporary file beside it, so try making one.
    let real_path = paths::canonical(path)?;
    let folder = real_path.parent().unwrap_or(&real_path);
    tempfile::tempfile_in(folder)
        .with_context(|| format!("--readme: cannot write {}", path.display()))?;
    Ok(())
}

/// Puts the report's table into the file at `path`, unless the table may lack some results.
pub(crate) fn write(path: &Path, report: &Report, reporter: &Reporter) -> Result<()> {
    let shown_path = text::escape(path.to_string_lossy().as_ref());
    if let Some(reason) = why_incomplete(report) {
        reporter.warn(format_args!("{shown_path} was not changed: {reason}"));
        return Ok(());
    }
    let section = section(report);

    // The file is read again, because the user may have edited it while the command ran.
    let readme = Readme::read(path)?;
    let new_text = readme.with_section(&section)?;
    if new_text != readme.text {
        files::write_atomically(path, new_text)?;
    }
    reporter.note(format_args!("Wrote the table in {shown_path}"));
    Ok(())
}

fn why_incomplete(report: &Report) -> Option<&'static str> {
    if report.interrupted {
        Some("the command was interrupted")
    } else if !report.errors.is_empty() {
        Some("after an error, the table could lack problems")
    } else if report.solutions.is_empty() && report.growth().is_empty() {
        Some("there are no results")
    } else {
        None
    }
}

/// Returns all that stands between the markers: the table, and a line on how it was measured.
fn section(report: &Report) -> String {
    let mut sentences = vec![origin::method(report).to_owned()];
    sentences.extend(report.origins.iter().map(origin::sentence));
    let table = super::layout(&super::main_table(report));
    format!("\n{table}\n{}\n\n", super::escape(&sentences.join(" ")))
}

/// The whole text of the user's file, with its own line ends and its byte order mark.
struct Readme<'a> {
    path: &'a Path,
    text: String,
}

/// One of the two markers, on a line of its own.
struct Marker {
    /// The number of the line, counted from 1.
    line_number: usize,
    /// The bytes of the line in the file, without the line's end.
    line: Range<usize>,
}

impl<'a> Readme<'a> {
    fn read(path: &'a Path) -> Result<Self> {
        if !path.is_file() {
            let fault = if path.exists() {
                "this is not a regular file; give `--readme` a file"
            } else {
                "there is no such file; create it"
            };
            let message = format!("{fault} with the lines `{START_MARKER}` and `{END_MARKER}`");
            bail!(Diagnostic::in_file(path, message));
        }
        let bytes =
            fs::read(path).with_context(|| format!("--readme: cannot read {}", path.display()))?;
        match String::from_utf8(bytes) {
            Ok(text) => Ok(Self { path, text }),
            Err(error) => {
                let valid_start = &error.as_bytes()[..error.utf8_error().valid_up_to()];
                let line_number = valid_start.split(|&byte| byte == b'\n').count();
                let message = "this line is not UTF-8, and the table would be; \
                               save the file as UTF-8";
                bail!(Place::new(path, Some(line_number)).diagnostic(message))
            }
        }
    }

    /// Returns the text with `section` between the markers, in the line ends of the start marker.
    fn with_section(&self, section: &str) -> Result<String, Diagnostic> {
        let range = self.table_range()?;
        let old_section = &self.text[range.clone()];
        let line_end = ["\r\n", "\r"]
            .into_iter()
            .find(|&line_end| old_section.starts_with(line_end))
            .unwrap_or("\n");
        let mut text = self.text.clone();
        text.replace_range(range, &format!("\n{section}").replace('\n', line_end));
        Ok(text)
    }

    /// Returns the bytes from the end of the start marker's line to the line of the end marker.
    fn table_range(&self) -> Result<Range<usize>, Diagnostic> {
        let start = self.find_marker(START_MARKER)?;
        let end = self.find_marker(END_MARKER)?;
        match (start, end) {
            (Some(start), Some(end)) if start.line_number < end.line_number => {
                Ok(start.line.end..end.line.start)
            }
            (Some(start), Some(end)) => Err(self.error_at(
                end.line_number,
                format!(
                    "`{END_MARKER}` comes before `{START_MARKER}`, which is on line {}; swap them",
                    start.line_number
                ),
            )),
            (Some(start), None) => Err(self.error_at(
                start.line_number,
                format!(
                    "this marker has no `{END_MARKER}`; add that line after the place for the \
                     table{}",
                    self.note_on_code(END_MARKER)
                ),
            )),
            (None, Some(end)) => Err(self.error_at(
                end.line_number,
                format!(
                    "this marker has no `{START_MARKER}`; add that line before the place for the \
                     table{}",
                    self.note_on_code(START_MARKER)
                ),
            )),
            (None, None) => Err(Diagnostic::in_file(
                self.path,
                format!(
                    "there are no markers for the table; add the lines `{START_MARKER}` and \
                     `{END_MARKER}` where it belongs{}",
                    self.note_on_code(START_MARKER)
                ),
            )),
        }
    }

    /// Finds the only place where Markdown takes `marker` for a comment, and not for code or text.
    fn find_marker(&self, marker: &str) -> Result<Option<Marker>, Diagnostic> {
        let markdown = self.plain_markdown();
        let text_start = self.text.len() - markdown.len();

        let mut found: Option<Marker> = None;
        for (event, range) in Parser::new(&markdown).into_offset_iter() {
            if !matches!(event, Event::Html(_) | Event::InlineHtml(_)) {
                continue;
            }
            let Some(offset) = markdown[range.clone()].find(marker) else {
                continue;
            };
            let before = &markdown[..range.start + offset];
            let line_number = before.split('\n').count();
            let line_start = before.rfind('\n').map_or(0, |index| index + 1);
            let line = markdown[line_start..].lines().next().unwrap_or_default();

            let is_alone = line.trim_start_matches(' ').trim_ascii_end() == marker;
            if !is_alone || before.len() - line_start > MAX_INDENT {
                let message = format!("put `{marker}` on a line of its own, and do not indent it");
                return Err(self.error_at(line_number, message));
            }
            if let Some(first) = found {
                let message = format!(
                    "`{marker}` is on line {} too; keep only one pair of markers",
                    first.line_number
                );
                return Err(self.error_at(line_number, message));
            }

            let start = text_start + line_start;
            let length = self.text[start..].find(['\r', '\n']).unwrap_or(line.len());
            found = Some(Marker {
                line_number,
                line: start..start + length,
            });
        }
        Ok(found)
    }

    /// Returns the text after the byte order mark, in which every line ends with `\n`. Each
    /// character keeps its distance from the start.
    fn plain_markdown(&self) -> String {
        let text = self.text.trim_start_matches(BYTE_ORDER_MARK);
        text.replace("\r\n", " \n").replace('\r', "\n")
    }

    /// Returns what an error adds about a missing `marker` whose text is in the file all the same.
    fn note_on_code(&self, marker: &str) -> String {
        let markdown = self.plain_markdown();
        match markdown.lines().position(|line| line.contains(marker)) {
            Some(index) => format!(" (line {} is code, so it does not count)", index + 1),
            None => String::new(),
        }
    }

    fn error_at(&self, line_number: usize, message: String) -> Diagnostic {
        Place::new(self.path, Some(line_number)).diagnostic(message)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns `text` with a new section, or the error. `START` and `END` stand for the markers.
    fn rewritten(text: &str) -> String {
        let readme = Readme {
            path: Path::new("R.md"),
            text: text
                .replace("START", START_MARKER)
                .replace("END", END_MARKER),
        };
        let result = readme.with_section("new\n");
        let text = result.unwrap_or_else(|error| error.to_string());
        text.replace(START_MARKER, "START")
            .replace(END_MARKER, "END")
    }

    #[test]
    fn only_the_lines_between_the_markers_change() {
        for (before, after) in [
            ("START\nEND", "START\nnew\nEND"),
            ("a\nSTART\nold\nEND\nb\n", "a\nSTART\nnew\nEND\nb\n"),
            (
                "\u{feff}START\r\nEND\r\n",
                "\u{feff}START\r\nnew\r\nEND\r\n",
            ),
            ("é\r\n START \t\n  END \r", "é\r\n START \t\nnew\n  END \r"),
            ("a\rSTART\rold\rEND\r", "a\rSTART\rnew\rEND\r"),
            ("<p>\nSTART\nEND\n</p>", "<p>\nSTART\nnew\nEND\n</p>"),
        ] {
            assert_eq!(rewritten(before), after);
            assert_eq!(rewritten(after), after);
        }
    }

    #[test]
    fn markers_in_code_do_not_count() {
        for code in [
            "```\nSTART\nEND\n```\n",
            "```md\r\nSTART\r\nEND\r\n```\r\n",
            "````\n```\nSTART\n```\nEND\n````\n",
            "~~~\nSTART\n~~~\n",
            "- ```\n  START\n  ```\n",
            "    START\n",
            "Write `START` and `END`.\n",
        ] {
            let expected = format!("{code}START\nnew\nEND");
            assert_eq!(rewritten(&format!("{code}START\nEND")), expected);
            assert!(rewritten(code).contains("is code, so it does not count"));
        }
    }

    #[test]
    fn a_wrong_marker_is_named_with_its_line() {
        for (text, error) in [
            ("a\n", "R.md: there are no markers"),
            ("a\r\nSTART\r\n", "R.md:2: this marker has no `END`"),
            ("START\n```\nEND\n", "R.md:1: this marker has no `END`"),
            ("END\n", "R.md:1: this marker has no `START`"),
            ("END\nSTART\n", "R.md:1: `END` comes before `START`"),
            ("START\nSTART\nEND\n", "R.md:2: `START` is on line 1 too"),
            ("START\nEND\n\nEND\n", "R.md:4: `END` is on line 2 too"),
            ("STARTEND\n", "R.md:1: put `START` on a line of its own"),
            ("START\na END\n", "R.md:2: put `END` on a line of its own"),
            (
                "> START\n> END\n",
                "R.md:1: put `START` on a line of its own",
            ),
            ("<p>\n    START\nEND\n", "R.md:2: put `START` on a line"),
        ] {
            let found = rewritten(text);
            assert!(found.starts_with(error), "{text:?} gives {found:?}");
        }
    }
}
