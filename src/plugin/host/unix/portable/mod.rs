//! The portable back end, which macOS uses: process groups, `wait4`, resource limits and signal
//! handlers. Only the look at a running case differs between systems.

#[cfg(target_os = "macos")]
mod macos;
#[cfg(not(target_os = "macos"))]
mod posix;

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::{IntoRawFd, OwnedFd};
use std::sync::atomic::{AtomicI32, Ordering};
use std::time::{Duration, Instant};
use std::{mem, ptr};

#[cfg(target_os = "macos")]
pub(super) use self::macos::Group;
#[cfg(not(target_os = "macos"))]
pub(super) use self::posix::{Group, cpu_clock};
use super::supervisor::{SIGNALS, Usage, reap};
use super::{Backend, Pid, set_limit, set_nonblocking};
use crate::plugin::protocol::{Bounds, Status};

/// How long a killed group is waited for. What stays longer is a zombie that nobody has reaped.
const DYING: Duration = Duration::from_millis(100);

/// The pipe to which each signal writes its number.
static SIGNALLED: AtomicI32 = AtomicI32::new(-1);

pub(super) struct Portable;

impl Backend for Portable {
    fn become_host(&self) -> io::Result<File> {
        extern "C" fn pass_on(signal: i32) {
            // SAFETY: the pipe is never closed, and the byte is a live temporary.
            unsafe {
                libc::write(
                    SIGNALLED.load(Ordering::Relaxed),
                    [signal as u8].as_ptr().cast(),
                    1,
                )
            };
        }
        let (reader, writer) = io::pipe()?;
        set_nonblocking(&writer)?;
        SIGNALLED.store(writer.into_raw_fd(), Ordering::Relaxed);
        handle_signals(pass_on as *const () as usize);
        // SAFETY: `sigemptyset` initialises the set before anything reads it.
        unsafe {
            let mut none = mem::zeroed();
            libc::sigemptyset(&mut none);
            libc::sigprocmask(libc::SIG_SETMASK, &none, ptr::null_mut());
        }
        Ok(OwnedFd::from(reader).into())
    }

    fn next_signal(&self, mut signals: &File) -> io::Result<i32> {
        let mut number = [0];
        signals.read_exact(&mut number).map(|()| number[0].into())
    }

    /// macOS holds a main stack to 64 MiB, so every call gets a thread.
    fn become_child(&self, _: Pid, bounds: Bounds) -> bool {
        handle_signals(libc::SIG_DFL);
        // This ends a spinning process that has left the group, or outlived the host.
        let seconds = bounds.cpu.as_secs().saturating_add(2);
        set_limit(
            libc::RLIMIT_CPU as _,
            seconds.min(super::get_limit(libc::RLIMIT_CPU as _).soft),
        );
        false
    }

    fn kill_all(&self, child: Pid, usage: &mut Usage) -> Option<Status> {
        let mut reaped = reap(libc::WNOHANG, usage);
        if matches!(reaped, Ok(None)) {
            signal_group(child);
            // SAFETY: the call takes no pointer. The child is not reaped, so the id is still its own.
            unsafe { libc::kill(child.0, libc::SIGKILL) };
            reaped = reap(0, usage);
        }
        kill_group(child);
        reaped.ok().flatten().map(|(_, status)| status)
    }
}

/// Kills the process group that `leader` started, and waits until it is gone.
pub(crate) fn kill_group(leader: Pid) {
    let start = Instant::now();
    while signal_group(leader) && start.elapsed() < DYING {
        std::thread::sleep(Duration::from_micros(200));
    }
}

/// False if the group is empty, or on macOS has only zombies.
fn signal_group(leader: Pid) -> bool {
    // SAFETY: the call takes no pointer.
    unsafe { libc::killpg(leader.0, libc::SIGKILL) == 0 }
}

fn handle_signals(handler: usize) {
    for signal in SIGNALS {
        // SAFETY: all zeroes is a valid `sigaction`, the pointer is to that live local, and each
        // caller passes a disposition or a handler that only writes to a pipe.
        unsafe {
            let mut action: libc::sigaction = mem::zeroed();
            action.sa_sigaction = handler;
            action.sa_flags = libc::SA_RESTART | libc::SA_NOCLDSTOP;
            libc::sigaction(signal, &action, ptr::null_mut());
        }
    }
}
