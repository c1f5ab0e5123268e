//! Builds a folder that has scripts of its own to build and to run it.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::blame::blame;
use super::cache::Ingredient;
use super::languages::SEARCH_PATHS;
use super::sandbox::{self, Hidden, Needs};
use super::tool::Call;
use super::{Builder, tool};
use crate::execute::{Executor, Program, Traits};
use crate::model::{BuildError, CompileError, Source};
use crate::support::{Digest, files, os, paths, text};

impl Builder<'_> {
    /// A folder with a `run` script, or a `build` script that makes one. They work on a copy.
    pub(super) fn scripted(
        &self,
        executor: &dyn Executor,
        slot: &Path,
        source: &Source,
        files: &[PathBuf],
        hidden: &Hidden,
    ) -> Result<Program, BuildError> {
        let variables = SEARCH_PATHS.map(Ingredient::variable);
        let key = Digest::of_value(&(files, variables, self.sandbox.digest()));
        // A `run` that a `build` has made is no text of the user's, so it can name nothing.
        let needs = || {
            let read = |name| fs::read(source.path.join(name)).unwrap_or_default();
            let text = text::lossless([read("build"), read("run")].join(&b'\n'));
            let surroundings = sandbox::named_by_script(&text, source.package.is_none());
            Needs {
                surroundings,
                hidden: hidden.clone(),
                ..Needs::default()
            }
        };
        let folder = self.cache.get(slot, key, |folder| {
            for file in files {
                let copy = folder.join(paths::relative(file, &source.path));
                let place = || {
                    fs::create_dir_all(copy.parent().unwrap_or(folder))?;
                    let is_script = ["build", "run"].iter().any(|it| copy == folder.join(it));
                    match is_script
                        .then(|| fs::read(file))
                        .transpose()?
                        .filter(|it| is_from_windows(it))
                    {
                        Some(saved) => fs::write(&copy, text::decoded(&saved[..])?)?,
                        None => files::copy(file, &copy)?,
                    }
                    os::make_executable(&copy)
                };
                place().with_context(|| format!("cannot write {}", copy.display()))?;
            }
            if folder.join("build").is_file() {
                let call = self.call(script(&folder.join("build"))?, folder);
                let ended = Call {
                    confinement: self.sandbox.confine(needs),
                    ..call
                }
                .run(executor)?;
                if !ended.succeeded() {
                    return Err(blame(&ended, folder, None));
                }
            }
            if os::executable(&folder.join("run")).is_none()
                && !(cfg!(windows) && folder.join("run").is_file())
            {
                let log = "the `build` script made no executable `run`".into();
                return Err(BuildError::Compile(CompileError {
                    log,
                    ..CompileError::default()
                }));
            }
            Ok(Some(files.iter().map(Ingredient::content).collect()))
        })?;
        let traits = Traits {
            text_mode: true,
            ..Traits::default()
        };
        let needs = || Needs {
            own: vec![folder.clone()],
            ..needs()
        };
        Ok(Program::Outside {
            argv: script(&folder.join("run"))?,
            env: Vec::new(),
            traits,
            own_files: Default::default(),
            confinement: self.sandbox.confine(needs),
        })
    }
}

/// Whether a script's `#!` line has a byte-order mark or a CRLF, with which no system starts it.
fn is_from_windows(script: &[u8]) -> bool {
    let first = script
        .split(|&byte| byte == b'\n')
        .next()
        .unwrap_or_default();
    first.starts_with("\u{feff}#!".as_bytes())
        || (first.starts_with(b"#!") && first.ends_with(b"\r"))
}

/// The command that runs a script. Windows starts none by itself, so there it needs a shell.
fn script(path: &Path) -> Result<Vec<OsString>> {
    if let Some(executable) = os::executable(path) {
        return Ok(vec![executable.into()]);
    }
    let shell = tool::which("sh")
        .context("a `build` or `run` script needs `sh` on the PATH; use Git Bash, which has one")?;
    Ok(vec![shell.into(), paths::slashed(path).into()])
}
