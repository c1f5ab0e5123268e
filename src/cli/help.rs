//! The overview of `casebook --help`, which lists the commands by what they are for.

use clap::Command;

/// The commands under each heading. clap itself has only one heading for all commands.
const SECTIONS: [(&str, &[&str]); 5] = [
    (
        "Every day",
        &["run", "new", "add", "list", "listen", "bundle", "submit"],
    ),
    ("Finding bugs", &["stress", "debug", "solve", "clippy"]),
    ("Timing", &["bench", "profile", "history"]),
    ("Setting problems", &["verify", "record"]),
    (
        "Archives and tools",
        &["init", "import", "merge", "harness", "completions"],
    ),
];

/// The width of the column of the commands' names.
const NAME_WIDTH: usize = 13;

/// Gives the top-level command a help text that has its subcommands in `SECTIONS`.
pub(super) fn with_overview(command: Command) -> Command {
    let heading = command.get_styles().get_header();
    let literal = command.get_styles().get_literal();
    let mut template = String::from("{about}\n\n{usage-heading} {usage}\n\n");
    for (title, names) in SECTIONS {
        template += &format!("{heading}{title}:{heading:#}\n");
        for name in names {
            let about = command
                .find_subcommand(name)
                .and_then(Command::get_about)
                .expect("each name is a command");
            let padding = " ".repeat(NAME_WIDTH - name.len());
            template += &format!("  {literal}{name}{literal:#}{padding}{about}\n");
        }
        template += "\n";
    }
    template += &format!("{heading}Options:{heading:#}\n{{options}}{{after-help}}");
    command.help_template(template)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use clap::{Command, CommandFactory};

    use super::SECTIONS;

    #[test]
    fn every_command_is_in_the_overview() {
        let cli = crate::cli::Cli::command();
        let commands: BTreeSet<&str> = cli.get_subcommands().map(Command::get_name).collect();
        let listed: BTreeSet<&str> = SECTIONS
            .iter()
            .flat_map(|(_, names)| names.iter().copied())
            .collect();
        assert_eq!(commands, listed);
    }
}
