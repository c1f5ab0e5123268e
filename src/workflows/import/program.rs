//! The programs of a package, and whether casebook can build them.

use std::cmp::Ordering;
use std::path::Path;

use anyhow::{Result, ensure};

use super::names::{extension, file_name};
use super::package::Package;
use super::source::Source;
use crate::build::{LanguageDefinition, built_in_language, built_in_languages, is_entry_point};
use crate::model::{self, Code, Helper};
use crate::support::paths;

/// A kind of program that casebook builds with no configuration.
///
/// The kinds are ordered: a solution of an earlier kind makes the better main solution.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ProgramKind {
    /// One or more source files in a built-in language.
    Sources(&'static LanguageDefinition),
    /// A folder with a `run` script, or with a `build` script that makes one.
    Scripts,
}

impl Ord for ProgramKind {
    fn cmp(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Self::Sources(left), Self::Sources(right)) => {
                let by_rank = left.importing.rank.cmp(&right.importing.rank);
                by_rank.then_with(|| left.name.cmp(right.name))
            }
            (Self::Sources(_), Self::Scripts) => Ordering::Less,
            (Self::Scripts, Self::Sources(_)) => Ordering::Greater,
            (Self::Scripts, Self::Scripts) => Ordering::Equal,
        }
    }
}

impl PartialOrd for ProgramKind {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl ProgramKind {
    /// Returns the kind of the file or folder at `path` in the package `source`. Returns `None` if
    /// casebook cannot build that program as it is.
    pub fn detect(source: &Source, path: &str) -> Result<Option<Self>> {
        if !source.has_folder(path) {
            return Ok(language_of_file(source, path)?.map(Self::Sources));
        }
        if source.has_file(&format!("{path}/build")) || source.has_file(&format!("{path}/run")) {
            return Ok(Some(Self::Scripts));
        }
        Ok(language_of_folder(source, path)?.map(Self::Sources))
    }

    /// Returns the language of the sources, or `None` for a folder with scripts.
    pub fn language(self) -> Option<&'static LanguageDefinition> {
        match self {
            Self::Sources(language) => Some(language),
            Self::Scripts => None,
        }
    }

    /// Corrects a guess between the versions of a language, such as Python 2 and 3, by what the
    /// package states. Returns the other version for which `is_stated` holds, or else this kind.
    pub fn with_stated_version(self, is_stated: impl Fn(&LanguageDefinition) -> bool) -> Self {
        let Self::Sources(guessed) = self else {
            return self;
        };
        for version in guessed.other_versions() {
            if is_stated(version) {
                return Self::Sources(version);
            }
        }
        self
    }

    /// Returns what `problem.toml` must say of a program of this kind that lies at `path` in the
    /// case directory. `cpp_standard` is a year such as `17`, and matters only to a C++ program.
    pub fn source(self, path: &str, cpp_standard: Option<&str>) -> model::Source {
        let mut source = model::Source {
            path: path.into(),
            ..model::Source::default()
        };
        let Self::Sources(language) = self else {
            return source;
        };

        // A dialect shares an extension with another language, so its name has to be stated.
        if language.dialect.is_some() {
            source.language = Some(language.name.into());
        }
        if let Some(flag) = language.importing.cpp_standard_flag
            && let Some(year) = cpp_standard
        {
            source.flags.push(format!("{flag}{year}"));
        }
        source.is_optional = language.importing.is_rarely_installed;
        source
    }
}

/// Returns the built-in language of the file at `path` in the package `source`. If a dialect shares
/// the file's extension, the text of the file decides between the two.
fn language_of_file(source: &Source, path: &str) -> Result<Option<&'static LanguageDefinition>> {
    let Some(language) = built_in_language(Path::new(path)) else {
        return Ok(None);
    };
    for version in language.other_versions() {
        if let Some(dialect) = &version.dialect
            && extension(path) == dialect.shared_extension
            && (dialect.is_used_by)(&source.text(path)?)
        {
            return Ok(Some(version));
        }
    }
    Ok(Some(language))
}

/// Returns the built-in language of the sources in `folder` of the package `source`. Returns `None`
/// if there is no source, if the languages differ, or if it is unclear where the program starts.
fn language_of_folder(
    source: &Source,
    folder: &str,
) -> Result<Option<&'static LanguageDefinition>> {
    let mut source_files = Vec::new();
    let mut file_languages = Vec::new();
    for file in source.walk(folder)? {
        if let Some(language) = language_of_file(source, &file)? {
            source_files.push(file);
            file_languages.push(language);
        }
    }

    // If one file shows a dialect, the files that look like its base language are in it too.
    let dialect = file_languages
        .iter()
        .find(|language| language.dialect.is_some());
    let Some(&language) = dialect.or(file_languages.first()) else {
        return Ok(None);
    };
    let is_one_language = file_languages
        .iter()
        .all(|&file_language| file_language == language || language.is_dialect_of(file_language));
    let has_clear_start = source_files.len() == 1
        || !language.needs_entry_point()
        || source_files.iter().any(is_entry_point);

    if is_one_language && has_clear_start {
        Ok(Some(language))
    } else {
        Ok(None)
    }
}

/// Returns `helper` as a program without which nothing can be judged, so that it is not optional.
pub fn needed(mut helper: Helper) -> Helper {
    if let Code::Source(source) = &mut helper.code {
        source.is_optional = false;
    }
    helper
}

impl Package {
    /// Copies the file or folder `from` of the package `source` to `to` in the case directory.
    /// Fails if a different file has already been put at one of the new paths.
    pub fn copy(&mut self, source: &Source, from: &str, to: &str) -> Result<()> {
        let files = if source.has_folder(from) {
            source.walk(from)?
        } else {
            vec![from.into()]
        };
        for path in files {
            let content = source.file(&path)?;
            let new_path = format!("{to}{}", &path[from.len()..]);
            let stored_content = self.files.entry(new_path).or_insert(content.clone());
            ensure!(
                *stored_content == content,
                "{}: another program also has a file called {}; rename one of them",
                source.display_path(&path),
                file_name(&path)
            );
        }
        Ok(())
    }

    /// Moves a solution into a folder of its own if it could import a file that lies beside it, as
    /// a Python program can. A judge runs each solution alone, so a neighbour such as `re.py` must
    /// not take the place of a module of the standard library.
    pub fn isolate_importing_solutions(&mut self) {
        let original_paths: Vec<String> = self.files.keys().cloned().collect();
        for solution in &mut self.problem.programs.solutions {
            let Code::Source(program) = &mut solution.code else {
                continue;
            };
            let path = paths::with_forward_slashes(&program.path);
            if let Some(new_path) = isolated_path(&path, &original_paths)
                && let Some(content) = self.files.remove(&path)
            {
                program.path = new_path.clone().into();
                self.files.insert(new_path, content);
            }
        }
    }

    /// Records that the program at `path` cannot be built, so that the problem cannot be judged.
    /// `role` says what the program is, such as "checker".
    pub fn cannot_build(&mut self, role: &str, path: &str) {
        let requirement = build_requirement(&[path.into()]);
        self.cannot_judge(format!("the {role} {path} is not {requirement}"));
    }

    /// Notes that the programs at `paths` were left out because of their language. `kind` says what
    /// the programs are, such as "validators".
    pub fn note_foreign(&mut self, kind: &str, paths: &[String]) {
        let requirement = build_requirement(paths);
        let summary = format!("these {kind} were left out, because they are not {requirement}");
        self.note_all(&summary, paths);
    }
}

/// Returns the path that keeps the program at `path` apart from its neighbours, such as
/// `a/b-py/b.py` for `a/b.py`. Returns `None` if the program could import none of `package_paths`.
fn isolated_path(path: &str, package_paths: &[String]) -> Option<String> {
    let (without_extension, module_extension) = path.rsplit_once('.')?;
    let is_importable = built_in_languages()
        .into_iter()
        .filter_map(|language| language.run_time_imports.as_ref())
        .any(|imports| imports.source_extension == module_extension);
    if !is_importable {
        return None;
    }

    let has_neighbour = package_paths.iter().any(|other_path| {
        other_path != path
            && extension(other_path) == module_extension
            && folder_of(other_path) == folder_of(path)
    });
    if !has_neighbour {
        return None;
    }
    Some(format!(
        "{without_extension}-{module_extension}/{}",
        file_name(path)
    ))
}

/// Returns `path` without its last part. The result is empty if `path` has only one part.
fn folder_of(path: &str) -> &str {
    match path.rsplit_once('/') {
        Some((folder, _file_name)) => folder,
        None => "",
    }
}

/// Returns the words for what [`ProgramKind::detect`] demands of the programs at `paths`. A path
/// without an extension is probably a folder, of which more is demanded.
fn build_requirement(paths: &[String]) -> &'static str {
    if paths.iter().any(|path| extension(path).is_empty()) {
        "in a built-in language (a folder of Python or Rust files needs a file named `main`)"
    } else {
        "in a built-in language"
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fast_languages_make_the_better_main_solutions() {
        let mut kinds = vec![ProgramKind::Scripts];
        kinds.extend(built_in_languages().into_iter().map(ProgramKind::Sources));
        kinds.sort();
        assert!(kinds.last() == Some(&ProgramKind::Scripts));

        let expected_order = ["cpp", "c", "rust", "java", "python", "python2"];
        let names: Vec<&str> = kinds
            .iter()
            .filter_map(|kind| kind.language())
            .map(|language| language.name)
            .filter(|name| expected_order.contains(name))
            .collect();
        assert_eq!(names, expected_order);
    }
}
