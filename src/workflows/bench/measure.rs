//! Times every solution on every case, and compares the times with a baseline.

use std::num::NonZeroUsize;
use std::path::Path;

use super::baseline::stored_solution_name;
use super::results::{Section, TimedCase};
use super::series::{BaselineMatch, Series, input_digest};
use super::{Baseline, BaselineComparison, BenchResults, rounds};
use crate::engine::{Engine, Plan, Prepared, PreparedProblem, Which};
use crate::model::Machine;
use crate::model::statistics::Threshold;
use crate::model::{CaseResult, CaseTiming, Heading, PartScope};
use crate::support::Diagnostic;

/// The options of `bench` that say how to measure.
pub(crate) struct BenchOptions<'a> {
    /// The number of timed rounds. With `None`, the number depends on how long the rounds take.
    pub runs: Option<NonZeroUsize>,
    /// The number of untimed rounds before the timed rounds.
    pub warmup: usize,
    /// The baseline to compare the times with.
    pub baseline: Option<&'a Baseline>,
    pub threshold: Threshold,
    /// Whether the times will be saved as a baseline.
    pub saves_baseline: bool,
}

/// Builds the problems of `plan`, and times the solutions that `which` selects on every case. After
/// an interruption, the results hold the times that were measured until then.
pub(crate) fn measure(
    engine: &Engine<'_>,
    plan: Plan,
    which: &Which,
    options: &BenchOptions<'_>,
) -> BenchResults {
    let plan = plan.split_into_parts(which.names(), PartScope::Answered);
    let prepared = &engine.prepare(plan, which);
    let executor = &*engine.executor();
    let machine = crate::engine::this_machine();
    let mut all_series = new_series(prepared);

    if options.saves_baseline || options.baseline.is_some() {
        for series in &mut all_series {
            if engine.cancel.is_set() {
                break;
            }
            series.input_digest = input_digest(engine, executor, series.task);
        }
    }
    let mut warnings = prepared.warnings.clone();
    if let Some(baseline) = options.baseline {
        let root = &engine.archive.root;
        let other_machine = match_with_baseline(&mut all_series, baseline, &machine, root);
        if let Some(warning) = baseline_warning(&all_series, baseline, &machine, other_machine) {
            engine.warn(&warning);
            warnings.push(warning);
        }
    }

    rounds::run_warm_up_rounds(&mut all_series, engine, executor, options.warmup);
    rounds::run_timed_rounds(&mut all_series, engine, executor, options);
    rounds::recheck_slowdowns(&mut all_series, engine, executor, options.threshold);

    let interrupted = engine.cancel.is_set();
    let timed_cases: Vec<TimedCase> = all_series
        .into_iter()
        .map(|series| series.into_timed_case(options.threshold, interrupted))
        .collect();
    let mut errors = prepared.errors.clone();
    let sections = group_into_sections(engine, prepared, timed_cases, &mut errors);

    BenchResults {
        machine,
        baseline: options.baseline.map(|baseline| BaselineComparison {
            name: baseline.name.clone(),
            threshold: options.threshold,
        }),
        warmup: options.warmup,
        interrupted,
        sandbox: engine.builder.sandbox.protections(),
        sections,
        growth: Vec::new(),
        errors,
        warnings,
    }
}

/// Returns an empty series for each solution on each case of the problems that are ready.
fn new_series(prepared: &Prepared) -> Vec<Series<'_>> {
    let mut all_series = Vec::new();
    for ready in prepared.ready_problems() {
        for solution in &ready.solutions {
            all_series.extend(ready.tasks_of(solution).map(Series::new));
        }
    }
    all_series
}

/// Looks each series up in the baseline, and stores what was found in the series. If some of the
/// runs found were measured on another machine than `this_machine`, returns the first such machine.
fn match_with_baseline<'b>(
    all_series: &mut [Series<'_>],
    baseline: &'b Baseline,
    this_machine: &Machine,
    archive_root: &Path,
) -> Option<&'b Machine> {
    let mut other_machine = None;
    for series in all_series {
        let task = series.task;
        let solution = stored_solution_name(archive_root, &task.solution.name);
        let Some(entry) = baseline.entry(&task.problem.id, &solution, &task.case.name) else {
            series.baseline = BaselineMatch::NotInBaseline;
            continue;
        };
        if series.input_digest != Some(entry.input_digest) {
            series.baseline = BaselineMatch::InputChanged;
            continue;
        }

        series.baseline = match entry.summary() {
            Some(summary) => BaselineMatch::Found(summary),
            None => BaselineMatch::NotInBaseline,
        };
        if other_machine.is_none()
            && let Some(entry_machine) = &entry.machine
            && entry_machine != this_machine
        {
            other_machine = Some(entry_machine);
        }
    }
    other_machine
}

/// Returns a warning if the comparison with the baseline means little: because the baseline was
/// measured on `other_machine`, or because it has none of the cases with their present inputs.
fn baseline_warning(
    all_series: &[Series<'_>],
    baseline: &Baseline,
    this_machine: &Machine,
    other_machine: Option<&Machine>,
) -> Option<Diagnostic> {
    let has_any_input = all_series
        .iter()
        .any(|series| series.input_digest.is_some());
    let has_any_match = all_series
        .iter()
        .any(|series| matches!(series.baseline, BaselineMatch::Found(_)));

    let mismatch = if let Some(other_machine) = other_machine {
        format!("is from another machine ({other_machine}), not from this one ({this_machine})")
    } else if has_any_input && !has_any_match {
        "has none of these cases with their current inputs, so nothing is compared".into()
    } else {
        return None;
    };
    let name = &baseline.name;
    Some(Diagnostic::new(format!(
        "baseline `{name}` {mismatch}; save it again with `--save-baseline {name}`"
    )))
}

/// Returns a section, with its scores, for each solution of each problem. `timed_cases` must be in
/// the order of the prepared tasks: by problem, then by solution, then by case. Errors in working
/// out the scores are added to `errors`.
fn group_into_sections(
    engine: &Engine<'_>,
    prepared: &Prepared,
    timed_cases: Vec<TimedCase>,
    errors: &mut Vec<Diagnostic>,
) -> Vec<Section> {
    let mut remaining_cases = timed_cases.into_iter();
    let mut sections = Vec::new();
    for problem in &prepared.problems {
        let mut problem_sections: Vec<Section> = Vec::new();
        for (solution_name, cases) in cases_by_solution(problem, &mut remaining_cases) {
            let mut heading = Heading::new(problem.problem(), solution_name, cases.len());
            let results: Vec<&CaseResult> = cases.iter().map(|case| &case.result).collect();
            if let Err(error) = engine.score(problem, &mut heading, &results) {
                errors.push(error);
            }
            let section = Section::new(heading, cases, problem_sections.first());
            problem_sections.push(section);
        }
        sections.extend(problem_sections);
    }
    sections
}

/// Returns the name of each solution of a problem, with its cases. The cases of a problem that has
/// run are taken from the front of `timed_cases`. Those of a blocked problem have no times.
fn cases_by_solution<'a>(
    problem: &'a PreparedProblem,
    timed_cases: &mut impl Iterator<Item = TimedCase>,
) -> Vec<(&'a str, Vec<TimedCase>)> {
    let mut solutions = Vec::new();
    match problem {
        PreparedProblem::Ready(ready) => {
            for solution in &ready.solutions {
                let cases = timed_cases.by_ref().take(ready.problem.cases.len());
                solutions.push((solution.name.as_str(), cases.collect()));
            }
        }
        PreparedProblem::Blocked(blocked) => {
            let cases = blocked.results().into_iter().map(|result| TimedCase {
                result,
                timing: CaseTiming::default(),
                input_digest: None,
            });
            solutions.push((blocked.solution_name.as_str(), cases.collect()));
        }
    }
    solutions
}
