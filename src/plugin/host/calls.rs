//! Notes the calls that are under way. Naming them is left to the runner: that takes time and memory
//! which would count against the case, and cannot be done in a signal handler.

use std::ffi::{c_int, c_void};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::unix::write_note;
use crate::plugin::protocol::MAX_CALLS;

unsafe extern "C" {
    static __executable_start: u8;
    fn _Unwind_Backtrace(
        step: extern "C" fn(*mut c_void, *mut c_void) -> c_int,
        _: *mut c_void,
    ) -> c_int;
    fn _Unwind_GetIPInfo(context: *mut c_void, is_exact: *mut c_int) -> usize;
}

/// A note as it is encoded, from the last byte of the first word on: its tag, its length and the
/// offsets. A signal's stack has no room for it.
static NOTE: [AtomicU64; 2 + MAX_CALLS] = [const { AtomicU64::new(0) }; 2 + MAX_CALLS];

extern "C" fn step(context: *mut c_void, _: *mut c_void) -> c_int {
    let (count, mut is_exact) = (NOTE[1].load(Relaxed), 0);
    let Some(slot) = NOTE.get(2 + count as usize) else {
        return 1;
    };
    // SAFETY: the unwinder passes a valid context, and the other pointer is to a live local.
    let address = unsafe { _Unwind_GetIPInfo(context, &mut is_exact) };
    // A return address lies just past its call.
    let start = (&raw const __executable_start).addr() + usize::from(is_exact == 0);
    slot.store(address.wrapping_sub(start) as u64, Relaxed);
    NOTE[1].store(count + 1, Relaxed);
    0
}

/// It may be called in a signal handler.
pub(super) fn note() {
    NOTE[0].store(u64::from(b'T') << 56, Relaxed);
    NOTE[1].store(0, Relaxed);
    // SAFETY: `step` ignores its argument, and keeps the length within the array. If two threads crash
    // at once, the note may mix their calls, and is only ever read by the kernel.
    unsafe {
        _Unwind_Backtrace(step, std::ptr::null_mut());
        let len = 9 + 8 * NOTE[1].load(Relaxed) as usize;
        write_note(std::slice::from_raw_parts(
            NOTE.as_ptr().cast::<u8>().add(7),
            len,
        ));
    }
}
