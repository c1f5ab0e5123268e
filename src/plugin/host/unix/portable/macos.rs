//! Monitors a case's process group through the `libproc` library of macOS.

use std::mem;
use std::time::Duration;

use crate::plugin::host::unix::Pid;
use crate::plugin::host::watchdog::{Activity, ProcessCpu, ProcessMonitor, UsageSnapshot};

/// How many processes of a group are listed at most.
const MAX_GROUP_SIZE: usize = 1024;

/// The system's `mach_timebase_info_data_t`. One tick is `numerator / denominator` nanoseconds.
#[repr(C)]
struct Timebase {
    numerator: u32,
    denominator: u32,
}

unsafe extern "C" {
    fn mach_timebase_info(timebase: *mut Timebase) -> i32;
}

/// Monitors the process group that `leader` started.
pub(crate) struct GroupMonitor {
    leader: Pid,
}

impl GroupMonitor {
    /// Returns a monitor of the group of `leader`. On macOS the monitor has no need of the host.
    pub(crate) fn new(_host: Pid, leader: Pid) -> Self {
        Self { leader }
    }

    /// Returns the ids of the group's processes. The leader is included even if it has moved to
    /// another group.
    fn member_pids(&self) -> Vec<i32> {
        let leader = self.leader.0;
        let mut buffer = [0; MAX_GROUP_SIZE];
        let buffer_size = size_of_val(&buffer) as i32;
        // SAFETY: the pointer and the size in bytes are those of `buffer`.
        let count =
            unsafe { libc::proc_listpgrppids(leader, buffer.as_mut_ptr().cast(), buffer_size) };

        let listed = buffer.into_iter().take(count.max(0) as usize);
        let mut pids: Vec<i32> = listed.filter(|&pid| pid != leader).collect();
        pids.push(leader);
        pids
    }
}

impl ProcessMonitor for GroupMonitor {
    /// Returns the CPU time of all members, and the memory of the largest member. A sum of memory
    /// would be wrong, because `libproc` does not tell shared pages from private pages.
    fn snapshot(&mut self, _memory_limit: u64) -> UsageSnapshot {
        let mut snapshot = UsageSnapshot::default();
        for pid in self.member_pids() {
            let Some(usage) = usage_of(pid) else {
                continue;
            };
            let cpu = ticks_to_duration(usage.ri_user_time + usage.ri_system_time);
            snapshot.living.push(ProcessCpu { id: pid, cpu });
            let children_ticks = usage.ri_child_user_time + usage.ri_child_system_time;
            snapshot.reaped += ticks_to_duration(children_ticks);
            snapshot.resident = snapshot.resident.max(usage.ri_resident_size);
        }
        snapshot
    }

    /// Returns `ReadingOrWaiting` if the group has a living process and no thread can run.
    fn activity(&mut self) -> Activity {
        let pids = self.member_pids();
        let counts: Vec<i32> = pids.into_iter().filter_map(runnable_thread_count).collect();
        if !counts.is_empty() && counts.iter().all(|&count| count == 0) {
            Activity::ReadingOrWaiting
        } else {
            Activity::Busy
        }
    }
}

/// Returns what a process has used so far, or `None` if the process is gone.
fn usage_of(pid: i32) -> Option<libc::rusage_info_v2> {
    // SAFETY: all zeroes is a valid `rusage_info_v2`.
    let mut usage: libc::rusage_info_v2 = unsafe { mem::zeroed() };
    // SAFETY: whatever the pointer's declared type is, the call writes one struct of the named
    // version through the pointer.
    let result =
        unsafe { libc::proc_pid_rusage(pid, libc::RUSAGE_INFO_V2, (&raw mut usage).cast()) };
    if result == 0 { Some(usage) } else { None }
}

/// Returns how many threads of a process are running or waiting for a core. Returns `None` if the
/// process has ended.
fn runnable_thread_count(pid: i32) -> Option<i32> {
    // SAFETY: all zeroes is a valid `proc_taskinfo`.
    let mut info: libc::proc_taskinfo = unsafe { mem::zeroed() };
    let size = size_of_val(&info) as i32;
    // SAFETY: the pointer and the size are those of `info`.
    let written =
        unsafe { libc::proc_pidinfo(pid, libc::PROC_PIDTASKINFO, 0, (&raw mut info).cast(), size) };
    if written == size {
        Some(info.pti_numrunning)
    } else {
        None
    }
}

/// Converts ticks of the kernel's own clock to a duration. On Apple silicon, a tick is not a
/// nanosecond.
fn ticks_to_duration(ticks: u64) -> Duration {
    let mut timebase = Timebase {
        numerator: 1,
        denominator: 1,
    };
    // SAFETY: the call writes a struct of two 32-bit integers, which is the layout of `Timebase`.
    unsafe { mach_timebase_info(&mut timebase) };
    let nanos = ticks.saturating_mul(timebase.numerator.into()) / u64::from(timebase.denominator);
    Duration::from_nanos(nanos)
}
