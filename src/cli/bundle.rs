//! `casebook bundle`.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::args::{BuildFlags, OneProblem};
use crate::archive::{Archive, Overrides};
use crate::model::{MAIN, Status};
use crate::render::{self, Reporter};
use crate::workflows::bundle::{self, Options};

/// The editions that a bundle must compile as. The first is that of a new archive.
const EDITIONS: [&str; 2] = ["2024", "2021"];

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
    /// Bundle this registered solution
    #[arg(long, value_name = "NAME", default_value = MAIN)]
    solution: String,
    /// Require only this edition, not both
    #[arg(long, value_name = "YEAR", value_parser = EDITIONS)]
    edition: Option<String>,
    /// Compile the bundle, but do not judge it
    #[arg(long)]
    no_judge: bool,
}

pub(super) fn run(args: &Args, reporter: &Reporter) -> Result<Status> {
    let archive = Archive::current()?;
    let output = args.output.as_deref().filter(|path| *path != Path::new("-"));
    output.map(bundle::ensure_replaceable).transpose()?;
    let problem = args.problem.load(&archive, &Overrides::default())?;
    let editions = &args.edition.as_deref().map_or(EDITIONS.to_vec(), |edition| vec![edition]);
    let options = Options { solution: &args.solution, editions, judge: !args.no_judge };
    let bundled =
        bundle::bundle(&BuildFlags::default().engine(&archive, reporter)?, problem, &options)?;
    if bundled.status() == Status::Passed {
        match output {
            Some(path) => bundle::save(path, &bundled.bundle.source)?,
            None => reporter.write(&bundled.bundle.source),
        }
        render::bundle::written(&bundled, archive.config.bundle_size_limit(), reporter);
    } else {
        render::bundle::refused(&bundled, reporter);
    }
    Ok(bundled.status())
}
