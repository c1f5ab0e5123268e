//! Decides what each program and each build may see and touch.
//!
//! A program gets its own files, and its *surroundings*: the system, and the installation of its
//! language. No folder among those brings the cases or the user's home with it.

mod hidden;
mod installations;
mod neighbours;
mod places;
mod variables;

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::{env, fs};

use anyhow::{Result, bail};

pub(super) use self::hidden::Hidden;
pub(super) use self::installations::{named_by_command, named_by_script, of_linker, of_program};
pub(super) use self::neighbours::named_by_sources;
use self::places::Places;
use crate::archive::{Archive, MARKER};
use crate::execute::{Confinement, Right, Rules, sys};
use crate::model::{Problem, Protection};
use crate::support::{Diagnostic, Digest, paths};

/// What one program or one build needs beside the system.
#[derive(Clone, Default)]
pub(super) struct Needs {
    /// Its own files and folders, which it reads.
    pub own: Vec<PathBuf>,
    /// The folders in which it looks for those by listing them.
    pub listed: Vec<PathBuf>,
    /// The installation and the libraries of its language.
    pub surroundings: Vec<PathBuf>,
    /// Where a compiler keeps what serves it for the next build.
    pub cache: Option<PathBuf>,
    /// The files of its problem that it must not read.
    pub hidden: Hidden,
}

/// The sandbox of one command.
pub(crate) struct Sandbox {
    is_enabled: bool,
    protections: Vec<Protection>,
    environment: Vec<(OsString, OsString)>,
    /// What `runner.toml` allows every program.
    allowed: Rules,
    /// The values of the variables that `runner.toml` passes on.
    named_values: Vec<Option<OsString>>,
    /// `None` where files cannot be confined.
    places: Option<Places>,
    plugins: Mutex<HashMap<PathBuf, Arc<Confinement>>>,
}

impl Sandbox {
    /// The one that `runner.toml` describes, unless a flag says that it is not `wanted`.
    pub(crate) fn new(archive: &Archive, is_wanted: bool) -> Result<Self> {
        let table = &archive.config.sandbox;
        let is_enabled = is_wanted && table.enabled != Some(false);
        let mut protections = if is_enabled {
            sys::protections().to_vec()
        } else {
            Vec::new()
        };
        protections.retain(|&protection| protection != Protection::Network || !table.network);
        let mut allowed = Rules {
            grants: Vec::new(),
            allows_network: table.network,
        };
        for (right, paths) in [(Right::Read, &table.read), (Right::Write, &table.write)] {
            for path in paths {
                let path = archive.root.join(paths::with_home(path.get_ref()));
                allowed
                    .grants
                    .extend(paths::real(path).ok().map(|real| (right, real)));
            }
        }
        let places = protections
            .contains(&Protection::Files)
            .then(|| Places::of(archive));
        Ok(Self {
            is_enabled,
            protections,
            environment: variables::passed_on(&table.env),
            allowed,
            named_values: table.env.0.iter().map(env::var_os).collect(),
            places,
            plugins: Mutex::default(),
        })
    }

    /// What it enforces on this system.
    pub(crate) fn protections(&self) -> Vec<Protection> {
        self.protections.clone()
    }

    fn confines_files(&self) -> bool {
        self.protections.contains(&Protection::Files)
    }

    /// Stands for all that decides what a build could read, so that no other's product is reused.
    pub(super) fn digest(&self) -> Digest {
        let allowed = self.confines_files().then_some(&self.allowed);
        Digest::of_value(&(self.is_enabled, allowed, &self.named_values))
    }

    /// Fails for a program that `import` has put in `package`, unless it will be confined or the
    /// user has said that it need not be.
    pub(super) fn admit(&self, package: Option<&Path>) -> Result<()> {
        if let Some(package) = package
            && self.is_enabled
            && !self.confines_files()
        {
            let message = format!(
                "its programs were imported, and this system cannot keep them from your files; if \
                 you trust them, use `--no-sandbox`, or set `enabled = false` under [sandbox] in {MARKER}"
            );
            bail!(Diagnostic::in_file(&package.join("problem.toml"), message));
        }
        Ok(())
    }

    /// That of an executable of `problem` which needs no file but itself.
    pub(crate) fn of_executable(&self, file: &Path, problem: &Problem) -> Option<Arc<Confinement>> {
        let mut known = self.plugins.lock().expect("no builder panicked");
        if !known.contains_key(file) {
            let needs = || Needs {
                own: vec![file.into()],
                hidden: Hidden::cases_of(problem),
                ..Needs::default()
            };
            known.insert(file.into(), self.confine(needs)?);
        }
        known.get(file).cloned()
    }

    /// `None` if the sandbox is off. The `needs` are worked out only where files can be confined.
    pub(super) fn confine(&self, needs: impl FnOnce() -> Needs) -> Option<Arc<Confinement>> {
        if !self.is_enabled {
            return None;
        }
        let mut confinement = Confinement {
            environment: self.environment.clone(),
            rules: None,
        };
        if let Some(places) = &self.places {
            let needs = needs();
            if let Some(cache) = &needs.cache
                && fs::create_dir_all(cache).is_ok()
            {
                confinement
                    .environment
                    .push(("XDG_CACHE_HOME".into(), cache.into()));
            }
            confinement.rules = Some(places.rules_for(needs, &self.allowed));
        }
        Some(confinement.into())
    }
}
