//! A child's side of its life: limits, streams, notes and `exec`.

use std::ffi::{CString, OsStr, c_void};
use std::fs::File;
use std::io::PipeWriter;
use std::os::fd::{AsRawFd, IntoRawFd, RawFd};
use std::os::unix::ffi::OsStrExt;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{io, mem, ptr};

use super::{Pid, backend, retry, set_limit};
use crate::plugin::api::registry::Registration;
use crate::plugin::host::{call, note_calls};
use crate::plugin::protocol::{Launch, Note, Task};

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
pub(super) fn prepare(notes: PipeWriter) {
    let notes = notes.into_raw_fd();
    let previous_handler = set_handler(libc::SIGSEGV, on_fault as *const () as usize);
    if cfg!(target_os = "macos") {
        // There, this is the signal for a thread's guard page. Rust has one handler for both.
        set_handler(libc::SIGBUS, on_fault as *const () as usize);
    }
    set_handler(libc::SIGABRT, on_abort as *const () as usize);
    if cfg!(all(debug_assertions, target_os = "linux")) {
        for signal in [libc::SIGILL, libc::SIGTRAP, libc::SIGFPE, libc::SIGBUS] {
            set_handler(signal, on_other as *const () as usize);
        }
    }
    let stack_top = ptr::from_ref(&notes).addr();
    INHERITANCE.get_or_init(|| Inheritance {
        notes,
        stack_top,
        previous_handler,
    });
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
    let Some(inheritance) = INHERITANCE.get() else {
        return;
    };
    // SAFETY: the kernel passes a valid `siginfo_t` to a handler installed with `SA_SIGINFO`.
    let (was_sent, address) = unsafe { ((*info).si_code <= 0, (*info).si_addr().addr()) };
    let depth = inheritance.stack_top.wrapping_sub(address);
    if was_sent {
        die_of(signal);
    } else if depth <= STACK_LIMIT.load(Ordering::Relaxed).saturating_add(GUARD) {
        write_note(b"S");
        note_calls();
        set_handler(signal, libc::SIG_DFL);
    } else {
        write_note(b"G");
        note_calls();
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
    note_calls();
    die_of(signal);
}

extern "C" fn on_other(signal: i32, _: *mut libc::siginfo_t, _: *mut c_void) {
    note_calls();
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

/// The pipe for notes.
#[cfg(target_os = "linux")]
pub(super) fn notes_descriptor() -> Option<RawFd> {
    INHERITANCE.get().map(|inheritance| inheritance.notes)
}

/// In a new child: carries out the launch and exits.
pub(super) fn run(launch: &Launch, host: Pid, files: Vec<File>, entries: &[&Registration]) -> ! {
    let bounds = launch.bounds;
    let may_use_main_stack = backend().become_child(host, bounds);
    die_on_closed_pipe();
    set_limit(libc::RLIMIT_FSIZE as _, bounds.file_size);
    let main_stack = set_limit(libc::RLIMIT_STACK as _, bounds.stack);
    STACK_LIMIT.store(main_stack as usize, Ordering::Relaxed);
    let mut files = take_standard_streams(files);
    let ruleset = if launch.has_ruleset {
        files.pop()
    } else {
        None
    };
    if let Err(error) = settle(launch, &files, ruleset) {
        call::note(&Note::NotStarted(error.to_string()));
        std::process::exit(127)
    }
    let needs_thread = !may_use_main_stack || main_stack != bounds.stack;
    call::run(launch, files, needs_thread.then_some(bounds.stack), entries)
}

/// Gives the child its folder and its variables, confines it, and starts its program if it has one.
fn settle(launch: &Launch, files: &[File], ruleset: Option<File>) -> io::Result<()> {
    if let Some(dir) = &launch.dir {
        std::env::set_current_dir(OsStr::from_bytes(dir))?;
    }
    for (name, value) in &launch.env {
        // SAFETY: a new child has one thread.
        unsafe { std::env::set_var(OsStr::from_bytes(name), OsStr::from_bytes(value)) };
    }
    match &launch.task {
        Task::Exec { argv } => {
            let words = words_of(argv, files)?;
            let mut pointers: Vec<_> = words.iter().map(|word| word.as_ptr()).collect();
            pointers.push(ptr::null());
            // SAFETY: the list holds live C strings, and ends with a null pointer.
            Err(unsafe { backend().exec(&pointers, ruleset) })
        }
        _ => ruleset.map_or(Ok(()), |ruleset| enter_ruleset(ruleset.as_raw_fd())),
    }
}

/// Confines the calling thread by a Landlock ruleset that the runner has made. It allocates nothing.
pub(crate) fn enter_ruleset(ruleset: RawFd) -> io::Result<()> {
    #[cfg(target_os = "linux")]
    {
        // SAFETY: the call takes no pointer.
        retry(|| unsafe { libc::syscall(libc::SYS_landlock_restrict_self, ruleset, 0) }).map(drop)
    }
    #[cfg(not(target_os = "linux"))]
    Err(io::Error::other(format!(
        "this system cannot enter the ruleset {ruleset}"
    )))
}

/// The path of a file that this process has open. It holds for all that the process starts, since
/// it names the process; in the sandbox no other could be reached.
pub(super) fn path_of(descriptor: RawFd) -> String {
    format!("/proc/{}/fd/{descriptor}", std::process::id())
}

/// Makes the first three files the standard streams, and returns the rest.
fn take_standard_streams(mut files: Vec<File>) -> Vec<File> {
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

/// The command of a program that keeps the further `files` open, and finds them by their paths.
fn words_of(argv: &[Option<Vec<u8>>], files: &[File]) -> io::Result<Vec<CString>> {
    let mut paths = files.iter().map(|file| path_of(file.as_raw_fd()));
    let mut words = Vec::new();
    for argument in argv {
        let bytes = argument
            .clone()
            .or_else(|| paths.next().map(String::into_bytes));
        words.push(CString::new(bytes.unwrap_or_default())?);
    }
    Ok(words)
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
