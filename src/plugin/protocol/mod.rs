//! What the runner and a host say to each other.
//!
//! On Unix the runner sends a [`Request::Start`] with open files attached: the child's standard
//! input, output and error, then whatever else its task takes, and last any ruleset. The host forks, and answers with one
//! [`Exit`] when the child and all its descendants are gone. A portable host sends the child's id
//! before that.
//!
//! On Windows a plug-in finds one [`Launch`] in the file for its notes, and makes that call itself.

mod wire;

use std::time::Duration;

pub(crate) use self::wire::Wire;
use self::wire::wire;
use super::api::case::Context;
use super::api::verdict::Verdict;

/// Opens a plug-in's listing. Raise it with any change to this file.
pub(crate) const VERSION: u32 = 9;

/// The variable that tells a plug-in what to do. A plain program would see an argument.
pub(crate) const CALL: &str = "CASEBOOK_CALL";

/// The call that makes a plug-in a host, and the argument that makes casebook itself one. Its
/// `TMPDIR` names the scratch folder that has been made for it.
pub(crate) const HOST: &str = "--casebook-host";
/// The call that makes a plug-in print [`VERSION`] and its [`Offer`]s.
pub(crate) const LIST: &str = "--casebook-list";
/// The call that makes a plug-in run one solution unjudged. Its entry and stack size follow.
pub(crate) const SOLVE: &str = "--casebook-solve";

/// The extension of the file beside a plug-in that holds its call, for a debugger that sets no variable.
pub(crate) const CALL_FILE: &str = "call";

/// The variable that names the file to which an outside program's probe writes its [`Note`]s.
pub(crate) const NOTES: &str = "CASEBOOK_NOTES";

/// The variable that chooses a back end.
pub(crate) const BACKEND: &str = "CASEBOOK_BACKEND";

/// A registration, as the runner learns of it. Its place in the listing is its *entry*.
#[derive(Clone, Debug)]
pub(crate) struct Offer {
    pub kind: Kind,
    pub name: String,
    pub expect: Vec<Verdict>,
    pub allow: Vec<Verdict>,
    pub expect_score: Option<f64>,
    pub expect_groups: Vec<(String, Vec<Verdict>)>,
    pub max_size: Option<usize>,
    pub file: String,
    pub line: u32,
}
wire!(struct Offer { kind, name, expect, allow, expect_score, expect_groups, max_size, file, line });

/// The role of a registration.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Solution,
    Checker,
    Validator,
    Generator,
    Interactor,
    Function,
    Program,
}
wire!(enum Kind {
    0 => Solution {}, 1 => Checker {}, 2 => Validator {}, 3 => Generator {}, 4 => Interactor {},
    5 => Function {}, 6 => Program {}
});

pub(crate) enum Request {
    Start(Launch),
    /// Kills the running child. It is ignored if that has just ended by itself.
    Stop,
}
wire!(enum Request { 0 => Start { 0: launch }, 1 => Stop {} });

pub(crate) struct Launch {
    pub task: Task,
    pub bounds: Bounds,
    /// Leaves the scratch folder as it is until the next launch, for the runner to read.
    pub keep_files: bool,
    /// Where the child starts, if not in that folder: the encoded bytes of an `OsStr`.
    pub dir: Option<Vec<u8>>,
    /// What a registered function is told, unless it is a solution.
    pub context: Option<Context>,
    /// The variables to set. Each text is the encoded bytes of an `OsStr`.
    pub env: Vec<(Vec<u8>, Vec<u8>)>,
    /// Whether the last of its files is a Landlock ruleset, which the child has to enter.
    pub has_ruleset: bool,
}
wire!(struct Launch { task, bounds, keep_files, dir, context, env, has_ruleset });
wire!(struct Context { group, args, earlier_passes });

pub(crate) enum Task {
    /// Calls a registered function. Beyond the standard streams, a checker gets the input and, if
    /// there is one, the answer; an interactor gets the input.
    Call { entry: usize },
    /// Calls a registered generator. Given a further file, it writes its choices there; with
    /// `replay` it first reads from that file the choices to make.
    Generate {
        entry: usize,
        seed: u64,
        size: usize,
        replay: bool,
    },
    /// Calls a registered solution, to learn which input it reads for these bytes of its output.
    Pace { entry: usize, start: u64, end: u64 },
    /// Runs a program. An argument is the encoded bytes of an `OsStr`, or with none, the path of the
    /// next further file.
    Exec { argv: Vec<Option<Vec<u8>>> },
}
wire!(enum Task {
    0 => Call { entry: a },
    1 => Generate { entry: a, seed: b, size: c, replay: d },
    2 => Exec { argv: a },
    3 => Pace { entry: a, start: b, end: c }
});

/// The limits that a host enforces, even while the runner is suspended. Sizes are bytes.
#[derive(Clone, Copy)]
pub(crate) struct Bounds {
    pub cpu: Duration,
    pub memory: u64,
    pub stack: u64,
    pub file_size: u64,
}
wire!(struct Bounds { cpu, memory, stack, file_size });

/// How a child ended, and what it and its descendants used.
#[derive(Clone, Debug)]
pub(crate) struct Exit {
    pub status: Status,
    /// Why the host killed it, if it did.
    pub killed: Option<Killed>,
    pub cpu: Duration,
    pub wall: Duration,
    /// The resident peak, in bytes.
    pub peak: u64,
    /// The size of the main stack when the host last looked, in bytes.
    pub stack: u64,
    pub notes: Vec<Note>,
}
wire!(struct Exit { status, killed, cpu, wall, peak, stack, notes });

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Status {
    Code(i32),
    Signal(i32),
}
wire!(enum Status { 0 => Code { 0: code }, 1 => Signal { 0: signal } });

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Killed {
    ForCpu,
    ForMemory,
    OnRequest,
}
wire!(enum Killed { 0 => ForCpu {}, 1 => ForMemory {}, 2 => OnRequest {} });

/// What a child tells its host, apart from its standard streams.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Note {
    /// The main stack overflowed.
    StackOverflow,
    /// A bad access went to Rust's own handler, which aborts only if some stack has overflowed.
    GuardHit,
    /// The runtime could not get memory. It matters only if the child then fails.
    AllocationRefused,
    /// Any thread panicked. It matters only if the child then fails.
    Panic { message: String, place: String },
    /// The program could not be started.
    NotStarted(String),
    /// `Input` is about to make its first read.
    WantsInput,
    /// It has the lock for that. In a file, it leaves the position before the last byte.
    HasInput,
    /// Something else had read the file first, and left `Input` none of what it read ahead.
    LateInput,
    /// `Input` still held a token, on this line, when the solution returned.
    Unread(usize),
    /// It is a plain program, which may open its input again by name.
    Plain,
    /// It is a function, and so many levels of its result are lists whose order might be free.
    ListLevels(usize),
    /// `Output` wrote this many bytes.
    Wrote(u64),
    /// A checker, validator or interactor is content, and may give a score.
    Accepted(Option<f64>),
    /// It is not, for this reason.
    Rejected(String),
    /// A function that reads its arguments by name has never asked for this one.
    Unasked(String),
    /// A checker tried to read an answer, and the case has none.
    NeedsAnswer,
    /// The calls under way in a checked build, the innermost first, as offsets from the executable's start.
    Calls(Vec<u64>),
    /// What [`Task::Pace`] found: the offset in the input, and the first and the last line.
    Passage { offset: u64, first: u64, last: u64 },
}

/// How many calls a [`Note::Calls`] holds at most, so that it is one atomic write.
pub(crate) const MAX_CALLS: usize = 480;

impl Note {
    /// The first notes of a child, as far as they are whole.
    pub(crate) fn all_in(mut bytes: &[u8]) -> Vec<Self> {
        std::iter::from_fn(|| Self::take(&mut bytes))
            .take(64)
            .collect()
    }
}

// Signal handlers and probes write the notes that are a letter, and need no encoder for them.
wire!(enum Note {
    b'S' => StackOverflow {},
    b'G' => GuardHit {},
    b'M' => AllocationRefused {},
    b'T' => Calls { 0: a },
    1 => Panic { message: a, place: b },
    2 => NotStarted { 0: a },
    3 => WantsInput {},
    4 => Unread { 0: a },
    5 => Wrote { 0: a },
    6 => Accepted { 0: a },
    7 => Rejected { 0: a },
    8 => NeedsAnswer {},
    9 => HasInput {},
    10 => LateInput {},
    11 => Plain {},
    12 => Passage { offset: a, first: b, last: c },
    13 => Unasked { 0: a },
    14 => ListLevels { 0: a }
});
