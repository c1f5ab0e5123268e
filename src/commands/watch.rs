//! `casebook run --watch`.

use std::collections::{BTreeSet, HashSet};
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::{Context, Result};
use notify::{EventKind, RecommendedWatcher, RecursiveMode, Watcher};

use super::Global;
use super::run::{Args, judge};
use crate::archive::layout::is_clutter;
use crate::archive::{Archive, MARKER};
use crate::build::is_header;
use crate::execute::{Cancel, sys};
use crate::plan::Plan;
use crate::report::style::{DIM, paint};
use crate::report::{Console, Status};
use crate::text;

/// An editor's save is several events. A run starts once they have paused for this long.
const SETTLE: Duration = Duration::from_millis(30);

pub(super) fn run(
    args: &Args,
    global: &Global,
    archive: &Archive,
    cancel: &Cancel,
) -> Result<Status> {
    let mut watch = Watch::new(Places::new(args, archive), cancel)?;
    let mut failed = HashSet::<(String, String)>::new();
    // What has changed since the last run that reached its end. `None` is everything.
    let mut changed: Option<BTreeSet<PathBuf>> = None;
    let mut console = Console::new();
    while !cancel.is_set() {
        let round = watch.begin_round(cancel)?;
        let judged = args.work.archive().and_then(|archive| {
            let mut plan = args.work.plan(&archive)?;
            if let Some(paths) = &changed {
                narrow(&mut plan, &archive, paths);
            }
            if plan.problems.is_empty() && plan.faults.is_empty() {
                return Ok(None);
            }
            failures_first(&mut plan, &failed);
            if changed.is_some() && io::stdout().is_terminal() {
                console.print_raw(b"\x1b[H\x1b[2J")?;
            }
            judge(args, global, &archive, plan, &round).map(Some)
        });
        let ran = !matches!(judged, Ok(None));
        match judged {
            Ok(Some(report)) if !report.interrupted => {
                failed
                    .retain(|(problem, _)| report.problems.iter().all(|it| it.problem != *problem));
                failed.extend(
                    report.cases.into_iter().filter(|it| it.failed).map(|it| (it.problem, it.case)),
                );
            }
            Ok(_) => {}
            Err(error) if error.is::<io::Error>() => return Err(error),
            Err(error) => console.error(text::escape_lines(format!("{error:#}"))),
        }
        if !round.is_set() {
            changed = Some(BTreeSet::new());
            if ran {
                console.note(paint(DIM, "Watching for changes. Ctrl-C ends."));
            }
        }
        let paths = watch.wait()?;
        changed.iter_mut().for_each(|changed| changed.extend(paths.iter().cloned()));
    }
    Ok(Status::Passed)
}

/// Keeps the problems that the changed paths belong to. A path that all share keeps all.
fn narrow(plan: &mut Plan, archive: &Archive, paths: &BTreeSet<PathBuf>) {
    let mut owners = Vec::new();
    for path in paths {
        let inner = [archive.problems_dir(), archive.cases_dir()]
            .iter()
            .find_map(|top| path.strip_prefix(top).ok());
        match inner.map(Path::to_string_lossy) {
            Some(inner)
                if !inner.is_empty() && !inner.starts_with('_') && inner != "Cargo.toml" =>
            {
                owners.push(inner)
            }
            _ => return,
        }
    }
    let is_touched = |id: &str| {
        owners.iter().any(|path| {
            text::is_within(path, id)
                || text::is_within(id, path)
                || path.strip_suffix(".rs") == Some(id)
        })
    };
    // An outside program may lie anywhere, and be shared.
    let uses = |source: &Path| {
        source.canonicalize().is_ok_and(|source| paths.iter().any(|path| path.starts_with(&source)))
    };
    plan.problems.retain(|problem| {
        is_touched(&problem.id)
            || paths.iter().any(|path| path.starts_with(&problem.folder))
            || problem
                .sources()
                .iter()
                .any(|source| uses(&source.path) || source.include.iter().any(|it| uses(it)))
    });
    plan.faults.retain(|fault| fault.problem.as_deref().is_none_or(is_touched));
}

fn failures_first(plan: &mut Plan, failed: &HashSet<(String, String)>) {
    for problem in &mut plan.problems {
        problem
            .cases
            .sort_by_cached_key(|case| !failed.contains(&(problem.id.clone(), case.name.clone())));
    }
    plan.problems.sort_by_cached_key(|problem| failed.iter().all(|(id, _)| *id != problem.id));
}

/// What is watched. Files are watched through their folders, since editors save by renaming.
#[derive(Clone)]
struct Places {
    trees: Vec<PathBuf>,
    files: Vec<PathBuf>,
}

impl Places {
    fn new(args: &Args, archive: &Archive) -> Self {
        let named = args.work.solutions.iter().map(PathBuf::from).chain(args.work.cases.clone());
        let (mut trees, mut files): (Vec<_>, Vec<_>) =
            named.filter_map(|path| path.canonicalize().ok()).partition(|path| path.is_dir());
        if archive.root.join(MARKER).exists() {
            trees.extend([archive.problems_dir(), archive.cases_dir()]);
            files.push(archive.root.join(MARKER));
        } else if args.work.cases.is_none() {
            trees.push(archive.root.clone());
        }
        Self { trees, files }
    }

    fn matters(&self, path: &Path) -> bool {
        let has_extension = |list: &[&str]| {
            path.extension().is_some_and(|it| list.iter().any(|known| it == *known))
        };

        let in_tree =
            self.trees.iter().filter_map(|tree| path.strip_prefix(tree).ok()).any(|inner| {
                // Reports may be written anywhere, and must not start the next run.
                !inner.iter().any(|part| is_clutter(&part.to_string_lossy()))
                    && !has_extension(&["html", "json", "xml", "log", "md"])
            });
        in_tree
            || self
                .files
                .iter()
                .any(|file| file == path || (is_header(path) && file.parent() == path.parent()))
    }
}

/// The stream of changes. Each one cancels the run that it makes stale.
struct Watch {
    watcher: RecommendedWatcher,
    places: Places,
    /// The trees that have a watch. One that does not exist cannot have one yet.
    watched: BTreeSet<PathBuf>,
    changes: Receiver<PathBuf>,
    round: Arc<Mutex<Cancel>>,
}

impl Watch {
    fn new(places: Places, cancel: &Cancel) -> Result<Self> {
        let (sender, changes) = mpsc::channel();
        let round = Arc::new(Mutex::new(cancel.child()));
        let (current, filter) = (Arc::clone(&round), places.clone());
        let mut watcher =
            notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
                let Some(event) =
                    event.ok().filter(|event| !matches!(event.kind, EventKind::Access(_)))
                else {
                    return;
                };
                // After an overflow of the kernel's queue, anything may have changed.
                let paths = if event.need_rescan() { filter.trees.clone() } else { event.paths };
                for path in paths.into_iter().filter(|path| filter.matters(path)) {
                    current.lock().iter().for_each(|round| round.set());
                    let _ = sender.send(path);
                }
            })
            .context("cannot watch files")?;
        for folder in places.files.iter().filter_map(|file| file.parent()) {
            watcher
                .watch(folder, RecursiveMode::NonRecursive)
                .with_context(|| cannot_watch(folder))?;
        }
        Ok(Self { watcher, places, watched: BTreeSet::new(), changes, round })
    }

    /// The token of the next run.
    fn begin_round(&mut self, cancel: &Cancel) -> Result<Cancel> {
        for tree in self.places.trees.iter().filter(|tree| tree.exists()) {
            if self.watched.insert(tree.clone()) {
                self.watcher
                    .watch(tree, RecursiveMode::Recursive)
                    .with_context(|| cannot_watch(tree))?;
            }
        }
        let round = cancel.child();
        self.round.lock().iter_mut().for_each(|current| **current = round.clone());
        Ok(round)
    }

    /// Sleeps until something changes.
    fn wait(&mut self) -> Result<Vec<PathBuf>> {
        let first =
            sys::exiting_on_signals(|| self.changes.recv()).context("the watch has ended")?;
        let rest = std::iter::from_fn(|| self.changes.recv_timeout(SETTLE).ok());
        let paths: Vec<PathBuf> = [first].into_iter().chain(rest).collect();
        // A tree that was itself removed or replaced has lost its watch.
        self.watched.retain(|tree| !paths.contains(tree));
        Ok(paths)
    }
}

fn cannot_watch(folder: &Path) -> String {
    format!(
        "cannot watch {}; if the limit is reached, raise fs.inotify.max_user_watches",
        folder.display()
    )
}
