//! Relays between a solution and its interactor, so that the outcome never depends on a race.
//!
//! The interactor is not told that a failed solution has ended until it has read all that the
//! solution wrote and is waiting for more. So a rejection is either *unprompted*, a judgement on
//! what was written, or it merely follows from the failure.
//!
//! A solution that is far ahead of its interactor is held back, as a pipe would hold it. The other
//! direction is buffered, so that two sides that both write first cannot block each other. If such a
//! solution fails, the time that its backlog takes is still its own, and never the interactor's fault.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::time::Duration;

use super::backend::{Inlet, Interest};
use super::running::{Clock, Running};
use super::worker::Worker;
use super::{Dialogue, End, Ending, Job, Stop};
use crate::model::{Limits, Speaker, Transcript};
use crate::plugin::host::watchdog::Activity;
use crate::plugin::protocol::Note;
use crate::support::{Blob, os};

/// Ticks in a row at which a side must be blocked on its input before that is believed.
const SURE: u32 = 5;

/// Ticks without any work after which a side is taken to be waiting, on whatever call.
const PATIENCE: u32 = 100;

/// The most that one gulp of the interactor's counts against a solution that it holds back. A
/// longer pause is the interactor's own.
const GULP: Duration = Duration::from_millis(500);

/// The most that it takes to pass a message on and wake its reader, on an idle machine.
const RELAY: Duration = Duration::from_micros(100);

pub(super) fn converse(
    worker: &Worker,
    solution: Job<'_>,
    interactor: Job<'_>,
    is_final: &dyn Fn(&End, &[Note]) -> bool,
) -> io::Result<Dialogue> {
    let limits = solution.limits;
    let mut kept = solution
        .keeps_dialogue
        .then(os::nameless_file)
        .transpose()?;
    let mut judge = Party::start(worker, interactor)?;
    let mut player = Party::start(worker, solution)?;
    let (mut clock, mut transcript) = (Clock::default(), Transcript::default());
    let mut buffer = vec![0; 1 << 14];
    let (mut unprompted, mut mid_line) = (true, false);
    // Once the solution has failed, what the interactor says is no part of their dialogue.
    let mut cut_off = false;
    // The interactor's CPU time at the last look, and its time since it last took a gulp.
    let (mut judge_cpu, mut chewing) = (None, Duration::ZERO);
    let mut was_held_back = false;
    let mut relaying = Duration::ZERO;

    while !(player.running.is_over() && judge.running.is_over()) {
        let ([a, b, c], [d, e, f]) = (player.running.interests(), judge.running.interests());
        let held_back = !judge.outbox.is_empty() && player.running.exit().is_none();
        was_held_back |= held_back;
        let has_backlog = was_held_back && player.has_failed(limits);
        let a = if held_back { Interest::Nothing } else { a };
        let draining = [&player, &judge]
            .iter()
            .any(|it| it.running.exit().is_some() && !it.running.is_over());
        let (ready, tick) = match draining {
            true => ([false; 8], None),
            false => clock.wait([a, b, c, d, e, f, player.interest(), judge.interest()])?,
        };
        let count = player
            .running
            .serve([ready[0], ready[1], ready[2]], &mut buffer)?;
        if judge.deliver(&buffer[..count]) && held_back {
            player
                .running
                .add_idle(std::mem::take(&mut chewing).min(GULP), Stop::Flood);
        }
        transcript.push(Speaker::Solution, &buffer[..count]);
        kept.iter_mut()
            .try_for_each(|file| file.write_all(&buffer[..count]))?;
        mid_line = buffer[..count]
            .last()
            .map_or(mid_line, |&last| last != b'\n');
        let count = judge
            .running
            .serve([ready[3], ready[4], ready[5]], &mut buffer)?;
        player.deliver(&buffer[..count]);
        cut_off |= player
            .running
            .stopped()
            .is_some_and(|stop| stop != Stop::Cancelled);
        if !cut_off {
            transcript.push(Speaker::Interactor, &buffer[..count]);
        }
        if ready.contains(&true) {
            (player.reading, judge.reading, judge.quiet) = (0, 0, 0);
            relaying += RELAY;
        }

        if let Some(time) = tick {
            let (playing, judging) = (player.observe(), judge.observe());
            let is_ahead = held_back || has_backlog;
            let before = std::mem::replace(&mut judge_cpu, is_ahead.then(|| judge.running.cpu()));
            if is_ahead && !playing.is_busy() {
                // Waiting for a core is neither, so a busy machine changes nothing.
                let slept = if judging.is_busy() {
                    Duration::ZERO
                } else {
                    time
                };
                chewing += slept
                    + judge_cpu
                        .zip(before)
                        .map_or(Duration::ZERO, |(now, then)| now.saturating_sub(then));
                if has_backlog {
                    player
                        .running
                        .add_idle(std::mem::take(&mut chewing), Stop::Flood);
                } else {
                    judge.running.add_idle(slept, Stop::Idle);
                }
            } else if player.reading >= SURE && judge.reading >= SURE {
                player.running.stop(Stop::Deadlock);
            } else if !playing.is_busy() && !judging.is_busy() {
                // An interactor that sleeps while the solution waits for it is to blame itself.
                let at_fault = playing == Activity::Ended
                    || (playing == Activity::Reading && judging == Activity::Waiting);
                let is_unclear = playing == Activity::Still && judging == Activity::Still;
                let reason = if is_unclear {
                    Stop::Silence
                } else {
                    Stop::Idle
                };
                if at_fault { &mut judge } else { &mut player }
                    .running
                    .add_idle(time, reason);
            }
        }

        if judge
            .running
            .exit()
            .is_some_and(|exit| is_final(&exit.end, &exit.notes))
        {
            player.running.stop(Stop::Cancelled);
        } else if player.running.stopped() == Some(Stop::Flood)
            || (has_backlog && player.running.is_overdue())
        {
            // What is left of the flood could keep it for minutes.
            judge.running.stop(Stop::Cancelled);
        }
        if judge.running.output_ended() && player.outbox.is_empty() {
            player.stdin = None;
        }
        if player.running.is_over() && judge.stdin.is_some() && judge.running.exit().is_none() {
            let succeeded = !player.has_failed(limits);
            let waiting = judge.reading >= SURE || judge.quiet >= PATIENCE;
            if judge.outbox.is_empty() && (succeeded || waiting) {
                (judge.stdin, unprompted) = (None, false);
                cut_off |= !succeeded;
            }
        }
    }
    let had_backlog = was_held_back && player.has_failed(limits);
    let mut solution = player.running.finish()?;
    let mut interactor = judge.running.finish()?;
    let ran_out_of_time = matches!(interactor.stop, Some(Stop::CpuTime | Stop::Idle))
        || interactor.usage.cpu > Some(interactor.limits.time);
    if had_backlog && ran_out_of_time {
        interactor.stop = Some(Stop::Cancelled);
    }
    solution.usage.asleep += relaying + interactor.usage.asleep;
    solution.usage.asleep += interactor.usage.cpu.unwrap_or_default();
    let output = kept.map(Blob::of_file).transpose()?;
    Ok(Dialogue {
        solution,
        interactor,
        unprompted,
        transcript,
        mid_line,
        output,
    })
}

/// One side, and what is on its way to it.
struct Party<'a> {
    running: Running<'a>,
    stdin: Option<Inlet>,
    /// What its pipe had no room for. The other side's output limit bounds it.
    outbox: VecDeque<u8>,
    /// Ticks in a row at which it was blocked on its input, and at which it was not busy.
    reading: u32,
    quiet: u32,
}

impl<'a> Party<'a> {
    fn start(worker: &'a Worker, job: Job<'_>) -> io::Result<Self> {
        let (theirs, ours) = Inlet::new()?;
        let running = Running::start(worker, job, &theirs)?;
        Ok(Self {
            running,
            stdin: Some(ours),
            outbox: VecDeque::new(),
            reading: 0,
            quiet: 0,
        })
    }

    /// Whether it has ended, and not with exit code 0 within these limits.
    fn has_failed(&self, limits: Limits) -> bool {
        let Some(Ending { end, usage, .. }) = self.running.exit() else {
            return false;
        };
        let within_limits = usage.cpu <= Some(limits.time) && usage.peak <= Some(limits.memory);
        *end != End::Code(0) || usage.killed || !within_limits || self.running.stopped().is_some()
    }

    fn interest(&self) -> Interest<'_> {
        let waiting = self.stdin.as_ref().filter(|_| !self.outbox.is_empty());
        waiting.map_or(Interest::Nothing, Inlet::interest)
    }

    /// Passes bytes on, and says whether its pipe took any.
    fn deliver(&mut self, bytes: &[u8]) -> bool {
        let Some(pipe) = &mut self.stdin else {
            return false;
        };
        self.outbox.extend(bytes);
        let waiting = self.outbox.len();
        while !self.outbox.is_empty() {
            match pipe.write(self.outbox.as_slices().0) {
                Ok(count) => drop(self.outbox.drain(..count)),
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => break,
                // It has closed its input, which is its own affair.
                Err(_) => self.outbox.clear(),
            }
        }
        self.outbox.len() < waiting
    }

    fn observe(&mut self) -> Activity {
        let activity = self.running.activity();
        self.reading = if activity == Activity::Reading {
            self.reading + 1
        } else {
            0
        };
        self.quiet = if activity.is_busy() {
            0
        } else {
            self.quiet + 1
        };
        activity
    }
}
