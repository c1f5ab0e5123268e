//! Files in memory, and paths to open files. Only the back end of Linux has these.

use std::fs::{File, FileTimes};
use std::io;
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::PathBuf;
use std::time::SystemTime;

use crate::plugin::host::unix::retry_syscall;
use crate::support::Blob;
use crate::support::blob::WatchedUse;

/// Makes an empty file in memory. The file has no name, and so cannot be left behind.
pub(super) fn memory_file() -> io::Result<File> {
    let flags = libc::MFD_CLOEXEC | libc::MFD_ALLOW_SEALING;
    // SAFETY: the name is a C string.
    let descriptor = retry_syscall(|| unsafe { libc::memfd_create(c"casebook".as_ptr(), flags) })?;
    // SAFETY: the descriptor is new, so nothing else owns it.
    Ok(unsafe { File::from_raw_fd(descriptor) })
}

/// Returns a path under `/proc` to the blob's file. The path works in every process, for as long as
/// this process keeps the file open.
pub(super) fn path_of(blob: &Blob) -> PathBuf {
    format!("/proc/{}/fd/{}", std::process::id(), blob.file.as_raw_fd()).into()
}

/// Returns a blob of the same bytes in a file that nothing can change, through any path.
///
/// Only a file in memory can be sealed. If the blob has such a file, that very file is sealed.
/// Otherwise the bytes are first copied into memory.
pub(super) fn seal_or_copy(blob: &Blob) -> io::Result<Blob> {
    if seal(&blob.file).is_ok() {
        return Ok(blob.clone());
    }
    let copy = blob.copy_to_new_file()?;
    seal(&copy.file)?;
    Ok(copy)
}

/// Forbids any further change to the content or the length of a file in memory.
fn seal(file: &File) -> io::Result<()> {
    let seals = libc::F_SEAL_SHRINK | libc::F_SEAL_GROW | libc::F_SEAL_WRITE;
    // SAFETY: the call takes no pointer, and the descriptor is open.
    retry_syscall(|| unsafe { libc::fcntl(file.as_raw_fd(), libc::F_ADD_SEALS, seals) })?;
    Ok(())
}

/// Calls `use_blob` with a copy of `blob` that nothing can change. Returns the call's result, and
/// whether the copy's access time proves that nothing has read the copy.
pub(super) fn watch_for_reads<T>(
    blob: &Blob,
    use_blob: impl FnOnce(&Blob) -> T,
) -> io::Result<WatchedUse<T>> {
    let copy = seal_or_copy(&blob.copy_to_new_file()?)?;
    let never_accessed = FileTimes::new().set_accessed(SystemTime::UNIX_EPOCH);
    copy.file.set_times(never_accessed)?;

    let result = use_blob(&copy);
    let seems_unread = !has_access_time(&copy.file)?;

    // Reading one byte here shows whether this system records reads at all.
    copy.file.read_at(&mut [0], 0)?;
    let is_certainly_unread = seems_unread && has_access_time(&copy.file)?;
    Ok(WatchedUse {
        result,
        is_certainly_unread,
    })
}

/// Returns whether the file's access time differs from the start of 1970, which
/// [`watch_for_reads`] uses to mean "never read".
fn has_access_time(file: &File) -> io::Result<bool> {
    Ok(file.metadata()?.atime() != 0)
}
