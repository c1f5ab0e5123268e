//! The back end of Linux. The host is a *subreaper*: it becomes the parent of any descendant whose
//! own parent has ended. So the host can find every descendant in `/proc`, and can reap them all.

mod tree;

use std::ffi::{CStr, c_char, c_void};
use std::fs::File;
use std::io::{self, Read};
use std::os::fd::{AsRawFd, FromRawFd};
use std::time::Duration;
use std::{mem, ptr};

pub(super) use self::tree::DescendantsMonitor;
use super::supervisor::{HOST_SIGNALS, ReapedUsage, reap_one};
use super::{HostBackend, NO_DESCRIPTOR, Pid, child, retry_syscall};
use crate::plugin::protocol::{ChildStatus, HostLimits, NOTES_VARIABLE};

/// How long killed processes are given to end before the host looks for them again.
const KILL_RETRY_INTERVAL: Duration = Duration::from_micros(200);

/// Writing this one byte to `/proc/self/clear_refs` resets the process's peak of resident memory.
const RESET_PEAK_COMMAND: &CStr = c"5";

// The linker puts these symbols at the start and at the end of the executable's code.
unsafe extern "C" {
    static __executable_start: u8;
    static etext: u8;
}

pub(super) struct LinuxBackend;

impl HostBackend for LinuxBackend {
    /// Makes this process a subreaper, blocks the host's signals, and returns a `signalfd` from
    /// which those signals can be read.
    fn become_host(&self) -> io::Result<File> {
        let signals = signal_set(&HOST_SIGNALS);
        // SAFETY: each pointer is to the live set above. The descriptor is new, so nothing else
        // owns it.
        unsafe {
            retry_syscall(|| libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1))?;
            // The parent may have left `SIGCHLD` ignored, and then children would leave no status.
            libc::signal(libc::SIGCHLD, libc::SIG_DFL);
            libc::sigprocmask(libc::SIG_BLOCK, &signals, ptr::null_mut());
            let descriptor =
                retry_syscall(|| libc::signalfd(NO_DESCRIPTOR, &signals, libc::SFD_CLOEXEC))?;
            Ok(File::from_raw_fd(descriptor))
        }
    }

    fn next_signal(&self, mut signals: &File) -> io::Result<i32> {
        let mut record = [0; size_of::<libc::signalfd_siginfo>()];
        signals.read_exact(&mut record)?;
        // The first field of the record is the signal's number.
        let number = [record[0], record[1], record[2], record[3]];
        Ok(i32::from_ne_bytes(number))
    }

    /// Makes the child die when the host dies, and unblocks the signals that the host has blocked.
    ///
    /// No `RLIMIT_CPU` is set. With that limit, a solution's own CPU clock would advance only at
    /// the ticks of the scheduler.
    fn become_child(&self, host: Pid, _limits: HostLimits) {
        // SAFETY: the only pointer that is not null is to a live set.
        unsafe {
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
            // If the host died before the call above, the signal will never come.
            if libc::getppid() != host.0 {
                libc::_exit(1);
            }
            libc::sigprocmask(libc::SIG_SETMASK, &signal_set(&[]), ptr::null_mut());
        }
    }

    fn can_use_main_stack(&self) -> bool {
        true
    }

    /// Replaces this child with the program `argv`. If there is a `ruleset`, the Landlock rules on
    /// which files the program may touch, the child first enters it. Returns only if a step fails.
    ///
    /// A process keeps its peak of resident memory across `exec`. So the host's code is first
    /// dropped from the child's memory and the peak is reset, or that code would count as the
    /// program's memory.
    unsafe fn exec(&self, argv: &[*const c_char], ruleset: Option<File>) -> io::Error {
        // casebook may have added a few lines to the program (a probe), which tell the runner of a
        // refused allocation. They write to the pipe for notes, and find it through a variable.
        if let Some(notes_pipe) = child::notes_pipe() {
            // SAFETY: a new child has one thread, and `fcntl` takes no pointer.
            unsafe {
                // Clearing the descriptor's flags keeps the pipe open across `exec`.
                libc::fcntl(notes_pipe, libc::F_SETFD, 0);
                std::env::set_var(NOTES_VARIABLE, child::path_of_descriptor(notes_pipe));
            }
        }

        // A write to this file resets the peak. The file is opened before the ruleset is entered,
        // because the ruleset forbids opening it.
        let clear_refs = File::options().write(true).open("/proc/self/clear_refs");
        let clear_refs_descriptor = match &clear_refs {
            Ok(file) => file.as_raw_fd(),
            Err(_) => NO_DESCRIPTOR,
        };
        if let Some(ruleset) = ruleset
            && let Err(error) = child::enter_ruleset(ruleset.as_raw_fd())
        {
            return error;
        }

        // All arguments are computed beforehand. Any function of this executable that ran after
        // `madvise` would bring some of the dropped pages back.
        let code_start = (&raw const __executable_start).cast_mut().cast::<c_void>();
        let code_len = (&raw const etext).addr() - code_start.addr();
        let reset_command = RESET_PEAK_COMMAND.as_ptr().cast();
        let program = argv[0];
        let argv_pointer = argv.as_ptr();
        // SAFETY: the range is this executable's read-only code, which the system reads in again
        // when it is needed. `reset_command` is a constant of at least one byte. The caller has
        // promised that `argv` holds at least one live C string, and ends with a null pointer.
        unsafe {
            libc::madvise(code_start, code_len, libc::MADV_DONTNEED);
            libc::write(clear_refs_descriptor, reset_command, 1);
            libc::execvp(program, argv_pointer);
        }
        io::Error::last_os_error()
    }

    /// Kills and reaps the host's descendants until none is left. Returns the status of `child` if
    /// it was among the reaped processes.
    fn kill_all(&self, child: Pid, usage: &mut ReapedUsage) -> Option<ChildStatus> {
        let mut child_status = None;
        // A subreaper has a child for as long as it has any descendant. So `reap_one` fails only
        // when all descendants are gone.
        while let Ok(reaped) = reap_one(libc::WNOHANG | libc::__WALL, usage) {
            match reaped {
                Some(process) if process.pid == child => child_status = Some(process.status),
                Some(_) => {}
                // No process has ended, so some are still running.
                None => {
                    kill_descendants();
                    std::thread::sleep(KILL_RETRY_INTERVAL);
                }
            }
        }
        child_status
    }
}

/// Sends `SIGKILL` to every process below this process.
fn kill_descendants() {
    for process in tree::descendants(Pid::current()) {
        // SAFETY: the call takes no pointer.
        unsafe { libc::kill(process.pid.0, libc::SIGKILL) };
    }
}

/// Returns the given signals as a set in the system's own form.
fn signal_set(signals: &[i32]) -> libc::sigset_t {
    // SAFETY: `sigemptyset` initialises the set before anything reads the set.
    unsafe {
        let mut set = mem::zeroed();
        libc::sigemptyset(&mut set);
        for &signal in signals {
            libc::sigaddset(&mut set, signal);
        }
        set
    }
}
