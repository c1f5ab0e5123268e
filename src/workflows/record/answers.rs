//! Writes an answer, and changes no file that another case depends on.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

use crate::archive::{bytes, layout};
use crate::model::{Case, Content, Recorded};
use crate::support::files::{create_new, replace_from};
use crate::support::{Blob, Diagnostic, paths};

/// The answer files of a whole problem, whichever of its cases are selected.
pub(super) struct AnswerFiles {
    cases: BTreeMap<String, layout::Files>,
    /// Those that are links, each with its file.
    links: Vec<(PathBuf, Option<PathBuf>)>,
}

impl AnswerFiles {
    pub(super) fn scan(folder: &Path) -> Self {
        let cases = layout::scan(folder, &[]).0;
        let links = cases
            .values()
            .flat_map(|files| &files.answers)
            .filter(|it| it.is_symlink());
        let links = links
            .map(|link| (link.clone(), paths::real(link).ok()))
            .collect();
        Self { cases, links }
    }

    /// Makes `answer` that of `case`, whose file is `path`. `None` if it is that already.
    pub(super) fn write(
        &self,
        case: &Case,
        path: &Path,
        answer: &Blob,
    ) -> Result<Option<Recorded>> {
        if case.is_unanswered() && create_new(path, answer.reader())? {
            return Ok(Some(Recorded::Answer));
        }
        // If the case had none, another `record` has just been quicker.
        let same = bytes::open(&Content::File(path.into()))?.digest()? == answer.digest()?;
        if same || case.is_unanswered() {
            return Ok(None);
        }
        // A case may have an `.ans` and an `.out` that agree.
        let own = self
            .cases
            .values()
            .find(|files| files.answers.iter().any(|it| it == path));
        let paths = own.map_or(&[][..], |files| &files.answers);
        ensure!(
            !paths.is_empty(),
            "{} has just gone; run this again",
            path.display()
        );
        let real = Vec::from_iter(paths.iter().map(|path| paths::real(path).ok()));
        if let Some((link, _)) = self.links.iter().find(|(_, file)| real.contains(file)) {
            bail!(Diagnostic::in_file(
                link,
                "this is a link, so cases may share the answer; make it a copy first"
            ));
        }
        paths
            .iter()
            .try_for_each(|path| replace_from(path, answer.reader()))?;
        Ok(Some(Recorded::ReplacedAnswer))
    }
}
