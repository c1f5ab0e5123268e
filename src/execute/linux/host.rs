//! The runner's handle on a host process.

use std::hash::{BuildHasher, RandomState};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use super::sys;
use crate::plugin::host::linux::{Channel, Pid};
use crate::plugin::protocol;

/// A running plug-in, or this executable as the host of outside programs.
pub(super) struct Host {
    /// `None` for this executable.
    pub plugin: Option<PathBuf>,
    pub channel: Channel,
    /// The working directory of its children.
    pub scratch: PathBuf,
    process: Child,
}

impl Host {
    pub(super) fn spawn(plugin: Option<&Path>) -> io::Result<Self> {
        let (channel, theirs) = Channel::pair()?;
        let name = format!("casebook-{:016x}", RandomState::new().hash_one(std::process::id()));
        let scratch = std::path::absolute(std::env::temp_dir().join(name))?;
        let mut command = Command::new(plugin.map_or_else(sys::own_executable, PathBuf::from));
        command.arg(protocol::HOST).env("TMPDIR", &scratch);
        // A backtrace costs time and memory that would count against the case.
        command.env("RUST_BACKTRACE", "0");
        command.stdin(theirs).stdout(Stdio::null()).stderr(Stdio::piped());
        sys::configure_host(&mut command);
        let process = command.spawn().map_err(|error| {
            io::Error::new(
                error.kind(),
                format!("cannot start {}: {error}", command.get_program().display()),
            )
        })?;
        Ok(Self { plugin: plugin.map(PathBuf::from), channel, scratch, process })
    }

    pub(super) fn pid(&self) -> Pid {
        Pid(self.process.id() as i32)
    }

    /// Why the host went away.
    pub(super) fn last_words(&mut self) -> io::Error {
        self.channel.hang_up();
        let status = self.process.wait().map(|status| status.to_string()).unwrap_or_default();
        // A host that was killed could not do this itself.
        let _ = std::fs::remove_dir_all(&self.scratch);
        let mut said = Vec::new();
        if let Some(mut stderr) = self.process.stderr.take() {
            let _ = sys::set_nonblocking(&stderr).and_then(|()| stderr.read_to_end(&mut said));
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
