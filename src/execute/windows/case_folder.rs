//! The temporary folder of one case. It holds the case's scratch folder and the copies of its
//! files.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Once;
use std::{fs, io};

use tempfile::TempDir;

use super::threads;

/// The name of a case's folder is this prefix, the process id of its runner, a dash and random
/// text.
const PREFIX: &str = "casebook-case-";

/// A case's folder that was found in the system's temporary folder.
struct FoundFolder {
    path: PathBuf,
    /// The process id of the runner that made the folder.
    runner_id: u32,
}

/// Makes a folder for one case. The first call also removes the folders that killed runners have
/// left behind.
pub(super) fn create() -> io::Result<TempDir> {
    static CLEAN_UP: Once = Once::new();
    let temp_dir = std::path::absolute(std::env::temp_dir())?;
    CLEAN_UP.call_once(|| remove_abandoned_folders(&temp_dir));

    let prefix = format!("{PREFIX}{}-", std::process::id());
    let created = tempfile::Builder::new()
        .prefix(&prefix)
        .tempdir_in(&temp_dir);
    created.map_err(|error| {
        io::Error::other(format!(
            "cannot write in {}: {error}; set TMP to a writable folder",
            temp_dir.display()
        ))
    })
}

/// Removes each case's folder in `temp_dir` whose runner has ended.
fn remove_abandoned_folders(temp_dir: &Path) {
    let folders = find_case_folders(temp_dir);
    // The threads are listed after the folders, so that they include those of a runner which has
    // only just started.
    let Ok(threads) = threads::list_all() else {
        return;
    };
    for folder in folders {
        let is_runner_alive = threads
            .iter()
            .any(|thread| thread.process_id == folder.runner_id);
        if !is_runner_alive {
            let _ = fs::remove_dir_all(&folder.path);
        }
    }
}

/// Returns the folders of cases in `temp_dir`, as far as `temp_dir` can be read.
fn find_case_folders(temp_dir: &Path) -> Vec<FoundFolder> {
    let Ok(entries) = fs::read_dir(temp_dir) else {
        return Vec::new();
    };
    let mut folders = Vec::new();
    for entry in entries.filter_map(Result::ok) {
        if let Some(runner_id) = runner_id_in_name(&entry.file_name()) {
            let path = entry.path();
            folders.push(FoundFolder { path, runner_id });
        }
    }
    folders
}

/// Returns the process id in the `name` of a case's folder, or `None` for any other name.
fn runner_id_in_name(name: &OsStr) -> Option<u32> {
    let after_prefix = name.to_str()?.strip_prefix(PREFIX)?;
    let (runner_id, _) = after_prefix.split_once('-')?;
    runner_id.parse().ok()
}
