//! Something wrong with the user's set-up, as opposed to a verdict on a solution.

use std::fmt;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::paths::{relative, slashed};

/// An error or a warning. Its message names the cure, and nothing ever parses it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Diagnostic {
    pub problem: Option<String>,
    #[serde(flatten)]
    pub place: Box<Place>,
    pub message: String,
}

/// As much as is known of where something stands.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Place {
    pub file: Option<String>,
    pub line: Option<usize>,
    /// The text of that line.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
}

impl Place {
    pub(crate) fn new(file: &Path, line: Option<usize>) -> Self {
        Self {
            file: Some(slashed(file)),
            line,
            text: None,
        }
    }

    pub(crate) fn says(&self, message: impl fmt::Display) -> Diagnostic {
        Diagnostic {
            problem: None,
            place: Box::new(self.clone()),
            message: format!("{message:#}"),
        }
    }
}

impl Diagnostic {
    pub(crate) fn new(message: impl fmt::Display) -> Self {
        Place::default().says(message)
    }

    pub(crate) fn in_file(file: &Path, message: impl fmt::Display) -> Self {
        Place::new(file, None).says(message)
    }

    /// Names the problem that it belongs to.
    pub(crate) fn of(self, problem: &str) -> Self {
        Self {
            problem: Some(problem.into()),
            ..self
        }
    }

    /// Shortens the file's path to what follows `root`.
    pub(crate) fn within(mut self, root: &Path) -> Self {
        let shorten = |file: String| slashed(relative(Path::new(&file), root));
        self.place.file = self.place.file.take().map(shorten);
        self
    }
}

/// Keeps the place of an error that is nothing but a diagnostic.
impl From<anyhow::Error> for Diagnostic {
    fn from(error: anyhow::Error) -> Self {
        let own = error
            .downcast_ref::<Self>()
            .filter(|_| error.chain().len() == 1);
        own.cloned().unwrap_or_else(|| Self::new(error))
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Place { file, line, text } = &*self.place;
        if let Some(place) = file.as_ref().or(self.problem.as_ref()) {
            let line = line.map(|line| format!(":{line}")).unwrap_or_default();
            write!(formatter, "{place}{line}: ")?;
        }
        formatter.write_str(&self.message)?;
        let quote = line.zip(text.as_ref());
        quote.map_or(Ok(()), |(line, text)| {
            write!(formatter, "\n{line:>5} | {text}")
        })
    }
}

impl std::error::Error for Diagnostic {}
