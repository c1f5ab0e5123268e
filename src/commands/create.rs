//! `casebook init` and `casebook new`.

use std::path::PathBuf;

use anyhow::{Result, bail};

use crate::archive::{Archive, scaffold};
use crate::files::create_new;
use crate::report::{Console, Status};
use crate::text;

/// Make a new archive, with one working example
#[derive(clap::Args)]
#[command(after_help = "Example:\n  casebook init contests && cd contests && casebook run")]
pub(super) struct Init {
    /// The archive's folder, which is made if need be
    #[arg(default_value = ".")]
    dir: PathBuf,
}

pub(super) fn init(args: &Init) -> Result<Status> {
    scaffold::init(&args.dir)?;
    let ignored = std::fs::read(args.dir.join(".gitignore")).unwrap_or_default();
    if !String::from_utf8_lossy(&ignored)
        .lines()
        .any(|it| it.trim().trim_matches(['/', '*']) == "target")
    {
        Console::new().warn(".gitignore is left as it is; add `/target` to it");
    }
    let dir = text::shell_quote(&args.dir.to_string_lossy());
    Console::new().print(format!(
        "Made an archive in {dir}. In that folder:\n  \
         casebook run       judges the example\n  \
         casebook new ID    starts a problem\n  \
         casebook listen    takes problems from the browser\n"
    ))?;
    Ok(Status::Passed)
}

/// Make a problem's module and its case directory
#[derive(clap::Args)]
#[command(after_help = "Example:\n  casebook new codeforces/4a --title Watermelon\n\n\
The module comes from problems/_template.rs if the archive has one.")]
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

pub(super) fn new(args: &New) -> Result<Status> {
    let (archive, id) = (Archive::current()?, &args.id);
    scaffold::check_id(&archive, id)?;
    let title = args.title.as_deref().unwrap_or(id);
    let Some(module) = scaffold::create_module(&archive, id, title, args.url.as_deref())? else {
        bail!("the problem `{id}` exists already, and is left as it is");
    };
    let mut config = "format = 1\n".to_owned();
    for (key, value) in [("title", &args.title), ("url", &args.url)] {
        config.extend(
            value.iter().map(|value| format!("{key} = {}\n", toml::Value::from(value.as_str()))),
        );
    }
    let toml = archive.cases_dir().join(id).join("problem.toml");
    let made = [Some(module), create_new(&toml, config.as_bytes())?.then_some(toml)];
    let lines: String =
        made.iter().flatten().map(|path| format!("Made {}\n", archive.show(path))).collect();
    Console::new().print(format!(
        "{lines}Paste a case with `casebook add {id}`, then judge with `casebook run {id}`.\n"
    ))?;
    Ok(Status::Passed)
}
