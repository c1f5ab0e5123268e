//! Measures the range of time limits under which each solution of a problem does as expected.

use std::time::Duration;

use super::solutions::{NEAR_LIMIT_SHARE, SolutionRun, is_main_solution};
use super::time_limit::{groups_that_set_limit, judge_with_time_limit, sets_limit_on_every_case};
use super::{Flaw, LimitSource};
use crate::engine::{Engine, ReadyProblem, Task};
use crate::execute::Executor;
use crate::model::units::Factor;
use crate::model::{
    BuiltProblem, CaseId, CaseResult, Expectation, ExpectedScore, Failure, GroupTree, Outcome,
    Reason, Solution, Stage, Verdict,
};

/// A case that has to be too slow is run again with at least this many times the time limit.
const MIN_RERUN_FACTOR: f64 = 2.0;

/// A problem's time limit, and two bounds. Any limit between the bounds gives each solution what is
/// expected of it.
#[derive(Clone)]
pub(crate) struct TimeLimitRange {
    pub limit: Duration,
    pub source: LimitSource,
    /// The slowest case that has to pass.
    pub lower_bound: Option<TimeBound>,
    /// The slowest case of the quickest solution that has to be too slow.
    pub upper_bound: Option<TimeBound>,
}

/// The CPU time of one solution on one case, as a bound of the time limit.
#[derive(Clone)]
pub(crate) struct TimeBound {
    pub time: Duration,
    /// Whether the solution was stopped, and so really needs more than `time`.
    pub killed: bool,
    pub id: CaseId,
}

impl TimeBound {
    /// Returns the bound that `outcome` gives, or `None` if no CPU time was measured.
    fn from_outcome(id: &CaseId, outcome: &Outcome) -> Option<Self> {
        let usage = outcome.usage?;
        Some(Self {
            time: usage.cpu?,
            killed: outcome.verdict == Verdict::TLE,
            id: id.clone(),
        })
    }
}

impl TimeLimitRange {
    /// Returns a flaw if the limit is nearer to a bound than the problem's `[time_margins]` allow.
    pub(super) fn thin_margin_flaw(&self, problem: &BuiltProblem) -> Option<Flaw> {
        let margins = problem.time_margins.unwrap_or_default();
        let Factor(accepted_margin) = margins.accepted;
        let Factor(too_slow_margin) = margins.too_slow;

        let mut near_lower_bound = false;
        let mut has_other_warning = false;
        if let Some(lower) = &self.lower_bound {
            let share = lower.time.div_duration_f64(self.limit);
            near_lower_bound = share * accepted_margin > 1.0;
            // A main solution that is near the limit gets a warning of its own.
            has_other_warning =
                is_main_solution(problem, &lower.id.solution) && share > NEAR_LIMIT_SHARE;
        }
        let near_upper_bound = self.upper_bound.as_ref().is_some_and(|upper| {
            !upper.killed && upper.time.div_duration_f64(self.limit) < too_slow_margin
        });

        if near_upper_bound || (near_lower_bound && !has_other_warning) {
            Some(Flaw::ThinMargin {
                range: self.clone(),
                near_lower_bound,
                near_upper_bound,
            })
        } else {
            None
        }
    }
}

/// Returns the range of time limits that the chosen solutions of `ready` allow. `runs` has the
/// results of each chosen solution. The cases that have to be too slow are run again, for longer.
///
/// There are no bounds unless all the cases have one time limit. `None` means that there is nothing
/// to report: the problem has no bounds, and its limit was not derived.
pub(super) fn measure_range(
    engine: &Engine<'_>,
    ready: &ReadyProblem,
    runs: &[SolutionRun<'_>],
    source: LimitSource,
) -> Option<TimeLimitRange> {
    let problem = &ready.problem;
    let limit = problem.cases.first()?.settings.limits().time;

    let mut case_limits = problem.cases.iter().map(|case| case.settings.limits().time);
    // No one range fits cases with different limits, but a derived limit is still reported.
    if case_limits.any(|case_limit| case_limit != limit) {
        if source != LimitSource::Derived {
            return None;
        }
        return Some(TimeLimitRange {
            limit: problem.settings.limits().time,
            source,
            lower_bound: None,
            upper_bound: None,
        });
    }

    let mut requirements = Requirements::default();
    for (solution, &run) in ready.solutions.iter().zip(runs) {
        requirements.add_cases_that_set_limit(solution, run);
        requirements.add_expected_timeouts(solution, run);
    }
    Some(TimeLimitRange {
        limit,
        source,
        lower_bound: lower_bound(&requirements.must_pass),
        upper_bound: measure_upper_bound(engine, ready, &requirements.must_time_out, limit),
    })
}

/// Returns the slowest of the results that have to pass. Results that timed out are ignored.
fn lower_bound(must_pass: &[&CaseResult]) -> Option<TimeBound> {
    must_pass
        .iter()
        .filter_map(|result| TimeBound::from_outcome(&result.id, &result.outcome))
        .filter(|bound| !bound.killed)
        .max_by_key(|bound| bound.time)
}

/// Returns the time that the limit has to stay below. Each of `sets` needs a case that is too slow,
/// so its cases are run again with more time than `limit`, to find its slowest case. The result is
/// the quickest of those slowest cases: under any higher limit, some set would have no case that is
/// too slow.
///
/// `None` means that no case was timed, or that the user has interrupted the timing.
fn measure_upper_bound(
    engine: &Engine<'_>,
    ready: &ReadyProblem,
    sets: &[TimeoutSet<'_>],
    limit: Duration,
) -> Option<TimeBound> {
    if sets.is_empty() {
        return None;
    }
    let Factor(too_slow_margin) = ready.problem.time_margins.unwrap_or_default().too_slow;
    let longer_limit = limit.mul_f64(too_slow_margin.max(MIN_RERUN_FACTOR));

    let slowest_of_each_set = engine.map(Stage::Time, sets, |executor, set| {
        time_slowest_case(engine, executor, ready, set, longer_limit)
    });
    if engine.cancel.is_set() {
        return None;
    }
    slowest_of_each_set
        .into_iter()
        .flatten()
        .min_by_key(|bound| bound.time)
}

/// Runs the cases of `set` that may be too slow again, under `longer_limit`, and returns the
/// slowest of them. Stops once the slowest case so far has exceeded even `longer_limit`.
fn time_slowest_case(
    engine: &Engine<'_>,
    executor: &dyn Executor,
    ready: &ReadyProblem,
    set: &TimeoutSet<'_>,
    longer_limit: Duration,
) -> Option<TimeBound> {
    let mut slowest: Option<TimeBound> = None;
    for &index in &set.case_indices {
        if slowest.as_ref().is_some_and(|bound| bound.killed) {
            break;
        }
        // A case that was skipped after the end of its group has not been timed yet.
        let result = &set.run.results[index];
        let may_be_too_slow = result.outcome.verdict == Verdict::TLE
            || matches!(result.outcome.reason, Reason::GroupEnded);
        if !may_be_too_slow {
            continue;
        }

        let task = Task {
            problem: &ready.problem,
            solution: set.solution,
            case: &ready.problem.cases[index],
        };
        let outcome = judge_with_time_limit(engine, executor, task, longer_limit);
        if let Some(bound) = TimeBound::from_outcome(&result.id, &outcome)
            && slowest
                .as_ref()
                .is_none_or(|earlier| bound.time >= earlier.time)
        {
            slowest = Some(bound);
        }
    }
    slowest
}

/// What the expectations of a problem's solutions require of the time limit.
#[derive(Default)]
struct Requirements<'a> {
    /// The results that have to stay within the limit.
    must_pass: Vec<&'a CaseResult>,
    must_time_out: Vec<TimeoutSet<'a>>,
}

/// A set of cases, of which at least one has to be too slow for a solution.
struct TimeoutSet<'a> {
    solution: &'a Solution,
    run: SolutionRun<'a>,
    /// Indices into the problem's cases, and so also into the results of `run`.
    case_indices: Vec<usize>,
}

impl<'a> Requirements<'a> {
    /// Adds the results that `solution` has to get in time, because it is expected to pass the
    /// whole problem or some of the groups.
    fn add_cases_that_set_limit(&mut self, solution: &Solution, run: SolutionRun<'a>) {
        let tree = run.group_tree();
        if sets_limit_on_every_case(&solution.expectation) {
            self.require_passing(run, &tree);
        }
        let timed_groups = groups_that_set_limit(&solution.expectation);
        for node in tree.descendants() {
            if timed_groups.contains(&node.group.name.as_str()) {
                self.require_passing(run, node);
            }
        }
    }

    /// Adds the sets of cases in which `solution` has to time out, to get the verdicts or the score
    /// that are expected of it. For an exact score, also adds the groups that it has to pass.
    fn add_expected_timeouts(&mut self, solution: &'a Solution, run: SolutionRun<'a>) {
        let expectation = &solution.expectation;
        if expectation.sets_time_limit == Some(false) {
            return;
        }
        let tree = run.group_tree();

        let expects_partial_score = expectation.score == Some(ExpectedScore::Partial);
        self.require_timeout_if_only_slow(solution, run, &tree, |verdict| {
            is_required_timeout(verdict, expectation)
                || (expects_partial_score && verdict.is_rejection())
        });

        let expects_exact_score =
            matches!(expectation.score, Some(ExpectedScore::Between(low, high)) if low == high);
        for node in tree.descendants() {
            if let Some(group_expectation) = expectation_for_group(expectation, &node.group.name) {
                self.require_timeout_if_only_slow(solution, run, node, |verdict| {
                    is_required_timeout(verdict, group_expectation)
                });
            } else if expects_exact_score
                && node.inner.is_empty()
                && let Some(points) = node.points
                && points.offered > 0.0
            {
                // The score stays the same only if each innermost group with points keeps its
                // result. But a group whose required group has failed earns nothing under any
                // limit.
                if node.failed_requirement.is_none() {
                    self.require_timeout_if_only_slow(solution, run, node, Verdict::is_rejection);
                }
                if points.earned > 0.0 {
                    self.require_passing(run, node);
                }
            }
        }
    }

    /// Requires that every result of `run` in `group` stays within the limit.
    fn require_passing(&mut self, run: SolutionRun<'a>, group: &GroupTree) {
        for &index in &group.members {
            self.must_pass.push(&run.results[index]);
        }
    }

    /// Requires that some case of `group` is too slow for `solution`, if only the time limit makes
    /// the solution fail there as expected.
    ///
    /// `is_expected_failure` picks the verdicts that meet the expectation. Nothing is required
    /// unless there is such a verdict, and each such verdict is due to CPU time.
    fn require_timeout_if_only_slow(
        &mut self,
        solution: &'a Solution,
        run: SolutionRun<'a>,
        group: &GroupTree,
        is_expected_failure: impl Fn(Verdict) -> bool,
    ) {
        let failures: Vec<&Outcome> = group
            .members
            .iter()
            .map(|&index| &run.results[index].outcome)
            .filter(|outcome| is_expected_failure(outcome.verdict))
            .collect();
        let all_are_too_slow = failures
            .iter()
            .all(|outcome| matches!(outcome.reason, Reason::Failed(Failure::CpuTime(_))));

        if !failures.is_empty() && all_are_too_slow {
            self.must_time_out.push(TimeoutSet {
                solution,
                run,
                case_indices: group.members.clone(),
            });
        }
    }
}

/// Returns whether `verdict` is a timeout that `expectation` requires. Returns `false` if the
/// expectation says that the solution's times must not affect the limit.
fn is_required_timeout(verdict: Verdict, expectation: &Expectation) -> bool {
    verdict == Verdict::TLE
        && expectation.requires_timeout()
        && expectation.sets_time_limit != Some(false)
}

/// Returns what a solution's `expectation` says about the group called `group_name`, if anything.
fn expectation_for_group<'a>(
    expectation: &'a Expectation,
    group_name: &str,
) -> Option<&'a Expectation> {
    let (_, group_expectation) = expectation
        .groups
        .iter()
        .find(|(name, _)| name == group_name)?;
    Some(group_expectation)
}
