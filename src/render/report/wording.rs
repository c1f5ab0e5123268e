//! Puts the result of a case into words.

use crate::model::{CaseReport, CaseResult, Reason, Score, Verdict};
use crate::render::{Invocation, excerpts, text, words};

/// A report keeps this many lines of a case's standard error, unless `--stderr` asks for all.
const MAX_STDERR_LINES: usize = 20;

/// What the words of a report depend on, beside the results.
#[derive(Default)]
pub(crate) struct Wording {
    /// Makes the commands that a report suggests.
    pub invocation: Invocation,
    pub keeps_whole_stderr: bool,
}

impl Wording {
    /// Returns the report of one case.
    pub(crate) fn case(&self, result: &CaseResult) -> CaseReport {
        let CaseResult {
            id,
            limits,
            outcome,
        } = result;
        let usage = outcome.usage;
        let hints: Vec<String> = words::hints_of(outcome)
            .map(|hint| self.invocation.describe_hint_for_case(hint, id))
            .collect();
        let mut stderr = text::escape_lines(&outcome.evidence.stderr);
        if !self.keeps_whole_stderr {
            stderr = text::abridge(&stderr, MAX_STDERR_LINES);
        }

        let mut report = CaseReport {
            id: id.clone(),
            verdict: outcome.verdict,
            failed: outcome.fails(),
            score: outcome.score.map(Score::number),
            is_raw_score: matches!(outcome.score, Some(Score::Raw(_))),
            best: outcome.best,
            best_in_run: outcome.best_in_run,
            cached: outcome.is_reused,
            cpu: usage.and_then(|usage| usage.cpu),
            wall: usage.map(|usage| usage.wall),
            peak_kib: usage.and_then(|usage| usage.peak).map(|bytes| bytes / 1024),
            killed: usage.is_some_and(|usage| usage.killed),
            time_limit: Some(limits.time),
            memory_limit_kib: limits.memory / 1024,
            input_bytes: outcome.evidence.input_bytes,
            message: self.invocation.describe_reason(&outcome.reason) + &words::hint_lines(&hints),
            hints,
            details: Vec::new(),
            warnings: words::warnings_of(outcome)
                .map(words::describe_hint)
                .collect(),
            stderr,
            rerun: None,
            timing: None,
        };
        if report.failed {
            report.details = excerpts::all_details(outcome);
            // A compile error belongs to no single case, and `run` would show nothing wrong with
            // calls that cannot be timed, or with instructions that cannot be counted.
            if matches!(outcome.reason, Reason::CallsUntimed(_)) {
                report.rerun = Some(self.invocation.time_calls_again_command(id));
            } else if matches!(outcome.reason, Reason::Uncounted(_)) {
                report.rerun = Some(self.invocation.count_again_command(id));
            } else if outcome.verdict != Verdict::CE {
                report.rerun = Some(self.invocation.rerun_command(id));
            }
        }
        report
    }
}

/// Escapes the words of a case that was read from a file. Formats take a report's words to be safe
/// to show, and a file does not promise that.
pub(super) fn escape_saved_case(saved: &CaseReport) -> CaseReport {
    let mut case = saved.clone();
    escape_each_line(&mut case.message);
    escape_each_line(&mut case.stderr);
    for line in case.hints.iter_mut().chain(&mut case.warnings) {
        escape_each_line(line);
    }
    if let Some(rerun) = &mut case.rerun {
        escape_each_line(rerun);
    }
    for detail in &mut case.details {
        escape_each_line(&mut detail.title);
        escape_each_line(&mut detail.text);
    }
    case
}

fn escape_each_line(text: &mut String) {
    let lines: Vec<String> = text.split('\n').map(text::escape).collect();
    *text = lines.join("\n");
}
