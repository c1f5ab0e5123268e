//! Keeps a run of brief cases on one core. Waking another core three times a case costs a quarter of
//! all that such a case does.
//!
//! Only the runner's thread and the host are held, and only while a case is brief. The case itself has
//! every core from its start.

use std::mem;

use crate::plugin::host::unix::{Pid, is_portable};

/// After so many cases the system may choose another core, in case two runs have met on one.
const SPELL: u32 = 32;

/// Where a host is held.
pub(super) struct Huddle {
    host: Pid,
    /// How many brief cases it has run in a row.
    streak: u32,
    /// Its core, and those that it had before.
    held: Option<(usize, libc::cpu_set_t)>,
}

/// Holds this thread on one core until it is dropped.
pub(super) struct Hold(libc::cpu_set_t);

impl Huddle {
    pub(super) fn new(host: Pid) -> Self {
        Self { host, streak: 0, held: None }
    }

    /// Before a launch: brings the host to this thread's core, if that `is_a_case` with a whole input
    /// and its last ones were brief.
    pub(super) fn gather(&mut self, is_a_case: bool) -> Option<Hold> {
        if !is_a_case || self.streak.is_multiple_of(SPELL) || is_portable() {
            self.release();
            return None;
        }
        // SAFETY: all zeroes is an empty set, and each pointer is to a live one of the size given.
        let (core, all, one) = unsafe {
            let (mut all, mut one) = (mem::zeroed(), mem::zeroed());
            let core = usize::try_from(libc::sched_getcpu()).ok()?;
            // This fails on a machine with more cores than a set holds.
            (libc::sched_getaffinity(0, mem::size_of_val(&all), &mut all) == 0).then_some(())?;
            libc::CPU_SET(core, &mut one);
            (core, all, one)
        };
        if self.held.replace((core, all)).is_none_or(|(before, _)| before != core) {
            allow(self.host, &one);
        }
        allow(Pid(0), &one);
        Some(Hold(all))
    }

    /// Once it is known whether the case is brief.
    pub(super) fn learn(&mut self, hold: Option<Hold>, is_brief: bool) {
        drop(hold);
        self.streak = if is_brief { self.streak.wrapping_add(1) } else { 0 };
        if !is_brief {
            self.release();
        }
    }

    fn release(&mut self) {
        if let Some((_, all)) = self.held.take() {
            allow(self.host, &all);
        }
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        allow(Pid(0), &self.0);
    }
}

/// Pid 0 is this thread.
fn allow(who: Pid, cores: &libc::cpu_set_t) {
    // SAFETY: the pointer is to a live set of the size given.
    unsafe { libc::sched_setaffinity(who.0, mem::size_of_val(cores), cores) };
}
