//! The words for why a case has its verdict.
//!
//! These are methods of [`Invocation`], since some reasons suggest a command.

use super::calls::describe_call_obstacle;
use super::differences::{
    describe_difference, describe_json_difference, describe_unreadable_answer,
};
use super::hints::{describe_hint, hint_lines, hints_of};
use super::programs::{
    describe_compile_error, describe_failure, describe_malfunction, describe_malfunction_of_author,
    helper_message,
};
use crate::model::{Outcome, Reason, Score, SkipReason};
use crate::render::text::{self, escape};
use crate::render::{Invocation, scores};

/// This many characters are shown of the reason that the user gave for skipping a case.
const MAX_SKIP_REASON_CHARS: usize = 500;

impl Invocation {
    /// Returns the reason for an outcome, followed by a line for each hint.
    pub(in crate::render) fn describe_outcome(&self, outcome: &Outcome) -> String {
        self.describe_reason(&outcome.reason) + &hint_lines(hints_of(outcome).map(describe_hint))
    }

    /// Returns why a case has its verdict. The first line is a summary, and more lines may follow.
    /// The text is empty for a case that was simply accepted.
    pub(crate) fn describe_reason(&self, reason: &Reason) -> String {
        match reason {
            Reason::Accepted => String::new(),
            Reason::Scored(score, message) => describe_score(*score, message),
            Reason::NoOutputFile(name) => {
                format!("the solution did not write the file `{}`", escape(name))
            }
            Reason::NotCompared => "not compared".into(),
            Reason::NoAnswer => "there is no answer to check the output against".into(),
            Reason::Differs(difference) => describe_difference(difference),
            Reason::JsonDiffers(difference) => describe_json_difference(difference),
            Reason::TooManyNearItems => {
                "too many items of an unordered list are within the tolerance of each other, so \
                 matching them would take too long; lower `tolerance`, or write a checker"
                    .into()
            }
            Reason::AnswerNotJson(fault) => describe_unreadable_answer(fault),
            Reason::Rejected(role, message) if message.is_empty() => {
                format!("the {role} rejected the output, and gave no reason")
            }
            Reason::Rejected(_, message) => helper_message(message),
            Reason::Failed(failure) => describe_failure(failure),
            Reason::DoesNotCompile(error) => describe_compile_error(error),
            Reason::HelperFailed(role, malfunction) => {
                describe_malfunction(&format!("the {role}"), malfunction)
            }
            Reason::AuthorFailed(solution, malfunction) => {
                describe_malfunction_of_author(solution, malfunction)
            }
            Reason::ChecksumMismatch { filter, author } => {
                self.describe_checksum_mismatch(filter, author.as_deref())
            }
            Reason::Uncounted(obstacle) => self.describe_count_obstacle(obstacle),
            Reason::RunnerError(error) => text::diagnostic(error),
            Reason::NeedsInput => {
                "the solution reads input, but this case has only an answer; add the input as \
                 NAME.in, which may be empty, or set `optional = true` if inputs are private"
                    .into()
            }
            Reason::Untimed => {
                "this system does not report CPU time, so nothing can be timed".into()
            }
            Reason::CallsUntimed(obstacle) => describe_call_obstacle(obstacle),
            Reason::LeftOut(SkipReason::Skipped(skip_reason)) => {
                text::escape_and_clip(skip_reason, MAX_SKIP_REASON_CHARS)
            }
            Reason::LeftOut(SkipReason::InputAbsent) => {
                "the case is optional, and its input is missing".into()
            }
            // The report lists the whole error elsewhere, so its first line is enough here.
            Reason::BlockedByError(error) => {
                escape(error.message.lines().next().unwrap_or_default())
            }
            Reason::AfterFailure => "an earlier case failed".into(),
            Reason::GroupEnded => "the group already failed on an earlier case".into(),
        }
    }

    /// Says that the generated case named by `case_filter` no longer matches its checksum, and how
    /// to accept the change. `author` is the solution whose answer has changed, or `None` if the
    /// input has changed.
    fn describe_checksum_mismatch(&self, case_filter: &str, author: Option<&str>) -> String {
        let change = match author {
            Some(solution) => format!(
                "`{}` no longer gives the answer that matches the checksum",
                escape(solution)
            ),
            None => "the generator no longer makes the input that matches the checksum, or the \
                     case's keys were edited"
                .into(),
        };
        let command = self.record_again_command(case_filter);
        format!("{change}; undo the change, or accept it with `{command}`")
    }
}

/// Returns the share of the points that a case earns, if that is less than all, and then the
/// `message` of the checker or the interactor, if there is one.
fn describe_score(score: Score, message: &str) -> String {
    let mut parts = Vec::new();
    if let Score::Share(share) = score
        && share < 1.0
    {
        parts.push(format!("it earns {}", scores::percent(share)));
    }
    if !message.is_empty() {
        parts.push(helper_message(message));
    }
    parts.join(": ")
}
