//! The files of the memory, under `memory/` in the archive's cache.
//!
//! - `problems/PROBLEM/RECORD` holds the [`Record`] of one solution of one problem.
//! - `runs/TIME-PROCESS` holds one run of the history.
//!
//! Each file is a checksum on a line of its own, and then JSON. It is replaced in one step, so a
//! reader needs no lock.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::Result;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::record::{Record, RunStart};
use crate::archive::Archive;
use crate::engine::Which;
use crate::model::{MAIN, Problem};
use crate::support::files::{lock_folder, write_atomically};
use crate::support::{Digest, paths};

/// A problem keeps this many records. It has one for each solution, part and folder of cases.
const MAX_RECORDS_PER_PROBLEM: usize = 64;

/// The history keeps this many runs.
const MAX_RUNS: usize = 200;

/// What tells a solution from the others of its problem, however `--solution` has spelt it.
#[derive(Debug)]
#[expect(
    dead_code,
    reason = "the digest of a key reads the fields through `Debug`"
)]
enum SolutionKey<'a> {
    Name(&'a str),
    /// The real path of a file or a folder, from the archive's root if it lies below that.
    Path(PathBuf),
}

/// The memory of one archive.
pub(super) struct Store {
    /// This is `None` outside any archive, where all folders share one cache.
    archive_root: Option<PathBuf>,
    /// The folder in which the relative paths of `--solution` start.
    working_folder: PathBuf,
    problems_folder: PathBuf,
    runs_folder: PathBuf,
}

impl Store {
    pub(super) fn of(archive: &Archive, working_folder: &Path) -> Self {
        let folder = archive.cache.join("memory");
        Self {
            archive_root: archive.has_runner_toml().then(|| archive.root.clone()),
            working_folder: working_folder.into(),
            problems_folder: folder.join("problems"),
            runs_folder: folder.join("runs"),
        }
    }

    /// Returns the path of the record of one solution of `problem`.
    fn record_path(&self, problem: &Problem, solution: &SolutionKey<'_>) -> PathBuf {
        let mut folder = self.problems_folder.clone();
        let mut cases_folder = problem.cases_folder.clone();
        if let Some(root) = &self.archive_root {
            folder.push(folder_name(&problem.id));
            cases_folder = paths::relative_to(&cases_folder, root);
        } else {
            // Nothing says when a loose folder is gone, so all of them share one bound.
            folder.push("loose");
        }
        let name = Digest::of_value(&(solution, &problem.part, cases_folder));
        folder.join(name.to_string())
    }

    /// Returns the path of the record of each solution of `problem` that `which` names.
    pub(super) fn record_paths(&self, problem: &Problem, which: &Which) -> Vec<PathBuf> {
        let names = solution_names(problem, which).into_iter();
        let keys = names.map(|name| self.solution_key(problem, name));
        keys.map(|key| self.record_path(problem, &key)).collect()
    }

    /// Returns the key of one of [`solution_names`]. The key has no `:PART`, since each part has
    /// its own records.
    fn solution_key<'a>(&self, problem: &Problem, name: &'a str) -> SolutionKey<'a> {
        if name == MAIN {
            return SolutionKey::Name(name);
        }
        let bare_name = problem.without_part(name);
        let is_listed = |name: &str| {
            let mut listed = problem.outside_programs.solutions.iter();
            listed.any(|solution| problem.without_part(&solution.name) == name)
        };
        if !is_listed(bare_name)
            && let Ok(path) = paths::canonical(self.working_folder.join(bare_name))
        {
            return SolutionKey::Path(match &self.archive_root {
                Some(root) => paths::relative_to(&path, root),
                None => path,
            });
        }
        if problem.has_solution_for_each_part(bare_name) {
            SolutionKey::Name(bare_name)
        } else {
            SolutionKey::Name(name)
        }
    }

    pub(super) fn read_record(&self, path: &Path) -> Record {
        read(path).unwrap_or_default()
    }

    /// Applies `change` to the record at `path` as it is now. Another command may have changed the
    /// record since this command read it, and what that command wrote about other cases is kept.
    pub(super) fn update_record(&self, path: &Path, change: impl FnOnce(&mut Record)) {
        let folder = path.parent().unwrap_or(path);
        let Ok(_lock) = lock_folder(folder) else {
            return;
        };
        let old_record = self.read_record(path);
        let mut record = old_record.clone();
        change(&mut record);
        if record == old_record {
            return;
        }

        // If the new record cannot be written, the old one may call a case passed that has failed.
        if record.is_empty() || write(path, &record).is_err() {
            let _ = fs::remove_file(path);
        }
        if old_record.is_empty() {
            let mut records = files_in(folder);
            records
                .sort_by_cached_key(|file| file.metadata().and_then(|data| data.modified()).ok());
            remove_all_but_last(&records, MAX_RECORDS_PER_PROBLEM);
        }
    }

    /// Removes all from the record at `path`, except what a run after `run_start` has written.
    pub(super) fn clear_record(&self, path: &Path, run_start: RunStart) {
        if path.exists() {
            self.update_record(path, |record| {
                record.retain(|_, case| case.run_start.is_after(run_start));
            });
        }
    }

    /// Removes the records of every problem that is not among `ids`.
    pub(super) fn remove_problems_except(&self, ids: &[String]) {
        let used_names: HashSet<String> = ids.iter().map(|id| folder_name(id)).collect();
        for folder in files_in(&self.problems_folder) {
            let name = folder.file_name().unwrap_or_default().to_string_lossy();
            if !used_names.contains(&*name) {
                let _ = fs::remove_dir_all(&folder);
            }
        }
    }

    /// Adds a run that ended at `time` to the history, and drops the oldest runs beyond its bound.
    pub(super) fn add_run(&self, time: SystemTime, run: &impl Serialize) {
        let since_epoch = time.duration_since(SystemTime::UNIX_EPOCH);
        let nanos = since_epoch.unwrap_or_default().as_nanos();
        let name = format!("{nanos:020}-{}", std::process::id());
        let _ = write(&self.runs_folder.join(name), run);
        remove_all_but_last(&self.run_files(), MAX_RUNS);
    }

    /// Returns the runs of the history that can be read, oldest first.
    pub(super) fn read_runs<T: DeserializeOwned>(&self) -> Vec<T> {
        let files = self.run_files();
        files.iter().filter_map(|file| read(file)).collect()
    }

    /// Returns the files of the history, oldest first.
    fn run_files(&self) -> Vec<PathBuf> {
        let mut files = files_in(&self.runs_folder);
        files.sort_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
        files
    }
}

/// Returns the names of the solutions of `problem` that `which` asks for, in the order in which
/// they are judged. The main solution is called `main`, whatever a report calls it, because
/// `--failed` needs these names before anything is built.
pub(super) fn solution_names<'a>(problem: &Problem, which: &'a Which) -> Vec<&'a str> {
    let mut main_name = problem.main_solution_name();
    if problem.module.is_none()
        && let Ok(main) = problem.outside_programs.solution(main_name)
    {
        main_name = &main.name;
    }
    let mut names = Vec::new();
    for name in which.names_for(problem) {
        if name == main_name {
            names.push(MAIN);
        } else {
            names.push(name);
        }
    }
    names
}

/// Returns the name of the folder with the records of the problem `id`.
fn folder_name(id: &str) -> String {
    Digest::of(id).to_string()
}

/// Returns the value in the file at `path`, or `None` if the file is missing or damaged.
fn read<T: DeserializeOwned>(path: &Path) -> Option<T> {
    let text = fs::read_to_string(path).ok()?;
    let (checksum, json) = text.split_once('\n')?;
    if checksum != Digest::of(json).to_string() {
        return None;
    }
    serde_json::from_str(json).ok()
}

fn write(path: &Path, value: &impl Serialize) -> Result<()> {
    let json = serde_json::to_string(value)?;
    write_atomically(path, format!("{}\n{json}", Digest::of(&json)))
}

/// Returns all that lies directly in `folder`. A missing folder has nothing in it.
fn files_in(folder: &Path) -> Vec<PathBuf> {
    match fs::read_dir(folder) {
        Ok(entries) => entries.flatten().map(|entry| entry.path()).collect(),
        Err(_) => Vec::new(),
    }
}

fn remove_all_but_last(files: &[PathBuf], kept_count: usize) {
    for file in &files[..files.len().saturating_sub(kept_count)] {
        let _ = fs::remove_file(file);
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::super::record::CaseRecord;
    use super::*;

    fn store_in(folder: &Path) -> Store {
        Store {
            archive_root: Some(folder.into()),
            working_folder: folder.into(),
            problems_folder: folder.join("problems"),
            runs_folder: folder.join("runs"),
        }
    }

    fn add_failure(store: &Store, solution: &str, case: String) {
        let path = store.record_path(&Problem::default(), &SolutionKey::Name(solution));
        let failure = CaseRecord {
            has_failed: true,
            files: None,
            pass: None,
            run_start: RunStart::now(),
        };
        store.update_record(&path, |record| {
            record.insert(case, failure);
        });
    }

    #[test]
    fn the_history_and_the_records_are_bounded() {
        let folder = tempfile::tempdir().unwrap();
        let store = store_in(folder.path());
        for number in 0..MAX_RUNS + 5 {
            let time = SystemTime::UNIX_EPOCH + Duration::from_secs(number as u64);
            store.add_run(time, &number);
        }
        let latest: Vec<usize> = (5..MAX_RUNS + 5).collect();
        assert_eq!(store.read_runs::<usize>(), latest);

        for number in 0..MAX_RECORDS_PER_PROBLEM + 5 {
            add_failure(&store, &number.to_string(), "1".into());
        }
        let problem_folder = store.problems_folder.join(folder_name(""));
        assert_eq!(files_in(&problem_folder).len(), MAX_RECORDS_PER_PROBLEM);
        store.remove_problems_except(&["other".into()]);
        assert!(!problem_folder.exists());
    }

    #[test]
    fn updates_at_the_same_time_lose_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let store = &store_in(folder.path());
        std::thread::scope(|scope| {
            for thread in 0..4 {
                scope.spawn(move || {
                    for case in 0..10 {
                        add_failure(store, MAIN, format!("{thread}/{case}"));
                    }
                });
            }
        });
        let path = store.record_path(&Problem::default(), &SolutionKey::Name(MAIN));
        assert_eq!(store.read_record(&path).len(), 40);
    }
}
