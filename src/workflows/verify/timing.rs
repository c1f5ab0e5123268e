//! The time limits that a problem's solutions allow, and the one that follows where none is stated.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use super::solutions::{self, NEAR_LIMIT, Section};
use super::{Audited, Flaw, Options};
use crate::archive::write::set_time_limit;
use crate::engine::{BuiltProblem, Engine, Prepared, Task};
use crate::execute::Executor;
use crate::model::units::Time;
use crate::model::{
    Case, CaseId, CaseResult, Expectation, ExpectedScore, Failure, MAIN, Outcome, Problem, Reason,
    Settings, Solution, Stage, Verdict,
};
use crate::support::Diagnostic;

/// What a case may take while the limit is being derived. It is that of Kattis's own tools.
const PATIENCE: Duration = Duration::from_secs(300);

/// Any limit between the two bounds gives each solution what is expected of it.
#[derive(Clone)]
pub(crate) struct TimeRange {
    pub limit: Duration,
    pub origin: Origin,
    /// The slowest case that has to pass.
    pub least: Option<Bound>,
    /// The slowest case of the quickest solution that has to be too slow.
    pub most: Option<Bound>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Origin {
    Stated,
    Derived,
    /// It was derived, and is now in `problem.toml`.
    Saved,
}

#[derive(Clone)]
pub(crate) struct Bound {
    pub time: Duration,
    /// Whether it was stopped, and so takes longer still.
    pub killed: bool,
    pub id: CaseId,
}

impl Bound {
    fn of(id: &CaseId, outcome: &Outcome) -> Option<Self> {
        let usage = outcome.usage?;
        Some(Self {
            time: usage.cpu?,
            killed: outcome.verdict == Verdict::TLE,
            id: id.clone(),
        })
    }
}

impl TimeRange {
    pub(super) fn flaw(&self, problem: &Problem) -> Option<Flaw> {
        let (margins, share) = (problem.time_margins.unwrap_or_default(), |it: &Bound| {
            it.time.div_duration_f64(self.limit)
        });
        let below = self
            .least
            .as_ref()
            .filter(|it| share(it) * margins.accepted.0 > 1.0);
        let above = self
            .most
            .as_ref()
            .filter(|it| !it.killed && share(it) < margins.too_slow.0);
        // The main solution has a warning of its own.
        let is_main = |it: &Bound| {
            problem
                .programs
                .solution(MAIN)
                .is_ok_and(|main| main.name == it.id.solution)
        };
        let is_new =
            above.is_some() || below.is_some_and(|it| !is_main(it) || share(it) <= NEAR_LIMIT);
        is_new.then(|| Flaw::ThinMargin(self.clone(), [below.is_some(), above.is_some()]))
    }
}

/// Whether the limit has to keep its margin above a solution on every case.
fn sets_limit_everywhere(whole: &Expectation) -> bool {
    whole.sets_time_limit.unwrap_or(whole.is_accepted())
}

/// The groups that a solution has to get through in time, so that they bound the limit from below.
fn timely_groups(whole: &Expectation) -> impl Iterator<Item = &str> {
    let is_timely = |own: &Expectation| {
        let usual = whole.sets_time_limit != Some(false) && !own.permits(Verdict::TLE);
        own.sets_time_limit.unwrap_or(usual)
    };
    whole
        .groups
        .iter()
        .filter(move |(_, own)| is_timely(own))
        .map(|(name, _)| name.as_str())
}

fn sets_limit(solution: &Solution) -> bool {
    let whole = &solution.expectation;
    sets_limit_everywhere(whole) || timely_groups(whole).next().is_some()
}

/// What becomes of a task if it may take this long.
fn given(engine: &Engine<'_>, executor: &dyn Executor, task: Task<'_>, time: Duration) -> Outcome {
    let settings = Settings {
        time_limit: Some(Time(time)),
        ..task.case.settings.clone()
    };
    engine.outcome(
        executor,
        Task {
            case: &Case {
                settings,
                ..task.case.clone()
            },
            ..task
        },
    )
}

/// Gives each problem that states no time limit the one that follows from its solutions, whose
/// outcomes are then known. Says of each problem where its limit is from.
pub(super) fn derive_limits(
    engine: &Engine<'_>,
    prepared: &mut Prepared,
    options: &Options,
) -> Vec<Origin> {
    let Prepared {
        problems,
        warnings,
        known,
        ..
    } = prepared;
    let mut warn = |warning: Diagnostic| {
        engine.warn(&warning);
        warnings.push(warning);
    };
    let each = |built: &mut BuiltProblem| {
        let (problem, id) = (&built.problem, &built.problem.id.clone());
        if options.save_time_limit && problem.has_time_limit {
            warn(
                Diagnostic::new("its `time_limit` is kept; remove that to have another derived")
                    .of(id),
            );
        }
        let is_open =
            problem.is_time_open() || (options.save_time_limit && !problem.has_time_limit);
        if !is_open || built.obstacle.is_some() {
            return Origin::Stated;
        }
        let outcomes = if options.complete {
            time_setters(engine, built)
        } else {
            Vec::new()
        };
        let in_time = outcomes.iter().filter(|it| it.1.verdict != Verdict::TLE);
        let Some(slowest) = in_time.filter_map(|it| it.1.usage?.cpu).max() else {
            let why = "no time limit is stated, and only a solution that is expected to pass, judged on every case, gives one";
            warn(
                Diagnostic::new(format!(
                    "{why}; {:?} stands in",
                    problem.settings.limits().time
                ))
                .of(id),
            );
            return Origin::Stated;
        };
        let (limit, problem) = (
            Time(problem.time_margins.unwrap_or_default().limit_for(slowest)),
            &mut built.problem,
        );
        let usual = problem.settings.time_limit.replace(limit);
        let settings = problem.cases.iter_mut().map(|case| &mut case.settings);
        settings
            .filter(|it| it.time_limit == usual)
            .for_each(|it| it.time_limit = Some(limit));
        known.extend(outcomes);
        Origin::Derived
    };
    problems.iter_mut().map(each).collect()
}

/// Stores a derived limit, if every solution has been seen to do as expected under it.
pub(super) fn save(engine: &Engine<'_>, audited: &mut Audited) -> Result<(), Diagnostic> {
    let Audited {
        built: BuiltProblem {
            problem, chosen, ..
        },
        as_expected,
        times,
        ..
    } = audited;
    let Some(times) = times.as_mut().filter(|it| it.origin == Origin::Derived) else {
        return Ok(());
    };
    let is_judged = |it: &Solution| chosen.iter().any(|other| other.name == it.name);
    let saved = if as_expected.contains(&Some(false)) {
        Err(Diagnostic::new(format!(
            "the time limit of {:?} was not saved, since a solution is not as expected under it; \
             if it is too coarse, set a smaller `step` under [time_margins]",
            times.limit
        )))
    } else if !problem
        .programs
        .solutions
        .iter()
        .filter(|it| sets_limit(it))
        .all(is_judged)
    {
        Err(Diagnostic::new(
            "the time limit was not saved, since `--solution` leaves out one that sets it",
        ))
    } else {
        set_time_limit(&problem.toml_path(), Time(times.limit)).map_err(Diagnostic::from)
    };
    saved.map_err(|error| error.of(&problem.id).within(&engine.archive.root))?;
    times.origin = Origin::Saved;
    Ok(())
}

/// Runs the solutions that set the limit on the cases that have none of their own.
fn time_setters(engine: &Engine<'_>, built: &BuiltProblem) -> Vec<(CaseId, Outcome)> {
    let problem = &built.problem;
    let setters = Vec::from_iter(
        problem
            .programs
            .solutions
            .iter()
            .filter(|it| sets_limit(it)),
    );
    engine.map(Stage::Build, &setters, |executor, it| {
        drop(engine.program(executor, built, it))
    });
    let groups = problem.grouping();
    let mut tasks = Vec::new();
    for solution in setters {
        let whole = &solution.expectation;
        let timely: Vec<usize> = timely_groups(whole)
            .filter_map(|name| groups.find(name))
            .collect();
        for case in &problem.cases {
            let is_timely = sets_limit_everywhere(whole)
                || groups
                    .holders(&case.name)
                    .iter()
                    .any(|group| timely.contains(group));
            if is_timely && case.settings.time_limit == problem.settings.time_limit {
                tasks.push(Task {
                    built,
                    solution,
                    case,
                });
            }
        }
    }
    // One solution that never ends is enough to wait for.
    let is_endless = AtomicBool::new(false);
    let outcomes = engine.map(Stage::Time, &tasks, |executor, &task| {
        let outcome =
            (!is_endless.load(Relaxed)).then(|| given(engine, executor, task, PATIENCE))?;
        is_endless.fetch_or(outcome.verdict == Verdict::TLE, Relaxed);
        Some((task.id(), outcome))
    });
    outcomes.into_iter().flatten().collect()
}

/// What one solution's expectation asks of the limit. Cases are places among its results.
#[derive(Default)]
struct Demands {
    in_time: Vec<usize>,
    /// In each of these sets, some case has to be too slow.
    too_slow: Vec<Vec<usize>>,
}

impl Demands {
    fn of(solution: &Solution, section: Section<'_>) -> Self {
        let (expectation, results, tree) =
            (&solution.expectation, section.1, solutions::tree(section));
        let mut demands = Self::default();
        if sets_limit_everywhere(expectation) {
            demands.in_time.extend(&tree.members);
        }
        for group in tree.descendants() {
            if timely_groups(expectation).any(|name| name == group.group.name) {
                demands.in_time.extend(&group.members);
            }
        }
        if expectation.sets_time_limit == Some(false) {
            return demands;
        }
        let mut add = |members: &[usize], passes: bool, hinges_on: &dyn Fn(Verdict) -> bool| {
            let failures = members
                .iter()
                .map(|&at| &results[at].outcome)
                .filter(|it| hinges_on(it.verdict));
            let mut failures =
                failures.map(|it| matches!(it.reason, Reason::Failed(Failure::CpuTime(_))));
            let is_only_slow = failures.next() == Some(true) && failures.all(|is_slow| is_slow);
            demands
                .too_slow
                .extend(is_only_slow.then(|| members.to_vec()));
            demands.in_time.extend(members.iter().filter(|_| passes));
        };
        let required = |expectation: &Expectation, verdict| {
            verdict == Verdict::TLE
                && expectation.requires_timeout()
                && expectation.sets_time_limit != Some(false)
        };
        let is_partial = expectation.score == Some(ExpectedScore::Partial);
        add(&tree.members, false, &|it| {
            required(expectation, it) || (is_partial && it.is_rejection())
        });
        for group in tree.descendants() {
            if let Some((_, own)) = expectation
                .groups
                .iter()
                .find(|it| it.0 == group.group.name)
            {
                add(&group.members, false, &|it| required(own, it));
            } else if let Some((earned, _)) = group
                .points
                .filter(|it| it.1 > 0.0 && group.inner.is_empty())
                && matches!(expectation.score, Some(ExpectedScore::Between(low, high)) if low == high)
            {
                add(&group.members, earned > 0.0, &|it| {
                    group.lacks.is_none() && it.is_rejection()
                });
            }
        }
        demands
    }
}

/// A case that has to be too slow is run again, for longer. It has no bounds unless all the cases
/// have one limit.
pub(super) fn range(
    engine: &Engine<'_>,
    built: &BuiltProblem,
    sections: &[Section<'_>],
    origin: Origin,
) -> Option<TimeRange> {
    let problem = &built.problem;
    let limit = problem
        .cases
        .first()
        .filter(|_| built.obstacle.is_none())?
        .settings
        .limits()
        .time;
    if problem
        .cases
        .iter()
        .any(|case| case.settings.limits().time != limit)
    {
        let limit = problem.settings.limits().time;
        return (origin == Origin::Derived).then_some(TimeRange {
            limit,
            origin,
            least: None,
            most: None,
        });
    }
    let (mut passing, mut sets) = (Vec::new(), Vec::new());
    for (solution, &section @ (_, results)) in built.chosen.iter().zip(sections) {
        let Demands { in_time, too_slow } = Demands::of(solution, section);
        passing.extend(
            in_time
                .into_iter()
                .filter_map(|at| Bound::of(&results[at].id, &results[at].outcome)),
        );
        sets.extend(too_slow.into_iter().map(|set| (solution, results, set)));
    }
    let patience = limit.mul_f64(problem.time_margins.unwrap_or_default().too_slow.0.max(2.0));
    let slowest =
        |executor: &dyn Executor,
         (solution, results, set): &(&Solution, &[CaseResult], Vec<usize>)| {
            let mut slowest = None::<Bound>;
            for (result, case) in set.iter().map(|&at| (&results[at], &problem.cases[at])) {
                let may_be_slow = result.outcome.verdict == Verdict::TLE
                    || matches!(result.outcome.reason, Reason::AfterGroup);
                if may_be_slow && slowest.as_ref().is_none_or(|it| !it.killed) {
                    let bound = Bound::of(
                        &result.id,
                        &given(
                            engine,
                            executor,
                            Task {
                                built,
                                solution,
                                case,
                            },
                            patience,
                        ),
                    );
                    slowest = slowest.into_iter().chain(bound).max_by_key(|it| it.time);
                }
            }
            slowest
        };
    let failing = if sets.is_empty() {
        Vec::new()
    } else {
        engine.map(Stage::Time, &sets, slowest)
    };
    let most = failing
        .into_iter()
        .flatten()
        .min_by_key(|it| it.time)
        .filter(|_| !engine.cancel.is_set());
    let least = passing
        .into_iter()
        .filter(|it| !it.killed)
        .max_by_key(|it| it.time);
    Some(TimeRange {
        limit,
        origin,
        least,
        most,
    })
}
