//! Judges what a request selects, once.

use anyhow::Result;

use crate::archive::Archive;
use crate::engine::{Engine, Request, RunOptions, Setup, Which};
use crate::model::{PartScope, RunResults};

/// Builds and judges the problems that `request` selects, and returns the results. `Err` means that
/// the run could not start at all. An error of a single problem is among the results.
pub(crate) fn run(
    archive: &Archive,
    request: &Request,
    setup: Setup<'_>,
    options: RunOptions,
) -> Result<RunResults> {
    let which = Which::named_or_main(request.solutions.clone());
    let plan = request
        .select(archive)?
        .split_into_parts(which.names(), PartScope::Answered);
    let engine = Engine::new(archive, setup)?;
    let prepared = engine.prepare(plan, &which);
    Ok(engine.run(&prepared, options))
}
