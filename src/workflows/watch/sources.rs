//! Which single files a watch follows, and what a change to each of them means.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs;
use std::path::{Component, Path, PathBuf};

use crate::archive::layout::is_clutter;
use crate::archive::{Archive, MARKER};
use crate::build::Reads;

/// As many links as the kernel follows in one path.
const MAX_LINKS: usize = 40;

/// Something to follow, by its real path. It need not exist.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Target {
    File(PathBuf),
    /// The files of a folder that have this extension.
    Kind(PathBuf, OsString),
}

impl Target {
    /// A file, and the links that lead to it.
    fn at(file: &Path) -> Vec<Self> {
        way_to(file).into_iter().map(Self::File).collect()
    }

    /// The files like this one in its real folder, present and future.
    fn beside(file: &Path) -> Vec<Self> {
        let real = way_to(file).pop().unwrap_or_default();
        let Some((folder, extension)) = real.parent().zip(real.extension()) else {
            return Vec::new();
        };
        let kind = Self::Kind(folder.into(), extension.into());
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        let present = entries
            .map(|entry| entry.path())
            .filter(|path| kind.is_hit_by(path));
        present
            .flat_map(|path| Self::at(&path))
            .chain([kind.clone()])
            .collect()
    }

    /// The nearest existing folder, through which it is watched: editors save by renaming.
    pub(super) fn folder(&self) -> Option<&Path> {
        match self {
            Self::File(file) => file.parent()?,
            Self::Kind(folder, _) => folder,
        }
        .ancestors()
        .find(|folder| folder.is_dir())
    }

    pub(super) fn path(&self) -> &Path {
        let (Self::File(path) | Self::Kind(path, _)) = self;
        path
    }

    /// Whether an event at `path` is about this, or about a folder on the way to it.
    pub(super) fn is_hit_by(&self, path: &Path) -> bool {
        self.path().starts_with(path)
            || matches!(self, Self::Kind(folder, extension) if path.parent() == Some(folder)
                && path.extension() == Some(extension)
                && path.file_name().is_some_and(|name| !is_clutter(&name.to_string_lossy())))
    }
}

/// For each target, the paths that count as changed with it: one problem's program, or the root.
pub(super) type Targets = BTreeMap<Target, BTreeSet<PathBuf>>;

/// The files that the command names, and those that its builds have read.
pub(super) struct Sources {
    root: PathBuf,
    problems: PathBuf,
    named: Vec<PathBuf>,
    /// Of the latest build from each origin.
    reads: BTreeMap<PathBuf, Reads>,
}

impl Sources {
    pub(super) fn new(archive: &Archive, mut named: Vec<PathBuf>) -> Self {
        if archive.is_real() {
            named.extend([
                archive.root.join(MARKER),
                archive.problems_dir(),
                archive.cases_dir(),
            ]);
        }
        let (root, problems) = (archive.root.clone(), archive.problems_dir());
        Self {
            root,
            problems,
            named,
            reads: BTreeMap::new(),
        }
    }

    pub(super) fn update(&mut self, reads: BTreeMap<PathBuf, Reads>) {
        self.reads.extend(reads);
    }

    /// Links are resolved anew each time, since they may have been pointed elsewhere.
    pub(super) fn targets(&self) -> Targets {
        type Meanings<'a> = BTreeMap<&'a PathBuf, BTreeSet<&'a PathBuf>>;
        // Gathered first, since every module reads the same library.
        let (mut files, mut neighbours) = (Meanings::new(), Meanings::new());
        files.extend(self.named.iter().map(|path| (path, [&self.root].into())));
        for (origin, reads) in &self.reads {
            for (all, read) in [
                (&mut files, &reads.files),
                (&mut neighbours, &reads.neighbours),
            ] {
                for file in read {
                    let changed = if self.is_own(origin, file) {
                        origin
                    } else {
                        &self.root
                    };
                    all.entry(file).or_default().insert(changed);
                }
            }
        }
        let files = files
            .into_iter()
            .map(|(file, changed)| (Target::at(file), changed));
        let neighbours = neighbours
            .into_iter()
            .map(|(file, changed)| (Target::beside(file), changed));
        let mut targets = Targets::new();
        for (found, changed) in files.chain(neighbours) {
            for target in found {
                targets
                    .entry(target)
                    .or_default()
                    .extend(changed.iter().copied().cloned());
            }
        }
        targets
    }

    /// Whether `file` lies with the program at `origin`, and that is not judged on every problem.
    fn is_own(&self, origin: &Path, file: &Path) -> bool {
        let home = match origin.starts_with(&self.problems) && !origin.ends_with("mod.rs") {
            true => origin.with_extension(""),
            false => origin.parent().unwrap_or(origin).into(),
        };
        (file == origin || file.starts_with(home))
            && !file.components().any(|part| part == Component::ParentDir)
            && !self.named.iter().any(|named| named == origin)
    }
}

/// Each link that an absolute path leads through, and last its real path. It need not exist.
pub(super) fn way_to(path: &Path) -> Vec<PathBuf> {
    fn walk(path: &Path, real: &mut PathBuf, links: &mut Vec<PathBuf>) {
        for part in path.components() {
            match part {
                Component::CurDir => {}
                Component::ParentDir => drop(real.pop()),
                _ => real.push(part),
            }
            if let Some(target) = fs::read_link(&real)
                .ok()
                .filter(|_| links.len() < MAX_LINKS)
            {
                links.push(real.clone());
                real.pop();
                walk(&target, real, links);
            }
        }
    }
    let (mut real, mut way) = (PathBuf::new(), Vec::new());
    walk(path, &mut real, &mut way);
    way.push(real);
    way
}
