//! Builds today's solutions as they were at an earlier commit.
//!
//! The earlier code is built by an engine of its own, with the library, crates, headers and flags of
//! its commit. Today's engine then *adopts* the program as one more solution, and judges it on
//! today's cases with today's checker.

mod sources;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;

pub(crate) use self::sources::Sources;
use super::{Engine, Prepared};
use crate::archive::{Checkout, Entry, Overrides};
use crate::build::{BuildInputs, Builder, Sandbox};
use crate::execute::{Executor, Program};
use crate::model::{BuildError, BuiltProblem, Code, Problem, Solution, Source, Stage};
use crate::support::{Diagnostic, Digest};

/// One of today's solutions.
#[derive(Clone, Copy)]
pub(crate) struct SolutionOf<'a> {
    pub problem: &'a BuiltProblem,
    pub solution: &'a Solution,
}

/// A solution as it is built in one version of the archive.
pub(crate) struct Version {
    code: Code,
    program: Program,
    pub sources: Option<Sources>,
}

/// Why a commit has no program for one of today's solutions.
#[derive(Clone)]
pub(crate) enum NoVersion {
    /// The problem or the solution did not exist yet.
    Missing,
    NotBuilt(BuildError),
}

/// What a commit has for one of today's solutions.
pub(crate) enum Earlier {
    /// The commit has the very same program.
    Identical,
    /// The commit has another program, which the engine has adopted as this solution.
    Different(Box<Solution>),
    Unavailable(NoVersion),
}

/// Builds the solutions of one commit. Their programs can be run for as long as this value lives.
pub(crate) struct Revision<'a> {
    checkout: &'a Checkout,
    /// The top of today's repository.
    today_top: &'a Path,
    /// The error says why the commit's archive cannot be opened.
    engine: Result<Engine<'a>, Diagnostic>,
}

impl Prepared {
    /// Returns every solution of the problems that are ready, in the order of a report.
    pub(crate) fn solutions(&self) -> Vec<SolutionOf<'_>> {
        let mut solutions = Vec::new();
        for ready in self.ready_problems() {
            for solution in &ready.solutions {
                let problem = &ready.problem;
                solutions.push(SolutionOf { problem, solution });
            }
        }
        solutions
    }
}

impl<'a> Engine<'a> {
    /// Returns what builds the solutions in `checkout`, in the same way as this engine builds.
    pub(crate) fn revision<'r>(
        &self,
        checkout: &'r Checkout,
        today_top: &'r Path,
    ) -> Result<Revision<'r>>
    where
        'a: 'r,
    {
        let engine = match &checkout.archive {
            Ok(archive) => {
                let sandbox = Sandbox::new(archive, self.builder.sandbox.is_enabled())?;
                let mut builder = Builder::new(archive, self.builder.profile, sandbox);
                builder.times_calls = self.builder.times_calls;
                Ok(self.with_builder(builder))
            }
            Err(error) => Err(error.clone()),
        };
        Ok(Revision {
            checkout,
            today_top,
            engine,
        })
    }

    /// Returns today's version of each of `solutions`, which must be prepared. It is `None` for a
    /// solution that does not build. `top` is the top of the repository.
    pub(crate) fn todays_versions(
        &self,
        solutions: &[SolutionOf<'_>],
        top: &Path,
    ) -> Vec<Option<Version>> {
        let executor = &*self.executor();
        let inputs = self.builder.take_inputs();
        let mut versions = Vec::new();
        for &SolutionOf { problem, solution } in solutions {
            let program = self.program(executor, problem, solution).ok();
            versions.push(program.map(|program| Version {
                code: solution.code.clone(),
                program,
                sources: Sources::of(self, problem, &solution.code, &inputs, top),
            }));
        }
        versions
    }

    /// Returns what `revision` has for each of today's `solutions`. A solution whose sources have
    /// not changed is not built there. An adopted solution is called `NAME@label`.
    pub(crate) fn earlier_solutions(
        &self,
        solutions: &[SolutionOf<'_>],
        revision: &Revision<'_>,
        label: &str,
    ) -> Vec<Earlier> {
        let todays_versions = self.todays_versions(solutions, revision.today_top);
        let mut earlier = Vec::new();
        let mut changed_indices = Vec::new();
        for (index, version) in todays_versions.iter().enumerate() {
            let sources = version
                .as_ref()
                .and_then(|version| version.sources.as_ref());
            if !sources.is_some_and(|sources| {
                sources.are_same_in(revision.today_top, &revision.checkout.top)
            }) {
                changed_indices.push(index);
            }
            earlier.push(Earlier::Identical);
        }

        let changed: Vec<SolutionOf<'_>> = changed_indices
            .iter()
            .map(|&index| solutions[index])
            .collect();
        for (index, built) in changed_indices.into_iter().zip(revision.build(&changed)) {
            earlier[index] = match (built, &todays_versions[index]) {
                (Err(reason), _) => Earlier::Unavailable(reason),
                (Ok(version), Some(today)) if version.has_same_executable(today) => {
                    Earlier::Identical
                }
                (Ok(version), _) => {
                    Earlier::Different(Box::new(self.adopt(solutions[index], &version, label)))
                }
            };
        }
        earlier
    }

    /// Warns of each solution that the revision called `label` lacks or cannot build, and returns
    /// those warnings.
    pub(crate) fn warn_of_unavailable(
        &self,
        solutions: &[SolutionOf<'_>],
        earlier: &[Earlier],
        label: &str,
    ) -> Vec<Diagnostic> {
        let mut warnings = Vec::new();
        for (today, version) in solutions.iter().zip(earlier) {
            let name = &today.solution.name;
            let message = match version {
                Earlier::Unavailable(NoVersion::NotBuilt(BuildError::Interrupted)) => continue,
                Earlier::Unavailable(NoVersion::NotBuilt(error)) => {
                    format!("`{name}` does not build at {label}, so it is not compared: {error}")
                }
                Earlier::Unavailable(NoVersion::Missing) => {
                    format!("`{name}` is new since {label}, so it is not compared")
                }
                Earlier::Identical | Earlier::Different(_) => continue,
            };
            let warning = Diagnostic::new(message).for_problem(&today.problem.id);
            self.warn(&warning);
            warnings.push(warning);
        }
        warnings
    }

    /// Makes `version` a further solution of today's problem, under the name `NAME@label`.
    pub(crate) fn adopt(&self, today: SolutionOf<'_>, version: &Version, label: &str) -> Solution {
        let name = format!("{}@{label}", today.solution.name);
        let key = (today.problem.id.clone(), name.clone());
        let mut programs = self.adopted_programs.lock().expect("no worker panicked");
        programs.insert(key, version.program.clone());
        Solution::new(name, version.code.clone())
    }

    /// Returns the program of `solution`, if that solution was adopted from a commit.
    pub(super) fn adopted_program(
        &self,
        problem: &Problem,
        solution: &Solution,
    ) -> Option<Program> {
        let programs = self.adopted_programs.lock().expect("no worker panicked");
        programs
            .get(&(problem.id.clone(), solution.name.clone()))
            .cloned()
    }
}

impl Version {
    /// Returns whether both versions are machine code, and are the same byte for byte.
    pub(crate) fn has_same_executable(&self, other: &Self) -> bool {
        let digest = self.executable_digest();
        digest.is_some() && digest == other.executable_digest()
    }

    /// Returns the digest of the executable. Returns `None` if the program has other files too.
    fn executable_digest(&self) -> Option<Digest> {
        if !self.program.own_files().is_empty() {
            return None;
        }
        Digest::of_file(self.program.native_executable()?).ok()
    }
}

/// A solution of a commit that has just been built, with the problem that it belongs to there.
struct Build {
    problem: Problem,
    code: Code,
    program: Program,
}

impl Revision<'_> {
    /// Builds the commit's version of each of today's `solutions`, on all cores.
    pub(crate) fn build(&self, solutions: &[SolutionOf<'_>]) -> Vec<Result<Version, NoVersion>> {
        let engine = match &self.engine {
            Ok(engine) if !solutions.is_empty() => engine,
            Ok(_) => return Vec::new(),
            Err(error) => {
                let reason = NoVersion::NotBuilt(error.clone().into());
                return solutions.iter().map(|_| Err(reason.clone())).collect();
            }
        };

        let (entries, _errors) = engine.archive.entries();
        let mut builds = engine.map(Stage::Build, solutions, |executor, &today| {
            self.build_one(engine, executor, &entries, today)
        });
        builds.resize_with(solutions.len(), || {
            Err(NoVersion::NotBuilt(BuildError::Interrupted))
        });

        if engine.wants_origin {
            engine.note_compilers();
        }

        let inputs = engine.builder.take_inputs();
        let versions = builds
            .into_iter()
            .map(|build| Ok(self.version_of(engine, build?, &inputs)));
        versions.collect()
    }

    fn build_one(
        &self,
        engine: &Engine<'_>,
        executor: &dyn Executor,
        entries: &[Entry],
        today: SolutionOf<'_>,
    ) -> Result<Build, NoVersion> {
        let is_declared = today
            .problem
            .programs
            .solution(&today.solution.name)
            .is_ok();
        let (problem, mut code) = match today.solution.code.source() {
            // The user has named this solution as a file, so the commit has it at the same path.
            Some(source) if !is_declared => {
                (Problem::clone(today.problem), self.same_file(source)?)
            }
            _ => find_declared_solution(engine, executor, entries, today)?,
        };
        let program = engine
            .builder
            .build_program(executor, &problem, &code)
            .map_err(NoVersion::NotBuilt)?;
        engine
            .builder
            .note_registration(executor, &problem, &mut code);
        Ok(Build {
            problem,
            code,
            program,
        })
    }

    /// Returns the commit's version of a file that is judged as a solution.
    fn same_file(&self, source: &Source) -> Result<Code, NoVersion> {
        let inner_path = sources::within(self.today_top, &source.path).ok_or(NoVersion::Missing)?;
        let path = self.checkout.top.join(inner_path);
        if !path.exists() {
            return Err(NoVersion::Missing);
        }
        Ok(Code::Source(Source {
            path,
            ..source.clone()
        }))
    }

    fn version_of(
        &self,
        engine: &Engine<'_>,
        build: Build,
        inputs: &BTreeMap<PathBuf, BuildInputs>,
    ) -> Version {
        Version {
            sources: Sources::of(
                engine,
                &build.problem,
                &build.code,
                inputs,
                &self.checkout.top,
            ),
            code: build.code,
            program: build.program,
        }
    }
}

/// Loads the problem of `today` from the archive of `engine`, builds its module, and returns the
/// problem with the code of its solution of the same name.
fn find_declared_solution(
    engine: &Engine<'_>,
    executor: &dyn Executor,
    entries: &[Entry],
    today: SolutionOf<'_>,
) -> Result<(Problem, Code), NoVersion> {
    let Some(entry) = entries.iter().find(|entry| entry.id == today.problem.id) else {
        return Err(NoVersion::Missing);
    };
    let problem = match engine.archive.load(entry, &Overrides::default()) {
        Ok(loaded) => loaded.shared,
        Err(error) => {
            let error = error.relative_to(&engine.archive.root);
            return Err(NoVersion::NotBuilt(error.into()));
        }
    };
    let programs = engine
        .builder
        .collect_programs(executor, &problem)
        .map_err(NoVersion::NotBuilt)?;
    match programs.solution(&today.solution.name) {
        Ok(solution) => Ok((problem, solution.code.clone())),
        Err(_) => Err(NoVersion::Missing),
    }
}
