//! The problems that a request has selected.

use anyhow::{Result, bail};

use crate::archive::Archive;
use crate::model::{LoadedProblem, PartScope, Problem, Shard};
use crate::support::Diagnostic;

/// The selected problems, each with only its selected cases. A plan starts with whole problems.
/// [`Plan::split_into_parts`] turns it into a `Plan<Problem>`, which the engine can prepare.
pub(crate) struct Plan<P = LoadedProblem> {
    pub problems: Vec<P>,
    /// What could not be read or found. One such error hides no other problem.
    pub errors: Vec<Diagnostic>,
    /// Whether filters chose the problems, so that a problem without cases is an error.
    pub has_filters: bool,
    /// False if the command makes its own inputs, and so has no use for cases.
    pub uses_cases: bool,
    pub shard: Option<Shard>,
    /// Every id that the archive has, if all of the archive was scanned.
    pub all_ids: Option<Vec<String>>,
}

impl Plan {
    /// Replaces each problem that has parts with those of its parts that `solutions` answer, or
    /// with all its parts if `solutions` is empty. `scope` says which cases each part gets.
    pub(crate) fn split_into_parts(self, solutions: &[String], scope: PartScope) -> Plan<Problem> {
        let mut problems = Vec::new();
        let mut errors = self.errors;
        for problem in self.problems {
            let id = problem.shared.id.clone();
            match problem.into_parts(solutions, scope) {
                Ok(parts) => problems.extend(parts),
                Err(error) => errors.push(error.for_problem(&id)),
            }
        }
        Plan {
            problems,
            errors,
            has_filters: self.has_filters,
            uses_cases: self.uses_cases,
            shard: self.shard,
            all_ids: self.all_ids,
        }
    }

    /// Returns the selected problem, for a command that takes exactly one. Fails if the plan has
    /// any error, or has no problem or several.
    pub(crate) fn into_only_problem(mut self, archive: &Archive) -> Result<LoadedProblem> {
        if let Some(error) = self.errors.into_iter().next() {
            bail!(error.relative_to(&archive.root));
        }
        let count = self.problems.len();
        if count != 1 {
            bail!(
                "this command needs one case, but {count} problems are selected; \
                 choose one case with ID::CASE"
            );
        }
        Ok(self.problems.remove(0))
    }
}

impl Plan<Problem> {
    /// Drops every case, for a command that makes its own inputs.
    pub(crate) fn without_cases(mut self) -> Self {
        for problem in &mut self.problems {
            problem.cases.clear();
        }
        self.uses_cases = false;
        self
    }

    /// Returns how many problems are selected. The parts of one problem count once.
    pub(super) fn problem_count(&self) -> usize {
        self.problems.chunk_by(|a, b| a.id == b.id).count()
    }

    /// Returns what is wrong with the selected cases, as errors and as warnings.
    pub(super) fn check_cases(&self, archive: &Archive) -> Findings {
        // A run that judges nothing at all must not look like a success, unless it is one shard,
        // which may be empty by chance.
        let has_no_case = self.problems.iter().all(|problem| problem.cases.is_empty());
        let needs_cases = self.has_filters || (has_no_case && self.shard.is_none());

        let mut findings = Findings::default();
        for problem in &self.problems {
            findings.errors.extend(problem.errors());
            for warning in &problem.warnings {
                findings
                    .warnings
                    .push(warning.clone().for_problem(&problem.id));
            }
            if self.uses_cases && problem.cases.is_empty() {
                let no_cases = no_cases_diagnostic(problem, archive);
                if needs_cases && !problem.settings.skips() {
                    findings.errors.push(no_cases);
                } else {
                    findings.warnings.push(no_cases);
                }
            }
        }
        findings
    }
}

/// The errors and the warnings about a plan's cases.
#[derive(Default)]
pub(super) struct Findings {
    pub errors: Vec<Diagnostic>,
    pub warnings: Vec<Diagnostic>,
}

/// Says that a problem has no cases, and where they belong.
fn no_cases_diagnostic(problem: &Problem, archive: &Archive) -> Diagnostic {
    let folder = archive.display_path(&problem.cases_folder);
    let message = if let Some(part) = &problem.part {
        format!("`{part}` has no cases; put NAME.in and NAME.{part}.ans in {folder}/")
    } else if problem.settings.objective.is_some() {
        format!(
            "there are no cases; put NAME.in in {folder}/, \
             or `seeds = \"0..100\"` in its problem.toml"
        )
    } else {
        format!("there are no cases; put NAME.in and NAME.ans in {folder}/")
    };
    Diagnostic::new(message).for_problem(&problem.id)
}
