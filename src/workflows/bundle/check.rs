//! Compiles and judges a bundle before the user gets it.

use std::fs;

use anyhow::{Context, Result, anyhow, bail, ensure};

use super::compiler::Compiler;
use super::crates::Choice;
use super::{Bundle, Candidates, Form, Request};
use crate::archive::modules::{self, shape::Shape};
use crate::build;
use crate::engine::{BuiltProblem, Engine, Prepared, RunOptions};
use crate::execute::Program;
use crate::model::{self, Code, Edition, MAIN, Problem, Reason, Report, Settings, Stage, Status};
use crate::support::paths;

/// The editions that a bundle must compile as, unless that of the judge is known.
const EDITIONS: [Edition; 2] = [Edition::E2024, Edition::E2021];

pub(crate) struct Options<'a> {
    pub solution: &'a str,
    pub edition: Option<Edition>,
    pub judge: bool,
}

pub(crate) struct Bundled {
    pub id: String,
    pub bundle: Bundle,
    /// The one that it was judged as.
    pub edition: Edition,
    pub judged: Judged,
}

/// How a bundle was judged, or why not. What cannot be judged here can still be submitted.
pub(crate) enum Judged {
    Report(Report),
    NotAsked,
    Unsupported,
    NoInteractor,
    NoCases,
}

impl Bundled {
    /// It passes if every case that was not left out on purpose ended well, with an answer or not.
    pub(crate) fn status(&self) -> Status {
        let Judged::Report(report) = &self.judged else {
            return Status::Passed;
        };
        let outcomes = report.cases.iter().map(|result| &result.outcome);
        let failures =
            outcomes.filter(|it| !it.is_sound() && !matches!(it.reason, Reason::Excused(_)));
        Status::of_all(
            failures.map(|it| Status::of_case(it.verdict, true)),
            &report.errors,
            report.interrupted,
        )
    }
}

pub(crate) fn bundle(
    engine: &Engine<'_>,
    problem: Problem,
    options: &Options<'_>,
) -> Result<Bundled> {
    let (archive, id) = (engine.archive, problem.id.clone());
    ensure!(
        problem.module.is_some(),
        "`{id}` has no module; make one with `casebook new {id}`"
    );
    let mut built = engine.prepare_one(problem, options.solution)?;
    ensure!(
        built.chosen[0].code.source().is_none(),
        "`{}` is a program of its own, which can be submitted as it is; \
         `bundle` takes a solution that the module registers",
        built.chosen[0].name
    );
    let folder = tempfile::Builder::new()
        .prefix("bundle-")
        .tempdir_in(&archive.cache);
    let folder = folder.with_context(|| format!("cannot write in {}", archive.cache.display()))?;
    let (stage, folder) = (engine.stage(Stage::Build, None), folder.path());
    let (builder, executor) = (&engine.builder, &*engine.executor());
    let crates = &builder.crates(executor)?;
    let choice = Choice {
        crates,
        judge_has: archive.config.bundle.crates.as_deref(),
    };
    choice.misspelt().for_each(|warning| engine.warn(&warning));
    let stated = options.edition.or(archive.config.bundle.edition);
    let editions = stated.map_or(EDITIONS.to_vec(), |edition| vec![edition]);
    let compiler = Compiler {
        builder,
        executor,
        choice,
        folder,
    };
    let bundle = compiler.choose(
        candidates(engine, &built, choice)?,
        &editions,
        built.problem.edition,
    )?;
    drop(stage);

    let judged = match &built.problem {
        _ if !options.judge => Judged::NotAsked,
        problem if problem.unsupported.is_some() => Judged::Unsupported,
        problem if problem.obstacle().is_some() => Judged::NoInteractor,
        problem if problem.cases.is_empty() => Judged::NoCases,
        problem => {
            let errors = problem
                .errors()
                .map(|error| error.within(&archive.root))
                .collect();
            let executable = build::plugin_in(folder);
            let confinement = engine.builder.sandbox.of_executable(&executable, problem);
            build::have_scanned(executor, &Program::executable(&executable, confinement));
            // No judge sets the user's variables.
            for case in &mut built.problem.cases {
                case.settings.env = None;
            }
            built.chosen[0].code = Code::Executable(executable);
            let prepared = Prepared {
                problems: vec![built],
                errors,
                ..Prepared::default()
            };
            Judged::Report(engine.run(&prepared, RunOptions::default()))
        }
    };
    Ok(Bundled {
        id,
        bundle,
        edition: editions[editions.len() - 1],
        judged,
    })
}

fn candidates(engine: &Engine<'_>, built: &BuiltProblem, choice: Choice<'_>) -> Result<Candidates> {
    let (archive, problem) = (engine.archive, &built.problem);
    let module = problem
        .module
        .as_deref()
        .context("the problem has no module")?;
    let text = fs::read_to_string(module).unwrap_or_default();
    let (shape, solution) = (Shape::of(&text), &*built.chosen[0].name);
    let form = match problem.programs.form_of(MAIN) == Some(model::Form::Program) {
        true if solution == MAIN => Form::Program,
        is_plain if is_plain || (problem.part.is_some() && shape.is_program()) => Form::InProgram,
        _ => Form::Module,
    };
    let library = archive.problems_dir().join(modules::LIBRARY);
    let has_library = library.exists() && (form == Form::Module || shape.wants_library());
    let settings = problem
        .cases
        .iter()
        .map(|case| &case.settings)
        .chain([&problem.settings]);
    let stack_bytes = settings
        .map(|settings| settings.limits().memory)
        .max()
        .unwrap_or_default();
    let library = has_library.then_some(&*library);
    let files = if form == Form::Program {
        [None; 2]
    } else {
        named_files(problem)?
    };
    super::candidates(&Request {
        module,
        form,
        library,
        solution,
        choice,
        stack_bytes,
        files,
    })
    .map_err(|error| anyhow!(paths::shorten_in(&format!("{error:#}"), &archive.root)))
}

/// The `input_file` and `output_file` of every case, since one program has to serve them all.
fn named_files(problem: &Problem) -> Result<[Option<&str>; 2]> {
    fn of(settings: &Settings) -> [Option<&str>; 2] {
        [&settings.input_file, &settings.output_file].map(|it| it.as_ref().map(|it| &*it.0))
    }
    let Some(first) = problem.cases.first() else {
        return Ok(of(&problem.settings));
    };
    if let Some(other) = problem
        .cases
        .iter()
        .find(|it| of(&it.settings) != of(&first.settings))
    {
        bail!(
            "the cases `{}` and `{}` differ in `input_file` or `output_file`, and a bundle opens one \
             pair of files; give all cases the same, at the top of problem.toml",
            first.name,
            other.name
        );
    }
    Ok(of(&first.settings))
}
