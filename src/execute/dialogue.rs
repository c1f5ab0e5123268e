//! Relays between a solution and its interactor, so that the outcome never depends on a race.
//!
//! The interactor is not told that a failed solution has ended until it has read all that the
//! solution wrote and is waiting for more. So a rejection is either *unprompted*, a judgement on
//! what was written, or it merely follows from the failure.

use std::collections::VecDeque;
use std::io::{self, PipeWriter, Write};
use std::os::fd::AsFd;

use super::running::{Activity, Clock, Finished, Running, Stop};
use super::{Job, Worker, sys};
use crate::plugin::protocol::{Exit, Status};
use crate::plugin::sys::Interest;
use crate::text;

/// Ticks in a row at which a side must be blocked on its input before that is believed.
const SURE: u32 = 5;

/// Ticks without any work after which a side is taken to be waiting, on whatever call.
const PATIENCE: u32 = 100;

const TRANSCRIPT_LINES: usize = 12;

/// How a dialogue ended.
pub(crate) struct Dialogue {
    pub solution: Finished,
    pub interactor: Finished,
    /// Whether the interactor ended without being told that a failed solution had.
    pub unprompted: bool,
    /// The last lines, with `>` before the solution's and `<` before the interactor's.
    pub transcript: String,
    /// Whether the solution wrote something, and its last byte was no newline.
    pub mid_line: bool,
}

/// Runs both to their end. Once the interactor has ended in a way that `is_final`, the solution is
/// not waited for.
pub(crate) fn converse(
    worker: &Worker,
    solution: Job<'_>,
    interactor: Job<'_>,
    is_final: impl Fn(&Exit) -> bool,
) -> io::Result<Dialogue> {
    let limits = solution.limits;
    let mut judge = Party::start(worker, interactor)?;
    let mut player = Party::start(worker, solution)?;
    let (mut clock, mut transcript) = (Clock::default(), Transcript::default());
    let mut buffer = vec![0; 1 << 14];
    let (mut unprompted, mut mid_line) = (true, false);
    // Once the solution has failed, what the interactor says is no part of their dialogue.
    let mut cut_off = false;

    while !(player.running.is_over() && judge.running.is_over()) {
        let ([a, b, c], [d, e, f]) = (player.running.interests(), judge.running.interests());
        let draining =
            [&player, &judge].iter().any(|it| it.running.exit().is_some() && !it.running.is_over());
        let (ready, tick) = match draining {
            true => ([false; 8], None),
            false => clock.wait([a, b, c, d, e, f, player.interest(), judge.interest()])?,
        };
        let count = player.running.serve([ready[0], ready[1], ready[2]], &mut buffer)?;
        judge.deliver(&buffer[..count]);
        transcript.push(Speaker::Solution, &buffer[..count]);
        mid_line = buffer[..count].last().map_or(mid_line, |&last| last != b'\n');
        let count = judge.running.serve([ready[3], ready[4], ready[5]], &mut buffer)?;
        player.deliver(&buffer[..count]);
        cut_off |= player.running.stopped().is_some_and(|stop| stop != Stop::Cancelled);
        if !cut_off {
            transcript.push(Speaker::Interactor, &buffer[..count]);
        }
        if ready.contains(&true) {
            (player.reading, judge.reading, judge.quiet) = (0, 0, 0);
        }

        if let Some(time) = tick {
            let (playing, judging) = (player.observe(), judge.observe());
            if player.reading >= SURE && judge.reading >= SURE {
                player.running.stop(Stop::Deadlock);
            } else if !playing.is_busy() && !judging.is_busy() {
                // An interactor that sleeps while the solution waits for it is to blame itself.
                let at_fault = playing == Activity::Ended
                    || (playing == Activity::Reading && judging == Activity::Waiting);
                if at_fault { &mut judge } else { &mut player }.running.add_idle(time);
            }
        }

        if judge.running.exit().is_some_and(&is_final) {
            player.running.stop(Stop::Cancelled);
        }
        if judge.running.output_ended() && player.outbox.is_empty() {
            player.stdin = None;
        }
        if player.running.is_over() && judge.stdin.is_some() && judge.running.exit().is_none() {
            let ended_well = |exit: &Exit| {
                let within_limits = exit.cpu <= limits.time && exit.peak <= limits.memory;
                exit.status == Status::Code(0) && exit.killed.is_none() && within_limits
            };
            let succeeded =
                player.running.stopped().is_none() && player.running.exit().is_some_and(ended_well);
            let waiting = judge.reading >= SURE || judge.quiet >= PATIENCE;
            if judge.outbox.is_empty() && (succeeded || waiting) {
                (judge.stdin, unprompted) = (None, false);
                cut_off |= !succeeded;
            }
        }
    }
    let (solution, interactor) = (player.running.finish()?, judge.running.finish()?);
    Ok(Dialogue { solution, interactor, unprompted, transcript: transcript.render(), mid_line })
}

/// One side, and what is on its way to it.
struct Party<'a> {
    running: Running<'a>,
    stdin: Option<PipeWriter>,
    /// What its pipe had no room for. The other side's output limit bounds it.
    outbox: VecDeque<u8>,
    /// Ticks in a row at which it was blocked on its input, and at which it was not busy.
    reading: u32,
    quiet: u32,
}

impl<'a> Party<'a> {
    fn start(worker: &'a Worker, job: Job<'_>) -> io::Result<Self> {
        let (theirs, ours) = io::pipe()?;
        sys::set_nonblocking(&ours)?;
        let running = worker.start(job, theirs.as_fd())?;
        Ok(Self { running, stdin: Some(ours), outbox: VecDeque::new(), reading: 0, quiet: 0 })
    }

    fn interest(&self) -> Interest<'_> {
        let waiting = self.stdin.as_ref().filter(|_| !self.outbox.is_empty());
        waiting.map_or(Interest::Nothing, |pipe| Interest::Write(pipe.as_fd()))
    }

    fn deliver(&mut self, bytes: &[u8]) {
        let Some(pipe) = &mut self.stdin else { return };
        self.outbox.extend(bytes);
        while !self.outbox.is_empty() {
            match pipe.write(self.outbox.as_slices().0) {
                Ok(count) => drop(self.outbox.drain(..count)),
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => break,
                // It has closed its input, which is its own affair.
                Err(_) => self.outbox.clear(),
            }
        }
    }

    fn observe(&mut self) -> Activity {
        let activity = self.running.activity();
        self.reading = if activity == Activity::Reading { self.reading + 1 } else { 0 };
        self.quiet = if activity.is_busy() { 0 } else { self.quiet + 1 };
        activity
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Speaker {
    Solution,
    Interactor,
}

/// The last lines of a dialogue, each cut short.
#[derive(Default)]
struct Transcript {
    lines: VecDeque<(Speaker, Vec<u8>)>,
    dropped: usize,
    /// Whether the last line has no newline yet.
    open: bool,
}

impl Transcript {
    fn push(&mut self, speaker: Speaker, bytes: &[u8]) {
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            if !self.open || self.lines.back().is_none_or(|(last, _)| *last != speaker) {
                self.lines.push_back((speaker, Vec::new()));
            }
            if let Some((_, line)) = self.lines.back_mut() {
                line.extend(piece.iter().take(400 - line.len()));
            }
            self.open = !piece.ends_with(b"\n");
            if self.lines.len() > TRANSCRIPT_LINES {
                self.lines.pop_front();
                self.dropped += 1;
            }
        }
    }

    fn render(&self) -> String {
        let earlier =
            (self.dropped > 0).then(|| format!("… {}", text::count(self.dropped, "earlier line")));
        let lines = self.lines.iter().map(|(speaker, line)| {
            let mark = if *speaker == Speaker::Solution { '>' } else { '<' };
            format!("{mark} {}", text::clip(&text::escape(line.trim_ascii_end()), 100))
        });
        earlier.into_iter().chain(lines).collect::<Vec<_>>().join("\n")
    }
}
