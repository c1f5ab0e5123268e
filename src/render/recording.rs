//! What `record` prints.

use super::{Invocation, Reporter, text};
use crate::model::{Recorded, Verdict};
use crate::support::Diagnostic;
use crate::workflows::record::{NotRecorded, RecordFailure, RecordReport};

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
pub(crate) fn print_result(report: &RecordReport, reporter: &Reporter) {
    for NotRecorded { subject, failure } in &report.failures {
        let reason = describe_failure(failure, reporter.invocation());
        let error = Diagnostic::new(format!("{}: {reason}", text::escape(subject)));
        reporter.errors([&error]);
    }
    reporter.errors(&report.errors);
    reporter.say(format!(
        "Recorded {}.\n",
        text::count(report.recorded, "answer")
    ));
}

/// Returns why an answer was not recorded.
fn describe_failure(failure: &RecordFailure, invocation: &Invocation) -> String {
    match failure {
        RecordFailure::DoesNotCompile(error) => error.to_string(),
        RecordFailure::SolutionFails { solution, outcome } => {
            let reason = invocation.describe_outcome(outcome);
            describe_bad_verdict(solution, outcome.verdict, &reason)
        }
        RecordFailure::NeedsRawFiles(solution) => {
            let reason = "casebook decodes saved answers, and this output would not match after \
                          decoding; set `raw_files = true`";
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
