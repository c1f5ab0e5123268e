//! `casebook solve`.

use anyhow::Result;

use super::args::{BuildFlags, OneProblem};
use crate::archive::{Archive, Overrides};
use crate::model::{MAIN, Status};
use crate::render::Reporter;
use crate::workflows::solve::solve;

/// Run a solution from standard input to standard output, unjudged and without limits
#[derive(clap::Args)]
#[command(after_help = "Example:\n  casebook solve sum < input.txt > output.txt")]
pub(super) struct Args {
    #[command(flatten)]
    problem: OneProblem,
    /// Run this solution in place of the main one: a name, or else a source file
    #[arg(long, value_name = "NAME|FILE")]
    solution: Option<String>,
    /// Build with overflow checks and debug assertions
    #[arg(long)]
    checked: bool,
}

pub(super) fn run(args: &Args, reporter: &Reporter) -> Result<Status> {
    let archive = Archive::current()?;
    let problem = args.problem.load(&archive, &Overrides::default())?;
    let engine = BuildFlags { jobs: None, checked: args.checked }.engine(&archive, reporter)?;
    match solve(&engine, problem, args.solution.as_deref().unwrap_or(MAIN))? {}
}
