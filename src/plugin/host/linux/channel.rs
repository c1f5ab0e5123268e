//! A socket that carries whole messages, with open files attached.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd, OwnedFd, RawFd};
use std::{mem, ptr};

use super::retry;

const MAX_FILES: usize = 8;

/// Room for one control header and [`MAX_FILES`] descriptors, aligned as the header needs.
type Control = [u64; 8];

/// One end of the connection between the runner and a host.
pub(crate) struct Channel(OwnedFd);

impl Channel {
    /// A connected pair: our end, and the one to give a host as its standard input.
    pub(crate) fn pair() -> io::Result<(Self, OwnedFd)> {
        let mut ends = [0; 2];
        let kind = libc::SOCK_SEQPACKET | libc::SOCK_CLOEXEC;
        // SAFETY: the call writes two descriptors to the array.
        retry(|| unsafe { libc::socketpair(libc::AF_UNIX, kind, 0, ends.as_mut_ptr()) })?;
        // SAFETY: both are new, so nothing else owns them.
        let [ours, theirs] = ends.map(|end| unsafe { OwnedFd::from_raw_fd(end) });
        Ok((Self(ours), theirs))
    }

    /// A host's end.
    pub(crate) fn from_stdin() -> io::Result<Self> {
        io::stdin().as_fd().try_clone_to_owned().map(Self)
    }

    pub(crate) fn send(&self, message: &[u8], files: &[BorrowedFd<'_>]) -> io::Result<()> {
        assert!(files.len() <= MAX_FILES, "too many files for one message");
        let mut part =
            libc::iovec { iov_base: message.as_ptr().cast_mut().cast(), iov_len: message.len() };
        let mut control = Control::default();
        let mut header = header(&mut part, &mut control);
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
        // SAFETY: the header points only at `part`, `message` and `control`, which outlive the call.
        retry(|| unsafe { libc::sendmsg(self.0.as_raw_fd(), &header, libc::MSG_NOSIGNAL) })
            .map(drop)
    }

    /// Waits for a message. `None` if the other end is closed.
    pub(crate) fn receive<'a>(
        &self,
        buffer: &'a mut [u8],
    ) -> io::Result<Option<(&'a [u8], Vec<File>)>> {
        let mut part = libc::iovec { iov_base: buffer.as_mut_ptr().cast(), iov_len: buffer.len() };
        let mut control = Control::default();
        let mut header = header(&mut part, &mut control);
        let socket = self.0.as_raw_fd();
        // SAFETY: the header points only at `part`, `buffer` and `control`, which outlive the call.
        let len = retry(|| unsafe { libc::recvmsg(socket, &mut header, libc::MSG_CMSG_CLOEXEC) });
        let len = match len {
            Err(error) if error.kind() == io::ErrorKind::ConnectionReset => 0,
            len => len? as usize,
        };
        if len == 0 {
            return Ok(None);
        }
        let mut files = Vec::new();
        // SAFETY: the kernel wrote the control header and as many descriptors as its length says.
        // They are new in this process, so nothing else owns them.
        unsafe {
            if let Some(first) = libc::CMSG_FIRSTHDR(&header).as_mut() {
                let size = first.cmsg_len as u32 - libc::CMSG_LEN(0);
                let data = libc::CMSG_DATA(libc::CMSG_FIRSTHDR(&header)).cast::<RawFd>();
                for index in 0..size as usize / mem::size_of::<RawFd>() {
                    files.push(File::from_raw_fd(data.add(index).read_unaligned()));
                }
            }
        }
        if header.msg_flags & (libc::MSG_TRUNC | libc::MSG_CTRUNC) != 0 {
            return Err(io::Error::other("a message between runner and host was cut short"));
        }
        Ok(Some((&buffer[..len], files)))
    }

    /// Tells the other end that nothing more will come.
    pub(crate) fn hang_up(&self) {
        // SAFETY: the call takes no pointer, and the descriptor is ours.
        unsafe { libc::shutdown(self.0.as_raw_fd(), libc::SHUT_RDWR) };
    }
}

impl AsFd for Channel {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

fn header(part: &mut libc::iovec, control: &mut Control) -> libc::msghdr {
    // SAFETY: all zeroes is a valid `msghdr`: null pointers and no lengths.
    let mut header: libc::msghdr = unsafe { mem::zeroed() };
    header.msg_iov = part;
    header.msg_iovlen = 1;
    header.msg_control = control.as_mut_ptr().cast();
    header.msg_controllen = mem::size_of::<Control>() as _;
    header
}
