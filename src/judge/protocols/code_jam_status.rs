//! The convention of those Code Jam judges that write their verdict to a file.
//!
//! A checker gets `INPUT OUTPUT ANSWER STATUS` and exits with 0. In the file `STATUS` it writes
//! `status: VALID` or `status: INVALID`, and perhaps `status_message: 'TEXT'`.

use super::code_jam::reports_judge_error;
use super::{CheckerFiles, Convention, Features, read_only_files};
use crate::execute::{Argument, End};
use crate::judge::decision::Decision;
use crate::judge::helper_run::HelperRun;
use crate::model::Malfunction;

/// The judge is told to write its verdict to this file, in the folder where it starts.
const STATUS_FILE: &str = "status.txt";

/// The convention `protocol = "codejam-status"`.
pub(super) struct CodeJamStatus;

impl Convention for CodeJamStatus {
    fn features(&self) -> Features {
        Features {
            feedback_files: &[STATUS_FILE],
            ..Features::USUAL
        }
    }

    fn checker_arguments(&self, files: &CheckerFiles<'_>) -> Vec<Argument> {
        let mut arguments = read_only_files(&[Some(files.input), Some(files.output), files.answer]);
        arguments.push(Argument::Text(STATUS_FILE.to_owned()));
        arguments
    }

    fn read_decision(&self, run: &HelperRun<'_>) -> Result<Decision, Malfunction> {
        if run.exit.end != End::Code(0) {
            return Err(run.crash());
        }
        let status_text = run.feedback_file(STATUS_FILE).unwrap_or_default();
        let quoted_message = value_after(&status_text, "status_message:").unwrap_or_default();
        let message = quoted_message.trim_matches(['\'', '"']).to_owned();

        match value_after(&status_text, "status:") {
            Some("VALID") => Ok(Decision::accept(message)),
            Some("INVALID") if reports_judge_error(message.as_bytes(), run) => {
                Err(Malfunction::ReportedJudgeError(message))
            }
            Some("INVALID") => Ok(Decision::reject(message)),
            _ => Err(Malfunction::NoResult),
        }
    }
}

/// Returns the trimmed rest of the first line of `text` that starts with `key`, if there is one.
fn value_after<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    let rest_of_line = text.lines().find_map(|line| line.strip_prefix(key))?;
    Some(rest_of_line.trim())
}
