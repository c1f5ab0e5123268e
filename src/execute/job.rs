//! What an executor is asked to run: a program with its arguments, its input and its limits.

use std::ffi::OsString;
use std::io;
use std::ops::Range;
use std::path::Path;
use std::time::Duration;

use super::file_copies::FileCopies;
use super::{Program, VmSizes};
use crate::model::{Limits, Settings, Variables};
use crate::plugin::api::case::Context;
use crate::plugin::protocol::{ChildTask, HostLimits, Launch};
use crate::support::Blob;

/// The address sanitizer puts guards around stack frames and small allocations, and holds freed
/// memory back. So the memory limit of a sanitized program is multiplied by this number.
const SANITIZER_MEMORY_FACTOR: u64 = 3;
/// A sanitized program gets this many bytes on top of its multiplied memory limit.
const SANITIZER_EXTRA_MEMORY: u64 = 1280 << 20;
/// A sanitized program gets a main stack of at least this many bytes.
const SANITIZER_MIN_STACK: u64 = 1 << 30;

/// One run of one program. [`Program::job`] makes a job, whose fields the caller may then change.
pub(crate) struct Job<'a> {
    pub program: &'a Program,
    /// The arguments that follow those in the program's own command.
    pub args: Vec<Argument>,
    /// For a solution: the variables of the setting `env`.
    pub env: Option<&'a Variables>,
    /// The standard input. With `None`, the input is empty. In a dialogue this field is not used.
    pub stdin: Option<&'a Blob>,
    /// For a registered generator: what it is to generate.
    pub draw: Option<GeneratorParams>,
    /// For a registered solution: a range of bytes of its output. The run finds out which part of
    /// the input the solution read for those bytes.
    pub pace: Option<Range<u64>>,
    pub limits: Limits,
    /// How long the program may sleep or block, in all.
    pub deadline: Duration,
    /// The size of the main stack, in bytes.
    pub stack: u64,
    /// The working folder. With `None`, the program starts in a temporary folder that holds nothing
    /// but copies of the program's own files.
    pub dir: Option<&'a Path>,
    /// For a registered function that is not a solution: what it is told about the case.
    pub context: Option<Context>,
    /// The names of the files to read from the working folder once the program has ended.
    pub feedback: &'static [&'static str],
    /// For a solution that has an interactor: whether to keep all that the solution writes.
    pub keeps_dialogue: bool,
}

/// An argument of a job. An outside program gets a text as it is, and a file as a path. A
/// registered function gets each file already open, and does not get the texts.
#[derive(Clone)]
pub(crate) enum Argument {
    Text(String),
    /// A file that the program reads.
    ReadOnly(Blob),
    /// A file that the program may write, for the caller to read afterwards.
    Writable(Blob),
}

/// What a program may do with a file among its arguments.
#[derive(Clone, Copy)]
pub(super) enum FileAccess {
    ReadOnly,
    Writable,
}

/// What a registered generator is given.
#[derive(Clone, Copy)]
pub(crate) struct GeneratorParams {
    pub seed: u64,
    pub size: usize,
    /// Whether the file among the job's arguments holds the random choices to make.
    pub replay: bool,
}

impl Program {
    /// Returns a job that runs this program under `limits`, with no input and no further arguments.
    /// The main stack may be as large as the memory limit.
    pub(crate) fn job(&self, limits: Limits) -> Job<'_> {
        let mut memory = limits.memory;
        let mut stack = limits.memory;
        if self.properties().is_sanitized {
            memory = memory
                .saturating_mul(SANITIZER_MEMORY_FACTOR)
                .saturating_add(SANITIZER_EXTRA_MEMORY);
            stack = stack.max(SANITIZER_MIN_STACK);
        }
        Job {
            program: self,
            args: Vec::new(),
            env: None,
            stdin: None,
            draw: None,
            pace: None,
            limits: Limits { memory, ..limits },
            deadline: limits.wall_deadline(),
            stack,
            dir: None,
            context: None,
            feedback: &[],
            keeps_dialogue: false,
        }
    }

    /// Returns a job like that of [`Self::job`] for a solution, which also gets the environment
    /// variables of `settings`.
    pub(crate) fn solution_job<'a>(&'a self, settings: &'a Settings, limits: Limits) -> Job<'a> {
        Job {
            env: settings.env.as_ref(),
            ..self.job(limits)
        }
    }
}

impl Job<'_> {
    /// Returns the limits that the back end enforces.
    pub(super) fn bounds(&self) -> HostLimits {
        HostLimits {
            cpu: self.limits.time,
            memory: self.limits.memory,
            stack: self.stack,
            file_size: self.limits.output,
        }
    }

    /// Returns the request to carry out `task` under this job's limits. The fields that only a host
    /// on Unix needs (`dir`, `env` and `has_ruleset`) are left empty, for that back end to fill.
    pub(super) fn launch_request(&self, task: ChildTask) -> Launch {
        Launch {
            task,
            limits: self.bounds(),
            keep_files: !self.feedback.is_empty(),
            dir: None,
            context: self.context.clone(),
            env: Vec::new(),
            has_ruleset: false,
        }
    }

    /// Returns the names and values of the variables to add to the program's environment. If a name
    /// comes twice, the later value is the one that counts.
    pub(super) fn extra_variables(&self) -> Vec<(OsString, OsString)> {
        let mut variables = match self.program {
            Program::Registered { .. } => Vec::new(),
            Program::Outside { env, .. } => env.clone(),
        };
        if let Some(Variables(from_settings)) = self.env {
            for (name, value) in from_settings {
                variables.push((name.into(), value.into()));
            }
        }
        variables
    }

    /// Returns the task that asks a plug-in to call its function with the index `entry`.
    pub(super) fn plugin_task(&self, entry: usize) -> ChildTask {
        if let Some(GeneratorParams { seed, size, replay }) = self.draw {
            ChildTask::Generate {
                entry,
                seed,
                size,
                replay,
            }
        } else if let Some(Range { start, end }) = self.pace {
            ChildTask::Pace { entry, start, end }
        } else {
            ChildTask::Call { entry }
        }
    }

    /// Returns the files among the arguments, in order, each with what the program may do with it.
    pub(super) fn file_arguments(&self) -> impl Iterator<Item = (&Blob, FileAccess)> {
        self.args.iter().filter_map(|argument| match argument {
            Argument::Text(_) => None,
            Argument::ReadOnly(blob) => Some((blob, FileAccess::ReadOnly)),
            Argument::Writable(blob) => Some((blob, FileAccess::Writable)),
        })
    }

    /// Returns the whole command of an outside program: `argv` with its placeholders filled in, and
    /// then this job's arguments. Each file argument is copied to disk through `copies`, and the
    /// command has the path of the copy.
    pub(super) fn command_with_copies(
        &self,
        argv: &[OsString],
        copies: &mut FileCopies,
    ) -> io::Result<Vec<OsString>> {
        let mut words = VmSizes::for_memory_limit(self.limits.memory).fill_command(argv);
        for argument in &self.args {
            let word = match argument {
                Argument::Text(text) => text.into(),
                Argument::ReadOnly(blob) => copies.add(blob, FileAccess::ReadOnly)?.into(),
                Argument::Writable(blob) => copies.add(blob, FileAccess::Writable)?.into(),
            };
            words.push(word);
        }
        Ok(words)
    }

    /// Returns the whole command of an outside program: `argv` with its placeholders filled in, and
    /// then this job's arguments. Each file argument is `None`, a gap that the host fills with the
    /// path of an open file.
    #[cfg(unix)]
    pub(super) fn command_with_gaps(&self, argv: &[OsString]) -> Vec<Option<OsString>> {
        let filled = VmSizes::for_memory_limit(self.limits.memory).fill_command(argv);
        let mut words: Vec<Option<OsString>> = filled.into_iter().map(Some).collect();
        for argument in &self.args {
            match argument {
                Argument::Text(text) => words.push(Some(text.into())),
                Argument::ReadOnly(_) | Argument::Writable(_) => words.push(None),
            }
        }
        words
    }
}
