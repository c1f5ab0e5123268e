//! The one way from a request to results, which every command takes: plan, prepare, run.

mod choice;
mod explain;
#[cfg(test)]
pub(crate) mod fixture;
mod frames;
mod generated;
mod outputs;
mod plan;
mod pool;
mod prepare;
mod programs;
mod request;
mod run;
mod scores;
#[cfg(test)]
mod tests;

use std::num::NonZeroUsize;

use anyhow::Result;

pub(crate) use self::choice::{Which, find_solution};
pub(crate) use self::frames::{Owner, TOOL_LIMITS};
pub(crate) use self::outputs::Outputs;
pub(crate) use self::plan::Plan;
pub(crate) use self::prepare::{BuiltProblem, Prepared};
pub(crate) use self::request::{Request, one_problem};
pub(crate) use self::run::{RunOptions, Task};
use crate::archive::Archive;
use crate::build::{Builder, Profile, Sandbox};
use crate::execute::{self, Backend, Cancel, Executor, sys};
use crate::model::{Event, Observer, OpenStage, Stage};
use crate::support::Diagnostic;

/// How to build, how much to do at once, when to stop and whom to tell.
#[derive(Clone)]
pub(crate) struct Setup<'a> {
    pub profile: Profile,
    /// With none, one for each core.
    pub jobs: Option<NonZeroUsize>,
    /// Whether a case that is stopped at its time limit is run again, with more time.
    pub overtime: bool,
    /// Where the solutions' outputs are saved, if anywhere.
    pub outputs: Option<Outputs>,
    /// False if a flag turns the sandbox off.
    pub wants_sandbox: bool,
    pub cancel: Cancel,
    pub observer: &'a dyn Observer,
}

/// What stays the same from the first build to the last case.
pub(crate) struct Engine<'a> {
    pub archive: &'a Archive,
    pub builder: Builder<'a>,
    pub cancel: Cancel,
    pub observer: &'a dyn Observer,
    jobs: NonZeroUsize,
    overtime: bool,
    outputs: Option<Outputs>,
    backend: &'a Backend<'a>,
    drawn: generated::Drawn,
}

impl<'a> Engine<'a> {
    pub(crate) fn new(archive: &'a Archive, setup: Setup<'a>) -> Result<Self> {
        let Setup {
            profile,
            jobs,
            overtime,
            outputs,
            wants_sandbox,
            cancel,
            observer,
        } = setup;
        execute::check_backend()?;
        outputs
            .iter()
            .try_for_each(|outputs| outputs.claim(archive))?;
        let jobs = jobs.or_else(|| std::thread::available_parallelism().ok());
        let jobs = jobs.unwrap_or(NonZeroUsize::MIN).min(sys::capacity()?);
        let builder = Builder::new(archive, profile, Sandbox::new(archive, wants_sandbox)?);
        Ok(Self {
            archive,
            builder,
            cancel,
            observer,
            jobs,
            overtime,
            outputs,
            backend: &execute::native,
            drawn: Default::default(),
        })
    }

    /// An executor for the calling thread.
    pub(crate) fn executor(&self) -> Box<dyn Executor> {
        (self.backend)(&self.cancel)
    }

    pub(crate) fn stage(&self, stage: Stage, total: Option<usize>) -> OpenStage<'a> {
        OpenStage::new(self.observer, stage, total)
    }

    pub(crate) fn warn(&self, warning: &Diagnostic) {
        self.observer.observe(Event::Warning(warning));
    }
}
