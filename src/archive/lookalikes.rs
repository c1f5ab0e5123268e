//! Finds the files that look like cases but fit no layout. A run that ignored such files silently
//! would claim more than it has judged.
//!
//! A *side* is one of the two halves of a case: the input or the answer.

use std::collections::{BTreeMap, BTreeSet};

use super::file_roles::split_folder_and_name;
use super::name_pairs::{is_numbering, is_one_of};
use crate::support::text::name_and_ancestors;

/// The words that name an input, in our layouts and in those of other tools.
const INPUT_WORDS: &[&str] = &["in", "inp", "input", "inputs", "i", "stdin", "tst"];

/// The words that name an answer, in our layouts and in those of other tools.
const ANSWER_WORDS: &[&str] = &[
    "out", "output", "outputs", "o", "stdout", "ans", "answer", "answers", "ok", "sol", "exp",
    "expected", "res", "result", "results", "cor", "correct",
];

/// The extensions of data files that do not say whether the file is an input or an answer.
const DATA_EXTENSIONS: &[&str] = &["txt", "dat", "data", "test"];

/// The extensions of compressed files, which may follow any other extension.
const COMPRESSED_EXTENSIONS: &[&str] = &["gz", "bz2", "xz", "zst"];

/// The extensions of files that are data if their paths name a side.
const STRUCTURED_EXTENSIONS: &[&str] = &["json", "jsonl", "csv", "tsv", "xml", "bin"];

/// The extensions that make a file something other than data, whatever else its name says. Kattis
/// uses `statement` and `download` for other copies of a sample.
const OTHER_EXTENSIONS: &[&str] = &[
    "c",
    "cc",
    "cpp",
    "h",
    "hpp",
    "rs",
    "py",
    "java",
    "sh",
    "md",
    "html",
    "pdf",
    "png",
    "svg",
    "toml",
    "yaml",
    "zip",
    "7z",
    "log",
    "old",
    "statement",
    "download",
];

/// The names, without extensions, of files that are never data.
const DOCUMENT_NAMES: &[&str] = &["readme", "license", "licence", "copying", "makefile"];

/// Returns the files among `paths` that look like cases. `paths` are the relative paths that fit no
/// layout, and `case_names` are the cases that were found.
pub(super) fn find_case_like_files<'a>(
    paths: &[&'a str],
    case_names: &BTreeSet<&str>,
) -> Vec<&'a str> {
    let mut paths_by_case: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    for path in paths {
        if is_data(path) && !is_note_on_a_case(path, case_names) {
            paths_by_case.entry(case_key(path)).or_default().push(path);
        }
    }
    // A bare `in.txt` and `out.txt` at the top have an empty key. They are scratch files.
    paths_by_case.remove("");

    let case_folders: BTreeSet<&str> = case_names
        .iter()
        .flat_map(|name| name_and_ancestors(name))
        .collect();
    let mut case_like_files = Vec::new();
    for related_paths in paths_by_case.into_values() {
        if look_like_a_pair(&related_paths, &case_folders)
            || related_paths.iter().any(|path| is_numbered_input(path))
        {
            case_like_files.extend(related_paths);
        }
    }
    case_like_files
}

/// Returns whether `paths`, whose names suggest that they belong to one case, look like an input
/// and its answer. `case_folders` are the folders in which cases were found.
fn look_like_a_pair(paths: &[&str], case_folders: &BTreeSet<&str>) -> bool {
    // Outputs that the user has saved beside a case are not a case of their own.
    let are_all_outputs = paths
        .iter()
        .all(|path| words_of(path).into_iter().any(is_answer_word));
    let are_all_notes = paths
        .iter()
        .all(|path| is_note_on_a_group(path, case_folders));
    paths.len() > 1 && !are_all_outputs && !are_all_notes
}

/// Returns whether `path` is like `sub3/points.txt`: a file in one of the `case_folders` whose name
/// has no number, and no word for an input or an answer.
fn is_note_on_a_group(path: &str, case_folders: &BTreeSet<&str>) -> bool {
    let (folder, name) = split_folder_and_name(path);
    case_folders.contains(folder.trim_end_matches('/')) && !has_digit(name) && !has_side_word(name)
}

/// Returns whether `path` is like `in5.txt` or `input/2.bin`: the name has a number, and the name
/// or its folder says that the file is an input.
fn is_numbered_input(path: &str) -> bool {
    let (folder, name) = split_folder_and_name(path);
    let is_in_folder_of_inputs = words_of(folder).pop().is_some_and(is_input_word);
    let is_named_as_input = words_of(name).into_iter().any(is_input_word);
    has_digit(name) && (is_in_folder_of_inputs || is_named_as_input)
}

/// Returns whether the file could hold an input or an answer, going by its name and extensions.
fn is_data(path: &str) -> bool {
    let (_folder, name) = split_folder_and_name(path);
    let mut parts = name.split('.');
    let stem = parts.next().unwrap_or_default();
    if is_one_of(stem, DOCUMENT_NAMES) {
        return false;
    }

    let extensions: Vec<&str> = parts
        .filter(|part| !is_one_of(part, COMPRESSED_EXTENSIONS))
        .collect();
    let Some(last_extension) = extensions.last() else {
        return true;
    };
    if is_numbering(last_extension) || is_one_of(last_extension, DATA_EXTENSIONS) {
        return true;
    }
    if is_one_of(last_extension, STRUCTURED_EXTENSIONS) {
        return has_side_word(path);
    }
    if is_one_of(last_extension, OTHER_EXTENSIONS) {
        return false;
    }
    extensions.into_iter().any(is_side_word)
}

/// Returns whether `path` is like `1.diff.txt`: one of `case_names`, followed by extensions that
/// say more than the file's format but have no word for an input or an answer.
fn is_note_on_a_case(path: &str, case_names: &BTreeSet<&str>) -> bool {
    for (dot_index, _) in path.match_indices('.') {
        let (name, extensions) = path.split_at(dot_index);
        if case_names.contains(name)
            && !has_side_word(extensions)
            && !words_of(extensions).into_iter().all(is_format_word)
        {
            return true;
        }
    }
    false
}

/// Returns a key that the files of one case would have in common: the numbers in `path`. For a path
/// without numbers, the key has the path's words, apart from those for an input, an answer or a
/// file format.
fn case_key(path: &str) -> String {
    let numbers: Vec<&str> = path
        .split(|character: char| !character.is_ascii_digit())
        .filter(|number| !number.is_empty())
        .collect();
    if !numbers.is_empty() {
        return numbers.join(" ");
    }

    let mut words = words_of(path);
    words.retain(|word| !is_side_word(word) && !is_format_word(word));
    words.join(" ")
}

/// Returns the words in `path`, which are its runs of letters. A capital after a small letter also
/// starts a new word, as in `sampleInput`.
fn words_of(path: &str) -> Vec<&str> {
    let mut words = Vec::new();
    for letters in path.split(|character: char| !character.is_alphabetic()) {
        let mut word_start = 0;
        for (index, letter) in letters.char_indices() {
            if letter.is_uppercase() && letters[..index].ends_with(char::is_lowercase) {
                words.push(&letters[word_start..index]);
                word_start = index;
            }
        }
        words.push(&letters[word_start..]);
    }
    words.retain(|word| !word.is_empty());
    words
}

fn has_digit(name: &str) -> bool {
    name.contains(|character: char| character.is_ascii_digit())
}

/// Returns whether any word in `path` names an input or an answer.
fn has_side_word(path: &str) -> bool {
    words_of(path).into_iter().any(is_side_word)
}

fn is_input_word(word: &str) -> bool {
    is_one_of(word, INPUT_WORDS)
}

fn is_answer_word(word: &str) -> bool {
    is_one_of(word, ANSWER_WORDS)
}

fn is_side_word(word: &str) -> bool {
    is_input_word(word) || is_answer_word(word)
}

/// Returns whether `word` only names the format of a data file, as `txt`, `gz` and `json` do.
fn is_format_word(word: &str) -> bool {
    is_one_of(word, DATA_EXTENSIONS)
        || is_one_of(word, COMPRESSED_EXTENSIONS)
        || is_one_of(word, STRUCTURED_EXTENSIONS)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns the files among `names` that look like cases, in a directory that has the cases `1`,
    /// `sum` and `sub3/1`. Spaces separate the names, also in the result.
    fn case_like_files(names: &str) -> String {
        let paths: Vec<&str> = names.split_whitespace().collect();
        let case_names = BTreeSet::from(["1", "sum", "sub3/1"]);
        find_case_like_files(&paths, &case_names).join(" ")
    }

    #[test]
    fn pairs_and_numbered_inputs_look_like_cases() {
        for names in [
            "I.1 O.1",
            "1.dat 1.sol",
            "q1.txt a1.txt",
            "tests/1.txt answers/1.txt",
            "1/in 1/out",
            "7/q.txt 7/a.txt",
            "sample/in sample/out",
            "1.in.gz 1.out.gz",
            "sum.in.big sum.out.big",
            "3.stdin 3.expected",
            "in5.txt",
            "inputA.txt outputA.txt",
            "sampleInput.txt sampleOutput.txt",
            "2.in.json 2.out.json",
            "in/2.json out/2.json",
            "input2.csv",
            "input/2.bin",
        ] {
            assert_eq!(case_like_files(names), names);
        }
    }

    #[test]
    fn scratch_files_programs_and_notes_do_not_look_like_cases() {
        for names in [
            "in out in.txt out.txt my_output.txt gen_input read_input.py read_output.py",
            "2.output 2.result sol1.cpp sol1.py notes1.txt day1.md seeds.txt",
            "1.in.png 1.out.png in.7z out.7z best-scores.json",
            "README LICENSE LICENSE.txt day2/README day2/puzzle.txt",
            "1.in.statement 1.ans.statement 1.in.download 1.in.old 1.my.txt 1.diff.txt",
            "sub3/desc.txt sub3/points.txt",
            "input_validators/a.ctd input_validators/a.viva",
        ] {
            assert_eq!(case_like_files(names), "");
        }
    }
}
