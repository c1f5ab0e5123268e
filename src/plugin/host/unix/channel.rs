//! A socket that carries whole messages, with open files attached.
//!
//! macOS has no kind of socket that keeps messages apart, so each message starts with its length.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::net::Shutdown;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd, OwnedFd, RawFd};
use std::os::unix::net::UnixStream;
use std::{mem, ptr};

use super::retry_syscall;

/// The length of the largest message, in bytes.
const MAX_MESSAGE_LEN: usize = 192 << 10;

/// How many files one message can carry.
const MAX_FILES: usize = 8;

/// Room for the control data of a message, which is one `cmsghdr` and [`MAX_FILES`] descriptors.
/// The items are `u64`s, so that the `cmsghdr` is aligned.
type ControlBuffer = [u64; 8];

/// One end of the connection between the runner and a host.
pub(crate) struct Channel {
    socket: UnixStream,
}

impl Channel {
    /// Makes a connection. Returns the runner's end, and the end to give a host as its standard
    /// input.
    pub(crate) fn pair() -> io::Result<(Self, OwnedFd)> {
        let (runner_end, host_end) = UnixStream::pair()?;
        Ok((Self { socket: runner_end }, host_end.into()))
    }

    /// Returns a host's end of the connection, which the host has got as its standard input.
    pub(crate) fn from_stdin() -> io::Result<Self> {
        let descriptor = io::stdin().as_fd().try_clone_to_owned()?;
        Ok(Self {
            socket: descriptor.into(),
        })
    }

    /// Sends one message with `files` attached.
    ///
    /// # Panics
    /// If there are more than [`MAX_FILES`] files.
    pub(crate) fn send(&self, message: &[u8], files: &[BorrowedFd<'_>]) -> io::Result<()> {
        assert!(files.len() <= MAX_FILES, "too many files for one message");
        let length_prefix = (message.len() as u32).to_le_bytes();
        let mut parts = [iovec_to_send(&length_prefix), iovec_to_send(message)];
        let mut control = ControlBuffer::default();
        let mut header = message_header(&mut parts, &mut control);
        if files.is_empty() {
            header.msg_control = ptr::null_mut();
            header.msg_controllen = 0;
        } else {
            // SAFETY: the header points at `control`, and the number of files was checked above.
            unsafe { attach_files(&mut header, files) };
        }

        let socket = self.socket.as_raw_fd();
        // SAFETY: the header points only at `parts`, their bytes and `control`, which all outlive
        // the call.
        let sent = retry_syscall(|| unsafe { libc::sendmsg(socket, &header, 0) })? as usize;

        // `sendmsg` may send only some of the bytes. The files have gone with the first byte.
        let sent_of_prefix = sent.min(length_prefix.len());
        let sent_of_message = sent - sent_of_prefix;
        (&self.socket).write_all(&length_prefix[sent_of_prefix..])?;
        (&self.socket).write_all(&message[sent_of_message..])
    }

    /// Waits for a message, and replaces the content of `buffer` with that message. Returns the
    /// attached files, or `None` if the other end is closed.
    pub(crate) fn receive(&self, buffer: &mut Vec<u8>) -> io::Result<Option<Vec<File>>> {
        match self.read_message(buffer) {
            Ok(files) => Ok(Some(files)),
            Err(error) => match error.kind() {
                ErrorKind::UnexpectedEof | ErrorKind::ConnectionReset => Ok(None),
                _ => Err(error),
            },
        }
    }

    /// Reads one whole message into `buffer`, and returns the attached files. If the other end is
    /// closed, the result is an error.
    fn read_message(&self, buffer: &mut Vec<u8>) -> io::Result<Vec<File>> {
        let mut length_prefix = [0; size_of::<u32>()];
        let (received, files) = self.read_with_files(&mut length_prefix)?;
        (&self.socket).read_exact(&mut length_prefix[received..])?;

        let length = u32::from_le_bytes(length_prefix) as usize;
        if length > MAX_MESSAGE_LEN {
            return Err(io::Error::other(
                "a message between runner and host is too long",
            ));
        }
        buffer.resize(length, 0);
        (&self.socket).read_exact(buffer)?;
        Ok(files)
    }

    /// Reads the first bytes of a message, which are the bytes that carry its files. Returns how
    /// many bytes were read into `buffer`, and the files.
    fn read_with_files(&self, buffer: &mut [u8]) -> io::Result<(usize, Vec<File>)> {
        let mut parts = [libc::iovec {
            iov_base: buffer.as_mut_ptr().cast(),
            iov_len: buffer.len(),
        }];
        let mut control = ControlBuffer::default();
        let mut header = message_header(&mut parts, &mut control);

        let socket = self.socket.as_raw_fd();
        // SAFETY: the header points only at `parts`, `buffer` and `control`, which all outlive the
        // call.
        let received = retry_syscall(|| unsafe { libc::recvmsg(socket, &mut header, 0) })?;
        if header.msg_flags & libc::MSG_CTRUNC != 0 {
            return Err(io::Error::other(
                "a message between runner and host was cut short",
            ));
        }

        // SAFETY: `recvmsg` has just filled the header and `control`, which is still alive.
        let files = unsafe { take_attached_files(&header) };
        Ok((received as usize, files))
    }

    /// Tells the other end that no more messages will come.
    pub(crate) fn hang_up(&self) {
        let _ = self.socket.shutdown(Shutdown::Both);
    }
}

impl AsFd for Channel {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.socket.as_fd()
    }
}

/// Describes `bytes` for `sendmsg`. The pointer has to be mutable, but that call only reads.
fn iovec_to_send(bytes: &[u8]) -> libc::iovec {
    libc::iovec {
        iov_base: bytes.as_ptr().cast_mut().cast(),
        iov_len: bytes.len(),
    }
}

/// Returns a header for `sendmsg` or `recvmsg`. The header holds raw pointers to `parts` and
/// `control`, so both must outlive its use.
fn message_header(parts: &mut [libc::iovec], control: &mut ControlBuffer) -> libc::msghdr {
    // SAFETY: all zeroes is a valid `msghdr`, with null pointers and lengths of zero.
    let mut header: libc::msghdr = unsafe { mem::zeroed() };
    header.msg_iov = parts.as_mut_ptr();
    header.msg_iovlen = parts.len() as _;
    header.msg_control = control.as_mut_ptr().cast();
    header.msg_controllen = size_of::<ControlBuffer>() as _;
    header
}

/// Writes the descriptors of `files` into the control data of `header`, so that `sendmsg` passes
/// the files to the other process.
///
/// # Safety
/// `header` must point at a live [`ControlBuffer`], and there must be at most [`MAX_FILES`] files.
unsafe fn attach_files(header: &mut libc::msghdr, files: &[BorrowedFd<'_>]) {
    let data_len = size_of_val(files);
    // SAFETY: the buffer has room for a `cmsghdr` and `MAX_FILES` descriptors, and a `BorrowedFd`
    // has the layout of a raw descriptor.
    unsafe {
        let control_header = libc::CMSG_FIRSTHDR(header);
        (*control_header).cmsg_level = libc::SOL_SOCKET;
        (*control_header).cmsg_type = libc::SCM_RIGHTS;
        (*control_header).cmsg_len = libc::CMSG_LEN(data_len as u32) as _;
        let data = libc::CMSG_DATA(control_header);
        ptr::copy_nonoverlapping(files.as_ptr().cast(), data, data_len);
        header.msg_controllen = libc::CMSG_SPACE(data_len as u32) as _;
    }
}

/// Takes ownership of the descriptors in the control data of a received message.
///
/// # Safety
/// `recvmsg` must have filled `header`, its control buffer must still be alive, and the descriptors
/// must not have been taken before.
unsafe fn take_attached_files(header: &libc::msghdr) -> Vec<File> {
    let mut files = Vec::new();
    // SAFETY: the kernel wrote the `cmsghdr`, and as many descriptors as its length says. The
    // descriptors are new in this process, so nothing else owns them.
    unsafe {
        let control_header = libc::CMSG_FIRSTHDR(header);
        if control_header.is_null() {
            return files;
        }
        let len_without_data = u64::from(libc::CMSG_LEN(0));
        let data_len = ((*control_header).cmsg_len as u64).saturating_sub(len_without_data);
        let descriptors = libc::CMSG_DATA(control_header).cast::<RawFd>();
        for index in 0..data_len as usize / size_of::<RawFd>() {
            files.push(File::from_raw_fd(descriptors.add(index).read_unaligned()));
        }
    }
    files
}
