//! What a program's end means, before anyone looks at its output.
//!
//! A program can print anything, so its words never choose between two verdicts.

use crate::execute::{Crash, End, Exit, Stop};
use crate::model::{Failure, Panic, Reason, Shortage};
use crate::plugin::protocol::Note;

/// How the program failed, if it did, in the order of `docs/verdicts.md`.
pub(super) fn failure(exit: &Exit) -> Option<Failure> {
    broken_limit(exit).or_else(|| {
        let crash = crash(exit)?;
        let explains = |shortage: &&Shortage| match shortage {
            Shortage::AddressSpace(bytes) => *bytes < exit.limits.memory,
            other => matches!(other, Shortage::Disk(_)),
        };
        Some(
            exit.shortages
                .iter()
                .find(explains)
                .cloned()
                .map_or(crash, Failure::Starved),
        )
    })
}

/// As [`failure`], without a plain crash: for programs that answer through their exit code.
pub(super) fn broken_limit(exit: &Exit) -> Option<Failure> {
    let (limits, usage) = (exit.limits, exit.usage);
    if let Some(Note::NotStarted(error)) = exit.notes.first() {
        return Some(Failure::NotStarted(error.clone()));
    }
    let starved = exit
        .shortages
        .iter()
        .find(|shortage| has_ended_it(shortage, exit));
    Some(match (exit.stop, starved) {
        (Some(Stop::Cancelled), _) => Failure::Interrupted,
        (None | Some(Stop::Globals(_)), Some(shortage)) => Failure::Starved(shortage.clone()),
        (Some(Stop::Globals(bytes)), _) => Failure::Globals(bytes),
        _ if overflowed(exit) => Failure::StackOverflow,
        (Some(Stop::CpuTime), _) => Failure::CpuTime(limits.time),
        (Some(Stop::Memory), _) => Failure::Memory(limits.memory),
        (Some(Stop::Output), _) => Failure::Output(limits.output),
        (Some(Stop::Idle | Stop::Silence), _) if usage.cpu.is_none() => {
            Failure::Wall(limits.wall_deadline())
        }
        (Some(Stop::Silence), _) => Failure::Silence(limits.wall_deadline()),
        (Some(Stop::Idle), _) => Failure::Idle(limits.wall_deadline()),
        (Some(Stop::Flood), _) => Failure::Flood(limits.wall_deadline()),
        (Some(Stop::Deadlock), _) => Failure::Deadlock,
        _ if crashed(exit, Crash::FileSize) => Failure::Output(limits.output),
        _ if usage.peak > Some(limits.memory) => Failure::Memory(limits.memory),
        _ if usage.cpu > Some(limits.time) => Failure::CpuTime(limits.time),
        _ if was_refused(exit) => Failure::AllocationRefused,
        _ => return None,
    })
}

/// How it ended, unless that was with exit code 0. Each of these is an `RE`.
pub(super) fn crash(exit: &Exit) -> Option<Failure> {
    Some(match (&exit.end, last_panic(exit)) {
        (End::Code(0), _) => return None,
        (End::Code(101) | End::Crash(Crash::Abort, _), Some(panic)) => Failure::Panic(panic),
        _ if overflow_line(exit).is_some() => Failure::StackOverflow,
        (End::Code(code), _) => Failure::ExitCode(*code),
        (End::Crash(_, signal), _) => Failure::Signal(signal.clone()),
    })
}

/// The last panic of any thread, whether or not it ended the program, unless it only passes on another's.
pub(super) fn last_panic(exit: &Exit) -> Option<Panic> {
    let panics = exit.notes.iter().filter_map(|note| match note.clone() {
        Note::Panic { message, place } => Some(Panic { place, message }),
        _ => None,
    });
    let relays = ["Any { .. }", "a scoped thread panicked"];
    panics.max_by_key(|panic| !relays.iter().any(|end| panic.message.ends_with(end)))
}

/// The calls that a checked build noted at the crash which is this `reason`.
pub(super) fn calls(exit: &Exit, reason: &Reason) -> Vec<u64> {
    let is_its_panic = |note: &Note| {
        matches!((note, reason), (Note::Panic { message, place }, Reason::Failed(Failure::Panic(it)))
            if (message, place) == (&it.message, &it.place))
    };
    let after_panic = exit.notes.iter().rposition(is_its_panic).map(|at| at + 1);
    // After a panic that it survived, a program may still exit with a code of its own.
    let last = exit
        .notes
        .iter()
        .rposition(|note| matches!(note, Note::Calls(_)));
    let last = last.filter(|_| matches!(exit.end, End::Crash(..)));
    match after_panic.or(last).and_then(|at| exit.notes.get(at)) {
        Some(Note::Calls(offsets)) => offsets.clone(),
        _ => Vec::new(),
    }
}

/// The line in which Rust or Java says that a stack has overflowed.
pub(super) fn overflow_line(exit: &Exit) -> Option<String> {
    let log = String::from_utf8_lossy(&exit.log);
    let says_so = |line: &&str| {
        line.ends_with(" has overflowed its stack")
            || line.ends_with("\" java.lang.StackOverflowError")
    };
    // Java prints the error first, and then a line for each frame.
    log.lines()
        .rev()
        .filter(|line| !line.starts_with('\t'))
        .take(3)
        .find(says_so)
        .map(String::from)
}

fn crashed(exit: &Exit, how: Crash) -> bool {
    matches!(exit.end, End::Crash(crash, _) if crash == how)
}

/// Whether it died as runtimes do after they have noted a refused allocation.
fn was_refused(exit: &Exit) -> bool {
    exit.notes.contains(&Note::AllocationRefused)
        && (exit.end == End::Code(1) || crashed(exit, Crash::Abort))
}

fn hit_a_guard(exit: &Exit) -> bool {
    exit.notes.contains(&Note::GuardHit) && crashed(exit, Crash::Abort)
}

fn overflowed(exit: &Exit) -> bool {
    let limit = exit.limits.memory;
    // A C program notes nothing, but dies with its stack nearly full, or all its memory just filled.
    let filled = exit.stack >= limit / 2
        || exit
            .usage
            .peak
            .is_some_and(|peak| (limit..limit + (8 << 20)).contains(&peak));
    exit.notes.contains(&Note::StackOverflow)
        || crashed(exit, Crash::StackOverflow)
        || hit_a_guard(exit)
        || (crashed(exit, Crash::BadAccess) && filled)
}

/// Whether the program has ended as this shortage would end it.
fn has_ended_it(shortage: &Shortage, exit: &Exit) -> bool {
    match shortage {
        Shortage::Stack(bytes) | Shortage::FixedStack(bytes) => {
            let may_have = crashed(exit, Crash::BadAccess) || hit_a_guard(exit);
            crashed(exit, Crash::StackOverflow) || (may_have && exit.usage.peak >= Some(*bytes))
        }
        Shortage::AddressSpace(_) => {
            was_refused(exit) || matches!(exit.stop, Some(Stop::Globals(_)))
        }
        Shortage::FileSize(_) => crashed(exit, Crash::FileSize),
        Shortage::CpuTime(time) => crashed(exit, Crash::Killed) && exit.usage.cpu > Some(*time / 2),
        Shortage::Memory => true,
        Shortage::Disk(_) => false,
    }
}
