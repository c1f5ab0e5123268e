//! `casebook solve` and `casebook debug`.

use std::ffi::OsString;
use std::path::Path;

use anyhow::{Result, anyhow};

use super::Session;
use super::args::{BuildFlags, EnvFlag, OneCase, SandboxFlag};
use crate::archive::Overrides;
use crate::build::Profile;
use crate::engine::{self, Engine, Request, Setup};
use crate::model::{Reason, Status};
use crate::render::{Reporter, text};
use crate::workflows::debug::{Debugger, lay_out};
use crate::workflows::solve::{Unmade, solve};

/// Run a solution on standard input or on one case, unjudged and without limits
#[derive(clap::Args)]
#[command(after_help = "Examples:
  casebook solve sum < input.txt > output.txt
  casebook solve sum::sample/1")]
pub(super) struct Args {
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

pub(super) fn run(args: &Args, session: &Session) -> Result<Status> {
    let reporter = &session.reporter;
    let (request, id) = (
        args.case.request(args.env.overrides()),
        args.case.case.as_deref(),
    );
    let (archive, has_case) = (request.archive()?, id.is_some_and(|id| id.contains("::")));
    let problem = match has_case || request.overrides.cases.is_some() || !archive.is_real() {
        true => request.one_problem(&archive)?,
        false => match engine::one_problem(&archive, id, &request.overrides) {
            // A file needs no problem, in an archive or out of one.
            Err(_) if id.is_none() && Path::new(args.case.solution()).is_file() => {
                let overrides = Overrides {
                    cases: Some(".".into()),
                    ..request.overrides.clone()
                };
                Request {
                    overrides,
                    ..request.clone()
                }
                .one_problem(&archive)?
            }
            found => found?,
        },
    };
    let engine = BuildFlags {
        checked: args.checked,
        ..args.sandbox.alone()
    }
    .engine(&archive, session)?;
    let unmade: Unmade<'_> = &|reason| unmade(reason, reporter);
    match solve(
        &engine,
        problem,
        args.case.solution(),
        has_case.then_some(unmade),
    )? {}
}

fn unmade(reason: &Reason, reporter: &Reporter) -> anyhow::Error {
    anyhow!(
        "this case has no input: {}",
        reporter.invocation().reason(reason)
    )
}

/// Open one case in a debugger, built without optimisation
#[derive(clap::Args)]
#[command(after_help = "Examples:
  casebook debug sum::sample/1                in rust-gdb, rust-lldb, gdb or lldb
  casebook debug sum::sample/1 -- valgrind    under any other command
  casebook debug ::1 --solution a.cpp --cases tests/")]
pub(super) struct Debug {
    #[command(flatten)]
    case: OneCase,
    /// Start nothing, and print the paths of the executable and the input, for an editor
    #[arg(long, conflicts_with = "command")]
    paths: bool,
    #[command(flatten)]
    env: EnvFlag,
    #[command(flatten)]
    sandbox: SandboxFlag,
    /// The command to use in place of a debugger; the executable is added to it
    #[arg(last = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

pub(super) fn debug(args: &Debug, session: &Session) -> Result<Status> {
    let reporter = &session.reporter;
    let request = args.case.request(args.env.overrides());
    let archive = request.archive()?;
    let problem = request.one_problem(&archive)?;
    let setup = Setup {
        profile: Profile::Debug,
        ..args.sandbox.alone().setup(session)
    };
    let (engine, unmade) = (Engine::new(&archive, setup)?, |reason: &_| {
        unmade(reason, reporter)
    });
    let subject = lay_out(&engine, problem, args.case.solution(), args.paths, &unmade)?;
    if args.paths {
        reporter.write(format!(
            "{}\n{}\n",
            subject.executable.display(),
            subject.input.display()
        ));
        return Ok(Status::Passed);
    }
    let debugger = Debugger::find(&args.command, &subject.source)?;
    if args.command.is_empty() {
        let file = text::escape(
            &*subject
                .source
                .file_name()
                .unwrap_or_default()
                .to_string_lossy(),
        );
        reporter.note(format_args!(
            "The input is attached. Try `b {file}:LINE`, and then `run`."
        ));
    }
    match debugger.open(&subject)? {}
}
