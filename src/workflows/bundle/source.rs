//! Reads a source file as rustc sees it, with what it includes written in place.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};

use super::tokens::{self, Token, text_at};

/// How deep files may include or declare one another. Only a cycle gets this far.
pub(super) const MAX_DEPTH: usize = 32;

/// The text of one file. It ends with a line break, and depends on no other file's contents.
pub(super) struct Source {
    pub path: PathBuf,
    pub text: String,
    pub tokens: Vec<Token>,
    /// Whether its lines are still those of the file.
    pub has_own_lines: bool,
}

impl Source {
    /// Reads the file at `path`.
    pub fn read(path: &Path) -> Result<Self> {
        Self::new(path.into(), read_expanded(path, 0)?)
    }

    /// The text of the file at `path`, with nothing written in.
    pub fn read_alone(path: &Path) -> Result<String> {
        let text =
            fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()));
        Ok(normalise(&text?))
    }

    /// Takes text that is in no file. Messages call it `path`.
    pub fn new(path: PathBuf, text: String) -> Result<Self> {
        let tokens = tokens::lex(&text).map_err(|error| syntax_error(&path, &error))?;
        Ok(Self {
            path,
            text,
            tokens,
            has_own_lines: true,
        })
    }

    /// Its syntax tree, whose spans are offsets into `text`.
    pub fn parse(&self) -> Result<syn::File> {
        syn::parse_str(&self.text).map_err(|error| syntax_error(&self.path, &error))
    }

    /// `FILE:LINE` of a byte offset.
    pub fn place(&self, offset: usize) -> String {
        let line = self
            .has_own_lines
            .then(|| format!(":{}", 1 + self.text[..offset].matches('\n').count()));
        format!("{}{}", self.path.display(), line.unwrap_or_default())
    }
}

fn syntax_error(path: &Path, error: &syn::Error) -> anyhow::Error {
    anyhow!(
        "{}:{}: this is not valid Rust: {error}",
        path.display(),
        error.span().start().line
    )
}

fn read_expanded(path: &Path, depth: usize) -> Result<String> {
    ensure!(
        depth < MAX_DEPTH,
        "{} includes itself; break the cycle",
        path.display()
    );
    let Source {
        mut text, tokens, ..
    } = Source::new(path.into(), Source::read_alone(path)?)?;
    let folder = path.parent().unwrap_or(Path::new(""));
    // From the end, so that the earlier offsets stay true.
    for at in (0..tokens.len()).rev() {
        let Some((name, close)) = included_file(&tokens, at) else {
            continue;
        };
        let file = folder.join(name);
        // A `cfg` may disable the call. If none does, compiling the bundle reports the file.
        let Ok(bytes) = fs::read(&file) else { continue };
        let mut end = tokens[close].range.end;
        let replacement = match text_at(&tokens, at) {
            "include_bytes" => format!("b\"{}\"", bytes.escape_ascii()),
            "include_str" => format!("{:?}", String::from_utf8_lossy(&bytes)),
            _ => {
                let code = read_expanded(&file, depth + 1)?;
                if syn::parse_str::<syn::Expr>(&code).is_ok() {
                    format!("{{\n{code}}}")
                } else {
                    let semicolon = tokens.get(close + 1).filter(|token| token.text == ";");
                    end = semicolon.map_or(end, |token| token.range.end);
                    code
                }
            }
        };
        text.replace_range(
            tokens[path_start(&tokens, at)].range.start..end,
            &replacement,
        );
    }
    Ok(text)
}

/// Drops what rustc drops: a byte-order mark, a `#!` line and the CR of each CRLF.
fn normalise(text: &str) -> String {
    let mut text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    if !text.ends_with('\n') {
        text.push('\n');
    }
    if text.starts_with("#!/") {
        text.drain(..text.find('\n').unwrap_or_default());
    }
    text
}

/// If an `include` macro is called at `at`: the file's name, and the call's closing bracket.
fn included_file(tokens: &[Token], at: usize) -> Option<(String, usize)> {
    let includes = matches!(
        text_at(tokens, at),
        "include" | "include_str" | "include_bytes"
    );
    if !includes || text_at(tokens, at + 1) != "!" {
        return None;
    }
    Some((
        tokens.get(at + 3)?.string()?,
        tokens::after(tokens, at + 2) - 1,
    ))
}

/// Steps back over the `std::` or `::core::` before a macro's name.
fn path_start(tokens: &[Token], name: usize) -> usize {
    let before = |steps| text_at(tokens, name.wrapping_sub(steps));
    match (before(3), before(2), before(1)) {
        ("::", "std" | "core", "::") => name - 3,
        (_, "std" | "core", "::") => name - 2,
        _ => name,
    }
}
