//! Compares the runs of one solution on one case with those that a baseline has saved.

use std::time::{Duration, Instant};

use super::Baseline;
use super::baseline::{Entry, stored_solution_name};
use super::meter;
use super::pairing::{self, MAX_COUNTS, RISK_OF_COMMAND};
use super::series::Series;
use crate::archive::bytes;
use crate::engine::{Engine, Task};
use crate::execute::Executor;
use crate::model::statistics::{MAX_CONTENTION_SHARE, Threshold, Trend};
use crate::model::{Machine, Metric, SinceEarlier, Stage};
use crate::support::{Diagnostic, Digest};

/// A case counts as slower than the baseline only after at least this many further runs.
const MIN_RECHECK_ROUNDS: usize = 20;

/// A slowdown that is too large to come from other work on the core is rechecked for this long.
const SHORT_RECHECK_DURATION: Duration = Duration::from_secs(4);

/// A slowdown that could come from other work on the core is rechecked for this long.
const LONG_RECHECK_DURATION: Duration = Duration::from_secs(15);

/// A recheck pauses before each burst of rounds. The pause keeps the number of samples small, and
/// lets the scheduler choose a core again.
const RECHECK_PAUSE: Duration = Duration::from_millis(50);
const RECHECK_ROUNDS_PER_BURST: usize = 5;

/// What the baseline has for one solution on one case.
#[derive(Clone, Copy)]
pub(super) enum BaselineMatch<'b> {
    /// The baseline has no runs of the solution on the case, in this metric.
    NotInBaseline,
    /// The baseline's runs had another input, so they cannot be compared.
    InputChanged,
    /// The baseline has runs on the same input.
    Found(&'b Entry),
}

impl<'b> BaselineMatch<'b> {
    /// Looks a series up in the baseline. `input_digest` is that of the series' case.
    pub(super) fn find(
        baseline: &'b Baseline,
        series: &Series<'_>,
        input_digest: Option<Digest>,
        engine: &Engine<'_>,
    ) -> Self {
        let task = series.task;
        let solution = stored_solution_name(&engine.archive.root, &task.solution.name);
        match baseline.entry(&task.problem.id, &solution, &task.case.name, series.metric) {
            None => Self::NotInBaseline,
            Some(entry) if input_digest != Some(entry.input_digest) => Self::InputChanged,
            Some(entry) => Self::Found(entry),
        }
    }

    /// Returns how the runs of `series` compare with the baseline.
    pub(super) fn compare(self, series: &Series<'_>, threshold: Threshold) -> SinceEarlier {
        let Some(now) = series.summary_of_whole_times() else {
            return SinceEarlier::default();
        };
        let entry = match self {
            Self::NotInBaseline => return Trend::New.into(),
            Self::InputChanged => return Trend::InputChanged.into(),
            Self::Found(entry) => entry,
        };
        if series.metric == Metric::Instructions {
            return compare_counts(series, entry, threshold);
        }
        match entry.summary(meter::resolution(series.metric)) {
            Some(before) => SinceEarlier::of_baseline(now, before, threshold),
            None => Trend::New.into(),
        }
    }
}

fn compare_counts(series: &Series<'_>, entry: &Entry, threshold: Threshold) -> SinceEarlier {
    let counts_before: Vec<f64> = entry
        .instructions
        .iter()
        .map(|&count| count as f64)
        .collect();
    let metric = Metric::Instructions;
    match pairing::compare_costs(
        &series.costs(),
        &counts_before,
        metric,
        RISK_OF_COMMAND,
        threshold,
    ) {
        Some(comparison) => {
            let mut since_baseline = SinceEarlier::from(comparison);
            since_baseline.instructions = entry.instructions.iter().copied().min();
            since_baseline
        }
        None => Trend::New.into(),
    }
}

/// A series that the baseline has runs for.
pub(super) struct Recheck<'s, 'a, 'b> {
    pub series: &'s mut Series<'a>,
    pub entry: &'b Entry,
}

impl Recheck<'_, '_, '_> {
    /// Returns for how long the series must look slower than the baseline before the slowdown
    /// counts. Returns `None` if it does not look slower now.
    fn duration(&self, threshold: Threshold) -> Option<Duration> {
        let now = self.series.summary_of_whole_times()?;
        let before = self.entry.summary(now.resolution)?;
        if !now.is_slower_than(before, threshold) {
            None
        } else if now.min > before.min.mul_f64(1.0 + MAX_CONTENTION_SHARE) {
            Some(SHORT_RECHECK_DURATION)
        } else {
            Some(LONG_RECHECK_DURATION)
        }
    }
}

/// Takes more samples of each series that looks slower than the baseline. This goes on until no
/// series looks slower, or for so long that a busy period of the machine would have passed.
pub(super) fn recheck_times(
    mut rechecks: Vec<Recheck<'_, '_, '_>>,
    engine: &Engine<'_>,
    executor: &dyn Executor,
    threshold: Threshold,
) {
    let start = Instant::now();
    let mut rounds = 0;
    // The stage is opened, and so shown to the user, only if something needs a recheck.
    let mut stage = None;

    while !engine.cancel.is_set() {
        rechecks.retain(|recheck| recheck.duration(threshold).is_some());
        let durations = rechecks
            .iter()
            .filter_map(|recheck| recheck.duration(threshold));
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
            for recheck in &mut rechecks {
                recheck.series.take_sample(engine, executor);
            }
        }
        rounds += RECHECK_ROUNDS_PER_BURST;
    }
}

/// Counts the instructions of each series again that differs from the baseline, to show whether its
/// count varies from run to run.
pub(super) fn recheck_counts(
    rechecks: Vec<Recheck<'_, '_, '_>>,
    engine: &Engine<'_>,
    executor: &dyn Executor,
    threshold: Threshold,
) {
    for Recheck { series, entry } in rechecks {
        if compare_counts(series, entry, threshold).trend != Some(Trend::Same) {
            for _ in series.samples.len()..MAX_COUNTS {
                series.take_sample(engine, executor);
            }
        }
    }
}

/// What the baseline has for one solution on one case, and the solution's compiler today.
pub(super) struct MatchedRow<'a> {
    pub baseline_match: BaselineMatch<'a>,
    pub compiler: Option<&'a str>,
}

/// Returns a warning if the comparison with the baseline means little: because the baseline was
/// measured on another machine or with another compiler, or because it has none of the cases with
/// their present inputs.
pub(super) fn mismatch_warning(
    baseline: &Baseline,
    matches: &[MatchedRow<'_>],
    metric: Metric,
    this_machine: &Machine,
) -> Option<Diagnostic> {
    let mut has_any_match = false;
    let mut other_machine = None;
    let mut compiler_mismatch = None;
    for row in matches {
        if let BaselineMatch::Found(entry) = row.baseline_match {
            has_any_match = true;
            if let Some(machine) = &entry.machine
                && machine != this_machine
            {
                other_machine.get_or_insert(machine);
            }
            if let (Some(before), Some(now)) = (&entry.compiler, row.compiler)
                && before != now
            {
                compiler_mismatch.get_or_insert_with(|| {
                    format!("was measured with another compiler: `{before}`, not `{now}`")
                });
            }
        }
    }

    let name = &baseline.name;
    if !matches.is_empty() && !baseline.has_metric(metric) {
        return Some(Diagnostic::new(format!(
            "baseline `{name}` was measured in another way, so nothing is compared; \
             use the same `--micro` or `--instructions`, or neither, as when it was saved"
        )));
    }
    let mismatch = if let Some(other_machine) = other_machine {
        format!("is from another machine ({other_machine}), not from this one ({this_machine})")
    } else if let Some(mismatch) = compiler_mismatch {
        mismatch
    } else if !matches.is_empty() && !has_any_match {
        "has none of these cases with their current inputs, so nothing is compared".into()
    } else {
        return None;
    };
    let metric_flag = match metric {
        Metric::Cpu => "",
        Metric::Calls => "--micro ",
        Metric::Instructions => "--instructions ",
    };
    Some(Diagnostic::new(format!(
        "baseline `{name}` {mismatch}; save it again with `{metric_flag}--save-baseline {name}`"
    )))
}

/// Returns the digest by which a baseline recognises the input of a task's case. Returns `None` if
/// the case is skipped or its input cannot be read.
pub(super) fn input_digest(
    engine: &Engine<'_>,
    executor: &dyn Executor,
    task: Task<'_>,
) -> Option<Digest> {
    let case = task.case;
    if case.is_skipped() || engine.cancel.is_set() {
        return None;
    }
    let input = engine.case_bytes(executor, task.problem, case).ok()?.input;
    if case.settings.rule().raw_files {
        input.digest().ok()
    } else {
        // This digest ignores line endings, which can differ from one checkout to another.
        bytes::normalized_digest(input).ok()
    }
}
