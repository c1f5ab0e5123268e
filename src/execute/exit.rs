//! What an executor reports about a program that has ended.

use crate::model::{Limits, Refusal, Shortage, Transcript, Usage};
use crate::plugin::protocol::Note;
use crate::support::Blob;

/// All that is known about a program that has ended, on any system.
#[derive(Debug)]
pub(crate) struct Exit {
    pub end: End,
    /// Why casebook or the system stopped the program. `None` if the program ended by itself.
    pub stop: Option<StopReason>,
    pub usage: Usage,
    /// The limits under which the program ran.
    pub limits: Limits,
    /// The size of the main stack when it was last measured, in bytes.
    pub stack: u64,
    /// How many bytes the program read from standard input, including any that it only buffered.
    pub bytes_read: u64,
    /// How many bytes the program wrote to standard output.
    pub bytes_written: u64,
    /// Standard error. If it was long, its middle is left out.
    pub stderr: Vec<u8>,
    /// What the program told casebook apart from its standard streams, such as a panic.
    pub notes: Vec<Note>,
    /// Each file that the program left, of those that its role names as feedback.
    pub feedback: Vec<FeedbackFile>,
    /// What the machine was short of. This is empty if the program exited with code 0.
    pub shortages: Vec<Shortage>,
    /// What the sandbox refused the program, as far as casebook can tell.
    pub refusal: Option<Refusal>,
}

/// A file that a checker or an interactor has left in its working folder.
#[derive(Debug)]
pub(crate) struct FeedbackFile {
    pub name: &'static str,
    /// The first bytes of the file.
    pub head: Vec<u8>,
}

impl FeedbackFile {
    /// How many bytes are read from the start of a feedback file.
    pub(super) const MAX_HEAD_LEN: usize = 1 << 12;

    /// Returns whether the file may be longer than its `head`.
    pub(crate) fn may_be_cut(&self) -> bool {
        self.head.len() == Self::MAX_HEAD_LEN
    }
}

/// The part of an [`Exit`] that a back end knows. The runner adds what only it has seen.
pub(super) struct ProcessExit {
    pub end: End,
    /// The limit at which the back end stopped the program, if it did.
    pub stop: Option<StopReason>,
    pub usage: Usage,
    /// The size of the main stack when it was last measured, in bytes.
    pub stack: u64,
    pub notes: Vec<Note>,
}

/// How a process ended.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum End {
    /// The process exited with this code.
    Code(i32),
    /// The process crashed. The text is the system's name for the crash, such as `SIGSEGV`.
    Crash(Crash, String),
}

/// The kind of a crash, in terms that are the same on every system.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Crash {
    /// The process used an invalid address.
    BadAccess,
    /// Only Windows tells a stack overflow apart from a bad access.
    #[cfg_attr(unix, allow(dead_code))]
    StackOverflow,
    Abort,
    /// The process was killed outright, as the system does to enforce a limit.
    #[cfg_attr(windows, allow(dead_code))]
    Killed,
    /// The process wrote past the largest size that a file may have.
    #[cfg_attr(windows, allow(dead_code))]
    FileSize,
    Other,
}

/// Why a program was stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum StopReason {
    /// The program went over its limit on CPU time.
    CpuTime,
    /// The program went over its memory limit.
    Memory,
    /// The system refused the memory for the program's global variables. The number is their size
    /// in bytes.
    #[cfg_attr(windows, allow(dead_code))]
    Globals(u64),
    /// The program went over its output limit.
    Output,
    /// The program slept or blocked for longer than the wall deadline.
    Idle,
    /// The solution and its interactor each waited for the other.
    Deadlock,
    /// Neither the solution nor its interactor did anything until the wall deadline, and the system
    /// does not show what each waited for.
    Silence,
    /// The solution wrote so much that its interactor's full pipe held it back for longer than the
    /// wall deadline.
    Flood,
    /// The program's result no longer matters.
    Cancelled,
}

/// How a dialogue between a solution and its interactor ended.
pub(crate) struct Dialogue {
    pub solution: Exit,
    pub interactor: Exit,
    /// Whether the interactor ended before it was told that the solution had ended. If so, a
    /// rejection is about what the solution wrote, and does not merely follow from a failure.
    pub interactor_ended_unprompted: bool,
    pub transcript: Transcript,
    /// Whether the solution wrote something, and its last byte was not a newline.
    pub is_mid_line: bool,
    /// All that the solution wrote, if its role has `keeps_output` set.
    pub output: Option<Blob>,
}
