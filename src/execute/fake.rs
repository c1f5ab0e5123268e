//! An executor that starts no process, for tests of what decides and schedules.

use std::io::{self, Read};
use std::time::Duration;

use super::{Dialogue, End, Executor, Exit, Job, Program};
use crate::model::{Limits, Usage};
use crate::plugin::protocol::Note;

/// Plays every program, by its first argument: from its input, it makes the output and edits the exit.
#[derive(Clone, Copy)]
pub(crate) struct Fake(pub fn(&str, &str, &mut Exit) -> String);

impl Exit {
    /// That of a program which used nothing and ended well.
    pub(crate) fn clean(limits: Limits) -> Self {
        Self {
            end: End::Code(0),
            stop: None,
            usage: Usage {
                cpu: Some(Duration::ZERO),
                peak: Some(0),
                ..Usage::default()
            },
            limits,
            stack: 0,
            fetched: 0,
            written: 0,
            log: Vec::new(),
            notes: Vec::new(),
            feedback: Vec::new(),
            shortages: Vec::new(),
            refusal: None,
        }
    }
}

impl Executor for Fake {
    fn run(
        &self,
        job: Job<'_>,
        take: &mut dyn FnMut(&mut dyn Read) -> io::Result<()>,
    ) -> io::Result<Exit> {
        let Program::Outside { argv, .. } = job.program else {
            panic!("the fake has no plug-ins")
        };
        let input = job
            .stdin
            .map_or(Ok(String::new()), |it| io::read_to_string(it.reader()))?;
        let mut exit = Exit::clean(job.limits);
        let output = self.0(&argv[0].to_string_lossy(), &input, &mut exit);
        take(&mut output.as_bytes())?;
        Ok(Exit {
            written: output.len() as u64,
            ..exit
        })
    }

    /// The interactor ends first if its output is `first`.
    fn converse(
        &self,
        solution: Job<'_>,
        interactor: Job<'_>,
        _: &dyn Fn(&End, &[Note]) -> bool,
    ) -> io::Result<Dialogue> {
        let ((solution, _), (interactor, said)) =
            (self.capture(solution)?, self.capture(interactor)?);
        let (unprompted, transcript) = (said.head(5)? == b"first", Default::default());
        Ok(Dialogue {
            solution,
            interactor,
            unprompted,
            transcript,
            mid_line: false,
            output: None,
        })
    }
}
