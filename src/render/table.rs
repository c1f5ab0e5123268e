//! The table of one solution's results, for a terminal.

use std::fmt::Write;
use std::time::Duration;

use super::record::{self, Record};
use super::style::{self, BAD, BOLD, DIM, GOOD, WARNING, pad, paint};
use super::{Verbosity, scores, text};
use crate::model::{Heading, MAIN, Verdict};

/// Stands for a figure that the system does not give.
const UNKNOWN: &str = "?";

/// A problem with more cases than this has its runs of passing ones folded.
const FOLD_ABOVE: usize = 20;

/// With raw scores, so many.
const SCORES: usize = 100;

/// How many failures of a problem get a row each.
const ROWS: usize = 30;

/// The line above a table: the problem, the solution unless it is the main one, and the title.
pub(super) fn caption(heading: &Heading, solution: Option<&str>) -> String {
    let title = heading
        .title
        .as_ref()
        .map(|it| format!("  {}", paint(DIM, text::brief(it, 100))));
    let (problem, solution) = (
        paint(BOLD, text::escape(&heading.problem)),
        record::aside(solution.unwrap_or(MAIN)),
    );
    format!("{problem}{solution}{}\n", title.unwrap_or_default())
}

/// One solution's table, written as its results arrive.
pub(super) struct Table {
    heading: Heading,
    verbosity: Verbosity,
    name_width: usize,
    results: Vec<Record>,
    /// The results from here on are alike, and not yet written.
    held_from: usize,
    failures: usize,
}

impl Table {
    pub(super) fn new<'a>(
        heading: &Heading,
        cases: impl Iterator<Item = &'a String>,
        verbosity: Verbosity,
    ) -> Self {
        let name_width = cases
            .map(|name| style::width(name))
            .max()
            .unwrap_or(0)
            .clamp(10, 40);
        Self {
            heading: heading.clone(),
            verbosity,
            name_width,
            results: Vec::new(),
            held_from: 0,
            failures: 0,
        }
    }

    /// What can be written now that this result is known.
    pub(super) fn add(&mut self, result: &Record) -> String {
        self.failures += usize::from(result.failed);
        let not_run = result.wall.is_none();
        let many = if result.failed {
            self.failures > ROWS
        } else {
            self.heading.cases > FOLD_ABOVE
        };
        let has_log = self.verbosity.stderr && !result.stderr.is_empty();
        // Scores are what such a table is read for.
        let many = many && !(result.raw && self.heading.cases <= SCORES);
        let folds = (not_run || many) && !has_log && !self.verbosity.all_cases;
        let alike = |held: &Record| {
            held.verdict == result.verdict && (!not_run || held.message == result.message)
        };

        let mut rows = String::new();
        if !folds || !self.results[self.held_from..].first().is_none_or(alike) {
            rows += &self.release();
        }
        self.results.push(result.clone());
        if !folds {
            rows += &self.release();
        }
        if has_log {
            rows.extend(
                result
                    .stderr
                    .lines()
                    .map(|line| format!("       {} {line}\n", paint(DIM, "|"))),
            );
        }
        if self.results.len() == self.heading.cases {
            rows += &self.release();
        }
        rows
    }

    /// One row for the results that were held back, with the largest of their figures.
    fn release(&mut self) -> String {
        let held = &self.results[std::mem::replace(&mut self.held_from, self.results.len())..];
        let Some(first) = held.first() else {
            return String::new();
        };
        let (name, bound) = match held {
            [only] => (
                text::escape(&only.id.case),
                if only.killed { "≥ " } else { "" },
            ),
            _ => (
                text::count(held.len(), "case"),
                if first.killed { "≥ " } else { "≤ " },
            ),
        };
        let cpu = held.iter().filter_map(|result| result.cpu);
        let cpu = if first.killed { cpu.min() } else { cpu.max() };
        let peak = held
            .iter()
            .try_fold(0, |most, result| Some(result.peak_kib?.max(most)));
        let mut row = format!(
            "  {} {}",
            pad(&style::verdict(first.verdict), 4),
            pad(&name, self.name_width)
        );
        if first.wall.is_some() {
            let _ = write!(
                row,
                " {:>10} {:>11}",
                cpu.map_or(UNKNOWN.into(), |cpu| format!("{bound}{}", text::time(cpu))),
                peak.map_or(UNKNOWN.into(), text::memory)
            );
        }
        if held.len() == 1 || first.wall.is_none() {
            let score = scores::of_case(first, self.heading.objective);
            row.extend(
                score
                    .into_iter()
                    .chain([text::clip(first.summary(), 120)])
                    .map(|it| format!("  {it}")),
            );
        }
        row.trim_end().to_owned() + "\n"
    }

    /// The last lines, given the heading with its scores.
    pub(super) fn totals(&self, heading: &Heading) -> String {
        let (mut lines, tree) = (String::new(), record::groups(heading, &self.results));
        for inner in tree.descendants() {
            let line = format!(
                "group {}: {}",
                text::escape(&inner.group.name),
                scores::of_group(inner)
            );
            let _ = writeln!(lines, "  {}", paint(DIM, line));
        }
        let passed = self
            .results
            .iter()
            .filter(|result| result.verdict == Verdict::AC)
            .count();
        let look = match passed == self.results.len() {
            true => GOOD,
            false if self.failures > 0 => BAD,
            false => WARNING,
        };
        let share = paint(
            look,
            format_args!("{passed} of {} passed", self.results.len()),
        );
        let _ = write!(lines, "  {share}{}", scores::of_solution(heading));
        let timed = self
            .results
            .iter()
            .filter_map(|it| Some((it.cpu?, it.time_limit?, it)));
        if let Some((cpu, limit, slowest)) = timed.clone().max_by_key(|(cpu, ..)| *cpu) {
            let (share, sum) = (
                cpu.div_duration_f64(limit),
                timed.map(|it| it.0).sum::<Duration>(),
            );
            let closeness = format!("{} of {}", text::percent(share), text::time_limit(limit));
            let _ = write!(
                lines,
                "; {} in all; slowest {}, {}, {}",
                text::at_least(self.results.iter().any(|result| result.killed), sum),
                text::escape(&slowest.id.case),
                text::at_least(slowest.killed, cpu),
                if share > 0.5 {
                    paint(WARNING, closeness)
                } else {
                    closeness
                },
            );
        }
        lines + "\n\n"
    }
}
