//! Pairs the files of a case directory into cases, in each layout that `docs/cases.md` lists.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::{bytes, lookalikes, modules, name_pairs};
use crate::model::Content;
use crate::support::{Diagnostic, Digest, text};

/// The files of one case.
#[derive(Clone, Default)]
pub(crate) struct Files {
    pub inputs: Vec<PathBuf>,
    pub answers: Vec<PathBuf>,
    /// Where the layout puts an answer that does not exist yet.
    pub(super) answer_path: PathBuf,
}

/// A case that files make.
pub(crate) struct Pair {
    pub input: PathBuf,
    /// The answer's file, or where it would go.
    pub answer: PathBuf,
    pub answered: bool,
}

impl Files {
    /// Whether there is no input, or only a link to none.
    pub(super) fn lacks_input(&self) -> bool {
        !self.inputs.iter().any(|input| input.exists())
    }

    pub(crate) fn pair(mut self) -> Result<Pair, Diagnostic> {
        self.inputs.sort();
        self.answers.sort();
        let name = |path: &PathBuf| {
            text::lossless(path.file_name().unwrap_or_default().as_encoded_bytes())
        };
        let (input, answer) = match (&self.inputs[..], self.answers.first()) {
            ([input], answer) => (input, answer),
            ([first, second, ..], _) => {
                let message = format!("`{}` has the same case name; rename one", name(first));
                return Err(Diagnostic::in_file(second, message));
            }
            ([], _) => {
                let message = "this answer has no input; add the input as NAME.in, remove the answer, \
                               or set `optional = true` if inputs are private";
                return Err(Diagnostic::in_file(&self.answers[0], message));
            }
        };
        for path in self.answers.iter().chain([input]) {
            bytes::check_file(path).map_err(|error| Diagnostic::in_file(path, error))?;
        }
        let differs = |other: &&PathBuf| answer.is_some_and(|first| digest(first) != digest(other));
        if let Some(other) = self.answers.iter().skip(1).find(differs) {
            let first = name(&self.answers[0]);
            let message = format!("this answer differs from `{first}`; remove the wrong one");
            return Err(Diagnostic::in_file(other, message));
        }
        let (answered, answer) = (
            answer.is_some(),
            answer.unwrap_or(&self.answer_path).clone(),
        );
        Ok(Pair {
            input: input.clone(),
            answer,
            answered,
        })
    }
}

fn digest(path: &Path) -> Option<Digest> {
    bytes::gist(bytes::open(&Content::File(path.into())).ok()?).ok()
}

/// Cases by name, and an error for what could not be read or fits no layout.
type Found = (BTreeMap<String, Files>, Vec<Diagnostic>);

/// The cases under `folder`, apart from anything under `skip`.
pub(crate) fn scan(folder: &Path, skip: &[PathBuf]) -> Found {
    scan_where(folder, skip, &|_| false)
}

/// As [`scan`], where the input of a case that `is_optional` may be absent.
pub(super) fn scan_where(
    folder: &Path,
    skip: &[PathBuf],
    is_optional: &dyn Fn(&str) -> bool,
) -> Found {
    let mut walk = Walk {
        skip,
        ..Walk::default()
    };
    if folder.symlink_metadata().is_ok() {
        walk.visit(folder, "");
    }
    let names: Vec<Name<'_>> = walk.files.keys().map(|name| Name::new(name)).collect();
    let context = Context::new(&names);
    let mut roles: Vec<_> = names.iter().map(|name| context.classify(name)).collect();
    name_pairs::assign(
        &Vec::from_iter(names.iter().map(|name| name.whole)),
        &mut roles,
        is_optional,
    );
    let mut cases = BTreeMap::<String, Files>::new();
    let mut unclaimed = Vec::new();
    for ((name, path), role) in walk.files.iter().zip(roles) {
        match role {
            Some((_, Side::Answer)) if is_compiled(path) => {}
            Some((case, Side::Answer)) => cases.entry(case).or_default().answers.push(path.clone()),
            Some((case, Side::Input { answer })) => {
                let files = cases.entry(case).or_default();
                files.inputs.push(path.clone());
                files.answer_path =
                    answer.map_or_else(|| path.with_extension("ans"), |name| folder.join(name));
            }
            // Programs that were compiled here, such as `sol1`, have names like those of data.
            None if is_executable(path) => {}
            None => unclaimed.push(name.as_str()),
        }
    }
    let strays = lookalikes::among(&unclaimed, &cases.keys().map(String::as_str).collect());
    if !strays.is_empty() {
        walk.errors
            .push(Diagnostic::in_file(folder, unknown_layout(&strays)));
    }
    (cases, walk.errors)
}

fn unknown_layout(files: &[&str]) -> String {
    let shown = files.len().min(6);
    let mut names = files[..shown].join(", ");
    if files.len() > shown {
        names += &format!(" and {} more", files.len() - shown);
    }
    format!(
        "these files look like cases, but fit no layout, so they were not judged: {names}; \
         name them NAME.in and NAME.ans, or if they are no cases, move them elsewhere"
    )
}

/// Whether this is the `a.out` of a compiler for Linux or macOS, and not an answer.
pub(crate) fn is_compiled(path: &Path) -> bool {
    path.ends_with("a.out") && is_executable(path)
}

fn is_executable(path: &Path) -> bool {
    let mut magic = [0; 4];
    path.is_file()
        && File::open(path)
            .and_then(|mut file| file.read_exact(&mut magic))
            .is_ok()
        && matches!(&magic, b"\x7fELF" | b"\xcf\xfa\xed\xfe")
}

/// Hidden files, and what editors and archivers leave behind.
pub(crate) fn is_clutter(name: &str) -> bool {
    name.starts_with('.')
        || name.ends_with('~')
        || (name.starts_with('#') && name.ends_with('#'))
        || matches!(name, "__MACOSX" | "__pycache__")
        || [".bak", ".orig", ".swp", ".tmp"]
            .iter()
            .any(|ending| name.ends_with(ending))
}

/// Every file at or below `path`, sorted, without hidden ones and backups.
pub(crate) fn files_under(path: &Path) -> Vec<PathBuf> {
    let mut walk = Walk::default();
    walk.visit(path, "");
    let mut files = Vec::from_iter(walk.files.into_values().chain([path.into()]));
    files.retain(|file| file.is_file());
    files.sort();
    files
}

#[derive(Default)]
struct Walk<'a> {
    skip: &'a [PathBuf],
    /// By relative path.
    files: BTreeMap<String, PathBuf>,
    errors: Vec<Diagnostic>,
    above: Vec<PathBuf>,
}

impl Walk<'_> {
    fn visit(&mut self, folder: &Path, prefix: &str) {
        let entries = match modules::enter(folder, &mut self.above) {
            Ok(entries) => entries,
            Err(error) => return self.errors.push(Diagnostic::in_file(folder, error)),
        };
        for entry in entries {
            let name = entry.file_name().into_string();
            let name = name.unwrap_or_else(|name| text::lossless(name.as_encoded_bytes()));
            let path = entry.path();
            if is_clutter(&name) || self.skip.contains(&path) {
                continue;
            }
            if modules::is_folder(&entry) {
                self.visit(&path, &format!("{prefix}{name}/"));
            } else {
                self.files.insert(format!("{prefix}{name}"), path);
            }
        }
        self.above.pop();
    }
}

/// The folder of a relative path with its final slash, and the file.
pub(super) fn split(path: &str) -> (&str, &str) {
    path.split_at(path.rfind('/').map_or(0, |slash| slash + 1))
}

/// A relative path in parts.
struct Name<'a> {
    whole: &'a str,
    /// With its final slash, or empty.
    folder: &'a str,
    stem: &'a str,
    /// In lower case.
    extension: String,
}

impl<'a> Name<'a> {
    fn new(whole: &'a str) -> Self {
        let (folder, file) = split(whole);
        let split = |file: &'a str| {
            let (stem, extension) = file.rsplit_once('.').unwrap_or((file, ""));
            (stem, extension.to_ascii_lowercase())
        };
        let (mut stem, mut extension) = split(file);
        // Notepad and browsers add `.txt` to a name whose extension they do not know.
        if extension == "txt" && matches!(&*split(stem).1, "in" | "ans" | "out") {
            (stem, extension) = split(stem);
        }
        Self {
            whole,
            folder,
            stem,
            extension,
        }
    }

    fn bare(&self) -> &'a str {
        &self.whole[..self.folder.len() + self.stem.len()]
    }

    /// The innermost folder named like one side of a case: what is before it, itself, and the rest.
    fn side_folder(&self) -> Option<(&'a str, &'a str, &'a str)> {
        let mut before = self.folder;
        while let Some(path) = before.strip_suffix('/') {
            let start = path.rfind('/').map_or(0, |slash| slash + 1);
            let name = &path[start..];
            if SIDE_FOLDERS
                .iter()
                .flatten()
                .any(|side| side.eq_ignore_ascii_case(name))
            {
                return Some((&path[..start], name, &self.folder[before.len()..]));
            }
            before = &path[..start];
        }
        None
    }
}

/// Folders of inputs, each with the folder of its answers.
const SIDE_FOLDERS: [[&str; 2]; 3] = [["in", "out"], ["input", "output"], ["inputs", "outputs"]];

/// The case that a file belongs to, and as what.
pub(super) type Role = (String, Side);

#[derive(Clone)]
pub(super) enum Side {
    /// With the relative path of its answer, unless that is the input's with `.ans`.
    Input {
        answer: Option<String>,
    },
    Answer,
}

/// What a file's neighbours say about it.
struct Context<'a> {
    /// Paths without their extension, of each `.in`, and of each `.ans` or `.out`.
    inputs: BTreeSet<&'a str>,
    answers: BTreeSet<&'a str>,
}

impl<'a> Context<'a> {
    fn new(names: &[Name<'a>]) -> Self {
        let with = |extensions: &[&str]| {
            names
                .iter()
                .filter(|name| extensions.contains(&&*name.extension))
                .map(Name::bare)
                .collect()
        };
        Self {
            inputs: with(&["in"]),
            answers: with(&["ans", "out"]),
        }
    }

    /// The case that a file belongs to, if any.
    fn classify(&self, name: &Name<'_>) -> Option<Role> {
        let (bare, extension) = (name.bare(), name.extension.as_str());
        let paired_in_place = match extension {
            "in" => self.answers.contains(bare),
            "ans" | "out" => self.inputs.contains(bare),
            _ => false,
        };
        let is_data = matches!(extension, "" | "txt" | "in" | "out" | "ans" | "dat");
        let is_number = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
        let numbered = |word: &str| {
            let (start, rest) = name.stem.split_at_checked(word.len())?;
            let rest = rest.trim_start_matches(['_', '-']);
            (start.eq_ignore_ascii_case(word) && is_number(rest)).then_some(rest)
        };
        let file = &name.whole[name.folder.len()..];
        let as_output = || match numbered("input") {
            Some(_) => format!("output{}", &file["input".len()..]),
            None => file.into(),
        };

        if let Some((before, side, after)) =
            name.side_folder().filter(|_| is_data && !paired_in_place)
        {
            let stem = numbered("input")
                .or_else(|| numbered("output"))
                .filter(|it| !it.is_empty());
            let case = format!("{before}{after}{}", stem.unwrap_or(name.stem));
            let Some([_, out]) = SIDE_FOLDERS
                .iter()
                .find(|pair| pair[0].eq_ignore_ascii_case(side))
            else {
                return Some((case, Side::Answer));
            };
            let file = match (stem, extension) {
                (_, "in") => format!("{}.out", name.stem),
                (Some(_), _) => as_output(),
                (None, _) => file.into(),
            };
            return Some((
                case,
                Side::Input {
                    answer: Some(format!("{before}{out}/{after}{file}")),
                },
            ));
        }
        let beside = |file: String| Side::Input {
            answer: Some(format!("{}{file}", name.folder)),
        };
        let in_folder = |number: &str| {
            format!(
                "{}{}",
                name.folder,
                if number.is_empty() { "input" } else { number }
            )
        };
        match extension {
            "in" if file.len() > name.stem.len() + ".in".len() => {
                Some((bare.into(), beside(format!("{}.ans", name.stem))))
            }
            "in" => Some((bare.into(), Side::Input { answer: None })),
            "ans" | "out" => Some((bare.into(), Side::Answer)),
            "a" if is_number(name.stem) => Some((bare.into(), Side::Answer)),
            "" if is_number(name.stem) => Some((bare.into(), beside(format!("{file}.a")))),
            "txt" => match (numbered("input"), numbered("output")) {
                (Some(number), _) => Some((in_folder(number), beside(as_output()))),
                (_, Some(number)) => Some((in_folder(number), Side::Answer)),
                _ => None,
            },
            _ => None,
        }
    }
}
