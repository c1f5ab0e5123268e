//! Looks, through `/proc`, into a thread that waits in a system call: its memory, its files and its
//! process.

use std::ffi::{CStr, OsStr};
use std::fs::{self, File};
use std::io;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use crate::plugin::host::unix::retry_syscall;

/// What to do if the last part of a path is a symbolic link.
#[derive(Clone, Copy)]
pub(super) enum Symlink {
    Follow,
    NoFollow,
}

/// The thread of a program that waits in a system call.
///
/// The files that its methods return are `O_PATH` handles: each identifies a file, and can be
/// neither read nor written.
pub(super) struct Caller {
    thread_id: u32,
}

impl Caller {
    pub(super) fn new(thread_id: u32) -> Self {
        Self { thread_id }
    }

    /// Returns the id of the process to which the caller belongs.
    pub(super) fn process_id(&self) -> io::Result<u32> {
        process_of_thread(self.thread_id)
    }

    /// Fills `buffer` with the bytes at `address` in the caller's memory.
    pub(super) fn read_memory(&self, address: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.open_memory()?.read_exact_at(buffer, address)
    }

    /// Returns a handle of the file that the caller has open as `descriptor`.
    pub(super) fn file_by_descriptor(&self, descriptor: i32) -> io::Result<File> {
        let path = self.proc_path(&format!("fd/{descriptor}"));
        open_handle(&path, Symlink::Follow)
    }

    /// Returns a handle of the file whose path is the C string at `address` in the caller's memory.
    /// A relative path starts at `folder`, which is a descriptor of the caller's or `AT_FDCWD`.
    pub(super) fn file_by_path_at_address(
        &self,
        folder: i32,
        address: u64,
        symlink: Symlink,
    ) -> io::Result<File> {
        let mut bytes = [0; libc::PATH_MAX as usize];
        let count = self.open_memory()?.read_at(&mut bytes, address)?;
        let path = CStr::from_bytes_until_nul(&bytes[..count]).map_err(io::Error::other)?;
        self.file_by_path(folder, path, symlink)
    }

    /// Returns a handle of the file that the caller means by `path`. A relative path starts at
    /// `folder`, which is a descriptor of the caller's, or `AT_FDCWD` for its working folder.
    pub(super) fn file_by_path(
        &self,
        folder: i32,
        path: &CStr,
        symlink: Symlink,
    ) -> io::Result<File> {
        let path = Path::new(OsStr::from_bytes(path.to_bytes()));
        // In the runner, `/proc/self` would mean the runner and not the caller. Any other absolute
        // path stays as it is, since `join` then ignores the folder.
        let path_for_runner = if let Ok(rest) = path.strip_prefix("/proc/self") {
            self.proc_path("").join(rest)
        } else if folder == libc::AT_FDCWD {
            self.proc_path("cwd").join(path)
        } else {
            self.proc_path(&format!("fd/{folder}")).join(path)
        };
        open_handle(&path_for_runner, symlink)
    }

    /// Returns a descriptor of the runner for the very file or socket that the caller has open as
    /// `descriptor`.
    pub(super) fn duplicate_descriptor(&self, descriptor: i32) -> io::Result<OwnedFd> {
        let process_id = self.process_id()?;
        let no_flags = 0;

        // SAFETY: the call takes no pointer.
        let pidfd =
            retry_syscall(|| unsafe { libc::syscall(libc::SYS_pidfd_open, process_id, no_flags) })?;
        // SAFETY: the call has returned a new descriptor, which nothing else owns.
        let pidfd = unsafe { OwnedFd::from_raw_fd(pidfd as i32) };

        let process = pidfd.as_raw_fd();
        // SAFETY: the call takes no pointer.
        let duplicate = retry_syscall(|| unsafe {
            libc::syscall(libc::SYS_pidfd_getfd, process, descriptor, no_flags)
        })?;
        // SAFETY: the call has returned a new descriptor, which nothing else owns.
        Ok(unsafe { OwnedFd::from_raw_fd(duplicate as i32) })
    }

    /// Opens the caller's memory as a file, in which an offset is an address.
    fn open_memory(&self) -> io::Result<File> {
        File::open(self.proc_path("mem"))
    }

    /// Returns the path of `name` in the caller's folder under `/proc`.
    fn proc_path(&self, name: &str) -> PathBuf {
        PathBuf::from(format!("/proc/{}/{name}", self.thread_id))
    }
}

/// Returns the id of the process to which a thread belongs.
pub(super) fn process_of_thread(thread_id: u32) -> io::Result<u32> {
    read_id_from_status(thread_id, "Tgid:")
}

/// Returns the id of the parent of a process. For the topmost process it is 0, the id of no
/// process.
pub(super) fn parent_of_process(process_id: u32) -> io::Result<u32> {
    read_id_from_status(process_id, "PPid:")
}

/// Returns the number that follows `label` in the file `/proc/ID/status` of a thread.
fn read_id_from_status(thread_id: u32, label: &str) -> io::Result<u32> {
    // The file holds the name that the thread has chosen for itself, which need not be UTF-8.
    let status = fs::read(format!("/proc/{thread_id}/status"))?;
    String::from_utf8_lossy(&status)
        .lines()
        .find_map(|line| line.strip_prefix(label)?.trim().parse().ok())
        .ok_or_else(permission_denied)
}

/// Returns an `O_PATH` handle of the file at `path`. The file is not really opened, since a pipe or
/// a device would notice that.
fn open_handle(path: &Path, symlink: Symlink) -> io::Result<File> {
    let flags = match symlink {
        Symlink::Follow => libc::O_PATH,
        Symlink::NoFollow => libc::O_PATH | libc::O_NOFOLLOW,
    };
    File::options().read(true).custom_flags(flags).open(path)
}

/// Returns the error that a caller gets for a call that is refused.
pub(super) fn permission_denied() -> io::Error {
    io::Error::from_raw_os_error(libc::EACCES)
}
