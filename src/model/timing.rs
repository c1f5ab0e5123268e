//! The statistics that `bench` reports. The names of serialised fields are a promise.

use std::time::Duration;

use serde::{Serialize, Serializer};

use super::millis;
use super::statistics::{self, Summary, Threshold, Trend};

/// What `bench` measured for one solution on one case.
#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct CaseTiming {
    #[serde(flatten)]
    pub figures: Figures,
    /// The CPU time of each run, in the order of the runs.
    #[serde(rename = "samples_ms", serialize_with = "serialize_as_millis")]
    pub samples: Vec<Duration>,
}

fn serialize_as_millis<S: Serializer>(
    times: &[Duration],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(times.iter().map(|time| time.as_micros() as f64 / 1e3))
}

/// What `bench` measured for one solution on all its cases together.
#[derive(Clone, Copy, Debug, Serialize)]
pub(crate) struct SolutionTiming {
    /// These have no times unless every case has one.
    #[serde(flatten)]
    pub total: Figures,
    /// The highest peak of any case.
    pub peak_kib: Option<u64>,
}

/// The statistics of one case, or of several cases together. Shares are fractions, not percentages.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub(crate) struct Figures {
    pub runs: usize,
    #[serde(rename = "median_ms", with = "millis")]
    pub median: Option<Duration>,
    #[serde(rename = "min_ms", with = "millis")]
    pub min: Option<Duration>,
    /// The deviation of the runs, as a share of the median.
    pub spread: Option<f64>,
    pub noisy: bool,
    /// The median as a share of the time limit. Several cases have the largest of their shares.
    pub limit_share: Option<f64>,
    /// The median divided by the median of the problem's first solution.
    pub ratio: Option<f64>,
    #[serde(rename = "baseline_median_ms", with = "millis")]
    pub baseline_median: Option<Duration>,
    /// How much longer the median is than the baseline's, as a share of the baseline's.
    pub change: Option<f64>,
    /// Several cases have the worst of their trends.
    pub trend: Option<Trend>,
    #[serde(skip)]
    summary: Option<Summary>,
}

impl Figures {
    /// Returns the figures of one case's runs, not yet compared with anything.
    pub(crate) fn from_summary(summary: Summary) -> Self {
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

    /// Returns the figures of running these cases one after the other. If some case has no time,
    /// the sum has none either, and only says whether a case has become slower.
    pub(crate) fn sum(cases: &[Self]) -> Self {
        let worst_trend = cases.iter().filter_map(|case| case.trend).max();
        let summaries: Option<Vec<Summary>> = cases.iter().map(|case| case.summary).collect();
        let Some(sum) = summaries.and_then(|all| all.into_iter().reduce(Summary::plus)) else {
            return Self {
                trend: worst_trend.filter(|&trend| trend == Trend::Slower),
                ..Self::default()
            };
        };

        // The change counts only the cases that the baseline has.
        let mut time_now = Duration::ZERO;
        let mut time_before = Duration::ZERO;
        for case in cases {
            if let (Some(now), Some(before)) = (case.median, case.baseline_median) {
                time_now += now;
                time_before += before;
            }
        }

        let limit_shares = cases.iter().filter_map(|case| case.limit_share);
        Self {
            noisy: sum.is_noisy() && cases.iter().any(|case| case.noisy),
            limit_share: limit_shares.reduce(f64::max),
            baseline_median: cases.iter().map(|case| case.baseline_median).sum(),
            change: relative_change(time_now, time_before),
            trend: worst_trend,
            ..Self::from_summary(sum)
        }
    }

    /// Fills in how these runs compare with the runs of a baseline. `clock_step` is the smallest
    /// difference in CPU time that the system can measure.
    pub(crate) fn compare_with_baseline(
        &mut self,
        before: Summary,
        threshold: Threshold,
        clock_step: Duration,
    ) {
        if let Some(now) = self.summary {
            self.baseline_median = Some(before.median);
            self.change = relative_change(now.median, before.median);
            self.trend = Some(now.trend(before, threshold, clock_step));
        }
    }

    /// Fills in `ratio`, given the figures of the problem's first solution on the same cases.
    pub(crate) fn compare_with_first_solution(&mut self, first: &Self) {
        self.ratio = match (self.median, first.median) {
            (Some(median), Some(first_median)) => statistics::ratio(median, first_median),
            _ => None,
        };
    }
}

/// Returns 0.5 for a time that is half as long again as before. Returns `None` if `before` is zero.
fn relative_change(now: Duration, before: Duration) -> Option<f64> {
    Some(statistics::ratio(now, before)? - 1.0)
}
