//! Commands for the user to paste, in which a name stays a name.

use crate::model::{CaseId, MAIN};
use crate::support::os::{self, Shell};
use crate::support::text::is_invisible;

/// What a suggested command repeats of the one that the user gave.
#[derive(Clone, Default)]
pub(crate) struct Invocation {
    /// The words before the command's name, and those that say how to judge.
    pub global_flags: Vec<String>,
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
    pub(crate) fn rerun(&self, id: &CaseId) -> String {
        self.rerun_with(id, "")
    }

    /// The same with one more flag.
    pub(super) fn rerun_with(
        &self,
        CaseId {
            problem,
            solution,
            case,
        }: &CaseId,
        more: &str,
    ) -> String {
        let more = (!more.is_empty()).then(|| more.to_owned());
        let solution = flag("--solution", solution)
            .into_iter()
            .filter(|_| solution != MAIN);
        self.command(
            "run",
            &format!("{problem}::{case}"),
            &Vec::from_iter(solution.chain(self.flags.clone()).chain(more)),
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

/// One argument as the user's shell needs it.
pub(crate) fn shell_quote(word: &str) -> String {
    quote(word, os::shell())
}

fn quote(word: &str, shell: Shell) -> String {
    let marks = match shell {
        Shell::Posix => "_-./:=+,@%",
        Shell::Pwsh | Shell::Cmd => r"_-./:=+\",
    };
    let is_hidden = |character: char| character.is_control() || is_invisible(character);
    // zsh expands a leading `=`.
    if !word.is_empty()
        && !word.starts_with('=')
        && word
            .chars()
            .all(|it| it.is_alphanumeric() || marks.contains(it))
    {
        return word.into();
    }
    match shell {
        Shell::Posix if word.contains(is_hidden) => {
            format!(
                "$'{}'",
                word.bytes()
                    .flat_map(std::ascii::escape_default)
                    .map(char::from)
                    .collect::<String>()
            )
        }
        Shell::Posix => format!("'{}'", word.replace('\'', r"'\''")),
        // Double quotes, which both shells of Windows take, in case one was started from the other.
        Shell::Pwsh => {
            let escaped = word.chars().map(|character| match character {
                '`' | '$' | '"' | '“' | '”' | '„' => format!("`{character}"),
                _ if is_hidden(character) => format!("$([char]{:#x})", u32::from(character)),
                _ => character.into(),
            });
            format!("\"{}\"", escaped.collect::<String>())
        }
        // `cmd` expands `%NAME%` even within quotes, but no name has quotes. What is hidden cannot be typed.
        Shell::Cmd => {
            let doubled =
                |piece: &str| piece.to_owned() + &piece[piece.trim_end_matches('\\').len()..];
            let quoted = |piece: &str| {
                format!(
                    "\"{}\"",
                    Vec::from_iter(piece.split('"').map(doubled)).join("\"\"")
                )
            };
            Vec::from_iter(word.replace(is_hidden, "?").split('%').map(quoted)).join("%")
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_for_each_shell() {
        let all = |word| [Shell::Posix, Shell::Pwsh, Shell::Cmd].map(|shell| quote(word, shell));
        assert_eq!(all("sum::a/1"), ["sum::a/1"; 3]);
        assert_eq!(all("=1+1"), ["'=1+1'", r#""=1+1""#, r#""=1+1""#]);
        assert_eq!(
            all("it's [1]"),
            [r"'it'\''s [1]'", r#""it's [1]""#, r#""it's [1]""#]
        );
        assert_eq!(
            all("a\x1b'"),
            [r"$'a\x1b\''", r#""a$([char]0x1b)'""#, r#""a?'""#]
        );
        assert_eq!(all(r"C:\a.rs"), [r"'C:\a.rs'", r"C:\a.rs", r"C:\a.rs"]);
        assert_eq!(
            all(r#"$a "b" \"#),
            [r#"'$a "b" \'"#, r#""`$a `"b`" \""#, r#""$a ""b"" \\""#]
        );
        assert_eq!(all("%a%,@"), ["%a%,@", r#""%a%,@""#, r#"""%"a"%",@""#]);
    }
}
