//! Builds all that a plan needs, before anything is timed.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use anyhow::{Result, anyhow};

use super::choice::{choose, is_only_a_name};
use super::{Engine, Plan, Which, find_solution};
use crate::archive::scaffold;
use crate::execute::{Executor, Program};
use crate::model::{
    BuildError, Case, CaseData, CaseId, Code, Content, Event, MAIN, Outcome, PartScope, Problem,
    Programs, Role, Shard, Solution, Stage,
};
use crate::support::Diagnostic;

/// A problem whose programs are known, with the solutions to judge.
pub(crate) struct BuiltProblem {
    pub problem: Problem,
    /// What keeps them all from being judged. There is then one, which has only a name.
    pub obstacle: Option<BuildError>,
    pub chosen: Vec<Solution>,
}

/// A plan, built.
#[derive(Default)]
pub(crate) struct Prepared {
    pub problems: Vec<BuiltProblem>,
    pub errors: Vec<Diagnostic>,
    pub warnings: Vec<Diagnostic>,
    pub shard: Option<Shard>,
    /// What has been judged already, and need not run again.
    pub known: HashMap<CaseId, Outcome>,
}

impl Engine<'_> {
    /// Builds the plan's problems. One without cases is left out, unless its module is broken.
    pub(crate) fn prepare(&self, plan: Plan, which: &Which) -> Prepared {
        let Plan {
            problems,
            mut errors,
            named,
            shard,
            ids,
        } = plan.in_parts(which.names(), false);
        let mut warnings = self.archive.warnings.clone();
        // A run that judges nothing at all must not look like a success.
        let needs_cases =
            named || (problems.iter().all(|it| it.cases.is_empty()) && shard.is_none());
        for problem in &problems {
            errors.extend(problem.errors());
            warnings.extend(
                problem
                    .warnings
                    .iter()
                    .map(|warning| warning.clone().of(&problem.id)),
            );
            if problem.is_time_open() && !matches!(which, Which::Audited(_)) {
                warnings.push(problem.lacks_time_limit());
            }
            if problem.cases.is_empty() {
                let folder = self.archive.show(&problem.searched);
                let lack = Diagnostic::new(match &problem.part {
                    Some(part) => format!(
                        "`{part}` has no cases; put NAME.in and NAME.{part}.ans in {folder}/"
                    ),
                    None if problem.settings.objective.is_some() => format!(
                        "there are no cases; put NAME.in in {folder}/, or `seeds = \"0..100\"` in its problem.toml"
                    ),
                    None => format!("there are no cases; put NAME.in and NAME.ans in {folder}/"),
                });
                let is_excused = problem.settings.skips();
                if needs_cases && !is_excused {
                    &mut errors
                } else {
                    &mut warnings
                }
                .push(lack.of(&problem.id));
            }
        }
        self.observer.observe(Event::Planned {
            problems: problems.chunk_by(|a, b| a.id == b.id).count(),
        });
        let (mut problems, unknown) = self.build(problems, which);
        if let Some(ids) = &ids {
            self.builder.sweep(ids);
        }
        warnings.extend(unknown);
        for BuiltProblem { problem, .. } in
            problems.iter_mut().filter(|it| it.problem.cases.is_empty())
        {
            // It stands in for the cases, carries the verdict and is never run.
            problem.cases.push(Case::new(
                "(no cases)".into(),
                Content::Text(String::new()),
                None,
            ));
            problem.cases[0].settings = problem.settings.clone();
        }
        let executor = self.executor();
        for built in problems.iter_mut().filter(|_| which.names().is_empty()) {
            warnings.extend(self.drop_unavailable(&*executor, built, which));
        }
        for built in problems.iter().filter(|it| !is_all_skipped(&it.problem)) {
            for solution in &built.chosen {
                let Err(BuildError::Setup(error)) = self.program(&*executor, built, solution)
                else {
                    continue;
                };
                // What hits every problem alike, such as a missing cargo, is said once.
                let general = built.problem.module.is_some() && self.builder.has_no_recipe();
                let error = if general {
                    error
                } else {
                    error.of(&built.problem.id)
                };
                errors.extend((!errors.contains(&error)).then_some(error));
            }
        }
        warnings.extend(self.builder.take_warnings());
        // The parts of a problem have the same troubles.
        let [errors, warnings] = [errors, warnings].map(|all| {
            let mut seen = HashSet::new();
            let all = all
                .into_iter()
                .filter(|it| seen.insert((it.problem.clone(), it.to_string())));
            Vec::from_iter(all.map(|it| it.within(&self.archive.root)))
        });
        warnings.iter().for_each(|warning| self.warn(warning));
        Prepared {
            problems,
            errors,
            warnings,
            shard,
            known: HashMap::new(),
        }
    }

    /// Leaves out the optional solutions and validators whose language is not installed, and says so.
    fn drop_unavailable(
        &self,
        executor: &dyn Executor,
        built: &mut BuiltProblem,
        which: &Which,
    ) -> Option<Diagnostic> {
        let (mut names, mut cause) = (Vec::new(), None);
        let problem = &built.problem;
        let mut is_available = |code: &Code| match code
            .source()
            .filter(|it| it.is_optional && it.path.exists())
        {
            Some(source) => {
                let Err(BuildError::Setup(error)) = self.builder.program(executor, problem, code)
                else {
                    return true;
                };
                names.push(self.archive.show(&source.path));
                cause.get_or_insert(error);
                false
            }
            None => true,
        };
        if built.obstacle.is_none() && !is_all_skipped(&built.problem) {
            let available = Vec::from_iter(
                built
                    .chosen
                    .iter()
                    .filter(|it| is_available(&it.code))
                    .cloned(),
            );
            // With none left, the error has to stand.
            built.chosen = if available.is_empty() {
                std::mem::take(&mut built.chosen)
            } else {
                available
            };
            let mut validators = problem.programs.validators.clone();
            validators.retain(|it| !matches!(which, Which::Audited(_)) || is_available(&it.code));
            built.problem.programs.validators = validators;
        }
        let message = format!(
            "these are optional, and were not run: {}\n{}",
            names.join(", "),
            cause?
        );
        Some(Diagnostic::new(message).of(&built.problem.id))
    }

    /// Builds one solution of a problem, whether or not the problem can be judged.
    pub(crate) fn prepare_one(&self, mut problem: Problem, name: &str) -> Result<BuiltProblem> {
        if !problem.parts.is_empty() && problem.part.is_none() {
            let part = problem
                .part_of(name)
                .map_err(|error| error.of(&problem.id))?;
            problem = problem.for_part(part, PartScope::Named);
        }
        let (_stage, executor) = (self.stage(Stage::Build, None), self.executor());
        let built = self.programs(&*executor, &problem).and_then(|programs| {
            problem.programs = programs;
            let solution = find_solution(&problem, name)?;
            problem.ensure_started(&solution)?;
            self.build_source(&*executor, &problem, &solution.code)
                .map(|_| solution)
        });
        self.builder
            .take_warnings()
            .iter()
            .for_each(|warning| self.warn(warning));
        match built {
            Ok(solution) => Ok(BuiltProblem {
                problem,
                obstacle: None,
                chosen: vec![solution],
            }),
            Err(BuildError::Setup(error)) => {
                Err(error.of(&problem.id).within(&self.archive.root).into())
            }
            Err(error) => Err(anyhow!(error).context(format!("{} ({name})", problem.id))),
        }
    }

    /// Fails unless the solutions of `built` can be judged.
    pub(crate) fn ensure_judgeable(&self, built: &BuiltProblem) -> Result<()> {
        built
            .problem
            .obstacle()
            .map_or(Ok(()), |error| Err(error.within(&self.archive.root).into()))
    }

    /// Modules first, which say what else there is; then the outside programs. Among several
    /// problems a name need not be known to all: those that lack it are left out, and returned.
    fn build(&self, problems: Vec<Problem>, which: &Which) -> (Vec<BuiltProblem>, Vec<Diagnostic>) {
        let mut all = self.map(Stage::Build, &problems, |executor, problem| {
            (!is_all_skipped(problem)).then(|| self.programs(executor, problem))
        });
        all.resize_with(problems.len(), || Some(Err(BuildError::Interrupted)));
        let (mut built, mut lacking) = (Vec::new(), Vec::new());
        for (mut problem, programs) in problems.into_iter().zip(all) {
            let names = Vec::from_iter(
                which
                    .names()
                    .iter()
                    .filter(|it| problem.is_answered_by(it))
                    .cloned(),
            );
            let is_broken = matches!(
                programs,
                Some(Err(BuildError::Compile(_) | BuildError::Setup(_)))
            );
            if problem.cases.is_empty() && !is_broken {
                continue;
            }
            let chosen = programs.map(|programs| {
                problem.programs = programs?;
                problem.obstacle().map_or(Ok(()), Err)?;
                let is_unknown = |name: &String| {
                    is_only_a_name(name) && problem.programs.solution(name).is_err()
                };
                lacking.extend(
                    (!names.iter().any(|it| it == MAIN) && names.iter().any(is_unknown))
                        .then_some(built.len()),
                );
                Ok(choose(&problem, which, &names)?)
            });
            let name = names
                .first()
                .filter(|name| *name != MAIN)
                .map_or(problem.main(), |name| name);
            let name = || vec![Solution::new(name, Code::at(""))];
            let (chosen, obstacle) = match chosen {
                Some(Ok(chosen)) => (chosen, None),
                other => (name(), other.and_then(Result::err)),
            };
            built.push(BuiltProblem {
                problem,
                obstacle,
                chosen,
            });
        }
        let is_judged =
            |built: &&BuiltProblem| built.obstacle.is_none() && !is_all_skipped(&built.problem);
        if !built.iter().any(|it| is_judged(&it)) {
            lacking.clear();
        }
        let lacking = lacking.into_iter().rev().map(|index| built.remove(index));
        let unknown = Vec::from_iter(
            lacking.filter_map(|it| Some(Diagnostic::new(it.obstacle?).of(&it.problem.id))),
        );
        let sources = built
            .iter()
            .filter(is_judged)
            .flat_map(|it| needed(it, which).map(move |code| (&it.problem, code)));
        let sources = Vec::from_iter(sources.filter(|(_, code)| code.source().is_some()));
        if !sources.is_empty() {
            self.map(Stage::Build, &sources, |executor, (problem, code)| {
                drop(self.build_source(executor, problem, code))
            });
        }
        (built, unknown.into_iter().rev().collect())
    }

    fn programs(&self, executor: &dyn Executor, problem: &Problem) -> Result<Programs, BuildError> {
        self.announced(problem, problem.module.as_deref(), || {
            let mut programs = self.builder.programs(executor, problem)?;
            programs.is_unstarted = scaffold::is_untouched(self.archive, problem);
            Ok(problem.own(programs)?)
        })
    }

    fn build_source(
        &self,
        executor: &dyn Executor,
        problem: &Problem,
        code: &Code,
    ) -> Result<Program, BuildError> {
        self.announced(problem, code.source().map(|it| &*it.path), || {
            self.builder.program(executor, problem, code)
        })
    }

    fn announced<T>(
        &self,
        problem: &Problem,
        source: Option<&Path>,
        build: impl FnOnce() -> Result<T, BuildError>,
    ) -> Result<T, BuildError> {
        let Some(source) = source.map(|path| self.archive.show(path)) else {
            return build();
        };
        let (problem, source) = (&*problem.id, &*source);
        self.observer
            .observe(Event::BuildStarted { problem, source });
        let result = build();
        self.observer.observe(Event::BuildFinished {
            problem,
            source,
            built: result.is_ok(),
        });
        result
    }
}

/// Whether its settings skip every case, so that it need not even compile.
fn is_all_skipped(problem: &Problem) -> bool {
    match &problem.cases[..] {
        [] => problem.settings.skips(),
        cases => cases.iter().all(Case::is_skipped),
    }
}

/// Every program that judging `built` may run.
fn needed<'a>(built: &'a BuiltProblem, which: &'a Which) -> impl Iterator<Item = &'a Code> {
    let programs = &built.problem.programs;
    let generated = built
        .problem
        .cases
        .iter()
        .filter_map(|case| match &case.data {
            CaseData::Generated(generated) => Some(generated),
            _ => None,
        });
    let generates = generated.clone().next().is_some();
    let authors = std::collections::BTreeSet::from_iter(
        generated.filter_map(|it| built.problem.author_of(it)),
    );
    let helpers = programs.helpers().filter(move |(role, _)| match role {
        Role::Validator => matches!(which, Which::Audited(_)),
        Role::Generator => generates,
        Role::Checker | Role::Interactor | Role::Aggregator => true,
    });
    let authors = authors
        .into_iter()
        .filter(|name| built.chosen.iter().all(|it| it.name != *name));
    let solutions = built
        .chosen
        .iter()
        .chain(authors.filter_map(|name| programs.solution(name).ok()));
    solutions
        .map(|solution| &solution.code)
        .chain(helpers.map(|(_, helper)| &helper.code))
}
