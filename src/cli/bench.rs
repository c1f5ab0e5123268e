//! `casebook bench`.

use std::num::NonZeroUsize;
use std::time::Duration;

use anyhow::Result;

use super::Session;
use super::flags::{JudgeFlags, SandboxFlag, format_parser, parse_positive};
use super::report_flags::ReportFileFlags;
use crate::archive::Archive;
use crate::engine::{Engine, Request, Setup, Which};
use crate::model::Status;
use crate::model::statistics::Threshold;
use crate::model::units::Time;
use crate::render::report::announce_saved_baseline;
use crate::render::{
    DEFAULT_FORMAT, Format, Invocation, Presentation, Report, ReportKind, Reporter, Verbosity,
};
use crate::workflows::bench::{self, Baseline, BaselineName, BenchOptions, BenchResults, growth};

const DEFAULT_GROWTH_BUDGET: Duration = Duration::from_secs(10);

/// Time solutions repeatedly
#[derive(clap::Args)]
#[command(
    mut_arg("solutions", |arg| arg.help(
        "Time this solution: a name or a source file; may be repeated \
         [default: all that are expected to pass]"
    )),
    after_help = "Examples:
  casebook bench sum                       compare the problem's solutions
  casebook bench sum --growth              will it pass at the real size?
  casebook bench --save-baseline before    save the times
  casebook bench --baseline before         exit 1 if a case has become slower"
)]
pub(super) struct Args {
    #[command(flatten)]
    judge: JudgeFlags,
    /// Timed runs of each case [default: 10, and more if they are quick]
    #[arg(long, value_name = "N", value_parser = parse_positive)]
    runs: Option<NonZeroUsize>,
    /// Untimed runs of each case before the timed runs
    #[arg(long, value_name = "N", default_value_t = 1)]
    warmup: usize,
    /// Save the times in benches/baselines/NAME.json; the times of other cases in it are kept
    #[arg(long, value_name = "NAME")]
    save_baseline: Option<BaselineName>,
    /// Compare with saved times, and exit 1 if a case has become slower
    #[arg(long, value_name = "NAME")]
    baseline: Option<BaselineName>,
    /// The smallest change from the baseline that counts as slower or faster
    #[arg(long, value_name = "PERCENT", default_value_t, requires = "baseline")]
    threshold: Threshold,
    /// Time generated inputs of growing size, and predict the time at the real size
    #[arg(long, conflicts_with_all = ["cases", "runs", "warmup", "save_baseline", "baseline"])]
    growth: bool,
    /// The size of the real tests [default: the generator's max_size]
    #[arg(long, value_name = "SIZE", requires = "growth", value_parser = parse_size)]
    at: Option<NonZeroUsize>,
    /// Which of the problem's generators --growth uses
    #[arg(long, value_name = "NAME", requires = "growth")]
    generator: Option<String>,
    /// How long --growth may take for each solution [default: 10s]
    #[arg(long, value_name = "TIME", requires = "growth")]
    budget: Option<Time>,
    /// How many builds run at once; timed runs never overlap [default: the number of cores]
    #[arg(short, long, value_name = "N", value_parser = parse_positive)]
    jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    sandbox: SandboxFlag,
    /// The format of the report on standard output
    #[arg(long, default_value = DEFAULT_FORMAT, value_parser = format_parser(ReportKind::Bench))]
    format: &'static Format,
    #[command(flatten)]
    files: ReportFileFlags,
    /// Show every case on its own row, and explain every failure
    #[arg(short, long)]
    verbose: bool,
}

impl Args {
    pub(super) fn presentation(&self) -> Presentation {
        Presentation {
            kind: ReportKind::Bench,
            format: self.format,
            verbosity: Verbosity::of_verbose_flag(self.verbose),
            invocation: Invocation::repeating(
                self.judge.flags_to_repeat(self.sandbox.flags_to_repeat()),
            ),
        }
    }
}

/// Reads a size as statements write it: `200000`, `200,000` or `2e5`.
fn parse_size(text: &str) -> Result<NonZeroUsize, &'static str> {
    let digits = text.replace([',', '_'], "");
    if digits.contains('e')
        && let Ok(number) = digits.parse::<f64>()
        && number.fract() == 0.0
    {
        return parse_positive(&number.to_string());
    }
    parse_positive(&digits)
}

pub(super) fn run(args: &Args, session: &Session) -> Result<Status> {
    let request = args.judge.request(session)?;
    let archive = request.archive()?;
    // Measuring takes long, so whatever can be wrong with the files is found out first.
    args.files.ensure_writable()?;
    let baseline = match &args.baseline {
        Some(name) => Some(Baseline::load(&archive.root, name)?),
        None => None,
    };
    if let Some(name) = &args.save_baseline {
        Baseline::check_saving(&archive.root, name)?;
    }

    let setup = Setup {
        jobs: args.jobs,
        wants_origin: true,
        ..args.sandbox.setup(session)?
    };
    let engine = Engine::new(&archive, setup)?;
    let results = measure(args, &request, &engine, baseline.as_ref())?;

    // Each output is tried before any error is returned, so that one failure does not lose the
    // times.
    let reporter = &session.reporter;
    let mut report = Report::of_bench(&results, reporter);
    report.origins.push(engine.origin());
    reporter.finish(&report);
    let baseline_result = match &args.save_baseline {
        Some(name) => save_baseline(name, &results, &archive, reporter),
        None => Ok(()),
    };
    let files_result = args.files.write(&report, reporter);
    baseline_result?;
    files_result?;
    Ok(report.status)
}

/// Times the selected cases, or with `--growth`, generated inputs.
fn measure(
    args: &Args,
    request: &Request,
    engine: &Engine<'_>,
    baseline: Option<&Baseline>,
) -> Result<BenchResults> {
    let plan = request.select(engine.archive)?;
    let which = if request.solutions.is_empty() {
        Which::Accepted
    } else {
        Which::Named(request.solutions.clone())
    };
    if args.growth {
        let options = growth::GrowthOptions {
            target_size: args.at.map(NonZeroUsize::get),
            budget: args
                .budget
                .map_or(DEFAULT_GROWTH_BUDGET, |Time(budget)| budget),
            generator: args.generator.clone(),
        };
        return Ok(growth::measure(engine, plan, &which, &options));
    }
    let options = BenchOptions {
        runs: args.runs,
        warmup: args.warmup,
        baseline,
        threshold: args.threshold,
        saves_baseline: args.save_baseline.is_some(),
    };
    Ok(bench::measure(engine, plan, &which, &options))
}

/// Saves the times as a baseline, unless the timing was interrupted, and says which it was.
fn save_baseline(
    name: &BaselineName,
    results: &BenchResults,
    archive: &Archive,
    reporter: &Reporter,
) -> Result<()> {
    let case_count = if results.interrupted {
        None
    } else {
        Some(Baseline::save(&archive.root, name, results)?)
    };
    announce_saved_baseline(name, case_count, reporter);
    Ok(())
}
