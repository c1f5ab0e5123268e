//! The solutions of one optimisation problem, side by side.

use crate::model::{CaseReport, Heading, Mark, Objective};
use crate::render::report::SolutionReport;
use crate::render::table::{Cell, Column, Table};
use crate::render::{scores, text};

/// Returns a row for each of one problem's solutions. Returns `None` unless it is an optimisation
/// problem with several solutions.
pub(in crate::render) fn table(solutions: &[SolutionReport]) -> Option<Table> {
    if solutions.len() < 2 {
        return None;
    }
    let first = &solutions[0];
    let objective = first.heading.objective?;
    let best_scores = best_score_of_each_case(solutions, objective);

    let mut table = Table::new(vec![
        Column::text("solution"),
        Column::figures("total"),
        Column::figures("valid"),
        Column::figures("of the best"),
        Column::figures("wins"),
        Column::figures("losses"),
        Column::figures("ties"),
    ]);
    for (index, solution) in solutions.iter().enumerate() {
        let cases = &solution.cases;
        let marks: Vec<Mark<'_>> = cases.iter().map(CaseReport::mark).collect();
        let valid_count = cases.iter().filter(|case| case.is_raw_score).count();
        let mut row = vec![
            Cell::plain(text::escape(&solution.heading.solution)),
            Cell::optional(scores::total(&solution.heading)),
            Cell::plain(format!("{valid_count}/{}", cases.len())),
            Cell::optional(
                objective
                    .mean_relative(&marks, &best_scores)
                    .map(scores::percent),
            ),
        ];
        if index == 0 {
            row.resize(table.columns.len(), Cell::default());
        } else {
            row.extend(wins_losses_and_ties(cases, &first.cases, objective));
        }
        table.add_row(row);
    }
    Some(table)
}

/// Says what the rows of [`table`] are measured against. `first` is the first solution's heading.
pub(in crate::render) fn legend(first: &Heading) -> String {
    let name = text::escape(&first.solution);
    format!("Wins and losses are against {name}. The best scores include this run.")
}

/// Returns the best score on each case: of any solution in this run, and of all earlier runs.
fn best_score_of_each_case(solutions: &[SolutionReport], objective: Objective) -> Vec<Option<f64>> {
    let mut best_scores = vec![None; solutions[0].cases.len()];
    for solution in solutions {
        for (best, case) in best_scores.iter_mut().zip(&solution.cases) {
            for score in [case.raw_score(), case.best].into_iter().flatten() {
                if best.is_none_or(|best| objective.prefers(score, best)) {
                    *best = Some(score);
                }
            }
        }
    }
    best_scores
}

/// Counts the cases on which a solution does better than the first solution, worse, and the same.
fn wins_losses_and_ties(
    cases: &[CaseReport],
    first_cases: &[CaseReport],
    objective: Objective,
) -> [Cell; 3] {
    let mut wins = 0;
    let mut losses = 0;
    let mut ties = 0;
    for (case, first_case) in cases.iter().zip(first_cases) {
        if beats(case, first_case, objective) {
            wins += 1;
        } else if beats(first_case, case, objective) {
            losses += 1;
        } else if case.is_raw_score && case.raw_score() == first_case.raw_score() {
            ties += 1;
        }
    }
    [wins, losses, ties].map(|count| Cell::plain(count.to_string()))
}

/// Whether `case` has the better score, or has a score where its rival was rejected.
fn beats(case: &CaseReport, rival: &CaseReport, objective: Objective) -> bool {
    match (case.raw_score(), rival.raw_score()) {
        (Some(score), Some(rival_score)) => objective.prefers(score, rival_score),
        (Some(_), None) => rival.verdict.is_rejection(),
        (None, _) => false,
    }
}
