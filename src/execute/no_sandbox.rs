//! Stands in for `unix/sandbox/` on every system that has no Landlock, Windows included. Each back
//! end declares this file as its module `sandbox`. No program on such a system has any rules.

use std::io;
#[cfg(unix)]
use std::os::fd::BorrowedFd;
use std::path::Path;
#[cfg(unix)]
use std::process::Child;
use std::process::{Command, ExitStatus};

use crate::execute::Rules;
use crate::model::{Protection, Refusal};

/// Returns what the sandbox can enforce on this system, which is nothing.
pub(crate) fn protections() -> &'static [Protection] {
    &[]
}

/// Always fails, since this system cannot enforce rules.
pub(crate) fn run_confined(
    _command: &mut Command,
    _rules: &Rules,
    _folders: &[&Path],
) -> io::Result<(ExitStatus, Option<Refusal>)> {
    Err(io::ErrorKind::Unsupported.into())
}

/// The sandbox of a host. The enum has no variants, so no value of it exists, and the methods that
/// take `self` can never be called.
#[cfg(unix)]
pub(super) enum HostSandbox {}

#[cfg(unix)]
impl HostSandbox {
    /// Always fails, since this system cannot enforce rules.
    pub(super) fn spawn_host(
        _command: &mut Command,
        _rules: &Rules,
        _folders: &[&Path],
        _is_plugin: bool,
    ) -> io::Result<(Child, Self)> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub(super) fn set_working_folders(&mut self, _folders: &[&Path]) -> io::Result<()> {
        match *self {}
    }

    pub(super) fn child_ruleset(&self) -> BorrowedFd<'_> {
        match *self {}
    }

    pub(super) fn take_refusal(&self) -> Option<Refusal> {
        match *self {}
    }
}
