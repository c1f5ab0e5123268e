//! Counts the instructions that a solution executes on an input.
//!
//! The counted run is judged too, since a run that goes wrong under valgrind has done other work than
//! the solution does. But that judgement never becomes the solution's verdict.

use std::time::Duration;

use super::{Engine, Task};
use crate::archive::bytes::CaseBytes;
use crate::execute::{CountingExecutor, Executor, Program, ValgrindReport};
use crate::judge::{Judge, KeepOutput};
use crate::model::{BuildError, CountObstacle, Outcome, Reason};
use crate::support::text;

impl Engine<'_> {
    /// Fails, and says what to install, if this machine cannot count instructions.
    pub(crate) fn ensure_can_count(&self) -> Result<(), BuildError> {
        self.builder.valgrind(&*self.executor())?;
        Ok(())
    }

    /// Counts the instructions of a task that has passed an ordinary run in the time `ordinary_cpu`.
    pub(crate) fn count_instructions(
        &self,
        executor: &dyn Executor,
        task: Task<'_>,
        ordinary_cpu: Duration,
    ) -> Result<u64, Reason> {
        let program = self.program(executor, task.problem, task.solution)?;
        let bytes = self.bytes_to_judge(executor, task)?;
        let judge = self.judge(executor, task.problem, &task.case.settings)?;
        self.count_instructions_on(&bytes, &program, &judge, ordinary_cpu)
    }

    /// Counts the instructions of a `program` that `judge` has passed on `bytes` in the time
    /// `ordinary_cpu`. The counts of all passes are added up.
    pub(crate) fn count_instructions_on(
        &self,
        bytes: &CaseBytes,
        program: &Program,
        judge: &Judge<'_>,
        ordinary_cpu: Duration,
    ) -> Result<u64, Reason> {
        if let Some(obstacle) = program.count_obstacle() {
            return Err(obstacle.into());
        }
        let valgrind = self.builder.valgrind(judge.executor)?;
        let executor = CountingExecutor::new(self.executor(), valgrind, ordinary_cpu);
        let counting_judge = Judge {
            executor: &executor,
            ..judge.clone()
        };
        let judged = counting_judge.run_case(program, bytes, KeepOutput::No);
        if self.cancel.is_set() {
            return Err(Reason::INTERRUPTED);
        }
        let (outcome, _) = judged?;
        Ok(total_count(executor.into_reports(), outcome)?)
    }
}

/// Adds up the `reports` of a case whose run under valgrind has this `outcome`.
fn total_count(reports: Vec<ValgrindReport>, outcome: Outcome) -> Result<u64, CountObstacle> {
    let mut total = 0;
    let mut messages = String::new();
    for report in reports {
        messages = report.log;
        match report.count {
            Ok(count) => total += count,
            // The outcome says better why a run has ended too early to leave a count.
            Err(CountObstacle::NoCount(_)) if !outcome.is_accepted_or_ran() => {}
            Err(obstacle) => return Err(obstacle),
        }
    }
    if outcome.is_accepted_or_ran() {
        return Ok(total);
    }
    // valgrind complains on standard error until it has opened its log.
    if messages.is_empty() {
        messages = text::escape_invalid_utf8(&outcome.evidence.stderr);
    }
    Err(CountObstacle::FailedRun {
        reason: Box::new(outcome.reason),
        messages,
    })
}
