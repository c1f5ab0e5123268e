//! One side of a dialogue: the solution or the interactor.

use std::collections::VecDeque;
use std::io::{self, Write};

use crate::execute::backend::{InputPipe, Interest};
use crate::execute::job::Feed;
use crate::execute::native::NativeExecutor;
use crate::execute::running::RunningChild;
use crate::execute::{End, Job};
use crate::model::Limits;
use crate::plugin::host::watchdog::Activity;

/// A side must be blocked on its input at this many ticks in a row before the relay believes it.
const TICKS_UNTIL_BLOCKED: u32 = 5;

/// A side that does no work for this many ticks in a row is taken to be waiting, on whatever call.
const TICKS_UNTIL_WAITING: u32 = 100;

/// A child that is fed line by line gets a longer line in pieces of this many bytes. Every pipe takes
/// such a piece in one write.
const MAX_LINE_PIECE: usize = 4096;

/// The solution or the interactor, with the bytes that are on their way to it.
pub(super) struct Side<'a> {
    pub child: RunningChild<'a>,
    /// The pipe to the child's standard input. `None` once the relay has closed it.
    stdin: Option<InputPipe>,
    /// The bytes for which the pipe had no room. The other side's output limit bounds their number.
    pending_input: VecDeque<u8>,
    feed: Feed,
    /// At how many ticks in a row the child was blocked on its input.
    ticks_reading: u32,
    /// At how many ticks in a row the child was not busy.
    ticks_not_busy: u32,
}

impl<'a> Side<'a> {
    /// Starts the program of `job`, with a new pipe as its standard input.
    pub(super) fn start(executor: &'a NativeExecutor, job: Job<'_>) -> io::Result<Self> {
        let (mut stdin, child_end) = InputPipe::new()?;
        let feed = job.feed;
        if feed == Feed::LineByLine {
            stdin.hold_one_write()?;
        }
        let child = RunningChild::start(executor, job, &child_end)?;
        Ok(Self {
            child,
            stdin: Some(stdin),
            pending_input: VecDeque::new(),
            feed,
            ticks_reading: 0,
            ticks_not_busy: 0,
        })
    }

    /// Returns whether the child has ended in any other way than by itself, with exit code 0 and
    /// within `limits`. A child that still runs has not failed.
    pub(super) fn has_failed(&self, limits: Limits) -> bool {
        let Some(exit) = self.child.exit() else {
            return false;
        };
        let was_stopped = exit.usage.killed || self.child.stop_reason().is_some();
        let is_over_time = exit.usage.cpu.is_some_and(|cpu| cpu > limits.time);
        let is_over_memory = exit.usage.peak.is_some_and(|peak| peak > limits.memory);
        exit.end != End::Code(0) || was_stopped || is_over_time || is_over_memory
    }

    /// Returns whether the child has ended, and some of its output may still be unread.
    pub(super) fn has_output_left_after_exit(&self) -> bool {
        self.child.has_exited() && !self.child.is_finished()
    }

    /// Returns whether some bytes are waiting for room in the child's input pipe.
    pub(super) fn has_pending_input(&self) -> bool {
        !self.pending_input.is_empty()
    }

    pub(super) fn is_stdin_open(&self) -> bool {
        self.stdin.is_some()
    }

    /// Closes the child's standard input, so that the child reads an end of file.
    pub(super) fn close_stdin(&mut self) {
        self.stdin = None;
    }

    /// Returns what to wait for on the child's input pipe: room to write if any bytes are pending,
    /// and otherwise nothing.
    pub(super) fn stdin_interest(&self) -> Interest<'_> {
        match &self.stdin {
            Some(pipe) if self.has_pending_input() => pipe.interest(),
            _ => Interest::Nothing,
        }
    }

    /// Adds `bytes` to the pending input, and writes as much of that input as the pipe takes
    /// without blocking. Returns whether any bytes have left the pending input.
    pub(super) fn send(&mut self, bytes: &[u8]) -> bool {
        let Some(pipe) = &mut self.stdin else {
            return false;
        };
        self.pending_input.extend(bytes);
        let pending_before = self.pending_input.len();
        while !self.pending_input.is_empty() {
            let front = match self.feed {
                Feed::AsItArrives => self.pending_input.as_slices().0,
                Feed::LineByLine => first_line(self.pending_input.make_contiguous()),
            };
            match pipe.write(front) {
                Ok(count) => {
                    self.pending_input.drain(..count);
                }
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => break,
                // The child has closed its input. It is free to do so, and the bytes are discarded.
                Err(_) => self.pending_input.clear(),
            }
        }
        self.pending_input.len() < pending_before
    }

    /// Returns what the child is doing. Also counts at how many calls in a row the child was
    /// blocked on its input, and at how many it was not busy. Call this once a tick, which is the
    /// time between two checks of the relay.
    pub(super) fn observe_activity(&mut self) -> Activity {
        let activity = self.child.activity();
        if activity == Activity::Reading {
            self.ticks_reading += 1;
        } else {
            self.ticks_reading = 0;
        }
        if activity.is_busy() {
            self.ticks_not_busy = 0;
        } else {
            self.ticks_not_busy += 1;
        }
        activity
    }

    /// Forgets for how long the child has been blocked or idle. Call this whenever anything happens
    /// in the dialogue.
    pub(super) fn reset_tick_counts(&mut self) {
        self.ticks_reading = 0;
        self.ticks_not_busy = 0;
    }

    /// Returns whether the child has been blocked on its input for long enough to be sure of it.
    pub(super) fn is_blocked_on_input(&self) -> bool {
        self.ticks_reading >= TICKS_UNTIL_BLOCKED
    }

    /// Returns whether the child is blocked on its input, or has done no work for so long that it
    /// must be waiting in some other call.
    pub(super) fn is_waiting(&self) -> bool {
        self.is_blocked_on_input() || self.ticks_not_busy >= TICKS_UNTIL_WAITING
    }
}

/// Returns the first line of `bytes` with its line break, or the first piece of that line.
fn first_line(bytes: &[u8]) -> &[u8] {
    let piece = &bytes[..bytes.len().min(MAX_LINE_PIECE)];
    match piece.iter().position(|&byte| byte == b'\n') {
        Some(line_break) => &piece[..=line_break],
        None => piece,
    }
}
