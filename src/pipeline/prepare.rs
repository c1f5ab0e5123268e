//! Builds all that a plan needs, before anything is timed.

use std::path::Path;

use anyhow::{Result, anyhow};

use super::Pipeline;
use crate::archive::config::Source;
use crate::archive::content::Content;
use crate::archive::problem::{Answer, Case, CaseData, Problem};
use crate::build::{BuildError, Kit, MAIN, Solution};
use crate::execute::{Program, Worker, in_order};
use crate::fault::Fault;
use crate::judge::Judge;
use crate::plan::{Plan, Shard};
use crate::report::{Event, Observer};
use crate::text;

/// The solutions that a command is about.
#[derive(Clone, Debug)]
pub(crate) enum Which {
    /// Each is a solution's name, or else a file.
    Named(Vec<String>),
    /// Those that are expected to pass every case.
    Accepted,
    All,
}

impl Which {
    /// The solutions given with `--solution`, or else the main one.
    pub(crate) fn named_or_main(names: impl IntoIterator<Item = String>) -> Self {
        let names: Vec<String> = names.into_iter().collect();
        Self::Named(if names.is_empty() { vec![MAIN.into()] } else { names })
    }
}

/// A problem, built.
pub(crate) struct Subject {
    pub problem: Problem,
    pub kit: Result<Kit, BuildError>,
    /// The solutions to judge: each one's name, and its place in the kit if there is a kit.
    pub chosen: Vec<(String, usize)>,
}

/// A plan, built.
pub(crate) struct Prepared {
    pub subjects: Vec<Subject>,
    pub errors: Vec<Fault>,
    pub warnings: Vec<Fault>,
    pub shard: Option<Shard>,
}

impl Subject {
    /// Its judge, if it was built.
    pub(crate) fn judge<'a>(&'a self, pipeline: &'a Pipeline<'a>) -> Result<Judge<'a>, BuildError> {
        let kit = self.kit.as_ref().map_err(Clone::clone)?;
        Ok(Judge { builder: &pipeline.builder, problem: &self.problem, kit })
    }

    /// The place in the kit of a further solution, by its name or its file. It is not built yet.
    pub(crate) fn find_solution(&mut self, name: &str) -> Result<usize, BuildError> {
        find_solution(&self.problem, self.kit.as_mut().map_err(|error| error.clone())?, name)
    }

    /// The solution at this place of `chosen`, with its program.
    pub(crate) fn solution<'a>(
        &'a self,
        pipeline: &'a Pipeline<'a>,
        worker: &Worker,
        chosen: usize,
    ) -> Result<(&'a Solution, &'a Program), BuildError> {
        let solution = &self.judge(pipeline)?.kit.solutions[self.chosen[chosen].1];
        Ok((solution, pipeline.builder.program(worker, &solution.part)?))
    }
}

impl Pipeline<'_> {
    /// Builds the plan's problems. One without cases is left out, unless its module is broken.
    pub(crate) fn prepare(
        &self,
        plan: Plan,
        which: &Which,
        observer: &mut dyn Observer,
    ) -> Result<Prepared> {
        let Plan { problems, faults: mut errors, named, shard } = plan;
        let mut warnings = Vec::new();
        let (problems, empty): (Vec<_>, Vec<_>) =
            problems.into_iter().partition(|it| !it.cases.is_empty());
        for problem in problems.iter().chain(&empty) {
            errors.extend(problem.faults());
            warnings.extend(problem.warnings.iter().map(|warning| warning.clone().of(&problem.id)));
        }
        for problem in &empty {
            let folder = self.builder.archive.show(&problem.searched);
            let fault =
                Fault::new(format!("there are no cases; put NAME.in and NAME.ans in {folder}/"));
            // A run that judges nothing at all must not look like a success.
            let is_error = named || (problems.is_empty() && shard.is_none());
            if is_error { &mut errors } else { &mut warnings }.push(fault.of(&problem.id));
        }

        let mut subjects = self.build(problems, which, observer)?;
        if !named {
            subjects.extend(self.broken_among(empty));
            subjects.sort_by(|a, b| text::natural_order(&a.problem.id, &b.problem.id));
        }
        // Among several problems, a name need not be known to all.
        if let Which::Named(names) = which
            && !names.iter().any(|name| name == MAIN)
            && subjects.iter().any(|subject| subject.kit.is_ok())
        {
            let lacks_it =
                |subject: &mut Subject| matches!(subject.kit, Err(BuildError::NoSuchSolution(_)));
            for subject in subjects.extract_if(.., lacks_it) {
                warnings.extend(
                    subject.kit.err().map(|error| Fault::new(error).of(&subject.problem.id)),
                );
            }
        }
        let worker = self.worker();
        for subject in &subjects {
            for chosen in 0..subject.chosen.len() {
                if let Some(fault) =
                    subject.solution(self, &worker, chosen).err().and_then(BuildError::fault)
                {
                    // What hits every problem alike, such as a missing cargo, is said once.
                    let general = subject.kit.is_err()
                        && self.builder.has_no_recipe()
                        && subject.problem.module.is_some();
                    let fault = if general { fault } else { fault.of(&subject.problem.id) };
                    if !errors.contains(&fault) {
                        errors.push(fault);
                    }
                }
            }
        }
        warnings.extend(self.builder.take_warnings());
        let shorten = |faults: Vec<Fault>| {
            faults.into_iter().map(|it| it.within(&self.builder.archive.root)).collect::<Vec<_>>()
        };
        let (errors, warnings) = (shorten(errors), shorten(warnings));
        warnings.iter().try_for_each(|warning| observer.observe(Event::Warning(warning)))?;
        Ok(Prepared { subjects, errors, warnings, shard })
    }

    /// Builds one problem, with or without cases, for a command that cannot go on without it.
    pub(crate) fn prepare_one(
        &self,
        problem: Problem,
        which: &Which,
        observer: &mut dyn Observer,
    ) -> Result<Subject> {
        let subject =
            self.build(vec![problem], which, observer)?.pop().ok_or(BuildError::Interrupted)?;
        self.builder
            .take_warnings()
            .iter()
            .try_for_each(|warning| observer.observe(Event::Warning(warning)))?;
        let worker = self.worker();
        for chosen in 0..subject.chosen.len() {
            subject.solution(self, &worker, chosen).map_err(|error| {
                match error.clone().fault() {
                    Some(fault) => {
                        fault.of(&subject.problem.id).within(&self.builder.archive.root).into()
                    }
                    None => anyhow!(error)
                        .context(format!("{} ({})", subject.problem.id, subject.chosen[chosen].0)),
                }
            })?;
        }
        Ok(subject)
    }

    /// Those of these problems without cases whose modules cannot be used. Each gets a stand-in
    /// for a case, which carries the verdict and is never run.
    fn broken_among(&self, problems: Vec<Problem>) -> Vec<Subject> {
        let mut errors = Vec::new();
        let build =
            |worker: &Worker, index: usize| self.builder.kit(worker, &problems[index]).err();
        in_order(self.jobs, &self.cancel, problems.len(), build, |_, error| errors.push(error));
        let broken = |(mut problem, error): (Problem, Option<BuildError>)| {
            let error = error.filter(|error| !matches!(error, BuildError::Interrupted))?;
            let (input, answer) = (Content::Inline(String::new()), Answer::Missing(None));
            let (data, settings) = (CaseData::Stored { input, answer }, problem.settings.clone());
            problem.cases.push(Case { name: "(no cases)".into(), data, settings });
            Some(Subject { problem, kit: Err(error), chosen: vec![(MAIN.into(), 0)] })
        };
        problems.into_iter().zip(errors).filter_map(broken).collect()
    }

    /// Modules first, which say what else there is; then the outside programs.
    fn build(
        &self,
        problems: Vec<Problem>,
        which: &Which,
        observer: &mut dyn Observer,
    ) -> Result<Vec<Subject>> {
        let (mut kits, total) = (Vec::new(), problems.len());
        observer.observe(Event::Building { done: 0, total })?;
        let build = |worker: &Worker, index: usize| self.builder.kit(worker, &problems[index]);
        in_order(self.jobs, &self.cancel, total, build, |index, kit| {
            kits.push(kit);
            let _ = observer.observe(Event::Building { done: index + 1, total });
        });
        kits.resize_with(total, || Err(BuildError::Interrupted));
        let subjects: Vec<Subject> = problems
            .into_iter()
            .zip(kits)
            .map(|(problem, kit)| subject(problem, kit, which))
            .collect();

        let mut parts = Vec::new();
        for (subject, kit) in
            subjects.iter().filter_map(|subject| Some((subject, subject.kit.as_ref().ok()?)))
        {
            parts.extend(subject.chosen.iter().map(|&(_, place)| &kit.solutions[place].part));
            let validators = kit.validators.iter().filter(|_| matches!(which, Which::All));
            parts.extend(
                kit.checker
                    .iter()
                    .chain(&kit.interactor)
                    .chain(validators)
                    .map(|helper| &helper.part),
            );
        }
        parts.retain(|part| !part.is_built());
        let build =
            |worker: &Worker, index: usize| drop(self.builder.program(worker, parts[index]));
        in_order(self.jobs, &self.cancel, parts.len(), build, |index, ()| {
            let _ = observer
                .observe(Event::Building { done: total + index + 1, total: total + parts.len() });
        });
        Ok(subjects)
    }
}

fn subject(problem: Problem, kit: Result<Kit, BuildError>, which: &Which) -> Subject {
    let chosen = kit.and_then(|mut kit| {
        let places = choose(&problem, &mut kit, which)?;
        Ok((
            places.into_iter().map(|place| (kit.solutions[place].name.clone(), place)).collect(),
            kit,
        ))
    });
    match chosen {
        Ok((chosen, kit)) => Subject { problem, kit: Ok(kit), chosen },
        Err(error) => {
            let name = if let Which::Named(names) = which { &names[0] } else { MAIN };
            Subject { problem, kit: Err(error), chosen: vec![(name.into(), 0)] }
        }
    }
}

/// The places of the wanted solutions, if the problem can be judged at all.
fn choose(problem: &Problem, kit: &mut Kit, which: &Which) -> Result<Vec<usize>, BuildError> {
    let config = &problem.config;
    if let Some(reason) = &config.unsupported {
        let message = format!("this problem cannot be judged: {}", reason.get_ref());
        return Err(BuildError::Setup(problem.fault_at(reason, message)));
    }
    if config.interactive && kit.interactor.is_none() {
        let message = "this problem is interactive, but has no interactor; add \
                       `register!(interactor = interact)` to its module, or `[interactor]` here";
        return Err(BuildError::Setup(Fault::in_file(&problem.toml.path, message)));
    }
    let mut places = Vec::new();
    match which {
        Which::All => places.extend(0..kit.solutions.len()),
        Which::Accepted => {
            places.extend(
                (0..kit.solutions.len())
                    .filter(|&place| kit.solutions[place].expectation.is_only_accepted()),
            );
        }
        Which::Named(names) => {
            for name in names {
                places.push(find_solution(problem, kit, name)?);
            }
        }
    }
    if places.is_empty() {
        return Err(no_solution(problem));
    }
    Ok(places)
}

/// The place in the kit of the solution with this name, or else of this file, which it adopts.
fn find_solution(problem: &Problem, kit: &mut Kit, name: &str) -> Result<usize, BuildError> {
    let file = std::path::absolute(name).ok().filter(|path| name != MAIN && path.exists());
    Ok(match (kit.position(name), file) {
        (Ok(place), _) => place,
        (Err(_), Some(path)) => kit.adopt(name, Source { path, ..Source::default() }.into()),
        (Err(_), None) if name == MAIN && kit.solutions.is_empty() => {
            return Err(no_solution(problem));
        }
        (Err(_), None) if Path::new(name).extension().is_some() => {
            return Err(anyhow!("`{name}` is neither a file nor a solution of the problem").into());
        }
        (Err(error), None) => {
            return Err(BuildError::NoSuchSolution(Fault::new(error)));
        }
    })
}

fn no_solution(problem: &Problem) -> BuildError {
    BuildError::Setup(match &problem.module {
        Some(module) => Fault::in_file(
            module,
            "this module registers no main solution; add `register!(YourSolution);`",
        ),
        None => Fault::in_file(
            &problem.folder,
            format!(
                "these cases have no solution; make one with `casebook new {}`, \
                 or list one under [[solution]] in problem.toml",
                problem.id
            ),
        ),
    })
}
