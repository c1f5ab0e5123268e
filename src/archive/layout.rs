//! Pairs the files of a case directory into cases, in each layout that `docs/cases.md` lists.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::file_roles::{self, Side};
use super::{bytes, lookalikes, modules, name_pairs};
use crate::model::Content;
use crate::support::{Diagnostic, Digest, text};

/// The error about files in an unknown layout names at most this many of them.
const MAX_FILES_LISTED: usize = 6;

/// The first bytes of an executable for Linux.
const ELF_MAGIC: [u8; 4] = *b"\x7fELF";

/// The first bytes of a 64-bit executable for macOS.
const MACH_O_MAGIC: [u8; 4] = *b"\xcf\xfa\xed\xfe";

/// All files that have the name of one case. [`Self::into_pair`] checks that they fit together.
#[derive(Clone, Default)]
pub(crate) struct CaseFiles {
    pub inputs: Vec<PathBuf>,
    pub answers: Vec<PathBuf>,
    /// Where the layout puts an answer that does not exist yet.
    pub(super) new_answer_path: PathBuf,
}

/// The one input and the one answer of a case.
pub(crate) struct FilePair {
    pub input: PathBuf,
    /// The answer's file, or the path where the answer would go.
    pub answer: PathBuf,
    /// Whether the file `answer` exists.
    pub has_answer: bool,
}

impl CaseFiles {
    /// Returns whether the case has no input. A broken link does not count as an input.
    pub(super) fn lacks_input(&self) -> bool {
        !self.inputs.iter().any(|input| input.exists())
    }

    /// Chooses the input and the answer. Fails unless there is exactly one input, each file is fit
    /// to be read, and all answers have the same text.
    pub(crate) fn into_pair(mut self) -> Result<FilePair, Diagnostic> {
        self.inputs.sort();
        self.answers.sort();

        let input = self.only_input()?.clone();
        for path in self.answers.iter().chain([&input]) {
            bytes::check_file(path).map_err(|error| Diagnostic::in_file(path, error))?;
        }
        self.check_answers_agree()?;

        let answer = self.answers.first().unwrap_or(&self.new_answer_path);
        Ok(FilePair {
            input,
            answer: answer.clone(),
            has_answer: !self.answers.is_empty(),
        })
    }

    /// Returns the case's input. Fails if the case has several inputs, or only answers.
    fn only_input(&self) -> Result<&PathBuf, Diagnostic> {
        match self.inputs.as_slice() {
            [input] => Ok(input),
            [first, second, ..] => {
                let message = format!("`{}` has the same case name; rename one", file_name(first));
                Err(Diagnostic::in_file(second, message))
            }
            [] => {
                let message = "this answer has no input; add the input as NAME.in, remove the \
                               answer, or set `optional = true` if inputs are private";
                Err(Diagnostic::in_file(&self.answers[0], message))
            }
        }
    }

    /// Fails if the case has several answers, such as `1.ans` and `1.out`, whose texts differ.
    fn check_answers_agree(&self) -> Result<(), Diagnostic> {
        let Some((first_answer, other_answers)) = self.answers.split_first() else {
            return Ok(());
        };
        for answer in other_answers {
            if text_digest(first_answer) != text_digest(answer) {
                let first = file_name(first_answer);
                let message = format!("this answer differs from `{first}`; remove the wrong one");
                return Err(Diagnostic::in_file(answer, message));
            }
        }
        Ok(())
    }
}

/// Returns the last part of `path`, for a message.
fn file_name(path: &Path) -> String {
    text::escape_invalid_utf8(path.file_name().unwrap_or_default().as_encoded_bytes())
}

/// Returns a digest of the file's text that ignores its encoding, its line ends and blank lines at
/// its end. Returns `None` if the file cannot be read.
fn text_digest(path: &Path) -> Option<Digest> {
    let saved = bytes::open(&Content::File(path.into())).ok()?;
    bytes::normalized_digest(saved).ok()
}

/// Finds the cases under `folder`, leaving out the files and folders in `skip`. Returns the cases
/// by name, and errors for the folders that cannot be read and the files that fit no layout.
pub(crate) fn scan(
    folder: &Path,
    skip: &[PathBuf],
) -> (BTreeMap<String, CaseFiles>, Vec<Diagnostic>) {
    let no_case_is_optional = |_name: &str| false;
    scan_with_optional_cases(folder, skip, &no_case_is_optional)
}

/// Finds the cases under `folder`, leaving out the files and folders in `skip`. Returns the files
/// of each case by the case's name, and errors for the folders that cannot be read and for the
/// files that look like cases but fit no layout.
///
/// `is_optional` takes the name of a case, and returns whether that case may lack its input. For
/// such a case, a file like `out1.txt` counts as its answer even without an `in1.txt`.
pub(super) fn scan_with_optional_cases(
    folder: &Path,
    skip: &[PathBuf],
    is_optional: &dyn Fn(&str) -> bool,
) -> (BTreeMap<String, CaseFiles>, Vec<Diagnostic>) {
    let mut walk = FolderWalk {
        skip,
        ..FolderWalk::default()
    };
    if folder.symlink_metadata().is_ok() {
        walk.visit(folder, "");
    }

    let relative_paths: Vec<&str> = walk.files.keys().map(String::as_str).collect();
    let mut roles = file_roles::classify_all(&relative_paths);
    name_pairs::assign_roles(&relative_paths, &mut roles, is_optional);

    let mut cases: BTreeMap<String, CaseFiles> = BTreeMap::new();
    let mut paths_without_role = Vec::new();
    for ((relative_path, path), role) in walk.files.iter().zip(roles) {
        let Some(role) = role else {
            // Programs that were compiled here, such as `sol1`, have names like those of data.
            if !is_executable(path) {
                paths_without_role.push(relative_path.as_str());
            }
            continue;
        };
        match role.side {
            Side::Answer if is_compiler_output(path) => {}
            Side::Answer => {
                let files = cases.entry(role.case).or_default();
                files.answers.push(path.clone());
            }
            Side::Input { answer_path } => {
                let files = cases.entry(role.case).or_default();
                files.inputs.push(path.clone());
                files.new_answer_path = match answer_path {
                    Some(answer_path) => folder.join(answer_path),
                    None => path.with_extension("ans"),
                };
            }
        }
    }

    let case_names: BTreeSet<&str> = cases.keys().map(String::as_str).collect();
    let unjudged = lookalikes::find_case_like_files(&paths_without_role, &case_names);
    if !unjudged.is_empty() {
        let message = unknown_layout_message(&unjudged);
        walk.errors.push(Diagnostic::in_file(folder, message));
    }
    (cases, walk.errors)
}

/// Returns the error message for `files` that look like cases but fit no layout.
fn unknown_layout_message(files: &[&str]) -> String {
    let listed_count = files.len().min(MAX_FILES_LISTED);
    let mut names = files[..listed_count].join(", ");
    if files.len() > listed_count {
        names += &format!(" and {} more", files.len() - listed_count);
    }
    format!(
        "these files look like cases, but match no known layout, so they were not judged: \
         {names}; name them NAME.in and NAME.ans, or if they are not cases, move them elsewhere"
    )
}

/// Returns whether `path` is the `a.out` of a compiler for Linux or macOS, and not the answer of a
/// case named `a`.
pub(crate) fn is_compiler_output(path: &Path) -> bool {
    path.ends_with("a.out") && is_executable(path)
}

/// Returns whether `path` is a file that starts like an executable for Linux or macOS.
fn is_executable(path: &Path) -> bool {
    if !path.is_file() {
        return false;
    }
    let Ok(mut file) = File::open(path) else {
        return false;
    };
    let mut magic = [0; 4];
    file.read_exact(&mut magic).is_ok() && matches!(magic, ELF_MAGIC | MACH_O_MAGIC)
}

/// Returns whether a file or folder with this name is ignored, because it is hidden or is something
/// that editors and other tools leave behind.
pub(crate) fn is_ignored_name(name: &str) -> bool {
    const BACKUP_SUFFIXES: [&str; 5] = ["~", ".bak", ".orig", ".swp", ".tmp"];

    let is_hidden = name.starts_with('.');
    let is_backup = BACKUP_SUFFIXES.iter().any(|suffix| name.ends_with(suffix));
    let is_emacs_autosave = name.starts_with('#') && name.ends_with('#');
    let is_tool_folder = matches!(name, "__MACOSX" | "__pycache__");
    is_hidden || is_backup || is_emacs_autosave || is_tool_folder
}

/// Returns every file below the folder `path`, sorted, without hidden files and backups. If `path`
/// is itself a file, returns only that file.
pub(crate) fn files_under(path: &Path) -> Vec<PathBuf> {
    let mut walk = FolderWalk::default();
    walk.visit(path, "");

    let mut files: Vec<PathBuf> = walk.files.into_values().collect();
    files.push(path.into());
    files.retain(|file| file.is_file());
    files.sort();
    files
}

/// Collects the files below a folder, at any depth.
#[derive(Default)]
struct FolderWalk<'a> {
    /// The files and folders to leave out.
    skip: &'a [PathBuf],
    /// The full path of each file found, by its path relative to the first folder.
    files: BTreeMap<String, PathBuf>,
    /// An error for each folder that could not be read.
    errors: Vec<Diagnostic>,
    /// The folders that the walk is inside. [`modules::enter_folder`] uses them to detect link
    /// loops.
    ancestors: Vec<PathBuf>,
}

impl FolderWalk<'_> {
    /// Adds the files below `folder`. `prefix` is the folder's relative path with a final slash,
    /// and is empty for the first folder.
    fn visit(&mut self, folder: &Path, prefix: &str) {
        let entries = match modules::enter_folder(folder, &mut self.ancestors) {
            Ok(entries) => entries,
            Err(error) => {
                self.errors.push(Diagnostic::in_file(folder, error));
                return;
            }
        };
        for entry in entries {
            let name = match entry.file_name().into_string() {
                Ok(name) => name,
                Err(non_unicode_name) => {
                    text::escape_invalid_utf8(non_unicode_name.as_encoded_bytes())
                }
            };
            let path = entry.path();
            if is_ignored_name(&name) || self.skip.contains(&path) {
                continue;
            }
            if modules::is_folder(&entry) {
                self.visit(&path, &format!("{prefix}{name}/"));
            } else {
                self.files.insert(format!("{prefix}{name}"), path);
            }
        }
        self.ancestors.pop();
    }
}
