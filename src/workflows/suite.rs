//! Each case as a test that is judged when it is asked for, for `cargo test`.

use std::sync::{Arc, Mutex, OnceLock};

use anyhow::Result;

use crate::archive::Archive;
use crate::engine::{Engine, NO_CASES, OneSolution, Request, Task};
use crate::execute::Executor;
use crate::model::{Case, CaseResult, Compare, MAIN, PartScope, Problem, Reason, Verdict};
use crate::support::Diagnostic;

/// The tests of an archive.
pub(crate) struct Suite {
    pub tests: Vec<Test>,
    /// What is wrong with the archive's files. The errors of one problem are neighbours.
    pub errors: Vec<Diagnostic>,
}

impl Suite {
    /// Lists the tests of an archive, without building anything. If `only_id` is the id of a
    /// module, it reads only that problem.
    pub(crate) fn load(archive: &Archive, only_id: Option<&str>) -> Result<Self> {
        let mut request = Request::new(archive.root.clone());
        if let Some(id) = only_id
            && archive.entry(id).is_some()
        {
            request.filters.push(id.into());
        }
        let plan = request
            .select(archive)?
            .split_into_parts(&[], PartScope::Answered);

        let mut errors = plan.errors;
        let mut tests = Vec::new();
        for problem in plan.problems {
            errors.extend(problem.errors());
            let case_count = problem.cases.len();
            let problem = Arc::new(LazyProblem {
                problem,
                prepared: OnceLock::new(),
            });
            for index in 0..case_count {
                tests.push(Test {
                    problem: Arc::clone(&problem),
                    case_index: Some(index),
                });
            }
            if case_count == 0 {
                tests.push(Test {
                    problem,
                    case_index: None,
                });
            }
        }

        // The parts of a problem have the same errors.
        errors.sort_by_cached_key(|error| (error.problem.clone(), error.to_string()));
        errors.dedup();
        let errors = errors
            .into_iter()
            .map(|error| error.relative_to(&archive.root))
            .collect();
        Ok(Self { tests, errors })
    }
}

/// One case of a problem, or a whole problem that has no cases.
pub(crate) struct Test {
    problem: Arc<LazyProblem>,
    case_index: Option<usize>,
}

/// A problem that is built when its first test runs.
struct LazyProblem {
    problem: Problem,
    prepared: OnceLock<Result<OneSolution, Diagnostic>>,
}

impl Test {
    fn case(&self) -> Option<&Case> {
        Some(&self.problem.problem.cases[self.case_index?])
    }

    /// Returns `ID::CASE`, or `ID::CASE::PART`.
    pub(crate) fn name(&self) -> String {
        let problem = &self.problem.problem;
        let case_name = self.case().map_or(NO_CASES, |case| &case.name);
        match &problem.part {
            Some(part) => format!("{}::{case_name}::{part}", problem.id),
            None => format!("{}::{case_name}", problem.id),
        }
    }

    /// Whether the test may end without a failure although no output was checked. That is so if it
    /// has no case, if its case lacks a needed answer, or if its case is skipped.
    pub(crate) fn may_check_nothing(&self) -> bool {
        let Some(case) = self.case() else {
            return true;
        };
        let lacks_answer = case.is_unanswered() && case.settings.rule().compare != Compare::None;
        lacks_answer || case.skip_reason().is_some()
    }
}

/// What became of a test.
pub(crate) enum TestResult {
    Judged(Box<CaseResult>),
    /// The case's settings leave it out.
    Skipped(Reason),
    NoCases,
    NotBuilt(Diagnostic),
}

impl TestResult {
    /// Whether the case was judged, and neither failed nor was skipped.
    pub(crate) fn has_passed(&self) -> bool {
        match self {
            Self::Judged(result) => {
                !result.outcome.fails() && result.outcome.verdict != Verdict::SKIP
            }
            _ => false,
        }
    }

    /// Whether nothing went wrong, but no output was compared with an answer either.
    pub(crate) fn has_checked_nothing(&self) -> bool {
        match self {
            Self::Judged(result) => matches!(result.outcome.reason, Reason::NoAnswer),
            Self::Skipped(_) | Self::NoCases => true,
            Self::NotBuilt(_) => false,
        }
    }
}

/// Runs tests, from any thread.
pub(crate) struct TestRunner<'a> {
    engine: &'a Engine<'a>,
    /// The executors that no test is using. Each keeps its host process, so that the next test need
    /// not start one.
    idle_executors: Mutex<Vec<Box<dyn Executor>>>,
}

impl<'a> TestRunner<'a> {
    pub(crate) fn new(engine: &'a Engine<'a>) -> Self {
        Self {
            engine,
            idle_executors: Mutex::default(),
        }
    }

    /// Runs `test` on an idle executor, or on a new executor if none is idle.
    pub(crate) fn run(&self, test: &Test) -> TestResult {
        let idle_executor = self
            .idle_executors
            .lock()
            .ok()
            .and_then(|mut idle| idle.pop());
        let executor = idle_executor.unwrap_or_else(|| self.engine.executor());
        let result = self.run_on(&*executor, test);
        if let Ok(mut idle) = self.idle_executors.lock() {
            idle.push(executor);
        }
        result
    }

    /// Runs the tests for which `is_wanted` holds, on all cores. Returns the results in the order
    /// of `tests`, with `None` for a test that is not wanted.
    pub(crate) fn run_where(
        &self,
        tests: &[Test],
        is_wanted: impl Fn(&Test) -> bool + Sync,
    ) -> Vec<Option<TestResult>> {
        let run_if_wanted = |_: &dyn Executor, index: usize| {
            let test = &tests[index];
            if is_wanted(test) {
                Some(self.run(test))
            } else {
                None
            }
        };
        let mut results = Vec::new();
        self.engine.in_order(
            &self.engine.cancel,
            tests.len(),
            run_if_wanted,
            |_, result| results.push(result),
        );
        results
    }

    /// Ends the host processes, which remove their scratch folders.
    pub(crate) fn close(&self) {
        if let Ok(mut idle) = self.idle_executors.lock() {
            idle.clear();
        }
    }

    /// Judges the case of `test` on `executor`. The first test of a problem builds the problem.
    fn run_on(&self, executor: &dyn Executor, test: &Test) -> TestResult {
        let LazyProblem { problem, prepared } = &*test.problem;
        let Some(case) = test.case() else {
            // A problem without cases still fails if its module does not compile.
            if !problem.settings.skips()
                && let Err(error) = self.engine.builder.collect_programs(executor, problem)
            {
                return TestResult::NotBuilt(Diagnostic::new(error));
            }
            return TestResult::NoCases;
        };
        if let Some(skip_reason) = case.skip_reason() {
            return TestResult::Skipped(Reason::LeftOut(skip_reason));
        }

        match prepared.get_or_init(|| self.build(problem)) {
            Ok(OneSolution { problem, solution }) => {
                let task = Task {
                    problem,
                    solution,
                    case,
                };
                let outcome = self.engine.outcome(executor, task);
                TestResult::Judged(Box::new(task.result(outcome)))
            }
            Err(error) => TestResult::NotBuilt(error.clone()),
        }
    }

    /// Builds the main solution of a problem, and fails unless it can be judged.
    fn build(&self, problem: &Problem) -> Result<OneSolution, Diagnostic> {
        let prepared = self
            .engine
            .prepare_solution_of_part(problem.clone(), MAIN)?;
        self.engine.ensure_judgeable(&prepared.problem)?;
        Ok(prepared)
    }
}
