//! Sends the backtrace of a crash as a note that holds only addresses.
//!
//! The runner finds the names of the functions afterwards. Finding them here would take time and
//! memory that count against the case, and cannot be done in a signal handler.

use std::ffi::{c_int, c_void};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::unix::write_note;
use crate::plugin::protocol::MAX_BACKTRACE_FRAMES;

unsafe extern "C" {
    /// The linker puts this symbol at the first byte of the loaded executable.
    static __executable_start: u8;

    /// Calls `on_frame` for each frame of the current thread, from the innermost frame outwards.
    fn _Unwind_Backtrace(
        on_frame: extern "C" fn(*mut c_void, *mut c_void) -> c_int,
        argument: *mut c_void,
    ) -> c_int;

    /// Returns the code address of a frame. Sets `is_exact` to zero if that is a return address.
    fn _Unwind_GetIPInfo(context: *mut c_void, is_exact: *mut c_int) -> usize;
}

/// The values with which a callback tells `_Unwind_Backtrace` whether to go on to the next frame.
const CONTINUE_UNWINDING: c_int = 0;
const STOP_UNWINDING: c_int = 1;

/// The tag of `Note::Backtrace` in the wire format.
const TAG: u8 = b'T';

/// The indices of the words of [`NOTE`].
const TAG_WORD: usize = 0;
const FRAME_COUNT_WORD: usize = 1;
const FIRST_FRAME_WORD: usize = 2;

const WORD_COUNT: usize = FIRST_FRAME_WORD + MAX_BACKTRACE_FRAMES;
const WORD_SIZE: usize = size_of::<u64>();

/// The encoded note: a tag, the number of frames, and the offset of each frame.
///
/// The tag is only one byte, so the note starts at the last byte of the first word. The buffer is
/// static because the stack of a signal handler has no room for it.
static NOTE: [AtomicU64; WORD_COUNT] = [const { AtomicU64::new(0) }; WORD_COUNT];

/// Sends the current thread's backtrace as a note. The function may be called in a signal handler.
pub(super) fn send_backtrace() {
    // On a little-endian machine, the highest byte of a word is its last byte in memory.
    NOTE[TAG_WORD].store(u64::from(TAG) << (u64::BITS - u8::BITS), Relaxed);
    NOTE[FRAME_COUNT_WORD].store(0, Relaxed);
    // SAFETY: `record_frame` ignores its second argument, so that pointer may be null.
    unsafe { _Unwind_Backtrace(record_frame, std::ptr::null_mut()) };

    let frame_count = NOTE[FRAME_COUNT_WORD].load(Relaxed) as usize;
    // The note starts at its tag, and ends after the last frame that was recorded.
    let start = WORD_SIZE - size_of_val(&TAG);
    let end = (FIRST_FRAME_WORD + frame_count) * WORD_SIZE;
    // SAFETY: `record_frame` keeps the frame count within the array. If two threads crash at once,
    // the note may mix their frames, but only the kernel ever reads these bytes.
    let encoded =
        unsafe { std::slice::from_raw_parts(NOTE.as_ptr().cast::<u8>().add(start), end - start) };
    write_note(encoded);
}

/// Appends the frame that the unwinder's `context` describes to [`NOTE`], as an offset from the
/// start of the executable. Stops the unwinder when the note is full.
extern "C" fn record_frame(context: *mut c_void, _argument: *mut c_void) -> c_int {
    let frame_count = NOTE[FRAME_COUNT_WORD].load(Relaxed);
    let Some(slot) = NOTE.get(FIRST_FRAME_WORD + frame_count as usize) else {
        return STOP_UNWINDING;
    };

    let mut is_exact = 0;
    // SAFETY: the unwinder passes a valid context, and the other pointer is to a live local.
    let mut address = unsafe { _Unwind_GetIPInfo(context, &mut is_exact) };
    if is_exact == 0 {
        // A return address lies just past its call instruction, so step back into the call.
        address = address.wrapping_sub(1);
    }
    let offset = address.wrapping_sub((&raw const __executable_start).addr());

    slot.store(offset as u64, Relaxed);
    NOTE[FRAME_COUNT_WORD].store(frame_count + 1, Relaxed);
    CONTINUE_UNWINDING
}
