//! The score of one case, and how the number from a checker becomes that score.

use serde::{Deserialize, Serialize, Serializer};

use super::units::Amount;
use super::{Mark, Verdict};

/// What a solution has earned on one case.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Score {
    /// The solution has earned this share of the case's credit, from 0 to 1.
    Share(f64),
    /// The output is valid and got this number, which has no known maximum.
    Raw(f64),
}

impl Score {
    /// The score for full credit.
    pub(crate) const FULL: Self = Self::Share(1.0);

    /// Returns the number in the score, whether it is a share or a raw score.
    pub(crate) fn number(self) -> f64 {
        match self {
            Self::Share(number) | Self::Raw(number) => number,
        }
    }

    /// Returns the number of a raw score, or `None` for a share.
    pub(crate) fn raw(self) -> Option<f64> {
        match self {
            Self::Raw(number) => Some(number),
            Self::Share(_) => None,
        }
    }

    /// Returns the verdict of a case with this score. Any raw score is accepted.
    pub(crate) fn verdict(self) -> Verdict {
        match self {
            Self::Share(1.0) | Self::Raw(_) => Verdict::AC,
            Self::Share(0.0) => Verdict::WA,
            Self::Share(_) => Verdict::PC,
        }
    }
}

impl Verdict {
    /// Returns the score that follows from this verdict alone: full credit for `AC`, and zero for
    /// a rejection. Returns `None` for any other verdict.
    pub(crate) fn score(self) -> Option<Score> {
        if self == Self::AC {
            Some(Score::FULL)
        } else if self.is_rejection() {
            Some(Score::Share(0.0))
        } else {
            None
        }
    }

    /// Returns whether this verdict means that the solution was judged and has earned nothing.
    pub(crate) fn is_rejection(self) -> bool {
        !matches!(
            self,
            Self::AC | Self::PC | Self::JE | Self::RAN | Self::SKIP
        )
    }
}

/// The value of the setting `full_score`, which says what the number from a checker means.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(try_from = "toml::Value")]
pub(crate) enum Scale {
    /// The checker gives from 0 up to this number, which is full credit.
    OutOf(f64),
    /// The checker's number is a raw score, with no known maximum.
    Raw,
    /// A valid output has full credit, whatever number the checker gives.
    Ignored,
}

impl Scale {
    /// Returns the score for the `number` that a checker gave, or `None` if the number is outside
    /// the range of this scale.
    pub(crate) fn score(self, number: f64) -> Option<Score> {
        match self {
            Self::Ignored => Some(Score::FULL),
            Self::Raw if number.is_finite() => Some(Score::Raw(number)),
            Self::OutOf(full) if number == full => Some(Score::FULL),
            Self::OutOf(full) if (0.0..full).contains(&number) => {
                // The range holds -0.0 too, and `abs` removes its sign.
                Some(Score::Share(number.abs() / full))
            }
            Self::Raw | Self::OutOf(_) => None,
        }
    }
}

impl TryFrom<toml::Value> for Scale {
    type Error = &'static str;

    /// Reads `"raw"`, `"ignored"`, or a finite number that is not negative.
    fn try_from(value: toml::Value) -> Result<Self, Self::Error> {
        const HELP: &str =
            "write the number that the checker gives for full credit, \"raw\" or \"ignored\"";

        match value.as_str() {
            Some("raw") => return Ok(Self::Raw),
            Some("ignored") => return Ok(Self::Ignored),
            _ => {}
        }
        match value.try_into::<f64>() {
            Ok(full) if full.is_finite() && full >= 0.0 => Ok(Self::OutOf(full)),
            _ => Err(HELP),
        }
    }
}

impl Serialize for Scale {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match *self {
            Self::OutOf(full) => Amount(full).serialize(serializer),
            Self::Raw => serializer.serialize_str("raw"),
            Self::Ignored => serializer.serialize_str("ignored"),
        }
    }
}

/// The direction in which the raw scores of an optimisation problem get better.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Objective {
    /// A lower score is better.
    Min,
    /// A higher score is better.
    Max,
}

impl Objective {
    /// Returns whether `score` is strictly better than `rival`.
    pub(crate) fn prefers(self, score: f64, rival: f64) -> bool {
        match self {
            Self::Min => score < rival,
            Self::Max => score > rival,
        }
    }

    /// Returns the better of two scores.
    pub(crate) fn better(self, score: f64, rival: f64) -> f64 {
        if self.prefers(rival, score) {
            rival
        } else {
            score
        }
    }

    /// Returns the best of those `scores` that are known.
    pub(crate) fn best_of(self, scores: impl IntoIterator<Item = Option<f64>>) -> Option<f64> {
        let known_scores = scores.into_iter().flatten();
        known_scores.reduce(|best, score| self.better(best, score))
    }

    /// Returns `score` relative to `best`: 1 for an equal score, more for a better score, and less
    /// for a worse score. Returns `None` if no ratio has that meaning, because a number is negative
    /// or the divisor is zero.
    pub(crate) fn relative(self, score: f64, best: f64) -> Option<f64> {
        if score == best {
            return Some(1.0);
        }
        match self {
            Self::Min => ratio(best, score),
            Self::Max => ratio(score, best),
        }
    }

    /// Returns the mean of the relative scores of `marks`. `best_scores` has the best score
    /// for each mark, in the same order.
    ///
    /// A rejection counts as 0, and a raw score on a case without a best score counts as 1. Other
    /// results are left out. Returns `None` if no case has a best score yet, if some score has no
    /// ratio to its best, or if every result is left out.
    pub(crate) fn mean_relative(
        self,
        marks: &[Mark<'_>],
        best_scores: &[Option<f64>],
    ) -> Option<f64> {
        if best_scores.iter().all(Option::is_none) {
            return None;
        }

        let mut relative_scores = Vec::new();
        for (mark, best) in marks.iter().zip(best_scores) {
            if let Some(Score::Raw(score)) = mark.score {
                relative_scores.push(self.relative(score, best.unwrap_or(score))?);
            } else if mark.verdict.is_rejection() {
                relative_scores.push(0.0);
            }
        }
        if relative_scores.is_empty() {
            return None;
        }
        let sum: f64 = relative_scores.iter().sum();
        Some(sum / relative_scores.len() as f64)
    }
}

/// Returns `dividend / divisor`, or `None` if a number is negative or the divisor is zero.
fn ratio(dividend: f64, divisor: f64) -> Option<f64> {
    if dividend >= 0.0 && divisor > 0.0 {
        Some(dividend / divisor)
    } else {
        None
    }
}

/// Returns whether two scores are equal apart from the rounding errors that arise when decimal
/// fractions are added.
pub(crate) fn is_same_score(left: f64, right: f64) -> bool {
    const ABSOLUTE_ERROR: f64 = 1e-6;
    const RELATIVE_ERROR: f64 = 1e-12;

    let allowed_error = ABSOLUTE_ERROR.max(RELATIVE_ERROR * left.abs());
    (left - right).abs() <= allowed_error
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_is_a_share_only_within_its_scale() {
        let verdict_for = |number| Scale::OutOf(50.0).score(number).map(Score::verdict);
        assert_eq!(verdict_for(50.0), Some(Verdict::AC));
        assert_eq!(verdict_for(49.999), Some(Verdict::PC));
        assert_eq!(verdict_for(0.0), Some(Verdict::WA));
        assert_eq!(verdict_for(-0.0), Some(Verdict::WA));
        assert_eq!(verdict_for(50.001), None);
        assert_eq!(verdict_for(-1.0), None);
        assert_eq!(verdict_for(f64::NAN), None);

        assert_eq!(Scale::Raw.score(-3.0), Some(Score::Raw(-3.0)));
        assert_eq!(Scale::Raw.score(f64::INFINITY), None);
    }

    #[test]
    fn a_relative_score_is_a_ratio_only_of_numbers_that_have_one() {
        assert_eq!(Objective::Max.relative(50.0, 100.0), Some(0.5));
        assert_eq!(Objective::Max.relative(0.0, 0.0), Some(1.0));
        assert_eq!(Objective::Max.relative(0.0, 5.0), Some(0.0));
        assert_eq!(Objective::Max.relative(-2.0, -1.0), None);

        assert_eq!(Objective::Min.relative(50.0, 100.0), Some(2.0));
        assert_eq!(Objective::Min.relative(0.0, 0.0), Some(1.0));
        assert_eq!(Objective::Min.relative(0.0, 5.0), None);
        assert_eq!(Objective::Min.relative(-2.0, -1.0), None);
    }
}
