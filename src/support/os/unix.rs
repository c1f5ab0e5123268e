//! Files and facts of the machine, on Linux and macOS.

use std::ffi::CString;
use std::fs::{File, Metadata};
use std::io::{self, Seek};
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::fs::{FileExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

#[cfg(target_os = "linux")]
use super::linux;
use super::{LEAST_ROOM, Shell};
#[cfg(target_os = "linux")]
use crate::plugin::host::unix::is_portable;
use crate::plugin::host::unix::retry;
use crate::support::{Blob, Digest};

/// A file that reads as empty and swallows what is written.
pub(crate) const NULL_DEVICE: &str = "/dev/null";

/// Whether a file can have any name, such as `con` or `a:b`.
pub(crate) const TAKES_ANY_NAME: bool = true;

/// The steps in which a process's CPU time advances, where they are large enough to matter.
pub(crate) const CPU_STEP: Duration = Duration::ZERO;

/// Makes a symbolic link, where any user may.
pub(crate) const LINK: Option<fn(&Path, &Path) -> io::Result<()>> =
    Some(|target, link| std::os::unix::fs::symlink(target, link));

/// A file that has no name, and so cannot be left behind.
pub(crate) fn nameless_file() -> io::Result<File> {
    #[cfg(target_os = "linux")]
    if !is_portable() {
        return linux::memory_file();
    }
    tempfile::tempfile()
}

pub(crate) fn rename(from: &Path, to: &Path) -> io::Result<()> {
    std::fs::rename(from, to)
}

/// Reads whatever the file's position is.
pub(crate) fn read_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
    file.read_at(buffer, offset)
}

impl Blob {
    /// Its bytes from their start, for one child. A child can open its input again for writing, as
    /// through `/dev/stdin`, so it gets a file that nothing can change, or a copy of its own.
    pub(crate) fn open_for_reading(&self) -> io::Result<File> {
        #[cfg(target_os = "linux")]
        if !is_portable() {
            let sealed = linux::sealed(self)?;
            return File::open(linux::path_of(&sealed));
        }
        rewound(&self.copied()?.file)
    }

    /// The file itself at its start, for the one child that writes to it.
    pub(crate) fn open_for_writing(&self) -> io::Result<File> {
        rewound(&self.file)
    }

    /// Lends it out, and says whether it is certain that nothing has read it.
    pub(crate) fn lend<T>(&self, borrower: impl FnOnce(&Self) -> T) -> io::Result<(T, bool)> {
        #[cfg(target_os = "linux")]
        if !is_portable() {
            return linux::lend(self, borrower);
        }
        Ok((borrower(self), false))
    }
}

/// Readers here never use a file's own position, so a child may have that.
fn rewound(file: &File) -> io::Result<File> {
    let mut file = file.try_clone()?;
    file.rewind()?;
    Ok(file)
}

/// Standard input, if that is a regular file.
pub(crate) fn stdin_file() -> io::Result<Option<File>> {
    let file = File::from(io::stdin().as_fd().try_clone_to_owned()?);
    Ok(file.metadata()?.is_file().then_some(file))
}

/// The sole right to edit a folder, until it is dropped.
pub(crate) struct Turn {
    _locked: File,
}

impl Turn {
    /// Where the file system has no locks, this does not wait.
    pub(crate) fn take(folder: &Path) -> io::Result<Self> {
        Ok(Self {
            _locked: File::open(folder).inspect(|folder| drop(folder.lock()))?,
        })
    }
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
    let lock = libc::flock {
        l_type: kind as _,
        l_whence: 0,
        l_start,
        l_len: 1,
        l_pid: 0,
    };
    // SAFETY: the pointer is to the live struct above, and the descriptor is open.
    retry(|| unsafe { libc::fcntl(file.as_raw_fd(), command, &lock) }).map(drop)
}

/// Keeps `file` open in the program that replaces this process.
pub(crate) fn bequeath(file: &File) {
    // SAFETY: the call takes no pointer, and the descriptor is open.
    unsafe { libc::fcntl(file.as_raw_fd(), libc::F_SETFD, 0) };
}

/// Whether the disk of `folder` has too little room to rely on: in bytes, or for 16 files.
#[allow(
    clippy::useless_conversion,
    reason = "the counts have 32 bits on macOS"
)]
pub(crate) fn is_nearly_full(folder: &Path) -> bool {
    let Ok(path) = CString::new(folder.as_os_str().as_encoded_bytes()) else {
        return false;
    };
    // SAFETY: all zeroes is a valid `statvfs`, and both pointers are to live locals.
    let disk = unsafe {
        let mut disk: libc::statvfs = std::mem::zeroed();
        libc::statvfs(path.as_ptr(), &mut disk);
        disk
    };
    (disk.f_blocks > 0 && u64::from(disk.f_bavail) * u64::from(disk.f_frsize) < LEAST_ROOM)
        || (disk.f_files > 0 && disk.f_favail < 16)
}

/// When a file or its metadata last changed. Unlike the modification time, it cannot be set.
pub(crate) fn changed_at(_path: &Path, metadata: &Metadata) -> SystemTime {
    SystemTime::UNIX_EPOCH
        + Duration::new(metadata.ctime().max(0) as u64, metadata.ctime_nsec() as u32)
}

/// The file that is started by this path, if there is one.
pub(crate) fn executable(path: &Path) -> Option<PathBuf> {
    path.metadata()
        .is_ok_and(|it| it.is_file() && it.mode() & 0o111 != 0)
        .then(|| path.into())
}

pub(crate) fn make_executable(path: &Path) -> io::Result<()> {
    std::fs::set_permissions(path, std::fs::Permissions::from_mode(0o755))
}

/// The width of the terminal on standard error, in columns.
pub(crate) fn terminal_width() -> Option<usize> {
    let mut size = libc::winsize {
        ws_row: 0,
        ws_col: 0,
        ws_xpixel: 0,
        ws_ypixel: 0,
    };
    // SAFETY: the request writes one `winsize`, to the live local above.
    unsafe { libc::ioctl(libc::STDERR_FILENO, libc::TIOCGWINSZ, &mut size) };
    Some(usize::from(size.ws_col)).filter(|&columns| columns > 0)
}

/// Whether the terminal on this stream takes escape sequences.
pub(crate) fn enable_escapes(_stream: &impl AsFd) -> bool {
    true
}

pub(crate) fn shell() -> Shell {
    Shell::Posix
}

/// Where a user's programs keep what they can make again.
pub(crate) fn cache_home() -> Option<PathBuf> {
    Some(std::env::home_dir()?.join(".cache"))
}

/// The processor's name.
#[cfg(target_os = "linux")]
pub(crate) fn processor() -> Option<String> {
    let info = std::fs::read_to_string("/proc/cpuinfo").ok()?;
    let line = info.lines().find(|line| line.starts_with("model name"))?;
    Some(line.split_once(':')?.1.trim().into())
}

/// The processor's name.
#[cfg(target_os = "macos")]
pub(crate) fn processor() -> Option<String> {
    let mut name = [0_u8; 128];
    let (key, mut len) = (c"machdep.cpu.brand_string", name.len());
    // SAFETY: the key is a C string, and the pointer and the length are those of `name`.
    retry(|| unsafe {
        libc::sysctlbyname(
            key.as_ptr(),
            name.as_mut_ptr().cast(),
            &mut len,
            std::ptr::null_mut(),
            0,
        )
    })
    .ok()?;
    Some(
        std::ffi::CStr::from_bytes_until_nul(&name)
            .ok()?
            .to_str()
            .ok()?
            .into(),
    )
}
