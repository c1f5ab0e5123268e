//! The programs of a package, and whether casebook can build them.

use anyhow::{Result, ensure};

use super::names::{extension, file_name};
use super::package::Package;
use super::source::Source;
use crate::build::{built_in_language, is_entry_point};
use crate::model::{self, Code};
use crate::support::paths;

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
    pub fn copy(&mut self, source: &Source, from: &str, to: &str) -> Result<()> {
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
        Ok(())
    }

    /// Gives a Python solution that has others beside it a folder of its own. A judge runs it
    /// alone, so a neighbour such as `re.py` must not take the place of the standard library's.
    pub fn part_python_solutions(&mut self) {
        fn folder(path: &str) -> Option<&str> {
            Some(path.strip_suffix(".py")?.rsplit_once('/').map_or("", |(folder, _)| folder))
        }
        let paths: Vec<String> = self.files.keys().cloned().collect();
        for solution in &mut self.problem.programs.solutions {
            let Code::Source(model::Source { path, .. }) = &mut solution.code else { continue };
            let file = &paths::slashed(&*path);
            let is_neighbour = |other: &String| other != file && folder(other) == folder(file);
            if let Some(stem) = file.strip_suffix(".py")
                && paths.iter().any(is_neighbour)
                && let Some(content) = self.files.remove(file)
            {
                let moved = format!("{stem}-py/{}", file_name(file));
                *path = moved.clone().into();
                self.files.insert(moved, content);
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

/// The program at `path` of the case directory, which finds its headers in `include`.
pub fn code(path: &str, include: &[String]) -> Code {
    let include = include.iter().map(Into::into).collect();
    Code::Source(model::Source { path: path.into(), include, ..model::Source::default() })
}

/// What [`Language::of`] asks of the programs at these paths.
fn usable<'a>(paths: impl IntoIterator<Item = &'a str>) -> &'static str {
    match paths.into_iter().any(|path| extension(path).is_empty()) {
        true => "in a built-in language (a folder of Python or Rust files needs one named `main`)",
        false => "in a built-in language",
    }
}
