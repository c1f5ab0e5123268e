//! Compares a received problem with a case directory that the archive already has.

use std::path::Path;

use anyhow::Result;

use crate::archive::layout::{self, FilePair};
use crate::archive::schema::ProblemFile;
use crate::archive::toml_file::TomlFile;
use crate::archive::{bytes, write};
use crate::model::{Content, Draft};
use crate::support::Digest;
use crate::support::files::create_if_absent;
use crate::workflows::import::companion::Page;

/// A problem whose case directory is already in the archive.
pub struct ExistingProblem<'a> {
    /// The case directory.
    folder: &'a Path,
    /// The contents of `problem.toml` in that directory.
    config: ProblemFile,
}

impl<'a> ExistingProblem<'a> {
    /// Reads the `problem.toml` of `folder`. A missing file is treated as an empty file.
    pub fn open(folder: &'a Path) -> Result<Self> {
        let config = TomlFile::read(&folder.join("problem.toml"))?.parse()?;
        Ok(Self { folder, config })
    }

    /// Returns the URL of the problem's statement, or `None` if the key is missing or empty.
    pub fn url(&self) -> Option<&str> {
        self.config.url.as_deref().filter(|url| !url.is_empty())
    }

    /// Returns whether the problem has any case, in `problem.toml` or in files.
    pub fn has_cases(&self) -> bool {
        if let Some(case_tables) = &self.config.case
            && !case_tables.is_empty()
        {
            return true;
        }
        let (cases_in_files, _scan_errors) = layout::scan(self.folder, &[]);
        !cases_in_files.is_empty()
    }

    /// Returns whether this problem is the problem on `page`, by its URL. Where a URL may stand for
    /// a whole contest, the title or the samples must agree too. Returns false if this problem has
    /// no URL.
    pub fn is_same_problem_as(&self, page: &Page) -> bool {
        let Some(url) = self.url() else {
            return false;
        };
        let has_same_samples = || self.missing_samples(page).is_empty();
        page.matches_saved_problem(url, self.config.title.as_deref(), has_same_samples)
    }

    /// Returns whether this problem has the same title as the problem on `page`.
    pub fn has_title_of(&self, page: &Page) -> bool {
        self.config.title.as_ref() == Some(&page.name)
    }

    /// Returns the numbers, from 1, of the samples on `page` that match none of the cases in this
    /// problem's files.
    pub fn missing_samples(&self, page: &Page) -> Vec<usize> {
        let (cases, _scan_errors) = layout::scan(self.folder, &[]);
        let pairs: Vec<FilePair> = cases
            .into_values()
            .filter_map(|files| files.into_pair().ok())
            .collect();

        let mut missing = Vec::new();
        for (index, sample) in page.tests.iter().enumerate() {
            let is_saved = pairs.iter().any(|pair| {
                file_has_text(&pair.input, &sample.input)
                    && file_has_text(&pair.answer, &sample.output)
            });
            if !is_saved {
                missing.push(index + 1);
            }
        }
        missing
    }

    /// Adds the keys of `received` that `problem.toml` lacks, and saves the samples of `page` as
    /// files. Returns the keys for which `problem.toml` has a different value, which is kept.
    pub fn add_samples_and_keys(&self, page: &Page, received: &Draft) -> Result<Vec<String>> {
        let kept_keys = write::add_missing_keys(&self.folder.join("problem.toml"), received)?;
        for (index, sample) in page.tests.iter().enumerate() {
            let number = index + 1;
            let input_path = self.folder.join(format!("sample/{number}.in"));
            let answer_path = self.folder.join(format!("sample/{number}.ans"));
            create_if_absent(&input_path, sample.input.as_bytes())?;
            create_if_absent(&answer_path, sample.output.as_bytes())?;
        }
        Ok(kept_keys)
    }
}

/// Returns whether the file at `path` holds `text`, apart from what an editor may change, such as
/// the encoding and the line endings.
fn file_has_text(path: &Path, text: &str) -> bool {
    /// A text takes at most four times as many bytes when it is saved as UTF-16 with CRLF.
    const MAX_GROWTH_FACTOR: u64 = 4;
    /// This leaves room for a byte-order mark and for whitespace at the end.
    const SPARE_BYTES: u64 = 1024;

    let Ok(metadata) = path.metadata() else {
        return false;
    };
    // A file that is too large to hold the text is not worth reading.
    if metadata.len() > MAX_GROWTH_FACTOR * text.len() as u64 + SPARE_BYTES {
        return false;
    }
    normalised_digest(&Content::File(path.into())) == normalised_digest(&Content::Text(text.into()))
}

/// Returns a digest of `content` that ignores what an editor may change, or `None` if the content
/// cannot be read.
fn normalised_digest(content: &Content) -> Option<Digest> {
    let saved = bytes::open(content).ok()?;
    bytes::normalized_digest(saved).ok()
}
