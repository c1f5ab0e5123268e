//! Markdown in which the user's text stays text.

use std::ops::Range;

/// Text that Markdown shows as it is. An underscore inside a word means nothing to it.
pub(super) fn literal(text: &str) -> String {
    let mut out = String::new();
    for (at, character) in text.char_indices() {
        let in_word = || {
            text[..at].ends_with(char::is_alphanumeric)
                && text[at + 1..].starts_with(char::is_alphanumeric)
        };
        if "\\|*`[]<>&~$".contains(character) || (character == '_' && !in_word()) {
            out.push('\\');
        }
        out.push(character);
    }
    out
}

pub(super) fn link(text: &str, url: &str) -> String {
    let escaped = url.bytes().map(|byte| match byte {
        b'!'..=b'~' if !b"()<>|\\`\"".contains(&byte) => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    });
    format!("[{}]({})", literal(text), String::from_iter(escaped))
}

/// Rows under their titles, without the columns that are empty. Those in `figures` stand right.
pub(super) fn table(titles: &[&str], rows: &[Vec<String>], figures: Range<usize>) -> String {
    let used =
        Vec::from_iter((0..titles.len()).filter(|&at| rows.iter().any(|row| !row[at].is_empty())));
    let line = |cell: &dyn Fn(usize) -> String| {
        format!(
            "| {} |\n",
            Vec::from_iter(used.iter().map(|&at| cell(at))).join(" | ")
        )
    };
    let head = line(&|at| titles[at].into())
        + &line(&|at| if figures.contains(&at) { "--:" } else { ":--" }.into());
    rows.iter().fold(
        if rows.is_empty() { String::new() } else { head },
        |table, row| table + &line(&|at| row[at].clone()),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markdown_cells_stay_text() {
        assert_eq!(literal("most_tests"), "most_tests");
        assert_eq!(literal("_a_|<b>*"), r"\_a\_\|\<b\>\*");
        assert_eq!(
            link("a]", "https://x/(a b)|"),
            r"[a\]](https://x/%28a%20b%29%7C)"
        );
    }
}
