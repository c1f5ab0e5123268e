//! `casebook verify`.

use anyhow::Result;

use super::Session;
use super::args::formats;
use super::args::{BuildFlags, GroupFlag, LimitFlags, Select};
use crate::archive::Archive;
use crate::model::{Ending, Status};
use crate::render::{DEFAULT_FORMAT, Format, Presentation, ReportKind};
use crate::render::{Invocation, Report, Verbosity};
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
    #[arg(long, default_value = DEFAULT_FORMAT, value_parser = formats(ReportKind::Verify))]
    format: &'static Format,
    /// Show every finding
    #[arg(short, long)]
    verbose: bool,
}

impl Args {
    pub(super) fn presentation(&self) -> Presentation {
        Presentation {
            kind: ReportKind::Verify,
            format: self.format,
            verbosity: Verbosity::of_verbose_flag(self.verbose),
            invocation: Invocation::repeating(self.limits.repeated(&self.build)),
        }
    }
}

pub(super) fn run(args: &Args, session: &Session) -> Result<Status> {
    let reporter = &session.reporter;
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
    let audit = verify(&args.build.engine(&archive, session)?, plan, &options);
    reporter.finish(&Report::of_verify(&audit, &reporter.wording));
    Ok(audit.status())
}
