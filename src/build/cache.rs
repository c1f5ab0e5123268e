//! Keeps the result of a build until something that went into the build changes.
//!
//! - A *product* is a folder with the result of one build.
//! - A *slot* is a folder with the products of one program, and a record of the latest product.
//! - A *lease* is a lock that keeps every casebook process from removing a product.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::SystemTime;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use super::fingerprint::Fingerprint;
use super::folders::{cannot_write_in, children_of};
use crate::model::BuildError;
use crate::support::Digest;
use crate::support::files::{lock_folder, write_atomically};
use crate::support::os::{self, LockMode};

/// The file in a slot that holds its [`Record`].
const RECORD_FILE: &str = "record.json";

/// Says which product of a slot is the latest, and what that product was built from.
#[derive(Serialize, Deserialize)]
struct Record {
    /// The key that the product was built for. `None` if the product was good for one use only.
    key: Option<Digest>,
    #[serde(rename = "ingredients")]
    fingerprints: Vec<Fingerprint>,
    /// The name of the product's folder in the slot.
    product: PathBuf,
}

impl Record {
    /// Returns the record of `slot`, or `None` if it is missing or damaged.
    fn read(slot: &Path) -> Option<Self> {
        let json = fs::read(slot.join(RECORD_FILE)).ok()?;
        serde_json::from_slice(&json).ok()
    }

    fn write(&self, slot: &Path) -> Result<()> {
        let json = serde_json::to_vec(self).context("a path is not UTF-8")?;
        write_atomically(&slot.join(RECORD_FILE), json)
    }
}

/// Returns the user's files that the latest build in the cache folder `slot` depends on, whether or
/// not that build is current. Some of the files may not exist.
pub(super) fn recorded_user_files(slot: &Path) -> Vec<PathBuf> {
    let Some(record) = Record::read(slot) else {
        return Vec::new();
    };
    record
        .fingerprints
        .iter()
        .filter_map(Fingerprint::user_file)
        .map(PathBuf::from)
        .collect()
}

/// Hands out products, and holds a lease on each of them until it is dropped.
pub(super) struct Cache {
    /// The file in which each product has one byte. A lease is a shared lock on that byte.
    lease_path: PathBuf,
    /// The handle through which this process holds its leases. `None` if the file cannot be opened.
    lease_file: OnceLock<Option<File>>,
}

impl Cache {
    /// Returns the cache that lies in `folder`. Nothing is opened yet.
    pub(super) fn new(folder: &Path) -> Self {
        Self {
            lease_path: folder.join("leases"),
            lease_file: OnceLock::new(),
        }
    }

    /// Returns the folder of the product, or finished build, for `key`. Takes a lease on that
    /// product, which is a lock that keeps every casebook process from removing it.
    ///
    /// `slot` is the folder with the products of one program. If it has no current product for
    /// `key`, `build` is called to fill a new, empty folder. `build` returns what it has read. If
    /// it cannot tell, it returns `None`, and the product is used only this once.
    ///
    /// Each product has a folder of its own, so a run never meets a product that another run has
    /// half written or has replaced.
    pub(super) fn get_or_build(
        &self,
        slot: &Path,
        key: Digest,
        build: impl FnOnce(&Path) -> Result<Option<Vec<Fingerprint>>, BuildError>,
    ) -> Result<PathBuf, BuildError> {
        if let Some(product) = self.lease_current_product(slot, key) {
            return Ok(product);
        }
        let _slot_lock = lock_folder(slot)?;
        // Another process may have done the build while this process waited for the lock.
        if let Some(product) = self.lease_current_product(slot, key) {
            return Ok(product);
        }

        let new_folder = self.create_product_folder(slot)?;
        let build_start = SystemTime::now();
        let fingerprints = build(new_folder.path())?;
        let is_reusable = match &fingerprints {
            Some(inputs) => !inputs
                .iter()
                .any(|input| input.has_changed_since(build_start)),
            None => false,
        };

        let product = new_folder.keep();
        let record = Record {
            key: if is_reusable { Some(key) } else { None },
            fingerprints: fingerprints.unwrap_or_default(),
            product: product.file_name().unwrap_or_default().into(),
        };
        record.write(slot)?;

        for older_product in products_in(slot) {
            if older_product != product {
                self.remove_unless_leased(&older_product);
            }
        }
        Ok(product)
    }

    /// Returns the folder of the latest build in `slot`, and locks it against removal. Returns
    /// `None` unless the build was made for `key` and nothing that it was built from has changed.
    fn lease_current_product(&self, slot: &Path, key: Digest) -> Option<PathBuf> {
        let record = Record::read(slot)?;
        if record.key != Some(key) || !record.fingerprints.iter().all(Fingerprint::is_current) {
            return None;
        }
        let product = slot.join(record.product);
        self.take_lease(&product);
        // Another process may have removed the product just before the lease was taken.
        if product.exists() {
            Some(product)
        } else {
            None
        }
    }

    /// Makes an empty folder for a new build in `slot`, and locks it against removal by any
    /// process. The folder is removed again unless the caller keeps it.
    fn create_product_folder(&self, slot: &Path) -> Result<TempDir> {
        fs::create_dir_all(slot).with_context(|| cannot_write_in(slot))?;
        let folder = tempfile::Builder::new()
            .prefix("build-")
            .tempdir_in(slot)
            .with_context(|| cannot_write_in(slot))?;
        self.take_lease(folder.path());
        Ok(folder)
    }

    /// Removes the build in the folder `product`, unless any process, including this one, has a
    /// lease on it, which is a shared lock that marks the build as in use.
    fn remove_unless_leased(&self, product: &Path) {
        // A lock through a new handle conflicts with the leases of this process too.
        let Some(lease_file) = self.open_lease_file() else {
            return;
        };
        // The handle keeps its lock until the folder is gone, so nobody leases half a product.
        if os::lock_byte_for_key(&lease_file, lease_key(product), LockMode::ExclusiveOrFail).is_ok()
        {
            let _ = fs::remove_dir_all(product);
        }
    }

    /// Removes the builds in the folder `slot` that nobody is using, and that folder itself if no
    /// build is left.
    pub(super) fn remove_slot(&self, slot: &Path) {
        for product in products_in(slot) {
            self.remove_unless_leased(&product);
        }
        if products_in(slot).is_empty() {
            let _ = fs::remove_dir_all(slot);
        }
    }

    /// Keeps `product` from being removed while this cache lives. A failure does no harm, because
    /// where locks cannot be had, no product is removed either.
    fn take_lease(&self, product: &Path) {
        if let Some(lease_file) = self.lease_file.get_or_init(|| self.open_lease_file()) {
            let _ = os::lock_byte_for_key(lease_file, lease_key(product), LockMode::SharedWaiting);
        }
    }

    /// Opens a new handle of the lease file, and makes the file if it is missing.
    fn open_lease_file(&self) -> Option<File> {
        File::options()
            .read(true)
            .append(true)
            .create(true)
            .open(&self.lease_path)
            .ok()
    }

    /// Lets the program that replaces this process inherit the leases, which are the locks that
    /// keep other processes from removing the builds in use.
    pub(super) fn keep_leases_across_exec(&self) {
        if let Some(Some(lease_file)) = self.lease_file.get() {
            os::keep_open_across_exec(lease_file);
        }
    }
}

/// Returns the folder of each build in `slot`, the cache's folder for one program.
fn products_in(slot: &Path) -> Vec<PathBuf> {
    let mut children = children_of(slot);
    children.retain(|path| path.is_dir());
    children
}

/// Returns the number that picks the byte of `product` in the lease file.
fn lease_key(product: &Path) -> Digest {
    Digest::of_value(&product.file_name())
}
