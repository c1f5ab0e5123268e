//! A problem's programs, ready to run: its solutions, its helpers, and the judge that those make.

use super::{BuiltProblem, Engine};
use crate::execute::{Executor, Program};
use crate::judge::{BuiltHelper, Judge};
use crate::model::{
    BuildError, Form, Helper, Malfunction, Problem, Programs, Reason, Role, Settings, Solution,
};
use crate::support::Blob;

impl Engine<'_> {
    /// The program of one of a problem's solutions.
    pub(crate) fn program(
        &self,
        executor: &dyn Executor,
        built: &BuiltProblem,
        solution: &Solution,
    ) -> Result<Program, BuildError> {
        if let Some(obstacle) = &built.obstacle {
            return Err(obstacle.clone());
        }
        built.problem.ensure_started(solution)?;
        self.builder
            .program(executor, &built.problem, &solution.code)
    }

    pub(crate) fn helper<'p>(
        &self,
        executor: &dyn Executor,
        problem: &Problem,
        role: Role,
        helper: &'p Helper,
    ) -> Result<BuiltHelper<'p>, Reason> {
        let unbuilt = |error| Reason::Helper(role, Malfunction::Unbuilt(error).into());
        Ok(BuiltHelper {
            role,
            helper,
            program: self
                .builder
                .program(executor, problem, &helper.code)
                .map_err(unbuilt)?,
        })
    }

    pub(crate) fn generator<'p>(
        &self,
        executor: &dyn Executor,
        problem: &'p Problem,
        name: Option<&str>,
    ) -> Result<BuiltHelper<'p>, Reason> {
        let generator = problem.programs.generator(name).map_err(Reason::Runner)?;
        self.helper(executor, problem, Role::Generator, generator)
    }

    /// What a validator has against `input`, if one refuses it.
    pub(crate) fn refusal(
        &self,
        executor: &dyn Executor,
        problem: &Problem,
        input: &Blob,
        settings: &Settings,
    ) -> Result<Option<String>, Reason> {
        for validator in &problem.programs.validators {
            match self
                .helper(executor, problem, Role::Validator, validator)?
                .validate(executor, input, settings)?
            {
                Reason::Accepted => {}
                Reason::Rejected(_, said) => return Ok(Some(said)),
                failed => return Err(failed),
            }
        }
        Ok(None)
    }

    pub(crate) fn judge<'p>(
        &self,
        executor: &'p dyn Executor,
        problem: &'p Problem,
        settings: &'p Settings,
    ) -> Result<Judge<'p>, Reason> {
        let built = |role, helper: &'p Option<Helper>| {
            helper
                .as_ref()
                .map(|it| self.helper(executor, problem, role, it))
                .transpose()
        };
        let Programs {
            checker,
            interactor,
            ..
        } = &problem.programs;
        let (checker, interactor) = (
            built(Role::Checker, checker)?,
            built(Role::Interactor, interactor)?,
        );
        let mut rule = settings.rule();
        if problem.programs.form_of(problem.main()) == Some(Form::Function) {
            rule = rule.for_functions();
        }
        Ok(Judge {
            executor,
            settings,
            rule,
            checker,
            interactor,
            pass: None,
        })
    }
}
