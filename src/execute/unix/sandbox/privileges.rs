//! Takes root's capabilities away from a thread, and so from the programs that the thread starts.

use std::io;

use crate::plugin::host::unix::retry_syscall;

/// The kernel's `_LINUX_CAPABILITY_VERSION_3`. In this version, `capget` and `capset` take two
/// [`CapabilitySets`]: the first for the capabilities 0 to 31, and the second for the rest.
const CAPABILITY_VERSION_3: u32 = 0x2008_0522;

/// The bit of `CAP_DAC_OVERRIDE`, the capability to use a file whatever its mode says.
const DAC_OVERRIDE_BIT: u32 = 1 << 1;

/// The thread id that stands for the caller.
const THIS_THREAD: i32 = 0;

/// The kernel's `__user_cap_header_struct`.
#[repr(C)]
struct CapabilityHeader {
    version: u32,
    thread_id: i32,
}

/// The kernel's `__user_cap_data_struct`.
#[repr(C)]
#[derive(Clone, Copy, Default)]
struct CapabilitySets {
    effective: u32,
    permitted: u32,
    inheritable: u32,
}

/// Takes root's capabilities from the calling thread, and keeps any program that the thread starts
/// from gaining them again.
///
/// A thread that has `CAP_DAC_OVERRIDE` keeps it, since root often works in an archive that another
/// user owns. Landlock's rules hold in spite of that capability.
pub(super) fn drop_from_this_thread() -> io::Result<()> {
    let mut header = CapabilityHeader {
        version: CAPABILITY_VERSION_3,
        thread_id: THIS_THREAD,
    };
    let mut current = [CapabilitySets::default(); 2];
    // SAFETY: the pointers are to the live header, and to the two sets that its version has.
    retry_syscall(|| unsafe {
        libc::syscall(libc::SYS_capget, &raw mut header, current.as_mut_ptr())
    })?;

    let kept_bits = current[0].effective & DAC_OVERRIDE_BIT;
    let mut reduced = [CapabilitySets::default(); 2];
    reduced[0].effective = kept_bits;
    reduced[0].permitted = kept_bits;
    // SAFETY: the pointers are to the live header, and to the two sets that its version has.
    retry_syscall(|| unsafe {
        libc::syscall(libc::SYS_capset, &raw mut header, reduced.as_ptr())
    })?;

    // The 1 turns the setting on, and the kernel requires the unused arguments to be 0.
    // SAFETY: the call takes no pointer.
    retry_syscall(|| unsafe { libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) })?;
    Ok(())
}
