//! Judges every chosen solution on every selected case.

use super::generated::hold_to_checksum;
use super::{BuiltProblem, Engine, Prepared};
use crate::archive::bytes::{Answer, CaseBytes};
use crate::execute::Executor;
use crate::model::{
    Case, CaseData, CaseId, CaseResult, Event, Heading, Outcome, Problem, Reason, Report, Solution,
    Stage, Verdict,
};
use crate::support::{Blob, Diagnostic};

/// How a run goes.
#[derive(Clone, Copy, Default)]
pub(crate) struct RunOptions {
    /// After the first failure, every later case is `SKIP`.
    pub fail_fast: bool,
    /// Keeps standard error of the cases that pass too.
    pub keep_stderr: bool,
}

/// One solution of one problem on one case.
#[derive(Clone, Copy)]
pub(crate) struct Task<'a> {
    pub built: &'a BuiltProblem,
    pub solution: &'a Solution,
    pub case: &'a Case,
}

impl Task<'_> {
    fn id(self) -> CaseId {
        let (problem, solution) = (self.built.problem.id.clone(), self.solution.name.clone());
        CaseId { problem, solution, case: self.case.name.clone() }
    }

    pub(crate) fn result(self, mut outcome: Outcome, keep_stderr: bool) -> CaseResult {
        if !keep_stderr && !outcome.fails() {
            outcome.evidence.stderr = Vec::new();
        }
        CaseResult { id: self.id(), limits: self.case.settings.limits(), outcome }
    }
}

impl Prepared {
    /// Each solution's cases in turn, as reports have them.
    pub(crate) fn tasks(&self) -> impl Iterator<Item = Task<'_>> {
        let solutions =
            self.problems.iter().flat_map(|built| built.chosen.iter().map(move |it| (built, it)));
        solutions.flat_map(|(built, solution)| {
            built.problem.cases.iter().map(move |case| Task { built, solution, case })
        })
    }
}

/// A warning for each figure that the system has not given for a program that ran.
fn unmeasured(results: &[CaseResult]) -> impl Iterator<Item = Diagnostic> + use<> {
    let judged =
        results.iter().filter(|it| !matches!(it.outcome.verdict, Verdict::JE | Verdict::SKIP));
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
        let mut report = Report { shard: prepared.shard, errors, warnings, ..Report::default() };
        let (stop, mut failed_fast) = (self.cancel.child(), false);
        let (mut stage, tell) =
            (self.stage(Stage::Judge, Some(tasks.len())), |event| self.observer.observe(event));
        let mut take = |index: usize, outcome: Outcome| {
            let task = tasks[index];
            let (problem, solution) = (&task.built.problem, &*task.solution.name);
            if std::ptr::eq(task.case, &problem.cases[0]) {
                let heading = Heading::new(problem, solution);
                self.observer
                    .observe(Event::ProblemStarted { heading: &heading, cases: &problem.cases });
                report.problems.push(heading);
            }
            let result = task.result(
                if failed_fast { Reason::AfterFailure.into() } else { outcome },
                options.keep_stderr,
            );
            if options.fail_fast && result.outcome.fails() {
                failed_fast = true;
                stop.set();
            }
            self.observer.observe(Event::CaseFinished { result: &result });
            report.cases.push(result);
            if problem.cases.last().is_some_and(|last| std::ptr::eq(task.case, last)) {
                tell(Event::ProblemFinished { problem: &problem.id, solution });
            }
            stage.advance();
        };
        let judge = |executor: &dyn Executor, index: usize| {
            self.observer.observe(Event::CaseStarted(&tasks[index].id()));
            self.outcome(executor, tasks[index])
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
        let unmeasured = unmeasured(&report.cases);
        report.warnings.extend(unmeasured.inspect(|warning| self.warn(warning)));
        Report { interrupted: self.cancel.is_set(), ..report }
    }

    /// Judges one case, once. Whatever goes wrong is a verdict.
    pub(crate) fn outcome(
        &self,
        executor: &dyn Executor,
        Task { built, solution, case }: Task<'_>,
    ) -> Outcome {
        let problem = &built.problem;
        let judge = || {
            let mut program = match case.excuse() {
                Some(excuse) if built.obstacle.is_none() || case.is_skipped() => {
                    return Err(Reason::Excused(excuse));
                }
                _ => self.program(executor, built, solution)?,
            };
            let mut bytes = self.open(executor, problem, case)?;
            // A solution that agrees with itself shows nothing.
            if let CaseData::Generated(it) = &case.data
                && it.checksum.is_none()
                && problem.programs.solution(it.author()).is_ok_and(|it| it.name == solution.name)
            {
                bytes.answer = Answer::Missing;
            }
            let task = Task { built, solution, case };
            let mut outcome = self.judge_fairly(executor, task, &mut program, &bytes)?;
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
