//! `casebook listen`.

use anyhow::Result;

use super::Session;
use super::flags::format_parser;
use crate::model::Status;
use crate::render::{DEFAULT_FORMAT, Format, Presentation, ReportKind};
use crate::workflows::listen::listen;

/// Take problems and contests from the Competitive Companion browser extension
#[derive(clap::Args)]
#[command(after_help = "Example:\n  casebook listen\n\n\
Then press the extension's button on the page of a problem or a contest.")]
pub(super) struct Args {
    /// The port; 0 takes any free one [default: the first free one that the extension posts to]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// Text, or one event a line as JSON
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
    listen(&archive, args.port, &session.cancel, &session.reporter)?;
    Ok(Status::Passed)
}
