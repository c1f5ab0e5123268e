//! Files and facts of the machine, as Linux has them.

use std::ffi::CString;
use std::fs::{File, FileTimes, Metadata};
use std::io;
use std::os::fd::{AsFd, AsRawFd, FromRawFd};
use std::os::unix::fs::{FileExt, MetadataExt, PermissionsExt};
use std::path::Path;
use std::sync::atomic::Ordering;
use std::time::{Duration, SystemTime};

pub(crate) use std::os::unix::fs::symlink;

use super::{Blob, Digest};
use crate::plugin::host::linux::retry;

/// A file that reads as empty and swallows what is written.
pub(crate) const NULL_DEVICE: &str = "/dev/null";

/// A file in memory, which has no name and so cannot be left behind.
pub(super) fn memory_file() -> io::Result<File> {
    let flags = libc::MFD_CLOEXEC | libc::MFD_ALLOW_SEALING;
    // SAFETY: the name is a C string.
    let descriptor = retry(|| unsafe { libc::memfd_create(c"casebook".as_ptr(), flags) })?;
    // SAFETY: the descriptor is new, so nothing else owns it.
    Ok(unsafe { File::from_raw_fd(descriptor) })
}

/// Reads without moving the file's position.
pub(super) fn read_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
    file.read_at(buffer, offset)
}

impl Blob {
    /// A path that holds in every process, so that a program can pass it on.
    pub(crate) fn path(&self) -> String {
        format!("/proc/{}/fd/{}", std::process::id(), self.file.as_raw_fd())
    }

    /// The file at its start, for one child.
    pub(crate) fn open(&self, writable: bool) -> io::Result<File> {
        // Readers here never use the file's own position, so the first child may have that.
        if !writable && self.unlent.swap(false, Ordering::Relaxed) {
            return self.file.try_clone();
        }
        File::options().read(true).write(writable).open(self.path())
    }

    /// The same bytes in a file that nothing can change, through any path.
    pub(crate) fn sealed(&self) -> io::Result<Self> {
        let seal = |blob: Self| {
            let seals = libc::F_SEAL_SHRINK | libc::F_SEAL_GROW | libc::F_SEAL_WRITE;
            // SAFETY: the call takes no pointer, and the descriptor is open.
            retry(|| unsafe { libc::fcntl(blob.file.as_raw_fd(), libc::F_ADD_SEALS, seals) })?;
            Ok(blob)
        };
        // Only a file in memory takes seals.
        seal(self.clone()).or_else(|_: io::Error| seal(Self::collect(self.reader())?))
    }

    /// Lends out a sealed copy, and says whether it is certain that nothing has read that.
    pub(crate) fn lend<T>(&self, borrower: impl FnOnce(&Self) -> T) -> io::Result<(T, bool)> {
        let copy = Self::collect(self.reader())?.sealed()?;
        copy.file.set_times(FileTimes::new().set_accessed(SystemTime::UNIX_EPOCH))?;
        let is_unread = || copy.file.metadata().map(|about| about.atime() == 0);
        let (result, unread) = (borrower(&copy), is_unread()?);
        // A read of our own shows whether this system notes reads at all.
        read_at(&copy.file, &mut [0], 0)?;
        Ok((result, unread && !is_unread()?))
    }
}

/// Standard input, as a file.
pub(crate) fn stdin_file() -> io::Result<File> {
    io::stdin().as_fd().try_clone_to_owned().map(File::from)
}

/// Locks the byte of `file` that stands for `key`, until the file is closed. A `shared` lock is
/// waited for; any other fails if it cannot be had at once.
pub(crate) fn lock_key(file: &File, key: Digest, shared: bool) -> io::Result<()> {
    let (command, kind) = if shared {
        (libc::F_OFD_SETLKW, libc::F_RDLCK)
    } else {
        (libc::F_OFD_SETLK, libc::F_WRLCK)
    };
    let l_start = (key.0 >> 2) as _;
    let lock = libc::flock { l_type: kind as _, l_whence: 0, l_start, l_len: 1, l_pid: 0 };
    // SAFETY: the pointer is to the live struct above, and the descriptor is open.
    retry(|| unsafe { libc::fcntl(file.as_raw_fd(), command, &lock) }).map(drop)
}

/// Keeps `file` open in the program that replaces this process.
pub(crate) fn bequeath(file: &File) {
    // SAFETY: the call takes no pointer, and the descriptor is open.
    unsafe { libc::fcntl(file.as_raw_fd(), libc::F_SETFD, 0) };
}

/// Whether the disk of `folder` has too little room to rely on: under 32 MiB, or for 16 files.
pub(crate) fn is_nearly_full(folder: &Path) -> bool {
    let Ok(path) = CString::new(folder.as_os_str().as_encoded_bytes()) else { return false };
    // SAFETY: all zeroes is a valid `statvfs`, and both pointers are to live locals.
    let disk = unsafe {
        let mut disk: libc::statvfs = std::mem::zeroed();
        libc::statvfs(path.as_ptr(), &mut disk);
        disk
    };
    (disk.f_blocks > 0 && disk.f_bavail * disk.f_frsize < 32 << 20)
        || (disk.f_files > 0 && disk.f_favail < 16)
}

/// When a file or its metadata last changed. Unlike the modification time, it cannot be set.
pub(crate) fn changed_at(metadata: &Metadata) -> SystemTime {
    SystemTime::UNIX_EPOCH
        + Duration::new(metadata.ctime().max(0) as u64, metadata.ctime_nsec() as u32)
}

pub(crate) fn is_executable(path: &Path) -> bool {
    path.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.mode() & 0o111 != 0)
}

pub(crate) fn make_executable(path: &Path) -> io::Result<()> {
    std::fs::set_permissions(path, std::fs::Permissions::from_mode(0o755))
}

/// The width of the terminal on standard error, in columns.
pub(crate) fn terminal_width() -> Option<usize> {
    let mut size = libc::winsize { ws_row: 0, ws_col: 0, ws_xpixel: 0, ws_ypixel: 0 };
    // SAFETY: the request writes one `winsize`, to the live local above.
    unsafe { libc::ioctl(libc::STDERR_FILENO, libc::TIOCGWINSZ, &mut size) };
    Some(usize::from(size.ws_col)).filter(|&columns| columns > 0)
}

/// The processor's name.
pub(crate) fn processor() -> Option<String> {
    let info = std::fs::read_to_string("/proc/cpuinfo").ok()?;
    let line = info.lines().find(|line| line.starts_with("model name"))?;
    Some(line.split_once(':')?.1.trim().into())
}
