//! Looks for an input on which a solution fails, makes it small, and saves it.

mod save;
mod search;
mod shrink;
mod slowest;
mod trial;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

pub(crate) use self::save::{AnswerFate, SavedFind};
use self::search::Search;
pub(crate) use self::search::{Origin, Tally};
pub(crate) use self::slowest::Slowest;
use self::trial::StressTest;
pub(crate) use self::trial::{Find, Trouble, TroubleKind};
use crate::engine::{Engine, find_solution};
use crate::model::{
    BuildError, Event, Helper, MAIN, Malfunction, Problem, Programs, Reason, Solution, Status,
    Verdict,
};
use crate::support::files::replace_from;

/// The budget when none is given.
const DEFAULT_TIME: Duration = Duration::from_secs(10);

pub(crate) struct Options<'a> {
    pub solution: &'a str,
    pub against: Option<&'a str>,
    /// The name of one of the problem's generators, and further arguments for it.
    pub generator: Option<&'a str>,
    pub generator_args: &'a [String],
    pub seed: u64,
    pub iterations: Option<usize>,
    pub time: Option<Duration>,
    pub max_size: Option<usize>,
    pub shrink_time: Duration,
    pub slowest: bool,
    pub save: bool,
}

/// How a stress test went.
pub(crate) struct Stressed {
    pub problem: Problem,
    pub solution: String,
    pub reference: Option<String>,
    pub tally: Tally,
    pub interrupted: bool,
    pub ending: Ending,
}

pub(crate) enum Ending {
    NothingFound,
    /// With the file that holds its input.
    Slowest(Slowest, PathBuf),
    Found {
        find: Box<Find>,
        shrunk: Option<Shrunk>,
        saved: Option<Result<SavedFind>>,
    },
    Trouble(Trouble, Option<Origin>),
}

pub(crate) struct Shrunk {
    pub from_bytes: u64,
    pub cut_short: bool,
}

impl Stressed {
    pub(crate) fn status(&self) -> Status {
        match self.ending {
            Ending::NothingFound | Ending::Slowest(..) => Status::Passed,
            Ending::Found {
                saved: Some(Err(_)),
                ..
            } => Status::Unusable,
            Ending::Found { .. } => Status::Failed,
            Ending::Trouble(..) => Status::JudgeError,
        }
    }
}

pub(crate) fn stress(
    engine: &Engine<'_>,
    problem: Problem,
    options: &Options<'_>,
) -> Result<Stressed> {
    let built = engine.prepare_one(problem, options.solution)?;
    engine.ensure_judgeable(&built)?;
    let (problem, solution) = (&built.problem, &built.chosen[0]);
    let reference = match options.against {
        Some(name) => Some(find_solution(problem, name)?),
        None => default_reference(&problem.programs, solution)
            .filter(|_| !options.slowest && problem.settings.objective.is_none())
            .cloned(),
    };
    let is_other = reference
        .as_ref()
        .is_none_or(|reference| reference.name != solution.name);
    ensure!(
        is_other,
        "a solution always agrees with itself; name another one with --against"
    );
    let reference = reference.filter(|_| problem.has_outputs(&problem.settings));

    let (tally, ending) = match StressTest::new(engine, &built, reference.as_ref(), options) {
        Ok(test) => {
            let (tally, mut ending) = search(&test, &solution.name, options)?;
            if let Ending::Found { find, .. } = &mut ending {
                engine.explain(
                    &*engine.executor(),
                    problem,
                    (solution, &test.solution),
                    &mut find.outcome,
                );
            }
            (tally, ending)
        }
        Err(reason) => (
            Tally::default(),
            Ending::Trouble(unless_setup(reason)?.into(), None),
        ),
    };
    let (solution, reference) = (solution.name.clone(), reference.map(|it| it.name));
    Ok(Stressed {
        problem: built.problem,
        solution,
        reference,
        tally,
        interrupted: engine.cancel.is_set(),
        ending,
    })
}

/// A helper that does not compile is a judge error, and anything else that stops it is an error.
fn unless_setup(reason: Reason) -> Result<Reason> {
    match &reason {
        Reason::Runner(error) => Err(error.clone().into()),
        Reason::Helper(_, how) | Reason::Author(_, how) => match &**how {
            Malfunction::Unbuilt(BuildError::Setup(error)) => Err(error.clone().into()),
            _ => Ok(reason),
        },
        _ => Ok(reason),
    }
}

fn search(test: &StressTest<'_>, solution: &str, options: &Options<'_>) -> Result<(Tally, Ending)> {
    let (engine, problem, reference) = (
        test.engine,
        test.problem,
        test.reference.as_ref().map(|it| it.0),
    );
    let stated = test.generator.helper.max_size.unwrap_or(Helper::MAX_SIZE);
    let stated = stated.min(reference.and_then(|it| it.max_size).unwrap_or(usize::MAX));
    let (seed, max_size) = (options.seed, options.max_size.unwrap_or(stated.max(1)));
    let doubt = reference
        .map(|it| &it.expectation)
        .filter(|it| it.permits(Verdict::WA));
    let reference = reference.map(|it| &*it.name);
    engine.observer.observe(Event::StressStarted {
        problem: &problem.id,
        solution,
        reference,
        doubt,
        max_size,
        seed,
    });

    let time = options
        .time
        .or(options.iterations.is_none().then_some(DEFAULT_TIME));
    let search = Search {
        test,
        seed,
        max_size,
        iterations: options.iterations,
        time,
        started: Instant::now(),
    };
    let found = |find: Box<Find>, shrunk| {
        let saved = (options.save && doubt.is_none()).then(|| save::save(test, &find));
        Ending::Found {
            find,
            shrunk,
            saved,
        }
    };
    let (tally, ending) = if options.slowest {
        let (tally, slowest) = search.slowest();
        let file = engine
            .archive
            .cache
            .join(format!("slowest/{}.in", problem.id));
        let ending = match slowest {
            Ok(Some(it)) => {
                replace_from(&file, it.input.reader()).map(|()| Ending::Slowest(it, file))?
            }
            Ok(None) => Ending::NothingFound,
            Err(Ok(find)) => found(find, None),
            Err(Err(trouble)) => Ending::Trouble(trouble, None),
        };
        (tally, ending)
    } else {
        let (tally, first) = search.run();
        let ending = match first {
            None => Ending::NothingFound,
            Some((origin, Err(trouble))) => Ending::Trouble(trouble, Some(origin)),
            Some((origin, Ok(find))) => {
                let (verdict, from_bytes) = (find.outcome.verdict, find.input.len());
                engine.observer.observe(Event::Found {
                    inputs: tally.inputs,
                    size: origin.size,
                    input_bytes: from_bytes,
                    verdict,
                });
                let (find, cut_short) = search.shrink(origin, find, options.shrink_time);
                found(
                    find,
                    Some(Shrunk {
                        from_bytes,
                        cut_short,
                    }),
                )
            }
        };
        (tally, ending)
    };
    ensure!(
        tally.inputs > 0 || engine.cancel.is_set(),
        "no input was judged"
    );
    Ok((tally, ending))
}

/// The main solution for any other; for the main one, another that is never wrong.
fn default_reference<'a>(programs: &'a Programs, solution: &Solution) -> Option<&'a Solution> {
    let trusted = programs
        .solutions
        .iter()
        .filter(|it| it.name != solution.name && it.expectation.is_never_wrong());
    let main = programs
        .solution(MAIN)
        .ok()
        .filter(|main| main.name != solution.name);
    main.or_else(|| trusted.min_by_key(|it| !it.name.contains("brute")))
}
