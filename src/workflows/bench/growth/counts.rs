//! Counts the instructions at some of the sizes that a sweep has timed.
//!
//! valgrind is slow, but its counts have no noise. So a few sizes are enough, and they need not be
//! the largest.

use std::ops::Range;
use std::time::{Duration, Instant};

use super::fit::MIN_SAMPLES;
use super::sweep::Measurement;
use super::{Point, StopReason};
use crate::archive::bytes::{Answer, CaseBytes};
use crate::engine::Engine;
use crate::execute::Program;
use crate::judge::Judge;
use crate::model::{Failure, Reason};

/// This many neighbouring sizes are counted, besides the smallest size.
const COUNTED_SIZES: usize = MIN_SAMPLES + 2;

/// valgrind makes a typical solution about this many times slower.
const USUAL_SLOWDOWN: u32 = 15;

/// Counts the instructions of one solution.
pub(super) struct Counter<'a> {
    pub engine: &'a Engine<'a>,
    pub judge: &'a Judge<'a>,
    pub solution: &'a Program,
    /// The wall time that counting should take.
    pub budget: Duration,
}

impl Counter<'_> {
    /// Gives a count to the smallest of `measurements`, which shows the fixed cost, and to the
    /// largest ones that the budget allows. `Err` says at which size counting has failed.
    pub(super) fn count_some(&self, measurements: &mut [Measurement]) -> Result<(), StopReason> {
        let Some((smallest, others)) = measurements.split_first_mut() else {
            return Ok(());
        };
        let start = Instant::now();
        self.count(smallest)?;
        let time_to_start = start.elapsed();

        let mut others = well_apart(others);
        let expected_times: Vec<Duration> = others
            .iter()
            .map(|measurement| time_to_start + USUAL_SLOWDOWN * measurement.point.cpu)
            .collect();
        let chosen = affordable_range(&expected_times, self.budget.saturating_sub(time_to_start));
        for (counted, measurement) in others[chosen].iter_mut().enumerate() {
            if counted >= MIN_SAMPLES && start.elapsed() >= self.budget {
                break;
            }
            self.count(measurement)?;
        }
        Ok(())
    }

    fn count(&self, measurement: &mut Measurement) -> Result<(), StopReason> {
        let point = &mut measurement.point;
        let bytes = CaseBytes::from_generated(measurement.input.clone(), Answer::Missing);
        let result =
            self.engine
                .count_instructions_on(&bytes, self.solution, self.judge, point.cpu);
        match result {
            Ok(count) => point.instructions = Some(count),
            Err(Reason::Failed(Failure::Interrupted)) => return Err(StopReason::Budget),
            Err(reason) => {
                let size = point.size;
                return Err(StopReason::Failed { size, reason });
            }
        }
        Ok(())
    }
}

/// Returns the largest of `measurements`, and each that lies well below the next one that is returned.
/// A sweep may have crowded its sizes at the top, where too narrow a range would give no slope.
fn well_apart(measurements: &mut [Measurement]) -> Vec<&mut Measurement> {
    let mut kept: Vec<&mut Measurement> = Vec::new();
    for measurement in measurements.iter_mut().rev() {
        if kept
            .last()
            .is_none_or(|larger| is_well_below(measurement.point, larger.point))
        {
            kept.push(measurement);
        }
    }
    kept.reverse();
    kept
}

/// Returns whether `point` has a much smaller size than `larger`, or else a much shorter time, as the
/// next size of an exponential solution has.
fn is_well_below(point: Point, larger: Point) -> bool {
    const MIN_SIZE_RATIO: f64 = 1.3;
    const MIN_TIME_RATIO: f64 = 1.5;
    const TIME_NOISE: Duration = Duration::from_millis(2);

    larger.size as f64 >= MIN_SIZE_RATIO * point.size as f64
        || larger.cpu >= point.cpu.mul_f64(MIN_TIME_RATIO) + TIME_NOISE
}

/// Returns the indices of the last [`COUNTED_SIZES`] neighbours among `expected_times` that fit into
/// `budget`. Where valgrind starts so slowly that none fit, they may take twice as long as the first.
fn affordable_range(expected_times: &[Duration], budget: Duration) -> Range<usize> {
    let length = COUNTED_SIZES.min(expected_times.len());
    let time_from = |first: usize| -> Duration { expected_times[first..][..length].iter().sum() };
    let allowed_time = budget.max(2 * time_from(0));
    let first = (0..=expected_times.len() - length)
        .rfind(|&first| time_from(first) <= allowed_time)
        .unwrap_or(0);
    first..first + length
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_largest_sizes_that_fit_the_budget_are_counted() {
        let times = [1, 1, 1, 1, 1, 1, 2, 4, 8, 16, 32].map(Duration::from_secs);
        let within = |seconds| affordable_range(&times, Duration::from_secs(seconds));
        assert_eq!(within(100), 5..11);
        assert_eq!(within(20), 3..9);
        assert_eq!(within(0), 2..8);
        assert_eq!(affordable_range(&times[..2], Duration::ZERO), 0..2);
        assert_eq!(affordable_range(&[], Duration::ZERO), 0..0);
    }
}
