//! The table of problems for a README. No time decides its order, so a new run changes only the
//! figures. The parts of a problem stand side by side on one row.

use std::cmp::Reverse;
use std::time::Duration;

use super::overview::{self, Standing, severity};
use crate::model::{Heading, Verdict};
use crate::render::report::SolutionReport;
use crate::render::style::BOLD;
use crate::render::table::{Cell, Column, Table};
use crate::render::{Report, scores, text};
use crate::support::text::natural_order;

/// Returns the table of every solution, with each problem's title as a link to its statement.
pub(in crate::render) fn table(report: &Report) -> Table {
    let rows = rows_of(report);
    let parts = part_names(&rows);
    // A table of days of Advent of Code is read for its times, which are far from any limit.
    let has_only_parts = rows.iter().all(|row| row.heading().part.is_some());

    let mut columns = vec![
        Column::label("verdict"),
        Column::text("problem"),
        Column::text("title"),
    ];
    columns.extend(["passed", "points"].map(Column::figures));
    for part in &parts {
        columns.push(Column::figures(&text::escape(part)));
    }
    columns.push(Column::figures("total"));
    if !has_only_parts {
        columns.extend(overview::limit_columns());
    }
    let mut table = Table::new(columns);

    for row in &rows {
        let mut cells = vec![
            Cell::verdict(row.verdict()),
            Cell::plain(&row.name),
            title_cell(row.heading()),
            Cell::plain(row.passed_text()),
            Cell::optional(row.points_text()),
        ];
        cells.extend(parts.iter().map(|part| row.part_cell(part)));
        cells.push(Cell::optional(total_text(&[row])));
        if !has_only_parts {
            cells.extend(row.limit_cells());
        }
        table.add_row(cells);
    }
    if has_only_parts {
        add_total_row(&mut table, &rows);
    }
    table
}

/// Adds a row with the time of all problems together, if there are several. Further solutions
/// and skipped problems do not count.
fn add_total_row(table: &mut Table, rows: &[Row<'_>]) {
    let main_rows: Vec<&Row<'_>> = rows
        .iter()
        .filter(|row| row.has_main_parts() && !row.is_skipped())
        .collect();
    if main_rows.len() > 1
        && let Some(total) = total_text(&main_rows)
    {
        let name = format!("all {} problems", main_rows.len());
        let mut cells = vec![Cell::default(), Cell::styled(BOLD, name)];
        cells.resize(table.columns.len() - 1, Cell::default());
        cells.push(Cell::styled(BOLD, total));
        table.add_row(cells);
    }
}

/// Returns the rows in the natural order of the problems' ids.
fn rows_of(report: &Report) -> Vec<Row<'_>> {
    let mut rows = Vec::new();
    let same_problem =
        |a: &SolutionReport, b: &SolutionReport| a.heading.problem == b.heading.problem;
    for solutions in report.solutions.chunk_by(same_problem) {
        let (main_parts, others): (Vec<_>, Vec<_>) = solutions
            .iter()
            .partition(|solution| is_main_solution_of_part(&solution.heading));
        if let Some(first) = main_parts.first() {
            rows.push(Row {
                name: text::escape(&first.heading.problem),
                standings: main_parts.into_iter().map(Standing::new).collect(),
            });
        }
        for solution in others {
            rows.push(Row {
                name: solution.name(),
                standings: vec![Standing::new(solution)],
            });
        }
    }
    rows.sort_by(|a, b| natural_order(&a.heading().problem, &b.heading().problem));
    rows
}

fn is_main_solution_of_part(heading: &Heading) -> bool {
    heading.part.as_ref() == Some(&heading.solution)
}

/// Returns the name of every part once. The problem with the most parts decides their order.
fn part_names<'a>(rows: &[Row<'a>]) -> Vec<&'a str> {
    let mut most_parts_first: Vec<&Row<'a>> = rows.iter().collect();
    most_parts_first.sort_by_key(|row| Reverse(row.standings.len()));
    let mut names = Vec::new();
    for standing in most_parts_first.iter().flat_map(|row| &row.standings) {
        if let Some(part) = standing.solution.heading.part.as_deref()
            && !names.contains(&part)
        {
            names.push(part);
        }
    }
    names
}

/// One solution, or the main solutions of the parts of one problem.
struct Row<'a> {
    name: String,
    /// There is at least one standing, and at most one for each part.
    standings: Vec<Standing<'a>>,
}

impl Row<'_> {
    fn heading(&self) -> &Heading {
        &self.standings[0].solution.heading
    }

    fn has_main_parts(&self) -> bool {
        is_main_solution_of_part(self.heading())
    }

    fn is_skipped(&self) -> bool {
        let mut cases = self
            .standings
            .iter()
            .flat_map(|standing| &standing.solution.cases);
        cases.all(|case| case.verdict == Verdict::SKIP)
    }

    /// Returns the verdict of the first part among those with the worst verdicts.
    fn verdict(&self) -> Verdict {
        let verdicts = self.standings.iter().map(|standing| standing.verdict);
        let worst = verdicts.min_by_key(|&verdict| Reverse(severity(verdict)));
        worst.unwrap_or(Verdict::SKIP)
    }

    fn passed_text(&self) -> String {
        let mut passed_count = 0;
        let mut case_count = 0;
        for standing in &self.standings {
            passed_count += standing.passed_count;
            case_count += standing.solution.heading.cases;
        }
        format!("{passed_count}/{case_count}")
    }

    /// Returns the points of each part that has any, as in `30/50 + 50/50`.
    fn points_text(&self) -> Option<String> {
        self.standings
            .iter()
            .filter_map(|standing| scores::points_or_total(&standing.solution.heading))
            .reduce(|earlier, points| format!("{earlier} + {points}"))
    }

    /// Returns the time of one part. The time of a wrong answer is worth nothing, so a part that
    /// has failed shows its verdict.
    fn part_cell(&self, part: &str) -> Cell {
        let is_of_part =
            |standing: &&Standing<'_>| standing.solution.heading.part.as_deref() == Some(part);
        match self.standings.iter().find(is_of_part) {
            Some(standing) if standing.has_failure => Cell::verdict(standing.verdict),
            Some(standing) => Cell::optional(standing.total_time_text()),
            None => Cell::default(),
        }
    }

    /// Returns the cells under [`overview::limit_columns`], for the part with the slowest case.
    fn limit_cells(&self) -> Vec<Cell> {
        let slowest = self
            .standings
            .iter()
            .max_by_key(|standing| standing.slowest.map(|case| case.cpu));
        slowest.unwrap_or(&self.standings[0]).limit_cells()
    }
}

/// Returns the time of all these rows together. Returns `None` if one of their parts has failed, or
/// if nothing has a time.
fn total_text(rows: &[&Row<'_>]) -> Option<String> {
    let mut total: Option<Duration> = None;
    let mut is_any_killed = false;
    for standing in rows.iter().flat_map(|row| &row.standings) {
        if standing.has_failure && standing.solution.heading.part.is_some() {
            return None;
        }
        if let Some(time) = standing.total_time {
            *total.get_or_insert_default() += time;
        }
        is_any_killed |= standing.is_any_killed;
    }
    Some(text::time_or_lower_bound(is_any_killed, total?))
}

fn title_cell(heading: &Heading) -> Cell {
    let title = heading
        .title
        .as_ref()
        .map(|title| text::escape_and_clip(title, 100));
    match heading.web_address() {
        Some(url) => Cell {
            link: Some(url.into()),
            ..Cell::plain(title.unwrap_or("statement".into()))
        },
        None => Cell::optional(title),
    }
}
