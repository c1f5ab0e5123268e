//! `casebook list`.

use anyhow::Result;

use super::args::Select;
use crate::archive::{Archive, Overrides};
use crate::model::{Problem, Status};
use crate::render::{Reporter, problems};

/// List problems with their titles, tags and numbers of cases, without building anything
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  casebook list\n  casebook list --tag graphs --format json")]
pub(super) struct Args {
    #[command(flatten)]
    select: Select,
    /// The form of the list
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Name each case too
    #[arg(short, long)]
    verbose: bool,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    #[default]
    Human,
    Json,
}

pub(super) fn run(args: &Args, reporter: &Reporter) -> Result<Status> {
    let archive = Archive::current()?;
    let plan = args.select.request(Overrides::default()).plan(&archive)?;
    let errors = plan
        .errors
        .into_iter()
        .chain(plan.problems.iter().flat_map(Problem::errors));
    let errors = Vec::from_iter(errors.map(|error| error.within(&archive.root)));
    match args.format {
        Format::Human => reporter.say(problems::list(&plan.problems, args.verbose)),
        Format::Json => problems::list_json(&plan.problems, &errors, reporter),
    }
    reporter.errors(&errors);
    Ok(if errors.is_empty() {
        Status::Passed
    } else {
        Status::Unusable
    })
}
