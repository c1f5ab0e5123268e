//! A job object: a group of processes, which Windows measures and kills together.

use std::os::windows::io::{AsRawHandle, OwnedHandle, RawHandle};
use std::time::Duration;
use std::{io, mem, ptr};

use windows_sys::Win32::Foundation::{FALSE, WAIT_OBJECT_0};
use windows_sys::Win32::System::JobObjects as jobs;
use windows_sys::Win32::System::ProcessStatus::{K32GetProcessMemoryInfo, PROCESS_MEMORY_COUNTERS};
use windows_sys::Win32::System::Threading::{
    OpenProcess, PROCESS_QUERY_LIMITED_INFORMATION, PROCESS_SYNCHRONIZE, PROCESS_VM_READ,
    WaitForSingleObject,
};

use crate::support::os::{check_success, own_new_handle};

/// How long a killed process is waited for. Only a process in a stuck driver takes longer to end.
const KILL_TIMEOUT: Duration = Duration::from_secs(5);

/// The exit code of a process that was killed.
const KILLED_EXIT_CODE: u32 = 1;

/// Windows counts CPU time in units of this many nanoseconds.
const NANOS_PER_TIME_UNIT: u64 = 100;

/// How many processes of a job object are listed at most.
const MAX_LISTED_PROCESSES: usize = 256;

const NO_LIMITS: jobs::JOB_OBJECT_LIMIT = 0;

/// A group of processes. When the last handle of a job object closes, as it does when the runner is
/// killed, the system kills the processes in it.
pub(super) struct JobObject {
    handle: OwnedHandle,
}

impl JobObject {
    /// Makes a job object with no processes in it.
    ///
    /// It gets no memory limit. The limit of Windows counts all committed memory, touched or not,
    /// and refuses an allocation where casebook stops the program.
    pub(super) fn new() -> io::Result<Self> {
        // SAFETY: the pointers are null, and the handle is new.
        let handle = unsafe { own_new_handle(jobs::CreateJobObjectW(ptr::null(), ptr::null()))? };
        let job_object = Self { handle };
        // The second flag keeps a crashed process from waiting on a dialogue box.
        job_object.set_limit_flags(
            jobs::JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
                | jobs::JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION,
        )?;
        Ok(job_object)
    }

    /// Lets the processes in the job object live on when the job object is closed.
    pub(super) fn disable_kill_on_close(&self) -> io::Result<()> {
        self.set_limit_flags(NO_LIMITS)
    }

    /// Replaces all the limits of the job object with `flags`.
    fn set_limit_flags(&self, flags: jobs::JOB_OBJECT_LIMIT) -> io::Result<()> {
        let mut limits = jobs::JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
        limits.BasicLimitInformation.LimitFlags = flags;
        // SAFETY: the handle is open, and the pointer and the size are those of `limits`.
        check_success(unsafe {
            jobs::SetInformationJobObject(
                self.handle.as_raw_handle(),
                jobs::JobObjectExtendedLimitInformation,
                (&raw const limits).cast(),
                mem::size_of_val(&limits) as u32,
            )
        })
    }

    /// Puts `process` in the job object, together with every process that it starts from now on.
    pub(super) fn assign(&self, process: RawHandle) -> io::Result<()> {
        // SAFETY: the call takes no pointer to memory, and fails if `process` is no process handle.
        check_success(unsafe {
            jobs::AssignProcessToJobObject(self.handle.as_raw_handle(), process)
        })
    }

    /// Returns the CPU time of all the processes that are or were in the job object. Returns `None`
    /// if the system does not measure job objects.
    pub(super) fn cpu_time(&self) -> Option<Duration> {
        // SAFETY: this struct is the one that `JobObjectBasicAccountingInformation` fills. It has
        // only integers, so all zeroes is a valid value.
        let accounting: jobs::JOBOBJECT_BASIC_ACCOUNTING_INFORMATION =
            unsafe { self.query(jobs::JobObjectBasicAccountingInformation) };
        // No process runs without a page fault. So if the system has counted none, it keeps no
        // accounts, and its time of zero is no measurement.
        if accounting.TotalPageFaultCount == 0 {
            return None;
        }
        let time_units = (accounting.TotalUserTime + accounting.TotalKernelTime) as u64;
        Some(Duration::from_nanos(time_units * NANOS_PER_TIME_UNIT))
    }

    /// Returns the ids of the processes in the job object, up to [`MAX_LISTED_PROCESSES`] of them.
    pub(super) fn process_ids(&self) -> Vec<u32> {
        #[repr(C)]
        struct ProcessIdList {
            assigned_count: u32,
            listed_count: u32,
            ids: [usize; MAX_LISTED_PROCESSES],
        }
        // SAFETY: `JobObjectBasicProcessIdList` fills a `JOBOBJECT_BASIC_PROCESS_ID_LIST`, and this
        // is that struct with a longer array. It has only integers, so all zeroes is a valid value.
        let list: ProcessIdList = unsafe { self.query(jobs::JobObjectBasicProcessIdList) };
        list.ids
            .iter()
            .take(list.listed_count as usize)
            .map(|&id| id as u32)
            .collect()
    }

    /// Returns a handle of each process in the job object that is still alive.
    pub(super) fn open_processes(&self) -> Vec<OwnedHandle> {
        let access = PROCESS_QUERY_LIMITED_INFORMATION | PROCESS_VM_READ | PROCESS_SYNCHRONIZE;
        let is_inheritable = FALSE;
        let mut processes = Vec::new();
        for id in self.process_ids() {
            // SAFETY: the call takes no pointer, and returns a new handle or null.
            if let Ok(process) = unsafe { own_new_handle(OpenProcess(access, is_inheritable, id)) }
            {
                processes.push(process);
            }
        }
        processes
    }

    /// Kills all the processes in the job object, and waits until they have ended, so that their
    /// files are no longer in use.
    pub(super) fn kill_all(&self) {
        let processes = self.open_processes();
        // SAFETY: the handle is open.
        unsafe { jobs::TerminateJobObject(self.handle.as_raw_handle(), KILLED_EXIT_CODE) };
        for process in processes {
            ends_within(&process, KILL_TIMEOUT);
        }
    }

    /// Returns the information of the given `class` about the job object. Whatever the system does
    /// not fill in is zero.
    ///
    /// # Safety
    /// `T` must be the struct of `class`, and all zeroes must be a valid `T`.
    unsafe fn query<T>(&self, class: jobs::JOBOBJECTINFOCLASS) -> T {
        // SAFETY: the pointer and the size are those of `information`. The caller has promised that
        // `T` is the struct of `class`, and that all zeroes is a valid `T`.
        unsafe {
            let mut information: T = mem::zeroed();
            jobs::QueryInformationJobObject(
                self.handle.as_raw_handle(),
                class,
                (&raw mut information).cast(),
                mem::size_of::<T>() as u32,
                ptr::null_mut(),
            );
            information
        }
    }
}

/// Waits for `process` to end, for no longer than `timeout`. Returns whether the process has ended.
pub(super) fn ends_within(process: &impl AsRawHandle, timeout: Duration) -> bool {
    let timeout_ms = timeout.as_millis() as u32;
    // SAFETY: the handle is open.
    let result = unsafe { WaitForSingleObject(process.as_raw_handle(), timeout_ms) };
    result == WAIT_OBJECT_0
}

/// Returns how much memory `process` uses. All counters are zero if the system does not give them.
pub(super) fn memory_counters(process: &impl AsRawHandle) -> PROCESS_MEMORY_COUNTERS {
    let mut counters = PROCESS_MEMORY_COUNTERS::default();
    let size = mem::size_of_val(&counters) as u32;
    // SAFETY: the handle is open, and the pointer and the size are those of `counters`.
    unsafe { K32GetProcessMemoryInfo(process.as_raw_handle(), &mut counters, size) };
    counters
}
