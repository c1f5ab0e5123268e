//! What became of one solution on one input. Only `render` puts it into words.

use std::time::Duration;

use super::{
    BuildError, CompileError, Difference, DifferenceKind, Evidence, JsonFault, Refusal, Role,
    Scale, Score, Shortage, ValueDifference, Verdict,
};
use crate::support::Diagnostic;

#[derive(Clone, Debug)]
pub(crate) struct Outcome {
    pub verdict: Verdict,
    /// `None` if nothing was judged.
    pub score: Option<Score>,
    /// In an optimisation problem: the best raw score on this input before this run.
    pub best: Option<f64>,
    pub reason: Reason,
    /// What may explain a failure. On a case that passes, they are warnings.
    pub hints: Vec<Hint>,
    /// `None` if the solution did not run.
    pub usage: Option<Usage>,
    pub evidence: Box<Evidence>,
}

impl From<Reason> for Outcome {
    fn from(reason: Reason) -> Self {
        let verdict = reason.verdict();
        let score = if let Reason::Scored(score, _) = reason {
            Some(score)
        } else {
            verdict.score()
        };
        Self {
            verdict,
            score,
            best: None,
            reason,
            hints: Vec::new(),
            usage: None,
            evidence: Box::default(),
        }
    }
}

impl Outcome {
    /// Whether the solution ended well, and nothing is held against its output.
    pub(crate) fn is_sound(&self) -> bool {
        matches!(self.verdict, Verdict::AC | Verdict::RAN)
    }

    /// Whether it fails the run.
    pub(crate) fn fails(&self) -> bool {
        !matches!(self.verdict, Verdict::AC | Verdict::SKIP)
            && !matches!(self.reason, Reason::NotCompared)
    }
}

/// What one run of a program used. A figure that the system does not give is `None`.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Usage {
    pub cpu: Option<Duration>,
    pub wall: Duration,
    /// In bytes.
    pub peak: Option<u64>,
    /// The part of its wall time in which it slept, or waited for its interactor.
    pub asleep: Duration,
    /// Whether it was stopped, which makes the figures lower bounds.
    pub killed: bool,
}

impl Usage {
    /// The share of a core that it had while it was ready to run, if it had to wait for one so much
    /// that a search which goes by the clock would get less far.
    pub(crate) fn short_share_of_core(&self) -> Option<f64> {
        let cpu = self.cpu?;
        let ready = self.wall.saturating_sub(self.asleep);
        let share = cpu.div_duration_f64(ready);
        // No search is that brief, and any program can lose a few turns.
        let is_long = cpu >= Duration::from_millis(10) && ready >= cpu + Duration::from_millis(100);
        (is_long && share < 0.75).then_some(share)
    }
}

/// Why a case has its verdict.
#[derive(Clone, Debug)]
pub(crate) enum Reason {
    Accepted,
    /// With what the checker or the interactor said.
    Scored(Score, String),
    /// It ended well, and left no file of this name.
    NoOutputFile(String),
    NotCompared,
    NoAnswer,
    Differs(Box<Difference>),
    OtherValue(ValueDifference),
    AnswerNotJson(JsonFault),
    /// A list in any order has so many items within the tolerance of each other that the search for
    /// their partners was given up.
    TooManyNearItems,
    /// With what the helper said.
    Rejected(Role, String),
    Failed(Failure),
    DoesNotCompile(CompileError),
    /// A helper failed.
    Helper(Role, Box<Malfunction>),
    /// The solution of this name was to give the answer.
    Author(String, Box<Malfunction>),
    /// The case that `filter` names no longer has its checksum: in its input, or else in the answer
    /// of its `author`.
    Drifted {
        filter: String,
        author: Option<String>,
    },
    /// The runner itself could not go on.
    Runner(Diagnostic),
    /// It was to be timed, and the system gives no CPU time.
    Untimed,
    /// The case has only an answer, and the solution reads an input.
    NeedsInput,
    Excused(Excuse),
    /// An error that the report names kept it from running.
    Obstructed(Diagnostic),
    AfterFailure,
    /// Each group that has it has ended.
    AfterGroup,
}

impl Reason {
    pub(crate) const INTERRUPTED: Self = Self::Failed(Failure::Interrupted);

    pub(crate) fn verdict(&self) -> Verdict {
        match self {
            Self::Accepted => Verdict::AC,
            Self::Scored(score, _) => score.verdict(),
            Self::NotCompared | Self::NoAnswer => Verdict::RAN,
            Self::Differs(_) | Self::OtherValue(_) | Self::Rejected(..) | Self::NoOutputFile(_) => {
                Verdict::WA
            }
            Self::Failed(failure) => failure.verdict(),
            Self::DoesNotCompile(_) => Verdict::CE,
            Self::Helper(..)
            | Self::Author(..)
            | Self::Drifted { .. }
            | Self::Runner(_)
            | Self::AnswerNotJson(_)
            | Self::TooManyNearItems
            | Self::Untimed
            | Self::NeedsInput => Verdict::JE,
            Self::Excused(_) | Self::Obstructed(_) | Self::AfterFailure | Self::AfterGroup => {
                Verdict::SKIP
            }
        }
    }
}

/// The reason of each case of a solution that was not built.
impl From<BuildError> for Reason {
    fn from(error: BuildError) -> Self {
        match error {
            BuildError::Compile(error) => Self::DoesNotCompile(error),
            BuildError::Setup(error) => Self::Obstructed(error),
            BuildError::Interrupted => Self::INTERRUPTED,
        }
    }
}

impl From<anyhow::Error> for Reason {
    fn from(error: anyhow::Error) -> Self {
        Self::Runner(error.into())
    }
}

impl From<std::io::Error> for Reason {
    fn from(error: std::io::Error) -> Self {
        Self::Runner(Diagnostic::new(error))
    }
}

/// Why a case is left out on purpose.
#[derive(Clone, Debug)]
pub(crate) enum Excuse {
    Skipped(String),
    InputAbsent,
}

/// How a program failed to end well. A limit comes with its value.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Failure {
    NotStarted(String),
    Starved(Shortage),
    Interrupted,
    CpuTime(Duration),
    Idle(Duration),
    /// It was still running at the wall deadline, on a system that gives no CPU time.
    Wall(Duration),
    /// It and its interactor each waited for the other.
    Deadlock,
    /// Neither of them did anything until the wall deadline, and it is unknown who waited for whom.
    Silence(Duration),
    /// It wrote faster than its interactor read, until the wall deadline.
    Flood(Duration),
    Memory(u64),
    AllocationRefused,
    /// It could not start, since its global variables take so many bytes.
    Globals(u64),
    Output(u64),
    StackOverflow,
    Panic(Panic),
    /// A sanitizer has stopped it, or has said where it died.
    Caught(Panic),
    ExitCode(i32),
    /// With the name that the system has for it.
    Signal(String),
}

impl Failure {
    pub(crate) fn verdict(&self) -> Verdict {
        match self {
            Self::NotStarted(_) | Self::Starved(_) => Verdict::JE,
            Self::Interrupted => Verdict::SKIP,
            Self::CpuTime(_)
            | Self::Idle(_)
            | Self::Wall(_)
            | Self::Deadlock
            | Self::Silence(_)
            | Self::Flood(_) => Verdict::TLE,
            Self::Memory(_) | Self::AllocationRefused | Self::Globals(_) => Verdict::MLE,
            Self::Output(_) => Verdict::OLE,
            Self::StackOverflow
            | Self::Panic(_)
            | Self::Caught(_)
            | Self::ExitCode(_)
            | Self::Signal(_) => Verdict::RE,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Panic {
    pub place: String,
    pub message: String,
}

/// How a program that the verdict depends on went wrong. A text is what that program said.
#[derive(Clone, Debug)]
pub(crate) enum Malfunction {
    Unbuilt(BuildError),
    Failed(Failure, Option<String>),
    /// It ended as the other protocol would have it.
    WrongProtocol(i32, String),
    NoResult,
    /// Its score is not on this scale.
    OutOfRange(f64, Scale),
    /// It had to give a number, and gave this.
    NoScore(String),
    /// It gave testlib's `_pc`, and no `full_score` says of what.
    Unscaled(String),
    /// It gave two scores, or one for an output that it rejects.
    Contradiction,
    /// It has made two inputs from one seed.
    Unrepeatable,
    /// It reads its arguments by name, and has never asked for this one.
    Unasked(String),
    /// With these words, it blames itself or the case.
    Confessed(String),
    /// It asked for more than so many passes.
    AnotherPass(u32),
    /// It is a checker beside an interactor that leaves it nothing.
    NothingToCheck,
}

/// Something about a run that its verdict does not say.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Hint {
    /// Every difference from the answer is of this kind.
    Only(DifferenceKind),
    /// The values would agree if the order of this many levels of lists were free.
    OnlyOrder(usize),
    OnlyPrecision,
    NoOutput,
    SameButForSpacing,
    RawByteOrderMark,
    BlankLinesAtEnd,
    /// How a case without an answer can get one.
    Unanswered(Remedy),
    /// Its input is in the file of this name.
    ReadsFromFile(String),
    /// The stack that overflowed: the main one, of this size, or else a thread's.
    Stack(Option<u64>),
    DeepStack(u64),
    /// The heap of a virtual machine, and the largest object that fits it.
    Heap {
        total: u64,
        largest: u64,
    },
    Shortage(Shortage),
    /// It crashed in a build that cannot say where.
    Unchecked,
    /// It was stopped at the time limit.
    Stopped,
    /// It broke a limit in a checked build, which needs more.
    CostOfChecks,
    /// What it used when it was let run on, against which limit, and its verdict then.
    Overtime {
        cpu: Duration,
        limit: Duration,
        verdict: Verdict,
    },
    /// Its peak with a sanitizer was over the limit.
    SanitizedPeak(u64),
    SurvivedPanic(Panic),
    SurvivedThread,
    MixedOutput,
    StdinBeforeInput,
    StdinAfterInput,
    StdinLocked,
    /// With the line of the first token that was left, if that is known.
    Unread(Option<usize>),
    WallTime {
        wall: Duration,
        limit: Duration,
    },
    /// It was ready to run for longer than it ran, and had only this share of a core.
    ShareOfCore(f64),
    Sandbox(Refusal),
    SolutionFailedFirst(Failure),
    UnendedLine,
    Flush,
    /// It waits in `Input`, which has flushed first.
    OutOfStep,
    /// Its source has this call, which waits for the end of the input.
    ReadsToEnd(&'static str),
    ComparesAccount,
    PassedBefore,
    /// It happened in the pass with this number.
    Pass(u32),
    /// It wrote to standard output, and the problem has this file for that.
    WritesToFile(String),
    /// It left this file, and not the one that is judged.
    OtherFile(String),
}

/// How a case gets the answer that it lacks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Remedy {
    File,
    /// A file with the answer to this part.
    FileOfPart(String),
    Checksum,
    /// It is one of a range of seeds, which has no checksums.
    OtherAuthor,
}
