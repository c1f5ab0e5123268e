//! The back ends for Linux and macOS. Every process that they start is a child of a host.

mod host;
mod pipes;
#[cfg_attr(
    not(all(
        target_os = "linux",
        any(target_arch = "x86_64", target_arch = "aarch64")
    )),
    path = "no_sandbox.rs"
)]
mod sandbox;
mod shortages;
pub(crate) mod sys;

use std::cell::RefCell;
use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};
use std::time::Duration;

use self::host::Host;
pub(super) use self::pipes::{Inlet, Outlet};
use self::sandbox::Enforcer;
use super::loans::Loans;
use super::{End, Ending, Job, Program, Stop, Traits};
use crate::model::{Limits, Refusal, Shortage, Usage};
pub(super) use crate::plugin::host::unix::{Interest, poll};
use crate::plugin::host::unix::{Pid, is_portable, lookout, scratch::side_folder};
use crate::plugin::host::watchdog::Lookout;
use crate::plugin::protocol::{self, Killed, Launch, Request, Status, Task, Wire};
use crate::support::Image;

/// The values of `CASEBOOK_BACKEND`. On macOS they are one.
pub(super) const NAMES: &[&str] = &["native", "portable"];

/// How many idle hosts a worker keeps: one for each program that `stress` may use on an input.
const IDLE_HOSTS: usize = 6;

/// What a program has written to a file.
pub(super) fn as_written(file: File, _: Traits) -> impl io::Read {
    file
}

/// Starts processes for one worker, and keeps their hosts for the next ones.
#[derive(Default)]
pub(super) struct Launcher {
    /// The most recently used comes last.
    idle: RefCell<Vec<Host>>,
}

impl Launcher {
    /// Returns the process with its standard output and error.
    pub(super) fn start(&self, job: &Job<'_>, stdin: &File) -> io::Result<(Process, [Outlet; 2])> {
        let mut host = self.host(job)?;
        let mut loans = Loans::new(side_folder(&host.scratch));
        let mut variables = job.variables();
        let lends_copies = is_portable() && matches!(job.program, Program::Outside { .. });
        let mut opened = Vec::new();
        if lends_copies {
            variables.push((protocol::NOTES.into(), loans.notes_file(&[])?.into()));
        } else {
            for (blob, writable) in job.files() {
                opened.push(if writable {
                    blob.open_for_writing()?
                } else {
                    blob.open_for_reading()?
                });
            }
        }
        let bytes = |text: &OsStr| text.as_encoded_bytes().to_vec();
        let task = match job.program {
            Program::Registered { entry, .. } => job.call(*entry),
            Program::Outside { argv, .. } => {
                let argv = job.command(argv, lends_copies.then_some(&mut loans))?;
                Task::Exec {
                    argv: argv.iter().map(|word| word.as_deref().map(bytes)).collect(),
                }
            }
        };
        let (stdout, their_stdout) = Outlet::new()?;
        let (stderr, their_stderr) = Outlet::new()?;
        let mut files = vec![stdin.as_fd(), their_stdout.as_fd(), their_stderr.as_fd()];
        files.extend(opened.iter().map(File::as_fd));
        files.extend(host.enforcer.as_ref().map(Enforcer::ruleset));
        let launch = Launch {
            dir: job.dir.map(|dir| bytes(dir.as_os_str())),
            env: variables
                .iter()
                .map(|(name, value)| (bytes(name), bytes(value)))
                .collect(),
            has_ruleset: host.enforcer.is_some(),
            ..job.launch(task)
        };
        match host.channel.send(&Request::Start(launch).encode(), &files) {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => {
                return Err(host.last_words());
            }
            sent => sent?,
        }
        if is_portable() {
            host.child = Some(Pid(host.reply()?));
        }
        let executable = job.program.native().map(PathBuf::from);
        Ok((
            Process {
                loans,
                host,
                executable,
                traits: job.program.traits(),
            },
            [stdout, stderr],
        ))
    }

    fn host(&self, job: &Job<'_>) -> io::Result<Host> {
        let mut idle = self.idle.borrow_mut();
        match idle.iter().rposition(|host| host.can_run(job)) {
            Some(index) => idle.remove(index).readied_for(job),
            None => Host::spawn(job),
        }
    }

    /// Takes back a process that has ended.
    pub(super) fn release(&self, process: Process) {
        let mut idle = self.idle.borrow_mut();
        if idle.len() == IDLE_HOSTS {
            idle.remove(0);
        }
        idle.push(process.host);
    }
}

/// A host's child. Dropping it kills it.
pub(super) struct Process {
    loans: Loans,
    host: Host,
    executable: Option<PathBuf>,
    traits: Traits,
}

impl Process {
    /// Ready once it has ended.
    pub(super) fn interest(&self) -> Interest<'_> {
        Interest::Read(self.host.channel.as_fd())
    }

    /// Gives a new process a moment to end in.
    pub(super) fn is_brief(&self, moment: Duration) -> io::Result<bool> {
        let [is_brief] = poll([self.interest()], Some(moment))?;
        Ok(is_brief)
    }

    pub(super) fn ending(&mut self) -> io::Result<Ending> {
        let protocol::Exit {
            status,
            killed,
            cpu,
            wall,
            peak,
            stack,
            mut notes,
        } = self.host.reply()?;
        self.host.child = None;
        notes.extend(self.loans.take_back(|file| Box::new(file))?);
        let stop = match killed {
            Some(Killed::ForCpu) => Some(Stop::CpuTime),
            Some(Killed::ForMemory) => Some(Stop::Memory),
            None if status == Status::Signal(libc::SIGSEGV) => self
                .executable
                .as_deref()
                .and_then(refused_globals)
                .map(Stop::Globals),
            Some(Killed::OnRequest) | None => None,
        };
        let killed = killed.is_some();
        let usage = Usage {
            cpu: Some(cpu),
            wall,
            peak: Some(peak),
            killed,
            ..Usage::default()
        };
        Ok(Ending {
            end: sys::end_of(status),
            stop,
            usage,
            stack,
            notes,
        })
    }

    /// If the host is gone, the next poll shows it.
    pub(super) fn stop(&self) {
        let _ = self.host.channel.send(&Request::Stop.encode(), &[]);
    }

    pub(super) fn lookout(&self) -> Box<dyn Lookout> {
        lookout(self.host.pid(), self.host.child)
    }

    /// The folder in which it started, unless its job named another.
    pub(super) fn folder(&self) -> &Path {
        &self.host.scratch
    }

    /// What the sandbox is known to have refused a program that has `end`ed.
    pub(super) fn refusal(&self, end: &End) -> Option<Refusal> {
        let recorded = self.host.enforcer.as_ref()?.take_refusal();
        let was_filtered = *end == sys::end_of(Status::Signal(libc::SIGSYS));
        recorded.or(was_filtered.then_some(Refusal::Call))
    }

    /// Where this machine gives a program that has `end`ed less than its `limits` promise.
    pub(super) fn shortages(&self, limits: Limits, end: &End) -> Vec<Shortage> {
        shortages::of(limits, end, &self.host, self.traits)
    }
}

/// The size of an executable in memory, if the system refuses to reserve that much. Linux then kills
/// the program before its first instruction, with the signal for an invalid access.
fn refused_globals(executable: &Path) -> Option<u64> {
    let size = Image::read(executable).ok()?.size_in_memory();
    let mut trial = Vec::<u8>::new();
    let is_refused = trial
        .try_reserve_exact(size.try_into().unwrap_or(usize::MAX))
        .is_err();
    // The optimiser would otherwise leave out an allocation that nothing uses.
    std::hint::black_box(&trial);
    is_refused.then_some(size)
}
