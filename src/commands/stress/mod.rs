//! `casebook stress`.

mod driver;

use std::hash::{BuildHasher, RandomState};
use std::num::NonZeroUsize;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use self::driver::Stress;
use super::Global;
use super::args::{Engine, LimitFlags, OneProblem};
use crate::archive::Archive;
use crate::archive::units::{Time, positive};
use crate::build::{BuildError, Kit, MAIN, Solution};
use crate::execute::Cancel;
use crate::pipeline::Which;
use crate::report::style::{BOLD, paint};
use crate::report::{Status, Terminal};
use crate::stress::{Budget, Rig, Search};
use crate::text;

/// The budget when none is given.
const DEFAULT_TIME: Duration = Duration::from_secs(10);

/// Search for a small input on which a solution fails
#[derive(clap::Args)]
#[command(after_help = "Examples:
  casebook stress sum                     the main solution against a brute force, for 10 s
  casebook stress sum --solution a.cpp --against main --seed 1 --iterations 5000
  casebook stress sum --slowest --time 30s")]
pub(super) struct Args {
    #[command(flatten)]
    problem: OneProblem,
    /// The solution to test [default: main]
    #[arg(long, value_name = "NAME|FILE")]
    solution: Option<String>,
    /// The reference [default: main, or for main another solution that is never wrong]
    #[arg(long, value_name = "NAME|FILE")]
    against: Option<String>,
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
    engine: Engine,
}

pub(super) fn run(args: &Args, global: &Global) -> Result<Status> {
    let archive = Archive::current()?;
    let problem = args.problem.load(&archive, &args.limits.overrides())?;
    let pipeline = args.engine.pipeline(&archive, &Cancel::on_signals());
    let name = args.solution.clone().unwrap_or_else(|| MAIN.into());
    let mut terminal = Terminal::quiet();
    let mut subject = pipeline.prepare_one(problem, &Which::Named(vec![name]), &mut terminal)?;
    let against = args.against.as_ref().map(|name| subject.find_solution(name)).transpose()?;

    let (judge, worker) = (subject.judge(&pipeline)?, pipeline.worker());
    let (solution, program) = subject.solution(&pipeline, &worker, 0)?;
    let reference = match against {
        Some(place) => Some(&judge.kit.solutions[place]),
        None => default_reference(judge.kit, solution).filter(|_| !args.slowest),
    };
    ensure!(
        reference.is_none_or(|reference| reference.name != solution.name),
        "a solution always agrees with itself; name another one with --against"
    );
    let build = |reference: &'_ Solution| {
        pipeline
            .builder
            .program(&worker, &reference.part)
            .with_context(|| format!("cannot build the reference `{}`", reference.name))
            .map(drop)
    };
    let reference = reference.filter(|_| judge.kit.interactor.is_none());
    let generator = match reference.map(build).transpose().and_then(|_| judge.generator(&worker)) {
        // Exit code 1 would say that the solution has failed.
        Err(error) if matches!(error.downcast_ref(), Some(BuildError::Compile(_))) => {
            terminal.console.error(text::escape_lines(format!("{error:#}")));
            return Ok(Status::JudgeError);
        }
        generator => generator?,
    };
    let reference =
        reference.and_then(|it| Some((it, pipeline.builder.program(&worker, &it.part).ok()?)));
    let rig =
        Rig { judge, settings: &subject.problem.settings, generator, solution: program, reference };
    let stated =
        rig.generator.0.max_size.min(reference.and_then(|it| it.0.max_size).unwrap_or(usize::MAX));
    let time = args.time.map(|time| time.0).or(args.iterations.is_none().then_some(DEFAULT_TIME));
    let search = Search {
        pipeline: &pipeline,
        rig,
        seed: args.seed.unwrap_or_else(|| RandomState::new().hash_one(0) % 1_000_000_000),
        max_size: args.max_size.map_or(stated.max(1), NonZeroUsize::get),
        budget: Budget {
            iterations: args.iterations.map(NonZeroUsize::get),
            time,
            started: Instant::now(),
        },
    };

    let options = args.limits.run_options(global, &args.engine);
    let mut stress =
        Stress { args, subject: &subject, search: &search, options, console: terminal.console };
    let against =
        reference.map(|it| format!(" against {}", text::escape(&it.0.name))).unwrap_or_default();
    stress.console.print(format!(
        "{}  {}{against}, sizes 1 to {}, seed {}\n",
        paint(BOLD, text::escape(&subject.problem.id)),
        text::escape(&solution.name),
        search.max_size,
        search.seed
    ))?;
    if let Some(reference) = stress.doubtful_reference() {
        stress.console.warn(format_args!(
            "the reference is expected to get {}, so a find may be its fault, and is not saved; \
             to test it, name it with --solution",
            reference.expectation
        ));
    }
    if args.slowest { stress.hunt() } else { stress.search() }
}

/// The main solution for any other; for the main one, another that is never wrong.
fn default_reference<'a>(kit: &'a Kit, solution: &Solution) -> Option<&'a Solution> {
    let trusted = kit
        .solutions
        .iter()
        .filter(|it| it.name != solution.name && it.expectation.is_never_wrong());
    let main = kit.solution(MAIN).ok().filter(|main| main.name != solution.name);
    main.or_else(|| trusted.min_by_key(|it| !it.name.contains("brute")))
}
