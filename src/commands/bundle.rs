//! `casebook bundle`.

use anyhow::Result;

use super::Global;
use crate::report::Status;

/// Make one source file to submit
#[derive(clap::Args)]
pub(super) struct Args {}

pub(super) fn run(_args: &Args, _global: &Global) -> Result<Status> {
    anyhow::bail!("`bundle` is not written yet")
}
