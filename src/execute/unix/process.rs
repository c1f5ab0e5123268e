//! The runner's handle on a program that a host has started.

use std::io;
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};

use super::host::Host;
use super::{Interest, shortages, sys};
use crate::execute::file_copies::FileCopies;
use crate::execute::{End, ProcessExit, Program, ProgramProperties, StopReason};
use crate::model::{Limits, Refusal, Shortage, Usage};
use crate::plugin::host::unix::monitor_of_case;
use crate::plugin::host::watchdog::ProcessMonitor;
use crate::plugin::protocol::{self, ChildStatus, HostRequest, KillReason, Wire};
use crate::support::ElfImage;

/// A child of a host. Dropping this value ends the host, which kills the child.
pub(in crate::execute) struct Process {
    copies: FileCopies,
    pub(super) host: Host,
    /// The program's executable, unless something else, such as an interpreter, runs the program.
    executable: Option<PathBuf>,
    properties: ProgramProperties,
}

impl Process {
    /// Returns the handle on the child that `host` has just been asked to start for `program`.
    pub(super) fn new(host: Host, copies: FileCopies, program: &Program) -> Self {
        Self {
            copies,
            host,
            executable: program.native_executable().map(Path::to_path_buf),
            properties: program.properties(),
        }
    }

    /// Returns an interest that is ready once the process has ended, since the host then replies.
    pub(in crate::execute) fn exit_interest(&self) -> Interest<'_> {
        Interest::Read(self.host.channel.as_fd())
    }

    /// Waits for the host's report on the process, and returns it. Also copies back the files that
    /// the process has written.
    pub(in crate::execute) fn wait_for_exit(&mut self) -> io::Result<ProcessExit> {
        let mut report: protocol::ChildExit = self.host.receive_reply()?;
        self.host.child = None;

        self.copies.copy_back(self.properties)?;
        report.notes.extend(self.copies.read_notes());

        Ok(ProcessExit {
            stop: self.exceeded_limit(&report),
            end: sys::end_from_status(report.status),
            usage: Usage {
                cpu: Some(report.cpu),
                wall: report.wall,
                peak: Some(report.peak),
                killed: report.killed.is_some(),
                ..Usage::default()
            },
            stack: report.stack,
            notes: report.notes,
        })
    }

    /// Returns the limit at which the host or the system has stopped the process. Returns `None` if
    /// the process ended by itself, or was killed at the runner's request.
    fn exceeded_limit(&self, report: &protocol::ChildExit) -> Option<StopReason> {
        match report.killed {
            Some(KillReason::ForCpu) => Some(StopReason::CpuTime),
            Some(KillReason::ForMemory) => Some(StopReason::Memory),
            Some(KillReason::OnRequest) => None,
            // Linux sends this signal too if it has no memory for the program's global variables.
            None if report.status == ChildStatus::Signal(libc::SIGSEGV) => {
                let executable = self.executable.as_deref()?;
                size_if_too_large_to_load(executable).map(StopReason::Globals)
            }
            None => None,
        }
    }

    /// Asks the host to kill the process, and does not wait for that.
    pub(in crate::execute) fn stop(&self) {
        // Sending fails if the host is gone, and the next poll shows that.
        let _ = self.host.channel.send(&HostRequest::Stop.encode(), &[]);
    }

    /// Returns a monitor of the CPU time and the activity of the process and its descendants.
    pub(in crate::execute) fn monitor(&self) -> Box<dyn ProcessMonitor> {
        monitor_of_case(self.host.pid(), self.host.child)
    }

    /// Returns the folder in which the process started, unless its job named another folder.
    pub(in crate::execute) fn scratch_folder(&self) -> &Path {
        &self.host.scratch
    }

    /// Returns what the sandbox is known for certain to have refused the process, which ended as
    /// `end` says. The sandbox then forgets the refusal, so that the host's next child starts
    /// clean.
    pub(in crate::execute) fn take_refusal(&self, end: &End) -> Option<Refusal> {
        let sandbox = self.host.sandbox.as_ref()?;
        if let Some(refusal) = sandbox.take_refusal() {
            return Some(refusal);
        }
        let was_killed_by_seccomp = *end == sys::end_from_status(ChildStatus::Signal(libc::SIGSYS));
        if was_killed_by_seccomp {
            Some(Refusal::Call)
        } else {
            None
        }
    }

    /// Returns the ways in which this machine gave the process less than its `limits` promise.
    /// `end` is how the process ended.
    pub(in crate::execute) fn shortages(&self, limits: Limits, end: &End) -> Vec<Shortage> {
        shortages::find(limits, end, &self.host, self.properties)
    }
}

/// Returns the size of `executable` in memory, in bytes, if the system refuses to reserve that
/// much.
///
/// Linux kills such a program before its first instruction, with the signal for an invalid access.
/// To find out whether that has happened, this function tries to reserve the same amount.
fn size_if_too_large_to_load(executable: &Path) -> Option<u64> {
    let size = ElfImage::read(executable).ok()?.size_in_memory();
    let mut trial: Vec<u8> = Vec::new();
    let reserved = trial.try_reserve_exact(size.try_into().unwrap_or(usize::MAX));
    // The optimiser would otherwise leave out an allocation that nothing uses.
    std::hint::black_box(&trial);
    match reserved {
        Ok(()) => None,
        Err(_) => Some(size),
    }
}
