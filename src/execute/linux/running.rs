//! A child in flight: its output as a stream, and the limits that only the runner can see.

use std::fs::File;
use std::io::{self, PipeReader, Read};
use std::os::fd::AsFd;
use std::time::{Duration, Instant};

use super::host::Host;
use super::{Worker, sys};
use crate::execute::{End, Exit, Job, Stop};
use crate::model::{Limits, Usage};
use crate::plugin::host::linux::{Interest, poll, tree};
use crate::plugin::protocol::{self, Killed, Request, Wire};
use crate::support::Blob;

/// How long the runner waits between two looks at a silent child.
pub(super) const TICK: Duration = Duration::from_millis(20);

/// How long the runner waits for a child to end before it reads any output.
const HEAD_START: Duration = Duration::from_millis(2);

/// How much of standard error is kept from its start, and again from its end.
const LOG_HALF: usize = 32 << 10;

/// A started child. Reading it gives its standard output, up to the output limit.
pub(super) struct Running<'a> {
    worker: &'a Worker,
    host: Host,
    /// Each is `None` once it has ended.
    stdout: Option<PipeReader>,
    stderr: Option<PipeReader>,
    limits: Limits,
    deadline: Duration,
    feedback: &'static [&'static str],
    /// The files whose paths it has been given.
    _lent: Vec<Blob>,
    written: u64,
    log: Log,
    /// Whether it has had its [`HEAD_START`].
    waited: bool,
    clock: Clock,
    idle: Duration,
    stop: Option<Stop>,
    exit: Option<protocol::Exit>,
}

impl<'a> Running<'a> {
    pub(super) fn new(
        worker: &'a Worker,
        host: Host,
        [stdout, stderr]: [PipeReader; 2],
        job: &Job<'_>,
        lent: Vec<Blob>,
    ) -> Self {
        Self {
            worker,
            host,
            stdout: Some(stdout),
            stderr: Some(stderr),
            limits: job.limits,
            deadline: job.deadline,
            feedback: job.feedback,
            _lent: lent,
            written: 0,
            log: Log::default(),
            waited: false,
            clock: Clock::default(),
            idle: Duration::ZERO,
            stop: None,
            exit: None,
        }
    }

    /// Discards the rest of the output, and waits for the end.
    pub(super) fn finish(mut self) -> io::Result<Exit> {
        if !self.is_over() {
            let mut buffer = vec![0; if self.written > 1 << 12 { 1 << 18 } else { 1 << 12 }];
            while self.read(&mut buffer)? > 0 {}
        }
        let Self { worker, host, limits, written, log, stop, exit, feedback, .. } = self;
        let exit = exit.expect("the output ends only after the exit");
        let protocol::Exit { status, killed, cpu, wall, peak, stack, notes } = exit;
        let stop = match (killed, stop) {
            (_, Some(Stop::Cancelled)) => stop,
            (Some(Killed::ForCpu), _) => Some(Stop::CpuTime),
            (Some(Killed::ForMemory), _) => Some(Stop::Memory),
            // It ended by itself just in time.
            (None, Some(Stop::Idle | Stop::Flood)) => None,
            _ => stop,
        };
        let read = |&name: &&'static str| {
            let mut bytes = Vec::new();
            File::open(host.scratch.join(name)).ok()?.take(1 << 12).read_to_end(&mut bytes).ok()?;
            Some((name, bytes))
        };
        let (feedback, end) = (feedback.iter().filter_map(read).collect(), sys::end_of(status));
        let shortages =
            if end == End::Code(0) { Vec::new() } else { sys::shortages(limits, &end, &host) };
        worker.keep(host);
        let (usage, log) = (Usage { cpu, wall, peak, killed: killed.is_some() }, log.into_bytes());
        Ok(Exit {
            end,
            stop,
            usage,
            limits,
            stack,
            fetched: 0,
            written,
            log,
            notes,
            feedback,
            shortages,
        })
    }

    /// Has the child killed, unless it has ended. The first reason stands.
    pub(super) fn stop(&mut self, reason: Stop) {
        if self.stop.is_none() && (self.exit.is_none() || reason == Stop::Output) {
            self.stop = Some(reason);
            // If the host is gone, the next poll shows it.
            let _ = self.host.channel.send(&Request::Stop.encode(), &[]);
        }
    }

    pub(super) fn exit(&self) -> Option<&protocol::Exit> {
        self.exit.as_ref()
    }

    pub(super) fn stopped(&self) -> Option<Stop> {
        self.stop
    }

    pub(super) fn output_ended(&self) -> bool {
        self.stdout.is_none()
    }

    /// Whether it has ended, and all its output has been read.
    pub(super) fn is_over(&self) -> bool {
        self.exit.is_some() && self.stdout.is_none() && self.stderr.is_none()
    }

    /// What to wait for: standard output, standard error and the host.
    pub(super) fn interests(&self) -> [Interest<'_>; 3] {
        let [stdout, stderr] = [&self.stdout, &self.stderr].map(|pipe| {
            pipe.as_ref().map_or(Interest::Nothing, |pipe| Interest::Read(pipe.as_fd()))
        });
        let host = self.exit.is_none().then(|| Interest::Read(self.host.channel.as_fd()));
        [stdout, stderr, host.unwrap_or(Interest::Nothing)]
    }

    /// Serves what [`Running::interests`] found ready. Returns how much output is in `buffer`.
    pub(super) fn serve(
        &mut self,
        [out, err, host]: [bool; 3],
        buffer: &mut [u8],
    ) -> io::Result<usize> {
        if self.worker.cancel.is_set() {
            self.stop(Stop::Cancelled);
        }
        if host {
            let mut message = self.worker.message.borrow_mut();
            let reply = self.host.channel.receive(&mut message)?;
            let exit = reply.and_then(|(message, _)| protocol::Exit::decode(message));
            self.exit = Some(exit.ok_or_else(|| self.host.last_words())?);
        }
        let ended = self.exit.is_some();
        if err || ended {
            let mut piece = [0; 1 << 13];
            let count = read_pipe(&mut self.stderr, &mut piece, ended)?;
            self.log.push(&piece[..count]);
        }
        let count = if out || ended { read_pipe(&mut self.stdout, buffer, ended)? } else { 0 };
        let room = self.limits.output.saturating_sub(self.written);
        self.written += count as u64;
        if count as u64 > room {
            self.stop(Stop::Output);
        }
        Ok(count.min(room.try_into().unwrap_or(usize::MAX)))
    }

    /// What the child and its descendants are doing just now.
    pub(super) fn activity(&self) -> Activity {
        if self.exit.is_some() {
            return Activity::Ended;
        }
        let members = tree::descendants(self.host.pid());
        if members.is_empty() || members.iter().any(tree::Member::is_busy) {
            Activity::Busy
        } else if members.iter().any(tree::Member::is_reading_stdin) {
            Activity::Reading
        } else {
            Activity::Waiting
        }
    }

    /// The CPU time of the child and its descendants so far.
    pub(super) fn cpu(&self) -> Duration {
        tree::descendants(self.host.pid()).iter().map(|it| it.cpu() + it.children_cpu).sum()
    }

    /// Counts time in which the child had nothing to do and nobody else to blame.
    pub(super) fn add_idle(&mut self, time: Duration, reason: Stop) {
        self.idle += time;
        if self.idle > self.deadline {
            self.stop(reason);
        }
    }
}

impl Read for Running<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while !self.is_over() && !buffer.is_empty() {
            let mut clock = self.clock;
            if !std::mem::replace(&mut self.waited, true) {
                // Most cases are over by then, and the runner is woken once in place of three times.
                let [_, _, host] = self.interests();
                poll([host], Some(HEAD_START))?;
            }
            let (ready, tick) = if self.exit.is_some() {
                ([false; 3], None)
            } else {
                clock.wait(self.interests())?
            };
            self.clock = clock;
            if let Some(time) = tick.filter(|_| !self.activity().is_busy()) {
                self.add_idle(time, Stop::Idle);
            }
            if let count @ 1.. = self.serve(ready, buffer)? {
                let has_grown = (1 << 16..(1 << 16) + count as u64).contains(&self.written);
                self.stdout.iter().filter(|_| has_grown).for_each(sys::widen);
                return Ok(count);
            }
        }
        Ok(0)
    }
}

/// Reads what is there. Once the writer has `ended`, an empty pipe is a finished one, whoever else
/// may still hold it open.
fn read_pipe(pipe: &mut Option<PipeReader>, buffer: &mut [u8], ended: bool) -> io::Result<usize> {
    match pipe.as_mut().map(|pipe| pipe.read(buffer)) {
        Some(Ok(count @ 1..)) => return Ok(count),
        Some(Err(error)) if error.kind() != io::ErrorKind::WouldBlock => return Err(error),
        Some(Err(_)) if !ended => {}
        _ => *pipe = None,
    }
    Ok(0)
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Activity {
    /// Running, or waiting for a core or a disk.
    Busy,
    /// Blocked on standard input.
    Reading,
    /// Asleep, or blocked on something else.
    Waiting,
    Ended,
}

impl Activity {
    pub(super) fn is_busy(self) -> bool {
        self == Self::Busy
    }
}

/// Measures only time in which the runner had nothing to do, so that a slow or suspended runner
/// is never held against a child.
#[derive(Clone, Copy, Default)]
pub(super) struct Clock {
    waited: Duration,
}

impl Clock {
    /// Polls. When a tick has passed and nothing is ready, it also returns the tick's length.
    pub(super) fn wait<const N: usize>(
        &mut self,
        interests: [Interest<'_>; N],
    ) -> io::Result<([bool; N], Option<Duration>)> {
        let start = Instant::now();
        let ready = poll(interests, Some(TICK.saturating_sub(self.waited)))?;
        self.waited += start.elapsed();
        let ticked = !ready.contains(&true);
        Ok((ready, ticked.then(|| std::mem::take(&mut self.waited).min(2 * TICK))))
    }
}

/// The start and the end of a stream of any length.
#[derive(Default)]
pub(super) struct Log {
    bytes: Vec<u8>,
    dropped: usize,
}

impl Log {
    fn push(&mut self, piece: &[u8]) {
        self.bytes.extend_from_slice(piece);
        if self.bytes.len() > 8 * LOG_HALF {
            self.drop_middle();
        }
    }

    fn drop_middle(&mut self) {
        if self.bytes.len() > 2 * LOG_HALF {
            self.dropped += self.bytes.drain(LOG_HALF..self.bytes.len() - LOG_HALF).len();
        }
    }

    fn into_bytes(mut self) -> Vec<u8> {
        self.drop_middle();
        if self.dropped > 0 {
            let gap = format!("\n… {} bytes left out\n", self.dropped);
            self.bytes.splice(LOG_HALF..LOG_HALF, gap.bytes());
        }
        self.bytes
    }
}
