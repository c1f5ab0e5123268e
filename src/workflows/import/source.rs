//! Reads a package's folder, and nothing outside it.
//!
//! Paths are relative to the package and use `/`. Links are followed while they stay inside.

use std::cell::Cell;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::archive::layout::is_clutter;
use crate::model::Content;
use crate::support::{paths, text};

/// The largest file that is read into memory: a description, or a program's source.
pub const MAX_TEXT: u64 = 16 << 20;

/// How deep a package's folders may nest. A link that loops is caught by this too.
const MAX_DEPTH: usize = 24;

/// How many entries may be listed in all. Links to folders can make a small package look endless.
const MAX_LISTED: usize = 500_000;

/// The folder that holds a package.
pub struct Source {
    root: PathBuf,
    shown: PathBuf,
    listed: Cell<usize>,
}

/// Something in a folder of the package.
pub struct Entry {
    pub name: String,
    pub path: String,
    pub is_folder: bool,
}

impl Source {
    /// Opens `folder`, which messages will call `shown`.
    pub fn open(folder: &Path, shown: &Path) -> Result<Self> {
        let root =
            paths::real(folder).with_context(|| format!("cannot read {}", shown.display()))?;
        Ok(Self {
            root,
            shown: shown.into(),
            listed: Cell::new(0),
        })
    }

    /// The package's folder, with no links in its path.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The package that is this one's subfolder `path`.
    pub fn enter(&self, path: &str) -> Result<Self> {
        Self::open(&self.resolve(path)?, &self.shown.join(path))
    }

    /// What messages call `path`.
    pub fn show(&self, path: &str) -> String {
        match path {
            "" => paths::slashed(&self.shown),
            _ => paths::slashed(self.shown.join(path)),
        }
    }

    /// The path in the package of `path`, which starts with [`Self::root`].
    pub fn relative(&self, path: &Path) -> String {
        paths::slashed(path.strip_prefix(&self.root).unwrap_or(path))
    }

    /// Whether there is a file at `path`. A broken link counts, so that reading it is an error.
    pub fn has_file(&self, path: &str) -> bool {
        self.root.join(path).symlink_metadata().is_ok() && !self.has_folder(path)
    }

    /// Whether there is a folder at `path`.
    pub fn has_folder(&self, path: &str) -> bool {
        self.root.join(path).is_dir()
    }

    /// The file at `path`, to be copied.
    pub fn file(&self, path: &str) -> Result<Content> {
        self.resolve_file(path).map(Content::File)
    }

    /// The file at `path`, if there is one.
    pub fn optional_file(&self, path: &str) -> Result<Option<Content>> {
        self.has_file(path).then(|| self.file(path)).transpose()
    }

    /// The files at `paths`, to be copied into one.
    pub fn joined(&self, paths: &[&str]) -> Result<Content> {
        paths
            .iter()
            .map(|path| self.resolve_file(path))
            .collect::<Result<_>>()
            .map(Content::Joined)
    }

    /// The text of the file at `path`, decoded as any saved file is.
    pub fn text(&self, path: &str) -> Result<String> {
        let bytes = read_capped(&self.resolve_file(path)?)
            .with_context(|| format!("cannot read {}", self.show(path)))?;
        Ok(String::from_utf8_lossy(&text::decoded(&bytes[..])?).into())
    }

    /// The entries of `folder` by name, less hidden ones and backups. A missing folder has none.
    pub fn list(&self, folder: &str) -> Result<Vec<Entry>> {
        if !self.has_folder(folder) {
            return Ok(Vec::new());
        }
        let shown = self.show(folder);
        ensure!(
            folder.split('/').count() <= MAX_DEPTH,
            "{shown}: folders nest more than {MAX_DEPTH} deep; if a link loops, remove it"
        );
        let unreadable = || format!("cannot read {shown}");
        let mut entries = Vec::new();
        for entry in fs::read_dir(self.resolve(folder)?).with_context(unreadable)? {
            let entry = entry.with_context(unreadable)?;
            self.listed.set(self.listed.get() + 1);
            ensure!(
                self.listed.get() <= MAX_LISTED,
                "{shown}: the package has too many files"
            );
            let name = entry.file_name();
            let name = name.to_str().with_context(|| {
                format!("{shown}: the name {name:?} is not UTF-8; rename the file")
            })?;
            if !is_clutter(name) {
                let (path, is_folder) = (join(folder, name), entry.path().is_dir());
                entries.push(Entry {
                    name: name.into(),
                    path,
                    is_folder,
                });
            }
        }
        entries.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(entries)
    }

    /// The paths of the files at any depth of `folder`.
    pub fn walk(&self, folder: &str) -> Result<Vec<String>> {
        let mut files = Vec::new();
        for entry in self.list(folder)? {
            if entry.is_folder {
                files.extend(self.walk(&entry.path)?);
            } else {
                files.push(entry.path);
            }
        }
        Ok(files)
    }

    fn resolve(&self, path: &str) -> Result<PathBuf> {
        let real = paths::real(self.root.join(path));
        let real = real.with_context(|| format!("cannot read {}", self.show(path)))?;
        ensure!(
            real.starts_with(&self.root),
            "{} leads outside the package; put a copy of it inside",
            self.show(path)
        );
        Ok(real)
    }

    fn resolve_file(&self, path: &str) -> Result<PathBuf> {
        let real = self.resolve(path)?;
        ensure!(
            real.is_file(),
            "{} is not an ordinary file",
            self.show(path)
        );
        Ok(real)
    }
}

/// Reads a file of at most [`MAX_TEXT`] bytes.
pub fn read_capped(file: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(file)?
        .take(MAX_TEXT + 1)
        .read_to_end(&mut bytes)?;
    ensure!(
        bytes.len() as u64 <= MAX_TEXT,
        "it is larger than {} MiB",
        MAX_TEXT >> 20
    );
    Ok(bytes)
}

/// The path of `name` in `folder`, which is empty for the package itself.
pub fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() {
        name.into()
    } else {
        format!("{folder}/{name}")
    }
}
