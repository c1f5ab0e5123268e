//! Tables in Markdown, in which the user's text stays text. `--format markdown` prints them, and
//! `--readme` puts one of them into a file.

pub(crate) mod readme;

use super::report::GrowthReport;
use super::style::BOLD;
use super::table::{Cell, Column, Content, Table};
use super::tables::published;
use super::{Report, text};
use crate::support::paths;

/// Returns the table that sums a report up: that of the problems, or of the solutions' growth.
pub(super) fn main_table(report: &Report) -> Table {
    if report.growth().is_empty() {
        published::table(report)
    } else {
        growth_table(report.growth())
    }
}

fn growth_table(solutions: &[GrowthReport]) -> Table {
    let mut table = Table::new(vec![
        Column::text("problem"),
        Column::text("solution"),
        Column::text("growth"),
    ]);
    for solution in solutions {
        table.add_row(vec![
            Cell::plain(text::escape(&solution.problem)),
            Cell::plain(text::escape(&solution.solution)),
            Cell::plain(solution.message.replace('\n', ". ")),
        ]);
    }
    table
}

/// Returns a table in Markdown, or an empty string if the table has no rows.
pub(super) fn layout(table: &Table) -> String {
    if table.rows.is_empty() {
        return String::new();
    }
    let shown_columns = table.shown_columns(Cell::is_empty);

    let mut titles = Vec::new();
    let mut alignments = Vec::new();
    for &index in &shown_columns {
        let column = &table.columns[index];
        titles.push(escape(&column.title));
        alignments.push(match column.content {
            Content::Figures => "--:".to_owned(),
            Content::Text | Content::Label => ":--".to_owned(),
        });
    }

    let mut text = line(&titles) + &line(&alignments);
    for row in &table.rows {
        let cells: Vec<String> = shown_columns
            .iter()
            .map(|&index| cell_markup(&row[index]))
            .collect();
        text += &line(&cells);
    }
    text
}

fn line(cells: &[String]) -> String {
    format!("| {} |\n", cells.join(" | "))
}

fn cell_markup(cell: &Cell) -> String {
    let text = escape(&cell.plain_text());
    match &cell.link {
        Some(url) => format!("[{text}]({})", escape_url(url)),
        None if cell.style == BOLD && !text.is_empty() => format!("**{text}**"),
        None => text,
    }
}

/// Puts a backslash before each character that would be markup, and hides the home folder.
pub(super) fn escape(text: &str) -> String {
    let text = paths::hide_home(text);
    let mut escaped = String::new();
    for (offset, character) in text.char_indices() {
        let is_markup = if character == '_' {
            // An underscore inside a word means nothing to Markdown.
            let is_inside_word = text[..offset].ends_with(char::is_alphanumeric)
                && text[offset + 1..].starts_with(char::is_alphanumeric);
            !is_inside_word
        } else {
            "\\|*`[]<>&~$".contains(character)
        };
        if is_markup {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}

/// Percent-encodes each byte that could end the link or the cell.
fn escape_url(url: &str) -> String {
    let mut escaped = String::new();
    for byte in url.bytes() {
        if byte.is_ascii_graphic() && !b"()<>|\\`\"".contains(&byte) {
            escaped.push(char::from(byte));
        } else {
            escaped += &format!("%{byte:02X}");
        }
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cells_stay_text() {
        assert_eq!(escape("most_tests"), "most_tests");
        assert_eq!(escape("_a_|<b>*"), r"\_a\_\|\<b\>\*");
        let link = Cell {
            link: Some("https://x/(a b)|".into()),
            ..Cell::plain("a]")
        };
        assert_eq!(cell_markup(&link), r"[a\]](https://x/%28a%20b%29%7C)");
    }
}
