//! Runs programs under limits. What a back end does for that is its own affair.

mod cancel;
mod confinement;
mod desk;
mod dialogue;
#[cfg(test)]
pub(crate) mod fake;
mod job;
mod loans;
mod log;
mod running;
#[cfg(unix)]
#[allow(unsafe_code)]
mod unix;
#[cfg(windows)]
#[allow(unsafe_code)]
mod windows;
mod worker;

use std::io::{self, Read};

pub(crate) use self::backend::sys;
pub(crate) use self::cancel::Cancel;
pub(crate) use self::confinement::{Confinement, Right, Rules};
pub(crate) use self::desk::Desk;
pub(crate) use self::job::{Argument, Draw, Heap, Job, OwnFile, Program, Traits};
pub(crate) use self::log::LEFT_OUT;
#[cfg(unix)]
use self::unix as backend;
#[cfg(windows)]
use self::windows as backend;
pub(crate) use self::worker::native;
use crate::model::{Limits, Refusal, Shortage, Transcript, Usage};
use crate::plugin::protocol::{BACKEND, Note};
use crate::support::Blob;

/// Runs jobs for one thread.
pub(crate) trait Executor: Send {
    /// Runs a job to its end. `take` may read its output as that comes; the rest is dropped.
    fn run(
        &self,
        job: Job<'_>,
        take: &mut dyn FnMut(&mut dyn Read) -> io::Result<()>,
    ) -> io::Result<Exit>;

    /// Runs a solution and its interactor, each reading the other. Once the interactor has ended
    /// in a way that `is_final`, the solution is not waited for.
    fn converse(
        &self,
        solution: Job<'_>,
        interactor: Job<'_>,
        is_final: &dyn Fn(&End, &[Note]) -> bool,
    ) -> io::Result<Dialogue>;

    /// Runs a job to its end, and keeps its output.
    fn capture(&self, job: Job<'_>) -> io::Result<(Exit, Blob)> {
        let mut output = None;
        let exit = self.run(job, &mut |stream| {
            Blob::collect(stream).map(|it| output = Some(it))
        })?;
        Ok((exit, output.map_or_else(Blob::empty, Ok)?))
    }
}

/// Makes an executor whose jobs end once the token is set.
pub(crate) type Backend<'a> = dyn Fn(&Cancel) -> Box<dyn Executor> + Sync + 'a;

/// Fails if `CASEBOOK_BACKEND` names a back end that this system does not have.
pub(crate) fn check_backend() -> anyhow::Result<()> {
    let chosen = std::env::var_os(BACKEND).filter(|name| !name.is_empty());
    match chosen.filter(|name| !backend::NAMES.iter().any(|known| name == known)) {
        None => Ok(()),
        Some(name) => anyhow::bail!(
            "{BACKEND} is `{}`, which is no back end of this system; unset it, or set it to `{}`",
            name.display(),
            backend::NAMES.join("` or `")
        ),
    }
}

/// All that is known of a program that has ended, on any system.
#[derive(Debug)]
pub(crate) struct Exit {
    pub end: End,
    /// Why casebook or the system stopped it, if either did.
    pub stop: Option<Stop>,
    pub usage: Usage,
    pub limits: Limits,
    /// The size of its main stack at the last look, in bytes.
    pub stack: u64,
    /// How many bytes it fetched of standard input, and wrote to standard output.
    pub fetched: u64,
    pub written: u64,
    /// Standard error, without its middle if it was long.
    pub log: Vec<u8>,
    pub notes: Vec<Note>,
    /// The start of each file of [`Job::feedback`] that it left.
    pub feedback: Vec<(&'static str, Vec<u8>)>,
    /// What the machine was short of, if it did not succeed.
    pub shortages: Vec<Shortage>,
    /// What the sandbox has kept from it, as far as that shows.
    pub refusal: Option<Refusal>,
}

/// What a back end knows of a program that has ended.
struct Ending {
    end: End,
    /// The limit at which the back end stopped it.
    stop: Option<Stop>,
    usage: Usage,
    stack: u64,
    notes: Vec<Note>,
}

/// How a process ended.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum End {
    Code(i32),
    /// With the name that the system has for it.
    Crash(Crash, String),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Crash {
    BadAccess,
    /// Only Windows tells this from a bad access.
    #[cfg_attr(unix, allow(dead_code))]
    StackOverflow,
    Abort,
    /// Killed outright, as the system does to enforce a limit.
    #[cfg_attr(windows, allow(dead_code))]
    Killed,
    /// It wrote past the largest size of a file.
    #[cfg_attr(windows, allow(dead_code))]
    FileSize,
    Other,
}

/// Why a program was stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stop {
    CpuTime,
    Memory,
    /// The system refused the memory for its global variables, which take so many bytes.
    #[cfg_attr(windows, allow(dead_code))]
    Globals(u64),
    Output,
    /// It slept or blocked for longer than the wall deadline.
    Idle,
    /// It and its interactor each waited for the other.
    Deadlock,
    /// Neither did anything until the wall deadline, and the system does not show what each waited for.
    Silence,
    /// Its interactor's full pipe held it back for longer than the wall deadline.
    Flood,
    /// Its result no longer matters.
    Cancelled,
}

/// How a dialogue ended.
pub(crate) struct Dialogue {
    pub solution: Exit,
    pub interactor: Exit,
    /// Whether the interactor ended without being told that a failed solution had.
    pub unprompted: bool,
    pub transcript: Transcript,
    /// Whether the solution wrote something, and its last byte was no newline.
    pub mid_line: bool,
    /// All that the solution wrote, if its job asked for that.
    pub output: Option<Blob>,
}
