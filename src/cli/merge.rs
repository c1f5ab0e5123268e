//! `casebook merge`.

use std::path::PathBuf;

use anyhow::Result;

use super::Session;
use super::report_flags::ReportFlags;
use crate::model::Status;
use crate::render::Report;
use crate::workflows::merge::merge;

/// Join the JSON reports of shards
#[derive(clap::Args)]
#[command(after_help = "Example:
  casebook run --shard 1/2 --format json > 1.json
  casebook run --shard 2/2 --format json > 2.json
  casebook merge 1.json 2.json --html report.html")]
pub(super) struct Args {
    /// The output of `run --shard K/N --format json`, for each K; or the report of one whole run
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    #[command(flatten)]
    pub report: ReportFlags,
}

pub(super) fn run(args: &Args, session: &Session) -> Result<Status> {
    let reporter = &session.reporter;
    args.report.ensure_writable()?;
    let report = Report::of_saved_run(&merge(&args.files)?);
    reporter.replay(&report);
    args.report.write(&report, reporter)?;
    Ok(report.status)
}
