//! Gives a solution its input and takes its output: on its standard streams, or as named files.

use std::io::{self, Read};

use crate::execute::{Desk, Executor, Exit, Job, Program, Stop};
use crate::model::{Limits, Settings};
use crate::plugin::protocol::Note;
use crate::support::Blob;

/// What became of a solution's output.
#[derive(PartialEq)]
pub(super) enum Delivery {
    Taken,
    /// It left no `output_file`, but perhaps a file of another name.
    Missing {
        stray: Option<String>,
    },
}

/// Runs a solution on `input`, and lets `take` read its output.
///
/// A module's `Input` and `Output` stand for the two files, as they do in its bundle.
pub(super) fn feed(
    executor: &dyn Executor,
    solution: &Program,
    input: &Blob,
    (settings, limits): (&Settings, Limits),
    take: &mut dyn FnMut(&mut dyn Read) -> io::Result<()>,
) -> io::Result<(Exit, Delivery)> {
    let job = Job {
        stdin: Some(input),
        ..solution.solution_job(settings, limits)
    };
    if settings.input_file.is_none() && settings.output_file.is_none() {
        return Ok((executor.run(job, take)?, Delivery::Taken));
    }
    let desk = Desk::of(solution)?;
    settings
        .input_file
        .iter()
        .try_for_each(|name| desk.put(&name.0, input))?;
    let stdin = job
        .stdin
        .filter(|_| settings.input_file.is_none() || solution.is_handed_streams());
    let job = Job {
        stdin,
        dir: Some(desk.path()),
        ..job
    };
    let Some(name) = &settings.output_file else {
        return Ok((executor.run(job, take)?, Delivery::Taken));
    };
    let given = desk.names();
    let (mut exit, printed) = executor.capture(job)?;
    let is_from_out = solution.is_handed_streams()
        && (exit.written == 0 || exit.notes.contains(&Note::Wrote(exit.written)));
    let Some(output) = desk
        .take(&name.0, solution)?
        .or(is_from_out.then_some(printed))
    else {
        let stray = desk.names().difference(&given).next().cloned();
        return Ok((exit, Delivery::Missing { stray }));
    };
    exit.written = output.len();
    exit.stop = exit
        .stop
        .or((output.len() > limits.output).then_some(Stop::Output));
    take(&mut output.reader()).map(|()| (exit, Delivery::Taken))
}
