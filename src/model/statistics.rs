//! Summarises a set of timings, and decides whether it differs from a set that was saved earlier.
//! For timings that were taken in pairs, see `change.rs`.
//!
//! Other work on a machine only ever adds to a run's CPU time, and it often adds to most runs for
//! several seconds. So the median describes a solution, but a comparison relies on the minimum.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use serde::Serialize;

/// Other work on the machine can add up to this share to a run's CPU time.
pub(crate) const MAX_CONTENTION_SHARE: f64 = 0.7;

/// Runs are noisy if they vary by more than this share of their median.
const NOISY_SHARE: f64 = 0.1;

/// Scales a median absolute deviation to the standard deviation of a normal distribution.
const MAD_TO_STANDARD_DEVIATION: f64 = 1.4826;

/// The deviation of fewer runs than this means nothing.
const MIN_RUNS_FOR_SPREAD: usize = 3;

/// The statistics of the times of several runs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Summary {
    pub runs: usize,
    pub min: Duration,
    /// The time below which the fastest quarter of the runs lie.
    pub lower_quartile: Duration,
    pub median: Duration,
    /// An estimate of the standard deviation that outliers do not affect.
    pub deviation: Duration,
    /// Times that differ by no more than this cannot be told apart.
    pub resolution: Duration,
    /// Whether other programs may have slowed the runs down.
    pub was_busy: bool,
}

impl Summary {
    /// Returns the statistics of the times of some runs, or `None` if there are no times.
    pub(crate) fn from_samples(samples: &[Duration], resolution: Duration) -> Option<Self> {
        let mut sorted = samples.to_vec();
        sorted.sort_unstable();
        let min = *sorted.first()?;
        let lower_quartile = sorted[sorted.len() / 4];
        let median_time = median(sorted)?;

        let distances_from_median = samples
            .iter()
            .map(|sample| sample.abs_diff(median_time))
            .collect();
        let median_absolute_deviation = median(distances_from_median)?;
        Some(Self {
            runs: samples.len(),
            min,
            lower_quartile,
            median: median_time,
            deviation: median_absolute_deviation.mul_f64(MAD_TO_STANDARD_DEVIATION),
            resolution,
            was_busy: false,
        })
    }

    /// Returns the statistics of running this case and then the `next` case. The deviations are
    /// simply added, because they are not independent: the load of the machine causes them all.
    pub(crate) fn plus(self, next: Self) -> Self {
        Self {
            runs: self.runs.min(next.runs),
            min: self.min + next.min,
            lower_quartile: self.lower_quartile + next.lower_quartile,
            median: self.median + next.median,
            deviation: self.deviation + next.deviation,
            resolution: self.resolution,
            was_busy: self.was_busy || next.was_busy,
        }
    }

    /// Returns the deviation as a share of the median. Returns `None` if there are too few runs, or
    /// if the median is zero.
    pub(crate) fn spread(self) -> Option<f64> {
        if self.runs < MIN_RUNS_FOR_SPREAD {
            return None;
        }
        ratio(self.deviation, self.median)
    }

    /// Returns whether the times vary by enough to matter: either the runs differ from each other,
    /// or most runs were far slower than the fastest run.
    pub(crate) fn is_noisy(self) -> bool {
        let tolerance = self.median.mul_f64(NOISY_SHARE).max(self.resolution / 2);
        let runs_differ = self.deviation > tolerance;
        let most_runs_are_slow = (self.median - self.min) / 3 > tolerance;
        runs_differ || most_runs_are_slow
    }

    /// Returns the change of the fastest run since the runs `before`, as a fraction.
    pub(crate) fn change_since(self, before: Self) -> Option<f64> {
        Some(ratio(self.min, before.min)? - 1.0)
    }

    /// Returns the word for [`Self::change_since`]. The two sets of runs were taken at different
    /// times, so a change that the load of the machine could explain is `Undecided`.
    pub(crate) fn trend(self, before: Self, threshold: Threshold) -> Trend {
        let slower_min = self.min.max(before.min);
        let faster_min = self.min.min(before.min);
        let is_within_threshold = slower_min <= faster_min.mul_f64(1.0 + threshold.as_fraction());
        if is_within_threshold || slower_min - faster_min <= self.resolution {
            return Trend::Same;
        }

        let may_be_load = slower_min <= faster_min.mul_f64(1.0 + MAX_CONTENTION_SHARE);
        if self.is_slower_than(before, threshold) && !(may_be_load && self.was_busy) {
            return Trend::Slower;
        }
        // Runs that look slower are repeated, but the earlier runs cannot be. So noise in those
        // is reason enough for doubt.
        let was_disturbed = before.was_busy || before.is_noisy();
        if before.is_slower_than(self, threshold) && !(may_be_load && was_disturbed) {
            return Trend::Faster;
        }
        Trend::Undecided
    }

    /// Returns whether these runs are clearly slower than the `reference` runs.
    pub(crate) fn is_slower_than(self, reference: Self, threshold: Threshold) -> bool {
        let margin = reference
            .min
            .mul_f64(threshold.as_fraction())
            .max(self.resolution);
        let fastest_run_is_slower = self.min > reference.min + margin;
        // The fastest run of the reference may have been lucky, so a quarter of its runs must
        // agree.
        let quartile_agrees = self.min > reference.lower_quartile;
        let medians_agree = self.median > reference.median;
        fastest_run_is_slower && quartile_agrees && medians_agree
    }
}

/// Returns the median, or `None` if there are no samples. The median of an even number of samples
/// is the mean of the two in the middle.
pub(crate) fn median(mut samples: Vec<Duration>) -> Option<Duration> {
    if samples.is_empty() {
        return None;
    }
    samples.sort_unstable();
    let lower_middle = samples[(samples.len() - 1) / 2];
    let upper_middle = samples[samples.len() / 2];
    Some((lower_middle + upper_middle) / 2)
}

/// Returns `time` divided by `divisor`, or `None` if the divisor is zero.
pub(crate) fn ratio(time: Duration, divisor: Duration) -> Option<f64> {
    if divisor.is_zero() {
        return None;
    }
    Some(time.div_duration_f64(divisor))
}

/// How the cost of a case compares with a baseline, a revision or another solution. Several cases
/// may be given the greatest of their trends, so the order of the variants matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Trend {
    /// The baseline does not have the case, or the revision does not have the solution.
    New,
    /// The baseline has the case with another input.
    InputChanged,
    /// The revision's solution does not build.
    NotBuilt,
    /// The revision's solution fails the case, and so has no time.
    Failed,
    /// The change is within the threshold.
    Same,
    /// The runs do not show whether the change is within the threshold.
    Undecided,
    Faster,
    /// The case looked slower, but the command was interrupted before it could make sure.
    Unconfirmed,
    Slower,
}

/// The smallest change of a time that counts as slower or faster.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(transparent)]
pub(crate) struct Threshold {
    percent: f64,
}

impl Threshold {
    /// The default for times that were taken at different moments, as with a baseline.
    pub(crate) const FOR_BASELINES: Self = Self { percent: 25.0 };
    /// The default for times that were taken in pairs.
    pub(crate) const FOR_PAIRS: Self = Self { percent: 3.0 };
    /// The default for counts of instructions.
    pub(crate) const FOR_INSTRUCTIONS: Self = Self { percent: 0.5 };

    const MAX_PERCENT: f64 = 100_000.0;

    pub(crate) fn as_fraction(self) -> f64 {
        self.percent / 100.0
    }
}

impl FromStr for Threshold {
    type Err = &'static str;

    /// Parses a percentage, with or without the sign `%`.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let number = text.strip_suffix('%').unwrap_or(text);
        match number.parse() {
            Ok(percent) if (0.0..=Self::MAX_PERCENT).contains(&percent) => Ok(Self { percent }),
            _ => Err("write a percentage from 0 to 100000, such as 10"),
        }
    }
}

impl fmt::Display for Threshold {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}%", self.percent)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const RESOLUTION: Duration = Duration::from_micros(400);

    /// Returns the summary of runs that took these numbers of microseconds.
    fn summary_of(micros: &[u64]) -> Summary {
        let samples: Vec<Duration> = micros.iter().copied().map(Duration::from_micros).collect();
        Summary::from_samples(&samples, RESOLUTION).unwrap()
    }

    /// Returns the trend from the times `before` to the times `now`, with the default threshold.
    fn trend(before: &[u64], now: &[u64]) -> Trend {
        summary_of(now).trend(summary_of(before), Threshold::FOR_BASELINES)
    }

    #[test]
    fn an_outlier_does_not_affect_the_summary() {
        let summary = summary_of(&[1100, 90_000, 1000, 1200, 1300]);
        assert_eq!(summary.min.as_micros(), 1000);
        assert_eq!(summary.median.as_micros(), 1200);
        assert_eq!(summary.deviation.as_micros(), 148);
    }

    #[test]
    fn the_median_of_an_even_number_of_runs_is_the_mean_of_the_middle_two() {
        assert_eq!(summary_of(&[4, 2, 10, 6]).median.as_micros(), 5);
    }

    #[test]
    fn no_runs_have_no_summary() {
        assert_eq!(Summary::from_samples(&[], RESOLUTION), None);
    }

    #[test]
    fn a_spread_needs_three_runs_and_a_median_above_zero() {
        assert_eq!(summary_of(&[1000, 2000]).spread(), None);
        assert_eq!(summary_of(&[0, 0, 0]).spread(), None);
        assert_eq!(summary_of(&[7, 7, 7]).spread(), Some(0.0));
    }

    #[test]
    fn runs_are_noisy_only_if_the_noise_matters() {
        assert!(summary_of(&[10_000, 12_000, 14_000, 16_000, 18_000]).is_noisy());
        assert!(summary_of(&[10_000, 17_000, 17_100, 17_200, 17_300]).is_noisy());
        assert!(!summary_of(&[10_000, 10_100, 10_200, 10_300, 50_000]).is_noisy());
        assert!(!summary_of(&[200, 250, 300, 400, 500]).is_noisy());
    }

    #[test]
    fn twice_as_slow_is_slower_even_against_a_disturbed_baseline() {
        let fast = [1300, 1320, 1350];
        let fast_but_disturbed = [1300, 2000, 2100, 2200, 5000];
        let slow = [2300, 2330, 2400];
        assert_eq!(trend(&fast, &slow), Trend::Slower);
        assert_eq!(trend(&fast_but_disturbed, &slow), Trend::Slower);
        assert_eq!(trend(&slow, &fast), Trend::Faster);
    }

    #[test]
    fn a_better_median_is_never_a_slowdown() {
        let before = [5000, 5100, 9000, 9100, 9200];
        let now = [7000, 7100, 7200];
        assert_eq!(trend(&before, &now), Trend::Undecided);
    }

    #[test]
    fn one_run_as_fast_as_before_rules_out_a_slowdown() {
        let before = [5000, 5050, 5100];
        let now = [9000, 9500, 5200, 12_000, 9900];
        assert_eq!(trend(&before, &now), Trend::Same);
    }

    #[test]
    fn one_lucky_run_in_the_baseline_makes_no_slowdown() {
        let before = [5000, 8000, 8100, 8200, 8300];
        let now = [7900, 8100, 8200];
        assert_eq!(trend(&before, &now), Trend::Undecided);
    }

    #[test]
    fn the_change_is_that_of_the_runs_which_decide_the_trend() {
        let before = summary_of(&[10_000, 10_100, 10_200]);
        let now = summary_of(&[10_500, 14_000, 15_000]);
        assert_eq!(now.trend(before, Threshold::FOR_BASELINES), Trend::Same);
        assert!((now.change_since(before).unwrap() - 0.05).abs() < 1e-9);
    }

    #[test]
    fn a_change_that_a_busy_machine_explains_is_undecided() {
        let threshold = Threshold::FOR_BASELINES;
        let quiet = summary_of(&[10_000, 10_100, 10_200]);
        let busy = |micros: &[u64]| Summary {
            was_busy: true,
            ..summary_of(micros)
        };
        assert_eq!(busy(&[14_000; 3]).trend(quiet, threshold), Trend::Undecided);
        assert_eq!(quiet.trend(busy(&[14_000; 3]), threshold), Trend::Undecided);
        assert_eq!(busy(&[20_000; 3]).trend(quiet, threshold), Trend::Slower);
        assert_eq!(quiet.trend(busy(&[20_000; 3]), threshold), Trend::Faster);
    }

    #[test]
    fn variation_in_starting_a_process_is_never_a_slowdown() {
        assert_eq!(trend(&[250, 260, 270], &[600, 620, 640]), Trend::Same);
    }

    #[test]
    fn one_step_of_a_coarse_clock_is_no_slowdown() {
        const STEP_MICROS: u64 = 15_625;
        let clock_step = Duration::from_micros(STEP_MICROS);
        let one_step = summary_of(&[STEP_MICROS; 3]);
        let trend_from_one_step_to = |steps: u64| {
            let now = Summary {
                resolution: clock_step + RESOLUTION,
                ..summary_of(&[steps * STEP_MICROS; 3])
            };
            now.trend(one_step, Threshold::FOR_BASELINES)
        };

        assert_eq!(trend_from_one_step_to(0), Trend::Same);
        assert_eq!(trend_from_one_step_to(2), Trend::Same);
        assert_eq!(trend_from_one_step_to(3), Trend::Slower);
    }

    #[test]
    fn the_threshold_decides_whether_a_steady_change_counts() {
        let before = summary_of(&[200_000, 200_100, 200_200]);
        let now = summary_of(&[230_000, 230_100, 230_200]);
        let default = Threshold::FOR_BASELINES;
        let ten_percent = "10%".parse().unwrap();
        assert_eq!(now.trend(before, default), Trend::Same);
        assert_eq!(now.trend(before, ten_percent), Trend::Slower);
    }

    #[test]
    fn a_threshold_must_be_a_finite_number_that_is_not_negative() {
        for text in ["-1", "nan", "inf", "", "ten"] {
            assert!(text.parse::<Threshold>().is_err(), "{text}");
        }
    }
}
