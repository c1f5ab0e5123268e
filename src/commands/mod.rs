//! The command line. Each command is a thin driver of the pipeline.

mod add;
mod args;
mod bench;
mod bundle;
mod create;
mod harness;
mod import;
mod list;
mod listen;
mod merge;
mod output;
mod record;
mod run;
mod solve;
mod stress;
mod verify;
mod watch;

use std::path::PathBuf;
use std::process::ExitCode;
use std::{env, io};

use anyhow::{Context, Result};
use clap::{CommandFactory, Parser};

use crate::build::{self, BuildError};
use crate::execute::sys;
use crate::pipeline::RunOptions;
use crate::plugin::{host, protocol};
use crate::report::{Console, Status};
use crate::text;

/// A local judge for programming-contest problems
#[derive(Parser)]
#[command(
    name = "casebook",
    version,
    after_help = "Example:\n  casebook init contests && casebook -C contests run"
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
    #[arg(id = "start", short = 'C', value_name = "DIR", global = true, display_order = 100)]
    dir: Option<PathBuf>,
}

impl Global {
    /// Options under which a failure's `rerun` command works from where the user is.
    fn run_options(&self) -> RunOptions {
        let global_flags =
            self.dir.iter().flat_map(|dir| ["-C".into(), dir.to_string_lossy().into()]).collect();
        RunOptions { global_flags, ..RunOptions::default() }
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
    Bench(bench::Args),
    Stress(stress::Args),
    Verify(verify::Args),
    Record(record::Args),
    Bundle(bundle::Args),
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
    if env::args_os().nth(1).is_some_and(|first| first == protocol::HOST) {
        return host::main();
    }
    if let Some(code) = build::wrap_rustc() {
        return code;
    }
    let outcome = dispatch(&Cli::parse());
    let by_signal = |signal: i32| ExitCode::from(128 + signal as u8);
    match (outcome, sys::caught_signal()) {
        (_, Some(signal)) => by_signal(signal),
        (Ok(code), None) => code,
        // Whoever read the report has seen enough, as with `| head`.
        (Err(error), None)
            if error.downcast_ref().map(io::Error::kind) == Some(io::ErrorKind::BrokenPipe) =>
        {
            by_signal(sys::SIGPIPE)
        }
        (Err(error), None) => {
            Console::new().error(text::escape_lines(format!("{error:#}")));
            let compile_error = matches!(error.downcast_ref(), Some(BuildError::Compile(_)));
            if compile_error { Status::Failed } else { Status::Unusable }.code().into()
        }
    }
}

fn dispatch(Cli { global, command }: &Cli) -> Result<ExitCode> {
    if let Some(dir) = &global.dir {
        env::set_current_dir(dir).with_context(|| format!("-C: cannot enter {}", dir.display()))?;
    }
    let status = match command {
        Command::Run(args) => run::run(args, global),
        Command::List(args) => list::run(args),
        Command::Init(args) => create::init(args),
        Command::New(args) => create::new(args),
        Command::Add(args) => add::run(args, global),
        Command::Solve(args) => solve::run(args),
        Command::Bench(args) => bench::run(args, global),
        Command::Stress(args) => stress::run(args, global),
        Command::Verify(args) => verify::run(args, global),
        Command::Record(args) => record::run(args),
        Command::Bundle(args) => bundle::run(args, global),
        Command::Import(args) => import::run(args),
        Command::Listen(args) => listen::run(args),
        Command::Merge(args) => merge::run(args),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(*shell, &mut Cli::command(), "casebook", &mut script);
            Console::new().print_raw(&script)?;
            Ok(Status::Passed)
        }
        Command::Harness(args) => return harness::run(args),
    };
    Ok(status?.code().into())
}
