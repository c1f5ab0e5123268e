//! The case directory of a problem that the archive has already.

use std::path::Path;

use anyhow::Result;

use crate::archive::layout::{self, Pair};
use crate::archive::schema::ProblemFile;
use crate::archive::toml_file::TomlFile;
use crate::archive::{bytes, write};
use crate::model::{Content, Problem};
use crate::support::files::create_new;
use crate::workflows::import::companion::{Page, Sample};

/// A case directory, and what its `problem.toml` says.
pub struct Existing<'a> {
    folder: &'a Path,
    config: ProblemFile,
}

impl<'a> Existing<'a> {
    /// Reads the `problem.toml` of `folder`, which may have none.
    pub fn open(folder: &'a Path) -> Result<Self> {
        Ok(Self {
            folder,
            config: TomlFile::read(&folder.join("problem.toml"))?.parse()?,
        })
    }

    /// The address of its statement.
    pub fn url(&self) -> Option<&str> {
        self.config.url.as_deref().filter(|url| !url.is_empty())
    }

    /// Whether it has any case, in files or in `problem.toml`.
    pub fn has_cases(&self) -> bool {
        self.config.case.iter().any(|cases| !cases.is_empty())
            || !layout::scan(self.folder, &[]).0.is_empty()
    }

    /// Whether its address shows it to be `problem`.
    pub fn is(&self, problem: &Page) -> bool {
        self.url().is_some_and(|url| {
            problem.is_at(url, self.config.title.as_deref(), || {
                self.lacks(problem).is_empty()
            })
        })
    }

    /// Whether it has the title of `problem`.
    pub fn has_title_of(&self, problem: &Page) -> bool {
        self.config.title.as_ref() == Some(&problem.name)
    }

    /// The numbers of the samples of `problem` that none of its case files match.
    pub fn lacks(&self, problem: &Page) -> Vec<usize> {
        let cleaned = |content: Content| bytes::gist(bytes::open(&content).ok()?).ok();
        // UTF-16 with CRLF takes four times the room at most. Larger files are not worth reading.
        let holds = |path: &Path, text: &str| {
            path.metadata()
                .is_ok_and(|about| about.len() <= 4 * text.len() as u64 + 1024)
                && cleaned(Content::File(path.into())) == cleaned(Content::Text(text.into()))
        };
        let cases = layout::scan(self.folder, &[]).0.into_values();
        let pairs: Vec<Pair> = cases.filter_map(|files| files.pair().ok()).collect();
        let is_here = |Sample { input, output }: &Sample| {
            pairs
                .iter()
                .any(|pair| holds(&pair.input, input) && holds(&pair.answer, output))
        };
        (1..)
            .zip(&problem.tests)
            .filter(|(_, sample)| !is_here(sample))
            .map(|it| it.0)
            .collect()
    }

    /// Adds the samples, and the keys that it lacks. Returns the keys whose own value stands.
    pub fn fill(&self, problem: &Page, contents: &Problem) -> Result<Vec<String>> {
        let kept = write::add_missing_keys(&self.folder.join("problem.toml"), contents)?;
        for (number, Sample { input, output }) in (1..).zip(&problem.tests) {
            create_new(
                &self.folder.join(format!("sample/{number}.in")),
                input.as_bytes(),
            )?;
            create_new(
                &self.folder.join(format!("sample/{number}.ans")),
                output.as_bytes(),
            )?;
        }
        Ok(kept)
    }
}
