//! Failures with their explanations, as text.

use std::collections::BTreeSet;

use super::report::SolutionReport;
use super::style::{self, BOLD, DIM, HINT, paint};
use super::{Verbosity, text};
use crate::model::{CaseReport, Detail, Verdict};

/// Without `-v`, a terminal explains this many failures of a solution, and names `MAX_NAMED` more.
const MAX_EXPLAINED: usize = 3;
const MAX_NAMED: usize = 10;

/// An explanation shows this many lines of standard error.
const MAX_STDERR_LINES: usize = 20;

/// The failures of one solution, divided into those that get an explanation and the others.
pub(super) struct Failures<'a> {
    pub explained: Vec<&'a CaseReport>,
    pub others: Vec<&'a CaseReport>,
}

impl<'a> Failures<'a> {
    /// Chooses the first `max_explained` failures for an explanation, and also the first failure
    /// with each further verdict.
    pub(super) fn select(cases: &'a [CaseReport], max_explained: usize) -> Self {
        let mut failures: Vec<&CaseReport> = cases.iter().filter(|case| case.failed).collect();
        // A case with no input size did not run. A cause such as a compile error is the same for
        // each such case, so it is shown once.
        failures.dedup_by(|case, previous| {
            case.input_bytes.is_none() && case.message == previous.message
        });

        let mut explained = Vec::new();
        let mut others = Vec::new();
        let mut seen_verdicts = BTreeSet::new();
        for (index, failure) in failures.into_iter().enumerate() {
            let is_new_verdict = seen_verdicts.insert(failure.verdict);
            if index < max_explained || is_new_verdict {
                explained.push(failure);
            } else {
                others.push(failure);
            }
        }
        Self { explained, others }
    }
}

/// Returns the failures of one solution for a terminal.
pub(super) fn of_solution(solution: &SolutionReport, verbosity: Verbosity) -> String {
    let max_explained = if verbosity.shows_every_case {
        usize::MAX
    } else {
        MAX_EXPLAINED
    };
    let failures = Failures::select(&solution.cases, max_explained);

    let mut text = String::new();
    for case in failures.explained {
        text += &explain(case);
        text += "\n";
    }
    for case in failures.others.iter().take(MAX_NAMED) {
        text += &format!("{}  {}\n", title(case), text::clip(case.summary(), 120));
    }
    if !failures.others.is_empty() {
        let line = format!(
            "{}: `-v` explains {}",
            text::escape(&solution.heading.problem),
            text::count(failures.others.len(), "more failure")
        );
        text += &format!("{}\n\n", paint(DIM, line));
    }
    text
}

/// Returns a failure's verdict and name, as in `WA sum::1 (brute)`.
fn title(case: &CaseReport) -> String {
    let id = &case.id;
    // A compile error belongs to no single case.
    let name = if case.verdict == Verdict::CE {
        id.problem.clone()
    } else {
        format!("{}::{}", id.problem, id.case)
    };
    format!(
        "{} {}{}",
        style::verdict(case.verdict),
        paint(BOLD, text::escape(name)),
        text::solution_suffix(&id.solution)
    )
}

/// Returns all that is known of a failure, and the command that repeats it.
pub(super) fn explain(case: &CaseReport) -> String {
    let mut text = title(case) + "\n";
    text += &indented_message(&case.message, &case.hints);
    text += &indented_details(&case.details);
    text += &indented_stderr(&case.stderr);
    if let Some(rerun) = &case.rerun {
        text += &suggestion("rerun:", rerun);
    }
    text
}

pub(crate) fn explain_without_colour(case: &CaseReport) -> String {
    style::unpainted(&explain(case))
}

/// Returns an indented line that suggests a command.
pub(super) fn suggestion(label: &str, command: &str) -> String {
    format!("  {} {command}\n", paint(DIM, label))
}

/// Indents a message, and colours its last lines, which hold `hints`.
pub(super) fn indented_message(message: &str, hints: &[String]) -> String {
    let hint_line_count: usize = hints.iter().map(|hint| hint.split('\n').count()).sum();
    let first_hint_line = message.lines().count().saturating_sub(hint_line_count);
    let mut text = String::new();
    for (index, line) in message.lines().enumerate() {
        if index < first_hint_line {
            text += &format!("  {line}\n");
        } else {
            text += &format!("  {}\n", paint(HINT, line));
        }
    }
    text
}

/// Returns each excerpt that is not empty, indented under its title.
pub(super) fn indented_details(details: &[Detail]) -> String {
    let mut text = String::new();
    for detail in details {
        if detail.text.is_empty() {
            continue;
        }
        text += &format!("  {}\n", paint(DIM, format_args!("{}:", detail.title)));
        for line in detail.text.lines() {
            text += format!("    {line}").trim_end();
            text += "\n";
        }
    }
    text
}

/// Returns the start and the end of standard error as one more excerpt.
pub(super) fn indented_stderr(stderr: &str) -> String {
    let excerpt = text::abridge(stderr, MAX_STDERR_LINES);
    indented_details(&[Detail::new("standard error", excerpt)])
}
