//! `casebook bundle` and `casebook submit`.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::Session;
use super::args::{OneProblem, SandboxFlag};
use crate::archive::{Archive, Overrides};
use crate::model::{Edition, MAIN, Problem, Status};
use crate::render::{self};
use crate::workflows::bundle::{self, Bundled, Options};
use crate::workflows::submit::Submission;

/// Make one source file to submit, after compiling and judging it
#[derive(clap::Args)]
#[command(after_help = "Examples:
  casebook bundle sum -o submit.rs
  casebook bundle sum | xclip -selection clipboard")]
pub(super) struct Args {
    #[command(flatten)]
    problem: OneProblem,
    /// Write to this file, which must be new or an unedited bundle [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    flags: Flags,
}

/// Bundle a solution, judge it, and hand it to the command under [submit] in runner.toml
#[derive(clap::Args)]
#[command(after_help = "Example:\n  casebook submit sum\n\n\
With `command = [\"oj\", \"submit\", \"{url}\", \"{file}\"]`, that runs oj. casebook itself logs in nowhere.")]
pub(super) struct Submit {
    #[command(flatten)]
    problem: OneProblem,
    #[command(flatten)]
    flags: Flags,
}

#[derive(clap::Args)]
struct Flags {
    /// Bundle this registered solution
    #[arg(long, value_name = "NAME", default_value = MAIN)]
    solution: String,
    /// Require only this edition, not both 2021 and 2024
    #[arg(long, value_name = "YEAR")]
    edition: Option<Edition>,
    /// Compile the bundle, but do not judge it
    #[arg(long)]
    no_judge: bool,
    #[command(flatten)]
    sandbox: SandboxFlag,
}

impl Flags {
    /// A bundle that has passed. Why one has not is said.
    fn bundle(
        &self,
        archive: &Archive,
        problem: Problem,
        session: &Session,
    ) -> Result<Result<Bundled, Status>> {
        let reporter = &session.reporter;
        let options = Options {
            solution: &self.solution,
            edition: self.edition,
            judge: !self.no_judge,
        };
        let engine = self.sandbox.alone().engine(archive, session)?;
        let bundled = bundle::bundle(&engine, problem, &options)?;
        if bundled.status() == Status::Passed && !engine.cancel.is_set() {
            return Ok(Ok(bundled));
        }
        render::bundle::refused(&bundled, reporter);
        Ok(Err(bundled.status()))
    }
}

pub(super) fn run(args: &Args, session: &Session) -> Result<Status> {
    let reporter = &session.reporter;
    let archive = Archive::current()?;
    let output = args
        .output
        .as_deref()
        .filter(|path| *path != Path::new("-"));
    output
        .map(|path| bundle::ensure_replaceable(&archive, path))
        .transpose()?;
    let problem = args.problem.load(&archive, &Overrides::default())?;
    let bundled = match args.flags.bundle(&archive, problem, session)? {
        Ok(bundled) => bundled,
        Err(status) => return Ok(status),
    };
    match output {
        Some(path) => bundle::save(&archive, path, &bundled.bundle)?,
        None => reporter.write(&bundled.bundle.source),
    }
    render::bundle::written(&bundled, archive.config.bundle_size_limit(), reporter);
    Ok(Status::Passed)
}

pub(super) fn submit(args: &Submit, session: &Session) -> Result<Status> {
    let reporter = &session.reporter;
    let archive = Archive::current()?;
    let problem = args.problem.load(&archive, &Overrides::default())?;
    let submission = Submission::new(&archive, &problem)?;
    let bundled = match args.flags.bundle(&archive, problem, session)? {
        Ok(bundled) => bundled,
        Err(status) => return Ok(status),
    };
    render::bundle::written(&bundled, archive.config.bundle_size_limit(), reporter);
    let ended = submission.send(&bundled.bundle.source)?;
    let file = archive.show(&submission.file);
    anyhow::ensure!(
        ended.success(),
        "the command under [submit] failed ({ended}); the bundle is {file}"
    );
    Ok(Status::Passed)
}
