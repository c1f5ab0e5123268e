//! The command line. Each command reads its flags, and hands a workflow's result to `render`.

mod add;
mod args;
mod bench;
mod bundle;
mod clippy;
mod create;
mod harness;
mod help;
mod import;
mod list;
mod listen;
mod merge;
mod output;
mod profile;
mod record;
mod run;
mod solve;
mod stress;
mod verify;

use std::path::PathBuf;
use std::process::ExitCode;
use std::{env, io};

use anyhow::{Context, Result, anyhow};
use clap::{CommandFactory, FromArgMatches, Parser};

use crate::build;
use crate::execute::{Cancel, sys};
use crate::model::{BuildError, Event, FORMAT, Observer, Status};
use crate::plugin::{host, protocol};
use crate::render::{Format, Presentation, Reporter, flag};
use crate::workflows::profile::{ENTER_SANDBOX, enter_sandbox};

/// A local judge for programming-contest problems
#[derive(Parser)]
#[command(
    name = "casebook",
    bin_name = "casebook",
    version,
    after_help = "Example:\n  casebook init contests && casebook -C contests run\n\n\
                  `casebook COMMAND --help` has the flags of each command."
)]
struct Cli {
    #[command(flatten)]
    global: Global,
    #[command(subcommand)]
    command: Command,
}

/// Flags that come before the command.
#[derive(clap::Args)]
struct Global {
    /// Act as if started in this folder
    #[arg(
        id = "start",
        short = 'C',
        value_name = "DIR",
        global = true,
        display_order = 100
    )]
    dir: Option<PathBuf>,
}

/// What every command works with.
struct Session {
    reporter: Reporter,
    /// This is set by Ctrl-C, and when standard output takes no more.
    cancel: Cancel,
}

impl Session {
    fn new(presentation: Presentation) -> Self {
        let cancel = Cancel::default();
        Self {
            reporter: Reporter::new(presentation, cancel.clone()),
            cancel,
        }
    }
}

#[derive(clap::Subcommand)]
enum Command {
    Run(run::Args),
    List(list::Args),
    Init(create::Init),
    New(create::New),
    Add(add::Args),
    Solve(solve::Args),
    Debug(solve::Debug),
    Bench(bench::Args),
    Profile(profile::Args),
    Stress(stress::Args),
    Verify(verify::Args),
    Record(record::Args),
    Bundle(bundle::Args),
    Submit(bundle::Submit),
    Clippy(clippy::Args),
    Import(import::Args),
    Listen(listen::Args),
    Merge(merge::Args),
    /// Print a script that completes commands and flags in a shell
    #[command(
        after_help = "Example:\n  casebook completions bash > ~/.local/share/bash-completion/completions/casebook"
    )]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    Harness(harness::Args),
}

/// The `main` of the `casebook` executable.
pub fn main() -> ExitCode {
    if env::args_os()
        .nth(1)
        .is_some_and(|first| first == protocol::HOST)
    {
        return host::answer(protocol::HOST);
    }
    if env::args_os()
        .nth(1)
        .is_some_and(|first| first == ENTER_SANDBOX)
        && let Err(error) = enter_sandbox(env::args_os().skip(2))
    {
        eprintln!("cannot start the solution in the sandbox: {error}");
        return ExitCode::FAILURE;
    }
    if let Some(code) = build::wrap_rustc() {
        return code;
    }
    sys::as_runner(run)
}

fn run() -> ExitCode {
    if let Err(error) = Format::ensure_unique_names() {
        eprintln!("error: {error}");
        return Status::Unusable.code().into();
    }
    let matches = help::grouped(Cli::command()).get_matches();
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let session = Session::new(cli.presentation());
    let reporter = &session.reporter;
    reporter.observe(Event::Started {
        format: FORMAT,
        command: matches.subcommand_name().unwrap_or_default(),
    });
    let outcome = cli.dispatch(&session);
    let exit_code = exit_code(outcome, reporter);
    reporter.observe(Event::Finished { exit_code });
    exit_code.into()
}

/// Says what went wrong, if anything has yet to be said.
fn exit_code(outcome: Result<u8>, reporter: &Reporter) -> u8 {
    let error = match (sys::caught_signal(), reporter.take_write_error(), outcome) {
        (Some(signal), ..) => return 128 + signal as u8,
        (None, None, Ok(code)) => return code,
        // Whoever read the report has seen enough, as with `| head`.
        (None, Some(error), Ok(_)) if error.kind() == io::ErrorKind::BrokenPipe => {
            return 128 + sys::SIGPIPE as u8;
        }
        (None, Some(error), Ok(_)) => anyhow!("cannot write the report: {error}"),
        (None, _, Err(error)) => error,
    };
    let compile_error = matches!(error.downcast_ref(), Some(BuildError::Compile(_)));
    reporter.errors([&error.into()]);
    if compile_error {
        Status::Failed
    } else {
        Status::Unusable
    }
    .code()
}

impl Cli {
    fn presentation(&self) -> Presentation {
        let mut presentation = match &self.command {
            Command::Run(args) => args.presentation(),
            Command::List(args) => args.presentation(),
            Command::Bench(args) => args.presentation(),
            Command::Stress(args) => args.presentation(),
            Command::Verify(args) => args.presentation(),
            Command::Record(args) => args.presentation(),
            Command::Listen(args) => args.presentation(),
            Command::Merge(args) => args.report.presentation(),
            _ => Presentation::default(),
        };
        if let Some(dir) = &self.global.dir {
            presentation.invocation.global_flags = flag("-C", &dir.to_string_lossy());
        }
        presentation
    }

    fn dispatch(&self, session: &Session) -> Result<u8> {
        use Command::*;
        if let Some(dir) = &self.global.dir {
            env::set_current_dir(dir)
                .with_context(|| format!("-C: cannot enter {}", dir.display()))?;
        }
        // These have something to finish or to say when they are interrupted.
        if let Run(_) | Bench(_) | Stress(_) | Verify(_) | Record(_) | Bundle(_) | Submit(_)
        | Clippy(_) | Profile(_) | Listen(_) = self.command
        {
            sys::catch_signals();
        }
        let status = match &self.command {
            Run(args) => run::run(args, session),
            List(args) => list::run(args, session),
            Init(args) => create::init(args, session),
            New(args) => create::new(args, session),
            Add(args) => add::run(args, session),
            Solve(args) => solve::run(args, session),
            Debug(args) => solve::debug(args, session),
            Bench(args) => bench::run(args, session),
            Profile(args) => profile::run(args, session),
            Stress(args) => stress::run(args, session),
            Verify(args) => verify::run(args, session),
            Record(args) => record::run(args, session),
            Bundle(args) => bundle::run(args, session),
            Submit(args) => bundle::submit(args, session),
            Clippy(args) => clippy::run(args, session),
            Import(args) => import::run(args, session),
            Listen(args) => listen::run(args, session),
            Merge(args) => merge::run(args, session),
            Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(*shell, &mut Self::command(), "casebook", &mut script);
                session.reporter.write(script);
                Ok(Status::Passed)
            }
            Harness(args) => return harness::run(args),
        };
        status.map(Status::code)
    }
}
