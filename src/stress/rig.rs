//! One trial of a stress test: generate, validate, ask the reference, judge.

use anyhow::Result;

use crate::archive::content::Cleaned;
use crate::archive::settings::Settings;
use crate::build::{Generator, Solution};
use crate::execute::{Blob, Program, Worker};
use crate::judge::helpers::{Draw, Drawn, generate};
use crate::judge::{Judge, Outcome, Trial, ending};
use crate::plugin::verdict::Verdict;
use crate::text;

/// The programs of a stress test.
#[derive(Clone, Copy)]
pub(crate) struct Rig<'a> {
    pub judge: Judge<'a>,
    pub settings: &'a Settings,
    pub generator: (&'a Generator, &'a Program),
    pub solution: &'a Program,
    pub reference: Option<(&'a Solution, &'a Program)>,
}

/// What became of one input.
pub(super) enum Probe {
    /// With the solution's outcome, which is `RAN` if there was nothing to check it against.
    Passed(Outcome),
    Failed(Box<Failure>),
    /// The reference ran into a limit, as it is allowed to.
    BeyondReference,
}

/// An input on which the solution fails.
pub(crate) struct Failure {
    pub outcome: Outcome,
    pub input: Blob,
    /// The reference's output, and the solution's.
    pub answer: Option<Blob>,
    pub output: Option<Blob>,
}

impl Failure {
    /// What two failures must share to be the same bug: the verdict and, for a crash, its place.
    pub(super) fn signature(&self) -> (Verdict, &str) {
        let summary = self.outcome.message.lines().next().unwrap_or_default();
        let place = summary.split(": ").next().filter(|_| self.outcome.verdict == Verdict::RE);
        (self.outcome.verdict, place.unwrap_or_default())
    }
}

/// A failure of something other than the solution.
pub(crate) struct Trouble {
    pub message: String,
    pub input: Option<Blob>,
}

impl Trouble {
    fn on(input: &Blob, message: String) -> Self {
        Self { message, input: input.duplicate().ok() }
    }
}

impl From<std::io::Error> for Trouble {
    fn from(error: std::io::Error) -> Self {
        Self { message: error.to_string(), input: None }
    }
}

impl Rig<'_> {
    pub(super) fn draw(
        &self,
        worker: &Worker,
        draw: Draw<'_>,
        size: usize,
    ) -> Result<Drawn, Trouble> {
        let drawn = generate(worker, self.generator, draw, size, self.settings)?;
        drawn.map_err(|reason| Trouble {
            message: format!("the generator failed: {reason}"),
            input: None,
        })
    }

    pub(super) fn probe(&self, worker: &Worker, input: Blob) -> Result<Probe, Trouble> {
        let settings = self.settings;
        // A generator's blank lines are meant.
        let input = Cleaned::new(input, settings.rule.raw_files)?.whole();
        let broken =
            |error: anyhow::Error| Trouble::on(&input, text::escape_lines(format!("{error:#}")));

        if let Some(reason) = self.judge.refusal(worker, &input, settings).map_err(broken)? {
            return Err(Trouble::on(
                &input,
                format!("the validator refuses a generated input: {reason}"),
            ));
        }
        let mut answer = None;
        if let Some((reference, program)) = self.reference {
            let (run, output) = worker.capture(program.job(&[], settings.limits), Some(&input))?;
            match ending::failure(&run) {
                None => answer = Some(output),
                Some((verdict @ (Verdict::TLE | Verdict::MLE), _))
                    if reference.expectation.permits(verdict) =>
                {
                    return Ok(Probe::BeyondReference);
                }
                Some((verdict, reason)) => {
                    let log = text::abridge(&text::escape_lines(&run.log), 10);
                    let message = format!(
                        "the reference `{}` failed with {verdict}: {reason}\n{log}",
                        reference.name
                    );
                    return Err(Trouble::on(&input, message));
                }
            }
        }
        let trial = Trial { input: &input, answer: answer.as_ref(), settings };
        let (outcome, output) =
            self.judge.trial_keeping(worker, self.solution, trial, true).map_err(broken)?;
        match outcome.verdict {
            Verdict::AC | Verdict::RAN => return Ok(Probe::Passed(outcome)),
            Verdict::JE | Verdict::SKIP => return Err(Trouble::on(&input, outcome.message)),
            _ => {}
        }
        // Only now is it worth asking whether the reference is to be believed.
        if let Some(((reference, _), answer)) = self.reference.zip(answer.as_ref()) {
            let own = self.judge.assess(worker, answer, trial).map_err(broken)?;
            if !matches!(own.verdict, Verdict::AC | Verdict::RAN) {
                let message = format!(
                    "the checker rejects the reference `{}`: {}",
                    reference.name, own.message
                );
                return Err(Trouble::on(&input, message));
            }
        }
        Ok(Probe::Failed(Box::new(Failure { outcome, input, answer, output })))
    }
}
