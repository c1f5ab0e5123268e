//! Finds the language and the sources of an outside program, and puts them into its commands.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use crate::build::folders::stem_of;
use crate::build::languages::{Language, Languages, is_entry_point};
use crate::model::Source;

/// The sources of a program, and the other values that the placeholders in a command stand for.
#[derive(Clone, Debug)]
pub(super) struct Sources {
    /// `{source}`: the file that the program starts from.
    pub entry: PathBuf,
    /// `{sources}`: every source file.
    pub files: Vec<PathBuf>,
    /// `{include}`: the folders that hold the program's headers.
    pub include_folders: Vec<PathBuf>,
    /// `{class}`: the class with `main`, or else the name of `entry` without its extension.
    pub class: String,
    /// `{probe}`: the C source that reports why a program aborts.
    pub probe: PathBuf,
    /// The files that are only copies. A message should name their originals.
    pub copies: Vec<CopiedFile>,
}

/// A copy that casebook has made of one of the user's files.
#[derive(Clone, Debug)]
pub(super) struct CopiedFile {
    pub copy: PathBuf,
    pub original: PathBuf,
}

/// Returns the language that `source` states, or else the language that the extensions of its
/// `files` show. Fails unless there is exactly one such language.
pub(super) fn language_of<'a>(
    source: &Source,
    files: &[PathBuf],
    languages: &'a Languages,
) -> Result<&'a Language> {
    if let Some(name) = &source.language {
        return languages.named(name);
    }
    let mut found = files.iter().filter_map(|file| languages.of_file(file));
    let Some(first) = found.next() else {
        bail!("no language has this extension; add one under [languages] in runner.toml");
    };
    ensure!(
        found.all(|language| language.name == first.name),
        "this folder has sources in several languages; choose one with `language`"
    );
    Ok(first)
}

/// Returns those of `files` that are sources in `language`, and fails if there is none. `top` is
/// the program's folder or its only file. A single file is a source whatever its extension is.
pub(super) fn source_files_among(
    files: &[PathBuf],
    top: &Path,
    languages: &Languages,
    language: &Language,
) -> Result<Vec<PathBuf>> {
    let source_files: Vec<PathBuf> = files
        .iter()
        .filter(|file| *file == top || languages.can_be_source(file, language))
        .cloned()
        .collect();
    ensure!(
        !source_files.is_empty(),
        "this folder has no source in the language `{}`",
        language.name
    );
    Ok(source_files)
}

/// Returns the value of `{class}` for a program that starts at `entry`.
pub(super) fn class_of(entry: &Path, language: &Language) -> String {
    match (language.definition.find_main_class)(entry) {
        Some(main_class) => main_class.name,
        None => stem_of(entry),
    }
}

/// The signs that a file is the start of a program. An earlier field counts more than a later.
#[derive(Default, PartialEq, PartialOrd)]
struct EntryRank {
    has_main_with_arguments: bool,
    has_main_class: bool,
    is_called_main: bool,
}

impl EntryRank {
    fn of_file(file: &Path, language: &Language) -> Self {
        let main_class = (language.definition.find_main_class)(file);
        Self {
            has_main_with_arguments: main_class.as_ref().is_some_and(|main| main.takes_arguments),
            has_main_class: main_class.is_some(),
            is_called_main: is_entry_point(file),
        }
    }
}

/// Returns the one of `source_files` that the program starts from. A class whose `main` takes
/// arguments counts most, then any class with a `main`, and then a file name such as `main`. Among
/// equal files, the first wins. Returns `None` if there are several files, none has any of these
/// signs, and the language needs to know the start.
fn find_entry<'a>(source_files: &'a [PathBuf], language: &Language) -> Option<&'a PathBuf> {
    let mut best_file = None;
    let mut best_rank = EntryRank::default();
    for file in source_files {
        let rank = EntryRank::of_file(file, language);
        if rank > best_rank {
            best_file = Some(file);
            best_rank = rank;
        }
    }

    let any_file_will_do = source_files.len() == 1 || !language.needs_entry_point();
    if best_file.is_none() && any_file_will_do {
        return source_files.first();
    }
    best_file
}

impl Sources {
    /// Finds the sources among the `files` of the program at `source`, and the file that the
    /// program starts from. Fails if there is no source, or if the start is unclear.
    pub(super) fn find(
        source: &Source,
        files: &[PathBuf],
        languages: &Languages,
        language: &Language,
        probe: PathBuf,
    ) -> Result<Self> {
        let source_files = source_files_among(files, &source.path, languages, language)?;
        let entry = find_entry(&source_files, language)
            .context("it is not clear where this program starts; name one file `main`")?
            .clone();

        let mut include_folders = Vec::new();
        if source.path.is_dir() {
            include_folders.push(source.path.clone());
        }
        include_folders.extend_from_slice(&source.include);

        Ok(Self {
            class: class_of(&entry, language),
            entry,
            files: source_files,
            include_folders,
            probe,
            copies: Vec::new(),
        })
    }

    /// Returns the folder that holds the probes of all languages. A probe is code that a program
    /// links or loads, and that tells casebook why the program dies.
    pub(super) fn probe_folder(&self) -> &Path {
        self.probe.parent().unwrap_or(&self.probe)
    }

    /// Returns `command` with its placeholders filled in, for a build that lies in `build_folder`.
    pub(super) fn expand(&self, command: &[String], build_folder: &Path) -> Vec<OsString> {
        let mut argv = Vec::new();
        for word in command {
            match word.as_str() {
                "{sources}" => argv.extend(self.files.iter().map(OsString::from)),
                "{include}" => {
                    for folder in &self.include_folders {
                        argv.push("-I".into());
                        argv.push(folder.into());
                    }
                }
                _ => argv.push(self.expand_word(word, build_folder)),
            }
        }
        argv
    }

    /// Fills in the placeholders that can be a part of `word`. Unknown placeholders stay, because
    /// those such as `{heap_mib}` are filled in only when a case is run.
    fn expand_word(&self, word: &str, build_folder: &Path) -> OsString {
        let executable = build_folder
            .join("program")
            .with_extension(std::env::consts::EXE_EXTENSION);
        let placeholders = [
            ("{source}", self.entry.as_os_str()),
            ("{exe}", executable.as_os_str()),
            ("{dir}", build_folder.as_os_str()),
            ("{class}", OsStr::new(&self.class)),
            ("{probe}", self.probe.as_os_str()),
        ];

        let mut expanded = OsString::new();
        // Each piece can have a placeholder only at its end.
        'pieces: for piece in word.split_inclusive('}') {
            for (placeholder, value) in placeholders {
                if let Some(text_before) = piece.strip_suffix(placeholder) {
                    expanded.push(text_before);
                    expanded.push(value);
                    continue 'pieces;
                }
            }
            expanded.push(piece);
        }
        expanded
    }
}
