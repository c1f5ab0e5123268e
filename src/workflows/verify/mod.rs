//! Audits problems themselves: their inputs, answers and checkers, and their solutions' verdicts.

mod cases;

use serde::Serialize;

pub(crate) use self::cases::Junk;
use crate::engine::{BuiltProblem, Engine, Plan, RunOptions, Which};
use crate::model::{
    BuildError, CaseResult, CompileError, Expectation, MAIN, Outcome, Reason, Report, Solution,
    Status, Verdict,
};

/// A main solution that uses more than this share of a limit is warned of.
const NEAR_LIMIT: f64 = 0.5;

/// A run of every solution, and what is held against each problem.
pub(crate) struct Audit {
    pub report: Report,
    pub problems: Vec<Audited>,
}

pub(crate) struct Audited {
    pub built: BuiltProblem,
    /// For each solution, whether it did as expected, if that is known.
    pub as_expected: Vec<Option<bool>>,
    /// The gravest first.
    pub findings: Vec<Finding>,
}

pub(crate) struct Finding {
    pub case: Option<String>,
    pub solution: Option<String>,
    pub flaw: Flaw,
}

pub(crate) enum Flaw {
    DoesNotCompile(CompileError),
    /// With the first such result, and how many more there are.
    Unexpected(Expectation, CaseResult, usize),
    NeverShown(Expectation),
    NearTimeLimit(f64),
    NearMemoryLimit(f64),
    /// Its input is that of the case with this name.
    Duplicate(String),
    NoAnswer,
    /// With the validator's words, and whether the input ends in blank lines.
    InvalidInput(String, bool),
    /// What the checker made of the answer, or of junk.
    Misjudged(Option<Junk>, Outcome),
    Broken(Reason),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Severity {
    Warning,
    Failure,
    /// A checker, validator, generator or interactor failed.
    JudgeError,
}

impl Flaw {
    pub(crate) fn severity(&self) -> Severity {
        match self {
            Self::NearTimeLimit(_) | Self::NearMemoryLimit(_) | Self::Duplicate(_) => {
                Severity::Warning
            }
            Self::Unexpected(_, CaseResult { outcome, .. }, _) | Self::Misjudged(_, outcome)
                if outcome.verdict == Verdict::JE =>
            {
                Severity::JudgeError
            }
            Self::Broken(_) => Severity::JudgeError,
            _ => Severity::Failure,
        }
    }
}

impl Audit {
    pub(crate) fn status(&self) -> Status {
        let statuses =
            self.problems.iter().flat_map(|it| &it.findings).map(|it| match it.flaw.severity() {
                Severity::Warning => Status::Passed,
                Severity::Failure => Status::Failed,
                Severity::JudgeError => Status::JudgeError,
            });
        Status::of_all(statuses, &self.report.errors, self.report.interrupted)
    }
}

/// Unless the plan is `complete`, the failure that a solution must show may lie in a case left out.
pub(crate) fn verify(engine: &Engine<'_>, plan: Plan, complete: bool) -> Audit {
    let prepared = engine.prepare(plan, &Which::All);
    let report = engine.run(&prepared, RunOptions::default());
    let of_cases = cases::audit(engine, &prepared, &report);
    let mut sections = report.sections();
    let audited = |(built, mut findings): (BuiltProblem, Vec<Finding>)| {
        let mut as_expected = Vec::new();
        for (solution, (_, results)) in built.chosen.iter().zip(sections.by_ref()) {
            let finding = match &built.obstacle {
                Some(BuildError::Compile(error)) => Some(Finding {
                    case: None,
                    solution: None,
                    flaw: Flaw::DoesNotCompile(error.clone()),
                }),
                Some(_) => None,
                None => audit_solution(&built, solution, results, complete),
            };
            let fine = finding.iter().all(|it| it.flaw.severity() == Severity::Warning);
            let mut wanted = results
                .iter()
                .filter(|it| !matches!(it.outcome.reason, Reason::Excused(_)))
                .peekable();
            let judged =
                wanted.peek().is_some() && wanted.all(|it| it.outcome.verdict != Verdict::SKIP);
            // The failure that it must show may lie in a case that is skipped.
            let verdicts = results.iter().map(|it| it.outcome.verdict);
            let judged = judged
                && (solution.expectation.is_shown_by(verdicts.clone())
                    || verdicts.clone().all(|it| it != Verdict::SKIP));
            as_expected.push((judged || !fine).then_some(fine));
            findings.extend(finding);
        }
        findings.sort_by_key(|finding| std::cmp::Reverse(finding.flaw.severity()));
        Audited { built, as_expected, findings }
    };
    let problems = prepared.problems.into_iter().zip(of_cases).map(audited).collect();
    drop(sections);
    Audit { report: Report { interrupted: engine.cancel.is_set(), ..report }, problems }
}

/// Holds one solution's results against what is expected of it.
fn audit_solution(
    built: &BuiltProblem,
    solution: &Solution,
    results: &[CaseResult],
    complete: bool,
) -> Option<Finding> {
    let finding = |result: Option<&CaseResult>, flaw| {
        Some(Finding {
            case: result.map(|it| it.id.case.clone()),
            solution: Some(solution.name.clone()),
            flaw,
        })
    };
    let expectation = &solution.expectation;
    // A case without an answer is the case's fault, and is named once by its own audit.
    let unexpected = results.iter().filter(|result| match result.outcome.verdict {
        Verdict::RAN | Verdict::SKIP => false,
        verdict => verdict == Verdict::JE || !expectation.permits(verdict),
    });
    if let Some(first) = unexpected.clone().min_by_key(|it| it.outcome.verdict != Verdict::JE) {
        return finding(
            Some(first),
            Flaw::Unexpected(expectation.clone(), first.clone(), unexpected.count() - 1),
        );
    }
    let verdicts = results.iter().map(|result| result.outcome.verdict);
    if complete
        && !verdicts.clone().any(|it| it == Verdict::SKIP)
        && !expectation.is_shown_by(verdicts)
    {
        return finding(None, Flaw::NeverShown(expectation.clone()));
    }
    built.problem.programs.solution(MAIN).ok().filter(|main| main.name == solution.name)?;
    let shares = results.iter().filter_map(|it| Some((it, it.outcome.usage?))).flat_map(
        |(result, usage)| {
            let time = usage.cpu.map(|cpu| cpu.div_duration_f64(result.limits.time));
            let memory = usage.peak.map(|peak| peak as f64 / result.limits.memory as f64);
            let time = time.map(|share| (share, result, Flaw::NearTimeLimit(share)));
            time.into_iter()
                .chain(memory.map(|share| (share, result, Flaw::NearMemoryLimit(share))))
        },
    );
    let (_, result, flaw) =
        shares.max_by(|a, b| a.0.total_cmp(&b.0)).filter(|it| it.0 > NEAR_LIMIT)?;
    finding(Some(result), flaw)
}
