//! Names the compilers and interpreters of the programs that have been built, with their versions.
//!
//! A build only notes which tools it needs. They are asked for their versions when a report wants
//! them. The cache reuses a build only with the same compiler, so the answer holds for it too.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::tool::{self, EnvVars};
use super::{Builder, lock};
use crate::execute::Executor;
use crate::model::Code;
use crate::support::{paths, text};

/// A tool that takes longer than this to print its version is named without the version.
const QUERY_TIME_LIMIT: Duration = Duration::from_secs(10);

const MAX_QUERY_OUTPUT: usize = 1 << 12;
const MAX_VERSION_CHARS: usize = 100;

/// The compilers and interpreters of the outside programs, and what each has said about itself.
#[derive(Default)]
pub(super) struct UsedTools {
    /// The executables that build and run each outside program, by the path of its source.
    by_source: BTreeMap<PathBuf, Vec<PathBuf>>,
    /// The name and the version of each executable that has been asked.
    versions: BTreeMap<PathBuf, String>,
}

impl Builder<'_> {
    /// Notes the executables that build and run the outside program at `source`.
    pub(super) fn note_tools(&self, source: &Path, executables: Vec<PathBuf>) {
        let mut used_tools = lock(&self.used_tools);
        used_tools.by_source.insert(source.into(), executables);
    }

    /// Returns the name and the version of each compiler and interpreter that was needed so far.
    pub(crate) fn compilers(&self, executor: &dyn Executor) -> BTreeSet<String> {
        let mut compilers = BTreeSet::new();
        compilers.extend(self.rustc_of_modules(executor));
        let by_source = lock(&self.used_tools).by_source.clone();
        for executable in by_source.values().flatten() {
            compilers.insert(self.version_of(executor, executable));
        }
        compilers
    }

    /// Returns the tools that one program was built with and runs with, if those are known.
    pub(crate) fn compiler_of(&self, executor: &dyn Executor, code: &Code) -> Option<String> {
        let source = match code {
            Code::Registered { .. } => return self.rustc_of_modules(executor),
            Code::Executable(_) => return None,
            Code::Source(source) => source,
        };
        let executables = lock(&self.used_tools).by_source.get(&source.path)?.clone();
        let mut versions: Vec<String> = executables
            .iter()
            .map(|executable| self.version_of(executor, executable))
            .collect();
        versions.dedup();
        if versions.is_empty() {
            return None;
        }
        Some(versions.join(", "))
    }

    /// Returns the version of the recipe's `rustc`, or `None` if no build has needed the recipe.
    fn rustc_of_modules(&self, executor: &dyn Executor) -> Option<String> {
        let recipe = self.recipe.get()?.as_ref().ok()?;
        Some(self.version_of(executor, &recipe.rustc))
    }

    /// Returns the name and the version of a tool, or only its name if it tells no version.
    fn version_of(&self, executor: &dyn Executor, executable: &Path) -> String {
        if let Some(version) = lock(&self.used_tools).versions.get(executable) {
            return version.clone();
        }
        let name = tool::name_of_executable(executable);
        let printed = self.ask_for_version(executor, executable);
        let version = version_line(&name, &printed.unwrap_or_default());
        let mut used_tools = lock(&self.used_tools);
        used_tools
            .versions
            .insert(executable.into(), version.clone());
        version
    }

    /// Returns what a tool prints for `--version`, or `None` if it fails or must not be asked.
    fn ask_for_version(&self, executor: &dyn Executor, executable: &Path) -> Option<String> {
        // rustup chooses a toolchain by the variables and the folder, so both are those of a build.
        let mut variables = EnvVars::new();
        let mut folder = &self.archive.cache;
        if let Some(Ok(recipe)) = self.recipe.get()
            && recipe.rustc == executable
        {
            variables = recipe.variables();
            folder = &self.archive.root;
        } else if self.is_script_of_archive(executable) {
            return None;
        }

        let mut call = self.tool_call(vec![executable.into(), "--version".into()], folder);
        call.env = variables;
        call.time_limit = QUERY_TIME_LIMIT;
        let output = call.run(executor).ok()?;
        if !output.succeeded() {
            return None;
        }
        // Python 2 prints its version to standard error.
        let stdout = output.stdout.head(MAX_QUERY_OUTPUT).ok()?;
        let stdout = String::from_utf8_lossy(&stdout);
        Some(format!("{stdout}\n{}", output.message))
    }

    /// Whether a tool is a file of the archive. Such a script may take `--version` for a source, or
    /// ignore it and start a build, and here it would do so outside the sandbox.
    fn is_script_of_archive(&self, executable: &Path) -> bool {
        self.archive.has_runner_toml() && executable.starts_with(&self.archive.root)
    }
}

/// Returns the line with the version in what the tool `name` has `printed`, or else the name.
fn version_line(name: &str, printed: &str) -> String {
    let has_digit = |line: &&str| line.contains(|character: char| character.is_ascii_digit());
    let Some(line) = printed.lines().find(has_digit) else {
        return name.into();
    };
    let line = text::clip(&paths::hide_home(line.trim()), MAX_VERSION_CHARS);
    let is_only_a_number = line
        .trim_start_matches('v')
        .starts_with(|character: char| character.is_ascii_digit());
    if is_only_a_number {
        format!("{name} {line}")
    } else {
        line
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_version_always_comes_with_a_name() {
        let gcc = "g++ (Debian 12.2.0-14) 12.2.0\nCopyright (C) 2022";
        assert_eq!(version_line("g++", gcc), "g++ (Debian 12.2.0-14) 12.2.0");
        assert_eq!(version_line("python2", "\nPython 2.7.18"), "Python 2.7.18");
        assert_eq!(version_line("node", "v22.1.0\n"), "node v22.1.0");
        assert_eq!(version_line("go", ""), "go");
    }
}
