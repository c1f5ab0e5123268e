//! Watches a running child and its descendants, and stops them at a limit.

use std::io;
use std::time::{Duration, Instant};

use super::sys::{Channel, Pid, Supervisor, Usage, Wake, tree};
use crate::plugin::protocol::{Bounds, Exit, Killed, Note, Status, Wire};

/// The time between two looks. The final figures are exact, whatever happens between looks.
const TICK: Duration = Duration::from_millis(10);

/// How far memory may grow past the limit, so that a thread's stack of that size overflows first.
const HEADROOM: u64 = 16 << 20;

/// Within the headroom, a child is stopped after this many looks without growth.
const PATIENCE: u32 = 10;

/// Waits until the child and its descendants are gone. `None` if the host itself must end.
pub(super) fn watch(
    supervisor: &Supervisor,
    channel: &Channel,
    child: Pid,
    bounds: Bounds,
    started: Instant,
) -> io::Result<Option<Exit>> {
    let mut watchdog = Watchdog::default();
    let mut usage = Usage::default();
    let mut next_look = started + TICK;
    let mut status = None;
    let killed = loop {
        match supervisor.wait(channel, Some(next_look.saturating_duration_since(Instant::now()))) {
            Ok(Wake::Child) => {
                status = supervisor.reap_ended(child, &mut usage);
                if status.is_some() {
                    break None;
                }
            }
            Ok(Wake::Timeout) => {}
            // During a case, the only message is `Stop`.
            Ok(Wake::Message) if matches!(channel.receive(&mut [0; 8]), Ok(Some(_))) => {
                break Some(Killed::OnRequest);
            }
            ending => {
                supervisor.kill_all(child, &mut usage);
                return ending.map(|_| None);
            }
        }
        if Instant::now() >= next_look {
            if let Some(reason) = watchdog.look(bounds, usage.cpu) {
                break Some(reason);
            }
            next_look = Instant::now() + TICK;
        }
    };
    let wall = started.elapsed();
    let status = status.or(supervisor.kill_all(child, &mut usage)).unwrap_or(Status::Code(-1));
    let notes = supervisor.take_notes();
    let mut notes = &notes[..];
    Ok(Some(Exit {
        status,
        killed,
        cpu: usage.cpu.max(watchdog.cpu),
        wall,
        peak: usage.peak.max(watchdog.peak),
        stack: watchdog.stack,
        notes: std::iter::from_fn(|| Note::take(&mut notes)).take(32).collect(),
    }))
}

#[derive(Default)]
struct Watchdog {
    cpu: Duration,
    /// The own CPU time of each process at the last look, and of those that have gone since one.
    living: Vec<(Pid, Duration)>,
    gone: Duration,
    resident: u64,
    peak: u64,
    stack: u64,
    /// Looks at which the child was over the memory limit and not growing.
    stalled: u32,
}

impl Watchdog {
    /// `reaped` is the CPU time of descendants that have already ended.
    fn look(&mut self, bounds: Bounds, reaped: Duration) -> Option<Killed> {
        let members = tree::descendants(Pid::own());
        let cpu = self.count_cpu(&members, reaped);
        let mut resident: u64 = members.iter().map(|member| member.resident).sum();
        if members.len() > 1 {
            // Related processes share pages, which must count once.
            resident = if resident > bounds.memory {
                tree::resident_together(&members)
            } else {
                members.iter().map(|member| member.resident).max().unwrap_or(0)
            };
        }
        let stack = members.iter().map(tree::Member::stack).max().unwrap_or(0);
        // A process that is ending has no stack left to show.
        self.stack = self.stack.max(stack);

        // The main stack has a limit of its own, and must be left to reach it.
        let held = resident.saturating_sub(stack);
        let had_a_turn = cpu > self.cpu || !members.iter().any(tree::Member::is_busy);
        if held > bounds.memory && resident <= self.resident && had_a_turn {
            self.stalled += 1;
        }
        // A look can count a descendant twice as it is reaped, so two in a row must agree.
        let cpu_spent = if members.len() > 1 { cpu.min(self.cpu) } else { cpu };
        (self.cpu, self.resident, self.peak) = (cpu, resident, self.peak.max(resident));

        if held > bounds.memory.saturating_add(HEADROOM) || self.stalled >= PATIENCE {
            Some(Killed::ForMemory)
        } else {
            (cpu_spent > bounds.cpu).then_some(Killed::ForCpu)
        }
    }

    /// A child whose parent ignores `SIGCHLD` is credited to nobody, so its last look counts.
    fn count_cpu(&mut self, members: &[tree::Member], reaped: Duration) -> Duration {
        let before = std::mem::take(&mut self.living);
        self.living.extend(members.iter().map(|member| (member.pid, member.cpu())));
        let gone = before.iter().filter(|(pid, _)| members.iter().all(|it| it.pid != *pid));
        self.gone += gone.map(|(_, cpu)| cpu).sum();
        let credited = reaped + members.iter().map(|member| member.children_cpu).sum();
        credited.max(self.gone) + self.living.iter().map(|(_, cpu)| cpu).sum()
    }
}
