//! Collects the runs of one solution on one case, and turns them into a result.

use std::time::Duration;

use super::results::TimedCase;
use crate::archive::bytes;
use crate::engine::{Engine, Task};
use crate::execute::Executor;
use crate::model::statistics::{self, Summary, Threshold, Trend};
use crate::model::{CaseTiming, Figures, Hint, Outcome, Reason, Usage};
use crate::support::{Digest, os};

/// What the baseline has for one solution on one case.
#[derive(Clone, Copy)]
pub(super) enum BaselineMatch {
    /// The command compares with no baseline.
    NoBaseline,
    /// The baseline has no runs of the solution on the case.
    NotInBaseline,
    /// The baseline's runs had another input, so they cannot be compared.
    InputChanged,
    /// The baseline has runs on the same input.
    Found(Summary),
}

/// The runs of one solution on one case.
pub(super) struct Series<'a> {
    pub task: Task<'a>,
    /// The digest of the case's input, which is taken only where a baseline is read or saved.
    pub input_digest: Option<Digest>,
    pub baseline: BaselineMatch,
    /// The outcome of the latest run that was not interrupted, warm-up runs included.
    last_outcome: Option<Outcome>,
    /// What each timed run used. A failed run empties the list.
    usages: Vec<Usage>,
}

impl<'a> Series<'a> {
    /// Returns a series that has no runs yet.
    pub(super) fn new(task: Task<'a>) -> Self {
        Self {
            task,
            input_digest: None,
            baseline: BaselineMatch::NoBaseline,
            last_outcome: None,
            usages: Vec::new(),
        }
    }

    /// Returns whether a run has failed, or the case turned out to be skipped. A stopped series
    /// has no times, and is not run again.
    pub(super) fn has_stopped(&self) -> bool {
        match &self.last_outcome {
            Some(outcome) => !outcome.is_accepted_or_ran(),
            None => false,
        }
    }

    /// Runs and judges the case once, without recording its time.
    pub(super) fn warm_up(&mut self, engine: &Engine<'_>, executor: &dyn Executor) {
        self.run_once(engine, executor);
    }

    /// Runs and judges the case once, and records its time. A failure discards all recorded times.
    pub(super) fn take_sample(&mut self, engine: &Engine<'_>, executor: &dyn Executor) {
        let usage = self.run_once(engine, executor);
        if self.has_stopped() {
            self.usages.clear();
        } else if let Some(usage) = usage {
            self.usages.push(usage);
        }
    }

    /// Runs and judges the case once, remembers the outcome, and returns what the run used.
    /// Returns `None`, and remembers nothing, if the series has stopped or the command is
    /// interrupted.
    fn run_once(&mut self, engine: &Engine<'_>, executor: &dyn Executor) -> Option<Usage> {
        if self.has_stopped() || engine.cancel.is_set() {
            return None;
        }
        let mut outcome = engine.outcome(executor, self.task);
        if engine.cancel.is_set() {
            return None;
        }

        let has_cpu_time = outcome.usage.is_some_and(|usage| usage.cpu.is_some());
        if outcome.is_accepted_or_ran() && !has_cpu_time {
            outcome = Reason::Untimed.into();
        }
        // A series stops at its first failure, so any earlier run has passed.
        let has_passed_before = self.last_outcome.is_some();
        if has_passed_before && !outcome.is_accepted_or_ran() {
            outcome.hints.push(Hint::PassedBefore);
        }

        let usage = outcome.usage;
        self.last_outcome = Some(outcome);
        usage
    }

    /// Returns the CPU time of each timed run, in the order of the runs.
    pub(super) fn cpu_times(&self) -> Vec<Duration> {
        self.usages.iter().filter_map(|usage| usage.cpu).collect()
    }

    /// Returns whether the runs so far are slower than the baseline's runs.
    pub(super) fn looks_slower(&self, threshold: Threshold) -> bool {
        let BaselineMatch::Found(before) = self.baseline else {
            return false;
        };
        let Some(now) = Summary::from_samples(&self.cpu_times()) else {
            return false;
        };
        now.trend(before, threshold, os::CPU_STEP) == Trend::Slower
    }

    /// Returns the result of the series, with the statistics of its runs. `interrupted` says
    /// whether the command was interrupted, which leaves a slowdown unconfirmed.
    pub(super) fn into_timed_case(self, threshold: Threshold, interrupted: bool) -> TimedCase {
        let samples = self.cpu_times();
        let summary = Summary::from_samples(&samples);

        let mut outcome = match self.last_outcome {
            Some(outcome) if !outcome.is_accepted_or_ran() || summary.is_some() => outcome,
            // The case has neither a failure nor a time, so the command ended before timing it.
            _ => Reason::INTERRUPTED.into(),
        };
        outcome.usage = summary.map(|summary| combined_usage(&self.usages, summary.median));
        let result = self.task.result(outcome);

        let mut figures = match summary {
            Some(summary) => case_figures(summary, result.limits.time, self.baseline, threshold),
            None => Figures::default(),
        };
        if interrupted && figures.trend == Some(Trend::Slower) {
            figures.trend = Some(Trend::Unconfirmed);
        }
        TimedCase {
            result,
            timing: CaseTiming { figures, samples },
            input_digest: self.input_digest,
        }
    }
}

/// Returns one usage that stands for several runs: their median times and their highest peak.
fn combined_usage(usages: &[Usage], median_cpu: Duration) -> Usage {
    let wall_times = usages.iter().map(|usage| usage.wall).collect();
    Usage {
        cpu: Some(median_cpu),
        wall: statistics::median(wall_times).unwrap_or_default(),
        peak: usages.iter().filter_map(|usage| usage.peak).max(),
        ..Usage::default()
    }
}

/// Returns the figures of one case's runs, compared with the time limit and with the baseline.
fn case_figures(
    summary: Summary,
    time_limit: Duration,
    baseline: BaselineMatch,
    threshold: Threshold,
) -> Figures {
    let mut figures = Figures::from_summary(summary);
    figures.limit_share = statistics::ratio(summary.median, time_limit);
    match baseline {
        BaselineMatch::NoBaseline => {}
        BaselineMatch::NotInBaseline => figures.trend = Some(Trend::New),
        BaselineMatch::InputChanged => figures.trend = Some(Trend::InputChanged),
        BaselineMatch::Found(before) => {
            figures.compare_with_baseline(before, threshold, os::CPU_STEP);
        }
    }
    figures
}

/// Returns the digest by which a baseline recognises the input of a task's case. Returns `None` if
/// the case is skipped or its input cannot be read.
pub(super) fn input_digest(
    engine: &Engine<'_>,
    executor: &dyn Executor,
    task: Task<'_>,
) -> Option<Digest> {
    let case = task.case;
    let input = engine.case_bytes(executor, task.problem, case).ok()?.input;
    if case.is_skipped() {
        return None;
    }

    if case.settings.rule().raw_files {
        input.digest().ok()
    } else {
        // This digest ignores line endings, which can differ from one checkout to another.
        bytes::normalized_digest(input).ok()
    }
}
