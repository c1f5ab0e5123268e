//! What the runner asks of Windows besides running a job: Ctrl-C, and a stand-in for `exec`. The
//! file `unix/sys.rs` has the same interface.

use std::io;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use windows_sys::Win32::Foundation::{self, FALSE, TRUE};
use windows_sys::Win32::System::Console::SetConsoleCtrlHandler;
use windows_sys::Win32::System::Diagnostics::Debug::{
    SEM_FAILCRITICALERRORS, SEM_NOGPFAULTERRORBOX, SetErrorMode,
};
use windows_sys::Win32::System::Threading::GetCurrentProcess;

use super::job_object::JobObject;
pub(crate) use super::sandbox::{protections, run_confined};
use super::stack;
use crate::execute::{Crash, End, ProgramProperties};

// These signals have the numbers that they have on Unix, so that casebook's exit codes are the same
// on every system.
pub(crate) const SIGPIPE: i32 = 13;
const SIGINT: i32 = 2;

/// The size of the main stack that a program must be linked with. Windows needs none, since the
/// size is written into the executable after linking.
pub(crate) const LINKED_STACK: Option<u64> = None;

/// The size in bytes of the runner's stack, as on Unix. The main thread of Windows has only an
/// eighth of that.
const RUNNER_STACK_SIZE: usize = 8 << 20;

/// The exit codes of a process for which Windows could not load a DLL.
const DLL_FAILURE_CODES: [i32; 4] = [
    Foundation::STATUS_DLL_NOT_FOUND,
    Foundation::STATUS_ENTRYPOINT_NOT_FOUND,
    Foundation::STATUS_INVALID_IMAGE_FORMAT,
    Foundation::STATUS_DLL_INIT_FAILED,
];

/// The exit codes with which Windows reports an exception.
const EXCEPTION_CODES: std::ops::RangeInclusive<u32> = 0xC000_0000..=0xCFFF_FFFF;

/// Returns how many executors can work at once. There is no limit, since handles are not scarce.
pub(crate) fn max_executors() -> anyhow::Result<NonZeroUsize> {
    Ok(NonZeroUsize::MAX)
}

/// Returns how a process with the exit code `code` has ended. If the code shows that the program
/// never started, `Err` says why.
pub(super) fn end_from_exit_code(code: i32) -> Result<End, String> {
    if let Some((crash, name)) = well_known_crash(code) {
        return Ok(End::Crash(crash, name.to_owned()));
    }
    if DLL_FAILURE_CODES.contains(&code) {
        return Err(format!(
            "a DLL that it needs is missing or incompatible (status {code:#X}); put the folder of \
             its compiler first on the PATH"
        ));
    }
    if EXCEPTION_CODES.contains(&(code as u32)) {
        return Ok(End::Crash(Crash::Other, format!("exception {code:#X}")));
    }
    Ok(End::Code(code))
}

/// Returns the kind and the name of the crash for which the exit code `code` stands. Returns `None`
/// if the code is not that of a common crash.
fn well_known_crash(code: i32) -> Option<(Crash, &'static str)> {
    let kind_and_name = match code {
        Foundation::STATUS_ACCESS_VIOLATION => (Crash::BadAccess, "STATUS_ACCESS_VIOLATION"),
        Foundation::STATUS_STACK_OVERFLOW => (Crash::StackOverflow, "STATUS_STACK_OVERFLOW"),
        // In spite of its name, this status is how Rust and C abort.
        Foundation::STATUS_STACK_BUFFER_OVERRUN => (Crash::Abort, "STATUS_STACK_BUFFER_OVERRUN"),
        Foundation::STATUS_FATAL_APP_EXIT => (Crash::Abort, "STATUS_FATAL_APP_EXIT"),
        Foundation::STATUS_INTEGER_DIVIDE_BY_ZERO => {
            (Crash::Other, "STATUS_INTEGER_DIVIDE_BY_ZERO")
        }
        Foundation::STATUS_INTEGER_OVERFLOW => (Crash::Other, "STATUS_INTEGER_OVERFLOW"),
        Foundation::STATUS_ILLEGAL_INSTRUCTION => (Crash::Other, "STATUS_ILLEGAL_INSTRUCTION"),
        Foundation::STATUS_HEAP_CORRUPTION => (Crash::Other, "STATUS_HEAP_CORRUPTION"),
        Foundation::STATUS_BREAKPOINT => (Crash::Other, "STATUS_BREAKPOINT"),
        Foundation::STATUS_CONTROL_C_EXIT => (Crash::Other, "STATUS_CONTROL_C_EXIT"),
        _ => return None,
    };
    Some(kind_and_name)
}

/// The job object that this process is in. The process enters it at the first use of this value.
static RUNNER_JOB_OBJECT: LazyLock<io::Result<JobObject>> = LazyLock::new(enter_new_job_object);

/// Puts this process in a new job object, and returns the job object. Also turns off the dialogue
/// boxes that a missing DLL or a crash would open. Children inherit both.
fn enter_new_job_object() -> io::Result<JobObject> {
    // SAFETY: the call takes no pointer.
    unsafe { SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX) };
    // SAFETY: the call takes no arguments, and always succeeds.
    let this_process = unsafe { GetCurrentProcess() };
    let job_object = JobObject::new()?;
    job_object.assign(this_process)?;
    Ok(job_object)
}

/// Makes sure that this process is in a job object, so that every child is killed when this process
/// ends, even a child that has only just been created.
pub(super) fn tie_children_to_this_process() {
    LazyLock::force(&RUNNER_JOB_OBJECT);
}

/// Lets the processes that are started from now on outlive this process, as a browser has to.
pub(crate) fn detach_future_children() -> io::Result<()> {
    match RUNNER_JOB_OBJECT.as_ref() {
        Ok(job_object) => job_object.disable_kill_on_close(),
        // Without a job object, nothing kills the children.
        Err(_) => Ok(()),
    }
}

/// Returns whether the first launch of a new executable has to wait while the system scans the
/// file. That is so on macOS, but on Windows the result is always `false`.
pub(crate) fn scans_new_executables() -> bool {
    false
}

/// Returns a path to the executable of this process.
pub(crate) fn own_executable() -> PathBuf {
    std::env::current_exe().unwrap_or_else(|_| PathBuf::from("casebook.exe"))
}

/// Runs `command` as if it replaced this process: waits for it, and then exits with its exit code.
/// The function returns only if the command cannot be run.
pub(crate) fn exec(command: &mut Command) -> io::Error {
    tie_children_to_this_process();
    // The child gets Ctrl-C too and decides what comes of it, so this process must live through it.
    catch_signals();
    match command.status() {
        Ok(status) => exit_like(status),
        Err(error) => error,
    }
}

/// Ends this process with the exit code that `status` reports for another process.
pub(crate) fn exit_like(status: ExitStatus) -> ! {
    std::process::exit(status.code().unwrap_or(1))
}

/// Returns a command that starts `program` with a main stack of `stack_size` bytes. A program that
/// casebook has not linked keeps the size that it asks for itself.
pub(crate) fn command_with_stack(
    program: &Path,
    properties: ProgramProperties,
    stack_size: u64,
) -> io::Result<Command> {
    if properties.is_linked_by_casebook {
        Ok(Command::new(stack::copy_with_size(program, stack_size)?))
    } else {
        Ok(Command::new(program))
    }
}

/// Whether Ctrl-C or Ctrl-Break has been caught.
static IS_INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// A function that [`on_signal`] has registered.
type Callback = Box<dyn FnOnce() + Send>;

/// The functions to call at the next interruption.
static CALLBACKS: Mutex<Vec<Callback>> = Mutex::new(Vec::new());

/// From now on, the first Ctrl-C or Ctrl-Break is only recorded, for [`caught_signal`] to return. A
/// second one kills this process.
pub(crate) fn catch_signals() {
    let add_handler = TRUE;
    // SAFETY: the handler is a plain function, which the system calls on a thread of its own.
    unsafe { SetConsoleCtrlHandler(Some(record_interruption), add_handler) };
}

/// The console's handler of Ctrl-C and Ctrl-Break. It records the interruption, and calls the
/// functions from [`on_signal`]. From the second time on it returns `FALSE`, which leaves the event
/// to the system's handler, and that ends the process.
extern "system" fn record_interruption(_event: u32) -> i32 {
    let was_interrupted_before = IS_INTERRUPTED.swap(true, Ordering::SeqCst);
    run_callbacks();
    if was_interrupted_before { FALSE } else { TRUE }
}

/// Returns the signal that has asked this process to end, or `None` if none has been caught.
pub(crate) fn caught_signal() -> Option<i32> {
    if IS_INTERRUPTED.load(Ordering::SeqCst) {
        Some(SIGINT)
    } else {
        None
    }
}

/// Has `wake` called once a signal is caught, or at once if a signal has already been caught. This
/// is for a wait that nothing else could end.
pub(crate) fn on_signal(wake: impl FnOnce() + Send + 'static) -> io::Result<()> {
    lock_callbacks().push(Box::new(wake));
    if caught_signal().is_some() {
        run_callbacks();
    }
    Ok(())
}

/// Calls each function that [`on_signal`] has registered, and forgets it.
fn run_callbacks() {
    let callbacks = std::mem::take(&mut *lock_callbacks());
    for callback in callbacks {
        callback();
    }
}

fn lock_callbacks() -> MutexGuard<'static, Vec<Callback>> {
    CALLBACKS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Calls `work`, which is the main function of the runner, on a thread with as large a stack as on
/// Unix, and returns its result. If no thread can be started, `work` runs on the calling thread.
pub(crate) fn run_as_runner<T: Send + 'static>(work: fn() -> T) -> T {
    let spawned = std::thread::Builder::new()
        .name("main".into())
        .stack_size(RUNNER_STACK_SIZE)
        .spawn(work);
    let Ok(thread) = spawned else {
        return work();
    };
    match thread.join() {
        Ok(result) => result,
        Err(panic) => std::panic::resume_unwind(panic),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Calls [`end_from_exit_code`] with a code in the unsigned form in which Windows lists it.
    fn end_from_unsigned(code: u32) -> Result<End, String> {
        end_from_exit_code(code as i32)
    }

    #[test]
    fn a_common_exception_has_its_name() {
        let expected = End::Crash(Crash::StackOverflow, "STATUS_STACK_OVERFLOW".into());
        assert_eq!(end_from_unsigned(0xC000_00FD), Ok(expected));
    }

    #[test]
    fn a_rare_exception_is_named_by_its_number() {
        let expected = End::Crash(Crash::Other, "exception 0xC0000096".into());
        assert_eq!(end_from_unsigned(0xC000_0096), Ok(expected));
    }

    #[test]
    fn a_negative_exit_code_is_not_an_exception() {
        assert_eq!(end_from_exit_code(-1), Ok(End::Code(-1)));
    }

    #[test]
    fn a_missing_dll_means_that_the_program_never_started() {
        let reason = end_from_unsigned(0xC000_0135).unwrap_err();
        assert!(reason.contains("DLL"));
    }
}
