//! `casebook init` and `casebook new`.

use std::path::PathBuf;

use anyhow::Result;

use super::Session;
use crate::archive::{Archive, scaffold};
use crate::model::{Problem, Status};
use crate::render::shell_quote;

/// Make a new archive, with one working example
#[derive(clap::Args)]
#[command(after_help = "Example:\n  casebook init contests && cd contests && casebook run")]
pub(super) struct Init {
    /// The archive's folder, which is made if need be
    #[arg(default_value = ".")]
    dir: PathBuf,
}

pub(super) fn init(args: &Init, session: &Session) -> Result<Status> {
    let reporter = &session.reporter;
    scaffold::init(&args.dir)?;
    let ignored = std::fs::read(args.dir.join(".gitignore")).unwrap_or_default();
    if !String::from_utf8_lossy(&ignored)
        .lines()
        .any(|it| it.trim().trim_matches(['/', '*']) == "target")
    {
        reporter.warn(".gitignore is left as it is; add `/target` to it");
    }
    let dir = shell_quote(&args.dir.to_string_lossy());
    reporter.say(format!(
        "Made an archive in {dir}. In that folder:\n  \
         casebook run       judges the example\n  \
         casebook new ID    starts a problem\n  \
         casebook listen    takes problems from the browser\n"
    ));
    Ok(Status::Passed)
}

/// Make a problem's module and its case directory
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  casebook new codeforces/4a --title Watermelon\n\n\
The module comes from problems/_template.rs if the archive has one."
)]
pub(super) struct New {
    /// The path under problems/, without the extension
    id: String,
    /// The problem's title
    #[arg(long)]
    title: Option<String>,
    /// The address of its statement
    #[arg(long)]
    url: Option<String>,
}

pub(super) fn new(New { id, title, url }: &New, session: &Session) -> Result<Status> {
    let reporter = &session.reporter;
    let (archive, about) = (
        Archive::current()?,
        Problem {
            id: id.clone(),
            title: title.clone(),
            url: url.clone(),
            ..Problem::default()
        },
    );
    let objection = scaffold::check_id(&archive, id)?;
    for path in scaffold::create_problem(&archive, &about)? {
        reporter.say(format!("Made {}\n", archive.show(&path)));
    }
    objection
        .iter()
        .for_each(|objection| reporter.warn(objection));
    let [add, run] = ["add", "run"].map(|name| reporter.invocation().command(name, id, &[]));
    reporter.say(format!(
        "Paste a case with `{add}`, then judge with `{run}`.\n"
    ));
    Ok(Status::Passed)
}
