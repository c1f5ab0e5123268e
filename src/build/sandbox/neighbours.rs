//! Finds the headers and modules that a program's sources name, since they are part of the program.
//!
//! Only source files are found, and the data files that a source includes from its own folder. So a
//! source cannot get to read any other file of the user's by naming that file.
//!
//! The search parses no language. It takes each word of a line that looks like an import, and tries
//! the word as the name of a file.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use crate::archive::layout::files_under;
use crate::build::folders::read_lossy;
use crate::build::languages::{Language, is_includable};
use crate::support::paths;

/// A line that has one of these words may name another source. The list is the same for all
/// languages, because it has to serve the languages of `runner.toml` too.
const IMPORT_KEYWORDS: [&str; 11] = [
    "include",
    "include_next",
    "__has_include",
    "define",
    "import",
    "from",
    "mod",
    "path",
    "require",
    "require_relative",
    "uses",
];

/// What comes before the quoted name of a file that a compiler copies into a program.
const DATA_DIRECTIVES: [&str; 5] = [
    "#include",
    "#embed",
    "include!(",
    "include_str!(",
    "include_bytes!(",
];

/// The files that some sources name.
pub(crate) struct NamedFiles {
    /// The real paths of the files. The sources themselves are left out.
    pub real_paths: Vec<PathBuf>,
    /// The paths, as they are named, that lead through a link. They decide which of the real files
    /// a name stands for.
    pub linked_paths: BTreeSet<PathBuf>,
}

/// Returns the files that `sources` name, directly or through other named files.
///
/// A name is looked up beside the file that has it, beside each of the `sources`, and in the
/// `include_folders`.
pub(crate) fn files_named_by_sources(
    sources: &[PathBuf],
    include_folders: &[PathBuf],
    language: &Language,
) -> NamedFiles {
    let real_sources: BTreeSet<PathBuf> = sources
        .iter()
        .filter_map(|source| paths::canonical(source).ok())
        .collect();
    let mut common_folders: BTreeSet<PathBuf> = include_folders.iter().cloned().collect();
    // If a source is a link, Python looks beside the real file.
    for source in sources.iter().chain(&real_sources) {
        common_folders.insert(source.with_file_name(""));
    }

    let resolver = NameResolver::new(language);
    let mut found = real_sources.clone();
    let mut linked_paths = BTreeSet::new();
    let mut unread_files = sources.to_vec();
    while let Some(file) = unread_files.pop() {
        let text = read_lossy(&file);
        let mut folders = common_folders.clone();
        folders.insert(file.with_file_name(""));
        // Rust looks for the modules of `a.rs` in the folder `a`.
        folders.insert(file.with_extension(""));

        for named_file in resolver.sources_named_in(&text, &folders) {
            if let Ok(real_file) = paths::canonical(&named_file) {
                if real_file != named_file {
                    linked_paths.insert(named_file.clone());
                }
                let is_new = found.insert(real_file);
                if is_new {
                    unread_files.push(named_file);
                }
            }
        }
        // A language that imports at run time has no compiler that could copy data in.
        if !language.imports_at_run_time() {
            found.extend(included_data_files(&text, &file));
        }
    }
    NamedFiles {
        real_paths: found.difference(&real_sources).cloned().collect(),
        linked_paths,
    }
}

/// Returns the real paths of the files that `text`, the content of `source`, includes by a bare
/// name. Files whose names start with a dot are left out, and so is all of the user's home folder.
fn included_data_files(text: &str, source: &Path) -> Vec<PathBuf> {
    let real_folder = paths::canonical(source.with_file_name(".")).ok();
    let real_home = std::env::home_dir().and_then(|home| paths::canonical(home).ok());
    if real_folder == real_home {
        return Vec::new();
    }

    let mut data_files = Vec::new();
    for directive in DATA_DIRECTIVES {
        for after_directive in text.split(directive).skip(1) {
            let Some(after_quote) = after_directive.trim_start().strip_prefix('"') else {
                continue;
            };
            let name = after_quote.split('"').next().unwrap_or_default();
            if name.starts_with('.') || name.contains('/') {
                continue;
            }
            let file = source.with_file_name(name);
            if file.is_file()
                && let Ok(real_file) = paths::canonical(file)
            {
                data_files.push(real_file);
            }
        }
    }
    data_files
}

/// Returns each piece of `text` that may be the name of another source. These are the words, and
/// the texts between quotes or angle brackets, of the lines that have an import keyword.
fn possible_names_in(text: &str) -> BTreeSet<&str> {
    let mut names = BTreeSet::new();
    for line in text.lines() {
        let words = line.split(|character| !is_word_character(character));
        let has_keyword = words.clone().any(|word| IMPORT_KEYWORDS.contains(&word));
        if has_keyword {
            names.extend(words);
            // The first piece comes before any quote or bracket.
            names.extend(line.split(['"', '\'', '<', '>']).skip(1));
        }
    }
    names.remove("");
    names
}

fn is_word_character(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// Finds the source files that a name can stand for in one language.
struct NameResolver<'a> {
    language: &'a Language,
    /// Whether a name is the whole name of a file, as in C, and not the name of a module.
    includes_headers: bool,
}

impl<'a> NameResolver<'a> {
    fn new(language: &'a Language) -> Self {
        Self {
            language,
            includes_headers: language.includes_headers(),
        }
    }

    /// Returns the source files in `folders` that `text` may name.
    fn sources_named_in(&self, text: &str, folders: &BTreeSet<PathBuf>) -> Vec<PathBuf> {
        let mut sources = Vec::new();
        for name in possible_names_in(text) {
            for folder in folders {
                sources.extend(self.sources_meant_by(name, folder));
            }
        }
        sources
    }

    /// Returns the source files that `name` may stand for in `folder`: a file with exactly that
    /// name, a module with that name and an extension, or the files of a package with that name.
    fn sources_meant_by(&self, name: &str, folder: &Path) -> Vec<PathBuf> {
        let is_single_word = name.chars().all(is_word_character);
        // A language that imports at run time names a module by a word, and never by a path.
        if self.language.imports_at_run_time() && !is_single_word {
            return Vec::new();
        }

        let path = folder.join(name);
        let mut candidates = vec![path.clone()];
        if !self.includes_headers {
            for extension in &self.language.extensions {
                candidates.push(path.with_added_extension(extension));
            }
        }
        if let Some(imports) = &self.language.definition.run_time_imports {
            candidates.push(path.with_added_extension(imports.source_extension));
        }
        if is_single_word && !self.includes_headers && path.is_dir() {
            candidates.extend(files_under(&path));
        }
        candidates.retain(|file| file.is_file() && self.is_source(file));
        candidates
    }

    /// Returns whether `file` is code that a program in the language can include or import.
    fn is_source(&self, file: &Path) -> bool {
        let Some(extension) = file.extension() else {
            // Some libraries have headers without an extension, which only include other headers.
            return self.includes_headers && has_include_line(file);
        };
        let Some(extension) = extension.to_str() else {
            return false;
        };

        if let Some(imports) = &self.language.definition.run_time_imports
            && (extension == imports.source_extension || extension == imports.native_extension)
        {
            return true;
        }
        self.language.has_extension(extension) || (self.includes_headers && is_includable(file))
    }
}

/// Returns whether `file` is text in which a line starts with `#include`.
fn has_include_line(file: &Path) -> bool {
    match fs::read_to_string(file) {
        Ok(text) => text.lines().any(|line| line.starts_with("#include")),
        Err(_) => false,
    }
}
