//! The overview of `casebook --help`, which has the commands by what they are for.

use std::fmt::Write;

use clap::Command;

/// clap has only one heading for commands.
const GROUPS: [(&str, &[&str]); 5] = [
    (
        "Every day",
        &["run", "new", "add", "list", "listen", "bundle", "submit"],
    ),
    ("Finding bugs", &["stress", "debug", "solve", "clippy"]),
    ("Timing", &["bench", "profile"]),
    ("Setting problems", &["verify", "record"]),
    (
        "Archives and tools",
        &["init", "import", "merge", "harness", "completions"],
    ),
];

/// The same command, with that overview.
pub(super) fn grouped(command: Command) -> Command {
    let (heading, literal) = (
        command.get_styles().get_header(),
        command.get_styles().get_literal(),
    );
    let mut template = String::from("{about}\n\n{usage-heading} {usage}\n\n");
    for (title, names) in GROUPS {
        let _ = writeln!(template, "{heading}{title}:{heading:#}");
        for name in names {
            let about = command.find_subcommand(name).and_then(Command::get_about);
            let (about, gap) = (about.expect("each name is a command"), 13 - name.len());
            let _ = writeln!(template, "  {literal}{name}{literal:#}{:gap$}{about}", "");
        }
        template += "\n";
    }
    let _ = write!(
        template,
        "{heading}Options:{heading:#}\n{{options}}{{after-help}}"
    );
    command.help_template(template)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use clap::CommandFactory;

    use super::GROUPS;

    #[test]
    fn every_command_is_in_the_overview() {
        let command = crate::cli::Cli::command();
        let all = BTreeSet::from_iter(command.get_subcommands().map(|it| it.get_name()));
        assert_eq!(all, GROUPS.iter().flat_map(|it| it.1).copied().collect());
    }
}
