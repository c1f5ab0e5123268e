//! Calls checkers, validators, interactors and aggregators, each by its own convention.

use std::io::{self, Read};

use super::conclusion::{FEEDBACK, STATUS_FILE, words};
use super::ending;
use super::passes::Pass;
use crate::execute::{Argument, Crash, End, Executor, Job, Program};
use crate::model::{Helper, Limits, Malfunction, Mark, Protocol, Reason, Role, Settings, Verdict};
use crate::plugin::api::case::{Context, NEXT_PASS};
use crate::plugin::protocol::Note;
use crate::support::{Blob, text};

/// A helper, and the program that it was built into.
#[derive(Clone)]
pub(crate) struct BuiltHelper<'a> {
    pub role: Role,
    pub helper: &'a Helper,
    pub program: Program,
}

impl BuiltHelper<'_> {
    /// The job of a checker or an interactor, which gets these files.
    pub(super) fn judging<'j>(
        &'j self,
        mut args: Vec<Argument>,
        settings: &Settings,
        pass: Option<&'j Pass<'_>>,
    ) -> Job<'j> {
        let (last, feedback) = match self.helper.protocol {
            Some(Protocol::Kattis) => (Some("./"), FEEDBACK),
            Some(Protocol::CodejamStatus) => (Some(STATUS_FILE), &[STATUS_FILE][..]),
            _ => (None, &[NEXT_PASS][..]),
        };
        args.extend(last.map(|it| Argument::Text(it.into())));
        let mut job = self.job(
            args,
            settings.checker_args.as_deref().unwrap_or_default(),
            settings,
        );
        job.context
            .iter_mut()
            .zip(pass)
            .for_each(|(context, pass)| context.earlier_passes = pass.earlier);
        Job {
            feedback,
            dir: pass.map(|it| it.desk.path()),
            ..job
        }
    }

    /// A job with these arguments, then its own, and then the `further` ones of a case.
    pub(super) fn job(
        &self,
        mut args: Vec<Argument>,
        further: &[String],
        settings: &Settings,
    ) -> Job<'_> {
        let (
            Helper {
                time_limit,
                memory_limit,
                ..
            },
            usual,
        ) = (self.helper, settings.limits().for_helpers());
        let (time, memory) = (
            time_limit.map_or(usual.time, |it| it.0),
            memory_limit.map_or(usual.memory, |it| it.0),
        );
        let group = settings.group.clone().unwrap_or_default();
        let words = Vec::from_iter(
            self.helper
                .args
                .iter()
                .chain(further)
                .map(|it| it.replace("{group}", &group)),
        );
        args.extend(words.iter().cloned().map(Argument::Text));
        let is_registered = matches!(self.program, Program::Registered { .. });
        let context = is_registered.then_some(Context {
            group,
            args: words,
            earlier_passes: 0,
        });
        Job {
            args,
            context,
            ..self.program.job(Limits {
                time,
                memory,
                ..usual
            })
        }
    }

    /// Has a checker judge `output`. Only a registered one can do without an answer.
    pub(super) fn check(
        &self,
        executor: &dyn Executor,
        [input, output]: [&Blob; 2],
        answer: Option<&Blob>,
        settings: &Settings,
        pass: Option<&Pass<'_>>,
    ) -> io::Result<Reason> {
        let run = |output| {
            let files = match self.helper.protocol {
                None => [Some(pass.map_or(input, |it| it.first_input)), answer, None],
                Some(Protocol::Kattis) => [Some(input), answer, None],
                Some(Protocol::Cms) => [Some(input), answer, Some(output)],
                Some(Protocol::Ahc) => [Some(input), Some(output), None],
                Some(Protocol::Testlib | Protocol::Codejam | Protocol::CodejamStatus) => {
                    [Some(input), Some(output), answer]
                }
            };
            let files = files.into_iter().flatten().cloned().map(Argument::ReadOnly);
            executor.capture(Job {
                stdin: Some(output),
                ..self.judging(files.collect(), settings, pass)
            })
        };
        let (exit, printed) = run(output)?;
        // A score may come after much else.
        let from = if self.helper.protocol == Some(Protocol::Ahc) {
            printed.len().saturating_sub(1 << 12)
        } else {
            0
        };
        let (mut rest, mut printed) = (printed.reader_from(from).take(1 << 12), Vec::new());
        rest.read_to_end(&mut printed)?;
        let reason = self.conclusion(
            &exit,
            &printed,
            &|| output.head(1 << 24).unwrap_or_default(),
            (settings, pass),
        );
        // Code Jam's judges reject by an exception too. It is the output's fault if the answer passes.
        let may_reject = self.helper.protocol == Some(Protocol::Codejam)
            && exit.end == End::Code(1)
            && matches!(&reason, Reason::Helper(_, it) if matches!(**it, Malfunction::Failed(..)));
        match answer.filter(|_| may_reject) {
            Some(answer) if run(answer)?.0.end == End::Code(0) => {
                Ok(Reason::Rejected(self.role, words(&exit, &printed)))
            }
            _ => Ok(reason),
        }
    }

    /// Has an aggregator give the points of a group that has these results. An error is its words.
    pub(crate) fn aggregate(
        &self,
        executor: &dyn Executor,
        marks: &[Mark<'_>],
        args: &[String],
        settings: &Settings,
    ) -> io::Result<Result<f64, String>> {
        let line = |mark: &Mark<'_>| {
            let verdict = match mark.verdict {
                Verdict::AC | Verdict::PC => "AC",
                Verdict::TLE => "TLE",
                Verdict::RE | Verdict::MLE => "RTE",
                _ => "WA",
            };
            format!("{verdict} {}\n", mark.score.map_or(0.0, |it| it.number()))
        };
        let lines = Blob::collect(String::from_iter(marks.iter().map(line)).as_bytes())?;
        let (exit, printed) = executor.capture(Job {
            stdin: Some(&lines),
            ..self.job(Vec::new(), args, settings)
        })?;
        let printed = printed.head(1 << 12)?;
        let points = match Vec::from_iter(text::lossless(&printed).split_whitespace())[..] {
            [verdict, points] if verdict != "JE" && ending::failure(&exit).is_none() => {
                points.parse().ok()
            }
            _ => None,
        };
        Ok(points
            .filter(|it: &f64| it.is_finite())
            .ok_or_else(|| words(&exit, &printed)))
    }

    /// Has a validator judge `input`.
    pub(crate) fn validate(
        &self,
        executor: &dyn Executor,
        input: &Blob,
        settings: &Settings,
    ) -> io::Result<Reason> {
        let job = self.job(
            Vec::new(),
            settings.validator_args.as_deref().unwrap_or_default(),
            settings,
        );
        let (exit, printed) = executor.capture(Job {
            stdin: Some(input),
            ..job
        })?;
        let printed = printed.head(1 << 12)?;
        let rejected =
            |start: &str| Reason::Rejected(self.role, format!("{start}{}", words(&exit, &printed)));
        Ok(
            match (
                self.helper
                    .protocol
                    .filter(|_| ending::broken_limit(&exit).is_none()),
                &exit.end,
            ) {
                (Some(Protocol::Testlib), End::Code(0))
                | (Some(Protocol::Kattis), End::Code(42)) => Reason::Accepted,
                (Some(Protocol::Testlib), End::Code(3)) => rejected(""),
                (Some(Protocol::Testlib), _) => self.crashed(&exit, words(&exit, &printed)),
                (Some(Protocol::Kattis), End::Code(0)) => {
                    rejected("exit code 0, where only 42 means valid: ")
                }
                // Kattis validators commonly refuse an input by failing an assertion.
                (Some(Protocol::Kattis), End::Code(_) | End::Crash(Crash::Abort, _)) => {
                    rejected("")
                }
                _ => self.conclusion(&exit, &printed, &Vec::new, (&Settings::default(), None)),
            },
        )
    }

    /// Whether an interactor that ended so has accepted.
    pub(super) fn accepts(&self, end: &End, notes: &[Note]) -> bool {
        let codes = match self.helper.protocol {
            Some(Protocol::Kattis) => &[42][..],
            Some(Protocol::Testlib) => &[0, 7],
            _ => &[0],
        };
        codes.iter().any(|&code| *end == End::Code(code))
            && (self.helper.protocol.is_some()
                || notes.iter().any(|it| matches!(it, Note::Accepted(_))))
    }

    pub(super) fn failed(&self, malfunction: Malfunction) -> Reason {
        Reason::Helper(self.role, malfunction.into())
    }
}
