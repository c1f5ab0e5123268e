//! `casebook verify`.

use anyhow::Result;

use super::Display;
use super::args::{BuildFlags, LimitFlags, Select};
use crate::archive::Archive;
use crate::model::Status;
use crate::render::{self, Reporter, Verbosity, View};
use crate::workflows::verify::verify;

/// Audit problems: inputs are valid, answers pass, and every solution gets its expected verdict
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  casebook verify\n  casebook verify gcj2013/treasure")]
pub(super) struct Args {
    #[command(flatten)]
    select: Select,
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
        let view = if self.format == Format::Jsonl { View::Events } else { View::Quiet };
        Display {
            view,
            verbosity: Verbosity { all_cases: self.verbose, stderr: false },
            flags: self.limits.repeated(&self.build),
        }
    }
}

pub(super) fn run(args: &Args, reporter: &Reporter) -> Result<Status> {
    let archive = Archive::current()?;
    let plan = args.select.request(args.limits.overrides()).plan(&archive)?;
    let complete = !args.select.filters.iter().any(|filter| filter.contains("::"));
    let audit = verify(&args.build.engine(&archive, reporter)?, plan, complete);
    match args.format {
        Format::Human => render::verify::print(&audit, reporter),
        Format::Json | Format::Jsonl => render::verify::print_json(&audit, reporter),
    }
    Ok(audit.status())
}
