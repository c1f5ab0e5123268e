//! Decides how often, and in which order, the cases are run.
//!
//! A round runs every solution on every case once, one run at a time. So whatever slows the
//! machine down for a while slows all solutions down alike. After the rounds that every case gets,
//! the cases whose comparisons are still open go on alone.

use std::hash::{BuildHasher, RandomState};
use std::num::NonZeroUsize;
use std::time::{Duration, Instant};

use super::BenchOptions;
use super::lineup::{Lineup, Runners};
use crate::engine::Engine;
use crate::execute::Executor;
use crate::model::change::Risk;
use crate::model::{Metric, Stage};
use crate::plugin::api::rng::Rng;

/// Without `--runs`, the number of rounds that every case gets lies between these two bounds.
const MIN_ROUNDS: usize = 10;
const MAX_ROUNDS: usize = 1000;

/// Without `--runs`, those rounds go on for this long, within the bounds on their number.
const TIMING_DURATION: Duration = Duration::from_secs(1);

/// Times that become a baseline are measured for longer, to catch the machine at a quiet moment.
const TIMING_DURATION_FOR_BASELINE: Duration = Duration::from_secs(3);

/// Without `--budget`, the comparisons of one case may take this long.
const DEFAULT_BUDGET_OF_CASE: Duration = Duration::from_secs(14);

/// Without `--budget`, the comparisons of all the cases of one problem may take this long.
const DEFAULT_BUDGET_OF_PROBLEM: Duration = Duration::from_secs(60);

/// Runs the rounds of one measurement.
pub(super) struct Rounds<'a> {
    engine: &'a Engine<'a>,
    executor: &'a dyn Executor,
    options: &'a BenchOptions<'a>,
    rng: Rng,
}

impl<'a> Rounds<'a> {
    pub(super) fn new(
        engine: &'a Engine<'a>,
        executor: &'a dyn Executor,
        options: &'a BenchOptions<'a>,
    ) -> Self {
        // The order of the runs must not follow any rhythm of the machine, so it differs each time.
        let seed = RandomState::new().hash_one(());
        Self {
            engine,
            executor,
            options,
            rng: Rng::new(seed),
        }
    }

    /// Takes all the runs of `lineups`, in which the cases of one problem must be neighbours. Their
    /// comparisons together have `risk`.
    pub(super) fn run(&mut self, lineups: &mut [Lineup<'_>], risk: Risk) {
        let comparison_count = lineups.iter().map(|lineup| lineup.pairings.len()).sum();
        for pairing in lineups.iter_mut().flat_map(|lineup| &mut lineup.pairings) {
            pairing.set_risk(risk.shared_among(comparison_count));
        }

        self.warm_up(lineups);
        self.run_common_rounds(lineups);
        if self.options.runs.is_none() {
            let is_same_problem = |a: &Lineup<'_>, b: &Lineup<'_>| {
                std::ptr::eq(a.series[0].task.problem, b.series[0].task.problem)
            };
            for cases_of_problem in lineups.chunk_by_mut(is_same_problem) {
                self.finish_comparisons(cases_of_problem);
            }
        }
    }

    /// Runs the rounds whose times are not recorded, and judges what is not timed at all.
    fn warm_up(&self, lineups: &mut [Lineup<'_>]) {
        let planned_steps = self.options.warmup.max(1).saturating_mul(lineups.len());
        let mut stage = self.engine.stage(Stage::WarmUp, Some(planned_steps));
        for lineup in lineups.iter_mut() {
            lineup.judge_untimed(self.engine, self.executor);
        }
        for _ in 0..self.options.warmup {
            if !self.can_continue(lineups) {
                break;
            }
            for lineup in lineups.iter_mut() {
                lineup.warm_up(self.engine, self.executor);
                stage.advance();
            }
        }
    }

    /// Runs the timed rounds that every case gets.
    fn run_common_rounds(&mut self, lineups: &mut [Lineup<'_>]) {
        let planned_rounds = self.planned_rounds();
        let planned_steps = planned_rounds.saturating_mul(lineups.len());
        let mut stage = self.engine.stage(Stage::Time, Some(planned_steps));

        let start = Instant::now();
        let mut rounds = 0;
        while self.needs_another_round(rounds, start.elapsed()) && self.can_continue(lineups) {
            rounds += 1;
            if rounds > planned_rounds {
                stage.progress.total = Some(rounds * lineups.len());
            }
            for lineup in lineups.iter_mut() {
                // Every case gets one round, however small its budget is.
                if rounds == 1 || !self.has_spent_given_budget(lineup) {
                    self.run_round(lineup, Runners::All);
                }
                stage.advance();
            }
        }
    }

    fn planned_rounds(&self) -> usize {
        match (self.options.runs, self.options.metric) {
            (Some(runs), _) => NonZeroUsize::get(runs),
            (None, Metric::Instructions) => 1,
            (None, Metric::Cpu | Metric::Calls) => MIN_ROUNDS,
        }
    }

    /// Returns whether another common round is due, after `rounds_done` rounds that took `elapsed`.
    fn needs_another_round(&self, rounds_done: usize, elapsed: Duration) -> bool {
        if rounds_done < self.planned_rounds() {
            return true;
        }
        if self.options.runs.is_some() || self.options.metric == Metric::Instructions {
            return false;
        }
        let duration = if self.options.saves_baseline {
            TIMING_DURATION_FOR_BASELINE
        } else {
            TIMING_DURATION
        };
        rounds_done < MAX_ROUNDS && elapsed < duration
    }

    /// Returns whether the command is not interrupted, and some series can still be run.
    fn can_continue(&self, lineups: &[Lineup<'_>]) -> bool {
        let has_runner = |lineup: &Lineup<'_>| !lineup.indices_of(Runners::All).is_empty();
        !self.engine.cancel.is_set() && lineups.iter().any(has_runner)
    }

    /// Runs further rounds on the cases of one problem, until each comparison is clear or has spent
    /// its budget.
    fn finish_comparisons(&mut self, lineups: &mut [Lineup<'_>]) {
        // The stage is opened, and so shown to the user, only if some comparison is still open.
        let mut stage = None;
        while !self.engine.cancel.is_set() {
            let time_of_problem = lineups.iter().map(|lineup| lineup.time_spent).sum();
            let mut has_run = false;
            for lineup in lineups.iter_mut() {
                if self.needs_more_pairs(lineup, time_of_problem) {
                    let stage =
                        stage.get_or_insert_with(|| self.engine.stage(Stage::Compare, None));
                    self.run_round(lineup, Runners::OfOpenComparisons);
                    stage.advance();
                    has_run = true;
                }
            }
            if !has_run {
                break;
            }
        }
    }

    fn needs_more_pairs(&self, lineup: &Lineup<'_>, time_of_problem: Duration) -> bool {
        if lineup.indices_of(Runners::OfOpenComparisons).is_empty() {
            return false;
        }
        if self.options.budget.is_some() {
            return !self.has_spent_given_budget(lineup);
        }
        // The default budgets give way for a slow program, which could otherwise never be decided.
        let is_within_budgets = lineup.has_time_for_round(DEFAULT_BUDGET_OF_CASE)
            && time_of_problem < DEFAULT_BUDGET_OF_PROBLEM;
        is_within_budgets || lineup.lacks_pairs()
    }

    fn has_spent_given_budget(&self, lineup: &Lineup<'_>) -> bool {
        self.options
            .budget
            .is_some_and(|budget| !lineup.has_time_for_round(budget))
    }

    fn run_round(&mut self, lineup: &mut Lineup<'_>, runners: Runners) {
        lineup.run_round(runners, self.engine, self.executor, &mut self.rng);
        // With `--runs`, every pair is taken anyway, and so every pair counts.
        if self.options.runs.is_none() {
            lineup.look();
        }
    }
}
