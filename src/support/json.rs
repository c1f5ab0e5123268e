//! Reads casebook's own JSON files, and tells one of another kind or version from a damaged one.

use std::fs::File;
use std::path::Path;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::{Diagnostic, Place, text};

/// One sort of file.
pub(crate) struct Sort {
    /// Its `kind`, and its `format` in this release. A file without a `kind` is of `run`.
    pub kind: &'static str,
    pub format: u32,
    /// What errors call it, and what they advise.
    pub name: &'static str,
    pub cure: &'static str,
}

impl Sort {
    pub(crate) fn read<T: DeserializeOwned>(&self, file: &Path) -> Result<T, Diagnostic> {
        #[derive(Deserialize)]
        struct Label {
            format: u32,
            kind: Option<String>,
        }
        let Self {
            name,
            cure,
            format: own,
            ..
        } = self;
        let refuse = |message| Diagnostic::in_file(file, message);
        let bytes = File::open(file).and_then(text::decoded);
        let bytes = bytes.map_err(|error| refuse(format!("cannot read it: {error}")))?;
        let damaged = |error: serde_json::Error| {
            let words = error.to_string();
            let why = text::clip(
                words.rsplit_once(" at line ").map_or(&words, |it| it.0),
                200,
            );
            let message = format!("this is no {name}, or a damaged one ({why}); {cure}");
            Place::new(file, Some(error.line().max(1))).says(message)
        };
        let Label { format, kind } = serde_json::from_slice(&bytes).map_err(damaged)?;
        match kind.as_deref().unwrap_or("run") {
            kind if kind != self.kind => Err(refuse(format!(
                "this is no {name}: its kind is `{kind}`; {cure}"
            ))),
            _ if format != *own => Err(refuse(format!(
                "this {name} has format {format}, and this casebook reads format {own}; \
                 use the casebook that wrote it, or {cure}"
            ))),
            _ => serde_json::from_slice(&bytes).map_err(damaged),
        }
    }
}
