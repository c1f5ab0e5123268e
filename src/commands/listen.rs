//! `casebook listen`.

use std::fs;
use std::sync::mpsc::RecvTimeoutError;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};

use super::Global;
use super::import::{create_module, print_remarks, summary};
use crate::archive::config::ProblemFile;
use crate::archive::toml_file::TomlFile;
use crate::archive::{Archive, scaffold};
use crate::import::companion::{Batches, Event, Problem, Server};
use crate::import::{Package, Stage};
use crate::report::{Console, Status};
use crate::text;

/// Take problems and contests from the Competitive Companion browser extension
#[derive(clap::Args)]
#[command(after_help = "Example:\n  casebook listen\n\n\
Then press the extension's button on the page of a problem or a contest.")]
pub(super) struct Args {
    /// The port; 0 takes any free one [default: the first free one that the extension posts to]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
}

pub(super) fn run(args: &Args, _global: &Global) -> Result<Status> {
    let (archive, mut console) = (Archive::current()?, Console::new());
    let server = Server::bind(args.port)?;
    let addresses: Vec<_> = server.addresses()?.iter().map(ToString::to_string).collect();
    let events = server.start();
    console.print(format!(
        "Listening on {} for Competitive Companion. Ctrl-C stops.\n",
        addresses.join(" and ")
    ))?;

    let mut batches = Batches::default();
    loop {
        let wait = |deadline: Instant| deadline.saturating_duration_since(Instant::now());
        match events.recv_timeout(batches.deadline().map_or(Duration::MAX, wait)) {
            Ok(Event::Received(problem)) => {
                receive(&archive, &problem, &mut batches, &mut console)?
            }
            Ok(Event::Refused(reason)) => {
                console.warn(format_args!(
                    "refused a request: {}",
                    text::clip(&text::escape(reason), 300)
                ));
            }
            Err(RecvTimeoutError::Timeout) => {
                for progress in batches.expire(Instant::now()) {
                    console.warn(format_args!(
                        "only {} of a contest's {} problems arrived; send it again for the rest",
                        progress.received, progress.size
                    ));
                }
            }
            Err(RecvTimeoutError::Disconnected) => bail!("the sockets stopped listening"),
        }
    }
}

/// Saves a problem and reports it. One that cannot be saved does not end the listening.
fn receive(
    archive: &Archive,
    problem: &Problem,
    batches: &mut Batches,
    console: &mut Console,
) -> Result<()> {
    let progress = batches.count(problem, Instant::now());
    let counter = progress.map(|it| format!("[{}/{}] ", it.received, it.size)).unwrap_or_default();
    let package = problem.package();
    match save(archive, problem, &package) {
        Ok((id, Place::Free)) => {
            console.print(format!("{counter}{id}: {}\n", summary(&package)))?;
            print_remarks(console, &package)?;
        }
        Ok((id, Place::Same)) => {
            console.print(format!("{counter}{id}: is here already, and was kept\n"))?
        }
        Err(error) => console.error(text::escape(format!("{error:#}"))),
    }
    if let Some(progress) = progress.filter(|progress| progress.received >= progress.size) {
        console.print(format!(
            "Received the whole contest: {}.\n",
            text::count(progress.size, "problem")
        ))?;
    }
    Ok(())
}

/// What an id that a problem may take holds now.
enum Place {
    /// No cases.
    Free,
    /// This very problem.
    Same,
}

/// Makes whichever of the case directory and the module is missing, and returns the id.
fn save(archive: &Archive, problem: &Problem, package: &Package) -> Result<(String, Place)> {
    let found = problem.ids().find_map(|id| place(archive, problem, &id).map(|place| (id, place)));
    let (id, place) = found.expect("the ids have no end");
    if let Place::Free = place {
        Stage::new(&archive.cases_dir())?.install(package, &archive.cases_dir().join(&id))?;
    }
    create_module(archive, &id, package)?;
    Ok((id, place))
}

/// `None` if `id` belongs to another problem, or would clash with one.
fn place(archive: &Archive, problem: &Problem, id: &str) -> Option<Place> {
    scaffold::check_id(archive, id).ok()?;
    let folder = archive.cases_dir().join(id);
    if folder.symlink_metadata().is_ok() {
        let config: ProblemFile =
            TomlFile::read(&folder.join("problem.toml")).ok()?.parse().ok()?;
        return problem.is(config.title.as_deref(), config.url.as_deref()).then_some(Place::Same);
    }
    match scaffold::existing_module(archive, id) {
        Some(module) => {
            problem.has_module(id, &fs::read_to_string(module).ok()?).then_some(Place::Free)
        }
        None => Some(Place::Free),
    }
}
