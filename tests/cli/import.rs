//! `casebook import`. Packages whose programs have to be built are in `conditional/packages.rs`.

mod formats;
mod safety;
#[cfg(unix)]
mod scores;
mod workspace;

use std::fs::{self, File};
use std::io::Write;

use toml::Table;
use zip::write::{SimpleFileOptions, ZipWriter};

use crate::support::{Folder, Ran, settings_for_imports};

pub type Files<'a> = &'a [(&'a str, &'a str)];

const ONE_CASE: Files = &[("data/secret/1.in", "1 2\n"), ("data/secret/1.ans", "3\n")];

/// An archive with no crates, and these files in its folder `package`. The first of a name stays.
fn with_package(files: &[Files]) -> Folder {
    let folder = Folder::empty();
    folder.write("runner.toml", settings_for_imports());
    for (path, content) in files.concat().iter().rev() {
        folder.write(&format!("package/{path}"), content);
    }
    folder
}

/// Imports `path` as `p`, checks that the runner can load it, and returns its `problem.toml`.
#[track_caller]
fn import(folder: &Folder, path: &str) -> (Ran, Table) {
    let ran = folder.run(&["import", path, "--as", "p"]);
    ran.exits(0);
    folder.run(&["list"]).exits(0).lacks("error");
    (ran, folder.read("cases/p/problem.toml").parse().unwrap())
}

/// Asserts that the import fails with this message, and leaves nothing.
#[track_caller]
fn refuse(folder: &Folder, path: &str, message: &str) {
    folder
        .run(&["import", path, "--as", "new/p"])
        .exits(2)
        .says(message);
    assert_eq!(
        fs::read_dir(folder.path("cases"))
            .into_iter()
            .flatten()
            .count(),
        0
    );
}

/// Asserts that `actual` has every key of `expected`, with the same value.
#[track_caller]
fn assert_has(actual: &Table, expected: Table) {
    for (key, value) in &expected {
        assert_eq!(actual.get(key), Some(value), "`{key}` in:\n{actual}");
    }
}

/// Writes `package.zip`. A content that starts with `-> ` makes a link.
pub fn zip(folder: &Folder, entries: Files) {
    let mut zip = ZipWriter::new(File::create(folder.path("package.zip")).unwrap());
    for (name, content) in entries {
        if let Some(target) = content.strip_prefix("-> ") {
            zip.add_symlink(name, target, SimpleFileOptions::default())
                .unwrap();
        } else {
            zip.start_file(name, SimpleFileOptions::default()).unwrap();
            zip.write_all(content.as_bytes()).unwrap();
        }
    }
    zip.finish().unwrap();
}
