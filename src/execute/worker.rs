//! The executor of this system, over its back end.

use std::fs::File;
use std::io::{self, Read, Seek};

use super::backend::Launcher;
use super::running::Running;
use super::{Cancel, Dialogue, End, Executor, Exit, Job, dialogue};
use crate::plugin::protocol::Note;
use crate::support::{Blob, os};

/// The [`Backend`](super::Backend) of this system.
pub(crate) fn native(cancel: &Cancel) -> Box<dyn Executor> {
    Box::new(Worker {
        launcher: Launcher::default(),
        cancel: cancel.clone(),
    })
}

pub(super) struct Worker {
    pub launcher: Launcher,
    pub cancel: Cancel,
}

impl Executor for Worker {
    fn run(
        &self,
        job: Job<'_>,
        take: &mut dyn FnMut(&mut dyn Read) -> io::Result<()>,
    ) -> io::Result<Exit> {
        let mut stdin = job
            .stdin
            .map_or_else(|| File::open(os::NULL_DEVICE), Blob::open_for_reading)?;
        let has_input = job.stdin.is_some();
        let mut running = Running::start(self, job, &stdin)?;
        take(&mut running)?;
        let exit = running.finish()?;
        Ok(Exit {
            fetched: if has_input {
                stdin.stream_position()?
            } else {
                0
            },
            ..exit
        })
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
