//! Joins the results of a run with the problems and the solutions that they are of.

use std::path::PathBuf;

use super::store::{Store, solution_names};
use crate::engine::{Prepared, PreparedProblem, Which};
use crate::model::{CaseResult, Heading, MAIN, RunResults, Solution};

/// The results of one solution of one problem.
pub(super) struct Section<'a> {
    pub problem: &'a PreparedProblem,
    /// This is `None` for a blocked problem.
    pub solution: Option<&'a Solution>,
    /// The name that the solution has in the history.
    pub solution_name: &'a str,
    /// The records that get the results. A blocked problem has one section for all its solutions.
    pub record_paths: Vec<PathBuf>,
    pub heading: &'a Heading,
    pub results: &'a [CaseResult],
}

/// Returns a section for each solution that `which` has chosen in each problem of `prepared`.
pub(super) fn sections<'a>(
    store: &Store,
    prepared: &'a Prepared,
    which: &'a Which,
    results: &'a RunResults,
) -> Vec<Section<'a>> {
    let mut remaining = results.sections();
    let mut sections = Vec::new();
    for problem in &prepared.problems {
        let names = solution_names(problem.problem(), which);
        let paths = store.record_paths(problem.problem(), which);
        let own_sections = remaining.by_ref().take(problem.solution_count());
        for (index, (heading, results)) in own_sections.enumerate() {
            let record_paths = match problem {
                PreparedProblem::Ready(_) => paths.get(index).cloned().into_iter().collect(),
                PreparedProblem::Blocked(_) => paths.clone(),
            };
            sections.push(Section {
                problem,
                solution: problem.ready().map(|ready| &ready.solutions[index]),
                solution_name: names.get(index).copied().unwrap_or(MAIN),
                record_paths,
                heading,
                results,
            });
        }
    }
    sections
}
