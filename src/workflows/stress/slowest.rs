//! The hunt for the input that takes longest: large random inputs, and edits of the slowest so far.

use std::time::Duration;

use super::search::{Origin, Search, Tally};
use super::trial::{Find, Trial, Trouble};
use crate::execute::Executor;
use crate::judge::Draw;
use crate::model::Stage;
use crate::plugin::api::rng::Rng;
use crate::support::Blob;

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
type Ending = Result<Box<Find>, Trouble>;

impl Search<'_> {
    /// The slowest input, or what ended the hunt.
    pub(super) fn slowest(&self) -> (Tally, Result<Option<Slowest>, Ending>) {
        let mut stage = self.test.engine.stage(Stage::Search, self.iterations);
        let (mut best, mut ending, mut done) = (None::<Slowest>, None, 0);
        let stop = self.test.engine.cancel.child();
        while let round @ 1.. = self.next_round(done, ROUND)
            && !stop.is_set()
        {
            let mut winner = None::<Slowest>;
            let work = |executor: &dyn Executor, index: usize| {
                (!self.is_out_of_time())
                    .then(|| self.challenge(executor, done + index, best.as_ref()))
            };
            self.test.engine.in_order(&stop, round, work, |_, result| {
                let Some(result) = result.filter(|_| !stop.is_set()) else {
                    return;
                };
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
                stage.progress.cpu = record;
                stage.advance();
            });
            best = winner.or(best);
            done += round;
        }
        let tally = Tally {
            inputs: stage.progress.done,
            elapsed: self.started.elapsed(),
            ..Tally::default()
        };
        (tally, ending.map_or(Ok(best), Err))
    }

    fn challenge(
        &self,
        executor: &dyn Executor,
        iteration: usize,
        best: Option<&Slowest>,
    ) -> Result<Slowest, Ending> {
        let mut rng = Origin::rng(self.seed, iteration);
        if let Some(best) = best.filter(|best| !best.choices.is_empty() && rng.chance(0.7)) {
            let draw = Draw::Replay(&edited(&best.choices, &mut rng));
            // A generator need not cope with every edit. Random choices show its real faults.
            match self.time(executor, draw, best.size, best.cpu) {
                Err(Err(_)) => {}
                timed => return timed,
            }
        }
        let size = if rng.chance(0.75) {
            self.max_size
        } else {
            rng.range(1..=self.max_size)
        };
        let seed = Origin::with_size(&mut rng, size).seed;
        let timed = self.time(
            executor,
            Draw::Recorded(seed),
            size,
            best.map_or(Duration::ZERO, |best| best.cpu),
        )?;
        Ok(Slowest {
            seed: Some(seed),
            ..timed
        })
    }

    /// Times an input, again and again only while it still beats the `record`.
    fn time(
        &self,
        executor: &dyn Executor,
        draw: Draw<'_>,
        size: usize,
        record: Duration,
    ) -> Result<Slowest, Ending> {
        let drawn = self.test.draw(executor, draw, size).map_err(Err)?;
        let mut cpu = Duration::MAX;
        for _ in 0..TIMINGS {
            match self.test.try_input(executor, &drawn.input).map_err(Err)? {
                Trial::Failed(failure) => return Err(Ok(failure)),
                Trial::Passed(outcome) => {
                    let timed = outcome.usage.and_then(|usage| usage.cpu);
                    cpu = cpu.min(timed.ok_or_else(|| Err(crate::model::Reason::Untimed.into()))?);
                }
                Trial::BeyondReference => unreachable!("a hunt has no reference"),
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
    let start = if rng.chance(0.5) {
        rng.range(0..=last.min(3))
    } else {
        rng.range(0..=last)
    };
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
