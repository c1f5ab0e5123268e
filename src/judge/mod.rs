//! Gives verdicts: runs a built solution on a case's bytes, and decides what its end and its output
//! are worth.

mod compare;
mod conclusion;
mod ending;
mod helpers;
mod hints;
mod interactive;
mod make;
mod passage;
mod passes;
pub(crate) mod reports;
mod streams;
#[cfg(test)]
mod tests;

use std::io::{self, Read};

pub(crate) use self::helpers::BuiltHelper;
pub(crate) use self::make::{Draw, Drawn, answer};
use self::passes::Pass;
use self::streams::Delivery;
use crate::archive::bytes::{Answer, CaseBytes};
use crate::execute::{Executor, Exit, Program};
use crate::model::{
    Compare, Excerpt, Failure, Hint, Outcome, Protocol, Reason, Remedy, Rule, Settings, Shortage,
    Verdict,
};
use crate::plugin::protocol::Note;
use crate::support::Blob;

/// Judges solutions of one problem, under the settings of one case.
#[derive(Clone)]
pub(crate) struct Judge<'a> {
    pub executor: &'a dyn Executor,
    pub settings: &'a Settings,
    pub rule: Rule,
    pub checker: Option<BuiltHelper<'a>>,
    pub interactor: Option<BuiltHelper<'a>>,
    /// Which pass this is, while a case that has several is being judged.
    pub pass: Option<&'a Pass<'a>>,
}

impl Judge<'_> {
    /// Runs a solution on a case, and judges it. With `keep`, its output is returned.
    pub(crate) fn run(
        &self,
        solution: &Program,
        case: &CaseBytes,
        keep: bool,
    ) -> Result<(Outcome, Option<Blob>), Reason> {
        let (mut outcome, output) = match self.interactor.as_ref().or(self.checker.as_ref()) {
            Some(helper) if self.settings.passes() > 1 => {
                self.in_passes(helper, solution, case, keep)?
            }
            _ => self.once(solution, case, keep)?,
        };
        outcome.evidence.digest = self
            .settings
            .objective
            .map(|_| case.input.digest())
            .transpose()?;
        if self.settings.objective.is_some()
            && outcome.is_sound()
            && let Some(share) = outcome.usage.and_then(|usage| usage.short_share_of_core())
        {
            outcome.hints.push(Hint::ShareOfCore(share));
        }
        Ok((outcome, output))
    }

    fn once(
        &self,
        solution: &Program,
        case: &CaseBytes,
        keep: bool,
    ) -> Result<(Outcome, Option<Blob>), Reason> {
        let (mut outcome, exit, output) = match &self.interactor {
            Some(interactor) => self.interact(solution, interactor, case, keep)?,
            None => self.batch(solution, case, keep)?,
        };
        if case.is_inputless && (exit.fetched > 0 || exit.notes.contains(&Note::WantsInput)) {
            return Err(Reason::NeedsInput);
        }
        outcome
            .hints
            .retain(|hint| hints::suits_the_result(hint, &exit));
        outcome.hints.extend(hints::of_run(&outcome, &exit, case)?);
        let input = Some(&case.input).filter(|_| !case.is_inputless);
        outcome.evidence.input = input.filter(|_| outcome.fails()).map(excerpt).transpose()?;
        outcome.evidence.input_bytes = Some(input.map_or(0, Blob::len));
        let limit = self.settings.limits().memory;
        let peak = exit
            .usage
            .peak
            .filter(|&peak| peak > limit && outcome.is_sound());
        outcome.hints.extend(peak.map(Hint::SanitizedPeak));
        outcome.evidence.addresses = ending::calls(&exit, &outcome.reason);
        (outcome.usage, outcome.evidence.stderr) = (Some(exit.usage), exit.log);
        Ok((outcome, output))
    }

    fn batch(
        &self,
        solution: &Program,
        case: &CaseBytes,
        keep: bool,
    ) -> Result<(Outcome, Exit, Option<Blob>), Reason> {
        let (mut head, mut kept, mut compared) = (Vec::new(), None, None);
        let rules = (self.settings, self.settings.limits());
        let (exit, delivery) =
            streams::feed(self.executor, solution, &case.input, rules, &mut |stream| {
                stream.take(Excerpt::SIZE as u64).read_to_end(&mut head)?;
                let whole = head.as_slice().chain(stream);
                // Without a checker, the output is compared as it comes and never stored.
                match keep || self.checker.is_some() {
                    true => Blob::collect(whole).map(|output| kept = Some(output)),
                    false => self
                        .compare(whole, &case.answer)
                        .map(|outcome| compared = Some(outcome)),
                }
            })?;
        let mut outcome = match (ending::failure(&exit), delivery, &kept) {
            (Some(failure), ..) => self.failed(failure, &exit, solution),
            (None, Delivery::Missing { stray }, _) => {
                let name = self
                    .settings
                    .output_file
                    .clone()
                    .map(|it| it.0)
                    .unwrap_or_default();
                let printed = (exit.written > 0).then(|| Hint::WritesToFile(name.clone()));
                let hints = Vec::from_iter(stray.map(Hint::OtherFile).or(printed));
                return Ok((
                    Outcome {
                        hints,
                        ..Reason::NoOutputFile(name).into()
                    },
                    exit,
                    None,
                ));
            }
            (None, _, Some(output)) => self.assess(output, case)?,
            (None, _, None) => compared.expect("an executor offers the output"),
        };
        let (output, differs) = (
            Excerpt {
                head,
                len: exit.written,
            },
            matches!(outcome.reason, Reason::Differs(_)),
        );
        // How much of a named file was read does not show.
        let reading = hints::of_reading(&exit, &case.input, solution)?
            .filter(|_| self.settings.input_file.is_none());
        outcome.hints.extend(
            reading.filter(|it| outcome.verdict == Verdict::AC || *it == Hint::StdinAfterInput),
        );
        if let Some(answer) = case
            .answer
            .blob()
            .filter(|_| differs && outcome.hints.is_empty())
        {
            outcome
                .hints
                .extend(hints::of_small_texts(&output, answer)?);
        }
        outcome.evidence.is_paceable = self.settings.input_file.is_none()
            && exit.notes.contains(&Note::HasInput)
            && exit.notes.contains(&Note::Wrote(exit.written))
            && matches!(&outcome.reason, Reason::Differs(it) if it.lines.as_ref().is_some_and(|it| it.total > 1));
        let named = self
            .settings
            .input_file
            .as_ref()
            .filter(|_| !solution.is_handed_streams());
        let named = named.filter(|_| outcome.verdict == Verdict::RE);
        outcome
            .hints
            .extend(named.map(|it| Hint::ReadsFromFile(it.0.clone())));
        let silent = exit.written == 0 && outcome.verdict != Verdict::WA;
        outcome.evidence.output = (outcome.fails() && !differs && !silent).then_some(output);
        Ok((outcome, exit, kept))
    }

    fn failed(&self, failure: Failure, exit: &Exit, solution: &Program) -> Outcome {
        // A virtual machine or a sanitizer reserves many times what it uses, and may not even have started.
        let starves = |it: &&Shortage| {
            matches!(it, Shortage::AddressSpace(_))
                && (solution.has_heap() || solution.traits().is_sanitized)
                && failure.verdict() == Verdict::RE
        };
        let failure = exit
            .shortages
            .iter()
            .find(starves)
            .cloned()
            .map_or(failure.clone(), Failure::Starved);
        // The case's own limit, without a sanitizer's allowance.
        let memory = self.settings.limits().memory;
        let failure = match failure {
            Failure::Memory(_) => Failure::Memory(memory),
            other => other,
        };
        let hints = hints::of_failure(&failure, exit, solution, memory)
            .into_iter()
            .collect();
        Outcome {
            hints,
            ..Reason::Failed(failure).into()
        }
    }

    /// Judges a stored output, by the checker or else by comparison.
    pub(crate) fn assess(&self, output: &Blob, case: &CaseBytes) -> Result<Outcome, Reason> {
        let Some(checker) = &self.checker else {
            return Ok(self.compare(output.reader(), &case.answer)?);
        };
        let check = |answer: Option<&Blob>| {
            checker.check(
                self.executor,
                [&case.input, output],
                answer,
                self.settings,
                self.pass,
            )
        };
        let reason = match (&case.answer, checker.helper.protocol) {
            (Answer::Known(answer, _), _) => check(Some(answer))?,
            (_, None | Some(Protocol::Ahc)) => check(None)?,
            (Answer::Missing, _) if self.settings.objective.is_some() => {
                check(Some(&Blob::empty()?))?
            }
            // An outside checker must be given some answer. The output can only show itself wrong,
            // unless the checker never looks at it.
            (missing, Some(_)) => match output.lend(|stand_in| check(Some(stand_in)))? {
                (reason, true) if matches!(missing, Answer::Lost(_)) => reason?,
                (Ok(reason), _) if matches!(reason.verdict(), Verdict::AC | Verdict::PC) => {
                    Reason::NoAnswer
                }
                (reason, _) => reason?,
            },
        };
        let mut outcome = if matches!(reason, Reason::NoAnswer) {
            unanswered(&case.answer)
        } else {
            reason.into()
        };
        let answer = case
            .answer
            .blob()
            .filter(|_| matches!(outcome.verdict, Verdict::WA | Verdict::PC));
        outcome.evidence.answer = answer.map(excerpt).transpose()?;
        Ok(outcome)
    }

    fn compare(&self, output: impl Read, answer: &Answer) -> io::Result<Outcome> {
        let rule = self.rule;
        let difference = match answer {
            _ if rule.compare == Compare::None => return Ok(Reason::NotCompared.into()),
            Answer::Known(answer, _) if rule.compare == Compare::Json => {
                let mut outcome = compare::json::compare(answer.reader(), output, rule)?;
                outcome.evidence.answer = outcome.fails().then(|| excerpt(answer)).transpose()?;
                return Ok(outcome);
            }
            Answer::Known(answer, len) => {
                compare::compare(answer.reader().take(*len), output, rule)?
            }
            _ => return Ok(unanswered(answer)),
        };
        let hints = difference.iter().filter_map(hints::of_difference).collect();
        Ok(Outcome {
            hints,
            ..difference
                .map_or(Reason::Accepted, |it| Reason::Differs(it.into()))
                .into()
        })
    }
}

/// The outcome of an output that cannot be judged without the answer.
fn unanswered(answer: &Answer) -> Outcome {
    match answer {
        Answer::Lost(why) => why.clone().into(),
        _ => Outcome {
            hints: vec![Hint::Unanswered(Remedy::File)],
            ..Reason::NoAnswer.into()
        },
    }
}

pub(crate) fn excerpt(text: &Blob) -> io::Result<Excerpt> {
    Ok(Excerpt {
        head: text.head(Excerpt::SIZE)?,
        len: text.len(),
    })
}
