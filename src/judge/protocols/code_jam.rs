//! The convention of those Code Jam judges that answer with their exit code.
//!
//! A checker gets `INPUT OUTPUT ANSWER`, and prints its message on standard error.

use super::{CheckerFiles, Convention, Features, read_only_files};
use crate::execute::{Argument, End};
use crate::judge::decision::Decision;
use crate::judge::helper_run::{HelperRun, contains};
use crate::model::Malfunction;

// These are the exit codes of a Code Jam judge.
const ACCEPTED: i32 = 0;
const REJECTED: i32 = 1;

/// With one of these phrases, a Code Jam judge says that it or the answer is at fault. Apart from
/// the phrase, the judge ends as it does for a wrong output.
const JUDGE_ERROR_PHRASES: [&str; 7] = [
    "JUDGE_ERROR",
    "INTERNAL_ERROR",
    "Our output is ",
    "Invalid generator output",
    "Error in I/O generator",
    "Error in IO generator",
    "Bug in the IO generator",
];

/// The convention `protocol = "codejam"`.
pub(super) struct CodeJam;

impl Convention for CodeJam {
    fn features(&self) -> Features {
        Features {
            // Some judges reject by raising an exception, which gives the same exit code.
            exit_code_of_rejecting_crash: Some(REJECTED),
            ..Features::USUAL
        }
    }

    fn checker_arguments(&self, files: &CheckerFiles<'_>) -> Vec<Argument> {
        read_only_files(&[Some(files.input), Some(files.output), files.answer])
    }

    fn read_decision(&self, run: &HelperRun<'_>) -> Result<Decision, Malfunction> {
        match run.exit.end {
            End::Code(ACCEPTED) => Ok(Decision::accept(run.message())),
            End::Code(REJECTED) if reports_judge_error(&run.exit.stderr, run) => {
                Err(Malfunction::ReportedJudgeError(run.message()))
            }
            End::Code(REJECTED) if !run.stderr_shows_crash() => Ok(Decision::reject(run.message())),
            // The judge crashed, with the code of a rejection or in another way, or gave an unknown
            // code.
            _ => Err(run.crash()),
        }
    }
}

/// Returns true if a Code Jam judge blames itself or the answer in `message`. A phrase that the
/// solution wrote in `run` does not count, because the judge may only be quoting it.
pub(super) fn reports_judge_error(message: &[u8], run: &HelperRun<'_>) -> bool {
    JUDGE_ERROR_PHRASES
        .iter()
        .any(|phrase| contains(message, phrase) && !run.solution_wrote(phrase))
}
