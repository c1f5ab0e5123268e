//! `casebook solve` and `casebook debug`.

use std::ffi::OsString;

use anyhow::{Result, anyhow};

use super::Session;
use super::flags::{EnvFlag, OneCase, SandboxFlag};
use crate::build::Profile;
use crate::engine::{Engine, Setup};
use crate::model::Status;
use crate::render::{Reporter, text};
use crate::workflows::debug::{self, Debugger};
use crate::workflows::solve::{self, InputError, InputSource};

/// Run a solution on standard input or on one case, with no judging and no limits
#[derive(clap::Args)]
#[command(after_help = "Examples:
  casebook solve sum < input.txt > output.txt
  casebook solve sum::sample/1")]
pub(super) struct SolveArgs {
    #[command(flatten)]
    case: OneCase,
    /// Build with overflow checks, sanitizers and backtraces
    #[arg(long)]
    checked: bool,
    #[command(flatten)]
    env: EnvFlag,
    #[command(flatten)]
    sandbox: SandboxFlag,
}

pub(super) fn solve(args: &SolveArgs, session: &Session) -> Result<Status> {
    let request = args.case.request(args.env.settings(), session)?;
    let archive = request.archive()?;
    let problem = solve::select_problem(&archive, &request)?;
    let mut setup = args.sandbox.setup(session)?;
    if args.checked {
        setup.profile = Profile::Checked;
    }
    let engine = Engine::new(&archive, setup)?;

    let input_source = if request.names_cases() {
        InputSource::Case
    } else {
        InputSource::Stdin
    };
    // The solution takes over this process, so the call returns only with an error.
    let Err(error) = solve::solve(&engine, problem, args.case.solution(), input_source);
    Err(put_into_words(error, &session.reporter))
}

/// Returns `error` with a message for the user if it is an `InputError`, which holds only the
/// reason why a case's input could not be made. Any other error is returned unchanged.
fn put_into_words(error: anyhow::Error, reporter: &Reporter) -> anyhow::Error {
    match error.downcast_ref() {
        Some(InputError(reason)) => {
            anyhow!(
                "this case has no input: {}",
                reporter.invocation().describe_reason(reason)
            )
        }
        None => error,
    }
}

/// Open one case in a debugger, built without optimisation
#[derive(clap::Args)]
#[command(after_help = "Examples:
  casebook debug sum::sample/1                in rust-gdb, rust-lldb, gdb or lldb
  casebook debug sum::sample/1 -- valgrind    under any other command
  casebook debug ::1 --solution a.cpp --cases tests/")]
pub(super) struct DebugArgs {
    #[command(flatten)]
    case: OneCase,
    /// Do not start a debugger; print the paths of the executable and the input, for an editor
    #[arg(long, conflicts_with = "command")]
    paths: bool,
    #[command(flatten)]
    env: EnvFlag,
    #[command(flatten)]
    sandbox: SandboxFlag,
    /// The command to use instead of a debugger; the executable is added as its last argument
    #[arg(last = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

pub(super) fn debug(args: &DebugArgs, session: &Session) -> Result<Status> {
    let reporter = &session.reporter;
    let request = args.case.request(args.env.settings(), session)?;
    let archive = request.archive()?;
    let problem = request.select(&archive)?.into_only_problem(&archive)?;
    let setup = Setup {
        profile: Profile::Debug,
        ..args.sandbox.setup(session)?
    };
    let engine = Engine::new(&archive, setup)?;
    let target = debug::prepare(&engine, problem, args.case.solution(), args.paths)
        .map_err(|error| put_into_words(error, reporter))?;
    if args.paths {
        reporter.write(format!(
            "{}\n{}\n",
            target.executable.display(),
            target.input.display()
        ));
        return Ok(Status::Passed);
    }

    let debugger = Debugger::find(&args.command, &target.source, &engine.folder)?;
    if args.command.is_empty() {
        let file_name = target.source.file_name().unwrap_or_default();
        let file_name = text::escape(&*file_name.to_string_lossy());
        reporter.note(format_args!(
            "The program will read the case's input. Try `b {file_name}:LINE`, and then `run`."
        ));
    }
    // The debugger takes over this process, so the call returns only with an error.
    let Err(error) = debugger.open(&target);
    Err(error)
}
