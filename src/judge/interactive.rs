//! Judges a solution by its dialogue with an interactor.

use std::io;

use super::helper_run::HelperRun;
use super::protocols::InteractorFiles;
use super::{BuiltHelper, Judge, JudgedRun, KeepOutput, failure, hints};
use crate::archive::bytes::{Answer, CaseBytes};
use crate::execute::{Dialogue, JobRole, Program, StopReason};
use crate::model::{
    Compare, Failure, Hint, Malfunction, Outcome, Reason, Score, Settings, Speaker, Transcript,
    Verdict,
};
use crate::support::Blob;

impl Judge<'_> {
    /// Runs a solution against the interactor on one case, and judges it by how the two programs
    /// ended.
    pub(super) fn run_interactive(
        &self,
        solution: &Program,
        interactor: &BuiltHelper<'_>,
        case: &CaseBytes,
        keep_output: KeepOutput,
    ) -> Result<JudgedRun, Reason> {
        let features = interactor.convention().features();
        // A checker judges the file that the interactor writes, so the interactor must write one.
        if let Some(checker) = &self.checker
            && !features.interactor_writes_output_file
        {
            return Err(checker.judge_error(Malfunction::NothingToCheck));
        }

        let files = InteractorFiles {
            input: case.input.clone(),
            output: Blob::empty()?,
            answer: match case.answer.blob() {
                Some(answer) => answer.clone(),
                None => Blob::empty()?,
            },
        };
        let dialogue = self.run_dialogue(solution, interactor, &files, keep_output)?;

        let interactor_reason = self.read_interactor_reason(interactor, &dialogue);
        let mut outcome = if let Some(failure) = failure::find(&dialogue.solution) {
            self.outcome_of_failed_dialogue(failure, interactor_reason, &dialogue, solution)
        } else if interactor_reason.verdict() == Verdict::AC {
            let output_file = files.output.with_current_len()?;
            self.judge_interactor_output(interactor_reason, &output_file, &files.answer, case)?
        } else {
            Outcome::from(interactor_reason)
        };

        if outcome.verdict != Verdict::WA
            && let Some(hint) = hints::for_stalled_dialogue(&dialogue)
        {
            outcome.hints.push(hint);
        }
        if outcome.fails() {
            outcome.evidence.transcript = Some(dialogue.transcript);
        }
        Ok(JudgedRun {
            outcome,
            exit: dialogue.solution,
            output: dialogue.output,
        })
    }

    /// Runs the solution and the interactor, each reading what the other writes. If the interactor
    /// ends without accepting, the solution is not waited for.
    fn run_dialogue(
        &self,
        solution: &Program,
        interactor: &BuiltHelper<'_>,
        files: &InteractorFiles,
        keep_output: KeepOutput,
    ) -> io::Result<Dialogue> {
        let role = JobRole::InteractiveSolution {
            env: self.settings.env.as_ref(),
            keeps_output: keep_output == KeepOutput::Yes,
        };
        let solution_job = solution.job(role, self.settings.limits());
        let interactor_job = interactor.interactor_job(files, self.settings, self.pass);

        let convention = interactor.convention();
        self.executor
            .run_dialogue(solution_job, interactor_job, &|end, notes| {
                !convention.has_accepted(end, notes)
            })
    }

    /// Returns what the interactor decided about the solution, or how the interactor failed.
    fn read_interactor_reason(&self, interactor: &BuiltHelper<'_>, dialogue: &Dialogue) -> Reason {
        let kept_lines = lines_of_solution(&dialogue.transcript);
        let run = HelperRun {
            exit: &dialogue.interactor,
            // The interactor's standard output went to the solution.
            stdout: &[],
            solution_output: &|| kept_lines.clone(),
            is_solution_output_whole: kept_lines.len() as u64 == dialogue.solution.bytes_written,
        };
        if self.checker.is_none() {
            return interactor.read_reason(&run, self.settings, self.pass);
        }
        // The checker runs afterwards and gives the score, so the interactor need not give one.
        let settings_without_scores = Settings {
            objective: None,
            full_score: None,
            ..self.settings.clone()
        };
        interactor.read_reason(&run, &settings_without_scores, self.pass)
    }

    /// Returns the outcome of a dialogue in which the solution ended with `failure`. This chooses
    /// between that failure and `interactor_reason`, the interactor's own decision or malfunction.
    fn outcome_of_failed_dialogue(
        &self,
        failure: Failure,
        interactor_reason: Reason,
        dialogue: &Dialogue,
        solution: &Program,
    ) -> Outcome {
        // An interactor that the runner has stopped has decided nothing.
        if dialogue.interactor.stop == Some(StopReason::Cancelled) {
            return self.outcome_of_failure(failure, &dialogue.solution, solution);
        }
        // If the interactor ended before it learnt that the solution had ended, its rejection or
        // its malfunction does not follow from the solution's failure, and so decides the outcome.
        let interactor_ended_by_itself = dialogue.interactor_ended_unprompted;
        match interactor_reason.verdict() {
            Verdict::JE | Verdict::WA if interactor_ended_by_itself => interactor_reason.into(),
            // A malfunction is a judge error even after the solution's failure.
            Verdict::JE => {
                let mut outcome = Outcome::from(interactor_reason);
                outcome.hints.push(Hint::SolutionFailedFirst(failure));
                outcome
            }
            // The interactor did not reject, or rejected only after it learnt of the solution's
            // end.
            _ => self.outcome_of_failure(failure, &dialogue.solution, solution),
        }
    }

    /// Returns the final outcome after the interactor has accepted with `interactor_reason`.
    ///
    /// Some interactors just record the solution's replies in `output_file`, and leave the decision
    /// to the checker or the comparison. `answer` is empty if the case has no answer. `Err` says
    /// why the output could not be judged.
    fn judge_interactor_output(
        &self,
        interactor_reason: Reason,
        output_file: &Blob,
        answer: &Blob,
        case: &CaseBytes,
    ) -> Result<Outcome, Reason> {
        if self.checker.is_some() && answer.len() == 0 {
            // Many checkers of interactive problems never read the answer. So if the checker
            // accepts with an empty answer, it needs none. If it does not accept, the empty answer
            // may be to blame. So the output is judged again with `Answer::Missing`, which gives
            // `Reason::NoAnswer` if the checker cannot decide without an answer.
            let with_empty_answer = case.with_answer(Answer::from_output(answer.clone()));
            let outcome = self.judge_output(output_file, &with_empty_answer)?;
            if outcome.is_accepted_or_ran() || outcome.verdict == Verdict::PC {
                return Ok(outcome);
            }
            return self.judge_output(output_file, &case.with_answer(Answer::Missing));
        }

        // Without a checker, the interactor's decision is final unless it wrote a file that can be
        // compared with an answer. A raw score from the interactor is final too.
        let has_nothing_to_compare = output_file.len() == 0
            || matches!(interactor_reason, Reason::Scored(Score::Raw(_), _))
            || answer.len() == 0
            || self.settings.rule().compare == Compare::None;
        if self.checker.is_none() && has_nothing_to_compare {
            return Ok(interactor_reason.into());
        }

        let mut outcome = self.judge_output(output_file, case)?;
        if matches!(outcome.reason, Reason::Differs(_)) {
            outcome.hints.push(Hint::ComparesInteractorOutput);
        }
        Ok(outcome)
    }
}

/// Returns the lines of `transcript` that the solution wrote, joined together.
fn lines_of_solution(transcript: &Transcript) -> Vec<u8> {
    let mut bytes = Vec::new();
    for (speaker, line) in &transcript.lines {
        if *speaker == Speaker::Solution {
            bytes.extend_from_slice(line);
        }
    }
    bytes
}
