//! An executor that starts no process, for tests of the code that judges and schedules.

use std::io::{self, Read};
use std::time::Duration;

use super::{Dialogue, End, Executor, Exit, Job, JobRole, Program};
use crate::model::{Limits, Transcript, Usage};
use crate::plugin::protocol::Note;

/// A function that stands in for every program of a test. It gets the first word of the program's
/// command and the input, and returns the output. It may change `exit`, which starts as a success.
///
/// A generator gets the line `SEED SIZE` as its input. In any other input, the bytes that are not
/// UTF-8 are replaced.
pub(crate) type Simulate = fn(program: &str, input: &str, exit: &mut Exit) -> String;

/// An executor that calls a function instead of running a program.
#[derive(Clone, Copy)]
pub(crate) struct FakeExecutor(pub Simulate);

impl Exit {
    /// Returns the exit of a program that used no time or memory, and ended with code 0.
    fn success(limits: Limits) -> Self {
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
            bytes_read: 0,
            bytes_written: 0,
            stderr: Vec::new(),
            notes: Vec::new(),
            feedback: Vec::new(),
            shortages: Vec::new(),
            refusal: None,
        }
    }
}

/// Returns the text that a simulated program in `role` gets as its input.
fn input_text(role: &JobRole<'_>) -> io::Result<String> {
    if let JobRole::Generator { params, .. } = role {
        return Ok(format!("{} {}\n", params.seed, params.size));
    }
    let mut bytes = Vec::new();
    if let Some(stdin) = role.stdin() {
        stdin.reader().read_to_end(&mut bytes)?;
    }
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

impl Executor for FakeExecutor {
    fn run(
        &self,
        job: Job<'_>,
        read_stdout: &mut dyn FnMut(&mut dyn Read) -> io::Result<()>,
    ) -> io::Result<Exit> {
        let Program::Outside { argv, .. } = job.program else {
            panic!("the fake has no plug-ins")
        };
        let input = input_text(&job.role)?;

        let Self(simulate) = self;
        let mut exit = Exit::success(job.limits);
        let output = simulate(&argv[0].to_string_lossy(), &input, &mut exit);

        read_stdout(&mut output.as_bytes())?;
        exit.bytes_written = output.len() as u64;
        Ok(exit)
    }

    /// Runs the two sides one after the other, with no exchange between them. The interactor counts
    /// as having ended before the solution if its output starts with `first`.
    fn run_dialogue(
        &self,
        solution: Job<'_>,
        interactor: Job<'_>,
        _is_final: &dyn Fn(&End, &[Note]) -> bool,
    ) -> io::Result<Dialogue> {
        const ENDS_FIRST: &[u8] = b"first";

        let (solution_exit, _) = self.capture(solution)?;
        let (interactor_exit, interactor_output) = self.capture(interactor)?;
        Ok(Dialogue {
            solution: solution_exit,
            interactor: interactor_exit,
            interactor_ended_unprompted: interactor_output.head(ENDS_FIRST.len())? == ENDS_FIRST,
            transcript: Transcript::default(),
            is_mid_line: false,
            output: None,
        })
    }
}
