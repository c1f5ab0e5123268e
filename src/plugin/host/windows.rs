//! A plug-in on Windows, which has no `fork`: the runner starts it for each call, and watches it.
//!
//! Its few system calls are declared here, so that an archive needs no further crate.

use std::alloc::{GlobalAlloc, Layout, System};
use std::ffi::c_void;
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::os::windows::fs::FileExt;
use std::os::windows::io::{AsHandle, AsRawHandle, RawHandle};
use std::path::PathBuf;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use super::call;
use crate::plugin::api::registry::registrations;
use crate::plugin::protocol::{self, Launch, Task, Wire};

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

static NOTES: OnceLock<File> = OnceLock::new();
static HANDLER: OnceLock<extern "C" fn()> = OnceLock::new();

/// Makes the call that the runner has left in the file for notes, with the paths of its files.
pub(super) fn serve() -> io::Result<()> {
    let path = PathBuf::from(std::env::var_os(protocol::NOTES).unwrap_or_default());
    let request = <(Launch, Vec<String>)>::decode(&fs::read(&path)?);
    let (launch, names) =
        request.ok_or_else(|| io::Error::other("the runner left a malformed request"))?;
    let notes = File::create(&path)?;
    NOTES.get_or_init(|| notes);
    let writes = matches!(launch.task, Task::Generate { .. });
    let open = |name: &String| {
        File::options()
            .read(true)
            .write(writes)
            .open(path.with_file_name(name))
    };
    let files = names.iter().map(open).collect::<io::Result<_>>()?;
    call::prepare();
    call::run(&launch, files, Some(launch.bounds.stack), &registrations())
}

/// Passes a note to the runner, if there is one. It does not allocate.
pub(super) fn write_note(bytes: &[u8]) {
    NOTES
        .get()
        .into_iter()
        .for_each(|mut notes| drop(notes.write_all(bytes)));
}

/// The system's allocator, which notes a refusal. Rust's abort after one runs no handler.
pub struct NotingAllocator;

fn noted(memory: *mut u8) -> *mut u8 {
    static NOTED: AtomicBool = AtomicBool::new(false);
    if memory.is_null() && !NOTED.swap(true, Ordering::Relaxed) {
        write_note(b"M");
    }
    memory
}

// SAFETY: every call goes to `System` as it came, and its result is returned as it is.
unsafe impl GlobalAlloc for NotingAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are those that `System` needs.
        noted(unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as in `alloc`.
        noted(unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: as in `alloc`.
        noted(unsafe { System.realloc(memory, layout, size) })
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        // SAFETY: as in `alloc`.
        unsafe { System.dealloc(memory, layout) }
    }
}

/// Standard input, if that is a file. The position of anything else means nothing.
fn stdin_file() -> Option<File> {
    const FILE_TYPE_DISK: u32 = 1;
    let file = File::from(io::stdin().as_handle().try_clone_to_owned().ok()?);
    // SAFETY: the handle is open.
    (unsafe { GetFileType(file.as_raw_handle()) } == FILE_TYPE_DISK).then_some(file)
}

/// The rest of standard input, if that is a file. Its own position goes to just before its last
/// byte and stays there, so that it shows whether anything else reads.
pub(super) fn take_over_stdin() -> Option<impl Read + Send> {
    struct Rest(File, u64);
    impl Read for Rest {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            let position = self.0.stream_position()?;
            let count = self.0.seek_read(buffer, self.1)?;
            self.1 += count as u64;
            self.0.seek(SeekFrom::Start(position)).map(|_| count)
        }
    }
    let mut file = stdin_file()?;
    let position = file.stream_position().ok()?;
    file.seek(SeekFrom::End(-1))
        .ok()
        .map(|_| Rest(file, position))
}

/// How much of standard input has been fetched, if that is a file.
pub(super) fn stdin_position() -> Option<u64> {
    stdin_file()?.stream_position().ok()
}

/// Has `handler` run when the process exits. `process::exit` runs none of C's exit handlers here,
/// but the loader calls each function of the executable's TLS directory.
pub(super) fn at_exit(handler: extern "C" fn()) {
    const DLL_PROCESS_DETACH: u32 = 0;
    extern "system" fn on_event(_: *mut c_void, reason: u32, _: *mut c_void) {
        HANDLER
            .get()
            .filter(|_| reason == DLL_PROCESS_DETACH)
            .inspect(|handler| handler());
    }
    // SAFETY: the linker makes that directory's list of the sections `.CRT$XLA` to `.CRT$XLZ`, and
    // this has the type of its entries. It sorts before the one that destroys thread-local values.
    #[unsafe(link_section = ".CRT$XLAB")]
    #[used]
    static CALLBACK: extern "system" fn(*mut c_void, u32, *mut c_void) = on_event;
    std::hint::black_box(&CALLBACK);
    HANDLER.get_or_init(|| handler);
}

/// Has the handler of [`at_exit`] run when this thread ends too, by returning or by `process::exit`.
pub(super) fn at_thread_exit() {
    extern "system" fn on_exit(_: *const c_void) {
        HANDLER.get().inspect(|handler| handler());
    }
    // SAFETY: the callback is a plain function. It needs a value that is not null, and never reads it.
    unsafe { FlsSetValue(FlsAlloc(on_exit), std::ptr::dangling()) };
}

/// Exits with code 1 and runs no exit handler, so it may be called in one.
pub(super) fn fail_at_once() -> ! {
    // SAFETY: the handle stands for this process, and needs no closing.
    unsafe { TerminateProcess(GetCurrentProcess(), 1) };
    std::process::abort()
}

/// A write to a closed pipe only fails here.
pub(super) fn die_on_closed_pipe() {}

/// Ends standard output, by pointing it at standard error.
pub(super) fn close_stdout() {
    const STD_OUTPUT_HANDLE: u32 = -11_i32 as u32;
    let stdout = io::stdout().lock();
    let pipe = stdout.as_raw_handle();
    // SAFETY: Rust asks for the handle anew at each write, and none is under way while this has the lock.
    unsafe {
        SetStdHandle(STD_OUTPUT_HANDLE, io::stderr().as_raw_handle());
        CloseHandle(pipe);
    }
}
