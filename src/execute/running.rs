//! A child in flight: its output as a stream, and the limits that only the runner can see.

use std::io::{self, PipeReader, Read};
use std::os::fd::AsFd;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::host::Host;
use super::{Worker, sys};
use crate::archive::settings::Limits;
use crate::plugin::protocol::{Exit, Request};
use crate::plugin::sys::{Interest, poll, tree};
use crate::plugin::wire::Wire;

/// How long the runner waits between two looks at a silent child.
pub(super) const TICK: Duration = Duration::from_millis(20);

/// How long the runner waits for a child to end before it reads any output.
const HEAD_START: Duration = Duration::from_millis(2);

/// How much of standard error is kept from its start, and again from its end.
const LOG_HALF: usize = 32 << 10;

/// Why the runner had a child killed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stop {
    Output,
    /// It slept or blocked for longer than the wall deadline.
    Idle,
    /// It and its interactor each waited for the other.
    Deadlock,
    /// Its result no longer matters.
    Cancelled,
}

/// All that is known of a child that has ended.
#[derive(Debug)]
pub(crate) struct Finished {
    pub exit: Exit,
    pub stop: Option<Stop>,
    pub limits: Limits,
    /// How many bytes it wrote to standard output.
    pub written: u64,
    /// Standard error, without its middle if it was long.
    pub log: Vec<u8>,
    /// Its working directory. With `keep_files` that stays as it is until the worker's next launch.
    pub scratch: PathBuf,
}

/// A started child. Reading it gives its standard output, up to the output limit.
pub(crate) struct Running<'a> {
    worker: &'a Worker,
    host: Host,
    /// Each is `None` once it has ended.
    stdout: Option<PipeReader>,
    stderr: Option<PipeReader>,
    limits: Limits,
    deadline: Option<Duration>,
    written: u64,
    log: Log,
    /// Whether it has had its [`HEAD_START`].
    waited: bool,
    clock: Clock,
    idle: Duration,
    stop: Option<Stop>,
    exit: Option<Exit>,
}

impl<'a> Running<'a> {
    pub(super) fn new(
        worker: &'a Worker,
        host: Host,
        [stdout, stderr]: [PipeReader; 2],
        limits: Limits,
        deadline: Option<Duration>,
    ) -> Self {
        Self {
            worker,
            host,
            stdout: Some(stdout),
            stderr: Some(stderr),
            limits,
            deadline,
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
    pub(crate) fn finish(mut self) -> io::Result<Finished> {
        if !self.is_over() {
            let mut buffer = vec![0; if self.written > 1 << 12 { 1 << 18 } else { 1 << 12 }];
            while self.read(&mut buffer)? > 0 {}
        }
        let Self { worker, host, limits, written, log, stop, exit, .. } = self;
        let scratch = host.scratch.clone();
        worker.keep(host);
        let exit = exit.expect("the output ends only after the exit");
        Ok(Finished { exit, stop, limits, written, log: log.into_bytes(), scratch })
    }

    /// Has the child killed, unless it has ended. The first reason stands.
    pub(super) fn stop(&mut self, reason: Stop) {
        if self.stop.is_none() && (self.exit.is_none() || reason == Stop::Output) {
            self.stop = Some(reason);
            // If the host is gone, the next poll shows it.
            let _ = self.host.channel.send(&Request::Stop.encode(), &[]);
        }
    }

    pub(super) fn exit(&self) -> Option<&Exit> {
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
            let exit = reply.and_then(|(message, _)| Exit::decode(message));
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
        if let Some(pipe) = self.stdout.as_ref().filter(|_| crosses(self.written, count, 1 << 16)) {
            sys::widen(pipe);
        }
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

    /// Counts a tick in which the child had nothing to do and nobody to blame.
    pub(super) fn add_idle(&mut self, time: Duration) {
        self.idle += time;
        if self.deadline.is_some_and(|deadline| self.idle > deadline) {
            self.stop(Stop::Idle);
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
            if let Some(time) =
                tick.filter(|_| self.deadline.is_some() && !self.activity().is_busy())
            {
                self.add_idle(time);
            }
            if let count @ 1.. = self.serve(ready, buffer)? {
                return Ok(count);
            }
        }
        Ok(0)
    }
}

fn crosses(before: u64, count: usize, mark: u64) -> bool {
    before < mark && before + count as u64 >= mark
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
