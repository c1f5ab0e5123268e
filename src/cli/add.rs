//! `casebook add`.

use std::io::{self, IsTerminal, Read};
use std::path::PathBuf;

use anyhow::Result;

use super::Session;
use super::flags::OneProblem;
use crate::model::Status;
use crate::render::{Reporter, text};
use crate::workflows::add::{self, NewCase};

/// The keys that end what is typed.
const END_OF_INPUT_KEYS: &str = if cfg!(windows) {
    "Ctrl-Z and Enter"
} else {
    "Ctrl-D"
};

/// Add a case by pasting its input and its answer
#[derive(clap::Args)]
#[command(after_help = "Examples:
  casebook add sum                      paste both; end each with Ctrl-D (Windows: Ctrl-Z)
  printf '1 2\\n---\\n3\\n' | casebook add sum     separate them with a line of ---
  casebook add sum --input big.txt --name large/1")]
pub(super) struct Args {
    #[command(flatten)]
    problem: OneProblem,
    /// The case's name [default: manual/N, with the first free number]
    #[arg(long)]
    name: Option<String>,
    /// The part that the answer is for, in a problem with parts
    #[arg(long)]
    part: Option<String>,
    /// Read the input from this file
    #[arg(long, value_name = "FILE")]
    input: Option<PathBuf>,
    /// Read the answer from this file
    #[arg(long, value_name = "FILE", requires = "input")]
    answer: Option<PathBuf>,
}

pub(super) fn run(args: &Args, session: &Session) -> Result<Status> {
    let reporter = &session.reporter;
    let archive = session.archive()?;
    let problem = args.problem.load(&archive, session)?;
    let may_have_answer = args.input.is_none() || args.answer.is_some();
    let problem = add::choose_part(problem, args.part.as_deref(), may_have_answer)?;
    if let Some(name) = &args.name
        && let Some(warning) = add::check_name(&problem, name)?
    {
        reporter.warn(warning);
    }

    let case = match &args.input {
        Some(input) => NewCase::from_files(input, args.answer.as_deref())?,
        None if io::stdin().is_terminal() => ask_for_case(reporter)?,
        None => NewCase::from_pipe(io::stdin())?,
    };
    let id = case.save(&problem, args.name.as_deref())?;

    let name = text::escape(&id.case);
    let remark = if case.has_answer() {
        ""
    } else {
        ", with no answer yet"
    };
    let command = reporter.invocation().rerun_command(&id);
    reporter.say(format!(
        "Added the case {name}{remark}. Judge it with: {command}\n"
    ));
    Ok(Status::Passed)
}

/// Asks on the terminal for the input, and then for the answer.
fn ask_for_case(reporter: &Reporter) -> Result<NewCase> {
    let mut input = Vec::new();
    reporter.note(format!(
        "Paste the input, then press {END_OF_INPUT_KEYS} on an empty line:"
    ));
    io::stdin().read_to_end(&mut input)?;

    let mut answer = Vec::new();
    reporter.note(format!(
        "Paste the answer, if you have one, then press {END_OF_INPUT_KEYS}:"
    ));
    io::stdin().read_to_end(&mut answer)?;
    NewCase::from_terminal(&input, &answer)
}
