//! The table of problems for `bench --micro` and `bench --instructions`, with their own figures.

use super::overview::Standing;
use super::timings::{instructions_text, time_text};
use crate::render::table::{Cell, Column, Table};
use crate::render::{Report, text};

/// Returns a row for each solution of each problem, in the order of the report. A figure is the sum
/// over the solution's cases.
pub(in crate::render) fn table(report: &Report) -> Table {
    let mut columns = vec![Column::label(""), Column::text("problem")];
    columns.extend(["passed", "instructions", "parse", "median", "memory"].map(Column::figures));
    let mut table = Table::new(columns);
    for solution in &report.solutions {
        let standing = Standing::new(solution);
        let figures = solution.total_figures();
        let peak_kib = standing.largest.and_then(|case| case.peak_kib);
        table.add_row(vec![
            Cell::verdict(standing.verdict),
            Cell::plain(solution.name()),
            Cell::plain(standing.passed_text()),
            Cell::optional(instructions_text(figures.instructions)),
            Cell::optional(figures.parse.map(text::fine_time)),
            Cell::optional(time_text(&figures, figures.median)),
            Cell::optional(peak_kib.map(text::kib_as_mib)),
        ]);
    }
    table
}
