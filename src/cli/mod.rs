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
use crate::execute::sys;
use crate::model::{BuildError, Event, FORMAT, Observer, Status};
use crate::plugin::{host, protocol};
use crate::render::{Invocation, Reporter, Verbosity, View, flag};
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

/// How a command wants its events shown.
#[derive(Default)]
struct Display {
    view: View,
    verbosity: Verbosity,
    /// Those that a failure's `rerun` command repeats.
    flags: Vec<String>,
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
    let matches = help::grouped(Cli::command()).get_matches();
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let reporter = &cli.reporter();
    reporter.observe(Event::Started {
        format: FORMAT,
        command: matches.subcommand_name().unwrap_or_default(),
    });
    let outcome = cli.dispatch(reporter);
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
    fn reporter(&self) -> Reporter {
        let Display {
            view,
            verbosity,
            flags,
        } = match &self.command {
            Command::Run(args) => args.display(),
            Command::Bench(args) => args.display(),
            Command::Stress(args) => args.display(),
            Command::Verify(args) => args.display(),
            Command::Merge(args) => args.report.display(),
            Command::Record(record::Args { format, .. })
            | Command::Listen(listen::Args { format, .. }) => Display {
                view: format.view(),
                ..Display::default()
            },
            _ => Display::default(),
        };
        let global_flags = self
            .global
            .dir
            .iter()
            .flat_map(|dir| flag("-C", &dir.to_string_lossy()))
            .collect();
        let mut reporter = Reporter::new(
            view,
            verbosity,
            Invocation {
                global_flags,
                flags,
            },
        );
        reporter.can_be_brief = matches!(
            self.command,
            Command::Run(_) | Command::Bench(_) | Command::Merge(_)
        );
        reporter
    }

    fn dispatch(&self, reporter: &Reporter) -> Result<u8> {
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
            Run(args) => run::run(args, reporter),
            List(args) => list::run(args, reporter),
            Init(args) => create::init(args, reporter),
            New(args) => create::new(args, reporter),
            Add(args) => add::run(args, reporter),
            Solve(args) => solve::run(args, reporter),
            Debug(args) => solve::debug(args, reporter),
            Bench(args) => bench::run(args, reporter),
            Profile(args) => profile::run(args, reporter),
            Stress(args) => stress::run(args, reporter),
            Verify(args) => verify::run(args, reporter),
            Record(args) => record::run(args, reporter),
            Bundle(args) => bundle::run(args, reporter),
            Submit(args) => bundle::submit(args, reporter),
            Clippy(args) => clippy::run(args, reporter),
            Import(args) => import::run(args, reporter),
            Listen(args) => listen::run(args, reporter),
            Merge(args) => merge::run(args, reporter),
            Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(*shell, &mut Self::command(), "casebook", &mut script);
                reporter.write(script);
                Ok(Status::Passed)
            }
            Harness(args) => return harness::run(args),
        };
        status.map(Status::code)
    }
}
