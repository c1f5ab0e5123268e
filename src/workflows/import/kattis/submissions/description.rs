//! Gathers all that a package says about one submission: by the submission's folder, by DOMjudge's
//! tags in its comments, and in `submissions.yaml`.

use std::collections::BTreeMap;

use anyhow::Result;

use super::grading::ProblemGrading;
use super::requirements::{ClosestExpectation, REQUIREMENT_KEYS, Requirements};
use super::verdicts::{KattisVerdict, VerdictRule, VerdictSet};
use crate::build::is_entry_point;
use crate::model::{Expectation, ExpectedScore, Group, Verdict};
use crate::workflows::import::kattis::Version;
use crate::workflows::import::kattis::domjudge::Tags;
use crate::workflows::import::names::glob_matches;
use crate::workflows::import::program::ProgramKind;
use crate::workflows::import::source::Entry;
use crate::workflows::import::yaml::Node;

/// What the package says about one submission.
#[derive(Default)]
pub(super) struct SubmissionDescription {
    whole_problem: Requirements,
    /// The requirements for single groups, by the name of the group.
    groups: BTreeMap<String, Requirements>,
    /// The `language` in `submissions.yaml`, or null.
    pub language: Node,
    /// The `entrypoint` in `submissions.yaml`, or null.
    entry_point: Node,
    pub is_model_solution: bool,
    /// Whether the package requires something that casebook's expectations cannot state.
    pub has_unchecked_requirements: bool,
    /// The names of the groups whose requirements were removed because they contradict each other.
    pub contradictory_groups: Vec<String>,
}

impl SubmissionDescription {
    /// Describes the submission `name`, such as `accepted/a.py`, which lies in `folder`, such as
    /// `accepted`. `tags` are from the submission's comments, `config` is `submissions.yaml`, and
    /// `groups` are the problem's groups of cases.
    pub(super) fn read(
        folder: &str,
        name: &str,
        tags: Tags,
        config: &Node,
        grading: &ProblemGrading,
        groups: &[Group],
    ) -> Result<Self> {
        let mut description = Self::default();
        let mut folder_rule = None;
        if folder == "partially_accepted" && grading.has_score {
            description.whole_problem.score = Some(ExpectedScore::Partial);
        } else {
            folder_rule = grading.rule_of_folder(folder);
        }

        if !tags.verdicts.is_empty() {
            folder_rule = Some(rule_from_tags(tags.verdicts, folder_rule));
        }
        for score in tags.scores {
            description
                .whole_problem
                .require_score(ExpectedScore::exactly(score));
        }

        for (pattern, entry) in config.entries()? {
            let pattern = pattern.trim_end_matches('/');
            if !glob_matches(pattern, folder) && !glob_matches(pattern, name) {
                continue;
            }
            // An entry under the folder's own name changes the folder's rule. An entry under any
            // other pattern adds a further rule.
            if pattern == folder
                && let Some(rule) = &mut folder_rule
            {
                rule.override_with(entry)?;
                description.whole_problem.add_time_limit_use(entry)?;
                description.whole_problem.add_score(entry)?;
            } else {
                description.whole_problem.add_entry(entry)?;
            }
            description.read_other_keys(entry, groups)?;
        }

        if let Some(rule) = folder_rule {
            description.whole_problem.rules.push(rule);
        }
        if !grading.has_score {
            description.remove_expected_scores();
        }
        description.remove_contradictory_groups();
        Ok(description)
    }

    /// Reads the keys of `entry`, an entry of `submissions.yaml`, that are not requirements for the
    /// whole problem. A key that is not known is taken as a pattern for the names of `groups`.
    fn read_other_keys(&mut self, entry: &Node, groups: &[Group]) -> Result<()> {
        for (key, value) in entry.entries()? {
            match key.as_ref() {
                "language" => self.language = value.clone(),
                "entrypoint" => self.entry_point = value.clone(),
                "model_solution" => self.is_model_solution = value.as_text() == Some("true"),
                "authors" => {}
                key if REQUIREMENT_KEYS.contains(&key) => {}
                pattern => self.add_group_requirements(pattern, value, groups)?,
            }
        }
        Ok(())
    }

    /// Adds what `entry` requires to each of `groups` whose name matches `pattern`. If no group
    /// matches, or `entry` is anything but a map of known keys, sets `has_unchecked_requirements`.
    fn add_group_requirements(
        &mut self,
        pattern: &str,
        entry: &Node,
        groups: &[Group],
    ) -> Result<()> {
        let matching_groups: Vec<&Group> = groups
            .iter()
            .filter(|group| glob_matches(pattern, &group.name))
            .collect();
        if matching_groups.is_empty() || !entry.is_map() {
            self.has_unchecked_requirements = true;
            return Ok(());
        }

        for (key, _value) in entry.entries()? {
            if !REQUIREMENT_KEYS.contains(&key.as_ref()) {
                self.has_unchecked_requirements = true;
            }
        }
        for group in matching_groups {
            let requirements = self.groups.entry(group.name.clone()).or_default();
            requirements.add_entry(entry)?;
        }
        Ok(())
    }

    /// Whether casebook builds the program that the package means. casebook has found `kind` from
    /// the files of `submission`, but `submissions.yaml` may state another language or entry point.
    pub(super) fn is_built_as_stated(&self, kind: ProgramKind, submission: &Entry) -> bool {
        // A folder with its own scripts is built and started by those scripts.
        let Some(language) = kind.language() else {
            return true;
        };
        if let Some(stated_language) = self.language.as_text()
            && stated_language != language.kattis_name()
        {
            return false;
        }
        match self.entry_point.as_text() {
            Some(entry_point) if submission.is_folder => is_entry_point(entry_point),
            _ => true,
        }
    }

    /// Whether no submission can meet all the requirements for the whole problem.
    pub(super) fn is_contradictory(&self) -> bool {
        self.whole_problem.are_contradictory()
    }

    /// Returns the expectation for the submission, and sets `has_unchecked_requirements` if the
    /// expectation leaves something out. Returns `None` if the package promises nothing for the
    /// submission. The description must not be contradictory.
    pub(super) fn build_expectation(&mut self, grading: &ProblemGrading) -> Option<Expectation> {
        let mut group_expectations = Vec::new();
        for (name, requirements) in &self.groups {
            if let Some(closest) = requirements.to_expectation(grading) {
                self.has_unchecked_requirements |= closest.is_incomplete;
                group_expectations.push((name.clone(), closest.expectation));
            } else if requirements.is_ignored_for_time_limit {
                // The expectation of a group needs a verdict or a score.
                self.has_unchecked_requirements = true;
            }
        }

        let has_only_group_rules =
            self.whole_problem.rules.is_empty() && !group_expectations.is_empty();
        let mut expectation = match self.whole_problem.to_expectation(grading) {
            Some(ClosestExpectation {
                expectation,
                is_incomplete,
            }) => {
                self.has_unchecked_requirements |= is_incomplete;
                expectation
            }
            None if has_only_group_rules => Expectation::default(),
            None => return None,
        };

        if self.whole_problem.is_ignored_for_time_limit {
            expectation.sets_time_limit = Some(false);
        } else if grading.version == Version::Modern
            && !expectation.is_accepted()
            && !expectation.permits(Verdict::TLE)
        {
            // In 2025-09, every submission that must not be too slow is a lower bound for the time
            // limit. Unless it is told so, casebook takes only an accepted submission as such a
            // bound.
            expectation.sets_time_limit = Some(true);
        }
        expectation.groups = group_expectations;
        Some(expectation)
    }

    /// Removes every required score, for a problem that has no scores. A removed score counts as an
    /// unchecked requirement.
    fn remove_expected_scores(&mut self) {
        for requirements in self.groups.values_mut() {
            if requirements.remove_score() {
                self.has_unchecked_requirements = true;
            }
        }
        if self.whole_problem.remove_score() {
            self.has_unchecked_requirements = true;
        }
    }

    /// Removes the requirements of each group in which they contradict each other, and remembers
    /// the group for a note. To keep some of them would be a guess at what the package means.
    fn remove_contradictory_groups(&mut self) {
        for (name, requirements) in &self.groups {
            if requirements.are_contradictory() {
                self.contradictory_groups.push(name.clone());
            }
        }
        for name in &self.contradictory_groups {
            self.groups.remove(name);
        }
    }
}

/// Returns the rule for a submission whose tags say that it gets one of `tagged_verdicts`. The
/// result replaces `folder_rule`, the rule of the submission's folder.
fn rule_from_tags(tagged_verdicts: VerdictSet, folder_rule: Option<VerdictRule>) -> VerdictRule {
    // If the tags say that the submission fails, its cases may also get the verdicts that its
    // folder permits. If the tags let it pass, or the folder has no rule, each case must be
    // accepted or get a tagged verdict.
    let may_pass = tagged_verdicts.contains(&KattisVerdict::Accepted);
    let mut permitted = match folder_rule {
        Some(rule) if !may_pass => rule.permitted,
        _ => VerdictSet::from([KattisVerdict::Accepted]),
    };
    permitted.extend(&tagged_verdicts);
    VerdictRule {
        permitted,
        required: tagged_verdicts,
    }
}
