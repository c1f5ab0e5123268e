//! The one way from a plan to results, which every command drives.

mod prepare;
mod run;

use std::num::NonZeroUsize;

pub(crate) use self::prepare::{Prepared, Subject, Which};
pub(crate) use self::run::RunOptions;
use crate::archive::Archive;
use crate::build::{Builder, Profile};
use crate::execute::{Cancel, Worker};

/// What stays the same from the first build to the last case.
pub(crate) struct Pipeline<'a> {
    pub builder: Builder<'a>,
    /// How many builds, or cases, run at once.
    pub jobs: NonZeroUsize,
    pub cancel: Cancel,
}

impl<'a> Pipeline<'a> {
    /// With no `jobs`, one for each core.
    pub(crate) fn new(
        archive: &'a Archive,
        profile: Profile,
        jobs: Option<NonZeroUsize>,
        cancel: &Cancel,
    ) -> Self {
        let jobs =
            jobs.or_else(|| std::thread::available_parallelism().ok()).unwrap_or(NonZeroUsize::MIN);
        Self { builder: Builder::new(archive, profile), jobs, cancel: cancel.child() }
    }

    /// A worker for the calling thread.
    pub(crate) fn worker(&self) -> Worker {
        Worker::new(&self.cancel)
    }
}
