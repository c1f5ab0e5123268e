//! The case directory of a problem that the archive has already.

use std::path::Path;

use anyhow::Result;
use toml::Table;

use super::{Problem, Sample};
use crate::archive::config::ProblemFile;
use crate::archive::content::{Cleaned, Content};
use crate::archive::layout::{self, Pair};
use crate::archive::toml_file::TomlFile;
use crate::files::{create_new, write_atomically};
use crate::import::{Package, manifest};

/// A case directory, and what its `problem.toml` says.
pub struct Existing<'a> {
    folder: &'a Path,
    file: TomlFile,
    config: ProblemFile,
}

impl<'a> Existing<'a> {
    /// Reads the `problem.toml` of `folder`, which may have none.
    pub fn open(folder: &'a Path) -> Result<Self> {
        let file = TomlFile::read(&folder.join("problem.toml"))?;
        Ok(Self { folder, config: file.parse()?, file })
    }

    /// The address of its statement.
    pub fn url(&self) -> Option<&str> {
        self.config.url.as_deref().filter(|url| !url.is_empty())
    }

    /// Whether it has any case, in files or in `problem.toml`.
    pub fn has_cases(&self) -> bool {
        !self.config.cases.is_empty() || !layout::scan(self.folder, &[]).0.is_empty()
    }

    /// Whether its address shows it to be `problem`.
    pub fn is(&self, problem: &Problem) -> bool {
        self.url().is_some_and(|url| {
            problem.is_at(url, self.config.title.as_deref(), || self.lacks(problem).is_empty())
        })
    }

    /// Whether it has the title of `problem`.
    pub fn has_title_of(&self, problem: &Problem) -> bool {
        self.config.title.as_ref() == Some(&problem.name)
    }

    /// The numbers of the samples of `problem` that none of its case files match.
    pub fn lacks(&self, problem: &Problem) -> Vec<usize> {
        let cleaned = |content: Content| {
            Cleaned::new(content.open().ok()?, false).ok()?.text.head(usize::MAX).ok()
        };
        // UTF-16 with CRLF takes four times the room at most. Larger files are not worth reading.
        let holds = |path: &Path, text: &str| {
            path.metadata().is_ok_and(|about| about.len() <= 4 * text.len() as u64 + 1024)
                && cleaned(Content::File(path.into())) == cleaned(Content::Inline(text.into()))
        };
        let cases = layout::scan(self.folder, &[]).0.into_values();
        let pairs: Vec<Pair> = cases.filter_map(|files| files.pair().ok()).collect();
        let is_here = |Sample { input, output }: &Sample| {
            pairs.iter().any(|pair| holds(&pair.input, input) && holds(&pair.answer, output))
        };
        (1..).zip(&problem.tests).filter(|(_, sample)| !is_here(sample)).map(|it| it.0).collect()
    }

    /// Adds the samples, and the keys that it lacks. Returns the keys whose own value stands.
    pub fn fill(&self, problem: &Problem, package: &Package) -> Result<Vec<String>> {
        let mut table: Table = self.file.parse()?;
        let (mut added, mut kept) = (String::new(), Vec::new());
        for (key, value) in manifest::render(package).parse::<Table>()? {
            match table.get(&key) {
                Some(own) => kept.extend((*own != value).then_some(key)),
                None => {
                    added += &format!("{key} = {value}\n");
                    table.insert(key, value);
                }
            }
        }
        if !added.is_empty() {
            let own = &self.file.text;
            let gap = if own.is_empty() || own.ends_with('\n') { "" } else { "\n" };
            let appended = format!("{own}{gap}{added}");
            // After a table's header, the keys would belong to that table.
            let is_sound = appended.parse::<Table>().is_ok_and(|parsed| parsed == table);
            write_atomically(&self.file.path, if is_sound { appended } else { added + own })?;
        }
        for (number, Sample { input, output }) in (1..).zip(&problem.tests) {
            create_new(&self.folder.join(format!("sample/{number}.in")), input.as_bytes())?;
            create_new(&self.folder.join(format!("sample/{number}.ans")), output.as_bytes())?;
        }
        Ok(kept)
    }
}
