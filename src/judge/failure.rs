//! Decides from a program's exit whether it broke a limit or crashed, before its output is judged.
//!
//! A program can print anything, so what it prints never chooses between two verdicts.

use crate::execute::{Crash, End, Exit, StopReason};
use crate::model::{CrashMessage, Failure, Reason, Shortage};
use crate::plugin::protocol::Note;

/// A Rust program exits with this code when its main thread panics.
const PANIC_EXIT_CODE: i32 = 101;

/// Python and Java exit with this code after an uncaught exception.
const UNCAUGHT_EXCEPTION_EXIT_CODE: i32 = 1;

/// A program whose stack overflows at the memory limit peaks less than this far above that limit.
const OVERFLOW_PEAK_MARGIN: u64 = 8 << 20;

/// The message about a stack overflow is looked for in this many last lines of standard error.
const OVERFLOW_MESSAGE_LINES: usize = 3;

/// A panic whose message ends in one of these ways only passes on the panic of another thread.
const FORWARDED_PANIC_ENDINGS: [&str; 2] = ["Any { .. }", "a scoped thread panicked"];

/// Returns how a program failed, or `None` if it exited with code 0 within its limits.
///
/// A stack overflow or a broken limit goes before a plain crash, as `docs/verdicts.md` lays down. A
/// crash that a shortage of the machine could explain is blamed on the machine.
pub(super) fn find(exit: &Exit) -> Option<Failure> {
    if let Some(failure) = broken_limit(exit) {
        return Some(failure);
    }
    let crash = crash(exit)?;
    for shortage in &exit.shortages {
        if can_explain_any_crash(shortage, exit) {
            return Some(Failure::MachineShortage(shortage.clone()));
        }
    }
    Some(crash)
}

/// Returns the failure of a program that did not start, was stopped, overflowed a stack or broke a
/// limit. Unlike [`find`], this does not count an exit code or a plain crash as a failure, so it
/// suits programs that answer through their exit code.
///
/// The order of the checks decides the verdict where several apply.
pub(super) fn broken_limit(exit: &Exit) -> Option<Failure> {
    if let Some(Note::NotStarted(error)) = exit.notes.first() {
        return Some(Failure::NotStarted(error.clone()));
    }

    // The machine can be to blame only if casebook did not stop the program itself. With `Globals`,
    // it was the system that refused the memory for the program's global variables.
    if matches!(exit.stop, None | Some(StopReason::Globals(_))) {
        for shortage in &exit.shortages {
            if was_ended_by(shortage, exit) {
                return Some(Failure::MachineShortage(shortage.clone()));
            }
        }
    }

    // A cancelled run gets no verdict on how it ended. A program whose global variables were
    // refused never ran, although it died of a bad access as after an overflow.
    let stop_outranks_overflow = matches!(
        exit.stop,
        Some(StopReason::Cancelled | StopReason::Globals(_))
    );
    if !stop_outranks_overflow && has_overflowed_stack(exit) {
        return Some(Failure::StackOverflow);
    }

    match exit.stop {
        Some(stop) => Some(failure_for_stop(stop, exit)),
        None => limit_broken_without_stop(exit),
    }
}

/// Returns the failure of a program that was stopped for the reason `stop`.
fn failure_for_stop(stop: StopReason, exit: &Exit) -> Failure {
    let limits = exit.limits;
    match stop {
        StopReason::Cancelled => Failure::Interrupted,
        StopReason::Globals(bytes) => Failure::Globals(bytes),
        StopReason::CpuTime => Failure::CpuTime(limits.time),
        StopReason::Memory => Failure::Memory(limits.memory),
        StopReason::Output => Failure::Output(limits.output),
        // Without a figure for CPU time, it is unknown whether the program was waiting or working.
        StopReason::Idle | StopReason::Silence if exit.usage.cpu.is_none() => {
            Failure::Wall(limits.wall_deadline())
        }
        StopReason::Silence => Failure::Silence(limits.wall_deadline()),
        StopReason::Idle => Failure::Idle(limits.wall_deadline()),
        StopReason::Flood => Failure::Flood(limits.wall_deadline()),
        StopReason::Deadlock => Failure::Deadlock,
    }
}

/// Returns the first limit that a program broke although casebook did not stop it, as its end and
/// its final usage show. Returns `None` if it kept all its limits.
fn limit_broken_without_stop(exit: &Exit) -> Option<Failure> {
    let limits = exit.limits;
    if crashed_with(exit, Crash::FileSize) {
        return Some(Failure::Output(limits.output));
    }
    if exit.usage.peak.is_some_and(|peak| peak > limits.memory) {
        return Some(Failure::Memory(limits.memory));
    }
    if exit.usage.cpu.is_some_and(|cpu| cpu > limits.time) {
        return Some(Failure::CpuTime(limits.time));
    }
    if died_of_refused_allocation(exit) {
        return Some(Failure::AllocationRefused);
    }
    None
}

/// Returns how a program crashed, or `None` if it exited with code 0. Each result is an `RE`.
fn crash(exit: &Exit) -> Option<Failure> {
    if exit.end == End::Code(0) {
        return None;
    }
    let ended_as_a_panic_does =
        exit.end == End::Code(PANIC_EXIT_CODE) || crashed_with(exit, Crash::Abort);
    if ended_as_a_panic_does && let Some(panic) = last_panic(exit) {
        return Some(Failure::Panic(panic));
    }
    // The program's own message is trusted here, because it only chooses the wording of an `RE`.
    if stack_overflow_message(exit).is_some() {
        return Some(Failure::StackOverflow);
    }
    match &exit.end {
        End::Code(code) => Some(Failure::ExitCode(*code)),
        End::Crash(_, signal) => Some(Failure::Signal(signal.clone())),
    }
}

/// Returns the last panic of any thread, whether or not that panic ended the program. A panic that
/// only passes on another thread's panic is returned only if there is no other.
pub(super) fn last_panic(exit: &Exit) -> Option<CrashMessage> {
    let mut last_original = None;
    let mut last_forwarded = None;
    for note in &exit.notes {
        let Note::Panic { message, place } = note else {
            continue;
        };
        let panic = CrashMessage {
            place: place.clone(),
            message: message.clone(),
        };
        let is_forwarded = FORWARDED_PANIC_ENDINGS
            .iter()
            .any(|ending| message.ends_with(ending));
        if is_forwarded {
            last_forwarded = Some(panic);
        } else {
            last_original = Some(panic);
        }
    }
    last_original.or(last_forwarded)
}

/// Returns the call stack at the crash which `reason` describes, as offsets in the executable. Only
/// a checked build (one with debug assertions) sends its call stack to the runner, in a note. The
/// result is empty if there is no such note.
pub(super) fn call_addresses(exit: &Exit, reason: &Reason) -> Vec<u64> {
    // The calls of a panic are in the note that follows the note of that panic.
    if let Reason::Failed(Failure::Panic(panic)) = reason
        && let Some(panic_index) = exit.notes.iter().rposition(|note| is_note_of(panic, note))
    {
        return match exit.notes.get(panic_index + 1) {
            Some(Note::Backtrace(addresses)) => addresses.clone(),
            _ => Vec::new(),
        };
    }

    // A program may survive a panic and then exit with a code of its own. The calls of that panic
    // do not explain the exit code, so the last calls count only after a real crash.
    if matches!(exit.end, End::Crash(..)) {
        for note in exit.notes.iter().rev() {
            if let Note::Backtrace(addresses) = note {
                return addresses.clone();
            }
        }
    }
    Vec::new()
}

/// Returns true if `note` reports a panic with the same message and place as `panic`.
fn is_note_of(panic: &CrashMessage, note: &Note) -> bool {
    match note {
        Note::Panic { message, place } => *message == panic.message && *place == panic.place,
        _ => false,
    }
}

/// Returns the line in which Rust or Java reports a stack overflow, if that line is near the end of
/// standard error.
pub(super) fn stack_overflow_message(exit: &Exit) -> Option<String> {
    let stderr = String::from_utf8_lossy(&exit.stderr);
    // Java prints the error first, and then an indented line for each frame. Those do not count.
    let last_lines = stderr
        .lines()
        .rev()
        .filter(|line| !line.starts_with('\t'))
        .take(OVERFLOW_MESSAGE_LINES);
    for line in last_lines {
        if line.ends_with(" has overflowed its stack")
            || line.ends_with("\" java.lang.StackOverflowError")
        {
            return Some(line.to_owned());
        }
    }
    None
}

fn crashed_with(exit: &Exit, kind: Crash) -> bool {
    matches!(exit.end, End::Crash(actual_kind, _) if actual_kind == kind)
}

/// Returns true if the program told the runner of a refused allocation, and then died as a runtime
/// does after that: of an uncaught exception, or by aborting.
fn died_of_refused_allocation(exit: &Exit) -> bool {
    exit.notes.contains(&Note::AllocationRefused)
        && (exit.end == End::Code(UNCAUGHT_EXCEPTION_EXIT_CODE) || crashed_with(exit, Crash::Abort))
}

/// Returns true if a bad memory access went to Rust's own handler, which then aborted. That handler
/// aborts only if the access hit the guard page at the end of a stack.
fn hit_stack_guard(exit: &Exit) -> bool {
    exit.notes.contains(&Note::GuardHit) && crashed_with(exit, Crash::Abort)
}

/// Returns true if the program overflowed a stack, as shown by anything other than what it printed.
fn has_overflowed_stack(exit: &Exit) -> bool {
    if exit.notes.contains(&Note::StackOverflow)
        || crashed_with(exit, Crash::StackOverflow)
        || hit_stack_guard(exit)
    {
        return true;
    }

    // A C program does not report an overflow to the runner. It dies of a bad access with a very
    // large stack, or with its memory just filled. The main stack may grow as large as the memory
    // limit.
    let memory_limit = exit.limits.memory;
    let has_large_stack = exit.stack >= memory_limit / 2;
    let has_just_filled_memory = exit
        .usage
        .peak
        .is_some_and(|peak| peak >= memory_limit && peak < memory_limit + OVERFLOW_PEAK_MARGIN);
    crashed_with(exit, Crash::BadAccess) && (has_large_stack || has_just_filled_memory)
}

/// Returns true if the program ended in the way in which this shortage of the machine would end it.
fn was_ended_by(shortage: &Shortage, exit: &Exit) -> bool {
    match shortage {
        Shortage::Stack(stack_size) | Shortage::FixedStack(stack_size) => {
            let may_have_overflowed = crashed_with(exit, Crash::BadAccess) || hit_stack_guard(exit);
            let could_fill_stack = exit.usage.peak.is_some_and(|peak| peak >= *stack_size);
            crashed_with(exit, Crash::StackOverflow) || (may_have_overflowed && could_fill_stack)
        }
        Shortage::AddressSpace(_) => {
            died_of_refused_allocation(exit) || matches!(exit.stop, Some(StopReason::Globals(_)))
        }
        Shortage::FileSize(_) => crashed_with(exit, Crash::FileSize),
        Shortage::CpuTime(system_limit) => {
            let used_most_of_limit = exit.usage.cpu.is_some_and(|cpu| cpu > *system_limit / 2);
            crashed_with(exit, Crash::Killed) && used_most_of_limit
        }
        // This shortage is recorded only for a program that was killed when memory ran out.
        Shortage::Memory => true,
        // A full disk ends a program in no way of its own.
        Shortage::Disk(_) => false,
    }
}

/// Returns true if this shortage of the machine could make a correct program crash in any way: a
/// full disk, or less address space than the program's memory limit.
fn can_explain_any_crash(shortage: &Shortage, exit: &Exit) -> bool {
    match shortage {
        Shortage::AddressSpace(bytes) => *bytes < exit.limits.memory,
        Shortage::Disk(_) => true,
        // A low limit on the stack, on file size or on CPU time, or a kill for lack of memory, ends
        // a program in one recognisable way.
        _ => false,
    }
}
