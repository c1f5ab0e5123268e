//! The hunt for the input that takes longest: large random inputs, and edits of the slowest so far.

use std::time::Duration;

use super::rig::{Failure, Probe, Trouble};
use super::search::{Origin, Search};
use crate::Rng;
use crate::execute::{Blob, Worker, in_order};
use crate::judge::helpers::Draw;

const ROUND: usize = 32;

/// An input counts with the least of this many timings, so that noise crowns nothing.
const TIMINGS: usize = 3;

/// The slowest input so far.
pub(crate) struct Slowest {
    pub cpu: Duration,
    pub input: Blob,
    pub size: usize,
    /// `None` if its choices were edited.
    pub seed: Option<u64>,
    choices: Vec<u64>,
}

/// Why a hunt ended early.
pub(crate) type Ending = Result<Box<Failure>, Trouble>;

impl Search<'_> {
    /// Returns the number of inputs, and the slowest or what ended the hunt.
    pub(crate) fn slowest(
        &self,
        mut progress: impl FnMut(usize, Duration) + Send,
    ) -> (usize, Result<Option<Slowest>, Ending>) {
        let (mut best, mut ending, mut inputs, mut done) = (None::<Slowest>, None, 0, 0);
        let stop = self.pipeline.cancel.child();
        while let round @ 1.. = self.budget.next_round(done, ROUND)
            && !stop.is_set()
        {
            let mut winner = None::<Slowest>;
            let work = |worker: &Worker, index: usize| {
                (!self.budget.is_out_of_time())
                    .then(|| self.challenge(worker, done + index, best.as_ref()))
            };
            in_order(self.pipeline.jobs, &stop, round, work, |_, result| {
                let Some(result) = result.filter(|_| !stop.is_set()) else { return };
                inputs += 1;
                let record = winner.as_ref().or(best.as_ref()).map(|slowest| slowest.cpu);
                match result {
                    Ok(candidate) if record.is_none_or(|record| candidate.cpu > record) => {
                        winner = Some(candidate)
                    }
                    Ok(_) => {}
                    Err(end) => {
                        ending = Some(end);
                        stop.set();
                    }
                }
                progress(inputs, record.unwrap_or_default());
            });
            best = winner.or(best);
            done += round;
        }
        (inputs, ending.map_or(Ok(best), Err))
    }

    fn challenge(
        &self,
        worker: &Worker,
        iteration: usize,
        best: Option<&Slowest>,
    ) -> Result<Slowest, Ending> {
        let mut rng = Origin::rng(self.seed, iteration);
        if let Some(best) = best.filter(|best| !best.choices.is_empty() && rng.chance(0.7)) {
            let draw = Draw::Replay(&edited(&best.choices, &mut rng));
            // A generator need not cope with every edit. Random choices show its real faults.
            match self.time(worker, draw, best.size, best.cpu) {
                Err(Err(_)) => {}
                timed => return timed,
            }
        }
        let size = if rng.chance(0.75) { self.max_size } else { rng.range(1..=self.max_size) };
        let seed = Origin::with_size(&mut rng, size).seed;
        let timed = self.time(
            worker,
            Draw::Recorded(seed),
            size,
            best.map_or(Duration::ZERO, |best| best.cpu),
        )?;
        Ok(Slowest { seed: Some(seed), ..timed })
    }

    /// Times an input, again and again only while it still beats the `record`.
    fn time(
        &self,
        worker: &Worker,
        draw: Draw<'_>,
        size: usize,
        record: Duration,
    ) -> Result<Slowest, Ending> {
        let drawn = self.rig.draw(worker, draw, size).map_err(Err)?;
        let mut cpu = Duration::MAX;
        for _ in 0..TIMINGS {
            let input = drawn.input.duplicate().map_err(|error| Err(error.into()))?;
            match self.rig.probe(worker, input).map_err(Err)? {
                Probe::Failed(failure) => return Err(Ok(failure)),
                Probe::Passed(outcome) => {
                    cpu = cpu.min(outcome.usage.map_or(Duration::ZERO, |usage| usage.cpu))
                }
                Probe::BeyondReference => unreachable!("a hunt has no reference"),
            }
            if cpu <= record {
                break;
            }
        }
        Ok(Slowest {
            cpu,
            input: drawn.input,
            size,
            seed: None,
            choices: drawn.choices.unwrap_or_default(),
        })
    }
}

/// Worst cases are seldom random: they are extreme, sorted or repetitive. So are these edits.
fn edited(choices: &[u64], rng: &mut Rng) -> Vec<u64> {
    let mut choices = choices.to_vec();
    // The first few choices are mostly counts, which say how the rest are read.
    let last = choices.len() - 1;
    let start = if rng.chance(0.5) { rng.range(0..=last.min(3)) } else { rng.range(0..=last) };
    let end = match rng.range(0..3) {
        0 => start,
        1 => last,
        _ => rng.range(start..=last),
    };
    let run = &mut choices[start..=end];
    match rng.range(0..6) {
        0 => run.fill(0),
        1 => run.fill(u64::MAX),
        2 => run.fill(run[0]),
        3 => run.sort_unstable(),
        4 => run.sort_unstable_by(|a, b| b.cmp(a)),
        _ => run
            .iter_mut()
            .for_each(|choice| *choice = rng.range(0..=choice.saturating_mul(2).max(1))),
    }
    choices
}
