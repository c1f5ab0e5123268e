//! The host's main loop: it takes a request, forks a child, watches the child, and answers.

use std::io;
use std::time::Instant;

use super::scratch::ScratchFolder;
use super::supervisor::{Forked, ReapedUsage, Supervisor, WakeReason};
use super::{Channel, Pid, child, monitor_of_case, uses_portable_backend};
use crate::plugin::api::registry::registrations;
use crate::plugin::host::call;
use crate::plugin::host::watchdog::{CHECK_INTERVAL, Watchdog};
use crate::plugin::protocol::{
    ChildExit, ChildStatus, HostLimits, HostRequest, KillReason, Note, Wire,
};

/// The status that is reported if the system never gave the host the child's real status.
const UNKNOWN_STATUS: ChildStatus = ChildStatus::Code(-1);

/// Acts as a host: carries out the runner's launches one at a time, until the runner closes the
/// channel or a signal asks the host to end.
pub(crate) fn serve() -> io::Result<()> {
    let channel = Channel::from_stdin()?;
    let supervisor = Supervisor::new()?;
    let scratch = ScratchFolder::enter(std::env::temp_dir())?;
    let registrations = registrations();
    call::prepare();

    let mut message = Vec::new();
    let mut has_kept_files = false;
    while supervisor.wait_for_request(&channel)? {
        let Some(files) = channel.receive(&mut message)? else {
            break;
        };
        let launch = match HostRequest::decode(&message) {
            Some(HostRequest::Start(launch)) => launch,
            // The child that was to be stopped has already ended by itself.
            Some(HostRequest::Stop) => continue,
            None => return Err(io::Error::other("the runner sent a malformed request")),
        };
        // The files of the previous case were kept for the runner, which is now done with them.
        if has_kept_files {
            scratch.clear()?;
        }

        let started = Instant::now();
        let child = match supervisor.fork(&channel)? {
            Forked::InHost { child } => child,
            Forked::InChild => child::run_launch(&launch, supervisor.host, files, &registrations),
        };
        drop(files);
        if uses_portable_backend() {
            // On this back end the runner needs the child's id to monitor the case, and to kill the
            // case if this host is killed. Sending fails if the runner is gone, and `watch_case`
            // then finds that out and cleans up.
            let _ = channel.send(&child.0.encode(), &[]);
        }

        let Some(exit) = watch_case(&supervisor, &channel, child, launch.limits, started)? else {
            break;
        };
        channel.send(&exit.encode(), &[])?;

        // The runner looks at what a failed child has written, in case those files filled the disk.
        has_kept_files = launch.keep_files || exit.status != ChildStatus::Code(0);
        if !has_kept_files {
            scratch.clear()?;
        }
    }
    Ok(())
}

/// Why the host stopped waiting for a child.
enum WaitOutcome {
    /// The child ended by itself, and has been reaped.
    ChildEnded(ChildStatus),
    /// The child has to be killed.
    MustKill(KillReason),
    /// The runner is gone, or a signal asks the host to end.
    HostMustEnd,
}

/// Watches a case until `child` and all its descendants are gone, and returns how the case ended.
/// Returns `None` if the host itself must end. No process of the case is left, whatever the result.
fn watch_case(
    supervisor: &Supervisor,
    channel: &Channel,
    child: Pid,
    limits: HostLimits,
    started: Instant,
) -> io::Result<Option<ChildExit>> {
    let mut case = RunningCase {
        child,
        limits,
        started,
        watchdog: Watchdog::default(),
        usage: ReapedUsage::default(),
    };
    let outcome = case.wait(supervisor, channel);
    let wall = started.elapsed();

    // Even a child that has ended by itself may have left descendants running.
    let status_after_kill = supervisor.kill_all(child, &mut case.usage);
    let (status, killed) = match outcome? {
        WaitOutcome::ChildEnded(status) => (status, None),
        WaitOutcome::MustKill(reason) => {
            (status_after_kill.unwrap_or(UNKNOWN_STATUS), Some(reason))
        }
        WaitOutcome::HostMustEnd => return Ok(None),
    };
    // The figures of the reaped processes can be too low: they lack the time of children whose
    // parent ignored `SIGCHLD`, and the memory that several processes held together. So the
    // watchdog's figures count where they are larger.
    Ok(Some(ChildExit {
        status,
        killed,
        cpu: case.usage.cpu.max(case.watchdog.cpu),
        wall,
        peak: case.usage.peak.max(case.watchdog.peak),
        stack: case.watchdog.stack,
        notes: Note::decode_all(&supervisor.take_notes()),
    }))
}

/// A case whose first process, `child`, has been forked.
struct RunningCase {
    child: Pid,
    limits: HostLimits,
    started: Instant,
    watchdog: Watchdog,
    usage: ReapedUsage,
}

impl RunningCase {
    /// Waits until the child ends, the child has to be killed, or the host has to end. Meanwhile,
    /// checks the limits once in every [`CHECK_INTERVAL`]. The function kills no process.
    fn wait(&mut self, supervisor: &Supervisor, channel: &Channel) -> io::Result<WaitOutcome> {
        // The monitor is made at the first check, so that a short case costs no allocation.
        let mut monitor = None;
        let mut next_check = self.started + CHECK_INTERVAL;
        loop {
            let timeout = next_check.saturating_duration_since(Instant::now());
            match supervisor.wait(channel, Some(timeout))? {
                WakeReason::ChildChanged => {
                    if let Some(status) = supervisor.reap_ended(self.child, &mut self.usage) {
                        return Ok(WaitOutcome::ChildEnded(status));
                    }
                }
                // During a case the only message is `Stop`, so the message need not be decoded.
                WakeReason::Message => match channel.receive(&mut Vec::new()) {
                    Ok(Some(_)) => return Ok(WaitOutcome::MustKill(KillReason::OnRequest)),
                    Ok(None) | Err(_) => return Ok(WaitOutcome::HostMustEnd),
                },
                WakeReason::Terminate => return Ok(WaitOutcome::HostMustEnd),
                WakeReason::Timeout => {}
            }

            if Instant::now() >= next_check {
                let monitor = monitor
                    .get_or_insert_with(|| monitor_of_case(supervisor.host, Some(self.child)))
                    .as_mut();
                if let Some(reason) = self.watchdog.check(monitor, self.limits, self.usage.cpu) {
                    return Ok(WaitOutcome::MustKill(reason));
                }
                next_check = Instant::now() + CHECK_INTERVAL;
            }
        }
    }
}
