//! The back ends for Linux and macOS. Every program that they run is a child of a *host*: a small
//! process that forks once for each job, and enforces the limits on CPU time and memory.

mod host;
mod launcher;
mod pipes;
mod process;
#[cfg_attr(
    not(all(
        target_os = "linux",
        any(target_arch = "x86_64", target_arch = "aarch64")
    )),
    path = "../no_sandbox.rs"
)]
mod sandbox;
mod shortages;
pub(crate) mod sys;

use std::fs::File;
use std::io;

pub(super) use self::launcher::Launcher;
pub(super) use self::pipes::{InputPipe, OutputPipe};
pub(super) use self::process::Process;
use super::ProgramProperties;
pub(super) use crate::plugin::host::unix::{Interest, poll};

/// The values that `CASEBOOK_BACKEND` may have. On macOS both mean the portable back end.
pub(super) const NAMES: &[&str] = &["native", "portable"];

/// Returns a reader of the bytes that a program has written to `file`. On Unix no runtime changes
/// line ends, so the reader is the file itself.
pub(super) fn read_as_written(file: File, _properties: ProgramProperties) -> impl io::Read {
    file
}
