//! What the sandbox protects and refuses, and the environment variables that a solution gets.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// Something that the sandbox can protect from judged programs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Protection {
    /// A program can read and write only the files that it is allowed.
    Files,
    /// A program cannot use the network.
    Network,
    /// A program cannot signal other processes or look into them.
    Processes,
}

/// Something that the sandbox has refused a program, or may have refused it. A refusal only gives
/// a hint, and never decides a verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Refusal {
    /// The program could not open a file.
    File,
    /// The program could not import a module. Python treats a folder that it may not read as empty.
    Module,
    /// The program could not use the network.
    #[allow(dead_code, reason = "only some systems can refuse the network")]
    Network,
    /// The program did not get one of the user's environment variables.
    Variable,
    /// The program made a system call that no setting allows, such as a signal to another process.
    Call,
}

impl fmt::Display for Refusal {
    /// Writes the hint for this refusal. A compiler's log or a helper's message can end with the
    /// same hint.
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let what = match self {
            Self::File => "may have blocked access to a file",
            Self::Module => "may have hidden one of your modules",
            Self::Network => "blocked access to the network",
            Self::Variable => "hides your environment variables",
            Self::Call => "may have blocked a system call",
        };
        let fix = match self {
            Self::File => "add the path to `read` or `write`",
            Self::Module => "add the folder to `read`",
            Self::Network => "set `network = true`",
            Self::Variable => "add the name to `env`",
            Self::Call => "set `enabled = false`",
        };
        write!(
            formatter,
            "the sandbox {what}; to allow that, {fix} under [sandbox] in runner.toml"
        )
    }
}

/// The value of the setting `env`: a map from the names of environment variables to their values.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "toml::Value")]
pub(crate) struct Variables(pub BTreeMap<String, String>);

impl Variables {
    /// Returns the variables of `self` and of `outer` together. If both set a variable, the value
    /// in `self` wins.
    pub(crate) fn or(&self, outer: &Self) -> Self {
        let mut merged = outer.0.clone();
        merged.extend(self.0.clone());
        Self(merged)
    }

    /// Sets one variable. Returns a message for the user if the name or the value is not allowed.
    fn set(&mut self, name: &str, value: String) -> Result<(), String> {
        check_variable_name(name)?;
        if value.contains('\0') {
            return Err(format!("the value of `{name}` has a zero byte; remove it"));
        }
        self.0.insert(name.into(), value);
        Ok(())
    }
}

impl TryFrom<toml::Value> for Variables {
    type Error = String;

    /// Reads a table of variables. A number or a boolean is converted to its text.
    fn try_from(value: toml::Value) -> Result<Self, String> {
        const HELP: &str = "write a table of strings, as in `env = { T0 = \"200\" }`";

        let toml::Value::Table(table) = value else {
            return Err(HELP.into());
        };
        let mut variables = Self::default();
        for (name, entry) in table {
            let text = match entry {
                toml::Value::String(text) => text,
                toml::Value::Integer(number) => number.to_string(),
                toml::Value::Float(number) => number.to_string(),
                toml::Value::Boolean(flag) => flag.to_string(),
                _ => return Err(HELP.into()),
            };
            variables.set(&name, text)?;
        }
        Ok(variables)
    }
}

impl FromStr for Variables {
    type Err = String;

    /// Reads a single variable in the form `NAME=VALUE`, as a command-line flag gives it.
    fn from_str(text: &str) -> Result<Self, String> {
        let Some((name, value)) = text.split_once('=') else {
            return Err("write NAME=VALUE, such as T0=200".into());
        };
        let mut variables = Self::default();
        variables.set(name, value.into())?;
        Ok(variables)
    }
}

/// The value of `env` under `[sandbox]`: the names of the user's environment variables that are
/// passed on to programs in the sandbox.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(try_from = "toml::Value")]
pub(crate) struct VariableNames(pub Vec<String>);

impl TryFrom<toml::Value> for VariableNames {
    type Error = String;

    fn try_from(value: toml::Value) -> Result<Self, String> {
        const HELP: &str = "write a list of names, as in `env = [\"RUST_LOG\"]`; \
                            to give a variable a value, use `env` under [defaults]";

        let names: Vec<String> = value.try_into().map_err(|_| HELP)?;
        for name in &names {
            check_variable_name(name)?;
        }
        Ok(Self(names))
    }
}

/// Checks that the user may set an environment variable called `name`. The error is a message for
/// the user.
fn check_variable_name(name: &str) -> Result<(), String> {
    if name.is_empty() || name.contains(['=', '\0', '*']) {
        return Err(format!(
            "`{name}` is not a valid name for a variable; write only the name, such as T0"
        ));
    }
    if name.starts_with("CASEBOOK_") {
        return Err(format!(
            "`{name}` is reserved for casebook; choose another name"
        ));
    }
    Ok(())
}
