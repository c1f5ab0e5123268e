//! The table of one solution's cases in `run`. Its rows are printed as the results arrive, so its
//! columns have fixed widths, and it is no `Table`.

use std::time::Duration;

use crate::model::{CaseReport, Heading};
use crate::render::style::{self, BAD, DIM, GOOD, WARNING, pad, paint};
use crate::render::tables::overview::CLOSE_TO_LIMIT;
use crate::render::tables::scored_cases;
use crate::render::{Verbosity, report, scores, text};

/// Stands for a figure that the system does not give.
const UNKNOWN: &str = "?";

/// A problem folds its passing cases above this number: neighbours share one row.
const FOLD_ABOVE: usize = 20;

/// Without an objective no score is the worst, so a problem with raw scores and no objective folds
/// its cases only above this number.
const FOLD_SCORED_ABOVE: usize = 100;

/// The failures of a problem are folded after this many.
const FOLD_FAILURES_AFTER: usize = 30;

/// The column of the cases' names is as wide as the longest name, within these bounds.
const MIN_NAME_WIDTH: usize = 10;
const MAX_NAME_WIDTH: usize = 40;

pub(super) struct CaseTable {
    heading: Heading,
    verbosity: Verbosity,
    name_width: usize,
    /// The results so far.
    cases: Vec<CaseReport>,
    /// How many of `cases` have been given a row. The rest are alike, and wait for a shared row.
    written_count: usize,
    failure_count: usize,
}

impl CaseTable {
    pub(super) fn new(heading: &Heading, case_names: &[&str], verbosity: Verbosity) -> Self {
        let longest_name = case_names.iter().map(|name| style::width(name)).max();
        Self {
            heading: heading.clone(),
            verbosity,
            name_width: longest_name
                .unwrap_or(0)
                .clamp(MIN_NAME_WIDTH, MAX_NAME_WIDTH),
            cases: Vec::new(),
            written_count: 0,
            failure_count: 0,
        }
    }

    /// Takes the next result, and returns the rows that can be printed now.
    pub(super) fn add(&mut self, case: &CaseReport) -> String {
        if case.failed {
            self.failure_count += 1;
        }
        let shows_stderr = self.verbosity.shows_stderr && !case.stderr.is_empty();
        let needs_own_row = shows_stderr || !self.may_fold(case);

        let mut rows = String::new();
        if needs_own_row || !self.is_like_waiting_cases(case) {
            rows += &self.row_of_waiting_cases();
        }
        self.cases.push(case.clone());
        let is_last = self.cases.len() == self.heading.cases;
        if needs_own_row || is_last {
            rows += &self.row_of_waiting_cases();
        }
        if shows_stderr {
            for line in case.stderr.lines() {
                rows += &format!("       {} {line}\n", paint(DIM, "|"));
            }
        }
        rows
    }

    /// Whether a case may share its row with neighbours that have the same verdict. With `-v`, no
    /// case may. Otherwise a case that has not run always may, and any other case only if the
    /// solution has many cases or many failures.
    fn may_fold(&self, case: &CaseReport) -> bool {
        if self.verbosity.shows_every_case {
            false
        } else if !has_run(case) {
            true
        } else if case.is_raw_score
            && self.heading.objective.is_none()
            && self.heading.cases <= FOLD_SCORED_ABOVE
        {
            false
        } else if case.failed {
            self.failure_count > FOLD_FAILURES_AFTER
        } else {
            self.heading.cases > FOLD_ABOVE
        }
    }

    /// Whether a case can join the cases that wait for a shared row: it has their verdict, or no
    /// case is waiting. A case that has not run must also have their message, since the row shows
    /// it.
    fn is_like_waiting_cases(&self, case: &CaseReport) -> bool {
        let Some(waiting) = self.cases.get(self.written_count) else {
            return true;
        };
        waiting.verdict == case.verdict
            && waiting.cached == case.cached
            && (has_run(case) || waiting.message == case.message)
    }

    /// Returns one shared row for all the cases that have been added since the last row, and marks
    /// them as written. Returns an empty string if there are no such cases.
    fn row_of_waiting_cases(&mut self) -> String {
        let waiting = &self.cases[self.written_count..];
        self.written_count = self.cases.len();
        let Some(first) = waiting.first() else {
            return String::new();
        };

        let name = if waiting.len() == 1 {
            text::escape(&first.id.case)
        } else {
            text::count(waiting.len(), "case")
        };
        let verdict = pad(&style::verdict(first.verdict), 4);
        let mut row = format!("  {verdict} {}", pad(&name, self.name_width));
        if has_run(first) {
            row += &format!(" {:>10} {:>11}", time_cell(waiting), memory_cell(waiting));
        }
        if waiting.len() == 1 || !has_run(first) {
            if let Some(score) = scores::of_case(first, self.heading.objective) {
                row += &format!("  {score}");
            }
            row += &format!("  {}", text::clip(&first.note(), 120));
        } else if first.cached {
            row += "  reused";
        }
        format!("{}\n", row.trim_end())
    }

    /// Returns the lines under the table: one for each group, and one for the whole solution.
    /// `heading` is the one that has the solution's scores.
    pub(super) fn totals(&self, heading: &Heading) -> String {
        let mut lines = self.worst_scores();
        for tree in report::group_tree(heading, &self.cases).descendants() {
            let name = text::escape(&tree.group.name);
            let line = format!("group {name}: {}", scores::of_group(tree));
            lines += &format!("  {}\n", paint(DIM, line));
        }

        let passed_count = report::passed_count(&self.cases);
        let style = if passed_count == self.cases.len() {
            GOOD
        } else if self.failure_count > 0 {
            BAD
        } else {
            WARNING
        };
        let passed = format!("{passed_count} of {} passed", self.cases.len());
        lines += &format!("  {}", paint(style, passed));
        let reused_count = report::reused_count(&self.cases);
        if reused_count > 0 {
            lines += &format!(" ({reused_count} reused)");
        }
        lines += &scores::of_solution(heading);
        if let Some(times) = self.describe_times() {
            lines += &format!("; {times}");
        }
        lines + "\n\n"
    }

    /// Returns a line for each of the worst scores, if the cases with scores have been folded.
    fn worst_scores(&self) -> String {
        let Some(objective) = self.heading.objective else {
            return String::new();
        };
        let mut cases = scored_cases::worst_first(&self.cases, objective);
        cases.retain(|case| case.is_raw_score && self.may_fold(case));
        if cases.is_empty() {
            return String::new();
        }

        let caption = paint(
            DIM,
            "the worst scores, relative to their bests; `-v` shows all",
        );
        let mut lines = format!("  {caption}\n");
        for case in cases.into_iter().take(scored_cases::WORST_CASES) {
            let name = pad(&text::escape(&case.id.case), self.name_width);
            let score = scores::of_case(case, Some(objective)).unwrap_or_default();
            lines += &format!("       {name} {score}\n");
        }
        lines
    }

    /// Returns the total time, and how near the slowest case came to its limit. Returns `None` if
    /// no case has a time.
    fn describe_times(&self) -> Option<String> {
        let slowest = self.cases.iter().max_by_key(|case| case.cpu)?;
        let share = slowest.share_of_time_limit()?;
        let limit = text::time_limit(slowest.time_limit?);
        let mut share_of_limit = format!("{} of {limit}", text::percent(share));
        if share > CLOSE_TO_LIMIT {
            share_of_limit = paint(WARNING, share_of_limit);
        }

        let total: Duration = self.cases.iter().filter_map(|case| case.cpu).sum();
        let is_any_killed = self.cases.iter().any(|case| case.killed);
        Some(format!(
            "{} in total; slowest {}, {}, {share_of_limit}",
            text::time_or_lower_bound(is_any_killed, total),
            text::escape(&slowest.id.case),
            text::time_or_lower_bound(slowest.killed, slowest.cpu?),
        ))
    }
}

fn has_run(case: &CaseReport) -> bool {
    case.wall.is_some()
}

/// Returns the CPU time of one case, or `≤` and the longest time of several cases that share a row.
/// If the first case was killed, returns `≥` and the shortest time. Returns `?` if no time is
/// known.
fn time_cell(cases: &[CaseReport]) -> String {
    let times = cases.iter().filter_map(|case| case.cpu);
    let (sign, time) = if cases[0].killed {
        ("≥ ", times.min())
    } else if cases.len() > 1 {
        ("≤ ", times.max())
    } else {
        ("", times.max())
    };
    match time {
        Some(time) => format!("{sign}{}", text::time(time)),
        None => UNKNOWN.into(),
    }
}

/// Returns the highest peak memory of the cases that share a row, or `?` if the peak of any of them
/// is unknown.
fn memory_cell(cases: &[CaseReport]) -> String {
    let mut highest_kib = 0;
    for case in cases {
        let Some(peak_kib) = case.peak_kib else {
            return UNKNOWN.into();
        };
        highest_kib = highest_kib.max(peak_kib);
    }
    text::kib_as_mib(highest_kib)
}
