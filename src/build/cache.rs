//! Keeps the product of a build until something that went into it changes.

use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::SystemTime;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use crate::model::BuildError;
use crate::support::files::{take_turn, write_atomically};
use crate::support::{Digest, os};

/// Something that a build read, and how to tell that it is unchanged.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Ingredient {
    /// A file by its content, or its absence.
    Content(PathBuf, Option<Digest>),
    /// A large file, or one of the system's many, by its size and the time of its last change.
    Stamp(PathBuf, Option<(u64, SystemTime)>),
    /// Whether anything is at a path where a compiler may have looked.
    Presence(PathBuf, bool),
    Variable(String, Option<OsString>),
}

impl Ingredient {
    pub(super) fn content(path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        let digest = path
            .is_file()
            .then(|| Digest::of_file(&path).ok())
            .flatten();
        Self::Content(path, digest)
    }

    pub(super) fn stamp(path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        let stamp = fs::metadata(&path)
            .ok()
            .map(|it| (it.len(), os::changed_at(&path, &it)));
        Self::Stamp(path, stamp)
    }

    /// A file of the system by its stamp, and any other by its content.
    pub(super) fn of_file(path: PathBuf) -> Self {
        if is_system(&path) {
            Self::stamp(path)
        } else {
            Self::content(path)
        }
    }

    pub(super) fn presence(path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        let exists = path.exists();
        Self::Presence(path, exists)
    }

    pub(super) fn variable(name: &str) -> Self {
        Self::Variable(name.into(), std::env::var_os(name))
    }

    /// The file, if it is one that a user edits or may add.
    pub(super) fn source(&self) -> Option<&Path> {
        match self {
            Self::Content(path, _) | Self::Presence(path, false) => Some(path),
            _ => None,
        }
    }

    /// The file, if the build has read it.
    pub(super) fn file_read(&self) -> Option<&Path> {
        match self {
            Self::Content(path, Some(_)) | Self::Stamp(path, Some(_)) => Some(path),
            _ => None,
        }
    }

    fn is_current(&self) -> bool {
        *self
            == match self {
                Self::Content(path, _) => Self::content(path),
                Self::Stamp(path, _) => Self::stamp(path),
                Self::Presence(path, _) => Self::presence(path),
                Self::Variable(name, _) => Self::variable(name),
            }
    }

    /// Whether a build that began at `start` may have read something else than this records.
    pub(super) fn changed_since(&self, start: SystemTime) -> bool {
        let path = match self {
            Self::Content(path, Some(_)) => path,
            Self::Stamp(path, Some(_)) if is_system(path) => path,
            Self::Presence(path, true) if path.is_file() => path,
            _ => return false,
        };
        fs::metadata(path).map_or(true, |metadata| os::changed_at(path, &metadata) >= start)
    }
}

/// Whether a file came with the system or a toolchain.
pub(crate) fn is_system(path: &Path) -> bool {
    let tops = ["/usr/lib", "/usr/lib64", "/nix/store"];
    let anywhere = [
        "usr/include",
        "x86_64-w64-mingw32/include",
        "mingw64/include",
        "ucrt64/include",
        "include/c++",
        "lib/gcc",
        "lib/clang",
        "lib/rustlib",
        "sysroot/usr",
        ".cargo/registry",
    ];
    tops.iter().any(|top| path.starts_with(top))
        || path
            .ancestors()
            .any(|folder| anywhere.iter().any(|end| folder.ends_with(end)))
}

#[derive(Serialize, Deserialize)]
struct Record {
    /// `None` if the product was good for one use only.
    key: Option<Digest>,
    ingredients: Vec<Ingredient>,
    product: PathBuf,
}

impl Record {
    const FILE: &str = "record.json";

    fn read(slot: &Path) -> Option<Self> {
        serde_json::from_slice(&fs::read(slot.join(Self::FILE)).ok()?).ok()
    }
}

/// The sources of the latest product in `slot`, current or not.
pub(super) fn sources_in(slot: &Path) -> Vec<PathBuf> {
    let ingredients = Record::read(slot)
        .map(|record| record.ingredients)
        .unwrap_or_default();
    ingredients
        .iter()
        .filter_map(Ingredient::source)
        .map(Into::into)
        .collect()
}

/// Hands out products, and keeps every casebook from removing them while it lives.
pub(super) struct Cache {
    /// A file in which each product has a byte. Whoever uses the product holds a lock on that.
    path: PathBuf,
    leases: OnceLock<Option<File>>,
}

impl Cache {
    pub(super) fn new(folder: &Path) -> Self {
        Self {
            path: folder.join("leases"),
            leases: OnceLock::new(),
        }
    }

    /// The folder with the product for `key`. If `slot` has none that is current, `build` fills a
    /// new folder, and says what it read; `None` means that it cannot tell.
    ///
    /// Each product has a folder of its own, so a run never meets another's half-written or newer one.
    pub(super) fn get(
        &self,
        slot: &Path,
        key: Digest,
        build: impl FnOnce(&Path) -> Result<Option<Vec<Ingredient>>, BuildError>,
    ) -> Result<PathBuf, BuildError> {
        if let Some(product) = self.current(slot, key) {
            return Ok(product);
        }
        let _turn = take_turn(slot)?;
        if let Some(product) = self.current(slot, key) {
            return Ok(product);
        }
        let folder = self.new_product(slot)?;
        let start = SystemTime::now();
        let ingredients = build(folder.path())?;
        let settled = ingredients
            .as_ref()
            .is_some_and(|all| !all.iter().any(|it| it.changed_since(start)));
        let product = folder.keep();
        let record = Record {
            key: settled.then_some(key),
            ingredients: ingredients.unwrap_or_default(),
            product: product.file_name().unwrap_or_default().into(),
        };
        write_atomically(
            &slot.join(Record::FILE),
            serde_json::to_vec(&record).context("a path is not UTF-8")?,
        )?;
        let all = fs::read_dir(slot)
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path());
        all.filter(|path| path.is_dir() && *path != product)
            .for_each(|it| self.remove_product(&it));
        Ok(product)
    }

    /// The product for `key`, if `slot` has one that is current.
    fn current(&self, slot: &Path, key: Digest) -> Option<PathBuf> {
        let record = Record::read(slot)?;
        let holds =
            record.key == Some(key) && record.ingredients.iter().all(Ingredient::is_current);
        holds
            .then(|| self.lease(slot.join(record.product)))
            .filter(|product| product.exists())
    }

    /// An empty folder in `parent`, with a lease on it.
    fn new_product(&self, parent: &Path) -> Result<TempDir> {
        let make = || tempfile::Builder::new().prefix("build-").tempdir_in(parent);
        let folder = fs::create_dir_all(parent).and_then(|()| make());
        let folder = folder.with_context(|| format!("cannot write in {}", parent.display()))?;
        self.lease(folder.path().into());
        Ok(folder)
    }

    /// Removes a product, unless someone has a lease on it.
    fn remove_product(&self, product: &Path) {
        // The lock is kept until the folder is gone, so nobody leases half of it.
        if let Some(_leases) = self
            .open()
            .filter(|it| os::lock_key(it, byte_of(product), false).is_ok())
        {
            let _ = fs::remove_dir_all(product);
        }
    }

    /// Removes as much of a slot as nobody is using.
    pub(super) fn remove_slot(&self, slot: &Path) {
        let products = || {
            fs::read_dir(slot)
                .into_iter()
                .flatten()
                .flatten()
                .map(|it| it.path())
                .filter(|it| it.is_dir())
        };
        products().for_each(|product| self.remove_product(&product));
        if products().next().is_none() {
            let _ = fs::remove_dir_all(slot);
        }
    }

    /// Where locks cannot be had, nothing is removed either.
    fn lease(&self, product: PathBuf) -> PathBuf {
        self.leases
            .get_or_init(|| self.open())
            .iter()
            .for_each(|it| drop(os::lock_key(it, byte_of(&product), true)));
        product
    }

    fn open(&self) -> Option<File> {
        File::options()
            .read(true)
            .append(true)
            .create(true)
            .open(&self.path)
            .ok()
    }

    pub(super) fn bequeath(&self) {
        self.leases
            .get()
            .into_iter()
            .flatten()
            .for_each(os::bequeath);
    }
}

fn byte_of(product: &Path) -> Digest {
    Digest::of_value(&product.file_name())
}

/// What a Makefile-style dependency file of rustc or gcc names. Relative paths are from `base`.
pub(super) fn read_dep_info(file: &Path, base: &Path) -> Option<Vec<Ingredient>> {
    let text = fs::read_to_string(file)
        .ok()?
        .replace("\r\n", "\n")
        .replace("\\\n", " ");
    let variables = text
        .lines()
        .filter_map(|line| line.strip_prefix("# env-dep:"));
    let variables = variables
        .filter_map(|line| line.split('=').next())
        .map(Ingredient::variable);
    let (_, names) = text
        .lines()
        .find(|line| !line.starts_with('#'))?
        .split_once(": ")?;
    let names = names.replace("\\ ", "\0");
    let files = names
        .split(' ')
        .filter(|name| !name.is_empty())
        .map(|name| {
            let name = name.replace('\0', " ");
            let unescaped = base.join(name.replace("\\#", "#").replace("$$", "$"));
            let path = [base.join(name), unescaped]
                .into_iter()
                .find(|path| path.exists())?;
            Some(Ingredient::of_file(path))
        });
    // A name that cannot be found again would let a change slip past.
    files.chain(variables.map(Some)).collect()
}
