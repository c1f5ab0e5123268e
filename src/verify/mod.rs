//! Audits problems themselves: their inputs, answers and checkers, and their solutions' verdicts.

mod cases;
mod matrix;

use serde::Serialize;

pub(crate) use self::cases::audit_cases;
pub(crate) use self::matrix::matrix;
use crate::build::{Kit, MAIN, Solution};
use crate::plugin::verdict::Verdict;
use crate::report::{CaseResult, Status};
use crate::text;

/// A main solution that uses more than this share of a limit is warned of.
const NEAR_LIMIT: f64 = 0.5;

/// Something that the audit holds against a problem.
#[derive(Debug, Serialize)]
pub(crate) struct Finding {
    pub problem: String,
    pub case: Option<String>,
    pub solution: Option<String>,
    pub severity: Severity,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Severity {
    Warning,
    Failure,
    /// A checker, validator, generator or interactor failed.
    JudgeError,
}

impl Severity {
    pub(crate) fn status(self) -> Status {
        match self {
            Self::Warning => Status::Passed,
            Self::Failure => Status::Failed,
            Self::JudgeError => Status::JudgeError,
        }
    }
}

/// Holds one solution's results against what is expected of it. Unless they are `complete`, the
/// failure that it must show may lie among the cases left out.
pub(crate) fn audit_solution(
    kit: &Kit,
    solution: &Solution,
    results: &[CaseResult],
    complete: bool,
) -> Option<Finding> {
    let finding = |result: Option<&CaseResult>, severity, message| {
        Some(Finding {
            problem: results.first()?.problem.clone(),
            case: result.map(|result| result.case.clone()),
            solution: Some(solution.name.clone()),
            severity,
            message,
        })
    };
    let expectation = &solution.expectation;
    // A case without an answer is the case's fault, and is named once by its own audit.
    let is_unexpected = |result: &&CaseResult| {
        result.verdict == Verdict::JE
            || (result.failed
                && result.verdict != Verdict::RAN
                && !expectation.permits(result.verdict))
    };
    if let Some(first) =
        results.iter().filter(is_unexpected).min_by_key(|result| result.verdict != Verdict::JE)
    {
        let severity =
            if first.verdict == Verdict::JE { Severity::JudgeError } else { Severity::Failure };
        let others = match results.iter().filter(is_unexpected).count() - 1 {
            0 => String::new(),
            others => format!(" here, and fails {} more", text::count(others, "case")),
        };
        let mut message = format!(
            "expected {expectation}, but it gets {}{others}: {}",
            first.verdict, first.message
        );
        if first.verdict == Verdict::RE && !first.stderr.is_empty() {
            message += &format!("\n{}", text::abridge(&first.stderr, 10));
        }
        message.extend(first.rerun.iter().map(|rerun| format!("\nrerun: {rerun}")));
        return finding(Some(first), severity, message);
    }
    let verdicts = results.iter().map(|result| result.verdict);
    if complete
        && !verdicts.clone().any(|verdict| verdict == Verdict::SKIP)
        && !expectation.is_shown_by(verdicts)
    {
        let cure = format!("add a case that catches it, or expect `AC | {expectation}`");
        return finding(
            None,
            Severity::Failure,
            format!("expected {expectation}, but no case gives that; {cure}"),
        );
    }
    if !kit.solution(MAIN).is_ok_and(|main| main.name == solution.name) {
        return None;
    }
    let shares = results.iter().flat_map(|result| {
        let memory = result.peak_kib.map(|peak| peak as f64 / result.memory_limit_kib as f64);
        [
            result.share_of_limit().map(|it| (it, "time", result)),
            memory.map(|it| (it, "memory", result)),
        ]
    });
    let (share, limit, result) =
        shares.flatten().max_by(|a, b| a.0.total_cmp(&b.0)).filter(|it| it.0 > NEAR_LIMIT)?;
    let message = format!("the main solution uses {} of the {limit} limit", text::percent(share));
    finding(Some(result), Severity::Warning, message)
}
