//! The programs of a package, and whether casebook can build them.

use anyhow::{Result, ensure};

use super::names::{extension, file_name};
use super::package::Package;
use super::source::Source;
pub(super) use crate::archive::config::Protocol;
use crate::build::built_in_language;
pub(super) use crate::build::{is_entry_point, is_header};
use crate::plugin::verdict::Verdict;

/// A program in the case directory.
pub struct Program {
    /// Its source file or folder.
    pub file: String,
    /// The folders that hold its headers.
    pub include: Vec<String>,
}

/// A checker, an interactor or a validator.
pub struct Judge {
    pub program: Program,
    pub protocol: Protocol,
}

/// A solution, with the verdicts that its package promises.
pub struct Solution {
    pub name: String,
    pub program: Program,
    /// Some case gets one of these.
    pub expect: Vec<Verdict>,
    /// Cases may get these too.
    pub allow: Vec<Verdict>,
}

/// What casebook builds with no configuration. The earlier makes the better main solution.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Language {
    Cpp,
    C,
    Rust,
    Java,
    Python,
    /// A folder with a `run` script, or a `build` script that makes one.
    Scripts,
}

impl Language {
    /// The language of the file or folder at `path`, if casebook can build it as it is.
    pub fn of(source: &Source, path: &str) -> Result<Option<Self>> {
        if !source.has_folder(path) {
            return Self::of_file(source, path);
        }
        if ["build", "run"].iter().any(|script| source.has_file(&format!("{path}/{script}"))) {
            return Ok(Some(Self::Scripts));
        }
        let mut sources = Vec::new();
        for file in source.walk(path)? {
            sources.extend(Self::of_file(source, &file)?.map(|language| (language, file)));
        }
        let Some(&(language, _)) = sources.first() else { return Ok(None) };
        let has_entry = sources.len() == 1
            || !matches!(language, Self::Python | Self::Rust)
            || sources.iter().any(|(_, name)| is_entry_point(name));
        Ok((has_entry && sources.iter().all(|(other, _)| *other == language)).then_some(language))
    }

    fn of_file(source: &Source, path: &str) -> Result<Option<Self>> {
        Ok(match built_in_language(path.as_ref()).as_deref() {
            Some("cpp") => Some(Self::Cpp),
            Some("c") => Some(Self::C),
            Some("rust") => Some(Self::Rust),
            Some("java") => Some(Self::Java),
            Some("python") => {
                let text = source.text(path)?;
                let first = text.lines().next().unwrap_or_default();
                (!(first.starts_with("#!") && first.contains("python2"))).then_some(Self::Python)
            }
            _ => None,
        })
    }
}

impl Package {
    /// Copies the file or folder `from` of the package to `to` in the case directory.
    pub fn copy(&mut self, source: &Source, from: &str, to: &str) -> Result<Program> {
        let files = if source.has_folder(from) { source.walk(from)? } else { vec![from.into()] };
        for path in files {
            let content = source.file(&path)?;
            let name = format!("{to}{}", &path[from.len()..]);
            ensure!(
                *self.files.entry(name).or_insert(content.clone()) == content,
                "{}: another program has a file called {} too; rename one",
                source.show(&path),
                file_name(&path)
            );
        }
        Ok(Program { file: to.into(), include: Vec::new() })
    }

    /// Gives a Python solution that has others beside it a folder of its own. A judge runs it
    /// alone, so a neighbour such as `re.py` must not take the place of the standard library's.
    pub fn part_python_solutions(&mut self) {
        fn folder(path: &str) -> Option<&str> {
            Some(path.strip_suffix(".py")?.rsplit_once('/').map_or("", |(folder, _)| folder))
        }
        let paths: Vec<String> = self.files.keys().cloned().collect();
        for Solution { program: Program { file, .. }, .. } in &mut self.solutions {
            let is_neighbour = |other: &String| other != file && folder(other) == folder(file);
            if let Some(stem) = file.strip_suffix(".py")
                && paths.iter().any(is_neighbour)
                && let Some(content) = self.files.remove(file)
            {
                *file = format!("{stem}-py/{}", file_name(file));
                self.files.insert(file.clone(), content);
            }
        }
    }

    /// Records that `role`, the checker or interactor at `path`, cannot be built.
    pub fn cannot_build(&mut self, role: &str, path: &str) {
        self.cannot_judge(format!("the {role} {path} is not {}", usable([path])));
    }

    /// Notes the programs of one `kind` that were left out for their language.
    pub fn note_foreign(&mut self, kind: &str, paths: &[String]) {
        let usable = usable(paths.iter().map(String::as_str));
        self.note_all(&format!("{kind} left out, as they are not {usable}"), paths);
    }
}

/// What [`Language::of`] asks of the programs at these paths.
fn usable<'a>(paths: impl IntoIterator<Item = &'a str>) -> &'static str {
    match paths.into_iter().any(|path| extension(path).is_empty()) {
        true => "in a built-in language (a folder of Python or Rust files needs one named `main`)",
        false => "in a built-in language",
    }
}
