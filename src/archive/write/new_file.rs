//! Turns a problem of the model into the text of a new `problem.toml`.

use std::collections::BTreeMap;

use anyhow::Result;
use toml::Spanned;

use super::settings_levels::distribute_settings;
use crate::archive::schema::{
    AggregatorTable, ExpectationTable, FORMAT, Format, GraderTable, GroupExpectation, JudgeTable,
    ProblemFile, SolutionTable, omit_if_default, omit_if_empty,
};
use crate::model::units::Amount;
use crate::model::{Draft, Grader, Helper, Solution};

/// Returns the text of the `problem.toml` for `problem`, whose paths must be relative to its case
/// directory. Keys that have their default value are left out.
pub(crate) fn problem_toml(problem: &Draft) -> Result<String> {
    let programs = &problem.programs;
    let whole = &problem.whole;
    let graders = problem.graders.iter().map(grader_table);
    let validators = programs.validators.iter().filter_map(judge_table);
    let solutions = programs.solutions.iter().filter_map(solution_table);
    let unsupported_reason = problem.unsupported.clone();

    let file = ProblemFile {
        format: Some(Format(FORMAT)),
        title: problem.title.clone(),
        url: problem.url.clone(),
        tags: omit_if_empty(problem.tags.clone()),
        edition: problem.edition,
        interactive: omit_if_default(problem.interactive),
        imported: omit_if_default(problem.is_imported),
        unsupported: unsupported_reason.map(with_empty_span),
        objective: problem.settings.objective,
        points: whole.points.map(Amount),
        scoring: omit_if_default(whole.scoring).map(with_empty_span),
        on_reject: omit_if_default(whole.on_reject),
        aggregator_args: omit_if_empty(whole.aggregator_args.clone()),
        time_margins: problem.time_margins,
        aggregator: programs.aggregator.as_ref().and_then(aggregator_table),
        grader: omit_if_empty(graders.collect()),
        checker: programs.checker.as_ref().and_then(judge_table),
        interactor: programs.interactor.as_ref().and_then(judge_table),
        validator: omit_if_empty(validators.collect()),
        solution: omit_if_empty(solutions.collect()),
        ..distribute_settings(problem)
    };
    Ok(toml::to_string(&file)?)
}

/// Wraps a value that is to be written. The schema wants a span, but only reading uses spans.
pub(super) fn with_empty_span<T>(value: T) -> Spanned<T> {
    Spanned::new(0..0, value)
}

/// Returns the table of a checker, an interactor or a validator. Returns `None` for a registered
/// function, which needs no table.
fn judge_table(judge: &Helper) -> Option<Spanned<JudgeTable>> {
    let table = JudgeTable::new(
        judge.code.source()?,
        judge.protocol?,
        omit_if_empty(judge.args.clone()),
        judge.time_limit,
        judge.memory_limit,
    );
    Some(with_empty_span(table))
}

/// Returns the table of an aggregator, or `None` if the aggregator is not an outside program.
fn aggregator_table(aggregator: &Helper) -> Option<Spanned<AggregatorTable>> {
    let source = aggregator.code.source()?;
    let args = omit_if_empty(aggregator.args.clone());
    Some(with_empty_span(AggregatorTable::new(source, args)))
}

fn grader_table(grader: &Grader) -> Spanned<GraderTable> {
    with_empty_span(GraderTable {
        language: grader.language.clone(),
        files: grader.paths.clone(),
        flags: grader.flags.clone(),
        solution_name: grader.solution_name.clone(),
    })
}

/// Returns the table of a solution, or `None` if the solution is not an outside program.
fn solution_table(solution: &Solution) -> Option<Spanned<SolutionTable>> {
    let source = solution.code.source()?;
    let whole_problem = ExpectationTable::new(&solution.expectation);

    let mut by_group = BTreeMap::new();
    for (group_name, expectation) in &solution.expectation.groups {
        let table = ExpectationTable::new(expectation);
        by_group.insert(group_name.clone(), GroupExpectation(table));
    }
    let expect_groups = if by_group.is_empty() {
        None
    } else {
        Some(by_group)
    };

    Some(with_empty_span(SolutionTable::new(
        source,
        Some(solution.name.clone()),
        whole_problem.expect,
        whole_problem.allow,
        whole_problem.expect_score,
        expect_groups,
        solution.max_size,
        whole_problem.sets_time_limit,
    )))
}
