//! Finds the headers and modules that a program's sources name, since they are part of the program.
//!
//! Only source files are found, and the data that a source includes from right beside itself. So no
//! other file of the user's can be named into a build.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use crate::archive::layout::files_under;
use crate::build::languages::{Language, is_header};
use crate::support::paths;

/// A line that has one of these words may name another source.
const KEYWORDS: &str =
    "include include_next __has_include define import from mod path require require_relative uses";

/// What comes before the quoted name of a file that a compiler writes into a program.
const DATA_DIRECTIVES: [&str; 5] = [
    "#include",
    "#embed",
    "include!(",
    "include_str!(",
    "include_bytes!(",
];

/// The extensions that C and C++ include, beside those of headers.
const INCLUDED: [&str; 9] = ["c", "cc", "cpp", "cxx", "h++", "tcc", "tpp", "ipp", "inl"];

/// The real paths of the sources that `sources` name, also through each other. They are looked for
/// beside the file that names them, and in the `include` folders.
pub(crate) fn named_by_sources(
    sources: &[PathBuf],
    include: &[PathBuf],
    language: &Language,
) -> Vec<PathBuf> {
    let own: BTreeSet<PathBuf> = sources
        .iter()
        .filter_map(|file| paths::real(file).ok())
        .collect();
    let mut found = own.clone();
    let mut unread = sources.to_vec();
    while let Some(file) = unread.pop() {
        let text = String::from_utf8_lossy(&fs::read(&file).unwrap_or_default()).into_owned();
        let mut folders: BTreeSet<PathBuf> = include.iter().cloned().collect();
        // Python looks beside the real file, and Rust in a folder that is named after its module.
        let starts = sources.iter().chain(&own).chain([&file]);
        folders.extend(starts.map(|source| source.with_file_name("")));
        folders.insert(file.with_extension(""));
        for name in names_in(&text) {
            for named in folders
                .iter()
                .flat_map(|folder| meant_by(name, folder, language))
            {
                if paths::real(&named).is_ok_and(|real| found.insert(real)) {
                    unread.push(named);
                }
            }
        }
        if !language.is_python() {
            found.extend(included_data(&text, &file));
        }
    }
    found.difference(&own).cloned().collect()
}

/// The real paths of the files that `text`, which is in `file`, includes by their bare names. Those
/// of the home folder are left out, and so are those whose names start with a dot.
fn included_data(text: &str, file: &Path) -> Vec<PathBuf> {
    let folder = paths::real(file.with_file_name(".")).ok();
    if folder == std::env::home_dir().and_then(|home| paths::real(home).ok()) {
        return Vec::new();
    }
    let mut found = Vec::new();
    for directive in DATA_DIRECTIVES {
        for rest in text.split(directive).skip(1) {
            let Some(quoted) = rest.trim_start().strip_prefix('"') else {
                continue;
            };
            let name = quoted.split('"').next().unwrap_or_default();
            let path = file.with_file_name(name);
            if !name.starts_with('.') && !name.contains('/') && path.is_file() {
                found.extend(paths::real(path));
            }
        }
    }
    found
}

/// The words and the quoted texts of each line that may name a source.
fn names_in(text: &str) -> BTreeSet<&str> {
    let mut names = BTreeSet::new();
    for line in text.lines() {
        let words = line.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
        if words
            .clone()
            .any(|word| KEYWORDS.split(' ').any(|keyword| keyword == word))
        {
            names.extend(words);
            names.extend(line.split(['"', '\'', '<', '>']).skip(1));
        }
    }
    names.remove("");
    names
}

/// The sources that `name` may stand for in `folder`.
fn meant_by(name: &str, folder: &Path, language: &Language) -> Vec<PathBuf> {
    let is_word = name
        .chars()
        .all(|letter| letter.is_alphanumeric() || letter == '_');
    if language.is_python() && !is_word {
        return Vec::new();
    }
    let path = folder.join(name);
    let mut candidates = vec![path.clone()];
    if !language.includes_headers() {
        candidates.extend(
            language
                .extensions
                .iter()
                .map(|ending| path.with_added_extension(ending)),
        );
    }
    if language.is_python() {
        candidates.push(path.with_added_extension("py"));
    }
    if is_word && !language.includes_headers() && path.is_dir() {
        candidates.extend(files_under(&path));
    }
    candidates.retain(|file| file.is_file() && is_source(file, language));
    candidates
}

fn is_source(file: &Path, language: &Language) -> bool {
    let Some(extension) = file.extension() else {
        // Some libraries have headers with no extension, which only include others.
        let includes = |text: String| text.lines().any(|line| line.starts_with("#include"));
        return language.includes_headers() && fs::read_to_string(file).is_ok_and(includes);
    };
    let is_among = |extensions: &[&str]| extensions.iter().any(|known| extension == *known);
    language
        .extensions
        .iter()
        .any(|known| extension == known.as_str())
        || (language.is_python() && is_among(&["py", "so"]))
        || (language.includes_headers() && (is_header(file) || is_among(&INCLUDED)))
}
