//! Tells which of the user's files each build has read, for whoever waits for them to change.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::Builder;
use super::cache::{Ingredient, is_system, sources_in};
use crate::model::BuildError;

/// What one program is made from.
#[derive(Clone, Debug, Default)]
pub(crate) struct Reads {
    /// Some may not exist, which may be why the build failed.
    pub files: BTreeSet<PathBuf>,
    /// Any file beside one of these, with the same extension, may be part of the program.
    pub neighbours: BTreeSet<PathBuf>,
}

/// What is noted during a build. Its record in the cache is read only on demand.
#[derive(Default)]
pub(super) struct Trace {
    pub reads: Reads,
    /// After a failure, this still holds the last build that succeeded.
    pub slot: Option<PathBuf>,
    /// Files of that record that belong to the toolchain.
    pub ignored: Vec<PathBuf>,
}

impl Trace {
    pub(super) fn add(&mut self, ingredients: &[Ingredient]) {
        self.reads.files.extend(
            ingredients
                .iter()
                .filter_map(Ingredient::source)
                .map(Into::into),
        );
    }

    /// Adds the files that a compiler blames or misses, since it may have left no list.
    pub(super) fn add_blamed(&mut self, error: &BuildError, base: &Path, include: &[PathBuf]) {
        for line in error.to_string().lines() {
            let place = place_in(line)
                .map(|name| base.join(name))
                .filter(|path| path.is_file());
            let folders = place.iter().filter_map(|file| file.parent());
            let folders = folders.chain(include.iter().map(PathBuf::as_path));
            if let Some(header) = missing_header(line) {
                self.reads
                    .files
                    .extend(folders.map(|folder| folder.join(header)));
            }
            self.reads.files.extend(
                missing_in_rust(line)
                    .into_iter()
                    .map(|name| base.join(name)),
            );
            self.reads.files.extend(place);
        }
    }
}

impl Builder<'_> {
    /// Runs the build of the program that starts at `origin`, and keeps its trace.
    pub(super) fn traced<T>(&self, origin: &Path, build: impl FnOnce(&mut Trace) -> T) -> T {
        let mut trace = Trace::default();
        trace.reads.files.insert(origin.into());
        let built = build(&mut trace);
        self.traces
            .lock()
            .expect("no builder panicked")
            .push((origin.into(), trace));
        built
    }

    /// What the builds since the last call have read, cached and failed ones too, by their origin:
    /// a module, an outside program's file or folder, or `problems/Cargo.toml`.
    pub(crate) fn take_reads(&self) -> BTreeMap<PathBuf, Reads> {
        let traces = std::mem::take(&mut *self.traces.lock().expect("no builder panicked"));
        let ours = [
            self.archive.cache.clone(),
            self.archive.root.join(".casebook"),
        ];
        let mut all = BTreeMap::<PathBuf, Reads>::new();
        for (
            origin,
            Trace {
                reads,
                slot,
                ignored,
            },
        ) in traces
        {
            let is_users = |file: &PathBuf| {
                !is_system(file)
                    && !ignored.contains(file)
                    && !ours.iter().any(|folder| file.starts_with(folder))
            };
            let recorded = slot.iter().flat_map(|slot| sources_in(slot));
            let merged = all.entry(origin).or_default();
            merged
                .files
                .extend(reads.files.into_iter().chain(recorded).filter(is_users));
            merged.neighbours.extend(reads.neighbours);
        }
        all
    }
}

/// The `FILE` of the `FILE:LINE` with which a line of rustc, cargo or gcc opens.
fn place_in(line: &str) -> Option<&str> {
    let line = line.trim_start();
    let openings = ["--> ", "::: ", "In file included from ", "from "];
    let line = openings
        .iter()
        .find_map(|it| line.strip_prefix(it))
        .unwrap_or(line);
    let is_number = |rest: &str| rest.starts_with(|it: char| it.is_ascii_digit());
    line.match_indices(':')
        .find(|(at, _)| is_number(&line[at + 1..]))
        .map(|(at, _)| &line[..at])
}

fn missing_header(line: &str) -> Option<&str> {
    line.split_once("fatal error: ")?
        .1
        .strip_suffix(": No such file or directory")
}

fn missing_in_rust(line: &str) -> Vec<&str> {
    if let Some((_, names)) = line.split_once(", create file ") {
        return names.split('"').skip(1).step_by(2).collect();
    }
    let unread = line
        .split_once("couldn't read `")
        .and_then(|(_, rest)| rest.split_once("`: "));
    unread.map(|(name, _)| name).into_iter().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_files_in_the_words_of_compilers() {
        assert_eq!(place_in("  --> a b/m.rs:1:6"), Some("a b/m.rs"));
        assert_eq!(
            place_in("In file included from /x:y/b.c:12,"),
            Some("/x:y/b.c")
        );
        assert_eq!(place_in("error: aborting"), None);
        let gcc = "h.h:1:10: fatal error: lib/no.h: No such file or directory";
        assert_eq!(
            (place_in(gcc), missing_header(gcc)),
            (Some("h.h"), Some("lib/no.h"))
        );
        let help = r#"  = help: to create the module `m`, create file "m.rs" or "m/mod.rs""#;
        assert_eq!(missing_in_rust(help), ["m.rs", "m/mod.rs"]);
        assert_eq!(
            missing_in_rust("error: couldn't read `../k.rs`: No such file"),
            ["../k.rs"]
        );
    }
}
