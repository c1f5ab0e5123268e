//! What one case is worth, and how the number from a checker becomes that.

use serde::{Deserialize, Serialize, Serializer};

use super::{Mark, Verdict};

/// What a solution has earned on one case.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Score {
    /// Of the case's credit, from 0 to 1.
    Share(f64),
    /// A number on no known scale, for a valid output.
    Raw(f64),
}

impl Score {
    pub(crate) const FULL: Self = Self::Share(1.0);

    pub(crate) fn number(self) -> f64 {
        let (Self::Share(number) | Self::Raw(number)) = self;
        number
    }

    pub(crate) fn raw(self) -> Option<f64> {
        if let Self::Raw(number) = self {
            Some(number)
        } else {
            None
        }
    }

    pub(crate) fn verdict(self) -> Verdict {
        match self {
            Self::Share(1.0) | Self::Raw(_) => Verdict::AC,
            Self::Share(0.0) => Verdict::WA,
            Self::Share(_) => Verdict::PC,
        }
    }
}

impl Verdict {
    /// The score of a case that is all or nothing.
    pub(crate) fn score(self) -> Option<Score> {
        match self {
            Self::AC => Some(Score::FULL),
            _ => self.is_rejection().then_some(Score::Share(0.0)),
        }
    }

    /// Whether the solution has been judged, and has earned nothing.
    pub(crate) fn is_rejection(self) -> bool {
        !matches!(
            self,
            Self::AC | Self::PC | Self::JE | Self::RAN | Self::SKIP
        )
    }
}

/// The value of `full_score`: what a checker's number means.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(try_from = "toml::Value")]
pub(crate) enum Scale {
    /// This number is full credit.
    OutOf(f64),
    Raw,
    /// A valid output has full credit, whatever the number.
    Ignored,
}

impl Scale {
    /// The score for a checker's `number`, if that is in range.
    pub(crate) fn score(self, number: f64) -> Option<Score> {
        match self {
            Self::Ignored => Some(Score::FULL),
            Self::Raw => number.is_finite().then_some(Score::Raw(number)),
            Self::OutOf(full) if number == full => Some(Score::FULL),
            Self::OutOf(full) => (0.0..full)
                .contains(&number)
                .then(|| Score::Share(number.abs() / full)),
        }
    }
}

impl TryFrom<toml::Value> for Scale {
    type Error = &'static str;

    fn try_from(value: toml::Value) -> Result<Self, Self::Error> {
        match (value.as_str(), value.clone().try_into::<f64>()) {
            (Some("raw"), _) => Ok(Self::Raw),
            (Some("ignored"), _) => Ok(Self::Ignored),
            (_, Ok(full @ 0.0..f64::INFINITY)) => Ok(Self::OutOf(full)),
            _ => Err(
                "write the number that the checker gives for full credit, \"raw\" or \"ignored\"",
            ),
        }
    }
}

impl Serialize for Scale {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match *self {
            Self::OutOf(full) => super::units::Amount(full).serialize(to),
            Self::Raw => to.serialize_str("raw"),
            Self::Ignored => to.serialize_str("ignored"),
        }
    }
}

/// Which way the raw scores of an optimisation problem get better.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Objective {
    Min,
    Max,
}

impl Objective {
    pub(crate) fn prefers(self, one: f64, other: f64) -> bool {
        if self == Self::Min {
            one < other
        } else {
            one > other
        }
    }

    /// 1 for a score as good as `best`, and more for a better one. `None` if no ratio says that.
    pub(crate) fn relative(self, score: f64, best: f64) -> Option<f64> {
        let (above, below) = if self == Self::Min {
            (best, score)
        } else {
            (score, best)
        };
        if score == best {
            Some(1.0)
        } else {
            (above >= 0.0 && below > 0.0).then(|| above / below)
        }
    }

    /// The mean of the relative scores, in which a rejection is 0 and a first score is 1.
    /// There is none until some case has a best.
    pub(crate) fn mean_relative(self, marks: &[Mark<'_>], bests: &[Option<f64>]) -> Option<f64> {
        bests.iter().flatten().next()?;
        let each = marks
            .iter()
            .zip(bests)
            .filter_map(|(mark, best)| match mark.score {
                Some(Score::Raw(score)) => Some(self.relative(score, best.unwrap_or(score))),
                _ => mark.verdict.is_rejection().then_some(Some(0.0)),
            });
        let each = each
            .collect::<Option<Vec<f64>>>()
            .filter(|each| !each.is_empty())?;
        Some(each.iter().sum::<f64>() / each.len() as f64)
    }
}

/// Whether two sums of decimal fractions differ only in their last digits.
pub(crate) fn is_same_score(one: f64, other: f64) -> bool {
    (one - other).abs() <= 1e-6_f64.max(1e-12 * one.abs())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_is_a_share_only_within_its_scale() {
        let verdict = |number| Scale::OutOf(50.0).score(number).map(Score::verdict);
        assert_eq!(
            [50.0, 49.999, 0.0, -0.0].map(verdict),
            [Verdict::AC, Verdict::PC, Verdict::WA, Verdict::WA].map(Some)
        );
        assert_eq!([50.001, -1.0, f64::NAN].map(verdict), [None; 3]);
        assert_eq!(
            [-3.0, f64::INFINITY].map(|it| Scale::Raw.score(it)),
            [Some(Score::Raw(-3.0)), None]
        );
    }

    #[test]
    fn a_relative_score_is_a_ratio_only_of_numbers_that_have_one() {
        let pairs = [(50.0, 100.0), (0.0, 0.0), (0.0, 5.0), (-2.0, -1.0)];
        let all = |objective: Objective| pairs.map(|(score, best)| objective.relative(score, best));
        assert_eq!(all(Objective::Max), [Some(0.5), Some(1.0), Some(0.0), None]);
        assert_eq!(all(Objective::Min), [Some(2.0), Some(1.0), None, None]);
    }
}
