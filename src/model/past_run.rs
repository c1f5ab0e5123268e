//! One entry of `history`. The name of each field is a promise.

use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize, Serializer, ser};

use super::millis;
use crate::support::Digest;
use crate::support::git::CommitId;

/// What one solution did in an earlier run.
#[derive(Serialize)]
pub(crate) struct PastRun {
    /// When the run ended.
    #[serde(serialize_with = "serialize_time")]
    pub time: SystemTime,
    pub commit: Option<CommitId>,
    /// The variables of `--env`.
    pub env: BTreeMap<String, String>,
    /// The other flags that say how to judge.
    pub flags: Vec<String>,
    pub solution: String,
    /// The ids of the problems.
    pub problems: Vec<String>,
    #[serde(flatten)]
    pub counts: CaseCounts,
    /// The CPU time of all the cases.
    #[serde(rename = "cpu_ms", with = "millis")]
    pub cpu: Option<Duration>,
    /// The points, or the total of the raw scores. An entry about several problems has none.
    pub score: Option<f64>,
    pub max_score: Option<f64>,
    /// The mean of the raw scores, relative to today's best scores.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mean_relative: Option<f64>,
    /// Two entries have the same value if the same cases ran. It is `None` if no case ran.
    pub case_set: Option<Digest>,
}

/// How many cases a run had, and what became of them.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct CaseCounts {
    pub cases: usize,
    pub passed: usize,
    pub failed: usize,
    /// How many of the passes were reused.
    pub cached: usize,
}

impl CaseCounts {
    pub(crate) fn add(&mut self, more: Self) {
        self.cases += more.cases;
        self.passed += more.passed;
        self.failed += more.failed;
        self.cached += more.cached;
    }
}

/// Writes a time as in `2026-12-31T05:02:46Z`.
fn serialize_time<S: Serializer>(time: &SystemTime, serializer: S) -> Result<S::Ok, S::Error> {
    let timestamp = jiff::Timestamp::try_from(*time).map_err(ser::Error::custom)?;
    serializer.collect_str(&format_args!("{timestamp:.0}"))
}
