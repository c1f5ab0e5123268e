//! Lays out a solution and a case's input for a debugger, and hands this process over to one.

use std::convert::Infallible;
use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::solve::{input_of_only_case, opens_files, write_files_to_open};
use crate::archive::layout::files_under;
use crate::build::{LanguageDefinition, built_in_language_with_extension, find_command};
use crate::engine::{Engine, OneSolution};
use crate::execute::{Program, ProgramProperties, sys};
use crate::model::{LoadedProblem, Variables};
use crate::plugin::protocol;
use crate::support::files::{write_atomically, write_atomically_from};
use crate::support::{os, paths};

/// The variable that names the input file to the shell with which gdb starts a program.
const INPUT_VARIABLE: &str = "CASEBOOK_INPUT";

/// Code that is not optimised needs a larger stack, so it gets at least this many bytes.
const MIN_STACK_BYTES: u64 = 1 << 30;

/// An executable that needs no argument and no variable of casebook's, and the file that it reads.
pub(crate) struct DebugTarget {
    pub executable: PathBuf,
    pub input: PathBuf,
    /// The solution's source file, in which the user sets breakpoints.
    pub source: PathBuf,
    stack_bytes: u64,
    /// The folder in which the solution has to start, if it opens files.
    working_folder: Option<PathBuf>,
    /// The variables of the setting `env`.
    env: Variables,
}

/// Builds a solution, and writes a copy of it and the input of the problem's one case to the cache.
/// With `for_editor`, the paths are the same for every problem, so that an editor's configuration
/// can name them.
pub(crate) fn prepare(
    engine: &Engine<'_>,
    problem: LoadedProblem,
    solution_name: &str,
    for_editor: bool,
) -> Result<DebugTarget> {
    let OneSolution { problem, solution } = engine.prepare_solution(problem, solution_name)?;
    let program = engine.program(&*engine.executor(), &problem, &solution)?;
    let original = program.native_executable().context(
        "`debug` supports only Rust, C and C++; \
         for another language, `casebook solve ID::CASE` runs a case",
    )?;
    let input = input_of_only_case(engine, &problem)?;
    let settings = &problem.cases[0].settings;

    let mut folder = engine.archive.cache.join("debug");
    if !for_editor {
        folder = folder.join("problems").join(&problem.id);
    }
    let source = match solution.code.source() {
        Some(source) => source.path.clone(),
        None => problem.module.clone().unwrap_or_default(),
    };
    let mut target = DebugTarget {
        executable: folder
            .join("solution")
            .with_extension(std::env::consts::EXE_EXTENSION),
        input: folder.join("input"),
        source,
        stack_bytes: settings.limits().memory.max(MIN_STACK_BYTES),
        working_folder: None,
        env: settings.env.clone().unwrap_or_default(),
    };

    write_atomically_from(&target.input, input.reader())?;
    write_atomically_from(&target.executable, File::open(original)?)?;
    os::make_executable(&target.executable)?;
    copy_symbols(original, &target.executable)?;
    write_command_file(&program, &target)?;
    if opens_files(&program, settings) {
        write_files_to_open(engine, &program, settings, || Ok(input), &folder)?;
        target.working_folder = Some(folder);
    }
    Ok(target)
}

/// Writes the command that tells a plug-in which solution to run into a file beside
/// `target.executable`. A plug-in usually gets that command through a variable, but an editor sets
/// no such variable, so the plug-in looks for the file too.
fn write_command_file(program: &Program, target: &DebugTarget) -> Result<()> {
    let file = target
        .executable
        .with_extension(protocol::COMMAND_FILE_EXTENSION);
    for (name, value) in program.standalone_command(target.stack_bytes).env {
        if name == protocol::COMMAND_VARIABLE {
            return write_atomically(&file, value.as_encoded_bytes());
        }
    }
    // This program is no plug-in, but an earlier plug-in may have left its command file here.
    let _ = fs::remove_file(file);
    Ok(())
}

/// Puts the debugging symbols of the executable `original` where a debugger looks for those of its
/// `copy`. Only Windows and macOS keep them outside the executable.
fn copy_symbols(original: &Path, copy: &Path) -> Result<()> {
    // On Windows an executable holds the name of its symbols' file, so that name stays.
    let pdb_file = original.with_extension("pdb");
    if let Some(name) = pdb_file.file_name()
        && pdb_file.is_file()
    {
        write_atomically_from(&copy.with_file_name(name), File::open(&pdb_file)?)?;
    }

    // On macOS both the symbols' folder and the file in it are named after the executable.
    let original_folder = original.with_added_extension("dSYM");
    let copy_folder = copy.with_added_extension("dSYM");
    let _ = fs::remove_dir_all(&copy_folder);
    for file in files_under(&original_folder) {
        let mut destination = copy_folder.join(paths::relative_to(&file, &original_folder));
        if destination.file_name() == original.file_name() {
            destination.set_file_name(copy.file_name().unwrap_or_default());
        }
        write_atomically_from(&destination, File::open(file)?)?;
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

/// The debuggers that casebook can give commands to.
#[derive(Clone, Copy, PartialEq)]
enum DebuggerKind {
    Gdb,
    Lldb,
}

impl Debugger {
    /// Returns the debugger that `command` names. If `command` is empty, returns the best one that
    /// is installed for this source. A relative path in `command` starts in `folder`.
    pub(crate) fn find(command: &[OsString], source: &Path, folder: &Path) -> Result<Self> {
        let [name, args @ ..] = command else {
            return Self::find_installed(source, folder);
        };
        let name = name.to_string_lossy();
        let program = find_command(folder, &name)
            .with_context(|| format!("`{name}` is not installed, or not on the PATH"))?;
        Ok(Self {
            program,
            args: args.into(),
        })
    }

    /// Returns gdb or lldb, whichever is found first on the `PATH`. On Unix, a wrapper for the
    /// language of `source`, such as `rust-gdb`, is preferred. Fails if neither debugger is
    /// installed.
    fn find_installed(source: &Path, folder: &Path) -> Result<Self> {
        let names = if cfg!(target_os = "macos") {
            ["lldb", "gdb"]
        } else {
            ["gdb", "lldb"]
        };
        for name in names {
            // rustup has the wrappers of both debuggers, whether or not there is anything to wrap.
            // So the debugger itself is looked for first.
            let Some(mut program) = find_command(folder, name) else {
                continue;
            };
            if cfg!(unix)
                && let Some(prefix) =
                    language_of(source).and_then(|language| language.debugger_prefix)
                && let Some(wrapper) = find_command(folder, &format!("{prefix}{name}"))
            {
                program = wrapper;
            }
            let args = if name == "gdb" {
                vec!["-q".into()]
            } else {
                Vec::new()
            };
            return Ok(Self { program, args });
        }
        bail!(
            "`debug` needs `gdb` or `lldb`, and neither is on the PATH; \
             install one, or give another command after `--`"
        );
    }

    /// Tells the kind of debugger from the words in the program's name, as in `rust-gdb`. Returns
    /// `None` for any other tool, such as valgrind.
    fn kind(&self) -> Option<DebuggerKind> {
        let name = self.program.file_stem()?.to_string_lossy();
        let words: Vec<&str> = name.split('-').collect();
        if words.contains(&"gdb") || words.contains(&"cgdb") {
            Some(DebuggerKind::Gdb)
        } else if words.contains(&"lldb") {
            Some(DebuggerKind::Lldb)
        } else {
            None
        }
    }

    /// Hands this process over to the debugger. It returns only on failure.
    pub(crate) fn open(&self, target: &DebugTarget) -> Result<Infallible> {
        let cannot_start = || format!("cannot start {}", self.program.display());
        let mut command = sys::command_with_stack(
            &self.program,
            ProgramProperties::default(),
            target.stack_bytes,
        )
        .with_context(cannot_start)?;
        if let Some(folder) = &target.working_folder {
            command.current_dir(folder);
        }
        let Variables(variables) = &target.env;
        command.envs(variables);
        match self.kind() {
            // A debugger needs its own standard input for the user's commands.
            Some(kind) => command
                .args(startup_arguments(kind, target))
                .env(INPUT_VARIABLE, &target.input),
            None => command.stdin(File::open(&target.input)?),
        };
        command.args(&self.args).arg(&target.executable);
        Err(sys::exec(&mut command)).with_context(cannot_start)
    }
}

/// Returns the arguments that make a debugger give the solution its input, and stop at a panic.
fn startup_arguments(kind: DebuggerKind, target: &DebugTarget) -> Vec<String> {
    let input = target.input.display();
    let mut arguments = match kind {
        DebuggerKind::Gdb if cfg!(windows) => vec!["-ex".into(), format!("set args < \"{input}\"")],
        // A shell reads this command, so a variable keeps it from expanding anything in the path.
        DebuggerKind::Gdb => vec!["-ex".into(), format!("set args < \"${INPUT_VARIABLE}\"")],
        DebuggerKind::Lldb => vec![
            "-O".into(),
            format!("settings set target.input-path \"{input}\""),
        ],
    };
    if let Some(function) = language_of(&target.source).and_then(|language| language.panic_function)
    {
        let command_flag = if kind == DebuggerKind::Gdb {
            "-ex"
        } else {
            "-o"
        };
        arguments.push(command_flag.into());
        arguments.push(format!("b {function}"));
    }
    arguments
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
