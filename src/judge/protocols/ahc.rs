//! The convention of the tools of AtCoder's heuristic contests (AHC).
//!
//! A checker gets `INPUT OUTPUT` and exits with 0. It prints a line `Score = N` on standard output
//! or on standard error.

use super::{CheckerFiles, Convention, Features, StdoutPart, parse_score, read_only_files};
use crate::execute::{Argument, End};
use crate::judge::decision::{Decision, ReportedScore};
use crate::judge::helper_run::HelperRun;
use crate::model::Malfunction;
use crate::support::text;

const SCORE_PREFIX: &str = "Score = ";

/// The convention `protocol = "ahc"`.
pub(super) struct Ahc;

impl Convention for Ahc {
    fn features(&self) -> Features {
        Features {
            // The score may come after much other output.
            stdout_part: StdoutPart::End,
            checker_needs_answer: false,
            ..Features::USUAL
        }
    }

    fn checker_arguments(&self, files: &CheckerFiles<'_>) -> Vec<Argument> {
        read_only_files(&[Some(files.input), Some(files.output)])
    }

    /// Reads the score from the last line `Score = N`. All other lines become the message.
    fn read_decision(&self, run: &HelperRun<'_>) -> Result<Decision, Malfunction> {
        if run.exit.end != End::Code(0) {
            return Err(run.crash());
        }

        let stdout = text::escape_invalid_utf8(run.stdout);
        let stderr = text::escape_invalid_utf8(&run.exit.stderr);
        let mut last_score_text = None;
        let mut message_lines = Vec::new();
        for line in stdout.lines().chain(stderr.lines()).map(str::trim) {
            match line.strip_prefix(SCORE_PREFIX) {
                Some(score_text) => last_score_text = Some(score_text),
                None => message_lines.push(line),
            }
        }
        let message = message_lines.join("\n").trim().to_owned();

        let Some(score_text) = last_score_text else {
            return Err(Malfunction::NoScore(message));
        };
        let score = parse_score(score_text)?;
        // These tools give an invalid output the score 0, even where lower scores are better.
        if score == 0.0 {
            return Ok(Decision::reject(message));
        }
        Ok(Decision::Accept {
            score: ReportedScore::OnCaseScale(score),
            message,
        })
    }
}
