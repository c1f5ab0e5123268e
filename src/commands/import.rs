//! `casebook import`.

use anyhow::Result;

use super::Global;
use crate::report::Status;

/// Take a problem from another tool's package
#[derive(clap::Args)]
pub(super) struct Args {}

pub(super) fn run(_args: &Args, _global: &Global) -> Result<Status> {
    anyhow::bail!("`import` is not written yet")
}
