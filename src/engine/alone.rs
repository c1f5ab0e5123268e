//! Keeps a problem's times and verdicts from depending on its neighbours in a shared plug-in.
//!
//! The optimiser treats code that several problems use a little differently, and that could move a
//! time, or the depth at which a stack overflows. So a shared plug-in settles only what is brief.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use super::{Engine, Task};
use crate::archive::bytes::CaseBytes;
use crate::execute::{Executor, Program};
use crate::model::units::Time;
use crate::model::{BuildError, Code, Failure, Hint, Outcome, Programs, Reason, Settings, Verdict};

/// The most CPU time that a case gets in a shared plug-in.
const BRIEF: Duration = Duration::from_millis(50);

type Build = OnceLock<Result<Programs, BuildError>>;

/// The problems that have been built again by themselves, by their ids.
pub(super) type Builds = Mutex<HashMap<String, Arc<Build>>>;

impl Engine<'_> {
    /// Judges a task whose solution has been built as `program`, which may be replaced by its own build.
    pub(super) fn judge_fairly(
        &self,
        executor: &dyn Executor,
        task @ Task { built, solution, case }: Task<'_>,
        program: &mut Program,
        bytes: &CaseBytes,
    ) -> Result<Outcome, Reason> {
        let problem = &built.problem;
        let judge = |program: &Program, settings: &Settings| {
            let (outcome, output) = self.judge(executor, problem, settings)?.run(
                program,
                bytes,
                self.outputs.is_some(),
            )?;
            self.outputs.iter().try_for_each(|it| it.save(task, &bytes.input, output.as_ref()))?;
            Ok::<_, Reason>(outcome)
        };
        if !matches!(solution.code, Code::Registered { is_shared: true, .. }) {
            return judge(program, &case.settings);
        }
        let builds = || self.alone.lock().expect("no worker panicked");
        // A search for a good score often runs until its time is nearly up.
        if !builds().contains_key(&problem.id) && case.settings.objective.is_none() {
            let brief = Time(BRIEF.min(case.settings.limits().time / 2));
            let mut outcome =
                judge(program, &Settings { time_limit: Some(brief), ..case.settings.clone() })?;
            let is_in_doubt = matches!(outcome.verdict, Verdict::TLE | Verdict::MLE | Verdict::JE)
                || matches!(outcome.reason, Reason::Failed(Failure::StackOverflow))
                // A backtrace names the functions of its own build.
                || !outcome.evidence.addresses.is_empty()
                || outcome.usage.is_some_and(|usage| usage.wall > case.settings.limits().time);
            if !is_in_doubt {
                outcome.hints.retain(|hint| !matches!(hint, Hint::WallTime { .. }));
                return Ok(outcome);
            }
        }
        let build = Arc::clone(builds().entry(problem.id.clone()).or_default());
        let programs = build.get_or_init(|| self.builder.registered(executor, problem, true));
        // The report's errors have been gathered by now, so this one has to be the case's own.
        let programs = programs.as_ref().map_err(|error| match error {
            BuildError::Setup(error) => Reason::Runner(error.clone()),
            other => other.clone().into(),
        })?;
        let solution = programs.solution(&solution.name).map_err(Reason::Runner)?;
        *program = self.builder.program(executor, &solution.code)?;
        judge(program, &case.settings)
    }
}
