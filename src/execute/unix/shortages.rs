//! Finds the ways in which the machine gives a program less than its limits promise.

use std::sync::LazyLock;
use std::time::Duration;

use super::host::Host;
use super::sys::LINKED_STACK;
use crate::execute::disk::disk_shortage;
use crate::execute::{Crash, End, ProgramProperties};
use crate::model::{Limits, Shortage};
use crate::plugin::host::unix::{resource_limit, uses_portable_backend};

/// The value of a resource limit that limits nothing.
const UNLIMITED: u64 = u64::MAX;

/// What [`count_oom_kills`] returned before the first host started.
static OOM_KILLS_AT_START: LazyLock<Option<u64>> = LazyLock::new(count_oom_kills);

/// Records how many processes the kernel has killed for memory so far, so that a later kill shows.
pub(super) fn remember_oom_kills() {
    LazyLock::force(&OOM_KILLS_AT_START);
}

/// Returns how many processes the kernel has killed because the machine was out of memory. Returns
/// `None` on a system that does not show this number.
fn count_oom_kills() -> Option<u64> {
    if uses_portable_backend() {
        return None;
    }
    let counters = std::fs::read_to_string("/proc/vmstat").ok()?;
    counters
        .lines()
        .find_map(|line| line.strip_prefix("oom_kill ")?.parse().ok())
}

/// Returns the ways in which the machine gave a child of `host` less than its `limits` promise: a
/// low `ulimit`, a full disk or a lack of memory. `end` is how the child ended.
pub(super) fn find(
    limits: Limits,
    end: &End,
    host: &Host,
    properties: ProgramProperties,
) -> Vec<Shortage> {
    let mut shortages = Vec::new();

    // A plug-in makes up for a small main stack by running its function on a thread.
    if !host.is_plugin()
        && let Some(shortage) = stack_shortage(limits, end, properties)
    {
        shortages.push(shortage);
    }

    let address_space = resource_limit(libc::RLIMIT_AS as _).soft;
    let data_segment = resource_limit(libc::RLIMIT_DATA as _).soft;
    let virtual_memory = address_space.min(data_segment);
    if virtual_memory < UNLIMITED {
        shortages.push(Shortage::AddressSpace(virtual_memory));
    }

    let file_size = resource_limit(libc::RLIMIT_FSIZE as _).hard;
    if file_size < limits.output {
        shortages.push(Shortage::FileSize(file_size));
    }

    let cpu_seconds = resource_limit(libc::RLIMIT_CPU as _).soft;
    if cpu_seconds <= limits.time.as_secs() {
        shortages.push(Shortage::CpuTime(Duration::from_secs(cpu_seconds)));
    }

    if let Some(shortage) = disk_shortage(&host.scratch) {
        shortages.push(shortage);
    }

    let was_killed = matches!(end, End::Crash(Crash::Killed, _));
    if was_killed && count_oom_kills() > *OOM_KILLS_AT_START {
        shortages.push(Shortage::Memory);
    }
    shortages
}

/// Returns a shortage if an outside program could not get a main stack as large as its memory
/// limit. `end` is how the program ended.
fn stack_shortage(limits: Limits, end: &End, properties: ProgramProperties) -> Option<Shortage> {
    let hard_limit = resource_limit(libc::RLIMIT_STACK as _).hard;
    // Where the stack's size is not fixed by linking, only a hard `ulimit -s` can keep it small.
    let Some(linked_size) = LINKED_STACK else {
        if hard_limit < limits.memory {
            return Some(Shortage::Stack(hard_limit));
        }
        return None;
    };

    // This system (macOS) fixes the size of a stack when the program is linked. The user cannot
    // raise that limit, so it is reported only after a bad access, the one crash that it explains.
    let stack_size = if properties.is_linked_by_casebook {
        linked_size
    } else {
        hard_limit
    };
    let was_bad_access = matches!(end, End::Crash(Crash::BadAccess, _));
    if was_bad_access && stack_size < limits.memory {
        Some(Shortage::FixedStack(stack_size))
    } else {
        None
    }
}
