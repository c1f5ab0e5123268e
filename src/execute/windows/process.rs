//! The runner's handle on a program that has been started.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tempfile::TempDir;

use super::job_object::JobObject;
use super::monitor::JobObjectMonitor;
use super::watcher::Watcher;
use super::{Interest, stack};
use crate::execute::disk::disk_shortage;
use crate::execute::file_copies::FileCopies;
use crate::execute::{Crash, End, ProcessExit, ProgramProperties};
use crate::model::{Limits, Refusal, Shortage};
use crate::plugin::host::watchdog::ProcessMonitor;
use crate::plugin::protocol::Note;

/// A process together with all the processes that it starts.
///
/// Dropping this value kills the processes, and then removes their files. That depends on the order
/// of the fields, since Windows cannot remove a folder that is in use.
pub(in crate::execute) struct Process {
    pub(super) watcher: Watcher,
    pub(super) job_object: Arc<JobObject>,
    pub(super) copies: FileCopies,
    /// The temporary folder of the process. It also works there, unless its job names another.
    pub(super) scratch: PathBuf,
    pub(super) properties: ProgramProperties,
    /// The executable, if casebook has not linked it, so that it decides the size of its own stack.
    pub(super) foreign_executable: Option<PathBuf>,
    /// The folder that holds `scratch` and `copies`.
    pub(super) _case_folder: TempDir,
}

impl Process {
    /// Returns an interest that is ready once the process has ended.
    pub(in crate::execute) fn exit_interest(&self) -> Interest<'_> {
        self.watcher.exit_interest()
    }

    /// Waits for the watcher's report on the process, and returns it. If the process did start,
    /// this also copies back the files that it has written, and adds its notes to the report.
    pub(in crate::execute) fn wait_for_exit(&mut self) -> io::Result<ProcessExit> {
        let mut exit = self.watcher.wait_for_exit()?;
        let failed_to_start = matches!(exit.notes.first(), Some(Note::NotStarted(_)));
        if !failed_to_start {
            self.copies.copy_back(self.properties)?;
            exit.notes = self.copies.read_notes();
        }
        Ok(exit)
    }

    /// Asks the watcher to kill the process, and does not wait for that.
    pub(in crate::execute) fn stop(&self) {
        self.watcher.stop();
    }

    /// Returns a monitor of the CPU time and the activity of the process and its descendants.
    pub(in crate::execute) fn monitor(&self) -> Box<dyn ProcessMonitor> {
        Box::new(JobObjectMonitor::new(Arc::clone(&self.job_object)))
    }

    /// Returns the folder in which the process started, unless its job named another folder.
    pub(in crate::execute) fn scratch_folder(&self) -> &Path {
        &self.scratch
    }

    /// Returns what the sandbox has refused the process. That is always `None`, since Windows
    /// enforces no rules.
    pub(in crate::execute) fn take_refusal(&self, _end: &End) -> Option<Refusal> {
        None
    }

    /// Returns the ways in which this machine gave the process less than its `limits` promise: a
    /// small stack or a full disk. `end` is how the process ended.
    pub(in crate::execute) fn shortages(&self, limits: Limits, end: &End) -> Vec<Shortage> {
        let mut shortages = Vec::new();
        if matches!(end, End::Crash(Crash::StackOverflow, _))
            && let Some(executable) = &self.foreign_executable
            && let Some(stack_size) = stack::read_size(executable)
            && stack_size < limits.memory
        {
            shortages.push(Shortage::FixedStack(stack_size));
        }
        if let Some(shortage) = disk_shortage(&self.scratch) {
            shortages.push(shortage);
        }
        shortages
    }
}
