//! What the user asked for, and where: in an archive, in a problem's folder, or among loose files.

use std::env;
use std::path::Path;

use anyhow::{Context, Result};

use super::plan::{self, Plan};
use crate::archive::{Archive, Overrides};
use crate::model::{Problem, Shard};
use crate::support::{paths, text};

#[derive(Clone, Default)]
pub(crate) struct Request {
    /// Each is `TEXT` or `TEXT::CASE`. With none, every problem.
    pub filters: Vec<String>,
    /// A problem needs one of these, if any are given.
    pub tags: Vec<String>,
    pub shard: Option<Shard>,
    pub overrides: Overrides,
    /// Each is a solution's name, or else a file.
    pub solutions: Vec<String>,
}

impl Request {
    /// The archive, or a stand-in where files are to be judged outside of one.
    pub(crate) fn archive(&self) -> Result<Archive> {
        match Archive::find()? {
            Some(archive) => Ok(archive),
            None if !self.solutions.is_empty() => Archive::loose(),
            None => Archive::current(),
        }
    }

    /// With no filter, a command inside a problem's folder means that problem.
    pub(crate) fn plan(&self, archive: &Archive) -> Result<Plan> {
        let mut request = self.clone();
        if self.filters.is_empty() && self.tags.is_empty() {
            request.filters.extend(here(archive));
        }
        request.overrides.cases = self
            .overrides
            .cases
            .as_ref()
            .map(std::path::absolute)
            .transpose()?;
        // A file and a folder of cases need no problem, in an archive or out of one.
        let only_files = self.overrides.cases.is_some()
            && !self.solutions.is_empty()
            && self
                .solutions
                .iter()
                .all(|solution| Path::new(solution).exists())
            && request
                .filters
                .iter()
                .all(|filter| self.names_the_folder(filter, archive))
            && self.tags.is_empty();
        if only_files || !archive.is_real() {
            Plan::loose(archive, &request)
        } else {
            Plan::new(archive, &request)
        }
    }

    /// The one problem that is selected, with the cases that are.
    pub(crate) fn one_problem(&self, archive: &Archive) -> Result<Problem> {
        let Plan {
            mut problems,
            errors,
            ..
        } = self.plan(archive)?;
        errors
            .into_iter()
            .next()
            .map_or(Ok(()), |error| Err(error.within(&archive.root)))?;
        let count = problems.len();
        problems.pop().filter(|_| count == 1).with_context(|| {
            format!("this command needs one case, but {count} problems are selected; name it as ID::CASE")
        })
    }

    /// Whether a filter is about the folder of `--cases`: `::CASE`, or `FOLDER::CASE` as a report
    /// prints it, unless that is a problem's id.
    fn names_the_folder(&self, filter: &str, archive: &Archive) -> bool {
        let Some((id, _)) = filter.split_once("::") else {
            return false;
        };
        let folder = self
            .overrides
            .cases
            .as_ref()
            .and_then(|cases| paths::real(cases).ok());
        let is_problem = || archive.entries().0.iter().any(|entry| entry.id == id);
        id.is_empty() || (folder.is_some_and(|folder| folder.ends_with(id)) && !is_problem())
    }
}

/// The one problem that `id` matches, or else the one whose folder this is.
pub(crate) fn one_problem(
    archive: &Archive,
    id: Option<&str>,
    overrides: &Overrides,
) -> Result<Problem> {
    let id = id.map(String::from).or_else(|| here(archive));
    plan::one(
        archive,
        &id.context("give the problem's id after the command, or run it in cases/ID/")?,
        overrides,
    )
}

/// The problem whose case directory or module folder holds the current folder.
fn here(archive: &Archive) -> Option<String> {
    let here = env::current_dir().ok()?;
    let inner = [archive.cases_dir(), archive.problems_dir()]
        .iter()
        .find_map(|top| here.strip_prefix(top).ok())?;
    let inner = Some(paths::slashed(inner)).filter(|inner| !inner.is_empty())?;
    archive
        .entries()
        .0
        .into_iter()
        .map(|entry| entry.id)
        .find(|id| text::is_within(&inner, id))
}
