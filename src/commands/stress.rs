//! `casebook stress`.

use anyhow::Result;

use super::Global;
use crate::report::Status;

/// Search for a failing input
#[derive(clap::Args)]
pub(super) struct Args {}

pub(super) fn run(_args: &Args, _global: &Global) -> Result<Status> {
    anyhow::bail!("`stress` is not written yet")
}
