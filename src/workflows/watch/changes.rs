//! The stream of changes. Each one cancels the run that it makes stale.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};
use notify::event::ModifyKind;
use notify::{Event, EventKind, RecommendedWatcher, RecursiveMode, Watcher};

use super::sources::{Sources, Target, Targets, way_to};
use crate::archive::Archive;
use crate::archive::layout::is_clutter;
use crate::build::Reads;
use crate::engine::Request;
use crate::execute::{Cancel, sys};
use crate::support::os;

/// An editor's save is several events. A run starts once they have paused for this long.
const SETTLE: Duration = Duration::from_millis(30);

/// How far the clock that dates files may lag behind the real one.
const CLOCK_LAG: Duration = Duration::from_millis(10);

/// Where changes are announced, from any thread.
#[derive(Clone)]
struct Alarm {
    sender: Sender<PathBuf>,
    round: Arc<Mutex<Cancel>>,
}

impl Alarm {
    fn raise(&self, path: &Path) {
        self.round.lock().iter().for_each(|round| round.set());
        let _ = self.sender.send(path.into());
    }
}

/// What is followed outside of, or through links from, the trees.
#[derive(Default)]
struct Followed {
    targets: Targets,
    /// The folders that have a watch.
    folders: BTreeSet<PathBuf>,
}

pub(super) struct Watch {
    /// Folders in which any file matters, and those of them that exist and have a watch.
    trees: Vec<PathBuf>,
    watched: BTreeSet<PathBuf>,
    tree_watcher: RecommendedWatcher,
    sources: Sources,
    followed: Arc<Mutex<Followed>>,
    /// A watcher of its own, since a folder may also be part of a tree.
    file_watcher: RecommendedWatcher,
    alarm: Alarm,
    changes: Receiver<PathBuf>,
    /// When the current round began.
    began: Option<SystemTime>,
}

impl Watch {
    pub(super) fn new(request: &Request, archive: &Archive, cancel: &Cancel) -> Result<Self> {
        let named = request
            .solutions
            .iter()
            .map(PathBuf::from)
            .chain(request.overrides.cases.clone());
        let named: Vec<_> = named
            .filter_map(|path| std::path::absolute(path).ok())
            .collect();
        let mut trees: Vec<_> = named.iter().filter_map(|path| way_to(path).pop()).collect();
        if archive.is_real() {
            trees.extend([archive.problems_dir(), archive.cases_dir()]);
        } else if request.overrides.cases.is_none() {
            trees.push(archive.root.clone());
        }
        let (sender, changes) = mpsc::channel();
        let alarm = Alarm {
            sender,
            round: Arc::new(Mutex::new(cancel.child())),
        };
        let on_signal = alarm.clone();
        sys::on_signal(move || on_signal.raise(Path::new("")))?;
        let followed = Arc::<Mutex<Followed>>::default();
        let mut watch = Self {
            tree_watcher: tree_watcher(trees.clone(), alarm.clone())?,
            trees,
            watched: BTreeSet::new(),
            sources: Sources::new(archive, named),
            file_watcher: file_watcher(Arc::clone(&followed), alarm.clone())?,
            followed,
            alarm,
            changes,
            began: None,
        };
        watch.follow(BTreeMap::new())?;
        Ok(watch)
    }

    /// The token of the next run.
    pub(super) fn begin_round(&mut self, cancel: &Cancel) -> Result<Cancel> {
        for tree in self.trees.iter().filter(|tree| tree.is_dir()) {
            if self.watched.insert(tree.clone()) {
                self.tree_watcher
                    .watch(tree, RecursiveMode::Recursive)
                    .with_context(|| cannot_watch(tree))?;
            }
        }
        let round = cancel.child();
        self.alarm
            .round
            .lock()
            .iter_mut()
            .for_each(|current| **current = round.clone());
        self.began = Some(SystemTime::now() - CLOCK_LAG);
        Ok(round)
    }

    /// Follows what builds have read. What changed in this round, before it had a watch, counts too.
    pub(super) fn follow(&mut self, reads: BTreeMap<PathBuf, Reads>) -> Result<()> {
        self.sources.update(reads);
        let targets = self.sources.targets();
        let folders: BTreeSet<PathBuf> = targets
            .keys()
            .filter_map(Target::folder)
            .map(Into::into)
            .collect();
        let now = Followed {
            targets: targets.clone(),
            folders: folders.clone(),
        };
        // The lock must be free again before the watcher's thread is asked for anything.
        let before = std::mem::replace(
            &mut *self.followed.lock().expect("no watcher panicked"),
            now,
        );
        for folder in before.folders.difference(&folders) {
            let _ = self.file_watcher.unwatch(folder);
        }
        for folder in folders.difference(&before.folders) {
            match self.file_watcher.watch(folder, RecursiveMode::NonRecursive) {
                Err(error) if matches!(error.kind, notify::ErrorKind::MaxFilesWatch) => {
                    return Err(error).with_context(|| cannot_watch(folder));
                }
                // One that has just gone is found below, and one that is not ours to read is left.
                _ => {}
            }
        }
        let Some(began) = self.began else {
            return Ok(());
        };
        for (target, paths) in &targets {
            let was_watched = target
                .folder()
                .is_some_and(|it| before.folders.contains(it));
            let known = before.targets.get(target).filter(|_| was_watched);
            // The trees have been watched all along.
            let unseen = paths.iter().filter(|path| {
                known.is_none_or(|known| !known.contains(*path))
                    && !(target.path() == *path && is_in_tree(&self.trees, path))
            });
            unseen
                .filter(|_| changed_since(target, began))
                .for_each(|path| self.alarm.raise(path));
        }
        Ok(())
    }

    /// Sleeps until something changes, or a signal is caught.
    pub(super) fn wait(&mut self) -> Result<Vec<PathBuf>> {
        let first = self.changes.recv().context("the watch has ended")?;
        let rest = std::iter::from_fn(|| self.changes.recv_timeout(SETTLE).ok());
        let paths: Vec<PathBuf> = [first].into_iter().chain(rest).collect();
        // A tree that was itself removed or replaced has lost its watch.
        self.watched.retain(|tree| !paths.contains(tree));
        Ok(paths)
    }
}

/// What is missing may have been removed, which shows in the folder above.
fn changed_since(target: &Target, time: SystemTime) -> bool {
    let nearest = target
        .path()
        .ancestors()
        .find_map(|path| Some((path, fs::symlink_metadata(path).ok()?)));
    nearest.is_some_and(|(path, metadata)| os::changed_at(path, &metadata) >= time)
}

fn is_in_tree(trees: &[PathBuf], path: &Path) -> bool {
    // Reports may be written anywhere, and must not start the next run.
    let is_report = path.extension().is_some_and(|it| {
        ["html", "json", "xml", "log", "md"]
            .iter()
            .any(|known| it == *known)
    });
    let mut inner = trees.iter().filter_map(|tree| path.strip_prefix(tree).ok());
    !is_report && inner.any(|inner| !inner.iter().any(|part| is_clutter(&part.to_string_lossy())))
}

fn tree_watcher(trees: Vec<PathBuf>, alarm: Alarm) -> Result<RecommendedWatcher> {
    watcher(move |event| {
        // After an overflow of the kernel's queue, anything may have changed.
        let paths = if event.need_rescan() {
            &trees
        } else {
            &event.paths
        };
        paths
            .iter()
            .filter(|path| is_in_tree(&trees, path))
            .for_each(|path| alarm.raise(path));
    })
}

fn file_watcher(followed: Arc<Mutex<Followed>>, alarm: Alarm) -> Result<RecommendedWatcher> {
    watcher(move |event| {
        let Ok(mut followed) = followed.lock() else {
            return;
        };
        // A folder that was itself removed or replaced has lost its watch.
        followed
            .folders
            .retain(|folder| !event.paths.iter().any(|path| folder.starts_with(path)));
        for (target, paths) in &followed.targets {
            if event.need_rescan() || event.paths.iter().any(|path| target.is_hit_by(path)) {
                paths.iter().for_each(|path| alarm.raise(path));
            }
        }
    })
}

fn watcher(on_change: impl Fn(Event) + Send + 'static) -> Result<RecommendedWatcher> {
    let handle = move |event: notify::Result<Event>| {
        let is_change = |event: &Event| match event.kind {
            EventKind::Access(_) => false,
            // Windows says this of a folder whenever something in it has an event of its own.
            EventKind::Modify(ModifyKind::Any) => !event.paths.iter().all(|path| path.is_dir()),
            _ => true,
        };
        event.into_iter().filter(is_change).for_each(&on_change);
    };
    notify::recommended_watcher(handle).context("cannot watch files")
}

fn cannot_watch(folder: &Path) -> String {
    let cure = "; if the limit is reached, raise fs.inotify.max_user_watches";
    format!(
        "cannot watch {}{}",
        folder.display(),
        if cfg!(target_os = "linux") { cure } else { "" }
    )
}
