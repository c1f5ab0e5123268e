//! Makes the calls for a program that are right in its own folder and wrong anywhere else.
//!
//! Landlock does not cover modes, times or local sockets, and a filter cannot read a path. Yet a
//! linker has to make its output executable, and Python's `multiprocessing` connects to a socket
//! of its own. So such a call waits while a thread of the runner looks at it. The deputy makes the
//! call itself, on the file that it has checked, so the program cannot swap that meanwhile.
//!
//! C's `tmpfile` ignores `TMPDIR` and goes to `/tmp`, so the deputy makes such files too. And it
//! lets a program tune a thread or a process by its id, if that is the program's own.

use std::ffi::{CStr, CString, OsStr};
use std::fs::{self, File, Permissions};
use std::os::fd::{AsFd, AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};
use std::{io, mem, ptr, thread};

use super::calls::TUNING;
use crate::model::Refusal;
use crate::plugin::host::unix::{Interest, poll, retry};

/// The runner's handle on the thread that serves one host. That ends once the host has.
pub(super) struct Deputy(Arc<Mutex<Orders>>);

struct Orders {
    /// The real paths of the folders in which it acts.
    writable: Vec<PathBuf>,
    refusal: Option<Refusal>,
}

impl Deputy {
    pub(super) fn start(listener: OwnedFd, writable: Vec<PathBuf>) -> io::Result<Self> {
        let orders = Arc::new(Mutex::new(Orders {
            writable,
            refusal: None,
        }));
        let own = Self(Arc::clone(&orders));
        thread::Builder::new()
            .stack_size(256 << 10)
            .spawn(move || own.serve(&listener))?;
        Ok(Self(orders))
    }

    pub(super) fn act_in(&self, writable: Vec<PathBuf>) {
        self.orders().writable = writable;
    }

    pub(super) fn take_refusal(&self) -> Option<Refusal> {
        self.orders().refusal.take()
    }

    fn orders(&self) -> MutexGuard<'_, Orders> {
        self.0.lock().expect("no deputy panicked")
    }

    fn serve(&self, listener: &OwnedFd) -> io::Result<()> {
        loop {
            poll([Interest::Read(listener.as_fd())], None)?;
            if is_deserted(listener)? {
                return Ok(());
            }
            // A caller that has been killed meanwhile leaves nothing to receive or to answer.
            let Ok(request) = receive(listener) else {
                continue;
            };
            let call = Call {
                thread: request.pid,
                args: request.data.args,
            };
            let number = i64::from(request.data.nr);
            let outcome = match number {
                libc::SYS_openat => match give_temporary_file(listener, request.id, call.args[2]) {
                    Ok(()) => continue,
                    Err(error) => Err(error),
                },
                libc::SYS_setpriority => self.allow_tuning(&call, call.args[1]),
                _ if TUNING.contains(&number) => self.allow_tuning(&call, call.args[0]),
                _ => self.carry_out(number, &call).map(|()| Reply::Done),
            };
            let _ = answer(listener, request.id, outcome);
        }
    }

    /// The id of the `target` is no pointer, so the caller cannot change it while it waits.
    fn allow_tuning(&self, call: &Call, target: u64) -> io::Result<Reply> {
        let caller = id_in_status(call.thread, "Tgid:")?;
        let mut next = id_in_status(target as u32, "Tgid:");
        while let Ok(process) = next {
            if process == caller {
                return Ok(Reply::GoAhead);
            }
            next = id_in_status(process, "PPid:");
        }
        Err(self.refuse(Refusal::Call))
    }

    fn carry_out(&self, number: i64, call: &Call) -> io::Result<()> {
        let [first, second, third, fourth, ..] = call.args;
        match number {
            #[cfg(target_arch = "x86_64")]
            libc::SYS_chmod => self.set_mode(&call.file_at(libc::AT_FDCWD, first, 0)?, second),
            libc::SYS_fchmod => self.set_mode(&call.open_file(first as i32)?, second),
            libc::SYS_fchmodat => self.set_mode(&call.file_at(first as i32, second, 0)?, third),
            libc::SYS_utimensat if second == 0 => {
                self.set_times(&call.open_file(first as i32)?, call, third)
            }
            libc::SYS_utimensat => self.set_times(
                &call.file_at(first as i32, second, fourth as i32)?,
                call,
                third,
            ),
            libc::SYS_connect => self.connect(call),
            _ => Err(self.refuse(Refusal::Network)),
        }
    }

    fn refuse(&self, refusal: Refusal) -> io::Error {
        self.orders().refusal = Some(refusal);
        denial()
    }

    fn is_writable(&self, file: &File) -> io::Result<bool> {
        let place = fs::read_link(path_of(file))?;
        Ok(self
            .orders()
            .writable
            .iter()
            .any(|folder| place.starts_with(folder)))
    }

    fn set_mode(&self, file: &File, mode: u64) -> io::Result<()> {
        if !self.is_writable(file)? {
            return Err(self.refuse(Refusal::File));
        }
        // No program may leave a file that runs with the user's rights.
        fs::set_permissions(path_of(file), Permissions::from_mode(mode as u32 & 0o777))
    }

    /// The two times are at the address `times` of the caller. With none there, both are now.
    fn set_times(&self, file: &File, call: &Call, times: u64) -> io::Result<()> {
        if !self.is_writable(file)? {
            return Err(self.refuse(Refusal::File));
        }
        let mut bytes = [0; 2 * mem::size_of::<libc::timespec>()];
        let mut given = ptr::null();
        if times != 0 {
            call.memory()?.read_exact_at(&mut bytes, times)?;
            given = bytes.as_ptr().cast();
        }
        let path = CString::new(path_of(file))?;
        // SAFETY: the path is a C string, and the times are null or as long as the kernel reads.
        retry(|| unsafe { libc::utimensat(libc::AT_FDCWD, path.as_ptr(), given, 0) }).map(drop)
    }

    /// The C library tries a local service of its own accord, so a refusal here is not recorded.
    fn connect(&self, call: &Call) -> io::Result<()> {
        let [socket, address, len, ..] = call.args;
        let mut bytes = [0; mem::size_of::<libc::sockaddr_un>() + 1];
        let len = (len as usize).min(bytes.len() - 1);
        call.memory()?.read_exact_at(&mut bytes[..len], address)?;
        let name = &bytes[mem::offset_of!(libc::sockaddr_un, sun_path)..];
        let name = CStr::from_bytes_until_nul(name).map_err(io::Error::other)?;
        // An abstract socket has no name in any folder.
        if name.is_empty() {
            return Err(denial());
        }
        let peer = call.file_named(libc::AT_FDCWD, name, 0)?;
        if !self.is_writable(&peer)? {
            return Err(denial());
        }
        let socket = call.copy_of(socket as i32)?;
        // SAFETY: all zeroes is a valid address.
        let mut checked: libc::sockaddr_un = unsafe { mem::zeroed() };
        checked.sun_family = libc::AF_UNIX as _;
        for (place, byte) in checked.sun_path.iter_mut().zip(path_of(&peer).bytes()) {
            *place = byte as _;
        }
        let size = mem::size_of_val(&checked) as libc::socklen_t;
        // SAFETY: the pointer and the size are those of `checked`.
        retry(|| unsafe { libc::connect(socket.as_raw_fd(), (&raw const checked).cast(), size) })
            .map(drop)
    }
}

/// What becomes of a call that is not refused.
enum Reply {
    /// The deputy has made it.
    Done,
    /// The kernel makes it.
    GoAhead,
}

/// A call that a thread is waiting in.
struct Call {
    thread: u32,
    args: [u64; 6],
}

impl Call {
    fn in_proc(&self, name: &str) -> PathBuf {
        format!("/proc/{}/{name}", self.thread).into()
    }

    fn memory(&self) -> io::Result<File> {
        File::open(self.in_proc("mem"))
    }

    fn open_file(&self, descriptor: i32) -> io::Result<File> {
        hold(&self.in_proc(&format!("fd/{descriptor}")), 0)
    }

    /// The file whose name is at an address of the caller.
    fn file_at(&self, folder: i32, address: u64, flags: i32) -> io::Result<File> {
        let mut bytes = [0; libc::PATH_MAX as usize];
        let len = self.memory()?.read_at(&mut bytes, address)?;
        let name = CStr::from_bytes_until_nul(&bytes[..len]).map_err(io::Error::other)?;
        self.file_named(folder, name, flags)
    }

    /// The file that the caller means by `name`, from its open `folder` on.
    fn file_named(&self, folder: i32, name: &CStr, flags: i32) -> io::Result<File> {
        let name = Path::new(OsStr::from_bytes(name.to_bytes()));
        let path = match name.strip_prefix("/proc/self") {
            Ok(own) => self.in_proc("").join(own),
            Err(_) if folder == libc::AT_FDCWD => self.in_proc("cwd").join(name),
            Err(_) => self.in_proc(&format!("fd/{folder}")).join(name),
        };
        hold(
            &path,
            if flags & libc::AT_SYMLINK_NOFOLLOW == 0 {
                0
            } else {
                libc::O_NOFOLLOW
            },
        )
    }

    /// A descriptor of this process for one of the caller's.
    fn copy_of(&self, descriptor: i32) -> io::Result<OwnedFd> {
        let process = id_in_status(self.thread, "Tgid:")?;
        // SAFETY: neither call takes a pointer, and each returns a new descriptor.
        unsafe {
            let handle = retry(|| libc::syscall(libc::SYS_pidfd_open, process, 0))?;
            let handle = OwnedFd::from_raw_fd(handle as i32);
            let copy = || libc::syscall(libc::SYS_pidfd_getfd, handle.as_raw_fd(), descriptor, 0);
            Ok(OwnedFd::from_raw_fd(retry(copy)? as i32))
        }
    }
}

/// The id that `/proc` gives for a thread after this `label`: that of its process, or of its parent.
fn id_in_status(thread: u32, label: &str) -> io::Result<u32> {
    // A thread chooses its name, which need not be text.
    let status = fs::read(format!("/proc/{thread}/status"))?;
    let status = String::from_utf8_lossy(&status);
    let id = status
        .lines()
        .find_map(|line| line.strip_prefix(label)?.trim().parse().ok());
    id.ok_or_else(denial)
}

/// Takes hold of a file without opening it, which a pipe or a device would notice.
fn hold(path: &Path, flags: i32) -> io::Result<File> {
    File::options()
        .read(true)
        .custom_flags(libc::O_PATH | flags)
        .open(path)
}

/// A path that leads to this very file, whatever has become of its name.
fn path_of(file: &File) -> String {
    format!("/proc/self/fd/{}", file.as_raw_fd())
}

fn denial() -> io::Error {
    io::Error::from_raw_os_error(libc::EACCES)
}

/// Whether no process is left that could make a call.
fn is_deserted(listener: &OwnedFd) -> io::Result<bool> {
    let mut entry = libc::pollfd {
        fd: listener.as_raw_fd(),
        events: 0,
        revents: 0,
    };
    // SAFETY: the pointer is to the one live entry.
    retry(|| unsafe { libc::poll(&raw mut entry, 1, 0) })?;
    Ok(entry.revents & libc::POLLHUP != 0)
}

fn receive(listener: &OwnedFd) -> io::Result<libc::seccomp_notif> {
    // SAFETY: all zeroes is a valid request, and the kernel fills in no more than that.
    unsafe {
        let mut request: libc::seccomp_notif = mem::zeroed();
        let descriptor = listener.as_raw_fd();
        retry(|| libc::ioctl(descriptor, libc::SECCOMP_IOCTL_NOTIF_RECV, &raw mut request))?;
        Ok(request)
    }
}

fn answer(listener: &OwnedFd, id: u64, outcome: io::Result<Reply>) -> io::Result<()> {
    let mut reply = libc::seccomp_notif_resp {
        id,
        val: 0,
        error: 0,
        flags: 0,
    };
    match outcome {
        Ok(Reply::Done) => {}
        Ok(Reply::GoAhead) => reply.flags = libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32,
        Err(error) => reply.error = -error.raw_os_error().unwrap_or(libc::EINVAL),
    }
    let descriptor = listener.as_raw_fd();
    // SAFETY: the pointer is to the live reply.
    retry(|| unsafe { libc::ioctl(descriptor, libc::SECCOMP_IOCTL_NOTIF_SEND, &raw mut reply) })
        .map(drop)
}

/// Answers a call that opens with these `flags` by giving the caller a new file with no name.
fn give_temporary_file(listener: &OwnedFd, id: u64, flags: u64) -> io::Result<()> {
    let file = tempfile::tempfile()?;
    let mut gift = libc::seccomp_notif_addfd {
        id,
        flags: libc::SECCOMP_ADDFD_FLAG_SEND as u32,
        srcfd: file.as_raw_fd() as u32,
        newfd: 0,
        newfd_flags: flags as u32 & libc::O_CLOEXEC as u32,
    };
    let descriptor = listener.as_raw_fd();
    // SAFETY: the pointer is to the live request, whose file is open.
    retry(|| unsafe { libc::ioctl(descriptor, libc::SECCOMP_IOCTL_NOTIF_ADDFD, &raw mut gift) })
        .map(drop)
}
