//! The convention of Kattis, which the ICPC and DOMjudge use.
//!
//! A checker or an interactor gets `INPUT ANSWER FEEDBACK_DIR/`, and the solution's output on
//! standard input. It answers with its exit code, and leaves its message and any score in files.

use super::{
    CheckerFiles, Convention, Features, InteractorFiles, parse_score, read_only_files, testlib,
};
use crate::execute::{Argument, Crash, End};
use crate::judge::decision::{Decision, ReportedScore};
use crate::judge::helper_run::HelperRun;
use crate::model::Malfunction;
use crate::plugin::protocol::Note;

/// The exit code with which a Kattis helper accepts an output or an input.
pub(in crate::judge) const ACCEPTED: i32 = 42;
/// The exit code with which a Kattis checker or interactor rejects an output.
const WRONG_ANSWER: i32 = 43;

/// The feedback folder is the folder in which the helper starts.
const FEEDBACK_DIR: &str = "./";

// These are the files that a helper may leave in the feedback folder.
const JUDGE_MESSAGE_FILE: &str = "judgemessage.txt";
const TEAM_MESSAGE_FILE: &str = "teammessage.txt";
const JUDGE_ERROR_FILE: &str = "judgeerror.txt";
const SCORE_FILE: &str = "score.txt";
const SCORE_MULTIPLIER_FILE: &str = "score_multiplier.txt";

/// The convention `protocol = "kattis"`.
pub(super) struct Kattis;

impl Convention for Kattis {
    fn features(&self) -> Features {
        Features {
            feedback_files: &[
                JUDGE_MESSAGE_FILE,
                TEAM_MESSAGE_FILE,
                JUDGE_ERROR_FILE,
                SCORE_FILE,
                SCORE_MULTIPLIER_FILE,
            ],
            ..Features::USUAL
        }
    }

    fn checker_arguments(&self, files: &CheckerFiles<'_>) -> Vec<Argument> {
        let mut arguments = read_only_files(&[Some(files.input), files.answer]);
        arguments.push(Argument::Text(FEEDBACK_DIR.to_owned()));
        arguments
    }

    fn interactor_arguments(&self, files: &InteractorFiles) -> Vec<Argument> {
        vec![
            Argument::ReadOnly(files.input.clone()),
            Argument::ReadOnly(files.answer.clone()),
            Argument::Text(FEEDBACK_DIR.to_owned()),
        ]
    }

    fn has_accepted(&self, end: &End, _notes: &[Note]) -> bool {
        *end == End::Code(ACCEPTED)
    }

    fn read_decision(&self, run: &HelperRun<'_>) -> Result<Decision, Malfunction> {
        match run.exit.end {
            End::Code(ACCEPTED) => Ok(Decision::Accept {
                score: read_score(run)?,
                message: message_from(run, &[JUDGE_MESSAGE_FILE, TEAM_MESSAGE_FILE]),
            }),
            End::Code(WRONG_ANSWER) => {
                // A helper that rejects an output must not give it points as well.
                if !is_absent_or_zero(&read_score(run)?) {
                    return Err(Malfunction::Contradiction);
                }
                let message = message_from(run, &[JUDGE_MESSAGE_FILE, TEAM_MESSAGE_FILE]);
                Ok(Decision::reject(message))
            }
            // A helper that ends in one of these ways was probably written for testlib.
            End::Code(code) if code == 0 || testlib::has_reported_own_failure(run) => {
                Err(Malfunction::WrongProtocol(code, run.message()))
            }
            // The helper crashed, or gave an exit code that Kattis does not know.
            _ => {
                let message = message_from(run, &[JUDGE_ERROR_FILE, JUDGE_MESSAGE_FILE]);
                Err(run.crash_with_message(message))
            }
        }
    }

    fn read_validator_decision(&self, run: &HelperRun<'_>) -> Result<Decision, Malfunction> {
        match run.exit.end {
            End::Code(ACCEPTED) => Ok(Decision::accept(String::new())),
            End::Code(0) => {
                let explanation = "exit code 0, where only 42 means valid: ";
                Ok(Decision::reject(format!("{explanation}{}", run.message())))
            }
            // Kattis validators commonly reject an input by failing an assertion, which aborts.
            End::Code(_) | End::Crash(Crash::Abort, _) => Ok(Decision::reject(run.message())),
            End::Crash(..) => Err(run.crash()),
        }
    }
}

/// Returns the text of the first of these feedback files that is not blank. If there is none,
/// returns what the helper printed.
fn message_from(run: &HelperRun<'_>, file_names: &[&str]) -> String {
    for file_name in file_names {
        if let Some(text) = run.feedback_file(file_name)
            && !text.is_empty()
        {
            return text;
        }
    }
    run.message()
}

/// Returns the score from whichever of the two score files the helper left. Fails if it left both,
/// or if the file has no number.
fn read_score(run: &HelperRun<'_>) -> Result<ReportedScore, Malfunction> {
    let score_text = run.feedback_file(SCORE_FILE);
    let multiplier_text = run.feedback_file(SCORE_MULTIPLIER_FILE);
    match (score_text, multiplier_text) {
        (None, None) => Ok(ReportedScore::Absent),
        (Some(score), None) => Ok(ReportedScore::OnCaseScale(parse_score(&score)?)),
        (None, Some(multiplier)) => Ok(ReportedScore::Share(parse_score(&multiplier)?)),
        (Some(_), Some(_)) => Err(Malfunction::Contradiction),
    }
}

fn is_absent_or_zero(score: &ReportedScore) -> bool {
    matches!(
        score,
        ReportedScore::Absent | ReportedScore::OnCaseScale(0.0) | ReportedScore::Share(0.0)
    )
}
