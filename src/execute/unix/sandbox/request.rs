//! Reads from a waiting program what its system call asks for. Nothing here changes anything.

use std::ffi::{CStr, CString};
use std::fs::File;
use std::os::fd::OwnedFd;
use std::{io, mem};

use super::caller::{Caller, Symlink, parent_of_process, permission_denied, process_of_thread};
use super::listener::PendingCall;
use super::seccomp::PROCESS_TUNING_CALLS;

/// A null pointer, as the argument of a system call.
const NULL_ADDRESS: u64 = 0;

/// The size in bytes of the two `timespec`s that hold an access time and a modification time.
const TIMES_SIZE: usize = 2 * mem::size_of::<libc::timespec>();

/// An access time and a modification time, as `utimensat` takes them.
pub(super) type TimeBytes = [u8; TIMES_SIZE];

/// What a call asks for, with all that the supervisor needs from the caller in order to decide it.
pub(super) enum Request {
    /// The call changes the limits or the scheduling of the caller's process or of a descendant.
    /// The kernel may make such a call: the id is no pointer, so the caller cannot change it.
    TuneOwnProcess,
    /// The call changes the limits or the scheduling of any other process.
    TuneOtherProcess,
    /// The call makes a socket of a kind that the program may not have.
    ForbiddenSocket,
    SetMode {
        file: File,
        mode: u32,
    },
    SetTimes {
        file: File,
        /// `None` means the present time.
        times: Option<TimeBytes>,
    },
    /// The call connects `socket` to the local socket whose file is `peer`.
    Connect {
        socket: OwnedFd,
        peer: File,
    },
}

impl Request {
    /// Reads any `call` but `openat`. `Err` is the error with which the call is to fail.
    pub(super) fn read(call: &PendingCall) -> io::Result<Self> {
        match call.number {
            #[cfg(target_arch = "x86_64")]
            libc::SYS_chmod => read_chmod(call),
            libc::SYS_fchmod => read_fchmod(call),
            libc::SYS_fchmodat => read_fchmodat(call),
            libc::SYS_utimensat => read_utimensat(call),
            libc::SYS_connect => read_connect(call),
            libc::SYS_setpriority => {
                let [_which, target_id, ..] = call.args;
                read_tuning(&call.caller, target_id)
            }
            number if PROCESS_TUNING_CALLS.contains(&number) => {
                let [target_id, ..] = call.args;
                read_tuning(&call.caller, target_id)
            }
            // The filter hands over no other calls but those that make a forbidden socket.
            _ => Ok(Self::ForbiddenSocket),
        }
    }
}

/// Reads a call that changes the limits or the scheduling of the thread `target_id`.
fn read_tuning(caller: &Caller, target_id: u64) -> io::Result<Request> {
    let caller_process = caller.process_id()?;
    // The loop walks up from the target, and ends with an error above the topmost process.
    let mut ancestor = process_of_thread(target_id as u32);
    while let Ok(process) = ancestor {
        if process == caller_process {
            return Ok(Request::TuneOwnProcess);
        }
        ancestor = parent_of_process(process);
    }
    Ok(Request::TuneOtherProcess)
}

/// Reads the call `chmod(path, mode)`.
#[cfg(target_arch = "x86_64")]
fn read_chmod(call: &PendingCall) -> io::Result<Request> {
    let [path_address, mode, ..] = call.args;
    let caller = &call.caller;
    Ok(Request::SetMode {
        file: caller.file_by_path_at_address(libc::AT_FDCWD, path_address, Symlink::Follow)?,
        mode: mode as u32,
    })
}

/// Reads the call `fchmod(descriptor, mode)`.
fn read_fchmod(call: &PendingCall) -> io::Result<Request> {
    let [descriptor, mode, ..] = call.args;
    Ok(Request::SetMode {
        file: call.caller.file_by_descriptor(descriptor as i32)?,
        mode: mode as u32,
    })
}

/// Reads the call `fchmodat(folder, path, mode)`.
fn read_fchmodat(call: &PendingCall) -> io::Result<Request> {
    let [folder, path_address, mode, ..] = call.args;
    let caller = &call.caller;
    Ok(Request::SetMode {
        file: caller.file_by_path_at_address(folder as i32, path_address, Symlink::Follow)?,
        mode: mode as u32,
    })
}

/// Reads the call `utimensat(descriptor, path, times, flags)`. With a null path, the call is about
/// the file of the descriptor itself.
fn read_utimensat(call: &PendingCall) -> io::Result<Request> {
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

    let mut times = None;
    if times_address != NULL_ADDRESS {
        let mut bytes = [0; TIMES_SIZE];
        caller.read_memory(times_address, &mut bytes)?;
        times = Some(bytes);
    }
    Ok(Request::SetTimes { file, times })
}

/// Reads the call `connect(socket, address, length)`. Fails unless the address is the path of a
/// file.
fn read_connect(call: &PendingCall) -> io::Result<Request> {
    let [socket, address, address_length, ..] = call.args;
    let caller = &call.caller;
    let peer_path = read_socket_path(caller, address, address_length)?;
    // An empty path stands for an abstract socket, which has no name in any folder.
    if peer_path.is_empty() {
        return Err(permission_denied());
    }
    let peer = caller.file_by_path(libc::AT_FDCWD, &peer_path, Symlink::Follow)?;
    let socket = caller.duplicate_descriptor(socket as i32)?;
    Ok(Request::Connect { socket, peer })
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
