//! Hands this process over to a solution, unjudged and without limits.

use std::convert::Infallible;
use std::fs::{self, File};
use std::io::{self, Seek};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use crate::archive::bytes;
use crate::build::Profile;
use crate::engine::{BuiltProblem, Engine};
use crate::execute::{Program, sys};
use crate::model::{Problem, Reason, Settings};
use crate::plugin::protocol;
use crate::support::files::replace_from;
use crate::support::{Blob, Diagnostic, os};

/// The variables that say where a program keeps what it does not need for long.
const TEMPORARY: [&str; 2] = ["TMPDIR", "XDG_CACHE_HOME"];

/// Why the input of a case could not be made. Only `render` has the words.
pub(crate) type Unmade<'a> = &'a dyn Fn(&Reason) -> anyhow::Error;

/// The input of the one case that `built` has.
pub(crate) fn input_of(
    engine: &Engine<'_>,
    built: &BuiltProblem,
    unmade: Unmade<'_>,
) -> Result<Blob> {
    let (problem, id) = (&built.problem, &built.problem.id);
    ensure!(
        problem.programs.interactor.is_none() && !problem.interactive,
        "`{id}` is interactive, so a case's input is its interactor's; `casebook solve {id}` lets you answer in its place"
    );
    match &problem.cases[..] {
        [case] => engine
            .input(&*engine.executor(), problem, case)
            .map_err(|reason| unmade(&reason)),
        [] => bail!("`{id}` has no such case for this solution; `casebook list -v` names them"),
        [first, ..] => bail!(
            "this command needs one case, but {} are selected; name one, such as `{id}::{}`",
            problem.cases.len(),
            first.name
        ),
    }
}

/// Puts in `folder` the files that a solution opens under these settings, and says so. False if it
/// needs no folder of its own.
pub(crate) fn furnish(
    engine: &Engine<'_>,
    Settings {
        input_file,
        output_file,
        ..
    }: &Settings,
    program: &Program,
    input: impl FnOnce() -> io::Result<Blob>,
    folder: &Path,
) -> Result<bool> {
    if program.is_handed_streams()
        || (input_file.is_none() && output_file.is_none() && program.own_files().is_empty())
    {
        return Ok(false);
    }
    fs::create_dir_all(folder).with_context(|| format!("cannot write in {}", folder.display()))?;
    for file in program.own_files() {
        replace_from(&folder.join(&file.name), File::open(&file.original)?)?;
    }
    if let Some(name) = input_file {
        replace_from(&folder.join(&name.0), input()?.reader())?;
    }
    if let Some(file) = output_file.as_ref().map(|name| folder.join(&name.0)) {
        let _ = fs::remove_file(&file);
        engine.warn(&Diagnostic::new(format!(
            "its output goes to {}",
            engine.archive.show(&file)
        )));
    }
    Ok(true)
}

/// With `case`, the input is that of the problem's one case, and else standard input.
pub(crate) fn solve(
    engine: &Engine<'_>,
    problem: Problem,
    solution: &str,
    case: Option<Unmade<'_>>,
) -> Result<Infallible> {
    let built = engine.prepare_one(problem, solution)?;
    let (settings, memory) = (
        &built.problem.settings,
        built.problem.settings.limits().memory,
    );
    let program = engine.program(&*engine.executor(), &built, &built.chosen[0])?;
    let ((argv, env), traits) = (program.alone(memory), program.traits());
    let stack = program.job(settings.limits()).stack;
    let mut command =
        sys::with_stack(argv[0].as_ref(), traits, stack).context("cannot start the solution")?;
    if let Some(confinement) = program.confinement() {
        confinement.clean(&mut command);
    }
    command.envs((engine.builder.profile == Profile::Checked).then_some(("RUST_BACKTRACE", "1")));
    command
        .args(&argv[1..])
        .envs(env)
        .env(protocol::NOTES, os::NULL_DEVICE);
    // A file is read as a case would be. A pipe or a terminal may be a dialogue, and is passed on.
    let (input, settings) = if let Some(unmade) = case {
        (
            Some(input_of(engine, &built, unmade)?),
            &built.problem.cases[0].settings,
        )
    } else if let Some(mut stdin) = os::stdin_file()?
        && stdin.stream_position()? == 0
    {
        (
            Some(bytes::saved_input(Blob::of_file(stdin)?, settings)?),
            settings,
        )
    } else {
        (None, settings)
    };
    let whole = || input.clone().map_or_else(|| Blob::collect(io::stdin()), Ok);
    let folder = engine.archive.cache.join("solve").join(&built.problem.id);
    remove_links_in(&folder);
    let rules = program
        .confinement()
        .and_then(|confinement| confinement.rules.as_ref());
    if furnish(engine, settings, &program, whole, &folder)? || rules.is_some() {
        fs::create_dir_all(&folder)
            .with_context(|| format!("cannot write in {}", folder.display()))?;
        command
            .current_dir(&folder)
            .envs(TEMPORARY.map(|name| (name, &folder)));
    }
    command.envs(settings.env.iter().flat_map(|env| &env.0));
    if let Some(input) = input {
        command.stdin(input.open_for_reading()?);
    }
    let Some(rules) = rules else {
        engine.builder.bequeath();
        return Err(sys::exec(&mut command)).context("cannot start the solution");
    };
    let (status, refusal) =
        sys::run_confined(&mut command, rules, &[&folder]).context("cannot start the solution")?;
    if let Some(refusal) = refusal
        && !status.success()
    {
        engine.warn(&Diagnostic::new(refusal));
    } else if status.code().is_some_and(|code| code != 0) {
        engine.warn(&Diagnostic::new(format!(
            "it ran in the sandbox, in {}; if it needs your files or variables, add them to `read`, \
             `write` or `env` under [sandbox] in runner.toml, or use `--no-sandbox`",
            engine.archive.show(&folder)
        )));
    }
    sys::end_like(status)
}

/// An earlier run may have left links in its folder, through which this one's files would be written.
fn remove_links_in(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        match entry.file_type() {
            Ok(kind) if kind.is_dir() => remove_links_in(&entry.path()),
            Ok(kind) if kind.is_file() => {}
            _ => drop(fs::remove_file(entry.path())),
        }
    }
}
