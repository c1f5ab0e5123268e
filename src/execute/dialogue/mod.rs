//! Relays between a solution and its interactor, so that the outcome never depends on a race.
//!
//! The interactor is not told that a failed solution has ended until it has read all that the
//! solution wrote and is waiting for more. So a rejection is either *unprompted*, which makes it a
//! judgement on what was written, or it merely follows from the failure.
//!
//! A solution that is far ahead of its interactor is held back, as a pipe would hold it. The other
//! direction is buffered, so that two sides that both write first cannot block each other. If a
//! solution fails after it was held back, the time that the interactor needs for the backlog still
//! counts against the solution, and is never the interactor's fault.

mod side;

use std::fs::File;
use std::io::{self, Write};
use std::mem;
use std::time::Duration;

use self::side::Side;
use super::backend::Interest;
use super::native::NativeExecutor;
use super::running::Readiness;
use super::tick_clock::TickClock;
use super::{Dialogue, End, Exit, Job, StopReason};
use crate::model::{Limits, Speaker, Transcript};
use crate::plugin::host::watchdog::Activity;
use crate::plugin::protocol::Note;
use crate::support::{Blob, os};

/// The most that the time between two reads of the interactor counts against a solution that is
/// held back. The rest of a longer pause is the interactor's own fault.
const MAX_CHARGE_PER_READ: Duration = Duration::from_millis(500);

/// The most that it takes to pass a message on and wake its reader, on an idle machine.
const RELAY_LATENCY: Duration = Duration::from_micros(100);

/// How many bytes of output are read from a side at a time.
const BUFFER_SIZE: usize = 1 << 14;

/// Runs a solution and its interactor until both have ended, and passes the output of each to the
/// other. Once the interactor has ended in a way for which `is_final` returns true, the solution is
/// stopped.
pub(super) fn run(
    executor: &NativeExecutor,
    solution: Job<'_>,
    interactor: Job<'_>,
    is_final: &dyn Fn(&End, &[Note]) -> bool,
) -> io::Result<Dialogue> {
    let mut relay = Relay::start(executor, solution, interactor)?;
    while !relay.is_finished() {
        let backlog = relay.check_backlog();
        let events = relay.wait_for_events(backlog)?;

        relay.pass_on_solution_output(events.solution, backlog)?;
        relay.pass_on_interactor_output(events.interactor)?;
        if events.is_any_ready {
            relay.record_progress();
        }
        if let Some(tick) = events.tick {
            relay.handle_quiet_tick(tick, backlog);
        }

        relay.cancel_unneeded_side(backlog, is_final);
        relay.close_solution_stdin_if_due();
        relay.close_interactor_stdin_if_due();
    }
    relay.finish()
}

/// Whether the solution has written more than the interactor has been able to read.
#[derive(Clone, Copy, PartialEq)]
enum Backlog {
    /// The interactor keeps up with the solution.
    Absent,
    /// The solution runs, and the interactor's input pipe is full. The relay reads no more of the
    /// solution's output until the pipe has room.
    HoldsSolutionBack,
    /// The solution was held back at some time, and has since failed. The interactor may still be
    /// working through what the solution wrote.
    LeftByFailedSolution,
}

/// What one wait of the relay has found.
struct Events {
    solution: Readiness,
    interactor: Readiness,
    /// Whether anything is ready, which includes room in an input pipe.
    is_any_ready: bool,
    /// The length of the tick that has passed, if the wait ended with nothing ready.
    tick: Option<Duration>,
}

impl Events {
    const NONE: Self = Self {
        solution: Readiness::NOTHING,
        interactor: Readiness::NOTHING,
        is_any_ready: false,
        tick: None,
    };
}

/// The state of a dialogue that is in progress.
struct Relay<'a> {
    solution: Side<'a>,
    interactor: Side<'a>,
    solution_limits: Limits,
    clock: TickClock,
    buffer: Vec<u8>,

    /// A file with all of the solution's output, if the solution's job asks for that.
    kept_output: Option<File>,
    transcript: Transcript,
    /// Whether the solution has failed. What the interactor writes after that is no part of the
    /// dialogue, and is left out of the transcript.
    is_transcript_closed: bool,
    /// Whether the solution has written something, and its last byte was not a newline.
    is_solution_mid_line: bool,
    /// Whether the relay has closed the interactor's input, which tells the interactor that the
    /// solution has ended.
    is_interactor_told_of_end: bool,

    /// Whether the solution has been held back at any time.
    was_solution_held_back: bool,
    /// The interactor's CPU time at the last tick, if there was a backlog at that tick.
    interactor_cpu_at_last_tick: Option<Duration>,
    /// The time that the interactor has spent on a backlog, and that has not yet been counted
    /// against the solution.
    uncharged_backlog_time: Duration,
    /// An estimate of the time that the relay itself has added to the dialogue.
    relay_time: Duration,
}

impl<'a> Relay<'a> {
    /// Starts the interactor, and then the solution.
    fn start(
        executor: &'a NativeExecutor,
        solution_job: Job<'_>,
        interactor_job: Job<'_>,
    ) -> io::Result<Self> {
        let solution_limits = solution_job.limits;
        let kept_output = if solution_job.role.keeps_dialogue_output() {
            Some(os::nameless_file()?)
        } else {
            None
        };
        let interactor = Side::start(executor, interactor_job)?;
        let solution = Side::start(executor, solution_job)?;
        Ok(Self {
            solution,
            interactor,
            solution_limits,
            clock: TickClock::default(),
            buffer: vec![0; BUFFER_SIZE],
            kept_output,
            transcript: Transcript::default(),
            is_transcript_closed: false,
            is_solution_mid_line: false,
            is_interactor_told_of_end: false,
            was_solution_held_back: false,
            interactor_cpu_at_last_tick: None,
            uncharged_backlog_time: Duration::ZERO,
            relay_time: Duration::ZERO,
        })
    }

    /// Returns whether both sides have ended, and all of their output has been read.
    fn is_finished(&self) -> bool {
        self.solution.child.is_finished() && self.interactor.child.is_finished()
    }

    fn has_solution_failed(&self) -> bool {
        self.solution.has_failed(self.solution_limits)
    }

    /// Returns whether the solution has written more than the interactor has been able to read (a
    /// backlog). Also records it if the interactor's full input pipe is holding the solution back.
    fn check_backlog(&mut self) -> Backlog {
        if self.interactor.has_pending_input() && !self.solution.child.has_exited() {
            self.was_solution_held_back = true;
            Backlog::HoldsSolutionBack
        } else if self.was_solution_held_back && self.has_solution_failed() {
            Backlog::LeftByFailedSolution
        } else {
            Backlog::Absent
        }
    }

    /// Waits until a side writes or ends, or a full input pipe has room, but for at most one tick
    /// (the short time between two checks). While the `backlog` holds the solution back, the
    /// solution's output is not waited for.
    fn wait_for_events(&mut self, backlog: Backlog) -> io::Result<Events> {
        // The output of a side that has ended can be read at once, so there is nothing to wait for.
        if self.solution.has_output_left_after_exit()
            || self.interactor.has_output_left_after_exit()
        {
            return Ok(Events::NONE);
        }

        let mut solution = self.solution.child.interests();
        if backlog == Backlog::HoldsSolutionBack {
            solution.stdout = Interest::Nothing;
        }
        let interactor = self.interactor.child.interests();
        let polled = self.clock.wait([
            solution.stdout,
            solution.stderr,
            solution.exit,
            interactor.stdout,
            interactor.stderr,
            interactor.exit,
            self.solution.stdin_interest(),
            self.interactor.stdin_interest(),
        ])?;

        // `ready` is in the order of the interests above.
        let ready = polled.ready;
        Ok(Events {
            solution: Readiness {
                stdout: ready[0],
                stderr: ready[1],
                exit: ready[2],
            },
            interactor: Readiness {
                stdout: ready[3],
                stderr: ready[4],
                exit: ready[5],
            },
            is_any_ready: ready.contains(&true),
            tick: polled.tick,
        })
    }

    /// Reads what the solution has written, sends it to the interactor, and records it.
    fn pass_on_solution_output(&mut self, ready: Readiness, backlog: Backlog) -> io::Result<()> {
        let count = self.solution.child.handle_events(ready, &mut self.buffer)?;
        let output = &self.buffer[..count];

        let has_interactor_read = self.interactor.send(output);
        if has_interactor_read && backlog == Backlog::HoldsSolutionBack {
            // The solution has had to wait for this read because it wrote so much. So the wait
            // counts against the solution's wall deadline.
            let time = mem::take(&mut self.uncharged_backlog_time).min(MAX_CHARGE_PER_READ);
            self.solution.child.add_idle_time(time, StopReason::Flood);
        }

        self.transcript.push(Speaker::Solution, output);
        if let Some(file) = &mut self.kept_output {
            file.write_all(output)?;
        }
        if let Some(&last_byte) = output.last() {
            self.is_solution_mid_line = last_byte != b'\n';
        }
        Ok(())
    }

    /// Reads what the interactor has written, and sends it to the solution. The output goes into
    /// the transcript too, unless the solution has failed.
    fn pass_on_interactor_output(&mut self, ready: Readiness) -> io::Result<()> {
        let interactor = &mut self.interactor.child;
        let count = interactor.handle_events(ready, &mut self.buffer)?;
        let output = &self.buffer[..count];
        self.solution.send(output);

        // A solution that the runner has stopped has failed, unless it was merely cancelled.
        if let Some(reason) = self.solution.child.stop_reason()
            && reason != StopReason::Cancelled
        {
            self.is_transcript_closed = true;
        }
        if !self.is_transcript_closed {
            self.transcript.push(Speaker::Interactor, output);
        }
        Ok(())
    }

    /// Records that something has happened in the dialogue, so that neither side counts as stuck.
    /// Also adds one message's delay to the estimate of the time that the relay has taken.
    fn record_progress(&mut self) {
        self.solution.reset_tick_counts();
        self.interactor.reset_tick_counts();
        self.relay_time += RELAY_LATENCY;
    }

    /// Decides who is to blame for `tick`, a short wait in which neither side wrote or ended. The
    /// time counts against the wall deadline of that side. If each side waits for the other, the
    /// solution is stopped. `backlog` says whether the interactor is behind with reading the
    /// solution's output.
    fn handle_quiet_tick(&mut self, tick: Duration, backlog: Backlog) {
        let solution_activity = self.solution.observe_activity();
        let interactor_activity = self.interactor.observe_activity();
        let interactor_cpu = self.measure_interactor_cpu(backlog);

        if backlog != Backlog::Absent && !solution_activity.is_busy() {
            // The solution waits for the interactor to catch up, or has failed. Only the
            // interactor's CPU time and sleep count. Time in which the interactor waits for a core
            // is neither, so a busy machine changes nothing.
            let interactor_sleep = if interactor_activity.is_busy() {
                Duration::ZERO
            } else {
                tick
            };
            self.charge_backlog_time(backlog, interactor_cpu, interactor_sleep);
        } else if self.solution.is_blocked_on_input() && self.interactor.is_blocked_on_input() {
            self.solution.child.stop(StopReason::Deadlock);
        } else if !solution_activity.is_busy() && !interactor_activity.is_busy() {
            self.charge_idle_time(tick, solution_activity, interactor_activity);
        }
    }

    /// Returns the CPU time that the interactor has used since the last tick (the relay's last
    /// check). The time is measured only while the interactor is behind with reading the solution's
    /// output, so the result is zero unless there was such a `backlog` at both ticks.
    fn measure_interactor_cpu(&mut self, backlog: Backlog) -> Duration {
        if backlog == Backlog::Absent {
            self.interactor_cpu_at_last_tick = None;
            return Duration::ZERO;
        }
        let cpu_now = self.interactor.child.cpu_time();
        match self.interactor_cpu_at_last_tick.replace(cpu_now) {
            Some(cpu_before) => cpu_now.saturating_sub(cpu_before),
            None => Duration::ZERO,
        }
    }

    /// Counts against a wall deadline the time for which the interactor has computed and slept
    /// since the last check, while it was behind with reading the solution's output.
    ///
    /// A failed solution is charged with that time at once. A solution that is held back is charged
    /// only at the interactor's next read. Since that read may never come, the sleep counts against
    /// the interactor too.
    fn charge_backlog_time(
        &mut self,
        backlog: Backlog,
        interactor_cpu: Duration,
        interactor_sleep: Duration,
    ) {
        self.uncharged_backlog_time += interactor_sleep + interactor_cpu;
        if backlog == Backlog::LeftByFailedSolution {
            let time = mem::take(&mut self.uncharged_backlog_time);
            self.solution.child.add_idle_time(time, StopReason::Flood);
        } else {
            let interactor = &mut self.interactor.child;
            interactor.add_idle_time(interactor_sleep, StopReason::Idle);
        }
    }

    /// Counts a `tick` in which neither side was busy against the side that is to blame. That is
    /// the solution, unless the solution has ended or waits for an interactor that sleeps.
    fn charge_idle_time(
        &mut self,
        tick: Duration,
        solution_activity: Activity,
        interactor_activity: Activity,
    ) {
        match (solution_activity, interactor_activity) {
            (Activity::Ended, _) | (Activity::Reading, Activity::Waiting) => {
                self.interactor.child.add_idle_time(tick, StopReason::Idle);
            }
            // This system does not show what either side is waiting for.
            (Activity::ReadingOrWaiting, Activity::ReadingOrWaiting) => {
                self.solution.child.add_idle_time(tick, StopReason::Silence);
            }
            // The solution sleeps, or waits for an interactor that is reading too or has ended.
            _ => self.solution.child.add_idle_time(tick, StopReason::Idle),
        }
    }

    /// Stops a side whose result no longer matters. That is the solution once the interactor has
    /// ended and `is_final` returns true for that end. It is the interactor once the solution has
    /// written so much that the interactor could not read it all within the solution's wall
    /// deadline.
    fn cancel_unneeded_side(&mut self, backlog: Backlog, is_final: &dyn Fn(&End, &[Note]) -> bool) {
        if let Some(exit) = self.interactor.child.exit()
            && is_final(&exit.end, &exit.notes)
        {
            self.solution.child.stop(StopReason::Cancelled);
            return;
        }

        let solution = &self.solution.child;
        let was_stopped_for_flood = solution.stop_reason() == Some(StopReason::Flood);
        let is_backlog_past_deadline =
            backlog == Backlog::LeftByFailedSolution && solution.is_past_deadline();
        if was_stopped_for_flood || is_backlog_past_deadline {
            // The rest of the solution's output could keep the interactor busy for minutes.
            self.interactor.child.stop(StopReason::Cancelled);
        }
    }

    /// Closes the solution's input once the interactor's output has ended and has all been sent.
    fn close_solution_stdin_if_due(&mut self) {
        if self.interactor.child.has_stdout_ended() && !self.solution.has_pending_input() {
            self.solution.close_stdin();
        }
    }

    /// Closes the interactor's input once the solution has ended and its output has all been sent.
    ///
    /// If the solution has failed, the input stays open until the interactor waits for more. Until
    /// then, the interactor may still reject what the solution wrote.
    fn close_interactor_stdin_if_due(&mut self) {
        let is_all_sent = self.solution.child.is_finished() && !self.interactor.has_pending_input();
        let can_be_told = self.interactor.is_stdin_open() && !self.interactor.child.has_exited();
        if !is_all_sent || !can_be_told {
            return;
        }
        if self.has_solution_failed() {
            if !self.interactor.is_waiting() {
                return;
            }
            self.is_transcript_closed = true;
        }
        self.interactor.close_stdin();
        self.is_interactor_told_of_end = true;
    }

    /// Returns the result of the dialogue, once both sides have ended.
    fn finish(mut self) -> io::Result<Dialogue> {
        let backlog = self.check_backlog();
        let mut solution = self.solution.child.finish()?;
        let mut interactor = self.interactor.child.finish()?;

        // An interactor that ran out of time on the output that a failed solution left behind is
        // not at fault, so it counts as cancelled.
        if backlog == Backlog::LeftByFailedSolution && has_run_out_of_time(&interactor) {
            interactor.stop = Some(StopReason::Cancelled);
        }

        // The solution has also waited while the relay or the interactor had their turns.
        solution.usage.asleep += self.relay_time;
        solution.usage.asleep += interactor.usage.asleep;
        solution.usage.asleep += interactor.usage.cpu.unwrap_or_default();

        let output = match self.kept_output {
            Some(file) => Some(Blob::from_file(file)?),
            None => None,
        };
        Ok(Dialogue {
            solution,
            interactor,
            interactor_ended_unprompted: !self.is_interactor_told_of_end,
            transcript: self.transcript,
            is_mid_line: self.is_solution_mid_line,
            output,
        })
    }
}

/// Returns whether a program went over its limit on CPU time, or was stopped for being idle.
fn has_run_out_of_time(exit: &Exit) -> bool {
    let was_stopped = matches!(exit.stop, Some(StopReason::CpuTime | StopReason::Idle));
    was_stopped || exit.usage.cpu.is_some_and(|cpu| cpu > exit.limits.time)
}
