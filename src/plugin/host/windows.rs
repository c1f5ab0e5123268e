//! A plug-in on Windows. Windows has no `fork`, so the runner starts the plug-in anew for each
//! call, and watches the process itself.
//!
//! The few system calls are declared here, so that an archive needs no further crate.

use std::alloc::{GlobalAlloc, Layout, System};
use std::ffi::c_void;
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::os::windows::fs::FileExt;
use std::os::windows::io::{AsHandle, AsRawHandle, RawHandle};
use std::path::PathBuf;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use super::call::{self, CallStack};
use crate::plugin::api::registry::registrations;
use crate::plugin::protocol::{self, ChildTask, Launch, Note, Wire};

#[link(name = "kernel32")]
unsafe extern "system" {
    fn CloseHandle(handle: RawHandle) -> i32;
    fn FlsAlloc(callback: extern "system" fn(*const c_void)) -> u32;
    fn FlsSetValue(index: u32, value: *const c_void) -> i32;
    fn GetCurrentProcess() -> RawHandle;
    fn GetFileType(handle: RawHandle) -> u32;
    fn SetStdHandle(stream: u32, handle: RawHandle) -> i32;
    fn TerminateProcess(process: RawHandle, code: u32) -> i32;
}

// These constants have the names and the values that the Windows API gives them.
const DLL_PROCESS_DETACH: u32 = 0;
const FILE_TYPE_DISK: u32 = 1;
const STD_OUTPUT_HANDLE: u32 = -11_i32 as u32;

/// The file from which the runner reads the notes. It is unset if the run is not judged.
static NOTES_FILE: OnceLock<File> = OnceLock::new();

/// The function that was given to [`at_exit`].
static EXIT_HANDLER: OnceLock<extern "C" fn()> = OnceLock::new();

/// Carries out the runner's request (a `Launch`), and then exits the process. The request is in the
/// file to which this process afterwards writes its notes, the messages for the runner. Returns
/// only with an error.
///
/// In that file, the `Launch` is followed by the names of the task's extra files, which lie in the
/// same folder.
pub(super) fn serve() -> io::Result<()> {
    let notes_path = PathBuf::from(std::env::var_os(protocol::NOTES_VARIABLE).unwrap_or_default());
    let request = <(Launch, Vec<String>)>::decode(&fs::read(&notes_path)?);
    let Some((launch, file_names)) = request else {
        return Err(io::Error::other("the runner left a malformed request"));
    };

    // Creating the file again empties it, so that it will hold only notes.
    let notes_file = File::create(&notes_path)?;
    NOTES_FILE.get_or_init(|| notes_file);

    // Only a generator writes to its extra file.
    let is_generator = matches!(launch.task, ChildTask::Generate { .. });
    let mut extra_files = Vec::new();
    for name in &file_names {
        let path = notes_path.with_file_name(name);
        extra_files.push(File::options().read(true).write(is_generator).open(path)?);
    }

    call::prepare();
    let stack = CallStack::NewThread {
        size: launch.limits.stack,
    };
    call::run_task(&launch, extra_files, stack, &registrations())
}

/// Passes an encoded note to the runner, if the run is judged. The function does not allocate.
pub(super) fn write_note(encoded: &[u8]) {
    if let Some(mut notes_file) = NOTES_FILE.get() {
        let _ = notes_file.write_all(encoded);
    }
}

/// The system's allocator, extended to send a note when an allocation is refused. Rust aborts after
/// a refusal, and on Windows that abort runs no handler which could send the note.
pub struct NotingAllocator;

/// Returns an allocator's result unchanged. Sends a note the first time that the result is null.
fn note_if_refused(memory: *mut u8) -> *mut u8 {
    static HAS_SENT_NOTE: AtomicBool = AtomicBool::new(false);
    if memory.is_null() && !HAS_SENT_NOTE.swap(true, Ordering::Relaxed) {
        write_note(Note::ENCODED_ALLOCATION_REFUSED);
    }
    memory
}

// SAFETY: every call is passed to `System` unchanged, and its result is returned unchanged.
unsafe impl GlobalAlloc for NotingAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller has promised that the size of `layout` is not zero.
        note_if_refused(unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller has promised that the size of `layout` is not zero.
        note_if_refused(unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        // SAFETY: the caller has promised that this allocator, and so `System`, gave out `memory`
        // with `layout`. It has also promised that `new_size` is not zero, and fits an `isize` when
        // it is rounded up to the alignment.
        note_if_refused(unsafe { System.realloc(memory, layout, new_size) })
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        // SAFETY: the caller has promised that this allocator, and so `System`, gave out `memory`
        // with `layout`.
        unsafe { System.dealloc(memory, layout) }
    }
}

/// Returns a new handle of standard input. Returns `None` if standard input is not a file, because
/// the position of a pipe or a console means nothing.
fn stdin_file() -> Option<File> {
    let file = File::from(io::stdin().as_handle().try_clone_to_owned().ok()?);
    // SAFETY: the handle is open.
    let file_type = unsafe { GetFileType(file.as_raw_handle()) };
    if file_type == FILE_TYPE_DISK {
        Some(file)
    } else {
        None
    }
}

/// Returns a reader of the rest of standard input, or `None` if standard input is not a file.
///
/// The file's own position is moved to just before its last byte, and the reader leaves the
/// position there. So if the position moves again, other code has read standard input.
pub(super) fn take_over_stdin() -> Option<impl Read + Send> {
    let mut file = stdin_file()?;
    let offset = file.stream_position().ok()?;
    file.seek(SeekFrom::End(-1)).ok()?;
    Some(StdinFileReader { file, offset })
}

/// Reads the file on standard input from `offset` on, and leaves the file's own position as it is.
struct StdinFileReader {
    file: File,
    offset: u64,
}

impl Read for StdinFileReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        // `seek_read` moves the file's own position, which must be put back.
        let file_position = self.file.stream_position()?;
        let count = self.file.seek_read(buffer, self.offset)?;
        self.offset += count as u64;
        self.file.seek(SeekFrom::Start(file_position))?;
        Ok(count)
    }
}

/// Returns how many bytes of standard input have been read, or `None` if it is not a file.
pub(super) fn stdin_position() -> Option<u64> {
    stdin_file()?.stream_position().ok()
}

/// Makes `handler` run when the process exits.
///
/// On Windows, `process::exit` runs none of C's exit handlers. But the loader does call each
/// callback in the executable's directory for thread-local storage (TLS), so that is used instead.
pub(super) fn at_exit(handler: extern "C" fn()) {
    // SAFETY: the linker builds the list of TLS callbacks from the sections `.CRT$XLA` to
    // `.CRT$XLZ`, and this static has the type of the list's entries. The section's name sorts
    // before that of the callback which destroys thread-local values.
    #[unsafe(link_section = ".CRT$XLAB")]
    #[used]
    static TLS_CALLBACK: extern "system" fn(*mut c_void, u32, *mut c_void) = on_loader_event;

    // This use keeps the linker from leaving the static out.
    std::hint::black_box(&TLS_CALLBACK);
    EXIT_HANDLER.get_or_init(|| handler);
}

/// The TLS callback, which the loader calls when the process or a thread starts or ends. Runs the
/// exit handler if the process is ending.
extern "system" fn on_loader_event(_module: *mut c_void, reason: u32, _reserved: *mut c_void) {
    if reason == DLL_PROCESS_DETACH {
        run_exit_handler();
    }
}

/// Makes the handler of [`at_exit`] also run when the current thread ends, whether the thread
/// returns or calls `process::exit`.
pub(super) fn run_exit_handler_when_thread_ends() {
    extern "system" fn on_thread_exit(_value: *const c_void) {
        run_exit_handler();
    }

    // Windows calls the callback of a fiber-local slot when a thread ends, unless the thread's
    // value in that slot is null.
    // SAFETY: the callback is a plain function, and never reads the dangling pointer.
    unsafe {
        let slot = FlsAlloc(on_thread_exit);
        FlsSetValue(slot, std::ptr::dangling());
    }
}

/// Calls the function that was given to [`at_exit`], if there is one.
fn run_exit_handler() {
    if let Some(handler) = EXIT_HANDLER.get() {
        handler();
    }
}

/// Exits with code 1 and runs no exit handler. So an exit handler may call this function.
pub(super) fn fail_at_once() -> ! {
    // SAFETY: the handle stands for this process, and does not need to be closed.
    unsafe { TerminateProcess(GetCurrentProcess(), 1) };
    std::process::abort()
}

/// Does nothing. Windows has no `SIGPIPE`, so a write to a closed pipe simply fails.
pub(super) fn die_on_closed_pipe() {}

/// Closes the pipe on standard output, so that its reader sees the end. Anything that is printed
/// afterwards goes to standard error.
pub(super) fn close_stdout() {
    let stdout = io::stdout().lock();
    let pipe = stdout.as_raw_handle();
    // SAFETY: Rust asks for the handle anew at each write, and no write is under way while this
    // function holds the lock.
    unsafe {
        SetStdHandle(STD_OUTPUT_HANDLE, io::stderr().as_raw_handle());
        CloseHandle(pipe);
    }
}
