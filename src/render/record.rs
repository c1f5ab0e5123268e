//! Results in words. This is also the JSON report, so each field's name is a promise.

use std::mem::discriminant;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::excerpts::{self, Detail};
use super::overview::{self, Standing};
use super::style::Conclusion;
use super::{Invocation, failures, scores, text, words};
use crate::model::{
    CaseId, CaseResult, GroupTree, Heading, Hint, MAIN, Mark, Report, Score, Status, Verdict,
    millis,
};
use crate::support::Diagnostic;

/// The report of a run, as it is shown, saved and merged.
pub(crate) type Document = Report<Record>;

/// One solution on one case. A figure that was not measured is `None`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Record {
    #[serde(flatten)]
    pub id: CaseId,
    pub verdict: Verdict,
    /// Whether it fails the run. `SKIP` does not, nor `RAN` where nothing was to be compared.
    pub failed: bool,
    /// A share from 0 to 1, unless it is `raw`.
    pub score: Option<f64>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub raw: bool,
    /// In an optimisation problem: the best score on this input before this run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub best: Option<f64>,
    #[serde(rename = "cpu_ms", with = "millis")]
    pub cpu: Option<Duration>,
    #[serde(rename = "wall_ms", with = "millis")]
    pub wall: Option<Duration>,
    pub peak_kib: Option<u64>,
    /// Whether it was stopped, which makes its figures lower bounds.
    pub killed: bool,
    #[serde(rename = "time_limit_ms", with = "millis")]
    pub time_limit: Option<Duration>,
    pub memory_limit_kib: u64,
    pub input_bytes: Option<u64>,
    /// A summary on the first line; then more of it, and hints.
    pub message: String,
    /// The hints that the message ends with.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub hints: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) details: Vec<Detail>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    /// Kept for a failure, and on request.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub stderr: String,
    /// The command that runs this one failed case again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rerun: Option<String>,
}

impl Record {
    /// With `whole_stderr`, standard error is not abridged.
    pub(crate) fn new(
        CaseResult {
            id,
            limits,
            outcome,
        }: &CaseResult,
        invocation: &Invocation,
        whole_stderr: bool,
    ) -> Self {
        let (usage, failed, (hints, warnings)) =
            (outcome.usage, outcome.fails(), words::remarks(outcome));
        let hints = Vec::from_iter(hints.into_iter().map(|hint| invocation.hint(hint, id)));
        let stderr = text::escape_lines(&outcome.evidence.stderr);
        Self {
            id: id.clone(),
            verdict: outcome.verdict,
            failed,
            score: outcome.score.map(Score::number),
            raw: outcome.score.is_some_and(|it| it.raw().is_some()),
            best: outcome.best,
            cpu: usage.and_then(|usage| usage.cpu),
            wall: usage.map(|usage| usage.wall),
            peak_kib: usage.and_then(|usage| usage.peak).map(|peak| peak >> 10),
            killed: usage.is_some_and(|usage| usage.killed),
            time_limit: Some(limits.time),
            memory_limit_kib: limits.memory >> 10,
            input_bytes: outcome.evidence.input_bytes,
            message: invocation.reason(&outcome.reason) + &words::hint_lines(&hints),
            hints,
            details: if failed {
                excerpts::details(outcome)
            } else {
                Vec::new()
            },
            warnings: warnings.into_iter().map(words::hint).collect(),
            stderr: if whole_stderr {
                stderr
            } else {
                text::abridge(&stderr, 20)
            },
            rerun: (failed && outcome.verdict != Verdict::CE).then(|| invocation.rerun(id)),
        }
    }

    pub(super) fn mark(&self) -> Mark<'_> {
        let score = self
            .score
            .map(if self.raw { Score::Raw } else { Score::Share });
        Mark {
            name: &self.id.case,
            verdict: self.verdict,
            score,
        }
    }

    pub(super) fn raw_score(&self) -> Option<f64> {
        self.score.filter(|_| self.raw)
    }

    /// The first line of the message.
    pub(super) fn summary(&self) -> &str {
        self.message.lines().next().unwrap_or_default()
    }

    /// The share of the time limit that it used.
    pub(super) fn share_of_limit(&self) -> Option<f64> {
        Some(self.cpu?.div_duration_f64(self.time_limit?))
    }

    pub(super) fn share_of_memory(&self) -> Option<f64> {
        Some(self.peak_kib? as f64 / self.memory_limit_kib as f64)
    }
}

impl Document {
    pub(crate) fn new(report: &Report, invocation: &Invocation, whole_stderr: bool) -> Self {
        let Report {
            format,
            shard,
            interrupted,
            ..
        } = *report;
        let of_cases = report
            .sections()
            .flat_map(|(_, results)| case_warnings(results));
        Self {
            format,
            shard,
            interrupted,
            sandbox: report.sandbox.clone(),
            problems: report.problems.clone(),
            cases: report
                .cases
                .iter()
                .map(|it| Record::new(it, invocation, whole_stderr))
                .collect(),
            errors: report.errors.iter().map(text::tidy).collect(),
            warnings: report
                .warnings
                .iter()
                .map(text::tidy)
                .chain(of_cases)
                .collect(),
        }
    }

    pub(crate) fn status(&self) -> Status {
        let cases = self
            .cases
            .iter()
            .map(|it| Status::of_case(it.verdict, it.failed));
        Status::of_all(cases, &self.errors, self.interrupted)
    }

    pub(super) fn conclusion(&self) -> Conclusion {
        Conclusion::new(
            self.status(),
            self.interrupted,
            self.cases.iter().map(|it| it.verdict),
        )
    }

    pub(super) fn standings(&self) -> Vec<Standing<'_>> {
        self.sections()
            .map(|(heading, records)| Standing::new(heading, records.iter()))
            .collect()
    }

    /// The table of its problems, and its conclusion.
    pub(crate) fn markdown(&self) -> String {
        let last_line = anstream::adapter::strip_str(&failures::last_line(self)).to_string();
        let tables = overview::markdown(self.standings()) + &scores::markdown(self.sections());
        format!("{tables}\n{}.\n", last_line.trim_end())
    }

    pub(super) fn problem_count(&self) -> usize {
        self.problems
            .chunk_by(|a, b| a.problem == b.problem)
            .count()
    }
}

/// One warning of each kind for a solution, however many of its cases gave it.
pub(super) fn case_warnings(results: &[CaseResult]) -> Vec<Diagnostic> {
    let mut kinds = Vec::<(&Hint, &CaseId, usize)>::new();
    for result in results {
        for hint in words::remarks(&result.outcome).1 {
            match kinds
                .iter_mut()
                .find(|kind| discriminant(kind.0) == discriminant(hint))
            {
                Some((.., others)) => *others += 1,
                None => kinds.push((hint, &result.id, 0)),
            }
        }
    }
    let warning = |(hint, first, others): (_, &CaseId, _)| {
        let cases = [
            vec![text::escape(&first.case)],
            text::counts(&[(others, "other")]),
        ]
        .concat()
        .join(" and ");
        Diagnostic::new(format!("case {cases}: {}", words::hint(hint))).of(&first.problem)
    };
    kinds.into_iter().map(warning).collect()
}

/// How these results of one solution fare in its problem's groups.
pub(super) fn groups<'a>(
    heading: &Heading,
    records: impl IntoIterator<Item = &'a Record>,
) -> GroupTree {
    heading.tree(&Vec::from_iter(records.into_iter().map(Record::mark)))
}

/// ` (brute)`, or nothing for the main solution.
pub(super) fn aside(solution: &str) -> String {
    if solution == MAIN {
        String::new()
    } else {
        format!(" ({})", text::escape(solution))
    }
}
