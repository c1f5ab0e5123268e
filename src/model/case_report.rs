//! The result of one case in words, as a JSON report saves it. The name of each field is a promise.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{CaseId, CaseTiming, Mark, Score, Status, Verdict, millis};

/// The result of one solution on one case.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CaseReport {
    #[serde(flatten)]
    pub(crate) id: CaseId,
    pub(crate) verdict: Verdict,
    /// Whether the case fails the run. `SKIP` does not, and neither does `RAN` where nothing was to
    /// be compared.
    pub(crate) failed: bool,
    /// A share of the credit from 0 to 1, or a raw score if `is_raw_score` is set.
    pub(crate) score: Option<f64>,
    #[serde(rename = "raw", default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_raw_score: bool,
    /// In an optimisation problem, the best score on this input before this run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) best: Option<f64>,
    /// The best score on this input of the solutions that come before this one in the run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) best_in_run: Option<f64>,
    /// Whether the case did not run, and its result and its figures are those of an earlier run.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) cached: bool,
    /// `None` if the solution did not run, or if the system does not measure CPU time.
    #[serde(rename = "cpu_ms", with = "millis")]
    pub(crate) cpu: Option<Duration>,
    /// `None` if the solution did not run.
    #[serde(rename = "wall_ms", with = "millis")]
    pub(crate) wall: Option<Duration>,
    pub(crate) peak_kib: Option<u64>,
    /// Whether the solution was stopped, which makes its time and memory lower bounds.
    pub(crate) killed: bool,
    #[serde(rename = "time_limit_ms", with = "millis")]
    pub(crate) time_limit: Option<Duration>,
    pub(crate) memory_limit_kib: u64,
    pub(crate) input_bytes: Option<u64>,
    /// The first line is a summary. Further lines say more, and the last ones are the hints.
    pub(crate) message: String,
    /// The hints that `message` ends with.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) hints: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) details: Vec<Detail>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) warnings: Vec<String>,
    /// Standard error is kept for a failure, and for any case under `--stderr`.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub(crate) stderr: String,
    /// For a failure, the command that judges this one case again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) rerun: Option<String>,
    /// Only `bench` measures this.
    #[serde(flatten, skip_deserializing)]
    pub(crate) timing: Option<CaseTiming>,
}

/// An excerpt that explains a failure, such as the start of the input, under its title.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Detail {
    pub title: String,
    pub text: String,
}

impl Detail {
    pub(crate) fn new(title: &str, text: String) -> Self {
        Self {
            title: title.into(),
            text,
        }
    }
}

impl CaseReport {
    /// Returns what scoring needs to know of the case.
    pub(crate) fn mark(&self) -> Mark<'_> {
        let score = match self.score {
            Some(score) if self.is_raw_score => Some(Score::Raw(score)),
            Some(share) => Some(Score::Share(share)),
            None => None,
        };
        Mark {
            name: &self.id.case,
            verdict: self.verdict,
            score,
        }
    }

    pub(crate) fn status(&self) -> Status {
        Status::of_case(self.verdict, self.failed)
    }

    /// Returns the score if it is a raw one, and not a share of the credit.
    pub(crate) fn raw_score(&self) -> Option<f64> {
        if self.is_raw_score { self.score } else { None }
    }

    /// Returns the first line of the message.
    pub(crate) fn summary(&self) -> &str {
        self.message.lines().next().unwrap_or_default()
    }

    /// Returns the summary, after the word `reused` for a case that did not run.
    pub(crate) fn note(&self) -> String {
        match self.summary() {
            "" if self.cached => "reused".into(),
            summary if self.cached => format!("reused; {summary}"),
            summary => summary.into(),
        }
    }

    /// Returns the CPU time as a fraction of the time limit.
    pub(crate) fn share_of_time_limit(&self) -> Option<f64> {
        Some(self.cpu?.div_duration_f64(self.time_limit?))
    }

    /// Returns the peak memory as a fraction of the memory limit.
    pub(crate) fn share_of_memory_limit(&self) -> Option<f64> {
        Some(self.peak_kib? as f64 / self.memory_limit_kib as f64)
    }
}
