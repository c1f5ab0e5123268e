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

/// The line with the verdict starts with this key.
const STATUS_KEY: &str = "status:";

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

        match own_status(&status_text, run) {
            Some("VALID") => Ok(Decision::accept(message)),
            Some("INVALID") if reports_judge_error(message.as_bytes(), run) => {
                Err(Malfunction::ReportedJudgeError(message))
            }
            Some("INVALID") => Ok(Decision::reject(message)),
            // The status is missing, unknown, or cannot be trusted.
            _ => Err(Malfunction::NoResult),
        }
    }
}

/// Returns the status, such as `VALID`, that the judge itself wrote in `status_text`, the start of
/// its file. Returns `None` if there is no status, or none that can be trusted.
///
/// A status that opens the file is the judge's own. Any later status may be part of a message that
/// quotes the solution, so a later `VALID` counts only if the whole file is known to have no
/// `INVALID`.
fn own_status<'a>(status_text: &'a str, run: &HelperRun<'_>) -> Option<&'a str> {
    if !status_text.starts_with(STATUS_KEY) {
        let mut texts_after_key = status_text.split(STATUS_KEY).skip(1);
        if texts_after_key.any(|text| text.trim_start().starts_with("INVALID")) {
            return Some("INVALID");
        }
        if run.may_feedback_file_be_cut(STATUS_FILE) {
            return None;
        }
    }
    value_after(status_text, STATUS_KEY)
}

/// Returns the trimmed rest of the first line of `text` that starts with `key`, if there is one.
fn value_after<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    let rest_of_line = text.lines().find_map(|line| line.strip_prefix(key))?;
    Some(rest_of_line.trim())
}
