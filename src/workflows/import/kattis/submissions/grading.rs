//! How a package's way of grading changes what the folders of `submissions/` promise.

use anyhow::Result;

use super::verdicts::{ANY_VERDICT, VerdictRule};
use crate::model::{Draft, Scale};
use crate::workflows::import::kattis::data::Folder;
use crate::workflows::import::kattis::legacy_scores::GradingRules;
use crate::workflows::import::kattis::{Kattis, Version};

/// The facts about a problem's grading that matter to the expectations of its submissions.
pub(super) struct ProblemGrading {
    pub version: Version,
    /// Whether a submission gets a score: some group has points, or the problem has an objective.
    pub has_score: bool,
    /// Whether a case can be partly correct.
    pub has_partial_credit: bool,
    /// Whether a case may fail in a worse way than the verdict of the whole submission shows.
    may_hide_failures: bool,
    /// Whether some folder of cases is accepted however its cases fail.
    always_accepts: bool,
}

impl ProblemGrading {
    /// Collects the facts from `data`, the tree of `data/`, and from `problem`, which must already
    /// have its checker and its points.
    pub(super) fn read(kattis: &Kattis, data: &Folder, problem: &Draft) -> Result<Self> {
        let mut legacy_rules = Vec::new();
        if kattis.has_legacy_grading(data) {
            for folder in data.with_descendants() {
                legacy_rules.push(GradingRules::read(folder)?);
            }
        }

        let has_points = problem.whole.points.is_some()
            || problem.groups.iter().any(|group| group.points.is_some());
        let has_output_validator =
            problem.programs.checker.is_some() || problem.programs.interactor.is_some();
        let has_case_with_full_score = problem
            .cases
            .iter()
            .any(|case| matches!(case.settings.full_score, Some(Scale::OutOf(_))));

        Ok(Self {
            version: kattis.version,
            has_score: has_points || problem.settings.objective.is_some(),
            has_partial_credit: has_output_validator && has_case_with_full_score,
            may_hide_failures: legacy_rules.iter().any(GradingRules::may_hide_failures),
            always_accepts: legacy_rules
                .iter()
                .any(|rules| rules.has_default_grader_flag("always_accept")),
        })
    }

    /// Returns the rule for the verdicts of the submissions in `submissions/FOLDER`. Returns `None`
    /// if the format does not know a folder of that name.
    pub(super) fn rule_of_folder(&self, folder: &str) -> Option<VerdictRule> {
        let mut rule = VerdictRule::of_folder(folder, self.version)?;

        // The folder names only the verdict of the whole submission. If a grader can hide failures
        // behind that verdict, a single case may get any verdict.
        let permits_any_verdict = if folder == "accepted" {
            self.always_accepts
        } else {
            self.may_hide_failures
        };
        if permits_any_verdict {
            // Only a verdict that was permitted so far may still meet the requirement.
            rule.required = &rule.required & &rule.permitted;
            rule.permitted = ANY_VERDICT.iter().copied().collect();
        }
        Some(rule)
    }
}
