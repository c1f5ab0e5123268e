//! The convention of testlib, which Codeforces and Polygon use.
//!
//! A checker gets `INPUT OUTPUT ANSWER`. An interactor gets the same, but writes `OUTPUT` itself.
//! Both answer with their exit code, and print their message and any score on standard error.

use super::{CheckerFiles, Convention, Features, InteractorFiles, parse_score, read_only_files};
use crate::execute::{Argument, End};
use crate::judge::decision::{Decision, ReportedScore};
use crate::judge::helper_run::HelperRun;
use crate::model::Malfunction;
use crate::plugin::protocol::Note;

// These are the exit codes of testlib.
const OK: i32 = 0;
const WRONG_ANSWER: i32 = 1;
const PRESENTATION_ERROR: i32 = 2;
/// A checker blames itself with this code, and a validator rejects its input.
const FAIL: i32 = 3;
/// The output has something left over after its last expected token.
const DIRT: i32 = 4;
const POINTS: i32 = 7;
const UNEXPECTED_EOF: i32 = 8;

/// The convention `protocol = "testlib"`.
pub(super) struct Testlib;

impl Convention for Testlib {
    fn features(&self) -> Features {
        Features {
            interactor_writes_output_file: true,
            ..Features::USUAL
        }
    }

    fn checker_arguments(&self, files: &CheckerFiles<'_>) -> Vec<Argument> {
        read_only_files(&[Some(files.input), Some(files.output), files.answer])
    }

    fn interactor_arguments(&self, files: &InteractorFiles) -> Vec<Argument> {
        vec![
            Argument::ReadOnly(files.input.clone()),
            Argument::Writable(files.output.clone()),
            Argument::ReadOnly(files.answer.clone()),
        ]
    }

    fn has_accepted(&self, end: &End, _notes: &[Note]) -> bool {
        matches!(end, End::Code(OK | POINTS))
    }

    fn read_decision(&self, run: &HelperRun<'_>) -> Result<Decision, Malfunction> {
        let End::Code(exit_code) = run.exit.end else {
            return Err(run.crash());
        };
        // The exit code of testlib's `_pc(n)` is `n`, so only the message tells `_pc` from the
        // other results.
        if let Some(rest_of_line) = run.stderr_line_after("partially correct") {
            return read_partial_credit(&rest_of_line, run.message());
        }
        match exit_code {
            OK => Ok(Decision::accept(run.message())),
            POINTS => read_points(run.message()),
            WRONG_ANSWER | PRESENTATION_ERROR | DIRT | UNEXPECTED_EOF => {
                // A crash of Python or Java has the same exit code as a wrong answer.
                if run.stderr_shows_crash() {
                    Err(run.crash())
                } else {
                    Ok(Decision::reject(run.message()))
                }
            }
            _ => Err(run.crash()),
        }
    }

    fn read_validator_decision(&self, run: &HelperRun<'_>) -> Result<Decision, Malfunction> {
        match run.exit.end {
            End::Code(OK) => Ok(Decision::accept(String::new())),
            End::Code(FAIL) => Ok(Decision::reject(run.message())),
            _ => Err(run.crash()),
        }
    }
}

/// Reads the result of testlib's `_pc(n)`, which prints `partially correct (n) ...`. `rest_of_line`
/// is the text after `partially correct`, and `message` is the helper's whole message.
fn read_partial_credit(rest_of_line: &str, message: String) -> Result<Decision, Malfunction> {
    if let Some(after_bracket) = rest_of_line.strip_prefix(" (")
        && let Some((number_text, _)) = after_bracket.split_once(')')
        && let Ok(number) = number_text.parse()
    {
        return Ok(Decision::Accept {
            score: ReportedScore::OnStatedScale(number),
            message,
        });
    }
    Err(Malfunction::NoScore(message))
}

/// Reads the result of testlib's `quitp` from the first line of `whole_message` that has the form
/// `points NUMBER MESSAGE`.
fn read_points(whole_message: String) -> Result<Decision, Malfunction> {
    let mut lines = whole_message.lines();
    let Some(rest_of_line) = lines.find_map(|line| line.strip_prefix("points ")) else {
        return Err(Malfunction::NoScore(whole_message));
    };
    let (points, message) = rest_of_line.split_once(' ').unwrap_or((rest_of_line, ""));
    Ok(Decision::Accept {
        score: ReportedScore::OnCaseScale(parse_score(points)?),
        message: message.trim().to_owned(),
    })
}

/// Returns true if a helper ended as testlib does when it blames itself: with the exit code
/// [`FAIL`], and a line that starts with `FAIL `.
pub(super) fn has_reported_own_failure(run: &HelperRun<'_>) -> bool {
    run.exit.end == End::Code(FAIL) && run.stderr_line_after("FAIL ").is_some()
}
