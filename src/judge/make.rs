//! Runs the programs that make a case: a generator, and a solution for its answer.

use std::io;

use super::{BuiltHelper, ending, helpers};
use crate::execute::{self, Argument, Executor, Job, Program};
use crate::model::{Failure, Limits, Malfunction, Reason, Settings};
use crate::plugin::protocol::Wire;
use crate::support::Blob;

/// What decides the input that a generator makes.
#[derive(Clone, Copy)]
pub(crate) enum Draw<'a> {
    Seed(u64),
    /// The same, and the generator tells its choices.
    Recorded(u64),
    /// These choices, in place of random ones. The generator tells which it used.
    Replay(&'a [u64]),
}

/// A generated input, and the choices behind it if they were asked for and can be had.
pub(crate) struct Drawn {
    pub input: Blob,
    pub choices: Option<Vec<u64>>,
}

impl BuiltHelper<'_> {
    /// Has a generator make an input.
    pub(crate) fn generate(
        &self,
        executor: &dyn Executor,
        draw: Draw<'_>,
        size: usize,
        settings: &Settings,
    ) -> Result<Drawn, Reason> {
        let (seed, choices) = match draw {
            Draw::Seed(seed) => (seed, None),
            Draw::Recorded(seed) => (seed, Some(Blob::empty()?)),
            Draw::Replay(choices) => (0, Some(Blob::collect(&choices.to_vec().encode()[..])?)),
        };
        let fill = |it: &String| {
            it.replace("{seed}", &seed.to_string()).replace("{size}", &size.to_string())
        };
        let mut job = self.program.job(settings.limits().for_helpers());
        let choices = choices.filter(|_| matches!(self.program, Program::Registered { .. }));
        job.args.extend(self.helper.args.iter().map(fill).map(Argument::Text));
        job.args.extend(choices.clone().map(Argument::Writable));
        job.draw = Some(execute::Draw { seed, size, replay: matches!(draw, Draw::Replay(_)) });
        let input = output(executor, job)?
            .map_err(|(failure, said)| self.failed(Malfunction::Failed(failure, said)))?;
        let choices = choices.map(|blob| blob.written()?.head(usize::MAX)).transpose()?;
        Ok(Drawn { input, choices: choices.and_then(|bytes| Vec::decode(&bytes)) })
    }
}

/// What a solution prints for `input`, unjudged, or how it failed and what it said.
pub(crate) fn answer(
    executor: &dyn Executor,
    solution: &Program,
    input: &Blob,
    limits: Limits,
) -> io::Result<Result<Blob, (Failure, Option<String>)>> {
    output(executor, Job { stdin: Some(input), ..solution.job(limits) })
}

fn output(
    executor: &dyn Executor,
    job: Job<'_>,
) -> io::Result<Result<Blob, (Failure, Option<String>)>> {
    let (exit, output) = executor.capture(job)?;
    let said = || Some(helpers::words(&exit, &[])).filter(|said| !said.is_empty());
    Ok(ending::failure(&exit).map_or(Ok(output), |failure| Err((failure, said()))))
}
