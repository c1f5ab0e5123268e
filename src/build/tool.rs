//! Finds and runs the tools of a build, such as a compiler or cargo.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, anyhow};

use super::Builder;
use crate::execute::{Confinement, End, Executor, Exit, Job, Program, StopReason, sys};
use crate::model::{BuildError, Limits, Shortage};
use crate::plugin::protocol::Note;
use crate::support::{Blob, os, text};

/// How many bytes of memory a tool may use, and how many bytes it may print.
const TOOL_SIZE_LIMIT: u64 = 16 << 30;

/// The size of a tool's main stack, in bytes.
const TOOL_STACK_SIZE: u64 = 64 << 20;

/// How many bytes of its standard output can become the message of a tool that has failed.
const MAX_STDOUT_IN_MESSAGE: usize = 1 << 16;

/// The limits of the one launch whose only purpose is to have a new executable scanned.
const SCAN_LAUNCH_LIMITS: Limits = Limits {
    time: Duration::from_millis(50),
    memory: 256 << 20,
    output: 1 << 20,
};

/// Environment variables, each as its name and its value.
pub(crate) type EnvVars = Vec<(OsString, OsString)>;

/// One call of a tool.
#[derive(Clone)]
pub(super) struct ToolCall<'a> {
    pub argv: Vec<OsString>,
    /// The variables that the tool gets in addition to the usual ones.
    pub env: EnvVars,
    pub work_dir: &'a Path,
    /// The limit on the tool's CPU time. The time that it spends waiting has the same limit.
    pub time_limit: Duration,
    /// `None` if the tool runs outside the sandbox, as the user's own tools such as cargo do.
    pub confinement: Option<Arc<Confinement>>,
}

/// The result of a tool that has ended by itself, whether with success or not.
pub(super) struct ToolOutput {
    /// The name of the tool's executable, for messages.
    pub tool_name: String,
    pub end: End,
    pub stdout: Blob,
    /// The tool's standard error. If the tool has failed and left that empty, this is its standard
    /// output, or else its exit code.
    pub message: String,
    /// What the machine was short of, if the tool has failed.
    pub shortages: Vec<Shortage>,
}

impl ToolOutput {
    pub(super) fn succeeded(&self) -> bool {
        self.end == End::Code(0)
    }
}

/// Returns the file that running `program` would start, or `None` if there is no such executable.
/// A name without a folder is looked up on the `PATH`.
pub(super) fn which(program: impl AsRef<OsStr>) -> Option<PathBuf> {
    let program = Path::new(program.as_ref());
    if program.components().count() > 1 {
        return os::find_executable(program);
    }
    for folder in env::split_paths(&env::var_os("PATH")?) {
        if let Ok(candidate) = std::path::absolute(folder.join(program))
            && let Some(executable) = os::find_executable(&candidate)
        {
            return Some(executable);
        }
    }
    None
}

/// Returns the executable that a command starts whose first word is `name`, or `None` if it is not
/// installed. A name with a folder in it starts at `root`, and any other is found on the `PATH`.
pub(crate) fn find_command(root: &Path, name: &str) -> Option<PathBuf> {
    if name.contains(std::path::is_separator) {
        which(root.join(name))
    } else {
        which(name)
    }
}

/// Starts a `program` that has just been built, with no input, if the system scans each executable
/// at its first launch. The scan can take half a second, which must not count toward a case's time.
pub(crate) fn trigger_malware_scan(executor: &dyn Executor, program: &Program) {
    if sys::scans_new_executables() {
        // How the program ends without input says nothing about it, so the result is ignored.
        let _ = executor.run(program.tool_job(SCAN_LAUNCH_LIMITS), &mut |_stdout| Ok(()));
    }
}

impl Builder<'_> {
    /// Returns a call of `argv` in `work_dir` that has the archive's time limit for builds, no
    /// further variables and no confinement.
    pub(super) fn tool_call<'a>(&self, argv: Vec<OsString>, work_dir: &'a Path) -> ToolCall<'a> {
        ToolCall {
            argv,
            env: EnvVars::new(),
            work_dir,
            time_limit: self.archive.config.build_time_limit(),
            confinement: None,
        }
    }
}

impl ToolCall<'_> {
    /// Runs the tool to its end. A tool that fails by itself still gives `Ok`. An `Err` means that
    /// the tool could not be started, has broken a limit, or was interrupted.
    pub(super) fn run(self, executor: &dyn Executor) -> Result<ToolOutput, BuildError> {
        let tool_name = name_of_executable(Path::new(&self.argv[0]));
        let program = Program::command(self.argv, self.env, self.confinement);
        let limits = Limits {
            time: self.time_limit,
            memory: TOOL_SIZE_LIMIT,
            output: TOOL_SIZE_LIMIT,
        };
        let job = Job {
            deadline: self.time_limit,
            stack: TOOL_STACK_SIZE,
            dir: Some(self.work_dir),
            ..program.tool_job(limits)
        };
        let (exit, stdout) = executor
            .capture(job)
            .with_context(|| format!("cannot run `{tool_name}`"))?;

        if exit.stop == Some(StopReason::Cancelled) {
            return Err(BuildError::Interrupted);
        }
        if let Some(reason) = why_unfinished(&exit, self.time_limit) {
            return Err(anyhow!("`{tool_name}` {reason}").into());
        }
        Ok(ToolOutput {
            tool_name,
            message: message_of(&exit, &stdout),
            end: exit.end,
            stdout,
            shortages: exit.shortages,
        })
    }
}

/// Returns the file name of `executable`, without the `.exe` that it has on Windows.
pub(super) fn name_of_executable(executable: &Path) -> String {
    let file_name = executable.file_name().unwrap_or_default().to_string_lossy();
    let name = file_name
        .strip_suffix(env::consts::EXE_SUFFIX)
        .unwrap_or(&file_name);
    name.to_owned()
}

/// Returns why a tool has not run to its own end, in words that follow the tool's name. Returns
/// `None` if the tool has ended by itself.
fn why_unfinished(exit: &Exit, time_limit: Duration) -> Option<String> {
    match exit.stop {
        Some(StopReason::Memory | StopReason::Output) => Some("used more than 16 GiB".into()),
        Some(StopReason::Globals(bytes)) => Some(format!(
            "could not get {} MiB for its global variables",
            bytes >> 20
        )),
        // The caller deals with a cancelled run, and any other stop is reported as taking too long.
        Some(_) => Some(format!(
            "did not finish within its time limit of {} s; if it needs longer, raise \
             `time_limit` under [build] in runner.toml",
            time_limit.as_secs_f64()
        )),
        None => match exit.notes.first() {
            Some(Note::NotStarted(error)) => Some(format!("could not be started: {error}")),
            _ => None,
        },
    }
}

/// Returns the text to show for a tool that has ended with `exit`: its standard error, after the
/// name of the signal if it crashed. If the tool has failed and left standard error empty, the text
/// is its standard output, or else its exit code. If the tool has failed and the sandbox has
/// refused it something, a hint about that follows.
fn message_of(exit: &Exit, stdout: &Blob) -> String {
    let succeeded = exit.end == End::Code(0);
    let stderr = printable_text(&exit.stderr);
    let mut message = match &exit.end {
        End::Crash(_, signal) => format!("killed by {signal}\n{stderr}"),
        End::Code(_) if succeeded || !stderr.is_empty() => stderr,
        End::Code(code) => {
            let printed = printable_text(&stdout.head(MAX_STDOUT_IN_MESSAGE).unwrap_or_default());
            if printed.is_empty() {
                format!("exit code {code}")
            } else {
                printed
            }
        }
    };
    if !succeeded && let Some(refusal) = &exit.refusal {
        message += &format!("\nhint: {refusal}");
    }
    message
}

/// Returns a tool's output as text with `\n` for line ends, and without white space at its end.
/// Compilers quote the source together with its tabs, so each tab becomes four spaces.
fn printable_text(bytes: &[u8]) -> String {
    text::escape_invalid_utf8(bytes.trim_ascii_end())
        .replace('\t', "    ")
        .replace("\r\n", "\n")
}
