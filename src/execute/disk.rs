//! Finds out whether a full disk may be why a program failed.

use std::path::Path;

use crate::model::Shortage;
use crate::support::os;

/// Returns a shortage if the disk is nearly full and the program has made files in `scratch`, its
/// temporary folder. A full disk cannot have harmed a program that wrote no file.
pub(super) fn disk_shortage(scratch: &Path) -> Option<Shortage> {
    if os::is_disk_nearly_full(scratch) && has_entries(scratch) {
        Some(Shortage::Disk(std::env::temp_dir()))
    } else {
        None
    }
}

fn has_entries(folder: &Path) -> bool {
    match folder.read_dir() {
        Ok(mut entries) => entries.next().is_some(),
        Err(_) => false,
    }
}
