//! Times single calls of a solution inside its process.

use super::{Engine, Task};
use crate::execute::Executor;
use crate::model::{CallTimes, Outcome, Reason, Verdict};

impl Engine<'_> {
    /// Times one call of a solution that has passed [`Self::outcome`] on the same task, which alone
    /// can show that the solution keeps its limits. `Err` has the outcome that replaces the pass.
    pub(crate) fn time_calls(
        &self,
        executor: &dyn Executor,
        task: Task<'_>,
    ) -> Result<CallTimes, Box<Outcome>> {
        let outcome = match self.run_calls(executor, task) {
            Ok((times, outcome)) if outcome.is_accepted_or_ran() => return Ok(times),
            Ok((_, outcome)) => outcome,
            Err(reason) => reason.into(),
        };
        // An interruption kills the helpers too, and that is no fault of theirs.
        if outcome.verdict == Verdict::JE && self.cancel.is_set() {
            return Err(Box::new(Reason::INTERRUPTED.into()));
        }
        Err(Box::new(outcome))
    }

    /// Returns the times of one call, and the outcome of the first call's output.
    fn run_calls(
        &self,
        executor: &dyn Executor,
        task: Task<'_>,
    ) -> Result<(CallTimes, Outcome), Reason> {
        let settings = &task.case.settings;
        if let Some(obstacle) = task.problem.call_obstacle(task.solution, settings) {
            return Err(Reason::CallsUntimed(obstacle));
        }
        let program = match task.solution.code.in_timing_plugin() {
            Some(code) => self.builder.build_program(executor, task.problem, &code),
            None => self.program(executor, task.problem, task.solution),
        };
        let program = program?;
        let bytes = self.bytes_to_judge(executor, task)?;
        let judge = self.judge(executor, task.problem, settings)?;
        judge.time_calls(&program, &bytes)
    }
}
