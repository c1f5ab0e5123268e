//! Estimates by how much one program is slower than another, from runs that were taken in pairs.
//!
//! The two runs of a pair follow each other in random order. So whatever else the machine does, the
//! logarithm of their ratio is as likely to lie above the true value as below it. Wilcoxon's
//! signed-rank test needs no more than that symmetry, and a few disturbed runs hardly move it.

use super::statistics::{Threshold, Trend};

/// Up to this many pairs, the distribution of the test's statistic is worked out exactly.
const MAX_EXACT_PAIRS: usize = 200;

/// An estimate is precise enough once its interval reaches no further than this to either side,
/// or for a large change, no further than this share of the change.
const PRECISE_HALF_WIDTH: f64 = 0.015;
const PRECISE_SHARE_OF_CHANGE: f64 = 0.2;

/// The probability, from 0 to 1, that an interval misses the true value.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Risk(pub f64);

impl Risk {
    /// Returns the risk that each of `count` intervals may have, so that together they have this
    /// risk of any miss at all.
    pub(crate) fn shared_among(self, count: usize) -> Self {
        Self(self.0 / count.max(1) as f64)
    }

    /// Returns how many pairs an interval with this risk needs at least. With fewer, even pairs
    /// that all agree could be chance.
    pub(crate) fn min_pairs(self) -> usize {
        (2.0 / self.0).log2().ceil() as usize
    }
}

/// A relative change. The value 0.05 means 5% more.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Change {
    pub estimate: f64,
    /// This is `None` if there were too few runs for an interval.
    pub interval: Option<Interval>,
}

/// The range in which the true value of a change lies, except with a small [`Risk`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Interval {
    pub low: f64,
    pub high: f64,
}

impl Interval {
    pub(crate) fn half_width(self) -> f64 {
        (self.high - self.low) / 2.0
    }
}

impl Change {
    /// The change between a program and itself.
    pub(crate) const NONE: Self = Self {
        estimate: 0.0,
        interval: Some(Interval {
            low: 0.0,
            high: 0.0,
        }),
    };

    /// Returns the change that the ratios of some pairs of runs show, or `None` if there are no
    /// pairs. This is the Hodges-Lehmann estimate of the ratios' logarithms, with its interval.
    pub(crate) fn from_ratios(ratios: &[f64], risk: Risk) -> Option<Self> {
        let logarithms: Vec<f64> = ratios.iter().map(|ratio| ratio.ln()).collect();
        let mut averages = Vec::new();
        for (index, first) in logarithms.iter().enumerate() {
            for second in &logarithms[index..] {
                averages.push((first + second) / 2.0);
            }
        }
        let last = averages.len().checked_sub(1)?;
        let mut nth_smallest = |n| *averages.select_nth_unstable_by(n, f64::total_cmp).1;

        let median = (nth_smallest(last / 2) + nth_smallest(last.div_ceil(2))) / 2.0;
        let interval = critical_rank_sum(ratios.len(), risk).map(|rank_sum| Interval {
            low: nth_smallest(rank_sum).exp_m1(),
            high: nth_smallest(last - rank_sum).exp_m1(),
        });
        Some(Self {
            estimate: median.exp_m1(),
            interval,
        })
    }

    /// Returns the change between two sets of figures that hardly vary, such as counts of
    /// instructions. The interval covers every ratio of a figure `now` to a figure `before`.
    /// Returns `None` if either set is empty.
    pub(crate) fn from_counts(now: &[f64], before: &[f64]) -> Option<Self> {
        let least_now = now.iter().copied().reduce(f64::min)?;
        let most_now = now.iter().copied().reduce(f64::max)?;
        let least_before = before.iter().copied().reduce(f64::min)?;
        let most_before = before.iter().copied().reduce(f64::max)?;
        Some(Self {
            estimate: least_now / least_before - 1.0,
            interval: Some(Interval {
                low: least_now / most_before - 1.0,
                high: most_now / least_before - 1.0,
            }),
        })
    }

    /// Returns this change with an interval that reaches further by `margin` on both sides.
    pub(crate) fn widened_by(self, margin: f64) -> Self {
        let interval = self.interval.map(|interval| Interval {
            low: (interval.low - margin).max(-1.0),
            high: interval.high + margin,
        });
        Self { interval, ..self }
    }

    /// Returns the word for this change. `Slower` and `Faster` need an estimate beyond the
    /// threshold, and an interval without 0. `Same` needs an interval within the threshold.
    pub(crate) fn trend(self, threshold: Threshold) -> Trend {
        let Some(Interval { low, high }) = self.interval else {
            return Trend::Undecided;
        };
        let threshold = threshold.as_fraction();
        if low > 0.0 && self.estimate >= threshold {
            Trend::Slower
        } else if high < 0.0 && self.estimate <= -threshold {
            Trend::Faster
        } else if low >= -threshold && high <= threshold {
            Trend::Same
        } else {
            Trend::Undecided
        }
    }

    /// Returns whether more pairs are needless, because the whole interval lies on one side of the
    /// threshold, and a change is known precisely enough to be quoted.
    pub(crate) fn is_clear(self, threshold: Threshold) -> bool {
        let Some(interval) = self.interval else {
            return false;
        };
        let wanted_half_width =
            PRECISE_HALF_WIDTH.max(self.estimate.abs() * PRECISE_SHARE_OF_CHANGE);
        let is_precise = interval.half_width() <= wanted_half_width;
        match self.trend(threshold) {
            Trend::Same => true,
            Trend::Slower => is_precise && interval.low >= threshold.as_fraction(),
            Trend::Faster => is_precise && interval.high <= -threshold.as_fraction(),
            _ => false,
        }
    }
}

/// A change, with what is needed to name it and to add it to the changes of other cases.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Comparison {
    pub change: Change,
    /// What the program that is compared against costs, in seconds or in instructions.
    pub reference_cost: f64,
    pub threshold: Threshold,
}

impl Comparison {
    pub(crate) fn trend(self) -> Trend {
        self.change.trend(self.threshold)
    }

    /// Returns the comparison of these cases run one after the other, or `None` if there are no
    /// cases. The cases share one risk, so their intervals hold together, and can simply be added.
    pub(crate) fn sum(cases: &[Self]) -> Option<Self> {
        let threshold = cases.first()?.threshold;
        let reference_cost: f64 = cases.iter().map(|case| case.reference_cost).sum();

        let mut total = Change::NONE;
        for case in cases {
            let weight = case.reference_cost / reference_cost;
            total.estimate += weight * case.change.estimate;
            total.interval = match (total.interval, case.change.interval) {
                (Some(sum), Some(interval)) => Some(Interval {
                    low: sum.low + weight * interval.low,
                    high: sum.high + weight * interval.high,
                }),
                _ => None,
            };
        }
        Some(Self {
            change: total,
            reference_cost,
            threshold,
        })
    }
}

/// Returns the largest number `c` for which a sum of `c` or less has at most half the `risk`, when
/// each of the ranks 1 to `pair_count` is added or left out by the toss of a coin. Returns `None` if
/// even a sum of 0 is more likely than that.
fn critical_rank_sum(pair_count: usize, risk: Risk) -> Option<usize> {
    let middle = pair_count * (pair_count + 1) / 4;
    if pair_count > MAX_EXACT_PAIRS {
        // Hoeffding's inequality gives a bound that errs on the safe side.
        let n = pair_count as f64;
        let variance = n * (n + 1.0) * (2.0 * n + 1.0) / 24.0;
        let distance = (2.0 * variance * (2.0 / risk.0).ln()).sqrt();
        return middle.checked_sub(distance.ceil() as usize);
    }

    let mut probabilities = vec![0.0; middle + 1];
    probabilities[0] = 1.0;
    for rank in 1..=pair_count {
        for sum in (0..=middle).rev() {
            let with_rank = if sum >= rank {
                probabilities[sum - rank]
            } else {
                0.0
            };
            probabilities[sum] = (probabilities[sum] + with_rank) / 2.0;
        }
    }

    let mut tail = 0.0;
    let mut critical = None;
    for (sum, probability) in probabilities.into_iter().enumerate() {
        tail += probability;
        if tail > risk.0 / 2.0 {
            break;
        }
        critical = Some(sum);
    }
    critical
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plugin::api::rng::Rng;

    fn change(low: f64, estimate: f64, high: f64) -> Change {
        Change {
            estimate,
            interval: Some(Interval { low, high }),
        }
    }

    #[test]
    fn critical_values_are_those_of_the_published_tables() {
        assert_eq!(critical_rank_sum(5, Risk(0.05)), None);
        assert_eq!(critical_rank_sum(6, Risk(0.05)), Some(0));
        assert_eq!(critical_rank_sum(10, Risk(0.05)), Some(8));
        assert_eq!(critical_rank_sum(20, Risk(0.01)), Some(37));
        assert_eq!(critical_rank_sum(30, Risk(0.01)), Some(109));
    }

    #[test]
    fn an_interval_needs_the_fewest_pairs_of_its_risk() {
        for risk in [Risk(0.05), Risk(0.01), Risk(1e-6)] {
            assert_eq!(critical_rank_sum(risk.min_pairs() - 1, risk), None);
            assert!(critical_rank_sum(risk.min_pairs(), risk).is_some());
        }
    }

    #[test]
    fn intervals_miss_no_more_often_than_their_risk() {
        let mut rng = Rng::new(1);
        for (pair_count, trials) in [(12, 1000), (40, 500), (MAX_EXACT_PAIRS + 1, 40)] {
            let mut misses = 0;
            for _ in 0..trials {
                // One run in five is disturbed, and takes up to twice as long.
                let mut noise = || {
                    let most = if rng.chance(0.2) { 2.0 } else { 1.05 };
                    rng.float(1.0..most)
                };
                let ratios: Vec<f64> = (0..pair_count).map(|_| 1.05 * noise() / noise()).collect();
                let interval = Change::from_ratios(&ratios, Risk(0.1))
                    .unwrap()
                    .interval
                    .unwrap();
                if interval.low > 0.05 || interval.high < 0.05 {
                    misses += 1;
                }
            }
            assert!(misses <= trials * 13 / 100, "{misses} of {trials}");
            assert!(misses > 0 || pair_count > MAX_EXACT_PAIRS);
        }
    }

    #[test]
    fn a_word_always_agrees_with_its_figures() {
        let threshold = Threshold::FOR_PAIRS;
        assert_eq!(change(0.01, 0.05, 0.09).trend(threshold), Trend::Slower);
        assert_eq!(change(-0.09, -0.05, -0.01).trend(threshold), Trend::Faster);
        assert_eq!(change(0.01, 0.02, 0.03).trend(threshold), Trend::Same);
        assert_eq!(change(-0.1, 0.4, 0.9).trend(threshold), Trend::Undecided);
        assert_eq!(change(0.01, 0.02, 0.04).trend(threshold), Trend::Undecided);
    }

    #[test]
    fn a_sum_weighs_each_case_by_its_cost() {
        let case = |change, reference_cost| Comparison {
            change,
            reference_cost,
            threshold: Threshold::FOR_PAIRS,
        };
        let cases = [
            case(change(0.25, 0.5, 0.75), 3.0),
            case(change(-0.5, 0.0, 0.5), 1.0),
        ];
        let sum = Comparison::sum(&cases).unwrap();
        assert_eq!(sum.change, change(0.0625, 0.375, 0.6875));
    }
}
