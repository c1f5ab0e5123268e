//! The results of `bench`, by solution and by case.

use serde::Serialize;

use super::BaselineName;
use super::growth::Growth;
use crate::model::Machine;
use crate::model::statistics::{Threshold, Trend};
use crate::model::{CaseResult, CaseTiming, Figures, Heading, Protection, SolutionTiming, Status};
use crate::support::{Diagnostic, Digest};

/// The results of one `bench` command.
pub(crate) struct BenchResults {
    pub machine: Machine,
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

impl BenchResults {
    /// Returns the cases of all sections, in order.
    pub(crate) fn cases(&self) -> impl Iterator<Item = &TimedCase> {
        self.sections.iter().flat_map(|section| &section.cases)
    }

    /// Returns how the command ends. Whatever fails `run` also fails `bench`, and so does a case
    /// that is slower than the baseline.
    pub(crate) fn status(&self) -> Status {
        let mut statuses = Vec::new();
        for case in self.cases() {
            statuses.push(case.result.status());
            if case.timing.figures.trend == Some(Trend::Slower) {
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
}

impl Section {
    /// Makes the section of one solution, adding up the times of its cases. `first` is the section
    /// of the problem's first solution, or `None` if this solution is the first. Each time gets its
    /// ratio to the corresponding time in `first`.
    pub(super) fn new(heading: Heading, mut cases: Vec<TimedCase>, first: Option<&Self>) -> Self {
        let figures: Vec<Figures> = cases.iter().map(|case| case.timing.figures).collect();
        let mut total = Figures::sum(&figures);
        if let Some(first) = first {
            total.compare_with_first_solution(&first.timing.total);
            for (case, first_case) in cases.iter_mut().zip(&first.cases) {
                let figures = &mut case.timing.figures;
                figures.compare_with_first_solution(&first_case.timing.figures);
            }
        }

        let peaks = cases
            .iter()
            .filter_map(|case| case.result.outcome.usage?.peak);
        let peak_kib = peaks.max().map(|bytes| bytes / 1024);
        Self {
            heading,
            timing: SolutionTiming { total, peak_kib },
            cases,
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
}
