//! Reads a source file as rustc sees it, with the files that it includes written in place.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};

use super::tokens::{self, Token, closing_bracket, text_at, text_before};
use crate::support::rust_source;

/// How deep files may include or declare one another. Only a cycle gets this far.
pub(super) const MAX_FILE_DEPTH: usize = 32;

/// The text of one file, and its tokens.
pub(super) struct SourceFile {
    pub path: PathBuf,
    pub text: String,
    pub tokens: Vec<Token>,
    /// Whether the lines of `text` still have the numbers that they have in the file.
    pub has_original_lines: bool,
}

impl SourceFile {
    /// Reads the file at `path`, and replaces each call of an include macro by what it includes.
    /// The text ends with a line break.
    pub fn read(path: &Path) -> Result<Self> {
        let text = read_with_includes(path, 0)?;
        Self::new(path.into(), text)
    }

    /// Splits `text` into tokens. Messages call the text `path`, which need not exist.
    pub fn new(path: PathBuf, text: String) -> Result<Self> {
        let tokens = tokens::lex(&text).map_err(|error| syntax_error(&path, &error))?;
        Ok(Self {
            path,
            text,
            tokens,
            has_original_lines: true,
        })
    }

    /// Returns a source with the same path and another text.
    pub fn with_text(&self, text: String) -> Result<Self> {
        Self::new(self.path.clone(), text)
    }

    /// Returns the syntax tree, whose spans are offsets into `self.text`.
    pub fn parse(&self) -> Result<syn::File> {
        syn::parse_str(&self.text).map_err(|error| syntax_error(&self.path, &error))
    }

    /// Returns the whitespace and comments before the token at `index`. The index after the last
    /// token gives the end of the file. Before the `crate` of `$crate`, the text ends with the `$`.
    pub fn gap_before(&self, index: usize) -> &str {
        let start = match index.checked_sub(1) {
            Some(previous) => self.tokens[previous].range.end,
            None => 0,
        };
        match self.tokens.get(index) {
            Some(token) => &self.text[start..token.range.start],
            None => &self.text[start..],
        }
    }

    /// Returns `FILE:LINE` for a byte offset, or only `FILE` if the line is not known.
    pub fn place_of(&self, offset: usize) -> String {
        let file = self.path.display();
        if !self.has_original_lines {
            return file.to_string();
        }
        let line = 1 + self.text[..offset].matches('\n').count();
        format!("{file}:{line}")
    }
}

fn syntax_error(path: &Path, error: &syn::Error) -> anyhow::Error {
    anyhow!(
        "{}:{}: this is not valid Rust: {error}",
        path.display(),
        error.span().start().line
    )
}

/// Returns the text of the file at `path` without what rustc drops: a byte-order mark, a `#!` line
/// and the CR of each CRLF. The text ends with a line break. Includes are left as they are.
pub(super) fn read_normalised(path: &Path) -> Result<String> {
    let text =
        rust_source::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    let mut text = text.replace("\r\n", "\n");
    if !text.ends_with('\n') {
        text.push('\n');
    }
    // The line break stays, so that the other lines keep their numbers.
    if text.starts_with("#!/") {
        let first_line_end = text.find('\n').unwrap_or_default();
        text.drain(..first_line_end);
    }
    Ok(text)
}

/// Returns the text of the file at `path`, with each call of an include macro replaced by what it
/// includes. `depth` counts the files that include this file.
fn read_with_includes(path: &Path, depth: usize) -> Result<String> {
    ensure!(
        depth < MAX_FILE_DEPTH,
        "{} includes itself; remove the cycle of includes",
        path.display()
    );
    let SourceFile {
        mut text, tokens, ..
    } = SourceFile::new(path.into(), read_normalised(path)?)?;
    let folder = path.parent().unwrap_or(Path::new(""));

    // Work from the end, so that the earlier offsets stay true.
    for index in (0..tokens.len()).rev() {
        let Some(included_path) = included_path(&tokens, index) else {
            continue;
        };
        let file = folder.join(included_path);
        // A `cfg` may disable the call. If none does, compiling the bundle reports the file.
        let Ok(bytes) = fs::read(&file) else { continue };

        // The name and the `!` come before the call's opening bracket.
        let mut last_token = closing_bracket(&tokens, index + 2);
        let replacement = match text_at(&tokens, index) {
            "include_bytes" => format!("b\"{}\"", bytes.escape_ascii()),
            "include_str" => format!("{:?}", String::from_utf8_lossy(&bytes)),
            // The macro is `include!`, whose file holds an expression or items.
            _ => {
                let code = read_with_includes(&file, depth + 1)?;
                if syn::parse_str::<syn::Expr>(&code).is_ok() {
                    format!("{{\n{code}}}")
                } else {
                    // The code is items, which no `;` may follow.
                    if text_at(&tokens, last_token + 1) == ";" {
                        last_token += 1;
                    }
                    code
                }
            }
        };
        let first_token = macro_path_start(&tokens, index);
        let call = tokens[first_token].range.start..tokens[last_token].range.end;
        text.replace_range(call, &replacement);
    }
    Ok(text)
}

/// Returns the path that an include macro names, if the name of such a macro is at `index` and the
/// macro's argument is a string literal.
fn included_path(tokens: &[Token], index: usize) -> Option<String> {
    let is_include = matches!(
        text_at(tokens, index),
        "include" | "include_str" | "include_bytes"
    );
    if !is_include || text_at(tokens, index + 1) != "!" {
        return None;
    }
    // The name, the `!` and the bracket come before the argument.
    tokens.get(index + 3)?.string_value()
}

/// Returns the index at which the path of a standard macro starts. `name` is the index of the
/// macro's name, which may follow `std::` or `::core::`, for example.
fn macro_path_start(tokens: &[Token], name: usize) -> usize {
    let before = |distance| text_before(tokens, name, distance);
    match (before(3), before(2), before(1)) {
        ("::", "std" | "core", "::") => name - 3,
        (_, "std" | "core", "::") => name - 2,
        _ => name,
    }
}
