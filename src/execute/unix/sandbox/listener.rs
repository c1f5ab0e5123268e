//! The descriptor on which a seccomp filter hands system calls over, and takes their answers.

use std::fs::File;
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::{io, mem};

use super::caller::Caller;
use crate::plugin::host::unix::{Interest, poll, retry_syscall};

/// The listener of a seccomp filter.
pub(super) struct Listener {
    descriptor: OwnedFd,
}

/// A system call in which a thread of a program waits for the supervisor's answer.
pub(super) struct PendingCall {
    /// The kernel's id for this call, by which the answer refers to it.
    id: u64,
    /// Which system call it is, such as `SYS_connect`.
    pub number: i64,
    pub args: [u64; 6],
    pub caller: Caller,
}

/// The answer to a call that is allowed.
pub(super) enum Approval {
    /// The supervisor has made the call itself, and the caller gets the result 0.
    AlreadyDone,
    /// The kernel is to make the call as usual.
    Continue,
}

impl Listener {
    /// Takes over the descriptor that the kernel has returned for a new filter.
    pub(super) fn new(descriptor: OwnedFd) -> Self {
        Self { descriptor }
    }

    /// Waits for the next call. Returns `None` once no process is left that could make a call.
    pub(super) fn next_call(&self) -> io::Result<Option<PendingCall>> {
        loop {
            let no_timeout = None;
            poll([Interest::Read(self.descriptor.as_fd())], no_timeout)?;
            if self.have_all_processes_ended()? {
                return Ok(None);
            }
            // Receiving fails if the caller has been killed meanwhile, which leaves nothing to
            // answer.
            if let Ok(call) = self.receive() {
                return Ok(Some(call));
            }
        }
    }

    /// Returns whether every process that had the filter has ended. It does not wait.
    fn have_all_processes_ended(&self) -> io::Result<bool> {
        // A hang-up is reported although no events are asked for.
        let mut entry = libc::pollfd {
            fd: self.descriptor.as_raw_fd(),
            events: 0,
            revents: 0,
        };
        let entry_count = 1;
        let timeout_ms = 0;
        // SAFETY: the pointer is to the one live entry.
        retry_syscall(|| unsafe { libc::poll(&raw mut entry, entry_count, timeout_ms) })?;
        Ok(entry.revents & libc::POLLHUP != 0)
    }

    /// Takes a waiting call from the kernel.
    fn receive(&self) -> io::Result<PendingCall> {
        // SAFETY: all zeroes is a valid `seccomp_notif`.
        let mut request: libc::seccomp_notif = unsafe { mem::zeroed() };
        let descriptor = self.descriptor.as_raw_fd();
        // SAFETY: the pointer is to the live request, and the kernel fills in no more than that.
        retry_syscall(|| unsafe {
            libc::ioctl(descriptor, libc::SECCOMP_IOCTL_NOTIF_RECV, &raw mut request)
        })?;
        Ok(PendingCall {
            id: request.id,
            number: i64::from(request.data.nr),
            args: request.data.args,
            caller: Caller::new(request.pid),
        })
    }

    /// Fails unless the caller still waits in `call`. If it does, the caller has lived all the
    /// time, so its id has not passed to another process.
    pub(super) fn ensure_still_pending(&self, call: &PendingCall) -> io::Result<()> {
        let descriptor = self.descriptor.as_raw_fd();
        // SAFETY: the pointer is to the live id, which the kernel only reads.
        retry_syscall(|| unsafe {
            libc::ioctl(
                descriptor,
                libc::SECCOMP_IOCTL_NOTIF_ID_VALID,
                &raw const call.id,
            )
        })?;
        Ok(())
    }

    /// Answers `call`, which lets the caller go on. If `decision` is an error, the call fails with
    /// that error's number, or with `EINVAL` if the error has no number.
    pub(super) fn answer(
        &self,
        call: &PendingCall,
        decision: io::Result<Approval>,
    ) -> io::Result<()> {
        let mut reply = libc::seccomp_notif_resp {
            id: call.id,
            val: 0,
            error: 0,
            flags: 0,
        };
        match decision {
            Ok(Approval::AlreadyDone) => {}
            Ok(Approval::Continue) => reply.flags = libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32,
            Err(error) => reply.error = -error.raw_os_error().unwrap_or(libc::EINVAL),
        }
        let descriptor = self.descriptor.as_raw_fd();
        // SAFETY: the pointer is to the live reply.
        retry_syscall(|| unsafe {
            libc::ioctl(descriptor, libc::SECCOMP_IOCTL_NOTIF_SEND, &raw mut reply)
        })?;
        Ok(())
    }

    /// Answers a `call` that opens a file by giving the caller a new descriptor for `file`. Of the
    /// `open_flags` that the caller has passed, only `O_CLOEXEC` has an effect.
    pub(super) fn answer_with_file(
        &self,
        call: &PendingCall,
        file: &File,
        open_flags: u64,
    ) -> io::Result<()> {
        let mut reply = libc::seccomp_notif_addfd {
            id: call.id,
            flags: libc::SECCOMP_ADDFD_FLAG_SEND as u32,
            srcfd: file.as_raw_fd() as u32,
            newfd: 0,
            newfd_flags: open_flags as u32 & libc::O_CLOEXEC as u32,
        };
        let descriptor = self.descriptor.as_raw_fd();
        // SAFETY: the pointer is to the live reply, whose file is open.
        retry_syscall(|| unsafe {
            libc::ioctl(descriptor, libc::SECCOMP_IOCTL_NOTIF_ADDFD, &raw mut reply)
        })?;
        Ok(())
    }
}
