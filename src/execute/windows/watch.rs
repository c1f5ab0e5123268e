//! The thread that watches one case, and stops it at a limit.

use std::os::windows::io::AsRawHandle;
use std::path::{Path, PathBuf};
use std::process::Child;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};
use std::{fs, io};

use super::job_object::{JobObject, has_ended, memory};
use super::pipes::{Flag, Interest};
use super::{census, sys};
use crate::execute::{End, Ending, Job, Stop};
use crate::model::Usage;
use crate::plugin::host::watchdog::{Activity, Look, Lookout, TICK, Watchdog};
use crate::plugin::protocol::{Bounds, Killed, Note};

/// Dropping it kills the case, and waits until that is done.
pub(super) struct Watch {
    thread: Option<JoinHandle<io::Result<Ending>>>,
    unwanted: Arc<AtomicBool>,
    done: Flag,
}

impl Watch {
    /// Lets a suspended child run in `object`.
    pub(super) fn start(
        child: io::Result<Child>,
        object: Arc<JobObject>,
        job: &Job<'_>,
        folder: &Path,
    ) -> io::Result<Self> {
        let (unwanted, done) = (Arc::<AtomicBool>::default(), Flag::new());
        let case = Case {
            object,
            bounds: job.bounds(),
            deadline: job.deadline,
            folder: folder.into(),
            unwanted: Arc::clone(&unwanted),
        };
        let flag = done.clone();
        let thread = thread::Builder::new().spawn(move || {
            let ending = child
                .and_then(|child| case.enter(child))
                .map_or_else(|error| Ok(not_started(error)), |child| case.watch(child));
            flag.set(true);
            ending
        })?;
        Ok(Self {
            thread: Some(thread),
            unwanted,
            done,
        })
    }

    pub(super) fn interest(&self) -> Interest<'_> {
        Interest::Flag(&self.done)
    }

    pub(super) fn stop(&self) {
        self.unwanted.store(true, Ordering::Relaxed);
    }

    pub(super) fn ending(&mut self) -> io::Result<Ending> {
        let joined = self.thread.take().and_then(|thread| thread.join().ok());
        joined.unwrap_or_else(|| Err(io::Error::other("the watch over the case has failed")))
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.stop();
        let _ = self.ending();
    }
}

fn not_started(why: impl ToString) -> Ending {
    let notes = vec![Note::NotStarted(why.to_string())];
    Ending {
        end: End::Code(127),
        stop: None,
        usage: Usage::default(),
        stack: 0,
        notes,
    }
}

struct Case {
    object: Arc<JobObject>,
    bounds: Bounds,
    deadline: Duration,
    folder: PathBuf,
    unwanted: Arc<AtomicBool>,
}

impl Case {
    fn enter(&self, mut child: Child) -> io::Result<Child> {
        match self
            .object
            .assign(child.as_raw_handle())
            .and_then(|()| census::resume(child.id()))
        {
            Ok(()) => Ok(child),
            Err(error) => child.kill().and(Err(error)),
        }
    }

    fn watch(&self, mut child: Child) -> io::Result<Ending> {
        let (started, mut watchdog) = (Instant::now(), Watchdog::default());
        let mut view = View::new(Arc::clone(&self.object));
        let (mut stop, mut killed) = (None, false);
        while !killed && !has_ended(&child, TICK) {
            stop = match watchdog.look(&mut view, self.bounds, Duration::ZERO) {
                Some(Killed::ForMemory) => Some(Stop::Memory),
                Some(_) => Some(Stop::CpuTime),
                None if self.has_filled_a_file() => Some(Stop::Output),
                // Without a CPU time, nothing else would end a program that keeps writing.
                None => (started.elapsed() > self.deadline && self.object.cpu().is_none())
                    .then_some(Stop::Idle),
            };
            killed = stop.is_some() || self.unwanted.load(Ordering::Relaxed);
        }
        let wall = started.elapsed();
        self.object.kill();
        let end = match sys::end_of(child.wait()?.code().unwrap_or(-1)) {
            Ok(end) => end,
            Err(why) => return Ok(not_started(why)),
        };
        // The looks alone give only a lower bound, which is the figure of a case that it decides.
        let seen =
            Some(watchdog.peak).filter(|&peak| peak > 0 && (killed || peak > self.bounds.memory));
        let peak = Some(memory(&child).PeakWorkingSetSize as u64).filter(|&peak| peak > 0);
        let peak = peak.map(|peak| peak.max(watchdog.peak)).or(seen);
        let stop = stop.or(self.has_filled_a_file().then_some(Stop::Output));
        Ok(Ending {
            end,
            stop,
            usage: Usage {
                cpu: self.object.cpu(),
                wall,
                peak,
                killed,
                ..Usage::default()
            },
            stack: 0,
            notes: Vec::new(),
        })
    }

    /// Windows has no limit on a file's size. A folder's own entries lag behind an open file.
    fn has_filled_a_file(&self) -> bool {
        let mut files = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        files.any(|file| fs::metadata(file.path()).is_ok_and(|it| it.len() > self.bounds.file_size))
    }
}

/// A look at a job object.
pub(super) struct View {
    object: Arc<JobObject>,
    cpu: Option<Duration>,
}

impl View {
    pub(super) fn new(object: Arc<JobObject>) -> Self {
        Self { object, cpu: None }
    }
}

impl Lookout for View {
    /// Processes share their libraries, so of several only the private pages are added up.
    fn look(&mut self, _: u64) -> Look {
        let each = Vec::from_iter(self.object.processes().iter().map(memory));
        let largest = each
            .iter()
            .map(|it| it.PeakWorkingSetSize)
            .max()
            .unwrap_or(0);
        let together: usize = each
            .iter()
            .map(|it| it.WorkingSetSize.min(it.PagefileUsage))
            .sum();
        let living = vec![(0, self.object.cpu().unwrap_or_default())];
        Look {
            living,
            resident: largest.max(together) as u64,
            ..Look::default()
        }
    }

    fn activity(&mut self) -> Activity {
        let before = std::mem::replace(&mut self.cpu, self.object.cpu());
        let is_busy = || {
            let members = self.object.members();
            let is_at_work =
                |thread: &census::Thread| thread.is_busy && members.contains(&thread.process);
            members.is_empty()
                || census::threads().is_ok_and(|threads| threads.iter().any(is_at_work))
        };
        if self.cpu > before || is_busy() {
            Activity::Busy
        } else {
            Activity::Still
        }
    }
}
