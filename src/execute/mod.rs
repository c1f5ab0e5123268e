//! Runs programs under limits. Every process that the runner starts is a child of a host.

mod blob;
mod dialogue;
mod host;
mod pool;
mod running;
#[allow(unsafe_code)]
pub(crate) mod sys;

use std::cell::RefCell;
use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::path::{Path, PathBuf};
use std::time::Duration;

pub(crate) use self::blob::Blob;
pub(crate) use self::dialogue::{Dialogue, converse};
use self::host::Host;
pub(crate) use self::pool::{Cancel, in_order};
pub(crate) use self::running::{Finished, Running, Stop};
use crate::archive::settings::Limits;
use crate::plugin::protocol::{self, Bounds, Launch, Request, Task};
use crate::plugin::wire::Wire;

/// How many idle hosts a worker keeps: enough for a plug-in and outside programs, twice each.
const IDLE_HOSTS: usize = 4;

/// Something that has been built and can be run.
#[derive(Clone, Debug)]
pub(crate) enum Program {
    /// A function in a plug-in.
    Registered { plugin: PathBuf, entry: usize },
    /// A command. `{heap_mib}` and `{stack_mib}` in its arguments follow from the memory limit.
    Outside(Vec<OsString>),
}

impl Program {
    /// A run with these further arguments, which a registered function does not get.
    pub(crate) fn job(&self, args: &[String], limits: Limits) -> Job<'_> {
        let (plugin, task) = match self {
            Self::Registered { plugin, entry } => {
                (Some(plugin.as_path()), Task::Call { entry: *entry })
            }
            Self::Outside(command) => {
                let argv =
                    with_memory(command, limits.memory).chain(args.iter().map(OsString::from));
                (None, Task::Exec { argv: argv.collect(), env: Vec::new(), dir: None })
            }
        };
        let deadline = Some(limits.wall_deadline());
        Job {
            plugin,
            task,
            limits,
            stack: limits.memory,
            deadline,
            files: Vec::new(),
            keep_files: false,
        }
    }
}

/// Fills in the sizes that a virtual machine is told, leaving it room for itself.
pub(crate) fn with_memory(command: &[OsString], memory: u64) -> impl Iterator<Item = OsString> {
    let mib = memory >> 20;
    let sizes = [
        ("{heap_mib}", mib.saturating_sub(56).max(mib / 2).max(8)),
        ("{young_mib}", (mib / 16).max(2)),
        ("{stack_mib}", (mib.saturating_sub(32) / 2).clamp(1, 1024)),
    ];
    command.iter().map(move |argument| match argument.to_str() {
        Some(text) if text.contains("_mib}") => {
            let fill =
                |text: String, (key, size): &(&str, u64)| text.replace(key, &size.to_string());
            sizes.iter().fold(text.into(), fill).into()
        }
        _ => argument.clone(),
    })
}

/// One run of one program.
pub(crate) struct Job<'a> {
    plugin: Option<&'a Path>,
    pub task: Task,
    limits: Limits,
    stack: u64,
    /// How long it may sleep or block.
    deadline: Option<Duration>,
    /// What it gets beyond its standard streams.
    pub files: Vec<BorrowedFd<'a>>,
    pub keep_files: bool,
}

impl Job<'_> {
    /// A run of a compiler or of cargo, which may wait as long as it likes for a lock or the network.
    pub(crate) fn tool(argv: Vec<OsString>, env: Vec<(OsString, OsString)>, dir: &Path) -> Self {
        let limits = Limits { time: Duration::from_secs(3600), memory: 16 << 30, output: 16 << 30 };
        let task = Task::Exec { argv, env, dir: Some(dir.into()) };
        Self {
            plugin: None,
            task,
            limits,
            stack: 64 << 20,
            deadline: None,
            files: Vec::new(),
            keep_files: false,
        }
    }
}

/// Runs jobs for one thread, and keeps their hosts for the next ones.
pub(crate) struct Worker {
    /// The most recently used comes last.
    idle: RefCell<Vec<Host>>,
    /// Room for a host's reply.
    message: RefCell<Vec<u8>>,
    pub cancel: Cancel,
}

impl Worker {
    pub(crate) fn new(cancel: &Cancel) -> Self {
        let message = RefCell::new(vec![0; protocol::MAX_MESSAGE]);
        Self { idle: RefCell::default(), message, cancel: cancel.clone() }
    }

    pub(crate) fn start(&self, job: Job<'_>, stdin: BorrowedFd<'_>) -> io::Result<Running<'_>> {
        let mut host = self.host(job.plugin)?;
        let ((stdout, their_stdout), (stderr, their_stderr)) = (io::pipe()?, io::pipe()?);
        sys::set_nonblocking(&stdout)?;
        sys::set_nonblocking(&stderr)?;
        let Limits { time: cpu, memory, output: file_size } = job.limits;
        let bounds = Bounds { cpu, memory, stack: job.stack, file_size };
        let launch = Launch { task: job.task, bounds, keep_files: job.keep_files };
        let mut files = vec![stdin, their_stdout.as_fd(), their_stderr.as_fd()];
        files.extend(job.files);
        match host.channel.send(&Request::Start(launch).encode(), &files) {
            Ok(()) => Ok(Running::new(self, host, [stdout, stderr], job.limits, job.deadline)),
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Err(host.last_words()),
            Err(error) => Err(error),
        }
    }

    /// Runs a job to its end, and keeps its output. Without `stdin` it reads nothing.
    pub(crate) fn capture(
        &self,
        job: Job<'_>,
        stdin: Option<&Blob>,
    ) -> io::Result<(Finished, Blob)> {
        let mut running = match stdin {
            Some(stdin) => self.start(job, stdin.rewound()?)?,
            None => self.start(job, File::open(sys::NULL_DEVICE)?.as_fd())?,
        };
        let output = Blob::collect(&mut running)?;
        Ok((running.finish()?, output))
    }

    fn host(&self, plugin: Option<&Path>) -> io::Result<Host> {
        let mut idle = self.idle.borrow_mut();
        match idle.iter().rposition(|host| host.plugin.as_deref() == plugin) {
            Some(index) => Ok(idle.remove(index)),
            None => Host::spawn(plugin),
        }
    }

    fn keep(&self, host: Host) {
        let mut idle = self.idle.borrow_mut();
        if idle.len() == IDLE_HOSTS {
            idle.remove(0);
        }
        idle.push(host);
    }
}
