//! The report for a terminal.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::time::Duration;

use super::style::{self, BAD, BOLD, DIM, GOOD, HINT, WARNING, pad, paint};
use super::{CaseResult, Detail, Heading, Report, Status};
use crate::build::MAIN;
use crate::plugin::verdict::Verdict;
use crate::text;

/// A problem with more cases than this has its runs of passing ones folded.
const FOLD_ABOVE: usize = 20;

/// How many failures of a problem get a row each, are named again at the end, and are explained.
/// The first with each verdict is always explained.
const ROWS: usize = 30;
const NAMED: usize = 10;
const EXPLAINED: usize = 3;

/// What the user asked to see.
#[derive(Clone, Copy, Default)]
pub(crate) struct Verbosity {
    /// Every case on a row of its own, and every failure explained.
    pub all_cases: bool,
    /// Standard error of every case.
    pub stderr: bool,
}

/// One solution's table, written as its results arrive.
pub(super) struct Table {
    heading: Heading,
    verbosity: Verbosity,
    name_width: usize,
    results: Vec<CaseResult>,
    /// The results from here on are alike, and not yet written.
    held_from: usize,
    failures: usize,
}

impl Table {
    /// The table, and its heading.
    pub(super) fn new(
        heading: &Heading,
        name_width: usize,
        verbosity: Verbosity,
    ) -> (Self, String) {
        let mut line = paint(BOLD, text::escape(&heading.problem));
        if heading.solution != MAIN {
            let _ = write!(line, " ({})", text::escape(&heading.solution));
        }
        if let Some(title) = &heading.title {
            let _ = write!(line, "  {}", paint(DIM, text::clip(&text::escape(title), 100)));
        }
        let (heading, name_width) = (heading.clone(), name_width.clamp(10, 40));
        (
            Self { heading, verbosity, name_width, results: Vec::new(), held_from: 0, failures: 0 },
            line + "\n",
        )
    }

    /// What can be written now that this result is known.
    pub(super) fn add(&mut self, result: &CaseResult) -> String {
        self.failures += usize::from(result.failed);
        let not_run = result.cpu.is_none();
        let many =
            if result.failed { self.failures > ROWS } else { self.heading.cases > FOLD_ABOVE };
        let has_log = self.verbosity.stderr && !result.stderr.is_empty();
        let folds = (not_run || many) && !has_log && !self.verbosity.all_cases;
        let alike = |held: &CaseResult| {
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
                result.stderr.lines().map(|line| format!("       {} {line}\n", paint(DIM, "|"))),
            );
        }
        if self.results.len() == self.heading.cases {
            rows += &(self.release() + &self.totals());
        }
        rows
    }

    /// One row for the results that were held back, with the largest of their figures.
    fn release(&mut self) -> String {
        let held = &self.results[std::mem::replace(&mut self.held_from, self.results.len())..];
        let Some(first) = held.first() else { return String::new() };
        let (name, bound) = match held {
            [only] => (text::escape(&only.case), if only.killed { "≥ " } else { "" }),
            _ => (text::count(held.len(), "case"), if first.killed { "≥ " } else { "≤ " }),
        };
        let cpu = held.iter().filter_map(|result| result.cpu);
        let cpu = if first.killed { cpu.min() } else { cpu.max() };
        let peak = held.iter().filter_map(|result| result.peak_kib).max();
        let mut row = format!(
            "  {} {}",
            paint(style::of_verdict(first.verdict), format_args!("{:<4}", first.verdict)),
            pad(&name, self.name_width)
        );
        if let Some((cpu, peak)) = cpu.zip(peak) {
            let _ = write!(
                row,
                " {:>10} {:>7.1} MiB",
                format!("{bound}{}", text::time(cpu)),
                peak as f64 / 1024.0
            );
        }
        if held.len() == 1 || cpu.is_none() {
            let _ = write!(row, "  {}", text::clip(first.summary(), 120));
        }
        row.trim_end().to_owned() + "\n"
    }

    fn totals(&self) -> String {
        let mut lines = String::new();
        let (mut earned, mut offered) = (0.0, None);
        for score in self.heading.scores(&self.results) {
            let group = score.group;
            let mut line = format!(
                "{}: {} of {} passed",
                text::escape(&group.name),
                score.passed,
                group.cases
            );
            match score.earned().zip(group.points) {
                Some((won, points))
                    if score.judged == group.cases || score.passed < score.judged =>
                {
                    let _ = write!(line, ", {won}/{points} points");
                    (earned, offered) = (earned + won, Some(offered.unwrap_or(0.0) + points));
                }
                _ if score.judged < group.cases => line += ", the rest not selected",
                _ => {}
            }
            let _ = writeln!(lines, "  {}", paint(DIM, format_args!("group {line}")));
        }
        let passed = self.results.iter().filter(|result| result.verdict == Verdict::AC).count();
        let look = match passed == self.results.len() {
            true => GOOD,
            false if self.failures > 0 => BAD,
            false => WARNING,
        };
        let _ = write!(
            lines,
            "  {}",
            paint(look, format_args!("{passed} of {} passed", self.results.len()))
        );
        if let Some(offered) = offered {
            // A sum of decimal fractions has an error in its last digits.
            let [earned, offered] = [earned, offered].map(|sum: f64| (sum * 1e6).round() / 1e6);
            let _ = write!(lines, ", {earned}/{offered} points");
        }
        let timed = self
            .results
            .iter()
            .filter_map(|result| Some((result.cpu?, result.time_limit?, result)));
        if let Some((cpu, limit, slowest)) = timed.clone().max_by_key(|(cpu, ..)| *cpu) {
            let at_least = |killed| if killed { "≥ " } else { "" };
            let share = cpu.div_duration_f64(limit);
            let closeness = format!("{} of {}", text::percent(share), text::time_limit(limit));
            let _ = write!(
                lines,
                "; {}{} in all; slowest {}, {}{}, {}",
                at_least(self.results.iter().any(|result| result.killed)),
                text::time(timed.map(|(cpu, ..)| cpu).sum::<Duration>()),
                text::escape(&slowest.case),
                at_least(slowest.killed),
                text::time(cpu),
                if share > 0.5 { paint(WARNING, closeness) } else { closeness },
            );
        }
        lines + "\n\n"
    }
}

/// The failures again, with their explanations, then the errors, then one line for it all.
pub(super) fn ending(report: &Report, verbosity: Verbosity) -> String {
    let mut out = String::new();
    for (heading, results) in report.sections() {
        let mut failures: Vec<&CaseResult> =
            results.iter().filter(|result| result.failed).collect();
        // What kept a solution from running is the same for each of its cases.
        failures.dedup_by(|a, b| a.cpu.is_none() && a.message == b.message);
        let (mut seen, mut others) = (BTreeSet::new(), Vec::new());
        for (index, failure) in failures.into_iter().enumerate() {
            if seen.insert(failure.verdict) || index < EXPLAINED || verbosity.all_cases {
                out += &(explain(failure) + "\n");
            } else {
                others.push(failure);
            }
        }
        for failure in others.iter().take(NAMED) {
            let _ = writeln!(out, "{}  {}", title(failure), text::clip(failure.summary(), 120));
        }
        if !others.is_empty() {
            let more = text::count(others.len(), "more failure");
            let line = format!("{}: `-v` explains {more}", text::escape(&heading.problem));
            let _ = writeln!(out, "{}\n", paint(DIM, line));
        }
    }
    out + &conclusion(report)
}

fn title(result: &CaseResult) -> String {
    let mut name = text::escape(&result.problem);
    if result.verdict != Verdict::CE {
        let _ = write!(name, "::{}", text::escape(&result.case));
    }
    let solution = if result.solution == MAIN {
        String::new()
    } else {
        format!(" ({})", text::escape(&result.solution))
    };
    format!(
        "{} {}{solution}",
        paint(style::of_verdict(result.verdict), result.verdict),
        paint(BOLD, name)
    )
}

/// All that is known of a failure.
pub(crate) fn explain(result: &CaseResult) -> String {
    let mut out = title(result) + "\n" + &reasons(&result.message, &result.details, &result.stderr);
    if let Some(rerun) = &result.rerun {
        let _ = writeln!(out, "  {} {}", paint(DIM, "rerun:"), text::escape(rerun));
    }
    out
}

/// A message, its excerpts and standard error, indented.
pub(crate) fn reasons(message: &str, details: &[Detail], stderr: &str) -> String {
    let mut out = String::new();
    for line in message.lines().map(text::escape) {
        let _ =
            writeln!(out, "  {}", if line.starts_with("hint:") { paint(HINT, line) } else { line });
    }
    let stderr = Detail { title: "standard error".into(), text: text::abridge(stderr, 20) };
    for detail in details.iter().chain([&stderr]).filter(|detail| !detail.text.is_empty()) {
        let _ = writeln!(out, "  {}", paint(DIM, format_args!("{}:", text::escape(&detail.title))));
        out.extend(
            detail
                .text
                .lines()
                .map(|line| format!("    {}", text::escape(line)).trim_end().to_owned() + "\n"),
        );
    }
    out
}

fn conclusion(report: &Report) -> String {
    let mut counts = BTreeMap::<Verdict, usize>::new();
    report.cases.iter().for_each(|result| *counts.entry(result.verdict).or_default() += 1);
    let mut parts: Vec<String> =
        counts.iter().map(|(verdict, count)| format!("{count} {verdict}")).collect();
    if !report.errors.is_empty() {
        parts.push(text::count(report.errors.len(), "error"));
    }
    let mut problems: Vec<&str> =
        report.problems.iter().map(|heading| heading.problem.as_str()).collect();
    problems.dedup();
    let word = match report.status() {
        _ if report.interrupted => paint(WARNING, "Interrupted"),
        Status::Passed if counts.keys().eq([&Verdict::AC]) => paint(GOOD, "Passed"),
        Status::Passed => paint(WARNING, "Finished"),
        _ => paint(BAD, "Failed"),
    };
    let counted = if parts.is_empty() { "no cases".into() } else { parts.join(", ") };
    match problems.len() {
        0 if !report.errors.is_empty() => format!("{word}: nothing was judged, {counted}\n"),
        problems => format!("{word}: {counted} in {}\n", text::count(problems, "problem")),
    }
}
