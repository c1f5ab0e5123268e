//! What a caller can read of a report. Each method here is a promise.

use std::fmt;
use std::time::Duration;

use super::{CaseReport, Report, SolutionReport, Verdict};
use crate::render::text;
use crate::support;

impl Report {
    /// Returns the exit code that `casebook run` has for this report: 0 if nothing failed, 1 if a
    /// case failed or the run was interrupted, 2 if the report has errors, and 3 if a checker or
    /// another helper failed.
    pub fn exit_code(&self) -> u8 {
        self.status.exit_code()
    }

    /// Whether Ctrl-C or a signal cut the run short. The cases that were not judged are then `SKIP`
    /// and have not [failed](CaseReport::failed), so a format has to show the interruption itself.
    pub fn interrupted(&self) -> bool {
        self.interrupted
    }

    /// Returns the results of each solution of each problem, sorted by the problems' ids.
    pub fn solutions(&self) -> &[SolutionReport] {
        &self.solutions
    }

    /// Returns what kept something from being judged, such as a wrong `problem.toml`.
    pub fn errors(&self) -> Vec<Diagnostic> {
        self.errors.iter().cloned().map(Diagnostic::new).collect()
    }

    /// Returns what is doubtful, but does not fail the run.
    pub fn warnings(&self) -> Vec<Diagnostic> {
        self.warnings.iter().cloned().map(Diagnostic::new).collect()
    }
}

impl SolutionReport {
    /// Returns the id of the problem.
    pub fn problem(&self) -> &str {
        &self.heading.problem
    }

    /// Returns the name of the solution, which is usually `main`.
    pub fn solution(&self) -> &str {
        &self.heading.solution
    }

    /// Returns the points that the solution has earned, or in an optimisation problem the total of
    /// its scores. Returns `None` for a problem with neither.
    pub fn score(&self) -> Option<f64> {
        self.heading.score
    }

    /// Returns the points that the problem offers, if it has points.
    pub fn max_score(&self) -> Option<f64> {
        self.heading.max_score
    }

    /// Returns the result of each selected case.
    pub fn cases(&self) -> &[CaseReport] {
        &self.cases
    }
}

impl CaseReport {
    /// Returns the id of the problem.
    pub fn problem(&self) -> &str {
        &self.id.problem
    }

    /// Returns the name of the solution, which is usually `main`.
    pub fn solution(&self) -> &str {
        &self.id.solution
    }

    /// Returns the name of the case, such as `sample/1`. It comes from a file's name, and so may
    /// hold any character. A format has to escape it.
    pub fn name(&self) -> &str {
        &self.id.case
    }

    /// Returns the verdict.
    pub fn verdict(&self) -> Verdict {
        self.verdict
    }

    /// Whether the case fails the run. `SKIP` does not, and neither does `RAN` where nothing was to
    /// be compared.
    pub fn failed(&self) -> bool {
        self.failed
    }

    /// Returns the share of the credit, from 0 to 1, or in an optimisation problem the raw score.
    /// Returns `None` if the case has no score.
    pub fn score(&self) -> Option<f64> {
        self.score
    }

    /// Whether `run --changed` has reused an earlier pass, and so did not run the case.
    pub fn cached(&self) -> bool {
        self.cached
    }

    /// Returns the CPU time, unless the solution did not run or the system does not measure it.
    pub fn cpu_time(&self) -> Option<Duration> {
        self.cpu
    }

    /// Returns the peak memory in KiB, unless the solution did not run or the system does not
    /// measure it.
    pub fn peak_kib(&self) -> Option<u64> {
        self.peak_kib
    }

    /// Whether the solution was stopped at a limit, which makes its time and memory lower bounds.
    pub fn killed(&self) -> bool {
        self.killed
    }

    /// Returns why the case has its verdict, for people to read. The first line is a summary. It is
    /// empty for a plain `AC`, and its wording may change in any release.
    pub fn message(&self) -> &str {
        &self.message
    }
}

/// An error or a warning about an archive, as opposed to a verdict on a solution. It prints as
/// `FILE:LINE: MESSAGE`, as far as those are known, with control characters escaped.
#[derive(Clone)]
pub struct Diagnostic {
    diagnostic: support::Diagnostic,
}

impl Diagnostic {
    pub(super) fn new(diagnostic: support::Diagnostic) -> Self {
        Self { diagnostic }
    }

    /// Returns the id of the problem that this error or warning is about, if it is about one.
    pub fn problem(&self) -> Option<&str> {
        self.diagnostic.problem.as_deref()
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&text::diagnostic(&self.diagnostic))
    }
}

/// The same as `Display`, since this is what a `main` prints for the error that it returns.
impl fmt::Debug for Diagnostic {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

impl std::error::Error for Diagnostic {}
