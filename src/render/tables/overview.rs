//! The table of problems, with one row for each solution of each problem.

use std::cmp::Reverse;
use std::time::Duration;

use super::cost;
use crate::model::{CaseReport, Verdict};
use crate::render::report::{self, SolutionReport};
use crate::render::style::{PLAIN, WARNING};
use crate::render::table::{Cell, Column, Table};
use crate::render::{Report, scores, text};

/// A time or a peak above this share of its limit is highlighted.
pub(in crate::render) const CLOSE_TO_LIMIT: f64 = 0.5;

/// From this share of a limit on, a problem is sorted by that share and not by its time.
const SORT_BY_SHARE_FROM: f64 = 0.25;

/// The results of one solution of one problem, summed up for one row.
pub(in crate::render) struct Standing<'a> {
    pub solution: &'a SolutionReport,
    /// The verdict of the first case among those with the worst verdicts.
    pub verdict: Verdict,
    pub passed_count: usize,
    pub has_failure: bool,
    pub total_time: Option<Duration>,
    /// Whether a case was stopped, which makes the total time a lower bound.
    pub is_any_killed: bool,
    /// The case that comes nearest to its time limit.
    pub slowest: Option<&'a CaseReport>,
    /// The case that comes nearest to its memory limit.
    pub largest: Option<&'a CaseReport>,
}

/// Ranks verdicts, to choose the one that stands for several. A higher number is worse.
pub(in crate::render) fn severity(verdict: Verdict) -> u8 {
    match verdict {
        Verdict::AC => 0,
        Verdict::RAN | Verdict::SKIP => 1,
        Verdict::PC => 2,
        Verdict::WA | Verdict::TLE | Verdict::MLE | Verdict::OLE | Verdict::RE | Verdict::CE => 3,
        Verdict::JE => 4,
    }
}

impl<'a> Standing<'a> {
    pub(in crate::render) fn new(solution: &'a SolutionReport) -> Self {
        let cases = &solution.cases;
        let verdicts = cases.iter().map(|case| case.verdict);
        let worst_verdict = verdicts.min_by_key(|&verdict| Reverse(severity(verdict)));

        Self {
            solution,
            verdict: worst_verdict.unwrap_or(Verdict::SKIP),
            passed_count: report::passed_count(cases),
            has_failure: solution.has_failure(),
            total_time: cost::cpu_time(solution),
            is_any_killed: cases.iter().any(|case| case.killed),
            slowest: case_with_largest(cases, CaseReport::share_of_time_limit),
            largest: case_with_largest(cases, CaseReport::share_of_memory_limit),
        }
    }

    /// Returns the standing of every solution in a report, sorted by [`Self::urgency`].
    pub(in crate::render) fn all_by_urgency(report: &'a Report) -> Vec<Self> {
        let mut standings: Vec<Self> = report.solutions.iter().map(Self::new).collect();
        standings.sort_by_cached_key(Self::urgency);
        standings
    }

    /// Returns a key that sorts failures first, then the solutions that are near a limit, and then
    /// the rest with the slowest first.
    pub(in crate::render) fn urgency(&self) -> impl Ord + use<> {
        let time_share = self.time_share().unwrap_or(0.0);
        let memory_share = self.memory_share().unwrap_or(0.0);
        let mut share = time_share.max(memory_share);
        if share < SORT_BY_SHARE_FROM {
            share = 0.0;
        }
        let share_in_millionths = (share * 1e6) as u64;
        Reverse((self.has_failure, share_in_millionths, self.total_time))
    }

    fn time_share(&self) -> Option<f64> {
        self.slowest?.share_of_time_limit()
    }

    fn memory_share(&self) -> Option<f64> {
        self.largest?.share_of_memory_limit()
    }

    /// Returns `3/4` for a solution that passed three of its four cases.
    pub(in crate::render) fn passed_text(&self) -> String {
        format!("{}/{}", self.passed_count, self.solution.heading.cases)
    }

    pub(in crate::render) fn total_time_text(&self) -> Option<String> {
        Some(text::time_or_lower_bound(
            self.is_any_killed,
            self.total_time?,
        ))
    }

    /// Returns the cells under [`limit_columns`].
    pub(super) fn limit_cells(&self) -> Vec<Cell> {
        let slowest_time = self
            .slowest
            .and_then(|case| Some(text::time_or_lower_bound(case.killed, case.cpu?)));
        let peak_kib = self.largest.and_then(|case| case.peak_kib);
        vec![
            Cell::optional(slowest_time),
            limit_cell(
                self.time_share().map(text::short_percent),
                self.time_share(),
            ),
            limit_cell(peak_kib.map(text::kib_as_mib), self.memory_share()),
            Cell::optional(
                self.slowest
                    .map(|case| text::escape_and_clip(&case.id.case, 30)),
            ),
        ]
    }
}

/// Returns the last case among those with the largest value of `share`, if any case has a value.
fn case_with_largest(
    cases: &[CaseReport],
    share: fn(&CaseReport) -> Option<f64>,
) -> Option<&CaseReport> {
    let (_, case) = cases
        .iter()
        .filter_map(|case| Some((share(case)?, case)))
        .max_by(|(a, _), (b, _)| a.total_cmp(b))?;
    Some(case)
}

/// Returns a cell that is highlighted if `share`, a share of a limit, is close to that limit.
fn limit_cell(text: Option<String>, share: Option<f64>) -> Cell {
    let is_close = share.is_some_and(|share| share > CLOSE_TO_LIMIT);
    let style = if is_close { WARNING } else { PLAIN };
    Cell::styled(style, text.unwrap_or_default())
}

/// Returns the columns that say how near a solution comes to its limits.
pub(super) fn limit_columns() -> Vec<Column> {
    vec![
        Column::figures("slowest"),
        Column::figures("of limit"),
        Column::figures("memory"),
        Column::text("slowest case"),
    ]
}

/// Returns a narrow table of these solutions, which fits a terminal.
pub(in crate::render) fn table(standings: &[Standing<'_>]) -> Table {
    let mut columns = vec![Column::label(""), Column::text("problem")];
    columns.extend(["passed", "reused", "points", "total"].map(Column::figures));
    columns.extend(limit_columns());
    let mut table = Table::new(columns);
    for standing in standings {
        let mut row = vec![
            Cell::verdict(standing.verdict),
            Cell::plain(standing.solution.name()),
            Cell::plain(standing.passed_text()),
            Cell::count_unless_zero(report::reused_count(&standing.solution.cases)),
            Cell::optional(scores::points_or_total(&standing.solution.heading)),
            Cell::optional(standing.total_time_text()),
        ];
        row.extend(standing.limit_cells());
        table.add_row(row);
    }
    table
}
