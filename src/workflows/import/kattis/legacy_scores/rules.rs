//! Reads the keys of `testdata.yaml` that say how the legacy format grades a folder.

use anyhow::Result;

use crate::model::{OnReject, Scoring};
use crate::workflows::import::kattis::data::Folder;
use crate::workflows::import::limits::amount;

const DEFAULT_ACCEPT_SCORE: f64 = 1.0;
const DEFAULT_REJECT_SCORE: f64 = 0.0;

/// How one folder is graded. A *grader* turns the verdicts and scores of the folder's children,
/// which are its cases and subfolders, into the verdict and the score of the folder.
pub struct GradingRules {
    pub(super) on_reject: OnReject,
    pub(super) grader_flags: Vec<String>,
    /// How the default grader combines scores, or `Custom` if the folder has a custom grader.
    pub(super) scoring: Scoring,
    /// The score of an accepted case, unless the output validator gives the scores.
    pub(super) accept_score: f64,
    /// The score of a rejected case.
    pub(super) reject_score: f64,
    /// The upper end of the folder's `range`, if that end is stated and finite.
    pub(super) max_score: Option<f64>,
}

impl GradingRules {
    /// Reads the rules of `folder`. Each key is inherited separately from the folders above.
    pub fn read(folder: &Folder) -> Result<Self> {
        let grader_flags = folder.inherited_value("grader_flags").words()?;
        let scoring = if folder.inherited_value("grading").as_text() == Some("custom") {
            Scoring::Custom
        } else {
            default_grader_scoring(&grader_flags)
        };
        let on_reject = folder
            .inherited_value("on_reject")
            .read("break or continue", parse_on_reject)?;
        let accept_score = read_score(folder, "accept_score")?;
        let reject_score = read_score(folder, "reject_score")?;
        let max_score = match folder.inherited_value("range").words()?.as_slice() {
            [_lower_end, upper_end, ..] => amount(upper_end),
            _ => None,
        };

        Ok(Self {
            on_reject: on_reject.unwrap_or(OnReject::Break),
            grader_flags,
            scoring,
            accept_score: accept_score.unwrap_or(DEFAULT_ACCEPT_SCORE),
            reject_score: reject_score.unwrap_or(DEFAULT_REJECT_SCORE),
            max_score,
        })
    }

    /// Whether a program of the package grades the folder, in place of the default grader.
    pub(super) fn has_custom_grader(&self) -> bool {
        self.scoring == Scoring::Custom
    }

    /// Whether the default grader is used and is given `flag`. The flags of a custom grader do not
    /// count, since only that grader knows what they mean.
    pub fn has_default_grader_flag(&self, flag: &str) -> bool {
        !self.has_custom_grader() && self.grader_flags.iter().any(|stated| stated == flag)
    }

    /// Whether a case of the folder may fail in a worse way than the folder's verdict shows. That
    /// needs judging to go on after a failure, and a grader that may not report the worst verdict.
    pub fn may_hide_failures(&self) -> bool {
        const HIDING_FLAGS: [&str; 4] = [
            "first_error",
            "accept_if_any_accepted",
            "ignore_sample",
            "always_accept",
        ];
        let has_hiding_flag = HIDING_FLAGS
            .iter()
            .any(|flag| self.has_default_grader_flag(flag));
        self.on_reject == OnReject::Continue && (self.has_custom_grader() || has_hiding_flag)
    }
}

/// Returns how the default grader combines scores when it gets `grader_flags`. The last of `sum`,
/// `avg`, `min` and `max` counts, and the default is the sum.
fn default_grader_scoring(grader_flags: &[String]) -> Scoring {
    let mut scoring = Scoring::Sum;
    for flag in grader_flags {
        match flag.as_str() {
            "sum" => scoring = Scoring::Sum,
            "avg" => scoring = Scoring::Mean,
            "min" => scoring = Scoring::Min,
            "max" => scoring = Scoring::Max,
            _ => {}
        }
    }
    scoring
}

/// Parses the value of `on_reject`.
fn parse_on_reject(word: &str) -> Option<OnReject> {
    match word {
        "break" => Some(OnReject::Break),
        "continue" => Some(OnReject::Continue),
        _ => None,
    }
}

/// Returns the score that `folder` states or inherits under `key`, or `None` if no file has `key`.
fn read_score(folder: &Folder, key: &str) -> Result<Option<f64>> {
    folder
        .inherited_value(key)
        .read("a score that is not negative", amount)
}

/// A folder with its rules, and its subfolders with their rules.
pub(super) struct GradedFolder<'a> {
    pub folder: &'a Folder,
    pub rules: GradingRules,
    pub subfolders: Vec<GradedFolder<'a>>,
}

impl<'a> GradedFolder<'a> {
    /// Reads the rules of `folder` and of every folder below it.
    pub(super) fn read(folder: &'a Folder) -> Result<Self> {
        let rules = GradingRules::read(folder)?;
        let mut subfolders = Vec::new();
        for subfolder in &folder.subfolders {
            subfolders.push(Self::read(subfolder)?);
        }
        Ok(Self {
            folder,
            rules,
            subfolders,
        })
    }

    /// Returns this folder and every folder below it. A folder comes before its subfolders.
    pub(super) fn with_descendants(&self) -> Vec<&Self> {
        let mut folders = vec![self];
        for subfolder in &self.subfolders {
            folders.extend(subfolder.with_descendants());
        }
        folders
    }

    /// Whether the rules of this folder, or of any folder below it, pass `test`.
    pub(super) fn has_rules_where(&self, test: impl Fn(&GradingRules) -> bool) -> bool {
        self.with_descendants()
            .iter()
            .any(|graded| test(&graded.rules))
    }
}
