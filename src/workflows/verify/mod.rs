//! Audits problems themselves: their inputs, answers and checkers, and their solutions' verdicts.

mod cases;
mod solutions;
mod timing;

use std::cmp::Reverse;

use serde::Serialize;

pub(crate) use self::cases::Junk;
pub(crate) use self::timing::{Bound, Origin, TimeRange};
use crate::engine::{BuiltProblem, Engine, Plan, RunOptions, Which};
use crate::model::{
    BuildError, CaseResult, CompileError, Ending, Expectation, ExpectedScore, Outcome, Reason,
    Remedy, Report, Status, Verdict,
};
use crate::support::Diagnostic;

pub(crate) struct Options {
    /// With none, every solution.
    pub solutions: Vec<String>,
    /// Whether no filter leaves out a case, in which the failure that a solution must show could lie.
    pub complete: bool,
    pub ending: Ending,
    pub save_time_limit: bool,
}

/// A run of every solution, and what is held against each problem.
pub(crate) struct Audit {
    pub report: Report,
    pub problems: Vec<Audited>,
}

pub(crate) struct Audited {
    pub built: BuiltProblem,
    /// For each solution, whether it did as expected, if that is known.
    pub as_expected: Vec<Option<bool>>,
    pub times: Option<TimeRange>,
    /// The gravest first.
    pub findings: Vec<Finding>,
}

pub(crate) struct Finding {
    pub case: Option<String>,
    pub solution: Option<String>,
    pub group: Option<String>,
    pub flaw: Flaw,
}

impl From<Flaw> for Finding {
    fn from(flaw: Flaw) -> Self {
        Self {
            case: None,
            solution: None,
            group: None,
            flaw,
        }
    }
}

pub(crate) enum Flaw {
    DoesNotCompile(CompileError),
    /// With the first such result, and how many more there are.
    Unexpected(Expectation, Box<CaseResult>, usize),
    NeverShown(Expectation),
    /// With what it has earned, and what was on offer.
    OtherScore(ExpectedScore, f64, Option<f64>),
    /// It is meant to pass, and has earned so much of so many points.
    ShortOfFull(f64, f64),
    /// Its expectation is about what the problem does not have.
    Unmeetable(Diagnostic),
    /// With whether the limit is too near to what has to pass, and to what has to fail.
    ThinMargin(TimeRange, [bool; 2]),
    NearTimeLimit(f64),
    NearMemoryLimit(f64),
    /// Its input is that of the case with this name.
    Duplicate(String),
    NoAnswer(Remedy),
    /// With the validator's words, and whether the input ends in blank lines.
    InvalidInput(String, bool),
    /// What the checker made of the answer, or of junk.
    Misjudged(Option<Junk>, Outcome),
    /// The checker accepts this, on a case where that earns nothing.
    Indulged(Junk),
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
    /// Whether it can change no verdict, unlike the other warnings.
    fn is_slight(&self) -> bool {
        matches!(self, Self::Duplicate(_) | Self::Indulged(_))
    }

    pub(crate) fn severity(&self) -> Severity {
        match self {
            Self::NearTimeLimit(_)
            | Self::NearMemoryLimit(_)
            | Self::Duplicate(_)
            | Self::Indulged(_)
            | Self::ShortOfFull(..)
            | Self::ThinMargin(..) => Severity::Warning,
            Self::Misjudged(None, outcome) if outcome.verdict == Verdict::PC => Severity::Warning,
            Self::Unexpected(_, result, _) if result.outcome.verdict == Verdict::JE => {
                Severity::JudgeError
            }
            Self::Misjudged(_, outcome) if outcome.verdict == Verdict::JE => Severity::JudgeError,
            Self::Broken(_) => Severity::JudgeError,
            _ => Severity::Failure,
        }
    }
}

impl Audit {
    pub(crate) fn status(&self) -> Status {
        let statuses =
            self.problems
                .iter()
                .flat_map(|it| &it.findings)
                .map(|it| match it.flaw.severity() {
                    Severity::Warning => Status::Passed,
                    Severity::Failure => Status::Failed,
                    Severity::JudgeError => Status::JudgeError,
                });
        Status::of_all(statuses, &self.report.errors, self.report.interrupted)
    }
}

pub(crate) fn verify(engine: &Engine<'_>, plan: Plan, options: &Options) -> Audit {
    let mut prepared = engine.prepare(plan, &Which::Audited(options.solutions.clone()));
    let derived = timing::derive_limits(engine, &mut prepared, options);
    let mut report = engine.run(
        &prepared,
        RunOptions {
            ending: Some(options.ending),
            ..RunOptions::default()
        },
    );
    let of_cases = cases::audit(engine, &prepared, &report);
    let mut sections = report.sections();
    let audited = |((built, mut findings), derived): ((BuiltProblem, Vec<Finding>), _)| {
        let (mut as_expected, sections) = (
            Vec::new(),
            Vec::from_iter(sections.by_ref().take(built.chosen.len())),
        );
        for (solution, &section) in built.chosen.iter().zip(&sections) {
            let (own, is_judged) = match &built.obstacle {
                Some(BuildError::Compile(error)) => {
                    (vec![Flaw::DoesNotCompile(error.clone()).into()], false)
                }
                Some(_) => (Vec::new(), false),
                None => solutions::audit(&built.problem, solution, section, options),
            };
            let fine = own.iter().all(|it| it.flaw.severity() == Severity::Warning);
            as_expected.push((is_judged || !fine).then_some(fine));
            findings.extend(own);
        }
        let times = options
            .complete
            .then(|| timing::range(engine, &built, &sections, derived))
            .flatten();
        findings.extend(
            times
                .as_ref()
                .and_then(|it| it.flaw(&built.problem))
                .map(Finding::from),
        );
        findings
            .sort_by_key(|finding| (Reverse(finding.flaw.severity()), finding.flaw.is_slight()));
        Audited {
            built,
            as_expected,
            times,
            findings,
        }
    };
    let all = prepared.problems.into_iter().zip(of_cases).zip(derived);
    let mut problems = Vec::from_iter(all.map(audited));
    drop(sections);
    if options.save_time_limit && !engine.cancel.is_set() {
        report.errors.extend(
            problems
                .iter_mut()
                .filter_map(|it| timing::save(engine, it).err()),
        );
    }
    Audit {
        report: Report {
            interrupted: engine.cancel.is_set(),
            ..report
        },
        problems,
    }
}
