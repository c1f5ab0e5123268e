//! Finds where the machine gives a program less than its limits promise.

use std::sync::LazyLock;
use std::time::Duration;

use super::host::Host;
use super::sys::LINKED_STACK;
use crate::execute::{Crash, End, Traits};
use crate::model::{Limits, Shortage};
use crate::plugin::host::unix::{get_limit, is_portable};
use crate::support::os;

pub(super) static KILLS_AT_START: LazyLock<Option<u64>> = LazyLock::new(kills_for_memory);

/// How many processes the kernel has killed to get memory, where that shows.
fn kills_for_memory() -> Option<u64> {
    let counters = (!is_portable())
        .then(|| std::fs::read_to_string("/proc/vmstat"))?
        .ok()?;
    counters
        .lines()
        .find_map(|line| line.strip_prefix("oom_kill ")?.parse().ok())
}

pub(super) fn of(limits: Limits, end: &End, host: &Host, traits: Traits) -> Vec<Shortage> {
    let below = |limit: u64, promised: u64| (limit < promised).then_some(limit);
    let [stack, space, data, file, cpu] = [
        libc::RLIMIT_STACK,
        libc::RLIMIT_AS,
        libc::RLIMIT_DATA,
        libc::RLIMIT_FSIZE,
        libc::RLIMIT_CPU,
    ]
    .map(|resource| get_limit(resource as _));
    let stack = match LINKED_STACK {
        // A plug-in makes up for a small stack with a thread.
        _ if host.plugin.is_some() => None,
        None => below(stack.hard, limits.memory).map(Shortage::Stack),
        // There the limit is the system's own, and says nothing about any other crash.
        Some(linked) => below(
            if traits.is_ours { linked } else { stack.hard },
            limits.memory,
        )
        .filter(|_| matches!(end, End::Crash(Crash::BadAccess, _)))
        .map(Shortage::FixedStack),
    };
    let was_killed = matches!(end, End::Crash(Crash::Killed, _));
    let wrote_files = || {
        host.scratch
            .read_dir()
            .is_ok_and(|mut files| files.next().is_some())
    };
    let all = [
        stack,
        below(space.soft.min(data.soft), u64::MAX).map(Shortage::AddressSpace),
        below(file.hard, limits.output).map(Shortage::FileSize),
        below(cpu.soft, limits.time.as_secs() + 1)
            .map(|it| Shortage::CpuTime(Duration::from_secs(it))),
        (os::is_nearly_full(&host.scratch) && wrote_files())
            .then(|| Shortage::Disk(std::env::temp_dir())),
        (was_killed && kills_for_memory() > *KILLS_AT_START).then_some(Shortage::Memory),
    ];
    all.into_iter().flatten().collect()
}
