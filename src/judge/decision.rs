//! Turns the decision of a checker, an interactor or a validator into the reason for a verdict.
//!
//! Each convention in `protocols` reads a helper's run into a [`Decision`]. The rules here then
//! hold for all conventions: broken limits, further passes, and the scale of scores.

use super::helper_run::{HelperRun, has_code_of_success, with_sandbox_hint};
use super::passes::Pass;
use super::{BuiltHelper, failure};
use crate::model::{Malfunction, Reason, Scale, Score, Settings, Verdict};
use crate::plugin::api::case::NEXT_PASS;

/// What a helper has decided, whatever its convention. A `message` is its text for the user.
pub(super) enum Decision {
    Accept {
        score: ReportedScore,
        message: String,
    },
    Reject {
        message: String,
    },
    /// The helper tried to read the answer, and the case has none.
    NeedsAnswer,
}

impl Decision {
    /// Returns an acceptance that comes with no score.
    pub(super) fn accept(message: String) -> Self {
        Self::Accept {
            score: ReportedScore::Absent,
            message,
        }
    }

    /// Returns a rejection.
    pub(super) fn reject(message: String) -> Self {
        Self::Reject { message }
    }
}

/// The number that a helper gives with an acceptance.
pub(super) enum ReportedScore {
    Absent,
    /// A number on the case's scale.
    OnCaseScale(f64),
    /// A share of full credit, from 0 to 1.
    Share(f64),
    /// A number that has no usual scale, so the problem must state one with `full_score`.
    OnStatedScale(f64),
}

impl BuiltHelper<'_> {
    /// Returns what this checker or interactor decided in `run`, or how it failed. `pass` is the
    /// pass that has just run, or `None` if the case allows only one.
    pub(super) fn read_reason(
        &self,
        run: &HelperRun<'_>,
        settings: &Settings,
        pass: Option<&Pass<'_>>,
    ) -> Reason {
        if let Some(failure) = failure::broken_limit(run.exit) {
            return self.judge_error(Malfunction::Failed(failure, None));
        }
        let decision = match self.convention().read_decision(run) {
            Ok(decision) => decision,
            Err(malfunction) => return self.judge_error(malfunction),
        };
        let asks_for_next_pass = run.feedback_file(NEXT_PASS).is_some();
        let reason = if asks_for_next_pass {
            self.reason_before_next_pass(decision, settings, pass)
        } else {
            self.reason_for(decision, settings)
        };
        with_hint_after_code_of_success(reason, run)
    }

    /// Returns what this validator decided in `run`, or how it failed.
    pub(super) fn read_validator_reason(&self, run: &HelperRun<'_>) -> Reason {
        if let Some(failure) = failure::broken_limit(run.exit) {
            return self.judge_error(Malfunction::Failed(failure, None));
        }
        match self.convention().read_validator_decision(run) {
            // A validator gives no score, so the case's settings for scores do not apply to it.
            Ok(decision) => self.reason_for(decision, &Settings::default()),
            Err(malfunction) => self.judge_error(malfunction),
        }
    }

    /// Returns the reason for the decision of a helper that has also asked for another pass.
    /// `pass` is the pass that has just run, or `None` if the case allows only one.
    fn reason_before_next_pass(
        &self,
        decision: Decision,
        settings: &Settings,
        pass: Option<&Pass<'_>>,
    ) -> Reason {
        let allowed_passes = settings.passes();
        let has_pass_left = pass.is_some_and(|pass| pass.earlier_passes + 1 < allowed_passes);
        let may_reject = self
            .convention()
            .features()
            .may_reject_after_asking_for_pass;
        match decision {
            // Only the last pass gives a score, so any score of this pass is ignored.
            Decision::Accept { .. } if has_pass_left => Reason::Accepted,
            Decision::Accept { .. } => self.judge_error(Malfunction::TooManyPasses(allowed_passes)),
            // In most conventions, only a helper that accepts may ask for another pass.
            Decision::Reject { .. } if !may_reject => self.judge_error(Malfunction::Contradiction),
            Decision::Reject { .. } | Decision::NeedsAnswer => self.reason_for(decision, settings),
        }
    }

    /// Returns the reason for a helper's final decision. A score that does not fit the case's
    /// `settings` is a judge error.
    fn reason_for(&self, decision: Decision, settings: &Settings) -> Reason {
        match decision {
            Decision::Accept { score, message } => {
                match reason_for_acceptance(score, message, settings) {
                    Ok(reason) => reason,
                    Err(malfunction) => self.judge_error(malfunction),
                }
            }
            Decision::Reject { message } => Reason::Rejected(self.role, message),
            Decision::NeedsAnswer => Reason::NoAnswer,
        }
    }
}

/// Adds the sandbox's hint to the `reason` of a helper that exited with a code of success, and yet
/// gave less than `AC`. In some conventions, such as that of CMS, the exit code is 0 for a wrong
/// output too. After any other exit code, the helper's message has the hint already.
fn with_hint_after_code_of_success(reason: Reason, run: &HelperRun<'_>) -> Reason {
    if !has_code_of_success(run.exit) || reason.verdict() == Verdict::AC {
        return reason;
    }
    match reason {
        Reason::Rejected(role, message) => {
            Reason::Rejected(role, with_sandbox_hint(message, run.exit))
        }
        Reason::Scored(score, message) => {
            Reason::Scored(score, with_sandbox_hint(message, run.exit))
        }
        other => other,
    }
}

/// Puts the score that a helper `reported` on the scale of the case's `settings`, and returns the
/// reason with that score. Fails if a needed score is absent, has no scale, or is out of range.
fn reason_for_acceptance(
    reported: ReportedScore,
    message: String,
    settings: &Settings,
) -> Result<Reason, Malfunction> {
    let case_scale = settings.scale();
    let score = match reported {
        // A raw score has no maximum, so neither full credit nor a share of it gives a number.
        ReportedScore::Absent | ReportedScore::Share(_) if case_scale == Scale::Raw => {
            return Err(Malfunction::NoScore(message));
        }
        ReportedScore::Absent => Score::FULL,
        // The helper gave a number, but the settings give every valid output full credit.
        _ if case_scale == Scale::Ignored => Score::FULL,
        ReportedScore::OnStatedScale(_) if settings.full_score.is_none() => {
            return Err(Malfunction::PartialScoreWithoutScale(message));
        }
        ReportedScore::Share(share) => score_on_scale(share, Scale::OutOf(1.0))?,
        ReportedScore::OnCaseScale(number) | ReportedScore::OnStatedScale(number) => {
            score_on_scale(number, case_scale)?
        }
    };
    if score == Score::FULL && message.is_empty() {
        Ok(Reason::Accepted)
    } else {
        Ok(Reason::Scored(score, message))
    }
}

/// Returns the score that `number` means on `scale`, or fails if the number is out of range.
fn score_on_scale(number: f64, scale: Scale) -> Result<Score, Malfunction> {
    scale
        .score(number)
        .ok_or(Malfunction::OutOfRange(number, scale))
}
