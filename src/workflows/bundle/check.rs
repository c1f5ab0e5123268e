//! Compiles and judges a bundle before the user gets it.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};

use super::stamp::is_untouched_bundle;
use super::{Bundle, Request};
use crate::archive::modules;
use crate::build;
use crate::engine::{BuiltProblem, Engine, Prepared, RunOptions};
use crate::execute::Executor;
use crate::model::{BuildError, Code, CompileError, Problem, Reason, Report, Stage, Status};
use crate::support::{files, paths};

/// The `cfg` that some judges set, and others do not.
const ONLINE_JUDGE: &str = "ONLINE_JUDGE";

pub(crate) struct Options<'a> {
    pub solution: &'a str,
    /// The editions that it must compile as. The first is that of a new archive.
    pub editions: &'a [&'a str],
    pub judge: bool,
}

pub(crate) struct Bundled {
    pub id: String,
    pub bundle: Bundle,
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
        let Judged::Report(report) = &self.judged else { return Status::Passed };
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
    ensure!(problem.module.is_some(), "`{id}` has no module; make one with `casebook new {id}`");
    let mut built = engine.prepare_one(problem, options.solution)?;
    ensure!(
        built.chosen[0].code.source().is_none(),
        "`{}` is a program of its own, which can be submitted as it is; \
         `bundle` takes a solution that the module registers",
        built.chosen[0].name
    );
    let folder = tempfile::Builder::new().prefix("bundle-").tempdir_in(&archive.cache);
    let folder = folder.with_context(|| format!("cannot write in {}", archive.cache.display()))?;
    let (stage, folder) = (engine.stage(Stage::Build, None), folder.path());
    let compiler = Compiler { engine, executor: engine.executor(), folder };
    let bundle = compiler.first_to_compile(compiler.candidates(&built)?, options.editions)?;
    drop(stage);

    let judged = match &built.problem {
        _ if !options.judge => Judged::NotAsked,
        problem if problem.unsupported.is_some() => Judged::Unsupported,
        problem if problem.obstacle().is_some() => Judged::NoInteractor,
        problem if problem.cases.is_empty() => Judged::NoCases,
        problem => {
            let errors = problem.errors().map(|error| error.within(&archive.root)).collect();
            built.chosen[0].code = Code::Executable(build::plugin_in(folder));
            let prepared = Prepared { problems: vec![built], errors, ..Prepared::default() };
            Judged::Report(engine.run(&prepared, RunOptions::default()))
        }
    };
    Ok(Bundled { id, bundle, judged })
}

struct Compiler<'a> {
    engine: &'a Engine<'a>,
    executor: Box<dyn Executor>,
    /// Holds the source and the executable of the latest build.
    folder: &'a Path,
}

impl Compiler<'_> {
    fn candidates(&self, built: &BuiltProblem) -> Result<Vec<Bundle>> {
        let (builder, problem) = (&self.engine.builder, &built.problem);
        let externs = builder.recipe(&*self.executor)?.externs().map(|(name, _)| name.to_owned());
        let library = builder.archive.problems_dir().join(modules::LIBRARY);
        let settings = problem.cases.iter().map(|case| &case.settings).chain([&problem.settings]);
        let candidates = super::candidates(&Request {
            module: problem.module.as_deref().context("the problem has no module")?,
            library: library.exists().then_some(&library),
            solution: &built.chosen[0].name,
            registry_crates: &Vec::from_iter(externs.filter(|name| name != "casebook")),
            stack_bytes: settings
                .map(|settings| settings.limits().memory)
                .max()
                .unwrap_or_default(),
        });
        candidates.map_err(|error| {
            anyhow!(paths::shorten_in(&format!("{error:#}"), &builder.archive.root))
        })
    }

    /// The first candidate that compiles, which is then the latest build.
    fn first_to_compile(&self, candidates: Vec<Bundle>, editions: &[&str]) -> Result<Bundle> {
        let mut candidates = candidates.into_iter().peekable();
        while let Some(bundle) = candidates.next() {
            let refused = editions.iter().enumerate().find_map(|(index, edition)| {
                let is_last = index + 1 == editions.len();
                Some((index, self.compile(&bundle, edition, is_last).err()?))
            });
            let Some((index, error)) = refused else { return Ok(bundle) };
            let advice = match (&error, index) {
                (BuildError::Compile(_), 0) if candidates.peek().is_some() => continue,
                (BuildError::Compile(_), 0) => "even with all the code kept".to_owned(),
                // Keeping more code cannot mend what only one edition refuses.
                (BuildError::Compile(_), _) => {
                    format!("if your judge has {0}, pass `--edition {0}`", editions[0])
                }
                _ => return Err(error.into()),
            };
            let edition = editions[index];
            return Err(
                anyhow!(error).context(format!("no bundle for edition {edition} ({advice})"))
            );
        }
        bail!("there is nothing to bundle")
    }

    /// Compiles the bundle as judges do, with and without their `cfg` if it could tell.
    fn compile(&self, bundle: &Bundle, edition: &str, optimise: bool) -> Result<(), BuildError> {
        let builder = &self.engine.builder;
        let source = self.folder.join("bundle.rs");
        files::write_atomically(&source, &bundle.source)?;
        let rustc = |more: &[&str]| {
            // The archive's own lint levels do not go to the judge.
            let lints = ["-Awarnings", "-Aunsafe_code", "-Amissing_docs"];
            let (edition, linking) = (format!("--edition={edition}"), builder.rust_link_flags()?);
            let flags = Vec::from_iter(linking.iter().chain([&edition]).map(String::as_str));
            let flags = [&flags, &lints[..], more].concat();
            builder.rustc(&*self.executor, &source, self.folder, &flags).map_err(|error| {
                let BuildError::Compile(error) = error else { return error };
                let log = error.log.replace(
                    &*paths::relative(&source, &builder.archive.root).to_string_lossy(),
                    "bundle.rs",
                );
                BuildError::Compile(CompileError { log, ..error })
            })?;
            self.ensure_self_contained()
        };
        let quick = ["-Copt-level=0", "-Cdebug-assertions=off"];
        if bundle.source.contains(ONLINE_JUDGE) {
            rustc(&quick)?;
        }
        let mut flags = vec!["--cfg", ONLINE_JUDGE];
        if !optimise {
            flags.extend(quick);
        }
        rustc(&flags)
    }

    /// Fails if the latest build read another file or a variable, which a judge would not have.
    fn ensure_self_contained(&self) -> Result<(), BuildError> {
        let read = fs::read_to_string(self.folder.join("plugin.d"));
        let read = read.context("cannot read rustc's list of sources")?;
        let files = read.lines().filter_map(|line| line.strip_suffix(':')).skip(1);
        let variables = read
            .lines()
            .filter_map(|line| Some(line.strip_prefix("# env-dep:")?.split_once('=')?.0));
        match variables.chain(files).next() {
            None => Ok(()),
            Some(name) => Err(BuildError::Compile(CompileError {
                log: format!(
                    "it needs `{name}`, which a judge does not have; \
                 use no `env!`, and give `include_str!` a plain literal"
                ),
                ..CompileError::default()
            })),
        }
    }
}

/// Fails unless writing to `path` would lose nothing of the user's.
pub(crate) fn ensure_replaceable(path: &Path) -> Result<()> {
    let is_ours = || path.is_file() && fs::read(path).is_ok_and(is_untouched_bundle);
    ensure!(
        path.symlink_metadata().is_err() || is_ours(),
        "{} exists, and is not a bundle as casebook wrote it; remove it, or name another file",
        path.display()
    );
    Ok(())
}

pub(crate) fn save(path: &Path, source: &str) -> Result<()> {
    if files::create_new(path, source.as_bytes())? {
        return Ok(());
    }
    // Again, since it may have been edited while the bundle was being judged.
    ensure_replaceable(path)?;
    files::write_atomically(path, source)
}
