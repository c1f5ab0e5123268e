//! `casebook profile`.

use std::path::PathBuf;

use anyhow::Result;

use super::Session;
use super::args::{LimitFlags, OneCase, SandboxFlag};
use crate::build::Profile;
use crate::engine::{Engine, Setup};
use crate::model::{MAIN, Status, Verdict};
use crate::render::{self};
use crate::workflows::profile::profile;

/// Show where a solution spends its time on one case, and draw a flame graph
#[derive(clap::Args)]
#[command(after_help = "Examples:
  casebook profile sum::large/max
  casebook profile ::big --solution a.cpp --cases tests/

Without ::CASE it takes the largest input. It needs Linux, with `perf` and `addr2line`.")]
pub(super) struct Args {
    #[command(flatten)]
    case: OneCase,
    /// Write the flame graph here [default: in target/casebook/profiles/]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    limits: LimitFlags,
    #[command(flatten)]
    sandbox: SandboxFlag,
}

pub(super) fn run(args: &Args, session: &Session) -> Result<Status> {
    let reporter = &session.reporter;
    let request = args.case.request(args.limits.overrides());
    let archive = request.archive()?;
    let problem = request.one_problem(&archive)?;
    let other = Some(args.case.solution()).filter(|name| *name != MAIN);
    let other =
        other.map(|name| format!("-{}", name.replace(|it: char| !it.is_alphanumeric(), "_")));
    let usual = archive.cache.join(format!(
        "profiles/{}{}.svg",
        problem.id,
        other.unwrap_or_default()
    ));
    let path = args.output.as_ref().unwrap_or(&usual);
    render::profile::check(path)?;
    let setup = Setup {
        profile: Profile::Profiled,
        ..args.sandbox.alone().setup(session)
    };
    let engine = Engine::new(&archive, setup)?;
    let profile = profile(&engine, problem, args.case.solution())?;
    render::profile::show(&profile, &archive, path, reporter)?;
    // Whatever the verdict, there is a profile if the solution ran.
    Ok(match profile.result.outcome.verdict {
        Verdict::JE => Status::JudgeError,
        Verdict::SKIP => Status::Unusable,
        _ => Status::Passed,
    })
}
