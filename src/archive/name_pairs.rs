//! Pairs files whose names tell input from answer by a word: `in1.txt`, `ts1_output.txt`, `ADD.INP`.
//!
//! One such name may be chance, or a scratch file. So a file counts only if swapping that word
//! names another, or if only its number differs from one that does.

use std::collections::{BTreeMap, BTreeSet};

use super::layout::{Role, Side, split};

const INPUTS: &[&str] = &["in", "input", "inp"];
const ANSWERS: &[&str] = &["out", "output", "ans", "answer", "ok", "sol"];

/// Gives roles to those of the relative `paths` that no other layout has claimed. The answer of
/// a case that `is_optional` needs no partner.
pub(super) fn assign(
    paths: &[&str],
    roles: &mut [Option<Role>],
    is_optional: &dyn Fn(&str) -> bool,
) {
    let unclaimed = (0..paths.len()).filter(|&file| roles[file].is_none());
    let words: Vec<_> = unclaimed
        .flat_map(|file| Word::all(file, paths[file]))
        .collect();
    if words.is_empty() {
        return;
    }
    let files: BTreeMap<_, _> = paths
        .iter()
        .map(|path| path.to_ascii_lowercase())
        .zip(0..)
        .collect();
    let claimed = roles.to_vec();
    let sides: BTreeSet<_> = claimed
        .iter()
        .flatten()
        .map(|(case, side)| (case.as_str(), matches!(side, Side::Input { .. })))
        .collect();
    let has = |case: &str, input: bool| sides.contains(&(case, input));
    let mut series = BTreeSet::new();
    for word in &words {
        let others = if word.is_input() { ANSWERS } else { INPUTS };
        let mut partners = others
            .iter()
            .filter_map(|other| files.get(&word.swap(other).to_ascii_lowercase()));
        let case = partners.find_map(|&partner: &usize| match &claimed[partner] {
            Some((case, _)) => (!has(case, word.is_input())).then(|| case.clone()),
            None => word.case(),
        });
        if let Some(case) = case.filter(|_| roles[word.file].is_none()) {
            roles[word.file] = Some((case, word.side()));
            series.insert(word.series());
        }
    }
    let stands_alone =
        |word: &Word<'_>| !word.is_input() && word.case().is_some_and(|it| is_optional(&it));
    for word in words
        .iter()
        .filter(|word| series.contains(&word.series()) || stands_alone(word))
    {
        if roles[word.file].is_none() {
            let case = word.case().filter(|case| !has(case, word.is_input()));
            roles[word.file] = case.map(|case| (case, word.side()));
        }
    }
}

/// A word for one side in a file's name, and what stands around it.
struct Word<'a> {
    file: usize,
    folder: &'a str,
    before: &'a str,
    text: &'a str,
    after: &'a str,
    /// `.txt`, `.dat` or nothing.
    ending: &'a str,
}

impl<'a> Word<'a> {
    fn all(file: usize, path: &'a str) -> impl Iterator<Item = Self> {
        let (folder, name) = split(path);
        let dot = name
            .rfind('.')
            .filter(|&dot| is_among(&name[dot..], &[".txt", ".dat"]));
        let (stem, ending) = name.split_at(dot.unwrap_or(name.len()));
        let word = move |text: &'a str| {
            let start = text.as_ptr().addr() - stem.as_ptr().addr();
            let (before, after) = (&stem[..start], &stem[start + text.len()..]);
            Self {
                file,
                folder,
                before,
                text,
                after,
                ending,
            }
        };
        let words = stem.split(|it: char| !it.is_alphabetic());
        let words = words.filter(|text| is_among(text, INPUTS) || is_among(text, ANSWERS));
        // Another extension makes it a program or a document, such as `read_input.py`.
        words.map(word).filter(|word| {
            let extension = word.after.rsplit_once('.').unwrap_or_default().1;
            !word.ending.is_empty() || is_numbering(extension)
        })
    }

    fn is_input(&self) -> bool {
        is_among(self.text, INPUTS)
    }

    /// The path with another word in this one's place.
    fn swap(&self, other: &str) -> String {
        [self.folder, self.before, other, self.after, self.ending].concat()
    }

    fn side(&self) -> Side {
        let other = if self.text.eq_ignore_ascii_case("input") {
            "output"
        } else {
            "out"
        };
        if self.is_input() {
            Side::Input {
                answer: Some(self.swap(other)),
            }
        } else {
            Side::Answer
        }
    }

    /// The name without the word. A bare `in` or `out.txt` is scratch, and has none.
    fn case(&self) -> Option<String> {
        let parts = [self.before, self.after].map(|part| part.trim_matches(['.', '_', '-', ' ']));
        let parts: Vec<_> = parts.into_iter().filter(|part| !part.is_empty()).collect();
        (!parts.is_empty()).then(|| format!("{}{}", self.folder, parts.join("_")))
    }

    /// What the files of one numbered series share.
    fn series(&self) -> String {
        let name = self.swap("*");
        let unlettered = match name.rsplit_once('.') {
            Some((start, extension)) if is_numbering(extension) => start,
            _ => &name,
        };
        unlettered.replace(|it: char| it.is_ascii_digit(), "")
    }
}

/// Whether an extension only numbers a file, as `7` and `2a` do.
pub(super) fn is_numbering(extension: &str) -> bool {
    let is_lettered = extension.starts_with(|first: char| first.is_ascii_digit());
    !extension.contains(char::is_alphabetic) || (is_lettered && extension != "7z")
}

pub(super) fn is_among(text: &str, words: &[&str]) -> bool {
    words.iter().any(|word| word.eq_ignore_ascii_case(text))
}
