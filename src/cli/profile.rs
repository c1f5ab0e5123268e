//! `casebook profile`.

use std::path::PathBuf;

use anyhow::Result;

use super::args::{BuildFlags, LimitFlags};
use crate::build::Profile;
use crate::engine::{Engine, Request, Setup};
use crate::model::{MAIN, Status, Verdict};
use crate::render::{self, Reporter};
use crate::workflows::profile::profile;

/// Show where a solution spends its time on one case, and draw a flame graph
#[derive(clap::Args)]
#[command(after_help = "Examples:
  casebook profile sum::large/max
  casebook profile ::big --solution a.cpp --cases tests/

It needs Linux, with `perf` and `addr2line`.")]
pub(super) struct Args {
    /// The case; without ::CASE, the problem's largest
    #[arg(value_name = "ID::CASE")]
    case: Option<String>,
    /// Profile this solution in place of the main one: a name, or else a source file
    #[arg(long, value_name = "NAME|FILE")]
    solution: Option<String>,
    /// Take the case from this folder
    #[arg(long, value_name = "DIR")]
    cases: Option<PathBuf>,
    /// Write the flame graph here [default: in target/casebook/profiles/]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    limits: LimitFlags,
}

pub(super) fn run(args: &Args, reporter: &Reporter) -> Result<Status> {
    let mut request = Request {
        filters: args.case.iter().cloned().collect(),
        solutions: args.solution.iter().cloned().collect(),
        overrides: args.limits.overrides(),
        ..Request::default()
    };
    request.overrides.cases.clone_from(&args.cases);
    let archive = request.archive()?;
    let problem = request.one_case(&archive)?;
    let usual = archive.cache.join("profiles").join(format!("{}.svg", problem.id));
    let path = args.output.as_ref().unwrap_or(&usual);
    render::profile::check(path)?;
    let setup = Setup { profile: Profile::Profiled, ..BuildFlags::default().setup(reporter) };
    let engine = Engine::new(&archive, setup)?.for_timing();
    let profile = profile(&engine, problem, args.solution.as_deref().unwrap_or(MAIN))?;
    render::profile::show(&profile, &archive, path, reporter)?;
    // Whatever the verdict, there is a profile if the solution ran.
    Ok(match profile.result.outcome.verdict {
        Verdict::JE => Status::JudgeError,
        Verdict::SKIP => Status::Unusable,
        _ => Status::Passed,
    })
}
