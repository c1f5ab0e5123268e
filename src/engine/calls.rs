//! Times single calls of a solution inside its process.

use super::{Engine, Task};
use crate::execute::Executor;
use crate::model::{CallObstacle, CallTimes, Form, Outcome, Reason, Verdict};

impl Task<'_> {
    /// Returns why this task's calls cannot be timed, if that is known without running anything.
    fn call_obstacle(self) -> Option<CallObstacle> {
        if self.problem.programs.interactor.is_some() {
            return Some(CallObstacle::Interactive);
        }
        if self.case.settings.passes() > 1 {
            return Some(CallObstacle::SeveralPasses);
        }
        match self.solution.code.form() {
            None => Some(CallObstacle::OutsideProgram),
            Some(Form::Program) => Some(CallObstacle::PlainProgram),
            Some(Form::Streams | Form::Function | Form::Part) => None,
        }
    }
}

impl Engine<'_> {
    /// Times one call of a solution that has passed [`Self::outcome`] on the same task, which alone
    /// can show that the solution keeps its limits. `Err` has the outcome that replaces the pass.
    pub(crate) fn time_calls(
        &self,
        executor: &dyn Executor,
        task: Task<'_>,
    ) -> Result<CallTimes, Outcome> {
        match self.run_calls(executor, task) {
            // An interruption kills the helpers too, and that is no fault of theirs.
            Err(outcome) if outcome.verdict == Verdict::JE && self.cancel.is_set() => {
                Err(Reason::INTERRUPTED.into())
            }
            result => result,
        }
    }

    fn run_calls(&self, executor: &dyn Executor, task: Task<'_>) -> Result<CallTimes, Outcome> {
        if let Some(obstacle) = task.call_obstacle() {
            return Err(Reason::CallsUntimed(obstacle).into());
        }
        let program = self
            .program(executor, task.problem, task.solution)
            .map_err(Reason::from)?;
        let bytes = self.bytes_to_judge(executor, task)?;
        let judge = self.judge(executor, task.problem, &task.case.settings)?;
        judge.time_calls(&program, &bytes)
    }
}
