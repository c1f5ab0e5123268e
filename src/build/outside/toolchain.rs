//! Finds the compiler and the interpreter that the commands of a language start.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Context, Result};

use super::BuildRequest;
use crate::build::languages::{InterpreterQuery, Language};
use crate::build::{Builder, lock, tool};
use crate::execute::Executor;
use crate::model::{BuildError, Source};

/// How many bytes are read of what an interpreter prints about itself.
const MAX_QUERY_OUTPUT: usize = 1 << 16;

/// The installed programs that build and run one outside program.
pub(super) struct Toolchain {
    /// The executable that a build command starts. `None` if nothing is built, or if the command
    /// starts with a placeholder.
    pub compiler: Option<PathBuf>,
    /// The executable that the run command starts. `None` if the command starts with a placeholder
    /// such as `{exe}`.
    pub runner: Option<PathBuf>,
    /// The folders in which the interpreter looks for libraries.
    pub library_folders: Vec<PathBuf>,
}

impl Toolchain {
    /// Returns the compiler and the runner, as far as there are any.
    pub(super) fn executables(&self) -> Vec<PathBuf> {
        self.compiler.iter().chain(&self.runner).cloned().collect()
    }
}

/// What an interpreter has said about itself. The default means that nothing is known.
#[derive(Clone, Default)]
pub(crate) struct Interpreter {
    real_path: Option<PathBuf>,
    library_folders: Vec<PathBuf>,
}

impl Builder<'_> {
    /// Finds the programs that the commands of `language` start. Fails if one is not installed.
    pub(super) fn find_toolchain(
        &self,
        request: &BuildRequest<'_>,
        language: &Language,
    ) -> Result<Toolchain, BuildError> {
        let mut compiler = match language.build_commands.first() {
            Some(command) => self.find_executable_of(command, language, request.source)?,
            None => None,
        };
        let mut runner =
            self.find_executable_of(&language.run_command, language, request.source)?;

        let interpreter = self.interpreter_of(request.executor, language)?;
        if let Some(real_path) = interpreter.real_path {
            // The built-in check of the syntax is done by the interpreter too.
            if language.only_checks_syntax() {
                compiler = Some(real_path.clone());
            }
            runner = Some(real_path);
        }

        Ok(Toolchain {
            compiler,
            runner,
            library_folders: interpreter.library_folders,
        })
    }

    /// Returns the executable that `command` starts, or `None` if its first word is a placeholder.
    /// Fails if the executable is not installed. `language` and `source` are for that message.
    fn find_executable_of(
        &self,
        command: &[String],
        language: &Language,
        source: &Source,
    ) -> Result<Option<PathBuf>> {
        let program = &command[0];
        if program.starts_with('{') {
            return Ok(None);
        }
        let executable = tool::find_command(&self.archive.root, program).with_context(|| {
            format!(
                "`{program}` is not installed, and {} needs it; install it, or set another \
                 command under [languages.{}] in runner.toml",
                self.archive.display_path(&source.path),
                language.name
            )
        })?;
        Ok(Some(executable))
    }

    /// Asks the interpreter of `language` for its real path and its library folders. Each
    /// interpreter is asked only once. The result has no path and no library folders if the
    /// language has no `interpreter_query`, or if `runner.toml` gives its `run`.
    fn interpreter_of(
        &self,
        executor: &dyn Executor,
        language: &Language,
    ) -> Result<Interpreter, BuildError> {
        let Some(make_query) = language.definition.interpreter_query else {
            return Ok(Interpreter::default());
        };
        if language.has_user_run {
            return Ok(Interpreter::default());
        }

        // The lock is held during the query, so that no other thread asks again meanwhile.
        let mut interpreters = lock(&self.interpreters);
        if let Some(interpreter) = interpreters.get(&language.name) {
            return Ok(interpreter.clone());
        }
        let interpreter = self.ask_interpreter(executor, make_query())?;
        interpreters.insert(language.name.clone(), interpreter.clone());
        Ok(interpreter)
    }

    /// Runs `query`, and reads the real path of the interpreter and its library folders from the
    /// output. The query needs no sandbox, because it runs only the user's own interpreter.
    fn ask_interpreter(
        &self,
        executor: &dyn Executor,
        query: InterpreterQuery,
    ) -> Result<Interpreter, BuildError> {
        let root = &self.archive.root;
        let argv = query.command.iter().map(OsString::from).collect();
        let mut call = self.tool_call(argv, root);
        call.env = query.env;
        let stdout = call.run(executor)?.stdout;
        let bytes = stdout
            .head(MAX_QUERY_OUTPUT)
            .context("cannot read a tool's output")?;

        let text = String::from_utf8_lossy(&bytes);
        let mut lines = text.lines();
        let real_path = lines.next().and_then(tool::which);
        // The root is no library. It is listed if a variable such as `PYTHONPATH` has an empty
        // entry, which stands for the folder in which the query has run.
        let library_folders = lines
            .map(PathBuf::from)
            .filter(|folder| folder.is_absolute() && folder != root)
            .collect();
        Ok(Interpreter {
            real_path,
            library_folders,
        })
    }
}
