//! `casebook verify`.

use anyhow::Result;

use super::Session;
use super::flags::{BuildFlags, GroupFlag, LimitFlags, SelectFlags, format_parser};
use crate::engine::Engine;
use crate::model::{CutoffPolicy, Status};
use crate::render::{
    DEFAULT_FORMAT, Format, Invocation, Presentation, Report, ReportKind, Verbosity,
};
use crate::workflows::verify::{VerifyOptions, verify};

/// Check problems: inputs are valid, answers pass, and solutions get their expected verdicts and
/// points
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  casebook verify\n  casebook verify gcj2013/treasure")]
pub(super) struct Args {
    #[command(flatten)]
    select: SelectFlags,
    /// Check only this solution: a name or a source file; may be repeated
    #[arg(long = "solution", value_name = "NAME|FILE")]
    solutions: Vec<String>,
    #[command(flatten)]
    groups: GroupFlag,
    /// Derive a time limit for each problem that has none, and save it in problem.toml
    #[arg(long, conflicts_with_all = ["time_limit", "checked"])]
    save_time_limit: bool,
    #[command(flatten)]
    limits: LimitFlags,
    #[command(flatten)]
    build: BuildFlags,
    /// The format of the report on standard output
    #[arg(long, default_value = DEFAULT_FORMAT, value_parser = format_parser(ReportKind::Verify))]
    format: &'static Format,
    /// Show every finding
    #[arg(short, long)]
    verbose: bool,
}

impl Args {
    pub(super) fn presentation(&self) -> Presentation {
        let flags = [self.limits.flags_to_repeat(), self.build.flags_to_repeat()].concat();
        Presentation {
            kind: ReportKind::Verify,
            format: self.format,
            verbosity: Verbosity::of_verbose_flag(self.verbose),
            invocation: Invocation::repeating(flags),
        }
    }
}

pub(super) fn run(args: &Args, session: &Session) -> Result<Status> {
    let archive = session.archive()?;
    let mut request = args.select.request(session)?;
    request.overrides.settings = args.limits.settings();
    request.solutions.clone_from(&args.solutions);
    let plan = request.select(&archive)?;
    let options = VerifyOptions {
        solutions: args.solutions.clone(),
        has_all_cases: !request.names_cases(),
        cutoff_policy: args
            .groups
            .cutoff_policy()
            .unwrap_or(CutoffPolicy::AsStated),
        save_time_limit: args.save_time_limit,
    };

    let engine = Engine::new(&archive, args.build.setup(session)?)?;
    let audit = verify(&engine, plan, &options);
    let report = Report::of_verify(&audit, &session.reporter.wording);
    session.reporter.finish(&report);
    Ok(report.status)
}
