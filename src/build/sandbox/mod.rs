//! Decides what each program and each build may see and touch.
//!
//! A program gets its own files, the files of the system, and the installation of its language. If
//! one of those folders holds the cases or the user's home, the program gets only the rest of that
//! folder.

mod hidden;
mod installations;
mod neighbours;
mod rules;
mod variables;

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::{env, fs};

use anyhow::{Result, bail};

pub(super) use self::hidden::HiddenPaths;
pub(super) use self::installations::{
    code_named_by_command, installation_of, linker_installations, paths_named_by_command,
    paths_named_by_script, paths_named_by_user_script, user_module_folders,
};
pub(super) use self::neighbours::{NamedFiles, files_named_by_sources};
use self::rules::CommonPaths;
use super::lock;
use super::tool::EnvVars;
use crate::archive::{Archive, MARKER};
use crate::execute::{Confinement, Grant, Right, Rules, sys};
use crate::model::{Problem, Protection, VariableNames};
use crate::support::{Diagnostic, Digest, paths};

/// The paths that one program or one build needs, besides the files of the system.
#[derive(Clone, Default)]
pub(crate) struct NeededPaths {
    /// The files and folders of the program itself, which it may read.
    pub own_paths: Vec<PathBuf>,
    /// The folders that the program may list in order to find its own files.
    pub listed_folders: Vec<PathBuf>,
    /// The installation and the libraries of the program's language. Unlike `own_paths`, these do
    /// not bring the user's home, temporary files or casebook's cache with them.
    pub installations: Vec<PathBuf>,
    /// A folder in which a compiler may keep files for its next build.
    pub compiler_cache: Option<PathBuf>,
    /// The files of the program's problem that the program must not read.
    pub hidden: HiddenPaths,
}

/// What the sandbox gives every program, besides its own files and those of the system.
pub(crate) struct Access {
    /// The digest of the rules, and of the variables that are passed on.
    pub digest: Digest,
    /// The files and folders that `runner.toml` lets programs read or write.
    pub opened_paths: Vec<PathBuf>,
    /// The folders in which the user's variables make every program look for shared libraries.
    pub shared_library_folders: Vec<PathBuf>,
    pub allows_network: bool,
}

/// The sandbox of one casebook command.
pub(crate) struct Sandbox {
    is_enabled: bool,
    protections: Vec<Protection>,
    /// The variables that every confined program gets.
    environment: EnvVars,
    /// What `runner.toml` allows every program.
    configured_rules: Rules,
    /// The value of each variable that `runner.toml` passes on. `None` if the variable is not set.
    configured_variable_values: Vec<Option<OsString>>,
    /// `None` if files are not confined.
    common_paths: Option<CommonPaths>,
    /// The confinement of each executable that has been asked for, by the executable's path.
    executable_confinements: Mutex<HashMap<PathBuf, Arc<Confinement>>>,
}

impl Sandbox {
    /// Returns the sandbox that the archive's `runner.toml` describes. `is_wanted` is false if the
    /// user has turned the sandbox off on the command line.
    pub(crate) fn new(archive: &Archive, is_wanted: bool) -> Result<Self> {
        let table = &archive.config.sandbox;
        let is_enabled = is_wanted && table.enabled != Some(false);

        let mut protections = Vec::new();
        if is_enabled {
            protections.extend_from_slice(sys::protections());
        }
        if table.network {
            protections.retain(|&protection| protection != Protection::Network);
        }

        let configured_rules = configured_rules(archive);
        let common_paths = if protections.contains(&Protection::Files) {
            Some(CommonPaths::for_archive(archive))
        } else {
            None
        };
        let VariableNames(configured_names) = &table.env;
        Ok(Self {
            is_enabled,
            protections,
            environment: variables::passed_variables(configured_names),
            configured_rules,
            configured_variable_values: configured_names.iter().map(env::var_os).collect(),
            common_paths,
            executable_confinements: Mutex::default(),
        })
    }

    /// Returns what the sandbox enforces on this system. The list is empty if the sandbox is off.
    pub(crate) fn protections(&self) -> Vec<Protection> {
        self.protections.clone()
    }

    pub(crate) fn is_enabled(&self) -> bool {
        self.is_enabled
    }

    /// Returns what every program gets, or `None` if the sandbox is off.
    pub(crate) fn access(&self) -> Option<Access> {
        if !self.is_enabled {
            return None;
        }
        let rules = &self.configured_rules;
        Some(Access {
            digest: Digest::of_value(&(&self.protections, &self.environment, rules)),
            opened_paths: rules
                .grants
                .iter()
                .map(|grant| grant.path.clone())
                .collect(),
            shared_library_folders: installations::shared_library_folders(),
            allows_network: rules.allows_network,
        })
    }

    fn confines_files(&self) -> bool {
        self.protections.contains(&Protection::Files)
    }

    /// Returns a digest of all the settings that decide what a build can read. The digest is part
    /// of a cache key, so that a build from a sandbox with other settings is not reused.
    pub(super) fn digest(&self) -> Digest {
        let enforced_rules = if self.confines_files() {
            Some(&self.configured_rules)
        } else {
            None
        };
        Digest::of_value(&(
            self.is_enabled,
            enforced_rules,
            &self.configured_variable_values,
        ))
    }

    /// Fails for an imported program if the sandbox is on, but cannot confine files on this system.
    /// `package` is the folder into which `import` has put the program, and is `None` for the
    /// user's own program. A user who turns the sandbox off has chosen to trust the program.
    pub(super) fn check_can_confine(&self, package: Option<&Path>) -> Result<()> {
        if let Some(package) = package
            && self.is_enabled
            && !self.confines_files()
        {
            let message = format!(
                "this problem's programs were imported, and this system cannot protect your files \
                 from them; if you trust them, use `--no-sandbox`, or set `enabled = false` under \
                 [sandbox] in {MARKER}"
            );
            bail!(Diagnostic::in_file(&package.join("problem.toml"), message));
        }
        Ok(())
    }

    /// Returns the confinement of an `executable` of `problem` that needs no file but itself, or
    /// `None` if the sandbox is off. The confinement of each executable is worked out only once.
    pub(crate) fn confine_executable(
        &self,
        executable: &Path,
        problem: &Problem,
    ) -> Option<Arc<Confinement>> {
        let mut confinements = lock(&self.executable_confinements);
        if let Some(confinement) = confinements.get(executable) {
            return Some(Arc::clone(confinement));
        }
        let confinement = self.confine(|| NeededPaths {
            own_paths: vec![executable.into()],
            hidden: HiddenPaths::cases_of(problem),
            ..NeededPaths::default()
        })?;
        confinements.insert(executable.into(), Arc::clone(&confinement));
        Some(confinement)
    }

    /// Returns what a program must be granted besides its own rules, if the tool at `executable` is
    /// to run that program.
    pub(super) fn grants_for_tool(&self, executable: &Path) -> Vec<Grant> {
        match &self.common_paths {
            Some(common_paths) => common_paths.grants_for_tool(&installation_of(executable)),
            None => Vec::new(),
        }
    }

    /// Returns the confinement of a program or a build, or `None` if the sandbox is off.
    /// `find_needed_paths` can be slow, and is called only on a system that can confine files.
    pub(super) fn confine(
        &self,
        find_needed_paths: impl FnOnce() -> NeededPaths,
    ) -> Option<Arc<Confinement>> {
        if !self.is_enabled {
            return None;
        }
        let mut environment = self.environment.clone();
        let mut rules = None;
        if let Some(common_paths) = &self.common_paths {
            let needed = find_needed_paths();
            if let Some(cache) = &needed.compiler_cache
                && fs::create_dir_all(cache).is_ok()
            {
                environment.push(("XDG_CACHE_HOME".into(), cache.into()));
            }
            rules = Some(common_paths.rules_for(needed, &self.configured_rules));
        }
        Some(Arc::new(Confinement { environment, rules }))
    }
}

/// Returns what `[sandbox]` in the archive's `runner.toml` allows every program. A path that does
/// not exist is left out.
fn configured_rules(archive: &Archive) -> Rules {
    let table = &archive.config.sandbox;
    let mut grants = Vec::new();
    for (right, configured_paths) in [(Right::Read, &table.read), (Right::Write, &table.write)] {
        for configured in configured_paths {
            let path = archive.root.join(paths::expand_home(configured.get_ref()));
            if let Ok(real_path) = paths::canonical(path) {
                grants.push(Grant {
                    right,
                    path: real_path,
                });
            }
        }
    }
    Rules {
        grants,
        allows_network: table.network,
    }
}
