//! `casebook profile`.

use std::path::PathBuf;

use anyhow::Result;

use super::Session;
use super::flags::{LimitFlags, OneCase, SandboxFlag};
use crate::build::Profile;
use crate::engine::{Engine, Setup};
use crate::model::Status;
use crate::render;
use crate::workflows::profile::{default_flame_graph_path, profile};

/// Show where a solution spends its time on one case, and draw a flame graph
#[derive(clap::Args)]
#[command(after_help = "Examples:
  casebook profile sum::large/max
  casebook profile ::big --solution a.cpp --cases tests/

Without ::CASE it uses the largest input. It needs Linux, with `perf` and `addr2line`.")]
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
    let request = args.case.request(args.limits.settings(), session)?;
    let archive = request.archive()?;
    let problem = request.select(&archive)?.into_only_problem(&archive)?;
    let solution = args.case.solution();
    let path = match &args.output {
        Some(path) => path.clone(),
        None => default_flame_graph_path(&archive, &problem.shared.id, solution),
    };
    render::profile::ensure_flame_graph_writable(&path)?;

    let setup = Setup {
        profile: Profile::Profiled,
        ..args.sandbox.setup(session)?
    };
    let engine = Engine::new(&archive, setup)?;
    let profile = profile(&engine, problem, solution)?;
    render::profile::print_and_draw(&profile, &archive, &path, &session.reporter)?;
    Ok(profile.status())
}
