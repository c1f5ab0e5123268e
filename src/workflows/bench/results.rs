//! What `bench` found.

use serde::Serialize;

use super::growth::Growth;
use super::{Machine, Name};
use crate::engine::Engine;
use crate::model::statistics::{Threshold, Trend};
use crate::model::{CaseResult, CaseTiming, Figures, Heading, Protection, SolutionTiming, Status};
use crate::support::{Diagnostic, Digest};

/// The results of one `bench`.
pub(crate) struct Bench {
    pub machine: Machine,
    /// The baseline that the times were compared with.
    pub baseline: Option<Reference>,
    pub warmup: usize,
    pub interrupted: bool,
    pub sandbox: Vec<Protection>,
    /// The solutions of one problem are neighbours here, and have the same cases.
    pub sections: Vec<Section>,
    /// With `--growth`, this takes the place of the sections.
    pub growth: Vec<Growth>,
    pub errors: Vec<Diagnostic>,
    pub warnings: Vec<Diagnostic>,
}

/// The terms of a comparison with a baseline. The names of its fields in JSON are a promise.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Reference {
    pub name: Name,
    #[serde(rename = "threshold_percent")]
    pub threshold: Threshold,
}

impl Bench {
    pub(crate) fn of_growth(
        growth: Vec<Growth>,
        [errors, warnings]: [Vec<Diagnostic>; 2],
        engine: &Engine<'_>,
    ) -> Self {
        Self {
            machine: Machine::this(),
            baseline: None,
            warmup: 0,
            interrupted: engine.cancel.is_set(),
            sandbox: engine.builder.sandbox.protections(),
            sections: Vec::new(),
            growth,
            errors,
            warnings,
        }
    }

    pub(crate) fn cases(&self) -> impl Iterator<Item = &TimedCase> {
        self.sections.iter().flat_map(|section| &section.cases)
    }

    /// Returns how the command ends. Whatever fails `run` fails it, and so does a slowdown.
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
    /// Adds up the cases. If the problem has an earlier solution, `first` is the section of its
    /// first one, and each time gets its ratio to the time there.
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
    /// This has the median times and the highest peak of the runs. If a run failed, it is the
    /// result of that run, without its times.
    pub result: CaseResult,
    pub timing: CaseTiming,
    /// The digest of the input, which is taken only where a baseline is read or saved.
    pub input: Option<Digest>,
}
