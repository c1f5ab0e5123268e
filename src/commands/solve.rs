//! `casebook solve`.

use std::fs::File;
use std::io::{self, Seek};
use std::os::fd::AsFd;
use std::process::Command;

use anyhow::{Context, Result};

use super::args::{Engine, OneProblem};
use crate::archive::Archive;
use crate::archive::content::Cleaned;
use crate::archive::problem::Overrides;
use crate::execute::{self, Blob, Cancel, Program, sys};
use crate::pipeline::Which;

use crate::plugin::protocol;
use crate::report::{Status, Terminal};

/// Run a solution from standard input to standard output, unjudged and without limits
#[derive(clap::Args)]
#[command(after_help = "Example:\n  casebook solve sum < input.txt > output.txt")]
pub(super) struct Args {
    #[command(flatten)]
    problem: OneProblem,
    /// Run this solution in place of the main one: a name, or else a source file
    #[arg(long, value_name = "NAME|FILE")]
    solution: Option<String>,
    /// Build with overflow checks and debug assertions
    #[arg(long)]
    checked: bool,
}

pub(super) fn run(args: &Args) -> Result<Status> {
    let archive = Archive::current()?;
    let mut problem = args.problem.load(&archive, &Overrides::default())?;
    // Nothing is judged, so it does not matter that nothing could be.
    (problem.config.interactive, problem.config.unsupported) = (false, None);
    let settings = problem.settings.clone();
    let pipeline =
        Engine { jobs: None, checked: args.checked }.pipeline(&archive, &Cancel::default());
    let subject = pipeline.prepare_one(
        problem,
        &Which::named_or_main(args.solution.clone()),
        &mut Terminal::quiet(),
    )?;
    let program = subject.solution(&pipeline, &pipeline.worker(), 0)?.1;

    let memory = settings.limits.memory;
    let argv = match program {
        Program::Outside(command) => execute::with_memory(command, memory).collect(),
        Program::Registered { plugin, entry } => {
            vec![
                plugin.into(),
                protocol::SOLVE.into(),
                entry.to_string().into(),
                memory.to_string().into(),
            ]
        }
    };
    let mut command = Command::new(&argv[0]);
    command.args(&argv[1..]);
    // A file is cleaned as a case would be. A pipe or a terminal may be a dialogue, and is passed on.
    let mut stdin = File::from(io::stdin().as_fd().try_clone_to_owned()?);
    let metadata = stdin.metadata()?;
    if metadata.is_file() && stdin.stream_position()? == 0 {
        let cleaned = Cleaned::new(Blob::new(stdin, metadata.len()), settings.rule.raw_files)?;
        command.stdin(cleaned.whole().into_file()?);
    }
    sys::set_stack_limit(memory);
    Err(sys::exec(&mut command)).context("cannot start the solution")
}
