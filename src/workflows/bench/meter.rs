//! Runs a solution once, and measures that run in one of the metrics.

use std::time::Duration;

use crate::engine::{Engine, Task};
use crate::execute::Executor;
use crate::model::{Metric, Outcome, Reason, Usage};
use crate::support::os;

/// Between two commands, the time to start a process varies by about this much.
const START_TIME_VARIATION: Duration = Duration::from_micros(400);

/// Two executables that do the same work may differ by this much in the time to start them.
const START_TIME_BIAS: Duration = Duration::from_micros(10);

/// `--micro` reports whole nanoseconds.
const CALL_TIME_STEP: Duration = Duration::from_nanos(1);

/// Two executables that do the same work may differ by this many instructions, because their
/// constants are aligned differently. The work of loading them is not counted.
const INSTRUCTION_BIAS: f64 = 50.0;

/// The figures of one run that has passed.
#[derive(Clone, Copy)]
pub(super) struct Sample {
    /// What the solution's process used. For `--micro` and `--instructions`, this is what an
    /// ordinary run uses.
    pub usage: Usage,
    /// The CPU time of the process, or with `--micro` the time of one call without its parsing.
    pub time: Duration,
    /// With `--micro`, the time of parsing the input, if the solution has a separate step for that.
    pub parse: Option<Duration>,
    /// With `--instructions`, the number of instructions that the process executed.
    pub instructions: Option<u64>,
}

impl Sample {
    /// Returns the time with the parsing. Comparisons use this time, so that work which moves into
    /// the parsing is no gain.
    pub(super) fn whole_time(&self) -> Duration {
        self.time + self.parse.unwrap_or_default()
    }

    /// Returns the number that comparisons use: instructions if they were counted, and otherwise
    /// seconds. It is never 0, although a coarse clock may read that.
    pub(super) fn cost(&self) -> f64 {
        match self.instructions {
            Some(count) => count.max(1) as f64,
            None => self.whole_time().max(CALL_TIME_STEP).as_secs_f64(),
        }
    }
}

/// One run of a solution.
pub(super) struct MeasuredRun {
    pub outcome: Outcome,
    /// This is `None` unless the outcome is `AC` or `RAN`.
    pub sample: Option<Sample>,
}

/// Runs and judges a task once, and measures it.
pub(super) fn measure_run(
    metric: Metric,
    engine: &Engine<'_>,
    executor: &dyn Executor,
    task: Task<'_>,
) -> MeasuredRun {
    match metric {
        Metric::Cpu => measure_cpu_time(engine, executor, task),
        Metric::Calls => measure_calls(engine, executor, task),
        Metric::Instructions => count_instructions(engine, executor, task),
    }
}

fn measure_cpu_time(engine: &Engine<'_>, executor: &dyn Executor, task: Task<'_>) -> MeasuredRun {
    let outcome = engine.outcome(executor, task);
    if !outcome.is_accepted_or_ran() {
        return outcome.into();
    }
    let Some(
        usage @ Usage {
            cpu: Some(time), ..
        },
    ) = outcome.usage
    else {
        return Outcome::from(Reason::Untimed).into();
    };
    let sample = Sample {
        usage,
        time,
        parse: None,
        instructions: None,
    };
    MeasuredRun {
        outcome,
        sample: Some(sample),
    }
}

/// Makes an ordinary run, which gives the verdict and the usage, and then times the calls in a
/// second process.
fn measure_calls(engine: &Engine<'_>, executor: &dyn Executor, task: Task<'_>) -> MeasuredRun {
    let mut run = measure_cpu_time(engine, executor, task);
    let Some(sample) = &mut run.sample else {
        return run;
    };
    match engine.time_calls(executor, task) {
        Ok(times) => {
            sample.time = times.call;
            sample.parse = times.parse;
            run
        }
        Err(outcome) => MeasuredRun::from(*outcome),
    }
}

/// Judges and times an ordinary run, and then counts the instructions in a run under valgrind.
fn count_instructions(engine: &Engine<'_>, executor: &dyn Executor, task: Task<'_>) -> MeasuredRun {
    let mut run = measure_cpu_time(engine, executor, task);
    if let Some(sample) = &mut run.sample {
        match engine.count_instructions(executor, task, sample.time) {
            Ok(count) => sample.instructions = Some(count),
            Err(reason) => return Outcome::from(reason).into(),
        }
    }
    run
}

impl From<Outcome> for MeasuredRun {
    /// Makes a run that has no figures, because it has failed or was skipped.
    fn from(outcome: Outcome) -> Self {
        Self {
            outcome,
            sample: None,
        }
    }
}

/// Returns the difference in time that means nothing between runs of different commands.
pub(super) fn resolution(metric: Metric) -> Duration {
    match metric {
        Metric::Cpu | Metric::Instructions => os::CPU_STEP + START_TIME_VARIATION,
        Metric::Calls => 2 * CALL_TIME_STEP,
    }
}

/// Returns the difference in [`Sample::cost`] that no number of pairs can rule out, because every
/// run of a program has the same error.
pub(super) fn bias(metric: Metric) -> f64 {
    match metric {
        Metric::Cpu => (os::CPU_STEP + START_TIME_BIAS).as_secs_f64(),
        Metric::Calls => CALL_TIME_STEP.as_secs_f64(),
        Metric::Instructions => INSTRUCTION_BIAS,
    }
}
