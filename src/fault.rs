//! Something wrong with the user's set-up, as opposed to a verdict on a solution.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::text;

/// An error or a warning, with as much of its place as is known.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Fault {
    pub problem: Option<String>,
    /// Relative to the archive's root where it lies inside, once [`Fault::within`] has seen it.
    pub file: Option<String>,
    pub line: Option<usize>,
    pub message: String,
    /// The text of that line.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
}

impl Fault {
    pub(crate) fn new(message: impl fmt::Display) -> Self {
        Self { message: format!("{message:#}"), ..Self::default() }
    }

    pub(crate) fn in_file(file: &Path, message: impl fmt::Display) -> Self {
        Self { file: Some(file.to_string_lossy().into()), ..Self::new(message) }
    }

    /// Names the problem that it belongs to.
    pub(crate) fn of(self, problem: &str) -> Self {
        Self { problem: Some(problem.into()), ..self }
    }

    /// Shortens the file's path to what follows `root`.
    pub(crate) fn within(self, root: &Path) -> Self {
        let shorten = |file: String| relative(Path::new(&file), root).to_string_lossy().into();
        Self { file: self.file.map(shorten), ..self }
    }
}

/// `path` from `root` on, if it lies there.
pub(crate) fn relative(path: &Path, root: &Path) -> PathBuf {
    path.strip_prefix(root).ok().filter(|rest| *rest != Path::new("")).unwrap_or(path).into()
}

/// Safe for a terminal.
impl fmt::Display for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(place) = self.file.as_ref().or(self.problem.as_ref()) {
            let line = self.line.map(|line| format!(":{line}")).unwrap_or_default();
            write!(formatter, "{}{line}: ", text::escape(place))?;
        }
        write!(formatter, "{}", text::escape_lines(&self.message))?;
        match (self.line, &self.text) {
            (Some(line), Some(text)) => write!(formatter, "\n{line:>5} | {}", text::escape(text)),
            _ => Ok(()),
        }
    }
}

impl std::error::Error for Fault {}
