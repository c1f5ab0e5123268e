//! Flags that several commands share.
//!
//! A failure's report suggests a command that judges the one case again. Each `flags_to_repeat`
//! method here returns the flags that such a command has to repeat.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::Session;
use crate::archive::{Archive, Overrides};
use crate::build::Profile;
use crate::engine::{ProblemCount, Request, Setup};
use crate::model::units::{Amount, Memory, Time};
use crate::model::{CutoffPolicy, LoadedProblem, MAIN, Settings, Shard, Tolerance, Variables};
use crate::render::{Format, ReportKind, flag};

/// Which problems and cases a command is about.
#[derive(clap::Args)]
pub(super) struct SelectFlags {
    /// A problem's id, or a part of an id; FILTER::CASE selects only a case or a folder of cases
    #[arg(value_name = "FILTER")]
    pub filters: Vec<String>,
    /// Only problems with this tag; if repeated, problems with any of the tags
    #[arg(long = "tag", value_name = "TAG")]
    tags: Vec<String>,
    /// Split the problems into N shards, and select only shard K
    #[arg(long, value_name = "K/N")]
    pub shard: Option<Shard>,
}

impl SelectFlags {
    pub(super) fn request(&self, session: &Session) -> Result<Request> {
        Ok(Request {
            filters: self.filters.clone(),
            tags: self.tags.clone(),
            shard: self.shard,
            ..session.request()?
        })
    }
}

/// The one problem that a command is about.
#[derive(clap::Args)]
pub(super) struct OneProblem {
    /// The problem [default: the problem of the current folder]
    pub id: Option<String>,
}

impl OneProblem {
    pub(super) fn request(&self, session: &Session) -> Result<Request> {
        let mut request = session.request()?;
        request.count = ProblemCount::One;
        if let Some(id) = &self.id {
            request.filters.push(id.clone());
        }
        Ok(request)
    }

    /// Reads the problem as its files describe it.
    pub(super) fn load(&self, archive: &Archive, session: &Session) -> Result<LoadedProblem> {
        let plan = self.request(session)?.select(archive)?;
        plan.into_only_problem(archive)
    }
}

/// The one solution and the one case that a command is about.
#[derive(clap::Args)]
pub(super) struct OneCase {
    /// The problem and its case; inside cases/ID/ or with --cases, ::CASE is enough
    #[arg(value_name = "ID::CASE")]
    pub case: Option<String>,
    /// Use this solution instead of the main one: a name or a source file
    #[arg(long, value_name = "NAME|FILE")]
    solution: Option<String>,
    /// Read the case from this folder
    #[arg(long, value_name = "DIR")]
    cases: Option<PathBuf>,
}

impl OneCase {
    /// Returns the request for the case, in which `settings` override those of every file.
    pub(super) fn request(&self, settings: Settings, session: &Session) -> Result<Request> {
        let mut request = session.request()?;
        request.overrides = Overrides {
            cases: self.cases.clone(),
            settings,
        };
        if let Some(filter) = &self.case {
            request.filters.push(filter.clone());
        }
        if let Some(solution) = &self.solution {
            request.solutions.push(solution.clone());
        }
        Ok(request)
    }

    pub(super) fn solution(&self) -> &str {
        self.solution.as_deref().unwrap_or(MAIN)
    }
}

/// How outputs are compared, whatever the files say.
#[derive(clap::Args)]
pub(super) struct CompareFlags {
    /// Accept numbers within this absolute or relative error, such as 1e-6
    #[arg(long, value_name = "ERROR", value_parser = parse_tolerance)]
    tolerance: Option<f64>,
    /// Treat upper-case and lower-case letters as equal
    #[arg(long)]
    ignore_case: bool,
}

impl CompareFlags {
    pub(super) fn settings(&self) -> Settings {
        let mut settings = Settings {
            tolerance: self.tolerance.map(absolute_or_relative),
            ..Settings::default()
        };
        if self.ignore_case {
            settings.ignore_case = Some(true);
        }
        settings
    }

    pub(super) fn flags_to_repeat(&self) -> Vec<String> {
        let mut flags = Vec::new();
        if let Some(error) = self.tolerance {
            flags.push(format!("--tolerance={error:e}"));
        }
        if self.ignore_case {
            flags.push("--ignore-case".into());
        }
        flags
    }
}

fn absolute_or_relative(error: f64) -> Tolerance {
    Tolerance {
        absolute: Some(error),
        relative: Some(error),
    }
}

/// Reads the value of `--tolerance`, and refuses one so large that it must be a mistake.
fn parse_tolerance(text: &str) -> Result<f64, String> {
    let Ok(Amount(error)) = text.parse() else {
        return Err("write a number that is not negative, such as 1e-6".into());
    };
    match absolute_or_relative(error).typo_warning() {
        Some(message) => Err(message),
        None => Ok(error),
    }
}

/// Variables for solutions.
#[derive(clap::Args)]
pub(super) struct EnvFlag {
    /// Set an environment variable for solutions; may be repeated
    #[arg(long = "env", value_name = "NAME=VALUE")]
    variables: Vec<Variables>,
}

impl EnvFlag {
    pub(super) fn settings(&self) -> Settings {
        // If a name is given twice, its later value wins.
        let variables = self.variables.iter().cloned();
        Settings {
            env: variables.reduce(|earlier, later| later.or(&earlier)),
            ..Settings::default()
        }
    }

    fn flags_to_repeat(&self) -> Vec<String> {
        let mut flags = Vec::new();
        for Variables(variables) in &self.variables {
            for (name, value) in variables {
                flags.push(format!("--env={name}={value}"));
            }
        }
        flags
    }
}

/// Limits and variables that override those of every file.
#[derive(clap::Args)]
pub(super) struct LimitFlags {
    /// CPU time for each case, such as 2, 1.5s or 1500ms
    #[arg(long, value_name = "TIME")]
    time_limit: Option<Time>,
    /// Peak memory for each case, such as 256 or 1GiB
    #[arg(long, value_name = "SIZE")]
    memory_limit: Option<Memory>,
    #[command(flatten)]
    env: EnvFlag,
}

impl LimitFlags {
    pub(super) fn settings(&self) -> Settings {
        Settings {
            time_limit: self.time_limit,
            memory_limit: self.memory_limit,
            ..self.env.settings()
        }
    }

    pub(super) fn overrides_a_limit(&self) -> bool {
        self.time_limit.is_some() || self.memory_limit.is_some()
    }

    pub(super) fn flags_to_repeat(&self) -> Vec<String> {
        let mut flags = Vec::new();
        if let Some(Time(limit)) = self.time_limit {
            let millis = limit.as_micros() as f64 / 1e3;
            if millis < 1e3 {
                flags.push(format!("--time-limit={millis}ms"));
            } else {
                flags.push(format!("--time-limit={}s", millis / 1e3));
            }
        }
        if let Some(Memory(bytes)) = self.memory_limit {
            let mebibytes = bytes as f64 / (1024.0 * 1024.0);
            flags.push(format!("--memory-limit={mebibytes}"));
        }
        flags.extend(self.env.flags_to_repeat());
        flags
    }
}

/// Whether programs are confined.
#[derive(clap::Args)]
pub(super) struct SandboxFlag {
    /// Run programs with your permissions and environment variables; only for code that you trust
    #[arg(long)]
    no_sandbox: bool,
}

impl SandboxFlag {
    pub(super) fn setup<'a>(&self, session: &'a Session) -> Result<Setup<'a>> {
        Ok(Setup {
            wants_sandbox: !self.no_sandbox,
            ..session.setup()?
        })
    }

    pub(super) fn flags_to_repeat(&self) -> Vec<String> {
        if self.no_sandbox {
            vec!["--no-sandbox".into()]
        } else {
            Vec::new()
        }
    }
}

/// How to build, and how much to run at once.
#[derive(clap::Args)]
pub(super) struct BuildFlags {
    /// How many builds or cases run at once [default: the number of cores]
    #[arg(short, long, value_name = "N", value_parser = parse_positive)]
    jobs: Option<NonZeroUsize>,
    /// Build with overflow checks, sanitizers and backtraces
    #[arg(long)]
    checked: bool,
    #[command(flatten)]
    pub sandbox: SandboxFlag,
}

impl BuildFlags {
    pub(super) fn setup<'a>(&self, session: &'a Session) -> Result<Setup<'a>> {
        let mut setup = self.sandbox.setup(session)?;
        setup.jobs = self.jobs;
        if self.checked {
            setup.profile = Profile::Checked;
        }
        Ok(setup)
    }

    pub(super) fn flags_to_repeat(&self) -> Vec<String> {
        let mut flags = Vec::new();
        if self.checked {
            flags.push("--checked".into());
        }
        flags.extend(self.sandbox.flags_to_repeat());
        flags
    }
}

/// What `run` and `bench` judge, and under which limits.
#[derive(clap::Args)]
pub(super) struct JudgeFlags {
    #[command(flatten)]
    pub select: SelectFlags,
    /// Judge this solution instead of the main one: a name or a source file; may be repeated
    #[arg(long = "solution", value_name = "NAME|FILE")]
    solutions: Vec<String>,
    /// Read the cases from this folder, but use the problem's own limits and checker
    #[arg(long, value_name = "DIR")]
    cases: Option<PathBuf>,
    #[command(flatten)]
    pub limits: LimitFlags,
    #[command(flatten)]
    compare: CompareFlags,
}

impl JudgeFlags {
    pub(super) fn request(&self, session: &Session) -> Result<Request> {
        Ok(Request {
            solutions: self.solutions.clone(),
            overrides: Overrides {
                cases: self.cases.clone(),
                settings: self.compare.settings().or(&self.limits.settings()),
            },
            ..self.select.request(session)?
        })
    }

    /// Returns the flags that a suggested command must repeat to judge a case in the same way.
    /// `build_flags` are those among them that say how to build, such as `--checked`.
    pub(super) fn flags_to_repeat(&self, build_flags: Vec<String>) -> Vec<String> {
        let mut flags = Vec::new();
        if let Some(folder) = &self.cases {
            flags.extend(flag("--cases", &folder.to_string_lossy()));
        }
        flags.extend(self.limits.flags_to_repeat());
        flags.extend(build_flags);
        flags.extend(self.compare.flags_to_repeat());
        flags
    }
}

/// Whether groups end at their first failure.
#[derive(clap::Args)]
pub(super) struct GroupFlag {
    /// Skip the rest of a group after a failure that decides the group's points
    #[arg(long)]
    group_fail_fast: bool,
}

impl GroupFlag {
    /// Returns the policy that ends a group as soon as its points are decided, or `None` if
    /// `--group-fail-fast` is not given.
    pub(super) fn cutoff_policy(&self) -> Option<CutoffPolicy> {
        if self.group_fail_fast {
            Some(CutoffPolicy::Eagerly)
        } else {
            None
        }
    }
}

/// Returns the parser of `--format` for a command with this kind of report. It accepts the formats
/// that are registered for that kind.
pub(super) fn format_parser(kind: ReportKind) -> impl TypedValueParser<Value = &'static Format> {
    PossibleValuesParser::new(Format::names_for(kind))
        .map(|name| Format::named(&name).expect("each possible value is a format"))
}

pub(super) fn parse_positive(text: &str) -> Result<NonZeroUsize, &'static str> {
    text.parse()
        .map_err(|_| "write a whole number that is 1 or more")
}
