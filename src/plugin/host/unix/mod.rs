//! The host on Unix: a small process that forks one child for each case, enforces the child's
//! limits, and cleans up after the child.
//!
//! The runner never starts a child itself, because a child's peak of resident memory begins at its
//! parent's. A host also outlives a killed runner just long enough to remove what is left.

mod channel;
mod child;
#[cfg(target_os = "linux")]
mod linux;
pub(crate) mod portable;
pub(crate) mod scratch;
mod serve;
mod supervisor;

use std::ffi::{c_char, c_int};
use std::fs::File;
use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, RawFd};
use std::sync::LazyLock;
use std::time::Duration;

pub(crate) use self::channel::Channel;
#[allow(
    unused_imports,
    reason = "only the runner uses this export, and only on Linux"
)]
pub(crate) use self::child::enter_ruleset;
pub(super) use self::child::{
    at_exit, close_stdout, die_on_closed_pipe, fail_at_once, stdin_position, take_over_stdin,
    write_note,
};
pub(super) use self::serve::serve;
use self::supervisor::ReapedUsage;
use super::watchdog::ProcessMonitor;
use crate::plugin::protocol::{self, ChildStatus, HostLimits};

/// A file descriptor that is never open. `poll` skips it, and other system calls fail on it.
const NO_DESCRIPTOR: RawFd = -1;

/// The timeout with which `poll` waits for ever.
const NO_TIMEOUT: c_int = -1;

/// A process id.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Pid(pub i32);

impl Pid {
    /// Returns the id of this process.
    pub(crate) fn current() -> Self {
        Self(std::process::id() as i32)
    }
}

/// The operations in which the back end of Linux and the portable back end differ.
trait HostBackend {
    /// Sets this process up as a host. Returns a file that becomes readable when a signal arrives.
    fn become_host(&self) -> io::Result<File>;

    /// Reads the number of the next signal from the file that [`Self::become_host`] returned.
    fn next_signal(&self, signals: &File) -> io::Result<i32>;

    /// Sets up a newly forked child of `host`, and undoes the settings that only a host should
    /// have.
    fn become_child(&self, host: Pid, limits: HostLimits);

    /// Returns whether a registered function may run on the stack of a child's main thread.
    fn can_use_main_stack(&self) -> bool;

    /// Replaces this child with the program `argv`. A back end that has a sandbox first enters the
    /// ruleset, which says which files the program may touch. The function returns only if it
    /// fails.
    ///
    /// # Safety
    /// `argv` must hold at least one live C string, and must end with a null pointer.
    unsafe fn exec(&self, argv: &[*const c_char], _ruleset: Option<File>) -> io::Error {
        // SAFETY: the caller has promised that `argv` holds at least one live C string, and ends
        // with a null pointer.
        unsafe { libc::execvp(argv[0], argv.as_ptr()) };
        io::Error::last_os_error()
    }

    /// Kills and reaps all processes that are left of a case, and adds what they used to `usage`.
    /// Returns the status of `child`, or `None` if `child` had been reaped before.
    fn kill_all(&self, child: Pid, usage: &mut ReapedUsage) -> Option<ChildStatus>;
}

/// Returns whether the portable back end is in use. On Linux, an environment variable chooses it.
pub(crate) fn uses_portable_backend() -> bool {
    static IS_CHOSEN: LazyLock<bool> = LazyLock::new(|| {
        std::env::var_os(protocol::BACKEND_VARIABLE).is_some_and(|name| name == "portable")
    });
    !cfg!(target_os = "linux") || *IS_CHOSEN
}

/// Returns the back end that is in use.
fn backend() -> &'static dyn HostBackend {
    #[cfg(target_os = "linux")]
    if !uses_portable_backend() {
        return &linux::LinuxBackend;
    }
    &portable::PortableBackend
}

/// Returns a monitor of the case that `host` is running. `child` is the first process of the case.
/// The portable back end monitors the process group of `child`, and so must be given `child`. The
/// back end of Linux monitors every descendant of `host`, and ignores `child`.
pub(crate) fn monitor_of_case(host: Pid, child: Option<Pid>) -> Box<dyn ProcessMonitor> {
    match child {
        Some(child) if uses_portable_backend() => {
            Box::new(portable::GroupMonitor::new(host, child))
        }
        #[cfg(target_os = "linux")]
        _ => Box::new(linux::DescendantsMonitor { root: host }),
        #[cfg(not(target_os = "linux"))]
        _ => unreachable!("a portable host names its child"),
    }
}

/// The event that [`poll`] waits for on one descriptor.
#[derive(Clone, Copy)]
pub(crate) enum Interest<'a> {
    /// The descriptor can be read without blocking.
    Read(BorrowedFd<'a>),
    /// The descriptor can be written without blocking.
    Write(BorrowedFd<'a>),
    /// A placeholder that never becomes ready.
    Nothing,
}

impl Interest<'_> {
    /// Returns the entry for this interest in the array that the system's `poll` takes.
    fn to_pollfd(self) -> libc::pollfd {
        let (fd, events) = match self {
            Self::Read(fd) => (fd.as_raw_fd(), libc::POLLIN),
            Self::Write(fd) => (fd.as_raw_fd(), libc::POLLOUT),
            Self::Nothing => (NO_DESCRIPTOR, 0),
        };
        libc::pollfd {
            fd,
            events,
            revents: 0,
        }
    }
}

/// Waits until at least one descriptor is ready or closed, or until the timeout has passed. Returns
/// for each interest whether its descriptor is ready or closed. After a timeout, all are `false`.
pub(crate) fn poll<const N: usize>(
    interests: [Interest<'_>; N],
    timeout: Option<Duration>,
) -> io::Result<[bool; N]> {
    let mut entries = interests.map(Interest::to_pollfd);
    let timeout_millis = match timeout {
        Some(timeout) => timeout.as_micros().div_ceil(1000) as c_int,
        None => NO_TIMEOUT,
    };
    let count = N as libc::nfds_t;
    // SAFETY: the pointer and the count describe the array `entries`.
    retry_syscall(|| unsafe { libc::poll(entries.as_mut_ptr(), count, timeout_millis) })?;
    Ok(entries.map(|entry| entry.revents != 0))
}

/// Makes a system call, and repeats the call for as long as a signal interrupts it. Returns the
/// call's result, or the error in `errno` if the result is -1.
pub(crate) fn retry_syscall<T: PartialEq + From<i8>>(
    mut syscall: impl FnMut() -> T,
) -> io::Result<T> {
    loop {
        let result = syscall();
        if result != T::from(-1) {
            return Ok(result);
        }
        let error = io::Error::last_os_error();
        if error.kind() != io::ErrorKind::Interrupted {
            return Err(error);
        }
    }
}

/// Calls `work`, and then gives `errno` its earlier value again. A signal handler needs this, since
/// it may have interrupted code between a failed system call and the reading of that call's error.
pub(crate) fn preserving_errno(work: impl FnOnce()) {
    #[cfg(target_os = "linux")]
    use libc::__errno_location as errno_location;
    #[cfg(target_os = "macos")]
    use libc::__error as errno_location;

    // SAFETY: the pointer is to this thread's `errno`, which lives as long as the thread.
    let saved = unsafe { *errno_location() };
    work();
    // SAFETY: the pointer is to this thread's `errno`, which lives as long as the thread.
    unsafe { *errno_location() = saved };
}

/// Makes reads and writes of `pipe` fail with `WouldBlock` instead of waiting.
pub(crate) fn set_nonblocking(pipe: &impl AsFd) -> io::Result<()> {
    let descriptor = pipe.as_fd().as_raw_fd();
    // SAFETY: the call takes no pointer, and the descriptor is open.
    retry_syscall(|| unsafe { libc::fcntl(descriptor, libc::F_SETFL, libc::O_NONBLOCK) })?;
    Ok(())
}

/// This process's limits on one resource, as `getrlimit` gives them. `u64::MAX` means no limit.
#[derive(Clone, Copy)]
pub(crate) struct ResourceLimit {
    pub soft: u64,
    pub hard: u64,
}

/// Sets the soft limit on a resource such as `RLIMIT_STACK` to `wanted`, or to the hard limit if
/// that is lower. Returns the soft limit that is in force afterwards. `u64::MAX` means no limit.
#[allow(
    clippy::useless_conversion,
    reason = "`rlim_t` has 32 bits on some systems"
)]
pub(crate) fn set_soft_limit(resource: i32, wanted: u64) -> u64 {
    let old_limit = raw_resource_limit(resource);
    let wanted = libc::rlim_t::try_from(wanted).unwrap_or(libc::RLIM_INFINITY);
    let new_limit = libc::rlimit {
        rlim_cur: wanted.min(old_limit.rlim_max),
        rlim_max: old_limit.rlim_max,
    };
    // SAFETY: the pointer is to a live local.
    let is_set = unsafe { libc::setrlimit(resource as _, &new_limit) } == 0;
    let limit_in_force = if is_set { new_limit } else { old_limit };
    limit_to_u64(limit_in_force.rlim_cur)
}

/// Returns this process's limits on a resource such as `RLIMIT_STACK`.
pub(crate) fn resource_limit(resource: i32) -> ResourceLimit {
    let limit = raw_resource_limit(resource);
    ResourceLimit {
        soft: limit_to_u64(limit.rlim_cur),
        hard: limit_to_u64(limit.rlim_max),
    }
}

/// Returns this process's limits on a resource in the system's own form.
fn raw_resource_limit(resource: i32) -> libc::rlimit {
    let mut limit = libc::rlimit {
        rlim_cur: 0,
        rlim_max: 0,
    };
    // SAFETY: the pointer is to a live local.
    unsafe { libc::getrlimit(resource as _, &mut limit) };
    limit
}

/// Converts a limit from the system's own form. "No limit" becomes `u64::MAX` on every system.
fn limit_to_u64(limit: libc::rlim_t) -> u64 {
    if limit == libc::RLIM_INFINITY {
        u64::MAX
    } else {
        limit as _
    }
}
