//! `casebook listen`.

use anyhow::Result;

use super::Global;
use crate::report::Status;

/// Take problems from the browser
#[derive(clap::Args)]
pub(super) struct Args {}

pub(super) fn run(_args: &Args, _global: &Global) -> Result<Status> {
    anyhow::bail!("`listen` is not written yet")
}
