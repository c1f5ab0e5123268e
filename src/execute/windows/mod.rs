//! The back end for Windows: a process for each case, in a job object from its first instruction.

mod census;
mod job_object;
mod pipes;
mod stack;
pub(crate) mod sys;
mod text_mode;
mod watch;

use std::fs::{self, File};
use std::io;
use std::os::windows::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Once};
use std::time::Duration;

use tempfile::TempDir;
use windows_sys::Win32::System::Threading::{CREATE_NEW_PROCESS_GROUP, CREATE_SUSPENDED};

use self::job_object::JobObject;
pub(super) use self::pipes::{Inlet, Interest, Outlet, poll};
use self::watch::{View, Watch};
use super::loans::Loans;
use super::{Crash, End, Ending, Job, Program, Traits};
use crate::model::{Limits, Shortage};
use crate::plugin::host::watchdog::Lookout;
use crate::plugin::protocol::{self, Note, Wire};
use crate::support::os;

/// The values of `CASEBOOK_BACKEND`.
pub(super) const NAMES: &[&str] = &["native"];

/// A case's folder is named with this, its runner's id and a dash.
const PREFIX: &str = "casebook-case-";

/// What a program has written to a file.
pub(super) fn as_written(file: File, traits: Traits) -> impl io::Read {
    text_mode::undone(file, traits.text_mode)
}

/// Starts processes for one worker.
#[derive(Default)]
pub(super) struct Launcher {}

impl Launcher {
    /// Returns the process with its standard output and error.
    pub(super) fn start(&self, job: &Job<'_>, stdin: &File) -> io::Result<(Process, [Outlet; 2])> {
        let home = new_home()?;
        let (folder, mut loans) = (home.path().join("work"), Loans::new(home.path().into()));
        fs::create_dir(&folder)?;
        let traits = job.program.traits();
        let (mut command, request) = match job.program {
            Program::Registered { plugin, entry, .. } => {
                let name = |path: PathBuf| {
                    path.file_name()
                        .unwrap_or_default()
                        .to_string_lossy()
                        .into_owned()
                };
                let names = job
                    .files()
                    .map(|(blob, writable)| loans.lend(blob, writable).map(name));
                let launch = job.launch(job.call(*entry));
                let mut command = Command::new(plugin);
                job.set_environment(&mut command);
                command.env(protocol::CALL, protocol::HOST);
                (
                    command,
                    (launch, names.collect::<io::Result<Vec<_>>>()?).encode(),
                )
            }
            Program::Outside { argv, .. } => {
                let argv: Vec<_> = job
                    .command(argv, Some(&mut loans))?
                    .into_iter()
                    .flatten()
                    .collect();
                let mut command = sys::with_stack(argv[0].as_ref(), traits, job.stack)?;
                job.set_environment(command.args(&argv[1..]));
                (command, Vec::new())
            }
        };
        let ((stdout, their_stdout), (stderr, their_stderr)) = (
            Outlet::new(traits.text_mode)?,
            Outlet::new(traits.text_mode)?,
        );
        command
            .stdin(stdin.try_clone()?)
            .stdout(their_stdout)
            .stderr(their_stderr);
        command
            .current_dir(job.dir.unwrap_or(&folder))
            .envs(["TMP", "TEMP", "TMPDIR"].map(|name| (name, &folder)));
        command.env(protocol::NOTES, loans.notes_file(&request)?);
        // Linkers would otherwise share one server for debug information, which ends with a job.
        command.env(
            "_MSPDBSRV_ENDPOINT_",
            home.path().file_name().unwrap_or_default(),
        );
        // In a group of its own, Ctrl-C reaches the runner alone.
        command.creation_flags(CREATE_SUSPENDED | CREATE_NEW_PROCESS_GROUP);

        sys::tie_children_to_this_process();
        let object = Arc::new(JobObject::new()?);
        let watch = Watch::start(command.spawn(), Arc::clone(&object), job, &folder)?;
        let foreign = (matches!(job.program, Program::Outside { .. }) && !traits.is_ours)
            .then(|| command.get_program().into());
        Ok((
            Process {
                watch,
                object,
                loans,
                folder,
                traits,
                foreign,
                _home: home,
            },
            [stdout, stderr],
        ))
    }

    /// Takes back a process that has ended.
    pub(super) fn release(&self, _: Process) {}
}

impl Job<'_> {
    fn set_environment(&self, command: &mut Command) {
        if let Some(confinement) = self.program.confinement() {
            confinement.clean(command);
        }
        // A backtrace costs time and memory that would count against the case.
        command.env("RUST_BACKTRACE", "0").envs(self.variables());
    }
}

/// A folder for one case. The first call removes those that a killed runner has left.
fn new_home() -> io::Result<TempDir> {
    static SWEPT: Once = Once::new();
    let temporary = std::path::absolute(std::env::temp_dir())?;
    SWEPT.call_once(|| {
        let runner = |entry: &fs::DirEntry| {
            entry
                .file_name()
                .to_str()?
                .strip_prefix(PREFIX)?
                .split_once('-')?
                .0
                .parse::<u32>()
                .ok()
        };
        let entries = fs::read_dir(&temporary).into_iter().flatten().flatten();
        let homes =
            Vec::from_iter(entries.filter_map(|entry| Some((runner(&entry)?, entry.path()))));
        // Asked after the listing, so that a runner which has only just started is among them.
        let Ok(threads) = census::threads() else {
            return;
        };
        for (_, home) in homes
            .iter()
            .filter(|(runner, _)| threads.iter().all(|it| it.process != *runner))
        {
            let _ = fs::remove_dir_all(home);
        }
    });
    let prefix = format!("{PREFIX}{}-", std::process::id());
    tempfile::Builder::new()
        .prefix(&prefix)
        .tempdir_in(&temporary)
        .map_err(|error| {
            io::Error::other(format!(
                "cannot write in {}: {error}; set TMP to a writable folder",
                temporary.display()
            ))
        })
}

/// A process and all that it starts. Dropping it kills them, and then removes their files.
pub(super) struct Process {
    watch: Watch,
    object: Arc<JobObject>,
    loans: Loans,
    folder: PathBuf,
    traits: Traits,
    /// Its executable, if that decides the size of its stack itself.
    foreign: Option<PathBuf>,
    _home: TempDir,
}

impl Process {
    /// Ready once it has ended.
    pub(super) fn interest(&self) -> Interest<'_> {
        self.watch.interest()
    }

    /// Gives a new process a moment to end in.
    pub(super) fn is_brief(&self, moment: Duration) -> io::Result<bool> {
        Ok(poll([self.interest()], Some(moment))? == [true])
    }

    pub(super) fn ending(&mut self) -> io::Result<Ending> {
        let mut ending = self.watch.ending()?;
        if !matches!(ending.notes.first(), Some(Note::NotStarted(_))) {
            ending.notes = self
                .loans
                .take_back(|file| Box::new(as_written(file, self.traits)))?;
        }
        Ok(ending)
    }

    pub(super) fn stop(&self) {
        self.watch.stop();
    }

    pub(super) fn refusal(&self, _: &End) -> Option<crate::model::Refusal> {
        None
    }

    pub(super) fn lookout(&self) -> Box<dyn Lookout> {
        Box::new(View::new(Arc::clone(&self.object)))
    }

    /// The folder in which it started, unless its job named another.
    pub(super) fn folder(&self) -> &Path {
        &self.folder
    }

    /// Where this machine gives a program that has `end`ed less than its `limits` promise.
    pub(super) fn shortages(&self, limits: Limits, end: &End) -> Vec<Shortage> {
        let overflowed = self
            .foreign
            .as_ref()
            .filter(|_| matches!(end, End::Crash(Crash::StackOverflow, _)));
        let stack = overflowed
            .and_then(|program| stack::of(program))
            .filter(|&bytes| bytes < limits.memory);
        let wrote_files = || {
            self.folder
                .read_dir()
                .is_ok_and(|mut files| files.next().is_some())
        };
        let disk = (os::is_nearly_full(&self.folder) && wrote_files()).then(std::env::temp_dir);
        stack
            .map(Shortage::FixedStack)
            .into_iter()
            .chain(disk.map(Shortage::Disk))
            .collect()
    }
}
