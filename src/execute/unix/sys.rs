//! What the runner asks of Unix, beside running a job: limits, signals and `exec`.

use std::io;
use std::num::NonZeroUsize;
use std::os::fd::IntoRawFd;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::sync::atomic::{AtomicI32, Ordering};

use anyhow::{Context, Result};
pub(crate) use libc::SIGPIPE;

pub(crate) use super::sandbox::{protections, run_confined};
use crate::execute::{Crash, End, Traits};
use crate::plugin::host::unix::{is_portable, set_limit};
use crate::plugin::protocol::Status;

/// The main stack that a program must be linked with, in bytes, where it cannot get one as it
/// starts. It is the largest that the linker for Apple silicon allows.
pub(crate) const LINKED_STACK: Option<u64> = if cfg!(target_os = "macos") {
    Some(512 << 20)
} else {
    None
};

/// How many executors can work at once, with the open files that the system allows.
pub(crate) fn capacity() -> Result<NonZeroUsize> {
    const EACH: u64 = 44;
    const LEAST: u64 = 20 + EACH;
    // No more than this is granted on every version of macOS.
    let allowed = set_limit(libc::RLIMIT_NOFILE as _, 10_240);
    NonZeroUsize::new(((allowed + EACH).saturating_sub(LEAST) / EACH) as usize).with_context(|| {
        format!("`ulimit -n` allows {allowed} open files, and casebook needs {LEAST}; raise it")
    })
}

pub(super) fn end_of(status: Status) -> End {
    macro_rules! named {
        ($($signal:ident)*) => { [$((libc::$signal, stringify!($signal))),*] };
    }
    let names = named!(SIGHUP SIGINT SIGQUIT SIGILL SIGTRAP SIGABRT SIGBUS SIGFPE SIGKILL SIGUSR1 SIGSEGV
        SIGUSR2 SIGPIPE SIGALRM SIGTERM SIGXCPU SIGXFSZ SIGVTALRM SIGPROF SIGIO SIGSYS);
    let signal = match status {
        Status::Code(code) => return End::Code(code),
        Status::Signal(signal) => signal,
    };
    let crash = match signal {
        libc::SIGSEGV => Crash::BadAccess,
        libc::SIGBUS if cfg!(target_os = "macos") => Crash::BadAccess,
        libc::SIGABRT => Crash::Abort,
        libc::SIGKILL | libc::SIGXCPU => Crash::Killed,
        libc::SIGXFSZ => Crash::FileSize,
        _ => Crash::Other,
    };
    let name = names.iter().find(|(number, _)| *number == signal);
    End::Crash(
        crash,
        name.map_or_else(|| format!("signal {signal}"), |(_, name)| (*name).into()),
    )
}

/// This executable; on Linux even if it has been replaced since it started.
pub(crate) fn own_executable() -> PathBuf {
    let path = std::env::current_exe()
        .ok()
        .filter(|path| path.exists() || !cfg!(target_os = "linux"));
    path.unwrap_or_else(|| format!("/proc/{}/exe", std::process::id()).into())
}

/// Lets what is started from now on outlive this process. Here only a host's children are tied to it.
pub(crate) fn untie_children() -> io::Result<()> {
    Ok(())
}

/// Whether the system makes the first launch of a new executable wait while it scans that, as macOS
/// does. The portable back end acts alike everywhere, so that it can be tested.
pub(crate) fn scans_new_executables() -> bool {
    is_portable()
}

/// Replaces this process with `command`. It returns only on failure.
pub(crate) fn exec(command: &mut Command) -> io::Error {
    command.exec()
}

/// Ends this process as another has ended: with its code, or by its signal.
pub(crate) fn end_like(status: ExitStatus) -> ! {
    if let Some(signal) = status.signal() {
        set_limit(libc::RLIMIT_CORE as _, 0);
        // SAFETY: no handler is installed, and neither call takes a pointer.
        unsafe {
            libc::signal(signal, libc::SIG_DFL);
            libc::raise(signal);
        }
    }
    std::process::exit(status.code().unwrap_or(1))
}

/// The command for [`exec`] that starts `program` with a main stack of this size.
pub(crate) fn with_stack(program: &Path, _: Traits, bytes: u64) -> io::Result<Command> {
    set_limit(libc::RLIMIT_STACK as _, bytes);
    Ok(Command::new(program))
}

static SIGNAL: AtomicI32 = AtomicI32::new(0);
/// The pipe that a caught signal is announced on, if any.
static ALARM: AtomicI32 = AtomicI32::new(-1);

/// From now on a first `SIGINT`, `SIGTERM` or `SIGHUP` is only recorded. A second one kills.
pub(crate) fn catch_signals() {
    extern "C" fn record(signal: i32) {
        SIGNAL.store(signal, Ordering::SeqCst);
        if let alarm @ 0.. = ALARM.load(Ordering::SeqCst) {
            // SAFETY: the pipe is never closed, and the byte is a live local.
            unsafe { libc::write(alarm, [0_u8].as_ptr().cast(), 1) };
        }
    }
    for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP] {
        // SAFETY: all zeroes is a valid `sigaction`, the pointers are to a live local or null, and
        // the handler only uses atomics and `write`.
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

/// Has `wake` called once a signal is caught, for a wait that nothing else could end.
pub(crate) fn on_signal(wake: impl FnOnce() + Send + 'static) -> io::Result<()> {
    let (mut reader, writer) = io::pipe()?;
    ALARM.store(writer.into_raw_fd(), Ordering::SeqCst);
    let wait = move || {
        if caught_signal().is_some() || io::Read::read_exact(&mut reader, &mut [0]).is_ok() {
            wake();
        }
        // A later signal must still find a reader.
        std::mem::forget(reader);
    };
    std::thread::Builder::new().spawn(wait).map(drop)
}

/// Runs the runner's own work. In it, a write beyond `ulimit -f` is an error, by a handler that
/// is not inherited, as ignoring the signal would be.
pub(crate) fn as_runner<T>(work: fn() -> T) -> T {
    extern "C" fn pass(_: i32) {}
    // SAFETY: the handler does nothing.
    unsafe { libc::signal(libc::SIGXFSZ, pass as *const () as usize) };
    work()
}

/// The signal that asked this process to end, if one did.
pub(crate) fn caught_signal() -> Option<i32> {
    Some(SIGNAL.load(Ordering::SeqCst)).filter(|&signal| signal != 0)
}
