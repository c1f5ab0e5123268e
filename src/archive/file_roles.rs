//! Tells from a file's path which case the file belongs to, and whether it is the input or the
//! answer. All paths here are relative to the case directory, and have forward slashes.

use std::collections::BTreeSet;

/// The case that a file belongs to, and what the file is to that case.
#[derive(Clone)]
pub(super) struct FileRole {
    pub case: String,
    pub side: Side,
}

/// The two sides of a case.
#[derive(Clone)]
pub(super) enum Side {
    Input {
        /// Where a new answer would go. `None` means the input's path with the extension `.ans`.
        answer_path: Option<String>,
    },
    Answer,
}

impl FileRole {
    fn input(case: String, answer_path: Option<String>) -> Self {
        let side = Side::Input { answer_path };
        Self { case, side }
    }

    fn answer(case: String) -> Self {
        let side = Side::Answer;
        Self { case, side }
    }
}

/// The name of a folder of inputs, and the name of the folder of their answers.
struct FolderPair {
    inputs: &'static str,
    answers: &'static str,
}

const FOLDER_PAIRS: [FolderPair; 3] = [
    FolderPair {
        inputs: "in",
        answers: "out",
    },
    FolderPair {
        inputs: "input",
        answers: "output",
    },
    FolderPair {
        inputs: "inputs",
        answers: "outputs",
    },
];

/// Returns the role of each of `paths`, in the same order. The role is `None` for a file that fits
/// none of the layouts in this module.
pub(super) fn classify_all(paths: &[&str]) -> Vec<Option<FileRole>> {
    let paths: Vec<ParsedPath<'_>> = paths.iter().map(|path| ParsedPath::new(path)).collect();
    let siblings = Siblings::new(&paths);
    paths.iter().map(|path| classify(path, &siblings)).collect()
}

/// Returns the role of one file. A folder such as `in/` or `out/` decides the role of the data
/// files in it, except for a pair such as `1.in` and `1.ans` that lie side by side.
fn classify(path: &ParsedPath<'_>, siblings: &Siblings<'_>) -> Option<FileRole> {
    let extension = path.extension.as_str();
    let is_data = matches!(extension, "" | "txt" | "in" | "out" | "ans" | "dat");
    if is_data
        && !siblings.has_partner(path)
        && let Some(side_folder) = SideFolder::innermost_in(path.folder)
    {
        return Some(role_by_folder(path, &side_folder));
    }
    role_by_file_name(path)
}

/// Returns the role of a file below a folder such as `in/` or `out/`. The name of the case leaves
/// that folder out: `big/in/1.txt` and `big/in/input1.txt` are both inputs of the case `big/1`.
fn role_by_folder(path: &ParsedPath<'_>, side_folder: &SideFolder<'_>) -> FileRole {
    let SideFolder { before, after, .. } = side_folder;
    let number = path
        .number_after("input")
        .or_else(|| path.number_after("output"))
        .filter(|number| !number.is_empty());
    let case = format!("{before}{after}{}", number.unwrap_or(path.stem));

    let input_pair = FOLDER_PAIRS
        .iter()
        .find(|pair| pair.inputs.eq_ignore_ascii_case(side_folder.name));
    let Some(FolderPair { answers, .. }) = input_pair else {
        // The side folder is not one of inputs, so it is one of answers.
        return FileRole::answer(case);
    };

    let answer_name = if path.extension == "in" {
        format!("{}.out", path.stem)
    } else if number.is_some() {
        path.file_name_with_output_for_input()
    } else {
        path.file_name.to_owned()
    };
    let answer_path = format!("{before}{answers}/{after}{answer_name}");
    FileRole::input(case, Some(answer_path))
}

/// Returns the role that a file has by its name alone. The pairs are `NAME.in` with `NAME.ans` or
/// `NAME.out`, `01` with `01.a`, and `input1.txt` with `output1.txt`.
fn role_by_file_name(path: &ParsedPath<'_>) -> Option<FileRole> {
    let case = path.without_extension().to_owned();
    match path.extension.as_str() {
        "in" if path.has_added_txt => {
            let answer_path = format!("{}.ans", path.without_extension());
            Some(FileRole::input(case, Some(answer_path)))
        }
        "in" => Some(FileRole::input(case, None)),
        "ans" | "out" => Some(FileRole::answer(case)),
        "a" if has_only_digits(path.stem) => Some(FileRole::answer(case)),
        "" if has_only_digits(path.stem) => {
            let answer_path = format!("{}.a", path.whole);
            Some(FileRole::input(case, Some(answer_path)))
        }
        "txt" => role_of_txt_file(path),
        _ => None,
    }
}

/// Returns the role of `inputN.txt` or `outputN.txt`, and `None` for any other `.txt` file. The
/// case is named `N`, or `input` if there is no number.
fn role_of_txt_file(path: &ParsedPath<'_>) -> Option<FileRole> {
    let case_name = |number: &str| {
        let name = if number.is_empty() { "input" } else { number };
        format!("{}{name}", path.folder)
    };

    if let Some(number) = path.number_after("input") {
        let answer_path = format!("{}{}", path.folder, path.file_name_with_output_for_input());
        return Some(FileRole::input(case_name(number), Some(answer_path)));
    }
    let number = path.number_after("output")?;
    Some(FileRole::answer(case_name(number)))
}

/// Returns whether every character of `text` is a digit. Returns true for an empty text.
fn has_only_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Splits a path into its folder, which keeps its final slash, and its file name.
pub(super) fn split_folder_and_name(path: &str) -> (&str, &str) {
    match path.rfind('/') {
        Some(slash_index) => path.split_at(slash_index + 1),
        None => ("", path),
    }
}

/// Splits a file name at its last dot into the stem and the extension, which is put in lower case.
fn split_extension(file_name: &str) -> (&str, String) {
    let (stem, extension) = file_name.rsplit_once('.').unwrap_or((file_name, ""));
    (stem, extension.to_ascii_lowercase())
}

/// A file's path, split into its parts. The examples are for `big/1.IN`.
struct ParsedPath<'a> {
    whole: &'a str,
    /// The folder with its final slash, `big/`. It is empty for a file at the top.
    folder: &'a str,
    /// The name with its extension, `1.IN`.
    file_name: &'a str,
    /// The name without its extension, `1`.
    stem: &'a str,
    /// The extension in lower case, `in`.
    extension: String,
    /// Whether the name is like `1.in.txt`. The stem and the extension then ignore the `.txt`.
    has_added_txt: bool,
}

impl<'a> ParsedPath<'a> {
    fn new(whole: &'a str) -> Self {
        let (folder, file_name) = split_folder_and_name(whole);
        let (stem, extension) = split_extension(file_name);
        let mut path = Self {
            whole,
            folder,
            file_name,
            stem,
            extension,
            has_added_txt: false,
        };

        // Notepad and browsers add `.txt` to a name whose extension they do not know.
        if path.extension == "txt" {
            let (inner_stem, inner_extension) = split_extension(stem);
            if matches!(inner_extension.as_str(), "in" | "ans" | "out") {
                path.stem = inner_stem;
                path.extension = inner_extension;
                path.has_added_txt = true;
            }
        }
        path
    }

    /// Returns the folder and the stem together, such as `big/1`.
    fn without_extension(&self) -> &'a str {
        &self.whole[..self.folder.len() + self.stem.len()]
    }

    /// Returns the number in a stem such as `input7` or `Input_7`, where `word` is `input`. The
    /// number is empty if the stem is only the word. Returns `None` for a stem of any other form.
    fn number_after(&self, word: &str) -> Option<&'a str> {
        let (start, rest) = self.stem.split_at_checked(word.len())?;
        let number = rest.trim_start_matches(['_', '-']);
        if start.eq_ignore_ascii_case(word) && has_only_digits(number) {
            Some(number)
        } else {
            None
        }
    }

    /// Turns a file name such as `input7.txt` into `output7.txt`. Other names stay as they are.
    fn file_name_with_output_for_input(&self) -> String {
        if self.number_after("input").is_some() {
            format!("output{}", &self.file_name["input".len()..])
        } else {
            self.file_name.to_owned()
        }
    }
}

/// A path of folders, split around a folder that holds one side of the cases. The examples are for
/// `big/in/random/`.
struct SideFolder<'a> {
    /// The folders above, `big/`.
    before: &'a str,
    /// The folder's own name, `in`.
    name: &'a str,
    /// The folders below, `random/`.
    after: &'a str,
}

impl<'a> SideFolder<'a> {
    /// Finds the innermost folder in `folders` that has a name from [`FOLDER_PAIRS`].
    /// `folders` ends with a slash, or is empty.
    fn innermost_in(folders: &'a str) -> Option<Self> {
        let mut remaining = folders;
        while let Some(without_slash) = remaining.strip_suffix('/') {
            let (before, name) = split_folder_and_name(without_slash);
            let is_side_folder = FOLDER_PAIRS.iter().any(|pair| {
                pair.inputs.eq_ignore_ascii_case(name) || pair.answers.eq_ignore_ascii_case(name)
            });
            if is_side_folder {
                return Some(Self {
                    before,
                    name,
                    after: &folders[remaining.len()..],
                });
            }
            remaining = before;
        }
        None
    }
}

/// The files whose extension names their side, for finding the pairs that share a folder.
struct Siblings<'a> {
    /// The path of each `.in` file, without the extension.
    inputs: BTreeSet<&'a str>,
    /// The path of each `.ans` or `.out` file, without the extension.
    answers: BTreeSet<&'a str>,
}

impl<'a> Siblings<'a> {
    fn new(paths: &[ParsedPath<'a>]) -> Self {
        let paths_with_extension = |extensions: &[&str]| {
            paths
                .iter()
                .filter(|path| extensions.contains(&path.extension.as_str()))
                .map(ParsedPath::without_extension)
                .collect()
        };
        Self {
            inputs: paths_with_extension(&["in"]),
            answers: paths_with_extension(&["ans", "out"]),
        }
    }

    /// Returns whether the file is an input with its answer beside it, or an answer with its input
    /// beside it, as `1.in` and `1.ans` are.
    fn has_partner(&self, path: &ParsedPath<'_>) -> bool {
        match path.extension.as_str() {
            "in" => self.answers.contains(path.without_extension()),
            "ans" | "out" => self.inputs.contains(path.without_extension()),
            _ => false,
        }
    }
}
