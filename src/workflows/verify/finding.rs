//! The things that `verify` can find wrong with a problem, and how severe each is.

use serde::Serialize;

use super::{Junk, TimeLimitRange};
use crate::model::{
    CaseResult, CompileError, Expectation, ExpectedScore, Outcome, Reason, Remedy, Status, Verdict,
};
use crate::support::Diagnostic;

/// A flaw, and the names of the case, the solution and the group that it is about, if any.
pub(crate) struct Finding {
    pub case: Option<String>,
    pub solution: Option<String>,
    pub group: Option<String>,
    pub flaw: Flaw,
}

impl Finding {
    /// Returns a finding that names no case, solution or group.
    pub(super) fn new(flaw: Flaw) -> Self {
        Self {
            case: None,
            solution: None,
            group: None,
            flaw,
        }
    }

    /// Returns a finding about the case called `case_name`.
    pub(super) fn in_case(case_name: &str, flaw: Flaw) -> Self {
        Self {
            case: Some(case_name.to_owned()),
            ..Self::new(flaw)
        }
    }
}

/// Something that is wrong with a problem, or may be wrong.
pub(crate) enum Flaw {
    /// The problem's module does not compile.
    DoesNotCompile(CompileError),
    /// A solution gets a verdict that its expectation does not permit. The fields are the
    /// expectation, one such result, and the number of further such results.
    // RENAME: Unexpected(_, _, _) -> UnexpectedVerdict { expectation, result, further_cases }
    Unexpected(Expectation, Box<CaseResult>, usize),
    /// A solution is expected to fail, but no case gives the expected verdict.
    ExpectedFailureMissing(Expectation),
    /// A solution does not earn the expected score. The fields are the expected score, the points
    /// earned, and the most points that can be earned, if there is a maximum.
    // RENAME: OtherScore(_, _, _) -> UnexpectedScore { expected, earned, maximum }
    OtherScore(ExpectedScore, f64, Option<f64>),
    /// A solution is expected to pass, but does not earn all the points. The fields are the points
    /// earned and the most points that can be earned.
    // RENAME: ShortOfFull(_, _) -> NotFullScore { earned, maximum }
    ShortOfFull(f64, f64),
    /// A solution's expectation is about a group or a score that the problem does not have.
    ImpossibleExpectation(Diagnostic),
    /// The time limit is too near to the time of a solution. The flags tell whether it is too near
    /// to a case that has to pass, and whether it is too near to a case that has to be too slow.
    // RENAME: ThinMargin(_, [_, _]) -> ThinMargin { range, near_lower_bound, near_upper_bound }
    ThinMargin(TimeLimitRange, [bool; 2]),
    /// The main solution uses this share of the time limit.
    NearTimeLimit(f64),
    /// The main solution uses this share of the memory limit.
    NearMemoryLimit(f64),
    /// A case has the same input as the earlier case with this name.
    DuplicateInput(String),
    /// A case has no answer, so a solution's output could not be checked.
    NoAnswer(Remedy),
    /// A validator refuses a case's input. The fields are the validator's message, and whether the
    /// input ends in blank lines.
    // RENAME: InvalidInput(_, _) -> InvalidInput { message, ends_in_blank_lines }
    InvalidInput(String, bool),
    /// The checker gives credit to junk or fails on junk. With `None`, the checker does not fully
    /// accept the case's own answer.
    // RENAME: Misjudged(_, _) -> CheckerMisjudges { junk, outcome }
    Misjudged(Option<Junk>, Outcome),
    /// The checker accepts junk, but on a case where the junk earns no points.
    JunkAcceptedForNoPoints(Junk),
    /// A case could not be audited, for example because its generator or a validator failed.
    CannotAudit(Reason),
}

/// How bad a flaw is. The variants go from the mildest to the most severe.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Severity {
    Warning,
    Failure,
    /// A checker, validator, generator or interactor failed.
    JudgeError,
}

impl Severity {
    /// Returns the exit status to which a flaw of this severity leads.
    pub(super) fn status(self) -> Status {
        match self {
            Self::Warning => Status::Passed,
            Self::Failure => Status::Failed,
            Self::JudgeError => Status::JudgeError,
        }
    }
}

impl Flaw {
    /// Returns whether the flaw can change no verdict, unlike the other warnings.
    pub(super) fn is_harmless(&self) -> bool {
        matches!(
            self,
            Self::DuplicateInput(_) | Self::JunkAcceptedForNoPoints(_)
        )
    }

    /// Returns how bad the flaw is.
    pub(crate) fn severity(&self) -> Severity {
        match self {
            Self::NearTimeLimit(_)
            | Self::NearMemoryLimit(_)
            | Self::DuplicateInput(_)
            | Self::JunkAcceptedForNoPoints(_)
            | Self::ShortOfFull(..)
            | Self::ThinMargin(..) => Severity::Warning,

            Self::DoesNotCompile(_)
            | Self::ExpectedFailureMissing(_)
            | Self::OtherScore(..)
            | Self::ImpossibleExpectation(_)
            | Self::NoAnswer(_)
            | Self::InvalidInput(..) => Severity::Failure,

            Self::CannotAudit(_) => Severity::JudgeError,

            Self::Unexpected(_, result, _) => match result.outcome.verdict {
                Verdict::JE => Severity::JudgeError,
                _ => Severity::Failure,
            },
            Self::Misjudged(junk, outcome) => match outcome.verdict {
                Verdict::JE => Severity::JudgeError,
                // The case's own answer earns only a part of the credit.
                Verdict::PC if junk.is_none() => Severity::Warning,
                _ => Severity::Failure,
            },
        }
    }
}
