//! What a program's end means, before anyone looks at its output.

use crate::execute::{Finished, Stop, sys};
use crate::plugin::protocol::{Killed, Note, Status};
use crate::plugin::verdict::Verdict;
use crate::text;

/// What runtimes print when an allocation is refused.
const REFUSALS: [&str; 4] =
    ["memory allocation of ", "std::bad_alloc", "MemoryError", "java.lang.OutOfMemoryError"];

/// What runtimes print when a stack overflows.
const OVERFLOWS: [&str; 2] = ["has overflowed its stack", "java.lang.StackOverflowError"];

/// The verdict and the reason if the program did not end well, in the order of `docs/verdicts.md`.
pub(crate) fn failure(run: &Finished) -> Option<(Verdict, String)> {
    broken_limit(run).or_else(|| crash(run).map(|reason| (Verdict::RE, reason)))
}

/// As [`failure`], without a plain crash: for programs that answer through their exit code.
pub(crate) fn broken_limit(run: &Finished) -> Option<(Verdict, String)> {
    let (exit, limits) = (&run.exit, &run.limits);
    let (time, memory) = (text::time_limit(limits.time), text::size(limits.memory));
    let output = || {
        (Verdict::OLE, format!("wrote more than the output limit of {}", text::size(limits.output)))
    };
    let too_slow = || (Verdict::TLE, format!("used more than the CPU time limit of {time}"));
    let too_large = || (Verdict::MLE, format!("used more than the memory limit of {memory}"));

    if let Some(Note::NotStarted(error)) = exit.notes.first() {
        return Some((Verdict::JE, format!("could not be started: {error}")));
    }
    if run.stop == Some(Stop::Cancelled) {
        return Some((Verdict::SKIP, "interrupted".into()));
    }
    if overflowed(run) {
        let size = match overflowed_in_own_thread(run) {
            true => "a thread has a stack of its own, 2 MiB unless `stack_size` sets it".into(),
            false => format!("the stack is as large as the memory limit, {memory}"),
        };
        let message = format!("stack overflow\nhint: {size}; look for recursion without end");
        return Some((Verdict::RE, message));
    }
    Some(match (exit.killed, run.stop) {
        (Some(Killed::ForCpu), _) if exit.stack > limits.memory / 4 => {
            let hint = format!(
                "hint: the stack had grown to {}; look for recursion without end",
                text::size(exit.stack)
            );
            (Verdict::TLE, format!("{}\n{hint}", too_slow().1))
        }
        (Some(Killed::ForCpu), _) => too_slow(),
        (Some(Killed::ForMemory), _) => too_large(),
        (_, Some(Stop::Output)) => output(),
        (Some(_), Some(Stop::Idle)) => {
            let deadline = text::time_limit(limits.wall_deadline());
            (
                Verdict::TLE,
                format!("slept or blocked for longer than the wall deadline of {deadline}"),
            )
        }
        (_, Some(Stop::Deadlock)) => {
            (Verdict::TLE, "the solution and the interactor are both waiting for input".into())
        }
        _ if exit.status == Status::Signal(sys::SIGXFSZ) => output(),
        _ if exit.peak > limits.memory => too_large(),
        _ if exit.cpu > limits.time || exit.status == Status::Signal(sys::SIGXCPU) => too_slow(),
        _ => (Verdict::MLE, format!("an allocation was refused: {}", last_words(run, &REFUSALS)?)),
    })
}

/// How it ended, unless that was with exit code 0.
pub(crate) fn crash(run: &Finished) -> Option<String> {
    Some(match (run.exit.status, last_panic(run)) {
        (Status::Code(0), _) => return None,
        (Status::Code(101) | Status::Signal(sys::SIGABRT), Some(panic)) => panic,
        (Status::Code(code), _) => format!("exit code {code}"),
        (Status::Signal(signal), _) => format!("killed by {}", sys::describe_signal(signal)),
    })
}

/// The last panic of any thread, whether or not it ended the program, unless it only passes on another's.
pub(super) fn last_panic(run: &Finished) -> Option<String> {
    let panics = run.exit.notes.iter().filter_map(|note| match note {
        Note::Panic { message, place } => Some(format!("panicked at {place}: {message}")),
        _ => None,
    });
    let relays = |panic: &String| {
        ["Any { .. }", "a scoped thread panicked"].iter().any(|end| panic.ends_with(end))
    };
    let panic = panics.max_by_key(|panic| !relays(panic));
    Some(text::abridge(&text::escape_lines(panic?), 12))
}

/// Whether Java, Python or a plain Rust program has reported the death of a thread.
pub(super) fn lost_a_thread(run: &Finished) -> bool {
    String::from_utf8_lossy(&run.log).lines().any(|line| {
        line.starts_with("Exception in thread ")
            || (line.starts_with("thread '") && line.contains(" panicked at "))
    })
}

/// Whether Rust names a thread that the solution started. A host may start one called `solution`.
fn overflowed_in_own_thread(run: &Finished) -> bool {
    last_words(run, &OVERFLOWS[..1])
        .is_some_and(|line| !line.contains("'main'") && !line.contains("'solution'"))
}

fn overflowed(run: &Finished) -> bool {
    let (exit, limit) = (&run.exit, run.limits.memory);
    // A C program says nothing, but dies with its stack nearly full, or all its memory just filled.
    let silently = exit.status == Status::Signal(sys::SIGSEGV)
        && (exit.stack >= limit / 2 || (limit..limit + (8 << 20)).contains(&exit.peak));
    exit.notes.contains(&Note::StackOverflow) || silently || last_words(run, &OVERFLOWS).is_some()
}

/// The line near the end of standard error with one of these phrases, if the program died of it.
fn last_words(run: &Finished, phrases: &[&str]) -> Option<String> {
    if !matches!(run.exit.status, Status::Code(1) | Status::Signal(sys::SIGABRT)) {
        return None;
    }
    let log = String::from_utf8_lossy(&run.log);
    // Java prints the error first, and then a line for each frame.
    let lines = log.lines().rev().filter(|line| !line.starts_with('\t'));
    let line = lines.take(3).find(|line| phrases.iter().any(|phrase| line.contains(phrase)))?;
    Some(text::clip(&text::escape(line.trim()), 200))
}
