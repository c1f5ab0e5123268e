//! The results of `bench`, by solution and by case.

use serde::Serialize;

use super::growth::Growth;
use super::meter::Sample;
use super::{BaselineName, BenchOptions, CommitChange};
use crate::engine::{BlockedProblem, Engine, Prepared, PreparedProblem};
use crate::model::statistics::{Threshold, Trend};
use crate::model::{
    CaseResult, CaseTiming, Figures, Heading, Metric, Origin, Problem, Protection, SolutionTiming,
    Status,
};
use crate::support::git::CommitId;
use crate::support::{Diagnostic, Digest};

/// The results of one `bench` command.
pub(crate) struct BenchResults {
    pub origin: Origin,
    pub metric: Metric,
    /// The revision, or the range of commits, that the times were compared with.
    pub against: Option<RevisionComparison>,
    /// With a range of commits, the results are here, oldest first. `sections` then has only the
    /// problems that cannot be run.
    pub commits: Option<Vec<CommitChange>>,
    /// The baseline that the times were compared with.
    pub baseline: Option<BaselineComparison>,
    /// How many untimed rounds came before the timed rounds.
    pub warmup: usize,
    pub interrupted: bool,
    /// The protections of the sandbox that the solutions ran in.
    pub sandbox: Vec<Protection>,
    /// The solutions of one problem are neighbours here, and have the same cases.
    pub sections: Vec<Section>,
    /// With `--growth`, the results are here, and `sections` is empty.
    pub growth: Vec<Growth>,
    pub errors: Vec<Diagnostic>,
    pub warnings: Vec<Diagnostic>,
}

/// Says which baseline the times were compared with, and which change counts. The names of the
/// fields in JSON are a promise.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct BaselineComparison {
    pub name: BaselineName,
    #[serde(rename = "threshold_percent")]
    pub threshold: Threshold,
}

/// Says which revision the times were compared with, and which change counts. The names of the
/// fields in JSON are a promise.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct RevisionComparison {
    /// The revision or the range, as the user named it.
    pub revision: String,
    /// The revision's commit, or the last commit of the range.
    pub commit: CommitId,
    #[serde(rename = "threshold_percent")]
    pub threshold: Threshold,
}

impl BenchResults {
    /// Returns results that have no times yet, with the errors and warnings of `prepared`.
    pub(super) fn new(
        engine: &Engine<'_>,
        prepared: &Prepared,
        options: &BenchOptions<'_>,
    ) -> Self {
        Self {
            origin: engine.origin(),
            metric: options.metric,
            against: None,
            commits: None,
            baseline: None,
            warmup: options.warmup,
            interrupted: false,
            sandbox: engine.builder.sandbox.protections(),
            sections: Vec::new(),
            growth: Vec::new(),
            errors: prepared.errors.clone(),
            warnings: prepared.warnings.clone(),
        }
    }

    /// Works out the scores of a section of `problem`, and adds the section.
    pub(super) fn add_section(
        &mut self,
        engine: &Engine<'_>,
        problem: &PreparedProblem,
        mut section: Section,
    ) {
        let results: Vec<&CaseResult> = section.cases.iter().map(|case| &case.result).collect();
        if let Err(error) = engine.score(problem, &mut section.heading, &results) {
            self.errors.push(error);
        }
        self.sections.push(section);
    }

    /// Adds the section of a problem that cannot be run, whose cases have no times.
    pub(super) fn add_blocked(
        &mut self,
        engine: &Engine<'_>,
        problem: &PreparedProblem,
        blocked: &BlockedProblem,
    ) {
        let cases = blocked.results().into_iter().map(|result| TimedCase {
            result,
            timing: CaseTiming::default(),
            input_digest: None,
            compiler: None,
            samples: Vec::new(),
            was_busy: false,
        });
        let section = Section::new(&blocked.problem, &blocked.solution_name, cases.collect());
        self.add_section(engine, problem, section);
    }

    /// Returns the cases of all sections, in order.
    pub(crate) fn cases(&self) -> impl Iterator<Item = &TimedCase> {
        self.sections.iter().flat_map(|section| &section.cases)
    }

    /// Returns how the command ends. Whatever fails `run` also fails `bench`, and so does a case
    /// or a commit that is slower.
    pub(crate) fn status(&self) -> Status {
        let mut statuses = Vec::new();
        for case in self.cases() {
            statuses.push(case.result.status());
            if case.timing.figures.trend() == Some(Trend::Slower) {
                statuses.push(Status::Failed);
            }
        }
        for commit in self.commits.iter().flatten() {
            if commit.since_parent.trend == Some(Trend::Slower) {
                statuses.push(Status::Failed);
            }
        }
        statuses.extend(self.growth.iter().map(Growth::status));
        Status::of_all(statuses.into_iter(), &self.errors, self.interrupted)
    }
}

/// The times of one solution of one problem.
pub(crate) struct Section {
    pub heading: Heading,
    pub timing: SolutionTiming,
    pub cases: Vec<TimedCase>,
    /// Whether `--micro` can time the solution.
    pub suits_micro: bool,
}

impl Section {
    /// Makes the section of one solution, adding up the times of its cases. It has no scores yet.
    pub(super) fn new(problem: &Problem, solution_name: &str, cases: Vec<TimedCase>) -> Self {
        let figures: Vec<Figures> = cases.iter().map(|case| case.timing.figures).collect();
        let total = Figures::sum(&figures);
        let peaks = cases
            .iter()
            .filter_map(|case| case.result.outcome.usage?.peak);
        let peak_kib = peaks.max().map(|bytes| bytes / 1024);
        Self {
            heading: Heading::new(problem, solution_name, cases.len()),
            timing: SolutionTiming { total, peak_kib },
            cases,
            suits_micro: false,
        }
    }
}

/// The times of one solution on one case.
pub(crate) struct TimedCase {
    /// The result, with the median times and the highest peak of the runs. If a run failed, this
    /// field holds the result of that run, without its times.
    pub result: CaseResult,
    pub timing: CaseTiming,
    /// The digest of the input, which is taken only where a baseline is read or saved.
    pub input_digest: Option<Digest>,
    /// The solution's compiler, which is also asked for only where a baseline is read or saved.
    pub compiler: Option<String>,
    /// The timed runs, which a baseline saves.
    pub(super) samples: Vec<Sample>,
    /// Whether other programs may have slowed most of those runs down.
    pub(super) was_busy: bool,
}
