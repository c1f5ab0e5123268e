//! Files and facts of the machine, on Windows.

use std::fs::{File, Metadata};
use std::os::windows::ffi::OsStrExt;
use std::os::windows::fs::{FileExt, OpenOptionsExt};
use std::os::windows::io::{AsHandle, AsRawHandle, HandleOrInvalid, HandleOrNull, OwnedHandle};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};
use std::{env, io, mem, ptr};

use windows_sys::Win32::Foundation::{
    ERROR_ACCESS_DENIED, ERROR_SHARING_VIOLATION, GENERIC_READ, GENERIC_WRITE,
};
use windows_sys::Win32::Storage::FileSystem as fs;
use windows_sys::Win32::System::Threading::{
    CreateMutexW, INFINITE, ReleaseMutex, WaitForSingleObject,
};
use windows_sys::Win32::System::{Console as console, IO::OVERLAPPED};

use super::{LEAST_ROOM, Shell};
use crate::support::{Blob, Digest, paths};

/// A file that reads as empty and swallows what is written.
pub(crate) const NULL_DEVICE: &str = "NUL";

/// Whether a file can have any name, such as `con` or `a:b`.
pub(crate) const TAKES_ANY_NAME: bool = false;

/// The steps in which a process's CPU time advances: the period of the clock interrupt.
pub(crate) const CPU_STEP: Duration = Duration::from_micros(15_625);

/// Makes a symbolic link, where any user may.
pub(crate) const LINK: Option<fn(&Path, &Path) -> io::Result<()>> = None;

/// Turns a call's `FALSE` into its error.
pub(crate) fn check(succeeded: i32) -> io::Result<()> {
    if succeeded == 0 {
        Err(io::Error::last_os_error())
    } else {
        Ok(())
    }
}

/// Takes over the result of a call that gives a new handle, or null.
///
/// # Safety
/// Nothing else may own the handle.
pub(crate) unsafe fn owned(handle: *mut std::ffi::c_void) -> io::Result<OwnedHandle> {
    // SAFETY: the caller has promised it.
    unsafe { HandleOrNull::from_raw_handle(handle) }
        .try_into()
        .map_err(|_| io::Error::last_os_error())
}

fn wide(text: impl AsRef<std::ffi::OsStr>) -> Vec<u16> {
    text.as_ref().encode_wide().chain([0]).collect()
}

/// A file that the system removes when its last handle closes, and so cannot be left behind.
pub(crate) fn nameless_file() -> io::Result<File> {
    let create = |path: &Path| {
        let flags = fs::FILE_FLAG_DELETE_ON_CLOSE | fs::FILE_ATTRIBUTE_TEMPORARY;
        File::options()
            .read(true)
            .write(true)
            .create_new(true)
            .custom_flags(flags)
            .open(path)
    };
    Ok(tempfile::Builder::new()
        .prefix("casebook")
        .disable_cleanup(true)
        .make(create)?
        .into_file())
}

/// Tries again for two seconds while the system refuses. A virus scanner opens each new file for a
/// moment, and meanwhile neither that nor a folder above it can be renamed.
pub(crate) fn rename(from: &Path, to: &Path) -> io::Result<()> {
    let refusals = [ERROR_ACCESS_DENIED, ERROR_SHARING_VIOLATION].map(|code| Some(code as i32));
    let start = Instant::now();
    loop {
        match std::fs::rename(from, to) {
            Err(error)
                if refusals.contains(&error.raw_os_error())
                    && start.elapsed() < Duration::from_secs(2) =>
            {
                std::thread::sleep(Duration::from_millis(20));
            }
            result => return result,
        }
    }
}

/// Reads whatever the file's position is.
pub(crate) fn read_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
    file.seek_read(buffer, offset)
}

impl Blob {
    /// Its bytes from their start, for one child. A child can open its input again for writing, so
    /// it gets a copy of its own.
    pub(crate) fn open_for_reading(&self) -> io::Result<File> {
        self.copied()?.reopened(GENERIC_READ)
    }

    /// The file itself at its start, for the one child that writes to it.
    pub(crate) fn open_for_writing(&self) -> io::Result<File> {
        self.reopened(GENERIC_READ | GENERIC_WRITE)
    }

    fn reopened(&self, access: u32) -> io::Result<File> {
        let shared = fs::FILE_SHARE_READ | fs::FILE_SHARE_WRITE | fs::FILE_SHARE_DELETE;
        // SAFETY: the handle is open, and the result is a new one or invalid.
        let again = unsafe {
            HandleOrInvalid::from_raw_handle(fs::ReOpenFile(
                self.file.as_raw_handle(),
                access,
                shared,
                0,
            ))
        };
        OwnedHandle::try_from(again)
            .map(File::from)
            .map_err(|_| io::Error::last_os_error())
    }

    /// Lends it out, and says whether it is certain that nothing has read it.
    pub(crate) fn lend<T>(&self, borrower: impl FnOnce(&Self) -> T) -> io::Result<(T, bool)> {
        Ok((borrower(self), false))
    }
}

/// Standard input, if that is a regular file.
pub(crate) fn stdin_file() -> io::Result<Option<File>> {
    let file = File::from(io::stdin().as_handle().try_clone_to_owned()?);
    // SAFETY: the handle is open.
    Ok((unsafe { fs::GetFileType(file.as_raw_handle()) } == fs::FILE_TYPE_DISK).then_some(file))
}

/// The sole right to edit a folder, until the thread that took it drops it. A folder cannot be
/// locked, so this is a mutex that is named after it.
pub(crate) struct Turn(OwnedHandle);

impl Turn {
    pub(crate) fn take(folder: &Path) -> io::Result<Self> {
        let name = wide(format!(
            "casebook-{}",
            Digest::of_value(&paths::real(folder)?)
        ));
        // SAFETY: the name ends with a zero, and the handle is new. If an owner has died, the wait
        // still gives the mutex.
        unsafe {
            let mutex = owned(CreateMutexW(ptr::null(), 0, name.as_ptr()))?;
            WaitForSingleObject(mutex.as_raw_handle(), INFINITE);
            Ok(Self(mutex))
        }
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        // SAFETY: the handle is open.
        unsafe { ReleaseMutex(self.0.as_raw_handle()) };
    }
}

/// Locks the byte of `file` that stands for `key`, until the file is closed. A `shared` lock is
/// waited for; any other fails if it cannot be had at once.
pub(crate) fn lock_key(file: &File, key: Digest, shared: bool) -> io::Result<()> {
    let flags = if shared {
        0
    } else {
        fs::LOCKFILE_EXCLUSIVE_LOCK | fs::LOCKFILE_FAIL_IMMEDIATELY
    };
    let (mut place, byte) = (OVERLAPPED::default(), key.0 >> 2);
    place.Anonymous.Anonymous.Offset = byte as u32;
    place.Anonymous.Anonymous.OffsetHigh = (byte >> 32) as u32;
    // SAFETY: the handle is open and synchronous, so the call is done with `place` when it returns.
    check(unsafe { fs::LockFileEx(file.as_raw_handle(), flags, 0, 1, 0, &mut place) })
}

/// No program replaces this process, which so keeps the file itself.
pub(crate) fn bequeath(_: &File) {}

/// Whether the disk of `folder` has too little room to rely on.
pub(crate) fn is_nearly_full(folder: &Path) -> bool {
    let (folder, mut free) = (wide(folder.join("")), u64::MAX);
    // SAFETY: the path ends with a zero, and the other pointers are to a live local or null.
    unsafe {
        fs::GetDiskFreeSpaceExW(folder.as_ptr(), &mut free, ptr::null_mut(), ptr::null_mut())
    };
    free < LEAST_ROOM
}

/// When a file or its metadata last changed. Unlike the modification time, a copy does not keep it.
pub(crate) fn changed_at(path: &Path, metadata: &Metadata) -> SystemTime {
    /// The start of 1970, in the system's steps of 100 ns from the start of 1601.
    const EPOCH: i64 = 116_444_736_000_000_000;
    let changed = || {
        let mut options = File::options();
        options
            .access_mode(fs::FILE_READ_ATTRIBUTES)
            .custom_flags(fs::FILE_FLAG_BACKUP_SEMANTICS);
        let (file, mut times) = (options.open(path).ok()?, fs::FILE_BASIC_INFO::default());
        let size = mem::size_of_val(&times) as u32;
        // SAFETY: the handle is open, and the pointer and the size are those of `times`.
        check(unsafe {
            fs::GetFileInformationByHandleEx(
                file.as_raw_handle(),
                fs::FileBasicInfo,
                (&raw mut times).cast(),
                size,
            )
        })
        .ok()?;
        // FAT keeps no such time, and gives zero.
        let steps = u64::try_from(times.ChangeTime - EPOCH).ok()?;
        Some(SystemTime::UNIX_EPOCH + Duration::from_nanos(steps.saturating_mul(100)))
    };
    changed()
        .or(metadata.modified().ok())
        .unwrap_or(SystemTime::UNIX_EPOCH)
}

/// The file that is started by this path, which may leave out its extension.
pub(crate) fn executable(path: &Path) -> Option<PathBuf> {
    const EXTENSIONS: [&str; 4] = ["exe", "com", "bat", "cmd"];
    let has_one = path
        .extension()
        .is_some_and(|own| EXTENSIONS.iter().any(|it| own.eq_ignore_ascii_case(it)));
    let with = EXTENSIONS
        .iter()
        .map(|extension| path.with_added_extension(extension));
    has_one
        .then(|| path.into())
        .into_iter()
        .chain(with)
        .find(|path: &PathBuf| path.is_file())
}

/// A file's name alone says whether it can be started.
pub(crate) fn make_executable(_: &Path) -> io::Result<()> {
    Ok(())
}

/// The width of the terminal on standard error, in columns.
pub(crate) fn terminal_width() -> Option<usize> {
    let mut screen = console::CONSOLE_SCREEN_BUFFER_INFO::default();
    // SAFETY: the pointer is to the live local above. Any other handle than a console's only fails.
    check(unsafe {
        console::GetConsoleScreenBufferInfo(io::stderr().as_raw_handle(), &mut screen)
    })
    .ok()?;
    usize::try_from(screen.srWindow.Right - screen.srWindow.Left + 1).ok()
}

/// Whether the terminal on this stream takes escape sequences. A console has to be asked to.
pub(crate) fn enable_escapes(stream: &impl AsRawHandle) -> bool {
    let (handle, mut mode) = (stream.as_raw_handle(), 0);
    let wanted = console::ENABLE_PROCESSED_OUTPUT | console::ENABLE_VIRTUAL_TERMINAL_PROCESSING;
    // SAFETY: the pointer is to the live local above. Any other handle than a console's only fails.
    unsafe {
        console::GetConsoleMode(handle, &mut mode) == 0
            || console::SetConsoleMode(handle, mode | wanted) != 0
    }
}

/// Git Bash and its kin export `SHELL` or `MSYSTEM`, `cmd` exports `PROMPT`, and PowerShell none.
pub(crate) fn shell() -> Shell {
    let is_set = |name| env::var_os(name).is_some();
    match (is_set("SHELL") || is_set("MSYSTEM"), is_set("PROMPT")) {
        (true, _) => Shell::Posix,
        (false, true) => Shell::Cmd,
        (false, false) => Shell::Pwsh,
    }
}

/// Where a user's programs keep what they can make again.
pub(crate) fn cache_home() -> Option<PathBuf> {
    env::var_os("LOCALAPPDATA").map(PathBuf::from)
}

/// The processor's name.
pub(crate) fn processor() -> Option<String> {
    env::var("PROCESSOR_IDENTIFIER").ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rename_waits_for_a_scanner_to_let_go() {
        let folder = tempfile::tempdir().unwrap();
        let from = folder.path().join("from");
        let to = folder.path().join("to");
        let held = File::options()
            .write(true)
            .create_new(true)
            .share_mode(0)
            .open(&from)
            .unwrap();
        assert!(std::fs::rename(&from, &to).is_err());
        std::thread::spawn(move || {
            std::thread::sleep(Duration::from_millis(100));
            drop(held);
        });
        rename(&from, &to).unwrap();
    }
}
