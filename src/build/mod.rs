//! Turns sources into programs: a plug-in for each module, and outside programs in any language.

mod blame;
mod cache;
mod cargo_config;
mod crates;
mod environment;
mod graders;
mod java;
mod languages;
mod local;
mod lookups;
mod outside;
mod plugin;
mod precompiled;
mod reads;
mod recipe;
mod root;
mod rustc;
mod sandbox;
mod scripted;
mod sources;
mod sweep;
mod tool;

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use anyhow::Result;

use self::cache::Cache;
pub(crate) use self::cache::is_system;
#[cfg(test)]
pub(crate) use self::crates::Package;
pub(crate) use self::crates::{BuildCode, Crate, Crates, Dependencies};
use self::languages::Languages;
pub(crate) use self::languages::{PYTHON2, built_in_language, is_entry_point, is_header};
use self::outside::Interpreter;
pub(crate) use self::reads::Reads;
use self::reads::Trace;
use self::recipe::Recipe;
pub(crate) use self::recipe::wrap_rustc;
pub(crate) use self::root::unrenamed;
pub(crate) use self::rustc::plugin_in;
use self::sandbox::Hidden;
pub(crate) use self::sandbox::Sandbox;
pub(crate) use self::tool::{command_in, have_scanned};
use crate::archive::Archive;
use crate::execute::{Executor, Program};
use crate::model::{BuildError, Code, Form, Problem, Source};
use crate::support::files::create_new;
use crate::support::{Diagnostic, Digest};

/// How solutions are compiled. All that are judged are optimised.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Profile {
    /// As a judge would.
    #[default]
    Judged,
    /// With overflow checks and debug assertions.
    Checked,
    /// As a judge would, with what a sampler needs.
    Profiled,
    /// Checked, and with all that a debugger needs.
    Debug,
}

impl Profile {
    fn name(self) -> &'static str {
        match self {
            Self::Judged => "casebook",
            Self::Checked => "casebook-checked",
            Self::Profiled => "casebook-profiled",
            Self::Debug => "casebook-debug",
        }
    }

    fn opt_level(self) -> u8 {
        if self == Self::Debug { 0 } else { 3 }
    }

    /// What `rustc` is told beyond a profile of cargo's.
    fn rust_flags(self) -> &'static [&'static str] {
        match self {
            Self::Judged | Self::Debug => &[],
            // Two calls that were merged into one would have no line.
            Self::Checked => &[
                "-Cllvm-args=-enable-tail-merge=false",
                "-Cllvm-args=-simplifycfg-sink-common=false",
                "-Cllvm-args=-simplifycfg-hoist-common=false",
            ],
            Self::Profiled => &["-Cforce-frame-pointers"],
        }
    }

    /// All that bears on verdicts and timings, so that no profile of the archive's can change them.
    fn cargo_settings(self) -> Vec<String> {
        let checked = matches!(self, Self::Checked | Self::Debug);
        let (debug, strip) = match self {
            // On macOS, stripping takes a tool that not every installation of Rust can start.
            Self::Judged if cfg!(target_os = "macos") => ("false", "'none'"),
            Self::Judged => ("false", "'symbols'"),
            Self::Checked | Self::Profiled => ("'limited'", "'none'"),
            Self::Debug => ("'full'", "'none'"),
        };
        let fixed = [
            "inherits='release'",
            "lto=false",
            "incremental=false",
            "panic='unwind'",
        ];
        let varying = [
            format!("opt-level={}", self.opt_level()),
            format!("overflow-checks={checked}"),
            format!("debug-assertions={checked}"),
            format!("debug={debug}"),
            format!("strip={strip}"),
        ];
        fixed.map(String::from).into_iter().chain(varying).collect()
    }
}

/// The result of a build that is done once, by whichever thread needs it first.
type Once<T> = OnceLock<Result<T, BuildError>>;

/// Builds what has changed, for any number of threads. What it has built stays while it lives.
pub(crate) struct Builder<'a> {
    pub archive: &'a Archive,
    pub profile: Profile,
    pub sandbox: Sandbox,
    cache: Cache,
    recipe: Once<Recipe>,
    /// The outside programs, by their problem and their place in the cache.
    programs: Mutex<HashMap<Digest, Arc<Once<Program>>>>,
    /// The interpreter of each language that has been asked for it.
    located: Mutex<BTreeMap<String, Interpreter>>,
    warnings: Mutex<Vec<Diagnostic>>,
    /// What compilers said of the outside programs that came from the cache, by their sources.
    earlier: Mutex<HashMap<PathBuf, String>>,
    traces: Mutex<Vec<(PathBuf, Trace)>>,
}

impl<'a> Builder<'a> {
    pub(crate) fn new(archive: &'a Archive, profile: Profile, sandbox: Sandbox) -> Self {
        Self {
            archive,
            profile,
            sandbox,
            cache: Cache::new(&archive.cache),
            recipe: Once::new(),
            programs: Mutex::default(),
            located: Mutex::default(),
            warnings: Mutex::default(),
            earlier: Mutex::default(),
            traces: Mutex::default(),
        }
    }

    pub(crate) fn program(
        &self,
        executor: &dyn Executor,
        problem: &Problem,
        code: &Code,
    ) -> Result<Program, BuildError> {
        let source = match code {
            Code::Registered {
                plugin,
                entry,
                form,
            } => {
                return Ok(Program::Registered {
                    plugin: plugin.clone(),
                    entry: *entry,
                    is_plain: *form == Form::Program,
                    confinement: self.sandbox.of_executable(plugin, problem),
                });
            }
            Code::Executable(path) => {
                return Ok(Program::executable(
                    path,
                    self.sandbox.of_executable(path, problem),
                ));
            }
            Code::Source(source) => source,
        };
        let Source {
            path,
            language,
            include,
            flags,
            edition,
            graders,
            package,
            ..
        } = source;
        self.sandbox.admit(package.as_deref())?;
        let key = Digest::of_value(&(
            path,
            language,
            include,
            flags,
            edition,
            graders,
            package,
            self.profile,
        ));
        let own_key = Digest::of_value(&(&problem.id, key));
        let once = Arc::clone(
            self.programs
                .lock()
                .expect("no builder panicked")
                .entry(own_key)
                .or_default(),
        );
        let slot = || self.archive.cache.join("programs").join(key.to_string());
        let build = |source: &Source| {
            let hidden = Hidden::from_program(problem, source);
            self.traced(&source.path, |trace| {
                self.outside(executor, source, &hidden, &slot(), trace)
            })
        };
        // `perf` loses its way out of a shared library. Not every system has the static ones.
        let statically = || {
            let flags =
                languages::static_flags(path).filter(|_| self.profile == Profile::Profiled)?;
            build(&Source {
                flags: [flags, source.flags.clone()].concat(),
                ..source.clone()
            })
            .ok()
        };
        once.get_or_init(|| statically().map_or_else(|| build(source), Ok))
            .clone()
    }

    /// The headers and modules that a source file takes from beside itself.
    pub(crate) fn neighbours_of(&self, file: &Path) -> Vec<PathBuf> {
        let Ok(languages) = Languages::new(&self.archive.config.languages) else {
            return Vec::new();
        };
        let Some(language) = languages.of_file(file) else {
            return Vec::new();
        };
        sandbox::named_by_sources(&[file.into()], &[], language)
    }

    /// How modules are compiled in this archive.
    fn recipe(&self, executor: &dyn Executor) -> Result<&Recipe, BuildError> {
        let manifest = self.archive.manifest();
        let obtain = || self.traced(&manifest, |trace| self.obtain_recipe(executor, trace));
        self.recipe
            .get_or_init(obtain)
            .as_ref()
            .map_err(Clone::clone)
    }

    /// Whether cargo was asked and failed, so that no module can be built.
    pub(crate) fn has_no_recipe(&self) -> bool {
        self.recipe.get().is_some_and(Result::is_err)
    }

    /// What compilers have warned of since the last call.
    pub(crate) fn take_warnings(&self) -> Vec<Diagnostic> {
        std::mem::take(&mut self.warnings.lock().expect("no builder panicked"))
    }

    /// What the compiler warned of when some earlier command built this outside program.
    pub(crate) fn earlier_warnings(&self, code: &Code) -> Option<String> {
        self.earlier
            .lock()
            .expect("no builder panicked")
            .get(&code.source()?.path)
            .cloned()
    }

    /// Keeps what it has built in the cache for the program that replaces this process.
    pub(crate) fn bequeath(&self) {
        self.cache.bequeath();
    }

    /// The C source that tells why a native program aborts. Python's probe lies beside it.
    fn probe(&self) -> Result<PathBuf> {
        const PROBES: [(&str, &str); 2] = [
            ("refusal.c", include_str!("probes/refusal.c")),
            ("sitecustomize.py", include_str!("probes/sitecustomize.py")),
        ];
        let folder = self
            .archive
            .cache
            .join(format!("probes-{}", Digest::of_value(&PROBES)));
        for (name, text) in PROBES
            .iter()
            .filter(|(name, _)| !folder.join(name).exists())
        {
            create_new(&folder.join(name), text.as_bytes())?;
        }
        Ok(folder.join(Path::new(PROBES[0].0)))
    }
}
