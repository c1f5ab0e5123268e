//! All of the runner that is specific to Linux, and all of its `unsafe`.

use std::fs::{File, Metadata};
use std::io;
use std::os::fd::{AsFd, AsRawFd, FromRawFd};
use std::os::unix::fs::{FileExt, MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Once;
use std::sync::atomic::{AtomicBool, AtomicI32, Ordering};
use std::time::{Duration, SystemTime};

use crate::plugin::sys::{Resource, retry, set_limit};

pub(crate) use libc::{SIGABRT, SIGPIPE, SIGSEGV, SIGXCPU, SIGXFSZ};
pub(crate) use std::os::unix::fs::symlink;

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

/// Forbids every further change to a [`memory_file`], through any path. It fails for other files.
pub(super) fn seal(file: &File) -> io::Result<()> {
    let seals = libc::F_SEAL_SHRINK | libc::F_SEAL_GROW | libc::F_SEAL_WRITE;
    // SAFETY: the call takes no pointer, and the descriptor is open.
    retry(|| unsafe { libc::fcntl(file.as_raw_fd(), libc::F_ADD_SEALS, seals) }).map(drop)
}

/// Reads without moving the file's position.
pub(super) fn read_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
    file.read_at(buffer, offset)
}

/// A path to an open file that holds in every process, so that a program can pass it on.
pub(crate) fn path_of(file: &impl AsRawFd) -> String {
    format!("/proc/{}/fd/{}", std::process::id(), file.as_raw_fd())
}

pub(super) fn set_nonblocking(pipe: &impl AsFd) -> io::Result<()> {
    // SAFETY: the call takes no pointer, and the descriptor is open.
    retry(|| unsafe { libc::fcntl(pipe.as_fd().as_raw_fd(), libc::F_SETFL, libc::O_NONBLOCK) })
        .map(drop)
}

/// Lets a pipe hold more, if the kernel allows, so that both ends switch less often.
pub(super) fn widen(pipe: &impl AsFd) {
    // SAFETY: the call takes no pointer, and the descriptor is open.
    unsafe { libc::fcntl(pipe.as_fd().as_raw_fd(), libc::F_SETPIPE_SZ, 1 << 20) };
}

/// Readies `command` to be a host.
pub(super) fn configure_host(command: &mut Command) {
    static LIMITS: Once = Once::new();
    LIMITS.call_once(|| {
        // The room that a main stack may grow into is laid out at `exec`, by the limit of that moment.
        set_limit(Resource::Stack, u64::MAX);
        set_limit(Resource::OpenFiles, 1 << 14);
    });
    // In a group of its own, so that it lives through Ctrl-C to clear up.
    command.process_group(0);
}

/// This executable, even if it has been replaced since it started.
pub(crate) fn own_executable() -> PathBuf {
    let path = std::env::current_exe().ok().filter(|path| path.exists());
    path.unwrap_or_else(|| format!("/proc/{}/exe", std::process::id()).into())
}

/// Replaces this process with `command`. It returns only on failure.
pub(crate) fn exec(command: &mut Command) -> io::Error {
    command.exec()
}

/// Sets the size of the main stack of programs that start from now on.
pub(crate) fn set_stack_limit(bytes: u64) {
    set_limit(Resource::Stack, bytes);
}

static SIGNAL: AtomicI32 = AtomicI32::new(0);
static IDLE: AtomicBool = AtomicBool::new(false);

/// From now on a first `SIGINT`, `SIGTERM` or `SIGHUP` is only recorded. A second one kills.
pub(super) fn catch_signals() {
    extern "C" fn record(signal: i32) {
        SIGNAL.store(signal, Ordering::SeqCst);
        exit_if_idle();
    }
    for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP] {
        // SAFETY: all zeroes is a valid `sigaction`, the pointers are to a live local or null, and
        // the handler only uses atomics and `_exit`.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            libc::sigaction(signal, std::ptr::null(), &mut action);
            // Under `nohup`, a hang-up is meant to pass unnoticed.
            if signal != libc::SIGHUP || action.sa_sigaction != libc::SIG_IGN {
                action.sa_sigaction = record as *const () as usize;
                action.sa_flags = libc::SA_RESETHAND | libc::SA_RESTART;
                libc::sigaction(signal, &action, std::ptr::null_mut());
            }
        }
    }
}

/// Runs a wait that nothing else could end. During it, a caught signal ends the process at once.
pub(crate) fn exiting_on_signals<T>(wait: impl FnOnce() -> T) -> T {
    IDLE.store(true, Ordering::SeqCst);
    exit_if_idle();
    let result = wait();
    IDLE.store(false, Ordering::SeqCst);
    result
}

fn exit_if_idle() {
    if let Some(signal) = caught_signal().filter(|_| IDLE.load(Ordering::SeqCst)) {
        // SAFETY: `_exit` runs none of our code, and may be called in a signal handler.
        unsafe { libc::_exit(128 + signal) };
    }
}

/// The signal that asked this process to end, if one did.
pub(crate) fn caught_signal() -> Option<i32> {
    Some(SIGNAL.load(Ordering::SeqCst)).filter(|&signal| signal != 0)
}

/// A signal's name, and what it usually means.
pub(crate) fn describe_signal(signal: i32) -> String {
    let (name, meaning) = match signal {
        libc::SIGSEGV => ("SIGSEGV", "invalid memory access"),
        libc::SIGABRT => ("SIGABRT", "aborted"),
        libc::SIGFPE => ("SIGFPE", "arithmetic error, such as a division by zero"),
        libc::SIGBUS => ("SIGBUS", "bus error"),
        libc::SIGILL => ("SIGILL", "illegal instruction"),
        libc::SIGTRAP => ("SIGTRAP", "trap"),
        libc::SIGKILL => ("SIGKILL", "not sent by casebook; the machine may be out of memory"),
        libc::SIGTERM => ("SIGTERM", "terminated"),
        libc::SIGINT => ("SIGINT", "interrupted"),
        libc::SIGHUP => ("SIGHUP", "hang-up"),
        libc::SIGQUIT => ("SIGQUIT", "quit"),
        libc::SIGPIPE => ("SIGPIPE", "wrote to a closed pipe"),
        libc::SIGALRM => ("SIGALRM", "alarm"),
        libc::SIGUSR1 => ("SIGUSR1", "user signal"),
        libc::SIGUSR2 => ("SIGUSR2", "user signal"),
        libc::SIGSYS => ("SIGSYS", "bad system call"),
        _ => return format!("signal {signal}"),
    };
    format!("{name} ({meaning})")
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
