//! The search for a failure. What it finds depends on the seed alone, however many workers run.

use std::collections::HashSet;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use super::Budget;
use super::rig::{Failure, Probe, Rig, Trouble};
use super::shrink::{self, Specimen, Subject};
use crate::Rng;
use crate::execute::{Blob, Program, Worker, in_order};
use crate::files::Digest;
use crate::judge::helpers::{Draw, Drawn};
use crate::pipeline::Pipeline;
use crate::plugin::verdict::Verdict;

const ROUND: usize = 1024;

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
        Self { seed: rng.range(0..1 << 31), size }
    }

    /// The largest size grows with the iteration, and small sizes stay the most frequent: they are
    /// quick, and most bugs show in them.
    fn of_iteration(seed: u64, iteration: usize, max_size: usize) -> Self {
        let mut rng = Self::rng(seed, iteration);
        let reached = (1 + iteration / 8).max(1 << (iteration / 50).min(60)).min(max_size);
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
    /// Those that had nothing to be checked against.
    pub unchecked: usize,
    pub largest_size: usize,
    /// The smallest size at which the reference ran into a limit. No later input was that large.
    pub beyond_reference: Option<usize>,
}

pub(crate) struct Search<'a> {
    pub pipeline: &'a Pipeline<'a>,
    pub rig: Rig<'a>,
    pub seed: u64,
    pub max_size: usize,
    pub budget: Budget,
}

/// The first input that did not pass.
pub(crate) type Find = (Origin, Result<Failure, Trouble>);

impl Search<'_> {
    pub(crate) fn run(&self, mut progress: impl FnMut(&Tally) + Send) -> (Tally, Option<Find>) {
        let (mut tally, mut find, mut done) = (Tally::default(), None, 0);
        let too_large = AtomicUsize::new(usize::MAX);
        let stop = self.pipeline.cancel.child();
        while let round @ 1.. = self.budget.next_round(done, ROUND)
            && !stop.is_set()
        {
            let origin =
                |index: usize| Origin::of_iteration(self.seed, done + index, self.max_size);
            let is_wanted = |origin: Origin| origin.size < too_large.load(Ordering::Relaxed);
            let work = |worker: &Worker, index: usize| {
                let origin = Some(origin(index))
                    .filter(|&it| is_wanted(it) && !self.budget.is_out_of_time())?;
                Some(self.try_origin(worker, origin))
            };
            in_order(self.pipeline.jobs, &stop, round, work, |index, probe| {
                let origin = origin(index);
                let Some(probe) = probe.filter(|_| is_wanted(origin) && !stop.is_set()) else {
                    return;
                };
                match probe {
                    Ok(Probe::Passed(outcome)) => {
                        tally.unchecked += usize::from(outcome.verdict == Verdict::RAN)
                    }
                    Ok(Probe::BeyondReference) => {
                        too_large.store(origin.size, Ordering::Relaxed);
                        tally.beyond_reference = Some(origin.size);
                        return;
                    }
                    Ok(Probe::Failed(failure)) => find = Some((origin, Ok(*failure))),
                    Err(trouble) => find = Some((origin, Err(trouble))),
                }
                tally.inputs += 1;
                tally.largest_size = tally.largest_size.max(origin.size);
                progress(&tally);
                if find.is_some() {
                    stop.set();
                }
            });
            done += round;
            if tally.beyond_reference == Some(1) {
                break;
            }
        }
        (tally, find)
    }

    fn try_origin(&self, worker: &Worker, origin: Origin) -> Result<Probe, Trouble> {
        self.rig.probe(worker, self.rig.draw(worker, Draw::Seed(origin.seed), origin.size)?.input)
    }

    /// The smallest input that fails in the same way, and whether it ran out of `time` to find one.
    /// `progress` gets the number of tries and the size in bytes so far.
    pub(crate) fn shrink(
        &self,
        origin: Origin,
        failure: Failure,
        time: Duration,
        progress: impl FnMut(usize, u64),
    ) -> (Failure, bool) {
        let worker = self.pipeline.worker();
        let deadline = Instant::now() + time;
        let mut lab = Lab {
            rig: self.rig,
            worker,
            best: failure,
            passing: HashSet::new(),
            tries: 0,
            deadline,
            progress,
        };
        let editable = matches!(self.rig.generator.1, Program::Registered { .. });
        let up_to = if editable { origin.size.min(SMALL_SIZE) } else { origin.size };
        let origin = lab.try_other_seeds(up_to).unwrap_or(origin);
        if let Some(Drawn { input, choices: Some(choices) }) =
            lab.make(Draw::Recorded(origin.seed), origin.size)
        {
            shrink::shrink(Specimen { bytes: input.len(), choices, size: origin.size }, &mut lab);
        }
        let cut_short = lab.is_spent();
        (lab.best, cut_short)
    }
}

/// Tries candidates for the shrinker.
struct Lab<'a, P> {
    rig: Rig<'a>,
    worker: Worker,
    best: Failure,
    /// Inputs that are known not to show the bug.
    passing: HashSet<Digest>,
    tries: usize,
    deadline: Instant,
    progress: P,
}

impl<P: FnMut(usize, u64)> Lab<'_, P> {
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
        self.tries += 1;
        (self.progress)(self.tries, self.best.input.len());
        self.rig.draw(&self.worker, draw, size).ok()
    }
}

impl<P: FnMut(usize, u64)> Subject for Lab<'_, P> {
    type Input = Blob;

    fn replay(&mut self, choices: &[u64], size: usize) -> Option<(Specimen, Self::Input)> {
        let drawn = self.make(Draw::Replay(choices), size)?;
        Some((Specimen { bytes: drawn.input.len(), choices: drawn.choices?, size }, drawn.input))
    }

    fn fails(&mut self, input: Self::Input) -> bool {
        let Ok(digest) = input.digest() else { return false };
        if self.best.input.digest().is_ok_and(|best| best == digest) {
            return true;
        }
        if !self.passing.contains(&digest)
            && let Ok(Probe::Failed(failure)) = self.rig.probe(&self.worker, input)
            && failure.signature() == self.best.signature()
        {
            self.best = *failure;
            return true;
        }
        self.passing.insert(digest);
        false
    }

    fn is_spent(&self) -> bool {
        Instant::now() >= self.deadline || self.worker.cancel.is_set()
    }
}
