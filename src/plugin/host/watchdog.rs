//! Decides when a case is stopped for its CPU time or its memory, from looks at its processes.

use std::time::Duration;

use crate::plugin::protocol::{Bounds, Killed};

/// The time between two looks. The final figures are exact, whatever happens between looks.
pub(crate) const TICK: Duration = Duration::from_millis(10);

/// How far memory may grow past the limit, so that a thread's stack of that size overflows first.
const HEADROOM: u64 = 16 << 20;

/// Within the headroom, a case is stopped after this many looks without growth.
const PATIENCE: u32 = 10;

/// What a system shows of the processes of one case, while they run.
pub(crate) trait Lookout {
    /// Shared pages need to be told apart only when that decides about the `memory_limit`.
    fn look(&mut self, memory_limit: u64) -> Look;

    fn activity(&mut self) -> Activity;
}

/// The processes of a case, a moment ago. Sizes are bytes.
#[derive(Default)]
pub(crate) struct Look {
    /// The id of each, and the CPU time of its own threads.
    pub living: Vec<(i32, Duration)>,
    /// The CPU time of the children that they have reaped.
    pub reaped: Duration,
    pub resident: u64,
    /// The size of the largest main stack, where that shows.
    pub stack: u64,
}

impl Look {
    pub(crate) fn cpu(&self) -> Duration {
        self.reaped + self.living.iter().map(|(_, cpu)| cpu).sum()
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
#[cfg_attr(
    not(target_os = "linux"),
    allow(dead_code, reason = "only Linux shows what is awaited")
)]
pub(crate) enum Activity {
    /// Running, or waiting for a core or a disk.
    Busy,
    /// Blocked on standard input.
    Reading,
    /// Asleep, or blocked on something else.
    Waiting,
    /// One of those two, on a system that does not show which.
    Still,
    Ended,
}

impl Activity {
    pub(crate) fn is_busy(self) -> bool {
        self == Self::Busy
    }
}

#[derive(Default)]
pub(crate) struct Watchdog {
    /// The CPU time at the last look, and the largest sizes at any.
    pub cpu: Duration,
    pub peak: u64,
    pub stack: u64,
    /// The own CPU time of each process at the last look, and of those that have gone since one.
    living: Vec<(i32, Duration)>,
    gone: Duration,
    resident: u64,
    /// Looks at which the case was over the memory limit and not growing.
    stalled: u32,
}

impl Watchdog {
    /// `reaped` is the CPU time of the processes that the caller has already reaped.
    pub(crate) fn look(
        &mut self,
        lookout: &mut dyn Lookout,
        bounds: Bounds,
        reaped: Duration,
    ) -> Option<Killed> {
        let look = lookout.look(bounds.memory);
        let (resident, several) = (look.resident, look.living.len() > 1);
        // A process that is ending has no stack left to show.
        self.stack = self.stack.max(look.stack);
        // The main stack has a limit of its own, and must be left to reach it.
        let held = resident.saturating_sub(look.stack);
        let cpu = self.count_cpu(look, reaped);

        let mut had_a_turn = || cpu > self.cpu || !lookout.activity().is_busy();
        if held > bounds.memory && resident <= self.resident && had_a_turn() {
            self.stalled += 1;
        }
        // A look can count a descendant twice as it is reaped, so two in a row must agree.
        let cpu_spent = if several { cpu.min(self.cpu) } else { cpu };
        (self.cpu, self.resident, self.peak) = (cpu, resident, self.peak.max(resident));

        if held > bounds.memory.saturating_add(HEADROOM) || self.stalled >= PATIENCE {
            Some(Killed::ForMemory)
        } else {
            (cpu_spent > bounds.cpu).then_some(Killed::ForCpu)
        }
    }

    /// A child whose parent ignores `SIGCHLD` is credited to nobody, so its last look counts.
    fn count_cpu(&mut self, look: Look, reaped: Duration) -> Duration {
        let before = std::mem::replace(&mut self.living, look.living);
        let gone = before
            .iter()
            .filter(|(id, _)| self.living.iter().all(|it| it.0 != *id));
        self.gone += gone.map(|(_, cpu)| cpu).sum();
        (reaped + look.reaped).max(self.gone) + self.living.iter().map(|(_, cpu)| cpu).sum()
    }
}
