//! Judges every chosen solution on every selected case.

use std::collections::BTreeMap;

use anyhow::Result;

use super::{Pipeline, Prepared, Subject};
use crate::archive::problem::Case;
use crate::archive::settings::Compare;
use crate::build::{BuildError, MAIN};
use crate::execute::{Worker, in_order};
use crate::fault::Fault;
use crate::judge::Outcome;
use crate::plugin::verdict::Verdict;
use crate::report::{CaseResult, Event, Heading, Observer, Report, style};
use crate::text;

/// How a run goes.
#[derive(Clone, Default)]
pub(crate) struct RunOptions {
    /// After the first failure, every later case is `SKIP`.
    pub fail_fast: bool,
    /// Keeps standard error of the cases that pass too.
    pub keep_stderr: bool,
    /// What the command that reruns a case has before `run`, and after the case.
    pub global_flags: Vec<String>,
    pub flags: Vec<String>,
}

impl RunOptions {
    /// The command that judges this one case.
    pub(crate) fn rerun(&self, problem: &str, case: &str, solution: &str) -> String {
        let mut words = [&["casebook".into()], &self.global_flags[..]].concat();
        words.extend(["run".into(), format!("{problem}::{case}")]);
        words.extend(
            ["--solution".into(), solution.into()].into_iter().filter(|_| solution != MAIN),
        );
        words
            .iter()
            .chain(&self.flags)
            .map(|word| text::shell_quote(word))
            .collect::<Vec<_>>()
            .join(" ")
    }
}

/// One solution of one problem on one case, by their places.
#[derive(Clone, Copy)]
struct Task<'a> {
    subject: &'a Subject,
    chosen: usize,
    case: usize,
}

impl Pipeline<'_> {
    pub(crate) fn run(
        &self,
        prepared: &Prepared,
        options: &RunOptions,
        observer: &mut dyn Observer,
    ) -> Result<Report> {
        let mut tasks = Vec::new();
        for subject in &prepared.subjects {
            for chosen in 0..subject.chosen.len() {
                tasks.extend((0..subject.problem.cases.len()).map(|case| Task {
                    subject,
                    chosen,
                    case,
                }));
            }
        }
        let mut report = Report {
            shard: prepared.shard,
            errors: prepared.errors.clone(),
            warnings: prepared.warnings.clone(),
            ..Report::default()
        };
        observer.observe(Event::Judging { total: tasks.len() })?;
        let stop = self.cancel.child();
        let (mut failed_fast, mut shown) = (false, Ok(()));
        let mut take = |index: usize, outcome: Option<Outcome>| {
            let Task { subject, chosen, case } = tasks[index];
            let outcome = match outcome {
                _ if failed_fast => Outcome::new(Verdict::SKIP, "an earlier case failed"),
                outcome => outcome.unwrap_or_else(|| Outcome::new(Verdict::SKIP, "interrupted")),
            };
            let result = subject.result(chosen, &subject.problem.cases[case], outcome, options);
            failed_fast |= options.fail_fast && result.failed;
            if shown.is_ok() {
                shown = announce(&mut report, tasks[index], result, tasks.len(), observer);
            }
            if failed_fast || shown.is_err() {
                stop.set();
            }
        };
        let mut taken = 0;
        let judge = |worker: &Worker, index: usize| {
            let Task { subject, chosen, case } = tasks[index];
            self.outcome(worker, subject, chosen, &subject.problem.cases[case])
        };
        in_order(self.jobs, &stop, tasks.len(), judge, |index, outcome| {
            take(index, Some(outcome));
            taken = index + 1;
        });
        (taken..tasks.len()).for_each(|index| take(index, None));
        shown?;
        report.interrupted = self.cancel.is_set();
        Ok(report)
    }

    /// Judges the solution at this place of `subject.chosen` on one case.
    pub(crate) fn outcome(
        &self,
        worker: &Worker,
        subject: &Subject,
        chosen: usize,
        case: &Case,
    ) -> Outcome {
        let judged = subject.judge(self).and_then(|judge| {
            Ok(judge.case(worker, subject.solution(self, worker, chosen)?, case))
        });
        judged.unwrap_or_else(|error| match error {
            BuildError::Compile(words) => {
                // The summary is the first error, and not a warning or a heading above it.
                let start = words
                    .lines()
                    .position(|line| line.to_lowercase().contains("error"))
                    .unwrap_or(0);
                let lines: Vec<&str> = words.lines().collect();
                let message = match lines.get(start) {
                    Some(first) if start > 0 => format!("{}\n{words}", first.trim()),
                    _ => words,
                };
                Outcome::new(Verdict::CE, text::abridge(&message, 60))
            }
            BuildError::Interrupted => Outcome::new(Verdict::SKIP, "interrupted"),
            BuildError::Setup(fault) | BuildError::NoSuchSolution(fault) => Outcome::new(
                Verdict::SKIP,
                text::escape(fault.message.split([';', '\n']).next().unwrap_or_default()),
            ),
        })
    }
}

/// Adds a result to the report, and tells the observer.
fn announce(
    report: &mut Report,
    task: Task<'_>,
    result: CaseResult,
    total: usize,
    observer: &mut dyn Observer,
) -> std::io::Result<()> {
    let cases = &task.subject.problem.cases;
    if task.case == 0 {
        let heading = task.subject.heading(task.chosen);
        let name_width = cases.iter().map(|case| style::width(&case.name)).max().unwrap_or(0);
        observer.observe(Event::Section { heading: &heading, name_width })?;
        report.problems.push(heading);
    }
    observer.observe(Event::Judged { result: &result, done: report.cases.len() + 1, total })?;
    report.cases.push(result);
    if task.case + 1 == cases.len() {
        for warning in gather_warnings(&report.cases[report.cases.len() - cases.len()..]) {
            observer.observe(Event::Warning(&warning))?;
            report.warnings.push(warning);
        }
    }
    Ok(())
}

/// One warning of each kind for a solution, however many of its cases gave it.
fn gather_warnings(results: &[CaseResult]) -> Vec<Fault> {
    let mut kinds = BTreeMap::<&str, (&CaseResult, &str, usize)>::new();
    for result in results {
        for warning in &result.warnings {
            kinds
                .entry(warning.split(',').next().unwrap_or_default())
                .or_insert((result, warning, 0))
                .2 += 1;
        }
    }
    let fault = |(first, warning, count): (&CaseResult, &str, usize)| {
        let others = if count > 1 {
            format!(" and {}", text::count(count - 1, "other"))
        } else {
            String::new()
        };
        Fault::new(format!("case {}{others}: {warning}", text::escape(&first.case)))
            .of(&first.problem)
    };
    kinds.into_values().map(fault).collect()
}

impl Subject {
    pub(crate) fn heading(&self, chosen: usize) -> Heading {
        let problem = &self.problem;
        Heading {
            problem: problem.id.clone(),
            solution: self.chosen[chosen].0.clone(),
            title: problem.config.title.clone(),
            url: problem.config.url.clone(),
            cases: problem.cases.len(),
            groups: problem.groups.clone(),
        }
    }

    /// An outcome as reports have it.
    pub(crate) fn result(
        &self,
        chosen: usize,
        case: &Case,
        outcome: Outcome,
        options: &RunOptions,
    ) -> CaseResult {
        let Outcome { verdict, message, details, warnings, usage, stderr, input_bytes } = outcome;
        let (problem, solution) = (self.problem.id.clone(), self.chosen[chosen].0.clone());
        let failed = match verdict {
            Verdict::AC | Verdict::SKIP => false,
            Verdict::RAN => case.settings.rule.compare != Compare::None,
            _ => true,
        };
        let rerun = (failed && verdict != Verdict::CE)
            .then(|| options.rerun(&problem, &case.name, &solution));
        CaseResult {
            problem,
            solution,
            case: case.name.clone(),
            verdict,
            failed,
            cpu: usage.map(|usage| usage.cpu),
            wall: usage.map(|usage| usage.wall),
            peak_kib: usage.map(|usage| usage.peak >> 10),
            killed: usage.is_some_and(|usage| usage.killed),
            time_limit: Some(case.settings.limits.time),
            memory_limit_kib: case.settings.limits.memory >> 10,
            input_bytes,
            message,
            details: if failed { details } else { Vec::new() },
            warnings,
            stderr: match options.keep_stderr {
                true => stderr,
                false if failed => text::abridge(&stderr, 20),
                false => String::new(),
            },
            rerun,
        }
    }
}
