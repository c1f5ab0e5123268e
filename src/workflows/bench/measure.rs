//! Runs every solution on every case, one at a time and round by round, so that whatever slows the
//! machine for a while slows them all alike.

use std::num::NonZeroUsize;
use std::path::Path;
use std::time::{Duration, Instant};

use super::results::{Reference, Section, TimedCase};
use super::{Baseline, Bench, Machine};
use crate::archive::bytes;
use crate::engine::{Engine, Prepared, Task};
use crate::execute::Executor;
use crate::model::statistics::{self, Summary, Threshold, Trend};
use crate::model::{CaseTiming, Figures};
use crate::model::{Heading, Hint, Outcome, Reason, Stage, Usage};
use crate::support::os;
use crate::support::{Diagnostic, Digest};

/// Without `--runs`: this many rounds at least, and more while the time lasts.
const MIN_ROUNDS: usize = 10;
const MAX_ROUNDS: usize = 1000;
const SPAN: Duration = Duration::from_secs(1);
/// A baseline is worth longer, to catch the machine at a quiet moment.
const SAVING_SPAN: Duration = Duration::from_secs(3);

/// A case that looks slower gets at least this many further runs, over at least this time.
const RECHECK_ROUNDS: usize = 20;
const RECHECK_SPAN: Duration = Duration::from_secs(4);
/// Work on the same physical core can add this share to CPU time, so a slowdown that is no larger
/// has to last longer.
const CONTENTION: f64 = 0.7;
const PATIENT_SPAN: Duration = Duration::from_secs(15);

/// How to measure.
pub(crate) struct Options<'a> {
    pub runs: Option<NonZeroUsize>,
    pub warmup: usize,
    pub baseline: Option<&'a Baseline>,
    pub threshold: Threshold,
    /// Whether the times are to become a baseline.
    pub saving: bool,
}

impl Options<'_> {
    fn wants_more(&self, rounds: usize, elapsed: Duration) -> bool {
        let span = if self.saving { SAVING_SPAN } else { SPAN };
        match self.runs {
            Some(runs) => rounds < runs.get(),
            None => rounds < MIN_ROUNDS || (rounds < MAX_ROUNDS && elapsed < span),
        }
    }
}

/// The runs of one solution on one case.
struct Series<'a> {
    task: Task<'a>,
    input: Option<Digest>,
    /// The baseline's runs, or why there are none; `None` without a baseline.
    before: Option<Result<Summary, Trend>>,
    last: Option<Outcome>,
    usages: Vec<Usage>,
}

impl Series<'_> {
    /// False once a run has failed: it then has no time, and is not run again.
    fn is_sound(&self) -> bool {
        self.last.as_ref().is_none_or(Outcome::is_sound)
    }

    /// Runs and judges it once, and returns what that took if it counts.
    fn run(&mut self, engine: &Engine<'_>, executor: &dyn Executor) -> Option<Usage> {
        if !self.is_sound() || engine.cancel.is_set() {
            return None;
        }
        let mut outcome = engine.outcome(executor, self.task);
        if engine.cancel.is_set() {
            return None;
        }
        if outcome.is_sound() && outcome.usage.is_none_or(|usage| usage.cpu.is_none()) {
            outcome = Reason::Untimed.into();
        }
        outcome
            .hints
            .extend((self.last.is_some() && !outcome.is_sound()).then_some(Hint::PassedBefore));
        self.last.insert(outcome).usage
    }

    fn time(&mut self, engine: &Engine<'_>, executor: &dyn Executor) {
        let usage = self.run(engine, executor);
        self.usages.extend(usage);
        if !self.is_sound() {
            self.usages.clear();
        }
    }

    fn samples(&self) -> Vec<Duration> {
        self.usages.iter().filter_map(|usage| usage.cpu).collect()
    }

    fn looks_slower(&self, threshold: Threshold) -> bool {
        let Some(Ok(before)) = self.before else {
            return false;
        };
        Summary::of(&self.samples())
            .is_some_and(|now| now.trend(before, threshold, os::CPU_STEP) == Trend::Slower)
    }

    /// For how long it must look slower to be believed.
    fn patience(&self) -> Duration {
        match (
            self.usages.iter().filter_map(|usage| usage.cpu).min(),
            self.before,
        ) {
            (Some(min), Some(Ok(before))) if min > before.min.mul_f64(1.0 + CONTENTION) => {
                RECHECK_SPAN
            }
            _ => PATIENT_SPAN,
        }
    }

    /// Of the input, so that a checkout's line endings do not count.
    fn digest(&self, engine: &Engine<'_>, executor: &dyn Executor) -> Option<Digest> {
        let Task { built, case, .. } = self.task;
        let input = engine
            .open(executor, &built.problem, case)
            .ok()
            .filter(|_| !case.is_skipped())?
            .input;
        if case.settings.rule().raw_files {
            input.digest()
        } else {
            bytes::gist(input)
        }
        .ok()
    }

    fn finish(self, options: &Options<'_>, settled: bool) -> TimedCase {
        let (samples, sound) = (self.samples(), self.is_sound());
        let summary = Summary::of(&samples);
        let mut outcome = (self.last)
            .filter(|_| !sound || summary.is_some())
            .unwrap_or_else(|| Reason::INTERRUPTED.into());
        outcome.usage = summary.map(|summary| Usage {
            cpu: Some(summary.median),
            wall: statistics::median(self.usages.iter().map(|it| it.wall).collect())
                .unwrap_or_default(),
            peak: self.usages.iter().filter_map(|usage| usage.peak).max(),
            ..Usage::default()
        });
        let result = self.task.result(outcome, false);
        let mut figures = summary.map(Figures::from_summary).unwrap_or_default();
        figures.limit_share =
            summary.and_then(|it| statistics::ratio(it.median, result.limits.time));
        match self.before.filter(|_| summary.is_some()) {
            Some(Ok(before)) => {
                figures.compare_with_baseline(before, options.threshold, os::CPU_STEP)
            }
            Some(Err(reason)) => figures.trend = Some(reason),
            None => {}
        }
        if figures.trend == Some(Trend::Slower) && !settled {
            figures.trend = Some(Trend::Unconfirmed);
        }
        TimedCase {
            result,
            timing: CaseTiming { figures, samples },
            input: self.input,
        }
    }
}

/// Times all that was prepared. After an interruption, it returns what there is.
pub(crate) fn measure(engine: &Engine<'_>, prepared: &Prepared, options: &Options<'_>) -> Bench {
    let (executor, machine) = (engine.executor(), Machine::this());
    let new = |task| Series {
        task,
        input: None,
        before: None,
        last: None,
        usages: Vec::new(),
    };
    let mut all: Vec<Series<'_>> = prepared.tasks().map(new).collect();
    if options.saving || options.baseline.is_some() {
        for series in all.iter_mut().take_while(|_| !engine.cancel.is_set()) {
            series.input = series.digest(engine, &*executor);
        }
    }
    let mismatch = options
        .baseline
        .and_then(|it| look_up(&mut all, it, &machine, &engine.archive.root));
    mismatch.iter().for_each(|warning| engine.warn(warning));
    take_rounds(&mut all, engine, &*executor, options);
    recheck(&mut all, engine, &*executor, options.threshold);

    let interrupted = engine.cancel.is_set();
    let mut cases = all
        .into_iter()
        .map(|series| series.finish(options, !interrupted));
    let (mut sections, mut errors) = (Vec::<Section>::new(), prepared.errors.clone());
    for built in &prepared.problems {
        let first = sections.len();
        for solution in &built.chosen {
            let own = Vec::from_iter(cases.by_ref().take(built.problem.cases.len()));
            let mut heading = Heading::new(&built.problem, &solution.name);
            let results = Vec::from_iter(own.iter().map(|it| &it.result));
            errors.extend(engine.settle(&built.problem, &mut heading, &results));
            sections.push(Section::new(heading, own, sections.get(first)));
        }
    }
    let Options {
        baseline,
        threshold,
        warmup,
        ..
    } = *options;
    let baseline = baseline.map(|it| Reference {
        name: it.name.clone(),
        threshold,
    });
    let warnings = prepared.warnings.iter().cloned().chain(mismatch).collect();
    let sandbox = engine.builder.sandbox.protections();
    Bench {
        machine,
        baseline,
        warmup,
        interrupted,
        sandbox,
        sections,
        growth: Vec::new(),
        errors,
        warnings,
    }
}

/// Finds each series in the baseline, and warns if the comparison means little.
fn look_up(
    all: &mut [Series<'_>],
    baseline: &Baseline,
    machine: &Machine,
    root: &Path,
) -> Option<Diagnostic> {
    let mut other_machine = None;
    for series in all.iter_mut() {
        let Task {
            built,
            solution,
            case,
        } = series.task;
        let solution = super::baseline::solution_key(root, &solution.name);
        series.before = Some(
            match baseline.entry(&built.problem.id, &solution, &case.name) {
                None => Err(Trend::New),
                Some(entry) if Some(entry.input) != series.input => Err(Trend::InputChanged),
                Some(entry) => {
                    other_machine =
                        other_machine.or(entry.machine.as_ref().filter(|it| *it != machine));
                    entry.summary().ok_or(Trend::New)
                }
            },
        );
    }
    let name = &baseline.name;
    let nothing = all.iter().any(|series| series.input.is_some())
        && !all
            .iter()
            .any(|series| matches!(series.before, Some(Ok(_))));
    let trouble = match other_machine {
        Some(other) => format!("is from another machine ({other}) than this ({machine})"),
        None if nothing => "has none of these cases as they are now, so nothing is compared".into(),
        None => return None,
    };
    Some(Diagnostic::new(format!(
        "baseline `{name}` {trouble}; renew it with `--save-baseline {name}`"
    )))
}

fn take_rounds(
    all: &mut [Series<'_>],
    engine: &Engine<'_>,
    executor: &dyn Executor,
    options: &Options<'_>,
) {
    let total = all.len();
    let goes_on = |all: &[Series<'_>]| !engine.cancel.is_set() && all.iter().any(Series::is_sound);
    let mut stage = engine.stage(Stage::WarmUp, Some(options.warmup.saturating_mul(total)));
    while stage.progress.done / total.max(1) < options.warmup && goes_on(all) {
        for series in all.iter_mut() {
            series.run(engine, executor);
            stage.advance();
        }
    }
    drop(stage);
    let planned = options.runs.map_or(MIN_ROUNDS, NonZeroUsize::get);
    let mut stage = engine.stage(Stage::Time, Some(planned.saturating_mul(total)));
    let (start, mut rounds) = (Instant::now(), 0);
    while options.wants_more(rounds, start.elapsed()) && goes_on(all) {
        rounds += 1;
        stage.progress.total = stage.progress.total.max(Some(rounds * total));
        for series in all.iter_mut() {
            series.time(engine, executor);
            stage.advance();
        }
    }
}

/// Measures again whatever looks slower, until a run clears it or a busy spell would have passed.
fn recheck(
    all: &mut [Series<'_>],
    engine: &Engine<'_>,
    executor: &dyn Executor,
    threshold: Threshold,
) {
    const BURST: usize = 5;
    let mut suspects: Vec<&mut Series<'_>> = all.iter_mut().collect();
    let (start, mut rounds, mut stage) = (Instant::now(), 0, None);
    while !engine.cancel.is_set() {
        suspects.retain(|series| series.looks_slower(threshold));
        let Some(span) = suspects.iter().map(|series| series.patience()).max() else {
            break;
        };
        if rounds >= RECHECK_ROUNDS && start.elapsed() >= span {
            break;
        }
        stage
            .get_or_insert_with(|| engine.stage(Stage::Recheck, None))
            .advance();
        // A pause keeps the samples few, and lets the scheduler choose a core afresh.
        std::thread::sleep(Duration::from_millis(50));
        for _ in 0..BURST {
            suspects
                .iter_mut()
                .for_each(|series| series.time(engine, executor));
        }
        rounds += BURST;
    }
}
