//! The search for a failure. What it finds depends on the seed alone, however many workers run.

use std::collections::HashSet;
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
    /// Whether any two inputs differed.
    pub varied: bool,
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
        let (mut tally, mut find, mut first_input) = (Tally::default(), None, None);
        // Iterations so far, with those on which the reference gave up.
        let (mut done, mut max_size) = (0, self.max_size);
        while let round @ 1.. = self.budget.next_round(tally.inputs, ROUND)
            && find.is_none()
            && !self.pipeline.cancel.is_set()
        {
            let (stop, start, ceiling) = (self.pipeline.cancel.child(), done, max_size);
            let origin = |index: usize| Origin::of_iteration(self.seed, start + index, ceiling);
            let work = |worker: &Worker, index: usize| {
                (!self.budget.is_out_of_time()).then(|| self.try_origin(worker, origin(index)))
            };
            in_order(self.pipeline.jobs, &stop, round, work, |index, probe| {
                let Some(probe) = probe.filter(|_| !stop.is_set()) else { return };
                let origin = origin(index);
                done += 1;
                match probe {
                    Ok((Probe::Passed(outcome), digest)) => {
                        tally.unchecked += usize::from(outcome.verdict == Verdict::RAN);
                        tally.varied |= *first_input.get_or_insert(digest) != digest;
                    }
                    Ok((Probe::BeyondReference, _)) if origin.size > 1 => {
                        (tally.beyond_reference, max_size) = (Some(origin.size), origin.size - 1);
                        return stop.set();
                    }
                    Ok((Probe::BeyondReference, _)) => {
                        let message = "the reference runs into a limit even at size 1".into();
                        find = Some((origin, Err(Trouble { message, input: None })));
                    }
                    Ok((Probe::Failed(failure), _)) => find = Some((origin, Ok(*failure))),
                    Err(trouble) => find = Some((origin, Err(trouble))),
                }
                tally.inputs += 1;
                tally.largest_size = tally.largest_size.max(origin.size);
                progress(&tally);
                if find.is_some() {
                    stop.set();
                }
            });
        }
        (Tally { largest_size: tally.largest_size.min(max_size), ..tally }, find)
    }

    fn try_origin(&self, worker: &Worker, origin: Origin) -> Result<(Probe, Digest), Trouble> {
        let input = self.rig.draw(worker, Draw::Seed(origin.seed), origin.size)?.input;
        let digest = input.digest()?;
        Ok((self.rig.probe(worker, input)?, digest))
    }

    /// The smallest input that fails in the same way, and whether it ran out of `time` to find one.
    /// `progress` gets the number of tries and the size in bytes so far.
    pub(crate) fn shrink(
        &self,
        origin: Origin,
        failure: Failure,
        time: Duration,
        mut progress: impl FnMut(usize, u64),
    ) -> (Failure, bool) {
        let (start, worker) = (Instant::now(), self.pipeline.worker());
        // Each timeout costs the whole limit. One that is a hang shows under a short limit too.
        if failure.outcome.verdict == Verdict::TLE
            && self.rig.settings.limits.time > 2 * SHORT_LIMIT
            && let Ok(input) = failure.input.duplicate()
        {
            let mut settings = self.rig.settings.clone();
            settings.limits.time = SHORT_LIMIT;
            let rig = Rig { settings: &settings, reference: None, ..self.rig };
            let copy =
                Failure { outcome: failure.outcome.clone(), input, answer: None, output: None };
            let (small, cut_short) =
                Lab::new(rig, &worker, copy, start + time / 2, &mut progress).shrink(origin);
            if let Ok(Probe::Failed(confirmed)) = self.rig.probe(&worker, small.input)
                && confirmed.signature() == failure.signature()
            {
                return (*confirmed, cut_short);
            }
        }
        Lab::new(self.rig, &worker, failure, start + time, progress).shrink(origin)
    }
}

/// Tries candidates for the shrinker.
struct Lab<'a, P> {
    rig: Rig<'a>,
    worker: &'a Worker,
    best: Failure,
    /// Inputs that are known not to show the bug.
    passing: HashSet<Digest>,
    tries: usize,
    deadline: Instant,
    progress: P,
}

impl<'a, P: FnMut(usize, u64)> Lab<'a, P> {
    fn new(
        rig: Rig<'a>,
        worker: &'a Worker,
        best: Failure,
        deadline: Instant,
        progress: P,
    ) -> Self {
        Self { rig, worker, best, passing: HashSet::new(), tries: 0, deadline, progress }
    }

    /// The smallest failure, and whether the time ran out.
    fn shrink(mut self, origin: Origin) -> (Failure, bool) {
        let editable = matches!(self.rig.generator.1, Program::Registered { .. });
        let up_to = if editable { origin.size.min(SMALL_SIZE) } else { origin.size };
        let origin = self.try_other_seeds(up_to).unwrap_or(origin);
        if let Some(Drawn { input, choices: Some(choices) }) =
            self.make(Draw::Recorded(origin.seed), origin.size)
        {
            shrink::shrink(Specimen { bytes: input.len(), choices, size: origin.size }, &mut self);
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
        self.tries += 1;
        (self.progress)(self.tries, self.best.input.len());
        self.rig.draw(self.worker, draw, size).ok()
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
            && let Ok(Probe::Failed(failure)) = self.rig.probe(self.worker, input)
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
