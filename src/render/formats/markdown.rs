//! `--format markdown`: tables for a README, in which the user's text stays text.

use super::{Format, ReportKind, Sink, Verbosity};
use crate::render::console::Console;
use crate::render::report::{Details, GrowthReport};
use crate::render::style::BOLD;
use crate::render::table::{Cell, Column, Content, Table};
use crate::render::tables::{commits, overview, scores_against, side_by_side, timings};
use crate::render::{Report, text};

inventory::submit! {
    Format::with_sink("markdown", open).for_kinds(&[ReportKind::Run, ReportKind::Bench])
}

struct Markdown;

fn open(_kind: ReportKind) -> Box<dyn Sink> {
    Box::new(Markdown)
}

impl Sink for Markdown {
    fn report(&mut self, report: &Report, verbosity: Verbosity, console: &mut Console) {
        let tables = match report.details {
            Details::Bench(_) => bench_tables(report, verbosity),
            // Only `run`, `merge` and `bench` offer this format.
            _ => run_tables(report),
        };
        let document = format!("{tables}{}: {}.\n", report.conclusion(), report.counts());
        console.print_bytes(document.as_bytes());
    }
}

/// Returns the table of problems, and the solutions of each optimisation problem side by side.
fn run_tables(report: &Report) -> String {
    let mut tables = layout(&overview::with_titles(report)) + "\n";
    for solutions in report.solutions_by_question() {
        if let Some(table) = side_by_side::table(solutions) {
            let first = &solutions[0].heading;
            let problem = text::escape(&first.problem);
            let caption = escape(&format!("{problem}: {}", side_by_side::legend(first)));
            tables += &format!("{caption}\n\n{}\n", layout(&table));
        }
    }
    if let Some(scores) = &report.scores_against {
        let caption = escape(&scores_against::caption(scores));
        tables += &format!("{caption}\n\n{}\n", layout(&scores_against::table(scores)));
    }
    tables
}

/// Returns the growth of each solution, the table of problems if there are several, the cases
/// unless the report is brief, and the cases that have changed since the baseline.
fn bench_tables(report: &Report, verbosity: Verbosity) -> String {
    let mut tables = vec![growth_table(report.growth())];
    if let Some(changes) = report.commits() {
        tables.push(commits::table(changes));
    }
    if report.has_several_problems() {
        tables.push(overview::with_titles(report));
    }
    if !verbosity.is_brief {
        tables.push(timings::of_all_cases(report));
    }
    if report.has_several_problems() {
        tables.push(timings::changes(&timings::changed_cases(report)));
    }

    let mut text = String::new();
    for table in &tables {
        if !table.rows.is_empty() {
            text += &layout(table);
            text += "\n";
        }
    }
    text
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
fn layout(table: &Table) -> String {
    if table.rows.is_empty() {
        return String::new();
    }
    let shown_columns = table.shown_columns(Cell::is_empty);

    let mut titles = Vec::new();
    let mut alignments = Vec::new();
    for &index in &shown_columns {
        let column = &table.columns[index];
        titles.push(column.title.clone());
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
        None if cell.style == BOLD => format!("**{text}**"),
        None => text,
    }
}

/// Puts a backslash before each character that would be markup.
fn escape(text: &str) -> String {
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
