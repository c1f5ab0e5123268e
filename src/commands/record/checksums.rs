//! Writes checksums into a user's `problem.toml`.

use std::ops::Range;

use anyhow::{Context, Result, ensure};

use crate::archive::config::{Checksum, ProblemFile};
use crate::archive::problem::Generated;
use crate::archive::toml_file::TomlFile;
use crate::files::write_atomically;

/// Puts checksums into `problem.toml`, and leaves the rest of its text as it is.
pub(super) fn write_checksums(
    toml: &TomlFile,
    checksums: Vec<(&Generated, Checksum)>,
) -> Result<()> {
    if checksums.is_empty() {
        return Ok(());
    }
    let mut edits: Vec<_> =
        checksums.into_iter().map(|(case, checksum)| edit(&toml.text, case, checksum)).collect();
    edits.sort_by_key(|(span, _)| std::cmp::Reverse(span.start));
    let mut edited = toml.clone();
    edits.into_iter().for_each(|(span, text)| edited.text.replace_range(span, &text));
    edited
        .parse::<ProblemFile>()
        .context("cannot add checksums to this layout; write each case as a [[case]] table")?;
    ensure!(
        TomlFile::read(&toml.path)?.text == toml.text,
        "{} has just changed; run this again",
        toml.path.display()
    );

    let saved = std::fs::read(&toml.path)?;
    let mark = if saved.starts_with("\u{feff}".as_bytes()) { "\u{feff}" } else { "" };
    let ending = if saved.contains(&b'\r') { "\r\n" } else { "\n" };
    write_atomically(&toml.path, format!("{mark}{}", edited.text.replace('\n', ending)))
}

/// The span of `text` to replace, and with what.
fn edit(text: &str, case: &Generated, checksum: Checksum) -> (Range<usize>, String) {
    if let Some(span) = &case.checksum_span {
        return (span.clone(), format!("\"{checksum}\""));
    }
    let seed = &case.seed_span;
    let line_start = text[..seed.start].rfind('\n').map_or(0, |at| at + 1);
    let line_end = text[seed.end..].find('\n').map_or(text.len(), |at| seed.end + at);
    if text[seed.end..line_end].trim_start().starts_with([',', '}']) {
        return (seed.end..seed.end, format!(", checksum = \"{checksum}\""));
    }
    let indent: String =
        text[line_start..].chars().take_while(|&it| it == ' ' || it == '\t').collect();
    (line_end..line_end, format!("\n{indent}checksum = \"{checksum}\""))
}
