//! Lists the system's threads, which is the only way to learn their states.

use std::os::windows::io::AsRawHandle;
use std::sync::atomic::{AtomicU32, Ordering};
use std::{io, mem};

use windows_sys::Wdk::System::SystemInformation::{
    NtQuerySystemInformation, SystemProcessInformation,
};
use windows_sys::Win32::Foundation::STATUS_INFO_LENGTH_MISMATCH;
use windows_sys::Win32::System::Threading::{OpenThread, ResumeThread, THREAD_SUSPEND_RESUME};
use windows_sys::Win32::System::WindowsProgramming::{
    SYSTEM_PROCESS_INFORMATION, SYSTEM_THREAD_INFORMATION,
};

use crate::support::os::owned;

/// The states of a thread that runs or waits for a core: ready, running, standby, in transition and
/// deferred ready.
const BUSY: [u32; 5] = [1, 2, 3, 6, 7];

pub(super) struct Thread {
    pub process: u32,
    id: u32,
    pub is_busy: bool,
}

pub(super) fn threads() -> io::Result<Vec<Thread>> {
    let (list, mut threads, mut start) = (process_list()?, Vec::new(), 0);
    // SAFETY: both structs are integers and raw pointers, for which any bytes are valid.
    while let Some(process) = unsafe { read::<SYSTEM_PROCESS_INFORMATION>(&list, start) } {
        for index in 0..process.NumberOfThreads as usize {
            let at = start
                + mem::size_of_val(&process)
                + index * mem::size_of::<SYSTEM_THREAD_INFORMATION>();
            // SAFETY: as above.
            threads.extend(
                unsafe { read::<SYSTEM_THREAD_INFORMATION>(&list, at) }.map(|thread| Thread {
                    process: process.UniqueProcessId.addr() as u32,
                    id: thread.ClientId.UniqueThread.addr() as u32,
                    is_busy: BUSY.contains(&thread.ThreadState),
                }),
            );
        }
        match process.NextEntryOffset {
            0 => break,
            offset => start += offset as usize,
        }
    }
    Ok(threads)
}

/// Lets a process run that was created suspended. `Command` keeps the handle of its thread to itself.
pub(super) fn resume(process: u32) -> io::Result<()> {
    let threads = Vec::from_iter(
        threads()?
            .into_iter()
            .filter(|thread| thread.process == process),
    );
    if threads.is_empty() {
        return Err(io::Error::other(
            "the process was ended before it could run",
        ));
    }
    threads.iter().try_for_each(|thread| {
        // SAFETY: the handle is new, and open for the second call.
        match unsafe {
            ResumeThread(owned(OpenThread(THREAD_SUSPEND_RESUME, 0, thread.id))?.as_raw_handle())
        } {
            u32::MAX => Err(io::Error::last_os_error()),
            _ => Ok(()),
        }
    })
}

/// An entry for each process, followed by one for each of its threads. It is aligned as they are.
fn process_list() -> io::Result<Vec<u64>> {
    /// What the last list needed, in bytes.
    static SIZE: AtomicU32 = AtomicU32::new(0);
    loop {
        // Processes start while this asks.
        let (room, mut needed) = (SIZE.load(Ordering::Relaxed) + (64 << 10), 0);
        let mut list = vec![0_u64; room.div_ceil(8) as usize];
        // SAFETY: `list` has `room` bytes, and the other pointer is to a live local.
        let status = unsafe {
            NtQuerySystemInformation(
                SystemProcessInformation,
                list.as_mut_ptr().cast(),
                room,
                &mut needed,
            )
        };
        match status {
            STATUS_INFO_LENGTH_MISMATCH => SIZE.store(needed.max(room), Ordering::Relaxed),
            0.. => return Ok(list),
            _ => {
                return Err(io::Error::other(format!(
                    "cannot list processes: status {status:#x}"
                )));
            }
        }
    }
}

/// The value at this byte of `list`, unless it would reach past the end.
///
/// # Safety
/// Any bytes must be a valid `T`.
unsafe fn read<T>(list: &[u64], at: usize) -> Option<T> {
    let fits = at + mem::size_of::<T>() <= mem::size_of_val(list);
    // SAFETY: it lies within `list`, and the caller has promised the rest.
    fits.then(|| unsafe { list.as_ptr().byte_add(at).cast::<T>().read_unaligned() })
}
