//! Waits for children, and measures how long the runner has waited in vain.

use std::io;
use std::time::{Duration, Instant};

use super::backend::{Interest, poll};

/// How long the runner waits between two checks on a child that writes nothing.
const TICK: Duration = Duration::from_millis(20);

/// The most that one tick counts for. A longer wait means that the runner itself was held up.
const LONGEST_TICK: Duration = TICK.saturating_mul(2);

/// Divides the time that the runner spends waiting into ticks. It counts only time in which the
/// runner had nothing to do, so that a slow or suspended runner is never held against a child.
#[derive(Clone, Copy, Default)]
pub(super) struct TickClock {
    waited_since_tick: Duration,
}

/// The result of one wait.
pub(super) struct Polled<const N: usize> {
    /// For each interest, in order, whether it is ready.
    pub ready: [bool; N],
    /// The length of the tick that has passed, if the wait ended with nothing ready.
    pub tick: Option<Duration>,
}

impl TickClock {
    /// Waits until one of `interests` is ready, or until the waits since the last tick add up to
    /// [`TICK`]. Returns which interests are ready or, if none is, the length of the tick that has
    /// now passed.
    pub(super) fn wait<const N: usize>(
        &mut self,
        interests: [Interest<'_>; N],
    ) -> io::Result<Polled<N>> {
        let rest_of_tick = TICK.saturating_sub(self.waited_since_tick);
        let start = Instant::now();
        let ready = poll(interests, Some(rest_of_tick))?;
        self.waited_since_tick += start.elapsed();

        if ready.contains(&true) {
            return Ok(Polled { ready, tick: None });
        }
        let tick = self.waited_since_tick.min(LONGEST_TICK);
        self.waited_since_tick = Duration::ZERO;
        Ok(Polled {
            ready,
            tick: Some(tick),
        })
    }
}
