//! What `record` prints.

use super::{Invocation, Reporter, text};
use crate::model::{Recorded, Verdict};
use crate::support::Diagnostic;
use crate::workflows::record::{RecordFailure, RecordReport};

/// Returns the line that says what was recorded for one case. `part` is the part of the problem
/// that the answer belongs to, if the problem has parts.
pub(super) fn recorded_line(
    problem: &str,
    case: &str,
    part: Option<&str>,
    recorded: Recorded,
) -> String {
    let case_name = text::escape(format!("{problem}::{case}"));
    let action = match recorded {
        Recorded::Answer => "recorded its answer",
        Recorded::ReplacedAnswer => "replaced its answer",
        Recorded::Checksum => "recorded its checksum",
    };
    match part {
        Some(part) => format!("{case_name}: {action} for {}\n", text::escape(part)),
        None => format!("{case_name}: {action}\n"),
    }
}

/// Prints an error for each thing that was not recorded, and then how many answers were recorded.
pub(crate) fn print_result(recording: &RecordReport, reporter: &Reporter) {
    for (name, refusal) in &recording.refusals {
        let reason = describe_refusal(refusal, reporter.invocation());
        let error = Diagnostic::new(format!("{}: {reason}", text::escape(name)));
        reporter.errors([&error]);
    }
    reporter.errors(&recording.errors);
    reporter.say(format!(
        "Recorded {}.\n",
        text::count(recording.recorded, "answer")
    ));
}

/// Returns why an answer was not recorded.
fn describe_refusal(refusal: &RecordFailure, invocation: &Invocation) -> String {
    match refusal {
        RecordFailure::DoesNotCompile(error) => error.to_string(),
        RecordFailure::Unsound(solution, outcome) => {
            let reason = invocation.describe_outcome(outcome);
            describe_bad_verdict(solution, outcome.verdict, &reason)
        }
        RecordFailure::NeedsRawFiles(solution) => {
            let reason = "saved answers are decoded, and then this one would not match; \
                          set `raw_files = true`";
            describe_bad_verdict(solution, Verdict::WA, reason)
        }
        RecordFailure::CannotJudge(reason) => invocation.describe_reason(reason),
        RecordFailure::CannotWrite(error) => error.to_string(),
    }
}

/// Says that the output of `solution` was not recorded because of its verdict.
fn describe_bad_verdict(solution: &str, verdict: Verdict, reason: &str) -> String {
    format!("not recorded, since `{solution}` gets {verdict}: {reason}")
}
