//! What an executor is asked to run: a program in a role, under limits.

use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::time::Duration;

use super::file_copies::FileCopies;
use super::{Argument, JobRole, Program, VmSizes};
use crate::model::{Limits, Variables};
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
    pub role: JobRole<'a>,
    pub limits: Limits,
    /// How long the program may sleep or block, in all.
    pub deadline: Duration,
    /// The size of the main stack, in bytes.
    pub stack: u64,
    /// The working folder. With `None`, the program starts in a temporary folder that holds nothing
    /// but copies of the program's own files.
    pub dir: Option<&'a Path>,
    pub feed: Feed,
}

/// How a program in a dialogue gets what the other side writes.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Feed {
    /// Each read gets all that has arrived.
    AsItArrives,
    /// Each read gets at most one line. The number of reads then does not depend on how fast the
    /// two sides are.
    LineByLine,
}

/// What a program may do with a file among its arguments.
#[derive(Clone, Copy)]
pub(super) enum FileAccess {
    ReadOnly,
    Writable,
}

impl Program {
    /// Returns a job that runs this program in `role` under `limits`. A program with the address
    /// sanitizer gets a higher memory limit, since the sanitizer's own memory must not count
    /// against it.
    pub(crate) fn job<'a>(&'a self, role: JobRole<'a>, limits: Limits) -> Job<'a> {
        let mut memory = limits.memory;
        if self.properties().is_sanitized {
            memory = memory
                .saturating_mul(SANITIZER_MEMORY_FACTOR)
                .saturating_add(SANITIZER_EXTRA_MEMORY);
        }
        Job {
            program: self,
            role,
            limits: Limits { memory, ..limits },
            deadline: limits.wall_deadline(),
            stack: self.stack_size(limits),
            dir: None,
            feed: Feed::AsItArrives,
        }
    }

    /// Returns a job that runs this program as a tool under `limits`, with no input.
    pub(crate) fn tool_job(&self, limits: Limits) -> Job<'_> {
        self.job(JobRole::Tool { stdin: None }, limits)
    }

    /// Returns the size in bytes of this program's main stack under `limits`. That is the memory
    /// limit, but at least [`SANITIZER_MIN_STACK`] with the address sanitizer, which makes stack
    /// frames larger.
    pub(crate) fn stack_size(&self, limits: Limits) -> u64 {
        if self.properties().is_sanitized {
            limits.memory.max(SANITIZER_MIN_STACK)
        } else {
            limits.memory
        }
    }
}

impl Job<'_> {
    /// Returns the limits that the back end enforces.
    pub(super) fn host_limits(&self) -> HostLimits {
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
            limits: self.host_limits(),
            keep_files: !self.role.feedback_names().is_empty(),
            dir: None,
            context: self.role.context().cloned(),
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
        if let Some(Variables(from_settings)) = self.role.env() {
            for (name, value) in from_settings {
                variables.push((name.into(), value.into()));
            }
        }
        variables
    }

    /// Returns the task that asks a plug-in to call its function with the index `entry`.
    pub(super) fn plugin_task(&self, entry: usize) -> ChildTask {
        match &self.role {
            JobRole::Generator { params, .. } => ChildTask::Generate {
                entry,
                seed: params.seed,
                size: params.size,
                replay: params.replay,
            },
            JobRole::PacedSolution { output_span, .. } => ChildTask::Pace {
                entry,
                start: output_span.start,
                end: output_span.end,
            },
            JobRole::RepeatedSolution { .. } => ChildTask::Repeat { entry },
            // Any other solution or helper needs no parameters in its task.
            _ => ChildTask::Call { entry },
        }
    }

    /// Returns the files among the arguments, in order, each with what the program may do with it.
    pub(super) fn file_arguments(&self) -> impl Iterator<Item = (&Blob, FileAccess)> {
        self.role
            .arguments()
            .iter()
            .filter_map(|argument| match argument {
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
        for argument in self.role.arguments() {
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
        for argument in self.role.arguments() {
            match argument {
                Argument::Text(text) => words.push(Some(text.into())),
                Argument::ReadOnly(_) | Argument::Writable(_) => words.push(None),
            }
        }
        words
    }
}
