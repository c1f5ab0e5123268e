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
    /// Whether `solution_output` returns all that the helper has read from the solution. Only a
    /// part is known of a very long output, and of a long dialogue.
    pub is_solution_output_whole: bool,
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

    /// Returns true if the helper left a file `name` that may be longer than what was read of it.
    pub(super) fn may_feedback_file_be_cut(&self, name: &str) -> bool {
        let mut files = self.exit.feedback.iter();
        files.any(|file| file.name == name && file.may_be_cut())
    }

    /// Returns true if a line of standard error starts with `prefix`. The line does not count if
    /// the solution wrote `prefix` itself, because the helper may then only be quoting it.
    pub(super) fn has_own_stderr_line(&self, prefix: &str) -> bool {
        let mut lines = self.exit.stderr.split(|&byte| byte == b'\n');
        lines.any(|line| line.starts_with(prefix.as_bytes())) && !self.solution_wrote(prefix)
    }

    /// Returns true if the solution's output contains `words`.
    pub(super) fn solution_wrote(&self, words: &str) -> bool {
        let output = (self.solution_output)();
        contains(&output, words)
    }

    /// Returns true if the solution's output has a `score` such as `points 10`, with no further
    /// digit after it. Case and the kind of whitespace are ignored, because a helper may change
    /// those when it quotes.
    pub(super) fn solution_wrote_score(&self, score: &str) -> bool {
        let output = normalise(&(self.solution_output)());
        let score = normalise(score.as_bytes());
        memchr::memmem::find_iter(&output, &score).any(|start| {
            let next_byte = output.get(start + score.len());
            !next_byte.is_some_and(u8::is_ascii_digit)
        })
    }

    /// Returns true if standard error shows that a helper in Python or Java has crashed.
    pub(super) fn stderr_shows_crash(&self) -> bool {
        CRASH_LINE_PREFIXES
            .iter()
            .any(|prefix| self.has_own_stderr_line(prefix))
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

/// Returns the tokens of `text` in lower case, with one space between them.
fn normalise(text: &[u8]) -> Vec<u8> {
    let mut normalised = Vec::with_capacity(text.len());
    for token in text.split(u8::is_ascii_whitespace) {
        if token.is_empty() {
            continue;
        }
        if !normalised.is_empty() {
            normalised.push(b' ');
        }
        normalised.extend_from_slice(token);
    }
    normalised.make_ascii_lowercase();
    normalised
}

/// Returns a program's message for the user: its standard error, or `stdout` if that is blank.
///
/// A Python exception is repeated on the first line, because Python prints it only after the frames
/// of its traceback. If the sandbox refused the program something, a hint about that is added,
/// unless the exit code says that the program has done its work.
pub(super) fn message_of(exit: &Exit, stdout: &[u8]) -> String {
    let stderr = text::escape_invalid_utf8(exit.stderr.trim_ascii());
    let message = if let Some(exception) = python_exception(&stderr) {
        format!("{exception}\n{stderr}")
    } else if stderr.is_empty() {
        text::escape_invalid_utf8(stdout.trim_ascii())
    } else {
        stderr
    };

    if has_code_of_success(exit) {
        return message;
    }
    with_sandbox_hint(message, exit)
}

/// Returns true if a program exited with 0, or with the code by which a Kattis helper accepts.
pub(super) fn has_code_of_success(exit: &Exit) -> bool {
    matches!(exit.end, End::Code(0 | KATTIS_ACCEPTED))
}

/// Returns `message`, followed by a hint if the sandbox refused the program something.
pub(super) fn with_sandbox_hint(message: String, exit: &Exit) -> String {
    match exit.refusal {
        Some(refusal) => format!("{message}\nhint: {refusal}"),
        None => message,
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
