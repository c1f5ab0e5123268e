//! `casebook stress`.

use std::hash::{BuildHasher, RandomState};
use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::Session;
use super::args::formats;
use super::args::{BuildFlags, CompareFlags, LimitFlags, OneProblem, positive};
use crate::archive::{Archive, Overrides};
use crate::engine::Request;
use crate::model::units::Time;
use crate::model::{Code, Helper, MAIN, Problem, Status};
use crate::render::{self, Invocation, flag};
use crate::render::{DEFAULT_FORMAT, Format, Presentation, ReportKind};
use crate::workflows::stress::{Options, stress};

/// The name of the generator that `--generator` gives as a file.
const FILE: &str = "--generator";

/// Search for a small input on which a solution fails
#[derive(clap::Args)]
#[command(after_help = "Examples:
  casebook stress sum                     the main solution against a brute force, for 10 s
  casebook stress sum --solution a.cpp --against main --seed 1 --iterations 5000
  casebook stress sum --slowest --time 30s
  casebook stress --solution a.cpp --against b.py --generator g.py    in any folder")]
pub(super) struct Args {
    #[command(flatten)]
    problem: OneProblem,
    /// The solution to test [default: main]
    #[arg(long, value_name = "NAME|FILE")]
    solution: Option<String>,
    /// The reference [default: main, or for main another solution that is never wrong]
    #[arg(long, value_name = "NAME|FILE")]
    against: Option<String>,
    /// One of the problem's generators, or a program that prints one input, given a seed and a size
    #[arg(long, value_name = "NAME|FILE")]
    generator: Option<PathBuf>,
    /// A further argument for the generator; may be repeated
    #[arg(long = "generator-arg", value_name = "ARG", allow_hyphen_values = true)]
    generator_args: Vec<String>,
    /// The same seed gives the same find [default: a random one, which is shown]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Stop after this many inputs
    #[arg(long, value_name = "N", value_parser = positive)]
    iterations: Option<NonZeroUsize>,
    /// Stop after this long [default: 10s, unless --iterations is given]
    #[arg(long, value_name = "TIME")]
    time: Option<Time>,
    /// The largest size to generate [default: the generator's or the reference's `max_size`]
    #[arg(long, value_name = "N", value_parser = positive)]
    max_size: Option<NonZeroUsize>,
    /// Shrink a find for at most this long
    #[arg(long, value_name = "TIME", default_value = "20s")]
    shrink_time: Time,
    /// Hunt for the input that takes longest
    #[arg(long, conflicts_with = "against")]
    slowest: bool,
    /// Do not save a find as a case
    #[arg(long)]
    no_save: bool,
    #[command(flatten)]
    limits: LimitFlags,
    #[command(flatten)]
    compare: CompareFlags,
    #[command(flatten)]
    build: BuildFlags,
    /// Text, or one event a line as JSON
    #[arg(long, default_value = DEFAULT_FORMAT, value_parser = formats(ReportKind::Stress))]
    format: &'static Format,
}

impl Args {
    pub(super) fn presentation(&self) -> Presentation {
        let mut flags = self.limits.repeated(&self.build);
        flags.extend(self.compare.repeated());
        flags.extend(
            self.is_about_files()
                .then(|| flag("--cases", "."))
                .into_iter()
                .flatten(),
        );
        Presentation {
            kind: ReportKind::Stress,
            format: self.format,
            invocation: Invocation::repeating(flags),
            ..Presentation::default()
        }
    }

    /// What `--generator` gives, unless it is a mere name.
    fn generator_file(&self) -> Option<&PathBuf> {
        self.generator
            .as_ref()
            .filter(|it| it.extension().is_some() || it.exists())
    }

    /// Whether its programs are all files, so that it needs no problem but this folder.
    fn is_about_files(&self) -> bool {
        self.problem.id.is_none() && self.generator_file().is_some() && self.solution.is_some()
    }

    fn load(&self) -> Result<(Archive, Problem)> {
        let overrides = self.compare.over(self.limits.overrides());
        let request = Request {
            solutions: self.solution.iter().cloned().collect(),
            ..Request::default()
        };
        let archive = request.archive()?;
        ensure!(
            archive.is_real() || self.is_about_files(),
            "outside an archive, `stress` takes no id, and needs `--generator FILE`: a program that \
             prints one random input"
        );
        let mut problem = match self.is_about_files() {
            true => {
                let overrides = Overrides {
                    cases: Some(".".into()),
                    ..overrides
                };
                Request {
                    overrides,
                    ..request
                }
                .one_problem(&archive)?
            }
            false => self.problem.load(&archive, &overrides)?,
        };
        if let Some(file) = self.generator_file() {
            ensure!(file.exists(), "--generator: there is no {}", file.display());
            problem.programs.generators = vec![Helper {
                name: FILE.into(),
                ..Helper::generator(Code::at(std::path::absolute(file)?))
            }];
        }
        Ok((archive, problem))
    }
}

pub(super) fn run(args: &Args, session: &Session) -> Result<Status> {
    let reporter = &session.reporter;
    let (archive, problem) = args.load()?;
    let options = Options {
        solution: args.solution.as_deref().unwrap_or(MAIN),
        against: args.against.as_deref(),
        generator: args
            .generator_file()
            .map(|_| FILE)
            .or_else(|| args.generator.as_ref()?.to_str()),
        generator_args: &args.generator_args,
        seed: args
            .seed
            .unwrap_or_else(|| RandomState::new().hash_one(0) % 1_000_000_000),
        iterations: args.iterations.map(NonZeroUsize::get),
        time: args.time.map(|time| time.0),
        max_size: args.max_size.map(NonZeroUsize::get),
        shrink_time: args.shrink_time.0,
        slowest: args.slowest,
        save: !args.no_save,
    };
    let stressed = stress(&args.build.engine(&archive, session)?, problem, &options)?;
    render::stress::print(&stressed, reporter)?;
    Ok(stressed.status())
}
