//! Hands this process over to a solution, unjudged and without limits.

use std::convert::Infallible;
use std::io::Seek;

use anyhow::{Context, Result};

use crate::archive::bytes;
use crate::engine::Engine;
use crate::execute::sys;
use crate::model::Problem;
use crate::plugin::protocol;
use crate::support::{Blob, os};

pub(crate) fn solve(engine: &Engine<'_>, problem: Problem, solution: &str) -> Result<Infallible> {
    let built = engine.prepare_one(problem, solution)?;
    let (settings, memory) = (&built.problem.settings, built.problem.settings.limits().memory);
    let program = engine.program(&*engine.executor(), &built, &built.chosen[0])?;
    let ((argv, env), traits) = (program.alone(memory), program.traits());
    let mut command =
        sys::with_stack(argv[0].as_ref(), traits, memory).context("cannot start the solution")?;
    command.args(&argv[1..]).envs(env).env(protocol::NOTES, os::NULL_DEVICE);
    // A file is read as a case would be. A pipe or a terminal may be a dialogue, and is passed on.
    if let Some(mut stdin) = os::stdin_file()?
        && stdin.stream_position()? == 0
    {
        command.stdin(bytes::saved_input(Blob::of_file(stdin)?, settings)?.into_file()?);
    }
    engine.builder.bequeath();
    Err(sys::exec(&mut command)).context("cannot start the solution")
}
