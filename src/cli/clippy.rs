//! `casebook clippy`.

use anyhow::Result;

use super::Session;
use super::flags::SelectFlags;
use crate::engine::Engine;
use crate::model::Status;
use crate::render::problems;
use crate::workflows::clippy::clippy;

/// Run clippy on each problem separately, with the problem's Rust edition
#[derive(clap::Args)]
#[command(after_help = "Example:\n  casebook clippy abc300 -- -D warnings")]
pub(super) struct Args {
    #[command(flatten)]
    select: SelectFlags,
    /// Flags for clippy
    #[arg(last = true, value_name = "FLAGS")]
    flags: Vec<String>,
}

pub(super) fn run(args: &Args, session: &Session) -> Result<Status> {
    let archive = session.archive()?;
    let plan = args.select.request(session)?.select(&archive)?;
    let engine = Engine::new(&archive, session.setup()?)?;
    let lints = clippy(&engine, plan, &args.flags);
    problems::print_lints(&lints, &session.reporter);
    Ok(lints.status())
}
