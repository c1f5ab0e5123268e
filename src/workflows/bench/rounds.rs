//! Decides how often, and in which order, the cases are run.
//!
//! A round runs every solution on every case once, one run at a time. So whatever slows the
//! machine down for a while slows all solutions down alike.

use std::num::NonZeroUsize;
use std::time::{Duration, Instant};

use super::BenchOptions;
use super::series::{BaselineMatch, Series};
use crate::engine::Engine;
use crate::execute::Executor;
use crate::model::Stage;
use crate::model::statistics::Threshold;

/// Without `--runs`, the number of timed rounds lies between these two bounds.
const MIN_ROUNDS: usize = 10;
const MAX_ROUNDS: usize = 1000;

/// Without `--runs`, timed rounds go on for this long, within the bounds on their number.
const TIMING_DURATION: Duration = Duration::from_secs(1);

/// Times that become a baseline are measured for longer, to catch the machine at a quiet moment.
const TIMING_DURATION_FOR_BASELINE: Duration = Duration::from_secs(3);

/// A case counts as slower than the baseline only after at least this many further runs.
const MIN_RECHECK_ROUNDS: usize = 20;

/// Other work on the same physical core can add up to this share to a run's CPU time.
const MAX_CONTENTION_SHARE: f64 = 0.7;

/// A slowdown that is too large to come from other work on the core is rechecked for this long.
const SHORT_RECHECK_DURATION: Duration = Duration::from_secs(4);

/// A slowdown that could come from other work on the core is rechecked for this long.
const LONG_RECHECK_DURATION: Duration = Duration::from_secs(15);

/// A recheck pauses before each burst of rounds. The pause keeps the number of samples small, and
/// lets the scheduler choose a core again.
const RECHECK_PAUSE: Duration = Duration::from_millis(50);
const RECHECK_ROUNDS_PER_BURST: usize = 5;

/// Runs `round_count` rounds whose times are not recorded.
pub(super) fn run_warm_up_rounds(
    all_series: &mut [Series<'_>],
    engine: &Engine<'_>,
    executor: &dyn Executor,
    round_count: usize,
) {
    let planned_runs = round_count.saturating_mul(all_series.len());
    let mut stage = engine.stage(Stage::WarmUp, Some(planned_runs));
    for _ in 0..round_count {
        if !can_continue(all_series, engine) {
            break;
        }
        for series in all_series.iter_mut() {
            series.warm_up(engine, executor);
            stage.advance();
        }
    }
}

/// Runs the rounds whose times are recorded.
pub(super) fn run_timed_rounds(
    all_series: &mut [Series<'_>],
    engine: &Engine<'_>,
    executor: &dyn Executor,
    options: &BenchOptions<'_>,
) {
    let runs_per_round = all_series.len();
    let planned_rounds = options.runs.map_or(MIN_ROUNDS, NonZeroUsize::get);
    let planned_runs = planned_rounds.saturating_mul(runs_per_round);
    let mut stage = engine.stage(Stage::Time, Some(planned_runs));

    let start = Instant::now();
    let mut rounds = 0;
    while needs_another_round(options, rounds, start.elapsed()) && can_continue(all_series, engine)
    {
        rounds += 1;
        if rounds > planned_rounds {
            stage.progress.total = Some(rounds * runs_per_round);
        }
        for series in all_series.iter_mut() {
            series.take_sample(engine, executor);
            stage.advance();
        }
    }
}

/// Returns whether another timed round is due, after `rounds_done` rounds that took `elapsed`.
fn needs_another_round(options: &BenchOptions<'_>, rounds_done: usize, elapsed: Duration) -> bool {
    if let Some(runs) = options.runs {
        return rounds_done < runs.get();
    }
    let duration = if options.saves_baseline {
        TIMING_DURATION_FOR_BASELINE
    } else {
        TIMING_DURATION
    };
    rounds_done < MIN_ROUNDS || (rounds_done < MAX_ROUNDS && elapsed < duration)
}

/// Returns whether the command is not interrupted, and some series can still be run.
fn can_continue(all_series: &[Series<'_>], engine: &Engine<'_>) -> bool {
    !engine.cancel.is_set() && all_series.iter().any(|series| !series.has_stopped())
}

/// Takes more samples of each series that looks slower than the baseline. This goes on until no
/// series looks slower, or for so long that a busy period of the machine would have passed.
pub(super) fn recheck_slowdowns(
    all_series: &mut [Series<'_>],
    engine: &Engine<'_>,
    executor: &dyn Executor,
    threshold: Threshold,
) {
    let mut slower_series: Vec<&mut Series<'_>> = all_series.iter_mut().collect();
    let start = Instant::now();
    let mut rounds = 0;
    // The stage is opened, and so shown to the user, only if something needs a recheck.
    let mut stage = None;

    while !engine.cancel.is_set() {
        slower_series.retain(|series| series.looks_slower(threshold));
        let durations = slower_series.iter().map(|series| recheck_duration(series));
        let Some(longest_duration) = durations.max() else {
            // No series looks slower.
            break;
        };
        if rounds >= MIN_RECHECK_ROUNDS && start.elapsed() >= longest_duration {
            break;
        }

        let stage = stage.get_or_insert_with(|| engine.stage(Stage::Recheck, None));
        stage.advance();
        std::thread::sleep(RECHECK_PAUSE);
        for _ in 0..RECHECK_ROUNDS_PER_BURST {
            for series in &mut slower_series {
                series.take_sample(engine, executor);
            }
        }
        rounds += RECHECK_ROUNDS_PER_BURST;
    }
}

/// Returns for how long a series must look slower than the baseline before the slowdown counts.
fn recheck_duration(series: &Series<'_>) -> Duration {
    if let BaselineMatch::Found(before) = series.baseline
        && let Some(fastest_now) = series.cpu_times().into_iter().min()
        && fastest_now > before.min.mul_f64(1.0 + MAX_CONTENTION_SHARE)
    {
        SHORT_RECHECK_DURATION
    } else {
        LONG_RECHECK_DURATION
    }
}
