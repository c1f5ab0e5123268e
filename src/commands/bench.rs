//! `casebook bench`.

use anyhow::Result;

use super::Global;
use crate::report::Status;

/// Time solutions repeatedly
#[derive(clap::Args)]
pub(super) struct Args {}

pub(super) fn run(_args: &Args, _global: &Global) -> Result<Status> {
    anyhow::bail!("`bench` is not written yet")
}
