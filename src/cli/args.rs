//! Flags that several commands share.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::Result;

use super::Session;
use crate::archive::{Archive, Overrides};
use crate::build::Profile;
use crate::engine::{self, Engine, Request, Setup};
use crate::model::units::{Amount, Memory, Time};
use crate::model::{Ending, MAIN, Problem, Settings, Shard, Tolerance, Variables};
use crate::render::{Format, ReportKind, flag, text};
use clap::builder::{PossibleValuesParser, TypedValueParser};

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
    pub(super) fn request(&self, overrides: Overrides) -> Request {
        Request {
            filters: self.filters.clone(),
            tags: self.tags.clone(),
            shard: self.shard,
            overrides,
            solutions: Vec::new(),
        }
    }
}

/// The one problem that a command is about.
#[derive(Clone, clap::Args)]
pub(super) struct OneProblem {
    /// The problem [default: the one whose folder this is]
    pub id: Option<String>,
}

impl OneProblem {
    pub(super) fn load(&self, archive: &Archive, overrides: &Overrides) -> Result<Problem> {
        engine::one_problem(archive, self.id.as_deref(), overrides)
    }
}

/// One solution on one case.
#[derive(Clone, clap::Args)]
pub(super) struct OneCase {
    /// The problem and its case; inside cases/ID/ or with --cases, ::CASE will do
    #[arg(value_name = "ID::CASE")]
    pub case: Option<String>,
    /// Take this solution in place of the main one: a name, or else a source file
    #[arg(long, value_name = "NAME|FILE")]
    solution: Option<String>,
    /// Take the case from this folder
    #[arg(long, value_name = "DIR")]
    cases: Option<PathBuf>,
}

impl OneCase {
    pub(super) fn request(&self, overrides: Overrides) -> Request {
        Request {
            filters: self.case.iter().cloned().collect(),
            solutions: self.solution.iter().cloned().collect(),
            overrides: Overrides {
                cases: self.cases.clone(),
                ..overrides
            },
            ..Request::default()
        }
    }

    pub(super) fn solution(&self) -> &str {
        self.solution.as_deref().unwrap_or(MAIN)
    }
}

/// How outputs are compared, whatever the files say.
#[derive(Clone, Default, clap::Args)]
pub(super) struct CompareFlags {
    /// Accept numbers within this absolute or relative error, such as 1e-6
    #[arg(long, value_name = "ERROR", value_parser = error_bound)]
    tolerance: Option<f64>,
    /// Accept letters in either case
    #[arg(long)]
    ignore_case: bool,
}

impl CompareFlags {
    pub(super) fn over(&self, mut overrides: Overrides) -> Overrides {
        let Self {
            tolerance: both,
            ignore_case,
        } = *self;
        overrides.settings.tolerance = both.map(|_| Tolerance {
            absolute: both,
            relative: both,
        });
        overrides.settings.ignore_case = ignore_case.then_some(true);
        overrides
    }

    /// These flags, as a failure's `rerun` command repeats them.
    pub(super) fn repeated(&self) -> impl Iterator<Item = String> {
        let tolerance = self.tolerance.map(|error| format!("--tolerance={error:e}"));
        tolerance
            .into_iter()
            .chain(self.ignore_case.then(|| "--ignore-case".into()))
    }
}

fn error_bound(text: &str) -> Result<f64, String> {
    let Ok(Amount(bound)) = text.parse() else {
        return Err("write a number that is not negative, such as 1e-6".into());
    };
    match (Tolerance {
        absolute: Some(bound),
        relative: Some(bound),
    })
    .slip()
    {
        Some(slip) => Err(slip),
        None => Ok(bound),
    }
}

/// Variables for solutions.
#[derive(Clone, Default, clap::Args)]
pub(super) struct EnvFlag {
    /// Set an environment variable for solutions; may be repeated
    #[arg(long = "env", value_name = "NAME=VALUE")]
    variables: Vec<Variables>,
}

impl EnvFlag {
    pub(super) fn overrides(&self) -> Overrides {
        let env = self
            .variables
            .iter()
            .cloned()
            .reduce(|earlier, later| later.or(&earlier));
        Overrides {
            cases: None,
            settings: Settings {
                env,
                ..Settings::default()
            },
        }
    }
}

/// Limits and variables that override every file's.
#[derive(Clone, Default, clap::Args)]
pub(super) struct LimitFlags {
    /// CPU time for each case, such as 2, 1.5s or 1500ms
    #[arg(long, value_name = "TIME")]
    pub time_limit: Option<Time>,
    /// Peak memory for each case, such as 256 or 1GiB
    #[arg(long, value_name = "SIZE")]
    pub memory_limit: Option<Memory>,
    #[command(flatten)]
    pub env: EnvFlag,
}

impl LimitFlags {
    pub(super) fn overrides(&self) -> Overrides {
        let mut overrides = self.env.overrides();
        overrides.settings.time_limit = self.time_limit;
        overrides.settings.memory_limit = self.memory_limit;
        overrides
    }

    /// These flags and that of the build, as a failure's `rerun` command repeats them.
    pub(super) fn repeated(&self, build: &BuildFlags) -> Vec<String> {
        let time = self
            .time_limit
            .map(|limit| format!("--time-limit={}", text::time_limit(limit.0)).replace(' ', ""));
        let memory = self
            .memory_limit
            .map(|limit| format!("--memory-limit={}", limit.0 as f64 / f64::from(1 << 20)));
        let mut flags: Vec<String> = time.into_iter().chain(memory).collect();
        for (name, value) in self.env.variables.iter().flat_map(|variables| &variables.0) {
            flags.push(format!("--env={name}={value}"));
        }
        flags.extend(build.checked.then(|| "--checked".into()));
        flags.extend(build.sandbox.no_sandbox.then(|| "--no-sandbox".into()));
        flags
    }
}

/// Whether programs are confined.
#[derive(Clone, Copy, Default, clap::Args)]
pub(super) struct SandboxFlag {
    /// Give programs your own rights and variables; only for code that you trust
    #[arg(long)]
    no_sandbox: bool,
}

impl SandboxFlag {
    /// The flags of a command that has no other of them.
    pub(super) fn alone(self) -> BuildFlags {
        BuildFlags {
            sandbox: self,
            ..BuildFlags::default()
        }
    }
}

/// How to build, and how much to run at once.
#[derive(Clone, Default, clap::Args)]
pub(super) struct BuildFlags {
    /// How many builds or cases run at once [default: the number of cores]
    #[arg(short, long, value_name = "N", value_parser = positive)]
    pub jobs: Option<NonZeroUsize>,
    /// Build with overflow checks, sanitizers and backtraces
    #[arg(long)]
    pub checked: bool,
    #[command(flatten)]
    pub sandbox: SandboxFlag,
}

impl BuildFlags {
    pub(super) fn setup<'a>(&self, session: &'a Session) -> Setup<'a> {
        let profile = if self.checked {
            Profile::Checked
        } else {
            Profile::Judged
        };
        Setup {
            profile,
            jobs: self.jobs,
            overtime: false,
            outputs: None,
            wants_sandbox: !self.sandbox.no_sandbox,
            cancel: session.cancel.clone(),
            observer: &session.reporter,
        }
    }

    pub(super) fn engine<'a>(
        &self,
        archive: &'a Archive,
        session: &'a Session,
    ) -> Result<Engine<'a>> {
        Engine::new(archive, self.setup(session))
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
    #[command(flatten)]
    pub compare: CompareFlags,
}

impl Work {
    pub(super) fn request(&self) -> Request {
        let overrides = Overrides {
            cases: self.cases.clone(),
            ..self.compare.over(self.limits.overrides())
        };
        Request {
            solutions: self.solutions.clone(),
            ..self.select.request(overrides)
        }
    }

    /// These flags, as a failure's `rerun` command repeats them.
    pub(super) fn repeated(&self, build: &BuildFlags) -> Vec<String> {
        let cases = self
            .cases
            .iter()
            .flat_map(|cases| flag("--cases", &cases.to_string_lossy()));
        cases
            .chain(self.limits.repeated(build))
            .chain(self.compare.repeated())
            .collect()
    }
}

/// Whether groups end at their first failure.
#[derive(Clone, Copy, Default, clap::Args)]
pub(super) struct GroupFlag {
    /// Skip the rest of a group after a failure that settles its points
    #[arg(long)]
    group_fail_fast: bool,
}

impl GroupFlag {
    pub(super) fn ending(self) -> Option<Ending> {
        self.group_fail_fast.then_some(Ending::Eagerly)
    }
}

/// Returns the parser of `--format` for a command with this kind of report. It accepts the formats
/// that are registered for that kind.
pub(super) fn formats(kind: ReportKind) -> impl TypedValueParser<Value = &'static Format> {
    PossibleValuesParser::new(Format::names_for(kind))
        .map(|name| Format::named(&name).expect("each possible value is a format"))
}

pub(super) fn positive(text: &str) -> Result<NonZeroUsize, &'static str> {
    text.parse()
        .map_err(|_| "write a whole number that is 1 or more")
}
