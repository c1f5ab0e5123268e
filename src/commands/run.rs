//! `casebook run`.

use anyhow::Result;

use super::Global;
use super::args::{Engine, Work};
use super::output::ReportFlags;
use crate::archive::Archive;
use crate::build::Builder;
use crate::execute::{Cancel, sys};
use crate::fault::Fault;
use crate::pipeline::{RunOptions, Which};
use crate::plan::Plan;
use crate::report::{Report, Status};

/// Build what changed, and judge it
#[derive(Clone, clap::Args)]
#[command(after_help = "Examples:
  casebook run                          every problem
  casebook run sum::sample              the cases under cases/sum/sample/
  casebook run --solution a.cpp --cases tests/    any file on any cases, with no archive")]
pub(super) struct Args {
    #[command(flatten)]
    pub work: Work,
    #[command(flatten)]
    engine: Engine,
    /// Skip every case after the first failure
    #[arg(long)]
    fail_fast: bool,
    /// Judge again whenever a source or a case changes
    #[arg(long)]
    watch: bool,
    #[command(flatten)]
    report: ReportFlags,
}

pub(super) fn run(args: &Args, global: &Global) -> Result<Status> {
    let cancel = Cancel::on_signals();
    args.report.check()?;
    if args.watch {
        return super::watch::run(args, global, &args.work.archive()?, &cancel);
    }
    let planned = args.work.archive().and_then(|archive| Ok((args.work.plan(&archive)?, archive)));
    let report = match planned {
        Ok((plan, archive)) => judge(args, global, &archive, plan, &cancel, |_| Ok(()))?,
        // Whoever asked for JSON gets a document, even of a run that could not start.
        Err(error) => {
            let errors = vec![error.downcast().unwrap_or_else(Fault::new)];
            let report = Report { errors, shard: args.work.select.shard, ..Report::default() };
            args.report.write(&report, &mut args.report.terminal())?;
            report
        }
    };
    Ok(report.status())
}

/// Judges a plan, and writes its report. `built` is called before the first case, and again after
/// the last, since a generator is built only when a case needs it.
pub(super) fn judge(
    args: &Args,
    global: &Global,
    archive: &Archive,
    plan: Plan,
    cancel: &Cancel,
    mut built: impl FnMut(&Builder<'_>) -> Result<()>,
) -> Result<Report> {
    let mut terminal = args.report.terminal();
    let pipeline = args.engine.pipeline(archive, cancel);
    let prepared = pipeline.prepare(
        plan,
        &Which::named_or_main(args.work.solutions.clone()),
        &mut terminal,
    )?;
    built(&pipeline.builder)?;
    let options = RunOptions {
        fail_fast: args.fail_fast,
        keep_stderr: args.report.stderr,
        ..args.work.run_options(global, &args.engine)
    };
    let report = pipeline.run(&prepared, &options, &mut terminal)?;
    built(&pipeline.builder)?;
    // A watched run that a change has made stale has nothing to conclude.
    if !report.interrupted || sys::caught_signal().is_some() {
        args.report.write(&report, &mut terminal)?;
    }
    Ok(report)
}
