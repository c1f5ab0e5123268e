//! The executor that starts real processes, through the back end of this system.

use std::fs::File;
use std::io::{self, Read, Seek};

use super::backend::Launcher;
use super::running::RunningChild;
use super::{CancelToken, Dialogue, End, Executor, Exit, Job, dialogue};
use crate::plugin::protocol::Note;
use crate::support::os;

/// Returns an executor that starts real processes, and stops them once `cancel` is set. This is the
/// [`ExecutorFactory`](super::ExecutorFactory) everywhere but in tests.
pub(crate) fn native_executor(cancel: &CancelToken) -> Box<dyn Executor> {
    Box::new(NativeExecutor {
        launcher: Launcher::default(),
        cancel: cancel.clone(),
    })
}

/// Runs the jobs of one thread as real processes.
pub(super) struct NativeExecutor {
    pub launcher: Launcher,
    pub cancel: CancelToken,
}

impl Executor for NativeExecutor {
    fn run(
        &self,
        job: Job<'_>,
        read_stdout: &mut dyn FnMut(&mut dyn Read) -> io::Result<()>,
    ) -> io::Result<Exit> {
        let has_input = job.role.stdin().is_some();
        let mut stdin = match job.role.stdin() {
            Some(input) => input.open_for_reading()?,
            None => File::open(os::NULL_DEVICE)?,
        };

        let mut child = RunningChild::start(self, job, &stdin)?;
        read_stdout(&mut child)?;
        let mut exit = child.finish()?;

        if has_input {
            // The child shared this open file, so the position is where the child stopped reading.
            exit.bytes_read = stdin.stream_position()?;
        }
        Ok(exit)
    }

    fn run_dialogue(
        &self,
        solution: Job<'_>,
        interactor: Job<'_>,
        is_final: &dyn Fn(&End, &[Note]) -> bool,
    ) -> io::Result<Dialogue> {
        dialogue::run(self, solution, interactor, is_final)
    }
}
