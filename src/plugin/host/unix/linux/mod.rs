//! The back end of Linux. As a subreaper with `/proc`, it sees and reaches every descendant.

mod tree;

use std::ffi::c_char;
use std::fs::File;
use std::io::{self, Read};
use std::os::fd::{AsRawFd, FromRawFd};
use std::time::Duration;
use std::{mem, ptr};

pub(super) use self::tree::Descendants;
use super::supervisor::{SIGNALS, Usage, reap};
use super::{Backend, Pid, child, retry};
use crate::plugin::protocol::{Bounds, NOTES, Status};

pub(super) struct Linux;

impl Backend for Linux {
    fn become_host(&self) -> io::Result<File> {
        let set = signal_set(&SIGNALS);
        // SAFETY: each pointer is to a live set, and the descriptor is new, so nothing else owns it.
        unsafe {
            retry(|| libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1))?;
            // If this were ignored, as a parent can arrange, children would leave no status.
            libc::signal(libc::SIGCHLD, libc::SIG_DFL);
            libc::sigprocmask(libc::SIG_BLOCK, &set, ptr::null_mut());
            Ok(File::from_raw_fd(retry(|| {
                libc::signalfd(-1, &set, libc::SFD_CLOEXEC)
            })?))
        }
    }

    fn next_signal(&self, mut signals: &File) -> io::Result<i32> {
        let mut record = [0; mem::size_of::<libc::signalfd_siginfo>()];
        signals.read_exact(&mut record)?;
        Ok(i32::from_ne_bytes([
            record[0], record[1], record[2], record[3],
        ]))
    }

    /// It sets no `RLIMIT_CPU`: with one, a solution's own CPU clock advances only at scheduler ticks.
    fn become_child(&self, host: Pid, _: Bounds) -> bool {
        // SAFETY: the only pointer is to a live set.
        unsafe {
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
            if libc::getppid() != host.0 {
                libc::_exit(1);
            }
            libc::sigprocmask(libc::SIG_SETMASK, &signal_set(&[]), ptr::null_mut());
        }
        true
    }

    /// A resident peak outlives `exec`, so the host's own code is first put out of the child's.
    unsafe fn exec(&self, argv: &[*const c_char], ruleset: Option<File>) -> io::Error {
        unsafe extern "C" {
            static __executable_start: u8;
            static etext: u8;
        }
        if let Some(notes) = child::notes_descriptor() {
            // SAFETY: a new child has one thread. The flag keeps the pipe open across `exec`.
            unsafe {
                libc::fcntl(notes, libc::F_SETFD, 0);
                std::env::set_var(NOTES, child::path_of(notes));
            }
        }
        // In the sandbox, this could no longer be opened.
        let peak = File::options().write(true).open("/proc/self/clear_refs");
        let peak = peak.as_ref().map_or(-1, AsRawFd::as_raw_fd);
        if let Some(Err(error)) = ruleset.map(|ruleset| child::enter_ruleset(ruleset.as_raw_fd())) {
            return error;
        }
        // Any function of ours that ran after the pages were dropped would bring some back.
        let code = (&raw const __executable_start)
            .cast_mut()
            .cast::<libc::c_void>();
        let code_len = (&raw const etext).addr() - code.addr();
        let reset = c"5".as_ptr().cast();
        let program = argv[0];
        let argv = argv.as_ptr();
        // SAFETY: the range is this executable's read-only code, which is read again when it is
        // needed. `reset` is a constant, and the caller has promised the rest.
        unsafe {
            libc::madvise(code, code_len, libc::MADV_DONTNEED);
            libc::write(peak, reset, 1);
            libc::execvp(program, argv);
        }
        io::Error::last_os_error()
    }

    fn kill_all(&self, child: Pid, usage: &mut Usage) -> Option<Status> {
        let mut found = None;
        // As the subreaper, we have a child for as long as we have any descendant.
        while let Ok(reaped) = reap(libc::WNOHANG | libc::__WALL, usage) {
            match reaped {
                Some((pid, status)) if pid == child => found = Some(status),
                Some(_) => {}
                None => {
                    for member in tree::descendants(Pid::own()) {
                        // SAFETY: the call takes no pointer.
                        unsafe { libc::kill(member.pid.0, libc::SIGKILL) };
                    }
                    std::thread::sleep(Duration::from_micros(200));
                }
            }
        }
        found
    }
}

fn signal_set(signals: &[i32]) -> libc::sigset_t {
    // SAFETY: `sigemptyset` initialises the set before anything reads it.
    unsafe {
        let mut set = mem::zeroed();
        libc::sigemptyset(&mut set);
        for &signal in signals {
            libc::sigaddset(&mut set, signal);
        }
        set
    }
}
