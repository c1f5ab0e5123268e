//! The runner's handle on a host process.

use std::hash::{BuildHasher, RandomState};
use std::io::{self, Read};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, LazyLock, Once, PoisonError};

use super::pipes::INHERITANCE;
use super::sandbox::Enforcer;
use super::shortages::KILLS_AT_START;
use super::sys;
use crate::execute::{Confinement, Job, Program};
use crate::plugin::host::unix::scratch::{self, side_folder};
use crate::plugin::host::unix::{Channel, Pid, is_portable, portable, set_limit, set_nonblocking};
use crate::plugin::protocol::{self, Wire};

/// A running plug-in, or this executable as the host of outside programs. All its children have one
/// confinement.
pub(super) struct Host {
    /// `None` for this executable.
    pub plugin: Option<PathBuf>,
    pub channel: Channel,
    /// The working directory of its children.
    pub scratch: PathBuf,
    /// The child that a portable host is running.
    pub child: Option<Pid>,
    pub enforcer: Option<Enforcer>,
    confinement: Option<Arc<Confinement>>,
    /// The folder that the job named which it was started for.
    first_dir: Option<PathBuf>,
    process: Child,
}

fn plugin_of<'a>(job: &Job<'a>) -> Option<&'a Path> {
    if let Program::Registered { plugin, .. } = job.program {
        Some(plugin)
    } else {
        None
    }
}

impl Host {
    pub(super) fn spawn(job: &Job<'_>) -> io::Result<Self> {
        static ONCE: Once = Once::new();
        ONCE.call_once(|| {
            // The room that a main stack may grow into is laid out at `exec`, by the limit of that moment.
            set_limit(libc::RLIMIT_STACK as _, u64::MAX);
            LazyLock::force(&KILLS_AT_START);
        });
        let _alone = cfg!(target_os = "macos")
            .then(|| INHERITANCE.write().unwrap_or_else(PoisonError::into_inner));
        let (channel, theirs) = Channel::pair()?;
        let name = format!(
            "casebook-{:016x}",
            RandomState::new().hash_one(std::process::id())
        );
        let scratch = std::path::absolute(std::env::temp_dir().join(name))?;
        let plugin = plugin_of(job);
        let confinement = job.program.confinement();
        let rules = confinement.and_then(|confinement| confinement.rules.as_ref());
        let mut command = Command::new(plugin.map_or_else(sys::own_executable, PathBuf::from));
        if let Some(confinement) = confinement {
            confinement.clean(&mut command);
        }
        // The user's own caches cannot be written.
        if rules.is_some() && command.get_envs().all(|(name, _)| name != "XDG_CACHE_HOME") {
            command.env("XDG_CACHE_HOME", &scratch);
        }
        match plugin {
            Some(_) => command.env(protocol::CALL, protocol::HOST),
            None => command.arg(protocol::HOST),
        };
        command.env("TMPDIR", &scratch);
        // A backtrace costs time and memory that would count against the case.
        command.env("RUST_BACKTRACE", "0");
        command
            .stdin(theirs)
            .stdout(Stdio::null())
            .stderr(Stdio::piped());
        // In a group of its own, so that it lives through Ctrl-C to clear up.
        command.process_group(0);
        scratch::create(&scratch)?;
        let started = match rules {
            Some(rules) => {
                let folders: Vec<&Path> = job.dir.into_iter().chain([&*scratch]).collect();
                Enforcer::spawn(&mut command, rules, &folders, plugin.is_some())
                    .map(|(process, enforcer)| (process, Some(enforcer)))
            }
            None => command.spawn().map(|process| (process, None)),
        };
        let (process, enforcer) = started.map_err(|error| {
            let _ = std::fs::remove_dir(&scratch);
            let program = command.get_program().display();
            io::Error::new(error.kind(), format!("cannot start {program}: {error}"))
        })?;
        if !is_portable() {
            // If the machine does run out of memory, the solution goes first.
            let _ = std::fs::write(format!("/proc/{}/oom_score_adj", process.id()), "1000");
        }
        let host = Self {
            plugin: plugin.map(PathBuf::from),
            channel,
            scratch,
            child: None,
            enforcer,
            confinement: confinement.cloned(),
            first_dir: job.dir.map(PathBuf::from),
            process,
        };
        // The host removes this folder too.
        if is_portable() && plugin.is_none() {
            scratch::create(&side_folder(&host.scratch))?;
        }
        Ok(host)
    }

    /// A plug-in is confined itself, and so can never enter a folder that came after it.
    pub(super) fn can_run(&self, job: &Job<'_>) -> bool {
        let is_bound = self.plugin.is_some() && self.enforcer.is_some();
        self.plugin.as_deref() == plugin_of(job)
            && self.confinement.as_ref().map(Arc::as_ptr)
                == job.program.confinement().map(Arc::as_ptr)
            && (!is_bound || job.dir.is_none() || job.dir == self.first_dir.as_deref())
    }

    pub(super) fn readied_for(mut self, job: &Job<'_>) -> io::Result<Self> {
        if let Some(enforcer) = &mut self.enforcer {
            let folders: Vec<&Path> = job.dir.into_iter().chain([&*self.scratch]).collect();
            enforcer.move_to(&folders)?;
        }
        Ok(self)
    }

    /// Waits for its next message.
    pub(super) fn reply<T: Wire>(&mut self) -> io::Result<T> {
        let mut message = Vec::new();
        let reply = self
            .channel
            .receive(&mut message)?
            .and_then(|_| T::decode(&message));
        reply.ok_or_else(|| self.last_words())
    }

    pub(super) fn pid(&self) -> Pid {
        Pid(self.process.id() as i32)
    }

    /// Why the host went away.
    pub(super) fn last_words(&mut self) -> io::Error {
        self.channel.hang_up();
        let status = self
            .process
            .wait()
            .map(|status| status.to_string())
            .unwrap_or_default();
        // A host that was killed could not do this itself.
        self.child.take().into_iter().for_each(portable::kill_group);
        let _ = [&self.scratch, &side_folder(&self.scratch)].map(std::fs::remove_dir_all);
        let mut said = Vec::new();
        if let Some(mut stderr) = self.process.stderr.take() {
            let _ = set_nonblocking(&stderr).and_then(|()| stderr.read_to_end(&mut said));
        }
        io::Error::other(match String::from_utf8_lossy(&said).trim() {
            "" => format!("the process that runs the cases ended early ({status})"),
            said => said.into(),
        })
    }
}

impl Drop for Host {
    /// Waits while it kills what is running and removes its scratch folder.
    fn drop(&mut self) {
        self.channel.hang_up();
        let _ = self.process.wait();
    }
}
