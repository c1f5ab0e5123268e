//! The portable back end, which macOS uses. It needs only process groups, `wait4`, resource limits
//! and signal handlers. Only the monitor of a running case differs between systems.

#[cfg(target_os = "macos")]
mod macos;
#[cfg(not(target_os = "macos"))]
mod posix;

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::{IntoRawFd, OwnedFd};
use std::sync::atomic::{AtomicI32, Ordering};
use std::time::{Duration, Instant};
use std::{mem, ptr};

#[cfg(target_os = "macos")]
pub(super) use self::macos::GroupMonitor;
#[cfg(not(target_os = "macos"))]
pub(super) use self::posix::{GroupMonitor, cpu_time_of};
use super::supervisor::{HOST_SIGNALS, ReapedUsage, reap_one};
use super::{
    HostBackend, NO_DESCRIPTOR, Pid, preserving_errno, resource_limit, set_nonblocking,
    set_soft_limit,
};
use crate::plugin::protocol::{ChildStatus, HostLimits};

/// How long the host waits for a killed group to go. A process that stays longer is a zombie that
/// nobody has reaped.
const KILL_TIMEOUT: Duration = Duration::from_millis(100);

/// The time between two attempts to kill a group.
const KILL_RETRY_INTERVAL: Duration = Duration::from_micros(200);

/// How many seconds the system's own limit on CPU time lies above the whole seconds of the case's
/// limit, so that the watchdog normally acts first.
const CPU_LIMIT_MARGIN_SECONDS: u64 = 2;

/// The flags with which `wait4` blocks until a child has ended.
const WAIT_UNTIL_ENDED: i32 = 0;

/// The writing end of the pipe to which [`write_signal_to_pipe`] writes.
static SIGNAL_PIPE: AtomicI32 = AtomicI32::new(NO_DESCRIPTOR);

pub(super) struct PortableBackend;

impl HostBackend for PortableBackend {
    /// Installs a handler that writes each of the host's signals to a pipe, and returns the pipe's
    /// reading end.
    fn become_host(&self) -> io::Result<File> {
        let (reader, writer) = io::pipe()?;
        set_nonblocking(&writer)?;
        SIGNAL_PIPE.store(writer.into_raw_fd(), Ordering::Relaxed);
        set_host_signal_handler(write_signal_to_pipe as *const () as libc::sighandler_t);
        unblock_all_signals();
        Ok(OwnedFd::from(reader).into())
    }

    fn next_signal(&self, mut signals: &File) -> io::Result<i32> {
        let mut byte = [0];
        signals.read_exact(&mut byte)?;
        Ok(i32::from(byte[0]))
    }

    /// Removes the host's signal handler, and sets the system's own limit on CPU time.
    fn become_child(&self, _host: Pid, limits: HostLimits) {
        set_host_signal_handler(libc::SIG_DFL);

        // The system's limit ends a spinning process that has left the group or outlived the host.
        let wanted_seconds = limits
            .cpu
            .as_secs()
            .saturating_add(CPU_LIMIT_MARGIN_SECONDS);
        let inherited_seconds = resource_limit(libc::RLIMIT_CPU as _).soft;
        set_soft_limit(libc::RLIMIT_CPU as _, wanted_seconds.min(inherited_seconds));
    }

    /// macOS limits a main stack to 64 MiB, so every call gets a new thread.
    fn can_use_main_stack(&self) -> bool {
        false
    }

    /// Kills `child` and its process group. A portable host has no other child, so any process that
    /// it reaps is `child`.
    fn kill_all(&self, child: Pid, usage: &mut ReapedUsage) -> Option<ChildStatus> {
        let mut reaped = reap_one(libc::WNOHANG, usage);
        let is_child_running = matches!(reaped, Ok(None));
        if is_child_running {
            send_kill_to_group(child);
            // The child may have moved to another group, so it gets a signal of its own.
            // SAFETY: the call takes no pointer. The child is not reaped, so no other process can
            // have its id.
            unsafe { libc::kill(child.0, libc::SIGKILL) };
            reaped = reap_one(WAIT_UNTIL_ENDED, usage);
        }
        kill_group(child);
        match reaped {
            Ok(Some(process)) => Some(process.status),
            Ok(None) | Err(_) => None,
        }
    }
}

/// Kills the process group that `leader` started. Waits until the group is gone, but no longer than
/// [`KILL_TIMEOUT`].
pub(crate) fn kill_group(leader: Pid) {
    let started = Instant::now();
    while send_kill_to_group(leader) && started.elapsed() < KILL_TIMEOUT {
        std::thread::sleep(KILL_RETRY_INTERVAL);
    }
}

/// Sends `SIGKILL` to the process group that `leader` started. Returns `false` if the group is
/// empty, or on macOS if the group has only zombies.
fn send_kill_to_group(leader: Pid) -> bool {
    // SAFETY: the call takes no pointer.
    unsafe { libc::killpg(leader.0, libc::SIGKILL) == 0 }
}

/// The host's signal handler. Writes the signal's number to the signal pipe, as one byte.
extern "C" fn write_signal_to_pipe(signal: i32) {
    let pipe = SIGNAL_PIPE.load(Ordering::Relaxed);
    let byte = [signal as u8];
    preserving_errno(|| {
        // SAFETY: the pipe is never closed, and the pointer and the length are those of `byte`.
        unsafe { libc::write(pipe, byte.as_ptr().cast(), byte.len()) };
    });
}

/// Installs `handler` for each of [`HOST_SIGNALS`]. The handler is `SIG_DFL` or the address of a
/// function of one argument.
fn set_host_signal_handler(handler: libc::sighandler_t) {
    for signal in HOST_SIGNALS {
        // SAFETY: all zeroes is a valid `sigaction`, and the pointer is to that live local. Each
        // caller passes `SIG_DFL`, or a handler that only writes to a pipe.
        unsafe {
            let mut action: libc::sigaction = mem::zeroed();
            action.sa_sigaction = handler;
            action.sa_flags = libc::SA_RESTART | libc::SA_NOCLDSTOP;
            libc::sigaction(signal, &action, ptr::null_mut());
        }
    }
}

/// Unblocks every signal, because this process may have inherited blocked signals from its parent.
fn unblock_all_signals() {
    // SAFETY: `sigemptyset` initialises the set before anything reads the set.
    unsafe {
        let mut empty_set = mem::zeroed();
        libc::sigemptyset(&mut empty_set);
        libc::sigprocmask(libc::SIG_SETMASK, &empty_set, ptr::null_mut());
    }
}
