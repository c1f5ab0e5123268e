//! Pairs files whose names tell input from answer by a word: `in1.txt`, `ts1_output.txt`,
//! `ADD.INP`.
//!
//! A single name of this kind may be chance, or a scratch file. So a file counts only if swapping
//! the word gives the name of another file, or if only its number differs from a file that counts.

use std::collections::{BTreeMap, BTreeSet};

use super::file_roles::{FileRole, Side, split_folder_and_name};

const INPUT_WORDS: &[&str] = &["in", "input", "inp"];
const ANSWER_WORDS: &[&str] = &["out", "output", "ans", "answer", "ok", "sol"];

/// The suffixes that mark a file as data, and that are no part of its case's name.
const DATA_SUFFIXES: &[&str] = &[".txt", ".dat"];

/// Makes an input or an answer of each file that has no role yet and whose name has a word such as
/// `in` or `output`. `roles` has an element for each of the relative `paths`.
///
/// Such a file needs a partner, as `in1.txt` has in `out1.txt`, or must differ only in its number
/// from a file that has a partner. An answer needs neither if `is_optional` returns true for the
/// name of its case, which means that the case may lack its input.
pub(super) fn assign_roles(
    paths: &[&str],
    roles: &mut [Option<FileRole>],
    is_optional: &dyn Fn(&str) -> bool,
) {
    let mut words = Vec::new();
    for (file_index, path) in paths.iter().enumerate() {
        if roles[file_index].is_none() {
            words.extend(SideWord::find_all(file_index, path));
        }
    }
    if words.is_empty() {
        return;
    }
    let earlier_roles = roles.to_vec();
    let files = FileIndex::new(paths, &earlier_roles);

    // First come the files that have a partner.
    let mut paired_series = BTreeSet::new();
    for word in &words {
        if roles[word.file_index].is_none()
            && let Some(case) = files.case_shared_with_partner(word)
        {
            roles[word.file_index] = Some(word.role_in(case));
            paired_series.insert(word.series());
        }
    }

    // Then come the files that count without a partner.
    for word in &words {
        if roles[word.file_index].is_some() {
            continue;
        }
        let Some(case) = word.case_name() else {
            continue;
        };
        let counts_alone =
            paired_series.contains(&word.series()) || (!word.is_input() && is_optional(&case));
        if counts_alone && !files.is_side_taken(&case, word) {
            roles[word.file_index] = Some(word.role_in(case));
        }
    }
}

/// The files of a case directory, with the roles that the other layouts have given them.
struct FileIndex<'a> {
    /// The index of each file in `roles`, by its path in lower case.
    index_by_path: BTreeMap<String, usize>,
    roles: &'a [Option<FileRole>],
    cases_with_input: BTreeSet<&'a str>,
    cases_with_answer: BTreeSet<&'a str>,
}

impl<'a> FileIndex<'a> {
    fn new(paths: &[&str], roles: &'a [Option<FileRole>]) -> Self {
        let mut index_by_path = BTreeMap::new();
        for (index, path) in paths.iter().enumerate() {
            index_by_path.insert(path.to_ascii_lowercase(), index);
        }

        let mut cases_with_input = BTreeSet::new();
        let mut cases_with_answer = BTreeSet::new();
        for role in roles.iter().flatten() {
            match role.side {
                Side::Input { .. } => cases_with_input.insert(role.case.as_str()),
                Side::Answer => cases_with_answer.insert(role.case.as_str()),
            };
        }

        Self {
            index_by_path,
            roles,
            cases_with_input,
            cases_with_answer,
        }
    }

    /// Returns whether another layout has already given `case` an input, if `word` names an input,
    /// or an answer, if `word` names an answer.
    fn is_side_taken(&self, case: &str, word: &SideWord<'_>) -> bool {
        if word.is_input() {
            self.cases_with_input.contains(case)
        } else {
            self.cases_with_answer.contains(case)
        }
    }

    /// Looks for the partner of the file that has `word`: a file with the same path, except that it
    /// has a word for an answer in place of a word for an input, or the reverse. Returns the name
    /// of the case that the two files make, or `None` if no partner makes a case with the file.
    fn case_shared_with_partner(&self, word: &SideWord<'_>) -> Option<String> {
        let opposite_words = if word.is_input() {
            ANSWER_WORDS
        } else {
            INPUT_WORDS
        };
        for opposite_word in opposite_words {
            let partner_path = word.path_with(opposite_word).to_ascii_lowercase();
            let Some(&partner_index) = self.index_by_path.get(&partner_path) else {
                continue;
            };
            if let Some(partner_role) = &self.roles[partner_index] {
                if !self.is_side_taken(&partner_role.case, word) {
                    return Some(partner_role.case.clone());
                }
            } else if let Some(case) = word.case_name() {
                return Some(case);
            }
        }
        None
    }
}

/// A word in a file's name that names one side of a case, with the text around the word. The
/// examples are for `big/ts1_input_2.txt`.
struct SideWord<'a> {
    /// The index of the file in the list of paths.
    file_index: usize,
    /// The folder with its final slash, `big/`.
    folder: &'a str,
    /// The part of the name before the word, `ts1_`.
    before: &'a str,
    /// The word itself, `input`.
    text: &'a str,
    /// The part of the name between the word and the suffix, `_2`.
    after: &'a str,
    /// One of [`DATA_SUFFIXES`], or empty.
    suffix: &'a str,
}

impl<'a> SideWord<'a> {
    /// Returns each word in the file name of `path` that names an input or an answer, unless the
    /// extension shows that the file is not data. A word is a run of letters.
    fn find_all(file_index: usize, path: &'a str) -> Vec<Self> {
        let (folder, name) = split_folder_and_name(path);
        let (stem, suffix) = match name.rfind('.') {
            Some(dot_index) if is_one_of(&name[dot_index..], DATA_SUFFIXES) => {
                name.split_at(dot_index)
            }
            _ => (name, ""),
        };

        let mut words = Vec::new();
        for text in stem.split(|character: char| !character.is_alphabetic()) {
            if !is_one_of(text, INPUT_WORDS) && !is_one_of(text, ANSWER_WORDS) {
                continue;
            }
            // `text` is a slice of `stem`, so the difference of their addresses is its offset.
            let start = text.as_ptr().addr() - stem.as_ptr().addr();
            let word = Self {
                file_index,
                folder,
                before: &stem[..start],
                text,
                after: &stem[start + text.len()..],
                suffix,
            };
            if word.is_in_data_file() {
                words.push(word);
            }
        }
        words
    }

    /// Returns whether the file may be data: after the word, its name has the extension `.txt` or
    /// `.dat`, a number as its extension, or no extension. Any other extension makes the file a
    /// program or a document, such as `read_input.py`.
    fn is_in_data_file(&self) -> bool {
        if !self.suffix.is_empty() {
            return true;
        }
        match self.after.rsplit_once('.') {
            Some((_, extension)) => is_numbering(extension),
            None => true,
        }
    }

    fn is_input(&self) -> bool {
        is_one_of(self.text, INPUT_WORDS)
    }

    /// Returns the file's path with `replacement` in place of the word.
    fn path_with(&self, replacement: &str) -> String {
        let Self {
            folder,
            before,
            after,
            suffix,
            ..
        } = *self;
        [folder, before, replacement, after, suffix].concat()
    }

    /// Returns the role that the word gives its file in `case`.
    fn role_in(&self, case: String) -> FileRole {
        let side = if self.is_input() {
            let answer_word = if self.text.eq_ignore_ascii_case("input") {
                "output"
            } else {
                "out"
            };
            Side::Input {
                answer_path: Some(self.path_with(answer_word)),
            }
        } else {
            Side::Answer
        };
        FileRole { case, side }
    }

    /// Returns the name of the file's case, which is its path without the word and the suffix.
    /// Returns `None` for a name that is only the word, such as `in` or `out.txt`, since such a
    /// file is a scratch file.
    fn case_name(&self) -> Option<String> {
        let parts: Vec<&str> = [self.before, self.after]
            .into_iter()
            .map(|part| part.trim_matches(['.', '_', '-', ' ']))
            .filter(|part| !part.is_empty())
            .collect();
        if parts.is_empty() {
            return None;
        }
        Some(format!("{}{}", self.folder, parts.join("_")))
    }

    /// Returns a key that all files of one numbered series share: the path without the word and
    /// without any numbering. For both `in1.txt` and `out2.txt` the key is `*.txt`.
    fn series(&self) -> String {
        let pattern = self.path_with("*");
        // An extension such as `2a` is removed whole, since its letter is part of the numbering.
        let pattern = match pattern.rsplit_once('.') {
            Some((start, extension)) if is_numbering(extension) => start,
            _ => &pattern,
        };
        pattern.replace(|character: char| character.is_ascii_digit(), "")
    }
}

/// Returns whether an extension only numbers a file, as `7` and `2a` do. `7z` is a kind of archive.
pub(super) fn is_numbering(extension: &str) -> bool {
    let has_letter = extension.contains(char::is_alphabetic);
    let starts_with_digit = extension.starts_with(|first: char| first.is_ascii_digit());
    !has_letter || (starts_with_digit && extension != "7z")
}

/// Returns whether `text` is one of `words`, in any letter case.
pub(super) fn is_one_of(text: &str, words: &[&str]) -> bool {
    words.iter().any(|word| word.eq_ignore_ascii_case(text))
}
