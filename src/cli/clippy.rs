//! `casebook clippy`.

use anyhow::Result;

use super::Session;
use super::args::{BuildFlags, Select};
use crate::archive::{Archive, Overrides};
use crate::model::{BuildError, Stage, Status};
use crate::render::problems;
use crate::support::Diagnostic;

/// Run clippy on each problem alone, in its own edition
#[derive(clap::Args)]
#[command(after_help = "Example:\n  casebook clippy abc300 -- -D warnings")]
pub(super) struct Args {
    #[command(flatten)]
    select: Select,
    /// Flags for clippy
    #[arg(last = true, value_name = "FLAGS")]
    flags: Vec<String>,
}

pub(super) fn run(args: &Args, session: &Session) -> Result<Status> {
    let reporter = &session.reporter;
    let archive = Archive::current()?;
    let plan = args.select.request(Overrides::default()).plan(&archive)?;
    let engine = BuildFlags::default().engine(&archive, session)?;
    let mut errors = Vec::from_iter(plan.errors.into_iter().map(|it| it.within(&archive.root)));
    let (mut warned, mut refused) = (0, 0);
    for said in engine.map(Stage::Build, &plan.problems, |executor, problem| {
        engine.builder.clippy(executor, problem, &args.flags)
    }) {
        match said {
            Ok(words) => warned += problems::lints(&words, reporter),
            Err(BuildError::Compile(error)) => refused += problems::lints(&error.log, reporter),
            Err(error) => errors.push(Diagnostic::new(error)),
        }
    }
    errors.dedup();
    reporter.errors(&errors);
    problems::linted(plan.problems.len(), warned, refused, reporter);
    Ok(Status::of_all(
        (refused > 0).then_some(Status::Failed).into_iter(),
        &errors,
        engine.cancel.is_set(),
    ))
}
