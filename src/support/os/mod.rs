//! Operations on files, and facts about the machine, that each system provides in its own way.
//! `unix.rs` and `windows.rs` define the same names, so other code need not ask where it runs.

#[cfg(not(any(target_os = "linux", target_os = "macos", windows)))]
compile_error!("the casebook command runs on Linux, macOS and Windows");

#[cfg(target_os = "linux")]
mod linux;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(unix)]
pub(crate) use self::unix::*;
#[cfg(windows)]
pub(crate) use self::windows::*;
use super::Digest;

/// A disk with fewer free bytes than this cannot be relied on.
const MIN_FREE_BYTES: u64 = 32 << 20;

/// A family of shells that quote arguments in the same way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(unix, allow(dead_code, reason = "only Windows has the other shells"))]
pub(crate) enum Shell {
    /// `sh`, `bash`, `zsh` and similar shells.
    Posix,
    /// PowerShell.
    Pwsh,
    /// The `cmd.exe` of Windows.
    Cmd,
}

/// The kind of lock that [`lock_byte_for_key`] takes.
#[derive(Clone, Copy)]
pub(crate) enum LockMode {
    /// A lock that many holders can have at once. The caller waits until it can have the lock.
    SharedWaiting,
    /// A lock that keeps every other holder out. The call fails if the lock is not free.
    ExclusiveOrFail,
}

/// Returns the offset of the byte that stands for `key` in a lock file. Two bits of the key are
/// dropped, so that the byte lies well within the range of a signed 64-bit offset.
fn byte_offset_for_key(key: Digest) -> u64 {
    key.0 >> 2
}

/// Returns for how long the machine's cores have been idle since it started, added over all cores.
/// Returns `None` on a system that does not say, which is any but Linux.
pub(crate) fn idle_time() -> Option<std::time::Duration> {
    let uptime_and_idle_time = std::fs::read_to_string("/proc/uptime").ok()?;
    let seconds = uptime_and_idle_time
        .split_whitespace()
        .nth(1)?
        .parse()
        .ok()?;
    std::time::Duration::try_from_secs_f64(seconds).ok()
}
