//! Joins the results of a run with the problems and the solutions that they are of.

use super::store::solution_names;
use crate::engine::{Prepared, PreparedProblem, Which};
use crate::model::{CaseResult, Heading, MAIN, RunResults, Solution};

/// The results of one solution of one problem.
pub(super) struct Section<'a> {
    pub problem: &'a PreparedProblem,
    /// This is `None` for a blocked problem.
    pub solution: Option<&'a Solution>,
    /// The name under which the solution is remembered.
    pub solution_name: &'a str,
    pub heading: &'a Heading,
    pub results: &'a [CaseResult],
}

/// Returns a section for each solution that `which` has chosen in each problem of `prepared`.
pub(super) fn sections<'a>(
    prepared: &'a Prepared,
    which: &'a Which,
    results: &'a RunResults,
) -> Vec<Section<'a>> {
    let mut remaining = results.sections();
    let mut sections = Vec::new();
    for problem in &prepared.problems {
        let names = solution_names(problem.problem(), which);
        let own_sections = remaining.by_ref().take(problem.solution_count());
        for (index, (heading, results)) in own_sections.enumerate() {
            sections.push(Section {
                problem,
                solution: problem.ready().map(|ready| &ready.solutions[index]),
                solution_name: names.get(index).copied().unwrap_or(MAIN),
                heading,
                results,
            });
        }
    }
    sections
}
