//! `casebook record`.

use anyhow::Result;

use super::args::{BuildFlags, LimitFlags, Select, StreamFlag};
use crate::archive::Archive;
use crate::model::Status;
use crate::render::{Reporter, recording};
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
    #[command(flatten)]
    pub format: StreamFlag,
}

pub(super) fn run(args: &Args, reporter: &Reporter) -> Result<Status> {
    let archive = Archive::current()?;
    let plan = args
        .select
        .request(args.limits.overrides())
        .plan(&archive)?;
    let recorded = record(
        &args.build.engine(&archive, reporter)?,
        plan,
        args.solution.clone(),
        args.replace,
    )?;
    recording::print(&recorded, reporter);
    Ok(recorded.status())
}
