//! Spreads work over workers, and hands the results on in order.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use super::{Worker, sys};

/// Tells running work that its result no longer matters. A caught signal sets every one.
#[derive(Clone, Default)]
pub(crate) struct Cancel {
    flag: Arc<AtomicBool>,
    parent: Option<Box<Cancel>>,
}

impl Cancel {
    /// A new one. From now on Ctrl-C sets it, and no longer ends the process.
    pub(crate) fn on_signals() -> Self {
        sys::catch_signals();
        Self::default()
    }

    /// One that is set when this is, and can also be set alone.
    pub(crate) fn child(&self) -> Self {
        Self { flag: Arc::default(), parent: Some(Box::new(self.clone())) }
    }

    pub(crate) fn set(&self) {
        self.flag.store(true, Ordering::Relaxed);
    }

    pub(crate) fn is_set(&self) -> bool {
        self.flag.load(Ordering::Relaxed)
            || self.parent.as_ref().map_or_else(|| sys::caught_signal().is_some(), |it| it.is_set())
    }
}

/// Calls `work` for each index below `count`, and `take` with each result, in index order.
/// No index is begun once `cancel` is set.
///
/// Whichever worker finishes the next result calls `take`: a thread of its own would have to be
/// woken for every case.
pub(crate) fn in_order<T: Send>(
    jobs: NonZeroUsize,
    cancel: &Cancel,
    count: usize,
    work: impl Fn(&Worker, usize) -> T + Sync,
    take: impl FnMut(usize, T) + Send,
) {
    let begun = AtomicUsize::new(0);
    let results = Mutex::new((0, BTreeMap::new(), take));
    let serve = || {
        let worker = Worker::new(cancel);
        while !cancel.is_set() {
            let index = begun.fetch_add(1, Ordering::Relaxed);
            if index >= count {
                break;
            }
            let result = work(&worker, index);
            let (next, waiting, take) = &mut *results.lock().expect("no worker panicked");
            waiting.insert(index, result);
            while let Some(result) = waiting.remove(next) {
                take(*next, result);
                *next += 1;
            }
        }
    };
    std::thread::scope(|scope| {
        for _ in 1..jobs.get().min(count) {
            // If the system refuses a thread, the others do its share.
            let _ = std::thread::Builder::new().spawn_scoped(scope, serve);
        }
        serve();
    });
}
