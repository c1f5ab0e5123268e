//! Starts the process of a job.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::os::windows::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use windows_sys::Win32::System::Threading::{CREATE_NEW_PROCESS_GROUP, CREATE_SUSPENDED};

use super::job_object::JobObject;
use super::watcher::Watcher;
use super::{OutputPipe, Process, case_folder, sys};
use crate::execute::file_copies::FileCopies;
use crate::execute::running::StartedProcess;
use crate::execute::{Job, Program};
use crate::plugin::protocol::{self, Wire};

/// Starts the processes of one executor. Unlike on Unix, it keeps nothing between jobs.
#[derive(Default)]
pub(in crate::execute) struct Launcher {}

impl Launcher {
    /// Starts the program of `job` in a new job object, with the file `stdin` as its standard input
    /// and with new pipes as its standard output and error.
    pub(in crate::execute) fn start(
        &self,
        job: &Job<'_>,
        stdin: &File,
    ) -> io::Result<StartedProcess> {
        let case_folder = case_folder::create()?;
        let scratch = case_folder.path().join("work");
        let mut copies = FileCopies::new(case_folder.path().to_path_buf());
        fs::create_dir(&scratch)?;

        let (mut command, request) = match job.program {
            Program::Registered { plugin, entry, .. } => {
                let request = plugin_request(job, *entry, &mut copies)?;
                (plugin_command(job, plugin), request)
            }
            Program::Outside { argv, .. } => (outside_command(job, argv, &mut copies)?, Vec::new()),
        };

        let properties = job.program.properties();
        let (stdout, child_stdout) = OutputPipe::new(properties.text_mode)?;
        let (stderr, child_stderr) = OutputPipe::new(properties.text_mode)?;
        command.stdin(stdin.try_clone()?);
        command.stdout(child_stdout).stderr(child_stderr);
        command.current_dir(job.dir.unwrap_or(&scratch));
        // A program writes its notes, the messages for the runner, to this file. A plug-in first
        // reads its request from the same file. For an outside program, the request is empty.
        command.env(
            protocol::NOTES_VARIABLE,
            copies.create_notes_file(&request)?,
        );
        isolate(&mut command, case_folder.path(), &scratch);

        sys::tie_children_to_this_process();
        let job_object = Arc::new(JobObject::new()?);
        let watcher = Watcher::start(command.spawn(), Arc::clone(&job_object), job, &scratch)?;
        let process = Process {
            watcher,
            job_object,
            copies,
            scratch,
            properties,
            foreign_executable: foreign_executable(job.program, &command),
            _case_folder: case_folder,
        };
        Ok(StartedProcess {
            process,
            stdout,
            stderr,
        })
    }

    /// Drops a process that has ended, which removes its files.
    pub(in crate::execute) fn release(&self, _process: Process) {}
}

/// Returns the encoded request that asks a plug-in to call its function with the index `entry`. The
/// job's file arguments are copied to disk through `copies`, and the request names the copies.
fn plugin_request(job: &Job<'_>, entry: usize, copies: &mut FileCopies) -> io::Result<Vec<u8>> {
    let mut file_names = Vec::new();
    for (blob, access) in job.file_arguments() {
        let path = copies.add(blob, access)?;
        let name = path.file_name().unwrap_or_default();
        file_names.push(name.to_string_lossy().into_owned());
    }
    let launch = job.launch_request(job.plugin_task(entry));
    Ok((launch, file_names).encode())
}

/// Returns the command that starts `plugin` for `job`.
fn plugin_command(job: &Job<'_>, plugin: &Path) -> Command {
    let mut command = Command::new(plugin);
    set_environment(&mut command, job);
    command.env(protocol::COMMAND_VARIABLE, protocol::HOST_COMMAND);
    command
}

/// Returns the command that starts the outside program `argv` for `job`. The job's file arguments
/// are copied to disk through `copies`.
fn outside_command(
    job: &Job<'_>,
    argv: &[OsString],
    copies: &mut FileCopies,
) -> io::Result<Command> {
    let words = job.command_with_copies(argv, copies)?;
    let executable = Path::new(&words[0]);
    let mut command = sys::command_with_stack(executable, job.program.properties(), job.stack)?;
    command.args(&words[1..]);
    set_environment(&mut command, job);
    Ok(command)
}

/// Gives `command` the environment that the sandbox allows, and the variables of `job`.
fn set_environment(command: &mut Command, job: &Job<'_>) {
    if let Some(confinement) = job.program.confinement() {
        confinement.replace_environment(command);
    }
    // A backtrace costs time and memory that would count against the case.
    command.env("RUST_BACKTRACE", "0");
    command.envs(job.extra_variables());
}

/// Keeps the process of `command` apart from other cases and from the terminal. The process is also
/// made to start suspended, so that it can be put in a job object before it runs.
fn isolate(command: &mut Command, case_folder: &Path, scratch: &Path) {
    for name in ["TMP", "TEMP", "TMPDIR"] {
        command.env(name, scratch);
    }
    // Microsoft's linkers would otherwise share one server for debug information, and that server
    // is killed with the job object in which it was started.
    let unique_name = case_folder.file_name().unwrap_or_default();
    command.env("_MSPDBSRV_ENDPOINT_", unique_name);
    // With the process in a group of its own, Ctrl-C reaches only the runner.
    command.creation_flags(CREATE_SUSPENDED | CREATE_NEW_PROCESS_GROUP);
}

/// Returns the executable that `command` starts, if `program` is an outside program that casebook
/// has not linked. Such an executable decides the size of its stack itself.
fn foreign_executable(program: &Program, command: &Command) -> Option<PathBuf> {
    let is_outside = matches!(program, Program::Outside { .. });
    if is_outside && !program.properties().is_linked_by_casebook {
        Some(PathBuf::from(command.get_program()))
    } else {
        None
    }
}
