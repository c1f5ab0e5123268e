//! What `bench` found. The names of serialised fields are a promise.

use std::time::Duration;

use serde::{Serialize, Serializer};

use super::stats::{self, Summary};
use super::{Machine, Name, Threshold, Trend};
use crate::fault::Fault;
use crate::files::Digest;
use crate::report::{CaseResult, Heading, Status, millis};

/// The report of one `bench`.
pub(crate) struct Bench {
    pub machine: Machine,
    /// What it was compared with.
    pub baseline: Option<Reference>,
    pub interrupted: bool,
    /// The solutions of one problem are neighbours, and have the same cases.
    pub sections: Vec<Section>,
    pub errors: Vec<Fault>,
    pub warnings: Vec<Fault>,
}

/// The terms of a comparison.
#[derive(Serialize)]
pub(crate) struct Reference {
    pub name: Name,
    #[serde(rename = "threshold_percent")]
    pub threshold: Threshold,
}

impl Bench {
    pub(crate) fn cases(&self) -> impl Iterator<Item = &TimedCase> + Clone {
        self.sections.iter().flat_map(|section| &section.cases)
    }

    /// Each problem's solutions.
    pub(crate) fn problems(&self) -> impl Iterator<Item = &[Section]> {
        self.sections.chunk_by(|a, b| a.heading.problem == b.heading.problem)
    }

    pub(crate) fn count(&self, trend: Trend) -> usize {
        self.cases().filter(|case| case.figures.trend == Some(trend)).count()
    }

    /// As for `run`; a slowdown fails too.
    pub(crate) fn status(&self) -> Status {
        let errors = (!self.errors.is_empty()).then_some(Status::Unusable);
        let failed = (self.interrupted || self.count(Trend::Slower) > 0).then_some(Status::Failed);
        let cases = self.cases().map(|case| case.result.status());
        cases.chain(errors).chain(failed).max().unwrap_or(Status::Passed)
    }
}

/// One solution of one problem.
#[derive(Serialize)]
pub(crate) struct Section {
    #[serde(flatten)]
    pub heading: Heading,
    /// Of all its cases together. Without a time for each of them, it has no time.
    #[serde(flatten)]
    pub total: Figures,
    pub peak_kib: Option<u64>,
    #[serde(skip)]
    pub cases: Vec<TimedCase>,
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
        Self { heading, total, peak_kib: peak_kib(&cases), cases }
    }
}

/// The most memory that any of these cases took.
pub(super) fn peak_kib<'a>(cases: impl IntoIterator<Item = &'a TimedCase>) -> Option<u64> {
    cases.into_iter().filter_map(|case| case.result.peak_kib).max()
}

/// One solution on one case.
#[derive(Serialize)]
pub(crate) struct TimedCase {
    /// With median times and the highest peak; or the run that failed, without its figures.
    #[serde(flatten)]
    pub result: CaseResult,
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
#[derive(Default, Serialize)]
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
    pub(super) fn together<'a>(cases: impl IntoIterator<Item = &'a TimedCase>) -> Self {
        let parts: Vec<&Self> = cases.into_iter().map(|case| &case.figures).collect();
        let summaries: Option<Vec<Summary>> = parts.iter().map(|part| part.summary).collect();
        let trend = parts.iter().filter_map(|part| part.trend).max();
        let Some(sum) = summaries.and_then(|all| all.into_iter().reduce(Summary::plus)) else {
            return Self { trend: trend.filter(|&it| it == Trend::Slower), ..Self::default() };
        };
        let compared = parts.iter().filter_map(|part| part.median.zip(part.baseline_median));
        let compared = compared.reduce(|a, b| (a.0 + b.0, a.1 + b.1));
        Self {
            noisy: sum.is_noisy() && parts.iter().any(|part| part.noisy),
            limit_share: parts.iter().filter_map(|part| part.limit_share).reduce(f64::max),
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

    pub(super) fn relate(&mut self, first: &Self) {
        self.ratio = self.median.zip(first.median).and_then(|(own, to)| stats::ratio(own, to));
    }

    /// `±2.5%`, or nothing.
    pub(crate) fn spread_text(&self) -> String {
        self.spread.map(|spread| format!("±{:.1}%", spread * 100.0)).unwrap_or_default()
    }

    /// `1.52×`, or nothing.
    pub(crate) fn ratio_text(&self) -> String {
        match self.ratio {
            Some(ratio) if ratio < 0.1 => format!("{ratio:.4}×"),
            Some(ratio) if ratio < 100.0 => format!("{ratio:.2}×"),
            Some(ratio) => format!("{ratio:.0}×"),
            None => String::new(),
        }
    }

    /// `+98% slower`, `new`, or nothing.
    pub(crate) fn change_text(&self) -> String {
        match (self.change, self.trend) {
            (Some(change), Some(trend)) => {
                format!("{:+}% {trend}", (change * 100.0).round() as i64)
            }
            (None, Some(trend)) => trend.to_string(),
            (_, None) => String::new(),
        }
    }
}

fn change(now: Duration, before: Duration) -> Option<f64> {
    stats::ratio(now, before).map(|ratio| ratio - 1.0)
}
