//! Follows a contest, which arrives as one request for each problem and no mark at its end.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use crate::model::Contest;
use crate::workflows::import::companion::Page;

/// The contests of which some problems have arrived, but not all.
#[derive(Default)]
pub struct Batches {
    open: HashMap<String, (Contest, Instant)>,
}

impl Batches {
    /// How long the next problem of a contest is waited for.
    pub const PATIENCE: Duration = Duration::from_secs(30);

    /// Counts `problem`, which arrived `now`. One that comes alone has no progress.
    pub fn count(&mut self, problem: &Page, now: Instant) -> Option<Contest> {
        let batch = problem.batch.as_ref().filter(|batch| batch.size > 1)?;
        let before = self
            .open
            .remove(&batch.id)
            .map_or(0, |(progress, _)| progress.received);
        let progress = Contest {
            received: before + 1,
            size: batch.size,
        };
        if progress.received < progress.size {
            self.open
                .insert(batch.id.clone(), (progress, now + Self::PATIENCE));
        }
        Some(progress)
    }

    /// When the first of the open contests is due to be given up.
    pub fn deadline(&self) -> Option<Instant> {
        self.open.values().map(|(_, deadline)| *deadline).min()
    }

    /// Gives up the contests that are overdue `now`, and returns how far each got.
    pub fn expire(&mut self, now: Instant) -> Vec<Contest> {
        let overdue = self.open.extract_if(|_, (_, deadline)| *deadline <= now);
        overdue.map(|(_, (progress, _))| progress).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn problem(id: &str, size: usize) -> Page {
        let json =
            serde_json::json!({ "name": "", "tests": [], "batch": { "id": id, "size": size } });
        Page::parse(json.to_string().as_bytes()).unwrap()
    }

    #[test]
    fn contests_are_counted_apart_and_the_unfinished_one_is_given_up() {
        let (mut batches, now) = (Batches::default(), Instant::now());
        let progress = |received, size| Contest { received, size };
        assert_eq!(batches.count(&problem("alone", 1), now), None);
        assert_eq!(batches.count(&problem("a", 2), now), Some(progress(1, 2)));
        assert_eq!(batches.count(&problem("b", 3), now), Some(progress(1, 3)));
        assert_eq!(batches.count(&problem("a", 2), now), Some(progress(2, 2)));
        assert_eq!(batches.expire(now), []);
        assert_eq!(batches.expire(now + Batches::PATIENCE), [progress(1, 3)]);
        assert_eq!(batches.deadline(), None);
    }
}
