//! Makes those system calls for a program that are allowed in its own folder and nowhere else.
//!
//! Landlock does not cover modes, times or local sockets, and a seccomp filter cannot read a path.
//! Yet a linker has to make its output executable, and Python's `multiprocessing` connects to a
//! socket of its own. So such a call waits while the *supervisor*, a thread of the runner, checks
//! it. The supervisor then makes the call itself, on the very file that it has checked, so that the
//! program cannot swap the file meanwhile.
//!
//! C's `tmpfile` ignores `TMPDIR` and goes to `/tmp`, so the supervisor makes such files too. It
//! also lets a program tune a thread or a process by its id, if the id is one of the program's own.

use std::ffi::CString;
use std::fs::{self, File, Permissions};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard};
use std::{io, mem, ptr, thread};

use super::THREAD_STACK_SIZE;
use super::caller::permission_denied;
use super::listener::{Approval, Listener, PendingCall};
use super::request::{Request, TimeBytes};
use crate::model::Refusal;
use crate::plugin::host::unix::retry_syscall;

/// The bits of a mode that a program may set. The set-user-id bit and its like are left out, since
/// no program may leave a file that runs with the user's rights.
const ALLOWED_MODE_BITS: u32 = 0o777;

/// A handle on the thread that answers the calls of one host and its children. The thread ends once
/// all of those processes have ended.
#[derive(Clone)]
pub(super) struct SeccompSupervisor {
    state: Arc<Mutex<SharedState>>,
}

/// What the supervisor's thread shares with the executor that owns the host.
struct SharedState {
    /// The real paths at or below which the program may change files.
    writable_paths: Vec<PathBuf>,
    /// The last refusal that has been recorded and not yet taken.
    refusal: Option<Refusal>,
}

impl SeccompSupervisor {
    /// Starts a thread that answers the calls on `listener`. The program may change files at or
    /// below `writable_paths`, which must have no links in them.
    pub(super) fn start(listener: Listener, writable_paths: Vec<PathBuf>) -> io::Result<Self> {
        let state = SharedState {
            writable_paths,
            refusal: None,
        };
        let supervisor = Self {
            state: Arc::new(Mutex::new(state)),
        };
        let handle_for_thread = supervisor.clone();
        thread::Builder::new()
            .stack_size(THREAD_STACK_SIZE)
            .spawn(move || handle_for_thread.answer_all_calls(&listener))?;
        Ok(supervisor)
    }

    /// Replaces the paths at or below which the program may change files.
    pub(super) fn set_writable_paths(&self, writable_paths: Vec<PathBuf>) {
        self.lock_state().writable_paths = writable_paths;
    }

    /// Returns the last refusal that has been recorded since the previous call, if there is one.
    pub(super) fn take_refusal(&self) -> Option<Refusal> {
        self.lock_state().refusal.take()
    }

    fn lock_state(&self) -> MutexGuard<'_, SharedState> {
        self.state.lock().expect("the supervisor does not panic")
    }

    /// Answers calls until no process is left that could make one.
    fn answer_all_calls(&self, listener: &Listener) -> io::Result<()> {
        while let Some(call) = listener.next_call()? {
            // The filter hands over an `openat` only if it makes a temporary file without a name.
            // Answering fails if the caller has been killed meanwhile, which does no harm.
            if call.number != libc::SYS_openat {
                let _ = listener.answer(&call, self.decide(listener, &call));
            } else if let Err(error) = answer_with_temporary_file(listener, &call) {
                let _ = listener.answer(&call, Err(error));
            }
        }
        Ok(())
    }

    /// Decides about any `call` but `openat`. A call on a file or a socket that is allowed is also
    /// made here. `Err` is the error with which the call is to fail.
    fn decide(&self, listener: &Listener, call: &PendingCall) -> io::Result<Approval> {
        let request = Request::read(call)?;
        // If the caller was killed meanwhile, another process may have got its id. The request
        // would then have been read from that process.
        listener.ensure_still_pending(call)?;

        match request {
            Request::TuneOwnProcess => return Ok(Approval::Continue),
            Request::TuneOtherProcess => return Err(self.record_refusal(Refusal::Call)),
            Request::ForbiddenSocket => return Err(self.record_refusal(Refusal::Network)),
            Request::SetMode { file, mode } => {
                self.ensure_writable(&file)?;
                let permissions = Permissions::from_mode(mode & ALLOWED_MODE_BITS);
                fs::set_permissions(path_to_open_file(&file), permissions)?;
            }
            Request::SetTimes { file, times } => {
                self.ensure_writable(&file)?;
                set_times(&file, times.as_ref())?;
            }
            Request::Connect { socket, peer } => {
                // This refusal is not recorded, since the C library tries a local service without
                // being asked to.
                if !self.is_writable(&peer)? {
                    return Err(permission_denied());
                }
                connect_to_file(&socket, &peer)?;
            }
        }
        Ok(Approval::AlreadyDone)
    }

    /// Refuses, and records the refusal, if the program may not write `file`.
    fn ensure_writable(&self, file: &File) -> io::Result<()> {
        if self.is_writable(file)? {
            Ok(())
        } else {
            Err(self.record_refusal(Refusal::File))
        }
    }

    /// Returns whether `file` is at or below one of the paths that the program may change.
    fn is_writable(&self, file: &File) -> io::Result<bool> {
        let real_path = fs::read_link(path_to_open_file(file))?;
        let state = self.lock_state();
        let mut writable_paths = state.writable_paths.iter();
        Ok(writable_paths.any(|writable| real_path.starts_with(writable)))
    }

    /// Records `refusal` for the runner to report, and returns the error that the caller gets.
    fn record_refusal(&self, refusal: Refusal) -> io::Error {
        self.lock_state().refusal = Some(refusal);
        permission_denied()
    }
}

/// Answers a call of `openat` by giving the caller a new temporary file that has no name. After an
/// error, the call has not been answered.
fn answer_with_temporary_file(listener: &Listener, call: &PendingCall) -> io::Result<()> {
    let [_folder, _path_address, open_flags, ..] = call.args;
    let file = tempfile::tempfile()?;
    listener.answer_with_file(call, &file, open_flags)
}

/// Sets the access time and the modification time of `file`. `None` sets both to the present time.
fn set_times(file: &File, times: Option<&TimeBytes>) -> io::Result<()> {
    let times: *const libc::timespec = match times {
        Some(bytes) => bytes.as_ptr().cast(),
        None => ptr::null(),
    };
    // `futimens` refuses an `O_PATH` handle such as `file`, so it is named by its path in `/proc`.
    let path = CString::new(path_to_open_file(file))?;
    let no_flags = 0;
    // SAFETY: the path is a C string, and `times` is null or points to as many bytes as the kernel
    // reads.
    retry_syscall(|| unsafe { libc::utimensat(libc::AT_FDCWD, path.as_ptr(), times, no_flags) })?;
    Ok(())
}

/// Connects `socket` to the local socket whose file is `peer`.
fn connect_to_file(socket: &OwnedFd, peer: &File) -> io::Result<()> {
    // SAFETY: all zeroes is a valid `sockaddr_un`.
    let mut address: libc::sockaddr_un = unsafe { mem::zeroed() };
    address.sun_family = libc::AF_UNIX as _;
    let path = path_to_open_file(peer);
    for (slot, byte) in address.sun_path.iter_mut().zip(path.bytes()) {
        *slot = byte as _;
    }
    let size = mem::size_of_val(&address) as libc::socklen_t;
    // SAFETY: the pointer and the size are those of `address`.
    retry_syscall(|| unsafe {
        libc::connect(socket.as_raw_fd(), (&raw const address).cast(), size)
    })?;
    Ok(())
}

/// Returns a path that leads to this very `file`, whatever has become of the file's name.
fn path_to_open_file(file: &File) -> String {
    format!("/proc/self/fd/{}", file.as_raw_fd())
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use super::*;
    use crate::execute::Rules;
    use crate::execute::unix::sandbox::{protections, spawn_filtered_thread};
    use crate::support::paths;

    #[test]
    fn a_call_in_which_nobody_waits_any_more_is_not_made() {
        if protections().is_empty() {
            return;
        }
        let file = &tempfile::NamedTempFile::new().unwrap();
        let state = SharedState {
            writable_paths: vec![paths::canonical(file.path()).unwrap()],
            refusal: None,
        };
        let supervisor = SeccompSupervisor {
            state: Arc::new(Mutex::new(state)),
        };
        let mode_of_file = || file.as_file().metadata().unwrap().permissions().mode() & 0o777;

        let rules = Rules::default();
        thread::scope(|scope| {
            let (listener_sender, listener_receiver) = mpsc::channel();
            let (_end_sender, end_receiver) = mpsc::channel::<()>();
            spawn_filtered_thread(scope, &rules, move |listener| {
                listener_sender.send(listener).unwrap();
                for mode in [0o640, 0o700] {
                    let _ = file.as_file().set_permissions(Permissions::from_mode(mode));
                }
                // The thread lives on, so that its id still leads to a thread that has the file.
                let _ = end_receiver.recv();
                Ok(())
            })
            .unwrap();
            let Some(listener) = listener_receiver.recv().unwrap() else {
                return;
            };

            let pending = listener.next_call().unwrap().unwrap();
            let decision = supervisor.decide(&listener, &pending);
            listener.answer(&pending, decision).unwrap();
            assert_eq!(mode_of_file(), 0o640);

            let stale = listener.next_call().unwrap().unwrap();
            listener.answer(&stale, Err(permission_denied())).unwrap();
            assert!(supervisor.decide(&listener, &stale).is_err());
            assert_eq!(mode_of_file(), 0o640);
        });
    }
}
