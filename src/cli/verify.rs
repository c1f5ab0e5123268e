//! `casebook verify`.

use anyhow::Result;

use super::Display;
use super::args::{BuildFlags, GroupFlag, LimitFlags, Select};
use crate::archive::Archive;
use crate::model::{Ending, Status};
use crate::render::{self, Reporter, Verbosity, View};
use crate::workflows::verify::{Options, verify};

/// Audit problems: inputs are valid, answers pass, and solutions get their expected verdicts and points
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  casebook verify\n  casebook verify gcj2013/treasure")]
pub(super) struct Args {
    #[command(flatten)]
    select: Select,
    /// Audit only this solution: a name, or else a source file; may be repeated
    #[arg(long = "solution", value_name = "NAME|FILE")]
    solutions: Vec<String>,
    #[command(flatten)]
    groups: GroupFlag,
    /// Derive the time limit of each problem that states none, and write it into its problem.toml
    #[arg(long, conflicts_with_all = ["time_limit", "checked"])]
    save_time_limit: bool,
    #[command(flatten)]
    limits: LimitFlags,
    #[command(flatten)]
    build: BuildFlags,
    /// The form of the report on standard output
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Show every finding
    #[arg(short, long)]
    verbose: bool,
}

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
enum Format {
    #[default]
    Human,
    Json,
    Jsonl,
}

impl Args {
    pub(super) fn display(&self) -> Display {
        let view = if self.format == Format::Jsonl {
            View::Events
        } else {
            View::Quiet
        };
        Display {
            view,
            verbosity: Verbosity {
                all_cases: self.verbose,
                stderr: false,
            },
            flags: self.limits.repeated(&self.build),
        }
    }
}

pub(super) fn run(args: &Args, reporter: &Reporter) -> Result<Status> {
    let archive = Archive::current()?;
    let plan = args
        .select
        .request(args.limits.overrides())
        .plan(&archive)?;
    let complete = !args
        .select
        .filters
        .iter()
        .any(|filter| filter.contains("::"));
    let options = Options {
        solutions: args.solutions.clone(),
        complete,
        ending: args.groups.ending().unwrap_or(Ending::AsStated),
        save_time_limit: args.save_time_limit,
    };
    let audit = verify(&args.build.engine(&archive, reporter)?, plan, &options);
    match args.format {
        Format::Human => render::verify::print(&audit, reporter),
        Format::Json | Format::Jsonl => render::verify::print_json(&audit, reporter),
    }
    Ok(audit.status())
}
