//! Spreads work over executors, and hands the results on in order.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::Engine;
use crate::execute::{Cancel, Executor};
use crate::model::Stage;

impl Engine<'_> {
    /// The results of `work` on each item, as one stage. After an interruption there are fewer.
    pub(crate) fn map<I: Sync, T: Send>(
        &self,
        stage: Stage,
        items: &[I],
        work: impl Fn(&dyn Executor, &I) -> T + Sync,
    ) -> Vec<T> {
        let (mut stage, mut results) = (self.stage(stage, Some(items.len())), Vec::new());
        self.in_order(
            &self.cancel,
            items.len(),
            |executor, index| work(executor, &items[index]),
            |_, result| {
                results.push(result);
                stage.advance();
            },
        );
        results
    }

    /// Calls `work` for each index below `count`, and `take` with each result, in index order.
    /// No index is begun once `cancel` is set.
    ///
    /// Whichever worker finishes the next result calls `take`: a thread of its own would have to be
    /// woken for every case.
    pub(crate) fn in_order<T: Send>(
        &self,
        cancel: &Cancel,
        count: usize,
        work: impl Fn(&dyn Executor, usize) -> T + Sync,
        take: impl FnMut(usize, T) + Send,
    ) {
        let begun = AtomicUsize::new(0);
        let results = Mutex::new((0, BTreeMap::new(), take));
        let serve = || {
            let executor = (self.backend)(cancel);
            while !cancel.is_set() {
                let index = begun.fetch_add(1, Ordering::Relaxed);
                if index >= count {
                    break;
                }
                let result = work(&*executor, index);
                let (next, waiting, take) = &mut *results.lock().expect("no worker panicked");
                waiting.insert(index, result);
                while let Some(result) = waiting.remove(next) {
                    take(*next, result);
                    *next += 1;
                }
            }
        };
        std::thread::scope(|scope| {
            for _ in 1..self.jobs.get().min(count) {
                // If the system refuses a thread, the others do its share.
                let _ = std::thread::Builder::new().spawn_scoped(scope, serve);
            }
            serve();
        });
    }
}
