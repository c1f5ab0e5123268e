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
        let printed = format!("{stdout}\n{stderr}");
        let score = own_score(run, &printed, score_text)?;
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

/// Returns the score that a checker itself gave in the text that it has `printed`.
/// `last_score_text` is the number on the last line `Score = N`.
///
/// That number counts if all printed scores agree, or if the line is certainly no quotation of the
/// solution's output. Otherwise the result is 0 if any printed score is 0, and an error if none is.
fn own_score(
    run: &HelperRun<'_>,
    printed: &str,
    last_score_text: &str,
) -> Result<f64, Malfunction> {
    // A score may start in the middle of a line, after a quotation that has no final newline.
    let score_texts: Vec<&str> = printed
        .split(SCORE_PREFIX)
        .skip(1)
        .map(|after_prefix| after_prefix.lines().next().unwrap_or_default().trim())
        .collect();
    if score_texts.iter().all(|&text| text == last_score_text) {
        return parse_score(last_score_text);
    }

    let last_line = format!("{SCORE_PREFIX}{last_score_text}");
    if run.is_solution_output_whole && !run.solution_wrote_score(&last_line) {
        parse_score(last_score_text)
    } else if score_texts.contains(&"0") {
        // No quotation may outweigh the score of an invalid output.
        Ok(0.0)
    } else {
        Err(Malfunction::UnclearScore(printed.trim().to_owned()))
    }
}
