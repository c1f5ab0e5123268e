//! `--format csv`: the times of `bench` for a spreadsheet, quoted as RFC 4180 has it.

use std::io::{self, Write};
use std::time::Duration;

use super::{Format, ReportKind};
use crate::model;
use crate::model::statistics::Trend;
use crate::render::report::GrowthReport;
use crate::render::table::{Cell, Column, Content, Table};
use crate::render::tables::timings::trend_text;
use crate::render::{Report, text};
use crate::workflows::bench::CommitChange;

inventory::submit! {
    Format::new("csv", write).for_kinds(&[ReportKind::Bench])
}

fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let table = match (report.commits(), report.growth()) {
        (Some(changes), _) => commits_table(changes),
        (None, []) => cases_table(report),
        (None, growth) => growth_table(growth),
    };
    let titles: Vec<&str> = table.columns.iter().map(|column| &*column.title).collect();
    writeln!(out, "{}", titles.join(","))?;
    for row in &table.rows {
        let mut fields = Vec::new();
        for (column, cell) in table.columns.iter().zip(row) {
            if column.content == Content::Text {
                fields.push(quote(&cell.plain_text()));
            } else {
                fields.push(cell.plain_text());
            }
        }
        writeln!(out, "{}", fields.join(","))?;
    }
    Ok(())
}

/// Quotes a field if it needs that. A field that a spreadsheet would take for a formula also gets
/// an apostrophe in front, which keeps it text.
fn quote(text: &str) -> String {
    let looks_like_formula =
        text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@']);
    let field = if looks_like_formula {
        format!("'{text}")
    } else {
        text.to_owned()
    };
    if field.contains([',', '"', '\n', '\r']) || field.trim() != field {
        return format!("\"{}\"", field.replace('"', "\"\""));
    }
    field
}

/// Returns a row for each case. A figure that was not measured is empty.
fn cases_table(report: &Report) -> Table {
    let mut table = Table::new(vec![
        Column::text("problem"),
        Column::text("solution"),
        Column::text("case"),
        Column::label("verdict"),
        Column::figures("runs"),
        Column::figures("median_ms"),
        Column::figures("min_ms"),
        Column::figures("spread"),
        Column::label("noisy"),
        Column::figures("peak_kib"),
        Column::figures("limit_share"),
        Column::figures("ratio"),
        Column::figures("input_bytes"),
        Column::figures("baseline_median_ms"),
        Column::figures("change"),
        Column::label("trend"),
        Column::text("message"),
        Column::figures("score"),
        Column::figures("change_low"),
        Column::figures("change_high"),
        Column::figures("ratio_low"),
        Column::figures("ratio_high"),
        Column::figures("parse_ms"),
        Column::figures("instructions"),
    ]);
    for case in report.cases() {
        let figures = case.figures();
        table.add_row(vec![
            Cell::plain(&case.id.problem),
            Cell::plain(&case.id.solution),
            Cell::plain(&case.id.case),
            Cell::verdict(case.verdict),
            Cell::plain(figures.runs.to_string()),
            millis(figures.median),
            millis(figures.min),
            fraction(figures.spread),
            Cell::plain(figures.noisy.to_string()),
            number(case.peak_kib),
            fraction(figures.limit_share),
            fraction(figures.to_first_solution.estimate),
            number(case.input_bytes),
            millis(figures.since_earlier.median),
            fraction(figures.since_earlier.change),
            Cell::optional(figures.trend().map(trend_name)),
            Cell::plain(case.summary()),
            number(case.score),
            fraction(figures.since_earlier.change_low),
            fraction(figures.since_earlier.change_high),
            fraction(figures.to_first_solution.low),
            fraction(figures.to_first_solution.high),
            millis(figures.parse),
            number(figures.instructions),
        ]);
    }
    table
}

/// Returns a row for each change that a commit has made to a solution.
fn commits_table(changes: &[CommitChange]) -> Table {
    let mut table = Table::new(vec![
        Column::label("commit"),
        Column::label("date"),
        Column::text("subject"),
        Column::text("problem"),
        Column::text("solution"),
        Column::figures("change"),
        Column::figures("change_low"),
        Column::figures("change_high"),
        Column::label("trend"),
        Column::text("message"),
    ]);
    for change in changes {
        let since_parent = &change.since_parent;
        table.add_row(vec![
            Cell::plain(change.commit.to_string()),
            Cell::plain(&change.date),
            Cell::plain(text::escape(&change.subject)),
            Cell::plain(&change.problem),
            Cell::plain(&change.solution),
            fraction(since_parent.change),
            fraction(since_parent.change_low),
            fraction(since_parent.change_high),
            Cell::optional(since_parent.trend.map(trend_name)),
            Cell::optional(change.message.clone()),
        ]);
    }
    table
}

/// Returns a row for each size that `--growth` has measured.
fn growth_table(solutions: &[GrowthReport]) -> Table {
    let mut table = Table::new(vec![
        Column::text("problem"),
        Column::text("solution"),
        Column::figures("size"),
        Column::figures("input_bytes"),
        Column::figures("cpu_ms"),
        Column::figures("peak_kib"),
        Column::figures("instructions"),
    ]);
    for solution in solutions {
        for point in &solution.growth.points {
            table.add_row(vec![
                Cell::plain(&solution.problem),
                Cell::plain(&solution.solution),
                Cell::plain(point.size.to_string()),
                Cell::plain(point.input_bytes.to_string()),
                millis(Some(point.cpu)),
                number(point.peak.map(|bytes| bytes / 1024)),
                number(point.instructions),
            ]);
        }
    }
    table
}

fn number(number: Option<impl ToString>) -> Cell {
    Cell::optional(number.map(|number| number.to_string()))
}

fn fraction(fraction: Option<f64>) -> Cell {
    Cell::optional(fraction.map(|fraction| format!("{fraction:.6}")))
}

fn millis(time: Option<Duration>) -> Cell {
    let Some(milliseconds) = time.map(model::millis::from_duration) else {
        return Cell::default();
    };
    let decimals = if milliseconds < 0.1 { 6 } else { 3 };
    Cell::plain(format!("{milliseconds:.decimals$}"))
}

/// Returns the name that a trend has in JSON too.
fn trend_name(trend: Trend) -> String {
    trend_text(trend).replace(' ', "_")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_only_the_fields_that_need_it() {
        assert_eq!(quote("a/b"), "a/b");
        assert_eq!(quote("=1+1"), "'=1+1");
        assert_eq!(quote("-x"), "'-x");
        assert_eq!(quote("@a,b"), "\"'@a,b\"");
        assert_eq!(quote("a,\"b\"\n"), "\"a,\"\"b\"\"\n\"");
    }
}
