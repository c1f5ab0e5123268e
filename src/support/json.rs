//! Reads casebook's own JSON files. A file of another kind or another version gets a different
//! error from a damaged file.

use std::fs::File;
use std::path::Path;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::{Diagnostic, Place, text};

/// The kind of a file that has no `kind` key.
const DEFAULT_KIND: &str = "run";

/// How many characters of the JSON parser's own message an error quotes.
const MAX_PARSER_MESSAGE_CHARS: usize = 200;

/// One type of JSON file that casebook writes, such as a report or a baseline.
pub(crate) struct JsonFileType {
    /// The value of the file's `kind` key.
    pub kind: &'static str,
    /// The value of the file's `format` key in this release.
    pub format: u32,
    /// What error messages call a file of this type.
    pub name: &'static str,
    /// What error messages advise the user to do about a file that cannot be used.
    pub advice: &'static str,
}

/// The keys that say which type a file has, and which version of that type.
#[derive(Deserialize)]
struct Label {
    format: u32,
    kind: Option<String>,
}

impl JsonFileType {
    /// Reads and parses `file`. Fails if the file cannot be read, is damaged, or has another kind
    /// or format than this type.
    pub(crate) fn read<T: DeserializeOwned>(&self, file: &Path) -> Result<T, Diagnostic> {
        let bytes = File::open(file)
            .and_then(text::read_normalized)
            .map_err(|error| Diagnostic::in_file(file, format!("cannot read it: {error}")))?;

        // The label is parsed first, because the rest of a file of another type may not parse.
        let label: Label = self.parse(file, &bytes)?;
        self.check_label(file, &label)?;
        self.parse(file, &bytes)
    }

    /// Fails unless `label`, which was read from `file`, has this type's kind and format.
    fn check_label(&self, file: &Path, label: &Label) -> Result<(), Diagnostic> {
        let Self { name, advice, .. } = self;

        let kind = label.kind.as_deref().unwrap_or(DEFAULT_KIND);
        if kind != self.kind {
            let message = format!("this is not a {name}: its kind is `{kind}`; {advice}");
            return Err(Diagnostic::in_file(file, message));
        }

        let format = label.format;
        let supported = self.format;
        if format != supported {
            let message = format!(
                "this {name} has format {format}, and this casebook reads format {supported}; \
                 use the casebook that wrote it, or {advice}"
            );
            return Err(Diagnostic::in_file(file, message));
        }
        Ok(())
    }

    /// Parses `bytes`, which were read from `file`. An error names the line where parsing failed.
    fn parse<T: DeserializeOwned>(&self, file: &Path, bytes: &[u8]) -> Result<T, Diagnostic> {
        serde_json::from_slice(bytes).map_err(|error| self.describe_parse_error(file, &error))
    }

    /// Returns the diagnostic for a `file` that the JSON parser has refused with `error`.
    fn describe_parse_error(&self, file: &Path, error: &serde_json::Error) -> Diagnostic {
        // The parser's message ends with the position, which the diagnostic shows in its own way.
        let parser_message = error.to_string();
        let without_position = match parser_message.rsplit_once(" at line ") {
            Some((before, _position)) => before,
            None => &parser_message,
        };
        let reason = text::clip(without_position, MAX_PARSER_MESSAGE_CHARS);

        let Self { name, advice, .. } = self;
        let message = format!("this is not a {name}, or it is damaged ({reason}); {advice}");
        // The parser gives line 0 for an error that has no position.
        let line = error.line().max(1);
        Place::new(file, Some(line)).diagnostic(message)
    }
}
