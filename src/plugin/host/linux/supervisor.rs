//! The host's side of a child's life: fork, wait, kill and reap.

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::fd::{AsFd, AsRawFd, FromRawFd};
use std::time::Duration;
use std::{mem, ptr};

use super::{Channel, Interest, Pid, child, poll, retry, set_limit, tree};
use crate::plugin::protocol::Status;

/// Why [`Supervisor::wait`] returned.
pub(crate) enum Wake {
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
pub(crate) struct Usage {
    pub cpu: Duration,
    /// The largest resident peak, in bytes.
    pub peak: u64,
}

/// This process, set up to adopt every descendant and to learn of signals without handlers.
pub(crate) struct Supervisor {
    pid: Pid,
    signals: File,
    notes: File,
}

impl Supervisor {
    pub(crate) fn new() -> io::Result<Self> {
        // A limit of one byte also keeps a dump from a piped handler, which 0 does not.
        set_limit(libc::RLIMIT_CORE as _, 1);
        // If the machine does run out of memory, the solution goes first.
        let _ = fs::write("/proc/self/oom_score_adj", "1000");
        let mut pipe = [0; 2];
        // SAFETY: each pointer is to a live local of the type that the call expects, and each
        // descriptor is new, so nothing else owns it.
        unsafe {
            retry(|| libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1))?;
            // If this were ignored, as a parent can arrange, children would leave no status.
            libc::signal(libc::SIGCHLD, libc::SIG_DFL);
            let set = signal_set(&[libc::SIGCHLD, libc::SIGTERM, libc::SIGINT, libc::SIGHUP]);
            libc::sigprocmask(libc::SIG_BLOCK, &set, ptr::null_mut());
            let signals = File::from_raw_fd(retry(|| libc::signalfd(-1, &set, libc::SFD_CLOEXEC))?);
            retry(|| libc::pipe2(pipe.as_mut_ptr(), libc::O_CLOEXEC | libc::O_NONBLOCK))?;
            child::prepare(File::from_raw_fd(pipe[1]));
            Ok(Self { pid: Pid::own(), signals, notes: File::from_raw_fd(pipe[0]) })
        }
    }

    /// Waits between cases. False if the host is asked to end.
    pub(crate) fn wait_for_request(&self, channel: &Channel) -> io::Result<bool> {
        loop {
            match self.wait(channel, None)? {
                Wake::Message => return Ok(true),
                Wake::Terminate => return Ok(false),
                Wake::Child | Wake::Timeout => {}
            }
        }
    }

    pub(crate) fn wait(&self, channel: &Channel, timeout: Option<Duration>) -> io::Result<Wake> {
        let interests = [Interest::Read(self.signals.as_fd()), Interest::Read(channel.as_fd())];
        Ok(match poll(interests, timeout)? {
            [true, _] => {
                let mut record = [0; mem::size_of::<libc::signalfd_siginfo>()];
                (&self.signals).read_exact(&mut record)?;
                let ended = record.starts_with(&libc::SIGCHLD.to_ne_bytes());
                if ended { Wake::Child } else { Wake::Terminate }
            }
            [false, true] => Wake::Message,
            [false, false] => Wake::Timeout,
        })
    }

    /// In a new child, undoes what only the host should have, and ties its life to the host's.
    pub(crate) fn become_child(&self, channel: &Channel) {
        // SAFETY: the one pointer is to a live local. The child never returns to the code that owns
        // the closed descriptors, so they are neither used nor closed again.
        unsafe {
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
            if libc::getppid() != self.pid.0 {
                libc::_exit(1);
            }
            libc::setpgid(0, 0);
            libc::sigprocmask(libc::SIG_SETMASK, &signal_set(&[]), ptr::null_mut());
            libc::close(channel.as_fd().as_raw_fd());
        }
        child::die_on_closed_pipe();
    }

    /// Reaps whatever has ended, and gives the status of `child` if it is among them.
    pub(crate) fn reap_ended(&self, child: Pid, usage: &mut Usage) -> Option<Status> {
        while let Ok(Some((pid, status))) = reap(libc::WNOHANG, usage) {
            if pid == child {
                return Some(status);
            }
        }
        None
    }

    /// Kills and reaps every descendant, and gives the status of `child` if it is among them.
    pub(crate) fn kill_all(&self, child: Pid, usage: &mut Usage) -> Option<Status> {
        let mut found = None;
        // As the subreaper, we have a child for as long as we have any descendant.
        while let Ok(reaped) = reap(libc::WNOHANG, usage) {
            match reaped {
                Some((pid, status)) if pid == child => found = Some(status),
                Some(_) => {}
                None => {
                    for member in tree::descendants(self.pid) {
                        // SAFETY: the call takes no pointer.
                        unsafe { libc::kill(member.pid.0, libc::SIGKILL) };
                    }
                    std::thread::sleep(Duration::from_micros(200));
                }
            }
        }
        found
    }

    /// Everything that children have noted since the last call.
    pub(crate) fn take_notes(&self) -> Vec<u8> {
        let (mut notes, mut piece) = (Vec::new(), [0; 256]);
        while let Ok(count @ 1..) = (&self.notes).read(&mut piece) {
            notes.extend_from_slice(&piece[..count]);
        }
        notes
    }
}

/// Forks. The child gets `None`.
pub(crate) fn fork() -> io::Result<Option<Pid>> {
    // SAFETY: a host has one thread, so the child inherits no lock that another thread holds.
    let pid = retry(|| unsafe { libc::fork() })?;
    Ok((pid != 0).then_some(Pid(pid)))
}

/// Reaps one child if any has ended. An error means that there are no children.
fn reap(flags: i32, usage: &mut Usage) -> io::Result<Option<(Pid, Status)>> {
    let mut status = 0;
    // SAFETY: all zeroes is a valid `rusage`.
    let mut used: libc::rusage = unsafe { mem::zeroed() };
    // SAFETY: both pointers are to live locals.
    let pid = retry(|| unsafe { libc::wait4(-1, &mut status, flags | libc::__WALL, &mut used) })?;
    if pid == 0 {
        return Ok(None);
    }
    for time in [used.ru_utime, used.ru_stime] {
        usage.cpu += Duration::new(time.tv_sec as u64, time.tv_usec as u32 * 1000);
    }
    usage.peak = usage.peak.max(used.ru_maxrss as u64 * 1024);
    let status = if libc::WIFEXITED(status) {
        Status::Code(libc::WEXITSTATUS(status))
    } else {
        Status::Signal(libc::WTERMSIG(status))
    };
    Ok(Some((Pid(pid), status)))
}

fn signal_set(signals: &[i32]) -> libc::sigset_t {
    // SAFETY: `sigemptyset` initialises the set before anything reads it.
    unsafe {
        let mut set = mem::zeroed();
        libc::sigemptyset(&mut set);
        for &signal in signals {
            libc::sigaddset(&mut set, signal);
        }
        set
    }
}
