//! The table of problems for a README. No time decides its order, so a new run changes only the
//! figures. The parts of a problem stand side by side on one row.

use std::cmp::Reverse;

use super::cost::{self, parse_time};
use super::overview::{self, Standing, severity};
use crate::model::{Heading, Metric, Verdict};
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
    let metric = report.metric();
    let shows_limits = metric == Metric::Cpu && !has_only_parts;

    let mut columns = vec![
        Column::label("verdict"),
        Column::text("problem"),
        Column::text("title"),
    ];
    columns.extend(["passed", "points", "parse"].map(Column::figures));
    for part in &parts {
        columns.push(Column::figures(&text::escape(part)));
    }
    columns.push(Column::figures("total"));
    if shows_limits {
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
            Cell::optional(parse_time(&row.solutions()).map(text::fine_time)),
        ];
        cells.extend(parts.iter().map(|part| row.part_cell(part, metric)));
        cells.push(Cell::optional(total_text(&[row], metric)));
        if shows_limits {
            cells.extend(row.limit_cells());
        }
        table.add_row(cells);
    }
    if has_only_parts {
        add_total_row(&mut table, &rows, metric);
    }
    table
}

/// Adds a row with the time of all problems together, if there are several. Further solutions
/// and skipped problems do not count.
fn add_total_row(table: &mut Table, rows: &[Row<'_>], metric: Metric) {
    let main_rows: Vec<&Row<'_>> = rows
        .iter()
        .filter(|row| row.has_main_parts() && !row.is_skipped())
        .collect();
    if main_rows.len() > 1
        && let Some(total) = total_text(&main_rows, metric)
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

    fn solutions(&self) -> Vec<&SolutionReport> {
        self.standings
            .iter()
            .map(|standing| standing.solution)
            .collect()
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
    fn part_cell(&self, part: &str, metric: Metric) -> Cell {
        let is_of_part =
            |standing: &&Standing<'_>| standing.solution.heading.part.as_deref() == Some(part);
        match self.standings.iter().find(is_of_part) {
            Some(standing) if standing.has_failure => Cell::verdict(standing.verdict),
            Some(standing) => Cell::optional(cost::without_parsing(standing.solution, metric)),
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

/// Returns the cost of all these rows together, unless one of their parts has failed.
fn total_text(rows: &[&Row<'_>], metric: Metric) -> Option<String> {
    let solutions: Vec<&SolutionReport> = rows.iter().flat_map(|row| row.solutions()).collect();
    let has_failed_part = solutions
        .iter()
        .any(|solution| solution.heading.part.is_some() && solution.has_failure());
    if has_failed_part {
        return None;
    }
    cost::total(&solutions, metric)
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

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use serde_json::json;

    use super::*;
    use crate::model::{CaseReport, CaseTiming, Status};
    use crate::render::report::Details;

    /// Returns what `bench --micro` reports for one part of a day, on one case.
    fn timed_part(part: &str, parse_nanos: u64, call_nanos: u64) -> SolutionReport {
        let fields = json!({
            "problem": "day01", "solution": part, "part": part, "cases": 1, "groups": [],
            "case": "real", "verdict": "AC", "failed": false, "cpu_ms": 0.3, "wall_ms": 0.3,
            "killed": false, "time_limit_ms": 2000.0, "memory_limit_kib": 1024, "message": ""
        });
        let mut timing = CaseTiming::default();
        timing.figures.metric = Metric::Calls;
        timing.figures.parse = Some(Duration::from_nanos(parse_nanos));
        timing.figures.median = Some(Duration::from_nanos(call_nanos));
        let mut case: CaseReport = serde_json::from_value(fields.clone()).unwrap();
        case.timing = Some(timing);
        SolutionReport {
            heading: serde_json::from_value(fields).unwrap(),
            timing: None,
            cases: vec![case],
        }
    }

    #[test]
    fn the_total_of_a_day_counts_its_parsing_once() {
        let mut report = Report::with_details(Status::Passed, Details::Run);
        report.solutions = vec![
            timed_part("part1", 20_100, 900),
            timed_part("part2", 20_000, 50_000),
        ];
        let rows = rows_of(&report);
        let [day] = &rows[..] else {
            panic!("a day has one row");
        };
        let parse = parse_time(&day.solutions());
        assert_eq!(parse, Some(Duration::from_micros(20)));
        assert_eq!(day.part_cell("part1", Metric::Calls).text, "900 ns");
        assert_eq!(day.part_cell("part2", Metric::Calls).text, "50.0 µs");
        assert_eq!(total_text(&[day], Metric::Calls).unwrap(), "70.9 µs");
    }
}
