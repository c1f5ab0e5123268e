//! Opens an archive, and judges a selection of it.

use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;
use std::{panic, thread};

use super::{CaseReport, Diagnostic, IS_INITIALISED, Report};
use crate::engine::{Request, RunOptions, Setup};
use crate::execute::CancelToken;
use crate::model::{self, Event};
use crate::render::Wording;
use crate::support::paths;
use crate::{archive, support, workflows};

/// The runner gets a stack of this size, whatever the calling thread has.
const STACK_BYTES: usize = 8 << 20;

/// A folder with a `runner.toml`, `problems/` and `cases/`.
pub struct Archive {
    /// The absolute path of the folder.
    root: PathBuf,
    /// The folder of builds. It is chosen once, because `CARGO_TARGET_DIR` may be a relative path.
    cache: PathBuf,
}

/// Which problems, cases and solutions to judge. Each method does what the argument or the flag of
/// the same name does for `casebook run`, and may be repeated.
#[derive(Clone, Debug)]
pub struct Selection {
    filters: Vec<String>,
    tags: Vec<String>,
    solutions: Vec<String>,
}

/// Is told the results of a run as they come, from any thread. `()` ignores them all.
pub trait Observer: Sync {
    /// Takes the result of one case. The results come one at a time, in the order of the report.
    fn case_finished(&self, _case: &CaseReport) {}
}

impl Observer for () {}

impl Selection {
    /// Selects the main solution of every problem, on every case.
    pub fn all() -> Self {
        Self {
            filters: Vec::new(),
            tags: Vec::new(),
            solutions: Vec::new(),
        }
    }

    /// Adds a filter. Only what at least one of the filters matches is selected. A filter is an id,
    /// or text that ids contain. `ID::CASE` selects a case, or a folder of cases.
    pub fn filter(mut self, filter: impl Into<String>) -> Self {
        self.filters.push(filter.into());
        self
    }

    /// Adds a tag. Only the problems that have at least one of the tags are selected.
    pub fn tag(mut self, tag: impl Into<String>) -> Self {
        self.tags.push(tag.into());
        self
    }

    /// Judges this solution in place of the main one. It is a solution's name, or else the path of
    /// a source file. A relative path starts in the archive's folder.
    pub fn solution(mut self, solution: impl Into<String>) -> Self {
        self.solutions.push(solution.into());
        self
    }
}

impl Archive {
    /// Opens the archive whose `runner.toml` is in `folder`.
    ///
    /// It fails if that file is missing or wrong, or if [`init`](super::init) has not been called.
    pub fn open(folder: impl AsRef<Path>) -> Result<Self, Diagnostic> {
        // Without `init`, each helper process would run the caller's whole `main` again.
        if !IS_INITIALISED.load(Ordering::Relaxed) {
            let message = "call `casebook::runner::init()` at the start of `main`";
            return Err(Diagnostic::new(support::Diagnostic::new(message)));
        }
        let folder = folder.as_ref();
        ensure_is_archive(folder)?;
        let root = paths::canonical(folder)
            .map_err(|error| Diagnostic::new(support::Diagnostic::in_file(folder, error)))?;
        let archive = archive::Archive::open(&root).map_err(Diagnostic::new)?;
        Ok(Self {
            root,
            cache: archive.cache,
        })
    }

    /// Builds what has changed, and judges the selection on all cores. It reads `runner.toml` and
    /// the problems anew each time, and writes nothing in the archive but its cache of builds.
    ///
    /// It fails only if the run cannot start. A wrong file or a filter that matches nothing is one
    /// of the report's [errors](Report::errors), and the rest is still judged.
    pub fn run(
        &self,
        selection: &Selection,
        observer: &dyn Observer,
    ) -> Result<Report, Diagnostic> {
        thread::scope(|scope| {
            let runner = thread::Builder::new()
                .stack_size(STACK_BYTES)
                .spawn_scoped(scope, || self.run_on_this_thread(selection, observer))
                .map_err(|error| Diagnostic::new(support::Diagnostic::new(error)))?;
            runner
                .join()
                .unwrap_or_else(|cause| panic::resume_unwind(cause))
        })
    }

    /// Returns the archive with the settings that `runner.toml` has now. Settings that were kept
    /// from an earlier time could accept what `casebook run` rejects.
    fn read_again(&self) -> Result<archive::Archive, Diagnostic> {
        ensure_is_archive(&self.root)?;
        let mut archive = archive::Archive::open(&self.root).map_err(Diagnostic::new)?;
        archive.cache.clone_from(&self.cache);
        Ok(archive)
    }

    fn run_on_this_thread(
        &self,
        selection: &Selection,
        observer: &dyn Observer,
    ) -> Result<Report, Diagnostic> {
        let root = &self.root;
        let archive = self.read_again()?;
        let request = Request {
            filters: selection.filters.clone(),
            tags: selection.tags.clone(),
            solutions: selection.solutions.clone(),
            ..Request::new(root.clone())
        };
        let forwarder = Forwarder {
            observer,
            wording: Wording::default(),
        };
        let setup = Setup::new(root.clone(), CancelToken::default(), &forwarder);
        match workflows::run::run(&archive, &request, setup, RunOptions::default()) {
            Ok(results) => Ok(Report::of_run(&results, &forwarder.wording)),
            Err(error) => Err(Diagnostic::new(error.into())),
        }
    }
}

/// Fails if `folder` has no `runner.toml`.
fn ensure_is_archive(folder: &Path) -> Result<(), Diagnostic> {
    if folder.join(archive::MARKER).exists() {
        return Ok(());
    }
    let message = "this is not an archive, since it has no runner.toml; \
                   make one with `casebook init DIR`";
    Err(Diagnostic::new(support::Diagnostic::in_file(
        folder, message,
    )))
}

/// Takes the engine's events, and passes the results among them on to the caller's observer.
struct Forwarder<'a> {
    observer: &'a dyn Observer,
    wording: Wording,
}

impl model::Observer for Forwarder<'_> {
    fn observe(&self, event: Event<'_>) {
        if let Event::CaseFinished { result } = event {
            self.observer.case_finished(&self.wording.case(result));
        }
    }
}
