//! `casebook add`.

use anyhow::Result;

use super::Global;
use crate::report::Status;

/// Add a case
#[derive(clap::Args)]
pub(super) struct Args {}

pub(super) fn run(_args: &Args, _global: &Global) -> Result<Status> {
    anyhow::bail!("`add` is not written yet")
}
