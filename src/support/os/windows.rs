//! Operations on files, and facts about the machine, on Windows.

use std::ffi::{OsStr, c_void};
use std::fs::{File, Metadata};
use std::os::windows::ffi::OsStrExt;
use std::os::windows::fs::{FileExt, OpenOptionsExt};
use std::os::windows::io::{AsHandle, AsRawHandle, HandleOrInvalid, HandleOrNull, OwnedHandle};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};
use std::{env, io, ptr};

use windows_sys::Win32::Foundation::{
    ERROR_ACCESS_DENIED, ERROR_SHARING_VIOLATION, FALSE, GENERIC_READ, GENERIC_WRITE,
};
use windows_sys::Win32::Storage::FileSystem as file_system;
use windows_sys::Win32::System::Threading::{
    CreateMutexW, INFINITE, ReleaseMutex, WaitForSingleObject,
};
use windows_sys::Win32::System::{Console as console, IO::OVERLAPPED};

use super::{LockMode, MIN_FREE_BYTES, Shell, byte_offset_for_key};
use crate::support::blob::WatchedUse;
use crate::support::{Blob, Digest, paths};

/// The path of a file that reads as empty, and discards whatever is written to it.
pub(crate) const NULL_DEVICE: &str = "NUL";

/// Whether a file can have any name, such as `con` or `a:b`.
pub(crate) const ALLOWS_ANY_FILE_NAME: bool = false;

/// The size of the steps in which a process's CPU time advances. On Windows a step is the period of
/// the clock interrupt.
pub(crate) const CPU_STEP: Duration = Duration::from_micros(15_625);

/// The function that makes a symbolic link, from the link's target and the link's own path. It is
/// `None` here, because on Windows not every user may make a link.
pub(crate) const MAKE_SYMLINK: Option<fn(&Path, &Path) -> io::Result<()>> = None;

/// For how long, and how often, a refused rename is tried again.
const RENAME_TIMEOUT: Duration = Duration::from_secs(2);
const RENAME_RETRY_INTERVAL: Duration = Duration::from_millis(20);

/// Windows counts a file's times in ticks of this length, from the start of 1601.
const NANOS_PER_TICK: u64 = 100;

/// The start of 1970, in those ticks.
const UNIX_EPOCH_IN_TICKS: i64 = 116_444_736_000_000_000;

/// The extensions of the files that can be started, in the order in which they are tried.
const EXECUTABLE_EXTENSIONS: [&str; 4] = ["exe", "com", "bat", "cmd"];

/// Converts the `BOOL` that a system call has just returned: `FALSE` becomes the call's error.
pub(crate) fn check_success(result: i32) -> io::Result<()> {
    if result == FALSE {
        Err(io::Error::last_os_error())
    } else {
        Ok(())
    }
}

/// Takes ownership of the handle that a system call has just returned. A null handle becomes the
/// call's error.
///
/// # Safety
/// Nothing else may own the handle.
pub(crate) unsafe fn own_new_handle(handle: *mut c_void) -> io::Result<OwnedHandle> {
    // SAFETY: the caller has promised that nothing else owns the handle.
    let handle_or_null = unsafe { HandleOrNull::from_raw_handle(handle) };
    OwnedHandle::try_from(handle_or_null).map_err(|_| io::Error::last_os_error())
}

/// Returns `text` in the form that system calls take: UTF-16 that ends with a zero.
fn to_wide_string(text: impl AsRef<OsStr>) -> Vec<u16> {
    text.as_ref().encode_wide().chain([0]).collect()
}

/// Makes an empty file that cannot be left behind, because the system removes the file when its
/// last handle is closed.
pub(crate) fn nameless_file() -> io::Result<File> {
    let temporary = tempfile::Builder::new()
        .prefix("casebook")
        .disable_cleanup(true)
        .make(create_self_deleting_file)?;
    Ok(temporary.into_file())
}

/// Makes a new file at `path`, which the system removes when its last handle is closed.
fn create_self_deleting_file(path: &Path) -> io::Result<File> {
    let flags = file_system::FILE_FLAG_DELETE_ON_CLOSE | file_system::FILE_ATTRIBUTE_TEMPORARY;
    File::options()
        .read(true)
        .write(true)
        .create_new(true)
        .custom_flags(flags)
        .open(path)
}

/// Renames a file or a folder, and tries again for [`RENAME_TIMEOUT`] while the system refuses.
///
/// A virus scanner opens each new file for a moment. Meanwhile, neither that file nor any folder
/// above it can be renamed.
pub(crate) fn rename(from: &Path, to: &Path) -> io::Result<()> {
    let started = Instant::now();
    loop {
        match std::fs::rename(from, to) {
            Err(error) if may_be_in_use(&error) && started.elapsed() < RENAME_TIMEOUT => {
                std::thread::sleep(RENAME_RETRY_INTERVAL);
            }
            result => return result,
        }
    }
}

/// Returns whether `error` is one that Windows gives when another program has the file open.
fn may_be_in_use(error: &io::Error) -> bool {
    let code = error.raw_os_error().map(|code| code as u32);
    matches!(code, Some(ERROR_ACCESS_DENIED | ERROR_SHARING_VIOLATION))
}

/// Reads from `offset` in the file, wherever the file's own position is. Returns how many bytes
/// were read.
pub(crate) fn read_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
    file.seek_read(buffer, offset)
}

impl Blob {
    /// Returns a file from which one child can read the blob's bytes from their start.
    ///
    /// A child can open its input again for writing, so the child gets a copy of its own.
    pub(crate) fn open_for_reading(&self) -> io::Result<File> {
        self.copy_to_new_file()?.reopen(GENERIC_READ)
    }

    /// Returns the blob's own file, positioned at its start, for the one child that writes to it.
    pub(crate) fn open_for_writing(&self) -> io::Result<File> {
        self.reopen(GENERIC_READ | GENERIC_WRITE)
    }

    /// Opens the blob's file again with the given rights of access. The new handle has a position
    /// of its own, at the start of the file.
    fn reopen(&self, access: u32) -> io::Result<File> {
        let share_mode = file_system::FILE_SHARE_READ
            | file_system::FILE_SHARE_WRITE
            | file_system::FILE_SHARE_DELETE;
        let flags = 0;
        // SAFETY: the blob's handle is open, and the result is either a new handle or invalid.
        let handle_or_invalid = unsafe {
            let raw = file_system::ReOpenFile(self.file.as_raw_handle(), access, share_mode, flags);
            HandleOrInvalid::from_raw_handle(raw)
        };
        match OwnedHandle::try_from(handle_or_invalid) {
            Ok(handle) => Ok(File::from(handle)),
            Err(_) => Err(io::Error::last_os_error()),
        }
    }

    /// Calls `use_blob` with this blob, and returns the call's result. On Windows it is never
    /// certain that nothing has read the blob.
    pub(crate) fn watch_for_reads<T>(
        &self,
        use_blob: impl FnOnce(&Self) -> T,
    ) -> io::Result<WatchedUse<T>> {
        Ok(WatchedUse {
            result: use_blob(self),
            is_certainly_unread: false,
        })
    }
}

/// Returns a new handle of standard input, or `None` if standard input is not a regular file.
pub(crate) fn stdin_file() -> io::Result<Option<File>> {
    let file = File::from(io::stdin().as_handle().try_clone_to_owned()?);
    // SAFETY: the handle is open.
    let file_type = unsafe { file_system::GetFileType(file.as_raw_handle()) };
    if file_type == file_system::FILE_TYPE_DISK {
        Ok(Some(file))
    } else {
        Ok(None)
    }
}

/// The sole right to edit the files of a folder. The right lasts until the thread that took the
/// lock drops this value.
///
/// Windows cannot lock a folder, so the lock is a mutex that is named after the folder.
pub(crate) struct FolderLock {
    mutex: OwnedHandle,
}

impl FolderLock {
    /// Waits until no one else has the lock on `folder`, and takes the lock.
    pub(crate) fn acquire(folder: &Path) -> io::Result<Self> {
        let digest = Digest::of_value(&paths::canonical(folder)?);
        let name = to_wide_string(format!("casebook-{digest}"));
        // SAFETY: the name ends with a zero, and the handle is new, so nothing else owns it.
        let mutex = unsafe { own_new_handle(CreateMutexW(ptr::null(), FALSE, name.as_ptr())) }?;

        // If the mutex's owner has died, the wait still gives this thread the mutex.
        // SAFETY: the handle is open.
        unsafe { WaitForSingleObject(mutex.as_raw_handle(), INFINITE) };
        Ok(Self { mutex })
    }
}

impl Drop for FolderLock {
    fn drop(&mut self) {
        // SAFETY: the handle is open.
        unsafe { ReleaseMutex(self.mutex.as_raw_handle()) };
    }
}

/// Locks the one byte of `file` that stands for `key`. The lock lasts until the file is closed.
pub(crate) fn lock_byte_for_key(file: &File, key: Digest, mode: LockMode) -> io::Result<()> {
    let flags = match mode {
        LockMode::SharedWaiting => 0,
        LockMode::ExclusiveOrFail => {
            file_system::LOCKFILE_EXCLUSIVE_LOCK | file_system::LOCKFILE_FAIL_IMMEDIATELY
        }
    };

    // The call takes the offset and the length of the range as two 32-bit halves each.
    let offset = byte_offset_for_key(key);
    let mut position = OVERLAPPED::default();
    position.Anonymous.Anonymous.Offset = offset as u32;
    position.Anonymous.Anonymous.OffsetHigh = (offset >> u32::BITS) as u32;
    let len_low = 1;
    let len_high = 0;

    let handle = file.as_raw_handle();
    let reserved = 0;
    // SAFETY: the handle is open and synchronous, so the call is done with `position` when it
    // returns.
    check_success(unsafe {
        file_system::LockFileEx(handle, flags, reserved, len_low, len_high, &mut position)
    })
}

/// Does nothing. On Windows no program replaces this process, so this process itself keeps the file
/// open.
pub(crate) fn keep_open_across_exec(_file: &File) {}

/// Returns whether the disk that holds `folder` has too few free bytes to be relied on. Returns
/// `false` if the system does not say.
pub(crate) fn is_disk_nearly_full(folder: &Path) -> bool {
    // The path of a network share must end with a separator, which joining an empty name adds.
    let path = to_wide_string(folder.join(""));
    let mut free_bytes = u64::MAX;
    let not_wanted = ptr::null_mut();
    // SAFETY: the path ends with a zero, and each other pointer is to a live local or is null.
    unsafe {
        file_system::GetDiskFreeSpaceExW(path.as_ptr(), &mut free_bytes, not_wanted, not_wanted)
    };
    free_bytes < MIN_FREE_BYTES
}

/// Returns when a file's content or metadata last changed. Unlike the modification time, this time
/// is not kept when a file is copied. If the time is not known, returns the modification time.
pub(crate) fn changed_at(path: &Path, metadata: &Metadata) -> SystemTime {
    match read_change_time(path) {
        Some(time) => time,
        None => metadata.modified().unwrap_or(SystemTime::UNIX_EPOCH),
    }
}

/// Returns a number that tells a file from most other files. The metadata of Windows has no number
/// of a file, so the time at which the file was made stands in for one.
pub(crate) fn file_number(metadata: &Metadata) -> u64 {
    std::os::windows::fs::MetadataExt::creation_time(metadata)
}

/// Asks the file system when the file or folder at `path` last changed. Returns `None` if the file
/// cannot be opened, or if the file system keeps no such time.
fn read_change_time(path: &Path) -> Option<SystemTime> {
    let file = File::options()
        .access_mode(file_system::FILE_READ_ATTRIBUTES)
        // Only with this flag can a folder be opened too.
        .custom_flags(file_system::FILE_FLAG_BACKUP_SEMANTICS)
        .open(path)
        .ok()?;

    let mut info = file_system::FILE_BASIC_INFO::default();
    let size = size_of_val(&info) as u32;
    // SAFETY: the handle is open, and the pointer and the size are those of `info`.
    let result = unsafe {
        file_system::GetFileInformationByHandleEx(
            file.as_raw_handle(),
            file_system::FileBasicInfo,
            (&raw mut info).cast(),
            size,
        )
    };
    check_success(result).ok()?;

    // FAT keeps no such time and gives zero, which lies before 1970 and so becomes `None`.
    let ticks = u64::try_from(info.ChangeTime - UNIX_EPOCH_IN_TICKS).ok()?;
    Some(SystemTime::UNIX_EPOCH + Duration::from_nanos(ticks.saturating_mul(NANOS_PER_TICK)))
}

/// Returns the file that is started when `path` is run as a command. The path may leave out the
/// file's extension. Returns `None` if there is no such file.
pub(crate) fn find_executable(path: &Path) -> Option<PathBuf> {
    if has_executable_extension(path) && path.is_file() {
        return Some(path.to_owned());
    }
    EXECUTABLE_EXTENSIONS
        .iter()
        .map(|extension| path.with_added_extension(extension))
        .find(|candidate| candidate.is_file())
}

fn has_executable_extension(path: &Path) -> bool {
    let Some(extension) = path.extension() else {
        return false;
    };
    EXECUTABLE_EXTENSIONS
        .iter()
        .any(|known| extension.eq_ignore_ascii_case(known))
}

/// Does nothing. On Windows, a file's name alone says whether the file can be started.
pub(crate) fn make_executable(_path: &Path) -> io::Result<()> {
    Ok(())
}

/// Returns the width in columns of the terminal on standard error, or `None` if standard error is
/// not a console.
pub(crate) fn terminal_width() -> Option<usize> {
    let stderr = io::stderr().as_raw_handle();
    let mut screen = console::CONSOLE_SCREEN_BUFFER_INFO::default();
    // SAFETY: the pointer is to a live local. If the handle is not a console's, the call fails.
    let result = unsafe { console::GetConsoleScreenBufferInfo(stderr, &mut screen) };
    check_success(result).ok()?;
    // `Left` and `Right` are the first and the last visible column, so both count.
    usize::try_from(screen.srWindow.Right - screen.srWindow.Left + 1).ok()
}

/// Makes the terminal on `stream` accept escape sequences, and returns whether it does. Only a
/// console has to be asked, so the result is `true` for any other stream.
pub(crate) fn enable_escapes(stream: &impl AsRawHandle) -> bool {
    let handle = stream.as_raw_handle();
    let mut mode = 0;
    // SAFETY: the pointer is to a live local. If the handle is not a console's, the call fails.
    let is_console = unsafe { console::GetConsoleMode(handle, &mut mode) } != FALSE;
    if !is_console {
        return true;
    }

    mode |= console::ENABLE_PROCESSED_OUTPUT | console::ENABLE_VIRTUAL_TERMINAL_PROCESSING;
    // SAFETY: the handle is a console's, and the call takes no pointer.
    let result = unsafe { console::SetConsoleMode(handle, mode) };
    result != FALSE
}

/// Guesses the family of the user's shell, so that a printed command can be quoted for that shell.
///
/// Git Bash and similar shells export `SHELL` or `MSYSTEM`, `cmd` exports `PROMPT`, and PowerShell
/// exports none of the three.
pub(crate) fn user_shell() -> Shell {
    let is_set = |name| env::var_os(name).is_some();
    if is_set("SHELL") || is_set("MSYSTEM") {
        Shell::Posix
    } else if is_set("PROMPT") {
        Shell::Cmd
    } else {
        Shell::Pwsh
    }
}

/// Returns the folder in which the user's programs keep their caches, or `None` if it is not known.
pub(crate) fn cache_home() -> Option<PathBuf> {
    env::var_os("LOCALAPPDATA").map(PathBuf::from)
}

/// Returns the model name of the processor, or `None` if the system does not say.
pub(crate) fn processor_name() -> Option<String> {
    env::var("PROCESSOR_IDENTIFIER").ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The share mode with which no other handle may use the file, not even to rename it.
    const SHARE_NOTHING: u32 = 0;

    #[test]
    fn a_rename_waits_until_a_virus_scanner_closes_the_file() {
        let folder = tempfile::tempdir().unwrap();
        let from = folder.path().join("from");
        let to = folder.path().join("to");
        let scanned_file = File::options()
            .write(true)
            .create_new(true)
            .share_mode(SHARE_NOTHING)
            .open(&from)
            .unwrap();
        assert!(std::fs::rename(&from, &to).is_err());

        std::thread::spawn(move || {
            std::thread::sleep(Duration::from_millis(100));
            drop(scanned_file);
        });
        rename(&from, &to).unwrap();
    }
}
