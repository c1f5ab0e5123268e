//! Files and facts of the machine, as each system has them.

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

/// With less room than this, in bytes, a disk cannot be relied on.
const LEAST_ROOM: u64 = 32 << 20;

/// A family of shells that quote alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(unix, allow(dead_code, reason = "the others are those of Windows"))]
pub(crate) enum Shell {
    Posix,
    Pwsh,
    Cmd,
}
