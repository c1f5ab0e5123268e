//! The convention of testlib, which Codeforces and Polygon use.
//!
//! A checker gets `INPUT OUTPUT ANSWER`. An interactor gets the same, but writes `OUTPUT` itself.
//! Both answer with their exit code, and print their message and any score on standard error.

mod score;

use super::{CheckerFiles, Convention, Features, InteractorFiles, read_only_files};
use crate::execute::{Argument, End};
use crate::judge::decision::Decision;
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
        if let Some(decision) = score::read_scored_decision(run, exit_code)? {
            return Ok(decision);
        }
        match exit_code {
            OK => Ok(Decision::accept(run.message())),
            // This code promises a score, but none was found above.
            POINTS => Err(Malfunction::NoScore(run.message())),
            _ if is_rejection(exit_code) && !has_crashed(run, exit_code) => {
                Ok(Decision::reject(run.message()))
            }
            // The helper blamed itself with `FAIL`, crashed, or gave an unknown code.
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

/// Returns true if `exit_code` is one with which testlib rejects an output. A partial score
/// `_pc(n)` exits with `n`, and so may give such a code too.
fn is_rejection(exit_code: i32) -> bool {
    matches!(
        exit_code,
        WRONG_ANSWER | PRESENTATION_ERROR | DIRT | UNEXPECTED_EOF
    )
}

/// Returns the words with which testlib starts the message of a result that has this `exit_code`
/// and no score.
fn result_words(exit_code: i32) -> Option<&'static str> {
    match exit_code {
        OK => Some("ok"),
        WRONG_ANSWER => Some("wrong answer"),
        PRESENTATION_ERROR | DIRT => Some("wrong output format"),
        FAIL => Some("FAIL"),
        UNEXPECTED_EOF => Some("unexpected eof"),
        _ => None,
    }
}

/// Returns true if a helper in Python or Java has crashed, which gives the same exit code as a
/// wrong answer. If standard error starts with testlib's words for `exit_code`, such as
/// `wrong answer`, a later report of a crash is only a quotation.
fn has_crashed(run: &HelperRun<'_>, exit_code: i32) -> bool {
    let starts_with_result =
        result_words(exit_code).is_some_and(|words| run.exit.stderr.starts_with(words.as_bytes()));
    !starts_with_result && run.stderr_shows_crash()
}

/// Returns true if a helper ended as testlib does when it blames itself: with the exit code
/// [`FAIL`], and a line that starts with `FAIL `.
pub(super) fn has_reported_own_failure(run: &HelperRun<'_>) -> bool {
    run.exit.end == End::Code(FAIL) && run.has_own_stderr_line("FAIL ")
}
