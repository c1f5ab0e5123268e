//! Judges every chosen solution on every selected case.

use std::sync::Mutex;

use super::generated::hold_to_checksum;
use super::{BuiltProblem, Engine, Prepared, scores};
use crate::archive::bytes::{Answer, CaseBytes};
use crate::execute::Executor;
use crate::model::{
    Case, CaseData, CaseId, CaseResult, Cutoffs, Ending, Event, Heading, Hint, Outcome, Problem,
    Reason, Report, Scale, Solution, Stage, Verdict,
};
use crate::support::{Blob, Diagnostic};

/// How a run goes.
#[derive(Clone, Copy, Default)]
pub(crate) struct RunOptions {
    /// After the first failure, every later case is `SKIP`.
    pub fail_fast: bool,
    /// Keeps standard error of the cases that pass too.
    pub keep_stderr: bool,
    /// When a group's remaining cases are skipped. With none, every case is judged.
    pub ending: Option<Ending>,
    /// Whether a raw score that is the best so far is stored.
    pub keep_bests: bool,
}

/// One solution of one problem on one case.
#[derive(Clone, Copy)]
pub(crate) struct Task<'a> {
    pub built: &'a BuiltProblem,
    pub solution: &'a Solution,
    pub case: &'a Case,
}

impl Task<'_> {
    pub(crate) fn id(self) -> CaseId {
        let (problem, solution) = (self.built.problem.id.clone(), self.solution.name.clone());
        CaseId {
            problem,
            solution,
            case: self.case.name.clone(),
        }
    }

    pub(crate) fn result(self, mut outcome: Outcome, keep_stderr: bool) -> CaseResult {
        if !keep_stderr && !outcome.fails() {
            outcome.evidence.stderr = Vec::new();
        }
        // On that scale no number says "nothing".
        outcome
            .score
            .take_if(|it| it.raw().is_none() && self.case.settings.scale() == Scale::Raw);
        CaseResult {
            id: self.id(),
            limits: self.case.settings.limits(),
            outcome,
        }
    }
}

impl Prepared {
    /// Each solution's cases in turn, as reports have them.
    pub(crate) fn tasks(&self) -> impl Iterator<Item = Task<'_>> {
        let solutions = self
            .problems
            .iter()
            .flat_map(|built| built.chosen.iter().map(move |it| (built, it)));
        solutions.flat_map(|(built, solution)| {
            built.problem.cases.iter().map(move |case| Task {
                built,
                solution,
                case,
            })
        })
    }
}

/// A warning for each figure that the system has not given for a program that ran.
fn unmeasured(results: &[CaseResult]) -> impl Iterator<Item = Diagnostic> + use<> {
    let judged = results
        .iter()
        .filter(|it| !matches!(it.outcome.verdict, Verdict::JE | Verdict::SKIP));
    let usages = judged.filter_map(|result| result.outcome.usage);
    let time = usages.clone().any(|usage| usage.cpu.is_none()).then_some(
        "this system gives no CPU time, so none is shown, and only the wall deadline is enforced",
    );
    let memory = usages.clone().any(|usage| usage.peak.is_none()).then_some(
        "this system gives no peak memory once a program has ended, so none is shown, and a brief spike past the limit can go unseen",
    );
    time.into_iter().chain(memory).map(Diagnostic::new)
}

impl Engine<'_> {
    pub(crate) fn run(&self, prepared: &Prepared, options: RunOptions) -> Report {
        let tasks = Vec::from_iter(prepared.tasks());
        let (errors, warnings) = (prepared.errors.clone(), prepared.warnings.clone());
        let sandbox = self.builder.sandbox.protections();
        let mut report = Report {
            shard: prepared.shard,
            sandbox,
            errors,
            warnings,
            ..Report::default()
        };
        let (stop, mut failed_fast) = (self.cancel.child(), false);
        for BuiltProblem { problem, .. } in &prepared.problems {
            let failed = self.outputs.iter().filter_map(|it| it.clear(problem).err());
            report.errors.extend(failed.map(Diagnostic::from));
        }
        let bests = self.earlier_bests(prepared, &mut report.errors);
        // The groups that the solution being reported has ended, and the end of its tasks.
        let cutoffs = Mutex::new(None::<(Cutoffs<'_>, usize)>);
        let cutoffs = || cutoffs.lock().expect("no worker panicked");
        let is_cut = |index: usize| {
            let is_cut = |(it, end): &(Cutoffs<'_>, usize)| {
                index < *end && !it.counts(&tasks[index].case.name)
            };
            options.ending.is_some() && cutoffs().as_ref().is_some_and(is_cut)
        };
        let mut stage = self.stage(Stage::Judge, Some(tasks.len()));
        let mut take = |index: usize, outcome: Outcome| {
            let task = tasks[index];
            let problem = &task.built.problem;
            if std::ptr::eq(task.case, &problem.cases[0]) {
                let heading = Heading::new(problem, &task.solution.name);
                let case_names: Vec<&str> = problem.cases.iter().map(|case| &*case.name).collect();
                self.observer.observe(Event::ProblemStarted {
                    heading: &heading,
                    case_names: &case_names,
                });
                report.problems.push(heading);
                *cutoffs() = options.ending.map(|it| {
                    (
                        Cutoffs::new(problem.grouping(), it),
                        index + problem.cases.len(),
                    )
                });
            }
            // Whether it has run all the same, on another core, must not show.
            let mut outcome: Outcome = match outcome {
                _ if failed_fast => Reason::AfterFailure.into(),
                _ if is_cut(index) => Reason::AfterGroup.into(),
                outcome => outcome,
            };
            outcome.best = outcome
                .evidence
                .digest
                .and_then(|input| bests.get(&scores::key(problem))?.of(input));
            cutoffs()
                .iter_mut()
                .filter(|_| outcome.verdict != Verdict::CE)
                .for_each(|it| it.0.note(&task.case.name, outcome.verdict));
            if let Some(error) = outcome.evidence.unsaved.take()
                && !report.errors.contains(&error)
            {
                report.errors.push(error);
            }
            let result = task.result(outcome, options.keep_stderr);
            if options.fail_fast && result.outcome.fails() {
                failed_fast = true;
                stop.set();
            }
            self.observer
                .observe(Event::CaseFinished { result: &result });
            report.cases.push(result);
            let is_last = problem
                .cases
                .last()
                .is_some_and(|last| std::ptr::eq(task.case, last));
            if let Some(heading) = report.problems.last_mut().filter(|_| is_last) {
                let results = Vec::from_iter(&report.cases[index + 1 - problem.cases.len()..]);
                let error = self.settle(problem, heading, &results);
                report
                    .errors
                    .extend(error.filter(|it| !report.errors.contains(it)));
                self.observer.observe(Event::finished(heading));
            }
            stage.advance();
        };
        let judge = |executor: &dyn Executor, index: usize| {
            let id = tasks[index].id();
            self.observer.observe(Event::CaseStarted(&id));
            match prepared.known.get(&id) {
                Some(known) => known.clone(),
                None if is_cut(index) => Reason::AfterGroup.into(),
                None => self.outcome(executor, tasks[index]),
            }
        };
        let mut taken = 0;
        self.in_order(&stop, tasks.len(), judge, |index, outcome| {
            take(index, outcome);
            taken = index + 1;
        });
        for (index, task) in tasks.iter().enumerate().skip(taken) {
            self.observer.observe(Event::CaseStarted(&task.id()));
            take(index, Reason::INTERRUPTED.into());
        }
        if options.keep_bests {
            self.keep_bests(prepared, &bests, &mut report);
        }
        let unmeasured = unmeasured(&report.cases);
        report
            .warnings
            .extend(unmeasured.inspect(|warning| self.warn(warning)));
        Report {
            interrupted: self.cancel.is_set(),
            ..report
        }
    }

    /// Judges one case, once. Whatever goes wrong is a verdict.
    pub(crate) fn outcome(
        &self,
        executor: &dyn Executor,
        Task {
            built,
            solution,
            case,
        }: Task<'_>,
    ) -> Outcome {
        let problem = &built.problem;
        let judge = || {
            let program = match case.excuse() {
                Some(excuse) if built.obstacle.is_none() || case.is_skipped() => {
                    return Err(Reason::Excused(excuse));
                }
                _ => self.program(executor, built, solution)?,
            };
            let bytes = match &case.data {
                // A solution that agrees with itself shows nothing.
                CaseData::Generated(generated)
                    if generated.checksum.is_none()
                        && self.is_author(problem, generated, solution) =>
                {
                    CaseBytes::made(self.input(executor, problem, case)?, Answer::Missing)
                }
                _ => self.open(executor, problem, case)?,
            };
            let task = Task {
                built,
                solution,
                case,
            };
            let judge = self.judge(executor, problem, &case.settings)?;
            let (mut outcome, output) = judge.run(&program, &bytes, self.outputs.is_some())?;
            if let Some(outputs) = &self.outputs
                && let Err(error) = outputs.save(task, &bytes.input, output.as_ref())
            {
                outcome.evidence.unsaved = Some(error.into());
            }
            for hint in &mut outcome.hints {
                if let Hint::Unanswered(remedy) = hint {
                    *remedy = case.remedy(problem.part.as_deref());
                }
            }
            if outcome.fails() {
                // Whatever keeps that run from showing more, the verdict stands.
                let _ = self.look_again(executor, task, (&program, &bytes), &mut outcome);
                self.explain(executor, problem, (solution, &program), &mut outcome);
            }
            Ok(outcome)
        };
        match judge().unwrap_or_else(Outcome::from) {
            outcome if outcome.verdict == Verdict::JE && self.cancel.is_set() => {
                Reason::INTERRUPTED.into()
            }
            outcome => outcome,
        }
    }

    /// A case's input alone, for which no solution has to work.
    pub(crate) fn input(
        &self,
        executor: &dyn Executor,
        problem: &Problem,
        case: &Case,
    ) -> Result<Blob, Reason> {
        match &case.data {
            CaseData::Generated(it) if self.cached(problem, it).is_none() => {
                let input = self.generate(executor, problem, it, &case.settings)?;
                hold_to_checksum(problem, case, it, &input).map(|()| input)
            }
            _ => Ok(self.open(executor, problem, case)?.input),
        }
    }

    /// A case's bytes, the same for every command.
    pub(crate) fn open(
        &self,
        executor: &dyn Executor,
        problem: &Problem,
        case: &Case,
    ) -> Result<CaseBytes, Reason> {
        match &case.data {
            CaseData::Stored { input, answer } => {
                Ok(CaseBytes::saved(input, answer, &case.settings)?)
            }
            CaseData::Generated(generated) => self
                .cached(problem, generated)
                .map_or_else(|| self.remake(executor, problem, case, generated), Ok),
            CaseData::Absent => Err(Reason::Excused(crate::model::Excuse::InputAbsent)),
            CaseData::Broken(error) => Err(Reason::Obstructed(error.clone())),
        }
    }
}
