//! Asks the `git` command about a repository. Nothing here changes the repository, its index or its
//! working tree.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{fmt, fs, io};

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};

use super::paths;

/// The mode that a tree gives to a submodule.
const SUBMODULE_MODE: &str = "160000";

/// git sets these variables for its hooks. They would point a command at the wrong repository.
const HOOK_VARIABLES: [&str; 4] = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX"];

/// These settings keep a checkout complete, and keep it from writing anything into `.git`.
const CHECKOUT_SETTINGS: [&str; 5] = [
    "core.sparseCheckout=false",
    "core.splitIndex=false",
    "core.fsmonitor=false",
    "core.hooksPath=/dev/null",
    "submodule.recurse=false",
];

/// The full hash of a commit.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct CommitId(String);

impl CommitId {
    /// Returns the start of the hash, as people write it.
    pub(crate) fn short(&self) -> String {
        self.0.chars().take(7).collect()
    }
}

impl fmt::Display for CommitId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

/// A commit, with what a report shows of it.
#[derive(Clone, Debug)]
pub(crate) struct Commit {
    pub id: CommitId,
    /// This is `None` for the first commit of a repository, or of a shallow clone.
    pub first_parent: Option<CommitId>,
    /// The day of the commit, as `2026-12-31`.
    pub date: String,
    /// The first line of the commit's message.
    pub subject: String,
}

/// A git repository with a working tree.
pub(crate) struct Repository {
    /// The real path of the working tree's top folder.
    pub top: PathBuf,
}

impl Repository {
    /// Returns the repository that holds `folder`. The error says why there is none.
    pub(crate) fn around(folder: &Path) -> Result<Self> {
        let output = output_of(git_in(folder).args(["rev-parse", "--show-toplevel"]))?;
        let top = paths::canonical(output.trim_end_matches('\n'))?;
        Ok(Self { top })
    }

    /// Returns the commit that `revision` names, such as `HEAD~2` or a branch.
    pub(crate) fn resolve(&self, revision: &str) -> Result<CommitId> {
        let verify = |name: &str| self.ask(["rev-parse", "--verify", "--end-of-options", name]);
        // The name may be that of a tag, which leads to a commit.
        match verify(revision).and_then(|hash| verify(&format!("{}^{{commit}}", hash.trim()))) {
            Ok(hash) => Ok(CommitId(hash.trim().into())),
            Err(_) if self.is_shallow() => bail!(
                "git has no commit `{revision}`, perhaps because this clone is shallow; \
                 fetch the history with `git fetch --unshallow`"
            ),
            Err(_) => bail!("git has no commit `{revision}`; `git log --oneline` lists them"),
        }
    }

    /// Returns the files that differ from the commit that is checked out. A new file counts too,
    /// unless git ignores it.
    pub(crate) fn changed_files(&self) -> Result<Vec<PathBuf>> {
        let listing = self.ask([
            "status",
            "--porcelain",
            "-z",
            "--no-renames",
            "--untracked-files=all",
        ])?;
        // An entry is two letters for the kind of change, a space, and the path.
        let names = listing.split('\0').filter_map(|entry| entry.get(3..));
        Ok(names.map(|name| self.top.join(name)).collect())
    }

    fn is_shallow(&self) -> bool {
        let answer = self.ask(["rev-parse", "--is-shallow-repository"]);
        answer.is_ok_and(|text| text.trim() == "true")
    }

    /// Returns the commits that `last` has and `base` lacks, newest first. Only first parents are
    /// followed, so a merge counts as one change.
    pub(crate) fn commits_between(&self, base: &CommitId, last: &CommitId) -> Result<Vec<Commit>> {
        let range = format!("{base}..{last}");
        let format = "--format=%H%x00%P%x00%cs%x00%s";
        let listing = self.ask(["rev-list", "--first-parent", format, &range, "--"])?;

        let mut commits = Vec::new();
        for line in listing.lines() {
            // git puts a line of its own before each line of our format.
            let fields: Vec<&str> = line.splitn(4, '\0').collect();
            if let [hash, parents, date, subject] = fields[..] {
                let first_parent = parents.split_whitespace().next();
                commits.push(Commit {
                    id: CommitId(hash.into()),
                    first_parent: first_parent.map(|hash| CommitId(hash.into())),
                    date: date.into(),
                    subject: subject.into(),
                });
            }
        }
        Ok(commits)
    }

    /// Makes the folder `tree` hold the files of `commit`, and those of each submodule whose commit
    /// this clone has. `indexes` is a folder in which git notes what it has written, so that a later
    /// call writes only the files that differ. Both folders must be casebook's own.
    ///
    /// The caller must be the only user of those folders.
    pub(crate) fn check_out(&self, commit: &CommitId, tree: &Path, indexes: &Path) -> Result<()> {
        fs::create_dir_all(tree)?;
        fs::create_dir_all(indexes)?;
        // A git that was killed leaves its lock behind.
        let _ = fs::remove_file(indexes.join("index.lock"));
        let git_folder = self.ask(["rev-parse", "--absolute-git-dir"])?;
        let git_in_tree = || {
            let mut command = git_in(tree);
            command.env("GIT_DIR", git_folder.trim_end_matches('\n'));
            command.env("GIT_WORK_TREE", tree);
            command.env("GIT_INDEX_FILE", indexes.join("index"));
            // Large files of an earlier commit are test data, and are not worth a download.
            command.env("GIT_LFS_SKIP_SMUDGE", "1");
            for setting in CHECKOUT_SETTINGS {
                command.args(["-c", setting]);
            }
            command
        };
        output_of(git_in_tree().args(["read-tree", "--reset", "-u", &commit.0]))?;

        // A build of another commit may have left files, such as a lock file. Those of the same
        // commit stay, so that its builds stay valid.
        let commit_file = indexes.join("commit");
        if fs::read_to_string(&commit_file).ok().as_ref() != Some(&commit.0) {
            output_of(git_in_tree().args(["clean", "-ffdxq"]))?;
            fs::write(&commit_file, &commit.0)?;
        }

        for submodule in self.submodules_of(commit)? {
            let submodule_tree = tree.join(&submodule.path);
            let submodule_indexes = indexes.join("submodules").join(&submodule.path);
            if let Some(repository) = self.clone_of(&submodule) {
                repository.check_out(&submodule.commit, &submodule_tree, &submodule_indexes)?;
            } else if submodule_tree.exists() {
                // The files of another commit must not stand in for the missing ones.
                fs::remove_dir_all(&submodule_tree)?;
            }
        }
        Ok(())
    }

    /// Returns the repository in today's working tree that has the commit of `submodule`. It may
    /// have been moved since, so each of today's submodules is tried.
    fn clone_of(&self, submodule: &Submodule) -> Option<Self> {
        let mut paths = vec![submodule.path.clone()];
        if let Ok(head) = self.resolve("HEAD") {
            paths.extend(
                self.submodules_of(&head)
                    .ok()?
                    .into_iter()
                    .map(|other| other.path),
            );
        }
        for path in paths {
            let folder = self.top.join(path);
            if let Ok(repository) = Self::around(&folder)
                && repository.top == folder
                && repository.resolve(&submodule.commit.0).is_ok()
            {
                return Some(repository);
            }
        }
        None
    }

    fn submodules_of(&self, commit: &CommitId) -> Result<Vec<Submodule>> {
        let listing = self.ask(["ls-tree", "-r", "-d", "-z", &commit.0])?;
        let mut submodules = Vec::new();
        for entry in listing.split('\0') {
            // An entry is `MODE TYPE HASH`, a tab, and the path.
            if let Some((description, path)) = entry.split_once('\t')
                && let [SUBMODULE_MODE, _, hash] = description.split(' ').collect::<Vec<_>>()[..]
            {
                submodules.push(Submodule {
                    path: path.into(),
                    commit: CommitId(hash.into()),
                });
            }
        }
        Ok(submodules)
    }

    /// Runs git with these arguments in the working tree, and returns what it prints.
    fn ask(&self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<String> {
        output_of(git_in(&self.top).args(arguments))
    }
}

struct Submodule {
    /// The submodule's folder, from the top of the repository that holds it.
    path: PathBuf,
    commit: CommitId,
}

/// Returns the commit that is checked out in the repository around `folder`. Returns `None` if
/// there is no git, no repository or no commit.
pub(crate) fn head_commit(folder: &Path) -> Option<CommitId> {
    let hash = output_of(git_in(folder).args(["rev-parse", "--verify", "HEAD"])).ok()?;
    Some(CommitId(hash.trim().into()))
}

/// Returns a command that starts git in `folder`.
fn git_in(folder: &Path) -> Command {
    let mut command = Command::new("git");
    command.current_dir(folder).stdin(Stdio::null());
    for name in HOOK_VARIABLES {
        command.env_remove(name);
    }
    // Without this, even a question may make git refresh the user's index.
    command.env("GIT_OPTIONAL_LOCKS", "0");
    command
}

/// Runs a git command, and returns its standard output. If git fails, its message is the error.
fn output_of(command: &mut Command) -> Result<String> {
    let output = match command.output() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            bail!("`git` is not on the PATH; install it from https://git-scm.com")
        }
        result => result.context("cannot start git")?,
    };
    if !output.status.success() {
        let message = String::from_utf8_lossy(&output.stderr);
        bail!("git says: {}", message.trim_end());
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
