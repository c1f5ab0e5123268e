//! Finds the files that look like cases and fit no layout. A run that passed over them in silence
//! would claim more than it has judged.

use std::collections::{BTreeMap, BTreeSet};

use super::layout::split;
use super::name_pairs::{is_among, is_numbering};
use crate::support::text::enclosing;

/// The words for each side of a case, in our layouts and in others.
const INPUT_WORDS: &[&str] = &["in", "inp", "input", "inputs", "i", "stdin", "tst"];
const ANSWER_WORDS: &[&str] = &[
    "out", "output", "outputs", "o", "stdout", "ans", "answer", "answers", "ok", "sol", "exp",
    "expected", "res", "result", "results", "cor", "correct",
];

/// The extensions of data that say nothing about the side.
const DATA_EXTENSIONS: &[&str] = &["txt", "dat", "data", "test"];
const PACKED_EXTENSIONS: &[&str] = &["gz", "bz2", "xz", "zst"];

/// The extensions of files that are data if their paths name a side.
const STRUCTURED_EXTENSIONS: &[&str] = &["json", "jsonl", "csv", "tsv", "xml", "bin"];

/// The extensions that make a file something other than data, whatever else its name says. Kattis
/// has the last two for other copies of a sample.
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

/// The names of files that are never data.
const DOCUMENTS: &[&str] = &["readme", "license", "licence", "copying", "makefile"];

/// Those of the relative `paths`, which no layout has claimed, that look like cases. The cases that
/// have been found have the names in `judged`.
pub(super) fn among<'a>(paths: &[&'a str], judged: &BTreeSet<&str>) -> Vec<&'a str> {
    let mut by_case = BTreeMap::<String, Vec<&str>>::new();
    for path in paths {
        if is_data(path) && !is_note_on_a_case(path, judged) {
            by_case.entry(case_of(path)).or_default().push(path);
        }
    }
    // A bare `in.txt` and `out.txt` at the top are scratch files.
    by_case.remove("");
    let judged_folders: BTreeSet<&str> = judged.iter().flat_map(|case| enclosing(case)).collect();
    let is_note_on_a_group = |path: &&str| {
        let (folder, name) = split(path);
        judged_folders.contains(folder.trim_end_matches('/'))
            && !has_digit(name)
            && !names_a_side(name)
    };
    let is_numbered_input = |path: &&str| {
        let (folder, name) = split(path);
        let is_in_folder_of_inputs = words_of(folder).last().is_some_and(|word| is_input(word));
        has_digit(name) && (is_in_folder_of_inputs || words_of(name).into_iter().any(is_input))
    };
    let mut found = Vec::new();
    for paths in by_case.into_values() {
        // Outputs that the user has saved beside a case are no case.
        let are_outputs = paths
            .iter()
            .all(|path| words_of(path).into_iter().any(is_answer));
        let is_pair = paths.len() > 1 && !are_outputs && !paths.iter().all(is_note_on_a_group);
        if is_pair || paths.iter().any(is_numbered_input) {
            found.extend(paths);
        }
    }
    found
}

fn is_data(path: &str) -> bool {
    let mut parts = split(path).1.split('.');
    if parts.next().is_some_and(|stem| is_among(stem, DOCUMENTS)) {
        return false;
    }
    let extensions: Vec<&str> = parts
        .filter(|part| !is_among(part, PACKED_EXTENSIONS))
        .collect();
    let Some(last) = extensions.last() else {
        return true;
    };
    if is_numbering(last) || is_among(last, DATA_EXTENSIONS) {
        return true;
    }
    if is_among(last, STRUCTURED_EXTENSIONS) {
        return names_a_side(path);
    }
    extensions.iter().any(|word| is_side(word)) && !is_among(last, OTHER_EXTENSIONS)
}

/// Whether this is something like `1.diff.txt`, where `1` is a case.
fn is_note_on_a_case(path: &str, judged: &BTreeSet<&str>) -> bool {
    path.match_indices('.').any(|(dot, _)| {
        let words = words_of(&path[dot..]);
        judged.contains(&path[..dot])
            && !names_a_side(&path[dot..])
            && !words.iter().all(|word| is_kind_of_file(word))
    })
}

/// What the files of one case have in common: the numbers in their paths, or else the words that
/// name no side and no kind of file.
fn case_of(path: &str) -> String {
    let mut parts: Vec<&str> = path.split(|digit: char| !digit.is_ascii_digit()).collect();
    parts.retain(|number| !number.is_empty());
    if parts.is_empty() {
        parts = words_of(path);
        parts.retain(|word| !is_side(word) && !is_kind_of_file(word));
    }
    parts.join(" ")
}

/// A capital after a small letter starts a word too, as in `sampleInput`.
fn words_of(path: &str) -> Vec<&str> {
    let mut words = Vec::new();
    for letters in path.split(|letter: char| !letter.is_alphabetic()) {
        let mut start = 0;
        for (at, letter) in letters.char_indices() {
            if letter.is_uppercase() && letters[..at].ends_with(char::is_lowercase) {
                words.push(&letters[start..at]);
                start = at;
            }
        }
        words.push(&letters[start..]);
    }
    words.retain(|word| !word.is_empty());
    words
}

fn has_digit(name: &str) -> bool {
    name.contains(|digit: char| digit.is_ascii_digit())
}

fn names_a_side(path: &str) -> bool {
    words_of(path).into_iter().any(is_side)
}

fn is_input(word: &str) -> bool {
    is_among(word, INPUT_WORDS)
}

fn is_answer(word: &str) -> bool {
    is_among(word, ANSWER_WORDS)
}

fn is_side(word: &str) -> bool {
    is_input(word) || is_answer(word)
}

fn is_kind_of_file(word: &str) -> bool {
    let kinds = [DATA_EXTENSIONS, PACKED_EXTENSIONS, STRUCTURED_EXTENSIONS];
    kinds.iter().any(|extensions| is_among(word, extensions))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Those of the `names` that look like cases, beside the cases `1`, `sum` and `sub3/1`.
    fn found(names: &str) -> String {
        let paths: Vec<&str> = names.split_whitespace().collect();
        among(&paths, &["1", "sum", "sub3/1"].into()).join(" ")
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
            assert_eq!(found(names), names);
        }
    }

    #[test]
    fn scratch_files_programs_and_notes_do_not() {
        for names in [
            "in out in.txt out.txt my_output.txt gen_input read_input.py read_output.py",
            "2.output 2.result sol1.cpp sol1.py notes1.txt day1.md seeds.txt",
            "1.in.png 1.out.png in.7z out.7z best-scores.json",
            "README LICENSE LICENSE.txt day2/README day2/puzzle.txt",
            "1.in.statement 1.ans.statement 1.in.download 1.in.old 1.my.txt 1.diff.txt",
            "sub3/desc.txt sub3/points.txt",
            "input_validators/a.ctd input_validators/a.viva",
        ] {
            assert_eq!(found(names), "");
        }
    }
}
