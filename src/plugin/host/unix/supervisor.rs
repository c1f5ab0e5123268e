//! What the host does to a child: it forks the child, waits for it, and reaps it.

use std::fs::File;
use std::io::{self, PipeReader, Read};
use std::mem;
use std::os::fd::{AsFd, AsRawFd};
use std::time::Duration;

use super::{
    Channel, Interest, Pid, backend, child, poll, retry_syscall, set_nonblocking, set_soft_limit,
    uses_portable_backend,
};
use crate::plugin::protocol::ChildStatus;

/// The signals that a host waits for. Each signal but `SIGCHLD` asks the host to end.
pub(super) const HOST_SIGNALS: [i32; 4] =
    [libc::SIGCHLD, libc::SIGTERM, libc::SIGINT, libc::SIGHUP];

/// The limit on core dumps, in bytes, that turns them off. A limit of 0 would still let the system
/// pipe a dump to a handler program, but a limit of 1 does not.
const NO_CORE_DUMP: u64 = 1;

/// The process id with which `wait4` waits for any child.
const ANY_CHILD: i32 = -1;

/// The unit of `ru_maxrss`, in bytes.
const MAXRSS_UNIT: u64 = if cfg!(target_os = "macos") { 1 } else { 1024 };

/// How many bytes are read from the pipe for notes at a time.
const NOTES_CHUNK_SIZE: usize = 256;

/// Why [`Supervisor::wait`] returned.
pub(super) enum WakeReason {
    /// Some child has changed its state.
    ChildChanged,
    /// The channel has a message, or is closed.
    Message,
    /// A signal asks the host to end.
    Terminate,
    Timeout,
}

/// Which of the two processes [`Supervisor::fork`] has returned in.
pub(super) enum Forked {
    InHost { child: Pid },
    InChild,
}

/// What the reaped processes of a case have used.
#[derive(Default)]
pub(super) struct ReapedUsage {
    /// The sum of their CPU times.
    pub cpu: Duration,
    /// The largest peak of resident memory among them, in bytes.
    pub peak: u64,
}

/// A process that [`reap_one`] has reaped.
pub(super) struct ReapedProcess {
    pub pid: Pid,
    pub status: ChildStatus,
}

/// This process in its role as a host. Signals arrive through a file, so one `poll` can wait for a
/// child's end, for a request to terminate, and for a message from the runner.
pub(super) struct Supervisor {
    /// The id of this process.
    pub host: Pid,
    /// The file in which signals arrive.
    signals: File,
    /// The pipe to which all children write their notes.
    notes: PipeReader,
}

impl Supervisor {
    /// Sets this process up as a host, and prepares what its children will inherit.
    pub(super) fn new() -> io::Result<Self> {
        set_soft_limit(libc::RLIMIT_CORE as _, NO_CORE_DUMP);
        let signals = backend().become_host()?;

        let (notes_reader, notes_writer) = io::pipe()?;
        set_nonblocking(&notes_reader)?;
        set_nonblocking(&notes_writer)?;
        child::prepare_crash_notes(notes_writer);

        Ok(Self {
            host: Pid::current(),
            signals,
            notes: notes_reader,
        })
    }

    /// Waits between two cases. Returns `true` when the channel has a message or is closed, and
    /// `false` when a signal asks the host to end.
    pub(super) fn wait_for_request(&self, channel: &Channel) -> io::Result<bool> {
        loop {
            match self.wait(channel, None)? {
                WakeReason::Message => return Ok(true),
                WakeReason::Terminate => return Ok(false),
                WakeReason::ChildChanged | WakeReason::Timeout => {}
            }
        }
    }

    /// Waits for a signal, a message or the timeout, and returns which came. A signal goes before a
    /// message. The signal is consumed, but a message is left in the channel.
    pub(super) fn wait(
        &self,
        channel: &Channel,
        timeout: Option<Duration>,
    ) -> io::Result<WakeReason> {
        let interests = [
            Interest::Read(self.signals.as_fd()),
            Interest::Read(channel.as_fd()),
        ];
        let [has_signal, has_message] = poll(interests, timeout)?;
        if has_signal {
            match backend().next_signal(&self.signals)? {
                libc::SIGCHLD => Ok(WakeReason::ChildChanged),
                // The other signals of a host are `SIGTERM`, `SIGINT` and `SIGHUP`.
                _ => Ok(WakeReason::Terminate),
            }
        } else if has_message {
            Ok(WakeReason::Message)
        } else {
            Ok(WakeReason::Timeout)
        }
    }

    /// Forks a child into a process group of its own. The child's copy of `channel` is closed, so
    /// the child must exit without using or dropping the channel.
    pub(super) fn fork(&self, channel: &Channel) -> io::Result<Forked> {
        // SAFETY: a host has one thread, so the child inherits no lock that another thread holds.
        let pid = retry_syscall(|| unsafe { libc::fork() })?;
        if pid == 0 {
            // SAFETY: the calls take no pointer. The child never returns to the code that drops the
            // channel, so the descriptor is closed only once.
            unsafe {
                libc::setpgid(0, 0);
                libc::close(channel.as_fd().as_raw_fd());
            }
            return Ok(Forked::InChild);
        }

        // A portable host can reach a case only through its process group. So the group must exist
        // from here on, even if the child has not run yet.
        if uses_portable_backend() {
            // SAFETY: the call takes no pointer.
            unsafe { libc::setpgid(pid, 0) };
        }
        Ok(Forked::InHost { child: Pid(pid) })
    }

    /// Reaps the processes that have ended, without waiting, and adds what they used to `usage`.
    /// Stops at `child` and returns its status. Returns `None` if `child` has not ended.
    pub(super) fn reap_ended(&self, child: Pid, usage: &mut ReapedUsage) -> Option<ChildStatus> {
        while let Ok(Some(reaped)) = reap_one(libc::WNOHANG, usage) {
            if reaped.pid == child {
                return Some(reaped.status);
            }
        }
        None
    }

    /// Kills and reaps all processes that are left of a case, and adds what they used to `usage`.
    /// Returns the status of `child`, or `None` if `child` had been reaped before.
    pub(super) fn kill_all(&self, child: Pid, usage: &mut ReapedUsage) -> Option<ChildStatus> {
        backend().kill_all(child, usage)
    }

    /// Returns the encoded notes (messages for the runner) that children have written since the
    /// last call.
    pub(super) fn take_notes(&self) -> Vec<u8> {
        let mut notes = Vec::new();
        let mut chunk = [0; NOTES_CHUNK_SIZE];
        // The pipe does not block, so a read of the empty pipe is an error.
        while let Ok(count) = (&self.notes).read(&mut chunk) {
            notes.extend_from_slice(&chunk[..count]);
            let is_drained = count < chunk.len();
            if is_drained {
                break;
            }
        }
        notes
    }
}

/// Reaps any one child with `wait4` and the given flags, and adds what the child used to `usage`.
///
/// Returns `None` if the flags include `WNOHANG` and no child has ended yet. An error means that
/// this process has no children.
pub(super) fn reap_one(
    wait_flags: i32,
    usage: &mut ReapedUsage,
) -> io::Result<Option<ReapedProcess>> {
    let mut raw_status = 0;
    // SAFETY: all zeroes is a valid `rusage`.
    let mut rusage: libc::rusage = unsafe { mem::zeroed() };
    let pid = retry_syscall(|| {
        // SAFETY: both pointers are to live locals.
        unsafe { libc::wait4(ANY_CHILD, &mut raw_status, wait_flags, &mut rusage) }
    })?;
    if pid == 0 {
        return Ok(None);
    }

    for time in [rusage.ru_utime, rusage.ru_stime] {
        let nanos = time.tv_usec as u32 * 1000;
        usage.cpu += Duration::new(time.tv_sec as u64, nanos);
    }
    usage.peak = usage.peak.max(rusage.ru_maxrss as u64 * MAXRSS_UNIT);

    let status = if libc::WIFEXITED(raw_status) {
        ChildStatus::Code(libc::WEXITSTATUS(raw_status))
    } else {
        ChildStatus::Signal(libc::WTERMSIG(raw_status))
    };
    Ok(Some(ReapedProcess {
        pid: Pid(pid),
        status,
    }))
}
