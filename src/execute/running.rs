//! A child that is running: its output as a stream, and the limits that only the runner can see,
//! which are the output limit and the wall deadline.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use super::backend::{Interest, OutputPipe, Process, poll};
use super::native::NativeExecutor;
use super::stderr_log::StderrLog;
use super::tick_clock::TickClock;
use super::{Confinement, End, Exit, FeedbackFile, Job, ProcessExit, StopReason, WorkDir};
use crate::model::{Limits, Usage};
use crate::plugin::host::watchdog::{Activity, ProcessMonitor};

/// How long the runner waits for a new child to end before it reads any output. Most cases are over
/// by then, and the runner is woken once instead of three times.
const HEAD_START: Duration = Duration::from_millis(2);

/// How long the runner lets a long output gather in its pipe between two reads. Waking the runner
/// at each write would cost the child a twentieth of its time.
const GATHER_TIME: Duration = Duration::from_millis(1);

/// The sizes of the buffer into which unwanted output is read. Only a child that has already
/// written more than the small size gets the large buffer.
const SMALL_DISCARD_BUFFER: usize = 1 << 12;
const LARGE_DISCARD_BUFFER: usize = 1 << 18;

/// How many bytes of standard error are read at a time.
const STDERR_BUFFER: usize = 1 << 13;

/// What a back end returns for a process that it has started.
pub(super) struct StartedProcess {
    pub process: Process,
    pub stdout: OutputPipe,
    pub stderr: OutputPipe,
}

/// The three events of a child that the runner waits for, in the form that `poll` takes.
pub(super) struct ChildInterests<'a> {
    pub stdout: Interest<'a>,
    pub stderr: Interest<'a>,
    pub exit: Interest<'a>,
}

/// Says which of the [`ChildInterests`] are ready.
#[derive(Clone, Copy)]
pub(super) struct Readiness {
    pub stdout: bool,
    pub stderr: bool,
    pub exit: bool,
}

impl Readiness {
    pub(super) const NOTHING: Self = Self {
        stdout: false,
        stderr: false,
        exit: false,
    };
}

/// A child that has been started. Reading it gives its standard output, up to the output limit.
/// Dropping it kills the child.
pub(super) struct RunningChild<'a> {
    executor: &'a NativeExecutor,
    process: Process,
    /// Shows what the child is doing. It is made at its first use, since most cases end before.
    monitor: Option<Box<dyn ProcessMonitor>>,
    /// Each pipe is `None` once it has been read to its end.
    stdout: Option<OutputPipe>,
    stderr: Option<OutputPipe>,
    limits: Limits,
    /// How long the child may be idle, in all.
    deadline: Duration,
    /// The names of the files to read from the working folder once the child has ended.
    feedback_names: Vec<&'static str>,
    /// The working folder, unless the child works in the back end's scratch folder.
    dir: Option<PathBuf>,
    /// Removes the working folder on drop, if that folder was made for this child.
    _work_dir: Option<WorkDir>,
    confinement: Option<Arc<Confinement>>,
    /// How many bytes of standard output have been read, including any beyond the output limit.
    bytes_written: u64,
    stderr_log: StderrLog,
    has_had_head_start: bool,
    clock: TickClock,
    /// The time that has been counted against `deadline`.
    idle_time: Duration,
    /// Why the runner has stopped the child, if it has.
    stop_reason: Option<StopReason>,
    /// The back end's report, once the child has ended.
    exit: Option<ProcessExit>,
}

impl<'a> RunningChild<'a> {
    /// Starts the program of `job`, with the file `stdin` as its standard input. If the program has
    /// files of its own and the job names no working folder, this makes a folder with those files.
    pub(super) fn start(
        executor: &'a NativeExecutor,
        job: Job<'_>,
        stdin: &File,
    ) -> io::Result<Self> {
        let mut work_dir = None;
        let mut dir = job.dir.map(Path::to_path_buf);
        if dir.is_none() && !job.program.own_files().is_empty() {
            let new_dir = WorkDir::for_program(job.program)?;
            dir = Some(new_dir.path().to_path_buf());
            work_dir = Some(new_dir);
        }

        let job = Job {
            dir: dir.as_deref(),
            ..job
        };
        let started = executor.launcher.start(&job, stdin)?;
        Ok(Self {
            executor,
            process: started.process,
            monitor: None,
            stdout: Some(started.stdout),
            stderr: Some(started.stderr),
            limits: job.limits,
            deadline: job.deadline,
            feedback_names: job.role.feedback_names().to_vec(),
            confinement: job.program.confinement().cloned(),
            dir,
            _work_dir: work_dir,
            bytes_written: 0,
            stderr_log: StderrLog::default(),
            has_had_head_start: false,
            clock: TickClock::default(),
            idle_time: Duration::ZERO,
            stop_reason: None,
            exit: None,
        })
    }

    /// Discards the rest of the output, waits for the child to end, and returns all that is known
    /// about the run. The result's `bytes_read` is 0, since only the caller has the input file.
    pub(super) fn finish(mut self) -> io::Result<Exit> {
        self.discard_output()?;
        let feedback = self.read_feedback_files();
        let exit = self.exit.expect("the output ends only after the exit");
        let stop = final_stop_reason(self.stop_reason, &exit);
        let stderr = self.stderr_log.into_bytes();

        let mut refusal = self.process.take_refusal(&exit.end);
        if refusal.is_none()
            && let Some(confinement) = &self.confinement
        {
            refusal = confinement.guess_refusal_from_output(&stderr, &exit.notes);
        }
        let shortages = if exit.end == End::Code(0) {
            Vec::new()
        } else {
            self.process.shortages(self.limits, &exit.end)
        };
        self.executor.launcher.release(self.process);

        Ok(Exit {
            end: exit.end,
            stop,
            usage: Usage {
                asleep: self.idle_time,
                ..exit.usage
            },
            limits: self.limits,
            stack: exit.stack,
            bytes_read: 0,
            bytes_written: self.bytes_written,
            stderr,
            notes: exit.notes,
            feedback,
            shortages,
            refusal,
        })
    }

    /// Reads and discards standard output until the child has ended and its pipes are empty.
    fn discard_output(&mut self) -> io::Result<()> {
        if self.is_finished() {
            return Ok(());
        }
        // A large buffer pays only for a child that has already written much.
        let buffer_size = if self.bytes_written > SMALL_DISCARD_BUFFER as u64 {
            LARGE_DISCARD_BUFFER
        } else {
            SMALL_DISCARD_BUFFER
        };
        let mut buffer = vec![0; buffer_size];
        while self.read(&mut buffer)? > 0 {}
        Ok(())
    }

    /// Returns the name and the first bytes of each feedback file that the child has left in its
    /// working folder.
    fn read_feedback_files(&self) -> Vec<FeedbackFile> {
        let folder = self.dir.as_deref().unwrap_or(self.process.scratch_folder());
        let mut files = Vec::new();
        for &name in &self.feedback_names {
            if let Some(head) = read_feedback_file(&folder.join(name)) {
                files.push(FeedbackFile { name, head });
            }
        }
        files
    }

    /// Has the child killed, and records why. Only the first reason counts. A child that has
    /// already ended is left alone, except that its unread output can still break the output limit.
    pub(super) fn stop(&mut self, reason: StopReason) {
        if self.stop_reason.is_some() {
            return;
        }
        if !self.has_exited() || reason == StopReason::Output {
            self.stop_reason = Some(reason);
            self.process.stop();
        }
    }

    /// Returns why the runner has stopped the child, or `None` if it has not.
    pub(super) fn stop_reason(&self) -> Option<StopReason> {
        self.stop_reason
    }

    /// Returns the back end's report on the child, or `None` while the child still runs.
    pub(super) fn exit(&self) -> Option<&ProcessExit> {
        self.exit.as_ref()
    }

    /// Returns whether the child has ended. Some of its output may still be unread.
    pub(super) fn has_exited(&self) -> bool {
        self.exit.is_some()
    }

    /// Returns whether standard output has been read to its end.
    pub(super) fn has_stdout_ended(&self) -> bool {
        self.stdout.is_none()
    }

    /// Returns whether the child has ended and both of its pipes have been read to their ends.
    pub(super) fn is_finished(&self) -> bool {
        self.has_exited() && self.stdout.is_none() && self.stderr.is_none()
    }

    /// Returns what to wait for. A pipe or a child that has ended is `Interest::Nothing`.
    pub(super) fn interests(&self) -> ChildInterests<'_> {
        let exit = if self.has_exited() {
            Interest::Nothing
        } else {
            self.process.exit_interest()
        };
        ChildInterests {
            stdout: pipe_interest(self.stdout.as_ref()),
            stderr: pipe_interest(self.stderr.as_ref()),
            exit,
        }
    }

    /// Handles the events that are `ready`: takes the back end's report, logs standard error, and
    /// reads standard output into `buffer`. Stops the child if the run has been cancelled, or if
    /// the child has written too much.
    ///
    /// Returns how many bytes of `buffer` hold output that is within the output limit.
    pub(super) fn handle_events(
        &mut self,
        ready: Readiness,
        buffer: &mut [u8],
    ) -> io::Result<usize> {
        if self.executor.cancel.is_set() {
            self.stop(StopReason::Cancelled);
        }
        if ready.exit {
            self.exit = Some(self.process.wait_for_exit()?);
        }

        // After the exit, the pipes are read whether or not they are ready, to find their ends.
        let has_exited = self.has_exited();
        if ready.stderr || has_exited {
            let mut stderr_buffer = [0; STDERR_BUFFER];
            let count = read_pipe(&mut self.stderr, &mut stderr_buffer, has_exited)?;
            self.stderr_log.push(&stderr_buffer[..count]);
        }
        if ready.stdout || has_exited {
            let count = read_pipe(&mut self.stdout, buffer, has_exited)?;
            return Ok(self.count_against_output_limit(count));
        }
        Ok(0)
    }

    /// Counts `count` new bytes of standard output, and stops the child if they break the output
    /// limit. Returns how many of the new bytes are within the limit.
    fn count_against_output_limit(&mut self, count: usize) -> usize {
        let room = self.limits.output.saturating_sub(self.bytes_written);
        self.bytes_written += count as u64;
        if count as u64 > room {
            self.stop(StopReason::Output);
            return room as usize;
        }
        count
    }

    /// Returns what the child and its descendants are doing at this moment.
    pub(super) fn activity(&mut self) -> Activity {
        if self.has_exited() {
            Activity::Ended
        } else {
            self.monitor().activity()
        }
    }

    /// Returns the CPU time that the child and its descendants have used so far.
    pub(super) fn cpu_time(&mut self) -> Duration {
        // With no memory limit to decide about, the monitor does not measure memory exactly.
        let no_memory_limit = u64::MAX;
        self.monitor().snapshot(no_memory_limit).cpu()
    }

    /// Returns the monitor of the child's processes, and makes the monitor at the first call.
    fn monitor(&mut self) -> &mut dyn ProcessMonitor {
        let monitor = self.monitor.get_or_insert_with(|| self.process.monitor());
        monitor.as_mut()
    }

    /// Counts `time` in which the child did nothing and nobody else was to blame. If the total is
    /// then past the wall deadline, the child is stopped for `reason`.
    pub(super) fn add_idle_time(&mut self, time: Duration, reason: StopReason) {
        self.idle_time += time;
        if self.is_past_deadline() {
            self.stop(reason);
        }
    }

    /// Returns whether the child has been idle for longer than its wall deadline.
    pub(super) fn is_past_deadline(&self) -> bool {
        self.idle_time > self.deadline
    }

    /// Waits for [`GATHER_TIME`] if the child is writing a long output and its pipe has room for
    /// much more. The wait ends early if the child writes to standard error or ends.
    fn let_output_gather(&self) -> io::Result<()> {
        let has_room = self.stdout.as_ref().is_some_and(OutputPipe::can_gather);
        if has_room && !self.has_exited() {
            let interests = self.interests();
            poll([interests.stderr, interests.exit], Some(GATHER_TIME))?;
        }
        Ok(())
    }

    /// Waits for the child's next event, but for at most one tick (the short time between two
    /// checks), and returns what is ready. A tick in which nothing happened counts as idle time,
    /// unless the child is busy.
    fn wait_for_events(&mut self) -> io::Result<Readiness> {
        // The first wait is only for the child's end. Most cases are over by then, so the runner is
        // woken once, and not for each pipe as well.
        if !self.has_had_head_start {
            let [has_ended] = poll([self.process.exit_interest()], Some(HEAD_START))?;
            self.has_had_head_start = true;
            if has_ended {
                return Ok(Readiness {
                    exit: true,
                    ..Readiness::NOTHING
                });
            }
        }
        if self.has_exited() {
            return Ok(Readiness::NOTHING);
        }

        // The wait uses a copy of the clock, because the interests borrow all of `self`.
        let mut clock = self.clock;
        let interests = self.interests();
        let polled = clock.wait([interests.stdout, interests.stderr, interests.exit])?;
        self.clock = clock;

        if let Some(tick) = polled.tick
            && !self.activity().is_busy()
        {
            self.add_idle_time(tick, StopReason::Idle);
        }
        let [stdout, stderr, exit] = polled.ready;
        Ok(Readiness {
            stdout,
            stderr,
            exit,
        })
    }
}

impl Read for RunningChild<'_> {
    /// Waits for some of the child's standard output, and enforces the limits meanwhile. Returns 0
    /// once the child has ended and all of its output has been read.
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while !self.is_finished() && !buffer.is_empty() {
            self.let_output_gather()?;
            let ready = self.wait_for_events()?;
            let count = self.handle_events(ready, buffer)?;
            if count > 0 {
                return Ok(count);
            }
        }
        Ok(0)
    }
}

/// Returns why a child counts as stopped, or `None` if it counts as having ended by itself.
/// `runner_reason` is why the runner asked to stop the child, and `exit.stop` is the limit at which
/// the back end stopped it. A cancellation goes first, then the back end's limit, and then any
/// other reason of the runner's.
fn final_stop_reason(runner_reason: Option<StopReason>, exit: &ProcessExit) -> Option<StopReason> {
    if runner_reason == Some(StopReason::Cancelled) {
        return runner_reason;
    }
    if exit.stop.is_some() {
        return exit.stop;
    }
    let was_idle = matches!(runner_reason, Some(StopReason::Idle | StopReason::Silence));
    if was_idle && !exit.usage.killed {
        // The child ended by itself just before it could be killed.
        return None;
    }
    runner_reason
}

/// Returns the first bytes of the file at `path`, or `None` if no regular file can be read there.
fn read_feedback_file(path: &Path) -> Option<Vec<u8>> {
    // A link is not followed, since it could lead to a file that the program itself may not read.
    let metadata = path.symlink_metadata().ok()?;
    if !metadata.is_file() {
        return None;
    }
    let file = File::open(path).ok()?;
    let mut bytes = Vec::new();
    file.take(FeedbackFile::MAX_HEAD_LEN as u64)
        .read_to_end(&mut bytes)
        .ok()?;
    Some(bytes)
}

/// Returns the interest in reading `pipe`, or no interest if the pipe has ended.
fn pipe_interest(pipe: Option<&OutputPipe>) -> Interest<'_> {
    match pipe {
        Some(pipe) => pipe.interest(),
        None => Interest::Nothing,
    }
}

/// Reads the bytes that are waiting in `pipe` into `buffer`, and returns their number, which may be
/// 0. A pipe that has reached its end is closed, and replaced with `None`.
fn read_pipe(
    pipe: &mut Option<OutputPipe>,
    buffer: &mut [u8],
    has_child_exited: bool,
) -> io::Result<usize> {
    let Some(open_pipe) = pipe else {
        return Ok(0);
    };
    match open_pipe.read(buffer, has_child_exited)? {
        Some(count) => Ok(count),
        None => {
            *pipe = None;
            Ok(0)
        }
    }
}
