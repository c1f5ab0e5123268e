//! The search for a failure. What it finds depends on the seed alone, however many workers run.

use std::time::{Duration, Instant};

use super::trial::{Counterexample, JudgeFault, JudgeFaultKind, StressTest, Trial};
use crate::execute::Executor;
use crate::judge::Randomness;
use crate::model::{OpenStage, Reason, Stage, Verdict};
use crate::plugin::api::rng::Rng;
use crate::support::Digest;

/// The most iterations that are handed to the workers at once. Results are taken in order, so this
/// number limits how many results can pile up behind a slow iteration.
const ITERATIONS_PER_ROUND: usize = 1024;

/// Seeds are below this number, so that they fit the `int` of any language.
const SEED_LIMIT: u64 = 1 << 31;

/// At first, the largest size grows by one after this many iterations.
const ITERATIONS_PER_INCREMENT: usize = 8;

/// Later, the largest size doubles after this many iterations.
const ITERATIONS_PER_DOUBLING: usize = 50;

/// The largest size doubles at most this many times, so that it does not overflow.
const MAX_DOUBLINGS: usize = 60;

/// The seed and the size from which a generator makes one input.
#[derive(Clone, Copy)]
pub(crate) struct SeedAndSize {
    pub seed: u64,
    pub size: usize,
}

/// Returns a random seed for a generator.
pub(super) fn random_seed(rng: &mut Rng) -> u64 {
    rng.range(0..SEED_LIMIT)
}

/// Returns a random size from 1 to `max_size`, for the iteration with the number `iteration`.
///
/// The largest size that can come out grows with the iteration. Small sizes stay the most frequent,
/// because small inputs are quick to judge and most bugs show in them.
fn random_size(rng: &mut Rng, iteration: usize, max_size: usize) -> usize {
    let linear_growth = 1 + iteration / ITERATIONS_PER_INCREMENT;
    let exponential_growth = 1 << (iteration / ITERATIONS_PER_DOUBLING).min(MAX_DOUBLINGS);
    let largest = linear_growth.max(exponential_growth).min(max_size);

    // Each range from one power of two to the next is equally likely. One more value of the
    // exponent stands for a uniform choice among all the sizes.
    let largest_exponent = largest.ilog2();
    let exponent = rng.range(0..=largest_exponent + 1);
    if exponent > largest_exponent {
        return rng.range(1..=largest);
    }
    let power_of_two: usize = 1 << exponent;
    rng.range(power_of_two..2 * power_of_two).min(largest)
}

/// How far a search has come.
#[derive(Clone, Copy, Default)]
pub(crate) struct SearchStats {
    /// The number of inputs that were judged.
    pub inputs: usize,
    pub elapsed: Duration,
    /// The number of inputs on which the solution's output had nothing to be checked against.
    pub unchecked: usize,
    /// Whether any two inputs differed.
    pub inputs_differ: bool,
    pub largest_size: usize,
    /// The smallest size at which the reference ran into a limit. No later input was that large.
    pub size_too_large_for_reference: Option<usize>,
}

/// What ends a search before its time or its iterations are used up.
pub(super) enum SearchStop {
    /// The solution has failed.
    Counterexample(Box<Counterexample>),
    /// A program other than the solution has failed.
    JudgeFault(JudgeFault),
}

impl From<JudgeFault> for SearchStop {
    fn from(fault: JudgeFault) -> Self {
        Self::JudgeFault(fault)
    }
}

/// The first input of a search that did not pass.
pub(super) struct FirstFailure {
    /// What the input was generated from.
    pub source: SeedAndSize,
    pub stop: SearchStop,
}

/// The settings of a search through generated inputs.
pub(super) struct Search<'a> {
    pub test: &'a StressTest<'a>,
    pub seed: u64,
    pub max_size: usize,
    /// The search gives up after this many inputs.
    pub iterations: Option<usize>,
    /// The search gives up when this time has passed since `started`.
    pub time: Option<Duration>,
    pub started: Instant,
}

impl Search<'_> {
    /// Returns how many iterations the next round has, when `done` iterations are over.
    /// The result is at most `round_limit`. Zero means that the search has to give up.
    pub(super) fn next_round_len(&self, done: usize, round_limit: usize) -> usize {
        if self.is_out_of_time() {
            return 0;
        }
        match self.iterations {
            Some(iterations) => iterations.saturating_sub(done).min(round_limit),
            None => round_limit,
        }
    }

    /// Returns whether the search has a time limit and has reached it.
    pub(super) fn is_out_of_time(&self) -> bool {
        self.time.is_some_and(|time| self.started.elapsed() >= time)
    }

    /// Returns the random source of one iteration. It depends only on the search's seed and on the
    /// iteration's number, so it is the same whichever worker runs the iteration.
    pub(super) fn rng_of_iteration(&self, iteration: usize) -> Rng {
        let bytes = [self.seed.to_le_bytes(), (iteration as u64).to_le_bytes()].concat();
        let Digest(hash) = Digest::of(bytes);
        Rng::new(hash)
    }

    /// Judges generated inputs until an input does not pass. Returns the statistics of the search,
    /// and that failure. A failure of `None` means that the search gave up or was interrupted
    /// first.
    pub(super) fn find_first_failure(&self) -> (SearchStats, Option<FirstFailure>) {
        let engine = self.test.engine;
        let mut stage = engine.stage(Stage::Search, self.iterations);
        let mut progress = SearchProgress::new(self.max_size);

        while progress.first_failure.is_none() && !engine.cancel.is_set() {
            let round_len = self.next_round_len(progress.stats.inputs, ITERATIONS_PER_ROUND);
            if round_len == 0 {
                break;
            }
            self.run_round(round_len, &mut progress, &mut stage);
        }

        let stats = SearchStats {
            largest_size: progress.stats.largest_size.min(progress.max_size),
            elapsed: self.started.elapsed(),
            ..progress.stats
        };
        (stats, progress.first_failure)
    }

    /// Runs the next `round_len` iterations in parallel, and adds their results to `progress` in
    /// order. The round ends early at a failure, or when the largest size has to be lowered.
    fn run_round(
        &self,
        round_len: usize,
        progress: &mut SearchProgress,
        stage: &mut OpenStage<'_>,
    ) {
        let engine = self.test.engine;
        let stop_round = engine.cancel.child();
        let first_iteration = progress.next_iteration;
        let max_size = progress.max_size;

        let run_iteration = |executor: &dyn Executor, index: usize| {
            self.run_iteration(executor, first_iteration + index, max_size)
        };
        engine.in_order(&stop_round, round_len, run_iteration, |_, iteration| {
            // Another worker may have gone past the end of the round. Its results are dropped, so
            // that the number of workers changes nothing.
            if let Some(iteration) = iteration
                && !stop_round.is_set()
            {
                let is_counted = progress.add(iteration);
                if is_counted {
                    stage.advance();
                }
                if !is_counted || progress.first_failure.is_some() {
                    stop_round.set();
                }
            }
        });
    }

    /// Generates and judges the input of the iteration with the number `iteration`.
    /// `None` means that the search is out of time, and so nothing was run.
    fn run_iteration(
        &self,
        executor: &dyn Executor,
        iteration: usize,
        max_size: usize,
    ) -> Option<Iteration> {
        if self.is_out_of_time() {
            return None;
        }
        let mut rng = self.rng_of_iteration(iteration);
        let size = random_size(&mut rng, iteration, max_size);
        let seed = random_seed(&mut rng);
        let source = SeedAndSize { seed, size };
        Some(Iteration {
            source,
            result: self.generate_and_judge(executor, source),
        })
    }

    /// Generates the input for a seed and a size, and judges the solution on that input.
    fn generate_and_judge(
        &self,
        executor: &dyn Executor,
        source: SeedAndSize,
    ) -> Result<JudgedInput, JudgeFault> {
        let randomness = Randomness::Seed(source.seed);
        let input = self.test.generate(executor, randomness, source.size)?.input;
        Ok(JudgedInput {
            trial: self.test.try_input(executor, &input)?,
            input_digest: input.digest().map_err(Reason::from)?,
        })
    }
}

/// One finished iteration of a search.
struct Iteration {
    source: SeedAndSize,
    result: Result<JudgedInput, JudgeFault>,
}

/// What became of one generated input.
struct JudgedInput {
    trial: Trial,
    input_digest: Digest,
}

/// What a search for a failure has learnt so far.
struct SearchProgress {
    stats: SearchStats,
    /// The number of iterations so far. Unlike `stats.inputs`, it includes the iterations whose
    /// input was too large for the reference.
    next_iteration: usize,
    /// The largest size to generate. It is lowered whenever the reference runs into a limit.
    max_size: usize,
    /// The digest of the first input that passed, to notice a generator that ignores its seed.
    first_input_digest: Option<Digest>,
    first_failure: Option<FirstFailure>,
}

impl SearchProgress {
    fn new(max_size: usize) -> Self {
        Self {
            stats: SearchStats::default(),
            next_iteration: 0,
            max_size,
            first_input_digest: None,
            first_failure: None,
        }
    }

    /// Adds the result of the next iteration, and returns whether its input counts as judged.
    /// `false` means that the input was too large for the reference, and `max_size` was lowered.
    fn add(&mut self, iteration: Iteration) -> bool {
        let source = iteration.source;
        self.next_iteration += 1;

        let stop = match iteration.result {
            Ok(judged) => match judged.trial {
                Trial::Passed(outcome) => {
                    self.note_passed_input(outcome.verdict, judged.input_digest);
                    None
                }
                Trial::Failed(counterexample) => Some(SearchStop::Counterexample(counterexample)),
                Trial::ReferenceHitLimit if source.size > 1 => {
                    self.stats.size_too_large_for_reference = Some(source.size);
                    self.max_size = source.size - 1;
                    return false;
                }
                Trial::ReferenceHitLimit => {
                    let fault = JudgeFault::without_input(JudgeFaultKind::ReferenceNeverFinishes);
                    Some(SearchStop::JudgeFault(fault))
                }
            },
            Err(fault) => Some(SearchStop::JudgeFault(fault)),
        };
        if let Some(stop) = stop {
            self.first_failure = Some(FirstFailure { source, stop });
        }

        self.stats.inputs += 1;
        self.stats.largest_size = self.stats.largest_size.max(source.size);
        true
    }

    /// Updates the statistics that are about the inputs on which the solution did not fail.
    fn note_passed_input(&mut self, verdict: Verdict, input_digest: Digest) {
        if verdict == Verdict::RAN {
            self.stats.unchecked += 1;
        }
        let first_input_digest = *self.first_input_digest.get_or_insert(input_digest);
        if input_digest != first_input_digest {
            self.stats.inputs_differ = true;
        }
    }
}
