//! A socket that carries whole messages, with open files attached.
//!
//! macOS has no sockets that keep messages apart, so each opens with its length.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::net::Shutdown;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd, OwnedFd, RawFd};
use std::os::unix::net::UnixStream;
use std::{mem, ptr};

use super::retry;

/// The largest message, in bytes.
const MAX_MESSAGE: usize = 192 << 10;

const MAX_FILES: usize = 8;

/// Room for one control header and [`MAX_FILES`] descriptors, aligned as the header needs.
type Control = [u64; 8];

/// One end of the connection between the runner and a host.
pub(crate) struct Channel(UnixStream);

impl Channel {
    /// A connected pair: our end, and the one to give a host as its standard input.
    pub(crate) fn pair() -> io::Result<(Self, OwnedFd)> {
        UnixStream::pair().map(|(ours, theirs)| (Self(ours), theirs.into()))
    }

    /// A host's end.
    pub(crate) fn from_stdin() -> io::Result<Self> {
        io::stdin()
            .as_fd()
            .try_clone_to_owned()
            .map(|socket| Self(socket.into()))
    }

    pub(crate) fn send(&self, message: &[u8], files: &[BorrowedFd<'_>]) -> io::Result<()> {
        assert!(files.len() <= MAX_FILES, "too many files for one message");
        let length = (message.len() as u32).to_le_bytes();
        let mut parts = [&length[..], message].map(|it| libc::iovec {
            iov_base: it.as_ptr().cast_mut().cast(),
            iov_len: it.len(),
        });
        let mut control = Control::default();
        let mut header = header(&mut parts, &mut control);
        let size = mem::size_of_val(files);
        // SAFETY: `control` has room for a header and `MAX_FILES` descriptors, and a `BorrowedFd`
        // has the layout of a raw one.
        unsafe {
            let first = libc::CMSG_FIRSTHDR(&header);
            (*first).cmsg_level = libc::SOL_SOCKET;
            (*first).cmsg_type = libc::SCM_RIGHTS;
            (*first).cmsg_len = libc::CMSG_LEN(size as u32) as _;
            ptr::copy_nonoverlapping(files.as_ptr().cast(), libc::CMSG_DATA(first), size);
            header.msg_controllen = libc::CMSG_SPACE(size as u32) as _;
        }
        if files.is_empty() {
            (header.msg_control, header.msg_controllen) = (ptr::null_mut(), 0);
        }
        // SAFETY: the header points only at `parts`, their bytes and `control`, which outlive the call.
        let sent = retry(|| unsafe { libc::sendmsg(self.0.as_raw_fd(), &header, 0) })? as usize;
        (&self.0).write_all(&length[sent.min(length.len())..])?;
        (&self.0).write_all(&message[sent.saturating_sub(length.len())..])
    }

    /// Waits for a message, and makes `buffer` that. `None` if the other end is closed.
    pub(crate) fn receive(&self, buffer: &mut Vec<u8>) -> io::Result<Option<Vec<File>>> {
        let mut whole = || {
            let mut length = [0; 4];
            let (count, files) = self.receive_files(&mut length)?;
            (&self.0).read_exact(&mut length[count..])?;
            let length = u32::from_le_bytes(length) as usize;
            if length > MAX_MESSAGE {
                return Err(io::Error::other(
                    "a message between runner and host is too long",
                ));
            }
            buffer.resize(length, 0);
            (&self.0).read_exact(buffer).map(|()| files)
        };
        match whole() {
            Err(error)
                if matches!(
                    error.kind(),
                    ErrorKind::UnexpectedEof | ErrorKind::ConnectionReset
                ) =>
            {
                Ok(None)
            }
            whole => whole.map(Some),
        }
    }

    /// Reads the first bytes of a message, with which its files come.
    fn receive_files(&self, bytes: &mut [u8]) -> io::Result<(usize, Vec<File>)> {
        let mut parts = [libc::iovec {
            iov_base: bytes.as_mut_ptr().cast(),
            iov_len: bytes.len(),
        }];
        let mut control = Control::default();
        let mut header = header(&mut parts, &mut control);
        // SAFETY: the header points only at `parts`, `bytes` and `control`, which outlive the call.
        let count = retry(|| unsafe { libc::recvmsg(self.0.as_raw_fd(), &mut header, 0) })?;
        if header.msg_flags & libc::MSG_CTRUNC != 0 {
            return Err(io::Error::other(
                "a message between runner and host was cut short",
            ));
        }
        let mut files = Vec::new();
        // SAFETY: the kernel wrote the control header and as many descriptors as its length says.
        // They are new in this process, so nothing else owns them.
        unsafe {
            if let Some(first) = libc::CMSG_FIRSTHDR(&header).as_ref() {
                let size = (first.cmsg_len as u64).saturating_sub(libc::CMSG_LEN(0).into());
                let data = libc::CMSG_DATA(libc::CMSG_FIRSTHDR(&header)).cast::<RawFd>();
                for index in 0..size as usize / mem::size_of::<RawFd>() {
                    files.push(File::from_raw_fd(data.add(index).read_unaligned()));
                }
            }
        }
        Ok((count as usize, files))
    }

    /// Tells the other end that nothing more will come.
    pub(crate) fn hang_up(&self) {
        let _ = self.0.shutdown(Shutdown::Both);
    }
}

impl AsFd for Channel {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

fn header(parts: &mut [libc::iovec], control: &mut Control) -> libc::msghdr {
    // SAFETY: all zeroes is a valid `msghdr`: null pointers and no lengths.
    let mut header: libc::msghdr = unsafe { mem::zeroed() };
    header.msg_iov = parts.as_mut_ptr();
    header.msg_iovlen = parts.len() as _;
    header.msg_control = control.as_mut_ptr().cast();
    header.msg_controllen = mem::size_of::<Control>() as _;
    header
}
