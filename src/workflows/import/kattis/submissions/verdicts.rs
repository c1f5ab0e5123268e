//! The verdicts of the Kattis format, and its rules for which verdicts a submission may get.

use std::collections::BTreeSet;

use anyhow::Result;

use self::KattisVerdict::{Accepted, RunTimeError, TimeLimit, WrongAnswer};
use crate::model::Verdict;
use crate::workflows::import::kattis::Version;
use crate::workflows::import::yaml::Node;

/// A verdict of the Kattis format, which has fewer verdicts than casebook.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum KattisVerdict {
    Accepted,
    WrongAnswer,
    TimeLimit,
    RunTimeError,
}

pub type VerdictSet = BTreeSet<KattisVerdict>;

/// Every verdict. As a part of a [`VerdictRule`], this list asks nothing.
pub(super) const ANY_VERDICT: &[KattisVerdict] = &[Accepted, WrongAnswer, TimeLimit, RunTimeError];

/// Returns the verdicts of casebook that the Kattis `verdicts` stand for. The format has no
/// verdicts for memory and output: too much memory is a run-time error, and too much output is a
/// wrong answer.
pub(super) fn to_casebook_verdicts(verdicts: &VerdictSet) -> Vec<Verdict> {
    let mut converted = Vec::new();
    for verdict in verdicts {
        match verdict {
            Accepted => converted.push(Verdict::AC),
            WrongAnswer => converted.extend([Verdict::WA, Verdict::OLE]),
            TimeLimit => converted.push(Verdict::TLE),
            RunTimeError => converted.extend([Verdict::RE, Verdict::MLE]),
        }
    }
    converted
}

/// A rule for the verdicts of a submission's cases.
pub(super) struct VerdictRule {
    /// Every case must get one of these verdicts.
    pub permitted: VerdictSet,
    /// At least one case must get one of these verdicts.
    pub required: VerdictSet,
}

impl VerdictRule {
    /// Returns the rule that every case gets one of `verdicts`, and that asks nothing more.
    pub(super) fn permitting(verdicts: &[KattisVerdict]) -> Self {
        Self {
            permitted: verdicts.iter().copied().collect(),
            required: ANY_VERDICT.iter().copied().collect(),
        }
    }

    /// Returns this rule with `verdicts` as its required verdicts.
    pub(super) fn requiring(mut self, verdicts: &[KattisVerdict]) -> Self {
        self.required = verdicts.iter().copied().collect();
        self
    }

    /// Returns the rule that the format gives to the submissions in `submissions/FOLDER`. Returns
    /// `None` if the format does not know a folder of that name.
    pub(super) fn of_folder(folder: &str, version: Version) -> Option<Self> {
        let rule = match (folder, version) {
            ("accepted", _) => Self::permitting(&[Accepted]),
            ("wrong_answer", _) => {
                Self::permitting(&[Accepted, WrongAnswer]).requiring(&[WrongAnswer])
            }
            ("time_limit_exceeded", Version::Legacy) => {
                Self::permitting(&[Accepted, WrongAnswer, TimeLimit]).requiring(&[TimeLimit])
            }
            ("time_limit_exceeded", Version::Modern) => {
                Self::permitting(&[Accepted, TimeLimit]).requiring(&[TimeLimit])
            }
            ("run_time_error", Version::Legacy) => {
                Self::permitting(ANY_VERDICT).requiring(&[RunTimeError])
            }
            ("run_time_error", Version::Modern) => {
                Self::permitting(&[Accepted, RunTimeError]).requiring(&[RunTimeError])
            }
            ("rejected" | "partially_accepted", _) => {
                Self::permitting(ANY_VERDICT).requiring(&[WrongAnswer, TimeLimit, RunTimeError])
            }
            ("brute_force", _) => Self::permitting(&[Accepted, TimeLimit, RunTimeError])
                .requiring(&[TimeLimit, RunTimeError]),
            _ => return None,
        };
        Some(rule)
    }

    /// Returns the rule that `entry`, an entry of `submissions.yaml`, states. Returns `None` if the
    /// entry has neither `permitted` nor `required`.
    pub(super) fn read(entry: &Node) -> Result<Option<Self>> {
        if entry.get("permitted").is_null() && entry.get("required").is_null() {
            return Ok(None);
        }
        let mut rule = Self::permitting(ANY_VERDICT);
        rule.override_with(entry)?;
        Ok(Some(rule))
    }

    /// Replaces each part of this rule that `entry`, an entry of `submissions.yaml`, states.
    pub(super) fn override_with(&mut self, entry: &Node) -> Result<()> {
        if let Some(verdicts) = read_verdicts(&entry.get("permitted"))? {
            self.permitted = verdicts;
        }
        if let Some(verdicts) = read_verdicts(&entry.get("required"))? {
            self.required = verdicts;
        }
        Ok(())
    }
}

/// Reads a list of verdicts in `submissions.yaml`. Returns `None` if `list` is null or missing.
fn read_verdicts(list: &Node) -> Result<Option<VerdictSet>> {
    if list.is_null() {
        return Ok(None);
    }

    let mut verdicts = VerdictSet::new();
    for word in list.words()? {
        let verdict = match word.as_str() {
            "AC" => Accepted,
            "WA" => WrongAnswer,
            "TLE" => TimeLimit,
            "RTE" => RunTimeError,
            _ => return Err(list.error(format!("`{word}` is not one of AC, WA, TLE, RTE"))),
        };
        verdicts.insert(verdict);
    }
    Ok(Some(verdicts))
}
