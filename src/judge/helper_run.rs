//! Reads what a helper has left behind when it ends: its message, its files and signs of a crash.
//!
//! The conventions in `protocols` share these functions.

use super::failure;
use super::protocols::KATTIS_ACCEPTED;
use crate::execute::{End, Exit};
use crate::model::{Failure, Malfunction};
use crate::plugin::protocol::Note;
use crate::support::text;

/// Python starts its report of an uncaught exception with this line.
const PYTHON_TRACEBACK: &str = "Traceback (most recent call last):";

/// Python and Java start a line in one of these ways when they crash. They then exit with code 1,
/// which means "wrong answer" in some conventions.
const CRASH_LINE_PREFIXES: [&str; 4] = [
    PYTHON_TRACEBACK,
    "Exception in thread \"main\"",
    "Error: Could not find or load main class",
    "Error: Main method not found",
];

/// A checker, an interactor or a validator that has ended.
pub(super) struct HelperRun<'a> {
    pub exit: &'a Exit,
    /// The part of the helper's standard output that was read.
    pub stdout: &'a [u8],
    /// Returns the solution's output that the helper judged. This is a function because the output
    /// can be large, and is rarely needed.
    pub solution_output: &'a dyn Fn() -> Vec<u8>,
}

impl HelperRun<'_> {
    /// Returns the helper's message for the user: its standard error, or else its standard output.
    pub(super) fn message(&self) -> String {
        message_of(self.exit, self.stdout)
    }

    /// Returns the trimmed text of the file `name`, or `None` if the helper left no such file.
    pub(super) fn feedback_file(&self, name: &str) -> Option<String> {
        for file in &self.exit.feedback {
            if file.name == name {
                return Some(text::escape_invalid_utf8(file.head.trim_ascii()));
            }
        }
        None
    }

    /// Returns the rest of the last line of standard error that starts with `prefix`.
    ///
    /// Returns `None` if there is no such line. It also returns `None` if the solution wrote
    /// `prefix` itself, because the helper may then only be quoting the solution.
    pub(super) fn stderr_line_after(&self, prefix: &str) -> Option<String> {
        let mut lines_from_last = self.exit.stderr.rsplit(|&byte| byte == b'\n');
        let rest = lines_from_last.find_map(|line| line.strip_prefix(prefix.as_bytes()))?;
        if self.solution_wrote(prefix) {
            return None;
        }
        Some(text::escape_invalid_utf8(rest))
    }

    /// Returns true if the solution's output contains `words`.
    pub(super) fn solution_wrote(&self, words: &str) -> bool {
        let output = (self.solution_output)();
        contains(&output, words)
    }

    /// Returns true if standard error shows that a helper in Python or Java has crashed.
    pub(super) fn stderr_shows_crash(&self) -> bool {
        CRASH_LINE_PREFIXES
            .iter()
            .any(|prefix| self.stderr_line_after(prefix).is_some())
    }

    /// Returns the malfunction of a helper that crashed, or ended in a way that its convention does
    /// not know. `message` is shown to the user with the failure.
    pub(super) fn crash_with_message(&self, message: String) -> Malfunction {
        let failure = failure::find(self.exit).unwrap_or(Failure::ExitCode(0));
        Malfunction::Failed(failure, Some(message))
    }

    /// Returns the malfunction of a helper that crashed, or ended in a way that its convention does
    /// not know. The helper's own message is shown to the user with the failure.
    pub(super) fn crash(&self) -> Malfunction {
        self.crash_with_message(self.message())
    }
}

/// Returns true if `words` occur anywhere in `text`.
pub(super) fn contains(text: &[u8], words: &str) -> bool {
    memchr::memmem::find(text, words.as_bytes()).is_some()
}

/// Returns a program's message for the user: its standard error, or `stdout` if that is blank.
///
/// A Python exception is repeated on the first line, because Python prints it only after the frames
/// of its traceback. If the sandbox refused the program something, a hint about that is added.
pub(super) fn message_of(exit: &Exit, stdout: &[u8]) -> String {
    let stderr = text::escape_invalid_utf8(exit.stderr.trim_ascii());
    let message = if let Some(exception) = python_exception(&stderr) {
        format!("{exception}\n{stderr}")
    } else if stderr.is_empty() {
        text::escape_invalid_utf8(stdout.trim_ascii())
    } else {
        stderr
    };

    // Only a program that accepts has one of these exit codes, and then no refusal has harmed it.
    let has_accepted = matches!(exit.end, End::Code(0 | KATTIS_ACCEPTED));
    match exit.refusal {
        Some(refusal) if !has_accepted => format!("{message}\nhint: {refusal}"),
        _ => message,
    }
}

/// Returns the line that names the exception of the last Python traceback in `stderr`. That is the
/// first line after the traceback's heading that is neither indented nor empty.
fn python_exception(stderr: &str) -> Option<&str> {
    let lines: Vec<&str> = stderr.lines().collect();
    let heading_index = lines.iter().rposition(|line| *line == PYTHON_TRACEBACK)?;
    lines[heading_index + 1..]
        .iter()
        .copied()
        .find(|line| line.starts_with(|first: char| !first.is_whitespace()))
}

/// Returns an argument that a registered function was given but never asked for, if there is one.
pub(super) fn unused_argument(exit: &Exit) -> Option<String> {
    for note in &exit.notes {
        if let Note::UnusedArgument(argument) = note {
            return Some(argument.clone());
        }
    }
    None
}
