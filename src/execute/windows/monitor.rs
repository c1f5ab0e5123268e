//! Measures the processes of a case while they run.

use std::sync::Arc;
use std::time::Duration;

use super::job_object::{JobObject, memory_counters};
use super::threads;
use crate::plugin::host::watchdog::{Activity, ProcessCpu, ProcessMonitor, UsageSnapshot};

/// A job object has one CPU time for all of its processes. That time is reported as the time of a
/// single process with this id.
const WHOLE_JOB_ID: i32 = 0;

/// Measures the CPU time, the memory and the activity of the processes in a job object.
pub(super) struct JobObjectMonitor {
    job_object: Arc<JobObject>,
    /// The CPU time at the last call of `activity`.
    last_cpu_time: Option<Duration>,
}

impl JobObjectMonitor {
    pub(super) fn new(job_object: Arc<JobObject>) -> Self {
        Self {
            job_object,
            last_cpu_time: None,
        }
    }

    /// Returns how many bytes of memory the processes use: the peak of the largest process, or the
    /// private pages of all processes together, whichever is more. Only private pages are added up,
    /// because processes share their libraries.
    fn resident_memory(&self) -> u64 {
        let mut largest_peak = 0;
        let mut private_total = 0;
        for process in &self.job_object.open_processes() {
            let counters = memory_counters(process);
            largest_peak = largest_peak.max(counters.PeakWorkingSetSize);
            // The pages that are both resident and private are at most the smaller of these two.
            private_total += counters.WorkingSetSize.min(counters.PagefileUsage);
        }
        largest_peak.max(private_total) as u64
    }

    /// Returns whether any thread in the job object runs or waits for a core. A job object with no
    /// processes counts as busy, since its case is only just starting or ending.
    fn has_busy_thread(&self) -> bool {
        let process_ids = self.job_object.process_ids();
        if process_ids.is_empty() {
            return true;
        }
        let Ok(threads) = threads::list_all() else {
            return false;
        };
        threads
            .iter()
            .any(|thread| thread.is_busy && process_ids.contains(&thread.process_id))
    }
}

impl ProcessMonitor for JobObjectMonitor {
    fn snapshot(&mut self, _memory_limit: u64) -> UsageSnapshot {
        let resident = self.resident_memory();
        let cpu_time = self.job_object.cpu_time().unwrap_or_default();
        UsageSnapshot {
            living: vec![ProcessCpu {
                id: WHOLE_JOB_ID,
                cpu: cpu_time,
            }],
            resident,
            ..UsageSnapshot::default()
        }
    }

    /// Returns `Busy` if the case has used CPU time since the last call, or has a busy thread.
    /// Otherwise returns `ReadingOrWaiting`, since Windows does not show what a thread is waiting
    /// for.
    fn activity(&mut self) -> Activity {
        let cpu_time = self.job_object.cpu_time();
        let has_used_cpu = cpu_time > self.last_cpu_time;
        self.last_cpu_time = cpu_time;
        if has_used_cpu || self.has_busy_thread() {
            Activity::Busy
        } else {
            Activity::ReadingOrWaiting
        }
    }
}
