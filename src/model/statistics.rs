//! What a set of timings says, and whether two sets differ.
//!
//! Other work on a machine only ever adds to a run's CPU time, often to most runs for seconds on
//! end. So the median describes a solution, but the minimum is what a comparison leans on.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use serde::Serialize;

/// Starting a process varies by about this much, so a smaller difference says nothing.
const RESOLUTION: Duration = Duration::from_micros(400);

/// A spread above this share of the median is noisy.
const NOISY: f64 = 0.1;

/// Scales a median absolute deviation to the standard deviation of a normal distribution.
const MAD_TO_SIGMA: f64 = 1.4826;

/// Some runs, in brief.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Summary {
    pub runs: usize,
    pub min: Duration,
    /// The slowest of the quickest quarter.
    pub quartile: Duration,
    pub median: Duration,
    /// An estimate of the standard deviation that outliers do not move.
    pub deviation: Duration,
}

impl Summary {
    /// `None` without samples.
    pub(crate) fn of(samples: &[Duration]) -> Option<Self> {
        let mut sorted = samples.to_vec();
        sorted.sort_unstable();
        let (min, quartile) = (*sorted.first()?, sorted[sorted.len() / 4]);
        let middle = median(sorted)?;
        let distances = samples
            .iter()
            .map(|sample| sample.abs_diff(middle))
            .collect();
        Some(Self {
            runs: samples.len(),
            min,
            quartile,
            median: middle,
            deviation: median(distances)?.mul_f64(MAD_TO_SIGMA),
        })
    }

    /// Of one case and then another. Deviations add up whole, since one cause is behind them all.
    pub(crate) fn plus(self, other: Self) -> Self {
        Self {
            runs: self.runs.min(other.runs),
            min: self.min + other.min,
            quartile: self.quartile + other.quartile,
            median: self.median + other.median,
            deviation: self.deviation + other.deviation,
        }
    }

    /// The deviation as a share of the median. Fewer than three runs have none.
    pub(crate) fn spread(self) -> Option<f64> {
        ratio(self.deviation, self.median).filter(|_| self.runs >= 3)
    }

    /// Whether the runs disagree, or most were far slower than the best, by enough to matter.
    pub(crate) fn is_noisy(self) -> bool {
        let scatter = self.deviation.max((self.median - self.min) / 3);
        scatter > self.median.mul_f64(NOISY).max(RESOLUTION / 2)
    }

    /// How these runs stand to earlier ones. The CPU clock advances in steps of `step`, so equal
    /// runs can differ by one step.
    pub(crate) fn trend(self, before: Self, threshold: Threshold, step: Duration) -> Trend {
        if self.min.abs_diff(before.min) <= step + RESOLUTION {
            Trend::Same
        } else if self.is_slower(before, threshold) {
            Trend::Slower
        } else if before.is_slower(self, threshold) {
            Trend::Faster
        } else {
            Trend::Same
        }
    }

    /// The best run is worse than the other's best by the threshold; the other's best was no
    /// fluke; and the medians agree.
    fn is_slower(self, other: Self, threshold: Threshold) -> bool {
        let margin = other.min.mul_f64(threshold.share());
        self.min > other.min + margin && self.min > other.quartile && self.median > other.median
    }
}

pub(crate) fn median(mut samples: Vec<Duration>) -> Option<Duration> {
    samples.sort_unstable();
    let upper = *samples.get(samples.len() / 2)?;
    Some((samples[(samples.len() - 1) / 2] + upper) / 2)
}

/// `None` if the divisor is zero.
pub(crate) fn ratio(time: Duration, to: Duration) -> Option<f64> {
    (!to.is_zero()).then(|| time.div_duration_f64(to))
}

/// How a case stands to a baseline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Trend {
    /// The baseline does not have it.
    New,
    InputChanged,
    /// Within the noise or the threshold.
    Same,
    Faster,
    /// It looked slower, and the command was interrupted before that was settled.
    Unconfirmed,
    Slower,
}

/// The smallest change that counts, in percent.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub(crate) struct Threshold(f64);

impl Threshold {
    fn share(self) -> f64 {
        self.0 / 100.0
    }
}

impl Default for Threshold {
    fn default() -> Self {
        Self(25.0)
    }
}

impl FromStr for Threshold {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.strip_suffix('%').unwrap_or(text).parse() {
            Ok(percent @ 0.0..=100_000.0) => Ok(Self(percent)),
            _ => Err("write a percentage from 0 to 100000, such as 10"),
        }
    }
}

impl fmt::Display for Threshold {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}%", self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(micros: &[u64]) -> Summary {
        let samples: Vec<_> = micros.iter().copied().map(Duration::from_micros).collect();
        Summary::of(&samples).unwrap()
    }

    fn trend(before: &[u64], now: &[u64]) -> Trend {
        of(now).trend(of(before), Threshold::default(), Duration::ZERO)
    }

    #[test]
    fn summarises_without_regard_to_an_outlier() {
        let summary = of(&[1100, 90_000, 1000, 1200, 1300]);
        assert_eq!(
            (summary.min.as_micros(), summary.median.as_micros()),
            (1000, 1200)
        );
        assert_eq!(summary.deviation.as_micros(), 148);
        assert_eq!(of(&[4, 2, 10, 6]).median.as_micros(), 5);
        assert_eq!(Summary::of(&[]), None);
    }

    #[test]
    fn has_no_spread_without_the_runs_for_one() {
        assert_eq!(of(&[1000, 2000]).spread(), None);
        assert_eq!(of(&[0, 0, 0]).spread(), None);
        assert_eq!(of(&[7, 7, 7]).spread(), Some(0.0));
    }

    #[test]
    fn flags_noise_only_where_it_matters() {
        assert!(of(&[10_000, 12_000, 14_000, 16_000, 18_000]).is_noisy());
        assert!(of(&[10_000, 17_000, 17_100, 17_200, 17_300]).is_noisy());
        assert!(!of(&[10_000, 10_100, 10_200, 10_300, 50_000]).is_noisy());
        assert!(!of(&[200, 250, 300, 400, 500]).is_noisy());
    }

    #[test]
    fn twice_as_slow_is_slower_even_against_a_disturbed_baseline() {
        assert_eq!(
            trend(&[1300, 1320, 1350], &[2300, 2330, 2400]),
            Trend::Slower
        );
        assert_eq!(
            trend(&[1300, 2000, 2100, 2200, 5000], &[2300, 2330, 2400]),
            Trend::Slower
        );
        assert_eq!(
            trend(&[2300, 2330, 2400], &[1300, 1320, 1350]),
            Trend::Faster
        );
    }

    #[test]
    fn a_better_median_is_never_a_slowdown() {
        assert_eq!(
            trend(&[5000, 5100, 9000, 9100, 9200], &[7000, 7100, 7200]),
            Trend::Same
        );
    }

    #[test]
    fn one_undisturbed_run_clears_a_solution() {
        assert_eq!(
            trend(&[5000, 5050, 5100], &[9000, 9500, 5200, 12_000, 9900]),
            Trend::Same
        );
    }

    #[test]
    fn one_lucky_run_in_the_baseline_condemns_nothing() {
        assert_eq!(
            trend(&[5000, 8000, 8100, 8200, 8300], &[7900, 8100, 8200]),
            Trend::Same
        );
    }

    #[test]
    fn the_cost_of_a_process_is_never_a_slowdown() {
        assert_eq!(trend(&[250, 260, 270], &[600, 620, 640]), Trend::Same);
    }

    #[test]
    fn one_step_of_a_coarse_clock_is_no_slowdown() {
        let trend = |now| {
            of(&[now; 3]).trend(
                of(&[15_625; 3]),
                Threshold::default(),
                Duration::from_micros(15_625),
            )
        };
        assert_eq!(
            [0, 31_250, 46_875].map(trend),
            [Trend::Same, Trend::Same, Trend::Slower]
        );
    }

    #[test]
    fn the_threshold_decides_a_steady_change() {
        let (before, now) = (
            of(&[200_000, 200_100, 200_200]),
            of(&[230_000, 230_100, 230_200]),
        );
        assert_eq!(
            now.trend(before, Threshold::default(), Duration::ZERO),
            Trend::Same
        );
        assert_eq!(
            now.trend(before, "10%".parse().unwrap(), Duration::ZERO),
            Trend::Slower
        );
        for text in ["-1", "nan", "inf", "", "ten"] {
            assert!(text.parse::<Threshold>().is_err(), "{text}");
        }
    }
}
