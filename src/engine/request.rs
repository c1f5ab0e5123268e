//! What the user asked for, and where: in an archive, in a problem's folder, or among loose files.

use std::path::{self, Path, PathBuf};

use anyhow::Result;

use super::{Plan, select};
use crate::archive::{Archive, Overrides};
use crate::model::Shard;
use crate::support::{paths, text};

/// Which problems, cases and solutions a command is about.
#[derive(Clone)]
pub(crate) struct Request {
    /// The absolute folder in which the user gave the command. Relative paths start there.
    pub folder: PathBuf,
    /// Each is `TEXT` or `TEXT::CASE`. With none, every problem is selected.
    pub filters: Vec<String>,
    /// If any tags are given, a problem needs one of them.
    pub tags: Vec<String>,
    pub shard: Option<Shard>,
    pub overrides: Overrides,
    /// Each is a solution's name, or else a file.
    pub solutions: Vec<String>,
    pub count: ProblemCount,
}

/// How many problems a command takes.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum ProblemCount {
    Any,
    /// The command takes one whole problem, so a filter must match only one, and name no case.
    One,
}

impl Request {
    /// Returns the request of a command that is given in `folder`, with no arguments.
    pub(crate) fn new(folder: PathBuf) -> Self {
        Self {
            folder,
            filters: Vec::new(),
            tags: Vec::new(),
            shard: None,
            overrides: Overrides::default(),
            solutions: Vec::new(),
            count: ProblemCount::Any,
        }
    }

    /// Opens the archive that holds the request's folder. If there is none, the files among the
    /// request's solutions can still be judged, in an archive that is only that folder.
    pub(crate) fn archive(&self) -> Result<Archive> {
        if self.solutions.is_empty() {
            return Archive::around(&self.folder);
        }
        match Archive::find(&self.folder)? {
            Some(archive) => Ok(archive),
            None => Archive::loose(&self.folder),
        }
    }

    /// Reads the problems that the request matches, each with only its selected cases.
    pub(crate) fn select(&self, archive: &Archive) -> Result<Plan> {
        let mut request = self.clone();
        // With no filter, a command inside a problem's folder means that problem.
        if self.filters.is_empty()
            && self.tags.is_empty()
            && let Some(id) = problem_around(&self.folder, archive)
        {
            request.filters.push(id);
        }
        if let Some(cases) = &self.overrides.cases {
            request.overrides.cases = Some(self.resolve(cases));
        }

        let mut plan = if !archive.has_runner_toml() || request.is_about_loose_files(archive) {
            select::folder_of_cases(archive, &request)?
        } else {
            select::problems_of_archive(archive, &request)?
        };
        self.offer_modules_to_all_parts(&mut plan, archive);
        Ok(plan)
    }

    /// Tells each problem with parts of the modules among the solutions that name none of its parts.
    fn offer_modules_to_all_parts(&self, plan: &mut Plan, archive: &Archive) {
        for name in &self.solutions {
            if !archive.is_module_file(&self.resolve(name)) {
                continue;
            }
            for loaded in &mut plan.problems {
                let problem = &mut loaded.shared;
                if !problem.parts.is_empty() && problem.part_of(name).is_err() {
                    problem.modules_for_all_parts.push(name.clone());
                }
            }
        }
    }

    /// Whether some filter names a case or a folder of cases, and not only a problem.
    pub(crate) fn names_cases(&self) -> bool {
        self.filters.iter().any(|filter| filter.contains("::"))
    }

    /// Returns the absolute form of a path that the user gave.
    pub(crate) fn resolve(&self, path: impl AsRef<Path>) -> PathBuf {
        let joined = self.folder.join(path);
        // This removes each `.` from the path. It reads no current folder, as the path is absolute.
        path::absolute(&joined).unwrap_or(joined)
    }

    /// Whether the request gives only files and a folder of cases, and so needs no problem.
    fn is_about_loose_files(&self, archive: &Archive) -> bool {
        let Some(cases) = &self.overrides.cases else {
            return false;
        };
        let is_file = |solution: &String| self.folder.join(solution).exists();
        self.tags.is_empty()
            && !self.solutions.is_empty()
            && self.solutions.iter().all(is_file)
            && self
                .filters
                .iter()
                .all(|filter| names_case_in(cases, filter, archive))
    }
}

/// Whether a filter names a case in the folder of `--cases`. It does so as `::CASE`, or as a report
/// prints it, `FOLDER::CASE`, unless `FOLDER` is also a problem's id.
fn names_case_in(cases_folder: &Path, filter: &str, archive: &Archive) -> bool {
    let Some((id, _)) = filter.split_once("::") else {
        return false;
    };
    if id.is_empty() {
        return true;
    }
    if !paths::canonical(cases_folder).is_ok_and(|folder| folder.ends_with(id)) {
        return false;
    }
    let (entries, _) = archive.entries();
    !entries.iter().any(|entry| entry.id == id)
}

/// Returns the id of the problem whose case directory or module folder holds `folder`.
fn problem_around(folder: &Path, archive: &Archive) -> Option<String> {
    let inner_path = folder
        .strip_prefix(archive.cases_dir())
        .or_else(|_| folder.strip_prefix(archive.problems_dir()))
        .ok()?;
    let inner_path = paths::with_forward_slashes(inner_path);
    if inner_path.is_empty() {
        return None;
    }
    let (entries, _) = archive.entries();
    let mut ids = entries.into_iter().map(|entry| entry.id);
    ids.find(|id| text::is_within(&inner_path, id))
}
