//! Judges a solution by its dialogue with an interactor.

use super::{BuiltHelper, Judge, ending};
use crate::archive::bytes::{Answer, CaseBytes};
use crate::execute::{Argument, Dialogue, Exit, Job, Program, Stop};
use crate::model::{
    Compare, Hint, Malfunction, Outcome, Protocol, Reason, Score, Settings, Speaker, Verdict,
};
use crate::plugin::protocol::Note;
use crate::support::Blob;

impl Judge<'_> {
    /// Runs a solution against the interactor on one input, and judges the two endings.
    pub(super) fn interact(
        &self,
        solution: &Program,
        interactor: &BuiltHelper<'_>,
        case: &CaseBytes,
        keep: bool,
    ) -> Result<(Outcome, Exit, Option<Blob>), Reason> {
        let protocol = interactor.helper.protocol;
        if let Some(checker) = self
            .checker
            .as_ref()
            .filter(|_| protocol != Some(Protocol::Testlib))
        {
            return Err(checker.failed(Malfunction::NothingToCheck));
        }
        // A testlib interactor writes its own account of the dialogue.
        let (account, answer) = (
            Blob::empty()?,
            case.answer.blob().cloned().map_or_else(Blob::empty, Ok)?,
        );
        let mut files = vec![Argument::ReadOnly(case.input.clone())];
        files.extend(
            (protocol == Some(Protocol::Testlib)).then(|| Argument::Writable(account.clone())),
        );
        files.extend(protocol.map(|_| Argument::ReadOnly(answer.clone())));
        let jobs = (
            Job {
                keeps_dialogue: keep,
                ..solution.solution_job(self.settings, self.settings.limits())
            },
            interactor.judging(files, self.settings, self.pass),
        );
        let Dialogue {
            solution: exit,
            interactor: judged,
            unprompted,
            transcript,
            mid_line,
            output,
        } = self.executor.converse(jobs.0, jobs.1, &|end, notes| {
            !interactor.accepts(end, notes)
        })?;

        let shown = transcript
            .lines
            .iter()
            .filter(|(speaker, _)| *speaker == Speaker::Solution);
        // Where a checker has the last word, it gives the score.
        let unscored = self.checker.as_ref().map(|_| Settings {
            objective: None,
            full_score: None,
            ..self.settings.clone()
        });
        let rules = (unscored.as_ref().unwrap_or(self.settings), self.pass);
        let conclusion = interactor.conclusion(
            &judged,
            &[],
            &|| shown.clone().flat_map(|it| it.1.clone()).collect(),
            rules,
        );
        let mut outcome = match (conclusion.verdict(), ending::failure(&exit)) {
            (_, Some(failure)) if judged.stop == Some(Stop::Cancelled) => {
                self.failed(failure, &exit, solution)
            }
            (Verdict::JE, Some(failure)) if !unprompted => Outcome {
                hints: vec![Hint::SolutionFailedFirst(failure)],
                ..conclusion.into()
            },
            (Verdict::JE, _) => conclusion.into(),
            (Verdict::WA, _) if unprompted => conclusion.into(),
            (_, Some(failure)) => self.failed(failure, &exit, solution),
            (Verdict::AC, None) => {
                self.assess_account(conclusion, &account.written()?, &answer, case)?
            }
            (_, None) => conclusion.into(),
        };
        if outcome.verdict != Verdict::WA
            && matches!(exit.stop, Some(Stop::Idle | Stop::Deadlock | Stop::Silence))
        {
            outcome
                .hints
                .push(match exit.notes.contains(&Note::HasInput) {
                    _ if mid_line => Hint::UnendedLine,
                    true => Hint::OutOfStep,
                    false => Hint::Flush,
                });
        }
        outcome.evidence.transcript = outcome.fails().then_some(transcript);
        Ok((outcome, exit, output))
    }

    /// The last word after an interactor has accepted. A testlib one may only have recorded the
    /// replies in `account`, for a checker or the comparison to judge.
    fn assess_account(
        &self,
        conclusion: Reason,
        account: &Blob,
        answer: &Blob,
        case: &CaseBytes,
    ) -> Result<Outcome, Reason> {
        if self.checker.is_some() && answer.len() == 0 {
            // Many such checkers never read the answer, so one that is content needs none.
            let outcome = self.assess(account, &case.with(Answer::made(answer.clone())))?;
            return if outcome.is_sound() || outcome.verdict == Verdict::PC {
                Ok(outcome)
            } else {
                self.assess(account, &case.with(Answer::Missing))
            };
        }
        let nothing = account.len() == 0
            || matches!(conclusion, Reason::Scored(Score::Raw(_), _))
            || answer.len() == 0
            || self.settings.rule().compare == Compare::None;
        if self.checker.is_none() && nothing {
            return Ok(conclusion.into());
        }
        let mut outcome = self.assess(account, case)?;
        outcome
            .hints
            .extend(matches!(outcome.reason, Reason::Differs(_)).then_some(Hint::ComparesAccount));
        Ok(outcome)
    }
}
