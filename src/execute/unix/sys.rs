//! What the runner asks of Unix besides running a job: limits, signals and `exec`. The file
//! `windows/sys.rs` has the same interface.

use std::io::{self, PipeReader, Read};
use std::num::NonZeroUsize;
use std::os::fd::IntoRawFd;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::sync::atomic::{AtomicI32, Ordering};

use anyhow::{Context, Result};
pub(crate) use libc::SIGPIPE;

pub(crate) use super::sandbox::{protections, run_confined};
use crate::execute::{Crash, End, ProgramProperties};
use crate::plugin::host::unix::{preserving_errno, set_soft_limit, uses_portable_backend};
use crate::plugin::protocol::ChildStatus;

/// The size in bytes of the main stack that a program must be linked with, on a system that cannot
/// set that size when the program starts. It is the largest that the linker for Apple silicon
/// allows.
pub(crate) const LINKED_STACK: Option<u64> = if cfg!(target_os = "macos") {
    Some(512 << 20)
} else {
    None
};

/// Raises the limit on open files, and returns how many executors can work at once within that
/// limit. Fails if the limit is too low even for one executor.
pub(crate) fn max_executors() -> Result<NonZeroUsize> {
    /// How many open files the runner needs apart from those of its executors.
    const FILES_OF_RUNNER: u64 = 20;
    const FILES_PER_EXECUTOR: u64 = 44;
    const MIN_FILES: u64 = FILES_OF_RUNNER + FILES_PER_EXECUTOR;
    /// The highest limit that every version of macOS grants.
    const WANTED_FILES: u64 = 10_240;

    let allowed = set_soft_limit(libc::RLIMIT_NOFILE as _, WANTED_FILES);
    let executors = allowed.saturating_sub(FILES_OF_RUNNER) / FILES_PER_EXECUTOR;
    NonZeroUsize::new(executors as usize).with_context(|| {
        format!("`ulimit -n` allows {allowed} open files, and casebook needs {MIN_FILES}; raise it")
    })
}

/// Returns how a process with this exit `status` has ended.
pub(super) fn end_from_status(status: ChildStatus) -> End {
    match status {
        ChildStatus::Code(code) => End::Code(code),
        ChildStatus::Signal(signal) => End::Crash(crash_from_signal(signal), signal_name(signal)),
    }
}

/// Returns the kind of crash of a process that was ended by `signal`.
fn crash_from_signal(signal: i32) -> Crash {
    match signal {
        libc::SIGSEGV => Crash::BadAccess,
        // macOS sends this signal for some invalid addresses, such as a stack's guard page.
        libc::SIGBUS if cfg!(target_os = "macos") => Crash::BadAccess,
        libc::SIGABRT => Crash::Abort,
        libc::SIGKILL | libc::SIGXCPU => Crash::Killed,
        libc::SIGXFSZ => Crash::FileSize,
        _ => Crash::Other,
    }
}

/// Returns the name of a signal, such as `SIGSEGV`. An uncommon signal is named by its number.
fn signal_name(signal: i32) -> String {
    let name = match signal {
        libc::SIGHUP => "SIGHUP",
        libc::SIGINT => "SIGINT",
        libc::SIGQUIT => "SIGQUIT",
        libc::SIGILL => "SIGILL",
        libc::SIGTRAP => "SIGTRAP",
        libc::SIGABRT => "SIGABRT",
        libc::SIGBUS => "SIGBUS",
        libc::SIGFPE => "SIGFPE",
        libc::SIGKILL => "SIGKILL",
        libc::SIGUSR1 => "SIGUSR1",
        libc::SIGSEGV => "SIGSEGV",
        libc::SIGUSR2 => "SIGUSR2",
        libc::SIGPIPE => "SIGPIPE",
        libc::SIGALRM => "SIGALRM",
        libc::SIGTERM => "SIGTERM",
        libc::SIGXCPU => "SIGXCPU",
        libc::SIGXFSZ => "SIGXFSZ",
        libc::SIGVTALRM => "SIGVTALRM",
        libc::SIGPROF => "SIGPROF",
        libc::SIGIO => "SIGIO",
        libc::SIGSYS => "SIGSYS",
        _ => return format!("signal {signal}"),
    };
    name.to_owned()
}

/// Returns a path to the executable of this process. On Linux the path works even if the file has
/// been replaced since the process started.
pub(crate) fn own_executable() -> PathBuf {
    match std::env::current_exe() {
        Ok(path) if path.exists() || !cfg!(target_os = "linux") => path,
        // The file has been replaced or removed, or its path is unknown.
        _ => PathBuf::from(format!("/proc/{}/exe", std::process::id())),
    }
}

/// Lets the processes that are started from now on outlive this process. On Unix there is nothing
/// to do, since only the children of a host are killed with the runner.
pub(crate) fn detach_future_children() -> io::Result<()> {
    Ok(())
}

/// Returns whether the first launch of a new executable has to wait while the system scans the
/// file, as on macOS. The portable back end says so on every system, so that it can be tested.
pub(crate) fn scans_new_executables() -> bool {
    uses_portable_backend()
}

/// Replaces this process with `command`. The function returns only if that fails.
pub(crate) fn exec(command: &mut Command) -> io::Error {
    command.exec()
}

/// Ends this process in the way that `status` says another process has ended: with the same exit
/// code, or by the same signal.
pub(crate) fn exit_like(status: ExitStatus) -> ! {
    if let Some(signal) = status.signal() {
        // This process has not crashed itself, so it must not leave a core dump.
        set_soft_limit(libc::RLIMIT_CORE as _, 0);
        // SAFETY: the default action runs no code of this program, and neither call takes a
        // pointer.
        unsafe {
            libc::signal(signal, libc::SIG_DFL);
            libc::raise(signal);
        }
    }
    std::process::exit(status.code().unwrap_or(1))
}

/// Returns a command for [`exec`] that starts `program` with a main stack of `stack_size` bytes. To
/// that end, it sets the stack limit of this process, which the program inherits.
pub(crate) fn command_with_stack(
    program: &Path,
    _properties: ProgramProperties,
    stack_size: u64,
) -> io::Result<Command> {
    set_soft_limit(libc::RLIMIT_STACK as _, stack_size);
    Ok(Command::new(program))
}

const NO_SIGNAL: i32 = 0;
const NO_DESCRIPTOR: i32 = -1;

/// The number of the last signal that was caught, or [`NO_SIGNAL`].
static CAUGHT_SIGNAL: AtomicI32 = AtomicI32::new(NO_SIGNAL);

/// The descriptor of the pipe to which a byte is written when a signal is caught, or
/// [`NO_DESCRIPTOR`].
static WAKE_UP_PIPE: AtomicI32 = AtomicI32::new(NO_DESCRIPTOR);

/// From now on, the first `SIGINT`, `SIGTERM` or `SIGHUP` is only recorded, for [`caught_signal`]
/// to return. If the same signal comes a second time, it kills this process.
pub(crate) fn catch_signals() {
    for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP] {
        // SAFETY: all zeroes is a valid `sigaction`.
        let mut action: libc::sigaction = unsafe { std::mem::zeroed() };
        // SAFETY: the pointers are null or to a live local. The call only reads the current action.
        unsafe { libc::sigaction(signal, std::ptr::null(), &mut action) };

        // Under `nohup`, a hang-up is ignored, and is meant to stay ignored.
        if signal == libc::SIGHUP && action.sa_sigaction == libc::SIG_IGN {
            continue;
        }

        action.sa_sigaction = record_signal as *const () as usize;
        action.sa_flags = libc::SA_RESETHAND | libc::SA_RESTART;
        // SAFETY: the pointers are null or to a live local, and the handler is async-signal-safe.
        unsafe { libc::sigaction(signal, &action, std::ptr::null_mut()) };
    }
}

/// The signal handler that records `signal`, and wakes the thread of [`on_signal`] if there is one.
/// It must stay async-signal-safe, so it uses only atomics and `write`.
extern "C" fn record_signal(signal: i32) {
    CAUGHT_SIGNAL.store(signal, Ordering::SeqCst);
    let pipe = WAKE_UP_PIPE.load(Ordering::SeqCst);
    if pipe != NO_DESCRIPTOR {
        let byte = [0_u8];
        preserving_errno(|| {
            // SAFETY: the pipe is never closed, and the pointer and the length are those of `byte`.
            unsafe { libc::write(pipe, byte.as_ptr().cast(), byte.len()) };
        });
    }
}

/// Returns the signal that has asked this process to end, or `None` if none has been caught.
pub(crate) fn caught_signal() -> Option<i32> {
    match CAUGHT_SIGNAL.load(Ordering::SeqCst) {
        NO_SIGNAL => None,
        signal => Some(signal),
    }
}

/// Has `wake` called on a new thread once a signal is caught, or at once if a signal has already
/// been caught. This is for a wait that nothing else could end.
pub(crate) fn on_signal(wake: impl FnOnce() + Send + 'static) -> io::Result<()> {
    let (reader, writer) = io::pipe()?;
    WAKE_UP_PIPE.store(writer.into_raw_fd(), Ordering::SeqCst);
    std::thread::Builder::new().spawn(move || wake_at_signal(reader, wake))?;
    Ok(())
}

/// Blocks until a signal has been caught, and then calls `wake`. The signal handler writes a byte
/// to the pipe of `reader`.
fn wake_at_signal(mut reader: PipeReader, wake: impl FnOnce()) {
    if caught_signal().is_some() || reader.read_exact(&mut [0]).is_ok() {
        wake();
    }
    // The pipe stays open, since the handler of a later signal must still find a reader.
    std::mem::forget(reader);
}

/// Calls `work`, which is the main function of the runner, and returns its result. During `work`, a
/// write beyond `ulimit -f` fails with an error instead of killing the process.
pub(crate) fn run_as_runner<T>(work: fn() -> T) -> T {
    // The signal gets an empty handler. If it were ignored instead, children would inherit that.
    extern "C" fn do_nothing(_signal: i32) {}
    // SAFETY: the handler does nothing.
    unsafe { libc::signal(libc::SIGXFSZ, do_nothing as *const () as usize) };
    work()
}

#[cfg(test)]
mod tests {
    use std::fs::File;
    use std::io;

    use crate::plugin::host::unix::preserving_errno;

    #[test]
    fn a_call_that_fails_in_a_signal_handler_leaves_errno_as_it_was() {
        File::open("/dev/null/file").unwrap_err();
        preserving_errno(|| {
            let error = File::open("").unwrap_err();
            assert_eq!(error.raw_os_error(), Some(libc::ENOENT));
        });
        assert_eq!(
            io::Error::last_os_error().raw_os_error(),
            Some(libc::ENOTDIR)
        );
    }
}
