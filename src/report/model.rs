//! What a run found. This is also the JSON report, so each field's name is a promise.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::archive::problem::Group;
use crate::fault::Fault;
use crate::plan::Shard;
use crate::plugin::verdict::Verdict;
use crate::text;

/// The `format` of JSON reports.
pub(crate) const FORMAT: u32 = 1;

/// How a command ends, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Status {
    Passed,
    Failed,
    JudgeError,
    /// Bad usage, bad configuration or nothing selected.
    Unusable,
}

impl Status {
    pub(crate) fn code(self) -> u8 {
        match self {
            Self::Passed => 0,
            Self::Failed => 1,
            Self::Unusable => 2,
            Self::JudgeError => 3,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Report {
    pub format: u32,
    pub shard: Option<Shard>,
    /// Whether it was cut short, so that some cases are `SKIP` or missing.
    pub interrupted: bool,
    pub problems: Vec<Heading>,
    /// Those of each of `problems` in turn.
    pub cases: Vec<CaseResult>,
    pub errors: Vec<Fault>,
    pub warnings: Vec<Fault>,
}

impl Default for Report {
    fn default() -> Self {
        let (problems, cases, errors, warnings) = Default::default();
        Self { format: FORMAT, shard: None, interrupted: false, problems, cases, errors, warnings }
    }
}

impl Report {
    pub(crate) fn status(&self) -> Status {
        let errors = (!self.errors.is_empty()).then_some(Status::Unusable);
        let cut_short = self.interrupted.then_some(Status::Failed);
        let cases = self.cases.iter().map(CaseResult::status);
        cases.chain(errors).chain(cut_short).max().unwrap_or(Status::Passed)
    }

    /// Each solution of each problem, with its results.
    pub(crate) fn sections(&self) -> impl Iterator<Item = (&Heading, &[CaseResult])> {
        let mut rest = &self.cases[..];
        self.problems.iter().map(move |heading| {
            let (own, later) = rest.split_at(heading.cases.min(rest.len()));
            rest = later;
            (heading, own)
        })
    }
}

/// One solution of one problem.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Heading {
    pub problem: String,
    pub solution: String,
    pub title: Option<String>,
    pub url: Option<String>,
    /// How many results it has.
    pub cases: usize,
    pub groups: Vec<Group>,
}

impl Heading {
    /// How each group fared, apart from those of which a filter selected nothing.
    pub(crate) fn scores<'a>(
        &'a self,
        results: &'a [CaseResult],
    ) -> impl Iterator<Item = Score<'a>> {
        self.groups.iter().filter_map(move |group| {
            let own = results.iter().filter(|result| text::is_within(&result.case, &group.name));
            let passed = own.clone().filter(|result| result.verdict == Verdict::AC).count();
            let judged = own.count();
            (judged > 0).then_some(Score { group, judged, passed })
        })
    }
}

/// One group's results.
pub(crate) struct Score<'a> {
    pub group: &'a Group,
    pub judged: usize,
    pub passed: usize,
}

impl Score<'_> {
    /// The points, if the group has any: all if every one of its cases passed, else none.
    pub(crate) fn earned(&self) -> Option<f64> {
        self.group.points.map(|points| if self.passed == self.group.cases { points } else { 0.0 })
    }
}

/// One solution on one case. A figure that was not measured is `None`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct CaseResult {
    pub problem: String,
    pub solution: String,
    pub case: String,
    pub verdict: Verdict,
    /// Whether it fails the run. `SKIP` does not, nor `RAN` where nothing was to be compared.
    pub failed: bool,
    #[serde(rename = "cpu_ms", with = "millis")]
    pub cpu: Option<Duration>,
    #[serde(rename = "wall_ms", with = "millis")]
    pub wall: Option<Duration>,
    pub peak_kib: Option<u64>,
    /// Whether it was stopped, which makes its figures lower bounds.
    pub killed: bool,
    #[serde(rename = "time_limit_ms", with = "millis")]
    pub time_limit: Option<Duration>,
    pub memory_limit_kib: u64,
    pub input_bytes: Option<u64>,
    /// A summary on the first line; then more of it, and hints.
    pub message: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub details: Vec<Detail>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    /// Kept for a failure, and on request.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub stderr: String,
    /// The command that runs this one failed case again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rerun: Option<String>,
}

impl CaseResult {
    pub(crate) fn status(&self) -> Status {
        match self.verdict {
            Verdict::JE => Status::JudgeError,
            _ if self.failed => Status::Failed,
            _ => Status::Passed,
        }
    }

    /// The first line of the message.
    pub(crate) fn summary(&self) -> &str {
        self.message.lines().next().unwrap_or_default()
    }

    /// The share of the time limit that it used.
    pub(crate) fn share_of_limit(&self) -> Option<f64> {
        Some(self.cpu?.div_duration_f64(self.time_limit?))
    }
}

/// An excerpt that explains a failure.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Detail {
    pub title: String,
    pub text: String,
}

/// What one run of a solution used.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Usage {
    pub cpu: Duration,
    pub wall: Duration,
    /// In bytes.
    pub peak: u64,
    pub killed: bool,
}

/// A time as milliseconds, to the microsecond.
pub(crate) mod millis {
    use std::time::Duration;

    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub(crate) fn serialize<S: Serializer>(
        time: &Option<Duration>,
        to: S,
    ) -> Result<S::Ok, S::Error> {
        time.map(|time| time.as_micros() as f64 / 1e3).serialize(to)
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(
        from: D,
    ) -> Result<Option<Duration>, D::Error> {
        let time = |millis: f64| match millis {
            0.0..1e12 => Ok(Duration::from_micros((millis * 1e3).round() as u64)),
            _ => Err(D::Error::custom("a time is out of range")),
        };
        Option::deserialize(from)?.map(time).transpose()
    }
}
