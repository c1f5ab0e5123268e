//! Selects the cases of `run --failed`.

use std::collections::{HashMap, HashSet};

use super::store::Store;
use crate::engine::{NO_CASES, Plan, Which};
use crate::model::Problem;
use crate::support::Diagnostic;

/// The cases that one command has found to have failed.
#[derive(Default)]
pub(super) struct FailedCases {
    /// The names of the cases, by a problem's id and its part.
    by_problem: HashMap<(String, Option<String>), HashSet<String>>,
}

/// How many of the selected cases have a remembered result, and how many have none.
#[derive(Default)]
struct Coverage {
    known: usize,
    unknown: usize,
}

impl FailedCases {
    /// Keeps only the cases of `plan` that one of the chosen solutions failed when it last ran
    /// them. If there are none, returns a warning that says so. If no case has any result, the plan
    /// gets an error instead.
    pub(super) fn narrow(
        &mut self,
        store: &Store,
        plan: &mut Plan<Problem>,
        which: &Which,
    ) -> Option<Diagnostic> {
        let mut coverage = Coverage::default();
        plan.problems
            .retain_mut(|problem| self.narrow_problem(store, problem, which, &mut coverage));
        if !plan.problems.is_empty() || !plan.errors.is_empty() {
            return None;
        }

        let Coverage { known, unknown } = coverage;
        if known == 0 && unknown > 0 {
            plan.errors.push(Diagnostic::new(
                "no earlier run of the selected cases is remembered; \
                 run them once without `--failed`",
            ));
            return None;
        }
        let mut message = "no selected case failed when it last ran, so none is judged".to_owned();
        if unknown > 0 {
            let total = known + unknown;
            message += &format!("; no result is remembered for {unknown} of the {total} cases");
        }
        message += "\nonly finished cases are remembered, and later edits may have broken them; \
                    `--changed` checks every case";
        Some(Diagnostic::new(message))
    }

    /// Keeps the failed cases of one problem. Returns whether the problem is to be judged.
    fn narrow_problem(
        &mut self,
        store: &Store,
        problem: &mut Problem,
        which: &Which,
        coverage: &mut Coverage,
    ) -> bool {
        let key = (problem.id.clone(), problem.part.clone());
        let failed_names = self.by_problem.entry(key).or_default();
        let mut known_names = HashSet::new();
        for path in store.record_paths(problem, which) {
            for (name, case) in store.read_record(&path) {
                if case.has_failed {
                    failed_names.insert(name.clone());
                }
                known_names.insert(name);
            }
        }

        // The module did not compile while the problem had no cases, so the whole problem failed.
        if failed_names.contains(NO_CASES) {
            return true;
        }

        problem.cases.retain(|case| case.skip_reason().is_none());
        for case in &problem.cases {
            if known_names.contains(&case.name) {
                coverage.known += 1;
            } else {
                coverage.unknown += 1;
            }
        }
        problem
            .cases
            .retain(|case| failed_names.contains(&case.name));
        !problem.cases.is_empty()
    }
}
