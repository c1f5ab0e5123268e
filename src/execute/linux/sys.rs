//! The runner's calls of Linux: pipes, limits and signals.

use std::io;
use std::num::NonZeroUsize;
use std::os::fd::{AsFd, AsRawFd, IntoRawFd};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;
use std::sync::atomic::{AtomicI32, Ordering};
use std::sync::{LazyLock, Once};
use std::time::Duration;

use anyhow::{Context, Result};
pub(crate) use libc::SIGPIPE;

use super::host::Host;
use crate::execute::{Crash, End};
use crate::model::{Limits, Shortage};
use crate::plugin::host::linux::{get_limit, retry, set_limit};
use crate::plugin::protocol::Status;
use crate::support::os;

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

/// How many executors can work at once, with the open files that the system allows.
pub(crate) fn capacity() -> Result<NonZeroUsize> {
    const EACH: u64 = 28;
    const LEAST: u64 = 20 + EACH;
    let allowed = set_limit(libc::RLIMIT_NOFILE as _, 1 << 14);
    NonZeroUsize::new(((allowed + EACH).saturating_sub(LEAST) / EACH) as usize).with_context(|| {
        format!("`ulimit -n` allows {allowed} open files, and casebook needs {LEAST}; raise it")
    })
}

/// Readies `command` to be a host.
pub(super) fn configure_host(command: &mut Command) {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        // The room that a main stack may grow into is laid out at `exec`, by the limit of that moment.
        set_limit(libc::RLIMIT_STACK as _, u64::MAX);
        LazyLock::force(&KILLS_AT_START);
    });
    // In a group of its own, so that it lives through Ctrl-C to clear up.
    command.process_group(0);
}

static KILLS_AT_START: LazyLock<Option<u64>> = LazyLock::new(kills_for_memory);

fn kills_for_memory() -> Option<u64> {
    let counters = std::fs::read_to_string("/proc/vmstat").ok()?;
    counters.lines().find_map(|line| line.strip_prefix("oom_kill ")?.parse().ok())
}

/// Where this machine gives a program that has `end`ed less than its `limits` promise.
pub(super) fn shortages(limits: Limits, end: &End, host: &Host) -> Vec<Shortage> {
    let below = |limit: u64, promised: u64| (limit < promised).then_some(limit);
    let [stack, space, file, cpu] =
        [libc::RLIMIT_STACK, libc::RLIMIT_AS, libc::RLIMIT_FSIZE, libc::RLIMIT_CPU]
            .map(|resource| get_limit(resource as _));
    let space = space.rlim_cur.min(get_limit(libc::RLIMIT_DATA as _).rlim_cur);
    let was_killed = matches!(end, End::Crash(Crash::Killed, _));
    let wrote_files = || host.scratch.read_dir().is_ok_and(|mut files| files.next().is_some());
    let all = [
        // A plug-in makes up for this with a thread.
        below(stack.rlim_max, limits.memory).filter(|_| host.plugin.is_none()).map(Shortage::Stack),
        below(space, libc::RLIM_INFINITY).map(Shortage::AddressSpace),
        below(file.rlim_max, limits.output).map(Shortage::FileSize),
        below(cpu.rlim_cur, limits.time.as_secs() + 1)
            .map(|it| Shortage::CpuTime(Duration::from_secs(it))),
        (os::is_nearly_full(&host.scratch) && wrote_files())
            .then(|| Shortage::Disk(std::env::temp_dir())),
        (was_killed && kills_for_memory() > *KILLS_AT_START).then_some(Shortage::Memory),
    ];
    all.into_iter().flatten().collect()
}

pub(super) fn end_of(status: Status) -> End {
    // In the order of their numbers, from 1.
    const NAMES: &str = "HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM STKFLT \
                         CHLD CONT STOP TSTP TTIN TTOU URG XCPU XFSZ VTALRM PROF WINCH IO PWR SYS";
    let signal = match status {
        Status::Code(code) => return End::Code(code),
        Status::Signal(signal) => signal,
    };
    let crash = match signal {
        libc::SIGSEGV => Crash::BadAccess,
        libc::SIGABRT => Crash::Abort,
        libc::SIGKILL | libc::SIGXCPU => Crash::Killed,
        libc::SIGXFSZ => Crash::FileSize,
        _ => Crash::Other,
    };
    let name = NAMES.split(' ').nth(signal as usize - 1);
    End::Crash(crash, name.map_or_else(|| format!("signal {signal}"), |name| format!("SIG{name}")))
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
    set_limit(libc::RLIMIT_STACK as _, bytes);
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

/// Makes a write beyond `ulimit -f` an error. Unlike ignoring the signal, this is not inherited.
pub(crate) fn survive_file_limit() {
    extern "C" fn pass(_: i32) {}
    // SAFETY: the handler does nothing.
    unsafe { libc::signal(libc::SIGXFSZ, pass as *const () as usize) };
}

/// The signal that asked this process to end, if one did.
pub(crate) fn caught_signal() -> Option<i32> {
    Some(SIGNAL.load(Ordering::SeqCst)).filter(|&signal| signal != 0)
}
