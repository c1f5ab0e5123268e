//! Judges a solution by its dialogue with an interactor.

use anyhow::{Result, ensure};

use super::helpers::{Opinion, Ready};
use super::{Judge, Outcome, Trial, ending, outcome_of};
use crate::archive::config::Protocol;
use crate::archive::content::Cleaned;
use crate::archive::settings::Compare;
use crate::execute::{Blob, Dialogue, Finished, Program, Stop, Worker, converse};
use crate::plugin::verdict::Verdict;

impl Judge<'_> {
    /// Runs a solution against the interactor on one input, and judges the two endings.
    pub(super) fn interact(
        &self,
        worker: &Worker,
        solution: &Program,
        interactor: Ready<'_>,
        trial: Trial<'_>,
    ) -> Result<(Outcome, Finished)> {
        ensure!(
            self.kit.checker.is_none() || interactor.helper.protocol == Some(Protocol::Testlib),
            "only a testlib interactor leaves a checker anything to read; remove the checker"
        );
        let (account, raw) = (Blob::empty()?, trial.settings.rule.raw_files);
        let answer =
            Cleaned::new(trial.answer.map_or_else(Blob::empty, Blob::duplicate)?, raw)?.text;
        let (input, answer) = (interactor.lend(trial.input)?, interactor.lend(&answer)?);
        let job = interactor.interaction([&input, &answer, &account], trial.settings)?;
        let Dialogue { solution: run, interactor: judged, unprompted, transcript, mid_line } =
            converse(worker, solution.job(&[], trial.settings.limits), job, |exit| {
                !interactor.accepts(exit)
            })?;

        let opinion = interactor.opinion(&judged, None);
        let failure = ending::failure(&run);
        let mut outcome = match (opinion, failure) {
            (Opinion::Failed(reason), Some((verdict, message))) if !unprompted => {
                let mut outcome = outcome_of(Opinion::Failed(reason), "interactor");
                let summary = message.lines().next().unwrap_or_default();
                outcome.hint(&format!(
                    "its input had ended, because the solution failed first ({verdict}: {summary})"
                ));
                outcome
            }
            (opinion @ Opinion::Failed(_), _) => outcome_of(opinion, "interactor"),
            (opinion @ Opinion::Rejected(_), _) if unprompted => outcome_of(opinion, "interactor"),
            (_, Some((verdict, message))) => Outcome::new(verdict, message),
            (Opinion::Accepted, None) => {
                self.assess_account(worker, &account.written()?, &answer, trial)?
            }
            (opinion, None) => outcome_of(opinion, "interactor"),
        };
        if outcome.verdict != Verdict::WA && matches!(run.stop, Some(Stop::Idle | Stop::Deadlock)) {
            outcome.hint(match mid_line {
                true => {
                    "the solution's output does not end with a newline, \
                         so the interactor may be waiting for the rest of the line"
                }
                false => "did the solution flush its output after each line?",
            });
        }
        if outcome.verdict != Verdict::AC {
            let transcript = if transcript.is_empty() { "(nothing)".into() } else { transcript };
            outcome.attach("transcript (> solution, < interactor)", transcript);
        }
        Ok((outcome, run))
    }

    /// The last word after an interactor has accepted. A testlib one may only have recorded the
    /// replies in `account`, for a checker or the comparison to judge.
    fn assess_account(
        &self,
        worker: &Worker,
        account: &Blob,
        answer: &Blob,
        trial: Trial<'_>,
    ) -> Result<Outcome> {
        let assess = |answer| self.assess(worker, account, Trial { answer, ..trial });
        if self.kit.checker.is_some() {
            // Many such checkers never read the answer, so one that is content needs none.
            return match assess(Some(answer))? {
                outcome if outcome.verdict == Verdict::AC || answer.len() > 0 => Ok(outcome),
                _ => assess(None),
            };
        }
        if account.len() == 0 || answer.len() == 0 || trial.settings.rule.compare == Compare::None {
            return Ok(Outcome::new(Verdict::AC, ""));
        }
        let mut outcome = assess(Some(answer))?;
        if outcome.verdict == Verdict::WA {
            outcome.hint(
                "this compares the interactor's output file with the answer; \
                 with `compare = \"none\"` its exit code alone decides",
            );
        }
        Ok(outcome)
    }
}
