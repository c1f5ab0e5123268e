//! The host's life: it takes a request, forks, watches the child, and answers.

use std::io;
use std::time::Instant;

use super::scratch::Scratch;
use super::supervisor::{Supervisor, Usage, Wake};
use super::{Channel, Pid, child, is_portable, lookout};
use crate::plugin::api::registry::registrations;
use crate::plugin::host::call;
use crate::plugin::host::watchdog::{TICK, Watchdog};
use crate::plugin::protocol::{Bounds, Exit, Killed, Note, Request, Status, Wire};

/// Serves launches until the runner goes away.
pub(crate) fn serve() -> io::Result<()> {
    let channel = Channel::from_stdin()?;
    let supervisor = Supervisor::new()?;
    let scratch = Scratch::enter(std::env::temp_dir())?;
    let entries = registrations();
    call::prepare();

    let mut message = Vec::new();
    let mut files_kept = false;
    while supervisor.wait_for_request(&channel)? {
        let Some(files) = channel.receive(&mut message)? else {
            break;
        };
        let launch = match Request::decode(&message) {
            Some(Request::Start(launch)) => launch,
            Some(Request::Stop) => continue,
            None => return Err(io::Error::other("the runner sent a malformed request")),
        };
        if files_kept {
            scratch.clear()?;
        }
        let started = Instant::now();
        let Some(pid) = supervisor.fork(&channel)? else {
            child::run(&launch, supervisor.host, files, &entries)
        };
        drop(files);
        if is_portable() {
            // If the runner is gone, the watch finds that out and clears up.
            let _ = channel.send(&pid.0.encode(), &[]);
        }
        let Some(exit) = watch(&supervisor, &channel, pid, launch.bounds, started)? else {
            break;
        };
        channel.send(&exit.encode(), &[])?;
        // The runner looks at what a failed child has written, in case that filled the disk.
        files_kept = launch.keep_files || exit.status != Status::Code(0);
        if !files_kept {
            scratch.clear()?;
        }
    }
    Ok(())
}

/// Waits until the child and its descendants are gone. `None` if the host itself must end.
fn watch(
    supervisor: &Supervisor,
    channel: &Channel,
    child: Pid,
    bounds: Bounds,
    started: Instant,
) -> io::Result<Option<Exit>> {
    let (mut watchdog, mut view) = (Watchdog::default(), None);
    let mut usage = Usage::default();
    let mut next_look = started + TICK;
    let mut status = None;
    let killed = loop {
        match supervisor.wait(
            channel,
            Some(next_look.saturating_duration_since(Instant::now())),
        ) {
            Ok(Wake::Child) => {
                status = supervisor.reap_ended(child, &mut usage);
                if status.is_some() {
                    break None;
                }
            }
            Ok(Wake::Timeout) => {}
            // During a case, the only message is `Stop`.
            Ok(Wake::Message) if matches!(channel.receive(&mut Vec::new()), Ok(Some(_))) => {
                break Some(Killed::OnRequest);
            }
            ending => {
                supervisor.kill_all(child, &mut usage);
                return ending.map(|_| None);
            }
        }
        if Instant::now() >= next_look {
            let view = view.get_or_insert_with(|| lookout(supervisor.host, Some(child)));
            if let Some(reason) = watchdog.look(&mut **view, bounds, usage.cpu) {
                break Some(reason);
            }
            next_look = Instant::now() + TICK;
        }
    };
    let wall = started.elapsed();
    let status = status
        .or(supervisor.kill_all(child, &mut usage))
        .unwrap_or(Status::Code(-1));
    Ok(Some(Exit {
        status,
        killed,
        cpu: usage.cpu.max(watchdog.cpu),
        wall,
        peak: usage.peak.max(watchdog.peak),
        stack: watchdog.stack,
        notes: Note::all_in(&supervisor.take_notes()),
    }))
}
