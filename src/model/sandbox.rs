//! What the sandbox protects, what it refuses, and the variables that a solution is given.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// Something that judged programs are kept away from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Protection {
    Files,
    Network,
    Processes,
}

/// What the sandbox has kept from a program, or may have. It never decides a verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Refusal {
    File,
    /// Python takes a folder that it may not read for an empty one.
    Module,
    #[allow(dead_code, reason = "only some systems can refuse the network")]
    Network,
    Variable,
    /// A call of the system that no key allows, such as a signal to another process.
    Call,
}

impl fmt::Display for Refusal {
    /// The hint, which compilers' logs and helpers' messages end with too.
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (what, cure) = match self {
            Self::File => (
                "may have refused it a file",
                "add the path to `read` or `write`",
            ),
            Self::Module => (
                "may have hidden a module of your own",
                "add the folder to `read`",
            ),
            Self::Network => ("refused it the network", "set `network = true`"),
            Self::Variable => ("hides your environment variables", "add the name to `env`"),
            Self::Call => (
                "may have refused it a call of the system",
                "set `enabled = false`",
            ),
        };
        write!(
            formatter,
            "the sandbox {what}; to allow that, {cure} under [sandbox] in runner.toml"
        )
    }
}

/// The value of `env`: environment variables by their names.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "toml::Value")]
pub(crate) struct Variables(pub BTreeMap<String, String>);

impl Variables {
    /// These, and those of `outer` that they do not set.
    pub(crate) fn or(&self, outer: &Self) -> Self {
        let mut all = outer.clone();
        all.0.extend(self.0.clone());
        all
    }

    fn set(&mut self, name: &str, value: String) -> Result<(), String> {
        check_name(name)?;
        if value.contains('\0') {
            return Err(format!("the value of `{name}` has a zero byte; remove it"));
        }
        self.0.insert(name.into(), value);
        Ok(())
    }
}

impl TryFrom<toml::Value> for Variables {
    type Error = String;

    fn try_from(value: toml::Value) -> Result<Self, String> {
        let cure = "write a table of texts, as in `env = { T0 = \"200\" }`";
        let toml::Value::Table(table) = value else {
            return Err(cure.into());
        };
        let mut variables = Self::default();
        for (name, value) in table {
            let text = match value {
                toml::Value::String(text) => text,
                toml::Value::Integer(number) => number.to_string(),
                toml::Value::Float(number) => number.to_string(),
                toml::Value::Boolean(flag) => flag.to_string(),
                _ => return Err(cure.into()),
            };
            variables.set(&name, text)?;
        }
        Ok(variables)
    }
}

impl FromStr for Variables {
    type Err = String;

    /// Reads one variable, as a flag gives it.
    fn from_str(text: &str) -> Result<Self, String> {
        let (name, value) = text
            .split_once('=')
            .ok_or("write NAME=VALUE, such as T0=200")?;
        let mut variables = Self::default();
        variables.set(name, value.into())?;
        Ok(variables)
    }
}

/// The value of `env` under `[sandbox]`: the variables of the user's that are passed on.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(try_from = "toml::Value")]
pub(crate) struct VariableNames(pub Vec<String>);

impl TryFrom<toml::Value> for VariableNames {
    type Error = String;

    fn try_from(value: toml::Value) -> Result<Self, String> {
        let cure = "write a list of names, as in `env = [\"RUST_LOG\"]`; \
                    to give a variable a value, use `env` under [defaults]";
        let names: Vec<String> = value.try_into().map_err(|_| cure)?;
        for name in &names {
            check_name(name)?;
        }
        Ok(Self(names))
    }
}

/// Fails unless this is the name of a variable that the user may set.
fn check_name(name: &str) -> Result<(), String> {
    if name.is_empty() || name.contains(['=', '\0', '*']) {
        return Err(format!(
            "`{name}` cannot name a variable; write a name alone, such as T0"
        ));
    }
    if name.starts_with("CASEBOOK_") {
        return Err(format!(
            "`{name}` is a name of casebook's own; choose another"
        ));
    }
    Ok(())
}
