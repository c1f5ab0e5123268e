//! Commands for the user to paste. They are written so that neither the shell nor casebook takes a
//! name for anything else, such as a flag or a variable.

use crate::model::{CaseId, MAIN};
use crate::support::os::{self, Shell};
use crate::support::text::is_invisible;

/// The flags of the user's command that a suggested command repeats.
#[derive(Clone, Default)]
pub(crate) struct Invocation {
    /// The arguments that come before the command's name, such as `-C FOLDER`.
    pub global_flags: Vec<String>,
    /// The arguments that say how to judge, which a command that reruns a case needs.
    pub flags: Vec<String>,
}

impl Invocation {
    /// Returns the invocation of a command whose suggested commands repeat these flags.
    pub(crate) fn repeating(flags: Vec<String>) -> Self {
        Self {
            global_flags: Vec::new(),
            flags,
        }
    }

    /// Returns `casebook NAME FILTER FLAGS`, quoted for the user's shell. `filter` names a problem
    /// or a case. Of the user's own flags, only the global ones are repeated.
    pub(crate) fn command(&self, name: &str, filter: &str, flags: &[String]) -> String {
        let mut arguments = vec!["casebook"];
        arguments.extend(self.global_flags.iter().map(String::as_str));
        arguments.push(name);
        if filter.starts_with('-') {
            // After `--`, the filter cannot be taken for a flag.
            arguments.extend(flags.iter().map(String::as_str));
            arguments.push("--");
            arguments.push(filter);
        } else {
            arguments.push(filter);
            arguments.extend(flags.iter().map(String::as_str));
        }

        let quoted: Vec<String> = arguments.into_iter().map(shell_quote).collect();
        quoted.join(" ")
    }

    /// Returns the command that judges this one case again.
    pub(crate) fn rerun_command(&self, id: &CaseId) -> String {
        self.rerun_command_with(id, &[])
    }

    /// Returns the command that judges this one case again, with `extra_flags` after the user's.
    pub(super) fn rerun_command_with(&self, id: &CaseId, extra_flags: &[String]) -> String {
        self.command_for_case("run", id, extra_flags)
    }

    /// Returns the command that times the calls on this one case again.
    pub(super) fn time_calls_again_command(&self, id: &CaseId) -> String {
        self.command_for_case("bench", id, &["--micro".into()])
    }

    /// Returns the command that counts the instructions on this one case again.
    pub(super) fn count_again_command(&self, id: &CaseId) -> String {
        self.command_for_case("bench", id, &["--instructions".into()])
    }

    /// Returns the command `name` for one case, with `extra_flags` after the user's.
    fn command_for_case(&self, name: &str, id: &CaseId, extra_flags: &[String]) -> String {
        let mut flags = Vec::new();
        if id.solution != MAIN {
            flags.extend(flag("--solution", &id.solution));
        }
        flags.extend_from_slice(&self.flags);
        flags.extend_from_slice(extra_flags);
        self.command(name, &format!("{}::{}", id.problem, id.case), &flags)
    }

    /// Returns the command that replaces what is recorded for a case.
    pub(super) fn record_again_command(&self, case_filter: &str) -> String {
        self.record_again_command_from(case_filter, None)
    }

    /// Returns the command that replaces a case's answer with the output of `solution`. With
    /// `None`, `record` chooses the solution.
    pub(super) fn record_again_command_from(
        &self,
        case_filter: &str,
        solution: Option<&str>,
    ) -> String {
        let mut flags = vec!["--replace".to_owned()];
        if let Some(solution) = solution {
            flags.extend(flag("--solution", solution));
        }
        self.command("record", case_filter, &flags)
    }
}

/// Returns the arguments that give the flag `name` a value. That is the single argument
/// `name=value` if the value alone would be taken for another flag.
pub(crate) fn flag(name: &str, value: &str) -> Vec<String> {
    if value.starts_with('-') {
        vec![format!("{name}={value}")]
    } else {
        vec![name.into(), value.into()]
    }
}

/// Returns one argument as the user's shell needs it, with quotes only if they are necessary.
pub(crate) fn shell_quote(argument: &str) -> String {
    quote_for_shell(argument, os::user_shell())
}

fn quote_for_shell(argument: &str, shell: Shell) -> String {
    if is_safe_without_quotes(argument, shell) {
        return argument.into();
    }
    // Both shells of Windows get double quotes, which both understand, since one shell may have
    // been started from the other.
    match shell {
        Shell::Posix => quote_for_posix(argument),
        Shell::Pwsh => quote_for_powershell(argument),
        Shell::Cmd => quote_for_cmd(argument),
    }
}

fn is_safe_without_quotes(argument: &str, shell: Shell) -> bool {
    // zsh expands a leading `=`.
    if argument.is_empty() || argument.starts_with('=') {
        return false;
    }
    let safe_punctuation = match shell {
        Shell::Posix => "_-./:=+,@%",
        Shell::Pwsh | Shell::Cmd => r"_-./:=+\",
    };
    argument
        .chars()
        .all(|character| character.is_alphanumeric() || safe_punctuation.contains(character))
}

fn is_unprintable(character: char) -> bool {
    character.is_control() || is_invisible(character)
}

/// Puts an argument in single quotes. An argument with an unprintable character gets `$'…'`, in
/// which the shell understands escapes.
fn quote_for_posix(argument: &str) -> String {
    if argument.contains(is_unprintable) {
        format!("$'{}'", argument.as_bytes().escape_ascii())
    } else {
        format!("'{}'", argument.replace('\'', r"'\''"))
    }
}

/// Puts an argument in double quotes, and escapes what PowerShell would interpret there.
fn quote_for_powershell(argument: &str) -> String {
    let mut quoted = String::from('"');
    for character in argument.chars() {
        // PowerShell also takes typographic quotation marks for double quotes.
        if matches!(character, '`' | '$' | '"' | '“' | '”' | '„') {
            quoted.push('`');
            quoted.push(character);
        } else if is_unprintable(character) {
            quoted += &format!("$([char]{:#x})", u32::from(character));
        } else {
            quoted.push(character);
        }
    }
    quoted.push('"');
    quoted
}

/// Puts an argument in double quotes for `cmd`. An unprintable character cannot be typed there, and
/// becomes `?`.
fn quote_for_cmd(argument: &str) -> String {
    let printable = argument.replace(is_unprintable, "?");
    // `cmd` expands `%NAME%` even within quotes, but no variable has a quote in its name. So each
    // `%` stands outside the quotes, and the parts between them are quoted separately.
    let mut quoted_parts = Vec::new();
    for part in printable.split('%') {
        // Within quotes, a quote is written twice. So is each backslash directly before a quote,
        // which would otherwise escape that quote.
        let between_quotes: Vec<String> = part.split('"').map(double_final_backslashes).collect();
        quoted_parts.push(format!("\"{}\"", between_quotes.join("\"\"")));
    }
    quoted_parts.join("%")
}

/// Returns `text` with twice as many backslashes at its end.
fn double_final_backslashes(text: &str) -> String {
    let backslash_count = text.len() - text.trim_end_matches('\\').len();
    text.to_owned() + &"\\".repeat(backslash_count)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns the argument as quoted for a POSIX shell, for PowerShell and for `cmd`.
    fn quoted(argument: &str) -> [String; 3] {
        [Shell::Posix, Shell::Pwsh, Shell::Cmd].map(|shell| quote_for_shell(argument, shell))
    }

    #[test]
    fn quotes_for_each_shell() {
        assert_eq!(quoted("sum::a/1"), ["sum::a/1"; 3]);
        assert_eq!(quoted("=1+1"), ["'=1+1'", r#""=1+1""#, r#""=1+1""#]);
        assert_eq!(
            quoted("it's [1]"),
            [r"'it'\''s [1]'", r#""it's [1]""#, r#""it's [1]""#]
        );
        assert_eq!(
            quoted("a\x1b'"),
            [r"$'a\x1b\''", r#""a$([char]0x1b)'""#, r#""a?'""#]
        );
        assert_eq!(quoted(r"C:\a.rs"), [r"'C:\a.rs'", r"C:\a.rs", r"C:\a.rs"]);
        assert_eq!(
            quoted(r#"$a "b" \"#),
            [r#"'$a "b" \'"#, r#""`$a `"b`" \""#, r#""$a ""b"" \\""#]
        );
        assert_eq!(quoted("%a%,@"), ["%a%,@", r#""%a%,@""#, r#"""%"a"%",@""#]);
    }
}
