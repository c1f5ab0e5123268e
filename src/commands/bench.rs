//! `casebook bench`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::Result;

use super::Global;
use super::args::{Engine, Work};
use super::output::json;
use crate::archive::Archive;
use crate::archive::units::positive;
use crate::bench::{self, Baseline, Bench, Name, Options, Threshold, export, table};
use crate::execute::Cancel;
use crate::pipeline::Which;
use crate::report::html::{self, Page};
use crate::report::{Console, Status, Terminal};
use crate::text;

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
enum Format {
    #[default]
    Human,
    Json,
    Csv,
    Markdown,
}

/// Time solutions repeatedly
#[derive(clap::Args)]
#[command(
    mut_arg("solutions", |arg| arg.help(
        "Time this solution: a name, or else a source file; may be repeated \
         [default: all that are expected to pass]"
    )),
    after_help = "Examples:
  casebook bench sum                       its solutions, side by side
  casebook bench --save-baseline before    keep the times
  casebook bench --baseline before         exit 1 if a case has become slower"
)]
pub(super) struct Args {
    #[command(flatten)]
    work: Work,
    /// Timed runs of each case [default: 10, and more if they are quick]
    #[arg(long, value_name = "N", value_parser = positive)]
    runs: Option<NonZeroUsize>,
    /// Untimed runs of each case before those
    #[arg(long, value_name = "N", default_value_t = 1)]
    warmup: usize,
    /// Keep the times in benches/baselines/NAME.json, beside its other cases
    #[arg(long, value_name = "NAME")]
    save_baseline: Option<Name>,
    /// Compare with saved times, and exit 1 for a slowdown
    #[arg(long, value_name = "NAME")]
    baseline: Option<Name>,
    /// The smallest change from the baseline that counts
    #[arg(long, value_name = "PERCENT", default_value_t, requires = "baseline")]
    threshold: Threshold,
    /// How many builds run at once; timed runs never overlap [default: the number of cores]
    #[arg(short, long, value_name = "N", value_parser = positive)]
    jobs: Option<NonZeroUsize>,
    /// The form of the report on standard output
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Also write the report as one self-contained page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Show every case on a row of its own, and explain every failure
    #[arg(short, long)]
    verbose: bool,
}

pub(super) fn run(args: &Args, global: &Global) -> Result<Status> {
    let (archive, cancel) = (args.work.archive()?, Cancel::on_signals());
    args.html.as_deref().map(html::check).transpose()?;
    let baseline =
        args.baseline.as_ref().map(|name| Baseline::load(&archive.root, name)).transpose()?;
    if let Some(name) = &args.save_baseline {
        Baseline::check_saving(&archive.root, name)?;
    }

    let mut terminal = Terminal::quiet();
    let engine = Engine { jobs: args.jobs, ..Engine::default() };
    let pipeline = engine.pipeline(&archive, &cancel);
    let which = match &args.work.solutions[..] {
        [] => Which::Accepted,
        names => Which::Named(names.into()),
    };
    let prepared = pipeline.prepare(args.work.plan(&archive)?, &which, &mut terminal)?;
    let options = Options {
        runs: args.runs,
        warmup: args.warmup,
        baseline: baseline.as_ref(),
        threshold: args.threshold,
        saving: args.save_baseline.is_some(),
        run: args.work.run_options(global, &engine),
    };
    let console = &mut terminal.console;
    let bench = bench::measure(&pipeline, &prepared, &options, console);

    // Measurements are dear, so one output that fails does not keep them from the others.
    let printed = print(args, &bench, console);
    let saved = args.save_baseline.as_ref().map(|name| save(&archive, name, &bench, console));
    let written = args.html.as_ref().map(|path| html::write(path, &Page::of_bench(&bench)));
    saved.into_iter().chain(written).chain([printed]).collect::<Result<()>>()?;
    Ok(bench.status())
}

fn print(args: &Args, bench: &Bench, console: &mut Console) -> Result<()> {
    match args.format {
        Format::Human => console.print(table::body(bench, args.verbose))?,
        Format::Json => console.print_raw(&json(&export::document(bench))?)?,
        Format::Csv => console.print_raw(export::csv(bench).as_bytes())?,
        Format::Markdown => console.print_raw(export::markdown(bench).as_bytes())?,
    }
    bench.errors.iter().for_each(|error| console.error(error));
    if args.format == Format::Human {
        console.print(table::last_line(bench))?;
    }
    Ok(())
}

fn save(archive: &Archive, name: &Name, bench: &Bench, console: &mut Console) -> Result<()> {
    if bench.interrupted {
        console.warn(format_args!("baseline `{name}` was not saved: the timing was interrupted"));
        return Ok(());
    }
    match Baseline::save(&archive.root, name, bench)? {
        0 => console.warn(format_args!("baseline `{name}` was not saved: no case passed")),
        saved => console.note(format_args!(
            "Saved {} in {}",
            text::count(saved, "case"),
            name.file().display()
        )),
    }
    Ok(())
}
