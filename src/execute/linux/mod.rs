//! The back end for Linux. Every process that it starts is a child of a host.

mod dialogue;
mod host;
mod running;
#[allow(unsafe_code)]
pub(crate) mod sys;

use std::cell::RefCell;
use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::os::fd::{AsFd, BorrowedFd};
use std::path::Path;

use self::host::Host;
use self::running::Running;
use super::{Argument, Cancel, Dialogue, Draw, End, Executor, Exit, Heap, Job, Program};
use crate::plugin::protocol::{self, Bounds, Launch, Note, Request, Task, Wire};
use crate::support::{Blob, os};

/// How many idle hosts a worker keeps: enough for a plug-in and outside programs, twice each.
const IDLE_HOSTS: usize = 4;

/// The [`Backend`](super::Backend) of this system.
pub(crate) fn native(cancel: &Cancel) -> Box<dyn Executor> {
    let message = RefCell::new(vec![0; protocol::MAX_MESSAGE]);
    Box::new(Worker { idle: RefCell::default(), message, cancel: cancel.clone() })
}

/// Runs jobs, and keeps their hosts for the next ones.
struct Worker {
    /// The most recently used comes last.
    idle: RefCell<Vec<Host>>,
    /// Room for a host's reply.
    message: RefCell<Vec<u8>>,
    cancel: Cancel,
}

impl Executor for Worker {
    fn run(
        &self,
        job: Job<'_>,
        take: &mut dyn FnMut(&mut dyn Read) -> io::Result<()>,
    ) -> io::Result<Exit> {
        let mut stdin =
            job.stdin.map_or_else(|| File::open(os::NULL_DEVICE), |it| it.open(false))?;
        let mut running = self.start(job, stdin.as_fd())?;
        take(&mut running)?;
        let exit = running.finish()?;
        Ok(Exit { fetched: stdin.stream_position()?, ..exit })
    }

    fn converse(
        &self,
        solution: Job<'_>,
        interactor: Job<'_>,
        is_final: &dyn Fn(&End, &[Note]) -> bool,
    ) -> io::Result<Dialogue> {
        dialogue::converse(self, solution, interactor, is_final)
    }
}

impl Worker {
    fn start(&self, job: Job<'_>, stdin: BorrowedFd<'_>) -> io::Result<Running<'_>> {
        let (mut opened, mut lent) = (Vec::new(), Vec::new());
        let (plugin, task) = match job.program {
            Program::Registered { plugin, entry } => {
                for argument in &job.args {
                    match argument {
                        Argument::ReadOnly(blob) => opened.push(blob.open(false)?),
                        Argument::Writable(blob) => opened.push(blob.open(true)?),
                        Argument::Text(_) => {}
                    }
                }
                let generate = |Draw { seed, size, replay }| Task::Generate {
                    entry: *entry,
                    seed,
                    size,
                    replay,
                };
                (Some(plugin.as_path()), job.draw.map_or(Task::Call { entry: *entry }, generate))
            }
            Program::Outside { argv, env } => {
                let (heap, bytes) =
                    (Heap::within(job.limits.memory), |it: &OsStr| it.as_encoded_bytes().to_vec());
                let mut argv: Vec<Vec<u8>> = argv.iter().map(|it| bytes(&heap.fill(it))).collect();
                for argument in &job.args {
                    argv.push(as_text(argument, &mut lent)?.into());
                }
                let env = env.iter().map(|(name, value)| (bytes(name), bytes(value))).collect();
                (None, Task::Exec { argv, env, dir: job.dir.map(|dir| bytes(dir.as_os_str())) })
            }
        };
        let mut host = self.host(plugin)?;
        let ((stdout, their_stdout), (stderr, their_stderr)) = (io::pipe()?, io::pipe()?);
        sys::set_nonblocking(&stdout)?;
        sys::set_nonblocking(&stderr)?;
        let limits = job.limits;
        let bounds = Bounds {
            cpu: limits.time,
            memory: limits.memory,
            stack: job.stack,
            file_size: limits.output,
        };
        let launch = Launch { task, bounds, keep_files: !job.feedback.is_empty() };
        let mut files = vec![stdin, their_stdout.as_fd(), their_stderr.as_fd()];
        files.extend(opened.iter().map(File::as_fd));
        match host.channel.send(&Request::Start(launch).encode(), &files) {
            Ok(()) => Ok(Running::new(self, host, [stdout, stderr], &job, lent)),
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Err(host.last_words()),
            Err(error) => Err(error),
        }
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

/// A file's path holds while the file is among those `lent`. A checker of another protocol than its
/// table says opens the wrong path for writing, which must not empty the user's file.
fn as_text(argument: &Argument, lent: &mut Vec<Blob>) -> io::Result<String> {
    let blob = match argument {
        Argument::Text(text) => return Ok(text.clone()),
        Argument::ReadOnly(blob) => blob.sealed()?,
        Argument::Writable(blob) => blob.clone(),
    };
    lent.push(blob.clone());
    Ok(blob.path())
}
