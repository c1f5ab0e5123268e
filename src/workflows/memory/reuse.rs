//! Finds the passes that a run can reuse, and records the results of the run.
//!
//! All that a case depends on is surveyed twice: before the run, and after it. A pass is kept only
//! if both surveys agree, so a file that changes during the run leaves no wrong record.

use std::collections::{HashMap, HashSet};

use super::record::{CaseRecord, Pass, Record, RunStart};
use super::section::Section;
use super::snapshot::{Effort, Snapshot};
use super::store::Store;
use super::survey::{Dependencies, Obstacle, Survey, files_of_case};
use crate::engine::{Engine, NO_CASES, Prepared, ReadyProblem, RunOptions, Task, Which};
use crate::model::{CaseId, CaseResult, Outcome, Problem, Solution, Verdict};
use crate::support::Digest;

/// After a run of some of its cases, a record may keep this many more names than the problem has
/// cases. Only a run of all its cases shows which names are gone.
const MAX_SPARE_NAMES: usize = 100;

/// What was known about a run before its first case started.
pub(super) struct RememberedRun {
    run_start: RunStart,
    effort: Effort,
    /// What every case depends on.
    dependencies: Result<Dependencies, Obstacle>,
    /// The cases of the problems that are not blocked.
    cases: HashMap<CaseId, CaseBefore>,
}

/// One solution on one case, before the run.
struct CaseBefore {
    files: Option<Snapshot>,
    dependencies: Option<Dependencies>,
    /// The remembered pass, if all that it depends on is unchanged.
    pass: Option<Pass>,
}

impl RememberedRun {
    /// Reads the records of `prepared`, and surveys what its cases depend on.
    pub(super) fn start(
        engine: &Engine<'_>,
        store: &Store,
        prepared: &Prepared,
        which: &Which,
        effort: Effort,
        run_start: RunStart,
    ) -> Self {
        let mut survey = Survey::new(engine, effort);
        let mut run = Self {
            run_start,
            effort,
            dependencies: survey.of_run(),
            cases: HashMap::new(),
        };
        for ready in prepared.ready_problems() {
            // An optimisation problem has only raw scores, and the engine itself reads its inputs.
            if ready.problem.settings.objective.is_some() {
                continue;
            }
            let paths = store.record_paths(&ready.problem, which);
            for (solution, path) in ready.solutions.iter().zip(paths) {
                run.add_solution(&mut survey, ready, solution, store.read_record(&path));
            }
        }
        run
    }

    fn add_solution(
        &mut self,
        survey: &mut Survey<'_>,
        ready: &ReadyProblem,
        solution: &Solution,
        mut record: Record,
    ) {
        let shared = shared_dependencies(survey, self.dependencies, ready, solution);
        for task in ready.tasks_of(solution) {
            if task.case.skip_reason().is_some() {
                continue;
            }
            let earlier = record.remove(&task.case.name);
            let earlier_files = earlier.as_ref().and_then(|case| case.files);
            let files = Snapshot::take(&files_of_case(task.case), earlier_files, self.effort);
            let dependencies = match (shared, files) {
                (Some(shared), Some(files)) => survey.of_task(task, shared, files),
                _ => None,
            };
            let key = dependencies.map(|dependencies| dependencies.key);
            let earlier_pass = earlier.and_then(|case| case.pass);
            let case = CaseBefore {
                files,
                dependencies,
                pass: earlier_pass.filter(|pass| Some(pass.key) == key),
            };
            self.cases.insert(task.id(), case);
        }
    }

    /// Returns the outcome of each case that need not run.
    pub(super) fn reusable_passes(
        &self,
        engine: &Engine<'_>,
        options: RunOptions,
    ) -> Result<HashMap<CaseId, Outcome>, Obstacle> {
        self.dependencies?;
        if engine.saves_outputs() {
            return Err(Obstacle::SavesOutputs);
        }
        if options.keep_stderr {
            return Err(Obstacle::ShowsStderr);
        }
        let mut outcomes = HashMap::new();
        for (id, case) in &self.cases {
            if let Some(pass) = &case.pass {
                outcomes.insert(id.clone(), pass.to_outcome());
            }
        }
        Ok(outcomes)
    }

    /// Returns a digest that stands for the bytes in the files of a case, if one was taken.
    pub(super) fn identity_of_files(&self, id: &CaseId) -> Option<Digest> {
        Some(self.cases.get(id)?.files?.identity)
    }

    /// Writes the results to the records. A case that was skipped keeps its earlier state, and so
    /// does a case that a later run has judged in the meantime.
    pub(super) fn finish(&self, engine: &Engine<'_>, store: &Store, sections: &[Section<'_>]) {
        let mut survey = Survey::new(engine, self.effort);
        let of_run = match self.dependencies {
            Ok(_) => survey.of_run(),
            Err(obstacle) => Err(obstacle),
        };
        for section in sections {
            let new_cases = self.records_of_cases(&mut survey, of_run, section);
            if new_cases.is_empty() {
                continue;
            }
            let problem = section.problem.problem();
            for path in &section.record_paths {
                store.update_record(path, |record| {
                    remove_cases_that_are_gone(record, problem, self.run_start);
                    add_cases(record, &new_cases);
                });
            }
        }
    }

    /// Returns the new record of each case of `section` that was not skipped. `of_run` is what
    /// every case depends on, as it is after the run.
    fn records_of_cases(
        &self,
        survey: &mut Survey<'_>,
        of_run: Result<Dependencies, Obstacle>,
        section: &Section<'_>,
    ) -> Record {
        let mut tasks = Vec::new();
        let mut shared = None;
        if let Some(ready) = section.problem.ready()
            && let Some(solution) = section.solution
        {
            tasks.extend(ready.tasks_of(solution));
            shared = shared_dependencies(survey, of_run, ready, solution);
        }

        let mut record = Record::new();
        for (index, result) in section.results.iter().enumerate() {
            if result.outcome.verdict == Verdict::SKIP {
                continue;
            }
            let mut case = CaseRecord {
                has_failed: result.outcome.fails(),
                files: None,
                pass: None,
                run_start: self.run_start,
            };
            if let Some(before) = self.cases.get(&result.id) {
                case.files = before.files;
                if result.outcome.is_reused {
                    case.pass.clone_from(&before.pass);
                } else if let Some(shared) = shared {
                    case.pass = self.new_pass(survey, tasks[index], shared, before, result);
                }
            }
            record.insert(result.id.case.clone(), case);
        }
        record
    }

    /// Returns the pass to remember for a case that has just run, if there is one.
    fn new_pass(
        &self,
        survey: &mut Survey<'_>,
        task: Task<'_>,
        shared: [Dependencies; 2],
        before: &CaseBefore,
        result: &CaseResult,
    ) -> Option<Pass> {
        let dependencies = before.dependencies?;
        let pass = Pass::of_result(result, dependencies.key)?;
        let files = Snapshot::take(&files_of_case(task.case), before.files, self.effort)?;
        if survey.of_task(task, shared, files)? != dependencies {
            return None;
        }
        // The earlier pass differs only in its figures. Keeping it saves writing the record.
        Some(before.pass.clone().unwrap_or(pass))
    }
}

/// Returns what all the cases of one solution depend on, as [`Survey::of_task`] takes it.
fn shared_dependencies(
    survey: &mut Survey<'_>,
    of_run: Result<Dependencies, Obstacle>,
    ready: &ReadyProblem,
    solution: &Solution,
) -> Option<[Dependencies; 2]> {
    Some([of_run.ok()?, survey.of_solution(&ready.problem, solution)?])
}

fn add_cases(record: &mut Record, new_cases: &Record) {
    for (name, case) in new_cases {
        if record.get(name).is_none_or(|stored| case.replaces(stored)) {
            record.insert(name.clone(), case.clone());
        }
    }
}

/// Removes the cases that `problem` no longer has from its record, if they can be told from the
/// cases that are only not selected. What a run after `run_start` has written stays.
fn remove_cases_that_are_gone(record: &mut Record, problem: &Problem, run_start: RunStart) {
    record.retain(|name, case| name != NO_CASES || case.run_start.is_after(run_start));
    let case_count = problem.whole.cases;
    if problem.cases.len() == case_count || record.len() > case_count + MAX_SPARE_NAMES {
        let names: HashSet<&str> = problem.cases.iter().map(|case| &*case.name).collect();
        record.retain(|name, case| names.contains(&**name) || case.run_start.is_after(run_start));
    }
}
