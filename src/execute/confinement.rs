//! What one program may see and touch. `build/sandbox/` decides that, and a back end enforces it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::model::{Refusal, Verdict};
use crate::plugin::protocol::Note;
use crate::support::paths;

/// What Rust and the shells say about an environment variable that is not set.
const MISSING_VARIABLE_PHRASES: &[&str] =
    &["NotPresent", ": unbound variable", ": parameter not set"];
/// What programs say about a system call that was refused.
const REFUSED_CALL_PHRASES: &[&str] = &["Operation not permitted", "operation not permitted"];
/// What programs say about a file that they may not open.
const REFUSED_FILE_PHRASES: &[&str] = &[
    "Permission denied",
    "permission denied",
    "AccessDeniedException",
];
/// What Python says about a module in a folder that it may not read.
const MISSING_MODULE_PHRASE: &str = "No module named";

/// In rules that are written as arguments, this word allows the network.
const NETWORK_ARGUMENT: &str = "network";
/// In rules that are written as arguments, this word ends the rules.
const END_ARGUMENT: &str = "--";

/// What the sandbox allows one program.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Confinement {
    /// The names and values of the variables that the program gets in place of the user's.
    pub environment: Vec<(OsString, OsString)>,
    /// The rules on files and the network. `None` on a system that cannot enforce any rules.
    pub rules: Option<Rules>,
}

/// What a program may reach besides the folders that it works in.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Rules {
    pub grants: Vec<Grant>,
    pub allows_network: bool,
}

/// A program's right on one path. A right on a folder holds for all that is below the folder.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Grant {
    pub right: Right,
    pub path: PathBuf,
}

/// What a program may do with a file or a folder.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Right {
    /// The program may see the names in the folder.
    List,
    /// The program may see the names, and read and run the files.
    Read,
    /// The program may read, write, make and remove files whose names it knows. Devices and shared
    /// memory need this right.
    Use,
    /// The program may do everything, which includes changing modes and times.
    Write,
}

impl Right {
    const ALL: [Self; 4] = [Self::List, Self::Read, Self::Use, Self::Write];

    /// Returns the word for this right in rules that are written as arguments.
    fn name(self) -> &'static str {
        match self {
            Self::List => "list",
            Self::Read => "read",
            Self::Use => "use",
            Self::Write => "write",
        }
    }

    /// Returns the right whose [`Self::name`] is `name`, if there is one.
    fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|right| right.name() == name)
    }
}

impl Confinement {
    /// Makes `command` start with the variables of this confinement, and with no others.
    pub(crate) fn replace_environment(&self, command: &mut Command) {
        command.env_clear();
        for (name, value) in &self.environment {
            command.env(name, value);
        }
    }

    /// Guesses what the sandbox has refused a program, from well-known error messages in its
    /// standard error, and in the `notes` that report its panics or its failure to start. Returns
    /// `None` if no message suggests a refusal.
    pub(super) fn guess_refusal_from_output(
        &self,
        stderr: &[u8],
        notes: &[Note],
    ) -> Option<Refusal> {
        let messages = error_messages(stderr, notes);
        let misses_withheld_key =
            last_missing_python_key(&messages).is_some_and(|name| self.withholds_variable(name));
        if misses_withheld_key || contains_any(&messages, MISSING_VARIABLE_PHRASES) {
            return Some(Refusal::Variable);
        }

        // No setting lets a program write to its input, so a hint about that would not help.
        let is_about_stdin = messages.contains("/dev/stdin");
        if self.rules.is_none() {
            // Without rules, the sandbox refuses nothing but variables.
            None
        } else if contains_any(&messages, REFUSED_CALL_PHRASES) && !is_about_stdin {
            Some(Refusal::Call)
        } else if contains_any(&messages, REFUSED_FILE_PHRASES) {
            Some(Refusal::File)
        } else if messages.contains(MISSING_MODULE_PHRASE) {
            Some(Refusal::Module)
        } else {
            None
        }
    }

    /// Guesses what the sandbox has refused a program that got `verdict`, from the variables and
    /// paths that its `source` has in quotes. Returns `None` if the source names nothing forbidden.
    ///
    /// The source is searched because many programs go on without a message when a variable is not
    /// set, or when a file does not open.
    pub(crate) fn guess_refusal_from_source(
        &self,
        source: &str,
        verdict: Verdict,
    ) -> Option<Refusal> {
        for line in source.lines() {
            // Calls that read a variable, such as `getenv`, `env::var` and `os.environ`, have `env`
            // in their names.
            if line.contains("env") && quoted_texts(line).any(|name| self.withholds_variable(name))
            {
                return Some(Refusal::Variable);
            }
        }

        // Many templates open a file of the user's only when they are not being judged. So a
        // forbidden path in such a source counts only if the program has crashed.
        let has_conditional_code = source.contains("#if") || source.contains("ONLINE_JUDGE");
        if has_conditional_code && verdict != Verdict::RE {
            return None;
        }

        let rules = self.rules.as_ref()?;
        if quoted_texts(source).any(|text| rules.is_forbidden_file(text)) {
            return Some(Refusal::File);
        }
        None
    }

    /// Returns whether the user has a variable called `name`, and the program does not get it.
    fn withholds_variable(&self, name: &str) -> bool {
        let is_passed = self
            .environment
            .iter()
            .any(|(passed_name, _)| passed_name == name);
        !is_passed && !name.is_empty() && std::env::var_os(name).is_some()
    }
}

/// Returns a program's standard error as text, followed by the messages of its panics and by the
/// reason why it could not start.
fn error_messages(stderr: &[u8], notes: &[Note]) -> String {
    let mut messages = String::from_utf8_lossy(stderr).into_owned();
    for note in notes {
        if let Note::Panic { message, .. } | Note::NotStarted(message) = note {
            messages.push_str(message);
        }
    }
    messages
}

/// Returns the key in the last Python `KeyError` of `messages`. Python raises that error for an
/// environment variable that is not set.
fn last_missing_python_key(messages: &str) -> Option<&str> {
    let (_, after_error) = messages.rsplit_once("KeyError: '")?;
    let (key, _) = after_error.split_once('\'')?;
    Some(key)
}

fn contains_any(text: &str, phrases: &[&str]) -> bool {
    phrases.iter().any(|phrase| text.contains(phrase))
}

/// Returns each text of `source` that follows a quotation mark, up to the next mark. The marks are
/// not paired, so the code between two string literals is among the results.
fn quoted_texts(source: &str) -> impl Iterator<Item = &str> {
    source.split(['"', '\'']).skip(1)
}

impl Rules {
    /// Returns whether `text` is the absolute path of an existing regular file, outside `/dev`,
    /// that these rules do not let a program open.
    fn is_forbidden_file(&self, text: &str) -> bool {
        if !text.starts_with('/') || text.starts_with("/dev/") {
            return false;
        }
        let Ok(real_path) = paths::canonical(text) else {
            return false;
        };
        real_path.is_file() && !self.allows_opening(&real_path)
    }

    /// Returns whether a program may open the file at `real_path`, a path without any links.
    fn allows_opening(&self, real_path: &Path) -> bool {
        self.grants
            .iter()
            .any(|grant| grant.right != Right::List && real_path.starts_with(&grant.path))
    }

    /// Returns these rules as the arguments of a command, such as `network read /usr --`.
    pub(crate) fn to_arguments(&self) -> Vec<OsString> {
        let mut arguments = Vec::new();
        if self.allows_network {
            arguments.push(NETWORK_ARGUMENT.into());
        }
        for right in Right::ALL {
            for grant in &self.grants {
                if grant.right == right {
                    arguments.push(right.name().into());
                    arguments.push(grant.path.clone().into());
                }
            }
        }
        arguments.push(END_ARGUMENT.into());
        arguments
    }

    /// Reads rules from arguments such as `network read /usr --`, which [`Self::to_arguments`]
    /// writes, and leaves the arguments after `--` in the iterator. Returns `None` if the arguments
    /// are not in that form.
    pub(crate) fn from_arguments(arguments: &mut impl Iterator<Item = OsString>) -> Option<Self> {
        let mut rules = Self::default();
        loop {
            let argument = arguments.next()?;
            match argument.to_str()? {
                END_ARGUMENT => return Some(rules),
                NETWORK_ARGUMENT => rules.allows_network = true,
                name => {
                    let right = Right::from_name(name)?;
                    let path = PathBuf::from(arguments.next()?);
                    rules.grants.push(Grant { right, path });
                }
            }
        }
    }
}
