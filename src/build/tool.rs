//! Runs a compiler, or cargo.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow};

use super::BuildError;
use crate::execute::{Blob, Job, Worker, sys};
use crate::judge::ending;
use crate::plugin::verdict::Verdict;
use crate::text;

/// What a tool printed.
pub(super) struct Printed {
    pub stdout: Blob,
    pub stderr: String,
}

/// The file that running `program` would start.
pub(super) fn which(program: impl AsRef<OsStr>) -> Option<PathBuf> {
    let program = Path::new(program.as_ref());
    if program.components().count() > 1 {
        return sys::is_executable(program).then(|| program.into());
    }
    let mut candidates = env::split_paths(&env::var_os("PATH")?).collect::<Vec<_>>().into_iter();
    candidates.find_map(|folder| {
        std::path::absolute(folder.join(program)).ok().filter(|it| sys::is_executable(it))
    })
}

/// Runs `argv` in `dir`. If the tool refuses, the error is a [`BuildError::Compile`] with its words.
pub(super) fn run(
    worker: &Worker,
    argv: Vec<OsString>,
    env: Vec<(OsString, OsString)>,
    dir: &Path,
) -> Result<Printed, BuildError> {
    let (printed, ending) = attempt(worker, argv, env, dir)?;
    ending.map(|()| printed)
}

/// As [`run`], with what the tool printed even if it failed.
pub(super) fn attempt(
    worker: &Worker,
    argv: Vec<OsString>,
    env: Vec<(OsString, OsString)>,
    dir: &Path,
) -> anyhow::Result<(Printed, Result<(), BuildError>)> {
    let name = argv[0].to_string_lossy().into_owned();
    let captured = worker.capture(Job::tool(argv, env, dir), None);
    let (run, stdout) = captured.with_context(|| format!("cannot run `{name}`"))?;
    let stderr = plain(&run.log);
    let ending = match ending::failure(&run) {
        None => Ok(()),
        Some((Verdict::SKIP, _)) => Err(BuildError::Interrupted),
        Some((Verdict::RE, _)) if stderr.contains("No space left on device") => {
            Err(anyhow!("`{name}` failed because the disk is full; free some space").into())
        }
        Some((Verdict::RE, reason)) => {
            let printed =
                [stderr.clone(), plain(&stdout.head(1 << 16).unwrap_or_default()), reason];
            Err(BuildError::Compile(
                printed.into_iter().find(|it| !it.is_empty()).unwrap_or_default(),
            ))
        }
        Some((_, reason)) => Err(anyhow!("`{name}` {reason}").into()),
    };
    Ok((Printed { stdout, stderr }, ending))
}

/// A compiler's words, safe for a terminal. They quote the source, tabs and all.
fn plain(bytes: &[u8]) -> String {
    text::escape_lines(String::from_utf8_lossy(bytes).replace('\t', "    ").replace("\r\n", "\n"))
}
