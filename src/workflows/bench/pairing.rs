//! Follows the comparison of two solutions on one case, and decides when it has enough pairs.
//!
//! Every look at the pairs is another chance for a false alarm. So there are only a few looks, at
//! numbers of pairs that are fixed beforehand, and all looks share the comparison's risk.

use super::meter;
use super::series::Series;
use crate::model::Metric;
use crate::model::change::{Change, Comparison, Risk};
use crate::model::statistics::{Threshold, Trend};

/// The risk that any interval of one command misses its true value. Half of that risk is of an
/// interval that lies too high.
pub(super) const RISK_OF_COMMAND: Risk = Risk(0.02);

/// The numbers of pairs at which a comparison may end early. These looks share half of the risk,
/// and the look at the end has the other half.
const EARLY_LOOKS: [usize; 8] = [14, 20, 30, 50, 80, 130, 200, 400];

/// A comparison ends at this number of pairs, whatever they show.
const MAX_PAIRS: usize = 1000;

/// Counts of instructions that differ are taken this many times, to show whether they vary.
pub(super) const MAX_COUNTS: usize = 3;

/// The comparison of two series whose runs are taken in the same rounds.
pub(super) struct Pairing {
    /// The index of the series whose change is wanted, among the series of its case.
    pub subject: usize,
    /// The index of the series that the subject is compared against.
    pub reference: usize,
    threshold: Threshold,
    risk: Risk,
    /// The result of the early look that has ended the comparison, if one has.
    early_result: Option<Comparison>,
}

impl Pairing {
    pub(super) fn new(subject: usize, reference: usize, threshold: Threshold) -> Self {
        Self {
            subject,
            reference,
            threshold,
            risk: RISK_OF_COMMAND,
            early_result: None,
        }
    }

    pub(super) fn set_risk(&mut self, risk: Risk) {
        self.risk = risk;
    }

    fn pair_count(&self, series: &[Series<'_>]) -> usize {
        series[self.subject]
            .samples
            .len()
            .min(series[self.reference].samples.len())
    }

    /// Returns whether more pairs could still change what the comparison says.
    pub(super) fn is_open(&self, series: &[Series<'_>]) -> bool {
        let has_failure =
            series[self.subject].has_stopped() || series[self.reference].has_stopped();
        !has_failure && self.early_result.is_none() && self.pair_count(series) < MAX_PAIRS
    }

    /// Returns whether the comparison is open, and has too few pairs for any interval.
    pub(super) fn lacks_pairs(&self, series: &[Series<'_>]) -> bool {
        let min_pairs = match series[self.subject].metric {
            Metric::Instructions => MAX_COUNTS,
            Metric::Cpu | Metric::Calls => self.risk.shared_among(2).min_pairs(),
        };
        self.is_open(series) && self.pair_count(series) < min_pairs
    }

    /// Ends the comparison if a look is due, and shows that more pairs are needless. This must be
    /// called after every round.
    pub(super) fn look(&mut self, series: &[Series<'_>]) {
        if !self.is_open(series) {
            return;
        }
        let pair_count = self.pair_count(series);
        let metric = series[self.subject].metric;
        if metric != Metric::Instructions && !EARLY_LOOKS.contains(&pair_count) {
            return;
        }
        let risk = self.risk.shared_among(2 * EARLY_LOOKS.len());
        let Some(comparison) = self.compare(series, risk) else {
            return;
        };

        let has_enough = if metric == Metric::Instructions {
            comparison.trend() == Trend::Same || pair_count >= MAX_COUNTS
        } else {
            comparison.change.is_clear(self.threshold) || is_limited_by_bias(comparison, metric)
        };
        if has_enough {
            self.early_result = Some(comparison);
        }
    }

    /// Returns what the pairs show. Returns `None` if there are none, as after a failure.
    pub(super) fn result(&self, series: &[Series<'_>]) -> Option<Comparison> {
        if self.pair_count(series) == 0 {
            return None;
        }
        self.early_result
            .or_else(|| self.compare(series, self.risk.shared_among(2)))
    }

    fn compare(&self, series: &[Series<'_>], risk: Risk) -> Option<Comparison> {
        let pair_count = self.pair_count(series);
        let costs = series[self.subject].costs();
        let reference_costs = series[self.reference].costs();
        compare_costs(
            &costs[..pair_count],
            &reference_costs[..pair_count],
            series[self.subject].metric,
            risk,
            self.threshold,
        )
    }
}

/// Compares the costs of some runs with those of the reference's runs. Times must have been taken in
/// pairs, but counts of instructions need not. Returns `None` if there are no runs.
pub(super) fn compare_costs(
    costs: &[f64],
    reference_costs: &[f64],
    metric: Metric,
    risk: Risk,
    threshold: Threshold,
) -> Option<Comparison> {
    let change = if metric == Metric::Instructions {
        Change::from_counts(costs, reference_costs)?
    } else {
        let pairs = costs.iter().zip(reference_costs);
        let ratios: Vec<f64> = pairs.map(|(cost, reference)| cost / reference).collect();
        Change::from_ratios(&ratios, risk)?
    };

    let mut sorted_costs = reference_costs.to_vec();
    sorted_costs.sort_by(f64::total_cmp);
    let reference_cost = sorted_costs[sorted_costs.len() / 2];
    Some(Comparison {
        change: change.widened_by(meter::bias(metric) / reference_cost),
        reference_cost,
        threshold,
    })
}

/// Returns whether the case is so quick that the bias takes up much of the threshold, and the pairs
/// so far already show no change that is much larger than the bias.
fn is_limited_by_bias(comparison: Comparison, metric: Metric) -> bool {
    /// The interval counts as narrow once it is no wider than this many times the bias alone.
    const NARROW_FACTOR: f64 = 8.0;

    let bias = meter::bias(metric) / comparison.reference_cost;
    let is_too_quick = 3.0 * bias > comparison.threshold.as_fraction();
    let interval = comparison.change.interval;
    is_too_quick && interval.is_some_and(|interval| interval.half_width() <= NARROW_FACTOR * bias)
}
