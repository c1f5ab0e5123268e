//! A child in flight: its output as a stream, and the limits that only the runner can see.

use std::fs::File;
use std::io::{self, Read};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::backend::{Interest, Outlet, Process, poll};
use super::log::Log;
use super::worker::Worker;
use super::{Confinement, Desk, End, Ending, Exit, Job, Stop};
use crate::model::{Limits, Usage};
use crate::plugin::host::watchdog::{Activity, Lookout};

/// How long the runner waits between two looks at a silent child.
pub(super) const TICK: Duration = Duration::from_millis(20);

/// How long the runner waits for a child to end before it reads any output.
const HEAD_START: Duration = Duration::from_millis(2);

/// How long the runner lets a flood of output gather. Waking it at each write would cost the child a
/// twentieth of its time.
const PAUSE: Duration = Duration::from_millis(1);

/// A started child. Reading it gives its standard output, up to the output limit.
pub(super) struct Running<'a> {
    worker: &'a Worker,
    process: Process,
    /// Made at the first look, which most cases are too short for.
    lookout: Option<Box<dyn Lookout>>,
    /// Each is `None` once it has ended.
    stdout: Option<Outlet>,
    stderr: Option<Outlet>,
    limits: Limits,
    deadline: Duration,
    feedback: &'static [&'static str],
    /// Where it started, if not in its back end's folder, and what removes that.
    dir: Option<PathBuf>,
    _desk: Option<Desk>,
    confinement: Option<Arc<Confinement>>,
    written: u64,
    log: Log,
    /// Whether it has had its [`HEAD_START`].
    waited: bool,
    clock: Clock,
    idle: Duration,
    stop: Option<Stop>,
    exit: Option<Ending>,
}

impl<'a> Running<'a> {
    pub(super) fn start(worker: &'a Worker, job: Job<'_>, stdin: &File) -> io::Result<Self> {
        let needs_desk = job.dir.is_none() && !job.program.own_files().is_empty();
        let desk = needs_desk.then(|| Desk::of(job.program)).transpose()?;
        let dir = desk.as_ref().map(Desk::path).or(job.dir).map(PathBuf::from);
        let confinement = job.program.confinement().cloned();
        let job = Job {
            dir: dir.as_deref(),
            ..job
        };
        let (process, [stdout, stderr]) = worker.launcher.start(&job, stdin)?;
        Ok(Self {
            worker,
            process,
            lookout: None,
            stdout: Some(stdout),
            stderr: Some(stderr),
            limits: job.limits,
            deadline: job.deadline,
            feedback: job.feedback,
            dir,
            _desk: desk,
            confinement,
            written: 0,
            log: Log::default(),
            waited: false,
            clock: Clock::default(),
            idle: Duration::ZERO,
            stop: None,
            exit: None,
        })
    }

    /// Discards the rest of the output, and waits for the end.
    pub(super) fn finish(mut self) -> io::Result<Exit> {
        if !self.is_over() {
            let mut buffer = vec![
                0;
                if self.written > 1 << 12 {
                    1 << 18
                } else {
                    1 << 12
                }
            ];
            while self.read(&mut buffer)? > 0 {}
        }
        let Self {
            worker,
            process,
            limits,
            written,
            log,
            stop,
            exit,
            feedback,
            dir,
            idle,
            confinement,
            ..
        } = self;
        let Ending {
            end,
            stop: limit,
            usage,
            stack,
            notes,
        } = exit.expect("the output ends only after the exit");
        let stop = match (limit, stop) {
            (_, Some(Stop::Cancelled)) => stop,
            (Some(limit), _) => Some(limit),
            // It ended by itself just in time.
            (None, Some(Stop::Idle | Stop::Silence)) if !usage.killed => None,
            _ => stop,
        };
        let read = |&name: &&'static str| {
            let path = dir.as_deref().unwrap_or(process.folder()).join(name);
            // A link could lead to a file that the program itself may not read.
            path.symlink_metadata()
                .ok()
                .filter(|metadata| metadata.is_file())?;
            let mut bytes = Vec::new();
            File::open(path)
                .ok()?
                .take(1 << 12)
                .read_to_end(&mut bytes)
                .ok()?;
            Some((name, bytes))
        };
        let feedback = feedback.iter().filter_map(read).collect();
        let log = log.into_bytes();
        let refusal = process
            .refusal(&end)
            .or_else(|| confinement?.refusal_in(&log, &notes));
        let shortages = if end == End::Code(0) {
            Vec::new()
        } else {
            process.shortages(limits, &end)
        };
        worker.launcher.release(process);
        Ok(Exit {
            end,
            stop,
            usage: Usage {
                asleep: idle,
                ..usage
            },
            limits,
            stack,
            fetched: 0,
            written,
            log,
            notes,
            feedback,
            shortages,
            refusal,
        })
    }

    /// Has the child killed, unless it has ended. The first reason stands.
    pub(super) fn stop(&mut self, reason: Stop) {
        if self.stop.is_none() && (self.exit.is_none() || reason == Stop::Output) {
            self.stop = Some(reason);
            self.process.stop();
        }
    }

    pub(super) fn exit(&self) -> Option<&Ending> {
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

    /// What to wait for: standard output, standard error and the end.
    pub(super) fn interests(&self) -> [Interest<'_>; 3] {
        let [stdout, stderr] =
            [&self.stdout, &self.stderr].map(|pipe| pipe.as_ref().map(Outlet::interest));
        let end = self.exit.is_none().then(|| self.process.interest());
        [stdout, stderr, end].map(|interest| interest.unwrap_or(Interest::Nothing))
    }

    /// Serves what [`Running::interests`] found ready. Returns how much output is in `buffer`.
    pub(super) fn serve(
        &mut self,
        [out, err, end]: [bool; 3],
        buffer: &mut [u8],
    ) -> io::Result<usize> {
        if self.worker.cancel.is_set() {
            self.stop(Stop::Cancelled);
        }
        if end {
            self.exit = Some(self.process.ending()?);
        }
        let ended = self.exit.is_some();
        if err || ended {
            let mut piece = [0; 1 << 13];
            let count = read_pipe(&mut self.stderr, &mut piece, ended)?;
            self.log.push(&piece[..count]);
        }
        let count = if out || ended {
            read_pipe(&mut self.stdout, buffer, ended)?
        } else {
            0
        };
        let room = self.limits.output.saturating_sub(self.written);
        self.written += count as u64;
        if count as u64 > room {
            self.stop(Stop::Output);
        }
        Ok(count.min(room.try_into().unwrap_or(usize::MAX)))
    }

    /// What the child and its descendants are doing just now.
    pub(super) fn activity(&mut self) -> Activity {
        if self.exit.is_some() {
            Activity::Ended
        } else {
            self.lookout().activity()
        }
    }

    /// The CPU time of the child and its descendants so far.
    pub(super) fn cpu(&mut self) -> Duration {
        self.lookout().look(u64::MAX).cpu()
    }

    fn lookout(&mut self) -> &mut dyn Lookout {
        &mut **self.lookout.get_or_insert_with(|| self.process.lookout())
    }

    /// Counts time in which the child had nothing to do and nobody else to blame.
    pub(super) fn add_idle(&mut self, time: Duration, reason: Stop) {
        self.idle += time;
        if self.is_overdue() {
            self.stop(reason);
        }
    }

    /// Whether the time that was counted so has passed its wall deadline.
    pub(super) fn is_overdue(&self) -> bool {
        self.idle > self.deadline
    }
}

impl Read for Running<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while !self.is_over() && !buffer.is_empty() {
            let mut clock = self.clock;
            if self.stdout.as_ref().is_some_and(Outlet::can_wait) && self.exit.is_none() {
                let [_, stderr, end] = self.interests();
                poll([stderr, end], Some(PAUSE))?;
            }
            // Most cases are over by then, and the runner is woken once in place of three times.
            let is_brief = !self.waited && self.process.is_brief(HEAD_START)?;
            let (ready, tick) = if is_brief || self.exit.is_some() {
                ([false, false, is_brief], None)
            } else {
                clock.wait(self.interests())?
            };
            (self.clock, self.waited) = (clock, true);
            if let Some(time) = tick.filter(|_| !self.activity().is_busy()) {
                self.add_idle(time, Stop::Idle);
            }
            if let count @ 1.. = self.serve(ready, buffer)? {
                return Ok(count);
            }
        }
        Ok(0)
    }
}

/// Reads what is there, and lets go of a pipe that has no more to give.
fn read_pipe(pipe: &mut Option<Outlet>, buffer: &mut [u8], ended: bool) -> io::Result<usize> {
    let count = pipe
        .as_mut()
        .map_or(Ok(None), |pipe| pipe.read(buffer, ended))?;
    pipe.take_if(|_| count.is_none());
    Ok(count.unwrap_or(0))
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
        Ok((
            ready,
            ticked.then(|| std::mem::take(&mut self.waited).min(2 * TICK)),
        ))
    }
}
