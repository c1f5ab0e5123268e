//! `casebook run`.

use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::Session;
use super::flags::{BuildFlags, GroupFlag, JudgeFlags};
use super::report_flags::ReportFlags;
use crate::engine::{RunOptions, Setup};
use crate::model::{RunResults, Status};
use crate::render::{Invocation, Presentation, Report};
use crate::workflows;
use crate::workflows::memory::history::RunLabels;
use crate::workflows::memory::{Memory, MemoryOptions};

/// Build what changed, and judge it
#[derive(clap::Args)]
#[command(after_help = "Examples:
  casebook run                          every problem
  casebook run sum::sample              the cases under cases/sum/sample/
  casebook run --failed                 the cases that failed when they last ran
  casebook run --solution a.cpp --cases tests/    any file on any cases, with no archive")]
pub(super) struct Args {
    #[command(flatten)]
    judge: JudgeFlags,
    #[command(flatten)]
    build: BuildFlags,
    /// Judge only the cases that failed when they last ran
    #[arg(long, conflicts_with = "readme")]
    failed: bool,
    /// Reuse each earlier pass whose programs, files and settings are unchanged
    #[arg(long, conflicts_with = "readme")]
    changed: bool,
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
        conflicts_with_all = ["watch", "failed", "changed", "fail_fast", "group_fail_fast", "save_outputs"]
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

    fn memory(&self) -> Memory {
        let variables = self.judge.limits.settings().env.unwrap_or_default();
        let mut flags = self.judge.flags_to_repeat(self.build.flags_to_repeat());
        flags.retain(|flag| !flag.starts_with("--env="));
        Memory::new(MemoryOptions {
            selects_failures: self.failed,
            reuses_passes: self.changed,
            labels: RunLabels {
                env: variables.0,
                flags,
            },
        })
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
    match judge_and_show(args, session) {
        Ok(shown) => shown,
        // Whoever asked for JSON gets a document, even of a run that could not start.
        Err(error) => {
            let results = RunResults {
                errors: vec![error.into()],
                shard: args.judge.select.shard,
                ..RunResults::default()
            };
            show(args, session, &results)
        }
    }
}

/// Writes the report of a run, and returns its status.
fn show(args: &Args, session: &Session, results: &RunResults) -> Result<Status> {
    let report = Report::of_run(results, &session.reporter.wording);
    args.report.write(&report, &session.reporter)?;
    Ok(report.status)
}

/// Returns the result of [`show`]. The outer error is one that keeps the run from starting.
fn judge_and_show(args: &Args, session: &Session) -> Result<Result<Status>> {
    workflows::run::run_and_remember(
        &args.judge.request(session)?,
        args.setup(session)?,
        args.options(),
        &mut args.memory(),
        |results| show(args, session, results),
    )
}

fn run_against(args: &Args, revision: &str, session: &Session) -> Result<Status> {
    ensure!(
        !revision.contains(".."),
        "`run --against` takes one git revision; only `bench` takes a range of commits"
    );
    workflows::run_against::run_against(
        &args.judge.request(session)?,
        args.setup(session)?,
        args.options(),
        revision,
        &mut args.memory(),
        |results, scores| {
            let mut report = Report::of_run(results, &session.reporter.wording);
            report.scores_against = Some(scores);
            args.report.write(&report, &session.reporter)?;
            Ok(report.status)
        },
    )?
}

fn watch(args: &Args, session: &Session) -> Result<Status> {
    let request = args.judge.request(session)?;
    // The current folder may be replaced while it is watched, so the page gets an absolute path.
    let report_flags = args.report.with_paths_in(&request.folder);
    let show = |results: &RunResults| {
        let report = Report::of_run(results, &session.reporter.wording);
        report_flags.write(&report, &session.reporter)
    };
    let setup = args.setup(session)?;
    workflows::watch::watch(&request, &setup, args.options(), args.memory(), show)?;
    Ok(Status::Passed)
}
