//! A throwaway archive with one problem, and an engine on the fake executor, for unit tests of
//! workflows. Such tests leave it to this file to select and load the problem.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use tempfile::TempDir;

use super::{Engine, Plan, Request, Setup};
use crate::archive::Archive;
use crate::execute::fake::{FakeExecutor, Simulate};
use crate::execute::{CancelToken, ExecutorFactory};
use crate::model::{Event, LoadedProblem, Observer};
use crate::support::files::write_atomically;

const PROBLEM_ID: &str = "p";

/// Defines a language for the files `NAME.x`. Its compiler is called by the path of the source, and
/// the built program is called `NAME`.
const RUNNER_TOML: &str =
    "languages.x = { extensions = ['x'], build = ['{source}'], run = ['{class}'] }";

/// An archive in a temporary folder, with one problem whose programs are played by a function.
pub(crate) struct TestArchive {
    archive: Archive,
    backend: Box<ExecutorFactory<'static>>,
    jobs: Option<NonZeroUsize>,
    folder: TempDir,
}

impl TestArchive {
    /// Writes an archive whose one problem is described by `problem_toml`. Each `'NAME.x'` that
    /// `problem_toml` has in single quotes is created as a source file.
    ///
    /// `simulate` plays every program, and knows that of the file `NAME.x` as `NAME`. It also plays
    /// the compiler, so a program with an unknown name must end successfully.
    pub(crate) fn new(problem_toml: &str, simulate: Simulate) -> Self {
        let folder = tempfile::tempdir().unwrap();
        write_atomically(&folder.path().join("runner.toml"), RUNNER_TOML).unwrap();
        write_problem(&folder, PROBLEM_ID, problem_toml);

        Self {
            archive: Archive::open(folder.path()).unwrap(),
            backend: Box::new(move |_| Box::new(FakeExecutor(simulate))),
            jobs: Some(NonZeroUsize::MIN),
            folder,
        }
    }

    /// Adds a further problem, in the same way as [`Self::new`] writes the first.
    pub(crate) fn add_problem(&self, id: &str, problem_toml: &str) {
        write_problem(&self.folder, id, problem_toml);
    }

    /// Sets the number of workers of the engines that are made from now on. It is 1 at first.
    pub(crate) fn set_jobs(&mut self, jobs: usize) {
        self.jobs = NonZeroUsize::new(jobs);
    }

    /// Writes the file `name` in the problem's folder.
    pub(crate) fn write_problem_file(&self, name: &str, text: &str) {
        write_atomically(&problem_path(&self.folder, name), text).unwrap();
    }

    /// Returns the text of the file `name` in the problem's folder.
    pub(crate) fn read_problem_file(&self, name: &str) -> String {
        std::fs::read_to_string(problem_path(&self.folder, name)).unwrap()
    }

    /// Returns an engine that starts no process and reports its events to nobody.
    pub(crate) fn engine(&self) -> Engine<'_> {
        self.engine_with_observer(&IgnoreEvents)
    }

    pub(crate) fn engine_with_observer<'a>(&'a self, observer: &'a dyn Observer) -> Engine<'a> {
        let setup = Setup {
            jobs: self.jobs,
            wants_sandbox: false,
            ..Setup::new(self.archive.root.clone(), CancelToken::default(), observer)
        };
        Engine {
            backend: &*self.backend,
            ..Engine::new(&self.archive, setup).unwrap()
        }
    }

    /// Loads the problem as it is on disk now.
    pub(crate) fn problem(&self) -> LoadedProblem {
        self.plan().into_only_problem(&self.archive).unwrap()
    }

    /// Returns a plan that selects every case of the archive, as it is on disk now.
    pub(crate) fn plan(&self) -> Plan {
        self.select(&[])
    }

    /// Returns the plan for these filters.
    pub(crate) fn select(&self, filters: &[&str]) -> Plan {
        let request = Request {
            filters: filters.iter().map(ToString::to_string).collect(),
            ..Request::new(self.archive.root.clone())
        };
        request.select(&self.archive).unwrap()
    }
}

fn write_problem(archive_folder: &TempDir, id: &str, problem_toml: &str) {
    let folder = archive_folder.path().join("cases").join(id);
    write_atomically(&folder.join("problem.toml"), problem_toml).unwrap();
    for quoted in problem_toml.split('\'') {
        if quoted.ends_with(".x") {
            // Each source holds its own name, so that no two programs have equal sources.
            write_atomically(&folder.join(quoted), quoted).unwrap();
        }
    }
}

/// Returns the path of the file `name` in the problem's folder.
fn problem_path(archive_folder: &TempDir, name: &str) -> PathBuf {
    let cases = archive_folder.path().join("cases");
    cases.join(PROBLEM_ID).join(name)
}

struct IgnoreEvents;

impl Observer for IgnoreEvents {
    fn observe(&self, _event: Event<'_>) {}
}
