//! All that runs on one case, and the comparisons among those runs.

use std::time::{Duration, Instant};

use super::pairing::Pairing;
use super::series::Series;
use crate::engine::{Engine, Task};
use crate::execute::Executor;
use crate::model::change::Comparison;
use crate::model::statistics::{Threshold, Trend};
use crate::model::{Metric, SinceEarlier};
use crate::plugin::api::rng::Rng;

/// The solutions that run on one case. In each round they run directly after each other, in random
/// order, so whatever slows the machine down treats them alike.
pub(super) struct Lineup<'a> {
    pub series: Vec<Series<'a>>,
    pub pairings: Vec<Pairing>,
    /// The indices of the series that are judged once, and are not timed.
    untimed: Vec<usize>,
    /// The wall time that the runs have taken so far.
    pub time_spent: Duration,
    /// The wall time that the latest timed round took.
    pub time_of_last_round: Duration,
}

/// Which series of a lineup run in a round.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Runners {
    /// All series that are timed.
    All,
    /// The series of the comparisons that are still open.
    OfOpenComparisons,
}

impl<'a> Lineup<'a> {
    /// Returns a lineup with a series for each of `tasks`, which must all have the same case.
    pub(super) fn new(tasks: impl IntoIterator<Item = Task<'a>>, metric: Metric) -> Self {
        Self {
            series: tasks
                .into_iter()
                .map(|task| Series::new(task, metric))
                .collect(),
            pairings: Vec::new(),
            untimed: Vec::new(),
            time_spent: Duration::ZERO,
            time_of_last_round: Duration::ZERO,
        }
    }

    /// Has the series at the index `subject` compared against the series at `reference`.
    pub(super) fn compare(&mut self, subject: usize, reference: usize, threshold: Threshold) {
        self.pairings
            .push(Pairing::new(subject, reference, threshold));
    }

    /// Returns what the comparison of these two series has shown, if they were compared.
    pub(super) fn comparison(&self, subject: usize, reference: usize) -> Option<Comparison> {
        let mut pairings = self.pairings.iter();
        let pairing = pairings
            .find(|pairing| pairing.subject == subject && pairing.reference == reference)?;
        pairing.result(&self.series)
    }

    /// Returns how the series at `subject` compares with its earlier version at `earlier`.
    pub(super) fn since_earlier(&self, subject: usize, earlier: usize) -> SinceEarlier {
        if self.series[earlier].has_stopped() {
            return Trend::Failed.into();
        }
        let mut since_earlier = match self.comparison(subject, earlier) {
            Some(comparison) => SinceEarlier::from(comparison),
            None => Trend::Undecided.into(),
        };
        if let Some(summary) = self.series[earlier].summary_of_whole_times() {
            since_earlier.median = Some(summary.median);
            since_earlier.min = Some(summary.min);
        }
        since_earlier.instructions = self.series[earlier].timing().figures.instructions;
        since_earlier
    }

    pub(super) fn leave_untimed(&mut self, index: usize) {
        self.untimed.push(index);
    }

    pub(super) fn is_timed(&self, index: usize) -> bool {
        !self.untimed.contains(&index)
    }

    /// Returns the indices of the series that run in a round of these `runners`.
    pub(super) fn indices_of(&self, runners: Runners) -> Vec<usize> {
        let mut indices = Vec::new();
        for (index, series) in self.series.iter().enumerate() {
            let is_wanted = match runners {
                Runners::All => self.is_timed(index),
                Runners::OfOpenComparisons => self.pairings.iter().any(|pairing| {
                    pairing.is_open(&self.series)
                        && [pairing.subject, pairing.reference].contains(&index)
                }),
            };
            if is_wanted && !series.has_stopped() {
                indices.push(index);
            }
        }
        indices
    }

    /// Judges each series that is not timed.
    pub(super) fn judge_untimed(&mut self, engine: &Engine<'_>, executor: &dyn Executor) {
        for &index in &self.untimed {
            self.series[index].warm_up(engine, executor);
        }
    }

    /// Runs each timed series once, without recording its time.
    pub(super) fn warm_up(&mut self, engine: &Engine<'_>, executor: &dyn Executor) {
        let start = Instant::now();
        for index in self.indices_of(Runners::All) {
            self.series[index].warm_up(engine, executor);
        }
        self.time_spent += start.elapsed();
    }

    /// Takes one sample of each of the `runners`, in an order that `rng` chooses.
    pub(super) fn run_round(
        &mut self,
        runners: Runners,
        engine: &Engine<'_>,
        executor: &dyn Executor,
        rng: &mut Rng,
    ) {
        let start = Instant::now();
        let mut order = self.indices_of(runners);
        rng.shuffle(&mut order);
        for index in order {
            if self.pairings.is_empty() {
                self.series[index].take_sample(engine, executor);
            } else {
                // The children of one host share its layout in memory, and a lucky layout would
                // favour one side in every pair. A new executor starts a new host.
                self.series[index].take_sample(engine, &*engine.executor());
            }
        }
        self.time_of_last_round = start.elapsed();
        self.time_spent += self.time_of_last_round;
    }

    /// Returns whether one more round would probably end within `budget`.
    pub(super) fn has_time_for_round(&self, budget: Duration) -> bool {
        self.time_spent + self.time_of_last_round <= budget
    }

    /// Ends each comparison whose pairs so far are enough.
    pub(super) fn look(&mut self) {
        for pairing in &mut self.pairings {
            pairing.look(&self.series);
        }
    }

    /// Returns whether some open comparison has too few pairs for any interval.
    pub(super) fn lacks_pairs(&self) -> bool {
        self.pairings
            .iter()
            .any(|pairing| pairing.lacks_pairs(&self.series))
    }
}
