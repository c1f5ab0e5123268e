//! `casebook bundle`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};

use super::Global;
use super::args::OneProblem;
use crate::archive::problem::{Overrides, Problem};
use crate::archive::{Archive, modules};
use crate::build::{BuildError, MAIN, Profile};
use crate::bundle::{self, Bundle, Pruning, Request};
use crate::execute::{Cancel, Program, Worker};
use crate::pipeline::{Pipeline, Prepared, Subject, Which};
use crate::plugin::verdict::Verdict;
use crate::report::{Console, Report, Status, Terminal, human};
use crate::{files, text};

/// The editions that a bundle must compile as. The first is that of a new archive.
const EDITIONS: [&str; 2] = ["2024", "2021"];

/// The `cfg` that some judges set, and others do not.
const ONLINE_JUDGE: &str = "ONLINE_JUDGE";

/// Make one source file to submit, after compiling and judging it
#[derive(clap::Args)]
#[command(after_help = "Examples:
  casebook bundle sum -o submit.rs
  casebook bundle sum | xclip -selection clipboard")]
pub(super) struct Args {
    #[command(flatten)]
    problem: OneProblem,
    /// Write to this file, which must be new or an unedited bundle [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Bundle this registered solution
    #[arg(long, value_name = "NAME", default_value = MAIN)]
    solution: String,
    /// Require only this edition, not both
    #[arg(long, value_name = "YEAR", value_parser = EDITIONS)]
    edition: Option<String>,
    /// Compile the bundle, but do not judge it
    #[arg(long)]
    no_judge: bool,
}

pub(super) fn run(args: &Args, global: &Global) -> Result<Status> {
    let archive = Archive::current()?;
    let output = args.output.as_deref().filter(|path| *path != Path::new("-"));
    output.map(ensure_replaceable).transpose()?;
    let problem = args.problem.load(&archive, &Overrides::default())?;
    let pipeline = Pipeline::new(&archive, Profile::Judged, None, &Cancel::on_signals());
    let mut terminal = Terminal::quiet();
    let (subject, obstacle) = prepare(args, &pipeline, problem, &mut terminal)?;

    let folder = tempfile::Builder::new().prefix("bundle-").tempdir_in(&archive.cache);
    let folder = folder.with_context(|| format!("cannot write in {}", archive.cache.display()))?;
    let workshop =
        Workshop { pipeline: &pipeline, worker: pipeline.worker(), folder: folder.path() };
    let editions = args.edition.as_deref().map_or(EDITIONS.to_vec(), |edition| vec![edition]);
    let bundle = workshop.first_to_compile(workshop.candidates(&subject)?, &editions)?;

    let id = text::escape(&subject.problem.id);
    let judged = match obstacle {
        Some(obstacle) => format!("only compiled, since {obstacle}"),
        None => {
            let report = workshop.judge(subject, global, &mut terminal)?;
            match describe(&report, &mut terminal.console) {
                Ok(summary) => summary,
                Err(status) => return Ok(status),
            }
        }
    };
    match output {
        Some(path) => save(path, &bundle.source)?,
        None => terminal.console.print_raw(bundle.source.as_bytes())?,
    }
    let (size, limit) = (bundle.source.len() as u64, archive.config.bundle.size_limit.0);
    let (shown_size, shown_limit) = (text::size(size), text::size(limit));
    let console = &mut terminal.console;
    console.note(format_args!("Bundled {id}: {shown_size} of {shown_limit}; {judged}"));
    remark_on(&bundle, console);
    if size > limit {
        console.warn(format_args!(
            "the bundle is {size} bytes, over the limit of {limit}; if your judge takes more, \
             raise `size_limit` under [bundle] in runner.toml"
        ));
    }
    Ok(Status::Passed)
}

/// Builds the problem, and says why the bundle will not be judged, if it will not.
fn prepare(
    args: &Args,
    pipeline: &Pipeline<'_>,
    mut problem: Problem,
    terminal: &mut Terminal,
) -> Result<(Subject, Option<&'static str>)> {
    let id = text::escape(&problem.id);
    ensure!(problem.module.is_some(), "`{id}` has no module; make one with `casebook new {id}`");
    // What cannot be judged here can still be submitted.
    let unsupported = problem.config.unsupported.take().is_some();
    let interactive = std::mem::take(&mut problem.config.interactive);
    let which = Which::Named(vec![args.solution.clone()]);
    let mut subject = pipeline.prepare_one(problem, &which, terminal)?;
    subject.problem.config.interactive = interactive;
    if let Program::Outside(_) = subject.solution(pipeline, &pipeline.worker(), 0)?.1 {
        bail!(
            "`{}` is a program of its own, which can be submitted as it is; \
             `bundle` takes a solution that the module registers",
            text::escape(&subject.chosen[0].0)
        );
    }
    let obstacles = [
        (args.no_judge, "`--no-judge` was given"),
        (unsupported, "the problem is marked `unsupported`"),
        (interactive && subject.judge(pipeline)?.kit.interactor.is_none(), "it has no interactor"),
        (subject.problem.cases.is_empty(), "it has no cases"),
    ];
    Ok((subject, obstacles.into_iter().find_map(|(applies, why)| applies.then_some(why))))
}

/// Where a bundle is tried out before the user gets it.
struct Workshop<'a> {
    pipeline: &'a Pipeline<'a>,
    worker: Worker,
    /// Holds the source and the executable of the latest build.
    folder: &'a Path,
}

impl Workshop<'_> {
    fn candidates(&self, subject: &Subject) -> Result<Vec<Bundle>> {
        let (builder, problem) = (&self.pipeline.builder, &subject.problem);
        let externs = builder.recipe(&self.worker)?.externs().map(|(name, _)| name.to_owned());
        let library = builder.archive.problems_dir().join(modules::LIBRARY);
        let settings = problem.cases.iter().map(|case| &case.settings).chain([&problem.settings]);
        let candidates = bundle::candidates(&Request {
            module: problem.module.as_deref().context("the problem has no module")?,
            library: library.exists().then_some(&library),
            solution: &subject.chosen[0].0,
            registry_crates: &Vec::from_iter(externs.filter(|name| name != "casebook")),
            stack_bytes: settings.map(|settings| settings.limits.memory).max().unwrap_or_default(),
        });
        let root = format!("{}/", builder.archive.root.display());
        candidates.map_err(|error| anyhow!(format!("{error:#}").replace(&root, "")))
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
        let builder = &self.pipeline.builder;
        let source = self.folder.join("bundle.rs");
        files::write_atomically(&source, &bundle.source)?;
        let rustc = |more: &[&str]| {
            // The archive's own lint levels do not go to the judge.
            let lints = ["-Awarnings", "-Aunsafe_code", "-Amissing_docs"];
            let edition = format!("--edition={edition}");
            let flags = [&[edition.as_str()], &lints[..], more].concat();
            let recipe = builder.recipe(&self.worker)?;
            builder.rustc(&self.worker, recipe, &source, self.folder, &flags).map_err(|error| {
                let BuildError::Compile(words) = error else { return error };
                BuildError::Compile(words.replace(&builder.archive.show(&source), "bundle.rs"))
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
            Some(name) => Err(BuildError::Compile(format!(
                "it needs `{}`, which a judge does not have; \
                 use no `env!`, and give `include_str!` a plain literal",
                text::escape(name)
            ))),
        }
    }

    /// Judges the latest build in place of the solution that it was made from.
    fn judge(&self, mut subject: Subject, global: &Global, to: &mut Terminal) -> Result<Report> {
        let program = Program::Outside(vec![self.folder.join("plugin").into()]);
        let kit = subject.kit.as_mut().map_err(|error| error.clone())?;
        kit.solutions[subject.chosen[0].1].part = program.into();
        let root = &self.pipeline.builder.archive.root;
        let errors = subject.problem.faults().map(|it| it.within(root)).collect();
        let prepared =
            Prepared { subjects: vec![subject], errors, warnings: Vec::new(), shard: None };
        self.pipeline.run(&prepared, &global.run_options(), to)
    }
}

/// Sums up a report that lets the bundle through. Any other is explained, and gives its status.
fn describe(report: &Report, console: &mut Console) -> Result<String, Status> {
    let with = |verdict| report.cases.iter().filter(|case| case.verdict == verdict).count();
    let (passed, unchecked) = (with(Verdict::AC), with(Verdict::RAN));
    let failures = report.cases.len() - passed - unchecked;
    if failures == 0 && report.errors.is_empty() {
        let passed = format!("passed {}", text::count(passed, "case"));
        return Ok(match unchecked {
            0 => passed,
            _ => format!("{passed}, and ran {unchecked} with nothing to check against"),
        });
    }
    if !report.interrupted {
        let first =
            report.cases.iter().find(|it| !matches!(it.verdict, Verdict::AC | Verdict::RAN));
        first.into_iter().for_each(|failure| console.note(human::explain(failure)));
        report.errors.iter().for_each(|error| console.error(error));
        console.error(format_args!(
            "the bundle passed {passed} of {}, so nothing was written; \
             `--no-judge` writes it all the same",
            text::count(report.cases.len(), "case")
        ));
    }
    Err(report.status().max(Status::Failed))
}

fn remark_on(bundle: &Bundle, console: &mut Console) {
    if !bundle.crates.is_empty() {
        let crates = Vec::from_iter(bundle.crates.iter().map(String::as_str)).join(", ");
        console.note(format_args!("note: the judge must have these crates: {crates}"));
    }
    if bundle.pruning >= Pruning::ByName {
        console.note("note: a smaller bundle did not compile, so this one may hold unused code");
    }
}

/// Fails unless writing to `path` would lose nothing of the user's.
fn ensure_replaceable(path: &Path) -> Result<()> {
    let is_ours = || path.is_file() && fs::read(path).is_ok_and(bundle::is_untouched_bundle);
    ensure!(
        path.symlink_metadata().is_err() || is_ours(),
        "{} exists, and is not a bundle as casebook wrote it; remove it, or name another file",
        path.display()
    );
    Ok(())
}

fn save(path: &Path, source: &str) -> Result<()> {
    if files::create_new(path, source.as_bytes())? {
        return Ok(());
    }
    // Again, since it may have been edited while the bundle was being judged.
    ensure_replaceable(path)?;
    files::write_atomically(path, source)
}
