//! The results that a solution is meant to get, and the time limits that follow from them.

use std::time::Duration;

use serde::{Deserialize, Serialize, Serializer};

use super::units::{Amount, Factor, Time};
use super::{Verdict, is_same_score};

/// The verdicts and the points that a solution is meant to get, in a problem or in one group.
#[derive(Clone, Debug, Default)]
pub(crate) struct Expectation {
    /// At least one case must get one of these verdicts, unless the list is empty or has `AC`.
    pub expect: Vec<Verdict>,
    /// A case may also get any of these verdicts, but no case has to.
    pub allow: Vec<Verdict>,
    /// The points that the solution must earn. `None` means that the points are not checked.
    pub score: Option<ExpectedScore>,
    /// Further expectations for single groups, each with the name of its group.
    pub groups: Vec<(String, Expectation)>,
    /// Whether the time limit must keep its margin above the times of these cases. With
    /// `Some(false)` the cases bound the limit neither from below nor from above. With `None` the
    /// expected verdicts decide.
    pub sets_time_limit: Option<bool>,
}

impl Expectation {
    /// Returns an expectation about verdicts only: some case must get a verdict in `expect`, and
    /// cases may also get the verdicts in `allow`.
    pub(crate) fn from_verdicts(expect: Vec<Verdict>, allow: Vec<Verdict>) -> Self {
        Self {
            expect,
            allow,
            ..Self::default()
        }
    }

    /// Returns whether the expectation is only about points or about single groups. A case may then
    /// fail with any verdict, but `CE` and `JE` still have to be listed.
    pub(crate) fn leaves_verdicts_free(&self) -> bool {
        self.expect.is_empty() && (self.score.is_some() || !self.groups.is_empty())
    }

    /// Returns whether a case may get `verdict`. `AC` is always allowed. A compile error or a
    /// judge error is allowed only if `expect` or `allow` lists it.
    pub(crate) fn permits(&self, verdict: Verdict) -> bool {
        let is_listed = self.expect.contains(&verdict) || self.allow.contains(&verdict);
        if verdict == Verdict::AC || is_listed {
            return true;
        }
        self.leaves_verdicts_free() && !matches!(verdict, Verdict::CE | Verdict::JE)
    }

    /// Returns whether `verdicts` include a failure that `expect` asks for. Returns true also if
    /// `expect` asks for no failure.
    pub(crate) fn finds_required_failure_in(
        &self,
        mut verdicts: impl Iterator<Item = Verdict>,
    ) -> bool {
        if self.expect.is_empty() || self.expect.contains(&Verdict::AC) {
            return true;
        }
        verdicts.any(|verdict| self.expect.contains(&verdict))
    }

    /// Returns whether the expectation can be met only by a case that is too slow.
    pub(crate) fn requires_timeout(&self) -> bool {
        self.expect == [Verdict::TLE]
    }

    /// Returns whether the solution is meant to pass, even if `allow` lists some failures.
    pub(crate) fn is_accepted(&self) -> bool {
        !self.leaves_verdicts_free() && self.expect.iter().all(|&verdict| verdict == Verdict::AC)
    }

    /// Returns whether the solution is meant to pass, and no failure is allowed.
    pub(crate) fn is_only_accepted(&self) -> bool {
        self.is_accepted() && self.allow.iter().all(|&verdict| verdict == Verdict::AC)
    }

    /// Returns whether the solution's output can be trusted whenever the solution finishes. That
    /// is so if it may fail only by running out of time or memory.
    pub(crate) fn is_never_wrong(&self) -> bool {
        if self.leaves_verdicts_free() {
            return false;
        }
        let mut listed = self.expect.iter().chain(&self.allow);
        listed.all(|verdict| matches!(verdict, Verdict::AC | Verdict::TLE | Verdict::MLE))
    }
}

/// The value of the key `expect_score`: the points that a solution must earn.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(try_from = "toml::Value")]
pub(crate) enum ExpectedScore {
    /// The points must be at least the first number, and at most the second number.
    Between(f64, f64),
    /// The solution must earn some of the points, but not all of them.
    Partial,
}

impl ExpectedScore {
    /// Returns the expectation that a solution earns exactly `score` points.
    pub(crate) fn exactly(score: f64) -> Self {
        Self::Between(score, score)
    }

    /// Returns whether `earned` points meet this expectation, ignoring rounding errors. `offered`
    /// is the most that a solution can earn, or `None` if no maximum is known.
    pub(crate) fn is_met_by(self, earned: f64, offered: Option<f64>) -> bool {
        match self {
            Self::Between(low, high) => {
                !is_clearly_less(earned, low) && !is_clearly_less(high, earned)
            }
            Self::Partial => {
                let has_some = is_clearly_less(0.0, earned);
                let lacks_some = offered.is_none_or(|offered| is_clearly_less(earned, offered));
                has_some && lacks_some
            }
        }
    }
}

/// Returns whether the score `left` is less than `right` by more than a rounding error.
fn is_clearly_less(left: f64, right: f64) -> bool {
    left < right && !is_same_score(left, right)
}

impl TryFrom<toml::Value> for ExpectedScore {
    type Error = &'static str;

    /// Reads `"partial"`, a single number, or a list of the lowest and the highest number.
    fn try_from(value: toml::Value) -> Result<Self, Self::Error> {
        const HELP: &str =
            "write a number of points, a minimum and a maximum as in [20, 40], or \"partial\"";

        if value.as_str() == Some("partial") {
            return Ok(Self::Partial);
        }
        let bounds: Vec<f64> = match value.clone().try_into::<f64>() {
            Ok(points) => vec![points, points],
            Err(_) => value.try_into().map_err(|_| HELP)?,
        };
        match bounds[..] {
            [low, high] if low <= high => Ok(Self::Between(low, high)),
            _ => Err(HELP),
        }
    }
}

impl Serialize for ExpectedScore {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match *self {
            Self::Between(low, high) if low == high => Amount(low).serialize(serializer),
            Self::Between(low, high) => [Amount(low), Amount(high)].serialize(serializer),
            Self::Partial => serializer.serialize_str("partial"),
        }
    }
}

/// The table `[time_margins]`: how far the time limit must be from the times of the accepted
/// solutions below it, and from the times of the slow solutions above it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct TimeMargins {
    /// The limit is at least this factor times the time of the slowest case that has to pass.
    pub accepted: Factor,
    /// A solution that is meant to be too slow takes at least this factor times the limit.
    pub too_slow: Factor,
    /// A limit that is derived from measured times is a multiple of this time.
    pub step: Time,
}

impl Default for TimeMargins {
    fn default() -> Self {
        Self {
            accepted: Factor(2.0),
            too_slow: Factor(1.5),
            step: Time(Duration::from_secs(1)),
        }
    }
}

impl TimeMargins {
    /// Returns the lowest time limit that keeps the `accepted` margin above `slowest`, the time of
    /// the slowest case that has to pass. The limit is a whole number of steps, and at least one.
    pub(crate) fn limit_for(&self, slowest: Duration) -> Duration {
        let Factor(margin) = self.accepted;
        let Time(step) = self.step;
        let step_count = slowest.mul_f64(margin).div_duration_f64(step).ceil();
        step.saturating_mul(step_count.max(1.0) as u32)
    }
}
