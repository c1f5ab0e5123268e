//! Lists all the threads of the system, which is the only way to learn their states.

use std::os::windows::io::AsRawHandle;
use std::sync::atomic::{AtomicU32, Ordering};
use std::{io, mem};

use windows_sys::Wdk::System::SystemInformation::{
    NtQuerySystemInformation, SystemProcessInformation,
};
use windows_sys::Win32::Foundation::{FALSE, STATUS_INFO_LENGTH_MISMATCH};
use windows_sys::Win32::System::Threading::{OpenThread, ResumeThread, THREAD_SUSPEND_RESUME};
use windows_sys::Win32::System::WindowsProgramming::{
    SYSTEM_PROCESS_INFORMATION, SYSTEM_THREAD_INFORMATION,
};

use crate::support::os::own_new_handle;

const STATE_READY: u32 = 1;
const STATE_RUNNING: u32 = 2;
const STATE_STANDBY: u32 = 3;
const STATE_TRANSITION: u32 = 6;
const STATE_DEFERRED_READY: u32 = 7;

/// The states of a thread that runs or waits for a core.
const BUSY_STATES: [u32; 5] = [
    STATE_READY,
    STATE_RUNNING,
    STATE_STANDBY,
    STATE_TRANSITION,
    STATE_DEFERRED_READY,
];

/// The buffer for the list of processes gets this many bytes more than the list last needed, since
/// new processes may start at any time.
const SPARE_BYTES: u32 = 64 << 10;

/// What `ResumeThread` returns when it fails.
const RESUME_FAILED: u32 = u32::MAX;

/// One thread of any process on the system.
pub(super) struct SystemThread {
    pub process_id: u32,
    thread_id: u32,
    /// Whether the thread runs or waits for a core.
    pub is_busy: bool,
}

/// Returns all the threads of all the processes on the system.
pub(super) fn list_all() -> io::Result<Vec<SystemThread>> {
    let list = query_process_list()?;
    let mut threads = Vec::new();
    let mut process_offset = 0;
    loop {
        // SAFETY: the struct has only integers and raw pointers, for which any bytes are valid.
        let entry = unsafe { read_entry::<SYSTEM_PROCESS_INFORMATION>(&list, process_offset) };
        let Some(process) = entry else {
            break;
        };

        // The entries of a process's threads follow the entry of the process.
        let first_thread_offset = process_offset + mem::size_of_val(&process);
        for index in 0..process.NumberOfThreads as usize {
            let offset = first_thread_offset + index * mem::size_of::<SYSTEM_THREAD_INFORMATION>();
            // SAFETY: the struct has only integers and raw pointers, for which any bytes are valid.
            let entry = unsafe { read_entry::<SYSTEM_THREAD_INFORMATION>(&list, offset) };
            if let Some(thread) = entry {
                threads.push(SystemThread {
                    process_id: process.UniqueProcessId.addr() as u32,
                    thread_id: thread.ClientId.UniqueThread.addr() as u32,
                    is_busy: BUSY_STATES.contains(&thread.ThreadState),
                });
            }
        }

        let is_last_process = process.NextEntryOffset == 0;
        if is_last_process {
            break;
        }
        process_offset += process.NextEntryOffset as usize;
    }
    Ok(threads)
}

/// Lets a process run that was created suspended. Its threads are looked up in the system's list,
/// because `Command` does not give out the handle of the main thread.
pub(super) fn resume_process(process_id: u32) -> io::Result<()> {
    let mut threads = list_all()?;
    threads.retain(|thread| thread.process_id == process_id);
    if threads.is_empty() {
        return Err(io::Error::other(
            "the process was ended before it could run",
        ));
    }
    for thread in &threads {
        resume_thread(thread.thread_id)?;
    }
    Ok(())
}

/// Lets a suspended thread run.
fn resume_thread(thread_id: u32) -> io::Result<()> {
    let is_inheritable = FALSE;
    // SAFETY: the call takes no pointer, and returns a new handle or null.
    let thread =
        unsafe { own_new_handle(OpenThread(THREAD_SUSPEND_RESUME, is_inheritable, thread_id))? };
    // SAFETY: the handle is open.
    let result = unsafe { ResumeThread(thread.as_raw_handle()) };
    if result == RESUME_FAILED {
        return Err(io::Error::last_os_error());
    }
    Ok(())
}

/// Returns the system's raw list of processes: an entry for each process, followed by an entry for
/// each of its threads. The buffer is made of `u64`s so that it is aligned as the entries are.
fn query_process_list() -> io::Result<Vec<u64>> {
    /// How many bytes the list needed when a buffer was last too small for it.
    static LAST_NEEDED_SIZE: AtomicU32 = AtomicU32::new(0);
    loop {
        let buffer_size = LAST_NEEDED_SIZE.load(Ordering::Relaxed) + SPARE_BYTES;
        let word_count = (buffer_size as usize).div_ceil(mem::size_of::<u64>());
        let mut buffer = vec![0_u64; word_count];
        let mut needed_size = 0;
        // SAFETY: `buffer` has at least `buffer_size` bytes, and the other pointer is to a live
        // local.
        let status = unsafe {
            NtQuerySystemInformation(
                SystemProcessInformation,
                buffer.as_mut_ptr().cast(),
                buffer_size,
                &mut needed_size,
            )
        };

        // Only a negative status is an error.
        if status >= 0 {
            return Ok(buffer);
        }
        if status != STATUS_INFO_LENGTH_MISMATCH {
            let message = format!("cannot list processes: status {status:#x}");
            return Err(io::Error::other(message));
        }
        // The buffer was too small, so the next round tries a larger one.
        LAST_NEEDED_SIZE.store(needed_size.max(buffer_size), Ordering::Relaxed);
    }
}

/// Returns the `T` that starts `byte_offset` bytes into `list`, or `None` if that `T` would reach
/// past the end of `list`.
///
/// # Safety
/// Any bytes must be a valid `T`.
unsafe fn read_entry<T>(list: &[u64], byte_offset: usize) -> Option<T> {
    if byte_offset + mem::size_of::<T>() > mem::size_of_val(list) {
        return None;
    }
    // SAFETY: the value lies within `list`, and the caller has promised that any bytes are a valid
    // `T`.
    unsafe {
        let entry = list.as_ptr().byte_add(byte_offset).cast::<T>();
        Some(entry.read_unaligned())
    }
}
