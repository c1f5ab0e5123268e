//! `casebook merge`.

use anyhow::Result;

use super::Global;
use crate::report::Status;

/// Join the JSON reports of shards
#[derive(clap::Args)]
pub(super) struct Args {}

pub(super) fn run(_args: &Args, _global: &Global) -> Result<Status> {
    anyhow::bail!("`merge` is not written yet")
}
