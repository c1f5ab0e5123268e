//! Files in memory, and paths to open files, which the back end of Linux has and no other.

use std::fs::{File, FileTimes};
use std::io;
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::PathBuf;
use std::time::SystemTime;

use crate::plugin::host::unix::retry;
use crate::support::Blob;

/// A file in memory, which has no name and so cannot be left behind.
pub(super) fn memory_file() -> io::Result<File> {
    let flags = libc::MFD_CLOEXEC | libc::MFD_ALLOW_SEALING;
    // SAFETY: the name is a C string.
    let descriptor = retry(|| unsafe { libc::memfd_create(c"casebook".as_ptr(), flags) })?;
    // SAFETY: the descriptor is new, so nothing else owns it.
    Ok(unsafe { File::from_raw_fd(descriptor) })
}

/// A path that holds in every process, for as long as the file is open here.
pub(super) fn path_of(blob: &Blob) -> PathBuf {
    format!("/proc/{}/fd/{}", std::process::id(), blob.file.as_raw_fd()).into()
}

/// The same bytes in a file that nothing can change, through any path.
pub(super) fn sealed(blob: &Blob) -> io::Result<Blob> {
    let seal = |blob: Blob| {
        let seals = libc::F_SEAL_SHRINK | libc::F_SEAL_GROW | libc::F_SEAL_WRITE;
        // SAFETY: the call takes no pointer, and the descriptor is open.
        retry(|| unsafe { libc::fcntl(blob.file.as_raw_fd(), libc::F_ADD_SEALS, seals) })?;
        Ok(blob)
    };
    // Only a file in memory takes seals.
    seal(blob.clone()).or_else(|_: io::Error| seal(blob.copied()?))
}

/// Lends out a sealed copy, and says whether it is certain that nothing has read that.
pub(super) fn lend<T>(blob: &Blob, borrower: impl FnOnce(&Blob) -> T) -> io::Result<(T, bool)> {
    let copy = sealed(&blob.copied()?)?;
    copy.file
        .set_times(FileTimes::new().set_accessed(SystemTime::UNIX_EPOCH))?;
    let is_unread = || copy.file.metadata().map(|about| about.atime() == 0);
    let (result, unread) = (borrower(&copy), is_unread()?);
    // A read of our own shows whether this system notes reads at all.
    copy.file.read_at(&mut [0], 0)?;
    Ok((result, unread && !is_unread()?))
}
