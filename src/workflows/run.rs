//! Judges what a request selects, once.

use anyhow::Result;

use super::memory::Memory;
use crate::archive::Archive;
use crate::engine::{Engine, Plan, Request, RunOptions, Setup, Which};
use crate::model::{PartScope, Problem, RunResults};

/// Builds and judges the problems that `request` selects, and returns the results. `Err` means that
/// the run could not start at all. An error of a single problem is among the results.
pub(crate) fn run(
    archive: &Archive,
    request: &Request,
    setup: Setup<'_>,
    options: RunOptions,
) -> Result<RunResults> {
    let which = Which::named_or_main(request.solutions.clone());
    let plan = select(archive, request, &which)?;
    let engine = Engine::new(archive, setup)?;
    let prepared = engine.prepare(plan, &which);
    Ok(engine.run(&prepared, options))
}

/// Does the same as [`run`], with the `memory` of earlier runs. Returns what `show` makes of the
/// results, which are remembered after that call.
pub(crate) fn run_and_remember<T>(
    request: &Request,
    setup: Setup<'_>,
    options: RunOptions,
    memory: &mut Memory,
    show: impl FnOnce(&RunResults) -> T,
) -> Result<T> {
    let archive = request.archive()?;
    let which = Which::named_or_main(request.solutions.clone());
    let mut plan = select(&archive, request, &which)?;
    let notes = memory.select(&archive, &setup.folder, &mut plan, &which);
    let engine = Engine::new(&archive, setup)?;
    let prepared = engine.prepare(plan, &which);
    Ok(memory.run(&engine, prepared, &which, notes, options, show))
}

/// Returns the problems that `request` selects, split into the parts that its solutions answer.
pub(super) fn select(archive: &Archive, request: &Request, which: &Which) -> Result<Plan<Problem>> {
    let plan = request.select(archive)?;
    Ok(plan.split_into_parts(which.names(), PartScope::Answered))
}
