//! Collects the runs of one solution on one case, and turns them into a result.

use std::time::Duration;

use super::load::{LoadWatch, has_waited_for_core};
use super::meter::{self, MeasuredRun, Sample};
use crate::engine::{Engine, Task};
use crate::execute::Executor;
use crate::model::statistics::{self, Summary};
use crate::model::{CaseResult, CaseTiming, Figures, Hint, Metric, Outcome, Reason, Usage};

/// An ordinary run that takes this many times as long as a repeated call may do other work.
const SUSPICIOUS_RUN_FACTOR: u32 = 20;

/// The start of a process and its first use of memory can explain a run that is shorter than this.
const MIN_SUSPICIOUS_RUN: Duration = Duration::from_millis(3);

/// The runs of one solution on one case.
pub(super) struct Series<'a> {
    pub task: Task<'a>,
    pub metric: Metric,
    /// The outcome of the latest run that was not interrupted, warm-up runs included.
    last_outcome: Option<Outcome>,
    /// The timed runs, in their order. A failed run empties the list.
    pub samples: Vec<Sample>,
    load: LoadWatch,
}

impl<'a> Series<'a> {
    /// Returns a series that has no runs yet.
    pub(super) fn new(task: Task<'a>, metric: Metric) -> Self {
        Self {
            task,
            metric,
            last_outcome: None,
            samples: Vec::new(),
            load: LoadWatch::default(),
        }
    }

    /// Returns the outcome of the run that has failed, or that has shown the case to be skipped.
    /// After such a run the series has no times, and is not run again.
    pub(super) fn stopping_outcome(&self) -> Option<&Outcome> {
        self.last_outcome
            .as_ref()
            .filter(|outcome| !outcome.is_accepted_or_ran())
    }

    pub(super) fn has_stopped(&self) -> bool {
        self.stopping_outcome().is_some()
    }

    /// Runs and judges the case once in the ordinary way, without recording its time.
    pub(super) fn warm_up(&mut self, engine: &Engine<'_>, executor: &dyn Executor) {
        self.run_once(Metric::Cpu, engine, executor);
    }

    /// Runs and judges the case once, and records its figures. A failure discards all figures.
    pub(super) fn take_sample(&mut self, engine: &Engine<'_>, executor: &dyn Executor) {
        let sample = self.run_once(self.metric, engine, executor);
        if self.has_stopped() {
            self.samples.clear();
        } else if let Some(sample) = sample {
            self.samples.push(sample);
            self.load.take_reading();
        }
    }

    /// Returns whether other programs may have slowed most of the runs down.
    pub(super) fn was_busy(&self) -> bool {
        self.load.was_crowded() || has_waited_for_core(&self.samples)
    }

    /// Runs and judges the case once, remembers the outcome, and returns the run's figures. Returns
    /// `None`, and remembers nothing, if the series has stopped or the command is interrupted.
    fn run_once(
        &mut self,
        metric: Metric,
        engine: &Engine<'_>,
        executor: &dyn Executor,
    ) -> Option<Sample> {
        if self.has_stopped() || engine.cancel.is_set() {
            return None;
        }
        let MeasuredRun {
            mut outcome,
            sample,
        } = meter::measure_run(metric, engine, executor, self.task);
        if engine.cancel.is_set() {
            return None;
        }

        // A series stops at its first failure, so any earlier run has passed. A warm-up in another
        // metric does not count, since the failure may come from the way of measuring.
        let has_passed_before = match metric {
            Metric::Cpu => self.last_outcome.is_some(),
            Metric::Calls | Metric::Instructions => !self.samples.is_empty(),
        };
        if has_passed_before && !outcome.is_accepted_or_ran() {
            outcome.hints.push(Hint::PassedBefore);
        }
        self.last_outcome = Some(outcome);
        sample
    }

    /// Returns the cost of each timed run, in the order of the runs.
    pub(super) fn costs(&self) -> Vec<f64> {
        self.samples.iter().map(Sample::cost).collect()
    }

    /// Returns the statistics of the times that a baseline keeps and is compared with.
    pub(super) fn summary_of_whole_times(&self) -> Option<Summary> {
        let times: Vec<Duration> = self.samples.iter().map(Sample::whole_time).collect();
        Some(Summary {
            was_busy: self.was_busy(),
            ..Summary::from_samples(&times, meter::resolution(self.metric))?
        })
    }

    /// Returns the statistics of the runs, not yet compared with anything.
    pub(super) fn timing(&self) -> CaseTiming {
        let times: Vec<Duration> = self.samples.iter().map(|sample| sample.time).collect();
        let Some(summary) = Summary::from_samples(&times, meter::resolution(self.metric)) else {
            return CaseTiming::default();
        };

        let mut figures = Figures::from_summary(summary);
        figures.metric = self.metric;
        if let Some(cpu) = combined_usage(&self.samples).cpu {
            figures.limit_share = statistics::ratio(cpu, self.task.case.settings.limits().time);
        }
        let parse_times = self.samples.iter().filter_map(|sample| sample.parse);
        figures.parse = statistics::median(parse_times.collect());
        figures.instructions = self
            .samples
            .iter()
            .filter_map(|sample| sample.instructions)
            .min();
        CaseTiming {
            figures,
            samples: times,
        }
    }

    /// Returns the verdict of the series, with the median times and the highest peak of its runs.
    pub(super) fn result(&self) -> CaseResult {
        let mut outcome = match &self.last_outcome {
            Some(outcome) if self.has_stopped() || !self.samples.is_empty() => outcome.clone(),
            // The case has neither a failure nor a time, so the command ended before timing it.
            _ => Reason::INTERRUPTED.into(),
        };
        outcome.usage = None;
        if !self.samples.is_empty() {
            outcome.usage = Some(combined_usage(&self.samples));
        }
        if self.metric == Metric::Calls {
            outcome.hints.extend(self.hint_at_cached_results());
        }
        self.task.result(outcome)
    }

    /// Returns a hint if a repeated call takes far less time than an ordinary run. A solution that
    /// keeps its results between calls gives the same output each time, so no check can find it.
    fn hint_at_cached_results(&self) -> Option<Hint> {
        let call = self.samples.iter().map(Sample::whole_time).min()?;
        // Several threads add to the CPU time, and other programs add to the time by the clock.
        let run_times = self.samples.iter().filter_map(|sample| {
            let usage = sample.usage;
            Some(usage.cpu?.min(usage.wall))
        });
        let run = run_times.min()?;
        if run < MIN_SUSPICIOUS_RUN || run < call * SUSPICIOUS_RUN_FACTOR {
            return None;
        }
        Some(Hint::QuickerWhenRepeated { run })
    }

    /// Returns the verdict of a series that was only warmed up, without any times.
    pub(super) fn untimed_result(&self) -> CaseResult {
        let mut outcome = self
            .last_outcome
            .clone()
            .unwrap_or(Reason::INTERRUPTED.into());
        outcome.usage = None;
        self.task.result(outcome)
    }
}

/// Returns one usage that stands for several runs: their median times and their highest peak.
fn combined_usage(samples: &[Sample]) -> Usage {
    let usages = samples.iter().map(|sample| sample.usage);
    let cpu_times = usages.clone().filter_map(|usage| usage.cpu).collect();
    let wall_times = usages.clone().map(|usage| usage.wall).collect();
    Usage {
        cpu: statistics::median(cpu_times),
        wall: statistics::median(wall_times).unwrap_or_default(),
        peak: usages.filter_map(|usage| usage.peak).max(),
        ..Usage::default()
    }
}
