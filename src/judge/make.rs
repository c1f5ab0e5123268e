//! Runs the programs that make a case: a generator, and a solution for its answer.

use std::io;

use super::streams::{self, Delivery};
use super::{BuiltHelper, conclusion, ending};
use crate::execute::{self, Argument, Executor, Exit, Program};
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
    /// Has a generator make an input, with these further arguments.
    pub(crate) fn generate(
        &self,
        executor: &dyn Executor,
        draw: Draw<'_>,
        size: usize,
        args: &[String],
        settings: &Settings,
    ) -> Result<Drawn, Reason> {
        let (seed, choices) = match draw {
            Draw::Seed(seed) => (seed, None),
            Draw::Recorded(seed) => (seed, Some(Blob::empty()?)),
            Draw::Replay(choices) => (0, Some(Blob::collect(&choices.to_vec().encode()[..])?)),
        };
        let fill = |it: &mut String| {
            *it = it
                .replace("{seed}", &seed.to_string())
                .replace("{size}", &size.to_string());
        };
        let mut job = self.job(Vec::new(), args, settings);
        job.context
            .iter_mut()
            .flat_map(|it| &mut it.args)
            .for_each(fill);
        for argument in &mut job.args {
            if let Argument::Text(text) = argument {
                fill(text);
            }
        }
        let choices = choices.filter(|_| matches!(self.program, Program::Registered { .. }));
        job.args.extend(choices.clone().map(Argument::Writable));
        job.draw = Some(execute::Draw {
            seed,
            size,
            replay: matches!(draw, Draw::Replay(_)),
        });
        let (exit, input) = executor.capture(job)?;
        let input = unless_failed(&exit, input)
            .map_err(|(failure, said)| self.failed(Malfunction::Failed(failure, said)))?;
        conclusion::unasked(&exit).map_or(Ok(()), |it| Err(self.failed(it)))?;
        let choices = choices
            .map(|blob| blob.written()?.head(usize::MAX))
            .transpose()?;
        Ok(Drawn {
            input,
            choices: choices.and_then(|bytes| Vec::decode(&bytes)),
        })
    }
}

/// What a solution prints for `input`, unjudged, or how it failed and what it said.
pub(crate) fn answer(
    executor: &dyn Executor,
    solution: &Program,
    input: &Blob,
    settings: &Settings,
    limits: Limits,
) -> io::Result<Result<Blob, (Failure, Option<String>)>> {
    let rules = (&settings.for_answering(), limits);
    let mut output = Blob::empty()?;
    let (exit, delivery) = streams::feed(executor, solution, input, rules, &mut |stream| {
        Blob::collect(stream).map(|it| output = it)
    })?;
    let missing = (
        Failure::ExitCode(0),
        Some("it wrote no `output_file`".into()),
    );
    Ok(unless_failed(&exit, output)
        .and_then(|it| (delivery == Delivery::Taken).then_some(it).ok_or(missing)))
}

fn unless_failed(exit: &Exit, output: Blob) -> Result<Blob, (Failure, Option<String>)> {
    let said = || Some(conclusion::words(exit, &[])).filter(|said| !said.is_empty());
    ending::failure(exit).map_or(Ok(output), |failure| Err((failure, said())))
}
