//! Judges a solution by its dialogue with an interactor.

use anyhow::Result;

use super::helpers::{Opinion, Ready};
use super::{Judge, Outcome, Trial, ending, outcome_of};
use crate::archive::content::Cleaned;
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
        let (account, raw) = (Blob::empty()?, trial.settings.rule.raw_files);
        let answer =
            Cleaned::new(trial.answer.map_or_else(Blob::empty, Blob::duplicate)?, raw)?.text;
        let job = interactor.interaction([trial.input, &answer, &account], trial.settings)?;
        let Dialogue { solution: run, interactor: judged, unprompted, transcript } =
            converse(worker, solution.job(&[], trial.settings.limits), job, |exit| {
                !interactor.accepts(exit)
            })?;

        let opinion = interactor.opinion(&judged, None);
        let failure = ending::failure(&run);
        let mut outcome = match (opinion, failure) {
            (opinion @ Opinion::Failed(_), _) => outcome_of(opinion, "interactor"),
            (opinion @ Opinion::Rejected(_), _) if unprompted => outcome_of(opinion, "interactor"),
            (_, Some((verdict, message))) => Outcome::new(verdict, message),
            // A testlib interactor may leave the last word to the checker.
            (Opinion::Accepted, None) if self.kit.checker.is_some() => {
                self.assess(worker, &account.written()?, Trial { answer: Some(&answer), ..trial })?
            }
            (opinion, None) => outcome_of(opinion, "interactor"),
        };
        if outcome.verdict == Verdict::TLE && matches!(run.stop, Some(Stop::Idle | Stop::Deadlock))
        {
            outcome.hint("did the solution flush its output after each line?");
        }
        if outcome.verdict != Verdict::AC {
            let transcript = if transcript.is_empty() { "(nothing)".into() } else { transcript };
            outcome.attach("transcript (> solution, < interactor)", transcript);
        }
        Ok((outcome, run))
    }
}
