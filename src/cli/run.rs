//! `casebook run`.

use std::path::PathBuf;

use anyhow::Result;

use super::Session;
use super::flags::{BuildFlags, GroupFlag, JudgeFlags};
use super::report_flags::ReportFlags;
use crate::engine::{RunOptions, Setup};
use crate::model::{RunResults, Status};
use crate::render::{Invocation, Presentation, Report};
use crate::workflows;

/// Build what changed, and judge it
#[derive(clap::Args)]
#[command(after_help = "Examples:
  casebook run                          every problem
  casebook run sum::sample              the cases under cases/sum/sample/
  casebook run --solution a.cpp --cases tests/    any file on any cases, with no archive")]
pub(super) struct Args {
    #[command(flatten)]
    judge: JudgeFlags,
    #[command(flatten)]
    build: BuildFlags,
    /// Skip every case after the first failure
    #[arg(long)]
    fail_fast: bool,
    #[command(flatten)]
    groups: GroupFlag,
    /// If a case is stopped at its time limit, run it again with ten times the limit
    #[arg(long)]
    overtime: bool,
    /// Save each case's input and output in this folder, for a visualiser
    #[arg(long, value_name = "DIR")]
    save_outputs: Option<PathBuf>,
    /// In an optimisation problem, do not update the saved best scores
    #[arg(long)]
    no_save_best: bool,
    /// Judge again whenever a source or a case changes
    // A later round judges only some problems, so its table must not replace that of all.
    #[arg(long, conflicts_with = "readme")]
    watch: bool,
    /// Also judge the solutions of this git revision, and say whether the scores have improved
    #[arg(
        long,
        value_name = "REV",
        conflicts_with_all = ["watch", "fail_fast", "group_fail_fast", "save_outputs"]
    )]
    against: Option<String>,
    #[command(flatten)]
    report: ReportFlags,
}

impl Args {
    pub(super) fn presentation(&self) -> Presentation {
        Presentation {
            invocation: Invocation::repeating(
                self.judge.flags_to_repeat(self.build.flags_to_repeat()),
            ),
            ..self.report.presentation()
        }
    }

    fn options(&self) -> RunOptions {
        RunOptions {
            fail_fast: self.fail_fast,
            keep_stderr: self.report.stderr,
            cutoff_policy: self.groups.cutoff_policy(),
            // A score that was reached under other limits might be impossible under the problem's
            // own limits.
            stores_best_scores: !self.no_save_best && !self.judge.limits.overrides_a_limit(),
        }
    }

    fn setup<'a>(&self, session: &'a Session) -> Result<Setup<'a>> {
        Ok(Setup {
            overtime: self.overtime,
            wants_origin: self.report.shows_origin(),
            save_outputs: self.save_outputs.clone(),
            ..self.build.setup(session)?
        })
    }
}

pub(super) fn run(args: &Args, session: &Session) -> Result<Status> {
    args.report.ensure_writable()?;
    if args.watch {
        return watch(args, session);
    }
    if let Some(revision) = &args.against {
        return run_against(args, revision, session);
    }
    // Whoever asked for JSON gets a document, even of a run that could not start.
    let results = judge(args, session).unwrap_or_else(|error| RunResults {
        errors: vec![error.into()],
        shard: args.judge.select.shard,
        ..RunResults::default()
    });
    let report = Report::of_run(&results, &session.reporter.wording);
    args.report.write(&report, &session.reporter)?;
    Ok(report.status)
}

fn judge(args: &Args, session: &Session) -> Result<RunResults> {
    let request = args.judge.request(session)?;
    let archive = request.archive()?;
    workflows::run::run(&archive, &request, args.setup(session)?, args.options())
}

fn run_against(args: &Args, revision: &str, session: &Session) -> Result<Status> {
    let request = args.judge.request(session)?;
    let archive = request.archive()?;
    let setup = args.setup(session)?;
    let (results, scores) =
        workflows::run_against::run_against(&archive, &request, setup, args.options(), revision)?;
    let mut report = Report::of_run(&results, &session.reporter.wording);
    report.scores_against = Some(scores);
    args.report.write(&report, &session.reporter)?;
    Ok(report.status)
}

fn watch(args: &Args, session: &Session) -> Result<Status> {
    let request = args.judge.request(session)?;
    // The current folder may be replaced while it is watched, so the page gets an absolute path.
    let report_flags = args.report.with_paths_in(&request.folder);
    let show = |results: &RunResults| {
        let report = Report::of_run(results, &session.reporter.wording);
        report_flags.write(&report, &session.reporter)
    };
    workflows::watch::watch(&request, &args.setup(session)?, args.options(), show)?;
    Ok(Status::Passed)
}
