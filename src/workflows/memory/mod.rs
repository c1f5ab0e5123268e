//! What `run` remembers, for `run --failed`, `run --changed` and `history`.
//!
//! All of it is a cache. A file that is missing or damaged counts as empty, and a file that cannot
//! be written is left out, so the memory never fails a run. Files are looked at before the first
//! case starts and after the report is shown, and never while a case is timed.

mod failures;
mod folders;
pub(crate) mod history;
mod record;
mod reuse;
mod section;
mod snapshot;
mod store;
mod survey;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use self::failures::FailedCases;
use self::history::RunLabels;
use self::record::RunStart;
use self::reuse::RememberedRun;
use self::section::sections;
use self::snapshot::Effort;
use self::store::Store;
use crate::archive::Archive;
use crate::engine::{Engine, Plan, Prepared, RunOptions, Which};
use crate::model::{Problem, RunResults};
use crate::support::Diagnostic;

/// How a command uses what earlier runs have left.
pub(crate) struct MemoryOptions {
    /// Whether only the cases that failed when they last ran are judged.
    pub selects_failures: bool,
    /// Whether a case keeps its earlier pass if nothing that it depends on has changed.
    pub reuses_passes: bool,
    pub labels: RunLabels,
}

/// The memory as one command uses it, for one run or for every round of `--watch`.
pub(crate) struct Memory {
    options: MemoryOptions,
    failed_cases: FailedCases,
}

/// What the memory has noted about a plan before the plan is built.
#[derive(Default)]
pub(crate) struct PlanNotes {
    /// This is taken before the build, since the build decides which sources are judged.
    run_start: RunStart,
    /// Says why `--failed` has selected nothing.
    warning: Option<Diagnostic>,
    /// Every id that the archive has, if all of the archive was scanned.
    all_ids: Option<Vec<String>>,
    /// The records of the problems without cases. Such a problem has a result only while its module
    /// is broken.
    records_without_cases: HashSet<PathBuf>,
}

impl Memory {
    pub(crate) fn new(options: MemoryOptions) -> Self {
        Self {
            options,
            failed_cases: FailedCases::default(),
        }
    }

    /// Takes the cases that have not failed out of `plan`, if the options ask for that. A case that
    /// an earlier call has kept is kept again, so `--watch` goes on judging it after it has passed.
    pub(crate) fn select(
        &mut self,
        archive: &Archive,
        working_folder: &Path,
        plan: &mut Plan<Problem>,
        which: &Which,
    ) -> PlanNotes {
        let store = Store::of(archive, working_folder);
        let mut notes = PlanNotes {
            run_start: RunStart::now(),
            all_ids: plan.all_ids.clone(),
            ..PlanNotes::default()
        };
        if self.options.selects_failures {
            notes.warning = self.failed_cases.narrow(&store, plan, which);
        }
        for problem in &plan.problems {
            if problem.whole.cases == 0 {
                let paths = store.record_paths(problem, which);
                notes.records_without_cases.extend(paths);
            }
        }
        notes
    }

    /// Judges `prepared`, and returns what `show` makes of the results. They are remembered only
    /// after that call, so that the user does not wait for the memory.
    pub(crate) fn run<T>(
        &self,
        engine: &Engine<'_>,
        prepared: Prepared,
        which: &Which,
        notes: PlanNotes,
        options: RunOptions,
        show: impl FnOnce(&RunResults) -> T,
    ) -> T {
        self.start(engine, prepared, which, notes, options)
            .finish(show)
    }

    /// Notes the state of all that `prepared` depends on. This must be done before any case runs.
    pub(crate) fn start<'a>(
        &'a self,
        engine: &'a Engine<'a>,
        mut prepared: Prepared,
        which: &'a Which,
        mut notes: PlanNotes,
        options: RunOptions,
    ) -> StartedRun<'a> {
        let store = Store::of(engine.archive, &engine.folder);
        let effort = if self.options.reuses_passes {
            Effort::Thorough
        } else {
            Effort::Light
        };
        let remembered =
            RememberedRun::start(engine, &store, &prepared, which, effort, notes.run_start);

        let mut warnings = Vec::new();
        warnings.extend(notes.warning.take());
        if self.options.reuses_passes {
            match remembered.reusable_passes(engine, options) {
                Ok(passes) => prepared.known = passes,
                Err(obstacle) => warnings.push(obstacle.warning()),
            }
        }
        for warning in warnings {
            engine.warn(&warning);
            prepared.warnings.push(warning);
        }

        StartedRun {
            engine,
            prepared,
            which,
            notes,
            options,
            labels: &self.options.labels,
            store,
            remembered,
        }
    }
}

/// A run whose files have been looked at, and whose cases have yet to be judged.
pub(crate) struct StartedRun<'a> {
    engine: &'a Engine<'a>,
    /// The caller may add the outcomes of cases that it has judged itself.
    pub prepared: Prepared,
    which: &'a Which,
    notes: PlanNotes,
    options: RunOptions,
    labels: &'a RunLabels,
    store: Store,
    remembered: RememberedRun,
}

impl StartedRun<'_> {
    /// Judges the cases, calls `show` with the results, and then remembers them.
    pub(crate) fn finish<T>(self, show: impl FnOnce(&RunResults) -> T) -> T {
        let Self {
            engine,
            prepared,
            which,
            notes,
            options,
            labels,
            store,
            remembered,
        } = self;
        let results = engine.run(&prepared, options);
        let shown = show(&results);

        if !results.interrupted {
            for path in &notes.records_without_cases {
                store.clear_record(path, notes.run_start);
            }
        }
        let sections = sections(&store, &prepared, which, &results);
        remembered.finish(engine, &store, &sections);
        if !results.interrupted && !sections.is_empty() {
            history::add_run(engine.archive, &store, &sections, &remembered, labels);
        }
        if let Some(ids) = &notes.all_ids {
            store.remove_problems_except(ids);
        }
        shown
    }
}
