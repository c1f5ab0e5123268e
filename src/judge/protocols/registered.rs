//! The convention of a Rust function that a module has registered as a helper.
//!
//! Such a function gets its files already open. It answers with notes, and not with an exit code.

use super::{CheckerFiles, Convention, Features, InteractorFiles, read_only_files};
use crate::execute::{Argument, End};
use crate::judge::decision::{Decision, ReportedScore};
use crate::judge::failure;
use crate::judge::helper_run::{HelperRun, unused_argument};
use crate::model::Malfunction;
use crate::plugin::protocol::Note;

/// The convention of registered functions.
pub(super) struct Registered;

impl Convention for Registered {
    fn features(&self) -> Features {
        Features {
            // The function reports it if it tries to read an answer that is not there.
            checker_needs_answer: false,
            // The function may call `next_pass`, and then return an error from a later check.
            may_reject_after_asking_for_pass: true,
            ..Features::USUAL
        }
    }

    /// A registered checker gets the case's own input in every pass, and the answer if it exists.
    fn checker_arguments(&self, files: &CheckerFiles<'_>) -> Vec<Argument> {
        read_only_files(&[Some(files.first_pass_input), files.answer])
    }

    /// A registered interactor gets only the input.
    fn interactor_arguments(&self, files: &InteractorFiles) -> Vec<Argument> {
        vec![Argument::ReadOnly(files.input.clone())]
    }

    fn has_accepted(&self, end: &End, notes: &[Note]) -> bool {
        *end == End::Code(0) && notes.iter().any(|note| matches!(note, Note::Accepted(_)))
    }

    /// Reads the decision from the first note that accepts or rejects, unless the function needed a
    /// missing answer or failed.
    fn read_decision(&self, run: &HelperRun<'_>) -> Result<Decision, Malfunction> {
        if run.exit.notes.contains(&Note::NeedsAnswer) {
            return Ok(Decision::NeedsAnswer);
        }
        if let Some(failure) = failure::find(run.exit) {
            return Err(Malfunction::Failed(failure, None));
        }

        for note in &run.exit.notes {
            match note {
                Note::Accepted(None) => return Ok(Decision::accept(String::new())),
                Note::Accepted(Some(score)) => {
                    return Ok(Decision::Accept {
                        score: ReportedScore::OnCaseScale(*score),
                        message: String::new(),
                    });
                }
                Note::Rejected(message) => return Ok(Decision::reject(message.trim().to_owned())),
                _ => {}
            }
        }

        match unused_argument(run.exit) {
            Some(argument) => Err(Malfunction::UnusedArgument(argument)),
            None => Err(Malfunction::NoResult),
        }
    }
}
