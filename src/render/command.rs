//! Commands for the user to paste, in which a name stays a name.

use crate::model::{CaseId, MAIN};
use crate::support::text::is_invisible;

/// What a suggested command repeats of the one that the user gave.
#[derive(Default)]
pub(crate) struct Invocation {
    /// The words before the command's name, and those that say how to judge.
    pub global_flags: Vec<String>,
    pub flags: Vec<String>,
}

impl Invocation {
    /// The command `name` about a problem or a case.
    pub(crate) fn command(&self, name: &str, about: &str, flags: &[String]) -> String {
        let (start, about) = (
            [&["casebook".into()], &self.global_flags[..], &[name.into()]].concat(),
            [about.to_owned()],
        );
        let words = match about[0].starts_with('-') {
            true => [&start[..], flags, &["--".into()], &about].concat(),
            false => [&start[..], &about, flags].concat(),
        };
        Vec::from_iter(words.iter().map(|word| shell_quote(word))).join(" ")
    }

    /// The command that judges this one case.
    pub(crate) fn rerun(&self, CaseId { problem, solution, case }: &CaseId) -> String {
        let solution = flag("--solution", solution).into_iter().filter(|_| solution != MAIN);
        self.command(
            "run",
            &format!("{problem}::{case}"),
            &Vec::from_iter(solution.chain(self.flags.clone())),
        )
    }
}

/// A flag and its value, as one word if the value would pass for another flag.
pub(crate) fn flag(name: &str, value: &str) -> Vec<String> {
    if value.starts_with('-') {
        vec![format!("{name}={value}")]
    } else {
        vec![name.into(), value.into()]
    }
}

/// One argument as a POSIX shell needs it. zsh expands a leading `=`.
pub(crate) fn shell_quote(word: &str) -> String {
    let plain = |character: char| character.is_alphanumeric() || "_-./:=+,@%".contains(character);
    if !word.is_empty() && !word.starts_with('=') && word.chars().all(plain) {
        word.into()
    } else if word.chars().any(|character| character.is_control() || is_invisible(character)) {
        let bytes = word.bytes().flat_map(std::ascii::escape_default).map(char::from);
        format!("$'{}'", bytes.collect::<String>())
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_for_a_shell() {
        assert_eq!(shell_quote("sum::a/1"), "sum::a/1");
        assert_eq!(shell_quote("=1+1"), "'=1+1'");
        assert_eq!(shell_quote("it's [1]"), r"'it'\''s [1]'");
        assert_eq!(shell_quote("a\x1b'"), r"$'a\x1b\''");
    }
}
