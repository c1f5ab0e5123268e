//! `casebook init` and `casebook new`.

use std::path::PathBuf;

use anyhow::Result;

use super::Session;
use crate::archive::scaffold;
use crate::model::{Draft, Status};
use crate::render::shell_quote;

/// Make a new archive, with one working example
#[derive(clap::Args)]
#[command(after_help = "Example:\n  casebook init contests && cd contests && casebook run")]
pub(super) struct InitArgs {
    /// The archive's folder, which is created if it does not exist
    #[arg(default_value = ".")]
    dir: PathBuf,
}

pub(super) fn init(args: &InitArgs, session: &Session) -> Result<Status> {
    let reporter = &session.reporter;
    scaffold::init(&args.dir)?;
    if !scaffold::git_ignores_target(&args.dir) {
        reporter.warn(".gitignore was not changed; add `/target` to it");
    }
    let dir = shell_quote(&args.dir.to_string_lossy());
    reporter.say(format!(
        "Made an archive in {dir}. In that folder:\n  \
         casebook run       judges the example\n  \
         casebook new ID    starts a problem\n  \
         casebook listen    receives problems from the browser\n"
    ));
    Ok(Status::Passed)
}

/// Make a problem's module and its case directory
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  casebook new codeforces/4a --title Watermelon\n\n\
The module comes from problems/_template.rs if the archive has one."
)]
pub(super) struct NewArgs {
    /// The path under problems/, without the extension
    id: String,
    /// The problem's title
    #[arg(long)]
    title: Option<String>,
    /// The URL of the problem's statement
    #[arg(long)]
    url: Option<String>,
}

pub(super) fn new(args: &NewArgs, session: &Session) -> Result<Status> {
    let reporter = &session.reporter;
    let archive = session.archive()?;
    let id = &args.id;
    let warning = scaffold::check_id(&archive, id)?;
    let draft = Draft {
        title: args.title.clone(),
        url: args.url.clone(),
        ..Draft::default()
    };
    for path in scaffold::create_problem(&archive, id, &draft)? {
        reporter.say(format!("Made {}\n", archive.display_path(&path)));
    }
    if let Some(warning) = warning {
        reporter.warn(warning);
    }

    let add = reporter.invocation().command("add", id, &[]);
    let run = reporter.invocation().command("run", id, &[]);
    reporter.say(format!(
        "Paste a case with `{add}`, then judge with `{run}`.\n"
    ));
    Ok(Status::Passed)
}
