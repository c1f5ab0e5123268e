//! The back end for Windows. Each job gets a new process, which is in a job object from its first
//! instruction. A thread of the runner enforces the limits on CPU time and memory.

mod case_folder;
mod job_object;
mod launcher;
mod monitor;
mod pipes;
mod process;
#[path = "../no_sandbox.rs"]
mod sandbox;
mod stack;
pub(crate) mod sys;
mod text_mode;
mod threads;
mod watcher;

use std::fs::File;
use std::io;

pub(super) use self::launcher::Launcher;
pub(super) use self::pipes::{InputPipe, Interest, OutputPipe, poll};
pub(super) use self::process::Process;
use super::ProgramProperties;

/// The values that `CASEBOOK_BACKEND` may have.
pub(super) const NAMES: &[&str] = &["native"];

/// Returns a reader of the bytes that a program with these `properties` has written to `file`,
/// without the `\r` that the program's runtime may have put before each `\n`.
pub(super) fn read_as_written(file: File, properties: ProgramProperties) -> impl io::Read {
    text_mode::read_as_written(file, properties.text_mode)
}
