//! Finds out where the results of a command come from.

use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::MutexGuard;

use jiff::{Timestamp, Unit};

use super::Engine;
use crate::archive::Archive;
use crate::model::{Machine, Origin};
use crate::support::git::{self, Repository};
use crate::support::os;

/// The extensions of reports and baselines. A command may be writing such a file at this moment, as
/// in `run --format json > 1.json`, and the file has no bearing on the results.
const REPORT_EXTENSIONS: [&str; 6] = ["csv", "html", "json", "jsonl", "md", "xml"];

impl Engine<'_> {
    /// Returns the origin of this engine's results, with the compilers of all that it has built so
    /// far. This starts git and each compiler, so call it only for a report that shows the origin.
    pub(crate) fn origin(&self) -> Origin {
        let at_start = self
            .origin_at_start
            .get_or_init(|| before_any_build(self.archive));
        self.note_compilers();
        Origin {
            compilers: self.noted_compilers().clone(),
            ..at_start.clone()
        }
    }

    /// Adds the compilers of this engine's builds to the origin. An earlier revision has an engine
    /// of its own, and may ask for another compiler than today's sources do.
    pub(super) fn note_compilers(&self) {
        let compilers = self.builder.compilers(&*self.executor());
        self.noted_compilers().extend(compilers);
    }

    fn noted_compilers(&self) -> MutexGuard<'_, BTreeSet<String>> {
        self.compilers.lock().expect("no worker panicked")
    }
}

/// Returns the origin of results that are made from now on. It has no compilers yet.
pub(super) fn before_any_build(archive: &Archive) -> Origin {
    let now = Timestamp::now();
    let commit = git::head_commit(&archive.root);
    Origin {
        date: now.round(Unit::Second).unwrap_or(now),
        uncommitted_changes: commit.is_some() && has_uncommitted_changes(archive),
        commit,
        compilers: BTreeSet::new(),
        machine: this_machine(),
    }
}

fn has_uncommitted_changes(archive: &Archive) -> bool {
    let changed_files = Repository::around(&archive.root).and_then(|git| git.changed_files());
    match changed_files {
        Ok(files) => files.iter().any(|file| can_affect_results(file, archive)),
        // A report must not claim to show a commit as it is, unless git has said so.
        Err(_) => true,
    }
}

fn can_affect_results(file: &Path, archive: &Archive) -> bool {
    if file.starts_with(archive.problems_dir()) || file.starts_with(archive.cases_dir()) {
        return true;
    }
    let extension = file.extension().unwrap_or_default();
    !REPORT_EXTENSIONS.iter().any(|&known| extension == known)
}

/// Describes the computer that casebook is running on.
fn this_machine() -> Machine {
    Machine {
        processor: os::processor_name(),
        arch: std::env::consts::ARCH.into(),
        cores: std::thread::available_parallelism().map_or(1, NonZeroUsize::get),
    }
}
