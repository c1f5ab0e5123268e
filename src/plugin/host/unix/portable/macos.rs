//! A look at a case's process group through the `libproc` of macOS.

use std::mem;
use std::time::Duration;

use crate::plugin::host::unix::Pid;
use crate::plugin::host::watchdog::{Activity, Look, Lookout};

pub(crate) struct Group {
    leader: Pid,
}

impl Group {
    pub(crate) fn new(_host: Pid, leader: Pid) -> Self {
        Self { leader }
    }

    /// With the leader, even if that has moved to another group.
    fn members(&self) -> Vec<i32> {
        let mut pids = [0; 1024];
        let size = mem::size_of_val(&pids) as i32;
        // SAFETY: the pointer and the size in bytes are those of `pids`.
        let count =
            unsafe { libc::proc_listpgrppids(self.leader.0, pids.as_mut_ptr().cast(), size) };
        let others = pids
            .into_iter()
            .take(count.max(0) as usize)
            .filter(|&pid| pid != self.leader.0);
        others.chain([self.leader.0]).collect()
    }
}

impl Lookout for Group {
    /// Nothing here tells shared pages from others, so memory is that of the largest process.
    fn look(&mut self, _: u64) -> Look {
        let mut look = Look::default();
        for (pid, used) in self
            .members()
            .into_iter()
            .filter_map(|pid| Some((pid, usage(pid)?)))
        {
            look.living
                .push((pid, duration(used.ri_user_time + used.ri_system_time)));
            look.reaped += duration(used.ri_child_user_time + used.ri_child_system_time);
            look.resident = look.resident.max(used.ri_resident_size);
        }
        look
    }

    fn activity(&mut self) -> Activity {
        let counts = Vec::from_iter(self.members().into_iter().filter_map(runnable_threads));
        let is_still = !counts.is_empty() && counts.iter().all(|&count| count == 0);
        if is_still {
            Activity::Still
        } else {
            Activity::Busy
        }
    }
}

fn usage(pid: i32) -> Option<libc::rusage_info_v2> {
    // SAFETY: all zeroes is a valid `rusage_info_v2`. Whatever the pointer's declared type, the
    // call writes one struct of the named version to it.
    unsafe {
        let mut used: libc::rusage_info_v2 = mem::zeroed();
        (libc::proc_pid_rusage(pid, libc::RUSAGE_INFO_V2, (&raw mut used).cast()) == 0)
            .then_some(used)
    }
}

/// Those that run or wait for a core. `None` for a process that has ended.
fn runnable_threads(pid: i32) -> Option<i32> {
    let size = mem::size_of::<libc::proc_taskinfo>() as i32;
    // SAFETY: all zeroes is a valid `proc_taskinfo`, and the pointer and the size are its own.
    unsafe {
        let mut task: libc::proc_taskinfo = mem::zeroed();
        let written =
            libc::proc_pidinfo(pid, libc::PROC_PIDTASKINFO, 0, (&raw mut task).cast(), size);
        (written == size).then_some(task.pti_numrunning)
    }
}

/// The kernel counts in ticks of its own clock, which on Apple silicon are not nanoseconds.
fn duration(ticks: u64) -> Duration {
    unsafe extern "C" {
        fn mach_timebase_info(numerator_and_denominator: *mut [u32; 2]) -> i32;
    }
    let mut ratio = [1, 1];
    // SAFETY: the struct that it writes is two 32-bit integers, as `ratio` is.
    unsafe { mach_timebase_info(&mut ratio) };
    Duration::from_nanos(ticks.saturating_mul(ratio[0].into()) / u64::from(ratio[1]))
}
