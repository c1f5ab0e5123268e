//! Reads the folder of a package, and nothing outside it.

use std::cell::Cell;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::archive::layout::is_ignored_name;
use crate::model::Content;
use crate::support::{paths, text};

/// The size in bytes of the largest file that is read into memory: a description, or source code.
pub const MAX_TEXT: u64 = 16 << 20;

/// How deep the folders of a package may nest. This limit also stops a link that loops.
const MAX_DEPTH: usize = 24;

/// How many entries may be listed in all. Links to folders can make a small package look endless.
const MAX_LISTED: usize = 500_000;

/// The folder that holds a package.
///
/// A package comes from a stranger, so an importer reads it only through these methods and never
/// through `std::fs`. They follow a link only while it stays inside the folder, they limit sizes
/// and depths, and their errors name the file as the user knows it.
///
/// Every `path` is relative to the folder and uses `/`. The empty path is the folder itself. Use
/// [`Source::text`] for a file to parse, and [`Source::file`] for a file to copy, such as a case.
pub struct Source {
    root: PathBuf,
    /// What messages call `root`. For an unpacked zip, this is the path of the zip.
    shown_root: PathBuf,
    is_named_by_user: bool,
    /// How many entries all calls of [`Source::list`] have seen.
    listed_count: Cell<usize>,
}

/// A file or a folder in a package.
pub struct Entry {
    /// The last part of `path`.
    pub name: String,
    /// The path in the package, which the methods of [`Source`] take.
    pub path: String,
    pub is_folder: bool,
}

impl Source {
    /// Opens `folder`, which messages will call `shown_root`.
    pub fn open(folder: &Path, shown_root: &Path) -> Result<Self> {
        let root = paths::canonical(folder)
            .with_context(|| format!("cannot read {}", shown_root.display()))?;
        Ok(Self {
            root,
            shown_root: shown_root.into(),
            is_named_by_user: false,
            listed_count: Cell::new(0),
        })
    }

    /// Opens the `folder` that the user has named on the command line.
    pub fn open_named_by_user(folder: &Path) -> Result<Self> {
        let mut source = Self::open(folder, folder)?;
        source.is_named_by_user = true;
        Ok(source)
    }

    /// Whether the user has named this very folder, and not a zip or a folder around it. Only then
    /// may the folders around the package be taken for a part of its repository.
    pub fn is_named_by_user(&self) -> bool {
        self.is_named_by_user
    }

    /// Returns the absolute path of the package's folder, with no links in it.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Opens the subfolder `path` as a package of its own.
    pub fn open_subfolder(&self, path: &str) -> Result<Self> {
        Self::open(&self.resolve(path)?, &self.shown_root.join(path))
    }

    /// Returns what messages call `path`.
    pub fn display_path(&self, path: &str) -> String {
        if path.is_empty() {
            paths::with_forward_slashes(&self.shown_root)
        } else {
            paths::with_forward_slashes(self.shown_root.join(path))
        }
    }

    /// Turns `full_path`, which starts with [`Self::root`], into a path in the package.
    pub fn relative(&self, full_path: &Path) -> String {
        paths::with_forward_slashes(full_path.strip_prefix(&self.root).unwrap_or(full_path))
    }

    /// Whether there is a file at `path`. A broken link counts, so that reading it is an error.
    pub fn has_file(&self, path: &str) -> bool {
        self.root.join(path).symlink_metadata().is_ok() && !self.has_folder(path)
    }

    /// Whether there is a folder at `path`.
    pub fn has_folder(&self, path: &str) -> bool {
        self.root.join(path).is_dir()
    }

    /// Returns the file at `path` as content to copy later, without reading it. Fails unless it is
    /// an ordinary file inside the package.
    pub fn file(&self, path: &str) -> Result<Content> {
        Ok(Content::File(self.resolve_file(path)?))
    }

    /// Returns the file at `path` as content to copy later, or `None` if there is no file at
    /// `path`. Fails if the file is not an ordinary file inside the package.
    pub fn optional_file(&self, path: &str) -> Result<Option<Content>> {
        if !self.has_file(path) {
            return Ok(None);
        }
        Ok(Some(self.file(path)?))
    }

    /// Returns the files at `paths` as content to copy later into one file, in this order.
    pub fn joined(&self, paths: &[&str]) -> Result<Content> {
        let mut parts = Vec::new();
        for path in paths {
            parts.push(self.resolve_file(path)?);
        }
        Ok(Content::Joined(parts))
    }

    /// Reads the text of the file at `path`, and decodes it as any saved file is decoded. Fails if
    /// the file is larger than [`MAX_TEXT`].
    pub fn text(&self, path: &str) -> Result<String> {
        let file = self.resolve_file(path)?;
        let bytes = read_capped(&file)
            .with_context(|| format!("cannot read {}", self.display_path(path)))?;
        let decoded = text::read_normalized(&bytes[..])?;
        Ok(String::from_utf8_lossy(&decoded).into())
    }

    /// Returns the entries of `folder`, sorted by name, without hidden files and backups. A missing
    /// folder has no entries.
    pub fn list(&self, folder: &str) -> Result<Vec<Entry>> {
        if !self.has_folder(folder) {
            return Ok(Vec::new());
        }
        let shown = self.display_path(folder);
        ensure!(
            folder.split('/').count() <= MAX_DEPTH,
            "{shown}: folders are nested more than {MAX_DEPTH} levels deep; \
             if a link forms a loop, remove it"
        );

        let cannot_read = || format!("cannot read {shown}");
        let mut entries = Vec::new();
        for dir_entry in fs::read_dir(self.resolve(folder)?).with_context(cannot_read)? {
            let dir_entry = dir_entry.with_context(cannot_read)?;
            self.listed_count.set(self.listed_count.get() + 1);
            ensure!(
                self.listed_count.get() <= MAX_LISTED,
                "{shown}: the package has too many files"
            );

            let name = dir_entry.file_name();
            let name = name.to_str().with_context(|| {
                format!("{shown}: the name {name:?} is not UTF-8; rename the file")
            })?;
            if !is_ignored_name(name) {
                entries.push(Entry {
                    name: name.into(),
                    path: join(folder, name),
                    is_folder: dir_entry.path().is_dir(),
                });
            }
        }
        entries.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(entries)
    }

    /// Returns the paths of the files at any depth of `folder`, without hidden files and backups. A
    /// missing folder has no files.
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

    /// Returns the absolute path that `path` leads to. Fails if that is outside the package.
    fn resolve(&self, path: &str) -> Result<PathBuf> {
        let real_path = paths::canonical(self.root.join(path))
            .with_context(|| format!("cannot read {}", self.display_path(path)))?;
        ensure!(
            real_path.starts_with(&self.root),
            "{} points outside the package; copy it into the package",
            self.display_path(path)
        );
        Ok(real_path)
    }

    /// Returns the absolute path of the ordinary file that `path` leads to. Fails if that is
    /// outside the package, or is a folder, a pipe or a device.
    fn resolve_file(&self, path: &str) -> Result<PathBuf> {
        let real_path = self.resolve(path)?;
        ensure!(
            real_path.is_file(),
            "{} is not an ordinary file",
            self.display_path(path)
        );
        Ok(real_path)
    }
}

/// Reads the whole of `file`. Fails if it has more than [`MAX_TEXT`] bytes.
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

/// Returns the path of `name` in `folder`. The empty `folder` is the package itself.
pub fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() {
        name.into()
    } else {
        format!("{folder}/{name}")
    }
}
