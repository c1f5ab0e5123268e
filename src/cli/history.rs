//! `casebook history`.

use std::num::NonZeroUsize;

use anyhow::Result;

use super::Session;
use super::flags::{format_parser, parse_positive};
use crate::model::{Event, Observer, Status};
use crate::render::{DEFAULT_FORMAT, Format, Presentation, Report, ReportKind};
use crate::workflows::memory::history::history;

/// List the latest runs, with their commits, times and scores
#[derive(clap::Args)]
#[command(after_help = "Examples:
  casebook history                      the latest runs
  casebook history tour --format json   the runs of one problem, for a script")]
pub(super) struct Args {
    /// A problem's id, or a part of an id [default: the problem of the current folder, or all]
    id: Option<String>,
    /// How many runs to list
    #[arg(long, value_name = "N", default_value = "20", value_parser = parse_positive)]
    limit: NonZeroUsize,
    /// The format of the list
    #[arg(long, default_value = DEFAULT_FORMAT, value_parser = format_parser(ReportKind::History))]
    format: &'static Format,
}

impl Args {
    pub(super) fn presentation(&self) -> Presentation {
        Presentation {
            kind: ReportKind::History,
            format: self.format,
            ..Presentation::default()
        }
    }
}

pub(super) fn run(args: &Args, session: &Session) -> Result<Status> {
    let mut request = session.request()?;
    request.filters.extend(args.id.clone());
    let history = history(&request, args.limit.get())?;
    for warning in &history.warnings {
        session.reporter.observe(Event::Warning(warning));
    }
    let report = Report::of_history(history.runs);
    session.reporter.finish(&report);
    Ok(report.status)
}
