//! Lays out a solution and a case's input for a debugger, and hands this process over to one.

use std::convert::Infallible;
use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::solve::{Unmade, furnish, input_of};
use crate::archive::layout::files_under;
use crate::build::{LanguageDefinition, built_in_language_with_extension, command_in};
use crate::engine::Engine;
use crate::execute::{Traits, sys};
use crate::model::{Problem, Variables};
use crate::plugin::protocol;
use crate::support::files::{replace_from, write_atomically};
use crate::support::{os, paths};

/// The variable that names the input to the shell with which gdb starts a program.
const INPUT: &str = "CASEBOOK_INPUT";

/// An executable that needs no argument and no variable, and the file that it is to read.
pub(crate) struct Subject {
    pub executable: PathBuf,
    pub input: PathBuf,
    pub source: PathBuf,
    /// The size that its stack needs without the optimiser.
    stack: u64,
    /// Where it has to start, if it opens files.
    folder: Option<PathBuf>,
    env: Variables,
}

/// Builds the solution and writes the problem's one case. For an editor the paths are always the same.
pub(crate) fn lay_out(
    engine: &Engine<'_>,
    problem: Problem,
    solution: &str,
    for_editor: bool,
    unmade: Unmade<'_>,
) -> Result<Subject> {
    let built = engine.prepare_one(problem, solution)?;
    let (problem, solution) = (&built.problem, &built.chosen[0]);
    let program = engine.program(&*engine.executor(), &built, solution)?;
    let original = program.native().context(
        "`debug` takes Rust, C and C++; for another language, `casebook solve ID::CASE` runs a case",
    )?;
    let bytes = input_of(engine, &built, unmade)?;
    let folder = engine.archive.cache.join("debug");
    let folder = if for_editor {
        folder
    } else {
        folder.join("problems").join(&problem.id)
    };
    let executable = folder
        .join("solution")
        .with_extension(std::env::consts::EXE_EXTENSION);
    let (input, stack) = (
        folder.join("input"),
        problem.cases[0].settings.limits().memory.max(1 << 30),
    );
    replace_from(&input, bytes.reader())?;
    replace_from(&executable, File::open(original)?)?;
    os::make_executable(&executable)?;
    copy_symbols(original, &executable)?;
    let call = program
        .alone(stack)
        .1
        .into_iter()
        .find(|(name, _)| name == protocol::CALL);
    let file = executable.with_extension(protocol::CALL_FILE);
    match call {
        Some((_, call)) => write_atomically(&file, call.as_encoded_bytes())?,
        None => drop(fs::remove_file(file)),
    }
    let source = solution
        .code
        .source()
        .map(|it| it.path.clone())
        .or(problem.module.clone());
    let settings = &problem.cases[0].settings;
    let folder = furnish(engine, settings, &program, || Ok(bytes), &folder)?.then_some(folder);
    let env = settings.env.clone().unwrap_or_default();
    Ok(Subject {
        executable,
        input,
        source: source.unwrap_or_default(),
        stack,
        folder,
        env,
    })
}

/// Puts the lines and the locals of `original` where a debugger looks for those of its `copy`, on the
/// systems that keep them in a file of their own.
fn copy_symbols(original: &Path, copy: &Path) -> Result<()> {
    // On Windows an executable has the name of that file in it, so the name stays.
    let database = original.with_extension("pdb");
    if let Some(name) = database.file_name()
        && database.is_file()
    {
        replace_from(&copy.with_file_name(name), File::open(&database)?)?;
    }
    // On macOS both the folder and the file in it are named after the executable.
    let bundle_of = |executable: &Path| executable.with_added_extension("dSYM");
    let _ = fs::remove_dir_all(bundle_of(copy));
    for file in files_under(&bundle_of(original)) {
        let mut target = bundle_of(copy).join(paths::relative(&file, &bundle_of(original)));
        if target.file_name() == original.file_name() {
            target.set_file_name(copy.file_name().unwrap_or_default());
        }
        replace_from(&target, File::open(file)?)?;
    }
    Ok(())
}

/// Returns the built-in language that has the extension of `source`.
fn language_of(source: &Path) -> Option<&'static LanguageDefinition> {
    built_in_language_with_extension(source.extension()?.to_str()?)
}

/// A command that takes an executable as its last argument.
pub(crate) struct Debugger {
    program: PathBuf,
    args: Vec<OsString>,
}

impl Debugger {
    /// The one that `command` names, or with none the best that is installed for this source.
    pub(crate) fn find(command: &[OsString], source: &Path) -> Result<Self> {
        let which = |name: &str| command_in(&std::env::current_dir().ok()?, name);
        if let [name, args @ ..] = command {
            let name = name.to_string_lossy();
            let program = which(&name)
                .with_context(|| format!("`{name}` is not installed, or not on the PATH"))?;
            return Ok(Self {
                program,
                args: args.into(),
            });
        }
        let names = if cfg!(target_os = "macos") {
            ["lldb", "gdb"]
        } else {
            ["gdb", "lldb"]
        };
        // rustup has both wrappers, whether or not there is anything to wrap.
        let (name, plain) = names.into_iter().find_map(|name| Some((name, which(name)?))).context(
            "`debug` needs `gdb` or `lldb`, and neither is on the PATH; install one, or name another \
             command after `--`",
        )?;
        let wrapper = match language_of(source).and_then(|language| language.debugger_prefix) {
            Some(prefix) if cfg!(unix) => which(&format!("{prefix}{name}")),
            _ => None,
        };
        let args = Vec::from_iter((name == "gdb").then(|| "-q".into()));
        Ok(Self {
            program: wrapper.unwrap_or(plain),
            args,
        })
    }

    /// What attaches the input and stops at a panic, if it is a debugger that takes commands.
    fn commands(&self, Subject { input, source, .. }: &Subject) -> Option<Vec<String>> {
        let name = self.program.file_stem()?.to_string_lossy();
        let is = |kind: &str| name.split('-').any(|word| word == kind);
        let (gdb, input) = (is("gdb") || is("cgdb"), input.display());
        let attach = match () {
            _ if gdb && cfg!(windows) => ["-ex".into(), format!("set args < \"{input}\"")],
            _ if gdb => ["-ex".into(), format!("set args < \"${INPUT}\"")],
            _ if is("lldb") => [
                "-O".into(),
                format!("settings set target.input-path \"{input}\""),
            ],
            _ => return None,
        };
        let mut commands: Vec<String> = attach.into();
        if let Some(function) = language_of(source).and_then(|language| language.panic_function) {
            let command_flag = if gdb { "-ex" } else { "-o" };
            commands.push(command_flag.into());
            commands.push(format!("b {function}"));
        }
        Some(commands)
    }

    /// It returns only on failure.
    pub(crate) fn open(&self, subject: &Subject) -> Result<Infallible> {
        let failed = || format!("cannot start {}", self.program.display());
        let mut command = sys::with_stack(&self.program, Traits::default(), subject.stack)
            .with_context(failed)?;
        subject
            .folder
            .iter()
            .for_each(|folder| _ = command.current_dir(folder));
        command.envs(&subject.env.0);
        match self.commands(subject) {
            Some(words) => command.args(words).env(INPUT, &subject.input),
            None => command.stdin(File::open(&subject.input)?),
        };
        Err(sys::exec(command.args(&self.args).arg(&subject.executable))).with_context(failed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn symbols_are_put_where_a_debugger_looks_for_those_of_the_copy() {
        let folder = tempfile::tempdir().unwrap();
        let path = |name: &str| folder.path().join(name);
        let dwarf = "Contents/Resources/DWARF";
        write_atomically(&path("build/plugin.pdb"), "windows").unwrap();
        write_atomically(&path(&format!("build/plugin.dSYM/{dwarf}/plugin")), "macos").unwrap();
        copy_symbols(&path("build/plugin"), &path("debug/solution")).unwrap();
        let read = |name: &str| fs::read_to_string(path(name)).unwrap();
        assert_eq!(read("debug/plugin.pdb"), "windows");
        assert_eq!(
            read(&format!("debug/solution.dSYM/{dwarf}/solution")),
            "macos"
        );
    }
}
