//! The thread that watches one case, and stops the case at a limit.

use std::os::windows::io::AsRawHandle;
use std::path::{Path, PathBuf};
use std::process::Child;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};
use std::{fs, io};

use super::job_object::{JobObject, ends_within, memory_counters};
use super::monitor::JobObjectMonitor;
use super::pipes::{Interest, WakeFlag};
use super::{sys, threads};
use crate::execute::{End, Job, ProcessExit, StopReason};
use crate::model::Usage;
use crate::plugin::host::watchdog::{CHECK_INTERVAL, Watchdog};
use crate::plugin::protocol::{HostLimits, KillReason, Note};

/// The exit code of a program that could not be started, as a Unix shell gives it.
const NOT_STARTED_CODE: i32 = 127;

/// A handle on the thread that watches one case. Dropping it kills the case, and waits until the
/// case has ended.
pub(super) struct Watcher {
    /// `None` once the thread has been joined.
    thread: Option<JoinHandle<io::Result<ProcessExit>>>,
    is_stop_requested: Arc<AtomicBool>,
    /// The thread sets this flag when its report is ready.
    is_done: WakeFlag,
}

impl Watcher {
    /// Starts a thread that puts a suspended child in `job_object`, lets it run, and holds it to
    /// the limits of `job`. The thread also checks the sizes of the files in the folder `scratch`.
    ///
    /// `spawned` is the result of creating the child. An error there is not returned. It is
    /// reported later, as the exit of a program that could not start.
    pub(super) fn start(
        spawned: io::Result<Child>,
        job_object: Arc<JobObject>,
        job: &Job<'_>,
        scratch: &Path,
    ) -> io::Result<Self> {
        let is_stop_requested = Arc::new(AtomicBool::new(false));
        let is_done = WakeFlag::new();
        let case = WatchedCase {
            job_object,
            bounds: job.host_limits(),
            deadline: job.deadline,
            scratch: scratch.to_path_buf(),
            is_stop_requested: Arc::clone(&is_stop_requested),
        };
        let flag_for_thread = is_done.clone();
        let thread = thread::Builder::new().spawn(move || {
            let exit = case.run(spawned);
            flag_for_thread.set();
            exit
        })?;
        Ok(Self {
            thread: Some(thread),
            is_stop_requested,
            is_done,
        })
    }

    /// Returns an interest that is ready once the case has ended.
    pub(super) fn exit_interest(&self) -> Interest<'_> {
        Interest::Flag(&self.is_done)
    }

    /// Asks the thread to kill the case at its next check, and does not wait for that.
    pub(super) fn stop(&self) {
        self.is_stop_requested.store(true, Ordering::Relaxed);
    }

    /// Waits for the thread to end, and returns its report. Fails if the thread has panicked, or if
    /// its report has already been taken.
    pub(super) fn wait_for_exit(&mut self) -> io::Result<ProcessExit> {
        if let Some(thread) = self.thread.take()
            && let Ok(report) = thread.join()
        {
            return report;
        }
        Err(io::Error::other(
            "the thread that monitors the case has failed",
        ))
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        self.stop();
        let _ = self.wait_for_exit();
    }
}

/// What the watcher's thread knows about its case.
struct WatchedCase {
    job_object: Arc<JobObject>,
    bounds: HostLimits,
    /// How long the case may take, if the system does not measure its CPU time.
    deadline: Duration,
    scratch: PathBuf,
    is_stop_requested: Arc<AtomicBool>,
}

impl WatchedCase {
    /// Lets the suspended child run to its end, and returns the report on it. `spawned` is the
    /// result of creating the child.
    fn run(&self, spawned: io::Result<Child>) -> io::Result<ProcessExit> {
        match spawned.and_then(|child| self.resume_in_job_object(child)) {
            Ok(child) => self.watch(child),
            Err(error) => Ok(not_started(error.to_string())),
        }
    }

    /// Puts a suspended `child` in the job object, and lets it run. If that fails, the child is
    /// killed.
    fn resume_in_job_object(&self, mut child: Child) -> io::Result<Child> {
        let resumed = self
            .job_object
            .assign(child.as_raw_handle())
            .and_then(|()| threads::resume_process(child.id()));
        if let Err(error) = resumed {
            child.kill()?;
            return Err(error);
        }
        Ok(child)
    }

    /// Checks the limits once in every [`CHECK_INTERVAL`], until `child` ends, breaks a limit or is
    /// asked to stop. Then kills whatever is left in the job object, and returns the report on the
    /// case.
    fn watch(&self, mut child: Child) -> io::Result<ProcessExit> {
        let started = Instant::now();
        let mut watchdog = Watchdog::default();
        let mut monitor = JobObjectMonitor::new(Arc::clone(&self.job_object));
        let mut stop = None;
        let mut killed = false;
        while !killed && !ends_within(&child, CHECK_INTERVAL) {
            stop = self.exceeded_limit(&mut watchdog, &mut monitor, started);
            killed = stop.is_some() || self.is_stop_requested.load(Ordering::Relaxed);
        }
        let wall = started.elapsed();
        self.job_object.kill_all();

        let exit_code = child.wait()?.code().unwrap_or(-1);
        let end = match sys::end_from_exit_code(exit_code) {
            Ok(end) => end,
            Err(reason) => return Ok(not_started(reason)),
        };
        let peak = self.peak_memory(&child, watchdog.peak, killed);
        // A file may have grown too large since the last check.
        if stop.is_none() && self.has_oversized_file() {
            stop = Some(StopReason::Output);
        }
        Ok(ProcessExit {
            end,
            stop,
            usage: Usage {
                cpu: self.job_object.cpu_time(),
                wall,
                peak,
                killed,
                ..Usage::default()
            },
            stack: 0,
            notes: Vec::new(),
        })
    }

    /// Measures the case once, and returns the limit that it has broken, if any. `started` is when
    /// the case began to run.
    fn exceeded_limit(
        &self,
        watchdog: &mut Watchdog,
        monitor: &mut JobObjectMonitor,
        started: Instant,
    ) -> Option<StopReason> {
        // The CPU time of a job object already includes the processes that have ended.
        let cpu_of_reaped = Duration::ZERO;
        match watchdog.check(monitor, self.bounds, cpu_of_reaped) {
            Some(KillReason::ForMemory) => return Some(StopReason::Memory),
            // The only other reason that a watchdog gives is `ForCpu`.
            Some(_) => return Some(StopReason::CpuTime),
            None => {}
        }
        if self.has_oversized_file() {
            return Some(StopReason::Output);
        }
        // If the system measures no CPU time, nothing else would end a program that keeps writing.
        if started.elapsed() > self.deadline && self.job_object.cpu_time().is_none() {
            return Some(StopReason::Idle);
        }
        None
    }

    /// Returns the peak memory in bytes of a case that has ended, or `None` if that is unknown.
    /// `sampled_peak` is the most that was seen at any check while the case ran.
    fn peak_memory(&self, child: &Child, sampled_peak: u64, was_killed: bool) -> Option<u64> {
        let reported_peak = memory_counters(child).PeakWorkingSetSize as u64;
        if reported_peak > 0 {
            return Some(reported_peak.max(sampled_peak));
        }
        // The samples alone give only a lower bound. That is good enough for a case that was
        // killed, or that the bound already shows to be over the limit.
        let is_bound_enough = was_killed || sampled_peak > self.bounds.memory;
        if sampled_peak > 0 && is_bound_enough {
            Some(sampled_peak)
        } else {
            None
        }
    }

    /// Returns whether a file in the scratch folder is larger than the limit. Windows itself has no
    /// limit on the size of a file.
    fn has_oversized_file(&self) -> bool {
        let Ok(entries) = fs::read_dir(&self.scratch) else {
            return false;
        };
        for entry in entries.filter_map(Result::ok) {
            // The file itself is asked, since the size in a folder's entry lags behind an open
            // file.
            if let Ok(metadata) = fs::metadata(entry.path())
                && metadata.len() > self.bounds.file_size
            {
                return true;
            }
        }
        false
    }
}

/// Returns the report on a program that could not be started, for the given `reason`.
fn not_started(reason: String) -> ProcessExit {
    ProcessExit {
        end: End::Code(NOT_STARTED_CODE),
        stop: None,
        usage: Usage::default(),
        stack: 0,
        notes: vec![Note::NotStarted(reason)],
    }
}
