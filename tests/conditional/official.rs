//! The founding problems on the public judge data.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use libtest_mimic::Trial;

use crate::support::{FOUNDING, REPOSITORY, Ran, casebook};
use crate::{Need, judge_data, test};

pub fn tests() -> Vec<Trial> {
    let named = |id| {
        test(format!("official::{id}"), &[Need::JudgeData], move || {
            passes(id)
        })
    };
    FOUNDING.map(named).into()
}

fn passes(id: &str) {
    let folder = judge_data().join(id);
    let inputs = inputs_under(&folder);
    assert!(inputs.len() >= 3, "{} lacks cases", folder.display());

    let mut run = casebook(REPOSITORY, &["run", id, "--format", "json", "--cases"]);
    let verdicts = Ran::of(run.arg(&folder)).exits(0).verdicts();
    assert_eq!(verdicts.len(), inputs.len());
    assert!(
        verdicts.iter().all(|line| line.ends_with(" AC")),
        "{verdicts:?}"
    );

    // Solitaire has many right answers; a Code Jam problem has one.
    if !id.starts_with("gcj") {
        return;
    }
    for input in &inputs {
        let solved =
            Ran::of(casebook(REPOSITORY, &["solve", id]).stdin(File::open(input).unwrap()));
        let official = fs::read(input.with_extension("ans")).unwrap();
        assert!(
            solved.exits(0).stdout.as_bytes() == official,
            "{} differs",
            input.display()
        );
    }
}

fn inputs_under(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap_or_else(|error| panic!("{folder:?}: {error}"));
    entries
        .map(|entry| entry.unwrap().path())
        .flat_map(|path| {
            if path.is_dir() {
                inputs_under(&path)
            } else {
                vec![path]
            }
        })
        .filter(|path| path.extension().is_some_and(|extension| extension == "in"))
        .collect()
}
