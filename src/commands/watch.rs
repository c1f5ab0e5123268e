//! `casebook run --watch`.

use anyhow::Result;

use super::Global;
use crate::archive::Archive;
use crate::execute::Cancel;
use crate::report::Status;

pub(super) fn run(
    _args: &super::run::Args,
    _global: &Global,
    _archive: Archive,
    _cancel: &Cancel,
) -> Result<Status> {
    anyhow::bail!("`--watch` is not written yet")
}
