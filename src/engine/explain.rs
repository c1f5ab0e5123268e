//! Looks further into a failure, once its verdict stands: where it happened, and how far it would have gone.

use std::fs;

use anyhow::Result;

use super::{Engine, Owner, Task};
use crate::archive::bytes::CaseBytes;
use crate::archive::modules::shape::Shape;
use crate::build::Profile;
use crate::execute::{Executor, Program};
use crate::judge::reports::{self, Call};
use crate::model::units::Time;
use crate::model::{
    Backtrace, Failure, Frame, Hint, Outcome, Panic, Problem, Reason, Settings, Solution, Verdict,
};
use crate::plugin::protocol::MAX_CALLS;
use crate::support::{Diagnostic, Image};

/// How many times its limit a case may run under `--overtime`.
const OVERTIME: u32 = 10;

impl Engine<'_> {
    pub(crate) fn owner<'s>(&'s self, solution: &'s Solution) -> Owner<'s> {
        Owner {
            archive: self.archive,
            code: &solution.code,
        }
    }

    /// Adds what only another run of a failed case can show.
    pub(super) fn look_again(
        &self,
        executor: &dyn Executor,
        Task { built, case, .. }: Task<'_>,
        (program, bytes): (&Program, &CaseBytes),
        outcome: &mut Outcome,
    ) -> Result<(), Reason> {
        let Reason::Failed(Failure::CpuTime(limit)) = outcome.reason else {
            let judge = self.judge(executor, &built.problem, &case.settings)?;
            outcome.evidence.passage = judge.passage(program, bytes, outcome)?;
            return Ok(());
        };
        let longer = || -> Result<_, Reason> {
            let time_limit = Some(Time(limit.saturating_mul(OVERTIME)));
            let settings = Settings {
                time_limit,
                ..case.settings.clone()
            };
            Ok(self
                .judge(executor, &built.problem, &settings)?
                .run(program, bytes, false)?
                .0)
        };
        // The sanitizer has a larger stack, which takes longer to fill. Not every back end
        // measures the stack, but one that has outgrown its usual size shows in the peak.
        let peak = outcome.usage.and_then(|usage| usage.peak);
        let is_deep = outcome
            .hints
            .iter()
            .any(|it| matches!(it, Hint::DeepStack(_)))
            || peak.is_some_and(|peak| peak > case.settings.limits().memory);
        let may_overflow = is_deep && program.traits().is_sanitized;
        let again = (self.overtime || may_overflow).then(longer).transpose()?;
        let again = match again {
            Some(again) if may_overflow && again.verdict == Verdict::RE => {
                *outcome = again;
                return Ok(());
            }
            Some(again) if self.overtime => again,
            _ => {
                let was_stopped = outcome.usage.is_some_and(|it| it.killed);
                outcome.hints.extend(was_stopped.then_some(Hint::Stopped));
                return Ok(());
            }
        };
        let cpu = again.usage.and_then(|usage| usage.cpu);
        if let Some(cpu) = cpu.filter(|_| again.verdict != Verdict::SKIP) {
            outcome.hints.push(Hint::Overtime {
                cpu,
                limit,
                verdict: again.verdict,
            });
            outcome.usage = if cpu > limit {
                again.usage
            } else {
                outcome.usage
            };
        }
        Ok(())
    }

    /// Whether a call is in what casebook adds to the end of a plain program.
    fn is_past_the_end(&self, frame: &Frame) -> bool {
        frame.place.as_ref().is_some_and(|(file, line)| {
            let text = fs::read_to_string(self.archive.root.join(file));
            text.is_ok_and(|text| *line > text.lines().count())
        })
    }

    /// Adds what the build and the source of a solution that has failed can show.
    pub(crate) fn explain(
        &self,
        executor: &dyn Executor,
        problem: &Problem,
        (solution, program): (&Solution, &Program),
        outcome: &mut Outcome,
    ) {
        outcome.evidence.warnings = self.builder.earlier_warnings(&solution.code);
        let is_checked = self.builder.profile == Profile::Checked;
        let may_be_the_checks = match outcome.reason {
            Reason::Failed(Failure::CpuTime(_)) => is_checked,
            Reason::Failed(Failure::StackOverflow | Failure::Memory(_)) => {
                program.traits().is_sanitized
            }
            _ => false,
        };
        if may_be_the_checks {
            outcome.hints.retain(|it| *it != Hint::Stopped);
            outcome.hints.push(Hint::CostOfChecks);
        }
        let source = || {
            let file = solution
                .code
                .source()
                .map(|source| &source.path)
                .or(problem.module.as_ref());
            file.and_then(|file| fs::read_to_string(file).ok())
                .unwrap_or_default()
        };
        let waits = outcome
            .hints
            .iter_mut()
            .find(|it| matches!(it, Hint::Flush | Hint::UnendedLine));
        if let Some(hint) = waits {
            *hint = reading_to_end(&source(), is_checked).map_or(hint.clone(), Hint::ReadsToEnd);
        }
        let has_hint = outcome
            .hints
            .iter()
            .any(|hint| matches!(hint, Hint::Sandbox(_)));
        if !has_hint
            && matches!(outcome.verdict, Verdict::RE | Verdict::WA)
            && let Some(confinement) = program.confinement()
        {
            let refusal = confinement.refusal_of_source(&source(), outcome.verdict);
            outcome.hints.extend(refusal.map(Hint::Sandbox));
        }
        let Some(executable) = program.native().filter(|_| outcome.verdict == Verdict::RE) else {
            return;
        };
        if !is_checked && !program.traits().is_sanitized {
            let is_plain_exit =
                matches!(outcome.reason, Reason::Failed(Failure::ExitCode(code)) if code != 101);
            return outcome
                .hints
                .extend((!is_plain_exit).then_some(Hint::Unchecked));
        }
        let owner = self.owner(solution);
        let addresses = std::mem::take(&mut outcome.evidence.addresses);
        if addresses.is_empty() {
            read_report(owner, outcome);
        } else {
            let named = || -> Result<_> {
                let start = Image::read(executable)?.address_of(0).unwrap_or_default();
                let all = addresses.iter().map(|offset| offset.wrapping_add(start));
                let frames = owner.frames_at(executor, executable, all.clone().collect())?;
                let frames = all.flat_map(|it| frames.get(&it).cloned().unwrap_or_default());
                let frames = frames.filter(|it| !self.is_past_the_end(it));
                Ok(Backtrace::new(
                    frames.collect(),
                    addresses.len() == MAX_CALLS,
                ))
            };
            let named = named().inspect_err(|error| self.warn(&Diagnostic::new(error)));
            outcome.evidence.backtrace = named.unwrap_or_default();
        }
        // A panic in a library is told by the user's own line.
        if let Reason::Failed(Failure::Panic(panic)) = &mut outcome.reason
            && owner
                .frame("", panic.place.rsplit_once(':').unwrap_or_default().0)
                .place
                .is_none()
        {
            outcome
                .evidence
                .backtrace
                .as_ref()
                .and_then(Backtrace::place)
                .inspect(|it| panic.place.clone_from(it));
        }
    }
}

/// Puts a report on standard error into a few words and a backtrace, if it names the user's code.
fn read_report(owner: Owner<'_>, outcome: &mut Outcome) {
    let stderr = String::from_utf8_lossy(&outcome.evidence.stderr).into_owned();
    let Some(report) = reports::read(&Vec::from_iter(stderr.lines())) else {
        return;
    };
    let trace = |calls: &[Call]| {
        let frames = calls
            .iter()
            .map(|(function, place)| owner.frame(function, place));
        Backtrace::new(frames.collect(), report.is_cut)
    };
    let Some(backtrace) = trace(&report.calls) else {
        return;
    };
    let lines = outcome
        .evidence
        .stderr
        .split_inclusive(|&byte| byte == b'\n');
    outcome
        .evidence
        .stderr
        .truncate(lines.take(report.start).map(<[u8]>::len).sum());
    if report.is_overflow {
        outcome.reason = Reason::Failed(Failure::StackOverflow);
    } else if let Some((reason, place)) = report.reason.as_ref().zip(backtrace.place()) {
        let freed = trace(&report.freed_by).and_then(|it| it.place());
        let message = reason.clone()
            + &freed
                .map(|at| format!("; it was freed at {at}"))
                .unwrap_or_default();
        outcome.reason = Reason::Failed(Failure::Caught(Panic { place, message }));
    }
    outcome.evidence.backtrace = Some(backtrace);
}

/// The call in a source that waits for the end of the input, if it has one.
fn reading_to_end(text: &str, is_checked: bool) -> Option<&'static str> {
    let shape = Shape::of(text);
    // With debug assertions, proconio reads by lines.
    let takes_stdin = |at| shape.token(at + 3) != "from";
    let proconio = !is_checked && shape.has("proconio") && shape.find("input !").any(takes_stdin);
    let calls = [
        ("read_to_string", "read_to_string"),
        ("read_to_end", "read_to_end"),
        ("stdin . read ( )", "stdin.read()"),
        ("buffer . read ( )", "stdin.buffer.read()"),
        ("readlines ( )", "readlines()"),
    ];
    proconio
        .then_some("input!")
        .or(calls.into_iter().find(|it| shape.has(it.0)).map(|it| it.1))
}
