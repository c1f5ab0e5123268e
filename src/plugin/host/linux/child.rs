//! A child's side of its life: limits, streams, notes and `exec`.

use std::ffi::{OsStr, c_void};
use std::fs::File;
use std::os::fd::{AsRawFd, IntoRawFd, RawFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{io, mem, ptr};

use super::{retry, set_limit};
use crate::plugin::protocol::{Bounds, NOTES};

/// What the host sets up for all its children.
struct Inheritance {
    notes: RawFd,
    /// An address near the top of the main stack.
    stack_top: usize,
    /// The standard library's handler, which knows the stacks of other threads.
    previous_handler: usize,
}

static INHERITANCE: OnceLock<Inheritance> = OnceLock::new();
static STACK_LIMIT: AtomicUsize = AtomicUsize::new(0);

/// In the host: keeps the pipe for notes, and has stack overflows and refused memory noted there.
pub(super) fn prepare(notes: File) {
    let notes = notes.into_raw_fd();
    let previous_handler = set_handler(libc::SIGSEGV, on_fault as *const () as usize);
    set_handler(libc::SIGABRT, on_abort as *const () as usize);
    let stack_top = ptr::from_ref(&notes).addr();
    INHERITANCE.get_or_init(|| Inheritance { notes, stack_top, previous_handler });
}

/// Installs a handler, and returns the one before.
fn set_handler(signal: i32, handler: usize) -> usize {
    // SAFETY: all zeroes is a valid `sigaction`, both pointers are to live locals, and each caller
    // passes a disposition or a handler of the three-argument kind.
    unsafe {
        let (mut action, mut previous): (libc::sigaction, libc::sigaction) = mem::zeroed();
        action.sa_sigaction = handler;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
        libc::sigaction(signal, &action, &mut previous);
        previous.sa_sigaction
    }
}

/// The standard library fixes the main stack's bounds at start-up, before a case sets its own.
/// On return the faulting instruction runs again, and meets the handler that this one leaves.
extern "C" fn on_fault(signal: i32, info: *mut libc::siginfo_t, _: *mut c_void) {
    const GUARD: usize = 1 << 20;
    let Some(inheritance) = INHERITANCE.get() else { return };
    // SAFETY: the kernel passes a valid `siginfo_t` to a handler installed with `SA_SIGINFO`.
    let (was_sent, address) = unsafe { ((*info).si_code <= 0, (*info).si_addr().addr()) };
    let depth = inheritance.stack_top.wrapping_sub(address);
    if was_sent {
        die_of(signal);
    } else if depth <= STACK_LIMIT.load(Ordering::Relaxed).saturating_add(GUARD) {
        write_note(b"S");
        set_handler(signal, libc::SIG_DFL);
    } else {
        write_note(b"G");
        // The signal stack may have no room for a second handler.
        set_handler(libc::SIGABRT, libc::SIG_DFL);
        set_handler(signal, inheritance.previous_handler);
    }
}

/// Rust aborts when an allocation is refused, with the allocator's error still in `errno`.
extern "C" fn on_abort(signal: i32, _: *mut libc::siginfo_t, _: *mut c_void) {
    if io::Error::last_os_error().raw_os_error() == Some(libc::ENOMEM) {
        write_note(b"M");
    }
    die_of(signal);
}

fn die_of(signal: i32) {
    set_handler(signal, libc::SIG_DFL);
    // SAFETY: `raise` takes no pointer and may be called in a handler.
    unsafe { libc::raise(signal) };
}

/// Passes a note to the host, if there is one. It may be called in a signal handler.
pub(crate) fn write_note(bytes: &[u8]) {
    if let Some(inheritance) = INHERITANCE.get() {
        // SAFETY: the pointer and the length are those of `bytes`.
        unsafe { libc::write(inheritance.notes, bytes.as_ptr().cast(), bytes.len()) };
    }
}

/// Sets the kernel's limits. False if the hard limit forbids a main stack of that size.
pub(crate) fn apply_bounds(bounds: Bounds) -> bool {
    // No RLIMIT_CPU: with one set, a solution's own CPU clock advances only at scheduler ticks.
    set_limit(libc::RLIMIT_FSIZE as _, bounds.file_size);
    STACK_LIMIT.store(bounds.stack as usize, Ordering::Relaxed);
    set_limit(libc::RLIMIT_STACK as _, bounds.stack) == bounds.stack
}

/// Makes the first three files the standard streams, and returns the rest.
pub(crate) fn take_standard_streams(mut files: Vec<File>) -> Vec<File> {
    for (file, target) in files.drain(..3).zip(0..) {
        // SAFETY: the standard descriptors are meant to be replaced this way; no `File` owns them.
        unsafe { libc::dup2(file.as_raw_fd(), target) };
    }
    files
}

/// The rest of standard input, if that is a file. Its own position goes to just before its last
/// byte and stays there, so that it shows whether anything else reads.
pub(crate) fn take_over_stdin() -> Option<impl io::Read + Send> {
    struct Rest(libc::off_t);
    impl io::Read for Rest {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            let (start, len) = (buffer.as_mut_ptr().cast(), buffer.len());
            // SAFETY: the pointer and the length are those of `buffer`.
            let count = retry(|| unsafe { libc::pread(libc::STDIN_FILENO, start, len, self.0) })?;
            self.0 += count as libc::off_t;
            Ok(count as usize)
        }
    }
    let position = stdin_position()?;
    seek_stdin(-1, libc::SEEK_END).map(|_| Rest(position))
}

/// How much of standard input has been fetched, if that is a file.
pub(crate) fn stdin_position() -> Option<libc::off_t> {
    seek_stdin(0, libc::SEEK_CUR)
}

fn seek_stdin(offset: libc::off_t, from: i32) -> Option<libc::off_t> {
    // SAFETY: the call takes no pointer.
    retry(|| unsafe { libc::lseek(libc::STDIN_FILENO, offset, from) }).ok()
}

/// Replaces this process with a program.
pub(crate) fn exec(argv: &[Vec<u8>], env: &[(Vec<u8>, Vec<u8>)], dir: Option<&[u8]>) -> io::Error {
    let mut command = Command::new(OsStr::from_bytes(&argv[0]));
    command.args(argv[1..].iter().map(|argument| OsStr::from_bytes(argument)));
    command
        .envs(env.iter().map(|(name, value)| (OsStr::from_bytes(name), OsStr::from_bytes(value))));
    if let Some(Inheritance { notes, .. }) = INHERITANCE.get() {
        command.env(NOTES, format!("/proc/{}/fd/{notes}", std::os::unix::process::parent_id()));
    }
    if let Some(dir) = dir {
        command.current_dir(OsStr::from_bytes(dir));
    }
    // SAFETY: `exec` does not fork, so the hook is under no restriction.
    unsafe { command.pre_exec(forget_own_pages) };
    command.exec()
}

/// A resident peak outlives `exec`. This keeps the host's own code out of the program's.
fn forget_own_pages() -> io::Result<()> {
    unsafe extern "C" {
        static __executable_start: u8;
        static etext: u8;
    }
    let (start, end) = (&raw const __executable_start, &raw const etext);
    // SAFETY: the range is this executable's read-only code, which is read again when it is needed.
    // The other pointers are to constants, and the descriptor closes at `exec`.
    unsafe {
        libc::madvise(start.cast_mut().cast(), end.addr() - start.addr(), libc::MADV_DONTNEED);
        let file = libc::open(c"/proc/self/clear_refs".as_ptr(), libc::O_WRONLY | libc::O_CLOEXEC);
        libc::write(file, c"5".as_ptr().cast(), 1);
    }
    Ok(())
}

/// Has `handler` run when the process exits, also through `process::exit`.
pub(crate) fn at_exit(handler: extern "C" fn()) {
    // SAFETY: the handler is a plain function, which lives as long as the process.
    unsafe { libc::atexit(handler) };
}

/// Exits with code 1 and runs no exit handler, so it may be called in one.
pub(crate) fn fail_at_once() -> ! {
    // SAFETY: the call takes no pointer.
    unsafe { libc::_exit(1) }
}

/// Restores the default for `SIGPIPE`, which Rust's start-up code ignores.
pub(crate) fn die_on_closed_pipe() {
    // SAFETY: the default disposition runs no code of ours.
    unsafe { libc::signal(libc::SIGPIPE, libc::SIG_DFL) };
}

/// Ends standard output, by pointing it at standard error.
pub(crate) fn close_stdout() {
    // SAFETY: both descriptors stay open, so every later use of them is still valid.
    unsafe { libc::dup2(libc::STDERR_FILENO, libc::STDOUT_FILENO) };
}
