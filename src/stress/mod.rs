//! Looks for an input on which a solution fails, and makes it small.

mod rig;
mod search;
mod shrink;
mod slowest;

use std::time::{Duration, Instant};

pub(crate) use self::rig::{Failure, Rig, Trouble};
pub(crate) use self::search::{Origin, Search, Tally};
pub(crate) use self::slowest::Slowest;

/// When a search gives up.
#[derive(Clone, Copy)]
pub(crate) struct Budget {
    pub iterations: Option<usize>,
    pub time: Option<Duration>,
    pub started: Instant,
}

impl Budget {
    /// How many iterations to hand out next, after `done`. Few enough that not many results pile
    /// up behind a slow one.
    fn next_round(&self, done: usize, most: usize) -> usize {
        let left = self.iterations.map_or(most, |iterations| iterations.saturating_sub(done));
        if self.is_out_of_time() { 0 } else { left.min(most) }
    }

    fn is_out_of_time(&self) -> bool {
        self.time.is_some_and(|time| self.started.elapsed() >= time)
    }
}
