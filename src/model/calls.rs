//! The result of timing single calls of a solution inside its process, as `bench --micro` does.

use std::time::Duration;

use super::Failure;

/// What one process has measured by calling a solution again and again.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct CallTimes {
    /// The time of one call, without `parse`.
    pub call: Duration,
    /// The time of parsing the input once. `None` for a solution that reads its input itself.
    pub parse: Option<Duration>,
}

/// Why the calls of a solution cannot be timed. The first call has the number 1.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum CallObstacle {
    /// The solution is the `main` of a plain program.
    PlainProgram,
    /// The solution is not registered in a module.
    OutsideProgram,
    Interactive,
    SeveralPasses,
    /// The solution writes its output in another way than through its `Output` or its result.
    WritesItself,
    /// The solution reads standard input in another way than through its `Input` or its arguments.
    ReadsItself,
    /// The solution ends the process instead of returning.
    EndsProcess,
    /// The call with this number gave another output than the first call. The two texts quote the
    /// outputs where they start to differ.
    OtherOutput {
        call: u64,
        first: String,
        later: String,
    },
    /// The first call returned, but a later call failed. Its number is known only for a panic.
    LaterCallFailed {
        call: Option<u64>,
        failure: Failure,
    },
}
