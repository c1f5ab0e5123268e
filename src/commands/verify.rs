//! `casebook verify`.

use anyhow::Result;

use super::Global;
use crate::report::Status;

/// Audit problems
#[derive(clap::Args)]
pub(super) struct Args {}

pub(super) fn run(_args: &Args, _global: &Global) -> Result<Status> {
    anyhow::bail!("`verify` is not written yet")
}
