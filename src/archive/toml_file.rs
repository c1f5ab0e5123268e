//! Reads a TOML file, and points at its lines when something is wrong.

use std::cell::OnceCell;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::schema::{self, Format};
use crate::support::{Diagnostic, Place, text};

const MAX_SIZE: u64 = 16 << 20;

/// The text of a TOML file, which is empty if there is no such file.
#[derive(Clone, Debug, Default)]
pub(crate) struct TomlFile {
    pub path: PathBuf,
    /// Without a byte-order mark or carriage returns. Spans refer to this.
    pub text: String,
    line_starts: OnceCell<Vec<usize>>,
}

impl TomlFile {
    pub(crate) fn of(path: PathBuf, text: String) -> Self {
        Self {
            path,
            text,
            line_starts: OnceCell::new(),
        }
    }

    pub(crate) fn read(path: &Path) -> Result<Self, Diagnostic> {
        let refuse = |message: String| Diagnostic::in_file(path, message);
        let bytes = match fs::metadata(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound && !path.is_symlink() => {
                Vec::new()
            }
            Ok(metadata) if !metadata.is_file() => return Err(refuse("this is not a file".into())),
            Ok(metadata) if metadata.len() > MAX_SIZE => {
                return Err(refuse(
                    "this is over 16 MiB; move large cases into files".into(),
                ));
            }
            _ => (fs::File::open(path).and_then(text::decoded))
                .map_err(|error| refuse(format!("cannot read this: {error}")))?,
        };
        let file = Self::of(path.into(), String::from_utf8_lossy(&bytes).into());
        match std::str::from_utf8(&bytes) {
            Ok(_) => Ok(file),
            Err(error) => Err(file
                .place(error.valid_up_to())
                .says("this is not UTF-8; save it as that")),
        }
    }

    pub(crate) fn parse<T: DeserializeOwned>(&self) -> Result<T, Diagnostic> {
        #[derive(Deserialize)]
        struct Versioned {
            #[serde(rename = "format")]
            _format: Option<Format>,
        }
        toml::from_str(&self.text).map_err(|error| {
            // A newer format explains any unknown key, so it goes first.
            let error = toml::from_str::<Versioned>(&self.text)
                .err()
                .unwrap_or(error);
            let offset = error.span().map_or(0, |span| span.start);
            let mut error = self.place(offset).says(explain(error.message()));
            if error
                .place
                .text
                .as_ref()
                .is_some_and(|line| line.contains(['\u{a0}', '“', '”', '‘']))
            {
                error.message += "; this line has a no-break space or a curly quote, as pasted \
                                  text often does, and TOML needs plain ones";
            }
            error
        })
    }

    /// The line that holds the byte at `offset`.
    pub(crate) fn place(&self, offset: usize) -> Place {
        let starts = self.line_starts.get_or_init(|| {
            [0].into_iter()
                .chain(self.text.match_indices('\n').map(|(at, _)| at + 1))
                .collect()
        });
        let index = starts.partition_point(|&start| start <= offset) - 1;
        let text = self.text[starts[index]..]
            .lines()
            .next()
            .map(|line| text::clip(line, 200));
        Place {
            text,
            ..Place::new(&self.path, Some(index + 1))
        }
    }
}

/// Puts serde's words into TOML's, and adds the nearest real name.
fn explain(message: &str) -> String {
    let message = text::clip(message.trim(), 1000);
    if message.starts_with("invalid type: map, expected a sequence") {
        return "a list is expected here; write a repeated table with two brackets, as in [[case]]"
            .into();
    }
    let Some((start, rest)) = message.split_once("`, expected ") else {
        let message = message.replace(
            "`protocol`",
            "`protocol`, such as \"testlib\" or \"kattis\"",
        );
        return message.replace("missing field", "missing key");
    };
    let known: Vec<&str> = rest.split('`').skip(1).step_by(2).collect();
    let (noun, typed) = match start.split_once(" `") {
        Some(("unknown field", typed)) => ("key", typed),
        Some(("unknown variant", typed)) => ("value", typed),
        _ => return message,
    };
    let is_in_table = known.contains(&"name") || known.contains(&"file") || known.contains(&"step");
    if noun == "key" && is_in_table && schema::is_top_level(typed) {
        return format!(
            "unknown key `{typed}` in this table; if it is for the whole problem, move it above the first [table]"
        );
    }
    if typed == "sandbox" && known.contains(&"title") {
        return "a problem can allow itself nothing; move [sandbox] to runner.toml".into();
    }
    let meant = if matches!(typed, "answer" | "ans" | "expected") {
        "output"
    } else {
        typed
    };
    match text::suggest(meant, known.iter().copied()) {
        near if near.is_empty() => format!("unknown {noun} `{typed}`; use {}", known.join(", ")),
        near => format!("unknown {noun} `{typed}`{near}"),
    }
}
