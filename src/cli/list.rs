//! `casebook list`.

use anyhow::Result;

use super::Session;
use super::flags::{SelectFlags, format_parser};
use crate::model::Status;
use crate::render::{DEFAULT_FORMAT, Format, Presentation, Report, ReportKind, Verbosity};

/// List problems with their titles, tags and numbers of cases, without building anything
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  casebook list\n  casebook list --tag graphs --format json")]
pub(super) struct Args {
    #[command(flatten)]
    select: SelectFlags,
    /// The format of the list
    #[arg(long, default_value = DEFAULT_FORMAT, value_parser = format_parser(ReportKind::List))]
    format: &'static Format,
    /// Also list each case
    #[arg(short, long)]
    verbose: bool,
}

impl Args {
    pub(super) fn presentation(&self) -> Presentation {
        Presentation {
            kind: ReportKind::List,
            format: self.format,
            verbosity: Verbosity::of_verbose_flag(self.verbose),
            ..Presentation::default()
        }
    }
}

pub(super) fn run(args: &Args, session: &Session) -> Result<Status> {
    let archive = session.archive()?;
    let plan = args.select.request(session)?.select(&archive)?;
    let report = Report::of_list(&plan, &archive);
    session.reporter.finish(&report);
    Ok(report.status)
}
