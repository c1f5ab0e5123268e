//! All of the plug-in side that is specific to Linux, and all of its `unsafe`.

#[cfg(not(target_os = "linux"))]
compile_error!("casebook runs on Linux only");

mod channel;
mod child;
mod supervisor;
pub(crate) mod tree;

use std::fs::{self, DirBuilder, Permissions};
use std::io;
use std::os::fd::{AsRawFd, BorrowedFd};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::Path;
use std::time::Duration;

pub(crate) use self::channel::Channel;
pub(crate) use self::child::{
    apply_bounds, at_exit, close_stdout, die_on_closed_pipe, exec, fail_at_once, stdin_position,
    take_over_stdin, take_standard_streams, write_note,
};
pub(crate) use self::supervisor::{Supervisor, Usage, Wake, fork};

/// A process id.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Pid(pub i32);

impl Pid {
    pub(crate) fn own() -> Self {
        Self(std::process::id() as i32)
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
        libc::pollfd { fd, events, revents: 0 }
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

/// Sets a soft limit, as far as the hard one allows, and returns what it now is.
pub(crate) fn set_limit(resource: i32, wanted: u64) -> u64 {
    let mut limit = get_limit(resource);
    limit.rlim_cur = limit.rlim_max.min(wanted);
    // SAFETY: the pointer is to the live struct above.
    unsafe { libc::setrlimit(resource as _, &limit) };
    limit.rlim_cur
}

pub(crate) fn get_limit(resource: i32) -> libc::rlimit {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: the pointer is to the live struct above.
    unsafe { libc::getrlimit(resource as _, &mut limit) };
    limit
}

/// Makes a folder that only its owner can enter.
pub(crate) fn create_private_dir(path: &Path) -> io::Result<()> {
    DirBuilder::new().mode(0o700).create(path)
}

pub(crate) fn is_private(metadata: &fs::Metadata) -> bool {
    metadata.permissions().mode() & 0o777 == 0o700
}

/// Gives the owner, alone, every right to `path`.
pub(crate) fn make_private(path: &Path) -> io::Result<()> {
    fs::set_permissions(path, Permissions::from_mode(0o700))
}
