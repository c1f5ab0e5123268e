//! The cases of one solution of an optimisation problem, with the worst scores first.

use std::cmp::Ordering;

use crate::model::{CaseReport, Objective};
use crate::render::report::SolutionReport;
use crate::render::table::{Cell, Column, Table};
use crate::render::{Verbosity, scores, text};

/// Without `-v`, a solution with more cases than this shows only its [`WORST_CASES`].
const FOLD_ABOVE: usize = 20;
pub(in crate::render) const WORST_CASES: usize = 5;

pub(in crate::render) const LEGEND: &str =
    "The worst cases come first. The best scores include this run.";

/// Returns the cases that failed, then those that are furthest from their best scores, and last
/// those without a score. Among cases that are equally far, the worse score comes first.
pub(in crate::render) fn worst_first(
    cases: &[CaseReport],
    objective: Objective,
) -> Vec<&CaseReport> {
    // A case with no best score yet sets the best score, so its relative score is 1.
    let relative = |case| relative_to_earlier_best(case, objective).unwrap_or(1.0);
    let mut sorted: Vec<&CaseReport> = cases.iter().collect();
    sorted.sort_by(|a, b| {
        b.failed
            .cmp(&a.failed)
            .then(b.is_raw_score.cmp(&a.is_raw_score))
            .then(relative(a).total_cmp(&relative(b)))
            .then(worse_score_first(a, b, objective))
    });
    sorted
}

/// Returns the case's score relative to the best before this run. A new best gives more than 1.
fn relative_to_earlier_best(case: &CaseReport, objective: Objective) -> Option<f64> {
    objective.relative(case.raw_score()?, case.best?)
}

fn worse_score_first(a: &CaseReport, b: &CaseReport, objective: Objective) -> Ordering {
    match (a.raw_score(), b.raw_score(), objective) {
        (Some(a), Some(b), Objective::Max) => a.total_cmp(&b),
        (Some(a), Some(b), Objective::Min) => b.total_cmp(&a),
        _ => Ordering::Equal,
    }
}

/// Returns the table of a solution's scores, or `None` unless the problem has an objective.
pub(in crate::render) fn table(solution: &SolutionReport, verbosity: Verbosity) -> Option<Table> {
    let objective = solution.heading.objective?;
    let mut cases = worst_first(&solution.cases, objective);
    let mut folded = Vec::new();
    if !verbosity.shows_every_case && cases.len() > FOLD_ABOVE {
        folded = cases.split_off(WORST_CASES);
    }

    let mut columns = vec![Column::label("verdict"), Column::text("case")];
    columns.extend(["score", "best", "of the best", "time"].map(Column::figures));
    let mut table = Table::new(columns);
    for case in cases {
        let time = case
            .cpu
            .map(|cpu| text::time_or_lower_bound(case.killed, cpu));
        let score = case.raw_score();
        let best = objective.best_of([case.best, case.best_in_run, score]);
        let relative = score
            .zip(best)
            .and_then(|(score, best)| objective.relative(score, best));
        table.add_row(vec![
            Cell::verdict(case.verdict),
            Cell::plain(text::escape(&case.id.case)),
            Cell::optional(score.map(scores::number)),
            Cell::optional(best.map(scores::number)),
            Cell::optional(relative.map(scores::percent)),
            Cell::optional(time),
        ]);
    }

    if !folded.is_empty() {
        let mut name = format!("{} more (-v)", folded.len());
        let failure_count = folded.iter().filter(|case| case.failed).count();
        if failure_count > 0 {
            name += &format!(", of which {failure_count} failed");
        }
        let mut row = vec![Cell::default(), Cell::plain(name)];
        row.resize(table.columns.len(), Cell::default());
        table.add_row(row);
    }
    Some(table)
}
