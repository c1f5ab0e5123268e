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

use std::ffi::{CStr, CString};
use std::fs::{self, File, Permissions};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard};
use std::{io, mem, ptr, thread};

use super::THREAD_STACK_SIZE;
use super::caller::{Caller, Symlink, parent_of_process, permission_denied, process_of_thread};
use super::listener::{Approval, Listener, PendingCall};
use super::seccomp::PROCESS_TUNING_CALLS;
use crate::model::Refusal;
use crate::plugin::host::unix::retry_syscall;

/// The bits of a mode that a program may set. The set-user-id bit and its like are left out, since
/// no program may leave a file that runs with the user's rights.
const ALLOWED_MODE_BITS: u32 = 0o777;

/// A null pointer, as the argument of a system call.
const NULL_ADDRESS: u64 = 0;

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
            // Answering fails if the caller has been killed meanwhile, which does no harm.
            if call.number != libc::SYS_openat {
                let _ = listener.answer(&call, self.decide(&call));
            } else if let Err(error) = answer_with_temporary_file(listener, &call) {
                let _ = listener.answer(&call, Err(error));
            }
        }
        Ok(())
    }

    /// Decides about any `call` but `openat`. A call on a file or a socket that is allowed is also
    /// made here. `Err` is the error with which the call is to fail.
    fn decide(&self, call: &PendingCall) -> io::Result<Approval> {
        if PROCESS_TUNING_CALLS.contains(&call.number) {
            let [target_id, ..] = call.args;
            return self.check_tuning(&call.caller, target_id);
        }
        if call.number == libc::SYS_setpriority {
            let [_which, target_id, ..] = call.args;
            return self.check_tuning(&call.caller, target_id);
        }

        match call.number {
            #[cfg(target_arch = "x86_64")]
            libc::SYS_chmod => self.chmod(call)?,
            libc::SYS_fchmod => self.fchmod(call)?,
            libc::SYS_fchmodat => self.fchmodat(call)?,
            libc::SYS_utimensat => self.utimensat(call)?,
            libc::SYS_connect => self.connect(call)?,
            // The filter hands over no other calls but those that make a forbidden socket.
            _ => return Err(self.record_refusal(Refusal::Network)),
        }
        Ok(Approval::AlreadyDone)
    }

    /// Allows a call that changes the limits or the scheduling of the thread `target_id`, if that
    /// thread belongs to the caller's process or to a descendant of it. Otherwise refuses the call.
    ///
    /// The kernel may make the call itself: the id is no pointer, so the caller cannot change it
    /// after this check.
    fn check_tuning(&self, caller: &Caller, target_id: u64) -> io::Result<Approval> {
        let caller_process = caller.process_id()?;
        // The loop walks up from the target, and ends with an error above the topmost process.
        let mut ancestor = process_of_thread(target_id as u32);
        while let Ok(process) = ancestor {
            if process == caller_process {
                return Ok(Approval::Continue);
            }
            ancestor = parent_of_process(process);
        }
        Err(self.record_refusal(Refusal::Call))
    }

    /// Makes the call `chmod(path, mode)` for the caller, if the program may write the file.
    #[cfg(target_arch = "x86_64")]
    fn chmod(&self, call: &PendingCall) -> io::Result<()> {
        let [path_address, mode, ..] = call.args;
        let caller = &call.caller;
        let file = caller.file_by_path_at_address(libc::AT_FDCWD, path_address, Symlink::Follow)?;
        self.set_mode(&file, mode)
    }

    /// Makes the call `fchmod(descriptor, mode)` for the caller, if the program may write the file.
    fn fchmod(&self, call: &PendingCall) -> io::Result<()> {
        let [descriptor, mode, ..] = call.args;
        let file = call.caller.file_by_descriptor(descriptor as i32)?;
        self.set_mode(&file, mode)
    }

    /// Makes the call `fchmodat(folder, path, mode)` for the caller, if the program may write the
    /// file.
    fn fchmodat(&self, call: &PendingCall) -> io::Result<()> {
        let [folder, path_address, mode, ..] = call.args;
        let caller = &call.caller;
        let file = caller.file_by_path_at_address(folder as i32, path_address, Symlink::Follow)?;
        self.set_mode(&file, mode)
    }

    /// Sets the mode of `file`, or refuses if the program may not write the file.
    fn set_mode(&self, file: &File, mode: u64) -> io::Result<()> {
        if !self.is_writable(file)? {
            return Err(self.record_refusal(Refusal::File));
        }
        let permissions = Permissions::from_mode(mode as u32 & ALLOWED_MODE_BITS);
        fs::set_permissions(path_to_open_file(file), permissions)
    }

    /// Makes the call `utimensat(descriptor, path, times, flags)` for the caller, if the program
    /// may write the file. With a null path, the call is about the file of the descriptor itself.
    fn utimensat(&self, call: &PendingCall) -> io::Result<()> {
        let [descriptor, path_address, times_address, flags, ..] = call.args;
        let caller = &call.caller;
        let symlink = if flags as i32 & libc::AT_SYMLINK_NOFOLLOW == 0 {
            Symlink::Follow
        } else {
            Symlink::NoFollow
        };
        let file = if path_address == NULL_ADDRESS {
            caller.file_by_descriptor(descriptor as i32)?
        } else {
            caller.file_by_path_at_address(descriptor as i32, path_address, symlink)?
        };

        if !self.is_writable(&file)? {
            return Err(self.record_refusal(Refusal::File));
        }
        set_times(&file, caller, times_address)
    }

    /// Makes the call `connect(socket, address, length)` for the caller, if the address is the path
    /// of a local socket in a place where the program may write.
    ///
    /// A refusal is not recorded, since the C library tries a local service without being asked to.
    fn connect(&self, call: &PendingCall) -> io::Result<()> {
        let [socket, address, address_length, ..] = call.args;
        let peer_path = read_socket_path(&call.caller, address, address_length)?;
        // An empty path stands for an abstract socket, which has no name in any folder.
        if peer_path.is_empty() {
            return Err(permission_denied());
        }
        let caller = &call.caller;
        let peer = caller.file_by_path(libc::AT_FDCWD, &peer_path, Symlink::Follow)?;
        if !self.is_writable(&peer)? {
            return Err(permission_denied());
        }
        let socket = caller.duplicate_descriptor(socket as i32)?;
        connect_to_file(&socket, &peer)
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

/// Sets the access time and the modification time of `file` to the two `timespec`s at
/// `times_address` in the caller's memory. A null address sets both to the present time.
fn set_times(file: &File, caller: &Caller, times_address: u64) -> io::Result<()> {
    let mut time_bytes = [0; 2 * mem::size_of::<libc::timespec>()];
    let times: *const libc::timespec = if times_address == NULL_ADDRESS {
        ptr::null()
    } else {
        caller.read_memory(times_address, &mut time_bytes)?;
        time_bytes.as_ptr().cast()
    };
    let path = CString::new(path_to_open_file(file))?;
    let no_flags = 0;
    // SAFETY: the path is a C string, and `times` is null or points to as many bytes as the kernel
    // reads.
    retry_syscall(|| unsafe { libc::utimensat(libc::AT_FDCWD, path.as_ptr(), times, no_flags) })?;
    Ok(())
}

/// Returns the path in the `sockaddr_un` of `length` bytes at `address` in the caller's memory.
fn read_socket_path(caller: &Caller, address: u64, length: u64) -> io::Result<CString> {
    const MAX_LENGTH: usize = mem::size_of::<libc::sockaddr_un>();
    // The extra byte stays zero, and ends a path that fills the whole struct.
    let mut bytes = [0; MAX_LENGTH + 1];
    let length = (length as usize).min(MAX_LENGTH);
    caller.read_memory(address, &mut bytes[..length])?;

    let path_bytes = &bytes[mem::offset_of!(libc::sockaddr_un, sun_path)..];
    let path = CStr::from_bytes_until_nul(path_bytes).map_err(io::Error::other)?;
    Ok(path.to_owned())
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
