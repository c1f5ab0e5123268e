//! What can keep `bench --instructions` from counting.

use super::Reason;

/// Why the instructions of a solution that has passed an ordinary run cannot be counted.
#[derive(Clone, Debug)]
pub(crate) enum CountObstacle {
    /// An interpreter or a virtual machine runs the solution, or it has a `run` file of its own.
    NotPlainExecutable,
    /// The solution has the address sanitizer, which cannot run under valgrind.
    Sanitized,
    /// The solution has started another process.
    ChildProcess,
    /// The solution has an instruction that valgrind does not know.
    UnknownInstruction,
    /// The run under valgrind has passed, but has left no count. The string is valgrind's log.
    NoCount(String),
    /// The run under valgrind has failed for this reason, with these messages.
    FailedRun {
        reason: Box<Reason>,
        messages: String,
    },
}

impl From<CountObstacle> for Reason {
    fn from(obstacle: CountObstacle) -> Self {
        Self::Uncounted(obstacle)
    }
}
