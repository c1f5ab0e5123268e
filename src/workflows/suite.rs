//! Each case as a test that is judged when it is asked for, for `cargo test`.

use std::sync::{Arc, Mutex, OnceLock};

use anyhow::Result;

use crate::engine::{BuiltProblem, Engine, Plan, Request, Task};
use crate::execute::Executor;
use crate::model::{Case, CaseResult, Compare, MAIN, Problem, Reason};
use crate::support::Diagnostic;

/// One test: a case, or the stand-in for a problem that has none.
pub(crate) struct Test {
    problem: Arc<LazyProblem>,
    case: Option<usize>,
}

/// A problem that is built when its first test runs.
struct LazyProblem {
    problem: Problem,
    built: OnceLock<Result<BuiltProblem, Diagnostic>>,
}

/// What became of a test.
pub(crate) enum Tested {
    Judged(Box<CaseResult>),
    /// Its settings leave it out, or it has no cases.
    LeftOut(Option<Reason>),
    Unbuilt(Diagnostic),
}

/// The tests of an archive, or of its problem `only` if it has that, and its errors by problem.
pub(crate) fn tests(
    engine: &Engine<'_>,
    only: Option<&str>,
) -> Result<(Vec<Test>, Vec<Diagnostic>)> {
    let archive = engine.archive;
    let filters = Vec::from_iter(
        only.filter(|id| archive.entry(id).is_some())
            .map(String::from),
    );
    let Plan {
        problems,
        mut errors,
        ..
    } = Plan::new(
        archive,
        &Request {
            filters,
            ..Request::default()
        },
    )?
    .in_parts(&[], false);
    errors.extend(problems.iter().flat_map(Problem::errors));
    errors.sort_by_cached_key(|error| (error.problem.clone(), error.to_string()));
    errors.dedup();
    let tests = problems.into_iter().flat_map(|problem| {
        let (cases, problem) = (
            problem.cases.len(),
            Arc::new(LazyProblem {
                problem,
                built: OnceLock::new(),
            }),
        );
        (0..cases.max(1)).map(move |at| Test {
            problem: problem.clone(),
            case: (at < cases).then_some(at),
        })
    });
    Ok((
        tests.collect(),
        errors
            .into_iter()
            .map(|error| error.within(&archive.root))
            .collect(),
    ))
}

impl Test {
    fn case(&self) -> Option<&Case> {
        self.case.map(|at| &self.problem.problem.cases[at])
    }

    /// `ID::CASE`, or `ID::CASE::PART`.
    pub(crate) fn name(&self) -> String {
        let (problem, case) = (
            &self.problem.problem,
            self.case().map_or("(no cases)", |it| &it.name),
        );
        Vec::from_iter(
            [&*problem.id, case]
                .into_iter()
                .chain(problem.part.as_deref()),
        )
        .join("::")
    }

    /// Whether it may end with nothing checked, and no failure either.
    pub(crate) fn may_be_unchecked(&self) -> bool {
        let is_open =
            |case: &Case| case.is_unanswered() && case.settings.rule().compare != Compare::None;
        self.case()
            .is_none_or(|case| case.excuse().is_some() || is_open(case))
    }

    /// Runs it on an executor from `idle`, to which that returns.
    pub(crate) fn run(&self, engine: &Engine<'_>, idle: &Mutex<Vec<Box<dyn Executor>>>) -> Tested {
        let executor = idle
            .lock()
            .ok()
            .and_then(|mut idle| idle.pop())
            .unwrap_or_else(|| engine.executor());
        let tested = self.run_on(engine, &*executor);
        idle.lock()
            .into_iter()
            .zip([executor])
            .for_each(|(mut idle, executor)| idle.push(executor));
        tested
    }

    fn run_on(&self, engine: &Engine<'_>, executor: &dyn Executor) -> Tested {
        let LazyProblem { problem, built } = &*self.problem;
        let Some(case) = self.case() else {
            let error = (!problem.settings.skips())
                .then(|| engine.builder.programs(executor, problem).err());
            return error.flatten().map_or(Tested::LeftOut(None), |error| {
                Tested::Unbuilt(Diagnostic::new(error))
            });
        };
        if let Some(excuse) = case.excuse() {
            return Tested::LeftOut(Some(Reason::Excused(excuse)));
        }
        let build = || {
            let built = engine.prepare_one(problem.clone(), MAIN)?;
            Ok(engine.ensure_judgeable(&built).map(|()| built)?)
        };
        match built.get_or_init(build) {
            Ok(built) => {
                let task = Task {
                    built,
                    solution: &built.chosen[0],
                    case,
                };
                Tested::Judged(task.result(engine.outcome(executor, task), false).into())
            }
            Err(error) => Tested::Unbuilt(error.clone()),
        }
    }
}
