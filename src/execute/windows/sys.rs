//! What the runner asks of Windows, beside running a job: Ctrl-C, and a stand-in for `exec`.

use std::io;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{LazyLock, Mutex, PoisonError};

use windows_sys::Win32::Foundation as status;
use windows_sys::Win32::System::Console::SetConsoleCtrlHandler;
use windows_sys::Win32::System::Diagnostics::Debug::{
    SEM_FAILCRITICALERRORS, SEM_NOGPFAULTERRORBOX, SetErrorMode,
};
use windows_sys::Win32::System::Threading::GetCurrentProcess;

use super::job_object::JobObject;
use super::stack;
use crate::execute::{Crash, End, Rules, Traits};
use crate::model::{Protection, Refusal};

/// The numbers that Unix has for these, so that exit codes are the same everywhere.
pub(crate) const SIGPIPE: i32 = 13;
const SIGINT: i32 = 2;

/// The main stack that a program must be linked with. Here it is set afterwards.
pub(crate) const LINKED_STACK: Option<u64> = None;

/// How many executors can work at once. Handles are not scarce.
pub(crate) fn capacity() -> anyhow::Result<NonZeroUsize> {
    Ok(NonZeroUsize::MAX)
}

/// How a process with this exit code has ended, or why it never started.
pub(super) fn end_of(code: i32) -> Result<End, String> {
    macro_rules! named {
        ($($crash:ident: $($status:ident)*;)*) => { [$($((status::$status, Crash::$crash, stringify!($status))),*),*] };
    }
    // Whatever its name, the third is how Rust and C abort.
    let crashes = named! {
        BadAccess: STATUS_ACCESS_VIOLATION;
        StackOverflow: STATUS_STACK_OVERFLOW;
        Abort: STATUS_STACK_BUFFER_OVERRUN STATUS_FATAL_APP_EXIT;
        Other: STATUS_INTEGER_DIVIDE_BY_ZERO STATUS_INTEGER_OVERFLOW STATUS_ILLEGAL_INSTRUCTION
            STATUS_HEAP_CORRUPTION STATUS_BREAKPOINT STATUS_CONTROL_C_EXIT;
    };
    let unloaded = [
        status::STATUS_DLL_NOT_FOUND,
        status::STATUS_ENTRYPOINT_NOT_FOUND,
        status::STATUS_INVALID_IMAGE_FORMAT,
        status::STATUS_DLL_INIT_FAILED,
    ];
    Ok(match crashes.into_iter().find(|crash| crash.0 == code) {
        Some((_, crash, name)) => End::Crash(crash, name.into()),
        None if unloaded.contains(&code) => {
            return Err(format!(
                "a DLL that it needs is missing or does not fit (status {code:#X}); put the folder of its compiler first on the PATH"
            ));
        }
        None if code as u32 >> 28 == 0xC => {
            End::Crash(Crash::Other, format!("exception {code:#X}"))
        }
        None => End::Code(code),
    })
}

/// The job object that this process is in.
static OWN_JOB: LazyLock<io::Result<JobObject>> = LazyLock::new(|| {
    // SAFETY: neither call takes a pointer. Children inherit the mode, in which a missing DLL
    // or a crash opens no dialogue box.
    let this = unsafe {
        SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX);
        GetCurrentProcess()
    };
    JobObject::new().and_then(|object| object.assign(this).map(|()| object))
});

/// Puts this process in a job object, so that not even a child that has just been created outlives it.
pub(super) fn tie_children_to_this_process() {
    LazyLock::force(&OWN_JOB);
}

/// Lets what is started from now on outlive this process, as a browser has to.
pub(crate) fn untie_children() -> io::Result<()> {
    OWN_JOB.as_ref().map_or(Ok(()), JobObject::release)
}

/// What the sandbox can enforce here.
pub(crate) fn protections() -> &'static [Protection] {
    &[]
}

/// No program has any rules here.
pub(crate) fn run_confined(
    _: &mut Command,
    _: &Rules,
    _: &[&Path],
) -> io::Result<(ExitStatus, Option<Refusal>)> {
    Err(io::ErrorKind::Unsupported.into())
}

/// Whether the system makes the first launch of a new executable wait while it scans that.
pub(crate) fn scans_new_executables() -> bool {
    false
}

/// This executable.
pub(crate) fn own_executable() -> PathBuf {
    std::env::current_exe().unwrap_or_else(|_| "casebook.exe".into())
}

/// Runs `command` as if it replaced this process, and exits as it does. It returns only on failure.
pub(crate) fn exec(command: &mut Command) -> io::Error {
    tie_children_to_this_process();
    // The child gets Ctrl-C too, and decides what comes of it.
    catch_signals();
    match command.status() {
        Ok(status) => end_like(status),
        Err(error) => error,
    }
}

/// Ends this process as another has ended.
pub(crate) fn end_like(status: ExitStatus) -> ! {
    std::process::exit(status.code().unwrap_or(1))
}

/// The command that starts `program` with a main stack of this size, if it is ours to give one.
pub(crate) fn with_stack(program: &Path, traits: Traits, bytes: u64) -> io::Result<Command> {
    Ok(Command::new(if traits.is_ours {
        stack::resized(program, bytes)?
    } else {
        program.into()
    }))
}

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// What is called at an interruption.
static WAKERS: Mutex<Vec<Box<dyn FnOnce() + Send>>> = Mutex::new(Vec::new());

/// From now on a first Ctrl-C or Ctrl-Break is only recorded. A second one kills.
pub(crate) fn catch_signals() {
    extern "system" fn record(_: u32) -> i32 {
        let is_first = !INTERRUPTED.swap(true, Ordering::SeqCst);
        wake();
        is_first.into()
    }
    // SAFETY: the handler is a plain function, which the system calls on a thread of its own.
    unsafe { SetConsoleCtrlHandler(Some(record), 1) };
}

fn wake() {
    let wakers = std::mem::take(&mut *WAKERS.lock().unwrap_or_else(PoisonError::into_inner));
    wakers.into_iter().for_each(|wake| wake());
}

/// Has `waker` called once a signal is caught, for a wait that nothing else could end.
pub(crate) fn on_signal(waker: impl FnOnce() + Send + 'static) -> io::Result<()> {
    WAKERS
        .lock()
        .unwrap_or_else(PoisonError::into_inner)
        .push(Box::new(waker));
    caught_signal().inspect(|_| wake());
    Ok(())
}

/// Runs the runner's own work, with the stack that it has on Unix. The main thread has an eighth.
pub(crate) fn as_runner<T: Send + 'static>(work: fn() -> T) -> T {
    match std::thread::Builder::new()
        .name("main".into())
        .stack_size(8 << 20)
        .spawn(work)
    {
        Ok(thread) => thread
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
        Err(_) => work(),
    }
}

/// The signal that asked this process to end, if one did.
pub(crate) fn caught_signal() -> Option<i32> {
    INTERRUPTED.load(Ordering::SeqCst).then_some(SIGINT)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_exception_is_named_and_a_negative_code_is_none() {
        let end = |code: u32| end_of(code as i32);
        assert_eq!(
            end(0xC000_00FD),
            Ok(End::Crash(
                Crash::StackOverflow,
                "STATUS_STACK_OVERFLOW".into()
            ))
        );
        assert_eq!(
            end(0xC000_0096),
            Ok(End::Crash(Crash::Other, "exception 0xC0000096".into()))
        );
        assert_eq!(end(u32::MAX), Ok(End::Code(-1)));
        assert!(end(0xC000_0135).is_err_and(|why| why.contains("DLL")));
    }
}
