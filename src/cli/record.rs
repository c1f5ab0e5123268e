//! `casebook record`.

use anyhow::Result;

use super::Session;
use super::flags::{BuildFlags, LimitFlags, SelectFlags, format_parser};
use crate::engine::Engine;
use crate::model::Status;
use crate::render::{DEFAULT_FORMAT, Format, Presentation, ReportKind, recording};
use crate::workflows::record::record;

/// Record the missing answers of cases, and the checksums of generated cases
#[derive(clap::Args)]
#[command(after_help = "Examples:
  casebook record sum --solution brute       answers for the inputs that have none
  casebook record sum::large/max --replace   a new answer for this one case")]
pub(super) struct Args {
    #[command(flatten)]
    select: SelectFlags,
    /// The solution whose output becomes the answer; a generated case uses its `answer_from`
    /// [default: main]
    #[arg(long, value_name = "NAME|FILE")]
    solution: Option<String>,
    /// Also replace the answers and checksums that the selected cases have
    #[arg(long, requires = "filters")]
    replace: bool,
    #[command(flatten)]
    limits: LimitFlags,
    #[command(flatten)]
    build: BuildFlags,
    /// The format of the output: text, or one JSON event per line
    #[arg(
        long,
        default_value = DEFAULT_FORMAT,
        value_parser = format_parser(ReportKind::EventsOnly)
    )]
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
    let archive = session.archive()?;
    let mut request = args.select.request(session)?;
    request.overrides.settings = args.limits.settings();
    request.solutions.extend(args.solution.clone());
    let plan = request.select(&archive)?;
    let engine = Engine::new(&archive, args.build.setup(session)?)?;
    let recorded = record(&engine, plan, args.solution.clone(), args.replace)?;
    recording::print_result(&recorded, &session.reporter);
    Ok(recorded.status())
}
