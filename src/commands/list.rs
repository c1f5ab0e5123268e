//! `casebook list`.

use std::fmt::Write;

use anyhow::Result;
use serde::Serialize;

use super::args::Select;
use super::output::json;
use crate::archive::Archive;
use crate::archive::problem::{Overrides, Problem};
use crate::fault::Fault;
use crate::report::style::{self, BOLD, DIM, WARNING, pad, paint};
use crate::report::{Console, FORMAT, Status};
use crate::text;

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

/// The forms of a report that is not a run's.
#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub(super) enum Format {
    #[default]
    Human,
    Json,
}

#[derive(Serialize)]
struct Listing<'a> {
    format: u32,
    problems: Vec<Row<'a>>,
    errors: &'a [Fault],
}

#[derive(Serialize)]
struct Row<'a> {
    problem: &'a str,
    title: Option<&'a str>,
    url: Option<&'a str>,
    tags: &'a [String],
    cases: usize,
}

pub(super) fn run(args: &Args) -> Result<Status> {
    let archive = Archive::current()?;
    let plan = args.select.plan(&archive, Overrides::default())?;
    let faults = plan.faults.iter().cloned().chain(plan.problems.iter().flat_map(Problem::faults));
    let errors: Vec<Fault> = faults.map(|fault| fault.within(&archive.root)).collect();
    let mut console = Console::new();
    match args.format {
        Format::Human => console.print(table(&plan.problems, args.verbose))?,
        Format::Json => {
            let problems = plan.problems.iter().map(row).collect();
            console.print_raw(&json(&Listing { format: FORMAT, problems, errors: &errors })?)?;
        }
    }
    errors.iter().for_each(|error| console.error(error));
    Ok(if errors.is_empty() { Status::Passed } else { Status::Unusable })
}

fn row(problem: &Problem) -> Row<'_> {
    let config = &problem.config;
    let (title, url) = (config.title.as_deref(), config.url.as_deref());
    Row { problem: &problem.id, title, url, tags: &config.tags, cases: problem.cases.len() }
}

fn table(problems: &[Problem], verbose: bool) -> String {
    let title = |problem: &Problem| {
        text::clip(&text::escape(problem.config.title.as_deref().unwrap_or_default()), 60)
    };
    let id_width =
        problems.iter().map(|problem| style::width(&text::escape(&problem.id))).max().unwrap_or(0);
    let title_width =
        problems.iter().map(|problem| style::width(&title(problem))).max().unwrap_or(0);
    let mut table = String::new();
    for problem in problems {
        let cases = problem.cases.len();
        let id = paint(BOLD, pad(&text::escape(&problem.id), id_width));
        let mut row = format!(
            "{id} {cases:>5} {}  {}",
            if cases == 1 { "case " } else { "cases" },
            pad(&title(problem), title_width)
        );
        if !problem.config.tags.is_empty() {
            let _ = write!(row, "  {}", paint(DIM, text::escape(problem.config.tags.join(", "))));
        }
        if problem.module.is_none() && problem.config.solutions.is_empty() {
            let _ = write!(row, "  {}", paint(WARNING, "no solution"));
        }
        let _ = writeln!(table, "{}", row.trim_end());
        table.extend(
            problem
                .cases
                .iter()
                .filter(|_| verbose)
                .map(|case| format!("  {}\n", text::escape(&case.name))),
        );
    }
    table
}
