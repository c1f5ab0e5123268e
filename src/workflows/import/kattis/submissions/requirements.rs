//! What a submission must achieve in one group or in the whole problem, and how that becomes one of
//! casebook's expectations.

use anyhow::Result;

use super::grading::ProblemGrading;
use super::verdicts::KattisVerdict::{Accepted, RunTimeError, TimeLimit, WrongAnswer};
use super::verdicts::{ANY_VERDICT, VerdictRule, VerdictSet, to_casebook_verdicts};
use crate::model::{Expectation, ExpectedScore, Verdict};
use crate::workflows::import::limits::amount;
use crate::workflows::import::yaml::Node;

/// The keys of an entry of `submissions.yaml` that [`Requirements`] reads.
pub(super) const REQUIREMENT_KEYS: [&str; 4] =
    ["permitted", "required", "score", "use_for_time_limit"];

/// What is asked of a submission in the whole problem, or in one group.
#[derive(Default)]
pub(super) struct Requirements {
    /// All of these rules must hold.
    pub rules: Vec<VerdictRule>,
    pub score: Option<ExpectedScore>,
    /// Whether two of the required ranges of scores do not overlap.
    has_disjoint_scores: bool,
    /// Whether the submission's running time must not affect the time limit.
    pub is_ignored_for_time_limit: bool,
}

/// The expectation that comes closest to some requirements.
pub(super) struct ClosestExpectation {
    pub expectation: Expectation,
    /// Whether the requirements ask for something that the expectation does not check.
    pub is_incomplete: bool,
}

impl Requirements {
    /// Adds everything that `entry`, an entry of `submissions.yaml`, requires.
    pub(super) fn add_entry(&mut self, entry: &Node) -> Result<()> {
        if let Some(rule) = VerdictRule::read(entry)? {
            self.rules.push(rule);
        }
        self.add_time_limit_use(entry)?;
        self.add_score(entry)
    }

    /// Adds what the key `use_for_time_limit` of `entry` requires, if the entry has the key.
    pub(super) fn add_time_limit_use(&mut self, entry: &Node) -> Result<()> {
        let value = entry.get("use_for_time_limit");
        let Some(text) = value.as_text() else {
            return Ok(());
        };
        match text.to_lowercase().as_str() {
            // A submission that is a lower bound for the time limit must never exceed the limit.
            "lower" => {
                let rule = VerdictRule::permitting(&[Accepted, WrongAnswer, RunTimeError]);
                self.rules.push(rule);
            }
            // A submission that is an upper bound must exceed the limit on some case.
            "upper" => {
                let rule = VerdictRule::permitting(ANY_VERDICT).requiring(&[TimeLimit]);
                self.rules.push(rule);
            }
            "false" => self.is_ignored_for_time_limit = true,
            "true" => {}
            _ => return Err(value.error("expected true, false, lower or upper")),
        }
        Ok(())
    }

    /// Adds the `score` of `entry`, which is a number or a range, if the entry has the key.
    pub(super) fn add_score(&mut self, entry: &Node) -> Result<()> {
        let score = entry.get("score");
        let numbers: Vec<Option<f64>> = score.words()?.iter().map(|word| amount(word)).collect();
        let expected = match numbers[..] {
            [] => return Ok(()),
            [Some(exact)] => ExpectedScore::exactly(exact),
            [Some(low), Some(high)] if low <= high => ExpectedScore::Between(low, high),
            _ => return Err(score.error("expected a number, or a list such as [minimum, maximum]")),
        };

        self.require_score(expected);
        Ok(())
    }

    /// Requires the score `expected`. Every range must hold, so only the overlap with an earlier
    /// range counts. If there is no overlap, the requirements become contradictory.
    pub(super) fn require_score(&mut self, mut expected: ExpectedScore) {
        if let Some(ExpectedScore::Between(earlier_low, earlier_high)) = self.score
            && let ExpectedScore::Between(low, high) = expected
        {
            let overlap_low = earlier_low.max(low);
            let overlap_high = earlier_high.min(high);
            if overlap_low <= overlap_high {
                expected = ExpectedScore::Between(overlap_low, overlap_high);
            } else {
                self.has_disjoint_scores = true;
            }
        }
        self.score = Some(expected);
    }

    /// Removes all that is required of the score. Returns whether a score was required.
    pub(super) fn remove_score(&mut self) -> bool {
        self.has_disjoint_scores = false;
        self.score.take().is_some()
    }

    /// Whether the requirements contradict each other, so that no submission can meet them all.
    pub(super) fn are_contradictory(&self) -> bool {
        let permitted = self.permitted_by_all_rules();
        let requires_forbidden_verdict = self
            .rules
            .iter()
            .any(|rule| rule.required.is_disjoint(&permitted));
        self.has_disjoint_scores || requires_forbidden_verdict
    }

    /// Returns the expectation that comes closest to these requirements, which must not be
    /// contradictory. Returns `None` if they ask for no verdict and no score.
    pub(super) fn to_expectation(&self, grading: &ProblemGrading) -> Option<ClosestExpectation> {
        let mut expectation = Expectation {
            score: self.score,
            ..Expectation::default()
        };
        if self.is_ignored_for_time_limit {
            expectation.sets_time_limit = Some(false);
        }
        if self.rules.is_empty() && self.score.is_some() {
            return Some(ClosestExpectation {
                expectation,
                is_incomplete: false,
            });
        }

        // Each rule has a set of verdicts of which one must occur, but an expectation has room for
        // only one set. The smallest set is chosen, since it asks the most.
        let permitted = self.permitted_by_all_rules();
        let required_sets: Vec<VerdictSet> = self
            .rules
            .iter()
            .map(|rule| &rule.required & &permitted)
            .collect();
        let expected = required_sets.iter().min_by_key(|set| set.len())?;
        let implies_all_sets = required_sets.iter().all(|set| expected.is_subset(set));

        let mut allowed = &permitted - expected;
        allowed.remove(&Accepted);
        expectation.expect = to_casebook_verdicts(expected);
        expectation.allow = to_casebook_verdicts(&allowed);
        // The format calls a case accepted whatever its score, so "partly correct" is no failure.
        if grading.has_partial_credit {
            expectation.allow.push(Verdict::PC);
        }
        Some(ClosestExpectation {
            expectation,
            is_incomplete: !implies_all_sets,
        })
    }

    /// Returns the verdicts that no rule forbids.
    fn permitted_by_all_rules(&self) -> VerdictSet {
        let mut permitted: VerdictSet = ANY_VERDICT.iter().copied().collect();
        for rule in &self.rules {
            permitted.retain(|verdict| rule.permitted.contains(verdict));
        }
        permitted
    }
}
