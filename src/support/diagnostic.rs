//! Errors and warnings about the user's set-up, as opposed to verdicts on a solution.

use std::fmt;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::paths;

/// An error or a warning about the set-up.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Diagnostic {
    /// The id of the problem that the diagnostic belongs to, if it belongs to one.
    pub problem: Option<String>,
    #[serde(flatten)]
    pub place: Box<Place>,
    /// What is wrong and how to fix it. The message is for people, and no code ever parses it.
    pub message: String,
}

/// A place in a file, as far as the place is known.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Place {
    /// The file's path, with `/` between its names.
    pub file: Option<String>,
    /// The number of the line, counted from 1.
    pub line: Option<usize>,
    /// The text of that line, which is quoted below the message.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
}

impl Place {
    /// Returns the place of a line in `file`, or of the whole file if `line` is `None`.
    pub(crate) fn new(file: &Path, line: Option<usize>) -> Self {
        Self {
            file: Some(paths::with_forward_slashes(file)),
            line,
            text: None,
        }
    }

    /// Returns a diagnostic at this place. If `message` is an `anyhow` error, the diagnostic's
    /// message includes the error's causes.
    pub(crate) fn diagnostic(&self, message: impl fmt::Display) -> Diagnostic {
        Diagnostic {
            problem: None,
            place: Box::new(self.clone()),
            message: format!("{message:#}"),
        }
    }
}

impl Diagnostic {
    /// Returns a diagnostic that names no file.
    pub(crate) fn new(message: impl fmt::Display) -> Self {
        Place::default().diagnostic(message)
    }

    /// Returns a diagnostic about a whole file.
    pub(crate) fn in_file(file: &Path, message: impl fmt::Display) -> Self {
        Place::new(file, None).diagnostic(message)
    }

    /// Returns the same diagnostic, marked as belonging to the problem with this id.
    pub(crate) fn for_problem(mut self, problem_id: &str) -> Self {
        self.problem = Some(problem_id.to_owned());
        self
    }

    /// Returns the same diagnostic with its file's path relative to `root`, if the file lies there.
    pub(crate) fn relative_to(mut self, root: &Path) -> Self {
        if let Some(file) = &mut self.place.file {
            let relative = paths::relative_to(Path::new(file), root);
            *file = paths::with_forward_slashes(relative);
        }
        self
    }
}

impl From<anyhow::Error> for Diagnostic {
    /// If the error is a diagnostic without added context, returns that diagnostic with its place.
    /// Any other error becomes the message of a diagnostic that has no place.
    fn from(error: anyhow::Error) -> Self {
        if let Some(diagnostic) = error.downcast_ref::<Self>()
            && error.chain().len() == 1
        {
            return diagnostic.clone();
        }
        Self::new(error)
    }
}

impl fmt::Display for Diagnostic {
    /// Writes `FILE:LINE: MESSAGE`, and below that the quoted line. Without a file, the problem's
    /// id takes the file's place. Any part that is not known is left out.
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Place { file, line, text } = &*self.place;
        if let Some(origin) = file.as_ref().or(self.problem.as_ref()) {
            match line {
                Some(line) => write!(formatter, "{origin}:{line}: ")?,
                None => write!(formatter, "{origin}: ")?,
            }
        }
        formatter.write_str(&self.message)?;
        if let Some(line) = line
            && let Some(text) = text
        {
            write!(formatter, "\n{line:>5} | {text}")?;
        }
        Ok(())
    }
}

impl std::error::Error for Diagnostic {}
