//! The runner's handle on a host process.

use std::fs;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Read};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Once};

use super::sandbox::HostSandbox;
use super::{pipes, shortages, sys};
use crate::execute::{Confinement, Job, Program, Rules};
use crate::plugin::host::unix::scratch::{self, shared_files_folder};
use crate::plugin::host::unix::{
    Channel, Pid, portable, set_nonblocking, set_soft_limit, uses_portable_backend,
};
use crate::plugin::protocol::{self, Wire};

/// The value of `oom_score_adj` that makes Linux kill a process first when memory runs out.
const KILL_FIRST_OOM_SCORE: &str = "1000";

/// A process that starts jobs as its children: a plug-in for its registered functions, or a second
/// process of this executable for outside programs. All children of a host have one confinement.
pub(super) struct Host {
    /// The executable of the plug-in, or `None` for a host of outside programs.
    plugin: Option<PathBuf>,
    /// The socket over which the host gets requests and sends replies.
    pub channel: Channel,
    /// The temporary folder of the host's children. They also work there, unless a job names
    /// another folder.
    pub scratch: PathBuf,
    /// The child that the host is running. Only a portable host tells the runner this id.
    pub child: Option<Pid>,
    /// Enforces the rules of the confinement. `None` if there are no rules.
    pub sandbox: Option<HostSandbox>,
    confinement: Option<Arc<Confinement>>,
    /// The working folder that was named by the job for which the host was started.
    first_job_dir: Option<PathBuf>,
    process: Child,
}

impl Host {
    /// Starts a host that can run `job`, with a new scratch folder.
    pub(super) fn spawn(job: &Job<'_>) -> io::Result<Self> {
        set_up_before_first_host();
        let _no_new_pipes = pipes::block_new_pipes_on_macos();
        let (channel, host_end) = Channel::pair()?;
        let scratch = random_scratch_path()?;
        let mut command = host_command(job.program, &scratch);
        command.stdin(host_end);

        scratch::create(&scratch)?;
        let (process, sandbox) = match start_process(&mut command, job, &scratch) {
            Ok(started) => started,
            Err(error) => {
                let _ = fs::remove_dir(&scratch);
                let program = command.get_program().display();
                let message = format!("cannot start {program}: {error}");
                return Err(io::Error::new(error.kind(), message));
            }
        };
        if !uses_portable_backend() {
            // Children inherit the score. If the machine does run out of memory, the solution is
            // killed first.
            let score_file = format!("/proc/{}/oom_score_adj", process.id());
            let _ = fs::write(score_file, KILL_FIRST_OOM_SCORE);
        }

        let host = Self {
            plugin: plugin_of(job.program).map(Path::to_path_buf),
            channel,
            scratch,
            child: None,
            sandbox,
            confinement: job.program.confinement().cloned(),
            first_job_dir: job.dir.map(Path::to_path_buf),
            process,
        };
        if uses_portable_backend() && !host.is_plugin() {
            // This folder is for the copies of file arguments. The host removes it too when it
            // ends.
            scratch::create(&shared_files_folder(&host.scratch))?;
        }
        Ok(host)
    }

    pub(super) fn pid(&self) -> Pid {
        Pid(self.process.id() as i32)
    }

    /// Returns whether the host is a plug-in, and not a host of outside programs.
    pub(super) fn is_plugin(&self) -> bool {
        self.plugin.is_some()
    }

    /// Returns whether this host can run `job`. For that, the job must have the same plug-in (or
    /// none, like the host), the very same confinement, and a working folder that the host can
    /// enter.
    pub(super) fn can_run(&self, job: &Job<'_>) -> bool {
        let has_same_plugin = self.plugin.as_deref() == plugin_of(job.program);
        let has_same_confinement = match (&self.confinement, job.program.confinement()) {
            (Some(of_host), Some(of_job)) => Arc::ptr_eq(of_host, of_job),
            (None, None) => true,
            _ => false,
        };
        // A plug-in is in the sandbox itself, so it can never enter a folder that it was not given
        // at its start.
        let is_confined_itself = self.is_plugin() && self.sandbox.is_some();
        let can_enter_dir =
            !is_confined_itself || job.dir.is_none() || job.dir == self.first_job_dir.as_deref();
        has_same_plugin && has_same_confinement && can_enter_dir
    }

    /// Lets the next child of an idle host work in the folders of `job`, and in no earlier ones.
    pub(super) fn prepare_for(&mut self, job: &Job<'_>) -> io::Result<()> {
        if let Some(sandbox) = &mut self.sandbox {
            sandbox.set_working_folders(&working_folders(job, &self.scratch))?;
        }
        Ok(())
    }

    /// Waits for the host's next message. If the host has gone away or its message cannot be
    /// decoded, this cleans up after the host, and the error says why the host ended.
    pub(super) fn receive_reply<T: Wire>(&mut self) -> io::Result<T> {
        let mut message = Vec::new();
        let has_message = self.channel.receive(&mut message)?.is_some();
        if has_message && let Some(reply) = T::decode(&message) {
            return Ok(reply);
        }
        Err(self.clean_up_after_early_exit())
    }

    /// Cleans up after a host that has gone away, and returns an error that says why it did.
    pub(super) fn clean_up_after_early_exit(&mut self) -> io::Error {
        self.channel.hang_up();
        let status = match self.process.wait() {
            Ok(status) => status.to_string(),
            Err(_) => String::new(),
        };

        // A host that was killed could not kill its child or remove its folders.
        if let Some(child) = self.child.take() {
            portable::kill_group(child);
        }
        let _ = fs::remove_dir_all(&self.scratch);
        let _ = fs::remove_dir_all(shared_files_folder(&self.scratch));

        let stderr = self.read_stderr();
        let stderr = String::from_utf8_lossy(&stderr);
        let message = match stderr.trim() {
            "" => format!("the process that runs the cases ended early ({status})"),
            explanation => explanation.to_owned(),
        };
        io::Error::other(message)
    }

    /// Returns what the host has written to its standard error, without waiting for more.
    fn read_stderr(&mut self) -> Vec<u8> {
        let mut bytes = Vec::new();
        if let Some(mut pipe) = self.process.stderr.take()
            && set_nonblocking(&pipe).is_ok()
        {
            let _ = pipe.read_to_end(&mut bytes);
        }
        bytes
    }
}

impl Drop for Host {
    /// Tells the host to end, and waits while it kills what is running and removes its scratch
    /// folder.
    fn drop(&mut self) {
        self.channel.hang_up();
        let _ = self.process.wait();
    }
}

/// Prepares the runner for starting hosts. Only the first call does anything.
fn set_up_before_first_host() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        // The room into which a main stack may grow is laid out at `exec`, by the limit of that
        // moment. So a host must start with the highest limit that the system allows.
        set_soft_limit(libc::RLIMIT_STACK as _, u64::MAX);
        shortages::remember_oom_kills();
    });
}

/// Returns an absolute path with a random name in the system's temporary folder.
fn random_scratch_path() -> io::Result<PathBuf> {
    let random = RandomState::new().hash_one(std::process::id());
    let name = format!("casebook-{random:016x}");
    std::path::absolute(std::env::temp_dir().join(name))
}

/// Returns the command that starts a host for `program`, with `scratch` as its temporary folder.
/// The caller still has to make the host's end of the channel the command's standard input.
fn host_command(program: &Program, scratch: &Path) -> Command {
    let plugin = plugin_of(program);
    let mut command = match plugin {
        Some(plugin) => Command::new(plugin),
        None => Command::new(sys::own_executable()),
    };

    if let Some(confinement) = program.confinement() {
        confinement.replace_environment(&mut command);
    }
    // Under the sandbox's rules, the user's own caches cannot be written.
    let has_cache_home = command.get_envs().any(|(name, _)| name == "XDG_CACHE_HOME");
    if rules_of(program).is_some() && !has_cache_home {
        command.env("XDG_CACHE_HOME", scratch);
    }
    // A plug-in is told through a variable, since a plain program in it would see an argument.
    if plugin.is_some() {
        command.env(protocol::COMMAND_VARIABLE, protocol::HOST_COMMAND);
    } else {
        command.arg(protocol::HOST_COMMAND);
    }
    command.env("TMPDIR", scratch);
    // A backtrace costs time and memory that would count against the case.
    command.env("RUST_BACKTRACE", "0");

    command.stdout(Stdio::null()).stderr(Stdio::piped());
    // The host gets a process group of its own, so that it lives through Ctrl-C to clean up.
    command.process_group(0);
    command
}

/// Starts the `command` of a host. If the program of `job` has rules, the host starts in a sandbox,
/// which is returned too.
fn start_process(
    command: &mut Command,
    job: &Job<'_>,
    scratch: &Path,
) -> io::Result<(Child, Option<HostSandbox>)> {
    let Some(rules) = rules_of(job.program) else {
        return Ok((command.spawn()?, None));
    };
    let folders = working_folders(job, scratch);
    let is_plugin = plugin_of(job.program).is_some();
    let (process, sandbox) = HostSandbox::spawn_host(command, rules, &folders, is_plugin)?;
    Ok((process, Some(sandbox)))
}

/// Returns the folders in which the program of `job` may write: any folder that the job names, and
/// the host's `scratch` folder.
fn working_folders<'a>(job: &Job<'a>, scratch: &'a Path) -> Vec<&'a Path> {
    match job.dir {
        Some(dir) => vec![dir, scratch],
        None => vec![scratch],
    }
}

/// Returns the plug-in that holds a registered function, or `None` for an outside program.
fn plugin_of(program: &Program) -> Option<&Path> {
    match program {
        Program::Registered { plugin, .. } => Some(plugin),
        Program::Outside { .. } => None,
    }
}

/// Returns the sandbox's rules for `program`, or `None` if no rules are enforced on it.
fn rules_of(program: &Program) -> Option<&Rules> {
    program.confinement()?.rules.as_ref()
}
