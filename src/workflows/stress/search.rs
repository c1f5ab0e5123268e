//! The search for a failure. What it finds depends on the seed alone, however many workers run.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use super::shrink::{self, Bug, Specimen};
use super::trial::{Find, StressTest, Trial, Trouble, TroubleKind};
use crate::execute::{Executor, Program};
use crate::judge::{Draw, Drawn};
use crate::model::units::Time;
use crate::model::{OpenStage, Reason, Stage, Verdict};
use crate::plugin::api::rng::Rng;
use crate::support::{Blob, Digest};

const ROUND: usize = 1024;

/// The time limit under which a timeout is first shrunk.
const SHORT_LIMIT: Duration = Duration::from_millis(50);

/// How many other seeds are tried at each smaller size, in the hope of a smaller failure.
const SEEDS_A_SIZE: u64 = 100;

/// Where choices can be edited, other seeds are tried only up to this size.
const SMALL_SIZE: usize = 6;

/// What a generator was given.
#[derive(Clone, Copy)]
pub(crate) struct Origin {
    pub seed: u64,
    pub size: usize,
}

impl Origin {
    /// The random source of one iteration.
    pub(super) fn rng(seed: u64, iteration: usize) -> Rng {
        Rng::new(Digest::of([seed.to_le_bytes(), (iteration as u64).to_le_bytes()].concat()).0)
    }

    /// A seed that fits the `int` of any language.
    pub(super) fn with_size(rng: &mut Rng, size: usize) -> Self {
        Self {
            seed: rng.range(0..1 << 31),
            size,
        }
    }

    /// The largest size grows with the iteration, and small sizes stay the most frequent: they are
    /// quick, and most bugs show in them.
    fn of_iteration(seed: u64, iteration: usize, max_size: usize) -> Self {
        let mut rng = Self::rng(seed, iteration);
        let reached = (1 + iteration / 8)
            .max(1 << (iteration / 50).min(60))
            .min(max_size);
        let bits = rng.range(0..=reached.ilog2() + 1);
        let size = if bits > reached.ilog2() {
            rng.range(1..=reached)
        } else {
            rng.range(1 << bits..2 << bits)
        };
        Self::with_size(&mut rng, size.min(reached))
    }
}

/// How far a search has come.
#[derive(Clone, Copy, Default)]
pub(crate) struct Tally {
    pub inputs: usize,
    pub elapsed: Duration,
    /// Those that had nothing to be checked against.
    pub unchecked: usize,
    /// Whether any two inputs differed.
    pub varied: bool,
    pub largest_size: usize,
    /// The smallest size at which the reference ran into a limit. No later input was that large.
    pub beyond_reference: Option<usize>,
}

pub(super) struct Search<'a> {
    pub test: &'a StressTest<'a>,
    pub seed: u64,
    pub max_size: usize,
    /// When it gives up.
    pub iterations: Option<usize>,
    pub time: Option<Duration>,
    pub started: Instant,
}

/// The first input that did not pass.
type First = (Origin, Result<Box<Find>, Trouble>);

impl Search<'_> {
    /// How many iterations to hand out next, after `done`. Few enough that not many results pile
    /// up behind a slow one.
    pub(super) fn next_round(&self, done: usize, most: usize) -> usize {
        let left = self
            .iterations
            .map_or(most, |iterations| iterations.saturating_sub(done));
        if self.is_out_of_time() {
            0
        } else {
            left.min(most)
        }
    }

    pub(super) fn is_out_of_time(&self) -> bool {
        self.time.is_some_and(|time| self.started.elapsed() >= time)
    }

    pub(super) fn run(&self) -> (Tally, Option<First>) {
        let mut stage = self.test.engine.stage(Stage::Search, self.iterations);
        let (mut tally, mut find, mut first_input) = (Tally::default(), None, None);
        // Iterations so far, with those on which the reference gave up.
        let (mut done, mut max_size) = (0, self.max_size);
        while let round @ 1.. = self.next_round(tally.inputs, ROUND)
            && find.is_none()
            && !self.test.engine.cancel.is_set()
        {
            let (stop, start, ceiling) = (self.test.engine.cancel.child(), done, max_size);
            let origin = |index: usize| Origin::of_iteration(self.seed, start + index, ceiling);
            let work = |executor: &dyn Executor, index: usize| {
                (!self.is_out_of_time()).then(|| self.try_origin(executor, origin(index)))
            };
            self.test
                .engine
                .in_order(&stop, round, work, |index, trial| {
                    let Some(trial) = trial.filter(|_| !stop.is_set()) else {
                        return;
                    };
                    let origin = origin(index);
                    done += 1;
                    match trial {
                        Ok((Trial::Passed(outcome), digest)) => {
                            tally.unchecked += usize::from(outcome.verdict == Verdict::RAN);
                            tally.varied |= *first_input.get_or_insert(digest) != digest;
                        }
                        Ok((Trial::BeyondReference, _)) if origin.size > 1 => {
                            (tally.beyond_reference, max_size) =
                                (Some(origin.size), origin.size - 1);
                            return stop.set();
                        }
                        Ok((Trial::BeyondReference, _)) => {
                            find = Some((
                                origin,
                                Err(Trouble(TroubleKind::ReferenceNeverFinishes.into(), None)),
                            ));
                        }
                        Ok((Trial::Failed(failure), _)) => find = Some((origin, Ok(failure))),
                        Err(trouble) => find = Some((origin, Err(trouble))),
                    }
                    tally.inputs += 1;
                    tally.largest_size = tally.largest_size.max(origin.size);
                    stage.advance();
                    if find.is_some() {
                        stop.set();
                    }
                });
        }
        (
            Tally {
                largest_size: tally.largest_size.min(max_size),
                elapsed: self.started.elapsed(),
                ..tally
            },
            find,
        )
    }

    fn try_origin(
        &self,
        executor: &dyn Executor,
        origin: Origin,
    ) -> Result<(Trial, Digest), Trouble> {
        let input = self
            .test
            .draw(executor, Draw::Seed(origin.seed), origin.size)?
            .input;
        Ok((
            self.test.try_input(executor, &input)?,
            input.digest().map_err(Reason::from)?,
        ))
    }

    /// The smallest input that fails in the same way, and whether it ran out of `time` to find one.
    pub(super) fn shrink(
        &self,
        origin: Origin,
        find: Box<Find>,
        time: Duration,
    ) -> (Box<Find>, bool) {
        let (start, executor) = (Instant::now(), &*self.test.engine.executor());
        let mut stage = self.test.engine.stage(Stage::Shrink, None);
        let mut shrink = |test: &StressTest<'_>, best, deadline| {
            Candidates {
                test,
                executor,
                best,
                passing: HashSet::new(),
                deadline,
                stage: &mut stage,
            }
            .shrink(origin)
        };
        // Each timeout costs the whole limit. One that is a hang shows under a short limit too.
        if find.outcome.verdict == Verdict::TLE
            && self.test.settings.limits().time > 2 * SHORT_LIMIT
        {
            let mut hasty = self.test.clone();
            (hasty.settings.time_limit, hasty.reference) = (Some(Time(SHORT_LIMIT)), None);
            let (small, cut_short) = shrink(&hasty, find.clone(), start + time / 2);
            if let Ok(Trial::Failed(confirmed)) = self.test.try_input(executor, &small.input)
                && confirmed.is_like(&find)
            {
                return (confirmed, cut_short);
            }
        }
        shrink(self.test, find, start + time)
    }
}

/// Tries inputs for the shrinker.
struct Candidates<'a, 'e> {
    test: &'a StressTest<'a>,
    executor: &'a dyn Executor,
    best: Box<Find>,
    /// Inputs that are known not to show the bug.
    passing: HashSet<Digest>,
    deadline: Instant,
    stage: &'a mut OpenStage<'e>,
}

impl Candidates<'_, '_> {
    /// The smallest find, and whether the time ran out.
    fn shrink(mut self, origin: Origin) -> (Box<Find>, bool) {
        let editable = matches!(self.test.generator.program, Program::Registered { .. });
        let up_to = if editable {
            origin.size.min(SMALL_SIZE)
        } else {
            origin.size
        };
        let origin = self.try_other_seeds(up_to).unwrap_or(origin);
        if let Some(Drawn {
            input,
            choices: Some(choices),
        }) = self.make(Draw::Recorded(origin.seed), origin.size)
        {
            shrink::shrink(
                Specimen {
                    bytes: input.len(),
                    choices,
                    size: origin.size,
                },
                &mut self,
            );
        }
        let cut_short = self.is_spent();
        (self.best, cut_short)
    }

    /// The origin of a shorter failing input, from the smallest size that gives one.
    fn try_other_seeds(&mut self, up_to: usize) -> Option<Origin> {
        let sizes = std::iter::successors(Some(1), |size| Some(size + 1 + size / 4));
        let mut found = None;
        for size in sizes.take_while(|&size| size < up_to).chain([up_to]) {
            for seed in 0..SEEDS_A_SIZE {
                if self.is_spent() {
                    return found;
                }
                let drawn = self
                    .make(Draw::Seed(seed), size)
                    .filter(|it| it.input.len() < self.best.input.len());
                if drawn.is_some_and(|drawn| self.fails(drawn.input)) {
                    found = Some(Origin { seed, size });
                }
            }
            if found.is_some() {
                break;
            }
        }
        found
    }

    fn make(&mut self, draw: Draw<'_>, size: usize) -> Option<Drawn> {
        self.stage.progress.input_bytes = Some(self.best.input.len());
        self.stage.advance();
        self.test.draw(self.executor, draw, size).ok()
    }
}

impl Bug for Candidates<'_, '_> {
    type Input = Blob;

    fn replay(&mut self, choices: &[u64], size: usize) -> Option<(Specimen, Self::Input)> {
        let drawn = self.make(Draw::Replay(choices), size)?;
        Some((
            Specimen {
                bytes: drawn.input.len(),
                choices: drawn.choices?,
                size,
            },
            drawn.input,
        ))
    }

    fn fails(&mut self, input: Self::Input) -> bool {
        let Ok(digest) = input.digest() else {
            return false;
        };
        if self.best.input.digest().is_ok_and(|best| best == digest) {
            return true;
        }
        if !self.passing.contains(&digest)
            && let Ok(Trial::Failed(failure)) = self.test.try_input(self.executor, &input)
            && failure.is_like(&self.best)
        {
            self.best = failure;
            return true;
        }
        self.passing.insert(digest);
        false
    }

    fn is_spent(&self) -> bool {
        Instant::now() >= self.deadline || self.test.engine.cancel.is_set()
    }
}
