//! `casebook listen`.

use anyhow::Result;

use super::args::StreamFlag;
use crate::archive::Archive;
use crate::model::Status;
use crate::render::Reporter;
use crate::workflows::listen::listen;

/// Take problems and contests from the Competitive Companion browser extension
#[derive(clap::Args)]
#[command(after_help = "Example:\n  casebook listen\n\n\
Then press the extension's button on the page of a problem or a contest.")]
pub(super) struct Args {
    /// The port; 0 takes any free one [default: the first free one that the extension posts to]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    #[command(flatten)]
    pub format: StreamFlag,
}

pub(super) fn run(args: &Args, reporter: &Reporter) -> Result<Status> {
    listen(&Archive::current()?, args.port, &reporter.cancel, reporter).map(|()| Status::Passed)
}
