//! What a solution is meant to get, and the time limits that follow from that.

use std::time::Duration;

use serde::{Deserialize, Serialize, Serializer};

use super::units::{Amount, Factor, Time};
use super::{Verdict, is_same_score};

/// The verdicts and the points that a solution is meant to get, in a problem or in one group.
#[derive(Clone, Debug, Default)]
pub(crate) struct Expectation {
    /// Some case must get one of these, unless the list is empty or has `AC`.
    pub expect: Vec<Verdict>,
    pub allow: Vec<Verdict>,
    pub score: Option<ExpectedScore>,
    pub groups: Vec<(String, Expectation)>,
    /// Whether the time limit keeps its margin above these cases, if that is not to follow from the
    /// verdicts. With `false` they bound it at neither end.
    pub sets_time_limit: Option<bool>,
}

impl Expectation {
    pub(crate) fn of(expect: Vec<Verdict>, allow: Vec<Verdict>) -> Self {
        Self {
            expect,
            allow,
            ..Self::default()
        }
    }

    /// Whether it speaks only of points or of groups, and leaves the other verdicts free.
    pub(crate) fn is_open(&self) -> bool {
        self.expect.is_empty() && (self.score.is_some() || !self.groups.is_empty())
    }

    pub(crate) fn permits(&self, verdict: Verdict) -> bool {
        verdict == Verdict::AC
            || self.expect.contains(&verdict)
            || self.allow.contains(&verdict)
            || (self.is_open() && !matches!(verdict, Verdict::CE | Verdict::JE))
    }

    /// Whether these verdicts include the failure that is required, if one is.
    pub(crate) fn is_shown_by(&self, mut verdicts: impl Iterator<Item = Verdict>) -> bool {
        self.expect.is_empty()
            || self.expect.contains(&Verdict::AC)
            || verdicts.any(|verdict| self.expect.contains(&verdict))
    }

    /// Whether only a case that is too slow can meet it.
    pub(crate) fn requires_timeout(&self) -> bool {
        self.expect == [Verdict::TLE]
    }

    /// Whether it is meant to pass, whatever else it is allowed.
    pub(crate) fn is_accepted(&self) -> bool {
        !self.is_open() && self.expect.iter().all(|&verdict| verdict == Verdict::AC)
    }

    pub(crate) fn is_only_accepted(&self) -> bool {
        self.is_accepted() && self.allow.iter().all(|&verdict| verdict == Verdict::AC)
    }

    /// Whether its output can be trusted whenever it finishes.
    pub(crate) fn is_never_wrong(&self) -> bool {
        let mut verdicts = self.expect.iter().chain(&self.allow);
        !self.is_open()
            && verdicts.all(|verdict| matches!(verdict, Verdict::AC | Verdict::TLE | Verdict::MLE))
    }
}

/// The value of `expect_score`.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(try_from = "toml::Value")]
pub(crate) enum ExpectedScore {
    /// Both ends count.
    Between(f64, f64),
    /// More than none of the points, and fewer than all.
    Partial,
}

impl ExpectedScore {
    pub(crate) fn exactly(score: f64) -> Self {
        Self::Between(score, score)
    }

    pub(crate) fn is_met_by(self, earned: f64, offered: Option<f64>) -> bool {
        let is_below = |one, other| one < other && !is_same_score(one, other);
        match self {
            Self::Between(low, high) => !is_below(earned, low) && !is_below(high, earned),
            Self::Partial => {
                is_below(0.0, earned) && offered.is_none_or(|all| is_below(earned, all))
            }
        }
    }
}

impl TryFrom<toml::Value> for ExpectedScore {
    type Error = &'static str;

    fn try_from(value: toml::Value) -> Result<Self, Self::Error> {
        if value.as_str() == Some("partial") {
            return Ok(Self::Partial);
        }
        let ends = value
            .clone()
            .try_into()
            .map(|it: f64| vec![it, it])
            .or_else(|_| value.try_into());
        match ends.as_deref() {
            Ok(&[low, high]) if low <= high => Ok(Self::Between(low, high)),
            _ => Err(
                "write a number of points, the least and the most as in [20, 40], or \"partial\"",
            ),
        }
    }
}

impl Serialize for ExpectedScore {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match *self {
            Self::Between(low, high) if low == high => Amount(low).serialize(to),
            Self::Between(low, high) => [Amount(low), Amount(high)].serialize(to),
            Self::Partial => to.serialize_str("partial"),
        }
    }
}

/// `[time_margins]`: how far the time limit keeps from the solutions on either side of it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct TimeMargins {
    /// The limit is at least this many times the slowest case that has to pass.
    pub accepted: Factor,
    /// A solution that is meant to be too slow takes at least this many times the limit.
    pub too_slow: Factor,
    /// A derived limit is a multiple of this.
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
    /// The least limit that has its margin above `slowest`.
    pub(crate) fn limit_for(&self, slowest: Duration) -> Duration {
        let steps = slowest
            .mul_f64(self.accepted.0)
            .div_duration_f64(self.step.0)
            .ceil();
        self.step.0.saturating_mul(steps.max(1.0) as u32)
    }
}
