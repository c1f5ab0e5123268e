//! The programs of a package, and whether casebook can build them.

use anyhow::{Result, ensure};

use super::names::{extension, file_name};
use super::package::Package;
use super::source::Source;
use crate::build::{PYTHON2, built_in_language, is_entry_point};
use crate::model::{self, Code, Helper};
use crate::support::paths;

/// What casebook builds with no configuration. The earlier makes the better main solution.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Language {
    Cpp,
    C,
    Rust,
    Java,
    Python,
    Python2,
    /// A folder with a `run` script, or a `build` script that makes one.
    Scripts,
}

impl Language {
    /// The language of the file or folder at `path`, if casebook can build it as it is.
    pub fn of(source: &Source, path: &str) -> Result<Option<Self>> {
        if !source.has_folder(path) {
            return Self::of_file(source, path);
        }
        if ["build", "run"]
            .iter()
            .any(|script| source.has_file(&format!("{path}/{script}")))
        {
            return Ok(Some(Self::Scripts));
        }
        let mut sources = Vec::new();
        for file in source.walk(path)? {
            sources.extend(Self::of_file(source, &file)?.map(|language| (language, file)));
        }
        if sources.iter().any(|it| it.0 == Self::Python2) {
            sources
                .iter_mut()
                .filter(|it| it.0 == Self::Python)
                .for_each(|it| it.0 = Self::Python2);
        }
        let Some(&(language, _)) = sources.first() else {
            return Ok(None);
        };
        let has_entry = sources.len() == 1
            || !matches!(language, Self::Python | Self::Python2 | Self::Rust)
            || sources.iter().any(|(_, name)| is_entry_point(name));
        Ok((has_entry && sources.iter().all(|(other, _)| *other == language)).then_some(language))
    }

    fn of_file(source: &Source, path: &str) -> Result<Option<Self>> {
        Ok(match built_in_language(path.as_ref()).as_deref() {
            Some("cpp") => Some(Self::Cpp),
            Some("c") => Some(Self::C),
            Some("rust") => Some(Self::Rust),
            Some("java") => Some(Self::Java),
            Some("python") if extension(path) == "py" && is_python2(&source.text(path)?) => {
                Some(Self::Python2)
            }
            Some("python") => Some(Self::Python),
            Some(PYTHON2) => Some(Self::Python2),
            _ => None,
        })
    }

    /// Its name in `runner.toml`.
    pub fn name(self) -> Option<&'static str> {
        Some(match self {
            Self::Cpp => "cpp",
            Self::C => "c",
            Self::Rust => "rust",
            Self::Java => "java",
            Self::Python => "python",
            Self::Python2 => PYTHON2,
            Self::Scripts => return None,
        })
    }

    /// The program at `path` of the case directory, in the C++ of this `standard` if it is C++.
    ///
    /// Few machines have Python 2, so what is written in it is optional.
    pub fn source(self, path: &str, standard: Option<&str>) -> model::Source {
        let flag = standard
            .filter(|_| self == Self::Cpp)
            .map(|standard| format!("-std=gnu++{standard}"));
        model::Source {
            path: path.into(),
            language: (self == Self::Python2).then(|| PYTHON2.into()),
            flags: flag.into_iter().collect(),
            is_optional: self == Self::Python2,
            ..model::Source::default()
        }
    }
}

/// The same program, as one that nothing can be judged without.
pub fn needed(mut helper: Helper) -> Helper {
    if let Code::Source(source) = &mut helper.code {
        source.is_optional = false;
    }
    helper
}

/// Whether a source says that it is Python 2, or uses what Python 3 does not have.
fn is_python2(text: &str) -> bool {
    let first = text
        .lines()
        .next()
        .filter(|it| it.starts_with("#!"))
        .unwrap_or_default();
    if first.contains("python3") || first.contains("pypy3") {
        return false;
    }
    let text = text.replace("'''", "\"\"\"");
    let lines = text.split("\"\"\"").step_by(2).flat_map(str::lines);
    let lines = Vec::from_iter(lines.map(|line| line.split('#').next().unwrap_or_default().trim()));
    let is_statement = |line: &&str| {
        let rest = line.strip_prefix("print ").unwrap_or_default().trim_start();
        rest.starts_with(|it: char| it.is_alphanumeric() || "\"'_".contains(it))
    };
    // A program for both versions defines these names, and so has them with no bracket after.
    let calls = |name: &str| {
        let mut uses = lines
            .iter()
            .flat_map(|line| {
                line.match_indices(name)
                    .map(move |(at, _)| line.split_at(at))
            })
            .peekable();
        uses.peek().is_some()
            && uses.all(|(before, rest)| {
                rest[name.len()..].starts_with('(') && !before.ends_with("def ")
            })
    };
    first.contains("python2")
        || lines.iter().any(is_statement)
        || calls("raw_input")
        || calls("xrange")
}

impl Package {
    /// Copies the file or folder `from` of the package to `to` in the case directory.
    pub fn copy(&mut self, source: &Source, from: &str, to: &str) -> Result<()> {
        let files = if source.has_folder(from) {
            source.walk(from)?
        } else {
            vec![from.into()]
        };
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
            Some(
                path.strip_suffix(".py")?
                    .rsplit_once('/')
                    .map_or("", |(folder, _)| folder),
            )
        }
        let paths: Vec<String> = self.files.keys().cloned().collect();
        for solution in &mut self.problem.programs.solutions {
            let Code::Source(model::Source { path, .. }) = &mut solution.code else {
                continue;
            };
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

/// What [`Language::of`] asks of the programs at these paths.
fn usable<'a>(paths: impl IntoIterator<Item = &'a str>) -> &'static str {
    match paths.into_iter().any(|path| extension(path).is_empty()) {
        true => "in a built-in language (a folder of Python or Rust files needs one named `main`)",
        false => "in a built-in language",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn python_2_shows_in_its_first_line_or_in_what_3_lacks() {
        let old = [
            "#!/usr/bin/python2\n",
            "if a:\n  print 'x'",
            "n = int(raw_input())",
            "for i in xrange(3): pass",
        ];
        assert_eq!(old.map(is_python2), [true; 4]);
        let new = [
            "print (1)",
            "# print it",
            "'''\nprint the sum\n'''",
            "xrange = range\nxrange(3)",
            "#!/bin/python3\nxrange(3)",
        ];
        assert_eq!(new.map(is_python2), [false; 5]);
    }
}
