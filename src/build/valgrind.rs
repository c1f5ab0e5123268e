//! Finds valgrind, and builds the library that it loads into each solution.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};

use super::folders::cannot_write_in;
use super::{Builder, tool};
use crate::execute::{Executor, Valgrind, WorkDir};
use crate::model::BuildError;

const LIBRARY_SOURCE: &str = include_str!("probes/counting.c");
const LIBRARY_SOURCE_FILE: &str = "counting.c";
const LIBRARY_FILE: &str = "casebook-counting.so";

impl Builder<'_> {
    /// Returns valgrind, ready to count. Only the first call does any work.
    pub(crate) fn valgrind(&self, executor: &dyn Executor) -> Result<&Valgrind, BuildError> {
        let result = self.valgrind.get_or_init(|| {
            let executable = find_valgrind()?;
            // The loader splits its list of libraries at spaces, which an archive's path may have.
            let folder = WorkDir::empty().context("cannot make a temporary folder")?;
            let library = self.build_library(executor, folder.path())?;
            self.check_valgrind(executor, &executable, &library)?;
            Ok(Valgrind {
                grants: self.sandbox.grants_for_tool(&executable),
                executable,
                library,
                _library_folder: folder,
            })
        });
        result.as_ref().map_err(BuildError::clone)
    }

    /// Compiles the library in `folder`, and returns its path.
    fn build_library(&self, executor: &dyn Executor, folder: &Path) -> Result<PathBuf, BuildError> {
        let compiler = tool::which("cc").context(
            "`--instructions` needs the C compiler `cc`, which is not on the PATH; \
             install the package `gcc`",
        )?;
        fs::write(folder.join(LIBRARY_SOURCE_FILE), LIBRARY_SOURCE)
            .with_context(|| cannot_write_in(folder))?;

        let mut argv = vec![compiler.into()];
        argv.extend(["-shared", "-fPIC", "-o", LIBRARY_FILE].map(Into::into));
        argv.extend([LIBRARY_SOURCE_FILE, "-ldl"].map(Into::into));
        let output = self.tool_call(argv, folder).run(executor)?;
        if !output.succeeded() {
            let message = output.message;
            return Err(
                anyhow!("`cc` cannot build what `--instructions` needs:\n{message}").into(),
            );
        }
        Ok(folder.join(LIBRARY_FILE))
    }

    /// Fails unless valgrind has the tool that counts, and the system can load `library`.
    fn check_valgrind(
        &self,
        executor: &dyn Executor,
        valgrind: &Path,
        library: &Path,
    ) -> Result<(), BuildError> {
        let mut argv = vec![valgrind.into()];
        argv.extend(["--command-line-only=yes", "--tool=cachegrind", "--version"].map(Into::into));
        let mut call = self.tool_call(argv, library.parent().unwrap_or(library));
        call.env = vec![("LD_PRELOAD".into(), library.into())];
        let output = call.run(executor)?;

        let message = &output.message;
        if !output.succeeded() {
            let valgrind = valgrind.display();
            return Err(anyhow!("{valgrind} does not work; install it again:\n{message}").into());
        }
        // The loader only complains about a library that it cannot load, and goes on without it.
        if message.contains(LIBRARY_FILE) {
            return Err(anyhow!(
                "`--instructions` cannot load a library from the temporary folder; set TMPDIR to a \
                 folder that allows executables, and has no space or colon in its path:\n{message}"
            )
            .into());
        }
        Ok(())
    }
}

/// Returns the path of valgrind, or an error that says how to get it.
fn find_valgrind() -> Result<PathBuf> {
    ensure!(
        cfg!(target_os = "linux"),
        "`--instructions` needs valgrind on Linux; use it in a container, in WSL or in CI, \
         or compare times with `--against` alone"
    );
    tool::which("valgrind").context(
        "`--instructions` needs `valgrind`, which is not on the PATH; install the package \
         `valgrind`, as with `sudo apt-get install valgrind` on Debian and Ubuntu",
    )
}
