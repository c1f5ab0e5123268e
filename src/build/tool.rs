//! Runs a compiler, or cargo.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, anyhow};

use crate::execute::{Confinement, End, Executor, Job, Program, Stop, sys};
use crate::model::{BuildError, Limits, Shortage};
use crate::plugin::protocol::Note;
use crate::support::{Blob, os, text};

/// One call of a tool.
#[derive(Clone)]
pub(super) struct Call<'a> {
    pub argv: Vec<OsString>,
    pub env: Vec<(OsString, OsString)>,
    pub dir: &'a Path,
    /// For its CPU time, and again for its waiting.
    pub time_limit: Duration,
    /// `None` for a tool that is the user's own, as cargo is.
    pub confinement: Option<Arc<Confinement>>,
}

/// A tool that has ended by itself.
pub(super) struct Ended {
    pub name: String,
    pub end: End,
    pub stdout: Blob,
    /// Its standard error; if it failed without any, its output or else its end.
    pub words: String,
    pub shortages: Vec<Shortage>,
}

impl Ended {
    pub(super) fn succeeded(&self) -> bool {
        self.end == End::Code(0)
    }
}

/// The file that running `program` would start.
pub(super) fn which(program: impl AsRef<OsStr>) -> Option<PathBuf> {
    let program = Path::new(program.as_ref());
    if program.components().count() > 1 {
        return os::executable(program);
    }
    let mut candidates = env::split_paths(&env::var_os("PATH")?)
        .collect::<Vec<_>>()
        .into_iter();
    candidates.find_map(|folder| os::executable(&std::path::absolute(folder.join(program)).ok()?))
}

/// The program that a command of `runner.toml` starts: from `root` on if its name has a folder.
pub(crate) fn command_in(root: &Path, name: &str) -> Option<PathBuf> {
    if name.contains(std::path::is_separator) {
        which(root.join(name))
    } else {
        which(name)
    }
}

/// Starts a program that has just been built, with no input, where the system scans it at its first
/// launch. That can take half a second, which must be no part of a case's wall time.
pub(crate) fn have_scanned(executor: &dyn Executor, program: &Program) {
    if sys::scans_new_executables() {
        let limits = Limits {
            time: Duration::from_millis(50),
            memory: 256 << 20,
            output: 1 << 20,
        };
        // How it ends on no input says nothing about it.
        let _ = executor.run(program.job(limits), &mut |_| Ok(()));
    }
}

impl super::Builder<'_> {
    pub(super) fn call<'a>(&self, argv: Vec<OsString>, dir: &'a Path) -> Call<'a> {
        let time_limit = self.archive.config.build_time_limit();
        Call {
            argv,
            env: Vec::new(),
            dir,
            time_limit,
            confinement: None,
        }
    }
}

impl Call<'_> {
    pub(super) fn run(self, executor: &dyn Executor) -> Result<Ended, BuildError> {
        let Self {
            argv,
            env,
            dir,
            time_limit: time,
            confinement,
        } = self;
        let name = Path::new(&argv[0])
            .file_name()
            .unwrap_or_default()
            .display()
            .to_string();
        let name = name
            .strip_suffix(env::consts::EXE_SUFFIX)
            .unwrap_or(&name)
            .to_owned();
        let program = Program::command(argv, env, confinement);
        let job = program.job(Limits {
            time,
            memory: 16 << 30,
            output: 16 << 30,
        });
        let captured = executor.capture(Job {
            deadline: time,
            stack: 64 << 20,
            dir: Some(dir),
            ..job
        });
        let (exit, stdout) = captured.with_context(|| format!("cannot run `{name}`"))?;
        let trouble = match (exit.stop, exit.notes.first()) {
            (Some(Stop::Cancelled), _) => return Err(BuildError::Interrupted),
            (Some(Stop::Memory | Stop::Output), _) => Some("used more than 16 GiB".into()),
            (Some(_), _) => Some(format!(
                "did not finish within its time limit of {} s; if it needs longer, raise \
                 `time_limit` under [build] in runner.toml",
                time.as_secs_f64()
            )),
            (None, Some(Note::NotStarted(error))) => Some(format!("could not be started: {error}")),
            (None, _) => None,
        };
        trouble.map_or(Ok(()), |trouble| Err(anyhow!("`{name}` {trouble}")))?;
        // Compilers quote the source, tabs and all.
        let plain = |bytes: &[u8]| {
            text::lossless(bytes.trim_ascii_end())
                .replace('\t', "    ")
                .replace("\r\n", "\n")
        };
        let (log, printed) = (
            plain(&exit.log),
            plain(&stdout.head(1 << 16).unwrap_or_default()),
        );
        let mut words = match &exit.end {
            End::Crash(_, signal) => format!("killed by {signal}\n{log}"),
            End::Code(code) if *code == 0 || !log.is_empty() => log,
            End::Code(code) if printed.is_empty() => format!("exit code {code}"),
            End::Code(_) => printed,
        };
        if let Some(refusal) = exit.refusal.filter(|_| exit.end != End::Code(0)) {
            words += &format!("\nhint: {refusal}");
        }
        Ok(Ended {
            name,
            end: exit.end,
            stdout,
            words,
            shortages: exit.shortages,
        })
    }
}
