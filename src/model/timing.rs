//! The statistics that `bench` reports. The names of serialised fields are a promise.

use std::time::Duration;

use serde::{Serialize, Serializer};

use super::change::Comparison;
use super::millis;
use super::statistics::{self, Summary, Threshold, Trend};

/// What `bench` measures and compares.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Metric {
    /// The CPU time of the solution's whole process.
    #[default]
    Cpu,
    /// The time of one call of the solution, inside a process that calls it again and again.
    #[serde(rename = "micro")]
    Calls,
    /// The number of instructions that the solution's process executes.
    Instructions,
}

/// What `bench` measured for one solution on one case.
#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct CaseTiming {
    #[serde(flatten)]
    pub figures: Figures,
    /// The time of each run, in the order of the runs.
    #[serde(rename = "samples_ms", serialize_with = "serialize_as_millis")]
    pub samples: Vec<Duration>,
}

fn serialize_as_millis<S: Serializer>(
    times: &[Duration],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(times.iter().copied().map(millis::from_duration))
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
    /// With `--micro`, the median time of parsing the input. That time is not part of `median`.
    #[serde(rename = "parse_ms", with = "millis")]
    pub parse: Option<Duration>,
    /// With `--instructions`, the lowest count of any run.
    pub instructions: Option<u64>,
    #[serde(flatten)]
    pub to_first_solution: Ratio,
    #[serde(flatten)]
    pub since_earlier: SinceEarlier,
    #[serde(skip)]
    pub metric: Metric,
    #[serde(skip)]
    summary: Option<Summary>,
}

/// How a solution compares with the problem's first solution. The first solution has no ratio.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub(crate) struct Ratio {
    #[serde(rename = "ratio")]
    pub estimate: Option<f64>,
    #[serde(rename = "ratio_low")]
    pub low: Option<f64>,
    #[serde(rename = "ratio_high")]
    pub high: Option<f64>,
    #[serde(rename = "ratio_trend")]
    pub trend: Option<Trend>,
    #[serde(skip)]
    comparison: Option<Comparison>,
}

impl From<Comparison> for Ratio {
    fn from(comparison: Comparison) -> Self {
        let change = comparison.change;
        Self {
            estimate: Some(1.0 + change.estimate),
            low: change.interval.map(|interval| 1.0 + interval.low),
            high: change.interval.map(|interval| 1.0 + interval.high),
            trend: Some(comparison.trend()),
            comparison: Some(comparison),
        }
    }
}

/// How a solution compares with itself in a baseline or in an earlier revision.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub(crate) struct SinceEarlier {
    #[serde(rename = "baseline_median_ms", with = "millis")]
    pub median: Option<Duration>,
    #[serde(rename = "baseline_min_ms", with = "millis")]
    pub min: Option<Duration>,
    #[serde(rename = "baseline_instructions")]
    pub instructions: Option<u64>,
    /// How much more the solution costs now, as a share of its earlier cost.
    pub change: Option<f64>,
    /// The interval of the change. Times from a baseline have none.
    pub change_low: Option<f64>,
    pub change_high: Option<f64>,
    pub trend: Option<Trend>,
    /// Whether the revision has the very same program, which is therefore not timed.
    pub identical: bool,
    /// Whether the change is `Same` only because the difference is too short to measure.
    #[serde(skip)]
    pub is_too_short_to_tell: bool,
    #[serde(skip)]
    comparison: Option<Comparison>,
}

impl From<Comparison> for SinceEarlier {
    fn from(comparison: Comparison) -> Self {
        let change = comparison.change;
        Self {
            change: Some(change.estimate),
            change_low: change.interval.map(|interval| interval.low),
            change_high: change.interval.map(|interval| interval.high),
            trend: Some(comparison.trend()),
            comparison: Some(comparison),
            ..Self::default()
        }
    }
}

impl From<Trend> for SinceEarlier {
    /// Makes a comparison that has a word and no figures.
    fn from(trend: Trend) -> Self {
        Self {
            trend: Some(trend),
            ..Self::default()
        }
    }
}

impl SinceEarlier {
    /// Returns the comparison of a program with a revision that has the very same program.
    pub(crate) fn of_identical_program() -> Self {
        Self {
            change: Some(0.0),
            change_low: Some(0.0),
            change_high: Some(0.0),
            identical: true,
            ..Trend::Same.into()
        }
    }

    /// Compares the times `now` with the times of a baseline.
    pub(crate) fn of_baseline(now: Summary, before: Summary, threshold: Threshold) -> Self {
        let change = now.change_since(before);
        let trend = now.trend(before, threshold);
        let is_beyond_threshold =
            change.is_some_and(|change| change.abs() > threshold.as_fraction());
        Self {
            median: Some(before.median),
            min: Some(before.min),
            change,
            is_too_short_to_tell: trend == Trend::Same && is_beyond_threshold,
            ..trend.into()
        }
    }

    /// Returns the comparison of these cases run one after the other. Cases that could not be
    /// compared are left out of the change.
    pub(crate) fn sum(cases: &[Self]) -> Self {
        if !cases.is_empty() && cases.iter().all(|case| case.identical) {
            return Self::of_identical_program();
        }
        let comparisons: Vec<Comparison> =
            cases.iter().filter_map(|case| case.comparison).collect();
        let sum = match Comparison::sum(&comparisons) {
            Some(comparison) => comparison.into(),
            None => Self::sum_without_intervals(cases),
        };
        Self {
            median: cases.iter().map(|case| case.median).sum(),
            min: cases.iter().map(|case| case.min).sum(),
            instructions: cases.iter().map(|case| case.instructions).sum(),
            ..sum
        }
    }

    /// Adds up the changes since a baseline. The sum has the worst trend of any case.
    fn sum_without_intervals(cases: &[Self]) -> Self {
        let mut time_now = Duration::ZERO;
        let mut time_before = Duration::ZERO;
        for case in cases {
            if let (Some(before), Some(change)) = (case.min, case.change) {
                time_now += before.mul_f64(1.0 + change);
                time_before += before;
            }
        }
        Self {
            change: statistics::ratio(time_now, time_before).map(|ratio| ratio - 1.0),
            trend: cases.iter().filter_map(|case| case.trend).max(),
            is_too_short_to_tell: cases.iter().all(|case| case.is_too_short_to_tell),
            ..Self::default()
        }
    }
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
    /// the sum has none either, and only says whether the program is identical or a case is slower.
    pub(crate) fn sum(cases: &[Self]) -> Self {
        let changes: Vec<SinceEarlier> = cases.iter().map(|case| case.since_earlier).collect();
        let since_earlier = SinceEarlier::sum(&changes);
        let summaries: Option<Vec<Summary>> = cases.iter().map(|case| case.summary).collect();
        let Some(sum) = summaries.and_then(|all| all.into_iter().reduce(Summary::plus)) else {
            let mut figures = Self::default();
            if since_earlier.identical {
                figures.since_earlier = since_earlier;
            } else if changes.iter().any(|case| case.trend == Some(Trend::Slower)) {
                figures.since_earlier = Trend::Slower.into();
            }
            return figures;
        };

        let ratios: Option<Vec<Comparison>> = cases
            .iter()
            .map(|case| case.to_first_solution.comparison)
            .collect();
        let ratio_of_sums = ratios.and_then(|ratios| Comparison::sum(&ratios));
        let limit_shares = cases.iter().filter_map(|case| case.limit_share);
        Self {
            noisy: sum.is_noisy() && cases.iter().any(|case| case.noisy),
            limit_share: limit_shares.reduce(f64::max),
            parse: cases.iter().map(|case| case.parse).sum(),
            instructions: cases.iter().map(|case| case.instructions).sum(),
            to_first_solution: ratio_of_sums.map(Ratio::from).unwrap_or_default(),
            since_earlier,
            metric: cases[0].metric,
            ..Self::from_summary(sum)
        }
    }

    /// Returns how the cost has changed since the baseline or the revision, if there is one.
    pub(crate) fn trend(&self) -> Option<Trend> {
        self.since_earlier.trend
    }
}
