//! Turns sources into programs: a plug-in for each module, and outside programs in any language.

mod cache;
mod java;
mod kit;
mod languages;
mod local;
mod outside;
mod plugin;
mod reads;
mod recipe;
mod tool;

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::sync::{Mutex, OnceLock};

pub(crate) use self::kit::{Generator, Helper, Kit, MAIN, Part, Solution};
pub(crate) use self::languages::{built_in_language, is_entry_point, is_header};
pub(crate) use self::reads::Reads;
use self::reads::Trace;
use self::recipe::Recipe;
pub(crate) use self::recipe::wrap_rustc;
use crate::archive::Archive;
use crate::archive::problem::Problem;
use crate::execute::{Program, Worker};
use crate::fault::Fault;

/// How solutions are compiled. Both are optimised.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Profile {
    /// As a judge would.
    #[default]
    Judged,
    /// With overflow checks and debug assertions.
    Checked,
}

impl Profile {
    fn name(self) -> &'static str {
        match self {
            Self::Judged => "casebook",
            Self::Checked => "casebook-checked",
        }
    }

    /// All that bears on verdicts and timings, so that no profile of the archive's can change them.
    fn cargo_settings(self) -> Vec<String> {
        let checked = self == Self::Checked;
        let (debug, strip) =
            if checked { ("'line-tables-only'", "'none'") } else { ("false", "'debuginfo'") };
        let fixed = [
            "inherits='release'",
            "opt-level=3",
            "lto=false",
            "incremental=false",
            "panic='unwind'",
        ];
        let varying = [
            format!("overflow-checks={checked}"),
            format!("debug-assertions={checked}"),
            format!("debug={debug}"),
            format!("strip={strip}"),
        ];
        fixed.map(String::from).into_iter().chain(varying).collect()
    }
}

/// Why there is no program.
#[derive(Clone, Debug)]
pub(crate) enum BuildError {
    /// The compiler refused the source, in these words.
    Compile(String),
    /// Something else stands in the way, such as a missing compiler.
    Setup(Fault),
    /// The problem has no solution of the name that was asked for.
    NoSuchSolution(Fault),
    Interrupted,
}

impl BuildError {
    /// The error to report, unless a verdict says it all.
    pub(crate) fn fault(self) -> Option<Fault> {
        match self {
            Self::Setup(fault) | Self::NoSuchSolution(fault) => Some(fault),
            Self::Compile(_) | Self::Interrupted => None,
        }
    }
}

impl From<anyhow::Error> for BuildError {
    fn from(error: anyhow::Error) -> Self {
        Self::Setup(Fault::new(error))
    }
}

impl fmt::Display for BuildError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Compile(words) => {
                write!(formatter, "it does not compile:\n{}", crate::text::abridge(words, 40))
            }
            Self::Setup(fault) | Self::NoSuchSolution(fault) => fault.fmt(formatter),
            Self::Interrupted => formatter.write_str("interrupted"),
        }
    }
}

impl std::error::Error for BuildError {}

/// Builds what has changed, once, for any number of threads.
pub(crate) struct Builder<'a> {
    pub archive: &'a Archive,
    pub profile: Profile,
    recipe: OnceLock<Result<Recipe, BuildError>>,
    /// The real interpreter of each language that has been asked for it.
    located: Mutex<BTreeMap<String, Option<PathBuf>>>,
    warnings: Mutex<Vec<Fault>>,
    traces: Mutex<Vec<(PathBuf, Trace)>>,
}

impl<'a> Builder<'a> {
    pub(crate) fn new(archive: &'a Archive, profile: Profile) -> Self {
        Self {
            archive,
            profile,
            recipe: OnceLock::new(),
            located: Mutex::default(),
            warnings: Mutex::default(),
            traces: Mutex::default(),
        }
    }

    /// Builds the problem's module, if it has one, and gathers its parts.
    pub(crate) fn kit(&self, worker: &Worker, problem: &Problem) -> Result<Kit, BuildError> {
        let plugin = problem
            .module
            .as_ref()
            .map(|module| {
                self.traced(module, |trace| self.plugin(worker, &problem.id, module, trace))
            })
            .transpose()?;
        if let Some(module) =
            problem.module.as_ref().filter(|_| plugin.iter().all(|it| it.offers.is_empty()))
        {
            let message = "this module registers nothing; add `register!(YourSolution);`, \
                           or start its name with `_` if it is no problem";
            return Err(BuildError::Setup(Fault::in_file(module, message)));
        }
        Kit::assemble(problem, plugin).map_err(BuildError::Setup)
    }

    pub(crate) fn program<'p>(
        &self,
        worker: &Worker,
        part: &'p Part,
    ) -> Result<&'p Program, BuildError> {
        let build = || self.traced(&part.source.path, |it| self.outside(worker, &part.source, it));
        part.built.get_or_init(build).as_ref().map_err(Clone::clone)
    }

    /// How modules are compiled in this archive.
    pub(crate) fn recipe(&self, worker: &Worker) -> Result<&Recipe, BuildError> {
        let recipe = self.recipe.get_or_init(|| {
            let manifest = self.archive.problems_dir().join("Cargo.toml");
            self.traced(&manifest, |trace| {
                Recipe::obtain(worker, self.archive, self.profile, trace)
            })
        });
        recipe.as_ref().map_err(Clone::clone)
    }

    /// Whether cargo was asked and failed, so that no module can be built.
    pub(crate) fn has_no_recipe(&self) -> bool {
        self.recipe.get().is_some_and(Result::is_err)
    }

    /// What compilers have warned of since the last call.
    pub(crate) fn take_warnings(&self) -> Vec<Fault> {
        std::mem::take(&mut self.warnings.lock().expect("no builder panicked"))
    }

    fn warn(&self, warning: Fault) {
        self.warnings.lock().expect("no builder panicked").push(warning);
    }
}
