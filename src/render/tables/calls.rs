//! The table of problems for `bench --micro`, with the times of single calls.

use super::overview::Standing;
use crate::render::table::{Cell, Column, Table};
use crate::render::{Report, text};

/// Returns a row for each solution of each problem, in the order of the report. A time is the sum
/// over the solution's cases.
pub(in crate::render) fn table(report: &Report) -> Table {
    let mut columns = vec![Column::label(""), Column::text("problem")];
    columns.extend(["passed", "parse", "median", "memory"].map(Column::figures));
    let mut table = Table::new(columns);
    for solution in &report.solutions {
        let standing = Standing::new(solution);
        let figures = solution.total_figures();
        let peak_kib = standing.largest.and_then(|case| case.peak_kib);
        table.add_row(vec![
            Cell::verdict(standing.verdict),
            Cell::plain(solution.name()),
            Cell::plain(standing.passed_text()),
            Cell::optional(figures.parse.map(text::fine_time)),
            Cell::optional(figures.median.map(text::fine_time)),
            Cell::optional(peak_kib.map(text::kib_as_mib)),
        ]);
    }
    table
}
