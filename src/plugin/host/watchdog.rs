//! Decides when a case is killed for its CPU time or its memory, from snapshots of its processes.

use std::time::Duration;

use crate::plugin::protocol::{HostLimits, KillReason};

/// The time between two checks. A case's final figures are exact, whatever happens between checks.
pub(crate) const CHECK_INTERVAL: Duration = Duration::from_millis(10);

/// How many bytes memory may grow past the limit before the case is killed at once. A thread whose
/// stack is as large as the limit then overflows first, and the overflow can be reported.
const MEMORY_HEADROOM: u64 = 16 << 20;

/// A case that is over the memory limit, but within [`MEMORY_HEADROOM`], is killed after this many
/// checks at which its memory has not grown.
const MAX_STALLED_CHECKS: u32 = 10;

/// Reads from the system what the processes of one running case are using and doing.
pub(crate) trait ProcessMonitor {
    /// Returns what the processes have used so far.
    ///
    /// Counting shared pages only once is costly. A monitor needs to do so only when the answer
    /// decides whether the case is over `memory_limit`, which is in bytes.
    fn snapshot(&mut self, memory_limit: u64) -> UsageSnapshot;

    /// Returns what the processes are doing at this moment.
    fn activity(&mut self) -> Activity;
}

/// What the processes of a case had used a moment ago.
#[derive(Default)]
pub(crate) struct UsageSnapshot {
    /// The CPU time of each living process.
    pub living: Vec<ProcessCpu>,
    /// The CPU time of the children that the living processes have reaped.
    pub reaped: Duration,
    /// The resident memory, in bytes.
    pub resident: u64,
    /// The size of the largest main thread's stack, in bytes. Zero if the system does not show it.
    pub stack: u64,
}

impl UsageSnapshot {
    /// Returns the CPU time of the living processes and of the children that they have reaped.
    pub(crate) fn cpu(&self) -> Duration {
        self.reaped + total_cpu(&self.living)
    }
}

/// The CPU time that one process has used in its own threads.
pub(crate) struct ProcessCpu {
    pub id: i32,
    pub cpu: Duration,
}

/// Adds up the CPU times of `processes`.
fn total_cpu(processes: &[ProcessCpu]) -> Duration {
    processes.iter().map(|process| process.cpu).sum()
}

/// What the processes of a case are doing.
#[derive(Clone, Copy, PartialEq, Eq)]
#[cfg_attr(
    not(target_os = "linux"),
    allow(dead_code, reason = "only Linux shows what a process waits for")
)]
pub(crate) enum Activity {
    /// A process is running, or is waiting for a core or a disk.
    Busy,
    /// A process is blocked in a read of standard input.
    Reading,
    /// The processes are asleep, or are blocked on something other than standard input.
    Waiting,
    /// The processes are either `Reading` or `Waiting`, and the system does not show which.
    ReadingOrWaiting,
    /// The processes have ended.
    Ended,
}

impl Activity {
    pub(crate) fn is_busy(self) -> bool {
        self == Self::Busy
    }
}

/// Follows the CPU time and the memory of one case from check to check.
#[derive(Default)]
pub(crate) struct Watchdog {
    /// The CPU time of the whole case at the last check.
    pub cpu: Duration,
    /// The largest resident memory at any check, in bytes.
    pub peak: u64,
    /// The largest main thread's stack at any check, in bytes.
    pub stack: u64,
    /// The CPU time of each process that was living at the last check.
    living: Vec<ProcessCpu>,
    /// The CPU time of the processes that have ended, each as the last check before its end saw it.
    ended_cpu: Duration,
    /// The resident memory at the last check, in bytes.
    resident: u64,
    /// The number of checks at which the case was over the memory limit and had not grown.
    stalled_checks: u32,
}

impl Watchdog {
    /// Takes a snapshot of the case, and returns why the case must be killed. Returns `None` if the
    /// case may go on. `reaped_cpu` is the CPU time of the processes that the caller has reaped.
    pub(crate) fn check(
        &mut self,
        monitor: &mut dyn ProcessMonitor,
        limits: HostLimits,
        reaped_cpu: Duration,
    ) -> Option<KillReason> {
        let snapshot = monitor.snapshot(limits.memory);
        let resident = snapshot.resident;
        let has_several_processes = snapshot.living.len() > 1;
        // Keep the largest size, because a process that is ending has no stack left to show.
        self.stack = self.stack.max(snapshot.stack);
        // The main stack has a limit of its own, and must be allowed to reach that limit.
        let memory_without_stack = resident.saturating_sub(snapshot.stack);
        let cpu = self.count_cpu(snapshot, reaped_cpu);

        // A case that is a little over the limit may go on while it grows, so that a thread can
        // overflow its stack and be reported for that. It is killed once it has stopped growing.
        let is_over_memory_limit = memory_without_stack > limits.memory;
        let has_grown = resident > self.resident;
        if is_over_memory_limit && !has_grown {
            // A case that only waited for a core has had no chance to grow.
            let had_chance_to_grow = cpu > self.cpu || !monitor.activity().is_busy();
            if had_chance_to_grow {
                self.stalled_checks += 1;
            }
        }

        // A snapshot can count a descendant twice while the descendant is being reaped. So with
        // several processes, two checks in a row must both be over the limit.
        let certain_cpu = if has_several_processes {
            cpu.min(self.cpu)
        } else {
            cpu
        };

        self.cpu = cpu;
        self.resident = resident;
        self.peak = self.peak.max(resident);

        let is_past_headroom = memory_without_stack > limits.memory.saturating_add(MEMORY_HEADROOM);
        if is_past_headroom || self.stalled_checks >= MAX_STALLED_CHECKS {
            Some(KillReason::ForMemory)
        } else if certain_cpu > limits.cpu {
            Some(KillReason::ForCpu)
        } else {
            None
        }
    }

    /// Remembers the processes in `snapshot`, and returns the CPU time of the whole case so far.
    /// `reaped_cpu` is the CPU time of the processes that the watchdog's caller has reaped.
    fn count_cpu(&mut self, snapshot: UsageSnapshot, reaped_cpu: Duration) -> Duration {
        for process in &self.living {
            let is_still_living = snapshot.living.iter().any(|living| living.id == process.id);
            if !is_still_living {
                self.ended_cpu += process.cpu;
            }
        }
        self.living = snapshot.living;

        // If a parent ignores `SIGCHLD`, the system credits the time of its children to nobody.
        // Then the times at which those children were last seen are the better figure.
        let credited_cpu = reaped_cpu + snapshot.reaped;
        credited_cpu.max(self.ended_cpu) + total_cpu(&self.living)
    }
}
