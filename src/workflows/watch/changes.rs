//! Watches the file system, and reports changes. A change also cancels the current run, whose
//! results are then out of date.
//!
//! Two kinds of things are watched. A *tree* is a folder in which any file matters, at any depth.
//! A *target* is a single file that a build has read, which may lie outside the trees or behind a
//! link. A *round* is one run between two changes.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};
use notify::event::ModifyKind;
use notify::{Event, EventKind, RecommendedWatcher, RecursiveMode, Watcher};

use super::sources::{Sources, Target, Targets, resolve_links};
use crate::archive::Archive;
use crate::archive::layout::is_ignored_name;
use crate::build::BuildInputs;
use crate::engine::Request;
use crate::execute::{CancelToken, sys};
use crate::support::os;

/// An editor causes several events when it saves a file. So a run starts only after no event has
/// come for this long.
const QUIET_PERIOD: Duration = Duration::from_millis(30);

/// The clock that gives files their timestamps may lag behind the real time by this much.
const CLOCK_LAG: Duration = Duration::from_millis(10);

/// Files with these extensions may be reports. A run can write a report anywhere, and that must
/// not start the next run.
const REPORT_EXTENSIONS: [&str; 5] = ["html", "json", "xml", "log", "md"];

/// A handle through which any thread can report a change.
#[derive(Clone)]
struct ChangeSender {
    /// The channel that takes the changed paths to [`Watch::wait`].
    paths: Sender<PathBuf>,
    /// The token that cancels the current round.
    current_round: Arc<Mutex<CancelToken>>,
}

impl ChangeSender {
    /// Cancels the current round, and reports that `path` has changed.
    fn report(&self, path: &Path) {
        if let Ok(round) = self.current_round.lock() {
            round.set();
        }
        let _ = self.paths.send(path.into());
    }
}

/// The targets that are followed, which the file watcher's thread shares with the main thread.
#[derive(Clone, Default)]
struct Followed {
    targets: Targets,
    /// The folders of the targets that have a watch.
    watched_folders: BTreeSet<PathBuf>,
}

impl Followed {
    /// Returns whether a change to `target` would be noticed, and be reported as `reported_path`.
    fn would_report(&self, target: &Target, reported_path: &Path) -> bool {
        let Some(reported_paths) = self.targets.get(target) else {
            return false;
        };
        if !reported_paths.contains(reported_path) {
            return false;
        }
        let folder = target.folder_to_watch();
        folder.is_some_and(|folder| self.watched_folders.contains(folder))
    }
}

/// Watches all the files that a run depends on.
pub(super) struct Watch {
    /// The folders in which any file matters. They need not exist.
    trees: Vec<PathBuf>,
    /// The trees that exist and have a watch.
    watched_trees: BTreeSet<PathBuf>,
    /// The watcher for the trees.
    tree_watcher: RecommendedWatcher,
    /// The files from which the targets are computed.
    sources: Sources,
    followed: Arc<Mutex<Followed>>,
    /// The watcher for the targets. It is a separate watcher, since the folder of a target may also
    /// be part of a tree.
    file_watcher: RecommendedWatcher,
    sender: ChangeSender,
    /// The paths that `sender` has reported.
    changes: Receiver<PathBuf>,
    /// The time at which the current round began, or `None` before the first round.
    round_start: Option<SystemTime>,
}

impl Watch {
    /// Sets up the watchers for `request`, and follows the paths that it names. The trees, which
    /// are the folders in which any file matters, get their watches when the first round begins.
    /// Setting `cancel` cancels the current round.
    pub(super) fn new(request: &Request, archive: &Archive, cancel: &CancelToken) -> Result<Self> {
        let named_paths = named_paths(request);
        let trees = trees_to_watch(request, archive, &named_paths);

        let (paths, changes) = mpsc::channel();
        let sender = ChangeSender {
            paths,
            current_round: Arc::new(Mutex::new(cancel.child())),
        };
        // A signal such as Ctrl-C is reported as an empty path, which wakes `wait`.
        let signal_sender = sender.clone();
        sys::on_signal(move || signal_sender.report(Path::new("")))?;

        let followed = Arc::new(Mutex::new(Followed::default()));
        let mut watch = Self {
            tree_watcher: new_tree_watcher(trees.clone(), sender.clone())?,
            trees,
            watched_trees: BTreeSet::new(),
            sources: Sources::new(archive, named_paths),
            file_watcher: new_file_watcher(Arc::clone(&followed), sender.clone())?,
            followed,
            sender,
            changes,
            round_start: None,
        };
        watch.follow(BTreeMap::new())?;
        Ok(watch)
    }

    /// Begins a round, which is one run between two changes. Returns the round's token, which is
    /// set by the next change or by `cancel`. Each folder of `self.trees` that exists and has no
    /// watch gets one first.
    pub(super) fn begin_round(&mut self, cancel: &CancelToken) -> Result<CancelToken> {
        for tree in &self.trees {
            if tree.is_dir() && self.watched_trees.insert(tree.clone()) {
                self.tree_watcher
                    .watch(tree, RecursiveMode::Recursive)
                    .with_context(|| cannot_watch_message(tree))?;
            }
        }

        let round = cancel.child();
        if let Ok(mut current_round) = self.sender.current_round.lock() {
            *current_round = round.clone();
        }
        self.round_start = Some(SystemTime::now() - CLOCK_LAG);
        Ok(round)
    }

    /// Starts to follow the files that builds have read, and resolves the links of the other
    /// followed files again. A file that changed in this round, before it had a watch, is reported
    /// at once.
    pub(super) fn follow(
        &mut self,
        inputs_by_program: BTreeMap<PathBuf, BuildInputs>,
    ) -> Result<()> {
        self.sources.update(inputs_by_program);
        let targets = self.sources.targets();
        let watched_folders = targets
            .keys()
            .filter_map(Target::folder_to_watch)
            .map(Path::to_path_buf)
            .collect();
        let current = Followed {
            targets,
            watched_folders,
        };

        // The watcher's thread takes this lock too. So the lock must be free again before that
        // thread is asked to add or remove a watch.
        let previous = {
            let mut shared = self.followed.lock().expect("no watcher panicked");
            std::mem::replace(&mut *shared, current.clone())
        };
        self.update_folder_watches(&previous.watched_folders, &current.watched_folders)?;
        self.report_missed_changes(&previous, &current.targets);
        Ok(())
    }

    /// Changes the file watcher from watching the `previous` folders to watching the `wanted`
    /// folders. Fails only if the system's limit on watches is reached.
    fn update_folder_watches(
        &mut self,
        previous: &BTreeSet<PathBuf>,
        wanted: &BTreeSet<PathBuf>,
    ) -> Result<()> {
        for folder in previous.difference(wanted) {
            let _ = self.file_watcher.unwatch(folder);
        }
        for folder in wanted.difference(previous) {
            // Other errors are ignored. `report_missed_changes` finds a folder that has just been
            // removed, and a folder that the user may not read stays unwatched.
            if let Err(error) = self.file_watcher.watch(folder, RecursiveMode::NonRecursive)
                && matches!(error.kind, notify::ErrorKind::MaxFilesWatch)
            {
                return Err(error).with_context(|| cannot_watch_message(folder));
            }
        }
        Ok(())
    }

    /// Reports the changes that no watcher has seen: those made during this round to files that are
    /// among the new `targets`, but that were not followed under `previous`.
    fn report_missed_changes(&self, previous: &Followed, targets: &Targets) {
        let Some(round_start) = self.round_start else {
            return;
        };
        for (target, reported_paths) in targets {
            for path in reported_paths {
                // The trees have been watched all along, and report a file under its own path.
                let is_seen_by_tree_watcher =
                    target.path() == path && is_relevant_in_trees(&self.trees, path);
                if is_seen_by_tree_watcher || previous.would_report(target, path) {
                    continue;
                }
                if has_changed_since(target, round_start) {
                    self.sender.report(path);
                }
            }
        }
    }

    /// Sleeps until something changes or a signal is caught, and then until the events pause.
    /// Returns the changed paths, in which a signal is an empty path.
    pub(super) fn wait(&mut self) -> Result<Vec<PathBuf>> {
        let first = self.changes.recv().context("the watch has ended")?;
        let mut paths = vec![first];
        while let Ok(path) = self.changes.recv_timeout(QUIET_PERIOD) {
            paths.push(path);
        }

        // A tree that was itself removed or replaced has lost its watch.
        self.watched_trees.retain(|tree| !paths.contains(tree));
        Ok(paths)
    }
}

/// Returns the solutions and the folder of cases that `request` names, as absolute paths.
fn named_paths(request: &Request) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> = request.solutions.iter().map(PathBuf::from).collect();
    if let Some(cases) = &request.overrides.cases {
        paths.push(cases.clone());
    }
    paths.iter().map(|path| request.resolve(path)).collect()
}

/// Returns the folders in which any file matters: the real paths of `named_paths`, and the folders
/// of problems and cases. Outside a real archive, the root folder holds the cases, unless `request`
/// names another folder for them.
fn trees_to_watch(request: &Request, archive: &Archive, named_paths: &[PathBuf]) -> Vec<PathBuf> {
    let mut trees: Vec<PathBuf> = named_paths
        .iter()
        .map(|path| resolve_links(path).real_path)
        .collect();
    if archive.has_runner_toml() {
        trees.push(archive.problems_dir());
        trees.push(archive.cases_dir());
    } else if request.overrides.cases.is_none() {
        trees.push(archive.root.clone());
    }
    trees
}

/// Returns whether `target` has changed at or after `time`. A target that does not exist may have
/// been removed, which shows in the timestamp of the nearest existing folder around it.
fn has_changed_since(target: &Target, time: SystemTime) -> bool {
    for path in target.path().ancestors() {
        if let Ok(metadata) = fs::symlink_metadata(path) {
            return os::changed_at(path, &metadata) >= time;
        }
    }
    false
}

/// Returns whether `path` lies in one of `trees`, and a change to it should start a run. A change
/// to a report does not, and neither does a change to an ignored file, such as an editor's backup
/// file.
fn is_relevant_in_trees(trees: &[PathBuf], path: &Path) -> bool {
    if let Some(extension) = path.extension()
        && REPORT_EXTENSIONS.iter().any(|&report| extension == report)
    {
        return false;
    }
    for tree in trees {
        if let Ok(relative) = path.strip_prefix(tree) {
            let has_ignored_name = relative
                .iter()
                .any(|name| is_ignored_name(&name.to_string_lossy()));
            if !has_ignored_name {
                return true;
            }
        }
    }
    false
}

/// Returns a watcher that reports the relevant changes in `trees` to `sender`. It watches nothing
/// until folders are added to it.
fn new_tree_watcher(trees: Vec<PathBuf>, sender: ChangeSender) -> Result<RecommendedWatcher> {
    new_watcher(move |event| report_tree_event(&event, &trees, &sender))
}

/// Reports each path of `event` that is relevant in `trees`.
fn report_tree_event(event: &Event, trees: &[PathBuf], sender: &ChangeSender) {
    // After an overflow of the kernel's queue of events, anything may have changed.
    let changed_paths = if event.need_rescan() {
        trees
    } else {
        &event.paths
    };
    for path in changed_paths {
        if is_relevant_in_trees(trees, path) {
            sender.report(path);
        }
    }
}

/// Returns a watcher that reports changes to the `followed` targets to `sender`. It watches nothing
/// until folders are added to it.
fn new_file_watcher(
    followed: Arc<Mutex<Followed>>,
    sender: ChangeSender,
) -> Result<RecommendedWatcher> {
    new_watcher(move |event| {
        if let Ok(mut followed) = followed.lock() {
            report_target_event(&event, &mut followed, &sender);
        }
    })
}

/// Reports the paths of each `followed` target that `event` affects, and forgets the watches that
/// the event has ended.
fn report_target_event(event: &Event, followed: &mut Followed, sender: &ChangeSender) {
    // A folder has lost its watch if it, or a folder around it, was removed or replaced.
    for path in &event.paths {
        followed
            .watched_folders
            .retain(|folder| !folder.starts_with(path));
    }

    for (target, reported_paths) in &followed.targets {
        let is_affected =
            event.need_rescan() || event.paths.iter().any(|path| target.is_affected_by(path));
        if is_affected {
            for path in reported_paths {
                sender.report(path);
            }
        }
    }
}

/// Returns a watcher that calls `on_change`, on its own thread, for each event that is a change.
fn new_watcher(on_change: impl Fn(Event) + Send + 'static) -> Result<RecommendedWatcher> {
    let handler = move |result: notify::Result<Event>| {
        if let Ok(event) = result
            && is_change(&event)
        {
            on_change(event);
        }
    };
    notify::recommended_watcher(handler).context("cannot watch files")
}

/// Returns whether `event` means that something was changed, and not only read.
fn is_change(event: &Event) -> bool {
    match event.kind {
        EventKind::Access(_) => false,
        // Windows sends this event for a folder whenever something in the folder has an event of
        // its own.
        EventKind::Modify(ModifyKind::Any) => !event.paths.iter().all(|path| path.is_dir()),
        _ => true,
    }
}

/// Returns the error message for a `folder` that could not be given a watch.
fn cannot_watch_message(folder: &Path) -> String {
    let mut message = format!("cannot watch {}", folder.display());
    if cfg!(target_os = "linux") {
        message.push_str(
            "; if the limit on watched files is reached, raise fs.inotify.max_user_watches",
        );
    }
    message
}
