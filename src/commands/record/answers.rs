//! Which files a new answer would change.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::archive::layout;

/// The answer files of a whole problem, whichever of its cases are selected.
pub(super) struct AnswerFiles {
    cases: BTreeMap<String, layout::Files>,
    /// Those that are links, each with its file.
    links: Vec<(PathBuf, Option<PathBuf>)>,
}

impl AnswerFiles {
    pub(super) fn scan(folder: &Path) -> Self {
        let cases = layout::scan(folder, &[]).0;
        let links = cases.values().flat_map(|files| &files.answers).filter(|it| it.is_symlink());
        let links = links.map(|link| (link.clone(), link.canonicalize().ok())).collect();
        Self { cases, links }
    }

    /// A case may have an `.ans` and an `.out` that agree.
    pub(super) fn of(&self, case: &str) -> &[PathBuf] {
        self.cases.get(case).map_or(&[], |files| &files.answers)
    }

    /// An answer that is a link, and is `path` or leads to it.
    pub(super) fn link_with(&self, path: &Path) -> Option<&Path> {
        let real = path.canonicalize().ok();
        self.links.iter().find(|(_, file)| *file == real).map(|(link, _)| link.as_path())
    }
}
