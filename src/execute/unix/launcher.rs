//! Starts a job by sending it to a host, and keeps idle hosts for later jobs.

use std::cell::RefCell;
use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::os::fd::AsFd;

use super::host::Host;
use super::{OutputPipe, Process};
use crate::execute::file_copies::FileCopies;
use crate::execute::job::FileAccess;
use crate::execute::running::StartedProcess;
use crate::execute::{Job, Program};
use crate::plugin::host::unix::scratch::shared_files_folder;
use crate::plugin::host::unix::{Pid, uses_portable_backend};
use crate::plugin::protocol::{self, ChildTask, HostRequest, Launch, Wire};

/// How many idle hosts an executor keeps: one for each program that `stress` may use on an input.
const MAX_IDLE_HOSTS: usize = 6;

/// Starts the processes of one executor, and keeps their hosts for later jobs.
#[derive(Default)]
pub(in crate::execute) struct Launcher {
    /// The host that was used most recently comes last.
    idle_hosts: RefCell<Vec<Host>>,
}

impl Launcher {
    /// Has a host start the program of `job`, with the file `stdin` as its standard input and with
    /// new pipes as its standard output and error.
    pub(in crate::execute) fn start(
        &self,
        job: &Job<'_>,
        stdin: &File,
    ) -> io::Result<StartedProcess> {
        let mut host = self.host_for(job)?;
        let mut copies = FileCopies::new(shared_files_folder(&host.scratch));
        let (mut launch, argument_files) = prepare_launch(job, &mut copies)?;
        let (stdout, child_stdout) = OutputPipe::new()?;
        let (stderr, child_stderr) = OutputPipe::new()?;

        // The host expects the standard streams first, and then the file arguments. In a sandbox,
        // the last file is the ruleset, which says which files the child may touch.
        let mut attached = vec![stdin.as_fd(), child_stdout.as_fd(), child_stderr.as_fd()];
        attached.extend(argument_files.iter().map(File::as_fd));
        if let Some(sandbox) = &host.sandbox {
            attached.push(sandbox.child_ruleset());
            launch.has_ruleset = true;
        }

        let request = HostRequest::Start(launch).encode();
        if let Err(error) = host.channel.send(&request, &attached) {
            // A broken pipe means that the host has ended, and its own error explains more.
            if error.kind() == io::ErrorKind::BrokenPipe {
                return Err(host.clean_up_after_early_exit());
            }
            return Err(error);
        }
        if uses_portable_backend() {
            // A host on the portable back end (that of macOS) first replies with the process id of
            // its new child. On that back end, the runner needs that id to monitor the child, and
            // to kill the child if the host is killed.
            host.child = Some(Pid(host.receive_reply()?));
        }

        Ok(StartedProcess {
            process: Process::new(host, copies, job.program),
            stdout,
            stderr,
        })
    }

    /// Returns a host that is ready for `job`: the most recently used idle host that can run the
    /// job, or else a new host.
    fn host_for(&self, job: &Job<'_>) -> io::Result<Host> {
        let mut idle_hosts = self.idle_hosts.borrow_mut();
        let Some(index) = idle_hosts.iter().rposition(|host| host.can_run(job)) else {
            return Host::spawn(job);
        };
        let mut host = idle_hosts.remove(index);
        host.prepare_for(job)?;
        Ok(host)
    }

    /// Keeps the host of a process that has ended, for a later job. If too many hosts are idle, the
    /// host that has been idle the longest is ended.
    pub(in crate::execute) fn release(&self, process: Process) {
        let mut idle_hosts = self.idle_hosts.borrow_mut();
        if idle_hosts.len() == MAX_IDLE_HOSTS {
            idle_hosts.remove(0);
        }
        idle_hosts.push(process.host);
    }
}

/// Returns the request that asks a host to start `job`, and the job's file arguments as open files,
/// which must be attached to the request.
///
/// On the portable back end, an outside program cannot be given a path to an open file. Its files
/// are then copied to disk through `copies`, and no files are returned.
fn prepare_launch(job: &Job<'_>, copies: &mut FileCopies) -> io::Result<(Launch, Vec<File>)> {
    let mut variables = job.extra_variables();
    let mut argument_files = Vec::new();
    let task = match job.program {
        Program::Registered { entry, .. } => {
            argument_files = open_file_arguments(job)?;
            job.plugin_task(*entry)
        }
        Program::Outside { argv, .. } if uses_portable_backend() => {
            // The program cannot reach the host's pipe for notes by a path either. So it writes its
            // notes, the messages for the runner, to a file.
            let notes_file = copies.create_notes_file(&[])?;
            variables.push((protocol::NOTES_VARIABLE.into(), notes_file.into()));
            let command = job.command_with_copies(argv, copies)?;
            exec_task(command.into_iter().map(Some))
        }
        Program::Outside { argv, .. } => {
            argument_files = open_file_arguments(job)?;
            exec_task(job.command_with_gaps(argv))
        }
    };

    let mut launch = job.launch_request(task);
    if let Some(dir) = job.dir {
        launch.dir = Some(dir.as_os_str().as_encoded_bytes().to_vec());
    }
    launch.env = variables
        .into_iter()
        .map(|(name, value)| (name.into_encoded_bytes(), value.into_encoded_bytes()))
        .collect();
    Ok((launch, argument_files))
}

/// Opens each file among the arguments of `job`, in order, for the child to read or to write.
fn open_file_arguments(job: &Job<'_>) -> io::Result<Vec<File>> {
    let mut files = Vec::new();
    for (blob, access) in job.file_arguments() {
        let file = match access {
            FileAccess::ReadOnly => blob.open_for_reading()?,
            FileAccess::Writable => blob.open_for_writing()?,
        };
        files.push(file);
    }
    Ok(files)
}

/// Returns the task that asks a host to run `command`. For each word that is `None`, the host puts
/// in the path of the next file that is attached to the request.
fn exec_task(command: impl IntoIterator<Item = Option<OsString>>) -> ChildTask {
    let argv = command
        .into_iter()
        .map(|word| word.map(OsString::into_encoded_bytes))
        .collect();
    ChildTask::Exec { argv }
}
