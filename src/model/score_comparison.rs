//! Decides whether one solution's scores differ from another's by more than chance.

use serde::Serialize;

use super::{Mark, Objective};
use crate::plugin::api::rng::Rng;

/// Up to this many differences, every choice of their signs is tried.
const MAX_EXACT_CASES: usize = 16;

/// With more differences, this many random choices of their signs are tried.
const RANDOM_TRIALS: usize = 20_000;

/// How a solution's scores compare with those of its earlier version, on the same cases. The names
/// of the fields are a promise.
#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct ScoreComparison {
    pub wins: usize,
    pub losses: usize,
    pub ties: usize,
    /// The mean gain on a case, as a share of the larger of the case's two scores.
    pub mean_gain: Option<f64>,
    /// How likely chance alone would be to give a mean gain or loss that is at least as large.
    pub p_value: Option<f64>,
}

impl ScoreComparison {
    /// Compares the marks of two solutions case by case. A case counts only if both were judged on
    /// it. `objective` is `None` if the scores are shares of the credit.
    pub(crate) fn new(now: &[Mark<'_>], before: &[Mark<'_>], objective: Option<Objective>) -> Self {
        let objective = objective.unwrap_or(Objective::Max);
        let mut gains = Vec::new();
        for (mark, earlier_mark) in now.iter().zip(before) {
            if let Some(gain) = gain(mark, earlier_mark, objective) {
                gains.push(gain);
            }
        }
        if gains.is_empty() {
            return Self::default();
        }
        Self {
            wins: gains.iter().filter(|&&gain| gain > 0.0).count(),
            losses: gains.iter().filter(|&&gain| gain < 0.0).count(),
            ties: gains.iter().filter(|&&gain| gain == 0.0).count(),
            mean_gain: Some(gains.iter().sum::<f64>() / gains.len() as f64),
            p_value: Some(p_value(&gains)),
        }
    }
}

/// Returns how much better one mark is than an earlier mark, as a share of the larger score. Against
/// a rejection, any score gains 1. Returns `None` if either case was not judged.
fn gain(now: &Mark<'_>, before: &Mark<'_>, objective: Objective) -> Option<f64> {
    match (now.verdict.is_rejection(), before.verdict.is_rejection()) {
        (true, true) => Some(0.0),
        (true, false) => before.score.and(Some(-1.0)),
        (false, true) => now.score.and(Some(1.0)),
        (false, false) => {
            let score = now.score?.number();
            let earlier_score = before.score?.number();
            if score == earlier_score {
                return Some(0.0);
            }
            let larger = score.abs().max(earlier_score.abs());
            let increase = score / larger - earlier_score / larger;
            match objective {
                Objective::Max => Some(increase),
                Objective::Min => Some(-increase),
            }
        }
    }
}

/// Returns the p-value of Fisher's randomisation test. If the two solutions are equally good, each
/// gain could as well have had the other sign. So the p-value is the share of all choices of signs
/// whose sum lies at least as far from 0 as the real sum.
fn p_value(gains: &[f64]) -> f64 {
    let mut differences = gains.to_vec();
    differences.retain(|&gain| gain != 0.0);
    // Rounding must not make a sum count as smaller than the same sum in another order.
    let real_distance = differences.iter().sum::<f64>().abs() * (1.0 - 1e-9);
    let is_as_far = |is_flipped: &mut dyn FnMut(usize) -> bool| {
        let mut sum = 0.0;
        for (index, &difference) in differences.iter().enumerate() {
            sum += if is_flipped(index) {
                -difference
            } else {
                difference
            };
        }
        f64::abs(sum) >= real_distance
    };

    if differences.len() <= MAX_EXACT_CASES {
        let choices = 1_usize << differences.len();
        let as_far = (0..choices).filter(|signs| is_as_far(&mut |index| signs >> index & 1 == 1));
        return as_far.count() as f64 / choices as f64;
    }

    // The seed is fixed, so that the same scores always give the same answer.
    let mut rng = Rng::new(0);
    let as_far = (0..RANDOM_TRIALS).filter(|_trial| is_as_far(&mut |_index| rng.chance(0.5)));
    // The real choice of signs counts as one more trial, which keeps the result above 0.
    (as_far.count() + 1) as f64 / (RANDOM_TRIALS + 1) as f64
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Score, Verdict};

    /// Returns a mark for each raw score. `None` stands for a wrong answer.
    fn marks(scores: &[Option<f64>]) -> Vec<Mark<'static>> {
        let mark = |score: &Option<f64>| Mark {
            name: "",
            verdict: if score.is_some() {
                Verdict::AC
            } else {
                Verdict::WA
            },
            score: score.map(Score::Raw),
        };
        scores.iter().map(mark).collect()
    }

    #[test]
    fn a_lower_score_wins_where_the_objective_is_min() {
        let now = marks(&[Some(50.0), Some(7.0), None, Some(-20.0), None]);
        let before = marks(&[Some(100.0), Some(7.0), Some(1.0), Some(-10.0), None]);
        let comparison = ScoreComparison::new(&now, &before, Some(Objective::Min));
        assert_eq!(
            (comparison.wins, comparison.losses, comparison.ties),
            (2, 1, 2)
        );
        assert_eq!(comparison.mean_gain, Some(0.0));
        assert_eq!(comparison.p_value, Some(1.0));
    }

    #[test]
    fn only_wins_are_as_likely_as_only_heads_or_only_tails() {
        assert_eq!(p_value(&[0.1, 0.2, 0.3, 0.0, 0.1, 0.1]), 2.0 / 32.0);
        assert!(p_value(&[0.01; 30]) < 0.001);
    }

    #[test]
    fn one_large_loss_outweighs_many_tiny_wins() {
        let mut gains = vec![0.001; 30];
        gains.push(-1.0);
        assert!(p_value(&gains) > 0.5);
    }
}
