//! `casebook record`.

use anyhow::Result;

use super::Session;
use super::args::formats;
use super::args::{BuildFlags, LimitFlags, Select};
use crate::archive::Archive;
use crate::model::Status;
use crate::render::recording;
use crate::render::{DEFAULT_FORMAT, Format, Presentation, ReportKind};
use crate::workflows::record::record;

/// Record the answers that cases lack, and the checksums of generated cases
#[derive(clap::Args)]
#[command(after_help = "Examples:
  casebook record sum --solution brute       answers for the inputs that have none
  casebook record sum::large/max --replace   a new answer for this one case")]
pub(super) struct Args {
    #[command(flatten)]
    select: Select,
    /// The solution whose output becomes the answer; a generated case names its own [default: main]
    #[arg(long, value_name = "NAME|FILE")]
    solution: Option<String>,
    /// Also replace the answers and checksums that the selected cases have
    #[arg(long, requires = "filters")]
    replace: bool,
    #[command(flatten)]
    limits: LimitFlags,
    #[command(flatten)]
    build: BuildFlags,
    /// Text, or one event a line as JSON
    #[arg(long, default_value = DEFAULT_FORMAT, value_parser = formats(ReportKind::EventsOnly))]
    format: &'static Format,
}

impl Args {
    pub(super) fn presentation(&self) -> Presentation {
        Presentation {
            kind: ReportKind::EventsOnly,
            format: self.format,
            ..Presentation::default()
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
    let recorded = record(
        &args.build.engine(&archive, session)?,
        plan,
        args.solution.clone(),
        args.replace,
    )?;
    recording::print(&recorded, reporter);
    Ok(recorded.status())
}
