//! Tracks the contests that are arriving. The extension sends a contest as a *batch*: one request
//! for each problem, and nothing that marks the end.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use crate::model::Contest;
use crate::workflows::import::companion::Page;

/// A contest is given up if its next problem does not arrive within this time.
const NEXT_PROBLEM_TIMEOUT: Duration = Duration::from_secs(30);

/// The contests of which some problems have arrived, but not all.
#[derive(Default)]
pub struct Batches {
    /// The key is the id that the extension gave the batch.
    unfinished: HashMap<String, UnfinishedBatch>,
}

/// A contest that is still waiting for problems.
struct UnfinishedBatch {
    progress: Contest,
    /// The contest is given up at this time, unless another of its problems arrives first.
    deadline: Instant,
}

impl Batches {
    /// Records that the problem on `page` arrived at the time `now`, and returns the progress of
    /// its contest. Returns `None` for a problem that was sent alone.
    pub fn record_arrival(&mut self, page: &Page, now: Instant) -> Option<Contest> {
        let batch = page.batch.as_ref()?;
        if batch.size <= 1 {
            return None;
        }

        let received_before = match self.unfinished.remove(&batch.id) {
            Some(earlier) => earlier.progress.received,
            None => 0,
        };
        let progress = Contest {
            received: received_before + 1,
            size: batch.size,
        };
        if progress.received < progress.size {
            let deadline = now + NEXT_PROBLEM_TIMEOUT;
            self.unfinished
                .insert(batch.id.clone(), UnfinishedBatch { progress, deadline });
        }
        Some(progress)
    }

    /// Returns the earliest time at which a contest is to be given up, or `None` if no contest is
    /// unfinished.
    pub fn next_deadline(&self) -> Option<Instant> {
        self.unfinished.values().map(|batch| batch.deadline).min()
    }

    /// Gives up the contests whose deadline is at or before `now`, and returns how far each got.
    pub fn remove_overdue(&mut self, now: Instant) -> Vec<Contest> {
        let overdue = self
            .unfinished
            .extract_if(|_id, batch| batch.deadline <= now);
        overdue.map(|(_id, batch)| batch.progress).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns a page that is one of `size` problems in the batch `id`.
    fn page_in_batch(id: &str, size: usize) -> Page {
        let json =
            serde_json::json!({ "name": "", "tests": [], "batch": { "id": id, "size": size } });
        Page::parse(json.to_string().as_bytes()).unwrap()
    }

    fn progress(received: usize, size: usize) -> Contest {
        Contest { received, size }
    }

    #[test]
    fn contests_are_counted_apart_and_the_unfinished_one_is_given_up() {
        let mut batches = Batches::default();
        let now = Instant::now();
        let mut receive = |page: Page| batches.record_arrival(&page, now);
        assert_eq!(receive(page_in_batch("alone", 1)), None);
        assert_eq!(receive(page_in_batch("a", 2)), Some(progress(1, 2)));
        assert_eq!(receive(page_in_batch("b", 3)), Some(progress(1, 3)));
        assert_eq!(receive(page_in_batch("a", 2)), Some(progress(2, 2)));

        assert_eq!(batches.remove_overdue(now), []);
        assert_eq!(
            batches.remove_overdue(now + NEXT_PROBLEM_TIMEOUT),
            [progress(1, 3)]
        );
        assert_eq!(batches.next_deadline(), None);
    }
}
