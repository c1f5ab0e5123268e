//! The convention of CMS, the contest system of the IOI.
//!
//! A checker gets `INPUT ANSWER OUTPUT` and exits with 0. It prints a score on standard output, and
//! its message on standard error.

use super::{CheckerFiles, Convention, parse_score, read_only_files};
use crate::execute::{Argument, End};
use crate::judge::decision::{Decision, ReportedScore};
use crate::judge::helper_run::HelperRun;
use crate::model::Malfunction;
use crate::support::text;

/// The convention `protocol = "cms"`.
pub(super) struct Cms;

impl Convention for Cms {
    fn checker_arguments(&self, files: &CheckerFiles<'_>) -> Vec<Argument> {
        read_only_files(&[Some(files.input), files.answer, Some(files.output)])
    }

    /// Reads the score from the first line of standard output. A CMS checker never rejects an
    /// output outright: it gives a wrong output the score 0.
    fn read_decision(&self, run: &HelperRun<'_>) -> Result<Decision, Malfunction> {
        if run.exit.end != End::Code(0) {
            return Err(run.crash());
        }
        let stdout = text::escape_invalid_utf8(run.stdout);
        let stderr = text::escape_invalid_utf8(&run.exit.stderr);
        let first_line = stdout.lines().next().unwrap_or_default();
        Ok(Decision::Accept {
            score: ReportedScore::OnCaseScale(parse_score(first_line)?),
            message: translate(stderr.trim()).to_owned(),
        })
    }
}

/// Returns the sentence for one of the standard message keys of CMS, or else `message` unchanged.
fn translate(message: &str) -> &str {
    match message {
        "translate:success" => "the output is correct",
        "translate:partial" => "the output is partly correct",
        "translate:wrong" => "the output is not correct",
        _ => message,
    }
}
