//! The problems of a plan once their programs are built.

use std::collections::HashMap;

use super::Task;
use super::task::case_result;
use crate::model::{
    BuildError, BuiltProblem, CaseId, CaseResult, Outcome, Problem, Reason, Shard, Solution,
};
use crate::support::Diagnostic;

/// A report shows the error of a problem without cases on one row, under this name.
pub(crate) const NO_CASES: &str = "(no cases)";

/// A plan whose programs are built.
#[derive(Default)]
pub(crate) struct Prepared {
    pub problems: Vec<PreparedProblem>,
    pub errors: Vec<Diagnostic>,
    pub warnings: Vec<Diagnostic>,
    pub shard: Option<Shard>,
    /// The outcomes of cases that have been judged already, and need not run again.
    pub known: HashMap<CaseId, Outcome>,
}

#[allow(
    clippy::large_enum_variant,
    reason = "most problems are ready, so a box would save nothing"
)]
pub(crate) enum PreparedProblem {
    Ready(ReadyProblem),
    Blocked(BlockedProblem),
}

/// A problem whose solutions can be judged. A solution that is an outside program may still fail
/// to compile, which is then its verdict.
pub(crate) struct ReadyProblem {
    pub problem: BuiltProblem,
    /// The solutions to judge. There is at least one.
    pub solutions: Vec<Solution>,
}

/// A problem of which nothing is run.
pub(crate) struct BlockedProblem {
    pub problem: Problem,
    /// The name under which a report shows the problem's cases.
    pub solution_name: String,
    /// What is wrong. It is `None` if nothing is, and the settings skip every case.
    pub error: Option<BuildError>,
}

/// One solution of one problem, for a command that is about no more.
pub(crate) struct OneSolution {
    pub problem: BuiltProblem,
    pub solution: Solution,
}

impl Prepared {
    pub(crate) fn ready_problems(&self) -> impl Iterator<Item = &ReadyProblem> {
        self.problems.iter().filter_map(PreparedProblem::ready)
    }
}

impl PreparedProblem {
    pub(crate) fn problem(&self) -> &Problem {
        match self {
            Self::Ready(ready) => &ready.problem,
            Self::Blocked(blocked) => &blocked.problem,
        }
    }

    pub(crate) fn ready(&self) -> Option<&ReadyProblem> {
        match self {
            Self::Ready(ready) => Some(ready),
            Self::Blocked(_) => None,
        }
    }

    /// Returns how many solutions a report shows for this problem.
    pub(crate) fn solution_count(&self) -> usize {
        match self {
            Self::Ready(ready) => ready.solutions.len(),
            Self::Blocked(_) => 1,
        }
    }
}

impl ReadyProblem {
    /// Returns a task for each case of one of the problem's solutions.
    pub(crate) fn tasks_of<'a>(&'a self, solution: &'a Solution) -> impl Iterator<Item = Task<'a>> {
        self.problem.cases.iter().map(move |case| Task {
            problem: &self.problem,
            solution,
            case,
        })
    }
}

impl BlockedProblem {
    /// Returns the results that a report shows: one for each case, or one for the whole problem if
    /// it has no cases.
    pub(crate) fn results(&self) -> Vec<CaseResult> {
        let mut results = Vec::new();
        for case in &self.problem.cases {
            let reason = match case.skip_reason() {
                Some(skip_reason) if case.is_skipped() => Reason::LeftOut(skip_reason),
                _ => self.reason(),
            };
            results.push(case_result(
                self.id(&case.name),
                &case.settings,
                reason.into(),
            ));
        }
        if results.is_empty() {
            let settings = &self.problem.settings;
            results.push(case_result(
                self.id(NO_CASES),
                settings,
                self.reason().into(),
            ));
        }
        results
    }

    /// Returns why a case that is not skipped has not run: the problem's error, or an interruption
    /// if there is no error.
    pub(crate) fn reason(&self) -> Reason {
        match &self.error {
            Some(error) => error.clone().into(),
            None => Reason::INTERRUPTED,
        }
    }

    fn id(&self, case_name: &str) -> CaseId {
        CaseId {
            problem: self.problem.id.clone(),
            solution: self.solution_name.clone(),
            case: case_name.into(),
        }
    }
}
