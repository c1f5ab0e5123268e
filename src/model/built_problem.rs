//! A problem whose module is built, so that all its programs are known.

use std::ops::{Deref, DerefMut};

use super::{Form, MAIN, Problem, Programs, Settings, Solution};
use crate::support::Diagnostic;

/// A [`Problem`] with its programs. It dereferences to that problem.
#[derive(Clone)]
pub(crate) struct BuiltProblem {
    problem: Problem,
    /// The programs that the module registers, and after them those that `problem.toml` names.
    pub programs: Programs,
    /// Whether the module is still the template that it was made from.
    is_unstarted: bool,
}

impl Deref for BuiltProblem {
    type Target = Problem;

    fn deref(&self) -> &Problem {
        &self.problem
    }
}

impl DerefMut for BuiltProblem {
    fn deref_mut(&mut self) -> &mut Problem {
        &mut self.problem
    }
}

impl BuiltProblem {
    /// Joins a problem with its `programs`. If `problem` is one part of a problem, only the
    /// solutions that answer that part are kept, and `programs` must have passed
    /// [`Problem::ensure_solutions_name_parts`]. `is_unstarted` says whether the module is still
    /// its template.
    pub(crate) fn new(problem: Problem, mut programs: Programs, is_unstarted: bool) -> Self {
        if let Some(part) = &problem.part {
            let solutions = &mut programs.solutions;
            solutions.retain(|solution| problem.is_answered_by(&solution.name));
            // The solution that is named after the part is its main one, which comes first.
            solutions.sort_by_key(|solution| solution.name != *part);
        }
        Self {
            problem,
            programs,
            is_unstarted,
        }
    }

    pub(crate) fn into_problem(self) -> Problem {
        self.problem
    }

    /// Whether a solution's output can serve as the answer of a case with these settings. It cannot
    /// in an interactive problem, or in a case with several passes.
    pub(crate) fn has_outputs(&self, settings: &Settings) -> bool {
        self.programs.interactor.is_none() && settings.passes() == 1
    }

    /// Whether `solution` is a function that one process can call again and again on a case.
    pub(crate) fn can_time_calls(&self, solution: &Solution) -> bool {
        let is_function = solution
            .code
            .form()
            .is_some_and(|form| form != Form::Program);
        is_function && self.has_outputs(&self.settings)
    }

    /// Fails if `solution` is registered in a module that is still the untouched template. The
    /// template's code could pass a case by chance.
    pub(crate) fn ensure_started(&self, solution: &Solution) -> Result<(), Diagnostic> {
        let is_in_module = solution.code.form().is_some();
        if self.is_unstarted
            && is_in_module
            && let Some(module) = &self.module
        {
            let message =
                "this problem is not started; write its solution in place of the template";
            return Err(Diagnostic::in_file(module, message));
        }
        Ok(())
    }

    /// Fails if no solution can be judged: the problem is marked `unsupported`, or it lacks a
    /// program that its settings need.
    pub(crate) fn ensure_judgeable(&self) -> Result<(), Diagnostic> {
        if let Some(unsupported) = &self.unsupported {
            let message = format!("this problem cannot be judged: {}", unsupported.reason);
            return Err(unsupported.place.diagnostic(message));
        }
        let has_interactor = self.programs.interactor.is_some();
        let has_judge = has_interactor || self.programs.checker.is_some();
        let message = if self.interactive && !has_interactor {
            "this problem is interactive, but has no interactor; add \
             `register!(interactor = interact)` to its module, or `[interactor]` here"
        } else if self.settings.objective.is_some() && !has_judge {
            "this problem has an `objective`, but nothing gives a score; add \
             `register!(scorer = score)` to its module, or `[checker]` here"
        } else if self.settings.passes() > 1 && !has_judge {
            "this problem has `passes`, but nothing asks for a second pass; add \
             `register!(checker = check)` to its module, or `[checker]` here"
        } else {
            return Ok(());
        };
        Err(Diagnostic::in_file(&self.toml_path(), message))
    }
}

impl Problem {
    /// Fails if this is one part of a problem, and the name of some solution in `programs` does not
    /// say which part it answers. That solution would never be judged, and nobody would notice.
    pub(crate) fn ensure_solutions_name_parts(
        &self,
        programs: &Programs,
    ) -> Result<(), Diagnostic> {
        let Some(part) = &self.part else {
            return Ok(());
        };
        for solution in &programs.solutions {
            if solution.name == MAIN {
                return Err(Diagnostic::new(format!(
                    "a problem with parts has no main solution; write \
                     `register!(solution = …, name = \"{part}\")`"
                )));
            }
            self.part_of(&solution.name)?;
        }
        Ok(())
    }
}
