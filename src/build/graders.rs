//! Puts a solution and its problem's grader in one folder, as their judge does before it builds.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow};

use super::Builder;
use super::cache::Ingredient;
use super::languages::{Language, Languages, is_entry_point};
use super::reads::Trace;
use crate::archive::layout::files_under;
use crate::model::{BuildError, Grader, Source};
use crate::support::{Digest, files, paths};

/// The folder of copies, as a program of its own.
pub(super) struct Joined {
    pub source: Source,
    pub entry: PathBuf,
    /// Each copy with its original, which is what a message should name.
    pub originals: Vec<(PathBuf, PathBuf)>,
}

/// The graders for a language: its own, or else those for any.
fn graders_for<'a>(source: &'a Source, language: &Language) -> Vec<&'a Grader> {
    let with = |name: Option<&str>| {
        Vec::from_iter(
            source
                .graders
                .iter()
                .filter(|it| it.language.as_deref() == name),
        )
    };
    Some(with(Some(&language.name)))
        .filter(|own| !own.is_empty())
        .unwrap_or_else(|| with(None))
}

/// The flags of a program in this `language`: those of its graders, and then its own.
pub(super) fn flags_of(source: &Source, language: &Language) -> Vec<String> {
    let graders = graders_for(source, language);
    graders
        .iter()
        .flat_map(|grader| &grader.flags)
        .chain(&source.flags)
        .cloned()
        .collect()
}

impl Builder<'_> {
    /// `None` if no grader has files for the solution's `language`. Alone, it starts at `entry`.
    pub(super) fn with_graders(
        &self,
        (source, own_files): (&Source, &[PathBuf]),
        (languages, language): (&Languages, &Language),
        entry: &Path,
        slot: &Path,
        trace: &mut Trace,
    ) -> Result<Option<Joined>, BuildError> {
        for name in source.graders.iter().filter_map(|it| it.language.as_ref()) {
            languages
                .named(name)
                .context("[[grader]] in problem.toml")?;
        }
        let graders = graders_for(source, language);
        if graders.iter().all(|grader| grader.paths.is_empty()) {
            return Ok(None);
        }
        for grader in &graders {
            self.sandbox.admit(grader.package.as_deref())?;
        }
        let places = |path: &PathBuf| {
            let top = if path.is_dir() {
                path
            } else {
                path.parent().unwrap_or(path)
            };
            Vec::from_iter(
                files_under(path)
                    .into_iter()
                    .map(|it| (paths::relative(&it, top).to_owned(), it)),
            )
        };
        let mut own = places(&source.path);
        own.retain(|(_, file)| own_files.contains(file));
        let name = graders.iter().find_map(|it| it.solution_name.as_ref());
        let start = own
            .iter_mut()
            .find(|it| it.1 == entry)
            .context("the solution has just gone")?;
        name.inspect(|name| start.0 = name.0.clone().into());
        let (start, mut theirs) = (start.0.clone(), Vec::new());
        for path in graders.iter().flat_map(|it| &it.paths) {
            trace.reads.files.insert(path.clone());
            if !path.exists() {
                return Err(anyhow!("there is no grader at {}", self.archive.show(path)).into());
            }
            theirs.extend(places(path));
        }
        trace
            .reads
            .files
            .extend(theirs.iter().map(|it| it.1.clone()));
        let is_driver = |file: &&PathBuf| {
            let is_named = is_entry_point(file)
                || file
                    .file_stem()
                    .is_some_and(|it| it == "grader" || it == "stub");
            is_named
                && languages
                    .of_file(file)
                    .is_some_and(|it| it.reads_like(language))
        };
        let start = theirs
            .iter()
            .map(|it| &it.0)
            .find(is_driver)
            .cloned()
            .unwrap_or(start);
        // A grader's file takes the place of a namesake.
        own.retain(|(name, _)| theirs.iter().all(|it| it.0 != *name));
        let all = [own, theirs].concat();
        let product = self.cache.get(
            &slot.with_extension("joined"),
            Digest::of_value(&all),
            |product| {
                for (name, file) in &all {
                    let copy = product.join("source").join(name);
                    let place = || {
                        fs::create_dir_all(copy.parent().unwrap_or(product))
                            .and_then(|()| files::copy(file, &copy))
                    };
                    place().with_context(|| format!("cannot write {}", copy.display()))?;
                }
                Ok(Some(
                    all.iter().map(|it| Ingredient::content(&it.1)).collect(),
                ))
            },
        )?;
        let path = product.join("source");
        let beside = entry.parent().map(PathBuf::from);
        Ok(Some(Joined {
            entry: path.join(start),
            originals: all
                .into_iter()
                .map(|(name, file)| (path.join(name), file))
                .collect(),
            source: Source {
                path,
                language: Some(language.name.clone()),
                include: source.include.iter().cloned().chain(beside).collect(),
                ..source.clone()
            },
        }))
    }
}
