//! `casebook record`.

use anyhow::Result;

use super::Global;
use crate::report::Status;

/// Record missing answers
#[derive(clap::Args)]
pub(super) struct Args {}

pub(super) fn run(_args: &Args, _global: &Global) -> Result<Status> {
    anyhow::bail!("`record` is not written yet")
}
