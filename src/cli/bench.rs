//! `casebook bench`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::Result;

use super::Display;
use super::args::{BuildFlags, Work, positive};
use crate::engine::Which;
use crate::model::Status;
use crate::render::bench::{Format, Timings};
use crate::render::html::{self, Page};
use crate::render::{self, Reporter, Verbosity};
use crate::workflows::bench::{self, Baseline, Name, Options, Threshold};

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

impl Args {
    pub(super) fn display(&self) -> Display {
        let verbosity = Verbosity { all_cases: self.verbose, stderr: false };
        Display {
            view: self.format.into(),
            verbosity,
            flags: self.work.repeated(&BuildFlags::default()),
        }
    }
}

pub(super) fn run(args: &Args, reporter: &Reporter) -> Result<Status> {
    let request = args.work.request();
    let (archive, saving) = (request.archive()?, args.save_baseline.as_ref());
    args.html.as_deref().map(html::check).transpose()?;
    let baseline =
        args.baseline.as_ref().map(|name| Baseline::load(&archive.root, name)).transpose()?;
    saving.map(|name| Baseline::check_saving(&archive.root, name)).transpose()?;

    let engine =
        BuildFlags { jobs: args.jobs, checked: false }.engine(&archive, reporter)?.for_timing();
    let which = if request.solutions.is_empty() {
        Which::Accepted
    } else {
        Which::Named(request.solutions.clone())
    };
    let Args { runs, warmup, threshold, .. } = *args;
    let options =
        Options { runs, warmup, baseline: baseline.as_ref(), threshold, saving: saving.is_some() };
    let bench = bench::measure(&engine, &engine.prepare(request.plan(&archive)?, &which), &options);

    // Measurements are dear, so one output that fails does not keep them from the others.
    let timings = Timings::new(&bench, reporter);
    timings.print(args.format, reporter);
    let saved = saving.map(|name| {
        let cases = (!bench.interrupted).then(|| Baseline::save(&archive.root, name, &bench));
        cases.transpose().map(|cases| render::bench::saved(name, cases, reporter))
    });
    let written = args.html.as_ref().map(|path| html::write(path, &Page::of_bench(&timings)));
    saved.into_iter().chain(written).collect::<Result<()>>()?;
    Ok(bench.status())
}
