//! A look at a case with POSIX calls alone. They show its first process, and no state of a thread.

use std::mem;
use std::time::{Duration, Instant};

use crate::plugin::host::unix::supervisor::{Usage, reap};
use crate::plugin::host::unix::{Pid, retry};
use crate::plugin::host::watchdog::{Activity, Look, Lookout};

/// The CPU time after which memory is looked at again, since it cannot grow without any.
const MEMORY_STEP: Duration = Duration::from_millis(5);

/// A process that has worked for this long between two looks has had a turn on a core.
const TURN: Duration = Duration::from_millis(1);

/// For this long after a turn, it is taken to be waiting for the next.
const QUEUE: Duration = Duration::from_millis(200);

pub(crate) struct Group {
    leader: Pid,
    /// Only its parent can learn its memory.
    is_parent: bool,
    /// Its peak, and its CPU time when that was learnt.
    peak: (u64, Duration),
    cpu: Duration,
    last_turn: Instant,
}

impl Group {
    pub(crate) fn new(host: Pid, leader: Pid) -> Self {
        let (peak, cpu) = Default::default();
        Self {
            leader,
            is_parent: host == Pid::own(),
            peak,
            cpu,
            last_turn: Instant::now(),
        }
    }

    /// `wait4` reports on a stopped child as on one that has ended, so this stops it for a moment.
    fn peak_so_far(&self) -> u64 {
        let (pid, mut usage) = (self.leader.0, Usage::default());
        // SAFETY: all zeroes is a valid `siginfo_t`, and the pointer is to that live local. The
        // child is not reaped, so the id is still its own.
        unsafe {
            let mut change: libc::siginfo_t = mem::zeroed();
            let either = libc::WSTOPPED | libc::WEXITED | libc::WNOWAIT;
            libc::kill(pid, libc::SIGSTOP);
            let _ = retry(|| libc::waitid(libc::P_PID, pid as _, &mut change, either));
            if change.si_code == libc::CLD_STOPPED {
                let _ = reap(libc::WUNTRACED | libc::WNOHANG, &mut usage);
            }
            libc::kill(pid, libc::SIGCONT);
        }
        usage.peak
    }
}

impl Lookout for Group {
    fn look(&mut self, _: u64) -> Look {
        let cpu = cpu_clock(self.leader);
        if self.is_parent && cpu >= self.peak.1 + MEMORY_STEP {
            self.peak = (self.peak.0.max(self.peak_so_far()), cpu);
        }
        Look {
            living: vec![(self.leader.0, cpu)],
            resident: self.peak.0,
            ..Look::default()
        }
    }

    fn activity(&mut self) -> Activity {
        let before = mem::replace(&mut self.cpu, cpu_clock(self.leader));
        if self.cpu >= before + TURN {
            self.last_turn = Instant::now();
        }
        if self.last_turn.elapsed() < QUEUE {
            Activity::Busy
        } else {
            Activity::Still
        }
    }
}

/// The CPU time of a process's own threads, which is none if it has just gone.
pub(crate) fn cpu_clock(pid: Pid) -> Duration {
    // SAFETY: all zeroes is a valid `timespec`, and both pointers are to live locals.
    let time = unsafe {
        let (mut clock, mut time): (_, libc::timespec) = (0, mem::zeroed());
        if libc::clock_getcpuclockid(pid.0, &mut clock) == 0 {
            libc::clock_gettime(clock, &mut time);
        }
        time
    };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}
