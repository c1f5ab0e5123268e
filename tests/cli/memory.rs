//! What `run` remembers: `run --failed`, `run --changed` and `history`.
//!
//! This file has the functions that the modules share, and the test that covers all three commands.

mod changed;
mod failed;
mod history;
mod random_edits;

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::scripts::shell_problem;
use crate::support::{Folder, Ran};

const MEMORY: &str = "target/casebook/memory";

/// Returns the problem `p` with three cases, of which `2` and `3` have wrong answers.
fn with_two_failures(toml: &str) -> Folder {
    let archive = shell_problem(toml);
    archive
        .case("p/2", "2 2\n", "5\n")
        .case("p/3", "3 3\n", "7\n");
    archive
}

/// Returns `PROBLEM::CASE` for each reused case of a JSON report.
fn reused(ran: &Ran) -> Vec<String> {
    let mut names = Vec::new();
    for case in ran.json()["cases"].as_array().unwrap() {
        if case["cached"] == true {
            let problem = case["problem"].as_str().unwrap();
            names.push(format!("{problem}::{}", case["case"].as_str().unwrap()));
        }
    }
    names
}

/// Returns how many cases `run --changed` reuses, with these further flags.
fn reused_count(archive: &Folder, flags: &[&str]) -> usize {
    reused(&archive.judge(&[&["--changed"], flags].concat())).len()
}

/// Returns the values of one field in the runs of `history`.
fn history_of(archive: &Folder, args: &[&str], field: &str) -> Value {
    let ran = archive.run(&[&["history", "--format=json"], args].concat());
    let report = ran.exits(0).json();
    let runs = report["runs"].as_array().unwrap();
    runs.iter().map(|run| run[field].clone()).collect()
}

/// Returns a folder in which programs may write, and at which no survey looks.
fn folder_for_signals() -> tempfile::TempDir {
    let parent = if cfg!(target_os = "linux") {
        "/dev/shm".into()
    } else {
        std::env::temp_dir()
    };
    tempfile::tempdir_in(parent).unwrap()
}

fn files_below(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            files.extend(files_below(&path));
        } else {
            files.push(path);
        }
    }
    files
}

#[test]
fn a_damaged_or_blocked_memory_is_only_an_empty_one() {
    let archive = with_two_failures("");
    archive.run(&["run"]).exits(1);
    for file in files_below(&archive.path(MEMORY)) {
        let text = fs::read_to_string(&file).unwrap();
        fs::write(&file, text.replace("true", "false").replace("main", "mean")).unwrap();
    }
    archive.run(&["history"]).exits(0).says("No run");
    archive.run(&["run", "--failed"]).exits(2);
    assert_eq!(reused_count(&archive, &[]), 0);
    assert_eq!(reused_count(&archive, &[]), 1);

    archive.remove(MEMORY).write(MEMORY, "not a folder");
    archive.run(&["run", "p::1", "--changed"]).exits(0);
    archive.run(&["history"]).exits(0).says("No run");
}
