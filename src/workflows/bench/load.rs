//! Tells whether other programs were using the machine while a solution was timed.

use std::num::NonZeroUsize;
use std::thread;
use std::time::{Duration, Instant};

use super::meter::Sample;
use crate::support::os;

/// The system counts idle time in steps of 10 ms, so a shorter period than this shows nothing.
const MIN_PERIOD: Duration = Duration::from_millis(200);

/// The machine is crowded if other programs use at least this share of its cores.
const CROWDED_SHARE: f64 = 0.25;

/// Even on an idle machine, a run waits for a core for about this long.
const USUAL_WAIT: Duration = Duration::from_millis(1);

/// The machine's idle time at one moment.
#[derive(Clone, Copy)]
struct Reading {
    at: Instant,
    idle_time: Duration,
}

/// Follows how idle the machine is, from the first timed run of a series to the last.
#[derive(Default)]
pub(super) struct LoadWatch {
    first: Option<Reading>,
    latest: Option<Reading>,
}

impl LoadWatch {
    pub(super) fn take_reading(&mut self) {
        self.latest = os::idle_time().map(|idle_time| Reading {
            at: Instant::now(),
            idle_time,
        });
        self.first = self.first.or(self.latest);
    }

    /// Returns whether other programs have used much of the machine. A run then shares a physical
    /// core or its caches, and takes more CPU time even if it never has to wait.
    pub(super) fn was_crowded(&self) -> bool {
        let Some((first, latest)) = self.first.zip(self.latest) else {
            return false;
        };
        let period = latest.at - first.at;
        let idle_time = latest.idle_time.saturating_sub(first.idle_time);
        let cores = thread::available_parallelism().map_or(1, NonZeroUsize::get);
        is_crowded(period, idle_time, cores)
    }
}

/// Returns whether a machine whose `cores` were idle for `idle_time` in all during `period` was
/// crowded. The timed runs themselves use one core.
fn is_crowded(period: Duration, idle_time: Duration, cores: usize) -> bool {
    let cores = cores as f64;
    let cores_of_others = cores - 1.0 - idle_time.div_duration_f64(period);
    period >= MIN_PERIOD && cores_of_others >= CROWDED_SHARE * cores
}

/// Returns whether these runs have spent a good part of their time waiting for a core.
pub(super) fn has_waited_for_core(samples: &[Sample]) -> bool {
    let mut running = Duration::ZERO;
    let mut waiting = Duration::ZERO;
    for sample in samples {
        let usage = sample.usage;
        let cpu = usage.cpu.unwrap_or_default();
        running += cpu;
        waiting += usage.wall.saturating_sub(cpu + usage.asleep + USUAL_WAIT);
    }
    waiting > running / 4
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_other_program_crowds_two_cores_but_not_sixteen() {
        let second = Duration::from_secs(1);
        assert!(!is_crowded(second, second, 2));
        assert!(is_crowded(second, Duration::ZERO, 2));
        assert!(!is_crowded(second, 14 * second, 16));
        assert!(is_crowded(second, 8 * second, 16));
        assert!(!is_crowded(second / 100, Duration::ZERO, 2));
    }
}
