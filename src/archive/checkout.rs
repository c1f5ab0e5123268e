//! Copies of an archive as it was at earlier commits, for `--against`.
//!
//! The copies lie in the user's cache folder, and not under the archive. There, cargo and rustup
//! would find today's configuration in the folders above, and build the earlier code with it.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use toml::Spanned;

use super::schema::SandboxTable;
use super::{Archive, MARKER, user_cache_folder};
use crate::support::files::write_atomically;
use crate::support::git::{CommitId, Repository};
use crate::support::{Diagnostic, Digest, paths};

/// The copies of an archive are removed once they have not been used for this long.
const MAX_UNUSED_AGE: Duration = Duration::from_secs(30 * 24 * 60 * 60);

/// The file whose time of change says when an archive's copies were last used.
const LAST_USE_FILE: &str = "last-use";

/// An archive has two places for a copy, so that two commits can be compared. Each place keeps its
/// builds, so a later commit costs only what has changed.
#[derive(Clone, Copy)]
pub(crate) enum Slot {
    First,
    Second,
}

impl Slot {
    pub(crate) fn other(self) -> Self {
        match self {
            Self::First => Self::Second,
            Self::Second => Self::First,
        }
    }

    fn folder_name(self) -> &'static str {
        match self {
            Self::First => "first",
            Self::Second => "second",
        }
    }
}

/// The git history of an archive. While this value lives, no other command changes the copies.
pub(crate) struct Checkouts<'a> {
    today: &'a Archive,
    pub repository: Repository,
    /// The path from the top of the repository to the archive's root.
    path_to_root: PathBuf,
    folder: PathBuf,
    _lock: File,
}

/// The whole repository as it was at one commit.
pub(crate) struct Checkout {
    /// The copy of the repository's top folder.
    pub top: PathBuf,
    /// The archive in that copy. The error says what is wrong with its `runner.toml`.
    pub archive: Result<Archive, Diagnostic>,
}

impl<'a> Checkouts<'a> {
    /// Opens the history of the archive `today`. Fails if the archive is in no git repository.
    /// Returns `None` while another command has it open.
    pub(crate) fn try_open(today: &'a Archive) -> Result<Option<Self>> {
        let repository = Repository::around(&today.root)
            .context("`--against` needs the solutions to be in a git repository")?;
        let root = paths::canonical(&today.root)?;
        let path_to_root = root
            .strip_prefix(&repository.top)
            .context("the archive lies outside git's working tree")?
            .to_owned();

        let all_archives = user_cache_folder()?.join("revisions");
        let folder = all_archives.join(Digest::of_value(&root).to_string());
        write_atomically(&folder.join(LAST_USE_FILE), "")?;
        let lock = File::create(folder.join("lock"))?;
        match lock.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => return Ok(None),
            Err(TryLockError::Error(error)) => {
                return Err(error).with_context(|| format!("cannot lock {}", folder.display()));
            }
        }
        remove_unused_copies(&all_archives);
        Ok(Some(Self {
            today,
            repository,
            path_to_root,
            folder: paths::canonical(folder)?,
            _lock: lock,
        }))
    }

    /// Puts the files of `commit` into `slot`, in place of the files that were there.
    pub(crate) fn check_out(&self, commit: &CommitId, slot: Slot) -> Result<Checkout> {
        let folder = self.folder.join(slot.folder_name());
        let top = folder.join("tree");

        self.repository
            .check_out(commit, &top, &folder.join("indexes"))
            .with_context(|| {
                format!("cannot copy commit {} to {}", commit.short(), top.display())
            })?;

        let root: PathBuf = top.join(&self.path_to_root).components().collect();
        let archive = self.open_copy(&root, folder.join("cache"));
        Ok(Checkout { top, archive })
    }

    /// Opens the copy of the archive at `root`, which keeps its builds in `cache`.
    fn open_copy(&self, root: &Path, cache: PathBuf) -> Result<Archive, Diagnostic> {
        let mut archive = if root.join(MARKER).exists() {
            Archive::open(root)?
        } else {
            Archive::loose(root)?
        };
        archive.cache = cache;
        archive.config.sandbox = self.sandbox_for_copy();
        Ok(archive)
    }

    /// Returns today's `[sandbox]`, so that no commit can grant itself anything. A relative path
    /// allows both today's file and its copy, since a program may name either.
    fn sandbox_for_copy(&self) -> SandboxTable {
        let mut table = self.today.config.sandbox.clone();
        for configured_paths in [&mut table.read, &mut table.write] {
            for path in configured_paths.clone() {
                let in_today = self.today.root.join(paths::expand_home(path.get_ref()));
                configured_paths.push(Spanned::new(path.span(), in_today));
            }
        }
        table
    }
}

/// Removes the copies of each archive in `all_archives` that no command has used for a long time.
fn remove_unused_copies(all_archives: &Path) {
    let Ok(entries) = fs::read_dir(all_archives) else {
        return;
    };
    for entry in entries.flatten() {
        if let Ok(metadata) = fs::metadata(entry.path().join(LAST_USE_FILE))
            && let Ok(last_use) = metadata.modified()
            && last_use.elapsed().is_ok_and(|age| age > MAX_UNUSED_AGE)
        {
            // What cannot be removed now is tried again by the next command.
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}
