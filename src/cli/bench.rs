//! `casebook bench`.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;

use super::Session;
use super::args::formats;
use super::args::{BuildFlags, SandboxFlag, Work, positive};
use crate::engine::Which;
use crate::model::Status;
use crate::model::statistics::Threshold;
use crate::model::units::Time;
use crate::render::report::announce_saved_baseline;
use crate::render::{DEFAULT_FORMAT, Format, Presentation, ReportKind};
use crate::render::{Invocation, Report, Verbosity, html};
use crate::workflows::bench::{self, Baseline, Bench, Name, Options, growth};

/// Time solutions repeatedly
#[derive(clap::Args)]
#[command(
    mut_arg("solutions", |arg| arg.help(
        "Time this solution: a name, or else a source file; may be repeated \
         [default: all that are expected to pass]"
    )),
    after_help = "Examples:
  casebook bench sum                       its solutions, side by side
  casebook bench sum --growth              will it pass at the real size?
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
    /// Time generated inputs of growing size, and predict the time at the real one
    #[arg(long, conflicts_with_all = ["cases", "runs", "warmup", "save_baseline", "baseline"])]
    growth: bool,
    /// The real size [default: the generator's max_size]
    #[arg(long, value_name = "SIZE", requires = "growth", value_parser = size)]
    at: Option<NonZeroUsize>,
    /// Which of the problem's generators --growth takes
    #[arg(long, value_name = "NAME", requires = "growth")]
    generator: Option<String>,
    /// How long --growth may take for each solution [default: 10s]
    #[arg(long, value_name = "TIME", requires = "growth")]
    budget: Option<Time>,
    /// How many builds run at once; timed runs never overlap [default: the number of cores]
    #[arg(short, long, value_name = "N", value_parser = positive)]
    jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    sandbox: SandboxFlag,
    /// The form of the report on standard output
    #[arg(long, default_value = DEFAULT_FORMAT, value_parser = formats(ReportKind::Bench))]
    format: &'static Format,
    /// Also write the report as one self-contained page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Show every case on a row of its own, and explain every failure
    #[arg(short, long)]
    verbose: bool,
}

impl Args {
    pub(super) fn presentation(&self) -> Presentation {
        Presentation {
            kind: ReportKind::Bench,
            format: self.format,
            verbosity: Verbosity::of_verbose_flag(self.verbose),
            invocation: Invocation::repeating(self.work.repeated(&self.sandbox.alone())),
        }
    }
}

/// A size as statements write it: `200000`, `200,000` or `2e5`.
fn size(text: &str) -> Result<NonZeroUsize, &'static str> {
    let digits = text.replace([',', '_'], "");
    let power = digits
        .parse::<f64>()
        .ok()
        .filter(|it| digits.contains('e') && it.fract() == 0.0);
    positive(&power.map_or(digits, |power| power.to_string()))
}

pub(super) fn run(args: &Args, session: &Session) -> Result<Status> {
    let reporter = &session.reporter;
    let request = args.work.request();
    let (archive, saving) = (request.archive()?, args.save_baseline.as_ref());
    args.html
        .as_deref()
        .map(html::ensure_writable)
        .transpose()?;
    let baseline = args
        .baseline
        .as_ref()
        .map(|name| Baseline::load(&archive.root, name))
        .transpose()?;
    saving
        .map(|name| Baseline::check_saving(&archive.root, name))
        .transpose()?;

    let engine = BuildFlags {
        jobs: args.jobs,
        ..args.sandbox.alone()
    }
    .engine(&archive, session)?;
    let which = if request.solutions.is_empty() {
        Which::Accepted
    } else {
        Which::Named(request.solutions.clone())
    };
    let Args {
        runs,
        warmup,
        threshold,
        ..
    } = *args;
    let options = Options {
        runs,
        warmup,
        baseline: baseline.as_ref(),
        threshold,
        saving: saving.is_some(),
    };
    let plan = request.plan(&archive)?;
    let bench = if args.growth {
        let budget = args.budget.map_or(Duration::from_secs(10), |it| it.0);
        let options = growth::Options {
            at: args.at.map(NonZeroUsize::get),
            budget,
            generator: args.generator.clone(),
        };
        let (all, remarks) = growth::measure(&engine, plan, &which, &options);
        Bench::of_growth(all, remarks, &engine)
    } else {
        bench::measure(&engine, &engine.prepare(plan, &which), &options)
    };

    // Measurements are dear, so one output that fails does not keep them from the others.
    let report = Report::of_bench(&bench, reporter);
    reporter.finish(&report);
    let saved = saving.map(|name| {
        let cases = (!bench.interrupted).then(|| Baseline::save(&archive.root, name, &bench));
        cases
            .transpose()
            .map(|cases| announce_saved_baseline(name, cases, reporter))
    });
    let written = args.html.as_ref().map(|path| html::write(path, &report));
    saved.into_iter().chain(written).collect::<Result<()>>()?;
    Ok(bench.status())
}
