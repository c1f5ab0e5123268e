//! The archive on disk, into the model and back: its configuration, modules and case directories.

pub(crate) mod bests;
pub(crate) mod bytes;
mod cases;
mod groups;
pub(crate) mod layout;
mod load;
mod lookalikes;
mod manifest;
pub(crate) mod modules;
mod name_pairs;
mod programs;
pub(crate) mod scaffold;
pub(crate) mod schema;
mod spelling;
pub(crate) mod store;
mod tolerances;
pub(crate) mod toml_file;
pub(crate) mod write;

use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

pub(crate) use self::load::{Overrides, settings_of};
use self::schema::RunnerFile;
use self::spelling::Spelling;
use self::toml_file::TomlFile;
use crate::support::{Diagnostic, Digest, os, paths, text};

/// The file that marks an archive's root.
pub(crate) const MARKER: &str = "runner.toml";

/// A folder with a `runner.toml`, or the stand-in for one.
pub(crate) struct Archive {
    /// Absolute.
    pub root: PathBuf,
    pub config: RunnerFile,
    /// Where builds are kept. All of it can be made again.
    pub cache: PathBuf,
    /// What is doubtful in its `runner.toml`.
    pub warnings: Vec<Diagnostic>,
}

/// A problem's id and places, known without reading any of its files.
#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub id: String,
    pub module: Option<PathBuf>,
    pub folder: PathBuf,
    /// Why the id cannot be used.
    pub error: Option<Diagnostic>,
}

impl Archive {
    /// The archive that holds the current folder, if there is one.
    pub(crate) fn find() -> Result<Option<Self>> {
        let here = env::current_dir().context("cannot find the current folder")?;
        let root = here.ancestors().find(|folder| folder.join(MARKER).exists());
        Ok(root.map(Self::open).transpose()?)
    }

    /// The archive that holds the current folder.
    pub(crate) fn current() -> Result<Self> {
        Self::find()?.context(
            "there is no runner.toml here or in any folder above; \
             make an archive with `casebook init DIR`, or name one with `-C DIR`",
        )
    }

    pub(crate) fn open(root: &Path) -> Result<Self, Diagnostic> {
        let file = TomlFile::read(&root.join(MARKER)).map_err(|error| error.within(root))?;
        let config = file.parse().map_err(|error| error.within(root))?;
        // Archives that share a target folder must not share builds.
        let cache =
            match env::var_os("CARGO_TARGET_DIR").and_then(|it| std::path::absolute(it).ok()) {
                Some(target) => target
                    .join("casebook")
                    .join(Digest::of_value(&root).to_string()),
                None => root.join("target").join("casebook"),
            };
        let mut archive = Self {
            root: root.into(),
            config,
            cache,
            warnings: tolerances::slips_in(&file),
        };
        for path in archive
            .config
            .sandbox
            .read
            .iter()
            .chain(&archive.config.sandbox.write)
        {
            if path.get_ref().as_os_str().is_empty() {
                let message = "this path is empty; name a file or a folder, or remove it";
                return Err(file.place(path.span().start).says(message));
            }
            if !root.join(paths::with_home(path.get_ref())).exists() {
                let shown = path.get_ref().display();
                let message =
                    format!("`{shown}` does not exist, so it allows nothing; make it first");
                archive
                    .warnings
                    .push(file.place(path.span().start).says(message));
            }
        }
        Ok(archive)
    }

    /// The stand-in for judging files in a folder that is in no archive. It writes nothing there.
    pub(crate) fn loose() -> Result<Self> {
        let caches = env::var_os("XDG_CACHE_HOME")
            .map(PathBuf::from)
            .filter(|it| it.is_absolute());
        let caches = caches.or_else(os::cache_home);
        let caches = caches.context("there is no place for builds; set XDG_CACHE_HOME")?;
        Ok(Self {
            root: env::current_dir()?,
            config: RunnerFile::default(),
            cache: caches.join("casebook"),
            warnings: Vec::new(),
        })
    }

    /// Whether it has a `runner.toml`, and is no stand-in.
    pub(crate) fn is_real(&self) -> bool {
        self.root.join(MARKER).exists()
    }

    /// Where the cache keeps the inputs and answers of generated cases.
    pub(crate) fn generated_dir(&self) -> PathBuf {
        self.cache.join("generated")
    }

    pub(crate) fn problems_dir(&self) -> PathBuf {
        self.root.join("problems")
    }

    pub(crate) fn cases_dir(&self) -> PathBuf {
        self.root.join("cases")
    }

    /// A path for a message: from the root on.
    pub(crate) fn show(&self, path: &Path) -> String {
        let shown = text::lossless(
            paths::relative(path, &self.root)
                .as_os_str()
                .as_encoded_bytes(),
        );
        paths::slashed(shown)
    }

    /// Every problem in natural order, and the folders that could not be scanned.
    pub(crate) fn entries(&self) -> (Vec<Entry>, Vec<Diagnostic>) {
        let scan = modules::scan(&self.problems_dir());
        let mut errors: Vec<Diagnostic> = scan
            .errors
            .iter()
            .map(|(path, message)| Diagnostic::in_file(path, message))
            .collect();
        let (mut entries, mut spelling) =
            (BTreeMap::<String, Entry>::new(), Spelling::of(&self.root));
        for (id, module) in scan.modules {
            let folder = self.cases_dir().join(&id);
            let error = entries.get(&id).map(|_| {
                let message =
                    format!("`{id}` is both `{id}.rs` and `{id}/mod.rs`; remove or rename one");
                Diagnostic::in_file(&self.problems_dir().join(format!("{id}.rs")), message)
            });
            let unnameable = id.contains("::").then(|| {
                Diagnostic::in_file(
                    &module,
                    "an id cannot contain `::`, which starts a case's name",
                )
            });
            let error = error
                .or(unnameable)
                .or_else(|| spelling.check(&self.cases_dir(), &id));
            entries.insert(
                id.clone(),
                Entry {
                    id,
                    module: Some(module),
                    folder,
                    error,
                },
            );
        }
        let ids: Vec<String> = entries.keys().cloned().collect();
        for id in &ids {
            for outer in id.match_indices('/').map(|(slash, _)| &id[..slash]) {
                if let Some(Entry {
                    module: Some(module),
                    error,
                    ..
                }) = entries.get_mut(outer)
                {
                    let message = format!(
                        "the id `{outer}` is a folder prefix of `{id}`; rename one, or if they \
                         are one problem, move this file to problems/{outer}/mod.rs"
                    );
                    *error = Some(Diagnostic::in_file(module, message));
                }
            }
        }
        if self.cases_dir().exists() {
            find_case_folders(
                &self.cases_dir(),
                "",
                &mut Vec::new(),
                &mut entries,
                &mut errors,
            );
        }
        let mut entries: Vec<Entry> = entries.into_values().collect();
        entries.sort_by(|a, b| text::natural_order(&a.id, &b.id));
        (entries, errors)
    }

    /// The problem with exactly this id, if it can be found without a scan.
    pub(crate) fn entry(&self, id: &str) -> Option<Entry> {
        let problems = self.problems_dir();
        let (file, folder) = (problems.join(format!("{id}.rs")), problems.join(id));
        let plain = id
            .split('/')
            .all(|part| !part.is_empty() && !part.starts_with(['_', '.']));
        let mut above = folder
            .ancestors()
            .skip(1)
            .take_while(|outer| *outer != problems);
        if !plain
            || id.contains("::")
            || paths::vet(id).is_err()
            || above.any(|outer| outer.join("mod.rs").exists())
        {
            return None;
        }
        let module = match (file.exists(), folder.exists()) {
            (true, false) => file,
            (false, true) => Some(folder.join("mod.rs")).filter(|root| root.exists())?,
            _ => return None,
        };
        let mut spelling = Spelling::of(&self.root);
        let inner = paths::slashed(paths::relative(&module, &problems));
        if spelling
            .check(&problems, &inner)
            .or_else(|| spelling.check(&self.cases_dir(), id))
            .is_some()
        {
            return None;
        }
        Some(Entry {
            id: id.into(),
            module: Some(module),
            folder: self.cases_dir().join(id),
            error: None,
        })
    }
}

/// Adds the case directories that no module claims: those with a `problem.toml`, and those with cases.
fn find_case_folders(
    folder: &Path,
    prefix: &str,
    above: &mut Vec<PathBuf>,
    entries: &mut BTreeMap<String, Entry>,
    errors: &mut Vec<Diagnostic>,
) {
    let children = match modules::enter(folder, above) {
        Ok(children) => children,
        Err(error) => return errors.push(Diagnostic::in_file(folder, error)),
    };
    for child in children {
        let (path, name) = (child.path(), child.file_name());
        let name = name.to_string_lossy();
        let id = format!("{prefix}{name}");
        if name.starts_with('_') || layout::is_clutter(&name) {
            continue;
        }
        if !modules::is_folder(&child) {
            if name.to_lowercase().ends_with(".in") {
                let message = "this input belongs to no problem; move it into cases/ID/";
                errors.push(Diagnostic::in_file(&path, message));
            }
            continue;
        }
        if entries.contains_key(&id) {
            continue;
        }
        let inner = format!("{id}/");
        let holds_problems = |entries: &BTreeMap<String, Entry>| {
            entries
                .range(inner.clone()..)
                .next()
                .is_some_and(|(id, _)| id.starts_with(&inner))
        };
        let described = path.join("problem.toml").exists();
        if !described && (holds_problems(entries) || holds_description(&path, above)) {
            find_case_folders(&path, &inner, above, entries, errors);
        } else if described || !layout::scan(&path, &[]).0.is_empty() {
            let error = holds_problems(entries).then(|| {
                let message =
                    "this folder holds other problems, so it cannot be one; move this file";
                Diagnostic::in_file(&path.join("problem.toml"), message)
            });
            entries.insert(
                id.clone(),
                Entry {
                    id,
                    module: None,
                    folder: path,
                    error,
                },
            );
        }
    }
    above.pop();
}

/// Whether a `problem.toml` lies anywhere below `folder`.
fn holds_description(folder: &Path, above: &mut Vec<PathBuf>) -> bool {
    let Ok(children) = modules::enter(folder, above) else {
        return false;
    };
    let found = children
        .iter()
        .filter(|child| modules::is_folder(child))
        .any(|child| {
            child.path().join("problem.toml").exists() || holds_description(&child.path(), above)
        });
    above.pop();
    found
}
