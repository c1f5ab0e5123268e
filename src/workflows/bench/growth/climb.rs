//! Times one solution on generated inputs of growing size, for as long as a budget lasts.

use std::time::{Duration, Instant};

use super::fit::{self, ENOUGH};
use super::{Point, Stop, noise};
use crate::archive::bytes::{Answer, CaseBytes};
use crate::execute::{Cancel, Executor, Program};
use crate::judge::{BuiltHelper, Draw, Judge};
use crate::model::statistics;
use crate::model::units::Time;
use crate::model::{Failure, OpenStage, Reason, Settings, Usage};
use crate::support::Blob;

/// How many inputs are drawn at a size, at most. A generator may choose any size up to the one given.
const DRAWS: u64 = 24;

/// How often each input is timed. The median counts: the least would be from a quiet moment, which
/// only a brief run fits into, and would promise too much for a long one.
const ROUNDS: usize = 9;

/// Brief rounds go on for this long, since a few of them could all fall in one busy spell.
const SPELL: Duration = Duration::from_millis(1500);

/// A run is given up at this many times the one before, and at no less than [`PATIENCE`].
const LEAP: u32 = 40;
const PATIENCE: Duration = Duration::from_millis(100);

/// Inputs are held in memory, and no judge has a larger one.
const LARGEST_INPUT: u64 = 128 << 20;

pub(super) struct Climb<'a> {
    pub executor: &'a dyn Executor,
    pub judge: Judge<'a>,
    pub generator: &'a BuiltHelper<'a>,
    pub solution: &'a Program,
    pub cancel: &'a Cancel,
    pub stage: OpenStage<'a>,
    pub deadline: Instant,
    /// By size, each with its input.
    pub points: Vec<(Point, Blob)>,
    /// The seed that gave the largest input last time.
    pub seed: u64,
    /// Whether inputs of one size have differed much in length.
    pub varies: bool,
    /// The smallest size that was given up, and after how long.
    pub barrier: Option<(usize, Duration)>,
}

impl Climb<'_> {
    /// Goes up to `target`, and if that tells too little, on to `ceiling`.
    pub(super) fn run(&mut self, target: usize, ceiling: usize) -> Stop {
        let stop = self.ascend(target, ceiling);
        self.fill_in();
        let until = Instant::now() + SPELL.min(self.left() / 2);
        let (mut round, cancel) = (1, self.cancel);
        let mut runs = Vec::from_iter(self.points.iter().map(|it| vec![it.0.cpu]));
        while round < ROUNDS
            || (Instant::now() < until && !cancel.is_set() && !self.points.is_empty())
        {
            round += 1;
            for (index, runs) in runs.iter_mut().enumerate().rev() {
                let (Point { cpu, .. }, input) = self.points[index].clone();
                if 2 * cpu < self.left()
                    && let Ok(Usage {
                        cpu: Some(again), ..
                    }) = self.time(&input, LEAP * cpu)
                {
                    runs.push(again);
                    self.points[index].0.cpu = statistics::median(runs.clone()).unwrap_or(cpu);
                }
            }
        }
        stop
    }

    /// What was measured, by size. Where a generator chooses its own sizes, an input that is short of the
    /// longest for its size counts at the size that its length suggests.
    pub(super) fn into_points(self) -> Vec<Point> {
        let mut points = Vec::from_iter(self.points.into_iter().map(|it| it.0));
        let logs = |it: &Point| ((it.size as f64).ln(), (it.input_bytes as f64).ln());
        let long = Vec::from_iter(points.iter().filter(|it| it.input_bytes > 200).map(logs));
        if !self.varies || long.len() < ENOUGH {
            return points;
        }
        // The length is a power of the size: 1 for a list, and 2 for a grid.
        let power = fit::slope(&long).round().max(1.0);
        let fullest = long
            .iter()
            .map(|it| it.1 / power - it.0)
            .fold(f64::MIN, f64::max);
        for point in points.iter_mut().filter(|it| it.input_bytes > 200) {
            let suggested = (logs(point).1 / power - fullest).exp();
            if suggested < 0.9 * point.size as f64 {
                point.size = (suggested.round() as usize).max(1);
            }
        }
        points.sort_by_key(|it| it.size);
        points.dedup_by_key(|it| it.size);
        points
    }

    fn left(&self) -> Duration {
        let left = self.deadline.saturating_duration_since(Instant::now());
        if self.cancel.is_set() {
            Duration::ZERO
        } else {
            left
        }
    }

    fn telling(&self) -> Vec<(f64, f64)> {
        fit::telling(
            &Vec::from_iter(self.points.iter().map(|it| it.0.time())),
            noise(),
        )
        .0
    }

    fn ascend(&mut self, target: usize, ceiling: usize) -> Stop {
        let mut size = 1;
        loop {
            let (start, last) = (Instant::now(), self.points.last().map(|it| it.0));
            let patience = last
                .map_or(self.left() / 3, |it| (LEAP * it.cpu).max(PATIENCE))
                .min(self.left());
            // A size that is tried again gets the whole time limit.
            let is_retry = self.barrier.is_some_and(|it| it.0 == size);
            let patience = if is_retry {
                self.judge.settings.limits().time
            } else {
                patience
            };
            match (self.add(size, patience), last) {
                (Ok(()), _) => drop(self.barrier.take_if(|it| it.0 <= size)),
                (Err(Reason::Failed(Failure::CpuTime(_))), _) => {
                    self.barrier = Some((size, patience.max(PATIENCE)))
                }
                (Err(Reason::Failed(Failure::Interrupted)), _) => return Stop::Budget,
                // A generator may have a least size, and a solution may rely on that.
                (Err(_), None) if size < ceiling.min(64) => {
                    size = ceiling.min(2 * size);
                    continue;
                }
                (Err(reason), _) => return Stop::Failed(size, reason),
            }
            let Some(&(last, _)) = self.points.last() else {
                return Stop::Budget;
            };
            if last.size >= ceiling || (last.size >= target && self.telling().len() >= ENOUGH) {
                return Stop::Reached;
            }
            if last.input_bytes > LARGEST_INPUT / 2 {
                return Stop::Input;
            }
            // The next step takes about twice as long, and its input is to be timed again.
            if last.size == size && 2 * start.elapsed() + 5 * last.cpu > self.left() {
                return Stop::Budget;
            }
            size = self
                .next_size(last.size)
                .min(if last.size < target { target } else { ceiling });
            let patience = (LEAP * last.cpu).min(self.left());
            self.barrier.take_if(|(_, waited)| patience > 2 * *waited);
            if let Some((barrier, waited)) = self.barrier.filter(|it| it.0 <= size) {
                let limit = self.judge.settings.limits().time;
                size = match between(last.size, barrier) {
                    none if none == last.size && waited < limit && limit < self.left() => barrier,
                    size => size,
                };
            }
            if size == last.size || self.left().is_zero() {
                return Stop::Budget;
            }
        }
    }

    /// The size at which the time will have doubled, or else twice this one.
    fn next_size(&self, size: usize) -> usize {
        let slope = match self.telling()[..] {
            [.., before, last] => (last.1 / before.1).ln() / (last.0 / before.0).ln(),
            [_] => 2.0,
            [] => 1.0,
        };
        ((size as f64 * slope.clamp(1.0, 30.0).recip().exp2()) as usize).max(size.saturating_add(1))
    }

    /// Adds sizes among the largest, until enough of them tell.
    fn fill_in(&mut self) {
        for _ in 0..2 * ENOUGH {
            let telling = self.telling().len();
            let sizes = self
                .points
                .iter()
                .rev()
                .take(telling + 1)
                .map(|it| it.0.size);
            let gaps = sizes
                .clone()
                .zip(sizes.skip(1))
                .filter(|(upper, lower)| between(*lower, *upper) > *lower);
            let widest =
                gaps.max_by(|a, b| (a.0 as f64 / a.1 as f64).total_cmp(&(b.0 as f64 / b.1 as f64)));
            let Some((upper, lower)) = widest.filter(|_| telling < ENOUGH + 2) else {
                return;
            };
            if self.add(between(lower, upper), self.left() / 2).is_err() {
                return;
            }
        }
    }

    fn add(&mut self, size: usize, patience: Duration) -> Result<(), Reason> {
        let input = self.largest_input(size)?;
        let Usage { cpu, peak, .. } = self.time(&input, patience)?;
        let point = Point {
            size,
            input_bytes: input.len(),
            cpu: cpu.ok_or(Reason::Untimed)?,
            peak,
        };
        self.points.insert(
            self.points.partition_point(|it| it.0.size < size),
            (point, input),
        );
        Ok(())
    }

    /// The longest of several inputs. Of those that are about as long, the one whose first number is largest.
    fn largest_input(&mut self, size: usize) -> Result<Blob, Reason> {
        let (until, mut drawn) = (Instant::now() + self.left() / 16, Vec::new());
        let fresh =
            (1..DRAWS).map(|draw| (size as u64).wrapping_mul(DRAWS).wrapping_add(draw) % (1 << 31));
        for seed in [self.seed].into_iter().chain(fresh) {
            let input = self
                .generator
                .generate(
                    self.executor,
                    Draw::Seed(seed),
                    size,
                    &[],
                    self.judge.settings,
                )?
                .input;
            let head = input.head(20)?;
            let first = head
                .split(|byte| !byte.is_ascii_digit())
                .next()
                .unwrap_or_default();
            drawn.push((
                input.len(),
                String::from_utf8_lossy(first).parse::<u64>().unwrap_or(0),
                seed,
                input,
            ));
            let longest = drawn.iter().map(|it| it.0).max().unwrap_or_default();
            self.varies |= longest > 200 && drawn.iter().any(|it| it.0 < longest / 5 * 4);
            drawn.retain(|it| it.0 >= longest - longest / 50);
            if Instant::now() > until || (!self.varies && longest > 1 << 14) {
                break;
            }
        }
        let (.., seed, input) = drawn
            .into_iter()
            .max_by_key(|it| it.1)
            .expect("the longest is kept");
        self.seed = seed;
        Ok(input)
    }

    fn time(&mut self, input: &Blob, patience: Duration) -> Result<Usage, Reason> {
        self.stage.advance();
        let limit = Time(patience.max(PATIENCE));
        let settings = &Settings {
            time_limit: Some(limit),
            ..self.judge.settings.clone()
        };
        let case = CaseBytes::made(input.clone(), Answer::Missing);
        let judge = Judge {
            settings,
            ..self.judge.clone()
        };
        let outcome = judge.run(self.solution, &case, false)?.0;
        outcome
            .usage
            .filter(|_| outcome.is_sound())
            .ok_or(outcome.reason)
    }
}

/// The middle of two sizes on a logarithmic axis. It is `lower` if they are too close to have one.
fn between(lower: usize, upper: usize) -> usize {
    let middle = (lower as f64 * upper as f64).sqrt().round() as usize;
    if upper - lower <= 1.max(lower / 20) {
        lower
    } else {
        middle.clamp(lower + 1, upper - 1)
    }
}
