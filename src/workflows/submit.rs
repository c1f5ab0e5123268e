//! Hands a bundle to the user's own command, which submits it. casebook logs in nowhere.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::{Command, ExitStatus};

use anyhow::{Context, Result};

use crate::archive::{Archive, MARKER};
use crate::build::command_in;
use crate::execute::sys;
use crate::model::Problem;
use crate::support::Diagnostic;
use crate::support::files::write_atomically;

const FILE: &str = "{file}";
const URL: &str = "{url}";

/// The command for one problem, which lacks only its file's content.
pub(crate) struct Submission {
    program: PathBuf,
    args: Vec<OsString>,
    /// It stays there, so that the user can see what was sent.
    pub file: PathBuf,
}

impl Submission {
    /// Fails now for anything that would keep a bundle from being sent.
    pub(crate) fn new(archive: &Archive, problem: &Problem) -> Result<Self> {
        let in_runner_toml = |message: String| Diagnostic::in_file(MARKER.as_ref(), message);
        let table = archive.config.submit.as_ref().ok_or_else(|| {
            in_runner_toml(format!(
                "there is no command to submit with; add `[submit]`, and under it one such as \
                 `command = [\"oj\", \"submit\", \"{URL}\", \"{FILE}\"]`"
            ))
        })?;
        let (name, words) = table
            .command
            .0
            .split_first()
            .context("the command is empty")?;
        let program = command_in(&archive.root, name).ok_or_else(|| {
            in_runner_toml(format!(
                "`{name}` is not installed; install it, or name another under [submit]"
            ))
        })?;
        let mut words = words.to_vec();
        let has = |words: &[String], key| words.iter().any(|word| word.contains(key));
        if !has(&words, FILE) {
            words.extend(
                (!has(&words, URL))
                    .then(|| URL.into())
                    .into_iter()
                    .chain([FILE.into()]),
            );
        }
        // Anything else could pass for a flag.
        let url = problem
            .url
            .as_deref()
            .filter(|url| url.starts_with("https://") || url.starts_with("http://"));
        if url.is_none() && has(&words, URL) {
            let message = "there is no address to submit to; add `url = \"https://…\"`";
            return Err(Diagnostic::in_file(&problem.toml_path(), message)
                .within(&archive.root)
                .into());
        }
        let file = archive
            .cache
            .join("submitted")
            .join(format!("{}.rs", problem.id));
        let fill = |word: &String| {
            let pieces = word
                .split(FILE)
                .map(|piece| OsString::from(piece.replace(URL, url.unwrap_or_default())));
            Vec::from_iter(pieces).join(file.as_os_str())
        };
        Ok(Self {
            program,
            args: words.iter().map(fill).collect(),
            file,
        })
    }

    /// The command has this process's streams, since it may ask the user something.
    pub(crate) fn send(&self, source: &str) -> Result<ExitStatus> {
        write_atomically(&self.file, source)?;
        let mut command = Command::new(&self.program);
        let status = sys::untie_children().and_then(|()| command.args(&self.args).status());
        status.with_context(|| format!("cannot run {}", self.program.display()))
    }
}
