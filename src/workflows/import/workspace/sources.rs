//! The files of one binary, and the names that could be its crates.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::Result;

use crate::archive::modules::shape::{Reference, Shape};
use crate::model::Content;
use crate::workflows::import::names::file_name;
use crate::workflows::import::source::{Source, join};

/// The name of the root file, where a problem is a folder.
const ROOT: &str = "mod.rs";

#[derive(Default)]
pub(super) struct Sources {
    /// By their paths from the root file's folder on.
    files: BTreeMap<String, PathBuf>,
    /// What they name outside that folder.
    pub lacking: Vec<String>,
    /// Each word that starts a path or an import.
    pub crates: BTreeSet<String>,
}

impl Sources {
    pub(super) fn of(source: &Source, root: &str) -> Result<Self> {
        let base = root.rsplit_once('/').map_or("", |(folder, _)| folder);
        let (mut sources, mut waiting) =
            (Self::default(), vec![(ROOT.to_owned(), root.to_owned())]);
        while let Some((name, path)) = waiting.pop() {
            let Content::File(file) = source.file(&path)? else {
                continue;
            };
            if sources.files.insert(name.clone(), file).is_some() || !name.ends_with(".rs") {
                continue;
            }
            let text = source.text(&path)?;
            let shape = Shape::of(&text);
            let starts = shape.find("::").filter(|&at| at > 0).map(|at| at - 1);
            let starts = starts.filter(|&at| {
                shape.token(at.wrapping_sub(1)) != "::" || shape.token(at.wrapping_sub(2)) == "use"
            });
            let imported = shape
                .find("use")
                .chain(shape.find("crate"))
                .map(|at| at + 1);
            sources
                .crates
                .extend(starts.chain(imported).map(|at| shape.token(at).to_owned()));
            let folder = &name[..name.len() - file_name(&name).len()];
            for reference in shape.references() {
                let names = match reference {
                    Reference::Literal { path, .. }
                        if path.contains("..") || path.starts_with('/') =>
                    {
                        sources.lacking.push(path.into());
                        continue;
                    }
                    Reference::Literal { path, .. } => {
                        vec![path.trim_start_matches("./").to_owned()]
                    }
                    Reference::Module { name, .. } => vec![name.to_owned(), format!("{name}.rs")],
                };
                for path in names
                    .iter()
                    .map(|name| join(base, &format!("{folder}{name}")))
                {
                    let files = source
                        .walk(&path)?
                        .into_iter()
                        .chain(source.has_file(&path).then_some(path));
                    waiting.extend(
                        files.map(|path| (path[base.len()..].trim_start_matches('/').into(), path)),
                    );
                }
            }
        }
        Ok(sources)
    }

    /// Each file with its path under `problems/`. The root comes first, so that no other is ever
    /// taken for a problem.
    pub(super) fn files(&self, id: &str) -> Vec<(String, &PathBuf)> {
        if self.files.len() == 1 {
            return vec![(format!("{id}.rs"), &self.files[ROOT])];
        }
        let mut files = Vec::from_iter(&self.files);
        files.sort_by_key(|(name, _)| *name != ROOT);
        files
            .into_iter()
            .map(|(name, file)| (format!("{id}/{name}"), file))
            .collect()
    }
}
