//! `casebook listen`.

use std::fs;
use std::sync::mpsc::RecvTimeoutError;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};

use super::import::{create_module, print_remarks, summary};
use crate::archive::{Archive, scaffold};
use crate::import::companion::{Batches, Event, Existing, Problem, Server};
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

pub(super) fn run(args: &Args) -> Result<Status> {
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
        Ok((id, Saved::New)) => {
            console.print(format!("{counter}{id}: {}\n", summary(&package)))?;
            print_remarks(console, &package)?;
        }
        Ok((id, Saved::Filled { kept })) => {
            let samples = text::count(package.cases.len(), "sample");
            console.print(format!("{counter}{id}: was here with no cases, and got {samples}\n"))?;
            if !kept.is_empty() {
                let kept = kept.join(", ");
                console.print(format!("  note: problem.toml keeps its own {kept}\n"))?;
            }
            print_remarks(console, &package)?;
        }
        Ok((id, Saved::Kept { lacking })) => {
            console.print(format!("{counter}{id}: is here already, and was kept\n"))?;
            if !lacking.is_empty() {
                let numbers: Vec<_> = lacking.iter().map(ToString::to_string).collect();
                console.warn(format_args!(
                    "the samples differ: no case file of {id} matches the page's sample {}; \
                     paste what you need with `casebook add {id}`",
                    text::clip(&numbers.join(", "), 100)
                ));
            }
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

/// What became of a problem.
enum Saved {
    New,
    /// It was here with no cases. Its `problem.toml` has other values for the keys `kept`.
    Filled {
        kept: Vec<String>,
    },
    /// It was here, but for the samples with the numbers `lacking`.
    Kept {
        lacking: Vec<usize>,
    },
}

/// Makes whatever the archive lacks of the problem, and returns its id.
fn save(archive: &Archive, problem: &Problem, package: &Package) -> Result<(String, Saved)> {
    let id = known_id(archive, problem).unwrap_or_else(|| {
        let mut ids = problem.ids().enumerate();
        let found = ids.find(|(rank, id)| may_take(archive, problem, id, *rank == 0));
        found.expect("the ids have no end").1
    });
    let folder = archive.cases_dir().join(&id);
    let saved = if folder.symlink_metadata().is_err() {
        Stage::new(&archive.cases_dir())?.install(package, &folder)?;
        Saved::New
    } else {
        let existing = Existing::open(&folder)?;
        if existing.has_cases() {
            Saved::Kept { lacking: existing.lacks(problem) }
        } else {
            Saved::Filled { kept: existing.fill(problem, package)? }
        }
    };
    create_module(archive, &id, package)?;
    Ok((id, saved))
}

/// The id of this problem, if its address or its official name shows that the archive has it.
fn known_id(archive: &Archive, problem: &Problem) -> Option<String> {
    let mut entries = archive.entries().0;
    entries.sort_by_key(|entry| !problem.owns(&entry.id));
    let found = entries.into_iter().find(|entry| {
        let is_same = match Existing::open(&entry.folder) {
            Ok(existing) if existing.url().is_some() => existing.is(problem),
            // A broken problem.toml is then reported, which is better than a second copy.
            _ => problem.owns(&entry.id),
        };
        is_same && scaffold::check_id(archive, &entry.id).is_ok()
    });
    found.map(|entry| entry.id)
}

/// False if `id` belongs to another problem, or would clash with one.
fn may_take(archive: &Archive, problem: &Problem, id: &str, is_first_choice: bool) -> bool {
    if scaffold::check_id(archive, id).is_err() {
        return false;
    }
    let folder = archive.cases_dir().join(id);
    if folder.symlink_metadata().is_ok() {
        return Existing::open(&folder).is_ok_and(|existing| {
            existing.url().is_none()
                && ((is_first_choice && !existing.has_cases())
                    || (problem.url().is_none() && existing.has_title_of(problem)))
        });
    }
    scaffold::existing_module(archive, id).is_none_or(|module| {
        fs::read_to_string(module).is_ok_and(|source| problem.has_module(id, &source))
    })
}
