//! What is remembered of one solution on the cases of one problem.

use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::snapshot::Snapshot;
use crate::model::{CaseResult, Hint, Limits, Outcome, Reason, Score, Usage};
use crate::support::Digest;

/// A pass is not kept if its checker's message has more bytes than this.
const MAX_MESSAGE_LEN: usize = 4096;

/// The last result of each case, by the name of the case.
pub(super) type Record = BTreeMap<String, CaseRecord>;

/// How a case ended when it last ran.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct CaseRecord {
    pub has_failed: bool,
    /// The state of the case's files, which saves reading them again.
    pub files: Option<Snapshot>,
    /// This is `None` unless the case passed in a way that can be reused.
    pub pass: Option<Pass>,
    /// When the run that wrote this started.
    pub run_start: RunStart,
}

impl CaseRecord {
    /// Whether this result is to be written in place of `stored`.
    pub(super) fn replaces(&self, stored: &Self) -> bool {
        if stored.run_start.is_after(self.run_start) {
            return false;
        }
        // A repeated pass is not worth writing the record for. A repeated failure needs its new
        // time, so that an older run which is still going cannot erase it.
        self.has_failed
            || stored.has_failed
            || self.files != stored.files
            || self.pass != stored.pass
    }
}

/// When a run started, in microseconds since 1970.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct RunStart(u64);

impl RunStart {
    pub(super) fn now() -> Self {
        let since_epoch = SystemTime::now().duration_since(SystemTime::UNIX_EPOCH);
        Self(since_epoch.unwrap_or_default().as_micros() as u64)
    }

    /// Whether this run started after `other`. A time in the future does not count, because it
    /// shows that the clock has been set back.
    pub(super) fn is_after(self, other: Self) -> bool {
        self.0 > other.0 && self.0 <= Self::now().0
    }
}

/// A pass, with all that a report shows of it.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Pass {
    /// The digest of all that the pass depends on.
    pub key: Digest,
    cpu: Duration,
    wall: Duration,
    peak: u64,
    input_bytes: Option<u64>,
    /// What the checker or the interactor said.
    message: String,
    warnings: Vec<LastingWarning>,
}

/// A warning that the next run would give again. The other warnings are about how the machine ran a
/// case, or about a crash, and a pass that has one is not reused.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
enum LastingWarning {
    Unread(Option<usize>),
    MixedOutput,
}

impl Pass {
    /// Returns the pass in `result`, or `None` if the result is not one to reuse. A raw score is
    /// never reused, since the score of a search differs from run to run.
    pub(super) fn of_result(result: &CaseResult, key: Digest) -> Option<Self> {
        let outcome = &result.outcome;
        let message = match &outcome.reason {
            Reason::Accepted => "",
            Reason::Scored(_, message) if message.len() <= MAX_MESSAGE_LEN => message,
            _ => return None,
        };
        let usage = outcome.usage?;
        if outcome.score != Some(Score::FULL) || !is_well_within(usage, result.limits) {
            return None;
        }

        let mut warnings = Vec::new();
        for hint in &outcome.hints {
            warnings.push(match *hint {
                Hint::Unread(line) => LastingWarning::Unread(line),
                Hint::MixedOutput => LastingWarning::MixedOutput,
                _ => return None,
            });
        }
        Some(Self {
            key,
            cpu: usage.cpu?,
            wall: usage.wall,
            peak: usage.peak?,
            input_bytes: outcome.evidence.input_bytes,
            message: message.into(),
            warnings,
        })
    }

    /// Returns the outcome of a case that reuses this pass.
    pub(super) fn to_outcome(&self) -> Outcome {
        let mut outcome = Outcome::from(Reason::Scored(Score::FULL, self.message.clone()));
        outcome.is_reused = true;
        outcome.usage = Some(Usage {
            cpu: Some(self.cpu),
            wall: self.wall,
            peak: Some(self.peak),
            ..Usage::default()
        });
        outcome.evidence.input_bytes = self.input_bytes;
        for warning in &self.warnings {
            outcome.hints.push(match *warning {
                LastingWarning::Unread(line) => Hint::Unread(line),
                LastingWarning::MixedOutput => Hint::MixedOutput,
            });
        }
        outcome
    }
}

/// Whether a run is known to have used at most half of its time and half of its memory. A run that
/// came nearer to a limit may break that limit the next time.
fn is_well_within(usage: Usage, limits: Limits) -> bool {
    usage.cpu.is_some_and(|cpu| cpu <= limits.time / 2)
        && usage.asleep <= limits.time / 2
        && usage.peak.is_some_and(|peak| peak <= limits.memory / 2)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Settings;

    #[test]
    fn a_run_near_a_limit_or_without_a_figure_is_not_well_within() {
        let limits = Settings::default().limits();
        let at_half = Usage {
            cpu: Some(limits.time / 2),
            peak: Some(limits.memory / 2),
            ..Usage::default()
        };
        assert!(is_well_within(at_half, limits));

        let too_long = limits.time / 2 + Duration::from_millis(1);
        let changes: [&dyn Fn(&mut Usage); 5] = [
            &|usage| usage.cpu = Some(too_long),
            &|usage| usage.asleep = too_long,
            &|usage| usage.peak = Some(limits.memory / 2 + 1),
            &|usage| usage.cpu = None,
            &|usage| usage.peak = None,
        ];
        for change in changes {
            let mut usage = at_half;
            change(&mut usage);
            assert!(!is_well_within(usage, limits), "{usage:?}");
        }
    }
}
