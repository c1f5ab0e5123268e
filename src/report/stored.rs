//! What reading any of casebook's own JSON files takes.

use std::path::Path;

use serde::Deserialize;

use crate::fault::Fault;

/// The fields that say what a document is. They are read first, so that one of another version is
/// not called damaged.
#[derive(Deserialize)]
pub(crate) struct Label {
    pub format: u32,
    /// The report of `run` has none.
    pub kind: Option<String>,
}

/// A parser's complaint, with its line where faults have it.
pub(crate) fn fault(file: &Path, error: &serde_json::Error, what: &str, cure: &str) -> Fault {
    let words = error.to_string();
    let reason = words.rsplit_once(" at line ").map_or(&*words, |(reason, _)| reason);
    let message = format!("{what} ({}); {cure}", crate::text::clip(reason, 200));
    Fault { line: Some(error.line().max(1)), ..Fault::in_file(file, message) }
}
