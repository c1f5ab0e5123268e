//! What one program may see and touch. `build/sandbox/` decides that, and a back end enforces it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::model::{Refusal, Verdict};
use crate::plugin::protocol::Note;
use crate::support::paths;

/// The bounds of a program that is in the sandbox.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Confinement {
    /// It gets these variables in place of the user's.
    pub environment: Vec<(OsString, OsString)>,
    /// `None` on a system that cannot enforce any.
    pub rules: Option<Rules>,
}

/// What a program may reach beside the folders that it works in.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Rules {
    /// A right on a folder holds for all that is below it.
    pub grants: Vec<(Right, PathBuf)>,
    pub allows_network: bool,
}

/// What a program may do with a file or a folder.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Right {
    /// See the names in it.
    List,
    /// Also read and run its files.
    Read,
    /// Read, write, make and remove files that it knows by name, as devices and shared memory need.
    Use,
    /// Everything, also to change modes and times.
    Write,
}

impl Right {
    const NAMES: [(Self, &str); 4] = [
        (Self::List, "list"),
        (Self::Read, "read"),
        (Self::Use, "use"),
        (Self::Write, "write"),
    ];
}

impl Confinement {
    /// Has a command start with these variables alone.
    pub(crate) fn clean(&self, command: &mut Command) {
        command.env_clear().envs(self.environment.iter().cloned());
    }

    /// What a program's standard error and its panics suggest that it was refused.
    pub(super) fn refusal_in(&self, log: &[u8], notes: &[Note]) -> Option<Refusal> {
        let mut words = String::from_utf8_lossy(log).into_owned();
        for note in notes {
            if let Note::Panic { message, .. } | Note::NotStarted(message) = note {
                words += message;
            }
        }
        let says_any = |phrases: &[&str]| phrases.iter().any(|phrase| words.contains(phrase));
        let missing_key = words
            .rsplit_once("KeyError: '")
            .and_then(|(_, rest)| rest.split_once('\''));
        if missing_key.is_some_and(|(name, _)| self.withholds(name))
            || says_any(&["NotPresent", ": unbound variable", ": parameter not set"])
        {
            return Some(Refusal::Variable);
        }
        self.rules.as_ref()?;
        // No key lets a program write to its input.
        if says_any(&["Operation not permitted", "operation not permitted"])
            && !says_any(&["/dev/stdin"])
        {
            Some(Refusal::Call)
        } else if says_any(&[
            "Permission denied",
            "permission denied",
            "AccessDeniedException",
        ]) {
            Some(Refusal::File)
        } else if says_any(&["No module named"]) {
            Some(Refusal::Module)
        } else {
            None
        }
    }

    /// What the source of a program with this `verdict` asks for and does not get. Many programs
    /// go on without a word when a variable is not set, or when a file does not open.
    pub(crate) fn refusal_of_source(&self, source: &str, verdict: Verdict) -> Option<Refusal> {
        let mut lines = source.lines().filter(|line| line.contains("env"));
        if lines.any(|line| quoted_in(line).any(|name| self.withholds(name))) {
            return Some(Refusal::Variable);
        }
        // Many templates open a file of the user's only when they are not judged.
        if verdict != Verdict::RE && (source.contains("#if") || source.contains("ONLINE_JUDGE")) {
            return None;
        }
        let rules = self.rules.as_ref()?;
        for text in quoted_in(source) {
            if text.starts_with('/')
                && !text.starts_with("/dev/")
                && paths::real(text).is_ok_and(|file| file.is_file() && !rules.opens(&file))
            {
                return Some(Refusal::File);
            }
        }
        None
    }

    /// Whether the user has a variable of this name, and a program does not get it.
    fn withholds(&self, name: &str) -> bool {
        let is_passed = self.environment.iter().any(|(passed, _)| passed == name);
        !is_passed && !name.is_empty() && std::env::var_os(name).is_some()
    }
}

/// Each text that follows a quotation mark, up to the next one.
fn quoted_in(source: &str) -> impl Iterator<Item = &str> {
    source.split(['"', '\'']).skip(1)
}

impl Rules {
    /// Whether a program may open the file at this real path.
    fn opens(&self, file: &Path) -> bool {
        self.grants
            .iter()
            .any(|(right, path)| *right != Right::List && file.starts_with(path))
    }

    /// These rules as the arguments of a command. They end with `--`.
    pub(crate) fn to_arguments(&self) -> Vec<OsString> {
        let mut arguments = Vec::new();
        if self.allows_network {
            arguments.push("network".into());
        }
        for (right, name) in Right::NAMES {
            for (_, path) in self.grants.iter().filter(|(given, _)| *given == right) {
                arguments.extend([name.into(), path.into()]);
            }
        }
        arguments.push("--".into());
        arguments
    }

    /// Takes those that [`Self::to_arguments`] has made.
    pub(crate) fn from_arguments(arguments: &mut impl Iterator<Item = OsString>) -> Option<Self> {
        let mut rules = Self::default();
        loop {
            match arguments.next()?.to_str()? {
                "--" => return Some(rules),
                "network" => rules.allows_network = true,
                word => {
                    let (right, _) = Right::NAMES.into_iter().find(|(_, name)| *name == word)?;
                    rules.grants.push((right, arguments.next()?.into()));
                }
            }
        }
    }
}
