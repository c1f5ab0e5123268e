//! Operations on files, and facts about the machine, on Linux and macOS.

use std::ffi::CString;
use std::fs::{File, Metadata};
use std::io::{self, Seek};
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::fs::{FileExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

#[cfg(target_os = "linux")]
use super::linux;
use super::{LockMode, MIN_FREE_BYTES, Shell, byte_offset_for_key};
use crate::plugin::host::unix::retry_syscall;
#[cfg(target_os = "linux")]
use crate::plugin::host::unix::uses_portable_backend;
use crate::support::blob::WatchedUse;
use crate::support::{Blob, Digest};

/// The path of a file that reads as empty, and discards whatever is written to it.
pub(crate) const NULL_DEVICE: &str = "/dev/null";

/// Whether a file can have any name, such as `con` or `a:b`.
pub(crate) const ALLOWS_ANY_FILE_NAME: bool = true;

/// The size of the steps in which a process's CPU time advances. On Unix the steps are too small to
/// matter.
pub(crate) const CPU_STEP: Duration = Duration::ZERO;

/// The function that makes a symbolic link, from the link's target and the link's own path. It is
/// `None` on a system where not every user may make a link.
pub(crate) const MAKE_SYMLINK: Option<fn(&Path, &Path) -> io::Result<()>> =
    Some(|target, link| std::os::unix::fs::symlink(target, link));

/// A disk with room for fewer new files than this cannot be relied on.
const MIN_FREE_INODES: libc::fsfilcnt_t = 16;

/// The bits of a mode that let the owner, the group and other users execute a file.
const EXECUTE_BITS: u32 = 0o111;

/// The mode of a file that every user may read and execute, and only its owner may write.
const EXECUTABLE_MODE: u32 = 0o755;

/// Makes an empty file that has no name, and so cannot be left behind.
pub(crate) fn nameless_file() -> io::Result<File> {
    #[cfg(target_os = "linux")]
    if !uses_portable_backend() {
        return linux::memory_file();
    }
    tempfile::tempfile()
}

/// Renames a file or a folder. An existing file at `to` is replaced.
pub(crate) fn rename(from: &Path, to: &Path) -> io::Result<()> {
    std::fs::rename(from, to)
}

/// Reads from `offset` in the file, wherever the file's own position is. Returns how many bytes
/// were read.
pub(crate) fn read_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
    file.read_at(buffer, offset)
}

impl Blob {
    /// Returns a file from which one child can read the blob's bytes from their start.
    ///
    /// A child can open its input again for writing, for example through `/dev/stdin`. So the child
    /// gets either a file that nothing can change, or a copy of its own.
    pub(crate) fn open_for_reading(&self) -> io::Result<File> {
        #[cfg(target_os = "linux")]
        if !uses_portable_backend() {
            let sealed = linux::seal_or_copy(self)?;
            // Opening the path gives the child a position of its own.
            return File::open(linux::path_of(&sealed));
        }
        let copy = self.copy_to_new_file()?;
        clone_and_rewind(&copy.file)
    }

    /// Returns the blob's own file, positioned at its start, for the one child that writes to it.
    pub(crate) fn open_for_writing(&self) -> io::Result<File> {
        clone_and_rewind(&self.file)
    }

    /// Calls `use_blob` with a blob of the same bytes. Returns the call's result, and whether it is
    /// certain that nothing has read those bytes. Only the back end of Linux can be certain.
    pub(crate) fn watch_for_reads<T>(
        &self,
        use_blob: impl FnOnce(&Self) -> T,
    ) -> io::Result<WatchedUse<T>> {
        #[cfg(target_os = "linux")]
        if !uses_portable_backend() {
            return linux::watch_for_reads(self, use_blob);
        }
        Ok(WatchedUse {
            result: use_blob(self),
            is_certainly_unread: false,
        })
    }
}

/// Returns a second descriptor of a blob's file, positioned at the start.
///
/// The two descriptors share that position. A child may move the position freely, because the
/// runner's own readers of a blob never use it.
fn clone_and_rewind(file: &File) -> io::Result<File> {
    let mut clone = file.try_clone()?;
    clone.rewind()?;
    Ok(clone)
}

/// Returns a new descriptor of standard input, or `None` if standard input is not a regular file.
pub(crate) fn stdin_file() -> io::Result<Option<File>> {
    let file = File::from(io::stdin().as_fd().try_clone_to_owned()?);
    if file.metadata()?.is_file() {
        Ok(Some(file))
    } else {
        Ok(None)
    }
}

/// The sole right to edit the files of a folder. The right lasts until this value is dropped.
pub(crate) struct FolderLock {
    _locked_folder: File,
}

impl FolderLock {
    /// Waits until no one else has the lock on `folder`, and takes the lock. If the file system has
    /// no locks, the call succeeds at once without a lock.
    pub(crate) fn acquire(folder: &Path) -> io::Result<Self> {
        let open_folder = File::open(folder)?;
        let _ = open_folder.lock();
        Ok(Self {
            _locked_folder: open_folder,
        })
    }
}

/// Locks the one byte of `file` that stands for `key`. The lock lasts until the file is closed.
pub(crate) fn lock_byte_for_key(file: &File, key: Digest, mode: LockMode) -> io::Result<()> {
    let (command, lock_type) = match mode {
        LockMode::SharedWaiting => (libc::F_OFD_SETLKW, libc::F_RDLCK),
        LockMode::ExclusiveOrFail => (libc::F_OFD_SETLK, libc::F_WRLCK),
    };
    let lock = libc::flock {
        l_type: lock_type as _,
        l_whence: libc::SEEK_SET as _,
        l_start: byte_offset_for_key(key) as _,
        l_len: 1,
        l_pid: 0,
    };
    // SAFETY: the pointer is to a live local, and the descriptor is open.
    retry_syscall(|| unsafe { libc::fcntl(file.as_raw_fd(), command, &lock) })?;
    Ok(())
}

/// Keeps `file` open in the program that replaces this process, by clearing its close-on-exec flag.
pub(crate) fn keep_open_across_exec(file: &File) {
    // SAFETY: the call takes no pointer, and the descriptor is open.
    unsafe { libc::fcntl(file.as_raw_fd(), libc::F_SETFD, 0) };
}

/// Returns whether the disk that holds `folder` has too few free bytes, or room for too few new
/// files, to be relied on. Returns `false` if the system does not say.
#[allow(
    clippy::useless_conversion,
    reason = "the counts have 32 bits on macOS"
)]
pub(crate) fn is_disk_nearly_full(folder: &Path) -> bool {
    let Ok(path) = CString::new(folder.as_os_str().as_encoded_bytes()) else {
        return false;
    };
    // SAFETY: all zeroes is a valid `statvfs`, and both pointers are to live locals.
    let disk = unsafe {
        let mut disk: libc::statvfs = std::mem::zeroed();
        libc::statvfs(path.as_ptr(), &mut disk);
        disk
    };

    // A total of zero means that the call has failed, or that the file system keeps no such count.
    let lacks_bytes =
        disk.f_blocks > 0 && u64::from(disk.f_bavail) * u64::from(disk.f_frsize) < MIN_FREE_BYTES;
    let lacks_inodes = disk.f_files > 0 && disk.f_favail < MIN_FREE_INODES;
    lacks_bytes || lacks_inodes
}

/// Returns when a file's content or metadata last changed. Unlike the modification time, this time
/// cannot be set by a program. Only Windows needs the path.
pub(crate) fn changed_at(_path: &Path, metadata: &Metadata) -> SystemTime {
    let seconds = metadata.ctime().max(0) as u64;
    let nanos = metadata.ctime_nsec() as u32;
    SystemTime::UNIX_EPOCH + Duration::new(seconds, nanos)
}

/// Returns a number that tells a file from the other files of its disk.
pub(crate) fn file_number(metadata: &Metadata) -> u64 {
    metadata.ino()
}

/// Returns the file that is started when `path` is run as a command. On Unix that is `path` itself.
/// Returns `None` if `path` is not an executable file.
pub(crate) fn find_executable(path: &Path) -> Option<PathBuf> {
    let metadata = path.metadata().ok()?;
    if metadata.is_file() && metadata.mode() & EXECUTE_BITS != 0 {
        Some(path.to_owned())
    } else {
        None
    }
}

/// Lets every user execute the file at `path`.
pub(crate) fn make_executable(path: &Path) -> io::Result<()> {
    std::fs::set_permissions(path, std::fs::Permissions::from_mode(EXECUTABLE_MODE))
}

/// Returns the width in columns of the terminal on standard error. Returns `None` if standard error
/// is not a terminal, or the terminal does not know its width.
pub(crate) fn terminal_width() -> Option<usize> {
    let mut size = libc::winsize {
        ws_row: 0,
        ws_col: 0,
        ws_xpixel: 0,
        ws_ypixel: 0,
    };
    // SAFETY: the request writes one `winsize`, and the pointer is to a live local of that type.
    unsafe { libc::ioctl(libc::STDERR_FILENO, libc::TIOCGWINSZ, &mut size) };
    match size.ws_col {
        0 => None,
        columns => Some(usize::from(columns)),
    }
}

/// Makes the terminal on a stream accept escape sequences, and returns whether it does. A terminal
/// on Unix always accepts them.
pub(crate) fn enable_escapes(_stream: &impl AsFd) -> bool {
    true
}

/// Returns the family of the user's shell, so that a printed command can be quoted for that shell.
pub(crate) fn user_shell() -> Shell {
    Shell::Posix
}

/// Returns the folder in which the user's programs keep their caches, or `None` if the user's home
/// folder is not known.
pub(crate) fn cache_home() -> Option<PathBuf> {
    Some(std::env::home_dir()?.join(".cache"))
}

/// Returns the model name of the processor, or `None` if the system does not say.
#[cfg(target_os = "linux")]
pub(crate) fn processor_name() -> Option<String> {
    let cpu_info = std::fs::read_to_string("/proc/cpuinfo").ok()?;
    let line = cpu_info
        .lines()
        .find(|line| line.starts_with("model name"))?;
    let (_label, name) = line.split_once(':')?;
    Some(name.trim().to_owned())
}

/// Returns the model name of the processor, or `None` if the system does not say.
#[cfg(target_os = "macos")]
pub(crate) fn processor_name() -> Option<String> {
    const MAX_NAME_LEN: usize = 128;

    let key = c"machdep.cpu.brand_string".as_ptr();
    let mut buffer = [0_u8; MAX_NAME_LEN];
    let mut len = buffer.len();
    let start = buffer.as_mut_ptr().cast();
    let no_new_value = std::ptr::null_mut();
    // SAFETY: the key is a C string, and the pointer and the length are those of `buffer`.
    retry_syscall(|| unsafe { libc::sysctlbyname(key, start, &mut len, no_new_value, 0) }).ok()?;

    let name = std::ffi::CStr::from_bytes_until_nul(&buffer).ok()?;
    Some(name.to_str().ok()?.to_owned())
}
