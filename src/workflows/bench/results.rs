//! What `bench` found. The names of serialised fields are a promise.

use std::time::Duration;

use serde::{Serialize, Serializer};

use super::growth::Growth;
use super::stats::{self, Summary};
use super::{Machine, Name, Threshold, Trend};
use crate::engine::Engine;
use crate::model::{CaseResult, Heading, Protection, Status, millis};
use crate::support::{Diagnostic, Digest};

/// The report of one `bench`.
pub(crate) struct Bench<C = CaseResult> {
    pub machine: Machine,
    /// What it was compared with.
    pub baseline: Option<Reference>,
    pub warmup: usize,
    pub interrupted: bool,
    pub sandbox: Vec<Protection>,
    /// The solutions of one problem are neighbours, and have the same cases.
    pub sections: Vec<Section<C>>,
    /// With `--growth`, this takes the place of the sections.
    pub growth: Vec<Growth>,
    pub errors: Vec<Diagnostic>,
    pub warnings: Vec<Diagnostic>,
}

/// The terms of a comparison.
#[derive(Clone, Serialize)]
pub(crate) struct Reference {
    pub name: Name,
    #[serde(rename = "threshold_percent")]
    pub threshold: Threshold,
}

impl<C> Bench<C> {
    pub(crate) fn cases(&self) -> impl Iterator<Item = &TimedCase<C>> + Clone {
        self.sections.iter().flat_map(|section| &section.cases)
    }

    /// Each problem's solutions.
    pub(crate) fn problems(&self) -> impl Iterator<Item = &[Section<C>]> {
        self.sections
            .chunk_by(|a, b| a.heading.is_beside(&b.heading))
    }

    pub(crate) fn count(&self, trend: Trend) -> usize {
        self.cases()
            .filter(|case| case.figures.trend == Some(trend))
            .count()
    }

    /// The same with each result in another form.
    pub(crate) fn map<D>(&self, change: impl Fn(&C) -> D) -> Bench<D> {
        let case = |it: &TimedCase<C>| TimedCase {
            result: change(&it.result),
            figures: it.figures,
            samples: it.samples.clone(),
            input: it.input,
        };
        let section = |it: &Section<C>| Section {
            heading: it.heading.clone(),
            total: it.total,
            peak_kib: it.peak_kib,
            cases: it.cases.iter().map(case).collect(),
        };
        Bench {
            machine: self.machine.clone(),
            baseline: self.baseline.clone(),
            warmup: self.warmup,
            interrupted: self.interrupted,
            sandbox: self.sandbox.clone(),
            sections: self.sections.iter().map(section).collect(),
            growth: self.growth.clone(),
            errors: self.errors.clone(),
            warnings: self.warnings.clone(),
        }
    }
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

    /// As for `run`; a slowdown fails too.
    pub(crate) fn status(&self) -> Status {
        let slower = (self.count(Trend::Slower) > 0).then_some(Status::Failed);
        Status::of_all(
            self.cases()
                .map(|case| case.result.status())
                .chain(slower)
                .chain(self.growth.iter().map(Growth::status)),
            &self.errors,
            self.interrupted,
        )
    }
}

/// One solution of one problem.
#[derive(Serialize)]
#[serde(bound = "")]
pub(crate) struct Section<C = CaseResult> {
    #[serde(flatten)]
    pub heading: Heading,
    /// Of all its cases together. Without a time for each of them, it has no time.
    #[serde(flatten)]
    pub total: Figures,
    pub peak_kib: Option<u64>,
    #[serde(skip)]
    pub cases: Vec<TimedCase<C>>,
}

impl Section {
    /// With ratios to `first`, the problem's first solution, if this is a later one.
    pub(super) fn new(heading: Heading, mut cases: Vec<TimedCase>, first: Option<&Self>) -> Self {
        let mut total = Figures::together(&cases);
        if let Some(first) = first {
            total.relate(&first.total);
            for (case, other) in cases.iter_mut().zip(&first.cases) {
                case.figures.relate(&other.figures);
            }
        }
        let peak_kib = cases
            .iter()
            .filter_map(|case| Some(case.result.outcome.usage?.peak? >> 10))
            .max();
        Self {
            heading,
            total,
            peak_kib,
            cases,
        }
    }
}

/// One solution on one case.
#[derive(Serialize)]
pub(crate) struct TimedCase<C = CaseResult> {
    /// With median times and the highest peak; or the run that failed, without its figures.
    #[serde(flatten)]
    pub result: C,
    #[serde(flatten)]
    pub figures: Figures,
    /// The CPU time of each run, in their order.
    #[serde(rename = "samples_ms", serialize_with = "each_in_millis")]
    pub samples: Vec<Duration>,
    /// Taken only where a baseline is read or saved.
    #[serde(skip)]
    pub input: Option<Digest>,
}

fn each_in_millis<S: Serializer>(times: &[Duration], to: S) -> Result<S::Ok, S::Error> {
    to.collect_seq(times.iter().map(|time| time.as_micros() as f64 / 1e3))
}

/// The statistics of a case, or of several together. Shares are fractions.
#[derive(Clone, Copy, Default, Serialize)]
pub(crate) struct Figures {
    pub runs: usize,
    #[serde(rename = "median_ms", with = "millis")]
    pub median: Option<Duration>,
    #[serde(rename = "min_ms", with = "millis")]
    pub min: Option<Duration>,
    pub spread: Option<f64>,
    pub noisy: bool,
    /// Of several cases, the largest.
    pub limit_share: Option<f64>,
    /// To the median of the problem's first solution.
    pub ratio: Option<f64>,
    #[serde(rename = "baseline_median_ms", with = "millis")]
    pub baseline_median: Option<Duration>,
    /// Of the median, from the baseline's.
    pub change: Option<f64>,
    /// Of several cases, the gravest.
    pub trend: Option<Trend>,
    #[serde(skip)]
    summary: Option<Summary>,
}

impl Figures {
    pub(super) fn of(summary: Summary) -> Self {
        Self {
            runs: summary.runs,
            median: Some(summary.median),
            min: Some(summary.min),
            spread: summary.spread(),
            noisy: summary.is_noisy(),
            summary: Some(summary),
            ..Self::default()
        }
    }

    /// Of these cases, one after the other. The change is that of those that were compared.
    pub(crate) fn together<'a, C: 'a>(cases: impl IntoIterator<Item = &'a TimedCase<C>>) -> Self {
        let parts: Vec<&Self> = cases.into_iter().map(|case| &case.figures).collect();
        let summaries: Option<Vec<Summary>> = parts.iter().map(|part| part.summary).collect();
        let trend = parts.iter().filter_map(|part| part.trend).max();
        let Some(sum) = summaries.and_then(|all| all.into_iter().reduce(Summary::plus)) else {
            return Self {
                trend: trend.filter(|&it| it == Trend::Slower),
                ..Self::default()
            };
        };
        let compared = parts
            .iter()
            .filter_map(|part| part.median.zip(part.baseline_median));
        let compared = compared.reduce(|a, b| (a.0 + b.0, a.1 + b.1));
        Self {
            noisy: sum.is_noisy() && parts.iter().any(|part| part.noisy),
            limit_share: parts
                .iter()
                .filter_map(|part| part.limit_share)
                .reduce(f64::max),
            baseline_median: parts.iter().map(|part| part.baseline_median).sum(),
            change: compared.and_then(|(now, before)| change(now, before)),
            trend,
            ..Self::of(sum)
        }
    }

    /// Records how it stands to a baseline's runs.
    pub(super) fn compare(&mut self, before: Summary, threshold: Threshold) {
        if let Some(now) = self.summary {
            self.baseline_median = Some(before.median);
            self.change = change(now.median, before.median);
            self.trend = Some(now.trend(before, threshold));
        }
    }

    pub(crate) fn relate(&mut self, first: &Self) {
        self.ratio = self
            .median
            .zip(first.median)
            .and_then(|(own, to)| stats::ratio(own, to));
    }
}

fn change(now: Duration, before: Duration) -> Option<f64> {
    stats::ratio(now, before).map(|ratio| ratio - 1.0)
}
