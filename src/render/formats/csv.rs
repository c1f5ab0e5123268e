//! `--format csv`: the times of `bench` for a spreadsheet, quoted as RFC 4180 has it.

use std::io::{self, Write};
use std::time::Duration;

use super::{Format, ReportKind};
use crate::model::statistics::Trend;
use crate::render::Report;
use crate::render::report::GrowthReport;
use crate::render::table::{Cell, Column, Content, Table};

inventory::submit! {
    Format::new("csv", write).for_kinds(&[ReportKind::Bench])
}

fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let table = match report.growth() {
        [] => cases_table(report),
        growth => growth_table(growth),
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
            fraction(figures.ratio),
            number(case.input_bytes),
            millis(figures.baseline_median),
            fraction(figures.change),
            Cell::plain(figures.trend.map_or("", trend_name)),
            Cell::plain(case.summary()),
            number(case.score),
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
    Cell::optional(time.map(|time| format!("{:.3}", time.as_micros() as f64 / 1e3)))
}

/// Returns the name that a trend has in JSON too.
fn trend_name(trend: Trend) -> &'static str {
    match trend {
        Trend::New => "new",
        Trend::InputChanged => "input_changed",
        Trend::Same => "same",
        Trend::Faster => "faster",
        Trend::Unconfirmed => "unconfirmed",
        Trend::Slower => "slower",
    }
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
