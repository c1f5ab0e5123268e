//! Takes problems from the Competitive Companion browser extension, as they arrive.

mod batch;
mod existing;
mod http;
mod id;
mod server;

use std::fs;
use std::sync::mpsc::RecvTimeoutError;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};

use self::batch::Batches;
use self::existing::Existing;
use self::server::{Arrival, Server};
use super::import::companion::Page;
use super::import::{Package, Staging};
use crate::archive::{Archive, scaffold};
use crate::execute::Cancel;
use crate::model::{Contest, Event, Observer, Saved};
use crate::support::{Diagnostic, text};

/// Listens until it is cancelled. A problem that cannot be saved does not end that.
pub(crate) fn listen(
    archive: &Archive,
    port: Option<u16>,
    cancel: &Cancel,
    observer: &dyn Observer,
) -> Result<()> {
    let server = Server::bind(port)?;
    let (addresses, arrivals, mut batches) =
        (server.addresses()?, server.start()?, Batches::default());
    observer.observe(Event::Listening {
        addresses: &addresses,
    });
    let warn = |warning: String| observer.observe(Event::Warning(&Diagnostic::new(warning)));
    while !cancel.is_set() {
        let wait = |deadline: Instant| deadline.saturating_duration_since(Instant::now());
        match arrivals.recv_timeout(batches.deadline().map_or(Duration::MAX, wait)) {
            Ok(Arrival::Signal) => {}
            Ok(Arrival::Received(page)) => {
                let (contest, package) = (batches.count(&page, Instant::now()), page.package());
                let (notes, contents) = (&package.notes, &package.problem);
                match save(archive, &page, &package) {
                    Ok((id, saved)) => observer.observe(Event::Received {
                        problem: &id,
                        saved: &saved,
                        contest,
                        notes,
                        contents,
                    }),
                    Err(error) => observer.observe(Event::Error(&error.into())),
                }
            }
            Ok(Arrival::Refused(reason)) => {
                warn(format!("refused a request: {}", text::clip(&reason, 300)))
            }
            Err(RecvTimeoutError::Timeout) => {
                for Contest { received, size } in batches.expire(Instant::now()) {
                    warn(format!(
                        "only {received} of a contest's {size} problems arrived; send it again for the rest"
                    ));
                }
            }
            Err(RecvTimeoutError::Disconnected) => bail!("the sockets stopped listening"),
        }
    }
    Ok(())
}

/// Makes whatever the archive lacks of the problem, and returns its id.
fn save(archive: &Archive, problem: &Page, package: &Package) -> Result<(String, Saved)> {
    let id = known_id(archive, problem).unwrap_or_else(|| {
        let mut ids = problem.ids().enumerate();
        let found = ids.find(|(rank, id)| may_take(archive, problem, id, *rank == 0));
        found.expect("the ids have no end").1
    });
    let folder = archive.cases_dir().join(&id);
    let saved = if folder.symlink_metadata().is_err() {
        Staging::new(&archive.cases_dir())?.install(package, &folder)?;
        Saved::New
    } else {
        let existing = Existing::open(&folder)?;
        if existing.has_cases() {
            Saved::Kept {
                lacking_samples: existing.lacks(problem),
            }
        } else {
            Saved::Filled {
                kept_keys: existing.fill(problem, &package.problem)?,
            }
        }
    };
    scaffold::create_module(archive, &id, &package.problem)?;
    Ok((id, saved))
}

/// The id of this problem, if its address or its official name shows that the archive has it.
fn known_id(archive: &Archive, problem: &Page) -> Option<String> {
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
fn may_take(archive: &Archive, problem: &Page, id: &str, is_first_choice: bool) -> bool {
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
