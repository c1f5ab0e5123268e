//! Monitors a case with POSIX calls alone. Those calls show only the first process of the case, and
//! do not show the state of any thread.

use std::mem;
use std::time::{Duration, Instant};

use crate::plugin::host::unix::supervisor::{ReapedUsage, reap_one};
use crate::plugin::host::unix::{Pid, retry_syscall};
use crate::plugin::host::watchdog::{Activity, ProcessCpu, ProcessMonitor, UsageSnapshot};

/// Memory is measured again only after the process has used this much more CPU time, because memory
/// cannot grow while the process does no work.
const CPU_BETWEEN_MEASUREMENTS: Duration = Duration::from_millis(5);

/// A process that has used this much CPU time since the last question has been running on a core.
const MIN_CPU_OF_RUNNING_PROCESS: Duration = Duration::from_millis(1);

/// For this long after a process was last seen running, it is assumed to be waiting for a core.
const MAX_WAIT_FOR_CORE: Duration = Duration::from_millis(200);

/// Monitors the leader of a case's process group.
pub(crate) struct GroupMonitor {
    leader: Pid,
    /// Whether this process is the leader's parent. Only the parent can measure the memory.
    is_parent: bool,
    /// The leader's peak of resident memory at the last measurement, in bytes.
    peak: u64,
    /// The leader's CPU time when `peak` was last measured.
    cpu_at_last_measurement: Duration,
    /// The leader's CPU time when its activity was last asked for.
    cpu_at_last_activity: Duration,
    last_seen_running: Instant,
}

impl GroupMonitor {
    /// Returns a monitor of `leader`, which is a child of `host`.
    pub(crate) fn new(host: Pid, leader: Pid) -> Self {
        Self {
            leader,
            is_parent: host == Pid::current(),
            peak: 0,
            cpu_at_last_measurement: Duration::ZERO,
            cpu_at_last_activity: Duration::ZERO,
            last_seen_running: Instant::now(),
        }
    }

    /// Returns the leader's peak of resident memory so far, in bytes, or 0 if the leader has ended.
    ///
    /// `wait4` gives the usage of a stopped child just as that of an ended child. So the leader is
    /// stopped for a moment.
    fn measure_peak(&self) -> u64 {
        let pid = self.leader.0;
        let mut usage = ReapedUsage::default();
        // `WNOWAIT` leaves a child that has ended for the host's main loop to reap.
        let stopped_or_ended = libc::WSTOPPED | libc::WEXITED | libc::WNOWAIT;
        // SAFETY: all zeroes is a valid `siginfo_t`, and the pointer is to that live local. The
        // child is not reaped, so no other process can have its id.
        unsafe {
            let mut info: libc::siginfo_t = mem::zeroed();
            libc::kill(pid, libc::SIGSTOP);
            let _ =
                retry_syscall(|| libc::waitid(libc::P_PID, pid as _, &mut info, stopped_or_ended));
            if info.si_code == libc::CLD_STOPPED {
                let _ = reap_one(libc::WUNTRACED | libc::WNOHANG, &mut usage);
            }
            libc::kill(pid, libc::SIGCONT);
        }
        usage.peak
    }
}

impl ProcessMonitor for GroupMonitor {
    /// Returns the leader's CPU time, and its peak so far in place of its current memory.
    fn snapshot(&mut self, _memory_limit: u64) -> UsageSnapshot {
        let cpu = cpu_time_of(self.leader);
        // Only the leader's parent can measure its memory, which grows only while the leader works.
        let may_have_grown = cpu >= self.cpu_at_last_measurement + CPU_BETWEEN_MEASUREMENTS;
        if self.is_parent && may_have_grown {
            self.peak = self.peak.max(self.measure_peak());
            self.cpu_at_last_measurement = cpu;
        }
        UsageSnapshot {
            living: vec![ProcessCpu {
                id: self.leader.0,
                cpu,
            }],
            resident: self.peak,
            ..UsageSnapshot::default()
        }
    }

    /// Guesses the activity from whether the leader's CPU time has advanced recently.
    fn activity(&mut self) -> Activity {
        let cpu = cpu_time_of(self.leader);
        if cpu >= self.cpu_at_last_activity + MIN_CPU_OF_RUNNING_PROCESS {
            self.last_seen_running = Instant::now();
        }
        self.cpu_at_last_activity = cpu;

        if self.last_seen_running.elapsed() < MAX_WAIT_FOR_CORE {
            Activity::Busy
        } else {
            Activity::ReadingOrWaiting
        }
    }
}

/// Returns the CPU time of a process's own threads, or zero if the process is gone.
pub(crate) fn cpu_time_of(pid: Pid) -> Duration {
    // SAFETY: all zeroes is a valid `timespec`, and both pointers are to live locals.
    let time = unsafe {
        let mut clock = 0;
        let mut time: libc::timespec = mem::zeroed();
        if libc::clock_getcpuclockid(pid.0, &mut clock) == 0 {
            libc::clock_gettime(clock, &mut time);
        }
        time
    };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}
