//! Pairs files whose names tell input from answer by a word: `in1.txt`, `ts1_output.txt`, `2.input`.

use std::collections::{BTreeMap, BTreeSet};

/// Each word for an input, with the one that an answer gets when it is recorded.
const INPUTS: [(&str, &str); 2] = [("in", "out"), ("input", "output")];
const ANSWERS: [&str; 4] = ["out", "output", "ans", "answer"];

/// A file that is named like one side of a case.
pub(super) struct Worded {
    pub case: String,
    /// For an input, the relative path of an answer that does not exist yet.
    pub answer: Option<String>,
}

/// Those of these relative paths that are cases. One such name may be chance, so they count only
/// in a folder that holds a whole pair.
pub(super) fn find<'a>(paths: impl Iterator<Item = &'a str>) -> BTreeMap<&'a str, Worded> {
    let mut found: BTreeMap<_, _> = paths.filter_map(|path| Some((path, read(path)?))).collect();
    let answered: BTreeSet<&str> =
        found.values().filter(|it| it.answer.is_none()).map(|it| it.case.as_str()).collect();
    let paired = found.iter().filter(|(_, it)| it.answer.is_some() && answered.contains(&*it.case));
    let folders: BTreeSet<&str> = paired.map(|(path, _)| split(path).0).collect();
    found.retain(|path, _| folders.contains(split(path).0));
    found
}

/// The folder with its final slash, and the file.
pub(super) fn split(path: &str) -> (&str, &str) {
    path.split_at(path.rfind('/').map_or(0, |slash| slash + 1))
}

fn read(path: &str) -> Option<Worded> {
    let (folder, file) = split(path);
    let lower = file.to_ascii_lowercase();
    let stem = [".txt", ".dat"].iter().find_map(|end| lower.strip_suffix(end)).unwrap_or(&lower);
    let is_side = |word: &str| ANSWERS.contains(&word) || INPUTS.iter().any(|it| it.0 == word);
    let word = stem.rsplit(|it: char| !it.is_alphabetic()).find(|word| is_side(word))?;
    let start = word.as_ptr().addr() - stem.as_ptr().addr();
    let end = start + word.len();
    // Another extension makes it a program or a document, such as `read_input.py`.
    if stem[end..].rsplit_once('.').is_some_and(|(_, last)| last.contains(char::is_alphabetic)) {
        return None;
    }
    let parts = [&file[..start], &file[end..stem.len()]];
    let parts = parts.map(|part| part.trim_matches(['.', '_', '-', ' ']));
    let name = match parts {
        ["", ""] => "in".into(),
        [only, ""] | ["", only] => only.into(),
        _ => parts.join("_"),
    };
    let answer = INPUTS.iter().find(|it| it.0 == word);
    Some(Worded {
        case: format!("{folder}{name}"),
        answer: answer.map(|(_, out)| format!("{folder}{}{out}{}", &file[..start], &file[end..])),
    })
}
