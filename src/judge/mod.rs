//! Gives verdicts: runs a solution on an input, and decides what its end and its output are worth.

mod compare;
pub(crate) mod ending;
mod explain;
mod generated;
pub(crate) mod helpers;
mod interactive;

use std::io::{self, Read};

use anyhow::{Context, Result};

pub(crate) use self::explain::excerpt_of;
use self::helpers::{Opinion, Ready};
use crate::archive::content::{Cleaned, Content, Decoded};
use crate::archive::problem::{Answer, Case, CaseData, Problem};
use crate::archive::settings::{Compare, Settings};
use crate::build::{Builder, Generator, Helper, Kit, Solution};
use crate::execute::{Blob, Finished, Program, Worker};
use crate::plugin::verdict::Verdict;
use crate::report::{Detail, Usage};
use crate::text;

/// A verdict, with its reasons and figures.
#[derive(Clone, Debug)]
pub(crate) struct Outcome {
    pub verdict: Verdict,
    /// A summary on the first line; then more of it, and hints. Safe for a terminal.
    pub message: String,
    pub details: Vec<Detail>,
    pub warnings: Vec<String>,
    /// `None` if the solution did not run.
    pub usage: Option<Usage>,
    pub stderr: String,
    pub input_bytes: Option<u64>,
}

impl Outcome {
    pub(crate) fn new(verdict: Verdict, message: impl Into<String>) -> Self {
        let (details, warnings, stderr) = Default::default();
        Self {
            verdict,
            message: message.into(),
            details,
            warnings,
            usage: None,
            stderr,
            input_bytes: None,
        }
    }

    /// The outcome of a case at which the runner itself failed.
    pub(crate) fn broken(error: &anyhow::Error) -> Self {
        Self::new(Verdict::JE, text::escape_lines(format!("{error:#}")))
    }

    fn hint(&mut self, hint: &str) {
        self.message += &format!("\nhint: {hint}");
    }

    /// A warning if it passed, or else a hint.
    fn remark(&mut self, remark: &str) {
        match self.verdict {
            Verdict::AC | Verdict::RAN => self.warnings.push(remark.into()),
            _ => self.hint(remark),
        }
    }

    fn attach(&mut self, title: &str, text: String) {
        self.details.push(Detail { title: title.into(), text });
    }

    fn measured(mut self, run: &Finished) -> Self {
        let exit = &run.exit;
        let killed = exit.killed.is_some();
        self.usage = Some(Usage { cpu: exit.cpu, wall: exit.wall, peak: exit.peak, killed });
        self.stderr = text::escape_lines(&run.log);
        self
    }
}

/// An input with its answer as saved, and the settings that hold for them.
#[derive(Clone, Copy)]
pub(crate) struct Trial<'a> {
    pub input: &'a Blob,
    pub answer: Option<&'a Blob>,
    pub settings: &'a Settings,
}

/// Judges solutions of one problem.
#[derive(Clone, Copy)]
pub(crate) struct Judge<'a> {
    pub builder: &'a Builder<'a>,
    pub problem: &'a Problem,
    pub kit: &'a Kit,
}

impl<'a> Judge<'a> {
    /// Judges one case. Whatever goes wrong is a verdict.
    pub(crate) fn case(
        &self,
        worker: &Worker,
        (solution, program): (&Solution, &Program),
        case: &Case,
    ) -> Outcome {
        if let CaseData::Broken(fault) = &case.data {
            return Outcome::new(Verdict::SKIP, text::escape(&fault.message));
        }
        let judge = || {
            let (input, mut answer) = self.open(worker, case)?;
            // A solution that agrees with itself shows nothing.
            let own_answer = matches!(&case.data, CaseData::Generated(it) if it.checksum.is_none()
                && self.kit.solution(it.answer_from.as_deref().unwrap_or("main"))?.name == solution.name);
            answer.take_if(|_| own_answer);
            let input = Cleaned::new(input, case.settings.rule.raw_files)?;
            self.either_reading(&input, |input| {
                self.trial(
                    worker,
                    program,
                    Trial { input, answer: answer.as_ref(), settings: &case.settings },
                )
            })
        };
        match judge() {
            Ok(outcome) if !worker.cancel.is_set() || outcome.verdict != Verdict::JE => outcome,
            Err(error) if !worker.cancel.is_set() => Outcome::broken(&error),
            _ => Outcome::new(Verdict::SKIP, "interrupted"),
        }
    }

    /// A case's input and answer, as saved or generated.
    pub(crate) fn open(&self, worker: &Worker, case: &Case) -> Result<(Blob, Option<Blob>)> {
        match &case.data {
            CaseData::Stored { input, answer: Answer::Present(answer) } => {
                Ok((input.open()?, Some(Content::open(answer)?)))
            }
            CaseData::Stored { input, answer: Answer::Missing(_) } => Ok((input.open()?, None)),
            CaseData::Generated(generated) => self
                .recorded(worker, generated, &case.settings)
                .map(|made| (made.input, Some(made.answer))),
            CaseData::Broken(fault) => anyhow::bail!("{}", fault.message),
        }
    }

    /// Judges without the blank lines at the input's end. A file does not say whether they are an
    /// editor's or data, so a program that crashes without them gets a second run with them.
    pub(crate) fn either_reading(
        &self,
        input: &Cleaned,
        mut judge: impl FnMut(&Blob) -> Result<Outcome>,
    ) -> Result<Outcome> {
        let mut outcome = judge(&input.text)?;
        let Some(whole) = &input.with_blank_lines else { return Ok(outcome) };
        let crashed = |outcome: &Outcome| matches!(outcome.verdict, Verdict::RE | Verdict::JE);
        if crashed(&outcome) {
            let mut second = judge(whole)?;
            if !crashed(&second) {
                second.remark("it crashed without the blank lines at the input's end, so it was run with them");
                return Ok(second);
            }
        } else if outcome.verdict == Verdict::WA {
            outcome.hint("blank lines at the input's end were dropped; if they are data, set `raw_files = true`");
        }
        Ok(outcome)
    }

    /// Runs a solution on one input, and judges it.
    pub(crate) fn trial(
        &self,
        worker: &Worker,
        solution: &Program,
        trial: Trial<'_>,
    ) -> Result<Outcome> {
        self.trial_keeping(worker, solution, trial, false).map(|(outcome, _)| outcome)
    }

    /// As [`Judge::trial`]. With `keep`, it also returns the output of a batch solution.
    pub(crate) fn trial_keeping(
        &self,
        worker: &Worker,
        solution: &Program,
        trial: Trial<'_>,
        keep: bool,
    ) -> Result<(Outcome, Option<Blob>)> {
        let (mut outcome, run, output) = match &self.kit.interactor {
            Some(interactor) => {
                let (outcome, run) =
                    self.interact(worker, solution, self.ready(worker, interactor)?, trial)?;
                (outcome, run, None)
            }
            None => self.batch(worker, solution, trial, keep)?,
        };
        explain::streams(&mut outcome, &run);
        if !matches!(outcome.verdict, Verdict::AC | Verdict::SKIP) {
            outcome
                .details
                .insert(0, Detail { title: "input".into(), text: excerpt_of(trial.input)? });
        }
        outcome.input_bytes = Some(trial.input.len());
        Ok((outcome.measured(&run), output))
    }

    fn batch(
        &self,
        worker: &Worker,
        solution: &Program,
        trial: Trial<'_>,
        keep: bool,
    ) -> Result<(Outcome, Finished, Option<Blob>)> {
        let mut running =
            worker.start(solution.job(&[], trial.settings.limits), trial.input.rewound()?)?;
        let mut stream = explain::Tap::new(&mut running);
        // Without a checker, the output is compared as it comes and never stored.
        let (output, compared) = match keep || self.kit.checker.is_some() {
            true => (Some(Blob::collect(&mut stream)?), None),
            false => (None, Some(compare_with_answer(&mut stream, trial)?)),
        };
        io::copy(&mut stream.by_ref().take(1 << 10), &mut io::sink())?;
        let head = stream.head;
        let run = running.finish()?;
        // Before a checker gets the input, and moves its position.
        let reading = explain::Reading::of(&run, trial.input, solution)?;

        let mut outcome = match (ending::failure(&run), compared, &output) {
            (Some((verdict, message)), _, _) => Outcome::new(verdict, message),
            (None, Some(outcome), _) => outcome,
            (None, None, output) => {
                self.assess(worker, output.as_ref().context("no output")?, trial)?
            }
        };
        reading.explain(&mut outcome);
        let compared_wrong = outcome.verdict == Verdict::WA && self.kit.checker.is_none();
        if let Some(answer) =
            trial.answer.filter(|_| compared_wrong && !outcome.message.contains("\nhint"))
            && explain::same_but_for_spacing((&head, run.written), answer)?
        {
            outcome.hint(
                if answer.head(3)? == "\u{feff}".as_bytes() && trial.settings.rule.raw_files {
                    "the answer starts with a byte-order mark, which `raw_files = true` keeps"
                } else {
                    "only the spacing differs"
                },
            );
        }
        let silent = run.written == 0 && outcome.verdict != Verdict::WA;
        if !matches!(outcome.verdict, Verdict::AC | Verdict::SKIP) && !compared_wrong && !silent {
            outcome.attach("output", explain::excerpt(&head, run.written));
        }
        Ok((outcome, run, output))
    }

    /// Judges a stored output, by the checker or else by comparison.
    pub(crate) fn assess(
        &self,
        worker: &Worker,
        output: &Blob,
        trial: Trial<'_>,
    ) -> Result<Outcome> {
        let rule = trial.settings.rule;
        let Some(checker) = &self.kit.checker else {
            return Ok(compare_with_answer(output.reader(), trial)?);
        };
        let answer =
            trial.answer.map(|it| Cleaned::new(it.duplicate()?, rule.raw_files)).transpose()?;
        let answer = answer.as_ref().map(|answer| &answer.text);
        let opinion = self.ready(worker, checker)?.check(
            worker,
            [trial.input, output],
            answer,
            trial.settings,
        )?;
        let mut outcome = outcome_of(opinion, "checker");
        if let Some(answer) = answer.filter(|_| outcome.verdict == Verdict::WA) {
            outcome.attach("answer", excerpt_of(answer)?);
        }
        Ok(outcome)
    }

    /// Why a validator refuses `input`, if one does.
    pub(crate) fn refusal(
        &self,
        worker: &Worker,
        input: &Blob,
        settings: &Settings,
    ) -> Result<Option<String>> {
        for validator in &self.kit.validators {
            match self.ready(worker, validator)?.validate(worker, input, settings)? {
                Opinion::Rejected(reason) => return Ok(Some(reason)),
                Opinion::Failed(reason) => anyhow::bail!("the validator failed: {reason}"),
                Opinion::Accepted | Opinion::NeedsAnswer => {}
            }
        }
        Ok(None)
    }

    pub(crate) fn generator(&self, worker: &Worker) -> Result<(&'a Generator, &'a Program)> {
        let generator = self.kit.generator.as_ref().context(
            "the problem has no generator; add `register!(generator = generate)` to its module, \
             or `[generator]` to its problem.toml",
        )?;
        let program =
            self.builder.program(worker, &generator.part).context("cannot build the generator")?;
        Ok((generator, program))
    }

    fn ready(&self, worker: &Worker, helper: &'a Helper) -> Result<Ready<'a>> {
        let program = self.builder.program(worker, &helper.part);
        Ok(Ready {
            helper,
            program: program.with_context(|| format!("cannot build the {}", helper.role))?,
        })
    }
}

fn compare_with_answer(output: impl Read, trial: Trial<'_>) -> io::Result<Outcome> {
    let rule = trial.settings.rule;
    let difference = match trial.answer {
        _ if rule.compare == Compare::None => {
            return Ok(Outcome::new(Verdict::RAN, "not compared"));
        }
        None => return Ok(outcome_of(Opinion::NeedsAnswer, "comparison")),
        Some(answer) if rule.raw_files => compare::compare(answer.reader(), output, rule)?,
        Some(answer) => compare::compare(Decoded::new(answer.reader()), output, rule)?,
    };
    Ok(difference.map_or_else(|| Outcome::new(Verdict::AC, ""), explain::wrong_answer))
}

fn outcome_of(opinion: Opinion, role: &str) -> Outcome {
    match opinion {
        Opinion::Accepted => Outcome::new(Verdict::AC, ""),
        Opinion::Rejected(reason) if reason.is_empty() => {
            Outcome::new(Verdict::WA, format!("the {role} rejected the output, and gave no reason"))
        }
        Opinion::Rejected(reason) => Outcome::new(Verdict::WA, reason),
        Opinion::Failed(reason) => {
            Outcome::new(Verdict::JE, format!("the {role} failed: {reason}"))
        }
        Opinion::NeedsAnswer => {
            let mut outcome =
                Outcome::new(Verdict::RAN, "there is no answer to check the output against");
            outcome.hint("save the answer beside the input, as NAME.ans; in an archive, `casebook record` saves this output as that");
            outcome
        }
    }
}
