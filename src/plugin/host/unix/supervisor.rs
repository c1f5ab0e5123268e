//! The host's side of a child's life: fork, wait, kill and reap.

use std::fs::File;
use std::io::{self, PipeReader, Read};
use std::mem;
use std::os::fd::{AsFd, AsRawFd};
use std::time::Duration;

use super::{
    Channel, Interest, Pid, backend, child, is_portable, poll, retry, set_limit, set_nonblocking,
};
use crate::plugin::protocol::Status;

/// The signals that a host waits for. All but the first ask it to end.
pub(super) const SIGNALS: [i32; 4] = [libc::SIGCHLD, libc::SIGTERM, libc::SIGINT, libc::SIGHUP];

/// Why [`Supervisor::wait`] returned.
pub(super) enum Wake {
    /// Some child changed state.
    Child,
    /// The channel has a message, or is closed.
    Message,
    /// A signal asks the host to end.
    Terminate,
    Timeout,
}

/// What reaped processes used.
#[derive(Default)]
pub(super) struct Usage {
    pub cpu: Duration,
    /// The largest resident peak, in bytes.
    pub peak: u64,
}

/// This process, set up to learn of its children's ends and of signals as it learns of messages.
pub(super) struct Supervisor {
    pub host: Pid,
    signals: File,
    notes: PipeReader,
}

impl Supervisor {
    pub(super) fn new() -> io::Result<Self> {
        // A limit of one byte also keeps a dump from a piped handler, which 0 does not.
        set_limit(libc::RLIMIT_CORE as _, 1);
        let (signals, (notes, for_children)) = (backend().become_host()?, io::pipe()?);
        set_nonblocking(&notes).and(set_nonblocking(&for_children))?;
        child::prepare(for_children);
        Ok(Self {
            host: Pid::own(),
            signals,
            notes,
        })
    }

    /// Waits between cases. False if the host is asked to end.
    pub(super) fn wait_for_request(&self, channel: &Channel) -> io::Result<bool> {
        loop {
            match self.wait(channel, None)? {
                Wake::Message => return Ok(true),
                Wake::Terminate => return Ok(false),
                Wake::Child | Wake::Timeout => {}
            }
        }
    }

    pub(super) fn wait(&self, channel: &Channel, timeout: Option<Duration>) -> io::Result<Wake> {
        let interests = [
            Interest::Read(self.signals.as_fd()),
            Interest::Read(channel.as_fd()),
        ];
        Ok(match poll(interests, timeout)? {
            [true, _] if backend().next_signal(&self.signals)? == libc::SIGCHLD => Wake::Child,
            [true, _] => Wake::Terminate,
            [false, true] => Wake::Message,
            [false, false] => Wake::Timeout,
        })
    }

    /// Forks a child into a process group of its own. The child gets `None`.
    pub(super) fn fork(&self, channel: &Channel) -> io::Result<Option<Pid>> {
        // SAFETY: a host has one thread, so the child inherits no lock that another thread holds.
        // The child never returns to the code that owns the channel, which so is closed only once.
        unsafe {
            let pid = retry(|| libc::fork())?;
            // Where the group is all that the host has of a case, it must exist whoever runs first.
            if pid == 0 || is_portable() {
                libc::setpgid(pid, 0);
            }
            if pid == 0 {
                libc::close(channel.as_fd().as_raw_fd());
            }
            Ok((pid != 0).then_some(Pid(pid)))
        }
    }

    /// Reaps whatever has ended, and gives the status of `child` if it is among them.
    pub(super) fn reap_ended(&self, child: Pid, usage: &mut Usage) -> Option<Status> {
        while let Ok(Some((pid, status))) = reap(libc::WNOHANG, usage) {
            if pid == child {
                return Some(status);
            }
        }
        None
    }

    /// Kills and reaps what is left of a case, and gives the status of `child` if it is among them.
    pub(super) fn kill_all(&self, child: Pid, usage: &mut Usage) -> Option<Status> {
        backend().kill_all(child, usage)
    }

    /// Everything that children have noted since the last call.
    pub(super) fn take_notes(&self) -> Vec<u8> {
        let (mut notes, mut piece) = (Vec::new(), [0; 256]);
        while let Ok(count @ 1..) = (&self.notes).read(&mut piece) {
            notes.extend_from_slice(&piece[..count]);
            if count < piece.len() {
                break;
            }
        }
        notes
    }
}

/// Reaps one child if any has ended. An error means that there are no children.
pub(super) fn reap(flags: i32, usage: &mut Usage) -> io::Result<Option<(Pid, Status)>> {
    const PEAK_UNIT: u64 = if cfg!(target_os = "macos") { 1 } else { 1024 };
    let mut status = 0;
    // SAFETY: all zeroes is a valid `rusage`.
    let mut used: libc::rusage = unsafe { mem::zeroed() };
    // SAFETY: both pointers are to live locals.
    let pid = retry(|| unsafe { libc::wait4(-1, &mut status, flags, &mut used) })?;
    if pid == 0 {
        return Ok(None);
    }
    for time in [used.ru_utime, used.ru_stime] {
        usage.cpu += Duration::new(time.tv_sec as u64, time.tv_usec as u32 * 1000);
    }
    usage.peak = usage.peak.max(used.ru_maxrss as u64 * PEAK_UNIT);
    let status = if libc::WIFEXITED(status) {
        Status::Code(libc::WEXITSTATUS(status))
    } else {
        Status::Signal(libc::WTERMSIG(status))
    };
    Ok(Some((Pid(pid), status)))
}
