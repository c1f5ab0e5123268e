//! Keeps a run of brief cases on one core. Waking another core three times a case costs a quarter of
//! all that such a case does.
//!
//! Only the runner's thread and the host are held, and only while the cases are brief. A case itself
//! has every core from its start. The thread stays held from one case to the next, so until its
//! executor is dropped, it must not count the cores or start a process in any other way.

use std::cell::Cell;
use std::mem;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use crate::plugin::host::unix::{Pid, is_portable};

/// After so long the system may choose another core, in case two runs have met on one. The next case
/// is a little slower, so a count would not do: it would pick the same cases in every round of `bench`.
const SPELL: Duration = Duration::from_millis(10);

const THIS_THREAD: Pid = Pid(0);

/// The cores that casebook started with. `None` on a machine with more of them than a set holds.
static CORES: LazyLock<Option<libc::cpu_set_t>> = LazyLock::new(|| {
    // SAFETY: all zeroes is an empty set, and the pointer is to a live one of the size given.
    unsafe {
        let mut all = mem::zeroed();
        (libc::sched_getaffinity(0, mem::size_of_val(&all), &mut all) == 0).then_some(all)
    }
});

thread_local! {
    /// The core that this thread is held on.
    static HELD: Cell<Option<usize>> = const { Cell::new(None) };
}

/// Where a host is held.
pub(super) struct Huddle {
    host: Pid,
    /// When its present spell began, if its last case was brief. So a new host is never held before it has
    /// noted the cores that it gives its children.
    spell: Option<Instant>,
    core: Option<usize>,
}

impl Huddle {
    pub(super) fn new(host: Pid) -> Self {
        Self { host, spell: None, core: None }
    }

    /// Before a launch: brings the host to this thread's core, if that `is_a_case` with a whole input
    /// and its last ones were brief.
    pub(super) fn gather(&mut self, is_a_case: bool) {
        self.spell.take_if(|start| start.elapsed() > SPELL);
        let is_worth_it = is_a_case && self.spell.is_some() && !is_portable();
        // SAFETY: the call takes no pointer.
        let here = usize::try_from(unsafe { libc::sched_getcpu() }).ok();
        self.move_to(here.filter(|_| is_worth_it));
    }

    /// Once it is known whether the case is brief.
    pub(super) fn learn(&mut self, is_brief: bool) {
        self.spell = is_brief.then(|| self.spell.unwrap_or_else(Instant::now));
        if !is_brief {
            self.move_to(None);
        }
    }

    fn move_to(&mut self, core: Option<usize>) {
        if mem::replace(&mut self.core, core) != core {
            hold(self.host, core);
        }
        if HELD.replace(core) != core {
            hold(THIS_THREAD, core);
        }
    }
}

impl Drop for Huddle {
    fn drop(&mut self) {
        free_thread();
    }
}

/// Gives this thread every core, also if it has only inherited a hold. A new host takes its cores
/// from the thread that starts it.
pub(super) fn free_thread() {
    if !is_portable() {
        HELD.set(None);
        hold(THIS_THREAD, None);
    }
}

/// With no `core`, it gets them all.
fn hold(who: Pid, core: Option<usize>) {
    let Some(mut cores) = *CORES else { return };
    // SAFETY: a set holds every core of this machine, and the pointer is to a live one of the size given.
    unsafe {
        if let Some(core) = core {
            libc::CPU_ZERO(&mut cores);
            libc::CPU_SET(core, &mut cores);
        }
        libc::sched_setaffinity(who.0, mem::size_of_val(&cores), &cores);
    }
}
