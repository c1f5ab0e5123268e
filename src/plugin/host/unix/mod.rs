//! The host on Unix: a small process that forks one child a case, holds it to its limits and clears up.
//!
//! Children are never started from the runner, because a child's resident peak begins at its
//! parent's. The host also outlives a killed runner just long enough to remove what is left.

mod channel;
mod child;
#[cfg(target_os = "linux")]
mod linux;
pub(crate) mod portable;
pub(crate) mod scratch;
mod serve;
mod supervisor;

use std::ffi::c_char;
use std::fs::File;
use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};
use std::sync::LazyLock;
use std::time::Duration;

pub(crate) use self::channel::Channel;
#[allow(
    unused_imports,
    reason = "only the runner has a use for it, and only on Linux"
)]
pub(crate) use self::child::enter_ruleset;
pub(super) use self::child::{
    at_exit, close_stdout, die_on_closed_pipe, fail_at_once, stdin_position, take_over_stdin,
    write_note,
};
pub(super) use self::serve::serve;
use self::supervisor::Usage;
use super::watchdog::Lookout;
use crate::plugin::protocol::{self, Bounds, Status};

/// A process id.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Pid(pub i32);

impl Pid {
    pub(crate) fn own() -> Self {
        Self(std::process::id() as i32)
    }
}

/// Where the back end of Linux and the portable one differ.
trait Backend {
    /// Makes this process a host. Its signals arrive in the file.
    fn become_host(&self) -> io::Result<File>;

    fn next_signal(&self, signals: &File) -> io::Result<i32>;

    /// In a new child, undoes what only the host should have. True if calls can use the main stack.
    fn become_child(&self, host: Pid, bounds: Bounds) -> bool;

    /// Replaces a child with a program, inside the ruleset if the back end has such things.
    ///
    /// # Safety
    /// `argv` holds live C strings, at least one, and ends with a null pointer.
    unsafe fn exec(&self, argv: &[*const c_char], _ruleset: Option<File>) -> io::Error {
        // SAFETY: the caller has promised all that the call needs.
        unsafe { libc::execvp(argv[0], argv.as_ptr()) };
        io::Error::last_os_error()
    }

    /// Kills what is left of a case, and gives the status of `child` if that was still to be reaped.
    fn kill_all(&self, child: Pid, usage: &mut Usage) -> Option<Status>;
}

/// Whether the portable back end is in use.
pub(crate) fn is_portable() -> bool {
    static CHOSEN: LazyLock<bool> =
        LazyLock::new(|| std::env::var_os(protocol::BACKEND).is_some_and(|it| it == "portable"));
    !cfg!(target_os = "linux") || *CHOSEN
}

fn backend() -> &'static dyn Backend {
    #[cfg(target_os = "linux")]
    if !is_portable() {
        return &linux::Linux;
    }
    &portable::Portable
}

/// A view of the case that `host` runs. The portable back end needs its first process, `child`.
pub(crate) fn lookout(host: Pid, child: Option<Pid>) -> Box<dyn Lookout> {
    match child.filter(|_| is_portable()) {
        Some(child) => Box::new(portable::Group::new(host, child)),
        #[cfg(target_os = "linux")]
        None => Box::new(linux::Descendants(host)),
        #[cfg(not(target_os = "linux"))]
        None => unreachable!("a portable host names its child"),
    }
}

/// What to wait for on a descriptor.
#[derive(Clone, Copy)]
pub(crate) enum Interest<'a> {
    Read(BorrowedFd<'a>),
    Write(BorrowedFd<'a>),
    Nothing,
}

/// Waits until some descriptors are ready or closed, and says which. None are after a timeout.
pub(crate) fn poll<const N: usize>(
    interests: [Interest<'_>; N],
    timeout: Option<Duration>,
) -> io::Result<[bool; N]> {
    let mut entries = interests.map(|interest| {
        let (fd, events) = match interest {
            Interest::Read(fd) => (fd.as_raw_fd(), libc::POLLIN),
            Interest::Write(fd) => (fd.as_raw_fd(), libc::POLLOUT),
            Interest::Nothing => (-1, 0),
        };
        libc::pollfd {
            fd,
            events,
            revents: 0,
        }
    });
    let millis = timeout.map_or(-1, |timeout| timeout.as_micros().div_ceil(1000) as i32);
    // SAFETY: the pointer and the count describe the array above.
    retry(|| unsafe { libc::poll(entries.as_mut_ptr(), N as libc::nfds_t, millis) })?;
    Ok(entries.map(|entry| entry.revents != 0))
}

/// Turns a system call's -1 into its error, and repeats a call that a signal interrupted.
pub(crate) fn retry<T: PartialEq + From<i8>>(mut call: impl FnMut() -> T) -> io::Result<T> {
    loop {
        let result = call();
        if result != T::from(-1) {
            return Ok(result);
        }
        let error = io::Error::last_os_error();
        if error.kind() != io::ErrorKind::Interrupted {
            return Err(error);
        }
    }
}

pub(crate) fn set_nonblocking(pipe: &impl AsFd) -> io::Result<()> {
    // SAFETY: the call takes no pointer, and the descriptor is open.
    retry(|| unsafe { libc::fcntl(pipe.as_fd().as_raw_fd(), libc::F_SETFL, libc::O_NONBLOCK) })
        .map(drop)
}

/// A resource limit. `u64::MAX` is none.
#[derive(Clone, Copy)]
pub(crate) struct Limit {
    pub soft: u64,
    pub hard: u64,
}

/// Sets a soft limit, as far as the hard one allows, and returns what it now is.
#[allow(
    clippy::useless_conversion,
    reason = "`rlim_t` has 32 bits on some systems"
)]
pub(crate) fn set_limit(resource: i32, wanted: u64) -> u64 {
    let before = raw_limit(resource);
    let rlim_cur = before
        .rlim_max
        .min(libc::rlim_t::try_from(wanted).unwrap_or(libc::RLIM_INFINITY));
    // SAFETY: the pointer is to a live temporary.
    let refused =
        unsafe { libc::setrlimit(resource as _, &libc::rlimit { rlim_cur, ..before }) } != 0;
    amount(if refused { before.rlim_cur } else { rlim_cur })
}

pub(crate) fn get_limit(resource: i32) -> Limit {
    let limit = raw_limit(resource);
    Limit {
        soft: amount(limit.rlim_cur),
        hard: amount(limit.rlim_max),
    }
}

fn raw_limit(resource: i32) -> libc::rlimit {
    let mut limit = libc::rlimit {
        rlim_cur: 0,
        rlim_max: 0,
    };
    // SAFETY: the pointer is to the live struct above.
    unsafe { libc::getrlimit(resource as _, &mut limit) };
    limit
}

fn amount(limit: libc::rlim_t) -> u64 {
    if limit == libc::RLIM_INFINITY {
        u64::MAX
    } else {
        limit as _
    }
}
