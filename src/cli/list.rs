//! `casebook list`.

use anyhow::Result;

use super::Session;
use super::args::Select;
use super::args::formats;
use crate::archive::{Archive, Overrides};
use crate::model::{Problem, Status};
use crate::render::{DEFAULT_FORMAT, Format, Presentation, ReportKind};
use crate::render::{Report, Verbosity};

/// List problems with their titles, tags and numbers of cases, without building anything
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  casebook list\n  casebook list --tag graphs --format json")]
pub(super) struct Args {
    #[command(flatten)]
    select: Select,
    /// The form of the list
    #[arg(long, default_value = DEFAULT_FORMAT, value_parser = formats(ReportKind::List))]
    format: &'static Format,
    /// Name each case too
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
    let reporter = &session.reporter;
    let archive = Archive::current()?;
    let plan = args.select.request(Overrides::default()).plan(&archive)?;
    let errors = plan
        .errors
        .into_iter()
        .chain(plan.problems.iter().flat_map(Problem::errors));
    let errors = Vec::from_iter(errors.map(|error| error.within(&archive.root)));
    let report = Report::of_list(&plan.problems, &errors);
    reporter.finish(&report);
    Ok(report.status)
}
