//! What reading any of casebook's own JSON files takes.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use serde::Deserialize;

use crate::archive::content::Decoded;
use crate::fault::Fault;

/// The fields that say what a document is. They are read first, so that one of another version is
/// not called damaged.
#[derive(Deserialize)]
pub(crate) struct Label {
    pub format: u32,
    /// The report of `run` has none.
    pub kind: Option<String>,
}

/// A file's text, also if a shell has saved it with a byte-order mark or as UTF-16.
pub(crate) fn read(file: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    Decoded::new(File::open(file)?).read_to_end(&mut bytes).map(|_| bytes)
}

/// A parser's complaint, with its line where faults have it.
pub(crate) fn fault(file: &Path, error: &serde_json::Error, what: &str, cure: &str) -> Fault {
    let words = error.to_string();
    let reason = words.rsplit_once(" at line ").map_or(&*words, |(reason, _)| reason);
    let message = format!("{what} ({}); {cure}", crate::text::clip(reason, 200));
    Fault { line: Some(error.line().max(1)), ..Fault::in_file(file, message) }
}
