//! Spreads work over the cores, and hands the results on in order.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::Engine;
use crate::execute::{CancelToken, Executor};
use crate::model::Stage;

/// Takes results in any order, and passes them to `consume` in the order of their indices.
struct Reorderer<T, F> {
    next_index: usize,
    /// The results that came before the one with `next_index`, though they follow it.
    waiting: BTreeMap<usize, T>,
    consume: F,
}

impl<T, F: FnMut(usize, T)> Reorderer<T, F> {
    fn add(&mut self, index: usize, result: T) {
        self.waiting.insert(index, result);
        while let Some(result) = self.waiting.remove(&self.next_index) {
            (self.consume)(self.next_index, result);
            self.next_index += 1;
        }
    }
}

impl Engine<'_> {
    /// Returns the result of `work` on each item, and shows the progress as one stage. After an
    /// interruption the last items have no result.
    pub(crate) fn map<I: Sync, T: Send>(
        &self,
        stage: Stage,
        items: &[I],
        work: impl Fn(&dyn Executor, &I) -> T + Sync,
    ) -> Vec<T> {
        let mut stage = self.stage(stage, Some(items.len()));
        let mut results = Vec::new();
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

    /// Calls `work` for each index below `count`, on several threads, and `consume` with each
    /// result in the order of the indices. No index is started once `cancel` is set.
    ///
    /// Whichever worker finishes the next result calls `consume`, since a thread of its own would
    /// have to be woken for every case.
    pub(crate) fn in_order<T: Send>(
        &self,
        cancel: &CancelToken,
        count: usize,
        work: impl Fn(&dyn Executor, usize) -> T + Sync,
        consume: impl FnMut(usize, T) + Send,
    ) {
        let next_index = AtomicUsize::new(0);
        let reorderer = Mutex::new(Reorderer {
            next_index: 0,
            waiting: BTreeMap::new(),
            consume,
        });
        let worker = || {
            let executor = (self.backend)(cancel);
            while !cancel.is_set() {
                let index = next_index.fetch_add(1, Ordering::Relaxed);
                if index >= count {
                    break;
                }
                let result = work(&*executor, index);
                let mut reorderer = reorderer.lock().expect("no worker panicked");
                reorderer.add(index, result);
            }
        };

        let worker_count = self.jobs.get().min(count);
        std::thread::scope(|scope| {
            // The calling thread is the first worker.
            for _ in 1..worker_count {
                // If the system refuses a thread, the other workers do its share.
                let _ = std::thread::Builder::new().spawn_scoped(scope, worker);
            }
            worker();
        });
    }
}
