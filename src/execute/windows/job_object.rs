//! A job object: the processes of one case, which the system counts and kills together.

use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::time::Duration;
use std::{io, mem, ptr};

use windows_sys::Win32::System::JobObjects as jobs;
use windows_sys::Win32::System::ProcessStatus::{K32GetProcessMemoryInfo, PROCESS_MEMORY_COUNTERS};
use windows_sys::Win32::System::Threading::{
    OpenProcess, PROCESS_QUERY_LIMITED_INFORMATION, PROCESS_SYNCHRONIZE, PROCESS_VM_READ,
    WaitForSingleObject,
};

use crate::support::os::{check, owned};

/// How long a killed process is waited for. Only a stuck driver takes longer.
const DYING: Duration = Duration::from_secs(5);

/// When its last handle closes, as when the runner is killed, the system kills what is in it.
pub(super) struct JobObject(OwnedHandle);

impl JobObject {
    pub(super) fn new() -> io::Result<Self> {
        // SAFETY: the pointers are null, and the handle is new.
        let job = Self(unsafe { owned(jobs::CreateJobObjectW(ptr::null(), ptr::null()))? });
        // The second flag keeps a crash from waiting on a dialogue box. A job's own memory limit
        // is not used: it counts what is committed, touched or not, and refuses where we stop.
        job.set_limits(
            jobs::JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
                | jobs::JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION,
        )?;
        Ok(job)
    }

    /// From now on, what is in it lives on when the job is closed.
    pub(super) fn release(&self) -> io::Result<()> {
        self.set_limits(0)
    }

    fn set_limits(&self, flags: jobs::JOB_OBJECT_LIMIT) -> io::Result<()> {
        let mut limits = jobs::JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
        limits.BasicLimitInformation.LimitFlags = flags;
        // SAFETY: the handle is open, and the pointer and the size are those of `limits`.
        check(unsafe {
            jobs::SetInformationJobObject(
                self.0.as_raw_handle(),
                jobs::JobObjectExtendedLimitInformation,
                (&raw const limits).cast(),
                mem::size_of_val(&limits) as u32,
            )
        })
    }

    /// Puts a process in it, with all that this starts from now on.
    pub(super) fn assign(&self, process: *mut std::ffi::c_void) -> io::Result<()> {
        // SAFETY: the call takes no pointer to memory, and fails on a handle that is not a process's.
        check(unsafe { jobs::AssignProcessToJobObject(self.0.as_raw_handle(), process) })
    }

    /// The CPU time of all that are or were in it. No process runs without a page fault, so a job
    /// that has counted none keeps no accounts, and its zero is no measurement.
    pub(super) fn cpu(&self) -> Option<Duration> {
        // SAFETY: this class has that struct, which is all integers.
        let used: jobs::JOBOBJECT_BASIC_ACCOUNTING_INFORMATION =
            unsafe { self.query(jobs::JobObjectBasicAccountingInformation) };
        (used.TotalPageFaultCount > 0)
            .then(|| Duration::from_nanos((used.TotalUserTime + used.TotalKernelTime) as u64 * 100))
    }

    /// The ids of its processes, as many as there is room for.
    pub(super) fn members(&self) -> Vec<u32> {
        #[repr(C)]
        struct List {
            assigned: u32,
            listed: u32,
            ids: [usize; 256],
        }
        // SAFETY: this is the class's `JOBOBJECT_BASIC_PROCESS_ID_LIST` with a longer array.
        let list: List = unsafe { self.query(jobs::JobObjectBasicProcessIdList) };
        list.ids
            .iter()
            .take(list.listed as usize)
            .map(|&id| id as u32)
            .collect()
    }

    /// A handle of each of its processes that still lives.
    pub(super) fn processes(&self) -> Vec<OwnedHandle> {
        let access = PROCESS_QUERY_LIMITED_INFORMATION | PROCESS_VM_READ | PROCESS_SYNCHRONIZE;
        // SAFETY: the handle is new.
        self.members()
            .into_iter()
            .filter_map(|id| unsafe { owned(OpenProcess(access, 0, id)) }.ok())
            .collect()
    }

    /// Kills all that are in it, and waits until they have let go of their files.
    pub(super) fn kill(&self) {
        let processes = self.processes();
        // SAFETY: the handle is open.
        unsafe { jobs::TerminateJobObject(self.0.as_raw_handle(), 1) };
        for process in processes {
            has_ended(&process, DYING);
        }
    }

    /// What the system does not fill in stays zero.
    ///
    /// # Safety
    /// `T` must be the struct of `class`, and valid as all zeroes.
    unsafe fn query<T>(&self, class: jobs::JOBOBJECTINFOCLASS) -> T {
        // SAFETY: the pointer and the size are those of `answer`, and the caller has promised the rest.
        unsafe {
            let mut answer: T = mem::zeroed();
            let size = mem::size_of::<T>() as u32;
            jobs::QueryInformationJobObject(
                self.0.as_raw_handle(),
                class,
                (&raw mut answer).cast(),
                size,
                ptr::null_mut(),
            );
            answer
        }
    }
}

/// Waits for a process to end, for no longer than `patience`.
pub(super) fn has_ended(process: &impl AsRawHandle, patience: Duration) -> bool {
    // SAFETY: the handle is open.
    unsafe { WaitForSingleObject(process.as_raw_handle(), patience.as_millis() as u32) == 0 }
}

/// A process's use of memory. It is all zero if the system does not give it.
pub(super) fn memory(process: &impl AsRawHandle) -> PROCESS_MEMORY_COUNTERS {
    let mut counters = PROCESS_MEMORY_COUNTERS::default();
    let size = mem::size_of_val(&counters) as u32;
    // SAFETY: the handle is open, and the pointer and the size are those of `counters`.
    unsafe { K32GetProcessMemoryInfo(process.as_raw_handle(), &mut counters, size) };
    counters
}
