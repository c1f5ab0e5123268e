//! `casebook run`.

use std::path::PathBuf;

use anyhow::Result;

use super::Session;
use super::args::{BuildFlags, GroupFlag, Work};
use super::output::ReportFlags;
use crate::engine::{Engine, Outputs, RunOptions, Setup, Which};
use crate::model::{RunResults, Status};
use crate::render::{Invocation, Presentation, Report};
use crate::workflows::watch::watch;

/// Build what changed, and judge it
#[derive(Clone, clap::Args)]
#[command(after_help = "Examples:
  casebook run                          every problem
  casebook run sum::sample              the cases under cases/sum/sample/
  casebook run --solution a.cpp --cases tests/    any file on any cases, with no archive")]
pub(super) struct Args {
    #[command(flatten)]
    work: Work,
    #[command(flatten)]
    build: BuildFlags,
    /// Skip every case after the first failure
    #[arg(long)]
    fail_fast: bool,
    #[command(flatten)]
    groups: GroupFlag,
    /// Run each case that is stopped at its time limit again, for up to ten times as long
    #[arg(long)]
    overtime: bool,
    /// Save each case's input and output in this folder, for a visualiser
    #[arg(long, value_name = "DIR")]
    save_outputs: Option<PathBuf>,
    /// In an optimisation problem, leave the stored best scores as they are
    #[arg(long)]
    no_save_best: bool,
    /// Judge again whenever a source or a case changes
    #[arg(long)]
    watch: bool,
    #[command(flatten)]
    report: ReportFlags,
}

impl Args {
    pub(super) fn presentation(&self) -> Presentation {
        Presentation {
            invocation: Invocation::repeating(self.work.repeated(&self.build)),
            ..self.report.presentation()
        }
    }
}

pub(super) fn run(args: &Args, session: &Session) -> Result<Status> {
    let reporter = &session.reporter;
    args.report.ensure_writable()?;
    let (request, options) = (
        args.work.request(),
        RunOptions {
            fail_fast: args.fail_fast,
            keep_stderr: args.report.stderr,
            ending: args.groups.ending(),
            // A best from under other limits might be out of every solution's reach.
            keep_bests: !args.no_save_best
                && args.work.limits.time_limit.is_none()
                && args.work.limits.memory_limit.is_none(),
        },
    );
    let conclude = |report: &RunResults| {
        let document = Report::of_run(report, &reporter.wording);
        args.report
            .write(&document, reporter)
            .map(|()| document.status)
    };
    let setup = Setup {
        overtime: args.overtime,
        outputs: args.save_outputs.clone().map(Outputs),
        ..args.build.setup(session)
    };
    if args.watch {
        return watch(&request, &setup, options, |it| conclude(it).map(drop))
            .map(|()| Status::Passed);
    }
    let report = request.archive().and_then(|archive| {
        let (plan, engine) = (request.plan(&archive)?, Engine::new(&archive, setup)?);
        Ok(engine.run(
            &engine.prepare(plan, &Which::named_or_main(request.solutions.clone())),
            options,
        ))
    });
    // Whoever asked for JSON gets a document, even of a run that could not start.
    conclude(&report.unwrap_or_else(|error| RunResults {
        errors: vec![error.into()],
        shard: request.shard,
        ..RunResults::default()
    }))
}
