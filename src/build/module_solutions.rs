//! Builds a solution that is a module in a file of its own, such as an earlier copy of the problem's
//! module. The file gets a plug-in of its own, of which only one solution is used.

use std::sync::Arc;

use super::{Builder, lock};
use crate::execute::Executor;
use crate::model::{BuildError, Code, MAIN, Problem, Source};
use crate::support::{Diagnostic, Digest};

impl Builder<'_> {
    /// If `code` is a module in a file of its own, notes in it what that module has registered.
    pub(crate) fn note_registration(
        &self,
        executor: &dyn Executor,
        problem: &Problem,
        code: &mut Code,
    ) {
        if let Code::Source(source) = code
            && let Some(mut wanted) = source.module.take()
        {
            let result = self.build_module_solution(executor, problem, source, &wanted.name);
            wanted.registered = result.ok();
            source.module = Some(wanted);
        }
    }

    /// Builds the module in `source` for `problem`, and returns the code of the solution that it
    /// registers as `name`. A later call gets the same result.
    pub(super) fn build_module_solution(
        &self,
        executor: &dyn Executor,
        problem: &Problem,
        source: &Source,
        name: &str,
    ) -> Result<Code, BuildError> {
        let key = Digest::of_value(&(&problem.id, &source.path, name));
        let shared_result = Arc::clone(lock(&self.module_solutions).entry(key).or_default());
        let result = shared_result.get_or_init(|| {
            let programs = self.registered_programs(executor, problem, &source.path)?;
            let mut solutions = programs.solutions.iter();
            match solutions.find(|solution| solution.name == name) {
                Some(solution) => Ok(solution.code.clone()),
                None => Err(Diagnostic::in_file(&source.path, missing_solution(name)).into()),
            }
        });
        result.clone()
    }
}

/// Returns the message for a module that registers no solution called `name`.
fn missing_solution(name: &str) -> String {
    if name == MAIN {
        return "this module registers no main solution; add `register!(YourSolution);`".into();
    }
    format!(
        "this module registers no `{name}`; register it, or choose a part that the module has, \
         as in `--solution FILE:PART`"
    )
}
