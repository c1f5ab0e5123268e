//! Flags that several commands share.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::archive::Archive;
use crate::archive::config::Defaults;
use crate::archive::problem::{Overrides, Problem};
use crate::archive::units::{Memory, Time, positive};
use crate::build::Profile;
use crate::execute::Cancel;
use crate::pipeline::{Pipeline, RunOptions};
use crate::plan::{self, Plan, Selection, Shard};
use crate::text;

/// Which problems and cases.
#[derive(Clone, Default, clap::Args)]
pub(super) struct Select {
    /// An exact id, or text that ids contain; FILTER::CASE narrows to a case or a folder of cases
    #[arg(value_name = "FILTER")]
    pub filters: Vec<String>,
    /// Only problems with this tag; repeat it for any of several
    #[arg(long = "tag", value_name = "TAG")]
    pub tags: Vec<String>,
    /// Only part K of N of the problems
    #[arg(long, value_name = "K/N")]
    pub shard: Option<Shard>,
}

impl Select {
    /// With no filter, a command inside a problem's folder means that problem.
    pub(super) fn selection(&self, archive: &Archive, overrides: Overrides) -> Selection {
        let mut filters = self.filters.clone();
        if filters.is_empty() && self.tags.is_empty() {
            filters.extend(plan::here(archive));
        }
        Selection { filters, tags: self.tags.clone(), shard: self.shard, overrides }
    }

    pub(super) fn plan(&self, archive: &Archive, overrides: Overrides) -> Result<Plan> {
        Plan::new(archive, &self.selection(archive, overrides))
    }
}

/// The one problem that a command is about.
#[derive(Clone, clap::Args)]
pub(super) struct OneProblem {
    /// The problem [default: the one whose folder this is]
    id: Option<String>,
}

impl OneProblem {
    pub(super) fn load(&self, archive: &Archive, overrides: &Overrides) -> Result<Problem> {
        let id = self.id.clone().or_else(|| plan::here(archive));
        let id = id.context("give the problem's id after the command, or run it in cases/ID/")?;
        plan::one(archive, &id, overrides)
    }
}

/// Limits that override every file's.
#[derive(Clone, Default, clap::Args)]
pub(super) struct LimitFlags {
    /// CPU time for each case, such as 2, 1.5s or 1500ms
    #[arg(long, value_name = "TIME")]
    pub time_limit: Option<Time>,
    /// Peak memory for each case, such as 256 or 1GiB
    #[arg(long, value_name = "SIZE")]
    pub memory_limit: Option<Memory>,
}

impl LimitFlags {
    pub(super) fn overrides(&self) -> Overrides {
        let settings = Defaults {
            time_limit: self.time_limit,
            memory_limit: self.memory_limit,
            ..Defaults::default()
        };
        Overrides { cases: None, settings }
    }

    /// Options under which a failure's `rerun` command repeats these flags and the engine's.
    pub(super) fn run_options(&self, global: &super::Global, engine: &Engine) -> RunOptions {
        let time =
            self.time_limit.map(|limit| format!("--time-limit={}", text::time_limit(limit.0)));
        let memory = self
            .memory_limit
            .map(|limit| format!("--memory-limit={}", limit.0 as f64 / f64::from(1 << 20)));
        let limits = time.into_iter().chain(memory).map(|flag| flag.replace(' ', ""));
        let flags = limits.chain(engine.checked.then(|| "--checked".into())).collect();
        RunOptions { flags, ..global.run_options() }
    }
}

/// How to build, and how much to run at once.
#[derive(Clone, Default, clap::Args)]
pub(super) struct Engine {
    /// How many builds or cases run at once [default: the number of cores]
    #[arg(short, long, value_name = "N", value_parser = positive)]
    pub jobs: Option<NonZeroUsize>,
    /// Build with overflow checks and debug assertions
    #[arg(long)]
    pub checked: bool,
}

impl Engine {
    pub(super) fn pipeline<'a>(&self, archive: &'a Archive, cancel: &Cancel) -> Pipeline<'a> {
        let profile = if self.checked { Profile::Checked } else { Profile::Judged };
        Pipeline::new(archive, profile, self.jobs, cancel)
    }
}

/// What `run` and `bench` judge, and under which limits.
#[derive(Clone, Default, clap::Args)]
pub(super) struct Work {
    #[command(flatten)]
    pub select: Select,
    /// Judge this solution in place of the main one: a name, or else a source file; may be repeated
    #[arg(long = "solution", value_name = "NAME|FILE")]
    pub solutions: Vec<String>,
    /// Take the cases from this folder, with the problem's own limits and checker
    #[arg(long, value_name = "DIR")]
    pub cases: Option<PathBuf>,
    #[command(flatten)]
    pub limits: LimitFlags,
}

impl Work {
    /// The archive, or a stand-in where files are to be judged outside of one.
    pub(super) fn archive(&self) -> Result<Archive> {
        match Archive::find()? {
            Some(archive) => Ok(archive),
            None if !self.solutions.is_empty() => Archive::loose(),
            None => Archive::current(),
        }
    }

    pub(super) fn plan(&self, archive: &Archive) -> Result<Plan> {
        let cases = self.cases.as_ref().map(std::path::absolute).transpose()?;
        let selection =
            self.select.selection(archive, Overrides { cases, ..self.limits.overrides() });
        // A file and a folder of cases need no problem, in an archive or out of one.
        let only_files = self.cases.is_some()
            && !self.solutions.is_empty()
            && self.solutions.iter().all(|solution| PathBuf::from(solution).exists())
            && selection.filters.iter().all(|filter| self.names_the_folder(filter, archive))
            && selection.tags.is_empty();
        if only_files || !archive.root.join(crate::archive::MARKER).exists() {
            Plan::loose(archive, &selection)
        } else {
            Plan::new(archive, &selection)
        }
    }

    /// Whether a filter is about the folder of `--cases`: `::CASE`, or `FOLDER::CASE` as a report
    /// prints it, unless that is a problem's id.
    fn names_the_folder(&self, filter: &str, archive: &Archive) -> bool {
        let Some((id, _)) = filter.split_once("::") else { return false };
        let folder = self.cases.as_ref().and_then(|cases| cases.canonicalize().ok());
        let is_problem = || archive.entries().0.iter().any(|entry| entry.id == id);
        id.is_empty() || (folder.is_some_and(|folder| folder.ends_with(id)) && !is_problem())
    }

    /// Options under which a failure's `rerun` command repeats these flags.
    pub(super) fn run_options(&self, global: &super::Global, engine: &Engine) -> RunOptions {
        let cases = self
            .cases
            .iter()
            .flat_map(|cases| ["--cases".into(), cases.to_string_lossy().into_owned()]);
        let options = self.limits.run_options(global, engine);
        RunOptions { flags: cases.chain(options.flags).collect(), ..options }
    }
}
